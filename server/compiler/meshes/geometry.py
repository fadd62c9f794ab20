"""Operations on plain arrays of vertices and triangles."""

from collections.abc import Iterator

import numpy as np

from ....shared.records import Array
from .affine import mirrors


def area_vectors(corners: Array) -> Array:
    """For `[triangles, 3 corners, 3]`: each one's normal, as long as twice its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def drop_unused(triangles: Array, vertex_count: int) -> tuple[Array, Array]:
    """The vertices that `triangles` use, and the triangles renumbered to count only those."""
    used = np.zeros(vertex_count, np.bool_)
    used[triangles] = True
    return np.flatnonzero(used), (np.cumsum(used) - 1)[triangles].astype(np.uint32)


def place_copies(vertices: Array, triangles: Array, matrices: Array) -> tuple[Array, Array]:
    """One mesh that holds a copy for each matrix. Mirrored copies are rewound, so they still face outwards."""
    moved = vertices @ matrices[:, :, :3].transpose(0, 2, 1).astype(np.float64) + matrices[:, None, :, 3]
    wound = np.where(mirrors(matrices)[:, None, None], triangles[:, ::-1], triangles)
    return moved.reshape(-1, 3), (wound + np.arange(len(matrices))[:, None, None] * len(vertices)).reshape(-1, 3)


def join_meshes(meshes: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """One mesh from several, each given as vertices and triangles."""
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes[:-1])])
    shifted = [triangles + start for (_, triangles), start in zip(meshes, starts, strict=True)]
    return np.concatenate([vertices for vertices, _ in meshes]), np.concatenate(shifted)


def groups(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct key, with the rows that hold it."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts)[1:], strict=True)


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The first of each set of equal rows, and for every row the number of its set."""
    order = np.lexsort(rows.T)
    ordered = rows[order]
    starts = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))[: len(rows)]
    sets = np.empty(len(rows), np.intp)
    sets[order] = np.cumsum(starts) - 1
    return order[starts], sets


def with_area(vertices: Array, triangles: Array) -> Array:
    """The triangles whose corners are not in line."""
    corners = vertices[triangles].astype(np.float64)
    longest_squared = np.square(corners - np.roll(corners, 1, axis=1)).sum(axis=2).max(axis=1)
    return np.asarray(triangles[np.linalg.norm(area_vectors(corners), axis=1) > 1e-6 * longest_squared])


def bounds_of(points: Array) -> Array:
    """`[lowest, highest]` on each axis."""
    axes = np.ascontiguousarray(points.reshape(-1, 3).T)
    return np.array([axes.min(axis=1), axes.max(axis=1)], np.float64)


def boxes_of(bounds: Array, transforms: Array) -> Array:
    """`[transforms, 2, 3]`: the bounds of a box under each. There may also be a box for each."""
    low, high, bases = bounds[..., 0, :, None], bounds[..., 1, :, None], transforms[:, :, :3]
    middles = (bases @ ((low + high) / 2))[..., 0] + transforms[:, :, 3]
    reach = (np.abs(bases) @ ((high - low) / 2))[..., 0]
    return np.stack([middles - reach, middles + reach], axis=1)
