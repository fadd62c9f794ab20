"""Where things are at a tick, for drawing and for rules. A tick may have a fraction."""

from collections.abc import Callable, Sequence
from math import hypot

import numpy as np

from ..content.things import Matrix, Thing
from ..records import Array, Vec3
from .flat import Floats
from .paths import AXIS_Y, MOVE_X, PATH_SIZE, PIVOT_X, TURN, Path, path_row, progress_at, swing_by

Extent = tuple[float, ...]
"""The least corner of a box, and then the greatest."""

FEW_PATHS = 8  # So many are quicker one by one than in the hundred calls that numpy needs for any number.


class PathTable:
    def __init__(self, paths: Array) -> None:
        """`paths` is f8[n, PATH_SIZE]."""
        self._rows = paths.tolist() if 0 < len(paths) <= FEW_PATHS else None
        self._columns = paths.T.copy()

    def each(self, function: Callable[[Floats, int, float], Sequence[float]], tick: float) -> Array:
        """Returns f8[n, k]: the k numbers that `function` gives for each path."""
        if self._rows:
            return np.array([function(row, 0, tick) for row in self._rows], "f8")
        return np.array(function(self._columns, 0, tick), "f8").T


class Poses:
    """Some things, laid out once so that placing them all costs no Python for each."""

    def __init__(self, things: Sequence[Thing]) -> None:
        paths = {index: path for index, thing in enumerate(things) if (path := path_of(thing))}
        self._starts = np.array([thing.transform for thing in things], "f8").reshape(-1, 3, 4)
        self._moving = np.array(list(paths), "i4")
        self._paths = PathTable(np.array(list(paths.values()), "f8").reshape(-1, PATH_SIZE))

    def at(self, tick: float) -> Array:
        """Returns f8[things, 3, 4]."""
        poses = self._starts.copy()
        if len(self._moving):
            swings = self._paths.each(_swing_at, tick).reshape(-1, 3, 4)
            poses[self._moving] = composed(swings, poses[self._moving])
        return poses


def _swing_at(paths: Floats, row: int, tick: float) -> tuple[float, ...]:
    return swing_by(paths, row, progress_at(paths, row, tick))


def pose_at(thing: Thing, tick: float) -> Array:
    """Returns f8[3, 4]."""
    path = path_of(thing)
    return np.array(swung(thing.transform, path, progress_at(path, 0, tick)) if path else thing.transform, "f8")


def path_of(thing: Thing) -> Path | None:
    course = thing.glide or thing.motion
    return path_row(thing.id, course) if course else None


def swung(matrix: Matrix, path: Path, done: float) -> Matrix:
    """Returns the matrix `done` of the way along the path, with the same bits on every runtime."""
    swing = swing_by(path, 0, done)
    columns = list(zip(*matrix, (0.0, 0.0, 0.0, 1.0), strict=True))
    rows = [swing[at : at + 4] for at in (0, 4, 8)]
    return tuple(tuple(a * x + b * y + c * z + d * w for x, y, z, w in columns) for a, b, c, d in rows)  # type: ignore[return-value]


def extent_of(bounds: Sequence[Vec3], matrix: Matrix, path: Path | None) -> Extent:
    """Returns what holds these bounds under the matrix everywhere on the path, widened past rounding to float32."""
    (x0, y0, z0), (x1, y1, z1) = bounds
    centre = [(a * (x0 + x1) + b * (y0 + y1) + c * (z0 + z1)) / 2 + d for a, b, c, d in matrix]
    half = [(abs(a) * (x1 - x0) + abs(b) * (y1 - y0) + abs(c) * (z1 - z0)) / 2 for a, b, c, _ in matrix]
    if path:
        if path[TURN]:
            axes = (0, 2) if path[AXIS_Y] == 1 else (0, 1, 2)
            reach = hypot(*(abs(centre[axis] - path[PIVOT_X + axis]) + half[axis] for axis in axes))
            for axis in axes:
                centre[axis], half[axis] = path[PIVOT_X + axis], reach
        for axis in range(3):
            centre[axis] += path[MOVE_X + axis] / 2
            half[axis] += abs(path[MOVE_X + axis]) / 2
    (x, y, z), (a, b, c) = centre, (h + 1e-6 * (abs(m) + h + 1) for m, h in zip(centre, half, strict=True))
    return x - a, y - b, z - c, x + a, y + b, z + c


def composed(outer: Array, inner: Array) -> Array:
    """The affine matrices that apply `inner` and then `outer`. Not for simulation: `@` differs between runtimes."""
    matrices: Array = outer[..., :3] @ inner
    matrices[..., 3] += outer[..., 3]
    return matrices
