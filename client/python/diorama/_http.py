"""Requests for the routes that have no FlatBuffers message."""

from __future__ import annotations

import contextlib
import http.client
import json
import socket
import ssl
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

from ._addresses import CLUSTER_SILENCE_S, Address, may_pass, none_served
from ._batch import json_text
from .errors import DioramaError, InvalidArgument, Malformed, TimedOut, Unavailable


def step(name: str | int) -> str:
    """Of a URL's path."""
    return quote(str(name), safe="")


def _given(fields: Mapping[str, object] | None) -> dict[str, object]:
    return {name: value for name, value in (fields or {}).items() if value is not None}


class _UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: str, timeout: float) -> None:
        super().__init__("localhost", timeout=timeout)
        self._path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self._path)


def _reply_in(address: Address, status: int, body: bytes) -> Any:
    with contextlib.suppress(ValueError, TypeError, KeyError):
        reply = json.loads(body)
        if status < http.HTTPStatus.MULTIPLE_CHOICES:
            return reply
        account = {"command": None, "field": ""} | reply["error"]
        if obstacle := account.get("obstacle"):
            obstacle = {"property": "", "user": "", "revision": 0} | obstacle
            obstacle["value"] = json.dumps(obstacle.get("value"))
        return DioramaError._from_wire(account | {"obstacle": obstacle})
    # It comes from something else, such as a proxy.
    if status < http.HTTPStatus.MULTIPLE_CHOICES:
        return Malformed(f"{address} did not answer as a Diorama daemon does")
    return Unavailable(f"{address} answered with the HTTP status {status}")


class Requests:
    """Of several daemons it asks the first that is ready, and sends only a GET twice."""

    def __init__(self, addresses: Sequence[Address], tls: ssl.SSLContext | None, token: str, timeout: float) -> None:
        self._addresses = addresses
        """The one that was last ready comes first."""
        self._tls = tls
        self._token = token
        self._timeout = timeout

    def ask(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | None = None,
        query: Mapping[str, object] | None = None,
    ) -> Any:
        """Asks a route under /v1. Members of the body and the query that are None are left out."""
        target = f"/v1/{path}?{urlencode(_given(query))}".removesuffix("?")
        return self.send(method, target, None if body is None else _given(body))

    def send(self, method: str, target: str, body: object) -> Any:
        """Returns the reply's JSON."""
        if not (self._token.isascii() and self._token.isprintable()):
            raise InvalidArgument("has a character that no token has", field="token")
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        content = None
        if body is not None:
            content, headers["Content-Type"] = json_text(body, "body").encode(), "application/json"

        def send(address: Address) -> Any:
            reply = _reply_in(address, *self._exchange(address, self._timeout, method, target, content, headers))
            if isinstance(reply, DioramaError):
                raise reply
            return reply

        return send(self._addresses[0]) if len(self._addresses) == 1 else self._send_to_any(send, method == "GET")

    def _send_to_any(self, send: Callable[[Address], Any], repeatable: bool) -> Any:
        failures: list[DioramaError] = []
        unready = None
        for address in self._addresses:
            sent = False
            try:
                # A frozen daemon's socket still takes a request, and nobody could then tell whether it will be applied.
                status, _ = self._exchange(address, min(self._timeout, CLUSTER_SILENCE_S), "GET", "/readyz", None, {})
                if status >= http.HTTPStatus.INTERNAL_SERVER_ERROR:
                    unready = address
                    continue
                self._addresses = [address, *(other for other in self._addresses if other != address)]
                sent = True
                return send(address)
            except DioramaError as error:
                if not may_pass(error) or (sent and not repeatable):
                    raise
                failures.append(error)
        if unready:
            return send(unready)  # It may still serve this request, and otherwise it says why not.
        raise none_served(failures)

    def _exchange(
        self, address: Address, timeout: float, method: str, target: str, body: bytes | None, headers: dict[str, str]
    ) -> tuple[int, bytes]:
        try:
            with contextlib.closing(self._connection(address, timeout)) as connection:
                connection.request(method, target, body, headers)
                response = connection.getresponse()
                return response.status, response.read()
        except TimeoutError:
            raise TimedOut(f"{address} did not answer in {timeout:g} s") from None
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            raise Unavailable(f"cannot reach {address}: {error}") from None

    def _connection(self, address: Address, timeout: float) -> http.client.HTTPConnection:
        if address.port is None:
            return _UnixConnection(address.host, timeout)
        if address.secure:
            return http.client.HTTPSConnection(address.host, address.port, timeout=timeout, context=self._tls)
        return http.client.HTTPConnection(address.host, address.port, timeout=timeout)
