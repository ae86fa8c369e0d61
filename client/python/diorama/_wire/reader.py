"""Reads FlatBuffers. Arrays are views of the buffer, and a vector's tables are read when they are asked for."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from ..errors import Malformed
from .schema import OFFSET, Field, Message, Table, fields_of

_BACK_OFFSET = struct.Struct("<i")
_OUT_OF_BOUNDS = (struct.error, ValueError, IndexError)


class Tables:
    """A vector of tables."""

    def __init__(self, buffer: bytes, table: str, starts: list[int]) -> None:
        self._buffer = buffer
        self._table = table
        self.starts = starts
        """Rows with the same start share one table."""

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> Table:
        return _checked_table(self._buffer, self._table, self.starts[index])

    def __iter__(self) -> Iterator[Table]:
        return (self[index] for index in range(len(self)))


def decode_frame(frame: bytes) -> Message:
    """The name of a message from a later version is empty."""
    if frame[8:12] != b"DIOR":
        raise Malformed("the frame lacks the identifier DIOR")
    message: Message | None = _checked_table(frame, "Frame", _follow(frame, 4))["message"]
    return message or ("", {})


def _checked_table(buffer: bytes, table: str, start: int) -> Table:
    try:
        return _table(buffer, table, start)
    except _OUT_OF_BOUNDS as error:
        raise Malformed(f"a {table} is broken: {error}") from error


def _follow(buffer: bytes, at: int) -> int:
    return at + int(OFFSET.unpack_from(buffer, at)[0])


@cache
def _defaults(table: str) -> Table:
    return {name: _empty(field) if field.is_vector else field.default for name, field in fields_of(table).items()}


def _empty(field: Field) -> Any:
    return _vector(bytes(4), field, 0)


def _table(buffer: bytes, table: str, start: int) -> Table:
    vtable = start - _BACK_OFFSET.unpack_from(buffer, start)[0]
    slots = (buffer[vtable] | buffer[vtable + 1] << 8) // 2 - 2
    offsets = struct.unpack_from(f"<{slots}H", buffer, vtable + 4)
    values = _defaults(table).copy()
    for field in fields_of(table).values():
        if field.slot >= slots:
            break
        if offsets[field.slot] == 0:
            continue
        at = start + offsets[field.slot]
        if field.kind != "union":
            values[field.name] = _field(buffer, field, at)
        elif offsets[field.slot - 1] and 0 < (tag := buffer[start + offsets[field.slot - 1]]) <= len(field.choices):
            values[field.name] = (field.choices[tag - 1], _table(buffer, field.choices[tag - 1], _follow(buffer, at)))
    return values


def _field(buffer: bytes, field: Field, at: int) -> Any:
    if field.is_vector:
        return _vector(buffer, field, _follow(buffer, at))
    if field.kind == "table":
        return _table(buffer, field.type, _follow(buffer, at))
    if field.kind == "string":
        return _string(buffer, _follow(buffer, at))
    numbers = field.element.unpack_from(buffer, at)
    if field.kind == "enum":
        return field.choices[numbers[0]] if numbers[0] < len(field.choices) else "unknown"
    return numbers if field.kind == "struct" else numbers[0]


def _string(buffer: bytes, start: int) -> str:
    return buffer[start + 4 : _follow(buffer, start) + 4].decode()


def _vector(buffer: bytes, field: Field, start: int) -> Any:
    count = OFFSET.unpack_from(buffer, start)[0]
    numbers = np.frombuffer(buffer, "<" + field.code, count * field.width, start + 4)
    if field.kind not in ("table", "string"):
        return numbers.reshape(count, field.width) if field.kind == "struct" else numbers
    starts = (numbers + (start + 4 + 4 * np.arange(count))).tolist()
    return Tables(buffer, field.type, starts) if field.kind == "table" else [_string(buffer, at) for at in starts]
