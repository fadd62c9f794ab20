"""Drawn triangles become a collision mesh: welded, cleaned, thinned where needlessly dense, and ordered as a tree."""

import threading

import numpy as np

from ....shared.content.place import CollisionMesh
from ....shared.records import Array
from .density import limit_density
from .geometry import distinct_rows, drop_unused, join_meshes, with_area
from .proximity import are_near, tree_order

TOLERANCE = 0.01  # Metres that a collision surface may lie from the drawn one.
WELD_FRACTION = 0.01  # Of the tolerance.
MIN_THINNED_TRIANGLES = 1000  # A lighter mesh stays exact.
PATCH_TRIANGLES = 2**13
MAX_KEPT_FRACTION = 0.7  # A patch that would keep more of its triangles stays exact.
# With no aggressiveness, the simplifier collapses only edges whose summed squared error is under 1e-9.
SIMPLIFIER_TOLERANCE = 1e-9**0.5
_simplifier = threading.Lock()  # It keeps its mesh in global variables.


def make_collision(vertices: Array, triangles: Array, tolerance: float) -> CollisionMesh | None:
    """`tolerance` is in the mesh's own units. None if no triangle has any area."""
    vertices, triangles = _tidy(vertices, triangles, tolerance)
    if len(triangles) >= MIN_THINNED_TRIANGLES:
        patches = np.split(triangles, range(PATCH_TRIANGLES, len(triangles), PATCH_TRIANGLES))
        thinned = [_thin(vertices, patch, tolerance) for patch in patches]
        if sum(len(patch) for _, patch in thinned) < len(triangles):
            vertices, triangles = _tidy(*join_meshes(thinned), tolerance)
    relieved = limit_density(vertices, triangles, metre=tolerance / TOLERANCE)
    if relieved[1] is not triangles:
        vertices, triangles = _tidy(*relieved, tolerance)
    if not len(triangles):
        return None
    used, triangles = drop_unused(triangles, len(vertices))
    return CollisionMesh(vertices[used], triangles)


def _tidy(vertices: Array, triangles: Array, tolerance: float) -> tuple[Array, Array]:
    firsts, sets = distinct_rows(np.rint(vertices / np.float64(tolerance * WELD_FRACTION)))
    vertices = vertices[firsts].astype(np.float32)
    triangles = _clean(vertices, sets[triangles])
    return vertices, triangles[tree_order(vertices[triangles].mean(axis=1))]


def _thin(vertices: Array, patch: Array, tolerance: float) -> tuple[Array, Array]:
    """The patch with fewer triangles and the same border, or as it was.

    The simplifier measures distance from planes, so it can eat a fin or a doubled sheet. Its result is therefore
    checked both ways, at the middle of every triangle.
    """
    import fast_simplification  # type: ignore[import-untyped]

    used, renumbered = np.unique(patch, return_inverse=True)
    vertices, patch = vertices[used].astype(np.float64), renumbered.reshape(-1, 3)
    before = vertices[patch]
    for boldness in (1.0, 0.3):
        scale = SIMPLIFIER_TOLERANCE / (tolerance * boldness)
        with _simplifier:
            points, faces = fast_simplification.simplify(
                (vertices - vertices[0]) * scale, patch.astype(np.int32), target_count=1, agg=0, preserve_border=True
            )
        points = points / scale + vertices[0]
        faces = _clean(points, faces)
        if not 0 < len(faces) <= MAX_KEPT_FRACTION * len(patch):
            break
        after = points[faces]
        if all(are_near(one.mean(axis=1), other, tolerance).all() for one, other in ((before, after), (after, before))):
            return points, faces
    return vertices, patch


def _clean(vertices: Array, triangles: Array) -> Array:
    """Without repeats, whichever way they face, and without triangles whose corners are in line."""
    triangles = with_area(vertices, triangles)
    return np.asarray(triangles[np.sort(distinct_rows(np.sort(triangles, axis=1))[0])])
