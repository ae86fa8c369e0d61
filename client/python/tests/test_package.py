"""The wheel, as a user gets it: installed far from the checkout, with dioramad on the PATH."""

import os
import shutil
import subprocess
import sys
import zipfile

import diorama
import pytest
from support import CHECKOUT, PACKAGE, manual_examples

MAIN_JOB = """
import diorama

with diorama.Daemon() as daemon, daemon.connect("lab") as ada, diorama.connect("lab", daemon.url) as bob:
    box = ada.add_box("/box")
    bob.wait_until(lambda: "/box" in bob)
    bob["/box"].position = (0, 2, 0)
    ada.wait_until(lambda: box.position[1] == 2)
    print(diorama.__file__, ada.render(width=9, height=9, outputs="ids").ids[4, 4] == box.id)
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """It has the wheel in dist/, that installed in site/, and the daemon in bin/."""
    folder = tmp_path_factory.mktemp("home")

    def run(*arguments):
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True)

    source = folder / "checkout/client/python"
    shutil.copytree(PACKAGE, source, ignore=shutil.ignore_patterns("build", "*.egg-info", ".*_cache", "__pycache__"))
    shutil.copytree(CHECKOUT / "schemas", folder / "checkout/schemas")
    run("-m", "build", "--no-isolation", "--outdir", "dist", source)  # A source archive, and a wheel from that.
    shutil.rmtree(folder / "checkout")
    (wheel,) = (folder / "dist").glob("*.whl")
    run("-m", "pip", "--isolated", "install", "--no-index", "--no-deps", "--no-compile", "--target", "site", wheel)
    (folder / "bin").mkdir()
    shutil.copy(diorama.find_daemon(), folder / "bin/dioramad")
    return folder


def as_a_user(home, *arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DIORAMA_")}
    environment.update(PYTHONPATH=str(home / "site"), PATH=str(home / "bin"))
    return subprocess.run(
        [sys.executable, *arguments], cwd=home, env=environment, stdout=subprocess.PIPE, text=True, check=False
    )


def test_the_wheel_has_its_types_its_schemas_and_the_projects_version(home):
    (wheel,) = (home / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"diorama/py.typed", "diorama/_wire/schema.json"} < set(archive.namelist())
    assert f"VERSION {wheel.name.split('-')[1]} " in (CHECKOUT / "CMakeLists.txt").read_text()


def test_two_clients_edit_and_see_each_other(home):
    assert as_a_user(home, "-c", MAIN_JOB).stdout == f"{home}/site/diorama/__init__.py True\n"


def test_pytest_finds_the_plugin_and_runs_the_manuals_test(home):
    failing = "def test_that_fails(diorama_scene):\n    assert 'nothing' in diorama_scene\n"
    (home / "test_mine.py").write_text(f"{manual_examples()[-1]}\n\n{failing}")
    report = as_a_user(home, "-m", "pytest", "--strict-markers", "test_mine.py").stdout
    assert "1 failed, 1 passed" in report
    assert "FAILED test_mine.py::test_that_fails" in report
    assert "Captured stdout teardown" in report, "the daemon's log is shown"
