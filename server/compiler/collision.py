"""Drawn triangles become a collision mesh: welded, cleaned, thinned where needlessly dense, and ordered as a tree."""

import numpy as np

from ...shared.content.place import CollisionMesh
from ...shared.records import Array
from .geometry import area_vectors, drop_unused

TOLERANCE = 0.01  # Metres that a collision surface may lie from the drawn one.
WELD_FRACTION = 0.01  # Of the tolerance.
LEAF_TRIANGLES = 4


def make_collision(vertices: Array, triangles: Array, tolerance: float) -> CollisionMesh | None:
    """`tolerance` is in the mesh's own units. None if no triangle has any area."""
    vertices, triangles = _weld(vertices.astype(np.float32), triangles, tolerance * WELD_FRACTION)
    triangles = _clean(vertices, triangles)
    if not len(triangles):
        return None
    triangles = triangles[tree_order(vertices[triangles].mean(axis=1))]
    used, triangles = drop_unused(triangles, len(vertices))
    return CollisionMesh(vertices[used], triangles)


def tree_order(centres: Array) -> Array:
    """The order in which each aligned run of a power of two is one side of a split across its parent's longest axis."""
    count = len(centres)
    order = np.arange(count)
    axes = np.ascontiguousarray(centres.T)
    run = 1 << (count - 1).bit_length()
    while run > LEAF_TRIANGLES:
        starts = np.arange(0, count, run)
        extents = np.maximum.reduceat(axes, starts, axis=1) - np.minimum.reduceat(axes, starts, axis=1)
        keys = np.full(
            len(starts) * run, np.inf, axes.dtype
        )  # The short last run is padded, and its padding stays last.
        keys[:count] = axes[np.repeat(extents.argmax(axis=0), run)[:count], np.arange(count)]
        # A stable sort, since the result of a partition depends on the processor.
        moves = (np.argsort(keys.reshape(-1, run), axis=1, kind="stable") + starts[:, None]).ravel()[:count]
        order, axes = order[moves], axes[:, moves]
        run //= 2
    return order


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The first of each set of equal rows, and for every row the number of its set."""
    order = np.lexsort(rows.T)
    ordered = rows[order]
    starts = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))[: len(rows)]
    sets = np.empty(len(rows), np.intp)
    sets[order] = np.cumsum(starts) - 1
    return order[starts], sets


def _weld(vertices: Array, triangles: Array, grid: float) -> tuple[Array, Array]:
    firsts, sets = _distinct_rows(np.rint(vertices / np.float64(grid)))
    return vertices[firsts], sets[triangles]


def _clean(vertices: Array, triangles: Array) -> Array:
    """Without repeats, whichever way they face, and without triangles whose corners are in line."""
    corners = vertices[triangles].astype(np.float64)
    longest_squared = np.square(corners - np.roll(corners, 1, axis=1)).sum(axis=2).max(axis=1)
    triangles = triangles[np.linalg.norm(area_vectors(corners), axis=1) > 1e-6 * longest_squared]
    return triangles[np.sort(_distinct_rows(np.sort(triangles, axis=1))[0])]
