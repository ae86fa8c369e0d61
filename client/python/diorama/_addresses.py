"""Where a daemon, or a cluster's daemons, are, and which of them to try next."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from .errors import DioramaError, InvalidArgument, TimedOut, Unavailable

Addresses = str | Sequence[str]
"""One, or a cluster's several: as a list, or with commas between them."""

SILENCE_S = 60
CLUSTER_SILENCE_S = 3
"""A cluster's daemon speaks every second, so one that is silent for this long has frozen or is cut off."""

# Trying a silent daemon is slow, so it is passed over while the others take on its scenes.
_PASSED_OVER_S = 10
# WebSocket shares its port with the plain frames that this client sends.
_PORTS = {"tcp": 7400, "http": 80, "ws": 80, "https": 443, "wss": 443}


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
            if parts.scheme in _PORTS and parts.hostname and parts.path in ("", "/", "/v1/ws"):
                return cls(parts.hostname, parts.port or _PORTS[parts.scheme], parts.scheme in ("https", "wss"))
        raise InvalidArgument(f"{url!r} is not a server address. Use http://HOST:PORT, https://HOST:PORT or unix:PATH")

    @property
    def is_on_this_machine(self) -> bool:
        return self.port is None or bool(re.fullmatch(r"localhost|127(\.\d+){3}|::1", self.host))

    def __str__(self) -> str:
        if self.port is None:
            return f"unix:{self.host}"
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.secure else 'http'}://{host}:{self.port}"


def parse_addresses(addresses: Addresses) -> list[Address]:
    text = addresses if isinstance(addresses, str) else ",".join(addresses)
    urls = [url.strip() for url in text.split(",") if url.strip()]
    return [Address.parse(url) for url in urls or [""]]


def may_pass(failure: DioramaError) -> bool:
    """Whether the fault lies with the daemon that was tried, so that another, or a later try, may do better."""
    return isinstance(failure, (Unavailable, TimedOut))


def none_served(failures: Sequence[DioramaError]) -> DioramaError:
    """One error that names what went wrong at each address."""
    if len(failures) == 1:
        return failures[0]
    return Unavailable(f"none of the addresses served: {'; '.join(map(str, failures))}")


@dataclass
class _Turn:
    address: Address
    patience_s: float = CLUSTER_SILENCE_S
    silent_at: float = -math.inf


class Rotation:
    """It reads no clock."""

    def __init__(self, addresses: Sequence[Address]) -> None:
        self._turns = [_Turn(address) for address in addresses]
        self._index = -1
        self._staying = False

    @property
    def current(self) -> Address:
        return self._turns[self._index].address

    @property
    def patience_s(self) -> float | None:
        """How long the current address may be silent. None if there is no other to go to."""
        return self._turns[self._index].patience_s if len(self._turns) > 1 else None

    def stay(self) -> None:
        """The next advance chooses the current address again."""
        self._staying = True

    def advance(self, now: float) -> None:
        if self._staying:
            self._staying = False
            return
        count = len(self._turns)
        order = [(self._index + 1 + step) % count for step in range(count)]
        self._index = next((index for index in order if now - self._turns[index].silent_at >= _PASSED_OVER_S), order[0])
        turn = self._turns[self._index]
        if now - turn.silent_at >= SILENCE_S:
            turn.patience_s = CLUSTER_SILENCE_S

    def note_silence(self, now: float) -> None:
        """The next try has twice the patience, in case the daemon or the link is merely slow."""
        turn = self._turns[self._index]
        turn.silent_at, turn.patience_s = now, min(2 * turn.patience_s, SILENCE_S)
