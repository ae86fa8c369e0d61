"""The throwaway daemon, its faults, and the hash of a view."""

import json
import os
import re
import signal

import diorama
import pytest
from diorama import testkit
from support import CHECKOUT, assert_close


def test_time_passes_only_when_the_test_steps_it(diorama_daemon):
    scene = diorama_daemon.connect(clock="realtime")
    node = scene.add("/node")
    node.run_action(diorama.actions.move_by((4, 0, 0), 4))
    assert diorama_daemon.step("main", 0.5, 2) == scene.sync()
    assert_close(node.position, [1, 0, 0])


def test_the_documented_hashes_come_out(diorama_daemon, diorama_scene):
    guide = (CHECKOUT / "docs/testkit.md").read_text().partition("## The hash of a view")[2]
    furnished, empty = re.findall("`([0-9a-f]{64})`", guide)[:2]
    assert testkit.view_hash(diorama_scene) == empty
    diorama_daemon.apply("main", json.loads(re.search(r"```json\n(\[.*?)```", guide, re.DOTALL)[1]))
    diorama_scene.sync()
    assert testkit.view_hash(diorama_scene) == furnished


def test_the_hash_is_the_servers_for_every_kind_of_value_and_for_a_view(diorama_daemon, diorama_scene):
    scene = diorama_scene
    scene.add("/é", position=(-0.0, 0.1, 3), skew=(1, 2), pre_matrix=scene.root.world, metadata={"b": 1.0, "é": {}})
    kinds = [diorama.Mesh(morph_weights=[0.1]), diorama.Sprite(), diorama.Camera(), diorama.Light(), diorama.Emitter()]
    top = scene.add("/é/top", *kinds, diorama.Emitter(rate=3, speed=2), node_camera=diorama.NodeCamera(), z_order=-1)
    scene.add("/aside")
    assert diorama_daemon.hash("main") == testkit.HashedView(scene.revision, testkit.view_hash(scene))
    whole = testkit.view_hash(scene)
    scene.set_view(top)
    assert diorama_daemon.hash("main", [top]).hash == testkit.view_hash(scene) != whole


@pytest.mark.diorama(faults="split=1,delay=0.3,disconnect=0.1", fault_seed=7)
def test_faults_strike_by_chance_and_each_batch_still_applies_once(diorama_daemon, diorama_scene):
    node, batches = diorama_scene.add("/node"), 0
    while batches < 5 or not diorama_daemon.fired().disconnect:
        node.translate((1, 0, 0))
        batches += 1
    diorama_daemon.set_faults("none")
    diorama_scene.sync()
    fired = diorama_daemon.fired()
    assert (fired.split > 0, fired.stall, node.position[0]) == (True, 0, batches)


def test_faults_strike_on_request_and_the_trace_tells_of_it(tmp_path):
    with testkit.Daemon(trace=tmp_path / "trace") as daemon:
        scene = daemon.connect()
        daemon.stall("from_server")
        with scene.batch(wait=False) as batch:
            scene.create("once")
        scene.wait_until(lambda: daemon.hash("main").revision == 1)
        assert len(scene) == 0
        daemon.disconnect()
        daemon.release()
        assert batch.wait().revision == 1
        daemon.resync()
        scene.sync()
        assert (daemon.fired().disconnect, daemon.fired().resync, len(scene)) == (1, 1, 1)
    assert scene.status.state == "closed"
    types = [json.loads(line).get("type") for line in (tmp_path / "trace").read_text().splitlines()]
    assert (types.count("Hello"), types.count("Submit")) == (2, 2)


def test_a_daemon_that_died_unasked_fails_its_test():
    daemon = testkit.Daemon()
    os.kill(daemon.pid, signal.SIGKILL)
    with pytest.raises(diorama.Unavailable, match="ended with status -9"):
        daemon.stop()
    with testkit.Daemon() as crashed_on_purpose:
        crashed_on_purpose.kill()
