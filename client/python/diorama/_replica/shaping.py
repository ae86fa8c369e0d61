"""What the compose mode, the 2D properties, the node camera and pre_matrix add to a world matrix."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._arrays import Array, from_columns
from .._wire.schema import Table


class Shaping(NamedTuple):
    """In "matrix" mode, world = parent · before · T(p + offset) · R(q) · turn · S(s) · inner."""

    components: bool
    inherit_orientation: bool
    inherit_scale: bool
    before: Array
    offset: Array
    turn: Array
    inner: Array
    mirrors: bool


def shaping_of(values: Table) -> Shaping | None:
    """None for a node whose world matrix follows from its pose alone."""
    anchor = [values["anchor"][0] * values["size"][0], values["anchor"][1] * values["size"][1], 0.0]
    components = values["compose"] == "components"
    flat = [*values["rotation_2d"], *values["skew"], *anchor]
    if not (components or any(flat) or values["node_camera"] or values["pre_matrix"]):
        return None

    before = from_columns(values["pre_matrix"]).astype(np.float64) if values["pre_matrix"] else np.eye(4)
    x, y = map(math.radians, values["rotation_2d"])
    turn = np.array([[math.cos(y), math.sin(x), 0], [-math.sin(y), math.cos(x), 0], [0, 0, 1]])
    inner = np.eye(4)
    inner[0, 1], inner[1, 0] = (math.tan(math.radians(degrees)) for degrees in values["skew"])
    if values["node_camera"]:
        inner = inner @ _view_matrix(*np.array(values["node_camera"]))
    inner[:3, 3] -= inner[:3, :3] @ anchor

    factors = np.array([before[:3, :3], turn, inner[:3, :3]])
    mirrorings = np.linalg.det(factors) < -1e-14 * np.linalg.norm(factors, axis=1).prod(axis=1)
    offset = np.array(anchor if values["ignore_anchor"] else [0.0, 0.0, 0.0])
    inherits = values["inherit_orientation"], values["inherit_scale"]
    return Shaping(components, *inherits, before, offset, turn, inner, bool(mirrorings.sum() % 2))


def _view_matrix(eye: Array, center: Array, up: Array) -> Array:
    view = np.eye(4)
    back = eye - center
    side = np.cross(up, back)
    if np.linalg.norm(side) > 1e-7 * np.linalg.norm(back) * np.linalg.norm(up):
        back, side = back / np.linalg.norm(back), side / np.linalg.norm(side)
        view[:3, :3] = [side, np.cross(back, side), back]
        view[:3, 3] = -view[:3, :3] @ eye
    return view
