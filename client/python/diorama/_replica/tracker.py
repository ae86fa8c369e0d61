"""Finds the net change of the tree since it was last asked, so a slow listener needs no queue."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._arrays import Array
from .tree import Tree, blank_column
from .values import Deferred, group_value

_COMPARED = ("name", "parent", "arrival", "position", "orientation", "scale", "attributes", "metadata", "entities")
_FIELDS = {"parent": "place", "arrival": "place"}
_KEPT = ("alive", "id", *_COMPARED)


@dataclass(frozen=True)
class Update:
    """All that differs since the last update, as arrays of node ids."""

    revision: int
    created: Array
    """New nodes, and those that entered the view."""
    changed: Array
    destroyed: Array
    left: Array
    """They are still in the scene, outside the view."""


@dataclass(frozen=True)
class Difference:
    update: Update
    names: dict[str, Array]
    """Of the nodes in each of the update's arrays."""
    differs: Array
    """For each changed node, whether each of the compared columns differs."""
    attributes: tuple[Array, Array]
    """Of each changed node, before and after."""

    def changed_fields(self) -> Iterator[frozenset[str]]:
        for differs, before, after in zip(self.differs.tolist(), *self.attributes, strict=True):
            names = {_FIELDS.get(name, name) for name, differed in zip(_COMPARED, differs, strict=True) if differed}
            if "attributes" in names:
                names.remove("attributes")
                names.update(name for name, value in after.values.items() if value != before.values[name])
            yield frozenset(names)


def _differs(column: str, before: Array, after: Array) -> Array:
    differs: Array = before != after
    if column in ("metadata", "entities"):
        differs[differs] = list(map(_groups_differ, before[differs], after[differs]))
    return np.asarray(differs.any(axis=1)) if differs.ndim > 1 else differs


def _groups_differ(before: Deferred | None, after: Deferred | None) -> bool:
    return bool(group_value(before) != group_value(after))


class Tracker:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._seen = {name: tree[name].copy() for name in _KEPT}
        tree["touched"][:] = False

    def take(self, revision: int) -> Difference | None:
        tree = self._tree
        rows = np.flatnonzero(tree["touched"])
        if len(rows) == 0:
            return None
        tree["touched"][rows] = False
        if more := tree.capacity - len(self._seen["id"]):
            self._seen = {name: np.concatenate([old, blank_column(name, more)]) for name, old in self._seen.items()}
        before = {name: self._seen[name][rows] for name in _KEPT}
        after = {name: tree[name][rows] for name in _KEPT}
        for name in _KEPT:
            self._seen[name][rows] = after[name]

        stayed = before["alive"] & after["alive"] & (before["id"] == after["id"])
        differs = np.stack([_differs(name, before[name][stayed], after[name][stayed]) for name in _COMPARED], axis=1)
        changed = np.flatnonzero(stayed)[differs.any(axis=1)]
        gone = before["alive"] & ~stayed
        kinds = {
            "destroyed": (before, np.flatnonzero(gone & ~tree["left"][rows])),
            "left": (before, np.flatnonzero(gone & tree["left"][rows])),
            "created": (after, np.flatnonzero(after["alive"] & ~stayed)),
            "changed": (after, changed),
        }
        if not any(len(which) for _, which in kinds.values()):
            return None
        return Difference(
            Update(revision, **{kind: side["id"][which] for kind, (side, which) in kinds.items()}),
            {kind: side["name"][which] for kind, (side, which) in kinds.items()},
            differs[differs.any(axis=1)],
            (before["attributes"][changed], after["attributes"][changed]),
        )
