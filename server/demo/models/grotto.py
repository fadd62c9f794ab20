"""The cavern's models. Those that shine are unlit, so that their own colours are their light."""

from collections.abc import Sequence

import numpy as np

from ....shared.content.material import Material
from ....shared.records import Array
from ...compiler.meshes.affine import compose, unit
from ...compiler.meshes.geometry import area_vectors
from ...compiler.meshes.shapes import Shape, ball, combine, gradient, lathe, rod
from .islands import disc
from .landmarks import gem
from .materials import HAZE, Finish, glow
from .nature import roughen
from .props import Part, Prop, PropLight, loop, track

SHINE = Finish(Material(unlit=True))
STONE = ("#3a3260", "#6e5c98", "#b094c0")
# Each from the root to the tip.
AQUA = ("#123f9c", "#12a8e8", "#7df4ff", "#f0ffff")
ROSE = ("#4a1590", "#b030e0", "#ff78e8", "#ffeaff")
EMBER = ("#a02858", "#ff7038", "#ffc860", "#fff6d0")
CAVE_RADIUS, CAVE_HEIGHT, LAKE_RADIUS, ISLET_RADIUS, WATER_LEVEL = 38.0, 30.0, 19.0, 5.5, -0.4
JELLYFISH_S = 18.0


def floor_height(x: Array, z: Array) -> Array:
    """A level shore, about a lake that can be waded, about an islet. It rises towards the walls."""
    distance = np.hypot(x, z)
    lake = np.clip(np.minimum(distance - ISLET_RADIUS, LAKE_RADIUS + np.sin(3 * np.arctan2(x, z)) - distance) / 3, 0, 1)
    return np.asarray(np.clip(distance - 29, 0, None) ** 2 / 22 - lake)


def cave(random: np.random.Generator) -> Prop:
    """A floor, and a faceted dome that is seen from within and has a hole at its top."""
    outwards, angle, triangles = disc(15)
    x, z = (CAVE_RADIUS + 3) * outwards * np.array([np.sin(angle), np.cos(angle)])
    x, z = np.array([x, z]) + random.uniform(-0.6, 0.6, (2, len(x)))
    ground = np.stack([x, floor_height(x, z), z], axis=1)[triangles]
    moss = np.sin(ground[..., 0] / 3.1) * np.cos(ground[..., 2] / 3.7) / 3 + random.uniform(
        0.35, 0.55, (len(ground), 1)
    )
    floor = Shape(ground, gradient(("#54467e", "#6e5c98", "#4f7c9c", "#3ab89c"), moss))

    outwards, angle, triangles = disc(9)
    reach, tilt = random.uniform(0.9, 1.06, len(angle)), 0.54 * np.pi * outwards
    across = CAVE_RADIUS * reach * np.sin(tilt)
    points = np.stack([across * np.sin(angle), CAVE_HEIGHT * reach * np.cos(tilt), across * np.cos(angle)], axis=1)
    vault = points[triangles[outwards[triangles].min(axis=1) > 0, ::-1]]
    shade = 0.9 - vault[..., 1] / CAVE_HEIGHT * 0.7 + random.uniform(-0.4, 0.1, (len(vault), 1))
    dome = Shape(vault, gradient(STONE, shade))
    return Prop(Part(floor + dome))


def spire(random: np.random.Generator) -> Shape:
    """A stalagmite of height 1."""
    profile = [(0.2, -0.08), (0.11, 0.2), (0.085, 0.5), (0.04, 0.75), (0, 1)]
    return _faceted(roughen(lathe(profile, 5), 0.012, random).fade((*STONE[1:], "#e0d0f0")))


def crystals(colors: Sequence[str], random: np.random.Generator) -> Prop:
    """A cluster about 2 high."""
    shard = lathe([(0.16, -0.2), (0.27, 1.5), (0, 2.1)], 5).fade(colors)
    leaning = (
        shard.at(0, 0, 0.15, (random.uniform(20, 55), 0, 0), random.uniform(0.4, 0.75)).at(turn=(0, 72 * n, 0))
        for n in range(5)
    )
    return Prop(Part(_faceted(combine([shard, *leaning])), SHINE))


def mushroom(colors: Sequence[str]) -> Prop:
    """About 4 high, with gills and spots that shine."""
    stalk = lathe([(0.55, -0.3), (0.3, 0.7), (0.22, 2.4), (0.36, 3.3)], 6).fade(("#4a4690", "#d8d0ff"))
    gills = lathe([(0.3, 3.1), (1.9, 2.95)], 10).fade(colors[2:])
    cap = lathe([(1.9, 2.94), (2.0, 3.15), (1.55, 3.75), (0.7, 4.15), (0, 4.2)], 10).fade(colors[2::-1])
    gills, cap = (shape.only(np.ptp(shape.corners[..., 1], axis=1) > 0) for shape in (gills, cap))
    spots = combine(
        ball(0.15, 4, 2).at(0, y, z).at(turn=(0, 72 * n + 60 * z, 0))
        for n in range(5)
        for y, z in ((3.45, 1.7), (3.93, 1.05))
    )
    underside = Shape(gills.corners[:, ::-1], gills.colors[:, ::-1])
    return Prop(Part(stalk), Part(combine([_faceted(cap), gills, underside, spots.paint(colors[3])]), SHINE))


def heart() -> Prop:
    """A great crystal that turns over the islet, in a shaft of light, while shards circle it."""
    age = loop(48)
    bob, starts = 0.4 * np.sin(4 * np.pi * age), np.arange(7)[:, None] / 7
    core = _faceted(lathe([(0, -4), (2.1, -1), (1.8, 1.8), (0, 4.6)], 6).fade((ROSE[2], *AQUA[1:])))
    orbits = compose(track(y=7.5, pitch=16, yaw=-20), track(yaw=-360 * (age + starts)))
    shards = compose(orbits, track(y=0.5 * np.sin(6 * np.pi * (age + starts)), z=4.6))
    shaft = lathe([(6, 0), (5.2, 10), (4.5, 20), (3.8, CAVE_HEIGHT + 1)], 12)
    shaft = shaft.only(np.ptp(shaft.corners[..., 1], axis=1) > 0).fade(("#7fe0ff00", "#7fe0ff0a", "#c8f4ff28"))
    return Prop(
        Part(core, SHINE, track(y=7.5 + bob, yaw=360 * age)),
        Part(_faceted(gem().at(y=-0.8).fade(ROSE[1:])), SHINE, shards),
        Part(shaft, HAZE),
        lamps=[PropLight((0, 7.5, 0), "#55d8ff", 260, 34)],
        seconds=30,
    )


def jellyfish(colors: Sequence[str]) -> Prop:
    """Pulses, and drifts round a small circle."""
    age = loop(48)
    pulse = 2 * np.pi * 6 * age
    drift = track(1.6 * np.sin(2 * np.pi * age), np.sin(4 * np.pi * age) - 0.15 * np.cos(pulse), yaw=360 * age)
    bell = lathe([(0.62, 0), (0.7, 0.25), (0.45, 0.65), (0, 0.8)], 8).fade((colors[3], colors[2], colors[1]))
    arm = rod((0, 0, 0.4), (0.1, -0.9, 0.28), 0.035) + rod((0.1, -0.9, 0.28), (-0.1, -2, 0.42), 0.02)
    arms = combine(arm.at(turn=(0, 72 * n, 0), scale=(1, 1 - n % 2 / 4, 1)) for n in range(5)).fade(colors[:3])
    return Prop(
        Part(bell, SHINE, compose(drift, track(scale=1 + 0.12 * np.sin(pulse)))),
        Part(arms, SHINE, compose(drift, track(roll=7 * np.sin(pulse - 1)))),
        seconds=JELLYFISH_S,
    )


def glow_worms(random: np.random.Generator) -> Prop:
    """Points of light, as stars under the dome."""
    yaws, tilts = random.uniform(0, 2 * np.pi, 150), np.arccos(random.uniform(0.2, 0.97, 150))
    across, heights = 0.86 * CAVE_RADIUS * np.sin(tilts), 0.86 * CAVE_HEIGHT * np.cos(tilts)
    spots = np.stack([across * np.sin(yaws), heights, across * np.cos(yaws)], axis=1)
    worms = lathe([(0, -0.3), (0.12, 0)], 3).corners * random.uniform(0.6, 1.3, (150, 1, 1, 1)) + spots[:, None, None]
    return Prop(Part(Shape.of(worms), glow("#6fffe0", 3)))


def _faceted(shape: Shape) -> Shape:
    """With each face a little lighter or darker by the way that it looks, where little light shades it."""
    shade = 0.86 + 0.14 * np.sin(unit(area_vectors(shape.corners)) @ (4.0, 2.0, 2.5))
    return Shape(shape.corners, shape.colors * np.stack([shade, shade, shade, np.ones_like(shade)], axis=1)[:, None])
