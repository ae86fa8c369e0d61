"""A private daemon, which ends with the Python that started it."""

from __future__ import annotations

import contextlib
import os
import selectors
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from ._connect import connect
from ._scene.scene import Scene
from .errors import Unavailable

_READY = b"listening on "
_START_S = 60
_STOP_S = 60

StrPath = str | os.PathLike[str]
Self = TypeVar("Self", bound="Daemon")


def find_daemon(program: StrPath | None = None) -> Path:
    """The argument, or $DIORAMA_DAEMON, or dioramad on the PATH, or the one built in this package's checkout."""
    if named := program or os.getenv("DIORAMA_DAEMON"):
        if found := shutil.which(os.fspath(named)):
            return Path(found).absolute()
        raise Unavailable(f"{named}, from {'the argument' if program else 'DIORAMA_DAEMON'}, is not a program")
    checkout = Path(__file__).resolve().parent.parent.parent.parent
    built = shutil.which(str(checkout / "build/bin/dioramad")) if (checkout / "schemas").is_dir() else None
    if found := shutil.which("dioramad") or built:
        return Path(found).absolute()
    raise Unavailable(
        "cannot find dioramad. Build it with scripts/run in a Diorama checkout, and then put build/bin on the PATH, "
        "or name the program in DIORAMA_DAEMON. To use a daemon that is already running, call diorama.connect()"
    )


class Daemon:
    """Starts dioramad on loopback, and returns once it listens.

    data: the folder that keeps its scenes. With none, they end with it.
    port: 0 picks a free one.
    arguments: any more of dioramad's options.
    """

    def __init__(
        self,
        data: StrPath | None = None,
        *,
        port: int = 0,
        program: StrPath | None = None,
        arguments: Sequence[StrPath] = (),
    ) -> None:
        storage = ["--in-memory"] if data is None else ["--data", str(data)]
        command = [find_daemon(program), "--listen", f"127.0.0.1:{port}", "--stop-with-stdin", *storage, *arguments]
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - It is closed by stop().
        self._logged = ""
        # In a session of its own, so that interrupting a notebook's cell does not end it.
        # Its stdin closes when Python ends, however that ends.
        self._process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,
        )
        try:
            self.url = self._read_url()
        except BaseException:
            self.stop()
            raise

    def _read_url(self) -> str:
        assert self._process.stdout
        with selectors.DefaultSelector() as selector:
            selector.register(self._process.stdout, selectors.EVENT_READ)
            line: bytes = self._process.stdout.readline() if selector.select(_START_S) else b""
        if not line.startswith(_READY):
            raise Unavailable(f"dioramad did not start: {self.log.strip() or 'it gave no reason'}")
        return line.removeprefix(_READY).decode().strip()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def log(self) -> str:
        """All that it has logged."""
        if not self._log.closed:
            self._log.seek(0)
            self._logged = self._log.read().decode(errors="replace")
        return self._logged

    def connect(self, scene: str = "main", **options: Any) -> Scene:
        """`options` are those of `diorama.connect`, but a missing scene is created."""
        options.setdefault("create", True)
        return connect(scene, self.url, **options)

    def stop(self) -> None:
        """Waits for it to store its scenes and end."""
        self._process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_S)
        self._process.kill()
        self._process.wait()
        self._logged = self.log
        for file in (self._process.stdin, self._process.stdout, self._log):
            if file:
                file.close()

    def __enter__(self: Self) -> Self:  # noqa: PYI019 - typing.Self needs Python 3.11.
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Daemon at {self.url}>"


def start(
    scene: str = "main",
    *,
    data: StrPath | None = None,
    port: int = 0,
    program: StrPath | None = None,
    arguments: Sequence[StrPath] = (),
    **options: Any,
) -> Scene:
    """Starts a private `Daemon` and connects to a scene of it. Closing the scene, or Python's end, stops the daemon.

    `options` are those of `connect`.
    """
    daemon = Daemon(data, port=port, program=program, arguments=arguments)
    try:
        # The daemon will not come back if it ends, so there is nothing to wait for.
        connected = daemon.connect(scene, **{"reconnect": False} | options)
    except BaseException:
        daemon.stop()
        raise
    connected._after_close.append(daemon.stop)
    return connected
