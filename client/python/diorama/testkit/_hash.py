"""The hash of a view, as docs/testkit.md specifies it."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .._entities import Entity
from .._replica.tree import ROOT, Tree
from .._replica.values import group_value
from .._scene.scene import Scene
from .._wire.schema import Field, fields_of

_NUMBER = struct.Struct("<d")

# How many fields each table had in protocol version 1. Later ones are left out.
_HASHED_FIELDS = {
    "Attributes": 13, "NodeCamera": 3, "Mesh": 8, "Material": 5, "Sprite": 4, "Camera": 9, "Light": 6, "Emitter": 25,
    "VariedFloat": 2, "VariedVec3": 2, "VariedColor": 2,
}  # fmt: skip
_NULLABLE = ("node_camera", "pre_matrix")


def _numbers(*values: float) -> bytes:
    # Adding 0 turns -0 into 0.
    return b"".join(_NUMBER.pack(float(value) + 0.0) for value in values)


def _string(text: str) -> bytes:
    encoded = text.encode()
    return _numbers(len(encoded)) + encoded


def _value(field: Field, value: Any) -> bytes:
    if field.kind == "string":
        return _string(value)
    if field.kind == "enum":
        return _numbers(field.choices.index(value))
    if field.kind == "table":
        return _table(field.type, value)
    return _numbers(*np.ravel(np.asarray(value, field.code)))


def _table(table: str, values: Any) -> bytes:
    parts = []
    for field in list(fields_of(table).values())[: _HASHED_FIELDS[table]]:
        if field.type == "Material":
            value = values  # A Mesh has its material's fields as its own.
        else:
            value = values[field.name] if isinstance(values, Mapping) else getattr(values, field.name)
        if field.is_vector:
            items = list(value)
        elif field.name in _NULLABLE or (field.kind == "scalar" and field.default is None):
            items = [] if value is None else [value]
        else:
            parts.append(_value(field, value))
            continue
        parts += [_numbers(len(items)), *(_value(field, item) for item in items)]
    return b"".join(parts)


def _entity(entity: Entity) -> bytes:
    table = type(entity).__name__
    number = fields_of("Entity")["data"].choices.index(table) + 1
    return _numbers(entity.id) + _string(entity.name) + _numbers(number) + _table(table, entity)


def _node(tree: Tree, row: int) -> Iterator[bytes]:
    yield _numbers(tree["id"][row], 0 if row == ROOT else tree["parent"][row]) + _string(tree["name"][row])
    yield _numbers(*tree["position"][row], *tree["orientation"][row], *tree["scale"][row])
    yield _table("Attributes", tree["attributes"][row].values)
    metadata, entities = group_value(tree["metadata"][row]), group_value(tree["entities"][row])
    yield _numbers(len(metadata))
    yield from (_string(key) + _string(text) for key, text in metadata)
    yield _numbers(len(entities))
    yield from map(_entity, entities)


def view_hash(scene: Scene) -> str:
    """Of the replica. In an exact encoding, it equals the server's hash of that view at the replica's revision."""
    digest = hashlib.sha256()
    with scene._reading() as replica:
        for row in (ROOT, *replica.tree.descendants(ROOT)):
            digest.update(b"".join(_node(replica.tree, row)))
    return digest.hexdigest()
