"""What a node can carry: meshes, sprites, cameras, lights and emitters. docs/commands.md explains each field."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Color, as_colors, as_numbers
from ._wire.schema import Table, fields_of
from .errors import InvalidArgument

Shape = Literal["box", "sphere", "plane", "cylinder", "cone", "grid", "axes"]

_WHITE = (1.0, 1.0, 1.0, 1.0)
_CLEAR = (0.0, 0.0, 0.0, 0.0)
_ZERO = (0.0, 0.0, 0.0)
_MATERIAL = tuple(fields_of("Material"))


@dataclass(frozen=True, kw_only=True)
class Entity:
    """A value: to change an attached one, use `Node.set_entity`."""

    name: str = ""
    """Attaching an entity replaces the node's entity of the same name, unless that is empty."""
    id: int = 0
    """Given by the server. Attaching ignores it, so an entity can be copied from one node to another."""


@dataclass(frozen=True)
class Mesh(Entity):
    shape: Shape = "box"
    size: ArrayLike = (1.0, 1.0, 1.0)
    color: Color = _WHITE
    unlit: bool = False
    metallic: float = 0.0
    roughness: float = 0.5
    surface: str = ""
    geometry: str = ""
    instances: str = ""
    morph_weights: ArrayLike = ()
    joints: Sequence[SupportsIndex] = ()
    inverse_binds: str = ""


@dataclass(frozen=True)
class Sprite(Entity):
    color: Color = _WHITE
    texture: str = ""
    region_origin: ArrayLike = (0.0, 0.0)
    region_size: ArrayLike = (1.0, 1.0)


@dataclass(frozen=True)
class Camera(Entity):
    projection: Literal["perspective", "orthographic", "pinhole"] = "perspective"
    fov_y: float = 60.0
    height: float = 2.0
    near: float = 0.1
    far: float = 1000.0
    fx: float = 0.0
    fy: float = 0.0
    cx: float = 0.0
    cy: float = 0.0

    @classmethod
    def from_intrinsics(cls, matrix: ArrayLike, *, near: float = 0.1, far: float = 1000.0) -> Camera:
        """A pinhole camera from [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]. The first pixel's centre is (0.5, 0.5)."""
        (fx, _, cx), (_, fy, cy), _ = as_numbers(matrix, np.float64, (3, 3), "intrinsics").tolist()
        return cls("pinhole", near=near, far=far, fx=fx, fy=fy, cx=cx, cy=cy)


@dataclass(frozen=True)
class Light(Entity):
    kind: Literal["point", "directional", "spot"] = "point"
    color: Color = _WHITE
    intensity: float = 1.0
    range: float = 0.0
    inner_cone: float = 0.0
    outer_cone: float = 45.0


@dataclass(frozen=True)
class Varied:
    """At a particle's birth, base + variance * U, with U uniform in [-1, 1]."""

    base: ArrayLike
    variance: ArrayLike | None = None


Varying = Varied | ArrayLike


@dataclass(frozen=True)
class Emitter(Entity):
    """docs/particles.md explains each field."""

    mode: Literal["gravity", "radius"] = "gravity"
    space: Literal["world", "parent", "local"] = "world"
    seed: int = 0
    max_particles: int = 100
    rate: float | None = None
    duration: float | None = None
    lifespan: Varying = Varied(1.0, 0.0)
    offset: Varying = Varied(_ZERO, _ZERO)
    start_color: Varying = Varied(_WHITE, _CLEAR)
    end_color: Varying = Varied(_WHITE, _CLEAR)
    start_size: Varying = Varied(0.1, 0.0)
    end_size: Varying = Varied(0.1, 0.0)
    start_spin: Varying = Varied(0.0, 0.0)
    end_spin: Varying = Varied(0.0, 0.0)
    direction: Varying = Varied((0.0, 1.0, 0.0), _ZERO)
    speed: Varying = Varied(1.0, 0.0)
    gravity: ArrayLike = _ZERO
    radial_acceleration: Varying = Varied(0.0, 0.0)
    tangential_acceleration: Varying = Varied(0.0, 0.0)
    angle: Varying = Varied(0.0, 0.0)
    degrees_per_second: Varying = Varied(0.0, 0.0)
    start_radius: Varying = Varied(1.0, 0.0)
    end_radius: Varying = Varied(1.0, 0.0)
    started_at: float = 0.0
    paused_at: float | None = None


_KINDS: dict[str, type[Entity]] = {kind.__name__: kind for kind in (Mesh, Sprite, Camera, Light, Emitter)}


def _kind_name(kind: object) -> str:
    for name, known in _KINDS.items():
        if isinstance(kind, type) and issubclass(kind, known):
            return name
    raise InvalidArgument(f"must be a {', '.join(_KINDS)}, not {kind!r}", field="entity")


def field_path(kind: type[Entity], name: str) -> str:
    """The server's name for a field."""
    return f"material.{name}" if issubclass(kind, Mesh) and name in _MATERIAL else name


def entity_to_wire(entity: Entity) -> Table:
    return fields_to_wire(type(entity), getattr(entity, "__dict__", {}))


def fields_to_wire(kind: type[Entity], fields: Mapping[str, Any]) -> Table:
    table = _kind_name(kind)
    data = {name: value for name, value in fields.items() if name not in ("name", "id") and value is not None}
    for name, field in fields_of(table).items():
        if name in data and field.type.startswith("Varied"):
            varied = data[name] if isinstance(data[name], Varied) else Varied(data[name])
            base = as_colors(varied.base, name) if field.type == "VariedColor" else varied.base
            data[name] = {"base": base, "variance": varied.variance}
    if "color" in data:
        data["color"] = as_colors(data["color"], "color")
    if table == "Mesh":
        data["material"] = {name: data.pop(name) for name in _MATERIAL if name in data}
        data["joints"] = [int(joint) for joint in data.get("joints", ())]
        if np.isscalar(data.get("size")):
            data["size"] = (data["size"],) * 3
    return {"name": fields.get("name"), "data": (table, data)}


def entity_from_wire(fields: Table) -> Entity:
    if fields["data"] is None:
        return Entity(name=fields["name"], id=fields["id"])  # A kind from a later version.
    table, data = fields["data"]
    data = data | (data.get("material") or {})
    values: Table = {}
    for field in dataclasses.fields(_KINDS[table]):
        value = data.get(field.name)
        if isinstance(value, np.ndarray):
            values[field.name] = tuple(value.tolist())
        elif isinstance(value, dict):
            # Where a table lacks a vector, it is zero.
            zero = (0.0,) * fields_of(fields_of(table)[field.name].type)["base"].width
            values[field.name] = Varied(
                *(zero if part is None else part for part in (value["base"], value["variance"]))
            )
        elif value is not None:
            values[field.name] = value
    return _KINDS[table](name=fields["name"], id=fields["id"], **values)
