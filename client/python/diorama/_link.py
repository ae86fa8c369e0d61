"""The socket: connecting, framing, heartbeats and reconnecting, on a thread of its own."""

from __future__ import annotations

import asyncio
import contextlib
import os
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urlsplit

from ._wire.writer import encode_frame
from .errors import DioramaError, InvalidArgument, Malformed, Unavailable

_CONNECT_S = 10
_HEARTBEAT_S = 5
_SILENT_HEARTBEATS_MAX = 12
_FIRST_RETRY_S = 0.05
_LONGEST_RETRY_S = 2.0
_FRAME_BYTES_MAX = 256 << 20
_READ_BYTES = 1 << 20

Send = Callable[[bytes], object]
Trust = str | os.PathLike[str] | ssl.SSLContext | None


@dataclass(frozen=True)
class Address:
    host: str
    """Or the path of a Unix socket, if there is no port."""
    port: int | None = None
    secure: bool = False

    @classmethod
    def parse(cls, url: str) -> Address:
        if url.startswith("unix:") and len(url) > len("unix:"):
            return cls(url.removeprefix("unix:").removeprefix("//"))
        with contextlib.suppress(ValueError):
            parts = urlsplit(url if "://" in url else f"tcp://{url}")
            if parts.scheme in ("http", "tcp", "https") and parts.hostname and parts.path in ("", "/"):
                secure = parts.scheme == "https"
                return cls(parts.hostname, parts.port or (443 if secure else 7400), secure)
        raise InvalidArgument(f"{url!r} is not a server address. Use http://HOST:PORT, https://HOST:PORT or unix:PATH")

    def __str__(self) -> str:
        if self.port is None:
            return f"unix:{self.host}"
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.secure else 'http'}://{host}:{self.port}"


class Peer(Protocol):
    """What a Link reports to, on the link's thread."""

    def on_connected(self, send: Send) -> None: ...

    def on_frame(self, frame: bytes) -> None:
        """An exception ends the connection."""

    def on_disconnected(self, cause: DioramaError) -> bool:
        """Returns whether to connect again."""


def _tls_context(address: Address, trust: Trust) -> ssl.SSLContext | None:
    if not address.secure:
        if trust is not None:
            raise InvalidArgument(f"is for an https:// server, and {address} is not one", field="ca_file")
        return None
    try:
        return trust if isinstance(trust, ssl.SSLContext) else ssl.create_default_context(cafile=trust)
    except OSError as error:
        raise InvalidArgument(f"cannot load certificates from {trust}: {error}", field="ca_file") from error


class Link:
    def __init__(self, address: Address, trust: Trust, peer: Peer) -> None:
        self._address = address
        self._tls = _tls_context(address, trust)
        self._peer = peer
        self._silent_heartbeats = 0
        self._process = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._stay_connected())
        self._thread = threading.Thread(target=self._run, name="diorama-link", daemon=True)
        self._thread.start()

    @property
    def in_own_process(self) -> bool:
        """A forked child has a copy of the link, and none of its threads."""
        return os.getpid() == self._process

    def close(self) -> None:
        self._soon(self._task.cancel)
        self._thread.join()

    def _soon(self, call: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # The link has ended, and its peer knows.
            self._loop.call_soon_threadsafe(call)

    def _run(self) -> None:
        with contextlib.closing(self._loop):
            with contextlib.suppress(asyncio.CancelledError):
                self._loop.run_until_complete(self._task)
            self._loop.run_until_complete(asyncio.sleep(0))  # Lets the transport close its socket.

    async def _stay_connected(self) -> None:
        retry_s = _FIRST_RETRY_S
        while True:
            started = self._loop.time()
            if not self._peer.on_disconnected(await self._until_failure()):
                return
            if self._loop.time() - started > _LONGEST_RETRY_S:
                retry_s = _FIRST_RETRY_S
            await asyncio.sleep(retry_s)
            retry_s = min(2 * retry_s, _LONGEST_RETRY_S)

    async def _until_failure(self) -> DioramaError:
        try:
            reader, writer = await asyncio.wait_for(self._open(), _CONNECT_S)
        except ssl.SSLCertVerificationError as error:
            return Unavailable(f"the certificate of {self._address} is not trusted: {error.verify_message}")
        except (OSError, UnicodeError) as error:
            return Unavailable(f"cannot connect to {self._address}: {str(error) or 'no answer'}")

        def write(frames: bytes) -> None:
            if not writer.is_closing():
                writer.write(frames)

        heartbeats = self._loop.create_task(self._keep_alive(reader, write))
        try:
            self._peer.on_connected(lambda frames: self._soon(lambda: write(frames)))
            while True:
                self._peer.on_frame(await self._read_frame(reader))
        except DioramaError as error:
            return error
        except (OSError, EOFError):
            return Unavailable(f"the connection to {self._address} ended")
        except Exception as error:  # noqa: BLE001 - Callers must hear of it, or they would wait for a dead thread.
            failure = DioramaError(f"the client failed: {error!r}")
            failure.__cause__ = error
            return failure
        finally:
            heartbeats.cancel()
            writer.transport.abort()

    async def _open(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        if self._address.port is None:
            return await asyncio.open_unix_connection(self._address.host, limit=_READ_BYTES)
        return await asyncio.open_connection(self._address.host, self._address.port, ssl=self._tls, limit=_READ_BYTES)

    async def _read_frame(self, reader: asyncio.StreamReader) -> bytes:
        parts = [await reader.readexactly(12)]
        left = int.from_bytes(parts[0][:4], "little") - 8
        if parts[0][8:] != b"DIOR" or not 0 <= left <= _FRAME_BYTES_MAX:
            raise Malformed(f"{self._address} does not answer as a Diorama server. Is it http://, or https://?")
        while left > 0:
            parts.append(await reader.readexactly(min(left, _READ_BYTES)))
            left -= len(parts[-1])
            self._silent_heartbeats = 0
        return b"".join(parts)

    async def _keep_alive(self, reader: asyncio.StreamReader, write: Send) -> None:
        self._silent_heartbeats = 0
        while self._silent_heartbeats <= _SILENT_HEARTBEATS_MAX:
            await asyncio.sleep(_HEARTBEAT_S)
            self._silent_heartbeats += 1
            write(encode_frame("Heartbeat", {}))
        reader.set_exception(Unavailable(f"{self._address} was silent for a minute"))
