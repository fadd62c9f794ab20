"""The models of the temple and its desert. Each stands on the origin and faces +z."""

import numpy as np

from ....shared.records import Array
from ...compiler.meshes.affine import compose
from ...compiler.meshes.shapes import Shape, ball, box, combine, gradient, lathe, prism, rod, stairs
from .islands import disc
from .landmarks import gem, sector
from .materials import BRASS, SOFT, WATER_METRES, glow, masonry, water
from .nature import roughen
from .palette import CORAL, GOLD
from .props import Part, Prop, loop, track

SAND = ("#d98c4a", "#eeb064", "#f8d288", "#ffe9b0")
CLIFF = ("#d9884f", "#b5533a", "#e09a62", "#c4603f", "#f0b67c")
FROND = ("#1f7a4c", "#4fae45", "#b5d84e")
LIMESTONE, SANDSTONE, LAPIS, TURQUOISE = "#fff1d6", "#eebb80", "#2456b8", "#1fbfb8"
SUNFIRE = glow("#ffc23d", 3.0)
DESERT_RADIUS, LEVEL_RADIUS = 260.0, 40.0
TIERS, TIER_HEIGHT, TIER_INSET, SUMMIT_HALF = 3, 3.0, 3.5, 6.0
STAIR_RUN, STAIR_WIDTH = 16.0, 6.0
POOL_WIDTH, POOL_LENGTH = 5.0, 16.0
RAY_S = 40.0


def dune_height(x: Array, z: Array) -> Array:
    """Level near the origin, and then ridges that grow with distance."""
    distance = np.hypot(x, z)
    ridges = 1 - np.abs(np.sin((x + 0.5 * z) / 19 + 0.9 * np.sin(z / 23)))
    return np.asarray(np.clip((distance - LEVEL_RADIUS) / 28, 0, 1) * (0.5 + ridges * (6 + distance / 30)))


def dunes() -> Prop:
    outwards, angle, triangles = disc(20)
    x, z = DESERT_RADIUS * (0.35 * outwards + 0.65 * outwards**3) * np.array([np.sin(angle), np.cos(angle)])
    corners = np.stack([x, dune_height(x, z), z], axis=1)[triangles]
    x, y, z = np.moveaxis(corners, -1, 0)
    return Prop(Part(Shape(corners, gradient(SAND, 0.45 + y / 22 + np.sin(x / 5 + np.sin(z / 7)) / 7))))


def ziggurat() -> Prop:
    """Tiers with a frieze each, and one stair to a summit whose middle is over the origin."""
    walls, friezes, top = [], [], TIERS * TIER_HEIGHT
    for tier in range(TIERS):
        half, base = SUMMIT_HALF + (TIERS - 1 - tier) * TIER_INSET, tier * TIER_HEIGHT
        eave = base + TIER_HEIGHT
        walls.append(_square([(half + 0.6, base - 0.2), (half - 0.2, eave - 0.3)]).fade((SANDSTONE, LIMESTONE)))
        walls.append(_square([(half - 0.2, eave - 0.35), (half + 0.15, eave)]).paint(LIMESTONE))
        friezes.append(_square([(half + 0.14, eave - 1.15), (half - 0.02, eave - 0.55)]).paint(LAPIS))
        if tier < TIERS - 1:
            friezes += [obelisk().at(half - 1.3, eave, z * (half - 1.3), scale=0.42).paired() for z in (-1, 1)]
    foot = SUMMIT_HALF + STAIR_RUN
    flight = stairs(30).at(0, -0.01, foot - STAIR_RUN / 2, (0, 180, 0), (STAIR_WIDTH, top, STAIR_RUN))
    heights = flight.corners[..., 1]
    is_riser, is_odd = np.ptp(heights, axis=1) > 0, np.rint(heights.max(axis=1) * 30 / top) % 2 == 1
    stringer = prism([(0, 0), (STAIR_RUN + 1, 0), (STAIR_RUN + 1, 0.7), (1, top + 0.6), (0, top + 0.6)], 0.9)
    stringers = stringer.at(STAIR_WIDTH / 2 + 0.45, 0, SUMMIT_HALF - 1, (0, -90, 0)).paired()
    horn = sector(5.6, 6.6, 262, 196, 12, 1.1).at(0, top + 11.5, -3.4, (90, 0, 0))
    piers = prism([(2.6, 0), (4.8, 0), (4.3, 7.3), (3.1, 6.1)], 1.5).at(0, top, -4).paired()
    return Prop(
        Part(combine([*walls, piers.paint(LIMESTONE)]), masonry()),
        Part(
            combine(
                [
                    *friezes,
                    flight.paint(LIMESTONE).paint(SANDSTONE, is_riser & is_odd),
                    stringers.paint(TURQUOISE),
                    horn.paint(LAPIS),
                ]
            )
        ),
    )


def sun() -> Prop:
    """A fiery globe, about which a crown of rays and two rings turn."""
    turn = 360 * loop(32)
    ray = prism([(-0.42, 2.7), (0, 2.35), (0.42, 2.7), (0, 5.1)], 0.2)
    crown = combine(ray.at(turn=(0, 0, 22.5 * n), scale=1 - n % 2 / 5) for n in range(16))
    rings = [track(yaw=way * turn, pitch=70, scale=size) for way, size in ((1, 2.15), (-2, 1.85))]
    return Prop(
        Part(ball(1.5, 12, 6), SUNFIRE, track(yaw=turn)),
        Part(crown.paint(GOLD), tracks=track(roll=turn / 4)),
        Part(sector(0.92, 1, 0, 360, 16, 0.08), BRASS, np.array(rings)),
        seconds=12,
    )


def column(height: float = 6.0) -> Shape:
    """With a capital like a lotus."""
    shaft = lathe([(0.62, 0.4), (0.48, height - 1.3)], 8).fade((SANDSTONE, LIMESTONE))
    band = lathe([(0.55, height - 1.6), (0.55, height - 1.25)], 8).paint(CORAL)
    capital = lathe([(0.48, height - 1.25), (0.62, height - 0.7), (1.0, height - 0.3)], 8).fade((LAPIS, TURQUOISE))
    slabs = box(1.6, 0.6, 1.6).at(y=-0.2) + box(1.3, 0.3, 1.3).at(y=height - 0.3)
    return combine([shaft, band, capital, slabs.paint(LIMESTONE)])


def obelisk() -> Shape:
    shaft = _square([(0.8, 1), (0.5, 9)]).fade(("#d9704f", "#f3a878"))
    return _square([(1.25, -0.2), (1.1, 1)]).paint(LIMESTONE) + shaft + _square([(0.52, 9), (0, 10.2)]).paint(GOLD)


def guardian() -> Shape:
    """A seated jackal on a plinth."""
    haunch = ball(0.8, 5, 3).at(0.6, 0.6, -0.7, scale=(0.7, 1, 1.2))
    leg = lathe([(0.2, 0), (0.28, 2.1)], 4).at(0.42, 0, 0.85) + box(0.42, 0.25, 0.8).at(0.42, 0, 1.1)
    ear = lathe([(0.3, 0), (0, 1.2)], 3).at(0.32, 4.15, 0.45, (0, 0, -8))
    trunk = lathe([(0.95, 0), (0.85, 2.1), (0.45, 3.0), (0.4, 3.9)], 6).at(0, 0.1, -0.6, (18, 0, 0))
    head = ball(0.58, 6, 3).at(0, 3.9, 0.65) + lathe([(0.42, 0), (0.14, 1.25)], 4).at(0, 3.85, 0.85, (98, 0, 0))
    collar = lathe([(0.92, 2.2), (0.5, 3.05)], 6).at(0, 0.1, -0.57, (18, 0, 0), 1.04).paint(GOLD)
    body = ((haunch + leg + ear).paired() + trunk + head).fade(("#1c2350", "#33408a")) + collar
    return body.at(y=1.2) + box(2.4, 1.4, 3.8).at(y=-0.2).paint(LIMESTONE)


def mosaic() -> Shape:
    """A sun in a blue sky, to lie on a floor."""
    ray = prism([(-0.3, 0.9), (0.3, 0.9), (0, 2.7)], 0.01).at(y=0.02, turn=(90, 0, 0))
    rays = combine(ray.at(turn=(0, 30 * n, 0), scale=(1, 1, 1 - n % 2 / 6)) for n in range(12)).paint(GOLD)
    rounds = (
        lathe([(radius, height - 0.001), (0, height)], 24).paint(color)
        for radius, height, color in ((3.3, 0.008, TURQUOISE), (2.9, 0.014, LAPIS), (0.95, 0.03, CORAL))
    )
    return combine([rays, *rounds])


def basin() -> Prop:
    """The kerb of a pool that is long in z. It hides the ends of the sliding water."""
    side = box(0.6, 0.55, POOL_LENGTH).at(POOL_WIDTH / 2, -0.2)
    ends = combine(box(POOL_WIDTH + 0.6, 0.55, 1).at(0, -0.2, z * (POOL_LENGTH + 1) / 2) for z in (-1, 1))
    return Prop(Part((side.paired() + ends).paint(LIMESTONE), masonry()))


def ripples() -> Prop:
    sheet = box(POOL_WIDTH, 0.02, POOL_LENGTH + 0.9).at(y=0.2)
    sway = track(z=WATER_METRES / 10 * np.sin(2 * np.pi * loop(12)))
    return Prop(Part(sheet.only(sheet.corners[..., 1].min(axis=1) > 0.21), water(), sway), seconds=6)


def palm() -> Shape:
    spine = [(0.035 * y * y, y, 0.0) for y in np.linspace(0, 6.4, 5)]
    trunk = combine(
        lathe([(0.2, -0.3), (0.3, 1.7)], 5).at(x, y, 0, (0, 0, -3 - 4 * y), 1 - y / 25).fade(("#7a4f35", "#c08d58"))
        for x, y, _ in spine[:-1]
    )
    root, tip, ridge, left, right = (0, 0, 0), (0, -0.7, 3.3), (0, 0.75, 1.5), (-0.6, 0.35, 1.6), (0.6, 0.35, 1.6)
    top = np.array([root, left, ridge, root, ridge, right, ridge, left, tip, ridge, tip, right]).reshape(-1, 3, 3)
    frond = Shape.of(np.concatenate([top, top[:, ::-1] - (0, 0.03, 0)])).fade(FROND)
    return trunk + combine(frond.at(*spine[-1], (18 - 32 * (n % 2), 40 * n, 0), 1 - n % 2 / 6) for n in range(9))


def agave() -> Shape:
    leaf = lathe([(0.13, 0), (0, 1.1)], 3)
    return combine(leaf.at(turn=(8 + 8 * n, 137 * n, 0)) for n in range(8)).fade(("#1f7a6a", "#8fd48a"))


def mesa(random: np.random.Generator) -> Shape:
    profile = [(1.7, -0.2), (1.1, 0.35), (0.95, 0.6), (1.0, 0.8), (0.85, 1.05), (0.9, 1.25), (0.75, 1.35)]
    return roughen(lathe(profile, 7), 0.07, random).fade(CLIFF)


def pyramid() -> Shape:
    body = _square([(1, -0.1), (0.16, 0.92)]).fade(("#e8a060", "#ffe2b0"))
    return body + _square([(0.16, 0.92), (0, 1.12)]).paint(GOLD)


def banner() -> Prop:
    """A pole from whose yard a long cloth sways."""
    gust, hinge, parts = 2 * np.pi * loop(12), track(y=6.6, z=0.12), []
    for index, color in enumerate((CORAL, CORAL, GOLD)):
        hinge = compose(hinge, track(y=-1.2 * (index > 0), pitch=-5 - (3 + 5 * index) * np.sin(gust - 1.2 * index)))
        hem = [(0, -0.8)] if color == GOLD else [(-0.55, -1.2), (0.55, -1.2)]
        parts.append(Part(prism([(0.55, 0), (-0.55, 0), *hem], 0.02).paint(color), tracks=hinge))
    pole = rod((0, 0, 0), (0, 7, 0), 0.08) + rod((-0.7, 6.6, 0.1), (0.7, 6.6, 0.1), 0.06) + gem().at(y=6.9, scale=0.4)
    return Prop(Part(pole.paint(GOLD)), *parts, seconds=2.6)


def ray() -> Prop:
    """A manta that circles the origin through the air."""
    age = loop(96)
    beat = 2 * np.pi * 8 * age
    flight = compose(track(yaw=360 * age), track(y=0.4 * np.cos(beat), z=17, yaw=90, roll=-20))
    skin = ("#fff6e0", TURQUOISE, LAPIS)
    body = ball(1, 6, 4).at(scale=(0.9, 0.36, 1.9)) + lathe([(0.14, 0), (0, 3.6)], 3).at(z=-1.6, turn=(-90, 0, 0))
    inner = prism([(0, -1.5), (1.5, -0.6), (1.5, 0.9), (0, 1.6)], 0.16).at(turn=(90, 0, 0)).paint(TURQUOISE)
    outer = prism([(0, -0.6), (2.0, -0.9), (0, 0.9)], 0.1).at(turn=(90, 0, 0)).paint(LAPIS)
    parts = [Part(body.fade(skin), SOFT, flight)]
    for side in (-1, 1):
        shoulder = compose(flight, track(0.4 * side, roll=16 * side * np.sin(beat)))
        wrist = compose(shoulder, track(1.5 * side, roll=24 * side * np.sin(beat - 1)))
        parts += [Part(part.at(scale=(side, 1, 1)), tracks=path) for part, path in ((inner, shoulder), (outer, wrist))]
    return Prop(*parts, seconds=RAY_S)


def _square(profile: list[tuple[float, float]]) -> Shape:
    """As `lathe`, from half widths."""
    return lathe([(half * np.sqrt(2), height) for half, height in profile], 4)
