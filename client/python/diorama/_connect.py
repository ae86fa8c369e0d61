"""Connecting to a scene."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterable, Sequence
from typing import Literal
from urllib.parse import parse_qsl

from ._addresses import Addresses
from ._link import Link
from ._node import NodeRef
from ._replica.packing import load_zstandard
from ._scene.scene import Scene
from ._server import ClockKind, Server, Trust
from ._session import Session
from ._wire.writer import encode_frame
from .errors import InvalidArgument

Encoding = Literal["plain", "packed", "quantised"]


def connect(
    scene: str,
    server: Addresses | None = None,
    *,
    user: str = "",
    token: str | None = None,
    ca_file: Trust = None,
    create: bool = False,
    clock: ClockKind = "realtime",
    tick_rate: float | None = None,
    in_memory: bool = False,
    view: Sequence[NodeRef] | NodeRef = (),
    subscribe: bool = True,
    read_only: bool = False,
    encoding: Encoding | None = None,
    compress: bool | None = None,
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
    if not scene:
        raise InvalidArgument("is required", field="scene")
    daemons = Server(server, token=token, ca_file=ca_file, timeout=timeout)
    addresses = daemons._addresses
    is_near = all(address.is_on_this_machine for address in addresses)
    # Both are exact. Unpacking doubles this client's work, which pays only across a network.
    encoding = encoding or ("plain" if is_near else "packed")
    if compress is None:
        compress = not is_near and importlib.util.find_spec("zstandard") is not None
    # To the server, a tick rate of 0 means its own default.
    settings = {"clock": clock, "tick_rate": tick_rate or 0, "in_memory": in_memory} if create else None
    hello = {"scene": scene, "user": user, "token": daemons._token, "create": settings, "read_only": read_only}
    stream = {"encoding": encoding, "compress": compress, "rate": rate}
    # Any mistake in them is raised here, and not on the link's thread.
    encode_frame("Hello", hello)
    if compress:
        load_zstandard()

    session = Session(hello, stream, first_tries=len(addresses), reconnect=reconnect, timeout=timeout)
    connected = Scene(scene, daemons, session, Link(addresses, daemons._tls, session))
    try:
        session.wait(lambda: session.welcome, f"{daemons.address} to answer")
        if subscribe:
            connected.set_view(*(view if isinstance(view, Iterable) and not isinstance(view, str) else [view]))
    except BaseException:
        connected.close()
        raise
    return connected
