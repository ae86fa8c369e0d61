"""Runs users' callbacks on a thread of their own, so that they may block on the client, and keeps their errors."""

from __future__ import annotations

import logging
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from ._replica.replica import Replica
from ._replica.tracker import Tracker
from ._wire.schema import Table
from .errors import CallbackError, DioramaError

_log = logging.getLogger("diorama")

_BACKLOG_MAX = 100_000
_UNRAISED_MAX = 100


class Listener:
    """Calling it calls the function that it stands for, so the `on_` methods work as decorators."""

    def __init__(self, callback: Callable[..., object], remove: Callable[[Listener], None]) -> None:
        self._callback = callback
        self._remove = remove

    def __call__(self, *arguments: Any) -> object:
        return self._callback(*arguments)

    def remove(self) -> None:
        self._remove(self)


Delivery = Callable[..., object]
"""Takes the listener, and then what was posted."""


class Listeners:
    """Its methods may be called with the session's lock held. Callbacks run without it."""

    def __init__(self, lock: threading.Condition, replica: Replica) -> None:
        self._lock = lock
        self._replica = replica
        self._topics: defaultdict[str, dict[Listener, Delivery | None]] = defaultdict(dict)
        self._tracker: Tracker | None = None
        self._backlog: deque[tuple[str, tuple[Any, ...]]] = deque()
        self._waiting: set[str] = set()
        self._posted = 0
        self._delivered = 0
        self._unraised: list[DioramaError] = []
        self._thread: threading.Thread | None = None
        self._stopping = False

    def add(self, topic: str, callback: Callable[..., object], deliver: Delivery | None = None) -> Listener:
        if not callable(callback):
            raise TypeError(f"a callback must be callable, and cannot be {callback!r}")

        def remove(listener: Listener) -> None:
            with self._lock:
                self._topics[topic].pop(listener, None)
                if not self._topics["difference"]:
                    self._tracker = None

        listener = Listener(callback, remove)
        with self._lock:
            self._topics[topic][listener] = deliver
            if topic == "difference" and self._tracker is None:
                self._tracker = Tracker(self._replica.tree)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="diorama-callbacks", daemon=True)
                self._thread.start()
        return listener

    def post(self, topic: str, *arguments: Any) -> None:
        if self._topics[topic]:
            self._backlog.append((topic, arguments))
            self._posted += 1
            self._lock.notify_all()

    def post_once(self, topic: str) -> None:
        """For news whose callbacks will read the state as it is by then."""
        if self._topics[topic] and topic not in self._waiting:
            self._waiting.add(topic)
            self.post(topic)

    def post_delta(self, chunks: list[Table]) -> None:
        self.post_once("difference")
        for chunk in chunks:
            behind = len(self._backlog) >= _BACKLOG_MAX and len(chunk["events"]) > 0
            if chunk["events_missed"] or behind:
                self.post_once("events_missed")
            if self._topics["event"] and not behind:
                for event in chunk["events"]:
                    self.post("event", event)

    def report(self, error: DioramaError, *, to_listeners: bool = True) -> None:
        """For an error that has no caller to be raised to."""
        with self._lock:
            if to_listeners and self._topics["error"] and len(self._backlog) < _BACKLOG_MAX:
                self.post("error", error)
            elif len(self._unraised) < _UNRAISED_MAX:
                _log.error("%s: %s", type(error).__name__, error, exc_info=error.__cause__)
                self._unraised.append(error)
                self._lock.notify_all()

    def forget(self, error: DioramaError) -> None:
        if error in self._unraised:
            self._unraised.remove(error)

    @property
    def on_own_thread(self) -> bool:
        return threading.current_thread() is self._thread

    def raise_reported(self) -> None:
        """Raises the first. The others are in the log."""
        with self._lock:
            if self._unraised and not self.on_own_thread:
                first, self._unraised = self._unraised[0], []
                raise first

    def caught_up(self) -> Callable[[], bool]:
        """A test of whether the callbacks have been told all that has been posted so far."""
        posted = self._posted
        return lambda: self._delivered >= posted or self.on_own_thread

    @property
    def progress(self) -> int:
        return self._delivered + len(self._unraised)

    def stop(self, timeout: float) -> None:
        with self._lock:
            self._stopping = True
            self._lock.notify_all()
        if self._thread and not self.on_own_thread:
            self._thread.join(timeout)

    def _run(self) -> None:
        while True:
            with self._lock:
                self._lock.wait_for(lambda: self._backlog or self._stopping)
                if not self._backlog:
                    return
                topic, arguments = self._backlog.popleft()
                self._waiting.discard(topic)
                listeners = dict(self._topics[topic])
                if topic == "difference":
                    arguments = (self._tracker and self._tracker.take(self._replica.revision),)
            for listener, deliver in listeners.items() if arguments != (None,) else ():
                call = self._guarded(topic, listener)
                deliver(call, *arguments) if deliver else call(*arguments)
            with self._lock:
                self._delivered += 1
                self._lock.notify_all()

    def _guarded(self, topic: str, listener: Listener) -> Callable[..., None]:
        def call(*arguments: Any) -> None:
            try:
                if listener in self._topics[topic]:
                    listener(*arguments)
            except BaseException as error:  # noqa: BLE001 - It is passed on, and the other callbacks still run.
                failure = CallbackError(f"a callback raised {error!r}")
                failure.__cause__ = error
                self.report(failure, to_listeners=topic != "error")

        return call
