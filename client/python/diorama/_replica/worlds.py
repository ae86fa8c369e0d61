"""World values, as docs/scene-model.md defines them. They are computed when read, a level of the tree at a time."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from .. import rotations
from .._arrays import Array
from .polar import nearest_rotation, nearest_rotations
from .shaping import Shaping
from .tree import ROOT, Tree

# For more rows than this, the whole tree at once is quicker than a chain for each.
_CHAINS_MAX = 32


def _local_matrices(positions: Array, orientations: Array, scales: Array) -> Array:
    """The server's float32 operations in the server's order, which gives its bits."""
    x, y, z, w = orientations.T
    x2, y2, z2 = x + x, y + y, z + z
    turn = [
        [1 + (y2 * -y + z2 * -z), y2 * x + z2 * -w, y2 * w + z2 * x],
        [x2 * y + z2 * w, 1 + (x2 * -x + z2 * -z), x2 * -w + z2 * y],
        [x2 * z + y2 * -w, x2 * w + y2 * z, 1 + (x2 * -x + y2 * -y)],
    ]
    return np.concatenate([np.array(turn).transpose(2, 0, 1) * scales[:, None], positions[..., None]], axis=2)


def _compose(above: Array, local: Array) -> Array:
    last = above[:, :, 2:3] * local[:, None, 2]
    last[:, :, 3] += above[:, :, 3]
    return np.asarray((above[:, :, 0:1] * local[:, None, 0] + above[:, :, 1:2] * local[:, None, 1]) + last)


def _affine(linear: Array, translations: Array) -> Array:
    matrices = np.zeros((len(linear), 4, 4))
    matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = linear, translations, 1
    return matrices


class Worlds:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._version = -1
        self._allocate(1)

    def _allocate(self, rows: int) -> None:
        self._current = np.zeros(rows, bool)
        self._matrices = np.zeros((rows, 3, 4), np.float32)
        self._signs = np.ones((rows, 3), np.int8)
        # Of the root, and of nodes that compose by components.
        self._has_parts = np.zeros(rows, bool)
        self._orientations = np.zeros((rows, 4), np.float32)
        self._scales = np.ones((rows, 3), np.float32)
        self._matrices[ROOT], self._orientations[ROOT, 3], self._has_parts[ROOT] = np.eye(3, 4), 1, True

    def matrices(self, rows: Array) -> Array:
        self._update(rows)
        matrices = np.zeros((len(rows), 4, 4), np.float32)
        matrices[:, :3], matrices[:, 3, 3] = self._matrices[rows], 1
        return matrices

    def position(self, row: int) -> Array:
        self._update(np.array([row]))
        shaping = self._shaping(row)
        if shaping is None:
            return self._matrices[row, :, 3]
        frame = self._matrices[self._tree["parent_row"][row]] @ shaping.before
        return np.asarray(frame @ np.append(self._tree["position"][row], 1))

    def parts(self, row: int) -> tuple[Array, Array]:
        """The world orientation and scale."""
        self._update(np.array([row]))
        with np.errstate(all="ignore"):
            orientations, scales = self._parts(np.array([row]))
        return orientations[0], scales[0]

    def _shaping(self, row: int) -> Shaping | None:
        shaping: Shaping | None = self._tree["attributes"][row].shaping
        return shaping

    def _update(self, rows: Array) -> None:
        tree = self._tree
        if self._version != tree.transform_version:
            self._version = tree.transform_version
            if len(self._current) != tree.capacity:
                self._allocate(tree.capacity)
            self._current[:] = False
            self._current[ROOT] = True
        stale = rows[~self._current[rows]]
        with np.errstate(all="ignore"):  # As on the server, a world value may overflow.
            if len(stale) > _CHAINS_MAX:
                self._compute(*self._stale_levels())
                return
            for row in stale.tolist():
                if chain := tree.chain(row, lambda above: bool(self._current[above])):
                    self._compute(np.array(chain), list(range(len(chain) + 1)))

    def _stale_levels(self) -> tuple[Array, list[int]]:
        """Every stale row, parents first, and where each level of them starts and ends."""
        rows = np.flatnonzero(self._tree["alive"] & ~self._current)
        depths = self._tree.depths()[rows]
        order = np.argsort(depths, kind="stable")
        return rows[order], [0, *(np.flatnonzero(np.diff(depths[order])) + 1).tolist(), len(rows)]

    def _compute(self, rows: Array, bounds: list[int]) -> None:
        tree = self._tree
        parents, scales = tree["parent_row"][rows], tree["scale"][rows]
        local = _local_matrices(tree["position"][rows], tree["orientation"][rows], scales)
        signs = np.where(scales < 0, -1, 1).astype(np.int8)
        shaped = np.zeros(len(rows), bool)
        unusual = np.flatnonzero(tree["has_attributes"][rows])
        shaped[unusual] = [values.shaping is not None for values in tree["attributes"][rows[unusual]]]
        shaped_before = [0, *np.cumsum(shaped).tolist()]
        self._has_parts[rows] = False
        for start, end in pairwise(bounds):
            level, above = rows[start:end], parents[start:end]
            self._matrices[level] = _compose(self._matrices[above], local[start:end])
            self._signs[level] = self._signs[above] * signs[start:end]
            if shaped_before[end] > shaped_before[start]:
                self._reshape(level[shaped[start:end]])
        self._current[rows] = True

    def _reshape(self, rows: Array) -> None:
        tree = self._tree
        columns = zip(*(values.shaping for values in tree["attributes"][rows]), strict=True)
        components, with_turn, with_scale, before, offset, turn, inner, mirrors = map(np.array, columns)
        parents, scales = tree["parent_row"][rows], tree["scale"][rows]
        positions, orientations = tree["position"][rows], tree["orientation"][rows].astype(np.float64)
        local = _affine(rotations.to_matrix(orientations) @ turn * scales[:, None], positions + offset)
        self._matrices[rows] = self._matrices[parents] @ before @ local @ inner
        self._signs[rows[mirrors], 0] *= -1
        if not components.any():
            return

        # Such a node has none of the other terms, so its translation is already right.
        rows, orientations, scales = rows[components], orientations[components], scales[components]
        above_orientations, above_scales = self._parts(parents[components])
        turned = rotations.multiply(above_orientations, orientations)
        turned /= np.linalg.norm(turned, axis=1, keepdims=True)
        orientations = np.where(with_turn[components, None], turned, orientations)
        scales = np.where(with_scale[components, None], above_scales * scales, scales)
        self._matrices[rows, :, :3] = rotations.to_matrix(orientations) * scales[:, None]
        self._signs[rows] = np.where(scales < 0, -1, 1)
        self._orientations[rows], self._scales[rows], self._has_parts[rows] = orientations, scales, True

    def _unmirrored(self, rows: Array | int) -> Array:
        return np.asarray(self._matrices[rows, :, :3] * self._signs[rows][..., None, :], np.float64)

    def _parts(self, rows: Array) -> tuple[Array, Array]:
        orientations, scales = self._orientations[rows], self._scales[rows]
        derived = ~self._has_parts[rows]
        if derived.any():
            rows = rows[derived]
            linear = self._unmirrored(rows)
            nearest = nearest_rotations(linear)
            for index in np.flatnonzero(np.isnan(nearest).any(axis=1)):
                nearest[index] = nearest_rotation(linear[index], self._unscaled_orientation(rows[index]))
            orientations[derived] = np.where(nearest[:, 3:] < 0, -nearest, nearest)
            scales[derived] = np.linalg.norm(linear, axis=1) * self._signs[rows]
        return orientations, scales

    def _unscaled_orientation(self, row: int) -> Array:
        own, parent = self._tree["orientation"], self._tree["parent_row"][row]
        above = self._orientations[parent]
        if not self._has_parts[parent]:
            above = nearest_rotation(self._unmirrored(parent), own[parent])
        orientation = rotations.multiply(above, own[row])
        shaping = self._shaping(row)
        if shaping and np.linalg.det(inner := shaping.turn @ shaping.inner[:3, :3]) > 0:
            turn = nearest_rotations(inner[None])[0]
            return orientation if np.isnan(turn).any() else rotations.multiply(orientation, turn)
        return orientation
