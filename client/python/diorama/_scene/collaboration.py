"""Undo, presence and locks. docs/collaboration.md has the rules."""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Color, as_colors, as_numbers
from .._batch import Receipt, optional_json_text
from .._listeners import Listener
from .._node import Node, NodeRef, ref
from .._outbox import Kind
from .._server import Role, from_json
from .._session import Session
from .._wire.schema import Table
from ..errors import (
    DioramaError,
    Expired,
    InvalidArgument,
    LimitExceeded,
    NotFound,
    Unavailable,
)
from .base import Nodes, SceneBase


class Pose(NamedTuple):
    position: ArrayLike = (0.0, 0.0, 0.0)
    orientation: ArrayLike = (0.0, 0.0, 0.0, 1.0)
    scale: ArrayLike = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Presence:
    """What a participant says of itself."""

    name: str
    color: tuple[float, ...] | None
    selection: tuple[Node, ...]
    viewpoint: Pose | None
    data: Any


@dataclass(frozen=True)
class Participant:
    connection: int
    user: str
    """With tokens, the server vouches for it."""
    presence: Presence


@dataclass(frozen=True)
class Lock:
    node: Node
    connection: int
    user: str
    seconds_left: float


@dataclass(frozen=True)
class Roster:
    participants: list[Participant]
    """Those who have set a presence, this client included."""
    locks: list[Lock]


class Lease:
    """A lock that this client holds, and renews until it is released or its connection ends."""

    def __init__(self, session: Session, node: Node, connection: int, seconds: float) -> None:
        self.node = node
        self._session = session
        self._connection = connection
        self._released = threading.Event()
        self._renewing = threading.Lock()
        threading.Thread(target=self._renew, args=(seconds,), name="diorama-lease", daemon=True).start()

    @property
    def held(self) -> bool:
        """False once it is released, broken or lost with its connection."""
        session = self._session
        with session.lock:
            if self._released.is_set() or session.state != "connected":
                return False
            mine = (self.node.id, session.welcome["connection"])
            listed = any((lock["node"], lock["connection"]) == mine for lock in session.locks)
            return listed and session.connections == self._connection

    def release(self) -> None:
        with self._renewing:
            held = self.held
            self._released.set()
        if held:
            with contextlib.suppress(NotFound, Expired, Unavailable):  # It has just ended in some other way.
                self._session.ask("ReleaseLock", {"node": ref(self.node)}, Kind.TRANSIENT)

    def __enter__(self) -> Lease:  # noqa: PYI034 - typing.Self needs Python 3.11.
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def _renew(self, seconds: float) -> None:
        # Taking a lost lock again would hide that others may have edited meanwhile.
        with contextlib.suppress(DioramaError):
            while not self._released.wait(seconds / 3):
                with self._renewing:
                    if not self.held:
                        return
                    renewal = {"node": ref(self.node), "seconds": seconds, "renew": True}
                    self._session.ask("TakeLock", renewal, Kind.TRANSIENT)


def _check_presence(presence: Table) -> None:
    """The server would answer a bad one by ending the connection."""
    sizes = {
        "name": (len(str(presence["name"]).encode(errors="replace")), 256),
        "data": (len((presence["data"] or "").encode(errors="replace")), 4096),
        "selection": (len(presence["selection"]), 10_000),
    }
    for field, (size, limit) in sizes.items():
        if size > limit:
            raise LimitExceeded(f"has a size of {size}, and the limit is {limit}", field=field)
    if not np.isfinite(presence.get("viewpoint", 0)).all():
        raise InvalidArgument("must be finite", field="viewpoint")


class Collaboration(SceneBase):
    @property
    def user(self) -> str:
        """The author of this client's batches."""
        return str(self._session.welcome["user"])

    @property
    def role(self) -> Role:
        role: Role = self._session.welcome["role"]
        return role

    @property
    def subtree(self) -> int:
        """The id of the node to whose subtree the token is confined, or the root's."""
        return int(self._session.welcome["subtree"])

    @property
    def connection(self) -> int:
        """Stands for this client in the roster. It changes with a reconnect."""
        return int(self._session.welcome["connection"])

    def undo(self) -> Receipt:
        """Reverts this user's last step, except what others have changed since. With none, it raises `Conflict`."""
        return self._apply_alone("Undo")

    def redo(self) -> Receipt:
        return self._apply_alone("Redo")

    def set_presence(
        self,
        name: str = "",
        *,
        color: Color | None = None,
        selection: Nodes = (),
        viewpoint: Pose | None = None,
        data: object = None,
    ) -> None:
        """Replaces what this client shows to the others."""
        presence: Table = {"name": name, "selection": self.ids(selection), "data": optional_json_text(data)}
        if color is not None:
            presence["color"] = as_colors(color, "color")
        if viewpoint is not None:
            parts = zip(Pose(*viewpoint), (3, 4, 3), Pose._fields, strict=True)
            numbers = [as_numbers(part, np.float32, (width,), f"viewpoint.{name}") for part, width, name in parts]
            presence["viewpoint"] = np.concatenate(numbers).tolist()
        _check_presence(presence)
        self._session.declare("SetPresence", {"presence": presence})

    def clear_presence(self) -> None:
        self._session.declare("SetPresence", {})

    @property
    def roster(self) -> Roster:
        """As last heard."""
        self._session.watch_roster()
        return self._roster()

    def _roster(self) -> Roster:
        session = self._session
        with session.lock:
            participants = [self._participant(fields) for fields in (session.participants or {}).values()]
            locks = [from_json(Lock, lock | {"node": Node(self, lock["node"])}) for lock in session.locks]
        return Roster(participants, locks)

    def _participant(self, fields: Table) -> Participant:
        shown = fields["presence"] or {"name": "", "color": None, "selection": (), "viewpoint": None, "data": ""}
        selection = tuple(Node(self, int(node)) for node in shown["selection"])
        pose, data = shown["viewpoint"], json.loads(shown["data"] or "null")
        viewpoint = pose and Pose(pose[:3], pose[3:7], pose[7:])
        presence = Presence(shown["name"], shown["color"], selection, viewpoint, data)
        return Participant(fields["connection"], fields["user"], presence)

    def on_roster(self, callback: Callable[[Roster], object]) -> Listener:
        """For when someone came, went or changed their presence, or a lock was taken or ended."""
        listener = self._session.listeners.add("roster", callback, lambda call: call(self._roster()))
        self._session.watch_roster()
        return listener

    def lock(self, node: NodeRef, seconds: float = 30) -> Lease:
        """Keeps others from editing a subtree, as in `with scene.lock(node):`. If another has it, raises `Locked`.

        seconds: how long the lock outlasts a client that hangs.
        """
        session = self._session
        session.watch_roster()
        taken = session.ask("TakeLock", {"node": ref(node), "seconds": seconds}, Kind.ORDER)["lock"]
        return Lease(session, Node(self, taken["node"]), session.connections, seconds)

    def break_lock(self, node: NodeRef) -> None:
        """Ends someone else's lock, which only an admin may do."""
        self._session.ask("ReleaseLock", {"node": ref(node), "force": True}, Kind.ORDER)
