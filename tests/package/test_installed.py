"""What `cmake --install` leaves, used as someone with no checkout would."""

import json
import re
import shutil
import subprocess
import urllib.error
import urllib.request

import pytest
from installed import BUILD, CHECKOUT, ENVIRONMENT, LONG, PREFIX, commands, run, serving

OUTSIDE = CHECKOUT / "tests/package/outside"
UNIT = PREFIX / "lib/systemd/system/dioramad.service"


def configure(folder, *options):
    command = ["cmake", "-S", OUTSIDE, "-B", folder, "-G", "Ninja", *options]
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)


def test_an_outside_project_links_each_library_and_runs(tmp_path):
    lacking = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Boost", "FlatBuffers", "nlohmann_json")]
    configured = configure(tmp_path, "-DCOMPONENTS=testkit;server", *lacking)
    assert configured.returncode == 0, configured.stderr
    run("cmake", "--build", tmp_path)
    with serving("--in-memory") as url:
        assert run(tmp_path / "share", url) == "3\n"
    assert run(tmp_path / "embed") == "4\n"
    assert run(tmp_path / "throwaway") == "5\n"


def test_only_a_user_of_the_server_needs_its_libraries(tmp_path):
    configured = configure(tmp_path, "-DCOMPONENTS=testkit", "-DCMAKE_DISABLE_FIND_PACKAGE_draco=ON")
    assert configured.returncode == 0, configured.stderr
    assert 'component "sever" is not installed' in configure(tmp_path, "-DCOMPONENTS=sever").stderr
    assert "draco" in configure(tmp_path, "-DCOMPONENTS=server").stderr


def test_nothing_that_a_build_reads_names_the_checkout():
    files = [*PREFIX.glob("lib*/**/*.cmake"), *PREFIX.glob("include/**/*.hpp")]
    assert files
    assert [file for file in files if str(CHECKOUT) in file.read_text()] == []


def test_the_programs_serve_the_demo_and_draw_it(tmp_path):
    with serving("--data", tmp_path / "scenes") as url:
        run("diorama", "--server", url, "apply", "demo", PREFIX / "share/diorama/demo.json", cwd=tmp_path)
        run("diorama", "--server", url, "render", "demo", "demo.png", "--size", "64x48", cwd=tmp_path)
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_schemas_compile(tmp_path):
    run("flatc", "--python", "-o", tmp_path, *PREFIX.glob("share/diorama/schemas/*.fbs"))
    assert list(tmp_path.rglob("Hello.py"))


def test_the_services_settings_need_a_token(tmp_path):
    program, settings = re.search(r'^ExecStart="(.*)" --config "(.*)"$', UNIT.read_text(), re.MULTILINE).groups()
    assert program == shutil.which("dioramad", path=ENVIRONMENT["PATH"])
    with serving("--config", settings, "--data", tmp_path) as url:
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.urlopen(f"{url}/v1/scenes")
        listed = run("diorama", "--server", url, "--token-file", tmp_path / "admin-token", "--json", "scenes")
    assert json.loads(listed) == {"scenes": []}


def test_systemd_finds_the_unit_sound_and_confined():
    # It only warns of a key that it does not know.
    verified = subprocess.run(["systemd-analyze", "verify", UNIT], capture_output=True, text=True, check=True)
    assert UNIT.name not in verified.stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", UNIT)


def test_installing_again_keeps_the_settings(tmp_path):
    install = ["cmake", "--install", BUILD, "--component", "programs", "--prefix", "/usr"]
    settings = tmp_path / "etc/diorama/dioramad.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text("threads = 1\n")
    run(*install, env=ENVIRONMENT | {"DESTDIR": str(tmp_path)})
    assert settings.read_text() == "threads = 1\n"
    unit = (tmp_path / "usr" / UNIT.relative_to(PREFIX)).read_text()
    assert 'ExecStart="/usr/bin/dioramad" --config "/etc/diorama/dioramad.toml"' in unit


def completions(*words):
    script = """source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                _diorama "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    return set(run("bash", "-c", script, PREFIX / "share/bash-completion/completions" / words[0], *words).split())


@pytest.mark.parametrize("program", ["diorama", "dioramad"])
def test_completion_offers_the_commands_and_flags_of_the_help(program):
    for words, flags in list(commands(program).items())[:: 1 if LONG else 8]:
        assert completions(*words, "") == {other[-1] for other in commands(program) if other[:-1] == words}
        assert completions(*words, "--") >= flags


def test_completion_offers_an_options_choices_and_leaves_other_values_to_the_shell():
    assert completions("diorama", "--json", "to") == {"token"}
    assert completions("diorama", "mo") == {"move"}
    assert completions("diorama", "tokens", "cr") == {"create"}
    assert completions("diorama", "token", "create", "ada", "--role", "") == {"viewer", "editor", "admin"}
    assert completions("diorama", "dump", "lab", "--encoding", "p") == {"plain", "packed"}
    assert completions("diorama", "dump", "lab", "--no") == {"--no-compress"}
    assert completions("dioramad", "--log-format", "") == {"text", "json"}
    assert completions("dioramad", "--data", "") == set()
