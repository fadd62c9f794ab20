"""A bounding-box tree over triangles, to test whether points lie within a distance of a mesh."""

import numpy as np

from ....shared.records import Array

LEAF_TRIANGLES = 4
PAIRS_AT_ONCE = 2**13  # Of a point and a box.


def tree_order(centres: Array, leaf: int = LEAF_TRIANGLES) -> Array:
    """The order in which each aligned run of a power of two is one side of a split across its parent's longest axis."""
    count = len(centres)
    order = np.arange(count)
    axes = np.ascontiguousarray(centres.T)
    run = 1 << (count - 1).bit_length()
    while run > leaf:
        starts = np.arange(0, count, run)
        extents = np.maximum.reduceat(axes, starts, axis=1) - np.minimum.reduceat(axes, starts, axis=1)
        # The short last run is padded, and its padding stays last.
        keys = np.full(len(starts) * run, np.inf, axes.dtype)
        keys[:count] = axes[np.repeat(extents.argmax(axis=0), run)[:count], np.arange(count)]
        # A stable sort, since the result of a partition depends on the processor.
        moves = (np.argsort(keys.reshape(-1, run), axis=1, kind="stable") + starts[:, None]).ravel()[:count]
        order, axes = order[moves], axes[:, moves]
        run //= 2
    return order


class Tree:
    """Boxes over triangles `[n, 3, 3]`, each of which has some area."""

    def __init__(self, corners: Array) -> None:
        self._corners = corners = corners[tree_order(corners.mean(axis=1))]
        boxes = np.full((6, 1 << (len(corners) - 1).bit_length()), np.inf)  # The lowest point, and minus the highest.
        boxes[:, : len(corners)] = np.concatenate([corners.min(axis=1), -corners.max(axis=1)], axis=1).T
        self._levels = [boxes]
        while (top := self._levels[0]).shape[1] > 2:
            self._levels.insert(0, np.minimum(top[:, ::2], top[:, 1::2]))

    def are_near(self, points: Array, distance: float) -> Array:
        """Whether each point is within `distance` of a triangle."""
        signed = np.concatenate([points, -points], axis=1).T.copy() + distance
        # Most points are settled by one triangle: the one reached by always taking the box that they are deeper in.
        node = np.zeros(len(points), np.intp)
        for level in self._levels:
            left, right = 2 * node, np.minimum(2 * node + 1, level.shape[1] - 1)
            outside = [(level.take(side, axis=1) - signed).max(axis=0) for side in (left, right)]
            node = np.where(outside[1] < outside[0], right, left)
        near = np.asarray(_squared_distances(points, self._corners[node]) <= distance**2)
        pending = [(0, np.flatnonzero(~near), np.zeros(np.count_nonzero(~near), np.intp))]
        while pending:
            depth, point, node = pending.pop()
            if len(point) > PAIRS_AT_ONCE:  # Long slivers overlap, so one point can be in thousands of boxes.
                pending += [(depth, point[half::2], node[half::2]) for half in (0, 1)]
            elif depth == len(self._levels):
                near[point[_squared_distances(points[point], self._corners[node]) <= distance**2]] = True
            else:
                level = self._levels[depth]
                point = np.tile(point, 2)
                node = np.concatenate([2 * node, np.minimum(2 * node + 1, level.shape[1] - 1)])
                inside = (level.take(node, axis=1) <= signed.take(point, axis=1)).all(axis=0) & ~near[point]
                pending.append((depth + 1, point[inside], node[inside]))
        return near


def are_near(points: Array, corners: Array, distance: float) -> Array:
    return Tree(corners).are_near(points, distance)


def _squared_distances(points: Array, corners: Array) -> Array:
    def dot(a: Array, b: Array) -> Array:
        return np.asarray(np.einsum("...i,...i->...", a, b))

    edges, offsets = np.roll(corners, -1, axis=1) - corners, points[:, None] - corners
    normals = np.cross(edges[:, 0], edges[:, 1])
    aside = offsets - edges * np.clip(dot(offsets, edges) / dot(edges, edges), 0, 1)[..., None]
    over_face = (dot(np.cross(edges, offsets), normals[:, None]) >= 0).all(axis=1)
    to_plane = dot(offsets[:, 0], normals) ** 2 / dot(normals, normals)
    return np.asarray(np.where(over_face, to_plane, dot(aside, aside).min(axis=1)))
