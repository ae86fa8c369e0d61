"""A stored scene's past."""

import diorama
import pytest
from support import assert_close


def test_the_past_is_listed_read_compared_and_brought_back(scene):
    arm = scene.add("/arm")
    version = scene.history.create_version("as built / 1")
    with scene.batch(wait=False):
        arm.position = (1, 0, 0)
        scene.add("/leg")

    page = scene.history.list(limit=1)
    (entry,) = page.entries
    assert (entry.revision, entry.author, entry.kind, entry.fields, page.more) == (
        2,
        "ada",
        "batch",
        ["position"],
        True,
    )
    assert [entry.revision for entry in scene.history.list(before=2).entries] == [1]
    assert (version.revision, scene.history.versions()) == (1, [version])
    assert [node["name"] for node in scene.history.nodes(version.name)] == ["arm"]
    diff = scene.history.diff(1)
    assert ([node["name"] for node in diff.created], diff.destroyed) == (["leg"], [])
    assert diff.changed[0]["after"] == {"position": [1, 0, 0]}

    assert scene.history.restore(version.name) == scene.revision == 3
    assert "/leg" not in scene
    assert_close(arm.position, [0, 0, 0])
    assert scene.history.list().entries[0].author == "ada"
    scene.history.delete_version(version.name)
    with pytest.raises(diorama.NotFound):
        scene.history.nodes(version.name)


def test_a_fork_starts_as_the_scene_was(daemon, scene):
    scene.add("/old")
    scene.add("/new")
    assert scene.history.fork("forked", 1) == diorama.SceneInfo("forked", "manual", 60, in_memory=False)
    with diorama.connect("forked", daemon.url) as fork:
        assert [node.name for node in fork] == ["old"]


def test_a_refused_restore_names_the_lock_in_its_way(scene, join):
    scene.add("/arm")
    leg = scene.add("/leg")
    with join(user="bob").lock("/leg"), pytest.raises(diorama.Locked) as refusal:
        scene.history.restore(1)
    assert (refusal.value.obstacle.node, refusal.value.obstacle.user) == (leg.id, "bob")
