"""Undo, preconditions, locks, ties and presence."""

import diorama
import pytest
from support import assert_close


@pytest.fixture
def bob(scene, join):
    scene.add("/table/cup")
    return join(user="bob")


def test_undo_spares_what_others_changed_since(scene, bob):
    cup = scene["cup"]
    cup.set(position=(1, 0, 0), visible=False)
    bob["cup"].position = (2, 0, 0)
    (skipped,) = scene.undo().skipped
    assert (skipped.node, skipped.property, skipped.user, skipped.value) == (cup.id, "position", "bob", [2, 0, 0])
    assert (cup.visible, cup.position[0]) == (True, 2)
    scene.redo()
    assert not cup.visible
    with pytest.raises(diorama.Conflict):
        scene.redo()


def test_a_gesture_is_one_step_and_a_destroyed_node_comes_back(scene, bob):
    cup = scene["cup"]
    drag = scene.new_gesture()
    for x in (1, 2, 3):
        with scene.batch(gesture=drag):
            cup.position = (x, 0, 0)
    cup.destroy()
    scene.undo()
    assert_close(cup.position, [3, 0, 0])
    scene.undo()
    assert_close(cup.position, [0, 0, 0])


def test_a_precondition_names_the_change_that_broke_it(scene, bob):
    cup, seen = scene["cup"], scene.revision
    bob["cup"].metadata["owner"] = "bob"
    with scene.batch():
        cup.expect(seen, "position")
        cup.position = (1, 0, 0)
    with pytest.raises(diorama.Conflict) as refusal, scene.batch():
        cup.expect(seen, "metadata.owner")
        cup.metadata["owner"] = "ada"
    assert refusal.value.obstacle == diorama.Obstacle(cup.id, "metadata.owner", "bob", "bob", seen + 1)


def test_a_lock_keeps_others_out_until_its_block_ends(scene, bob):
    with scene.lock("/table") as lease:
        assert lease.held
        scene["cup"].visible = False
        for attempt in (bob["cup"].destroy, lambda: bob.lock("cup")):
            with pytest.raises(diorama.Locked) as refusal:
                attempt()
            assert refusal.value.obstacle.user == "ada"
        assert [(lock.node.path, lock.user) for lock in bob.wait_until(lambda: bob.roster.locks)] == [("/table", "ada")]
    assert not lease.held
    bob["cup"].destroy()


def test_a_lease_is_renewed_until_it_is_broken(scene, bob):
    lease = scene.lock("cup", seconds=4)
    # A lock that is taken later for as long would run out later, unless the first is renewed.
    with diorama.connect(scene.name, scene.server.address) as idle:
        idle._session.ask("TakeLock", {"node": {"id": scene.add("/shelf").id}, "seconds": 4})
        scene.wait_until(lambda: len(scene.roster.locks) == 2)
        scene.wait_until(lambda: len(scene.roster.locks) < 2)
    assert lease.held
    bob.break_lock("cup")
    scene.wait_until(lambda: not lease.held)
    with bob.lock("cup"):
        lease.release()
        with pytest.raises(diorama.Locked):
            scene["cup"].destroy()


def test_presence_returns_after_a_reconnect_and_locks_and_ties_do_not(scene, join, proxy):
    cup, rosters = scene.add("/cup"), []
    scene.on_roster(lambda roster: rosters.append([each.presence.name for each in roster.participants]))
    bob = join(proxy.url, user="bob")
    bob.set_presence(
        "Bob", color="#ff0000", selection=["cup"], viewpoint=diorama.Pose((1, 2, 3)), data={"tool": "move"}
    )
    bob.add("/cursor").tie()
    lease = bob.lock("cup")
    (seen,) = scene.wait_until(lambda: scene.roster.participants)
    assert seen == diorama.Participant(
        bob.connection, "bob", diorama.Presence("Bob", (1, 0, 0, 1), (cup,), diorama.Pose((1, 2, 3)), {"tool": "move"})
    )
    proxy.go_down(bob)
    scene.wait_until(lambda: not scene.roster.participants and not scene.roster.locks and "/cursor" not in scene)
    proxy.admitting.set()
    scene.wait_until(lambda: scene.roster.participants and rosters[-1:] == [["Bob"]])
    assert not lease.held
    bob.clear_presence()
    scene.wait_until(lambda: rosters[-1] == [])


def test_a_bad_presence_is_refused_and_keeps_the_connection(scene):
    with pytest.raises(diorama.LimitExceeded, match="data"):
        scene.set_presence(data="x" * 5000)
    with pytest.raises(diorama.InvalidArgument, match="finite"):
        scene.set_presence(viewpoint=diorama.Pose((0, float("inf"), 0)))
    assert scene.roster.participants == []
