"""The fields of each table, ready for the reader and the writer."""

from __future__ import annotations

import json
import struct
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .fbs import describe

Table = dict[str, Any]
Message = tuple[str, Table]

OFFSET = struct.Struct("<I")

_CODES = {
    "bool": "?", "byte": "b", "ubyte": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I",
    "long": "q", "ulong": "Q", "float": "f", "double": "d",
}  # fmt: skip


def _load() -> dict[str, Any]:
    here = Path(__file__).resolve().parent
    built = here / "schema.json"
    if not built.exists():
        return describe(here.parents[3] / "schemas")  # The package is being used straight from a checkout.
    return dict(json.loads(built.read_text(encoding="utf-8")))


_TYPES = _load()


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    slot: int
    """Its place in the vtable. A union's tag has the one before."""
    kind: str
    """scalar, enum, struct, string, table or union. Of a vector, that of its elements."""
    type: str
    is_vector: bool
    element: struct.Struct
    code: str
    """Of each of an element's `width` numbers, as `struct` and NumPy spell it."""
    width: int
    choices: tuple[str, ...]
    default: Any


@cache
def fields_of(table: str) -> dict[str, Field]:
    fields = {}
    slot = 0
    for name, spelling, default in _TYPES[table]["members"]:
        type_name = spelling.strip("[]")
        declared = _TYPES.get(type_name, {"kind": "string" if type_name == "string" else "scalar"})
        kind = declared["kind"]
        codes = _codes(type_name)
        if len(set(codes)) > 1:
            raise NotImplementedError(f"the struct {type_name} mixes types of numbers")
        choices = tuple(member[0] for member in declared["members"]) if kind in ("enum", "union") else ()
        is_vector = spelling != type_name
        value = None if is_vector else _default(kind, codes, choices, default)
        slot += kind == "union"
        element = struct.Struct("<" + codes)
        fields[name] = Field(name, slot, kind, type_name, is_vector, element, codes[0], len(codes), choices, value)
        slot += 1
    return fields


def _codes(type_name: str) -> str:
    declared = _TYPES.get(type_name, {})
    if declared.get("kind") == "struct":
        return "".join(_codes(member[1]) for member in declared["members"])
    return _CODES.get(declared.get("base") or type_name, "I")


def _default(kind: str, code: str, choices: tuple[str, ...], text: str | None) -> Any:
    if kind == "string":
        return ""
    if text == "null" or kind not in ("scalar", "enum"):
        return None
    if kind == "enum":
        return text or choices[0]
    if code == "?":
        return text == "true"
    return (float if code in "fd" else int)(text or 0)
