"""The client's side of docs/protocol.md: greeting, answers, exactly-once batches, the delta stream and resuming.

The link's thread calls the `on_` methods, and users' threads call the rest. All state is guarded by `lock`.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

from ._addresses import may_pass, none_served
from ._link import Send
from ._listeners import Listeners
from ._outbox import Kind, Outbox, Pending
from ._replica.replica import Replica
from ._wire.reader import decode_frame
from ._wire.schema import Table
from ._wire.writer import Encoded, encode_frame
from .errors import (
    Damaged,
    DioramaError,
    Expired,
    NotFound,
    TimedOut,
    Unavailable,
    Unsupported,
)

State = Literal["connecting", "connected", "closed"]

_VERSION = 1
_IDS_RESERVED_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class ConnectionStatus:
    state: State
    reason: DioramaError | None = None
    """Why it is not connected."""


def ref_to_wire(target: int | str | None) -> Table | None:
    return None if target is None else {"name": target} if isinstance(target, str) else {"id": target}


class _Connection:
    """What lasts only as long as one socket."""

    def __init__(self, send: Send) -> None:
        self.send = send
        self.welcomed = False
        self.durable = 0
        self.resume_ticket = 0
        self.subscribed: list[Table] = []
        """Each Subscribed whose delta has not yet come."""
        self.deltas = 0
        self.acknowledged = 0
        self.unacknowledged_bytes = 0


class Session:
    def __init__(self, hello: Table, stream: Table, *, first_tries: int, reconnect: bool, timeout: float) -> None:
        self.lock = threading.Condition()
        self.timeout = timeout
        self.state: State = "connecting"
        self.cause: DioramaError | None = None
        self.welcome: Table = {}
        self.replica = Replica(packed=stream["encoding"] != "plain")
        self.listeners = Listeners(self.lock, self.replica)
        self.view: Sequence[int | str] | None = None
        """As it was asked for. None until the first delta."""
        self.participants: dict[int, Table] | None = None
        self.locks: list[Table] = []
        self.frames_taken = 0
        self.connections = 0
        self._hello = hello | {"version": _VERSION}
        self._stream = stream
        self._first_tries = first_tries
        self._first_failures: list[DioramaError] = []
        self._reconnect = reconnect
        self._connection: _Connection | None = None
        self._outbox = Outbox()
        self._held: dict[Pending, int] = {}
        """Answers that wait for the replica to reach a revision."""
        self._asked_views: dict[int, Sequence[int | str]] = {}
        self._epoch: int | None = None
        """Of the replica, unless it cannot be resumed from."""
        self._ids = range(0)
        self._standing: dict[str, bytes] = {}
        """Said again on each new connection."""

    def wait(self, done: Callable[[], object], what: str) -> None:
        with self.lock:
            if not self.lock.wait_for(lambda: done() or self.state == "closed", self.timeout):
                reason = f": {self.cause}" if self.cause else ""
                raise TimedOut(f"waited {self.timeout:g} s for {what}{reason}")
            if not done():
                self.check_open()

    def check_open(self) -> None:
        if self.state == "closed" and self.cause:
            raise type(self.cause)(self.cause.message) from self.cause.__cause__

    def finish(self, pending: Pending, *, durable: bool = False) -> Table:
        """Waits for the answer, and for the replica to show it."""
        with self.lock:
            if not (pending.watched or pending.shown or pending.error):
                self.request("Sync", {})  # Without it, a subscriber's answer waits for the next tick.
            pending.watched = True
            try:
                self.wait(lambda: pending.error or (pending.shown and (pending.settled or not durable)), "an answer")
            except TimedOut as error:
                if pending.sent:
                    raise
                for unsent in filter(None, (pending, pending.pictures)):
                    self._fail(unsent, Unavailable(f"it was never sent: {error}"))
            finally:
                pending.watched = False
            if pending.error:
                self.listeners.forget(pending.error)
                raise pending.error
            assert pending.answer is not None
            return pending.answer

    def ask(self, message: str, fields: Table, kind: Kind = Kind.QUESTION) -> Table:
        return self.finish(self.request(message, fields, kind))

    def request(self, message: str, fields: Table, kind: Kind = Kind.QUESTION) -> Pending:
        with self.lock:
            ticket = self._take_ticket()
            frame = encode_frame(message, fields | {"request": ticket})
            return self._add(Pending(ticket, kind, frame, is_barrier=message in ("Sync", "Step")))

    def submit(self, commands: list[Encoded], *, transient: bool, gesture: int, watched: bool) -> Pending:
        with self.lock:
            batch, _ = self._new_batch(commands, transient, gesture)
            batch.watched = watched
            if watched and self.view is not None:
                batch.first_frame = batch.frame + encode_frame("Sync", {"request": self._outbox.ticket()})
            return self._add(batch)

    def render(self, shots: list[Table], commands: list[Encoded], *, transient: bool) -> tuple[Pending, Pending]:
        """After a reconnect the batch goes again alone, since a full render queue could refuse one that was applied."""
        with self.lock:
            batch, submit = self._new_batch(commands, transient, 0)
            pictures = Pending(self._outbox.ticket(), Kind.TRANSIENT if transient else Kind.ORDER, b"")
            batch.pictures = pictures
            batch.first_frame = encode_frame("Render", {"request": pictures.ticket, "batch": submit, "shots": shots})
            if self.view is not None:
                batch.first_frame += encode_frame("Sync", {"request": self._outbox.ticket()})
            return self._add(batch), self._add(pictures)

    def set_view(self, roots: Sequence[int | str]) -> None:
        with self.lock:
            pending = self.request("Subscribe", self._stream | {"roots": [ref_to_wire(root) for root in roots]})
            self._asked_views[pending.ticket] = roots
        self.finish(pending)

    def flush(self) -> None:
        with self.lock:
            batches = self._outbox.select(lambda pending: pending.kind in (Kind.BATCH, Kind.TRANSIENT))

            def settled() -> bool:
                while batches and batches[-1].settled:
                    batches.pop()
                return not batches

            if batches:
                self.request("Sync", {})
                self.wait(settled, "the batches to be durable")

    def mint(self, count: int) -> int:
        """The first of that many new ids."""
        with self.lock:
            if len(self._ids) < count:
                self._ids = range(*self.ask("ReserveIds", {"count": max(count, _IDS_RESERVED_AT_ONCE)})["ids"])
            first, self._ids = self._ids.start, self._ids[count:]
            return first

    def declare(self, message: str, fields: Table) -> None:
        """Sends a message that has no answer, now and on each later connection."""
        with self.lock:
            self.check_open()
            self._standing[message] = encode_frame(message, fields)
            if self._connection and self._connection.welcomed:
                self._connection.send(self._standing[message])

    def watch_roster(self) -> None:
        with self.lock:
            if "NextRoster" not in self._standing:
                self.declare("NextRoster", {})
            self.wait(lambda: self.participants is not None, "the roster")

    def close(self, cause: DioramaError) -> None:
        with self.lock:
            if self.state == "closed":
                return
            self._connection = None
            for pending in self._outbox.select(lambda _: True):
                self._fail(pending, self._without_answer(pending, cause))
            for pending in self._held:
                pending.shown = True
            self._set_state("closed", cause)
            self.lock.notify_all()

    def _take_ticket(self) -> int:
        self.wait(self._outbox.has_room, "earlier batches to be durable")
        self.check_open()
        return self._outbox.ticket()

    def _new_batch(self, commands: list[Encoded], transient: bool, gesture: int) -> tuple[Pending, Table]:
        ticket = self._take_ticket()
        settled = min(self._outbox.settled(), ticket - 1)
        submit = {"sequence": ticket, "commands": commands, "settled": settled, "transient": transient}
        submit["gesture"] = gesture
        kind = Kind.TRANSIENT if transient else Kind.BATCH
        return Pending(ticket, kind, encode_frame("Submit", submit), is_barrier=True), submit

    def _add(self, pending: Pending) -> Pending:
        self._outbox.add(pending)
        if self._connection and self._connection.welcomed:
            self._send(self._connection, pending)
        elif pending.kind is Kind.TRANSIENT:
            self._fail(pending, Unavailable("a transient batch does not wait for the connection to return"))
        return pending

    def _send(self, connection: _Connection, pending: Pending) -> None:
        connection.send(pending.first_frame or pending.frame)
        pending.first_frame, pending.sent = None, True

    def _fail(self, pending: Pending, error: DioramaError) -> None:
        self._outbox.remove(pending)
        self._held.pop(pending, None)
        self._asked_views.pop(pending.ticket, None)
        pending.error = error
        # A transient batch that a lost connection took with it is made good by the next.
        lost_in_passing = pending.kind is Kind.TRANSIENT and isinstance(error, (Unavailable, Expired))
        if not pending.watched and pending.kind in (Kind.BATCH, Kind.TRANSIENT) and not lost_in_passing:
            self.listeners.report(error)

    @staticmethod
    def _without_answer(pending: Pending, cause: DioramaError) -> DioramaError:
        if pending.kind is Kind.QUESTION or isinstance(cause, NotFound):
            return type(cause)(cause.message)
        if not pending.sent:
            return Unavailable(f"it was never sent: {cause}")
        return Expired(f"it may or may not have been applied: {cause}")

    def _set_state(self, state: State, cause: DioramaError | None = None) -> None:
        if state != self.state:
            self.listeners.post("connection", ConnectionStatus(state, cause))
        self.state, self.cause = state, cause

    def on_connected(self, send: Send) -> None:
        with self.lock:
            hello = dict(self._hello)
            if self.welcome:
                hello["identity"] = self.welcome["identity"]
                # A stored scene that has gone was deleted on purpose. One in memory may have ended with its daemon.
                if not (self.welcome["settings"] or {}).get("in_memory"):
                    hello["create"] = None
            if self.state != "closed":
                self._connection = _Connection(send)
                send(encode_frame("Hello", hello))

    def on_disconnected(self, cause: DioramaError) -> bool:
        with self.lock:
            if reason := self._reason_to_close(cause):
                self.close(reason)
            if self.state == "closed":
                return False
            self._connection = None
            self.replica.drop_chunks()
            # A crash may have undone the batches that are not durable, and lost the revisions that others wait for.
            self._held = {pending: 0 for pending in self._held if pending.settled}
            for pending in self._outbox.select(lambda _: True):
                if pending.kind is Kind.TRANSIENT or (pending.kind is Kind.ORDER and pending.sent):
                    self._fail(pending, self._without_answer(pending, cause))
            self._set_state("connecting", cause)
            self.lock.notify_all()
            return True

    def _reason_to_close(self, cause: DioramaError) -> DioramaError | None:
        if not (may_pass(cause) or isinstance(cause, Damaged)):
            return cause
        if self.welcome:
            return None if self._reconnect else cause
        self._first_failures.append(cause)
        return None if len(self._first_failures) < self._first_tries else none_served(self._first_failures)

    def on_frame(self, frame: bytes) -> None:
        message, fields = decode_frame(frame)
        with self.lock:
            if connection := self._connection:
                self._dispatch(connection, message, fields, len(frame))
                self._release_held(connection)
                self.frames_taken += 1
                self.lock.notify_all()

    def _dispatch(self, connection: _Connection, message: str, fields: Table, size: int) -> None:
        pending = self._outbox.pending.get(fields.get("request", 0) or fields.get("sequence", 0))
        match message:
            case "Welcome":
                self._on_welcome(connection, fields)
            case "Delta":
                self._on_delta(connection, fields, size)
            case "Subscribed":
                connection.subscribed.append(fields)
            case "Roster":
                self._on_roster(connection, fields)
            case "Durable":
                connection.durable = max(connection.durable, fields["sequence"])
                self._settle_durable(connection)
            case "Failure" if fields["request"] in (0, connection.resume_ticket):
                raise DioramaError._from_wire(fields["error"])
            case "Failure" | "Refused" if pending:
                self._fail(pending, DioramaError._from_wire(fields["error"]))
            case _ if pending:
                self._on_answer(connection, pending, message, fields)

    def _on_welcome(self, connection: _Connection, welcome: Table) -> None:
        if not 0 < welcome["version"] <= _VERSION:
            raise Unsupported(f"the server chose protocol version {welcome['version']}; this client has {_VERSION}")
        if welcome["identity"] != self.welcome.get("identity"):
            self._become_known(welcome)
        self.welcome, connection.welcomed = welcome, True
        self.connections += 1
        self.replica.top = welcome["subtree"]
        if self.view is None:
            self._set_state("connected")
        else:
            self._resume(connection, self.view)
        for pending in self._outbox.pending.values():
            pending.acknowledged = False
            self._send(connection, pending)
        for frame in self._standing.values():
            connection.send(frame)

    def _become_known(self, welcome: Table) -> None:
        self._ids = range(*welcome["ids"] or (0,))
        if not self.welcome or not welcome["identity"]:
            return
        replaced = welcome["identity"]["scene"] != self.welcome["identity"]["scene"]
        reason = "the scene was replaced by another of its name" if replaced else "the server forgot this client"
        # The unsent ones too: they may build on those before them, or use ids that are no longer this client's.
        for pending in self._outbox.select(lambda pending: pending.kind is not Kind.QUESTION):
            self._fail(pending, Expired(reason))
        if replaced:
            self._epoch = None
            self.listeners.post("events_missed")

    def _resume(self, connection: _Connection, view: Sequence[int | str]) -> None:
        connection.resume_ticket = self._outbox.ticket()
        request: dict[str, Any] = self._stream | {"request": connection.resume_ticket}
        if self._epoch is not None:
            # By id, because the names may since have come to mean other nodes.
            view = self.replica.view
            request["resume"] = {"epoch": self._epoch, "revision": self.replica.revision}
        connection.send(encode_frame("Subscribe", request | {"roots": [ref_to_wire(root) for root in view]}))

    def _on_answer(self, connection: _Connection, pending: Pending, message: str, fields: Table) -> None:
        pending.answer, pending.acknowledged = fields, True
        if message == "LockTaken":  # The roster that lists it may come later.
            self.locks = [*(lock for lock in self.locks if lock["node"] != fields["lock"]["node"]), fields["lock"]]
        if pending.is_barrier:
            self._held[pending] = (fields.get("receipt") or fields)["revision"]
        else:
            pending.shown = True
        if pending.kind is not Kind.BATCH or pending.ticket <= connection.durable:
            self._outbox.remove(pending)

    def _settle_durable(self, connection: _Connection) -> None:
        durable = []
        for pending in self._outbox.pending.values():
            if pending.ticket > connection.durable:
                break
            if pending.acknowledged:
                durable.append(pending)
        for pending in durable:
            self._outbox.remove(pending)

    def _release_held(self, connection: _Connection) -> None:
        def shown(pending: Pending) -> bool:
            # The replica's revision says nothing of this connection's scene until its first delta.
            return self.view is None or (connection.deltas > 0 and self.replica.revision >= self._held[pending])

        for pending in list(takewhile(shown, self._held)):
            pending.shown = True
            del self._held[pending]

    def _on_delta(self, connection: _Connection, chunk: Table, size: int) -> None:
        connection.unacknowledged_bytes += size
        try:
            chunks = self.replica.take(chunk)
        except Damaged:
            self.replica.clear()
            self._epoch = None if self._epoch is None else 0
            self.listeners.post("events_missed")
            raise
        if not chunks:
            return
        connection.deltas += 1
        if (
            len(chunks) > 1
            or 2 * (connection.deltas - connection.acknowledged) >= self.welcome["window_deltas"]
            or 2 * connection.unacknowledged_bytes >= self.welcome["window_bytes"]
        ):
            connection.acknowledged, connection.unacknowledged_bytes = connection.deltas, 0
            connection.send(encode_frame("Received", {"deltas": connection.deltas}))
        while connection.subscribed:
            self._enter_view(connection, connection.subscribed.pop(0))
        self.listeners.post_delta(chunks)
        self._set_state("connected")

    def _enter_view(self, connection: _Connection, subscribed: Table) -> None:
        asked = self._asked_views.pop(subscribed["request"], None)
        if asked is not None or self._epoch is None:
            self.view = (self.view or ()) if asked is None else asked
            self.replica.set_view(subscribed["roots"].tolist(), self.view)
        self._epoch = self.welcome["epoch"]
        # It has stayed in the outbox until now, so that a lost connection would repeat it.
        if pending := self._outbox.pending.get(subscribed["request"]):
            self._on_answer(connection, pending, "Subscribed", subscribed)

    def _on_roster(self, connection: _Connection, roster: Table) -> None:
        if roster["whole"] or self.participants is None:
            self.participants = {}
        for gone in roster["gone"].tolist():
            self.participants.pop(gone, None)
        self.participants.update({each["connection"]: each for each in roster["participants"]})
        self.locks = list(roster["locks"])
        self.listeners.post_once("roster")
        connection.send(self._standing["NextRoster"])
