"""Where a character can stand: triangles are cut into the columns of a grid, and each tall gap in one is a floor.

A triangle fills every column that it touches, over exactly the heights that it reaches there. So a floor's whole
square is clear, and no wall is too thin to be noticed.
"""

import math
from dataclasses import dataclass

import numpy as np

from ....shared.records import Array
from ....shared.settings import Movement
from ..meshes.affine import unit
from ..meshes.geometry import area_vectors, bounds_of

PAIRS_AT_ONCE = 2**15  # Of a triangle and a column; few enough to stay in the processor's cache.
SKYLINE_SIDE = 512  # The highest point of each column rules out most searches. Columns this far apart share one.
SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))


@dataclass(frozen=True, slots=True)
class Grid:
    """Square columns over a box. A column and a height make one number, which sorts by both."""

    low: Array  # f8[3]
    high: Array  # f8[3]
    cell: float

    @property
    def shape(self) -> tuple[int, int]:
        x, _, z = (self.high - self.low) // self.cell + 1
        return int(x), int(z)

    @property
    def tall(self) -> float:
        return float(self.high[1] - self.low[1]) + 2.0

    def key(self, x: Array, z: Array, height: Array) -> Array:
        """Columns just outside the box have keys of their own, and hold nothing."""
        wide, deep = self.shape
        column = np.clip(x, -1, wide) * (deep + 2) + np.clip(z, -1, deep)
        return np.asarray(column * self.tall + np.clip(height - self.low[1] + 1, 0.25, self.tall - 0.25))

    def footprints(self, corners: Array) -> tuple[Array, Array]:
        """For each triangle, the first column of its bounding rectangle and that rectangle's size, as (x, z)."""
        flat = (corners[:, :, ::2] - self.low[::2]) / self.cell
        a, b, c = flat[:, 0], flat[:, 1], flat[:, 2]
        first = np.clip(np.floor(np.minimum(np.minimum(a, b), c)), 0, self.shape).astype(np.int64)
        end = np.clip(np.floor(np.maximum(np.maximum(a, b), c)) + 1, 0, self.shape).astype(np.int64)
        return first, end - first


class Floors:
    """The open gaps of every column, in order of column and height. Each array has a row for each gap."""

    def __init__(self, corners: Array, grid: Grid, movement: Movement) -> None:
        self.grid = grid
        triangle, x, z, bottom, top = _rasterize(corners, grid)
        order = np.argsort(bottoms := grid.key(x, z, bottom), kind="stable")
        triangle, x, z, bottoms, top = triangle[order], x[order], z[order], bottoms[order], top[order]
        tops = grid.key(x, z, top)
        reach = np.maximum.accumulate(tops)
        last_in_column = np.append((x[1:] != x[:-1]) | (z[1:] != z[:-1]), True)[: len(x)]
        gap = np.where(last_in_column, np.inf, np.roll(bottoms, -1) - reach)
        rows = np.flatnonzero(gap >= movement.height)

        rise = unit(area_vectors(corners))[triangle, 1]
        steepest = math.cos(math.radians(movement.slope_limit))

        def surface_is(marked: Array, within: float) -> Array:
            return np.asarray((reach - np.maximum.accumulate(np.where(marked, tops, -np.inf)))[rows] <= within)

        self.x, self.z = x[rows], z[rows]
        self.height = (top + reach - tops)[rows]
        self.headroom = gap[rows]
        self.walkable = surface_is(np.abs(rise) >= steepest, movement.step_height / 2)
        self.faces_up = surface_is(rise >= steepest, movement.step_height / 2)
        # Seeing the back of the surface above means being inside a solid, or under a floor with no underside.
        self.under_backface = ~last_in_column[rows] & (np.roll(rise, -1)[rows] > 0.1)
        covers = (np.roll(self.x, 1) == self.x) & (np.roll(self.z, 1) == self.z) & np.roll(self.faces_up, 1)
        self.is_roof = covers & last_in_column[rows]
        self._keys = reach[rows]
        self._bottoms, self._reach = bottoms, reach
        self._movement = movement
        self._skyline = np.full(SKYLINE_SIDE**2, -np.inf)
        np.maximum.at(self._skyline, _slot(x, z), top)

    def positions(self, rows: Array) -> Array:
        x, z = (np.array([self.x[rows], self.z[rows]]) + 0.5) * self.grid.cell + self.grid.low[::2, None]
        return np.stack([x, self.height[rows], z], axis=1)

    def solid(self, x: Array, z: Array, height: Array, within: float = 0.1) -> Array:
        """Whether something is `within` metres (under a quarter) of this height in these columns."""
        found: Array = height - within <= self._skyline[_slot(x, z)]
        x, z, height = (np.broadcast_to(each, found.shape)[found] for each in (x, z, height))
        keys = self.grid.key(x, z, height)
        below = np.searchsorted(self._bottoms, keys + within) - 1
        found[found] = (below >= 0) & (self._reach[below] >= keys - within)
        return found

    def neighbours(self) -> Array:
        """`[4 sides, floors]`: the floor that a character can walk to on that side, or -1."""
        movement, cell = self._movement, self.grid.cell
        slope = cell * math.tan(math.radians(movement.slope_limit))
        climb = max(movement.step_height, slope) + 0.02
        found = np.full((len(SIDES), len(self.x)), -1)
        for side, (dx, dz) in enumerate(SIDES):
            x, z = self.x + dx, self.z + dz
            other = np.searchsorted(self._keys, self.grid.key(x, z, self.height + climb), side="right") - 1
            step = self.height[other] - self.height
            opening = np.minimum(self.headroom, self.headroom[other] + step) - np.maximum(step, 0)
            linked = (self.x[other] == x) & (self.z[other] == z) & (np.abs(step) <= climb)
            linked &= self.walkable & self.walkable[other] & (opening >= movement.height)
            found[side, linked] = other[linked]
        return found

    def room(self, neighbours: Array, most: int) -> Array:
        """How many rings of walkable floor surround each floor, up to `most`."""
        inside = np.append(self.walkable, False)  # A missing neighbour, -1, reads the last entry.
        room = np.zeros(len(self.x), np.int64)
        for _ in range(most):
            for one, opposite in (neighbours[::2], neighbours[1::2]):
                inside[:-1] &= inside[one] & inside[opposite]
            room += inside[:-1]
        return room


def fit_grid(corners: Array, finest: float, max_pairs: int) -> Grid:
    """The finest grid over the triangles that takes no more than `max_pairs` cuts."""
    low, high = bounds_of(corners)
    # Starting off any round number keeps walls from lying on the line between two columns, and filling both.
    grid = Grid(low - (finest * 0.37, 0, finest * 0.37), high, max(finest, float((high - low).max()) / 2**14))
    while (pairs := int(grid.footprints(corners)[1].prod(axis=1).sum())) > max_pairs:
        grid = Grid(grid.low, high, grid.cell * max(1.25, math.sqrt(pairs / max_pairs)))
    return grid


def _slot(x: Array, z: Array) -> Array:
    return np.asarray((x & (SKYLINE_SIDE - 1)) * SKYLINE_SIDE + (z & (SKYLINE_SIDE - 1)))


def _rasterize(corners: Array, grid: Grid) -> list[Array]:
    """For each column that a triangle touches: the triangle, x, z, and its lowest and highest point there."""
    first, size = grid.footprints(corners)
    counts = size[:, 0] * size[:, 1]
    ends = np.cumsum(counts)
    pieces = []
    for start in range(0, max(int(ends[-1]), 1), PAIRS_AT_ONCE):
        pairs = np.arange(start, min(start + PAIRS_AT_ONCE, ends[-1]))
        triangle = np.searchsorted(ends, pairs, side="right")
        across, along = np.divmod(pairs - ends[triangle] + counts[triangle], size[triangle, 1])
        x, z = first[triangle, 0] + across, first[triangle, 1] + along
        distinct, local = np.unique(triangle, return_inverse=True)
        centre_x, centre_z = grid.low[0] + (x + 0.5) * grid.cell, grid.low[2] + (z + 0.5) * grid.cell
        bottom, top = _heights(corners[distinct], local, centre_x, centre_z, grid.cell / 2)
        touches = bottom <= top + 1e-6
        pieces.append([column[touches] for column in (triangle, x, z, bottom, top)])
    return [np.concatenate(column) for column in zip(*pieces, strict=True)]


def _heights(corners: Array, triangle: Array, x: Array, z: Array, half: float) -> tuple[Array, Array]:
    """The heights at which a level square about (x, z) meets its triangle: those that no axis separates."""
    edges = np.roll(corners, -1, axis=1) - corners
    crossed = np.cross(edges[:, :, None], np.eye(3)).reshape(-1, 9, 3)
    axes = unit(np.concatenate([area_vectors(corners)[:, None], crossed], axis=1))
    # An axis that is level separates at all heights or none; a slight tilt lets one formula say so.
    axes *= np.where(axes[..., 1:2] < 0, -1, 1)
    axes /= np.maximum(axes[..., 1:2], 1e-7)
    axes[..., 1] = 1
    along = axes @ corners.transpose(0, 2, 1)
    margin = half * (np.abs(axes[..., 0]) + np.abs(axes[..., 2]))
    lowest = (np.minimum(np.minimum(along[..., 0], along[..., 1]), along[..., 2]) - margin).T.copy()
    highest = (np.maximum(np.maximum(along[..., 0], along[..., 1]), along[..., 2]) + margin).T.copy()
    bottom, top = corners[:, :, 1].min(axis=1)[triangle], corners[:, :, 1].max(axis=1)[triangle]
    for low, high, (per_x, _, per_z) in zip(lowest, highest, axes.transpose(1, 2, 0).copy(), strict=True):
        shift = per_x[triangle] * x + per_z[triangle] * z
        np.maximum(bottom, low[triangle] - shift, out=bottom)
        np.minimum(top, high[triangle] - shift, out=top)
    return bottom, top
