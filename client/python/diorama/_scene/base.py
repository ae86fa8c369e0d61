"""Batches, and reading the replica: what the other subjects build on."""

from __future__ import annotations

import itertools
import operator
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .._arrays import Array, as_rows
from .._batch import Batch, Receipt
from .._node import Node, NodeRef, target_of
from .._replica.replica import Replica
from .._session import ConnectionStatus, Session, State
from .._wire.schema import Table
from .._wire.writer import encode_table
from ..errors import Conflict, InvalidArgument, LimitExceeded, NotFound, TimedOut

Nodes = Array | Iterable[NodeRef]
"""An array of ids, which takes no loop, or any nodes."""

Result = TypeVar("Result")

_COMMANDS_MAX = 500_000


@dataclass(frozen=True)
class NodeArrays:
    """Copies of the replica's columns at one revision, with a row for each node."""

    revision: int
    ids: Array
    parents: Array
    names: list[str]
    positions: Array
    orientations: Array
    scales: Array
    worlds: Array
    """(n, 4, 4), indexed [node, row, column]."""


class SceneBase:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._open: ContextVar[Batch | None] = ContextVar("the open batch", default=None)
        self._gestures = itertools.count(1)

    @property
    def status(self) -> ConnectionStatus:
        with self._session.lock:
            return ConnectionStatus(self._session.state, self._session.cause)

    @property
    def timeout(self) -> float:
        """The seconds that a call waits for the server."""
        return self._session.timeout

    @timeout.setter
    def timeout(self, seconds: float) -> None:
        self._session.timeout = seconds

    @property
    def subscribed(self) -> bool:
        return self._session.view is not None

    @property
    def revision(self) -> int:
        """The replica's."""
        with self._reading() as replica:
            return replica.revision

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Holds the replica still, so that several reads see one revision. Do not write or wait meanwhile."""
        with self._reading():
            yield

    @contextmanager
    def _reading(self) -> Iterator[Replica]:
        if not self.subscribed:
            raise Conflict("this client has no replica to read, because it connected with subscribe=False")
        with self._session.lock:
            yield self._session.replica

    @property
    def root(self) -> Node:
        return Node(self, self._session.replica.top)

    def __getitem__(self, node: NodeRef) -> Node:
        """The node with that path, name or id. It is an error only if the replica is sure that there is none."""
        found = Node(self, target_of(node))
        found._resolve()
        if (batch := self._open.get()) is not None:
            batch._unresolved.append(found)  # The batch may be about to make it.
        elif self.subscribed and not self._session.view:
            with self._reading() as replica:
                replica.row(found._target)
        return found

    def __contains__(self, node: NodeRef) -> bool:
        with self._reading() as replica:
            return replica.find(target_of(node)) is not None

    def __iter__(self) -> Iterator[Node]:
        """Every node but the root: parents first, and siblings in draw order."""
        return iter(self.root.descendants)

    def __len__(self) -> int:
        with self._reading() as replica:
            return len(replica.tree.rows) - 1 - len(replica.tree.chain(replica.find(replica.top) or 0))

    def __bool__(self) -> bool:
        return True

    def ids(self, nodes: Nodes) -> Array:
        if isinstance(nodes, (str, Node)) or not isinstance(nodes, Iterable):
            raise InvalidArgument(f"must be an array or a list, not {nodes!r}", field="nodes")
        if not (isinstance(nodes, np.ndarray) and nodes.dtype.kind in "iuf"):
            try:
                nodes = [Node(self, target_of(node)).id for node in nodes]
            except NotFound as error:
                if self._open.get() is None:
                    raise
                advice = "This call needs its id, which a node that the open batch makes has only if create() makes it"
                raise NotFound(f"{error}. {advice}") from None
        return as_rows(nodes, np.int64, None, "nodes")

    def arrays(self, nodes: Nodes | None = None) -> NodeArrays:
        """The poses and world matrices of these nodes. By default, of all but the root, by rising id."""
        with self._reading() as replica:
            tree = replica.tree
            if nodes is None:
                above = [0, *tree.chain(replica.find(replica.top) or 0)]
                rows = np.setdiff1d(np.flatnonzero(tree["alive"]), above, assume_unique=True)
                rows = rows[np.argsort(tree["id"][rows])]
            else:
                rows = np.fromiter(map(replica.row, self.ids(nodes).tolist()), np.int64)
            ids, parents, names, positions, orientations, scales = (
                tree[name][rows] for name in ("id", "parent", "name", "position", "orientation", "scale")
            )
            worlds = replica.worlds.matrices(rows)
            return NodeArrays(replica.revision, ids, parents, names.tolist(), positions, orientations, scales, worlds)

    def draw_order(self) -> list[Node]:
        """The visible nodes, in the order in which they are drawn."""
        with self._reading() as replica:
            return [Node(self, node) for node in replica.tree["id"][replica.tree.draw_order()].tolist()]

    @property
    def view(self) -> list[Node]:
        """The tops of the subtrees that are replicated. None are listed for the whole scene."""
        with self._reading() as replica:
            return [Node(self, node) for node in replica.view]

    def set_view(self, *roots: NodeRef) -> None:
        """Replicates only these subtrees and their ancestors' transforms, or with none, the whole scene."""
        self._session.set_view([target_of(root) for root in roots])

    def mint_ids(self, count: int = 1) -> int:
        """The first of that many consecutive ids for new nodes."""
        return self._session.mint(operator.index(count))

    def _command(self, op: str, fields: Table) -> None:
        """Adds a command, spelled as in schemas/commands.fbs, to the open batch, or else applies it alone."""
        command = encode_table("Command", {"op": (op, fields)})
        batch = self._open.get()
        if batch is None:
            with self.batch() as alone:
                alone._commands.append(command)
        elif len(batch) >= _COMMANDS_MAX:
            raise LimitExceeded(f"a batch holds up to {_COMMANDS_MAX} commands; create_many and set_many count as one")
        else:
            batch._commands.append(command)

    @contextmanager
    def batch(self, *, transient: bool = False, wait: bool = True, gesture: int = 0) -> Iterator[Batch]:
        """Gathers this thread's commands, and applies them together when the block ends, unless it raises.

        Until then, reads show the scene without them. A batch inside another is just a part of the outer one.

        transient: it only sets properties, is not stored, and is dropped if the connection is down.
        wait: return only once the replica shows it. Otherwise, a refusal is raised by `Batch.wait`, or else by `sync`.
        gesture: from `new_gesture`. A run of batches with the same one is one step to undo.
        """
        outer = self._open.get()
        if outer is not None:
            kept = len(outer)
            try:
                yield outer
            except BaseException:
                del outer._commands[kept:]
                raise
            return
        with self.draft(transient=transient) as batch:
            yield batch
        if batch._commands:
            self.apply(batch, wait=wait, gesture=gesture)

    def new_gesture(self) -> int:
        return next(self._gestures)

    @contextmanager
    def draft(self, *, transient: bool = False) -> Iterator[Batch]:
        """Gathers commands without sending them, for `apply`, `render` or `add_timer`."""
        batch = Batch(self._session, transient=transient)
        token = self._open.set(batch)
        try:
            yield batch
        finally:
            self._open.reset(token)

    def apply(self, draft: Batch, *, wait: bool = True, gesture: int = 0) -> None:
        self._refuse_in_batch("apply")
        draft._pending = self._session.submit(draft._commands, transient=draft.transient, gesture=gesture, watched=wait)
        if wait:
            draft.wait()

    def _apply_alone(self, op: str) -> Receipt:
        self._refuse_in_batch(op.lower())
        with self.batch() as batch:
            self._command(op, {})
        return batch.wait()

    def _refuse_in_batch(self, call: str) -> None:
        if self._open.get() is not None:
            raise Conflict(f"{call}() cannot be a part of a batch; call it after the `with` block")

    def sync(self) -> int:
        """Waits until the replica, and its callbacks, have had all that the server has now. Returns that revision.

        Like `flush`, `wait_until` and `close`, it raises an error that a callback or an unawaited batch has met.
        """
        revision: int = self._session.ask("Sync", {})["revision"]
        self._session.wait(self._session.listeners.caught_up(), "the callbacks")
        self._session.listeners.raise_reported()
        return revision

    def flush(self) -> None:
        """Waits until every batch so far would survive a crash of the server."""
        self._session.flush()
        self._session.listeners.raise_reported()

    def wait_until(self, condition: Callable[[], Result], timeout: float | None = None) -> Result:
        """Tests the condition after each message and each callback, and returns its first true value."""
        session = self._session
        deadline = time.monotonic() + (session.timeout if timeout is None else timeout)

        def progress() -> tuple[int, int, State]:
            return session.frames_taken, session.listeners.progress, session.state

        while True:
            seen = progress()
            session.listeners.raise_reported()
            if result := condition():
                return result
            if seen[2] == "closed":
                session.check_open()
            if time.monotonic() >= deadline:
                raise TimedOut("the condition did not come true in time")
            with session.lock:
                if progress() == seen:
                    session.lock.wait(min(deadline - time.monotonic(), 1))
