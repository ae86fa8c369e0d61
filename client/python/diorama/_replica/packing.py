"""Decodes the `packed` and `quantised` encodings, and compressed chunks, as docs/encodings.md specifies them."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np

from .._arrays import Array
from .._wire.reader import decode_frame
from .._wire.schema import Table
from ..errors import Damaged, Unsupported
from .tree import HANDLE_END

_FIELD, _QUANTISED, _ABSOLUTE, _SAME_HANDLES = 0x03, 0x04, 0x08, 0x10
_COLUMNS = ("positions", "orientations", "scales")
_ONE = 0x3F800000
_EXACT_DEFAULTS = ((0, 0, 0), (0, 0, 0, _ONE), (_ONE, _ONE, _ONE))
_QUANTISED_DEFAULTS = ((0, 0, 0), (0, 0, 0, 4096), (0xFE000, 0xFE000, 0xFE000))
_MESSAGE_BYTES_MAX = 128 << 20


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self._data = data + bytes(8)
        # The 64 bits that start at each byte.
        self._windows: Array = np.ndarray((len(data) + 1,), "<u8", self._data, strides=(1,))
        self._at = 0
        self.left = len(data)

    def _skip(self, count: int) -> int:
        if count > self.left:
            raise Damaged("the packed bytes end inside a section")
        self._at, self.left = self._at + count, self.left - count
        return self._at - count

    def byte(self) -> int:
        return self._data[self._skip(1)]

    def varint(self) -> int:
        number = 0
        for shift in range(0, 35, 7):
            byte = self.byte()
            number |= (byte & 0x7F) << shift
            if byte < 0x80 and number < 1 << 32:
                return number
        raise Damaged("a packed varint is over 32 bits")

    def numbers(self, count: int) -> Array:
        low_bits, size = self.byte(), self.varint()
        bits = np.unpackbits(np.frombuffer(self._data, np.uint8, size, self._skip(size)), bitorder="little")
        ones = np.flatnonzero(bits.view(bool))
        if len(ones) != count or ones[-1] // 8 != size - 1:
            raise Damaged("a packed list does not have one class for each row")
        classes = np.diff(ones, prepend=-1) - 1
        if low_bits + classes.max() > 32:
            raise Damaged("a packed number is over 32 bits")
        widths = low_bits + np.maximum(classes - 1, 0)
        ends = np.cumsum(widths)
        starts = ends - widths
        windows = self._windows[self._skip((int(ends[-1]) + 7) // 8) + (starts >> 3)].view(np.int64)
        top = 1 << widths
        return np.asarray(((windows >> (starts & 7)) & (top - 1)) + top * (classes > 0), np.uint32)


def _values(field: int, words: Array, quantised: bool) -> Array:
    if not quantised:
        return words.view(np.float32)
    signed = words.view(np.int32).astype(np.int64)
    if field == 0:
        far = (np.abs(signed) + 0x45800000).astype(np.uint32).view(np.float32)
        return np.where(np.abs(signed) < 1 << 23, (signed / 1024).astype(np.float32), np.where(signed < 0, -far, far))
    if field == 1:
        lengths = np.sqrt(np.square(signed, dtype=np.float64).sum(axis=1, keepdims=True))
        if not lengths.all():
            raise Damaged("a quantised orientation is four zeros")
        return np.asarray(signed / lengths, np.float32)
    return (words << np.uint32(10)).view(np.float32)


class Unpacker:
    """Remembers each handle's latest words, less their defaults."""

    def __init__(self) -> None:
        self._words: list[Array] = [np.zeros((0, len(defaults)), np.uint32) for defaults in _EXACT_DEFAULTS]

    def bind(self, handles: Array) -> None:
        end = int(handles.max(initial=0)) + 1
        if end > HANDLE_END:
            raise Damaged("a delta binds a handle that is too large")
        for field, words in enumerate(self._words):
            if end > len(words):
                self._words[field] = np.concatenate([words, np.zeros((end, words.shape[1]), np.uint32)])
            self._words[field][handles] = 0

    def unpack(self, data: bytes) -> list[Table]:
        """Each section, as the Changes that a plain delta would have had."""
        cursor = _Cursor(data)
        handles = None
        sections = []
        while cursor.left:
            flags = cursor.byte()
            field, quantised = flags & _FIELD, bool(flags & _QUANTISED)
            if field == 3 or flags >= 0x20:
                raise Damaged(f"a packed section has the flags {flags:#x}")
            if not flags & _SAME_HANDLES:
                handles = self._read_handles(cursor)
            if handles is None:
                raise Damaged("the first packed section has no handles")
            known = self._words[field]
            zigzags = np.stack([cursor.numbers(len(handles)) for _ in range(known.shape[1])], axis=1)
            words = (zigzags >> np.uint32(1)) ^ -(zigzags & np.uint32(1))
            if not flags & _ABSOLUTE:
                words += known[handles]
            known[handles] = words
            words += np.array((_QUANTISED_DEFAULTS if quantised else _EXACT_DEFAULTS)[field], np.uint32)
            sections.append({_COLUMNS[field]: {"nodes": handles, "values": _values(field, words, quantised)}})
        return sections

    def _read_handles(self, cursor: _Cursor) -> Array:
        count = cursor.varint()
        if count == 0:
            raise Damaged("a packed section has no rows")
        handles: Array = np.cumsum(cursor.numbers(count).astype(np.int64) + 1) - 1
        if handles[-1] >= len(self._words[0]):
            raise Damaged("a packed section uses a handle that is not bound")
        return handles


def load_zstandard() -> Any:
    try:
        return importlib.import_module("zstandard")
    except ImportError as error:
        raise Unsupported("compress=True needs the zstandard package, which Debian calls python3-zstandard") from error


def decompress(data: bytes) -> Table:
    zstandard = load_zstandard()
    try:
        if not 0 <= zstandard.frame_content_size(data) <= _MESSAGE_BYTES_MAX + 4:
            raise Damaged("a compressed chunk is too large, or does not state its size")
        kind, chunk = decode_frame(zstandard.ZstdDecompressor().decompress(data))
    except zstandard.ZstdError as error:
        raise Damaged(f"a compressed chunk is broken: {error}") from error
    if kind != "Delta" or len(chunk["compressed"]):
        raise Damaged("a compressed chunk holds something other than a plain chunk")
    return chunk
