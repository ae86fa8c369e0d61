"""The nodes, as rows of NumPy columns, and the applying of a delta to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .._arrays import Array
from .._wire.schema import Table
from ..errors import Damaged
from .values import DEFAULT_ATTRIBUTES, read_column

ROOT = 0
HANDLE_END = 64_000_000

# Each column's default and type.
_VALUES: dict[str, tuple[Any, Any]] = {
    "name": ("", object),
    "position": ((0, 0, 0), np.float32),
    "orientation": ((0, 0, 0, 1), np.float32),
    "scale": ((1, 1, 1), np.float32),
    "attributes": (DEFAULT_ATTRIBUTES, object),
    "has_attributes": (False, bool),
    "metadata": (None, object),
    "entities": (None, object),
}
_STRUCTURE: dict[str, tuple[Any, Any]] = {
    "alive": (False, bool),
    "id": (0, np.int64),
    "parent": (0, np.int64),
    "parent_row": (ROOT, np.int64),
    "arrival": (0, np.int64),
    # For whoever reports changes: the row was written since they last looked, and its node only left the view.
    "touched": (False, bool),
    "left": (False, bool),
}
_WIRE_COLUMNS = {
    "names": "name",
    "positions": "position",
    "orientations": "orientation",
    "scales": "scale",
    "attributes": "attributes",
    "metadata": "metadata",
    "entities": "entities",
}
_TRANSFORM_COLUMNS = ("bound", "places", "positions", "orientations", "scales", "attributes")


def blank_column(name: str, rows: int) -> Array:
    default, dtype = _VALUES.get(name) or _STRUCTURE[name]
    column = np.empty((rows, *np.shape(default)), dtype)
    column[...] = default
    return column


class _Index:
    """The rows that have each key."""

    def __init__(self) -> None:
        self._rows: defaultdict[Any, set[int]] = defaultdict(set)

    def __getitem__(self, key: object) -> set[int]:
        return self._rows.get(key, set())

    def add(self, keys: Array, rows: Array) -> None:
        for key, row in zip(keys.tolist(), rows.tolist(), strict=True):
            self._rows[key].add(row)

    def remove(self, keys: Array, rows: Array) -> None:
        for key, row in zip(keys.tolist(), rows.tolist(), strict=True):
            if (found := self._rows.get(key)) is not None:
                found.discard(row)
                if not found:
                    del self._rows[key]


class Tree:
    def __init__(self) -> None:
        self.columns = {name: blank_column(name, 1) for name in _VALUES | _STRUCTURE}
        self["alive"][ROOT] = True
        self.rows = {0: ROOT}
        """By id."""
        self.children = _Index()
        self.named = _Index()
        self.transform_version = 0
        self._free: list[int] = []
        self._rows_by_handle = np.zeros(0, np.int64)

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    @property
    def capacity(self) -> int:
        return len(self["id"])

    def chain(self, row: int, stop: Callable[[int], bool] = lambda _: False) -> list[int]:
        """From the top down, the row and its ancestors below the root, or below the nearest at which to stop."""
        parents = self["parent_row"]
        chain: list[int] = []
        while row != ROOT and not stop(row):
            chain.append(row)
            row = parents.item(row)
            if len(chain) > len(parents):
                raise Damaged("the replica has a cycle")
        return chain[::-1]

    def depths(self) -> Array:
        above = self["parent_row"]
        depths = np.minimum(np.arange(self.capacity), 1)
        # Each round doubles how far up every row has counted.
        for _ in range(self.capacity.bit_length() + 1):
            if not above.any():
                return np.asarray(depths)
            depths, above = depths + depths[above], above[above]
        raise Damaged("the replica has a cycle")

    def sorted_children(self, row: int) -> list[int]:
        attributes, arrivals = self["attributes"], self["arrival"]
        return sorted(
            self.children[row], key=lambda child: (attributes.item(child).values["z_order"], arrivals.item(child))
        )

    def descendants(self, row: int) -> list[int]:
        """Parents first, and siblings in draw order."""
        order = []
        stack = [row]
        while stack:
            order.append(stack.pop())
            if self.children[order[-1]]:
                stack += self.sorted_children(order[-1])[::-1]
        return order[1:]

    def draw_order(self) -> list[int]:
        """A visible node comes after its children with a negative z_order, and before the others."""
        attributes = self["attributes"]
        order = []
        stack = [(ROOT, False)]
        while stack:
            row, expanded = stack.pop()
            if expanded:
                order.append(row)
            elif attributes.item(row).values["visible"]:
                turns = [(child, False) for child in self.sorted_children(row)]
                behind = sum(attributes.item(child).values["z_order"] < 0 for child, _ in turns)
                stack += [*turns[:behind], (row, True), *turns[behind:]][::-1]
        return [row for row in order if row != ROOT]

    def apply(self, chunks: Sequence[Table], snapshot: bool) -> None:
        """Follows "Applying one" in docs/protocol.md. After an error, the tree is fit only for a snapshot."""

        def parts(column: str) -> Iterable[tuple[Array, Any]]:
            for chunk in chunks:
                if part := chunk.get(column):
                    if len(part["nodes"]) != len(part["values"]):
                        raise Damaged(f"the column {column} has handles and values that differ in number")
                    if len(part["nodes"]):
                        yield part["nodes"], part["values"]

        def listed(fate: str) -> set[int]:
            return {node for chunk in chunks if fate in chunk for node in chunk[fate].tolist()}

        self.transform_version += any(True for column in _TRANSFORM_COLUMNS for _ in parts(column))
        bound = [self._bind(handles, ids) for handles, ids in parts("bound")]
        for handles, places in parts("places"):
            self._place(self._touch(handles), places)
        for wire_name, name in _WIRE_COLUMNS.items():
            for handles, values in parts(wire_name):
                self._set(name, self._touch(handles), read_column(name, values))
        self._remove_subtrees(listed("destroyed"), listed("left"))
        if snapshot:
            unbound = self["alive"].copy()
            unbound[np.concatenate([[ROOT], *bound])] = False
            self._remove(np.flatnonzero(unbound))

    def _touch(self, handles: Array) -> Array:
        if handles.max() >= len(self._rows_by_handle) or (rows := self._rows_by_handle[handles]).min() < 0:
            raise Damaged("a delta uses a handle that is not bound")
        if not self["alive"][rows].all():
            raise Damaged("a delta changes a node that is gone")
        self["touched"][rows] = True
        return np.asarray(rows)

    def _bind(self, handles: Array, ids: Array) -> Array:
        end = int(handles.max()) + 1
        if end > HANDLE_END:
            raise Damaged("a delta binds a handle that is too large")
        if end > len(self._rows_by_handle):
            self._rows_by_handle = np.concatenate([self._rows_by_handle, np.full(end, -1)])
        rows = np.array([self.rows.get(node, -1) for node in ids.tolist()])
        new = rows < 0
        self._reset(rows[~new])
        rows[new] = self._allocate(int(new.sum()))
        self.rows.update(zip(ids[new].tolist(), rows[new].tolist(), strict=True))
        self["id"][rows], self["alive"][rows], self["touched"][rows] = ids, True, True
        self._rows_by_handle[handles] = rows
        return rows

    def _allocate(self, count: int) -> list[int]:
        if count > len(self._free):
            start, more = self.capacity, max(count, self.capacity // 2)
            self.columns = {name: np.concatenate([old, blank_column(name, more)]) for name, old in self.columns.items()}
            self._free[:0] = range(start + more - 1, start - 1, -1)
        kept = len(self._free) - count
        rows, self._free[kept:] = self._free[kept:], []
        return rows[::-1]

    def _reset(self, rows: Array) -> None:
        self.named.remove(self["name"][rows], rows)
        for name, (default, _) in _VALUES.items():
            self[name][rows] = default

    def _place(self, rows: Array, places: Array) -> None:
        parents = np.array([self.rows.get(parent, -1) for parent in places[:, 0].tolist()])
        if parents.min() < 0 or rows.min() == ROOT:
            raise Damaged("a delta places a node where it cannot be")
        self.children.remove(self["parent_row"][rows], rows)
        self.children.add(parents, rows)
        self["parent_row"][rows], self["parent"][rows], self["arrival"][rows] = parents, places[:, 0], places[:, 1]

    def _set(self, column: str, rows: Array, values: Any) -> None:
        if column == "name":
            self.named.remove(self["name"][rows], rows)
        self[column][rows] = np.fromiter(values, object, len(rows)) if isinstance(values, list) else values
        if column == "name":
            self.named.add(self["name"][rows], rows)
        elif column == "attributes":
            self["has_attributes"][rows] = True

    def _remove_subtrees(self, destroyed: set[int], left: set[int]) -> None:
        if 0 in destroyed or 0 in left:
            raise Damaged("a delta removes the root")
        fates = {self.rows[node]: node in left for node in destroyed | left if node in self.rows}
        stack = list(fates)
        while stack:
            row = stack.pop()
            below = self.children[row].difference(fates)
            fates.update(dict.fromkeys(below, fates[row]))
            stack += below
        if fates:
            self._remove(np.array(list(fates)), list(fates.values()))

    def _remove(self, rows: Array, left: list[bool] | bool = False) -> None:
        self._reset(rows)
        self.children.remove(self["parent_row"][rows], rows)
        for node in self["id"][rows].tolist():
            del self.rows[node]
        self["alive"][rows], self["parent_row"][rows] = False, ROOT
        self["touched"][rows], self["left"][rows] = True, left
        self._free += rows.tolist()
