"""Writes FlatBuffers front to back: a table, and then what it points to."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .._arrays import as_numbers, as_rows
from ..errors import InvalidArgument, LimitExceeded
from .schema import OFFSET, Field, fields_of

# Under the server's limits, which it enforces by ending the connection.
_DEPTH_MAX = 200
_FRAME_BYTES_MAX = 128 << 20


class Encoded(NamedTuple):
    """A table that is already written. It can stand for that table in a vector, since offsets are relative."""

    data: bytes
    start: int


def encode_table(table: str, fields: Mapping[str, Any]) -> Encoded:
    writer = _Writer()
    start = writer.table(table, fields)
    return Encoded(bytes(writer.out), start)


def encode_buffer(table: str, fields: Mapping[str, Any], identifier: bytes) -> bytes:
    """One size-prefixed buffer."""
    writer = _Writer()
    writer.out += bytes(8) + identifier
    writer.point(4, writer.table(table, fields))
    writer.align(8)
    OFFSET.pack_into(writer.out, 0, len(writer.out) - 4)
    return bytes(writer.out)


def encode_frame(message: str, fields: Mapping[str, Any]) -> bytes:
    frame = encode_buffer("Frame", {"message": (message, fields)}, b"DIOR")
    if len(frame) > _FRAME_BYTES_MAX:
        raise LimitExceeded(f"the message has {len(frame)} bytes, and the limit is {_FRAME_BYTES_MAX}")
    return frame


class _Layout(NamedTuple):
    blank: bytes
    """The vtable, and then the table with zeros for its fields."""
    vtable_bytes: int
    places: list[tuple[Field, int, int]]
    """Each field, with its offset and that of its tag."""


@cache
def _layout(table: str, names: tuple[str, ...]) -> _Layout:
    known = fields_of(table)
    for name in names:
        if name not in known:
            raise InvalidArgument(f"is unknown; the fields are {', '.join(known)}", field=name)
    fields = [known[name] for name in names]
    cells = [(4, 4, f.slot) if f.is_vector else (f.element.size // f.width, f.element.size, f.slot) for f in fields]
    cells += [(1, 1, field.slot - 1) for field in fields if field.kind == "union"]
    offsets = [0] * max((field.slot + 1 for field in fields), default=0)
    end = 4
    # The fields start on a multiple of 8, so with the most aligned first they need no padding.
    for _, size, slot in sorted(cells, reverse=True):
        offsets[slot] = end
        end += size
    vtable_bytes = 4 + 2 * len(offsets)
    blank = struct.pack(f"<{2 + len(offsets)}Hi", vtable_bytes, end, *offsets, vtable_bytes) + bytes(end - 4)
    return _Layout(blank, vtable_bytes, [(field, offsets[field.slot], offsets[field.slot - 1]) for field in fields])


def _locate(error: InvalidArgument, step: str) -> None:
    error.field = step + ("." if error.field[:1] not in ("", "[") else "") + error.field


def _choose(field: Field, name: object) -> int:
    if not isinstance(name, str) or name not in field.choices:
        raise InvalidArgument(f"must be one of {', '.join(field.choices)}, not {name!r}")
    return field.choices.index(name)


def _text(value: object) -> bytes:
    if not isinstance(value, str):
        raise InvalidArgument(f"must be a string, not {type(value).__name__}")
    try:
        data = value.encode()
    except UnicodeError as error:
        raise InvalidArgument(f"is not valid text: {error}") from None
    return OFFSET.pack(len(data)) + data + bytes(4 - len(data) % 4)


class _Writer:
    def __init__(self) -> None:
        self.out = bytearray()
        self._depth = 0

    def align(self, size: int, after: int = 0) -> None:
        """Pads so that what comes `after` more bytes is aligned."""
        self.out += bytes(-(len(self.out) + after) % size)

    def point(self, at: int, target: int) -> None:
        OFFSET.pack_into(self.out, at, target - at)

    def table(self, table: str, fields: Mapping[str, Any] | Encoded) -> int:
        if isinstance(fields, Encoded):
            self.align(8)
            self.out += fields.data
            return len(self.out) - len(fields.data) + fields.start
        if not isinstance(fields, Mapping):
            raise InvalidArgument(f"must describe a {table}, and cannot be {type(fields).__name__}")
        self._depth += 1
        if self._depth > _DEPTH_MAX:
            raise LimitExceeded(f"the command nests more than {_DEPTH_MAX} levels deep")
        layout = _layout(table, tuple([name for name, value in fields.items() if value is not None]))
        self.align(8, layout.vtable_bytes + 4)
        start = len(self.out) + layout.vtable_bytes
        self.out += layout.blank
        for field, offset, tag_offset in layout.places:
            try:
                self._field(field, fields[field.name], start + offset, start + tag_offset)
            except InvalidArgument as error:
                # Users spell neither of these wrappers.
                if field.kind != "union" and field.type != "Properties":
                    _locate(error, field.name)
                raise error.with_traceback(None) from None
        self._depth -= 1
        return start

    def _field(self, field: Field, value: Any, at: int, tag_at: int) -> None:
        if field.is_vector:
            self.point(at, self._vector(field, value))
        elif field.kind == "table":
            self.point(at, self.table(field.type, value))
        elif field.kind == "union":
            self.out[tag_at] = _choose(field, value[0]) + 1
            self.point(at, self.table(*value))
        elif field.kind == "string":
            self.align(4)
            self.point(at, len(self.out))
            self.out += _text(value)
        elif field.kind == "enum":
            field.element.pack_into(self.out, at, _choose(field, value))
        elif field.kind == "struct":
            self.out[at : at + field.element.size] = as_numbers(value, "<" + field.code, (field.width,)).tobytes()
        else:
            self._scalar(field, value, at)

    def _scalar(self, field: Field, value: Any, at: int) -> None:
        try:
            if field.code == "?" and value not in (False, True):
                raise TypeError
            field.element.pack_into(self.out, at, value)
        except (struct.error, OverflowError, TypeError, ValueError):
            raise InvalidArgument(f"must be of the type {field.type} and within its range, not {value!r}") from None

    def _vector(self, field: Field, values: Any) -> int:
        if field.kind in ("table", "string"):
            return self._vector_of_offsets(field, values)
        if isinstance(values, (bytes, memoryview)):
            values = np.frombuffer(values, np.uint8)
        rows = as_rows(values, "<" + field.code, field.width if field.kind == "struct" else None)
        self.align(8, 4)
        start = len(self.out)
        self.out += OFFSET.pack(len(rows))
        self.out += rows.reshape(-1).data
        return start

    def _vector_of_offsets(self, field: Field, values: Sequence[Any]) -> int:
        if isinstance(values, (str, Mapping)) or not hasattr(values, "__len__"):
            raise InvalidArgument(f"must be a list, not {type(values).__name__}")
        self.align(4)
        start = len(self.out)
        self.out += OFFSET.pack(len(values)) + bytes(4 * len(values))
        for index, value in enumerate(values):
            try:
                if field.kind == "table":
                    self.point(start + 4 + 4 * index, self.table(field.type, value))
                else:
                    self.point(start + 4 + 4 * index, len(self.out))
                    self.out += _text(value)
            except InvalidArgument as error:
                _locate(error, f"[{index}]")
                raise
        return start
