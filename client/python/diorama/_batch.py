"""Commands that apply together or not at all."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array
from ._outbox import Pending
from ._session import Session
from ._wire.schema import Table
from ._wire.writer import Encoded
from .errors import Conflict, InvalidArgument, Obstacle

if TYPE_CHECKING:
    from ._node import Node


@dataclass(frozen=True)
class Receipt:
    """The revision that a batch made, and the ids of what it made, in order."""

    revision: int
    created: Array
    entities: Array
    clips: Array
    timers: Array
    skipped: tuple[Obstacle, ...]
    """What an undo or a redo left alone, because others had changed it since."""

    @classmethod
    def _from_wire(cls, fields: Table) -> Receipt:
        created, entities, clips, timers = (
            fields[name].astype(np.int64) for name in ("created", "entities", "clips", "timers")
        )
        skipped = tuple(map(Obstacle._from_wire, fields["skipped"]))
        return cls(fields["revision"], created, entities, clips, timers, skipped)


class Batch:
    """What `Scene.batch` and `Scene.draft` yield."""

    def __init__(self, session: Session, *, transient: bool) -> None:
        self._session = session
        self.transient = transient
        self._commands: list[Encoded] = []
        self._pending: Pending | None = None
        self._unresolved: list[Node] = []
        """Nodes that are known by their path until the batch has been applied."""

    def __len__(self) -> int:
        return len(self._commands)

    def wait(self, *, durable: bool = False) -> Receipt:
        """Waits until the batch is in the scene and in the replica, or also on disk. A refusal is raised."""
        if self._pending is None:
            raise Conflict("the batch has not been sent: it is still open, or is empty, or is a draft")
        receipt = Receipt._from_wire(self._session.finish(self._pending, durable=durable)["receipt"])
        while self._unresolved:
            self._unresolved.pop()._resolve()
        return receipt


def json_text(value: object, field: str) -> str:
    def plain(item: Any) -> Any:
        if isinstance(item, (np.ndarray, np.generic)):
            return item.tolist()
        raise TypeError(f"a {type(item).__name__} is not JSON")

    try:
        return json.dumps(value, default=plain, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise InvalidArgument(str(error), field=field) from None


def optional_json_text(value: object, field: str = "data") -> str | None:
    return None if value is None else json_text(value, field)
