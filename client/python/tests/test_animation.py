"""Actions, clips, timers, events and the clock."""

import inspect

import diorama
import numpy as np
import pytest
from diorama import Track, actions, rotations
from diorama._wire.schema import fields_of
from support import assert_close

QUARTER_TURN = rotations.about((0, 1, 0), 90)
SIMPLE_ACTIONS = [
    (actions.move_by((2, 0, 0), 1), "position", [2, 0, 0]),
    (actions.move_to((0, 2, 0), 1), "position", [0, 2, 0]),
    (actions.jump_by((0, 0, 0), 2, height=3), "position", [0, 3, 0]),
    (actions.bezier_by([(0, 8, 0), (0, 0, 0), (8, 0, 0)], 2), "position", [1, 3, 0]),
    (actions.scale_to(3, 2), "scale", [2, 2, 2]),
    (actions.scale_by((1, 2, 3), 1), "scale", [1, 2, 3]),
    (actions.skew_to((10, 0), 1), "skew", [10, 0]),
    (actions.skew_by((0, 10), 1), "skew", [0, 10]),
    (actions.rotate_2d_to((30, 30), 1), "rotation_2d", [30, 30]),
    (actions.rotate_2d_by((60, 60), 2), "rotation_2d", [30, 30]),
    (actions.rotate_to(QUARTER_TURN, 1), "orientation", QUARTER_TURN),
    (actions.rotate_by((0, 1, 0), 180, 2), "orientation", QUARTER_TURN),
    (actions.fade_to(0, 2), "color", [1, 1, 1, 0.5]),
    (actions.fade_by(-0.25, 1), "color", [1, 1, 1, 0.75]),
    (actions.tint_to("#ff0000", 1), "color", [1, 0, 0, 1]),
    (actions.tint_by((-1, 0, 0), 1), "color", [0, 1, 1, 1]),
    (actions.hide().then(actions.delay(2), actions.show()), "visible", False),
    (actions.move_by((1, 0, 0), 0.25).repeat(3), "position", [3, 0, 0]),
    (actions.move_by((1, 0, 0), 1).repeat_forever().speed(5), "position", [5, 0, 0]),
    (actions.move_by((1, 0, 0), 2).ease("in", rate=3), "position", [0.125, 0, 0]),
    (actions.spawn(actions.move_by((1, 0, 0), 1), actions.move_by((0, 1, 0), 1)), "position", [1, 1, 0]),
]


def test_each_action_does_its_work(scene):
    nodes = [scene.add(f"/{index}", diorama.Mesh()) for index in range(len(SIMPLE_ACTIONS))]
    for node, (action, _, _) in zip(nodes, SIMPLE_ACTIONS, strict=True):
        node.run_action(action)
    scene.step(0.25, ticks=4)
    for node, (_, name, expected) in zip(nodes, SIMPLE_ACTIONS, strict=True):
        assert_close(getattr(node, name), expected)


def test_every_action_and_curve_of_the_schema_has_a_spelling():
    fields = fields_of("Action")
    source = inspect.getsource(actions)
    assert [name for name in (*fields["type"].choices, *fields["curve"].choices) if f'"{name}"' not in source] == []


def test_actions_are_paused_and_stopped(scene):
    node = scene.add("/node")
    for tag, way in {"x": (1, 0, 0), "y": (0, 1, 0)}.items():
        node.run_action(actions.move_by(way, 1).repeat_forever(), tag)
    for change in (node.pause, node.resume, lambda: node.stop_action("x"), node.stop_all_actions):
        change()
        scene.step(1)
    assert_close(node.position, [1, 2, 0])


def test_events_carry_their_kind_node_data_and_author(scene, join):
    other, events = join(), []
    other.on_event(events.append)
    node = scene.add("/node")
    scene.emit("hello", {"n": np.arange(2)})
    node.run_action(actions.emit("midway", 7), tag="errand")
    scene.step()
    node.run_action(actions.remove_self())
    scene.step()
    other.sync()
    assert [(event.kind, event.name, event.data, event.node.id, event.author) for event in events] == [
        ("custom", "hello", {"n": [0, 1]}, 0, "ada"),
        ("custom", "midway", 7, node.id, "ada"),
        ("action_finished", "errand", None, node.id, "ada"),
    ]
    assert not node.exists


def test_a_clip_is_played_sought_stopped_and_removed(scene):
    node = scene.add("/node", position=(0, 0, 1))
    scene.add_clip("slide", Track(node, [0, 2], positions=np.array([[0, 0, 0], [4, 0, 0]])))
    scene.play("slide", speed=0.5)
    assert [(clip.name, clip.length, clip.playing) for clip in scene.clips()] == [("slide", 2, True)]
    assert scene.step(1) == scene.revision
    assert_close(node.position, [1, 0, 1])
    scene.seek("slide", time=1, weight=0.5, speed=0)
    scene.step(1)
    assert_close(node.position, [1, 0, 1])
    scene.seek("slide", weight=1, speed=0.5)
    scene.step(1)
    scene.stop("slide")
    scene.step(1)
    assert_close(node.position, [3, 0, 1])
    scene.remove_clip("slide")
    with pytest.raises(diorama.NotFound):
        scene.play("slide")


def test_a_cubic_spline_follows_its_tangents(scene):
    slopes = {"positions": [[8, 0, 0], [0, 0, 0]]}
    track = Track("/node", [0, 1], positions=np.zeros((2, 3)), interpolation="cubic_spline", out_tangents=slopes)
    node = scene.add("/node")
    scene.add_clip("bump", track, mode="absolute")
    scene.play("bump")
    scene.step(0.5)
    assert_close(node.position, [1, 0, 0])
    with pytest.raises(diorama.InvalidArgument, match=r"scales: .* each of 2 times"):
        scene.add_clip("short", Track(node, [0, 1], scales=[[1, 1, 1]]))


def test_a_timer_applies_a_draft_at_each_firing(scene):
    node, events = scene.add("/node"), []
    scene.on_event(events.append)
    with scene.draft() as nudge:
        node.translate((1, 0, 0))
    scene.add_timer("nudge", interval=1, commands=nudge, data="tick")
    scene.step(1, ticks=3)
    scene.remove_timer("nudge")
    scene.step(1)
    scene.sync()
    assert_close(node.position, [3, 0, 0])
    assert [(event.kind, event.name, event.data) for event in events] == [("timer_fired", "nudge", "tick")] * 3


def test_the_clock_is_scaled_and_read(scene):
    scene.set_clock(time_scale=2)
    scene.step(0.5)
    assert scene.clock == diorama.SceneClock(time=1, time_scale=2, paused=False)


def test_a_real_time_scene_moves_by_itself(join):
    scene = join(clock="realtime", tick_rate=200)
    node = scene.add("/node")
    node.run_action(actions.move_to((1, 0, 0), 0.02))
    scene.wait_until(lambda: node.position[0] == 1)
    assert (scene.settings.clock, scene.settings.tick_rate) == ("realtime", 200)
