"""Makes the bytes of assets from arrays and files. docs/assets.md describes each kind."""

from __future__ import annotations

import io
import os
import struct
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, Color, as_colors, as_numbers, as_rows, to_columns
from ._wire.writer import encode_buffer
from .errors import InvalidArgument

Image = str | os.PathLike[str] | bytes | ArrayLike
"""A PNG or JPEG file or its bytes, or pixels: (height, width) or (height, width, 3 or 4), as uint8 or from 0 to 1."""

Topology = Literal["triangles", "lines", "points"]

_PNG = b"\x89PNG\r\n\x1a\n"
_JPEG = b"\xff\xd8\xff"
_PNG_COLOR_TYPES = {1: 0, 3: 2, 4: 6}


def has_alpha(colors: Color | None) -> bool:
    return colors is not None and bool((as_colors(colors, "color")[..., 3] < 1).any())


def encode_png(pixels: ArrayLike) -> bytes:
    image = np.asarray(pixels)
    if image.ndim == 2:
        image = image[..., None]
    if image.ndim != 3 or image.shape[2] not in _PNG_COLOR_TYPES or image.size == 0:
        raise InvalidArgument(f"must be (height, width) or (height, width, 3 or 4), not {image.shape}", field="image")
    if image.dtype.kind in "fb":
        if not ((image >= 0) & (image <= 1)).all():
            raise InvalidArgument("must be floats from 0 to 1, or integers from 0 to 255", field="image")
        image = np.rint(image * 255.0)
    height, width, channels = image.shape
    rows = np.pad(as_numbers(image, np.uint8, field="image").reshape(height, -1), ((0, 0), (1, 0)))
    header = struct.pack(">IIBB3x", width, height, 8, _PNG_COLOR_TYPES[channels])
    file = io.BytesIO()
    file.write(_PNG)
    for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes(), 3), b"IEND"):
        file.write(struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)))
    return file.getvalue()


def encode_image(image: Image) -> bytes:
    if not isinstance(image, (str, os.PathLike, bytes)):
        # As an array, a Pillow image with a palette would be its indices.
        return encode_png(image.convert("RGBA") if hasattr(image, "convert") else image)
    data = image if isinstance(image, bytes) else Path(image).read_bytes()
    if not data.startswith((_PNG, _JPEG)):
        raise InvalidArgument("is neither a PNG nor a JPEG", field="image")
    return data


def encode_matrices(matrices: ArrayLike) -> bytes:
    """From (n, 4, 4) matrices, or (n, 3) translations."""
    given = as_numbers(matrices, np.float32, field="matrices")
    if given.shape[1:] == (3,):
        translations, given = given, np.tile(np.eye(4, dtype=np.float32), (len(given), 1, 1))
        given[:, :3, 3] = translations
    if given.shape[1:] != (4, 4):
        raise InvalidArgument(f"must have the shape (n, 4, 4) or (n, 3), not {given.shape}", field="matrices")
    return encode_buffer("Matrices", {"matrices": to_columns(given, "matrices")}, b"DMAT")


def vertex_colors(colors: Color, count: int) -> Array:
    """(count, 4), from one colour or one for each."""
    given = as_colors(colors, "colors")
    if given.ndim > 1 and given.size != 4 * count:
        raise InvalidArgument(f"has {given.size // 4} colours for {count} vertices", field="colors")
    return np.broadcast_to(given.reshape(-1, 4), (count, 4))


def _linear(colors: Array) -> Array:
    rgb = colors[:, :3]
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return np.hstack([linear, colors[:, 3:]])


def encode_geometry(
    vertices: ArrayLike,
    indices: ArrayLike | None,
    topology: Topology,
    colors: Color | None,
    fields: Mapping[str, ArrayLike | Sequence[Mapping[str, ArrayLike]] | None],
) -> bytes:
    positions = as_rows(vertices, np.float32, 3, "vertices")
    if not np.isfinite(positions).all():
        raise InvalidArgument("must be finite", field="vertices")
    geometry: dict[str, Any] = {**fields, "topology": topology, "positions": positions}
    if colors is not None:
        geometry["colors"] = _linear(vertex_colors(colors, len(positions)))
    if indices is not None:
        name, width = ("faces", 3) if topology == "triangles" else ("indices", 2 if topology == "lines" else 1)
        rows = as_numbers(indices, np.uint32, field=name)
        geometry["indices"] = rows if rows.ndim == 1 else as_rows(rows, np.uint32, width, name).reshape(-1)
    if geometry.get("joints") is not None:
        geometry["joints"] = np.reshape(geometry["joints"], -1)
    return encode_buffer("Geometry", geometry, b"DGEO")
