"""The isles' towers, monuments, bridges and rides. Each stands on the origin and faces +z."""

import math

import numpy as np

from ...compiler.meshes.shapes import Shape, ball, box, combine, lathe, loft, panel, prism, rod, stairs
from .materials import BRASS, GLASS, HAZE, cobbles, masonry, shingles, water
from .nature import great_tree
from .palette import (
    AMBER,
    CORAL,
    CRYSTAL,
    CRYSTAL_LIGHT,
    DARK_WOOD,
    FLAME,
    GOLD,
    IRON,
    LAMPLIGHT,
    PALE_WOOD,
    PLASTER,
    STONE,
    TEAL,
    WOOD,
)
from .props import Part, Prop, PropLight, loop, track
from .village import paper_lantern

GALLERY_HEIGHT, TOWER_STEPS, BEAM_HEIGHT = 12.0, 48, 16.5
TERRACE_RADIUS, TERRACE_HEIGHT, TERRACE_RUN = 7.2, 5.0, 8.0
COMPASS = 6.1  # From the terrace's middle towards its stair, where the first player arrives.
HUB = (0.0, 9.3, 2.9)  # Of the windmill's sails.


def terrace() -> Prop:
    """A bastion whose balustrade opens on a stair."""
    rim, top = TERRACE_RADIUS, TERRACE_HEIGHT
    tower = lathe([(3, -7), (rim + 0.6, -1), (rim, top - 0.5), (rim + 0.25, top - 0.4), (rim + 0.25, top - 0.02)], 20)
    flight = stairs(20).at(0, -0.02, rim + TERRACE_RUN / 2 - 0.4, (0, 180, 0), (6.0, top, TERRACE_RUN))
    stringer = prism([(0, 0), (TERRACE_RUN + 0.4, 0), (TERRACE_RUN + 0.4, 0.5), (0, top + 0.35)], 0.5)
    stringers = stringer.at(3.2, 0, rim - 0.7, (0, -90, 0)).paired()
    rail = sector(rim - 0.3, rim + 0.05, 33, 294, 18, 0.14).at(y=top + 0.8)
    baluster = loft(
        np.array(
            [
                [(x * r, y, rim - 0.12 + z * r) for x, z in ((0, 1), (1, 0), (0, -1), (-1, 0))]
                for y, r in ((0, 0.11), (0.7, 0.06))
            ]
        )
    )
    balusters = combine(baluster.at(y=top, turn=(0, yaw, 0)) for yaw in np.linspace(38, 322, 62))
    point = prism([(0, 0), (0.2, 0.22), (0, 0.9), (-0.2, 0.22)], 0.02).at(turn=(90, 0, 0))
    star = combine(point.at(turn=(0, 45 * n, 0), scale=(1, 1 - n % 2 / 3, 1 - n % 2 / 3)) for n in range(8))
    compass = (star + sector(0.95, 1.03, 0, 360, 24, 0.02).at(y=0.01)).at(0, top + 0.01, COMPASS)
    enamel = lathe([(0.97, 0.006), (0, 0.007)], 24).at(0, top, COMPASS).paint("#1f7f9c")
    return Prop(
        Part(compass, BRASS),
        Part((tower + stringers).fade(("#a898c0", PLASTER), -3, top), masonry()),
        Part(lathe([(rim, top - 0.1), (rim, top)], 20), cobbles()),
        Part((rail + balusters + flight).paint(STONE) + enamel),
        lamps=[PropLight((0, top + 3.5, 1), LAMPLIGHT, 34, 9)],  # So that a new player sees their own colours.
    )


def fountain() -> Prop:
    basin = sector(3.0, 3.5, 0, 360, 16, 0.6).at(y=0.55)
    pedestal = lathe([(1.0, 0), (0.45, 0.7), (0.4, 1.3), (1.35, 1.75), (1.35, 1.9)], 10).paint("#8f9ab8")
    return Prop(Part(basin.paint(STONE), masonry()), Part(pedestal))


def orrery() -> Prop:
    """What moves on the fountain: its water, and brass rings that turn about a crystal in a glass globe."""
    turn = 360 * loop(48)
    ring = sector(0.93, 1, 0, 360, 20, 0.12).at(y=0.06)
    rings = [
        track(y=3.6, yaw=turn * way, pitch=tilt, roll=turn * roll, scale=size)
        for way, tilt, roll, size in ((1, 65, 0, 1.65), (-1, 30, 1, 1.42), (2, 90, 0, 1.2))
    ]
    jet = lathe([(2.3, 0.36), (2.05, 1.2), (1.65, 1.8), (1.3, 1.92)], 32).fade(("#e8fbff30", "#bff2ff90"))
    x, _, z = jet.corners.mean(axis=1).T
    pours = (
        (np.rint(np.arctan2(x, z) * 16 / np.pi) % 4 == 0)
        & (np.hypot(x, z) > 1.4)
        & (np.ptp(jet.corners[..., 1], axis=1) > 0)
    )
    return Prop(
        Part(jet.only(pours), HAZE, track(yaw=turn)),
        Part(lathe([(3.1, 0.36), (0, 0.37)], 16), water(), track(yaw=turn)),
        Part(ring, BRASS, np.array(rings)),
        Part(ball(0.95, 14, 8).at(y=3.6), GLASS),
        Part(gem().at(y=-0.7, scale=0.85), CRYSTAL, track(y=3.6, yaw=-turn)),
        lamps=[PropLight((0, 3.9, 0), CRYSTAL_LIGHT, 26, 10)],
        seconds=24,
    )


def shrine() -> Prop:
    steps = lathe([(2.2, -0.3), (2.2, 0.25), (1.5, 0.25), (1.5, 0.5)], 8).paint(STONE)
    shards = combine(gem().at(0, 0.3, 0.5, (28, 0, 0), 0.9).at(turn=(0, yaw, 0)) for yaw in (20, 140, 260))
    return Prop(
        Part(steps, masonry()),
        Part(gem().at(y=1.3, scale=2) + shards, CRYSTAL),
        lamps=[PropLight((0, 2.5, 0), CRYSTAL_LIGHT, 25, 9)],
    )


def lantern_tree(random: np.random.Generator) -> Prop:
    tree, boughs = great_tree(random)
    knots = [(x * reach, y - drop, z * reach) for x, y, z in boughs[:8] for reach, drop in ((1.2, 2.9), (0.7, 3.9))]
    cords = combine(rod(knot, np.add(knot, (0, 2.5, 0)), 0.03) for knot in knots).paint(IRON)
    lanterns = combine(paper_lantern().at(*knot, scale=1.9) for knot in knots)
    lamps = [PropLight((x, 5.5, 3.5), LAMPLIGHT, 45, 13) for x in (-4, 4)]
    return Prop(Part(tree + cords), Part(lanterns, AMBER), lamps=lamps)


def lighthouse() -> Prop:
    bands = combine(
        lathe([(2.9 - 0.1 * band, 2.5 * band), (2.8 - 0.1 * band, 2.5 * band + 2.5)], 12).paint(
            (PLASTER, CORAL)[band % 2]
        )
        for band in range(6)
    )
    # The stair winds once round, and its last quarter is open to the sky; the gallery covers the other side.
    sweep = 400 / TOWER_STEPS
    rise = GALLERY_HEIGHT / TOWER_STEPS
    tread = sector(2.2, 4.7, 0, sweep, 1, 0.55)
    stair = combine(
        tread.at(y=(step + 1) * rise, turn=(0, step * sweep, 0)).paint((WOOD, PALE_WOOD)[step % 2])
        for step in range(TOWER_STEPS)
    )
    gallery = sector(2.2, 4.7, 400, 240, 12, 0.35).at(y=GALLERY_HEIGHT).paint(STONE)
    rail = sector(4.55, 4.7, 400, 240, 12, 0.1).at(y=GALLERY_HEIGHT + 1)
    post = rod((0, GALLERY_HEIGHT, 4.62), (0, GALLERY_HEIGHT + 1, 4.62), 0.06)
    posts = combine(post.at(turn=(0, 40 + 20 * index, 0)) for index in range(13))
    cornice = lathe([(2.3, 14.8), (2.8, 15.2), (2.8, 15.4)], 12)
    bars = combine(rod((0, 15.4, 1.7), (0, 17.6, 1.7), 0.1).at(turn=(0, 45 * index, 0)) for index in range(8))
    roof = lathe([(2.4, 17.5), (0.9, 18.9), (0.08, 19.6), (0.05, 21.3)], 8).paint(TEAL)
    windows = combine(
        panel(0.6, 1.1).at(0, y, 2.86 - 0.04 * y).at(turn=(0, yaw, 0))
        for y, yaw in ((3.2, 30), (5.7, 0), (8.2, 60), (13.1, 30), (8.2, 180), (3.2, 240))
    )
    return Prop(
        Part(bands, masonry()),
        Part(combine([stair, gallery, combine([rail, posts, cornice, bars]).paint(IRON), roof])),
        Part(ball(1.05, 8, 4).at(y=BEAM_HEIGHT) + windows, FLAME),
        lamps=[PropLight((0, BEAM_HEIGHT, 0), LAMPLIGHT, 40, 10), PropLight((5, 7, 6), LAMPLIGHT, 80, 14)],
    )


def beam() -> Prop:
    """Two shafts of light that sweep round."""
    shaft = lathe([(0.6, 1), (1.5, 13), (2.4, 25), (3.3, 37)], 8).fade(
        ("#ffe6a8a0", "#ffd28a30", "#ffc88010", "#ffc08000")
    )
    shaft = shaft.only(np.ptp(shaft.corners[..., 1], axis=1) > 0).at(turn=(0, 0, 90))  # Without its ends.
    return Prop(Part(shaft.paired(), HAZE, track(yaw=360 * loop(36))), seconds=20)


def windmill() -> Prop:
    tower = lathe([(3.1, -1.5), (2.9, 1.5), (2.0, 8.6)], 8).fade((STONE, PLASTER))
    cap = lathe([(2.7, 8.4), (2.1, 10.2), (0, 12)], 8).paint(CORAL)
    porch = panel(1.3, 2.2).at(0, 0, 2.8, (-3, 0, 0)).paint(TEAL)
    axle = rod((0, HUB[1], 0), HUB, 0.25).paint(DARK_WOOD)
    windows = combine(panel(0.7, 1).at(0, 4.4, 2.38, (-6.7, 0, 0)).at(turn=(0, yaw, 0)) for yaw in range(-45, 315, 90))
    return Prop(
        Part(tower, masonry()),
        Part(cap, shingles()),
        Part(porch + axle),
        Part(windows + paper_lantern().at(0, 3.1, 3), AMBER),
        lamps=[PropLight((0, 3, 4.6), LAMPLIGHT, 22, 10)],
    )


def sails() -> Prop:
    cloth = combine(box(1.5, 0.95, 0.05).at(0.85, 1.4 + 1.05 * n).paint((PLASTER, CORAL)[n == 4]) for n in range(5))
    sail = cloth.at(turn=(0, 12, 0)) + box(0.2, 6.8, 0.2).paint(DARK_WOOD)
    cross = combine(sail.at(turn=(0, 0, 90 * index)) for index in range(4))
    return Prop(Part(cross, tracks=track(*HUB, roll=20 - 90 * loop(12))), seconds=3.5)


def arch() -> Prop:
    """A vermilion gate with a lantern."""
    pillars = lathe([(0.26, 0), (0.2, 4.1)], 6).at(2.0).paired() + box(4.9, 0.26, 0.24).at(y=3.2)
    lintel = prism([(0, 4.0), (2.0, 4.03), (2.9, 4.3), (3.0, 4.6), (2.0, 4.38), (0, 4.33)], 0.5).paired()
    return Prop(
        Part(pillars.paint(CORAL) + lintel.paint(IRON)),
        Part(paper_lantern().at(y=3.2, scale=1.4), AMBER),
        lamps=[PropLight((0, 2.5, 0.8), LAMPLIGHT, 8, 6)],
    )


def bridge(length: float) -> Prop:
    """Arched planks along z, centred on the origin."""
    planks, parts, lights = round(length / 0.7), [], []
    along = np.linspace(-1, 1, planks + 1)
    rail = np.stack([np.full_like(along, 1.45), 1.2 * (1 - along**2) + 1, along * length / 2], axis=1)
    for index, (x, y, z) in enumerate(rail):
        pitch = math.degrees(math.atan(4.8 * along[index] / length))
        parts.append(box(3, 0.14, 0.72).at(0, y - 1.08, z, (pitch, 0, 0)).paint((WOOD, PALE_WOOD)[index % 2]))
        if index % 4 == 0:
            parts.append(rod((x, y - 1.2, z), (x, y + 0.2, z), 0.11).paired().paint(CORAL))
            lights.append(ball(0.17, 4, 2).at(x, y + 0.35, z).paired())
    parts += [rod(start, end, 0.07).paired().paint(CORAL) for start, end in zip(rail[:-2:2], rail[2::2], strict=True)]
    return Prop(Part(combine(parts)), Part(combine(lights), AMBER))


def deck(width: float, depth: float) -> Shape:
    """Planks whose top is at the origin."""
    count = round(depth / 0.5)
    plank = box(width, 0.25, depth / count)
    return combine(
        plank.at(0, -0.25, (index + 0.5) * depth / count - depth / 2).paint((WOOD, PALE_WOOD)[index % 2])
        for index in range(count)
    )


def envelope(stripes: str) -> Shape:
    """Of a balloon, with its mouth at the origin."""
    shape = lathe([(0.9, 0), (2.4, 1.9), (3.1, 3.5), (2.9, 5), (1.8, 6.2), (0, 6.6)], 12)
    x, _, z = shape.corners.mean(axis=1).T
    return shape.paint(PLASTER).paint(stripes, np.rint(np.arctan2(x, z) * 6 / np.pi) % 2 == 0)


def ferry() -> Prop:
    """A raft under a balloon."""
    rope = rod((1.65, 0, 1.65), (1.65, 6, 1.65), 0.04).paint(DARK_WOOD)
    ropes = combine(rope.at(turn=(0, 90 * index, 0)) for index in range(4))
    hull = lathe([(1.2, -1), (2.45, -0.25)], 4).paint(TEAL)
    return Prop(
        Part(combine([deck(3.6, 3.6), ropes, envelope(GOLD).at(y=4.3), hull])),
        Part(gem().at(y=3.4, scale=0.6), FLAME),
        lamps=[PropLight((0, 3, 0), LAMPLIGHT, 16, 8)],
    )


def lift() -> Prop:
    return Prop(
        Part(lathe([(1.3, -0.4), (1.8, -0.15), (1.8, 0)], 8), BRASS),
        Part(lathe([(1.3, 0), (1.3, 0.02)], 8).paint(TEAL)),
        Part(gem().at(y=-1.4, scale=0.8), CRYSTAL),
    )


def gem() -> Shape:
    return lathe([(0, 0), (0.42, 0.6), (0.36, 1.1), (0, 1.6)], 5)


def sector(inner: float, outer: float, start: float, sweep: float, segments: int, thickness: float) -> Shape:
    """A closed piece of a ring about y, whose top is at the origin. Angles are yaws, in degrees."""
    section = np.array([(inner, 0), (inner, -thickness), (outer, -thickness), (outer, 0)])[::-1]
    angles = np.radians(np.linspace(start, start + sweep, segments + 1))[:, None]
    radii, heights = section.T
    rings = np.stack(np.broadcast_arrays(radii * np.sin(angles), heights, radii * np.cos(angles)), axis=-1)
    hubs = np.broadcast_to(rings[:, :1], rings.shape)
    return loft(np.concatenate([hubs[:1], rings, hubs[-1:]]))
