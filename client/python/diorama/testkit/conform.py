"""Lets `diorama conform` check this client: diorama conform -- python3 -m diorama.testkit.conform"""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import sys
from typing import Any

import numpy as np

from .. import Entity, Node, Scene, Update, connect
from .._entities import field_path
from .._wire.schema import fields_of
from ._hash import view_hash

_ABILITIES = ["attributes", "metadata", "entities", "world", "hash", "removals", "events", "view", "write", "reconnect"]


def _entity_json(entity: Entity) -> dict[str, Any]:
    spelled: dict[str, Any] = {"type": type(entity).__name__.lower()}
    for name, value in dataclasses.asdict(entity).items():
        group, _, name = field_path(type(entity), name).rpartition(".")
        if value is not None:
            (spelled.setdefault(group, {}) if group else spelled)[name] = value
    return spelled


def _node_json(node: Node) -> dict[str, Any]:
    spelled = {name: getattr(node, name) for name in (*fields_of("Properties"), "id", "world_position")}
    return spelled | {
        "parent": (node.parent or node).id,
        "node_camera": node.node_camera and node.node_camera._asdict(),
        "pre_matrix": None if node.pre_matrix is None else node.pre_matrix.T.ravel(),
        "metadata": dict(node.metadata),
        "entities": [_entity_json(entity) for entity in node.entities],
    }


class _Adapter:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._fates: dict[int, str] = {}
        self._events: list[str] = []
        scene.on_update(self._note_fates)
        scene.on_event(lambda event: self._events.append(event.name))

    def _note_fates(self, update: Update) -> None:
        for node in update.created.tolist():
            self._fates.pop(node, None)
        self._fates |= dict.fromkeys(update.destroyed.tolist(), "destroyed")
        self._fates |= dict.fromkeys(update.left.tolist(), "left")

    def answer(self, line: str) -> dict[str, Any]:
        match line.split():
            case ["dump"]:
                return self._dump()
            case ["view", *roots]:
                self._scene.set_view(*map(int, roots))
            case ["translate", node, *offset]:
                with self._scene.batch(wait=False):
                    self._scene[int(node)].translate([float(number) for number in offset])
            case _:
                raise SystemExit(f"diorama conform sends no such line as {line!r}")
        return {}

    def _dump(self) -> dict[str, Any]:
        scene = self._scene
        scene.sync()
        with scene.reading():
            fates, events, self._fates, self._events = self._fates, self._events, {}, []
            lost = {fate: [node for node in fates if fates[node] == fate] for fate in ("destroyed", "left")}
            nodes = [_node_json(node) for node in scene]
            return {"revision": scene.revision, "nodes": nodes, "hash": view_hash(scene), "events": events, **lost}


def _say(answer: dict[str, Any]) -> None:
    print(json.dumps(answer, default=np.ndarray.tolist), flush=True)


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m diorama.testkit.conform", description=__doc__)
    parser.add_argument("--encoding", choices=fields_of("Subscribe")["encoding"].choices, default="packed")
    parser.add_argument("--compress", action="store_true", help="take compressed snapshots")
    options = parser.parse_args()
    if "DIORAMA_SCENE" not in os.environ:
        parser.error("it is for `diorama conform` to run, which sets DIORAMA_SCENE")
    with connect(os.environ["DIORAMA_SCENE"], encoding=options.encoding, compress=options.compress) as scene:
        adapter = _Adapter(scene)
        _say({"can": _ABILITIES + (["quantised"] if options.encoding == "quantised" else [])})
        for line in filter(str.strip, sys.stdin):
            _say(adapter.answer(line))


if __name__ == "__main__":
    _main()
