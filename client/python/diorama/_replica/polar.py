"""The rotation that is nearest to a matrix, as the server defines it for `world_orientation`."""

from __future__ import annotations

import numpy as np

from .. import rotations
from .._arrays import Array

# A little above what rounding to float32 leaves behind.
_NOISE = 1e-6


def _norms(matrices: Array) -> Array:
    return np.asarray(np.linalg.norm(matrices, axis=(1, 2), keepdims=True))


def _cofactors(matrices: Array) -> Array:
    return np.asarray(np.cross(matrices[:, :, [1, 2, 0]], matrices[:, :, [2, 0, 1]], axis=1))


def nearest_rotations(matrices: Array) -> Array:
    """A quaternion for each matrix. It is NaN for one that flattens space to a line or a point."""
    estimates = matrices / np.linalg.norm(matrices, axis=1, keepdims=True)
    corners = (estimates * estimates[:, :, [1, 2, 0]]).sum(axis=1)
    sheared = ~(np.abs(corners) < _NOISE).all(axis=1)
    if sheared.any():
        estimates[sheared] = _orthogonal_parts(matrices[sheared])
    return rotations.from_matrix(estimates)


def _orthogonal_parts(matrices: Array) -> Array:
    estimates = matrices / _norms(matrices)
    estimates[_norms(_cofactors(estimates)).ravel() < _NOISE / 10] = np.nan
    # A matrix and its cofactors have the same rotation, and their sum is nearer to it.
    for _ in range(16):
        others = _cofactors(estimates)
        previous, estimates = estimates, (estimates / _norms(estimates) + others / _norms(others)) * (np.sqrt(3) / 2)
        if not (_norms(estimates - previous) > 1e-13).any():
            break
    return np.asarray(estimates)


def nearest_rotation(matrix: Array, hint: Array) -> Array:
    """For one matrix. Where it leaves a choice, the rotation that is nearest to `hint`."""
    rotation: Array = nearest_rotations(matrix[None])[0]
    if np.isfinite(rotation).all():
        return rotation
    lengths = np.linalg.norm(matrix, axis=0)
    if not 0 < lengths.max() < np.inf:
        return hint
    line = matrix[:, lengths.argmax()] / lengths.max()
    start = rotations.to_matrix(hint) @ _unit(line @ matrix)
    turn = np.append(np.cross(start, line), 1 + start @ line)
    if turn[3] < _NOISE**2:
        turn = np.append(np.cross([0, 1, 0] if abs(start[1]) < 0.9 else [0, 0, -start[1]], start), 0)
    return _unit(rotations.multiply(_unit(turn), hint))


def _unit(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector))
