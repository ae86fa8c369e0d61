"""The groups of properties that most nodes leave alone."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .._arrays import Array
from .._entities import Entity, entity_from_wire
from .._wire.reader import Tables
from .._wire.schema import Table, fields_of
from .shaping import Shaping, shaping_of

Vector = tuple[float, ...]

# Above this many rows, reading every table of a column would hold up the delta.
_ROWS_READ_AT_ONCE = 256

_PAIRS = [name for name, field in fields_of("Attributes").items() if field.type == "Vec2"]


class NodeCamera(NamedTuple):
    """A view transform applied inside a node."""

    eye: Vector = (0.0, 0.0, 1.0)
    center: Vector = (0.0, 0.0, 0.0)
    up: Vector = (0.0, 1.0, 0.0)


@dataclass(frozen=True)
class Attributes:
    values: Table

    @classmethod
    def from_wire(cls, fields: Table) -> Attributes:
        values = fields | {name: fields[name] or (0.0, 0.0) for name in _PAIRS}
        if camera := fields["node_camera"]:
            values["node_camera"] = NodeCamera(**{name: value for name, value in camera.items() if value})
        return cls(values)

    @cached_property
    def shaping(self) -> Shaping | None:
        return shaping_of(self.values)


DEFAULT_ATTRIBUTES = Attributes.from_wire({name: field.default for name, field in fields_of("Attributes").items()})


class Deferred:
    """A row of a column, read when it is first needed."""

    __slots__ = ("_convert", "_index", "_tables", "_value")

    def __init__(self, tables: Tables, index: int, convert: Callable[[Table], Any]) -> None:
        self._tables: Tables | None = tables
        self._index = index
        self._convert = convert
        self._value: Any = ()

    def get(self) -> Any:
        if self._tables is not None:
            self._value, self._tables = self._convert(self._tables[self._index]), None
        return self._value


def group_value(group: Deferred | None) -> Any:
    return group.get() if group else ()


def _metadata(fields: Table) -> tuple[tuple[str, str], ...]:
    return tuple((entry["key"], entry["json"]) for entry in fields["entries"])


def _entities(fields: Table) -> tuple[Entity, ...]:
    return tuple(map(entity_from_wire, fields["items"]))


def parse_metadata(group: Deferred | None) -> dict[str, Any]:
    return {key: json.loads(text) for key, text in group_value(group)}


def read_column(column: str, values: Any) -> Array | list[Any]:
    """What the tree keeps for the values of a delta's column."""
    if not isinstance(values, Tables):
        return values if hasattr(values, "shape") else list(values)
    if column == "attributes":
        rows = {start: index for index, start in enumerate(values.starts)}
        distinct = {start: Attributes.from_wire(values[index]) for start, index in rows.items()}
        return [distinct[start] for start in values.starts]
    groups = [Deferred(values, row, _metadata if column == "metadata" else _entities) for row in range(len(values))]
    if len(groups) <= _ROWS_READ_AT_ONCE:
        for group in groups:
            group.get()  # So that it does not keep its frame alive.
    return groups
