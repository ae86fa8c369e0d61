"""The private daemon, and what a newcomer does first: the manual's examples."""

import os
import re
import select
import signal
import subprocess

import diorama
import pytest
from support import DEADLINE_S, manual_examples, output_of, python


def test_closing_a_private_scene_stops_its_daemon_and_keeps_its_data(tmp_path):
    with diorama.start("lab <1>", data=tmp_path) as scene:
        scene.add("/kept")
        assert scene.url == f"{scene.server.address}/#scene=lab%20%3C1%3E"
        with diorama.connect(scene.url) as by_link:
            assert "/kept" in by_link
        assert "lab &lt;1&gt;</a>" in scene._repr_html_()
    with pytest.raises(diorama.Unavailable):
        diorama.connect("main", scene.server.address)
    with diorama.start("lab <1>", data=tmp_path) as scene:
        assert "/kept" in scene


def test_the_daemon_ends_when_its_python_is_killed():
    program = "import diorama; daemon = diorama.Daemon(); print(daemon.pid, flush=True); input()"
    with python("-c", program, stdin=subprocess.PIPE) as parent:
        try:
            ended = os.pidfd_open(int(parent.stdout.readline()))
        finally:
            parent.kill()
    assert select.select([ended], [], [], DEADLINE_S)[0]
    os.close(ended)


def test_batches_still_on_their_way_are_stored_when_python_ends(tmp_path):
    program = f"import diorama; s = diorama.start(data={str(tmp_path)!r})\nwith s.batch(wait=False): s.add('/last')"
    output_of(python("-c", program))
    with diorama.start(data=tmp_path) as scene:
        assert "/last" in scene


def test_the_daemon_is_found_by_argument_environment_path_and_checkout(tmp_path, monkeypatch):
    real = diorama.find_daemon()
    places = [tmp_path / name / "dioramad" for name in ("argument", "variable", "path", "build/bin")]
    for place in places:
        place.parent.mkdir(parents=True)
        place.symlink_to(real)
    (tmp_path / "schemas").mkdir()
    monkeypatch.setattr(diorama._daemon, "__file__", str(tmp_path / "client/python/diorama/_daemon.py"))
    monkeypatch.setenv("DIORAMA_DAEMON", str(places[1]))
    monkeypatch.setenv("PATH", str(places[2].parent))
    assert [diorama.find_daemon(places[0]), diorama.find_daemon()] == places[:2]
    monkeypatch.delenv("DIORAMA_DAEMON")
    for place in places[2:]:
        assert diorama.find_daemon() == place
        place.unlink()
    with pytest.raises(diorama.Unavailable, match=r"cannot find dioramad.*DIORAMA_DAEMON"):
        diorama.start()
    with pytest.raises(diorama.Unavailable, match="from the argument, is not a program"):
        diorama.start(program=tmp_path / "nothing")


def test_a_daemon_that_cannot_start_says_why():
    with pytest.raises(diorama.Unavailable, match=r"did not start.*--no-such-flag"):
        diorama.start(arguments=["--no-such-flag"])


def test_the_manuals_other_examples_run_one_after_another(tmp_path):
    # The last is a test, which test_package.py runs.
    setting = "import diorama, numpy as np; scene = diorama.start(clock='manual')"
    program = "\n".join([setting, *manual_examples()[1:-1]])
    program += "\nscene.sync(); print(hand.path, hand.metadata['owner'], mask.any())"
    assert "/crate/hand ada True" in output_of(python("-c", program, cwd=tmp_path))
    assert (tmp_path / "frame.png").exists()


def test_the_manuals_first_example_serves_its_object_until_ctrl_c():
    example = manual_examples()[0]
    assert len([line for line in example.splitlines() if line]) <= 5
    process = python("-c", example)
    try:
        server, name = re.search(r"(http://\S+)/#scene=(\S+)", process.stdout.readline()).groups()
        with diorama.connect(name, server) as scene:
            assert scene.render(width=64, height=48, outputs="ids").ids.any()
    finally:
        process.send_signal(signal.SIGINT)
        output_of(process)
    with pytest.raises(diorama.Unavailable):
        diorama.connect(name, server)
