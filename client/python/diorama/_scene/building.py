"""Making nodes: one at a time by path, or in bulk from arrays."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _assets as assets
from .._arrays import Array, Color, as_numbers, as_rows
from .._entities import Camera, Emitter, Entity, Light, Mesh, Shape, Sprite
from .._node import Node, NodeRef, properties_to_wire, ref
from ..errors import InvalidArgument
from .base import Nodes
from .transfers import Transfers


def _split(kind: type[Entity], options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The entity's fields, and the rest, which must be the node's properties."""
    names = {field.name for field in dataclasses.fields(kind)} - {"name", "id"}
    return {k: v for k, v in options.items() if k in names}, {k: v for k, v in options.items() if k not in names}


def _pose_columns(count: int | None, **given: ArrayLike | None) -> tuple[int | None, dict[str, Array]]:
    """Checks that the columns have one length, and repeats a lone value to that length."""
    columns = {}
    lone = {}
    for name, value in given.items():
        if value is None:
            continue
        width = 4 if name == "orientations" else 3
        numbers = as_numbers(value, np.float32, field=name)
        if numbers.shape == (width,) or (numbers.ndim == 0 and name == "scales"):
            lone[name] = np.broadcast_to(numbers, (width,))
            continue
        columns[name] = as_rows(numbers, np.float32, width, name)
        count = len(numbers) if count is None else count
        if len(numbers) != count:
            raise InvalidArgument(f"has {len(numbers)} rows for {count} nodes", field=name)
    return count, columns | {name: np.tile(value, (count or 0, 1)) for name, value in lone.items()}


class Building(Transfers):
    def add(self, path: str, *entities: Entity, **properties: Any) -> Node:
        """Makes whichever nodes of the path are missing, then sets the last one's properties and attaches to it.

        An entity with no name is named after its kind, so running the same line twice changes nothing.
        """
        if not isinstance(path, str):
            raise InvalidArgument(f'must be a string such as "/arm/hand", not {type(path).__name__}', field="path")
        node = Node(self, path if path.startswith("/") else f"/{path}")
        if "name" in properties:
            raise InvalidArgument("is given by the path", field="name")
        with self.batch() as batch:
            self._command("Ensure", {"path": node._target, "properties": properties_to_wire(properties)})
            kinds = [type(entity).__name__.lower() for entity in entities]
            for index, (entity, kind) in enumerate(zip(entities, kinds, strict=True)):
                earlier = kinds[:index].count(kind)
                if isinstance(entity, Entity) and not entity.name:
                    entity = dataclasses.replace(entity, name=f"{kind} {earlier + 1}" if earlier else kind)
                node.attach(entity)
            batch._unresolved.append(node)
        return node

    def create(self, name: str = "", parent: NodeRef | None = None, **properties: Any) -> Node:
        """Always makes a new node, whose id is known at once, even inside a batch."""
        fields = properties_to_wire(properties | {"name": name})
        node = self.mint_ids()
        self._command("Create", {"parent": ref(parent), "properties": fields, "id": node})
        return Node(self, node)

    def create_many(
        self,
        count: int | None = None,
        *,
        parent: NodeRef | None = None,
        parents: Nodes | None = None,
        names: Sequence[str] | Array | None = None,
        positions: ArrayLike | None = None,
        orientations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
        ids: ArrayLike | None = None,
    ) -> Array:
        """Makes nodes from columns, in one command, and returns their ids. A lone value is used for every node.

        For `parents` to name earlier nodes of the same call, give `ids` from `mint_ids`.
        """
        if parent is not None and parents is not None:
            raise InvalidArgument("give parent or parents, not both")
        above = None if parents is None else self.ids(parents)
        new = None if ids is None else as_rows(ids, np.int64, None, "ids")
        for name, column in {"parents": above, "names": names, "ids": new}.items():
            count = len(column) if count is None and column is not None else count
            if column is not None and len(column) != count:
                raise InvalidArgument(f"has {len(column)} rows for {count} nodes", field=name)
        count, columns = _pose_columns(count, positions=positions, orientations=orientations, scales=scales)
        if count is None or count < 0:
            raise InvalidArgument("give a count, or a column with a row for each node")
        if parent is not None:
            above = np.full(count, self.ids([parent])[0])
        if new is None:
            new = self.mint_ids(count) + np.arange(count)
        if count:
            self._command("CreateMany", {"ids": new, "parents": above, "names": names, **columns})
        return new

    def set_many(
        self,
        nodes: Nodes,
        *,
        positions: ArrayLike | None = None,
        orientations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
    ) -> None:
        """Sets the poses of any number of nodes, in one command. A lone value is used for every node."""
        ids = self.ids(nodes)
        _, columns = _pose_columns(len(ids), positions=positions, orientations=orientations, scales=scales)
        if len(ids):
            self._command("SetMany", {"nodes": ids, **columns})

    def destroy_many(self, nodes: Nodes) -> None:
        if len(ids := self.ids(nodes)):
            self._command("DestroyMany", {"nodes": ids})

    def add_shape(
        self,
        path: str,
        shape: Shape,
        size: ArrayLike = 1.0,
        *,
        color: Color = (1.0, 1.0, 1.0, 1.0),
        texture: assets.Image | None = None,
        double_sided: bool = False,
        alpha_mode: Literal["opaque", "mask", "blend"] | None = None,
        instances: ArrayLike | None = None,
        **options: Any,
    ) -> Node:
        """Like `add`, for a node with a mesh. `options` are the other fields of `Mesh`, and the node's properties.

        alpha_mode: by default it blends if `color` is see-through. Give it for a texture's alpha to count.
        instances: (n, 3) positions or (n, 4, 4) matrices. The mesh is drawn once at each.
        """
        fields, properties = _split(Mesh, options)
        if (texture is not None or double_sided or alpha_mode) and "surface" not in fields:
            alpha_mode = alpha_mode or ("blend" if assets.has_alpha(color) else "opaque")
            fields["surface"] = self.upload_surface(
                base_color_texture=texture, double_sided=double_sided, alpha_mode=alpha_mode
            )
        if instances is not None:
            fields["instances"] = self.upload_matrices(instances)
        return self.add(path, Mesh(shape, size, color, **fields), **properties)

    def add_box(self, path: str, size: ArrayLike = 1.0, **options: Any) -> Node:
        """This and the other shapes take the options of `add_shape`."""
        return self.add_shape(path, "box", size, **options)

    def add_sphere(self, path: str, radius: float = 0.5, **options: Any) -> Node:
        return self.add_shape(path, "sphere", 2 * radius, **options)

    def add_cylinder(self, path: str, radius: float = 0.5, height: float = 1.0, **options: Any) -> Node:
        return self.add_shape(path, "cylinder", (2 * radius, height, 2 * radius), **options)

    def add_cone(self, path: str, radius: float = 0.5, height: float = 1.0, **options: Any) -> Node:
        return self.add_shape(path, "cone", (2 * radius, height, 2 * radius), **options)

    def add_plane(self, path: str, size: ArrayLike = 1.0, **options: Any) -> Node:
        """It lies in XZ and faces up. `size` is one number, or (x, z)."""
        sides = as_numbers(size, np.float32, field="size")
        return self.add_shape(path, "plane", (sides[0], 1, sides[1]) if sides.shape == (2,) else size, **options)

    def add_grid(self, path: str, size: float = 10.0, **options: Any) -> Node:
        return self.add_shape(path, "grid", size, **options)

    def add_axes(self, path: str, length: float = 1.0, **options: Any) -> Node:
        return self.add_shape(path, "axes", length, **options)

    def add_mesh(
        self,
        path: str,
        vertices: ArrayLike,
        faces: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        colors: Color | None = None,
        uv: ArrayLike | None = None,
        **options: Any,
    ) -> Node:
        """Triangles: (m, 3) `faces` index (n, 3) `vertices`. Without `normals`, they are shaded flat.

        Both sides are drawn, unless `double_sided` is False.
        """
        if options.get("texture") is not None and uv is None:
            raise InvalidArgument("needs uv coordinates", field="texture")
        geometry = self.upload_geometry(vertices, faces, normals=normals, colors=colors, uv0=uv)
        return self._add_geometry(path, geometry, colors, {"double_sided": True} | options)

    def add_points(
        self, path: str, points: ArrayLike, colors: Color | None = None, *, point_size: float = 1.0, **options: Any
    ) -> Node:
        """A point cloud: (n, 3) or (height, width, 3) points, with one colour or one for each.

        Points that are not finite are left out. `point_size` is in pixels.
        """
        cloud = as_numbers(points, np.float32, field="points")
        cloud = as_rows(cloud.reshape(-1, cloud.shape[-1]) if cloud.ndim == 3 else cloud, np.float32, 3, "points")
        finite = np.isfinite(cloud).all(axis=1)
        if colors is not None:
            colors = assets.vertex_colors(colors, len(cloud))[finite]
        if not finite.any():
            return self._add_empty(path, options)
        geometry = self.upload_geometry(cloud[finite], topology="points", colors=colors, point_size=point_size)
        return self._add_geometry(path, geometry, colors, {"unlit": True} | options)

    def _add_empty(self, path: str, options: dict[str, Any]) -> Node:
        with self.batch():
            # The new mesh replaces any earlier one, so there is exactly one to detach.
            node = self.add_shape(path, "box", **options)
            node.detach("mesh")
        return node

    def add_lines(self, path: str, points: ArrayLike, colors: Color | None = None, **options: Any) -> Node:
        """One line through (n, 3) points, or m separate lines through (m, n, 3). Colours are one, or one a point."""
        lines = as_numbers(points, np.float32, field="points")
        if lines.ndim not in (2, 3) or lines.shape[-1] != 3 or lines.shape[-2] < 2:
            raise InvalidArgument(f"must have the shape (n, 3) or (m, n, 3), n > 1, not {lines.shape}", field="points")
        indices = np.arange(lines.size // 3).reshape(lines.shape[:-1])
        segments = np.stack([indices[..., :-1], indices[..., 1:]], axis=-1).reshape(-1, 2)
        geometry = self.upload_geometry(lines.reshape(-1, 3), segments, topology="lines", colors=colors)
        return self._add_geometry(path, geometry, colors, {"unlit": True} | options)

    def _add_geometry(self, path: str, geometry: str, colors: Color | None, options: dict[str, Any]) -> Node:
        if assets.has_alpha(colors):
            options.setdefault("alpha_mode", "blend")
        return self.add_shape(path, "box", geometry=geometry, **options)

    def add_sprite(self, path: str, size: ArrayLike, image: assets.Image | None = None, **options: Any) -> Node:
        """A rectangle from (0, 0) to `size`, drawn over meshes."""
        fields, properties = _split(Sprite, options)
        if image is not None:
            fields["texture"] = self.upload_image(image)
        return self.add(path, Sprite(**fields), size=size, **properties)

    def add_camera(self, path: str, *, look_at: ArrayLike | None = None, **options: Any) -> Node:
        """`options` are the fields of `Camera`, and the node's properties. `look_at` is a world position."""
        fields, properties = _split(Camera, options)
        return self._add_aimed(path, Camera(**fields), look_at, properties)

    def add_light(self, path: str, *, look_at: ArrayLike | None = None, **options: Any) -> Node:
        """`options` are the fields of `Light`, and the node's properties."""
        fields, properties = _split(Light, options)
        return self._add_aimed(path, Light(**fields), look_at, properties)

    def add_emitter(self, path: str, **options: Any) -> Node:
        """`options` are the fields of `Emitter`, and the node's properties."""
        fields, properties = _split(Emitter, options)
        return self.add(path, Emitter(**fields), **properties)

    def _add_aimed(self, path: str, entity: Entity, target: ArrayLike | None, properties: dict[str, Any]) -> Node:
        with self.batch():
            node = self.add(path, entity, **properties)
            if target is not None:
                node.look_at(target)
        return node
