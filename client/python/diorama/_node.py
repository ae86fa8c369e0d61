"""A node of a scene: its properties as attributes, and its commands as methods."""

from __future__ import annotations

import difflib
import operator
from collections.abc import Iterator, Mapping, MutableMapping
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    SupportsIndex,
    TypeVar,
    overload,
)

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, Color, from_columns, property_value, to_columns
from ._batch import json_text, optional_json_text
from ._entities import Entity, Mesh, entity_to_wire, field_path, fields_to_wire
from ._replica.values import NodeCamera, group_value, parse_metadata
from ._session import ref_to_wire
from ._wire.schema import Table, fields_of
from .actions import Action, _action_to_wire
from .errors import AmbiguousName, InvalidArgument, NotFound

if TYPE_CHECKING:
    from ._scene.base import SceneBase

NodeRef = SupportsIndex | str
"""A Node, an id, a path from the root, or a name that exactly one node has."""

Space = Literal["local", "parent", "world"]

Read = TypeVar("Read")
Written = TypeVar("Written")


def target_of(node: NodeRef) -> int | str:
    if isinstance(node, Node):
        return node._target
    try:
        return node if isinstance(node, str) else operator.index(node)
    except TypeError:
        raise InvalidArgument(f"{node!r:.60} is not a node, an id, a path or a name") from None


def ref(node: NodeRef | None) -> Table | None:
    return None if node is None else ref_to_wire(target_of(node))


def _three(value: Any) -> Any:
    return (value,) * 3 if np.isscalar(value) else value


def _unknown_property(name: str) -> InvalidArgument:
    properties = list(fields_of("Properties"))
    # The add calls take entities' fields beside properties, so it may be a slip for one of those.
    fields = [field for table in ("Material", "Mesh", "Camera", "Light") for field in fields_of(table)]
    for near in difflib.get_close_matches(name, [*properties, *fields, "texture"], 1, 0.8):
        if near != name:
            return InvalidArgument(f"is unknown; did you mean {near}?", field=name)
    return InvalidArgument(f"is not a property; those are {', '.join(properties)}", field=name)


def properties_to_wire(properties: Mapping[str, Any]) -> Table:
    for name, value in properties.items():
        if name not in fields_of("Properties"):
            raise _unknown_property(name)
        if value is None and name not in ("node_camera", "pre_matrix"):
            raise InvalidArgument("cannot be None", field=name)
    fields = dict(properties)
    if "scale" in fields:
        fields["scale"] = _three(fields["scale"])
    if "node_camera" in fields:
        camera = fields["node_camera"]
        fields["node_camera"] = {"value": camera._asdict() if isinstance(camera, NodeCamera) else camera}
    if "pre_matrix" in fields:
        matrix = fields["pre_matrix"]
        fields["pre_matrix"] = {"value": None if matrix is None else to_columns(matrix, "pre_matrix")}
    if isinstance(metadata := fields.get("metadata"), Mapping):
        entries = [{"key": key, "json": json_text(value, f"metadata.{key}")} for key, value in metadata.items()]
        fields["metadata"] = {"entries": entries}
    return fields


class _Property(Generic[Read, Written]):
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, node: None, owner: type) -> _Property[Read, Written]: ...

    @overload
    def __get__(self, node: Node, owner: type) -> Read: ...

    def __get__(self, node: Node | None, owner: type) -> Any:
        return self if node is None else self._read(node)

    def _read(self, node: Node) -> Any:
        with node.scene._reading() as replica:
            row, columns = replica.row(node._target), replica.tree.columns
            value = columns[self._name][row] if self._name in columns else columns["attributes"][row].values[self._name]
            if self._name == "pre_matrix" and value:
                value = from_columns(value)
            return property_value(value) if type(value) in (tuple, np.ndarray) else value

    def __set__(self, node: Node, value: Written) -> None:
        node.set(**{self._name: value})


class _WorldProperty(_Property[Array, ArrayLike]):
    def _read(self, node: Node) -> Array:
        with node.scene._reading() as replica:
            row, worlds = replica.row(node._target), replica.worlds
            return property_value(worlds.position(row) if self._name == "world_position" else worlds.parts(row)[0])

    def __set__(self, node: Node, value: ArrayLike) -> None:
        node.set_world(**{self._name.removeprefix("world_"): value})


class Metadata(MutableMapping[str, Any]):
    """A node's metadata. Setting or deleting a key changes the node. Values are JSON, and are read as copies."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def _values(self) -> dict[str, Any]:
        with self._node.scene._reading() as replica:
            return parse_metadata(replica.tree["metadata"][replica.row(self._node._target)])

    def __getitem__(self, key: str) -> Any:
        return self._values()[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._node.set(metadata={key: value})

    def __delitem__(self, key: str) -> None:
        self._node.set(metadata={key: None})

    def __iter__(self) -> Iterator[str]:
        return iter(self._values())

    def __len__(self) -> int:
        return len(self._values())

    def __repr__(self) -> str:
        return repr(self._values())

    def clear(self) -> None:
        self._node.set(metadata=dict.fromkeys(self))


class Node:
    """Reads come from the replica, and writes go to the server, or into the open batch.

    docs/scene-model.md says what each property means. Matrices are 4 by 4, indexed [row, column].
    """

    __slots__ = ("_target", "scene")

    name = _Property[str, str]()
    position = _Property[Array, ArrayLike]()
    orientation = _Property[Array, ArrayLike]()
    """[x, y, z, w]: see `diorama.rotations`."""
    scale = _Property[Array, ArrayLike]()
    visible = _Property[bool, bool]()
    z_order = _Property[int, int]()
    paused = _Property[bool, bool]()
    compose = _Property[Literal["matrix", "components"], Literal["matrix", "components"]]()
    inherit_orientation = _Property[bool, bool]()
    inherit_scale = _Property[bool, bool]()
    size = _Property[Array, ArrayLike]()
    anchor = _Property[Array, ArrayLike]()
    ignore_anchor = _Property[bool, bool]()
    rotation_2d = _Property[Array, ArrayLike]()
    skew = _Property[Array, ArrayLike]()
    node_camera = _Property[NodeCamera | None, NodeCamera | None]()
    pre_matrix = _Property[Array | None, ArrayLike | None]()
    world_position = _WorldProperty()
    world_orientation = _WorldProperty()

    def __init__(self, scene: SceneBase, target: int | str) -> None:
        self.scene = scene
        self._target = target
        """Its id, or while that is not known, its path or name."""

    def _resolve(self) -> None:
        """From now on follows the node that the path means at present, if the replica has it."""
        if isinstance(self._target, str) and self.scene.subscribed:
            with self.scene._reading() as replica:
                try:
                    self._target = int(replica.tree["id"][replica.row(self._target)])
                except (NotFound, AmbiguousName):
                    return

    @property
    def id(self) -> int:
        if isinstance(self._target, str):
            with self.scene._reading() as replica:
                self._target = int(replica.tree["id"][replica.row(self._target)])
        return self._target

    def __index__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and other.scene is self.scene and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> int | str:
        self._resolve()
        return self._target

    def __repr__(self) -> str:
        return f"<Node {self.id} {self.path!r}>" if self.exists else f"<Node {self._target!r}>"

    @property
    def exists(self) -> bool:
        """Whether the replica has it."""
        return self.scene.subscribed and self._target in self.scene

    @property
    def path(self) -> str:
        with self.scene._reading() as replica:
            return replica.path(replica.row(self._target))

    @property
    def parent(self) -> Node | None:
        with self.scene._reading() as replica:
            row = replica.row(self._target)
            is_top = replica.tree["id"][row] in (0, replica.top)
            return None if is_top else Node(self.scene, int(replica.tree["parent"][row]))

    @parent.setter
    def parent(self, parent: Node | None) -> None:
        self.reparent(parent or self.scene.root)

    @property
    def children(self) -> list[Node]:
        """In draw order."""
        with self.scene._reading() as replica:
            rows = replica.tree.sorted_children(replica.row(self._target))
            return [Node(self.scene, node) for node in replica.tree["id"][rows].tolist()]

    @property
    def descendants(self) -> list[Node]:
        """Parents first, and siblings in draw order."""
        with self.scene._reading() as replica:
            rows = replica.tree.descendants(replica.row(self._target))
            return [Node(self.scene, node) for node in replica.tree["id"][rows].tolist()]

    @property
    def metadata(self) -> Metadata:
        return Metadata(self)

    @property
    def entities(self) -> tuple[Entity, ...]:
        with self.scene._reading() as replica:
            return tuple(group_value(replica.tree["entities"][replica.row(self._target)]))

    @property
    def color(self) -> Color:
        """Of its first mesh, sprite or light. Setting it colours them all."""
        for entity in self.entities:
            if hasattr(entity, "color"):
                return property_value(entity.color)
        raise NotFound(f"{self} has no mesh, sprite or light")

    @color.setter
    def color(self, color: Color) -> None:
        colored = [entity for entity in (self.entities if self.exists else ()) if hasattr(entity, "color")]
        with self.scene.batch():
            for entity in colored:
                self.set_entity(type(entity), entity.id, color=color)
            if not colored:
                self.set_entity(Mesh, color=color)

    @property
    def world(self) -> Array:
        with self.scene._reading() as replica:
            return property_value(replica.worlds.matrices(np.array([replica.row(self._target)]))[0])

    @property
    def world_scale(self) -> Array:
        with self.scene._reading() as replica:
            return property_value(replica.worlds.parts(replica.row(self._target))[1])

    def _command(self, op: str, **fields: Any) -> None:
        self.scene._command(op, {"node": ref(self), **fields})

    def set(self, **properties: Any) -> None:
        """Sets several properties at once. `metadata` is merged by key, and None removes a key."""
        self._command("Set", properties=properties_to_wire(properties))

    def destroy(self) -> None:
        self._command("Destroy")

    def reparent(self, parent: NodeRef, *, keep_world: bool = False) -> None:
        self._command("Reparent", parent=ref(parent), keep_world=keep_world)

    def clone(self, parent: NodeRef | None = None, **properties: Any) -> Node:
        """Copies the subtree with its entities and clips, by default beside the original."""
        copy = self.scene.mint_ids()
        self._command("Clone", parent=ref(parent), properties=properties_to_wire(properties), id=copy)
        return Node(self.scene, copy)

    def translate(self, by: ArrayLike, space: Space = "parent") -> None:
        self._command("Translate", by=by, space=space)

    def rotate(self, axis: ArrayLike, degrees: float | None = None, space: Space = "local") -> None:
        """Turns about an axis, or with no `degrees`, by a quaternion."""
        turn = {"by": axis} if degrees is None else {"axis": axis, "degrees": degrees}
        self._command("Rotate", **turn, space=space)

    def scale_by(self, factors: ArrayLike) -> None:
        self._command("Scale", by=_three(factors))

    def set_world(self, position: ArrayLike | None = None, orientation: ArrayLike | None = None) -> None:
        self._command("SetWorld", position=position, orientation=orientation)

    def look_at(self, target: ArrayLike | Node, up: ArrayLike = (0, 1, 0)) -> None:
        """Points the node's -Z at a world position, or at where the replica has another node."""
        self._command("LookAt", target=target.world_position if isinstance(target, Node) else target, up=up)

    def save_initial(self) -> None:
        self._command("SaveInitial")

    def reset_to_initial(self) -> None:
        self._command("ResetToInitial")

    def attach(self, entity: Entity) -> None:
        self._command("Attach", entity=entity_to_wire(entity))

    def set_entity(self, kind: type[Entity], entity: int | str | None = None, **fields: Any) -> None:
        """Changes some fields of the entity with that id or name, or else of the node's only one."""
        value = fields_to_wire(kind, fields)
        if fields:
            paths = [field_path(kind, name) for name in fields]
            self._command("SetEntity", entity=ref_to_wire(entity), value=value, fields=paths)

    def detach(self, entity: int | str | None = None) -> None:
        self._command("Detach", entity=ref_to_wire(entity))

    def move_entity(self, to: NodeRef, entity: int | str | None = None) -> None:
        self._command("MoveEntity", entity=ref_to_wire(entity), to=ref(to))

    def run_action(self, action: Action, tag: str = "") -> None:
        """Starts an action, in place of a live one with that tag."""
        self._command("RunAction", action=_action_to_wire(action), tag=tag)

    def stop_action(self, tag: str) -> None:
        self._command("StopAction", tag=tag)

    def stop_all_actions(self) -> None:
        self._command("StopAllActions")

    def pause(self) -> None:
        self._command("Pause")

    def resume(self) -> None:
        self._command("Resume")

    def emit(self, name: str, data: object = None) -> None:
        """Sends an event to those who see this node."""
        self._command("Emit", name=name, data=optional_json_text(data))

    def expect(self, unchanged_since: int | None = None, *properties: str) -> None:
        """Has the open batch refused if these properties, or any, were changed after that revision.

        With no revision, the node only has to exist.
        """
        self._command("Expect", unchanged_since=unchanged_since, properties=properties)

    def tie(self) -> None:
        """Has the subtree destroyed when the present connection ends."""
        self._command("Tie")
