"""Quaternions as [x, y, z, w], which is also SciPy's order. Each function takes one value or an array of them."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, as_numbers
from .errors import InvalidArgument

__all__ = ["about", "from_matrix", "multiply", "to_matrix"]


def _ending_in(value: ArrayLike, shape: tuple[int, ...], field: str) -> Array:
    numbers = as_numbers(value, np.float64, field=field)
    if numbers.shape[-len(shape) :] != shape:
        raise InvalidArgument(f"must have a shape that ends in {shape}, not {numbers.shape}", field=field)
    return numbers


def about(axis: ArrayLike, degrees: ArrayLike) -> Array:
    """The turn about an axis, anticlockwise when the axis points at you."""
    axes = _ending_in(axis, (3,), "axis")
    lengths = np.linalg.norm(axes, axis=-1, keepdims=True)
    if not lengths.all():
        raise InvalidArgument("must not be zero", field="axis")
    half = np.radians(as_numbers(degrees, np.float64, field="degrees"))[..., None] / 2
    vector = axes / lengths * np.sin(half)
    return np.concatenate([vector, np.broadcast_to(np.cos(half), (*vector.shape[:-1], 1))], axis=-1)


def multiply(second: ArrayLike, first: ArrayLike) -> Array:
    """The turn by `first` and then by `second`."""
    a, b = _ending_in(second, (4,), "second"), _ending_in(first, (4,), "first")
    vector = a[..., 3:] * b[..., :3] + b[..., 3:] * a[..., :3] + np.cross(a[..., :3], b[..., :3])
    scalar = a[..., 3:] * b[..., 3:] - (a[..., :3] * b[..., :3]).sum(axis=-1, keepdims=True)
    return np.concatenate([vector, scalar], axis=-1)


def to_matrix(quaternion: ArrayLike) -> Array:
    """The 3 by 3 matrix of a unit quaternion."""
    x, y, z, w = np.moveaxis(_ending_in(quaternion, (4,), "quaternion"), -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def from_matrix(matrix: ArrayLike) -> Array:
    """The quaternion of a 3 by 3 rotation matrix."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(_ending_in(matrix, (3, 3), "matrix"), (-2, -1), (0, 1))
    # Each row is the quaternion times four times one of its components. The largest of those rounds least.
    rows = [
        [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1 + yy - xx - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1 + zz - xx - yy, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
    ]
    products = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
    largest = np.diagonal(products, axis1=-2, axis2=-1).argmax(axis=-1)
    best = np.take_along_axis(products, largest[..., None, None], axis=-2)[..., 0, :]
    return np.asarray(best / np.linalg.norm(best, axis=-1, keepdims=True))
