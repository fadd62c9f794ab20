"""Bounds how many collision triangles share a small space, since a player pays for all that are near on every tick.

Only foliage, chains, scans and the like come to this. Their vertices are merged on the finest grid that is enough.
"""

import numpy as np

from ....shared.records import Array
from .geometry import area_vectors, distinct_rows

MAX_CUBE_TRIANGLES = 400  # In a cubic metre.
GRIDS_M = (0.025, 0.05, 0.1, 0.2, 0.4)
BROAD_M2 = 0.05  # A triangle this large may be a floor or a wall, and never moves.


def limit_density(vertices: Array, triangles: Array, metre: float) -> tuple[Array, Array]:
    """The mesh itself if nowhere is crowded. `metre` is in the mesh's units."""
    for grid in GRIDS_M:
        if len(triangles) <= MAX_CUBE_TRIANGLES:
            break
        corners = vertices[triangles].astype(np.float64) / metre
        cubes = distinct_rows(np.floor(corners.mean(axis=1)))[1]
        is_crowded = np.bincount(cubes)[cubes] > MAX_CUBE_TRIANGLES
        if not is_crowded.any():
            break
        is_loose = np.zeros(len(vertices), np.bool_)
        is_loose[triangles[is_crowded]] = True
        is_loose[triangles[np.linalg.norm(area_vectors(corners), axis=1) >= 2 * BROAD_M2]] = False
        vertices, triangles = _merge(vertices, triangles, np.flatnonzero(is_loose), grid * metre)
    return vertices, triangles


def _merge(vertices: Array, triangles: Array, loose: Array, grid: float) -> tuple[Array, Array]:
    """The loose vertices in each cell of the grid become one, at their mean."""
    cells = distinct_rows(np.floor(vertices[loose] / np.float64(grid)))[1]
    means = np.stack([np.bincount(cells, axis) / np.bincount(cells) for axis in vertices[loose].T], axis=1)
    places = np.arange(len(vertices))
    places[loose] = len(vertices) + cells
    merged = places[triangles]
    ordered = np.sort(merged, axis=1)
    is_whole = (np.diff(ordered, axis=1) > 0).all(axis=1)
    whole = np.flatnonzero(is_whole)[distinct_rows(ordered[is_whole])[0]]

    # A railing or a lone leaf would vanish. So each line or point that is left by itself keeps one old triangle.
    collapsed = np.flatnonzero(~is_whole)
    spans = ordered[collapsed][:, ::2]
    covered = np.concatenate([ordered[whole][:, pair] for pair in ([0, 1], [1, 2], [0, 2])])
    ends = np.unique(np.concatenate([covered, spans[spans[:, 0] != spans[:, 1]]]))
    covered = np.concatenate([covered, np.stack([ends, ends], axis=1)])
    firsts = distinct_rows(np.concatenate([covered, spans]))[0]
    spared = collapsed[firsts[firsts >= len(covered)] - len(covered)]
    return np.concatenate([vertices, means]), np.concatenate([merged[whole], triangles[spared]])
