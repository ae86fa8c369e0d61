"""A daemon's scenes and tokens."""

from __future__ import annotations

import dataclasses
import os
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from ._addresses import Address, Addresses, parse_addresses
from ._http import Requests, step
from .errors import InvalidArgument

ClockKind = Literal["realtime", "manual"]
Role = Literal["viewer", "editor", "admin"]
Trust = str | os.PathLike[str] | ssl.SSLContext | None

Record = TypeVar("Record")

_DEFAULT_SERVER = "http://127.0.0.1:7400"


@dataclass(frozen=True)
class SceneSettings:
    clock: ClockKind
    tick_rate: float
    in_memory: bool


@dataclass(frozen=True)
class SceneInfo:
    name: str
    clock: ClockKind
    tick_rate: float
    in_memory: bool


@dataclass(frozen=True)
class Token:
    """With a `scene`, it is for that one alone, and with a `subtree` for that part of it."""

    id: str
    user: str
    role: Role
    scene: str | None
    subtree: int | None
    token: str | None = dataclasses.field(repr=False)
    """The secret, which only `create_token` gives."""


@dataclass(frozen=True)
class Caller:
    """What the daemon makes of a client. `role` is None if it needs a token and was given none."""

    tokens_needed: bool
    user: str | None
    role: Role | None
    scene: str | None
    subtree: int | None


def from_json(kind: type[Record], members: Mapping[str, Any]) -> Record:
    """A later version's reply may have more members."""
    return kind(**{name: members.get(name) for name in kind.__annotations__})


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


def _tls_context(addresses: Sequence[Address], trust: Trust) -> ssl.SSLContext | None:
    if not any(address.secure for address in addresses):
        if trust is not None:
            raise InvalidArgument(f"is for an https:// server, and {addresses[0]} is not one", field="ca_file")
        return None
    trust = trust or os.getenv("DIORAMA_CA_FILE") or None
    try:
        return trust if isinstance(trust, ssl.SSLContext) else ssl.create_default_context(cafile=trust)
    except OSError as error:
        raise InvalidArgument(f"cannot load certificates from {trust}: {error}", field="ca_file") from error


class Server:
    """It speaks HTTP, and holds no connection. The arguments are those of `connect`."""

    def __init__(
        self, server: Addresses | None = None, *, token: str | None = None, ca_file: Trust = None, timeout: float = 60
    ) -> None:
        self._addresses = parse_addresses(
            (os.getenv("DIORAMA_SERVER") or _DEFAULT_SERVER) if server is None else server
        )
        self._tls = _tls_context(self._addresses, ca_file)
        self._token = (token or _token_from_environment() or "").strip()
        self._http = Requests(self._addresses, self._tls, self._token, timeout)

    @property
    def address(self) -> str:
        """As `connect` takes it. Several have commas between them."""
        return ",".join(map(str, self._addresses))

    def __repr__(self) -> str:
        return f"<Server at {self.address}>"

    def list_scenes(self) -> list[SceneInfo]:
        return [from_json(SceneInfo, scene) for scene in self._http.ask("GET", "scenes")["scenes"]]

    def create_scene(
        self, name: str, *, clock: ClockKind = "realtime", tick_rate: float | None = None, in_memory: bool = False
    ) -> SceneInfo:
        """A scene that exists keeps its own settings. `tick_rate` is by default the daemon's."""
        settings = {"clock": clock, "tick_rate": tick_rate, "in_memory": in_memory}
        return from_json(SceneInfo, self._http.ask("PUT", f"scenes/{step(name)}", settings))

    def delete_scene(self, name: str) -> None:
        """Deletes a scene with its history, and ends its connections."""
        self._http.ask("DELETE", f"scenes/{step(name)}")

    def me(self) -> Caller:
        return from_json(Caller, self._http.ask("GET", "me"))

    def create_token(self, user: str, role: Role, scene: str | None = None, subtree: int | str | None = None) -> Token:
        grant = {"user": user, "role": role, "scene": scene, "subtree": subtree}
        return from_json(Token, self._http.ask("POST", "tokens", grant))

    def list_tokens(self) -> list[Token]:
        return [from_json(Token, token) for token in self._http.ask("GET", "tokens")["tokens"]]

    def revoke_token(self, token_id: str) -> None:
        self._http.ask("DELETE", f"tokens/{step(token_id)}")
