"""Connecting to a scene, and managing a server's scenes."""

from __future__ import annotations

import atexit
import contextlib
import html
import math
import os
import sys
import webbrowser
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import parse_qsl, quote

from ._link import Address, Link, Trust
from ._outbox import Kind
from ._replica.packing import load_zstandard
from ._scene.animation import Animation
from ._scene.building import Building
from ._scene.callbacks import Callbacks
from ._scene.collaboration import Collaboration
from ._scene.pictures import Pictures
from ._session import Session
from ._wire.schema import Table
from ._wire.writer import encode_frame
from .errors import Conflict, DioramaError, InvalidArgument, Unavailable
from .node import NodeRef

ClockKind = Literal["realtime", "manual"]
Encoding = Literal["plain", "packed", "quantised"]

_DEFAULT_SERVER = "http://127.0.0.1:7400"


@dataclass(frozen=True)
class SceneInfo:
    name: str
    clock: ClockKind
    tick_rate: float
    in_memory: bool


def _info(name: str, settings: Table | None) -> SceneInfo:
    return SceneInfo(name, **settings) if settings else SceneInfo(name, "realtime", 60.0, False)


class Scene(Building, Animation, Pictures, Callbacks, Collaboration):
    """A connection to one scene, with a live replica of it. `connect` and `start` make one. Any thread may call it."""

    def __init__(self, name: str, address: Address, session: Session, link: Link) -> None:
        super().__init__(session)
        self.name = name
        self._address = address
        self._link = link
        self._after_close: list[Callable[[], object]] = []
        self._closing = False
        atexit.register(self._close_at_exit)

    @property
    def server(self) -> str:
        """The address, as `connect` takes it."""
        return str(self._address)

    @property
    def url(self) -> str:
        """The scene in the browser editor."""
        if self._address.port is None:
            raise Conflict("a browser cannot reach a Unix socket; connect by http:// for a link")
        return f"{self._address}/#scene={quote(self.name, safe='')}"

    @property
    def info(self) -> SceneInfo:
        return _info(self.name, self._session.welcome["settings"])

    def show(self, *, wait: bool | None = None) -> None:
        """Prints the editor's link and opens it. In a script it then waits for Ctrl-C, and in a notebook it returns."""
        waits = not _is_interactive() if wait is None else wait
        with contextlib.suppress(KeyboardInterrupt) if waits else contextlib.nullcontext():
            print(f"Diorama: {self.url}" + (" (Ctrl-C stops)" if waits else ""), flush=True)
            if _has_desktop():
                webbrowser.open(self.url)
            if waits:
                self.wait()

    def wait(self) -> None:
        """Lets callbacks run until Ctrl-C, or until the scene is closed. It raises what ends it otherwise."""
        with contextlib.suppress(KeyboardInterrupt):
            self.wait_until(lambda: self._closing and self.state == "closed", math.inf)

    def after_close(self, action: Callable[[], object]) -> None:
        self._after_close.append(action)

    def close(self) -> None:
        """Waits for the batches to be durable, and disconnects. A private daemon then stops."""
        with self._session.lock:
            if self._closing:
                return
            self._closing = True
        atexit.unregister(self._close_at_exit)
        with contextlib.ExitStack() as cleanup:
            for action in self._after_close:
                cleanup.callback(action)
            cleanup.callback(self._disconnect)
            self._session.flush()
        self._session.listeners.raise_reported()

    def _disconnect(self) -> None:
        self._session.close(Unavailable("the scene has been closed"))
        self._link.close()
        self._session.listeners.stop(self._session.timeout)

    def _close_at_exit(self) -> None:
        if self._link.in_own_process:
            self.close()

    def __enter__(self) -> Scene:  # noqa: PYI034 - typing.Self needs Python 3.11.
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        # Of two errors, the block's own matters more, and the other is in the log.
        with contextlib.suppress(DioramaError) if kind else contextlib.nullcontext():
            self.close()

    def __repr__(self) -> str:
        return f"<Scene {self.name!r} at {self._address}, {self.state}>"

    def _repr_html_(self) -> str | None:
        if self._address.port is None:
            return None
        link = f'<a href="{html.escape(self.url)}" target="_blank" rel="noopener">{html.escape(self.name)}</a>'
        return f"Diorama scene {link}, {self.state}"


def _is_interactive() -> bool:
    return hasattr(sys, "ps1") or bool(sys.flags.interactive) or "ipykernel" in sys.modules


def _has_desktop() -> bool:
    """Without one, `webbrowser` would hand the terminal to a text browser."""
    return not sys.platform.startswith("linux") or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _token_from_environment() -> str | None:
    token, file = os.getenv("DIORAMA_TOKEN"), os.getenv("DIORAMA_TOKEN_FILE")
    if token or not file:
        return token
    problem = f"cannot read a token from {file!r}, which DIORAMA_TOKEN_FILE names"
    try:
        token = Path(file).read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise InvalidArgument(f"{problem}: {error}") from error
    if not token:
        raise InvalidArgument(f"{problem}: it is empty")
    return token


def connect(
    scene: str = "main",
    server: str | None = None,
    *,
    user: str = "",
    token: str | None = None,
    ca_file: Trust = None,
    create: bool = True,
    clock: ClockKind = "realtime",
    tick_rate: float | None = None,
    in_memory: bool = False,
    view: Sequence[NodeRef] | NodeRef = (),
    subscribe: bool = True,
    encoding: Encoding = "plain",
    compress: bool = False,
    rate: float | None = None,
    reconnect: bool = True,
    timeout: float = 60,
) -> Scene:
    """Connects to a scene of a running daemon, and returns once the replica holds its view.

    `scene` is its name, or the editor's link to it.
    docs/python-client.md explains the options. `clock`, `tick_rate` and `in_memory` count only if it is created.
    """
    if "://" in scene or scene.startswith("unix:/"):
        server, _, fragment = scene.partition("#")
        link = dict(parse_qsl(fragment))
        if "scene" not in link:
            raise InvalidArgument(f"{server!r} is an address; call connect(SCENE, ADDRESS)", field="scene")
        scene, token = link["scene"], token or link.get("token")
    address = Address.parse(server or os.getenv("DIORAMA_SERVER") or _DEFAULT_SERVER)
    if ca_file is None and address.secure:
        ca_file = os.getenv("DIORAMA_CA_FILE") or None
    # To the server, a tick rate of 0 means its own default.
    settings = {"clock": clock, "tick_rate": tick_rate or 0, "in_memory": in_memory}
    token = (token or _token_from_environment() or "").strip()
    hello = {"scene": scene, "user": user, "token": token, "create": settings if create else None}
    stream = {"encoding": encoding, "compress": compress, "rate": rate}
    # Any mistake in them is raised here, and not on the link's thread.
    encode_frame("Hello", hello)
    if compress:
        load_zstandard()

    session = Session(hello, stream, reconnect=reconnect, timeout=timeout)
    connected = Scene(scene, address, session, Link(address, ca_file, session))
    try:
        session.wait(lambda: session.welcome, f"{address} to answer")
        if subscribe:
            connected.set_view(*(view if isinstance(view, Iterable) and not isinstance(view, str) else [view]))
    except BaseException:
        connected.close()
        raise
    return connected


def _ask_server(message: str, fields: Table, kind: Kind, server: str | None, options: dict[str, Any]) -> Table:
    with connect("", server, create=False, subscribe=False, **options) as client:
        return client._session.ask(message, fields, kind)


def list_scenes(server: str | None = None, **options: Any) -> list[SceneInfo]:
    """`options` are those of `connect`, such as `token`."""
    scenes = _ask_server("ListScenes", {}, Kind.QUESTION, server, options)["scenes"]
    return [_info(scene["name"], scene["settings"]) for scene in scenes]


def delete_scene(name: str, server: str | None = None, **options: Any) -> None:
    """Deletes a scene with its history, and ends its connections."""
    _ask_server("DeleteScene", {"name": name}, Kind.ORDER, server, options)
