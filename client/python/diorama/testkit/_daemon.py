"""A throwaway daemon, which misbehaves on request."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .. import _daemon
from .._daemon import StrPath
from .._http import step
from .._node import NodeRef, target_of
from .._scene.scene import Scene
from .._server import Server, from_json
from ..errors import DioramaError, Unavailable


@dataclass(frozen=True)
class FaultCounts:
    """How often each fault has struck, by chance or when told to."""

    delay: int
    stall: int
    disconnect: int
    split: int
    resync: int


@dataclass(frozen=True)
class HashedView:
    revision: int
    hash: str
    """What `view_hash` gives for an exact replica at that revision."""


class Daemon(_daemon.Daemon):
    """A `diorama.Daemon` for one test. It ends with its `with` block, or with Python, however that ends.

    manual_clock: time passes only when the test steps it, whatever clock a scene asks for.
    faults: those that strike by chance: "all", or a list such as "split=0.5,disconnect".
    trace: a file that gets a line of JSON for every frame. With "-", they go to `log`.
    """

    def __init__(
        self,
        data: StrPath | None = None,
        *,
        manual_clock: bool = True,
        faults: str = "none",
        fault_seed: int = 0,
        trace: StrPath | None = None,
        port: int = 0,
        program: StrPath | None = None,
        arguments: Sequence[StrPath] = (),
    ) -> None:
        flags = [f"--faults={faults}", f"--fault-seed={fault_seed}"]
        flags += ["--manual-clock"] if manual_clock else []
        flags += [f"--trace={trace}"] if trace else []
        self._clients: list[Scene] = []
        self._should_run = False
        super().__init__(data, port=port, program=program, arguments=[*flags, *arguments])
        self._should_run = True

    def connect(self, scene: str = "main", **options: Any) -> Scene:
        """A client of the scene, which is created if it is missing. `stop` closes it."""
        self._clients.append(super().connect(scene, **options))
        return self._clients[-1]

    def request(self, method: str, target: str, body: Mapping[str, Any] | Sequence[Any] | None = None) -> Any:
        """Any JSON route of docs/http.md. This and the methods below go over HTTP, which no fault strikes."""
        return Server(self.url)._http.send(method, target, body)

    def apply(self, scene: str, commands: Sequence[Mapping[str, Any]]) -> int:
        """Applies commands, spelled as JSON, to the scene, which is created if it is missing. Returns the revision."""
        self.request("PUT", f"/v1/scenes/{step(scene)}", {})
        return int(self.request("POST", f"/v1/scenes/{step(scene)}/commands", commands)["revision"])

    def step(self, scene: str, dt: float, ticks: int = 1) -> int:
        """Runs ticks of `dt` seconds each, and returns the revision."""
        return int(self.request("POST", f"/v1/scenes/{step(scene)}/step", {"dt": dt, "ticks": ticks})["revision"])

    def hash(self, scene: str, roots: Sequence[NodeRef] = ()) -> HashedView:
        """With no roots, the whole scene's."""
        query = f"?roots={','.join(step(target_of(root)) for root in roots)}" if roots else ""
        return from_json(HashedView, self.request("GET", f"/v1/scenes/{step(scene)}/hash{query}"))

    def set_faults(self, faults: str, seed: int = 0) -> None:
        self.request("PUT", f"/v1/faults?faults={step(faults)}&seed={seed}")

    def stall(self, which: Literal["both_ways", "from_server"] = "both_ways") -> None:
        """Holds the frames of every connection, new ones too, until `release`."""
        self.request("POST", "/v1/faults/stall" + {"both_ways": "", "from_server": "?from=server"}[which])

    def release(self) -> None:
        self.request("DELETE", "/v1/faults/stall")

    def disconnect(self) -> None:
        """Closes every connection. What a stall was holding is lost."""
        self.request("POST", "/v1/faults/disconnect")

    def resync(self) -> None:
        """Sends every subscriber a replacing snapshot."""
        self.request("POST", "/v1/faults/resync")

    def fired(self) -> FaultCounts:
        return from_json(FaultCounts, self.request("GET", "/v1/faults")["fired"])

    def kill(self) -> None:
        """Ends it as a crash would. Its clients go on, and find another that is given its `data` and its port."""
        self._should_run = False
        self._process.kill()
        self._process.wait()

    def stop(self) -> None:
        """Closes its clients, and ends it. It raises, with the log, if the daemon had died or did not end cleanly."""
        while self._clients:
            client = self._clients.pop()
            # First, since a stalled or dead daemon would never confirm the batches that `close` waits for.
            client._disconnect()
            with contextlib.suppress(DioramaError):
                client.close()
        super().stop()
        should_run, self._should_run = self._should_run, False
        if should_run and self._process.returncode != 0:
            raise Unavailable(f"the daemon ended with status {self._process.returncode}: {self.log}")
