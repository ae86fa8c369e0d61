"""Batches and requests, from when they are made until nothing more can come of them."""

from __future__ import annotations

import enum
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from ._wire.schema import Table
from .errors import DioramaError

_PENDING_MAX = 4096
_PENDING_BYTES_MAX = 256 << 20


class Kind(enum.Enum):
    QUESTION = enum.auto()
    """It is safe to ask again after a reconnect."""
    ORDER = enum.auto()
    """It must not be sent twice."""
    BATCH = enum.auto()
    """It is kept until it is durable, and the server recognises a repeat."""
    TRANSIENT = enum.auto()
    """It neither waits for a connection nor is sent twice."""


@dataclass(eq=False)
class Pending:
    ticket: int
    """Its sequence number or request number."""
    kind: Kind
    frame: bytes
    first_frame: bytes | None = None
    """Goes in place of `frame` the first time: a Render that holds the batch, or the batch and a Sync."""
    pictures: Pending | None = None
    """The Render that holds this batch."""
    is_barrier: bool = False
    """Its answer counts only once the replica has reached the answer's revision."""
    watched: bool = True
    """Someone is waiting for it, and will hear if it fails."""
    sent: bool = False
    answer: Table | None = None
    acknowledged: bool = False
    """The present connection has answered it."""
    shown: bool = False
    """It is answered, and the replica has got that far."""
    settled: bool = False
    error: DioramaError | None = None


class Outbox:
    def __init__(self) -> None:
        self.pending: OrderedDict[int, Pending] = OrderedDict()
        self._last_ticket = 0
        self._bytes = 0

    def ticket(self) -> int:
        self._last_ticket += 1
        return self._last_ticket

    def has_room(self) -> bool:
        return len(self.pending) < _PENDING_MAX and self._bytes < _PENDING_BYTES_MAX

    def settled(self) -> int:
        """No ticket up to this one will be sent again."""
        return next(iter(self.pending), self._last_ticket + 1) - 1

    def add(self, pending: Pending) -> None:
        self.pending[pending.ticket] = pending
        self._bytes += len(pending.frame)

    def remove(self, pending: Pending) -> None:
        if self.pending.pop(pending.ticket, None):
            self._bytes -= len(pending.frame)
            pending.frame, pending.first_frame, pending.settled = b"", None, True

    def select(self, wanted: Callable[[Pending], bool]) -> list[Pending]:
        return list(filter(wanted, self.pending.values()))
