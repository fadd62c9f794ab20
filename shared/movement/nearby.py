"""The triangles of some colliders around a point, in bulk, for the camera. Nothing that is predicted depends on it."""

from collections.abc import Iterator

import numpy as np

from ..records import Array
from .meshes import MeshPool
from .query import FIRST_TRIANGLE, FRAME_ID, INVERSE, LEAF_TRIANGLES, MOVES
from .trees import leaves_touching

FEW_TRIANGLES = 256  # Such a mesh costs less to take whole than to search.


def chunk_rows(pool: MeshPool, index: tuple[Array, Array], point: Array, reach: float) -> Array:
    """Returns the pool's rows for those colliders of the indexed chunks that are within reach."""
    (top, table), rows = index, [np.zeros(0, "i4")]
    for tree, leaves, first in table[leaves_touching(top, point, reach)].tolist():
        rows.append(first + leaves_touching(_tree(pool, tree, leaves), point, reach))
    return np.concatenate(rows)


def triangles_around(
    pool: MeshPool, frames: Array, links: Array, matrices: Array, points: Array, reach: float
) -> Iterator[Array]:
    """Each collider is placed by its one of `matrices`, and searched about its one of `points`, as it starts."""
    for first in set(links[:, FIRST_TRIANGLE].tolist()):
        users = (links[:, FIRST_TRIANGLE] == first).nonzero()[0]
        tree, leaves, _, count = links[users[0], :MOVES].tolist()
        corners = pool.corners.rows[first : first + count]
        if count <= FEW_TRIANGLES:
            yield _placed(pool, corners, matrices[users])
            continue
        for user in users.tolist():
            inverse = frames[user, INVERSE:FRAME_ID].reshape(3, 4)
            half = reach * np.sqrt((inverse[:, :3] ** 2).sum(axis=1))
            found = leaves_touching(_tree(pool, tree, leaves), inverse[:, :3] @ points[user] + inverse[:, 3], half)
            picked = (LEAF_TRIANGLES * found[:, None] + np.arange(LEAF_TRIANGLES, dtype="i4")).reshape(-1)
            yield _placed(pool, corners.take(picked, 0, mode="clip"), matrices[user : user + 1])


def _tree(pool: MeshPool, start: int, leaves: int) -> Array:
    return pool.trees.rows[start // 6 : start // 6 + 2 * leaves]


def _placed(pool: MeshPool, corners: Array, matrices: Array) -> Array:
    """Returns f8[3 corners, 3 axes, n] for these triangles under each matrix."""
    vertices = pool.vertices.rows.take(corners.T // 3, 0)
    x, y, z = np.ascontiguousarray(vertices.transpose(2, 0, 1), "f8")[:, :, None, None]
    a, b, c, d = matrices.transpose(2, 1, 0)[..., None]  # Whole rows at a time: without BLAS, `@` is far slower.
    placed: Array = a * x + b * y + c * z + d
    return placed.reshape(3, 3, -1)
