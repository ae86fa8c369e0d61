"""Clips, timers, events and the clock. docs/scheduler.md has the rules."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import as_numbers, as_rows
from .._batch import Batch, optional_json_text
from .._node import NodeRef, ref
from .._outbox import Kind
from .._session import ref_to_wire
from .._wire.schema import Table
from ..errors import InvalidArgument
from .base import SceneBase

_KEY_FIELDS = {
    "positions": "position",
    "orientations": "orientation",
    "scales": "scale",
    "morph_weights": "morph_weights",
}


@dataclass(frozen=True)
class Track:
    """One node's keys. Each array has a row for each time."""

    node: NodeRef
    times: ArrayLike
    _: KW_ONLY
    positions: ArrayLike | None = None
    orientations: ArrayLike | None = None
    scales: ArrayLike | None = None
    morph_weights: ArrayLike | None = None
    interpolation: Literal["linear", "step", "cubic_spline"] = "linear"
    in_tangents: Mapping[str, ArrayLike] | None = None
    """A cubic spline's slopes, under the names of the four arrays above."""
    out_tangents: Mapping[str, ArrayLike] | None = None


@dataclass(frozen=True)
class SceneClock:
    time: float
    """Scaled seconds, as of the last delta."""
    time_scale: float
    paused: bool


@dataclass(frozen=True)
class ClipInfo:
    id: int
    node: int
    """The id of the node that owns it."""
    name: str
    length: float
    playing: bool


def _key_rows(columns: Mapping[str, ArrayLike | None], count: int) -> list[Table]:
    rows: list[Table] = [{} for _ in range(count)]
    for name, column in columns.items():
        if column is None:
            continue
        values = as_numbers(column, np.float32, field=name)
        if name not in _KEY_FIELDS or values.ndim != 2 or len(values) != count:
            raise InvalidArgument(f"must be a column with a row for each of {count} times", field=name)
        for row, value in zip(rows, values, strict=True):
            row[_KEY_FIELDS[name]] = value
    return rows


def _track_to_wire(track: object) -> Table:
    if not isinstance(track, Track):
        raise InvalidArgument(f"each must be a Track, given as its own argument, not {track!r:.60}", field="tracks")
    times = as_rows(track.times, np.float64, None, "times").tolist()
    keys = _key_rows({name: getattr(track, name) for name in _KEY_FIELDS}, len(times))
    before, after = (_key_rows(tangents or {}, len(times)) for tangents in (track.in_tangents, track.out_tangents))
    for key, time, incoming, outgoing in zip(keys, times, before, after, strict=True):
        key.update(time=time, in_tangent=incoming or None, out_tangent=outgoing or None)
    return {"node": ref(track.node), "keys": keys, "interpolation": track.interpolation}


class Animation(SceneBase):
    """A clip or a timer is named by its name or id. `node` is its owner, which tells apart those of one name."""

    def add_clip(
        self,
        name: str,
        *tracks: Track,
        mode: Literal["offset", "absolute"] = "offset",
        length: float | None = None,
        node: NodeRef | None = None,
    ) -> None:
        wire_tracks = [_track_to_wire(track) for track in tracks]
        clip = {"name": name, "tracks": wire_tracks, "mode": mode, "length": length, "node": ref(node)}
        self._command("AddClip", clip)

    def _clip_command(self, op: str, clip: int | str, node: NodeRef | None, **fields: object) -> None:
        self._command(op, {"clip": ref_to_wire(clip), "node": ref(node), **fields})

    def remove_clip(self, clip: int | str, node: NodeRef | None = None) -> None:
        self._clip_command("RemoveClip", clip, node)

    def play(
        self, clip: int | str, node: NodeRef | None = None, *, weight: float = 1, loop: bool = True, speed: float = 1
    ) -> None:
        self._clip_command("Play", clip, node, weight=weight, loop=loop, speed=speed)

    def stop(self, clip: int | str, node: NodeRef | None = None) -> None:
        self._clip_command("Stop", clip, node)

    def seek(
        self,
        clip: int | str,
        node: NodeRef | None = None,
        *,
        time: float | None = None,
        weight: float | None = None,
        loop: bool | None = None,
        speed: float | None = None,
    ) -> None:
        """Changes a playing clip without restarting it."""
        self._clip_command("Seek", clip, node, time=time, weight=weight, loop=loop, speed=speed)

    def add_timer(
        self,
        name: str = "",
        *,
        interval: float = 0,
        delay: float | None = None,
        count: int | None = None,
        event: str = "",
        data: object = None,
        commands: Batch | None = None,
        node: NodeRef | None = None,
    ) -> None:
        """Each firing sends an event, and applies `commands`, which come from `draft`."""
        timing = {"interval": interval, "delay": delay, "count": count}
        effects = {
            "event": event,
            "data": optional_json_text(data),
            "commands": commands._commands if commands else None,
        }
        self._command("AddTimer", {"name": name, "node": ref(node), **timing, **effects})

    def remove_timer(self, timer: int | str, node: NodeRef | None = None) -> None:
        self._command("RemoveTimer", {"timer": ref_to_wire(timer), "node": ref(node)})

    def emit(self, name: str, data: object = None) -> None:
        """Sends an event to every subscriber. `data` is any JSON value."""
        self._command("Emit", {"name": name, "data": optional_json_text(data)})

    @property
    def clock(self) -> SceneClock:
        with self._reading() as replica:
            return SceneClock(replica.clock["time"], replica.clock["time_scale"], replica.clock["paused"])

    def set_clock(self, *, time_scale: float | None = None, paused: bool | None = None) -> None:
        self._command("SetClock", {"time_scale": time_scale, "paused": paused})

    def step(self, dt: float | None = None, ticks: int = 1) -> int:
        """Advances a manual or paused scene. `dt` is each tick's seconds, by default the scene's period.

        It returns the revision, once the replica has that.
        """
        self._refuse_in_batch("step")
        return int(self._session.ask("Step", {"dt": dt, "ticks": ticks}, Kind.ORDER)["revision"])
