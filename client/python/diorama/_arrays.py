"""Takes users' numbers in whatever form they come, or says what is wrong with them."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .errors import InvalidArgument

Array = NDArray[Any]
Color = ArrayLike
"""sRGB: "#rrggbb", or three or four floats from 0 to 1, or integers up to 255."""


def as_numbers(value: Any, dtype: DTypeLike, shape: tuple[int, ...] | None = None, field: str = "") -> Array:
    """A contiguous array of that type. Numbers are rounded to fit a float, and never to fit an integer."""
    try:
        given = np.asarray(value)
    except ValueError:
        raise InvalidArgument("must have rows of one length", field=field) from None
    if given.dtype.kind not in "biuf":
        raise InvalidArgument(f"must be numbers, not {value!r:.60}", field=field)
    if shape is not None and given.shape != shape:
        raise InvalidArgument(f"must have the shape {shape}, not {given.shape}", field=field)
    if given.dtype == dtype:
        return np.asarray(given, order="C")
    with np.errstate(over="ignore", invalid="ignore"):
        result = given.astype(dtype, order="C")
    if result.dtype.kind in "iu" and (result != given).any():
        limits = np.iinfo(result.dtype)
        raise InvalidArgument(f"must be whole numbers from {limits.min} to {limits.max}", field=field)
    return result


def as_rows(value: Any, dtype: DTypeLike, width: int | None, field: str = "") -> Array:
    """Any number of rows of that width, or with no width, of single numbers."""
    rows = as_numbers(value, dtype, field=field)
    row = () if width is None else (width,)
    if rows.shape == (0,):
        return rows.reshape(0, *row)
    if rows.ndim == 0 or rows.shape[1:] != row:
        wanted = "(n,)" if width is None else f"(n, {width})"
        raise InvalidArgument(f"must have the shape {wanted}, not {rows.shape}", field=field)
    return rows


def as_colors(value: Color, field: str) -> Array:
    """RGBA from 0 to 1, for one colour or an array of them."""
    if isinstance(value, str):
        if not re.fullmatch(r"#([0-9a-fA-F]{2}){3,4}", value):
            raise InvalidArgument(f'must be "#rrggbb", "#rrggbbaa" or numbers, not {value!r}', field=field)
        value = np.frombuffer(bytes.fromhex(value[1:]), np.uint8)
    colors = as_numbers(value, np.float32, field=field)
    if colors.shape[-1:] not in ((3,), (4,)):
        raise InvalidArgument(f"must have 3 or 4 channels, and has the shape {colors.shape}", field=field)
    given = np.asarray(value).dtype
    # Integers are bytes, except in the likes of (1, 0, 0).
    if given == np.uint8 or (given.kind in "iu" and colors.max(initial=0) > 1):
        colors = colors / np.float32(255)
    if not ((colors >= 0) & (colors <= 1)).all():
        raise InvalidArgument("must be floats from 0 to 1, or integers from 0 to 255", field=field)
    return colors if colors.shape[-1] == 4 else np.concatenate([colors, np.ones_like(colors[..., :1])], axis=-1)


def to_columns(matrices: ArrayLike, field: str) -> Array:
    """4 by 4 matrices, indexed [row, column], as the wire's runs of 16 numbers."""
    given = as_numbers(matrices, np.float32, field=field)
    if given.shape[-2:] != (4, 4):
        raise InvalidArgument(f"must be 4 by 4, and has the shape {given.shape}", field=field)
    return np.swapaxes(given, -1, -2).reshape(*given.shape[:-2], 16)


def from_columns(numbers: ArrayLike) -> Array:
    return np.array(numbers, np.float32).reshape(4, 4).T.copy()


class _PropertyValue(np.ndarray[Any, Any]):
    """Lets `node.position += d` work, while `node.position[0] = 1`, which would change only a copy, is an error."""

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        def plain(value: Any) -> Any:
            if not isinstance(value, _PropertyValue):
                return value
            return np.asarray(value) if value.flags.writeable else np.array(value)

        if "out" in options:
            options["out"] = tuple(map(plain, options["out"]))
        return getattr(ufunc, method)(*map(plain, inputs), **options)

    def __setitem__(self, index: Any, value: Any) -> None:
        if not self.flags.writeable:
            raise TypeError("this is a copy of the node's value; assign the whole property, as in node.position = ...")
        np.asarray(self)[index] = value

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def property_value(numbers: ArrayLike) -> Array:
    value = np.array(numbers, np.float32).view(_PropertyValue)
    value.flags.writeable = False
    return value
