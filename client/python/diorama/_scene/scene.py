"""A connection to one scene: all of its subjects together, and its life from connecting to closing."""

from __future__ import annotations

import atexit
import contextlib
import html
import math
import os
import sys
import webbrowser
from collections.abc import Callable
from urllib.parse import quote

from .._history import History
from .._http import step
from .._link import Link
from .._server import SceneSettings, Server, from_json
from .._session import Session
from ..errors import Conflict, DioramaError, Unavailable
from .animation import Animation, ClipInfo
from .building import Building
from .callbacks import Callbacks
from .collaboration import Collaboration
from .pictures import Pictures


class Scene(Building, Animation, Pictures, Callbacks, Collaboration):
    """A connection to one scene, with a live replica of it. `connect` and `start` make one. Any thread may call it."""

    def __init__(self, name: str, server: Server, session: Session, link: Link) -> None:
        super().__init__(session)
        self.name = name
        self.server = server
        self.history = History(self)
        self._link = link
        self._after_close: list[Callable[[], object]] = []
        self._closing = False
        atexit.register(self._close_at_exit)

    @property
    def url(self) -> str:
        """The scene in the browser editor."""
        if self._link.address.port is None:
            raise Conflict("a browser cannot reach a Unix socket; connect by http:// for a link")
        return f"{self._link.address}/#scene={quote(self.name, safe='')}"

    @property
    def settings(self) -> SceneSettings:
        return from_json(SceneSettings, self._session.welcome["settings"])

    def clips(self) -> list[ClipInfo]:
        """The scene's clips, an imported model's among them."""
        self._session.ask("Sync", {})
        clips = self.server._http.ask("GET", f"scenes/{step(self.name)}/clips")["clips"]
        return [from_json(ClipInfo, clip) for clip in clips]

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
            self.wait_until(lambda: self._closing and self.status.state == "closed", math.inf)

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
        return f"<Scene {self.name!r} at {self._link.address}, {self.status.state}>"

    def _repr_html_(self) -> str | None:
        if self._link.address.port is None:
            return None
        link = f'<a href="{html.escape(self.url)}" target="_blank" rel="noopener">{html.escape(self.name)}</a>'
        return f"Diorama scene {link}, {self.status.state}"


def _is_interactive() -> bool:
    return hasattr(sys, "ps1") or bool(sys.flags.interactive) or "ipykernel" in sys.modules


def _has_desktop() -> bool:
    """Without one, `webbrowser` would hand the terminal to a text browser."""
    return not sys.platform.startswith("linux") or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
