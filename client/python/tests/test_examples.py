"""Runs each example as a user would, and checks what it made."""

import signal

import numpy as np
import PIL.Image
from support import PACKAGE, assert_close, output_of, python, route, server_nodes

EXAMPLES = PACKAGE / "examples"


def test_the_arm_streams_every_sample_and_ends_where_its_angles_put_it(daemon):
    output = output_of(python(EXAMPLES / "arm.py", "--server", daemon.url, "--seconds", 0.5))
    yaw, *pitches = np.radians([120, 40, 70, 50] * np.sin(0.5 * np.array([0.5, 0.9, 1.3, 2.1])))
    reach, height = (np.dot([1.0, 0.8, 0.35], part(np.cumsum(pitches))) for part in (np.sin, np.cos))
    expected = [-reach * np.cos(yaw), 0.3 + height, reach * np.sin(yaw)]
    assert_close(output.split()[-3:], expected)
    with daemon.connect("arm") as scene:
        assert_close(next(node for node in server_nodes(scene) if node["name"] == "tool")["world_position"], expected)
        assert scene.revision == 1 + 50
        assert [entry["kind"] for entry in route(scene, "history")["entries"]].count("batch") == 1


def test_the_data_sets_masks_depth_poses_and_intrinsics_agree(tmp_path):
    output_of(python(EXAMPLES / "dataset.py", tmp_path, "--count", 2))
    samples = [dict(np.load(file)) for file in sorted(tmp_path.glob("*.npz"))]
    assert len(samples) == 2
    assert not np.allclose(samples[0]["object_to_world"], samples[1]["object_to_world"])
    for index, sample in enumerate(samples):
        with PIL.Image.open(tmp_path / f"{index:05}.png") as image:
            assert image.size == (640, 480)
            color = np.asarray(image)[..., :3]
        (fx, _, cx), (_, fy, cy), _ = sample["intrinsics"]
        local = {}
        for name, mask, pose in zip(sample["names"], sample["masks"], sample["object_to_world"], strict=True):
            rows, columns = np.nonzero(mask)
            assert len(rows) > 500
            assert np.ptp(color[mask].mean(axis=0)) > 5, "an object has a colour, unlike the table"
            depth = sample["depth"][mask]
            seen = [(columns + 0.5 - cx) / fx * depth, (cy - rows - 0.5) / fy * depth, -depth, np.ones_like(depth)]
            local[name] = (np.linalg.inv(pose) @ sample["camera_to_world"] @ seen)[:3].T
        assert_close(np.linalg.norm(local["ball"], axis=1), 0.35, 0.005)
        assert_close((np.abs(local["box"]) / [0.35, 0.25, 0.2]).max(axis=1), 1, 0.005)


def test_the_bot_snaps_what_another_user_puts_on_the_board(daemon):
    with daemon.connect("game", user="ada") as scene:
        events = []
        scene.on_event(events.append)
        bot = python(EXAMPLES / "bot.py", "--server", daemon.url)
        try:
            assert "#scene=game" in bot.stdout.readline()
            aside = scene.add("/aside", position=(0.1, 0, 0.1))
            pawn = scene.add_cone("/board/pawn", position=(1.2, 1, -2.9))
            scene.wait_until(lambda: events)
            assert_close(pawn.position, [1.5, 1, -2.5])
            pawn.position = (-0.1, 1, 3)
            scene.wait_until(lambda: len(events) == 2)
            assert [(event.author, event.node, event.data["to"]) for event in events] == [
                ("bot", pawn, [1.5, 1, -2.5]),
                ("bot", pawn, [-0.5, 1, 3.5]),
            ]
            assert_close(aside.position, [0.1, 0, 0.1])
            assert [each.presence.name for each in scene.roster.participants] == ["Tidy bot"]
        finally:
            bot.send_signal(signal.SIGINT)
            output_of(bot)
