"""Frames and picks. docs/rendering.md has the settings."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import rotations
from .._arrays import Array, Color, as_colors, as_numbers, as_rows, from_columns
from .._assets import encode_png
from .._batch import Batch
from .._entities import Camera, entity_to_wire
from .._node import Node, NodeRef, ref
from .._wire.schema import Table
from ..errors import Conflict, InvalidArgument
from .base import SceneBase

Output = Literal["color", "depth", "ids", "normals"]

# Ids are under 2^53, and as signed numbers they mix with others without turning into floats.
_PIXELS: dict[Output, tuple[str, tuple[int, ...]]] = {
    "color": ("u1", (4,)),
    "depth": ("<f4", ()),
    "ids": ("<i8", ()),
    "normals": ("<f4", (3,)),
}


@dataclass(frozen=True)
class Shot:
    """A viewpoint: the `camera` node, or a `position` in the world. With neither, the whole scene is framed."""

    camera: NodeRef | None = None
    _: KW_ONLY
    position: ArrayLike | None = None
    target: ArrayLike = (0, 0, 0)
    up: ArrayLike = (0, 1, 0)
    orientation: ArrayLike | None = None
    """In place of `target` and `up`."""
    lens: Camera | None = None
    """In place of the node's camera entity."""
    width: int = 1280
    height: int = 720
    outputs: Sequence[Output] | Output = "color"
    samples: int = 4
    background: Color | None = None
    exposure: float = 1.0
    environment: float = 1.0
    shadows: bool = True
    tone_mapping: bool = True


def _orientation(shot: Shot, position: Array) -> Array:
    if shot.orientation is not None:
        return as_numbers(shot.orientation, np.float64, (4,), "orientation")
    back = position - as_numbers(shot.target, np.float64, (3,), "target")
    if not back.any():
        raise InvalidArgument("must differ from the position", field="target")
    back /= np.linalg.norm(back)
    # As with a node's look_at, another up stands in for one that is parallel to the view.
    ups = np.array([as_numbers(shot.up, np.float64, (3,), "up"), (0, 0, -1), (0, 1, 0)])
    sides: Array = np.cross(ups, back)
    side = sides[np.argmax(np.linalg.norm(sides, axis=1) > 1e-9)]
    side /= np.linalg.norm(side)
    return rotations.from_matrix(np.stack([side, np.cross(back, side), back], axis=1))


def _shot_to_wire(shot: Shot) -> Table:
    plain = ("width", "height", "samples", "exposure", "environment", "shadows", "tone_mapping")
    outputs = [shot.outputs] if isinstance(shot.outputs, str) else shot.outputs
    if not outputs or not set(outputs) <= set(_PIXELS):
        raise InvalidArgument(f"must be some of {', '.join(_PIXELS)}, not {shot.outputs!r}", field="outputs")
    fields = {name: getattr(shot, name) for name in plain}
    fields.update(camera=ref(shot.camera), images=[{"output": output, "format": "raw"} for output in outputs])
    if shot.position is not None:
        position = as_numbers(shot.position, np.float64, (3,), "position")
        fields["pose"] = [*position, *_orientation(shot, position), 1, 1, 1]
    if shot.lens is not None:
        fields["lens"] = entity_to_wire(shot.lens)["data"][1]
    if shot.background is not None:
        fields["background"] = as_colors(shot.background, "background")
    return fields


class Picture:
    """Images have the top row first. The camera looks down its -Z with +Y up, and matrices are [row, column]."""

    def __init__(self, revision: int, fields: Table) -> None:
        self.revision = revision
        self.width: int = fields["width"]
        self.height: int = fields["height"]
        self.camera_to_world = from_columns(fields["camera_to_world"] or np.eye(4))
        self.projection = from_columns(fields["projection"] or np.eye(4))
        """From the camera's space to OpenGL's clip space."""
        (fx, fy), (cx, cy) = fields["focal_length"] or (0, 0), fields["principal_point"] or (0, 0)
        self.intrinsics = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], np.float32)
        """In pixels; the first pixel's centre is (0.5, 0.5). An orthographic camera has zeros."""
        self._images: dict[str, Array] = {}
        for image in fields["images"]:
            output: Output = image["kind"]["output"] if image["kind"] else "color"
            dtype, channels = _PIXELS[output]
            self._images[output] = image["data"].copy().view(dtype).reshape(self.height, self.width, *channels)

    def _image(self, output: Output) -> Array:
        if output not in self._images:
            raise Conflict(f"the picture has no {output}; ask for it with outputs=[{output!r}]")
        return self._images[output]

    @property
    def color(self) -> Array:
        """(height, width, 4) uint8: sRGB and straight alpha."""
        return self._image("color")

    @property
    def depth(self) -> Array:
        """(height, width) float32: the distance along the view axis, or 0 where nothing is."""
        return self._image("depth")

    @property
    def ids(self) -> Array:
        """(height, width) int64: the node's id, or 0 where nothing is."""
        return self._image("ids")

    @property
    def normals(self) -> Array:
        """(height, width, 3) float32, in world space."""
        return self._image("normals")

    def world_points(self) -> Array:
        """(height, width, 3): where each pixel's surface is in the world, or NaN where nothing is."""
        z = -np.where(self.depth > 0, self.depth, np.nan)
        x = (np.arange(self.width) + 0.5) * 2 / self.width - 1
        y = 1 - (np.arange(self.height)[:, None] + 0.5) * 2 / self.height
        lens = self.projection
        w = lens[3, 2] * z + lens[3, 3]
        across = [(clip * w - lens[axis, 2] * z - lens[axis, 3]) / lens[axis, axis] for axis, clip in enumerate((x, y))]
        return np.asarray(
            np.stack([*across, z], axis=-1) @ self.camera_to_world[:3, :3].T + self.camera_to_world[:3, 3]
        )

    def save(self, file: str | os.PathLike[str]) -> None:
        """Writes the colour as a PNG."""
        if Path(file).suffix.lower() != ".png":
            raise InvalidArgument(f"must end in .png, and {os.fspath(file)!r} does not", field="file")
        Path(file).write_bytes(encode_png(self.color))

    def _repr_png_(self) -> bytes | None:
        return encode_png(self.color) if "color" in self._images else None

    def __repr__(self) -> str:
        return f"<Picture {self.width}x{self.height} of revision {self.revision}: {', '.join(self._images)}>"


@dataclass(frozen=True)
class Hit:
    node: Node
    entity: int
    distance: float
    position: Array
    normal: Array


class Pictures(SceneBase):
    def render(
        self, camera: NodeRef | None = None, *, batch: Batch | None = None, at_least: int = 0, **settings: Any
    ) -> Picture:
        """Draws one `Shot`, whose fields are the other arguments."""
        return self.render_many([Shot(camera, **settings)], batch=batch, at_least=at_least)[0]

    def render_many(self, shots: Sequence[Shot], *, batch: Batch | None = None, at_least: int = 0) -> list[Picture]:
        """Draws one revision from several viewpoints: with a batch from `draft`, exactly the one that it makes.

        at_least: with no batch, any revision from this one on will do, so a render worker need not ask the owner.
        """
        return self.start_render(shots, batch=batch, at_least=at_least)()

    def start_render(
        self, shots: Sequence[Shot], *, batch: Batch | None = None, at_least: int = 0
    ) -> Callable[[], list[Picture]]:
        """Returns at once, with a function that waits for the pictures. A few at a time keep the renderer busy."""
        self._refuse_in_batch("render")
        wire_shots = [_shot_to_wire(shot) for shot in shots]
        if batch:
            batch._pending, request = self._session.render(wire_shots, batch._commands, transient=batch.transient)
        else:
            request = self._session.request("Render", {"shots": wire_shots, "at_least": at_least})
        applied = batch._pending if batch else None

        def wait() -> list[Picture]:
            if applied:
                self._session.finish(applied)
            answer = self._session.finish(request)
            return [Picture(answer["revision"], picture) for picture in answer["pictures"]]

        return wait

    def _query(self, request: Table) -> Table:
        self._refuse_in_batch("pick")
        self._session.ask("Sync", {})  # A query sees only the batches that have been answered.
        return self._session.ask("Query", request)

    def pick(self, origin: ArrayLike, direction: ArrayLike) -> Hit | None:
        """The nearest triangle along a ray in the world. It needs no renderer."""
        ray = as_numbers(origin, np.float32, (3,), "origin"), as_numbers(direction, np.float32, (3,), "direction")
        return self.pick_many(*ray)[0]

    def pick_many(self, origins: ArrayLike, directions: ArrayLike) -> list[Hit | None]:
        """Either argument is (n, 3), or one vector for all rays."""
        starts = as_rows(np.atleast_2d(origins), np.float32, 3, "origins")
        ways = as_rows(np.atleast_2d(directions), np.float32, 3, "directions")
        if 1 not in (len(starts), len(ways)) and len(starts) != len(ways):
            raise InvalidArgument(f"there are {len(starts)} origins and {len(ways)} directions")
        starts, ways = np.broadcast_arrays(starts, ways)
        rays = [{"origin": origin, "direction": way} for origin, way in zip(starts, ways, strict=True)]
        return [self._hit(hit) for hit in self._query({"rays": rays})["hits"]]

    def _hit(self, hit: Table) -> Hit | None:
        if not hit["entity"]:
            return None
        position, normal = (np.array(hit[name] or (0, 0, 0), np.float32) for name in ("position", "normal"))
        return Hit(Node(self, hit["node"]), hit["entity"], hit["distance"], position, normal)

    def nodes_in_box(self, low: ArrayLike, high: ArrayLike) -> list[Node]:
        """The visible nodes with a mesh or a sprite whose world bounds touch the box."""
        return [Node(self, node) for node in self._query({"box": {"min": low, "max": high}})["nodes"].tolist()]
