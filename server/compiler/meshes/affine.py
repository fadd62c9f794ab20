"""Affine matrices of three rows of four, singly or in stacks. Angles are degrees."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ....shared.records import Array, Vec3

IDENTITY = np.eye(3, 4)
IDENTITY.flags.writeable = False


def compose(outer: Array, inner: Array) -> Array:
    """The matrix that applies `inner`, then `outer`."""
    product: Array = outer[..., :3] @ inner
    product[..., 3] += outer[..., 3]
    return product


def apply(matrix: Array, points: Array) -> Array:
    """Points of any shape that ends in 3, moved by one matrix."""
    moved: Array = points.reshape(-1, 3) @ matrix[:, :3].T + matrix[:, 3]
    return moved.reshape(points.shape)


def mirrors(matrix: Array) -> Array:
    return np.asarray(np.linalg.det(matrix[..., :3].astype(np.float64)) < 0)


def placement(position: ArrayLike = 0.0, rotation: ArrayLike = (0.0, 0.0, 0.0), scale: ArrayLike = 1.0) -> Array:
    """Scales, turns about z, then x, then y (roll, pitch, yaw), and moves. Right angles are exact."""
    matrix = np.empty((3, 4))
    matrix[:, :3] = _rotation(*np.asarray(rotation, np.float64).tolist()) * np.asarray(scale)
    matrix[:, 3] = position
    return matrix


@lru_cache(maxsize=256)  # Most things are not turned at all, or by one of a few angles.
def _rotation(*degrees: float) -> Array:
    angles = np.radians(degrees) + 0.0  # The cache cannot tell -0 from 0.
    (sx, sy, sz), (cx, cy, cz) = np.sin(angles).round(15), np.cos(angles).round(15)
    pitch = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    yaw = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    roll = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
    return np.asarray(yaw @ pitch @ roll)


def pointing(position: ArrayLike, direction: ArrayLike) -> Array:
    """The placement whose -z is along `direction`."""
    x, y, z = np.asarray(direction, np.float64)
    return placement(position, np.degrees([np.arctan2(y, np.hypot(x, z)), np.arctan2(-x, -z), 0]))


def from_quaternions(translations: Array, quaternions: Array, scales: Array) -> Array:
    """A stack of matrices from rows of translation, rotation (x, y, z, w) and scale."""
    x, y, z, w = unit(quaternions.astype(np.float64)).T
    matrices = np.empty((len(x), 3, 4))
    matrices[:, :, :3] = np.transpose(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ],
        (2, 0, 1),
    )
    matrices[:, :, :3] *= scales[:, None, :]
    matrices[:, :, 3] = translations
    return matrices


def to_model_space(local: Array, parents: Array) -> Array:
    """`[..., nodes, 3, 4]`, each composed with all of its ancestors. The parents must form no cycle."""
    matrices, above = local.copy(), parents.astype(np.intp)
    # Each pass doubles the number of ancestors that a matrix includes.
    while len(rows := np.flatnonzero(above >= 0)):
        matrices[..., rows, :, :] = compose(matrices[..., above[rows], :, :], matrices[..., rows, :, :])
        above[rows] = above[above[rows]]
    return matrices


def invert(matrix: Array) -> Array:
    """The inverse, or the nearest thing to one for a matrix that flattens."""
    linear = np.linalg.pinv(matrix[..., :3].astype(np.float64))
    return np.concatenate([linear, -linear @ matrix[..., 3:]], axis=-1)


def stretch(matrix: Array) -> Array:
    """The length of its longest axis."""
    return np.asarray(np.linalg.norm(matrix[..., :3].astype(np.float64), axis=-2).max(axis=-1))


def to_vec3(values: Array) -> Vec3:
    x, y, z = values.tolist()
    return x, y, z


def unit(vectors: Array) -> Array:
    """Each vector at length one; a zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
