"""A stored scene's past. docs/history.md has the rules."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ._http import step
from ._server import SceneInfo, from_json

if TYPE_CHECKING:
    from ._scene.scene import Scene

RevisionRef = int | str
"""A revision number, or the name of a version."""

NodeRecord = dict[str, Any]
"""A node as HTTP spells it. Most properties are left out while they have their defaults."""


@dataclass(frozen=True)
class HistoryEntry:
    revision: int
    time: str
    """ISO 8601, in UTC."""
    kind: Literal["batch", "motion"]
    """Motion is merged ticks and transient batches, and has no author."""
    author: str | None
    summary: str
    node_count: int
    nodes: list[int]
    """The first 32."""
    fields: list[str]


@dataclass(frozen=True)
class HistoryPage:
    entries: list[HistoryEntry]
    more: bool


@dataclass(frozen=True)
class Version:
    name: str
    revision: int
    time: str


@dataclass(frozen=True)
class Diff:
    created: list[NodeRecord]
    destroyed: list[NodeRecord]
    changed: list[dict[str, Any]]
    """Each has the node's `id` and `name`, and the properties that differ under `before` and `after`."""


class History:
    """Each call first waits for the client's batches to be stored, so that it includes them."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def _ask(self, method: str, route: str, body: Mapping[str, object] | None = None, **query: object) -> Any:
        scene = self._scene
        scene._refuse_in_batch("history")
        scene._session.flush()
        return scene.server._http.ask(method, f"scenes/{step(scene.name)}/{route}", body, query)

    def list(self, *, before: int | None = None, limit: int | None = None) -> HistoryPage:
        """The newest first. While `more` is true, pass the last entry's revision as `before`."""
        page = self._ask("GET", "history", before=before, limit=limit)
        return HistoryPage([from_json(HistoryEntry, entry) for entry in page["entries"]], page["more"])

    def nodes(self, revision: RevisionRef) -> builtins.list[NodeRecord]:
        return list(self._ask("GET", f"revisions/{step(revision)}/nodes")["nodes"])

    def diff(self, start: RevisionRef, end: RevisionRef | None = None) -> Diff:
        """`end` is by default the present."""
        return from_json(Diff, self._ask("GET", "diff", None, **{"from": start, "to": end}))

    def versions(self) -> builtins.list[Version]:
        return [from_json(Version, version) for version in self._ask("GET", "versions")["versions"]]

    def create_version(self, name: str, revision: RevisionRef | None = None) -> Version:
        """Keeps a revision, by default the present one, under a name."""
        return from_json(Version, self._ask("PUT", f"versions/{step(name)}", {"revision": revision}))

    def delete_version(self, name: str) -> None:
        self._ask("DELETE", f"versions/{step(name)}")

    def restore(self, revision: RevisionRef) -> int:
        """Makes the scene as it was, in one new revision. It returns that, once the replica shows it."""
        receipt = self._ask("POST", "restore", {"revision": revision}, user=self._scene.user or None)
        self._scene._session.ask("Sync", {})
        return int(receipt["revision"])

    def fork(self, name: str, revision: RevisionRef | None = None) -> SceneInfo:
        """Makes a new scene that starts as this one is, or was."""
        return from_json(SceneInfo, self._ask("POST", "fork", {"name": name, "revision": revision}))
