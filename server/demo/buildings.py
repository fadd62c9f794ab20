"""What was built on the islands. Each stands on the origin and faces +z."""

import math

import numpy as np

from ...shared.content.model import Material, TextureUse
from ...shared.content.units import seal
from ..compiler.asset import Asset
from ..compiler.shapes import Shape, ball, box, combine, lathe, loft, prism, rigid_model
from ..compiler.textures import make_texture
from .islands import gradient
from .nature import pennant

PLASTER, STONE, CORAL, TEAL = "#f7eedb", "#d9c7a8", "#e0553f", "#2f9a9a"
WOOD, DARK_WOOD, IRON, GOLD = "#c08a55", "#7a5238", "#3c4257", "#ffc94d"
GLOW = Material(color=(0.3, 0.2, 0.1, 1.0), emissive=(1.0, 0.72, 0.28))
CRYSTAL = Material(color=(0.1, 0.6, 0.7, 1.0), emissive=(0.05, 0.45, 0.55), roughness=0.25)
WATER = Material(color=(0.05, 0.42, 0.6, 1.0), roughness=0.15)
TILES, TILE_PIXELS, TILE_METRES = 8, 32, 0.9
GALLERY_HEIGHT, TOWER_STEPS = 12.0, 48
DOOR_WIDTH, DOOR_HEIGHT, COTTAGE_DEPTH = 1.5, 2.4, 5.0


def painted(name: str, shape: Shape, *extras: tuple[Shape, Material]) -> Asset:
    """A model of a matte shape, and of any parts that have a material of their own."""
    return Asset(rigid_model(name, shape.geometry(), *(extra.geometry(material) for extra, material in extras)))


def paving(shape: Shape, random: np.random.Generator) -> Asset:
    """The shape under a repeating pattern of flagstones."""
    y, x = np.mgrid[: TILES * TILE_PIXELS, : TILES * TILE_PIXELS]
    x = (x + y // TILE_PIXELS % 2 * TILE_PIXELS // 2) % (TILES * TILE_PIXELS)
    shades = random.uniform(0, 1, (TILES, TILES))[y // TILE_PIXELS, x // TILE_PIXELS]
    colors = gradient(("#d8a983", "#e3c9a0", "#ead7b4", "#f1e3c6"), shades.ravel()).reshape(*x.shape, 3)
    from_joint = np.minimum(*(np.minimum(axis % TILE_PIXELS, -axis % TILE_PIXELS) for axis in (x, y)))
    colors *= np.interp(from_joint, (0, 1, 3), (0.68, 0.9, 1))[..., None]
    ref, data = seal(make_texture(np.dstack([colors, np.full(x.shape, 255)]).astype(np.uint8)))
    uvs = shape.corners.reshape(-1, 3)[:, ::2] / (TILES * TILE_METRES)
    geometry = shape.geometry(Material(texture=TextureUse(ref.digest), roughness=0.85), uvs=uvs)
    return Asset(rigid_model("paving", geometry), {ref.digest: (ref, data)})


def fountain() -> Asset:
    basin = lathe([(2.3, 0), (2.3, 0.5), (1.95, 0.5), (1.95, 0.1)], 12).paint(STONE)
    pedestal = lathe([(0.55, 0), (0.3, 0.7), (0.3, 1.0), (0.85, 1.3), (0.85, 1.4)], 8).paint(PLASTER)
    return painted("fountain", basin + pedestal, (lathe([(2, 0.1), (2, 0.33)], 12), WATER), (_gem().at(y=1.7), CRYSTAL))


def shrine() -> Asset:
    steps = lathe([(2.2, -0.3), (2.2, 0.25), (1.5, 0.25), (1.5, 0.5)], 8).paint(STONE)
    return painted("shrine", steps, (_gem().at(y=1.1, scale=1.7), CRYSTAL))


def lighthouse() -> Asset:
    bands = combine(
        lathe([(2.9 - 0.1 * band, 2.5 * band), (2.8 - 0.1 * band, 2.5 * band + 2.5)], 14).paint(
            (PLASTER, CORAL)[band % 2]
        )
        for band in range(6)
    )
    # The stair winds once round, and its last quarter is open to the sky; the gallery covers the other side.
    sweep = 400 / TOWER_STEPS
    rise = GALLERY_HEIGHT / TOWER_STEPS
    stair = combine(
        _sector(2.2, 4.7, step * sweep, sweep, 1, 0.55).at(y=(step + 1) * rise).paint((WOOD, "#cf9a62")[step % 2])
        for step in range(TOWER_STEPS)
    )
    gallery = _sector(2.2, 4.7, 400, 240, 12, 0.35).at(y=GALLERY_HEIGHT).paint(STONE)
    rail = _sector(4.55, 4.7, 400, 240, 12, 0.1).at(y=GALLERY_HEIGHT + 1).paint(IRON)
    post = box(0.1, 1, 0.1).at(z=4.62).paint(IRON)
    posts = combine(post.at(y=GALLERY_HEIGHT, turn=(0, 40 + 20 * index, 0)) for index in range(13))
    cornice = lathe([(2.3, 14.8), (2.8, 15.2), (2.8, 15.4)], 14).paint(IRON)
    bars = combine(box(0.16, 2.2, 0.16).at(0, 15.4, 1.6).at(turn=(0, 45 * index, 0)) for index in range(8)).paint(IRON)
    roof = lathe([(2.4, 17.5), (0.9, 18.9), (0.08, 19.6), (0.05, 21.3)], 8).paint(TEAL)
    flag = pennant().at(y=20.6).paint(GOLD)
    lamp = lathe([(1.5, 15.4), (1.5, 17.5)], 8)
    return painted("lighthouse", combine([bands, stair, gallery, rail, posts, cornice, bars, roof, flag]), (lamp, GLOW))


def cottage() -> Asset:
    front, flank = COTTAGE_DEPTH / 2, 3 - DOOR_WIDTH / 2
    walls = combine(
        [
            box(flank, 3, 0.3).at(3 - flank / 2, 0, front).paired(),
            box(DOOR_WIDTH, 3 - DOOR_HEIGHT, 0.3).at(0, DOOR_HEIGHT, front),
            box(0.3, 3, COTTAGE_DEPTH - 0.3).at(2.85).paired(),
            box(6, 3, 0.3).at(z=-front),
            prism([(-3, 3), (3, 3), (0, 5.2)], COTTAGE_DEPTH + 0.3),
        ]
    ).paint(PLASTER)
    roof = prism([(0, 5.2), (3.6, 2.56), (3.7, 2.85), (0, 5.56)], COTTAGE_DEPTH + 1.2).paired().paint(CORAL)
    posts = combine(box(0.3, 3, 0.4).at(2.9, 0, z) for z in (front, -front)).paired()
    timber = (posts + box(6.1, 0.22, COTTAGE_DEPTH + 0.42).at(y=2.92)).paint(DARK_WOOD)
    shutters = combine(box(0.28, 0.9, 0.06).at(x, 1.2, front + 0.18) for x in (1.3, 2.3)).paired().paint(TEAL)
    chimney = box(0.8, 2.4, 0.8).at(1.6, 3.6, -1).paint(STONE)
    floor = box(5.6, 0.06, COTTAGE_DEPTH).paint(WOOD)
    panes = box(0.7, 0.8, 0.36).at(1.8, 1.25, front).paired() + ball(0.4, 8, 2).at(
        0, 3.9, front + 0.15, (90, 0, 0), (1, 0.1, 1)
    )
    return painted("cottage", combine([walls, roof, timber, shutters, chimney, floor]), (panes, GLOW))


def door() -> Asset:
    """Hinged on the origin."""
    leaf = box(DOOR_WIDTH - 0.04, DOOR_HEIGHT - 0.1, 0.1).at(DOOR_WIDTH / 2, 0.08).paint(TEAL)
    return painted("door", leaf + ball(0.07, 6, 3).at(DOOR_WIDTH - 0.2, 1.1, scale=(1, 1, 2)).paint(GOLD))


def arch() -> Asset:
    pillar = (box(0.7, 2.9, 0.7) + box(0.95, 0.4, 0.95) + box(0.95, 0.25, 0.95).at(y=2.8)).at(2.2).paired()
    stones = combine(
        _sector(1.85, 2.55 + 0.2 * (index == 4), 20 * index - 90, 20, 1, 0.7).paint(CORAL if index == 4 else PLASTER)
        for index in range(9)
    )
    return painted("arch", pillar.paint(STONE) + stones.at(0, 3.05, -0.35, turn=(-90, 0, 0)))


def bridge(length: float) -> Asset:
    """Arched planks along z, centred on the origin."""
    planks, pieces = round(length / 0.7), []
    for index in range(planks + 1):
        along = index / planks * 2 - 1
        x, y, z = 0.0, 1.2 * (1 - along**2), along * length / 2
        pitch = math.degrees(math.atan(4.8 * along / length))
        pieces.append(box(3, 0.14, 0.72).at(x, y - 0.08, z, (pitch, 0, 0)).paint((WOOD, "#cf9a62")[index % 2]))
        pieces.append(box(0.1, 0.1, 0.76).at(1.45, y + 0.95, z, (pitch, 0, 0)).paired().paint(CORAL))
        if index % 3 == 0:
            pieces.append(box(0.16, 1.4, 0.16).at(1.45, y - 0.2, z).paired().paint(DARK_WOOD))
    return painted("bridge", combine(pieces))


def deck(width: float, depth: float) -> Shape:
    """Planks whose top is at the origin."""
    count = round(depth / 0.5)
    plank = box(width, 0.25, depth / count)
    return combine(
        plank.at(0, -0.25, (index + 0.5) * depth / count - depth / 2).paint((WOOD, "#cf9a62")[index % 2])
        for index in range(count)
    )


def ferry() -> Asset:
    """A raft under a balloon."""
    rope = box(0.07, 4.3, 0.07).at(1.65, 0, 1.65, turn=(0, 45, 0)).paint(DARK_WOOD)
    ropes = combine(rope.at(turn=(0, 90 * index, 0)) for index in range(4))
    hoop = box(3.5, 0.15, 3.5).at(y=4.2).paint(DARK_WOOD)
    envelope = lathe([(0.9, 4.3), (2.4, 6.2), (3.1, 7.8), (2.9, 9.3), (1.8, 10.5), (0, 10.9)], 12)
    x, _, z = envelope.corners.mean(axis=1).T
    striped = envelope.paint(PLASTER).paint(CORAL, np.rint(np.arctan2(x, z) * 6 / np.pi) % 2 == 0)
    hull = lathe([(1.2, -1), (2.45, -0.25)], 4).paint(TEAL)
    return painted("ferry", combine([deck(3.6, 3.6), ropes, hoop, striped, hull]))


def lift() -> Asset:
    disc = lathe([(1.3, -0.4), (1.8, -0.15), (1.8, 0)], 8).paint(GOLD)
    return painted(
        "lift", disc + lathe([(1.3, 0), (1.3, 0.02)], 8).paint(TEAL), (_gem().at(y=-1.4, scale=0.8), CRYSTAL)
    )


def lantern() -> Asset:
    post = lathe([(0.16, 0), (0.06, 0.4), (0.05, 2.4), (0.17, 2.48)], 6) + lathe([(0.3, 2.85), (0, 3.1)], 4)
    return painted("lantern", post.paint(IRON), (lathe([(0.15, 2.48), (0.22, 2.85)], 4), GLOW))


def _gem() -> Shape:
    return lathe([(0, 0), (0.42, 0.6), (0.36, 1.1), (0, 1.6)], 6)


def _sector(inner: float, outer: float, start: float, sweep: float, segments: int, thickness: float) -> Shape:
    """A closed piece of a ring about y, whose top is at the origin. Angles are yaws, in degrees."""
    section = np.array([(inner, 0), (inner, -thickness), (outer, -thickness), (outer, 0)])[::-1]
    angles = np.radians(np.linspace(start, start + sweep, segments + 1))[:, None]
    radii, heights = section.T
    rings = np.stack(np.broadcast_arrays(radii * np.sin(angles), heights, radii * np.cos(angles)), axis=-1)
    hubs = np.broadcast_to(rings[:, :1], rings.shape)
    return loft(np.concatenate([hubs[:1], rings, hubs[-1:]]))
