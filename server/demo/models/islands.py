"""Floating islands: a rolling meadow over a faceted cone of layered rock."""

from dataclasses import dataclass

import numpy as np

from ....shared.records import Array
from ...compiler.meshes.shapes import Shape, gradient
from .materials import SOFT
from .props import Part

FACET = 1.9  # Metres along a triangle of meadow.
MEADOW = ("#2f7f58", "#55a04c", "#8cbf4a", "#c3d25a")
ROCK = ("#5b5391", "#8a6c9c", "#c08a86", "#d9a074", "#8f6046")  # From the tip up to the soil.


@dataclass(frozen=True, slots=True)
class Island:
    centre: tuple[float, float, float]
    radius: float
    hills: tuple[tuple[float, float, float, float], ...] = ()  # x and z in the place, radius, height; ponds are sunk

    def height(self, x: Array, z: Array) -> Array:
        """The meadow is exactly level away from its hills, so buildings and paths can lie on it."""
        height = np.full(np.shape(x), float(self.centre[1]))
        for hill_x, hill_z, radius, rise in self.hills:
            height += rise * np.cos(np.minimum(np.hypot(x - hill_x, z - hill_z) / radius, 1) * np.pi / 2) ** 2
        return height

    def parts(self, random: np.random.Generator) -> tuple[Part, Part]:
        rings = max(round(self.radius / FACET), 2)
        phases = random.uniform(0, 2 * np.pi, 3)
        outwards, angle, triangles = disc(rings)
        shore = 1 + 0.035 * np.sin(3 * angle + phases[0]) + 0.03 * np.sin(7 * angle + phases[1])
        x, z = self.radius * outwards * shore * np.array([np.sin(angle), np.cos(angle)])
        x, z = np.array([x, z]) + random.uniform(-0.25, 0.25, (2, len(x))) * self.radius / rings
        x, z = x + self.centre[0], z + self.centre[2]
        inland = outwards < 1
        top = np.stack([x, self.height(x, z) - 0.35 * ~inland, z], axis=1)
        depth = self.radius * (0.3 * (1 - outwards) ** 0.3 + 0.85 * (1 - outwards) ** 1.3)
        under = top.copy()
        under[inland, 1] = (self.centre[1] - 0.5 - depth * random.uniform(0.82, 1.18, len(x)))[inland]

        meadow, rock = top[triangles], under[triangles[:, ::-1]]
        across, high, along = np.moveaxis(meadow, -1, 0)
        patches = np.sin(across / 4 + phases[2]) * np.cos(along / 3.3 + np.sin(across / 7)) / 4
        lushness = 0.45 + patches + (high - self.centre[1]) / 7
        layer = 1 + (rock[..., 1] - self.centre[1]) / depth.max() + random.uniform(-0.07, 0.07, (len(rock), 1))
        return Part(Shape(meadow, gradient(MEADOW, lushness)), SOFT), Part(Shape(rock, gradient(ROCK, layer)))


def disc(rings: int) -> tuple[Array, Array, Array]:
    """A disc of even triangles that face up: each point's radius from 0 to 1, each one's angle, and the indices."""
    side = 2 * rings + 1
    q, r = np.mgrid[-rings : rings + 1, -rings : rings + 1].reshape(2, -1)
    ring = np.maximum(np.maximum(np.abs(q), np.abs(r)), np.abs(q + r))
    corner = np.flatnonzero((q < rings) & (r < rings))[:, None]
    triangles = (corner + np.array([0, 1, side, 1, side + 1, side])).reshape(-1, 3)
    triangles = triangles[(ring[triangles] <= rings).all(axis=1)]
    return np.minimum(ring / rings, 1), np.arctan2(q + r / 2, r * np.sqrt(3) / 2), triangles
