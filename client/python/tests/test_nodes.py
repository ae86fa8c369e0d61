"""Nodes, their commands, batches and errors."""

import dataclasses
import threading
from pathlib import Path

import diorama
import numpy as np
import pytest
from diorama import Camera, Emitter, Light, Mesh, NodeCamera, Sprite, Varied, rotations
from support import assert_close, route, server_nodes


def test_a_path_makes_its_missing_nodes_and_can_be_added_twice(scene):
    hand = scene.add_box("/arm/hand", position=(0, 1, 0))
    assert scene.add_box("arm/hand", color="#ff0000") == hand
    assert [node.path for node in scene] == ["/arm", "/arm/hand"]
    assert scene["hand"] == scene[hand.id] == scene["/arm"].children[0] == hand
    assert hand.parent.parent == scene.root
    assert scene.root.parent is None
    assert [entity.color for entity in hand.entities] == [(1, 0, 0, 1)]
    assert len(scene) == 2


def test_slashes_and_backslashes_in_names_are_escaped_in_paths(scene):
    node = scene.create("a/b\\c ✓", scene.add("/top"))
    assert node.path == "/top/a\\/b\\\\c ✓"
    assert scene[node.path] == scene.add(node.path) == node


def test_a_node_is_followed_through_a_rename_and_a_move(scene):
    node = scene.add("/a/b")
    node.name = "c"
    node.reparent(scene.root)
    assert node.path == "/c"
    assert "/a/b" not in scene
    node.destroy()
    assert not node.exists
    with pytest.raises(diorama.NotFound):
        _ = node.position


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("position", [1, 2, 3]),
        ("orientation", [0, 1, 0, 0]),
        ("scale", [2, 3, 4]),
        ("visible", False),
        ("z_order", -7),
        ("paused", True),
        ("compose", "components"),
        ("size", [3, 4]),
        ("anchor", [0.5, 0.25]),
        ("ignore_anchor", True),
        ("rotation_2d", [10, 20]),
        ("skew", [5, 6]),
    ],
)
def test_a_property_reads_back_at_once_and_reaches_the_server(join, name, value):
    scene = join(clock="realtime", tick_rate=0.1)
    node = scene.add("/node")
    default = getattr(node, name)
    setattr(node, name, value)
    assert np.array_equal(getattr(node, name), value)
    assert server_nodes(scene)[0][name] == value
    setattr(node, name, default)
    assert np.array_equal(getattr(node, name), default)


def test_matrices_are_indexed_by_row_and_nullable_properties_take_none(scene):
    matrix = np.eye(4)
    matrix[:3, 3] = 1, 2, 3
    node = scene.add("/node", pre_matrix=matrix)
    assert server_nodes(scene)[0]["world_position"] == [1, 2, 3]
    assert np.array_equal(node.pre_matrix, matrix)
    assert np.array_equal(node.world, matrix)
    node.set(pre_matrix=None, node_camera=NodeCamera(eye=(0, 0, 2)))
    assert (node.pre_matrix, node.node_camera) == (None, NodeCamera(eye=(0, 0, 2)))


def test_an_array_property_can_be_added_to_and_not_changed_in_place(scene):
    node = scene.add("/node", scale=2)
    node.position += (1, 0, 0)
    node.scale *= 2
    assert_close([node.position, node.scale], [[1, 0, 0], [4, 4, 4]])
    with pytest.raises(TypeError, match="assign the whole property"):
        node.position[0] = 5
    with pytest.raises(AttributeError):
        node.positon = (1, 2, 3)


def test_metadata_is_a_mapping_that_writes_through(scene):
    node = scene.add("/node", metadata={"kept": "✓", "dropped": 1})
    node.metadata["numbers"] = {"array": np.arange(2), "scalar": np.float32(0.5)}
    del node.metadata["dropped"]
    assert (
        node.metadata
        == server_nodes(scene)[0]["metadata"]
        == {"kept": "✓", "numbers": {"array": [0, 1], "scalar": 0.5}}
    )


def test_transform_commands(scene):
    parent = scene.add("/parent", position=(10, 0, 0))
    node = scene.add("/parent/node")
    node.rotate((0, 0, 1), 90)
    node.translate((1, 0, 0), "local")
    node.scale_by(2)
    assert_close(node.world, [[0, -2, 0, 10], [2, 0, 0, 1], [0, 0, 2, 0], [0, 0, 0, 1]])
    node.save_initial()
    node.set_world(position=(0, 0, 5))
    node.look_at((5, 0, 5))
    assert_close(node.world @ [0, 0, -1, 1], [2, 0, 5, 1])
    node.reset_to_initial()
    node.rotate(rotations.about((0, 0, 1), -90))
    copy = node.clone(name="copy")
    node.reparent("/", keep_world=True)
    assert_close([node.position, copy.position], [[10, 1, 0], [0, 1, 0]])
    assert_close(node.orientation, [0, 0, 0, 1])
    assert parent.children == [copy]


@pytest.mark.parametrize(
    "entity",
    [
        Mesh("cone", (1.0, 2.0, 3.0), (0.5, 0.25, 1.0, 1.0), unlit=True, morph_weights=(0.5,)),
        Sprite((0.0, 1.0, 0.0, 0.5), region_size=(0.5, 0.5)),
        Camera("pinhole", fx=500, fy=400, cx=320, cy=240, near=0.5),
        Light("spot", intensity=3, outer_cone=30),
        Emitter(seed=7, rate=20, speed=Varied(2, 0.5), direction=Varied((0, 0, 0), (1, 1, 1))),
    ],
    ids=lambda entity: type(entity).__name__,
)
def test_an_entity_reads_back_as_it_was_attached(scene, entity):
    node = scene.create()
    node.attach(entity)
    (found,) = node.entities
    assert found.id > 0
    assert found == dataclasses.replace(entity, id=found.id)


def test_entities_are_changed_moved_and_detached(scene):
    lamp, other = scene.add("/lamp", Mesh("sphere"), Light(), Light("spot")), scene.add("/other")
    assert [entity.name for entity in lamp.entities] == ["mesh", "light", "light 2"]
    lamp.set_entity(Mesh, "mesh", roughness=0.25, size=3)
    lamp.color = (255, 0, 0)
    lamp.detach("light 2")
    lamp.move_entity(other, "light")
    (mesh,) = lamp.entities
    assert (mesh.shape, mesh.roughness, mesh.size) == ("sphere", 0.25, (3, 3, 3))
    assert_close([lamp.color, other.color], [[1, 0, 0, 1]] * 2)


def test_the_parent_and_world_values_can_be_assigned(scene):
    turned = scene.add("/turned", position=(1, 0, 0), orientation=rotations.about((0, 1, 0), 90))
    node = scene.add("/node")
    node.parent = turned
    node.world_position, node.world_orientation = (1, 0, 2), (0, 0, 0, 1)
    assert_close(node.position, [-2, 0, 0])
    assert_close(node.orientation, rotations.about((0, 1, 0), -90))
    node.look_at(scene.add("/target", position=(1, 0, 9)))
    assert_close(node.world @ [0, 0, -1, 0], [0, 0, 1, 0])


def test_a_batch_is_one_revision_and_its_new_nodes_can_be_used_inside(scene):
    before = scene.revision
    with scene.batch() as batch:
        arm = scene.create("arm")
        hand = scene.add_sphere("/arm/hand")
        hand.position = (0, 1, 0)
        scene["/arm"].visible = False
        assert "/arm" not in scene
    assert batch.wait(durable=True).revision == scene.revision == before + 1
    assert batch.wait().created.tolist() == [arm.id, hand.id]
    arm.name = "renamed"
    assert_close(hand.position, [0, 1, 0])
    assert not arm.visible


def test_inside_a_batch_a_node_that_was_looked_up_survives_its_move(scene):
    scene.add("/a/node")
    with scene.batch():
        node = scene["/a/node"]
        node.reparent("/")
        node.visible = False
        with pytest.raises(diorama.NotFound, match=r"only if create\(\) makes it"):
            scene.create_many(2, parent=scene.add("/new"))
    assert not scene["/node"].visible


def test_a_refused_batch_changes_nothing_and_names_its_command(scene):
    with pytest.raises(diorama.Cycle) as refusal, scene.batch():
        scene.add("/a/b")
        scene["/a"].reparent("/a/b")
    assert refusal.value.command == 1
    assert server_nodes(scene) == []


def test_an_exception_drops_its_own_block_and_no_more(scene):
    with scene.batch():
        scene.add("/kept")
        with pytest.raises(ZeroDivisionError), scene.batch():
            scene.add("/inner")
            _ = 1 / 0
    with pytest.raises(ZeroDivisionError), scene.batch():
        scene.add("/outer")
        _ = 1 / 0
    assert [node.name for node in scene] == ["kept"]


def test_a_batch_belongs_to_its_thread(scene):
    with scene.batch():
        scene.add("/mine")
        thread = threading.Thread(target=scene.add, args=("/theirs",))
        thread.start()
        thread.join()
        assert [node.name for node in scene] == ["theirs"]


def test_calls_that_would_overtake_an_open_batch_are_refused(scene):
    with scene.batch():
        for call in (scene.step, scene.render, scene.undo, scene.export_model):
            with pytest.raises(diorama.Conflict, match="cannot be a part of a batch"):
                call()


def test_the_refusal_of_an_unawaited_batch_is_raised_once(scene):
    with scene.batch(wait=False):
        scene["/missing"].destroy()
    with pytest.raises(diorama.NotFound):
        scene.sync()
    with scene.batch(wait=False) as batch:
        scene["/missing"].destroy()
    with pytest.raises(diorama.NotFound):
        batch.wait()
    scene.sync()


def test_transient_updates_reach_others_and_leave_no_batch_in_the_history(scene, join):
    node, other = scene.add("/node"), join()
    for x in range(5000):  # More than may be on their way at once.
        with scene.batch(transient=True, wait=False):
            node.position = (x, 0, 0)
    other.wait_until(lambda: other["/node"].position[0] == 4999)
    assert [entry["kind"] for entry in route(scene, "history")["entries"]].count("batch") == 1
    with pytest.raises(diorama.InvalidArgument, match="only sets properties"), scene.batch(transient=True):
        node.destroy()


def test_bulk_commands_take_float64_strided_arrays_and_lists(scene):
    points = np.random.default_rng(1).normal(size=(3, 2000)).T[::2]
    group = scene.add("/group")
    ids = scene.create_many(parent=group, positions=points, scales=0.5, names=np.arange(1000).astype(str))
    scene.set_many(ids[::-1], positions=points, orientations=[0, 1, 0, 0])
    scene.set_many(["/group/0", ids[1]], scales=[[1, 2, 3], [4, 5, 6]])
    scene.destroy_many(ids[500:])
    arrays = scene.arrays(ids[:500])
    assert np.array_equal(arrays.positions, points[::-1][:500].astype(np.float32))
    assert arrays.scales[:3].tolist() == [[1, 2, 3], [4, 5, 6], [0.5] * 3]
    assert (arrays.parents == group.id).all()
    assert [node["name"] for node in server_nodes(scene)[1:]] == arrays.names


def test_more_ids_are_reserved_when_they_run_out(scene):
    first = scene.mint_ids(1 << 20)
    assert scene.create().id >= first + (1 << 20)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda s: s.add("/a", position=(1, 2)), r"position: must have the shape \(3,\), not \(2,\)"),
        (lambda s: s.add("/a", position="up"), "position: must be numbers"),
        (lambda s: s.add("/a", position=(0, np.nan, 0)), "position.*finite"),
        (lambda s: s.add("/a", position=(0, 1e300, 0)), "position.*finite"),
        (lambda s: s.add("/a", positon=(0, 0, 0)), r"positon: is unknown; did you mean position\?"),
        (lambda s: s.add_box("/a", colour=(0, 0, 0)), r"did you mean color\?"),
        (lambda s: s.add("/a", wxyz=(1, 0, 0, 0)), "wxyz: is not a property; those are name, position"),
        (lambda s: s.add_clip("clip", []), "tracks: each must be a Track"),
        (lambda s: s.add("/a", visible="no"), "visible: must be of the type bool"),
        (lambda s: s.add("/a", z_order=0.5), "z_order: must be of the type int"),
        (lambda s: s.add("/a", compose="both"), "compose: must be one of matrix, components"),
        (lambda s: s.add("/a", pre_matrix=np.eye(3)), "pre_matrix: must be 4 by 4"),
        (lambda s: s.add("/a", metadata={"k": Path()}), "metadata.k: a PosixPath is not JSON"),
        (lambda s: s.add("/a", "box"), "entity: must be a Mesh"),
        (lambda s: s.add("/a//b"), "empty name"),
        (lambda s: s.add_box("/a", color="red"), "color: must be"),
        (lambda s: s.add_box("/a", color=(0.5, 2.0, 0)), "color: must be floats from 0 to 1"),
        (lambda s: s.add_box("/a", size=(1, 2)), r"entity.size: must have the shape \(3,\)"),
        (lambda s: s.add_points("/a", np.zeros((3, 7))), r"must have the shape \(n, 3\), not \(3, 7\)"),
        (lambda s: s.add_points("/a", [[0, 0, 0], [0, 0]]), "rows of one length"),
        (lambda s: s.add_points("/a", np.zeros((5, 3)), np.zeros((4, 3))), "4 colours for 5 vertices"),
        (lambda s: s.add_mesh("/a", np.eye(3), [[0, 1, 2, 0]]), r"faces: must have the shape \(n, 3\)"),
        (lambda s: s.add_mesh("/a", np.eye(3), [[0, 1, -1]]), "faces: must be whole numbers from 0"),
        (lambda s: s.add_mesh("/a", np.eye(3), [[0, 1, 3]]), "indices"),
        (lambda s: s.create_many(3, positions=np.zeros((4, 3))), "positions: has 4 rows for 3 nodes"),
        (lambda s: s.create_many(names=["a", 2]), r"names\[1\]: must be a string"),
        (lambda s: s.set_many([1.5]), "is not a node"),
    ],
)
def test_a_mistake_names_its_cause_and_changes_nothing(scene, mistake, message):
    with pytest.raises(diorama.InvalidArgument, match=message):
        mistake(scene)
    assert server_nodes(scene) == []


def test_each_refusal_has_its_own_exception(scene):
    flat = scene.add("/a/twin", scale=0)
    scene.add("/b/twin")
    with pytest.raises(diorama.AmbiguousName):
        scene["twin"]
    with pytest.raises(diorama.AmbiguousName):
        flat.reparent("twin")
    with pytest.raises(KeyError, match="there is no node '/c'"):
        scene["/c"]
    with pytest.raises(diorama.SingularTransform):
        scene.add("/a/twin/child").set_world((1, 2, 3))
    with pytest.raises(diorama.LimitExceeded):
        flat.name = "n" * 5000


def test_rotations_agree_with_each_other():
    first, second = rotations.about(np.random.default_rng(2).normal(size=(2, 50, 3)), np.linspace(-360, 360, 50))
    product = rotations.multiply(second, first)
    assert_close(rotations.to_matrix(product), rotations.to_matrix(second) @ rotations.to_matrix(first))
    assert_close(np.abs((rotations.from_matrix(rotations.to_matrix(product)) * product).sum(axis=1)), 1)
    assert_close(rotations.to_matrix(rotations.about((0, 0, 2), 90)) @ [1, 0, 0], [0, 1, 0])
