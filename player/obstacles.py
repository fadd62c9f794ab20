"""The walls around the camera, and how far a sphere can go among them.

The camera moves little in a frame, and numpy's fixed cost would be most of each answer. So numpy finds the few
triangles in a *corridor* around one sweep, and later sweeps within that corridor look at those alone.
"""

from collections import deque
from math import dist
from typing import NamedTuple

import numpy as np

from ..shared.movement.triangles import TRIANGLE_SIZE, drop_sphere, finish_triangle
from ..shared.records import Array, Vec3
from .render.views import basis_along

REMEMBERED = 8  # Answers, so that a camera at rest costs no sweep.
CORRIDORS = 2  # The camera's lift, and its boom.
SLACK = 0.75  # Metres by which a corridor is wider than its sweep,
MAX_IN_CORRIDOR = 24  # unless it would then hold more triangles than this.


class Corridor(NamedTuple):
    start: list[float]
    end: list[float]
    radius: float
    triangles: list[list[float]]  # All that are within that of the line from start to end.


class Obstacles:
    def __init__(self, corners: Array, origin: Vec3) -> None:
        """`corners` is f4[3 corners, 3 axes, n], relative to `origin`."""
        self._corners, self._origin = corners.astype("f4"), origin
        a, b, c = self._corners
        least, most = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        # Each box as six numbers that must all be small for it to touch another, so that one comparison culls.
        self._boxes = np.concatenate((least, -most))
        self._answers: dict[tuple[Vec3, Vec3, float, float], float] = {}
        self._corridors = deque[Corridor](maxlen=CORRIDORS)
        self._slack = SLACK

    def clearance(self, start: Vec3, direction: Vec3, length: float, radius: float) -> float:
        """How far, up to `length`, a sphere that is free at `start` can move along the unit vector `direction`."""
        question = (start, direction, length, radius)
        if question not in self._answers:
            if len(self._answers) >= REMEMBERED:
                self._answers.clear()
            self._answers[question] = self._sweep(*question)
        return self._answers[question]

    def _sweep(self, start: Vec3, direction: Vec3, length: float, radius: float) -> float:
        (x, y, z), (i, j, k), (fx, fy, fz) = start, self._origin, direction
        x, y, z = here = [x - i, y - j, z - k]
        there = [x + length * fx, y + length * fy, z + length * fz]
        for corridor in self._corridors:
            if max(dist(here, corridor.start), dist(there, corridor.end)) + radius <= corridor.radius:
                break
        else:
            corridor = self._corridor(here, there, direction, radius + self._slack)
            if len(corridor.triangles) > MAX_IN_CORRIDOR:
                self._slack = 0.0
            self._corridors.appendleft(corridor)
        if not corridor.triangles:
            return length
        # Seen from a frame in which the sphere falls from the origin, this is the movement kernel's own question.
        (rx, _, rz), (ux, uy, uz), _ = basis_along(direction)
        across, along, up = rx * x + rz * z, fx * x + fy * y + fz * z, ux * x + uy * y + uz * z
        for ax, ay, az, bx, by, bz, cx, cy, cz in corridor.triangles:
            xs = rx * ax + rz * az - across, rx * bx + rz * bz - across, rx * cx + rz * cz - across
            if min(xs) >= radius or max(xs) <= -radius:
                continue
            triangle = [0.0] * TRIANGLE_SIZE
            triangle[0:9:3] = xs
            for at, (i, j, k) in ((1, (ax, ay, az)), (4, (bx, by, bz)), (7, (cx, cy, cz))):
                triangle[at], triangle[at + 1] = along - fx * i - fy * j - fz * k, ux * i + uy * j + uz * k - up
            if finish_triangle(triangle, 0) and (height := drop_sphere(triangle, 0, 0.0, 0.0, radius)[0]) <= 0:
                length = min(length, -height)
        return length

    def _corridor(self, start: list[float], end: list[float], direction: Vec3, radius: float) -> Corridor:
        limits = [*map(max, start, end), *(-least for least in map(min, start, end))]
        picked = (self._boxes <= np.array(limits, "f4")[:, None] + radius).all(axis=0).nonzero()[0]
        if not len(picked):
            return Corridor(start, end, radius, [])
        corners = self._corners.take(picked, 2)
        aside = np.array(basis_along(direction)[:2], "f4") @ (corners - np.array(start, "f4")[:, None])
        near = ((aside.min(axis=0) < radius) & (aside.max(axis=0) > -radius)).all(axis=0)
        return Corridor(start, end, radius, corners[:, :, near].reshape(9, -1).T.tolist())
