"""Listening to the scene."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Literal

from .._listeners import Listener
from .._node import Node
from .._replica.tracker import Difference, Update
from .._session import ConnectionStatus
from .._wire.schema import Table
from ..errors import DioramaError
from .base import SceneBase

ChangeKind = Literal["destroyed", "left", "created", "changed"]
_KINDS: tuple[ChangeKind, ...] = ("destroyed", "left", "created", "changed")


@dataclass(frozen=True)
class NodeChange:
    kind: ChangeKind
    """A node that enters the view is "created". One that has "left" it is still in the scene."""
    node: Node
    name: str
    """The node's, which cannot be read from one that has gone."""
    fields: frozenset[str]
    """Of a changed node, the local properties that differ. "place" is the parent or the order among siblings."""


@dataclass(frozen=True)
class Event:
    kind: Literal["custom", "action_finished", "clip_ended", "timer_fired"]
    name: str
    data: Any
    node: Node
    author: str
    revision: int


class Callbacks(SceneBase):
    """Callbacks run one at a time on a thread of their own, and may call the scene. Each method is also a decorator."""

    def on_change(self, callback: Callable[[NodeChange], object]) -> Listener:
        """For each node that differs, whoever changed it. A callback that lags is told only of the net change."""

        def deliver(call: Callable[[NodeChange], None], difference: Difference) -> None:
            for kind in _KINDS:
                fields = difference.changed_fields() if kind == "changed" else repeat(frozenset[str]())
                nodes = getattr(difference.update, kind).tolist()
                for node, name, changed in zip(nodes, difference.names[kind], fields, strict=False):
                    call(NodeChange(kind, Node(self, node), name, changed))

        return self._session.listeners.add("difference", callback, deliver)

    def on_update(self, callback: Callable[[Update], object]) -> Listener:
        """The same news, with one call for any number of nodes."""
        return self._session.listeners.add("difference", callback, lambda call, difference: call(difference.update))

    def on_event(self, callback: Callable[[Event], object]) -> Listener:
        def deliver(call: Callable[[Event], None], event: Table) -> None:
            data, node = json.loads(event["data"] or "null"), Node(self, event["node"])
            call(Event(event["kind"], event["name"], data, node, event["author"], event["revision"]))

        return self._session.listeners.add("event", callback, deliver)

    def on_events_missed(self, callback: Callable[[], object]) -> Listener:
        """For when events may be lost: the client was too far behind, or the scene was loaded again."""
        return self._session.listeners.add("events_missed", callback)

    def on_connection(self, callback: Callable[[ConnectionStatus], object]) -> Listener:
        return self._session.listeners.add("connection", callback)

    def on_error(self, callback: Callable[[DioramaError], object]) -> Listener:
        """Takes the errors of callbacks and of unawaited batches, which are otherwise logged and raised by `sync`."""
        return self._session.listeners.add("error", callback)
