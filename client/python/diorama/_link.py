"""The socket: connecting, framing, heartbeats and reconnecting, on a thread of its own."""

from __future__ import annotations

import asyncio
import contextlib
import os
import random
import ssl
import threading
from collections.abc import Callable, Sequence
from typing import Protocol

from ._addresses import SILENCE_S, Address, Rotation
from ._wire.writer import encode_frame
from .errors import DioramaError, Malformed, TimedOut, Unavailable

_CONNECT_S = 10
_BEAT_S = 0.25
_BEATS_PER_HEARTBEAT = 20
_FIRST_RETRY_S = 0.05
_LONGEST_RETRY_S = 0.5
_FRAME_BYTES_MAX = 256 << 20
_READ_BYTES = 1 << 20

Send = Callable[[bytes], object]


class Peer(Protocol):
    """What a Link reports to, on the link's thread."""

    @property
    def state(self) -> str: ...

    def on_connected(self, send: Send) -> None: ...

    def on_frame(self, frame: bytes) -> None:
        """An exception ends the connection."""

    def on_disconnected(self, cause: DioramaError) -> bool:
        """Returns whether to connect again."""


class Link:
    def __init__(self, addresses: Sequence[Address], tls: ssl.SSLContext | None, peer: Peer) -> None:
        self._rotation = Rotation(addresses)
        self._tls = tls
        self._peer = peer
        self._silent_s = 0.0
        self._process = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._stay_connected())
        self._thread = threading.Thread(target=self._run, name="diorama-link", daemon=True)
        self._thread.start()

    @property
    def address(self) -> Address:
        """The one in use, or being tried."""
        return self._rotation.current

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
            cause = await self._until_failure()
            # A daemon that gave up waiting for another is itself well, and the next address may be the other's.
            if isinstance(cause, TimedOut) and self._peer.state == "connected":
                self._rotation.stay()
            if not self._peer.on_disconnected(cause):
                return
            if self._loop.time() - started > _LONGEST_RETRY_S:
                retry_s = _FIRST_RETRY_S
            # So that a dead daemon's clients do not all come back at one instant. A user's seed is left alone.
            await asyncio.sleep(retry_s * random.SystemRandom().uniform(0.5, 1))
            retry_s = min(2 * retry_s, _LONGEST_RETRY_S)

    async def _until_failure(self) -> DioramaError:
        self._rotation.advance(self._loop.time())
        patience_s = self._rotation.patience_s or _CONNECT_S
        try:
            reader, writer = await asyncio.wait_for(self._open(), patience_s)
        except asyncio.TimeoutError:
            return self._silence(patience_s)
        except ssl.SSLCertVerificationError as error:
            return Unavailable(f"the certificate of {self.address} is not trusted: {error.verify_message}")
        except (OSError, UnicodeError) as error:
            return Unavailable(f"cannot connect to {self.address}: {error}")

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
            return Unavailable(f"the connection to {self.address} ended")
        except Exception as error:  # noqa: BLE001 - Callers must hear of it, or they would wait for a dead thread.
            failure = DioramaError(f"the client failed: {error!r}")
            failure.__cause__ = error
            return failure
        finally:
            heartbeats.cancel()
            writer.transport.abort()

    async def _open(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        address = self.address
        if address.port is None:
            return await asyncio.open_unix_connection(address.host, limit=_READ_BYTES)
        tls = self._tls if address.secure else None
        return await asyncio.open_connection(address.host, address.port, ssl=tls, limit=_READ_BYTES)

    async def _read_frame(self, reader: asyncio.StreamReader) -> bytes:
        parts = [await reader.readexactly(12)]
        left = int.from_bytes(parts[0][:4], "little") - 8
        if parts[0][8:] != b"DIOR" or not 0 <= left <= _FRAME_BYTES_MAX:
            raise Malformed(f"{self.address} does not answer as a Diorama server. Is it http://, or https://?")
        while left > 0:
            parts.append(await reader.read(min(left, _READ_BYTES)))
            if not parts[-1]:
                raise EOFError
            left -= len(parts[-1])
            self._silent_s = 0
        return b"".join(parts)

    async def _keep_alive(self, reader: asyncio.StreamReader, write: Send) -> None:
        """It counts beats and not the clock, so that a process that was busy or stopped does not blame the server."""
        patience_s = self._rotation.patience_s or SILENCE_S
        self._silent_s = beats = 0
        while self._silent_s <= patience_s:
            await asyncio.sleep(_BEAT_S)
            self._silent_s += _BEAT_S
            beats += 1
            if beats % _BEATS_PER_HEARTBEAT == 0:
                write(encode_frame("Heartbeat", {}))
        reader.set_exception(self._silence(patience_s))

    def _silence(self, seconds: float) -> Unavailable:
        self._rotation.note_silence(self._loop.time())
        return Unavailable(f"{self.address} was silent for {seconds:g} s")
