"""Trees, rocks, flowers and clouds. Each stands on the origin and is placed many times."""

import math

import numpy as np

from ...compiler.meshes.shapes import Shape, ball, combine, lathe, rod

BARK = ("#4a3340", "#86583f")
# Each from the shaded underside to the top.
PINE = ("#14505a", "#237a5c", "#6fb562")
OAK = ("#1f6b55", "#58a847", "#c2dc5e")
MAPLE = ("#b8323f", "#f0702f", "#ffc94a")
CHERRY = ("#b8508f", "#f590b8", "#ffdbe2")


def roughen(shape: Shape, amount: float, random: np.random.Generator) -> Shape:
    """Nudges each vertex by a smooth function of where it is, which keeps faces joined."""
    waves = random.uniform(-1, 1, (3, 3)) / amount * 2
    return Shape(shape.corners + amount * np.sin(shape.corners @ waves), shape.colors)


def pine(random: np.random.Generator) -> Shape:
    tiers = ((1.6, 1.7), (1.3, 2.8), (1.0, 3.9), (0.65, 4.9))
    boughs = combine(
        lathe([(radius, base), (0, base + 2)], 6).at(turn=(0, 70 * base, 0)).fade(PINE, base - 0.6, base + 1.8)
        for radius, base in tiers
    )
    return lathe([(0.3, -0.5), (0.2, 1.9)], 4).fade(BARK) + roughen(boughs, 0.1, random)


def broadleaf(leaves: tuple[str, ...], random: np.random.Generator) -> Shape:
    trunk = lathe([(0.42, -0.5), (0.22, 0.6), (0.16, 3.0)], 4) + rod((0, 1.7, 0), (1.1, 3, 0.3), 0.11)
    clumps = ((0, 4.2, 0, 1.45), (1.25, 3.4, 0.3, 1.05), (-1.05, 3.4, -0.6, 1.05), (-0.3, 3.2, 1.05, 0.9))
    crown = combine(ball(radius, 6, 3 + (radius > 1.2)).at(x, y, z, (20 * x, 0, 25 * z)) for x, y, z, radius in clumps)
    return trunk.fade(BARK) + roughen(crown, 0.14, random).fade(leaves)


def great_tree(random: np.random.Generator) -> tuple[Shape, list[tuple[float, float, float]]]:
    """An old cherry, and the ends of its boughs."""
    trunk = roughen(lathe([(2.3, -1), (1.3, 0.8), (0.9, 4), (1.1, 7.5), (0.4, 12)], 7), 0.15, random)
    tips = [
        (reach * math.sin(yaw), height + random.uniform(-0.7, 0.7), reach * math.cos(yaw))
        for reach, height, count in ((6.8, 10.2, 8), (3.9, 13.4, 5))
        for yaw in np.linspace(0, math.tau, count, endpoint=False) + reach
    ]
    boughs = combine(rod((0, 0.5 * y, 0), (x, y, z), 0.33) for x, y, z in tips)
    clump = ball(1, 7, 4).at(scale=(1, 0.72, 1))
    crown = combine(clump.at(*tip, (0, 50 * tip[0], 0), random.uniform(2.7, 3.5)) for tip in [*tips, (0, 15.6, 0)])
    return (trunk + boughs).fade(BARK) + roughen(crown, 0.35, random).fade(CHERRY), tips


def bush(leaves: tuple[str, ...], random: np.random.Generator) -> Shape:
    return roughen(ball(0.7, 5, 3).at(y=0.3) + ball(0.48, 5, 3).at(0.65, 0.15, 0.2), 0.07, random).fade(leaves, -0.2)


def rock(random: np.random.Generator) -> Shape:
    return roughen(ball(0.8, 5, 3).at(y=0.15, scale=(1.2, 0.8, 1)), 0.13, random).fade(("#5d5a86", "#c2b4bd"))


def lupins() -> Shape:
    """White, for a tint to colour."""
    spire = lathe([(0, 0), (0.1, 0.3), (0, 0.75)], 3).fade(("#2f9f58", "#e0e0e0", "#f0f0f0", "#ffffff"))
    return combine([spire, spire.at(0.3, 0, 0.12, (0, 30, -12), 0.8), spire.at(-0.12, 0, 0.3, (14, 70, 0), 0.65)])


def lily() -> Shape:
    pad = lathe([(0.42, 0), (0, 0.02)], 7).only(np.arange(7, 13)).paint("#8fd45f")  # Its top, less a notch.
    bloom = lathe([(0, 0), (0.17, 0.16), (0, 0.1)], 5).fade(("#ff6fa5", "#fff0f4"))
    return pad + pad.at(0.7, 0, 0.35, (0, 130, 0), 0.7) + bloom


def cloud(random: np.random.Generator) -> Shape:
    puffs = [(0, 0.3, 0, 1.0), (1.2, 0.1, 0.3, 0.75), (-1.1, 0.1, -0.2, 0.7), (2.0, 0, -0.1, 0.45)]
    body = combine(ball(radius, 7, 4).at(x, y, z, scale=(1.15, 0.62, 1.1)) for x, y, z, radius in puffs)
    return roughen(body, 0.04, random).fade(("#b48fcf", "#f5b5c4", "#fff0dc"))


def stepping_stone(random: np.random.Generator) -> Shape:
    turf = lathe([(1.15, -0.25), (1.2, -0.08), (1.05, 0)], 7).paint("#8cbf4a")
    return turf + roughen(lathe([(0, -1.9), (0.75, -1.0), (1.08, -0.18)], 7), 0.07, random).fade(("#6f5d96", "#d09a78"))
