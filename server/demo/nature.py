"""Trees, rocks, flowers and clouds. Each stands on the origin and is placed many times."""

import numpy as np

from ..compiler.shapes import Shape, ball, combine, lathe, prism

BARK = "#7a5238"


def roughen(shape: Shape, amount: float, random: np.random.Generator) -> Shape:
    """Nudges each vertex, keeping faces joined, and varies each face's shade a little."""
    _, points = np.unique(shape.corners.reshape(-1, 3).round(6) + 0.0, axis=0, return_inverse=True)
    nudges = random.uniform(-amount, amount, (points.max() + 1, 3))[points].reshape(-1, 3, 3)
    return Shape(shape.corners + nudges, shape.colors * random.uniform(0.94, 1.02, (len(shape.colors), 1)))


def pine(random: np.random.Generator) -> Shape:
    tiers = [(1.55, 2.0, "#2f7a55"), (1.25, 3.1, "#38895a"), (0.9, 4.2, "#4a9a5e")]
    boughs = combine(lathe([(radius, base), (0, base + 2)], 7).paint(color) for radius, base, color in tiers)
    return lathe([(0.3, -0.5), (0.2, 2.2)], 5).paint(BARK) + roughen(boughs, 0.1, random)


def broadleaf(leaves: str, random: np.random.Generator) -> Shape:
    trunk = lathe([(0.4, -0.5), (0.24, 0.5), (0.18, 3.0)], 5).paint(BARK)
    crown = ball(1.5, 7, 4).at(y=3.9) + ball(1.05, 6, 3).at(1.1, 3.2, 0.3) + ball(0.95, 6, 3).at(-0.9, 3.3, -0.6)
    return trunk + roughen(crown.paint(leaves), 0.15, random)


def bush(random: np.random.Generator) -> Shape:
    return roughen((ball(0.65, 6, 3).at(y=0.3) + ball(0.45, 5, 3).at(0.6, 0.15, 0.2)).paint("#4f9a4a"), 0.07, random)


def rock(random: np.random.Generator) -> Shape:
    return roughen(ball(0.8, 6, 3).at(y=0.15, scale=(1.2, 0.8, 1)).paint("#a7a0ab"), 0.13, random)


def flowers(petals: str) -> Shape:
    def flower(height: float) -> Shape:
        stem = lathe([(0.025, -0.1), (0, height)], 3).paint("#4f9a3f")
        return stem + lathe([(0, height - 0.07), (0.1, height), (0, height + 0.02)], 5).paint(petals)

    return flower(0.38).at(turn=(8, 0, 6)) + flower(0.27).at(0.25, 0, 0.12, turn=(0, 30, -14))


def grass() -> Shape:
    blade = lathe([(0.05, -0.1), (0, 0.36)], 3).paint("#a3cf55")
    return combine(blade.at(turn=(20, yaw, 0)) for yaw in (0, 120, 240))


def cloud(random: np.random.Generator) -> Shape:
    puffs = [(0, 0.3, 0, 1.0), (1.2, 0.1, 0.2, 0.75), (-1.1, 0.1, -0.1, 0.7), (2.0, 0, -0.1, 0.45)]
    body = combine(ball(radius, 7, 4).at(x, y, z, scale=(1.1, 0.7, 1)) for x, y, z, radius in puffs)
    return Shape.of(roughen(body, 0.05, random).corners)


def stepping_stone(random: np.random.Generator) -> Shape:
    turf = lathe([(1.15, -0.25), (1.2, -0.08), (1.05, 0)], 7).paint("#8cbf4a")
    return turf + roughen(lathe([(0, -1.9), (0.75, -1.0), (1.08, -0.18)], 7).paint("#b98c70"), 0.07, random)


def pennant() -> Shape:
    return prism([(0, 0), (1.3, 0.3), (0, 0.6)], 0.03)
