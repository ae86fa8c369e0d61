"""The replica against the server's own listing, and views and callbacks."""

import contextlib
import os
import threading

import diorama
import numpy as np
import pytest
from diorama import Light, NodeCamera, actions
from support import DEADLINE_S, assert_close, route, server_nodes

ROUNDS = 200 if os.getenv("DIORAMA_LONG_TESTS") else 8
ATTRIBUTES = {
    "visible": True, "z_order": 0, "compose": "matrix", "inherit_orientation": True, "inherit_scale": True,
    "rotation_2d": [0, 0], "skew": [0, 0], "size": [0, 0], "anchor": [0, 0], "ignore_anchor": False, "paused": False,
}  # fmt: skip


def same_floats(actual, expected):
    return np.array_equal(actual, np.float32(expected))


def assert_equals_listing(scene, listing):
    assert [node.id for node in scene] == [entry["id"] for entry in listing]
    worlds = scene.arrays([entry["id"] for entry in listing]).worlds
    for entry, world in zip(listing, worlds, strict=True):
        node = scene[entry["id"]]
        assert (node.name, node.parent.id, node.metadata) == (entry["name"], entry["parent"], entry.get("metadata", {}))
        assert [each.id for each in node.entities] == [each["id"] for each in entry.get("entities", [])]
        for name in ("position", "orientation", "scale"):
            assert same_floats(getattr(node, name), entry[name])
        for name, default in ATTRIBUTES.items():
            value, expected = getattr(node, name), entry.get(name, default)
            assert same_floats(value, expected) if isinstance(default, list) else value == expected

        size = max(1, np.abs(entry["world"]).max())
        assert_close(world.T.ravel() / size, np.divide(entry["world"], size))
        assert_close(node.world_position / size, np.divide(entry["world_position"], size))
        assert_close(node.world_scale / size, np.divide(entry["world_scale"], size))
        assert_close(abs(node.world_orientation @ entry["world_orientation"]), 1)


def edit_at_random(scene, random):
    nodes = list(scene) or [scene.create()]
    node, other = (nodes[index] for index in random.integers(len(nodes), size=2))

    def vector(size=3):
        return random.uniform(-2, 2, size)

    def pose():
        scale = random.uniform(0.6, 1.5, 3) * random.choice([1, 1, 1, 1, 1, -1, -1, 0], 3, p=[0.14] * 7 + [0.02])
        return {"position": vector(), "orientation": vector(4), "scale": scale}

    def shear():
        return np.vstack([np.eye(3, 4) + vector((3, 4)) / 5, [0, 0, 0, 1]]) * [random.choice([1, -1]), 1, 1, 1]

    flags = random.random(2) < 0.5
    edits = [
        lambda: scene.create(f"n{random.integers(9)}", other, **pose()),
        lambda: scene.create("", other, compose="components", inherit_scale=flags[0], **pose()),
        lambda: scene.create("", other, compose="components", inherit_orientation=flags[1], **pose()),
        lambda: scene.create_many(parent=node, positions=vector((2, 3))),
        lambda: scene.create("top", **pose()),
        lambda: node.set(**pose()),
        lambda: node.set(rotation_2d=vector(2) * 90, skew=vector(2) * 15),
        lambda: node.set(size=vector(2) + 2, anchor=random.random(2), ignore_anchor=flags[0]),
        lambda: node.set(node_camera=NodeCamera(vector(), vector(), vector()) if flags[0] else None),
        lambda: node.set(pre_matrix=shear() if flags[0] else None),
        lambda: node.set(z_order=random.integers(-1, 2), visible=flags[0], name=f"n{random.integers(9)}"),
        lambda: node.set(metadata={f"k{random.integers(3)}": random.random() if flags[0] else None}),
        lambda: node.attach(Light(intensity=random.random())),
        lambda: node.reparent(other, keep_world=flags[0]),
        lambda: node.clone(other) if len(node.descendants) < 4 else node.reparent(scene.root),
        lambda: node.destroy() if len(node.descendants) < 8 else None,
        lambda: node.run_action(actions.move_by(vector(), 1)),
        lambda: scene.step(0.1),
    ]
    with contextlib.suppress(diorama.Cycle, diorama.SingularTransform, diorama.InvalidArgument):
        edits[random.integers(len(edits))]()


@pytest.mark.parametrize("seed", [1, 2])
def test_replicas_equal_the_server_after_random_edits(scene, join, seed):
    random = np.random.default_rng(seed)
    packed = join(encoding="packed", compress=True)
    slow = join(rate=0.01)  # It gets each round as one merged delta.
    for _ in range(ROUNDS):
        for _ in range(30):
            edit_at_random(scene, random)
        listing = server_nodes(scene)
        for replica in (packed, slow):
            replica.sync()
        assert_equals_listing([scene, packed, slow][random.integers(3)], listing)
    for replica in (scene, packed, slow, join()):
        assert_equals_listing(replica, listing)
        assert [node.id for node in replica.draw_order()] == route(scene, "draw-order")["nodes"]


def test_plain_nodes_have_the_servers_very_bits(scene):
    random = np.random.default_rng(3)
    ids = scene.mint_ids(300) + np.arange(300)
    parents = np.append(0, ids[random.integers(np.arange(1, 300))])
    positions, scales = random.normal(size=(2, 300, 3))
    scene.create_many(
        ids=ids, parents=parents, positions=positions, orientations=random.normal(size=(300, 4)), scales=scales
    )
    listed = {entry["id"]: np.reshape(entry["world"], (4, 4)).T for entry in server_nodes(scene)}
    assert same_floats(scene[ids[-1]].world, listed[ids[-1]])
    assert same_floats(scene.arrays().worlds, [listed[node] for node in ids])


def test_a_quantised_replica_stays_within_the_stated_bounds(scene, join):
    random = np.random.default_rng(4)
    ids, rough = scene.create_many(200), join(encoding="quantised")
    for reach in (1, 1, 100, 20_000):
        pose = {"orientations": random.normal(size=(200, 4)), "scales": random.normal(size=(200, 3))}
        scene.set_many(ids, positions=reach * random.normal(size=(200, 3)), **pose)
        rough.sync()
        exact, near = scene.arrays(), rough.arrays()
        assert 0 < np.abs(near.positions - exact.positions).max() <= 1 / 2048
        assert 2 * np.degrees(np.linalg.norm(near.orientations - exact.orientations, axis=1).max()) <= 0.03
        np.testing.assert_allclose(near.scales, exact.scales, rtol=1 / 16384)


@pytest.mark.parametrize("options", [{}, {"encoding": "packed", "compress": True}], ids=["plain", "compressed"])
def test_a_hundred_thousand_nodes_arrive_in_chunks_and_move_together(join, options):
    writer = join(subscribe=False, in_memory=True)
    points = np.random.default_rng(5).random((100_000, 3), np.float32)
    group = writer.create("group", position=(1, 0, 0))
    ids = writer.create_many(parent=group, positions=points, names=[f"n{index}" for index in range(100_000)])
    scene, updates = join(**options), []
    scene.on_update(updates.append)
    assert scene["/group/n99999"].id == ids[-1]
    writer.set_many(ids[1::2], positions=points[::2])
    scene.sync()
    assert [update.changed.tolist() for update in updates] == [ids[1::2].tolist()]
    assert_close(scene.arrays(ids).worlds[:, :3, 3], np.repeat(points[::2], 2, axis=0) + np.array([1, 0, 0]))


def test_a_chain_far_deeper_than_pythons_stack(scene):
    depth = 20_000
    ids = scene.mint_ids(depth) + np.arange(depth)
    scene.create_many(ids=ids, parents=np.append(0, ids[:-1]), positions=(1, 0, 0), names=["n"] * depth)
    assert scene[ids[-1]].world_position[0] == depth
    assert scene[ids[-1]].path == "/n" * depth
    assert len(scene.root.descendants) == depth
    scene[ids[0]].position = (2, 0, 0)
    assert scene.arrays().worlds[-1, 0, 3] == depth + 1
    scene[ids[0]].destroy()
    assert len(scene) == 0


def test_many_nodes_with_entities_and_metadata_are_read_on_demand(scene, join):
    with scene.batch():
        for index in range(300):
            scene.add_light(f"/lamp{index}", intensity=index, metadata={"index": index})
    lamp = join()["/lamp299"]
    assert (lamp.entities[0].intensity, lamp.metadata) == (299, {"index": 299})


def test_a_view_holds_its_subtrees_and_tells_leaving_from_dying(scene, join):
    scene.add("/room", position=(5, 0, 0))
    cup, plate, _ = (scene.add(path) for path in ("/room/table/cup", "/room/table/plate", "/yard/bench"))
    viewer, changes = join(view="/room/table"), []
    viewer.on_change(lambda change: changes.append((change.kind, change.name)))
    assert viewer["/room/table/cup"].path == "/room/table/cup"
    assert_close(viewer["/room/table/cup"].world_position, [5, 0, 0])
    assert "/yard/bench" not in viewer
    assert [top.name for top in viewer.view] == ["table"]
    with scene.batch():
        cup.reparent("/yard")
        plate.destroy()
    viewer.sync()
    assert changes == [("destroyed", "plate"), ("left", "cup")]
    viewer.set_view("/yard")
    assert [node.path for node in viewer] == ["/yard", "/yard/bench", "/yard/cup"]
    with pytest.raises(diorama.NotFound):
        viewer.set_view("/nowhere")
    viewer.set_view()
    assert_equals_listing(viewer, server_nodes(scene))


def test_a_client_with_no_replica_writes_and_says_why_it_cannot_read(scene, join):
    node = join(subscribe=False).add_box("/box")
    node.color = "#00ff00"
    with pytest.raises(diorama.Conflict, match="subscribe=False"):
        _ = node.position
    scene.sync()
    assert_close(scene["/box"].color, [0, 1, 0, 1])


def test_changes_name_the_properties_that_differ_until_the_listener_is_removed(scene):
    node, changes = scene.add("/a/node"), []
    listener = scene.on_change(changes.append)
    node.set(position=(1, 0, 0), scale=1, visible=False, metadata={"k": 1})
    scene.sync()
    node.reparent("/")
    scene.sync()
    listener.remove()
    node.destroy()
    scene.sync()
    assert [(change.kind, change.node, change.fields) for change in changes] == [
        ("changed", node, {"position", "visible", "metadata"}),
        ("changed", node, {"place"}),
    ]


def test_a_callback_may_block_on_the_client(scene, join):
    @scene.on_change
    def decorate(change):
        if change.kind == "created" and change.name == "tree":
            star = scene.add(f"{change.node.path}/star")
            scene.sync()
            change.node.metadata["star"] = star.id

    other = join()
    tree = other.add("/tree")
    assert other.wait_until(lambda: tree.metadata.get("star")) == other["/tree/star"].id


def test_a_slow_callback_holds_up_no_write_and_is_told_the_net_change(scene):
    entered, release, changes = threading.Event(), threading.Event(), []

    @scene.on_change
    def dawdle(change):
        changes.append((change.kind, change.name))
        entered.set()
        release.wait(DEADLINE_S)

    node = scene.add("/node")
    assert entered.wait(DEADLINE_S)
    for x in range(100):
        node.position = (x, 0, 0)
    scene.add("/fleeting").destroy()
    release.set()
    scene.sync()
    assert changes == [("created", "node"), ("changed", "node")]


def test_a_callbacks_exception_is_logged_and_raised_and_stops_no_other(scene, caplog):
    seen = []
    scene.on_event(lambda event: 1 / 0)
    scene.on_event(seen.append)
    scene.emit("ping")
    with pytest.raises(diorama.CallbackError) as raised:
        scene.sync()
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert "ZeroDivisionError" in caplog.text
    assert len(seen) == 1

    scene.emit("ping")
    with pytest.raises(diorama.CallbackError):
        scene.close()


def test_an_error_listener_takes_errors_in_place_of_sync(scene):
    errors = []
    scene.on_error(errors.append)
    scene.on_event(lambda event: 1 / 0)
    scene.emit("ping")
    scene.wait_until(lambda: errors)
    scene.sync()
    assert [type(error.__cause__) for error in errors] == [ZeroDivisionError]


def test_a_callback_may_close_the_scene_which_ends_wait(scene):
    scene.on_event(lambda event: scene.close())
    with scene.batch(wait=False):
        scene.emit("stop")
    scene.wait()
    with pytest.raises(diorama.Unavailable, match="has been closed"):
        scene.add("/late")


def test_waiting_for_a_condition_has_a_timeout(scene):
    with pytest.raises(diorama.TimedOut):
        scene.wait_until(lambda: False, timeout=0)
