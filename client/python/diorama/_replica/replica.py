"""The tree at a revision: it takes the chunks of deltas, and finds nodes."""

from __future__ import annotations

from collections.abc import Sequence

from .._wire.schema import Table
from ..errors import AmbiguousName, NotFound
from .packing import Unpacker, decompress
from .paths import join_path, split_path
from .tree import ROOT, Tree
from .worlds import Worlds


class Replica:
    def __init__(self, packed: bool) -> None:
        self.tree = Tree()
        self.worlds = Worlds(self.tree)
        self.revision = 0
        self.clock: Table = {"time": 0.0, "time_scale": 1.0, "paused": False}
        self.top = 0
        """The node that "/" means. A confined token has its own."""
        self.view: list[int] = []
        self._view_paths: dict[tuple[str, ...], list[int]] = {}
        self._unpacker = Unpacker() if packed else None
        self._chunks: list[Table] = []

    def take(self, chunk: Table) -> list[Table]:
        """Returns the chunks of the delta that this one completes, once it is applied, and otherwise none."""
        self._chunks.append(decompress(chunk["compressed"].tobytes()) if len(chunk["compressed"]) else chunk)
        if self._chunks[-1]["more"]:
            return []
        chunks, self._chunks = self._chunks, []
        changes = [chunk["changes"] for chunk in chunks if chunk["changes"]]
        if self._unpacker:
            for part in changes:
                if part["bound"]:
                    self._unpacker.bind(part["bound"]["nodes"])
            changes += self._unpacker.unpack(b"".join(chunk["packed"].tobytes() for chunk in chunks))
        self.tree.apply(changes, snapshot=any(chunk["snapshot"] for chunk in chunks))
        self.revision = chunks[-1]["revision"]
        self.clock = next((chunk["clock"] for chunk in reversed(chunks) if chunk["clock"]), self.clock)
        return chunks

    def drop_chunks(self) -> None:
        self._chunks = []

    def clear(self) -> None:
        self.tree.apply([], snapshot=True)

    def set_view(self, roots: list[int], asked: Sequence[int | str]) -> None:
        """A view's ancestors have no names, so this notes which root each path that was asked for led to."""
        self.view = roots
        self._view_paths = {}
        tree = self.tree
        rows = {tree.rows[root] for root in roots if root in tree.rows}
        for path in asked:
            if isinstance(path, str) and path.startswith("/") and (names := split_path(path)):
                fitting = [row for row in rows & tree.named[names[-1]] if len(self._chain(row)) == len(names)]
                self._view_paths[names] = tree["id"][fitting].tolist()

    def _chain(self, row: int) -> list[int]:
        top = self.tree.rows.get(self.top, ROOT)
        return self.tree.chain(row, lambda above: above == top)

    def find(self, node: int | str) -> int | None:
        """The row of the node with that id, path or name."""
        if isinstance(node, int):
            return self.tree.rows.get(node)
        rows = self._rows_at(split_path(node)) if node.startswith("/") else self.tree.named[node]
        if len(rows) > 1:
            raise AmbiguousName(f"{node!r} fits {len(rows)} nodes; use an id")
        return next(iter(rows), None)

    def row(self, node: int | str) -> int:
        row = self.find(node)
        if row is None:
            raise NotFound(f"there is no node {node!r}" + (" in this client's view" if self.view else ""))
        return row

    def _rows_at(self, names: tuple[str, ...]) -> set[int]:
        tree = self.tree
        known = max((path for path in self._view_paths if names[: len(path)] == path), key=len, default=())
        rows = {tree.rows[node] for node in self._view_paths.get(known, [self.top]) if node in tree.rows}
        if not rows and known:
            rows, known = self._rows_at(known[:-1]), known[:-1]
        for name in names[len(known) :]:
            rows = {child for row in rows for child in tree.children[row] & tree.named[name]}
        return rows

    def path(self, row: int) -> str:
        chain = self._chain(row)
        names, ids = self.tree["name"][chain].tolist(), self.tree["id"][chain].tolist()
        for path, roots in self._view_paths.items():
            if len(roots) == 1 and roots[0] in ids:
                return join_path([*path, *names[ids.index(roots[0]) + 1 :]])
        return join_path(names)
