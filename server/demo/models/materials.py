"""The demo's materials, and the repeating pictures of stone, tiles and water that they use."""

from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ....shared.content.material import Alpha, Material, TextureUse
from ....shared.records import Array
from ...compiler.meshes.affine import unit
from ...compiler.meshes.shapes import MATTE, gradient
from ...compiler.textures.color import parse_hex, to_byte, to_linear
from ...compiler.textures.pictures import Picture, Role

COBBLE_PIXELS, PIXELS = 256, 128
WATER_METRES = 4.0


class Finish(NamedTuple):
    """A material, with its pictures and how a shape is shaded under it."""

    material: Material
    smooth: bool = False
    pictures: tuple[Picture, ...] = ()
    metres: float = 1.0  # Between repeats of the pictures.


PAINT = Finish(MATTE)
SOFT = Finish(Material(roughness=1.0), smooth=True)
BRASS = Finish(
    Material(color=(1.0, 0.68, 0.22, 1.0), emissive=(0.22, 0.1, 0.01), metallic=1.0, roughness=0.35), smooth=True
)
GLASS = Finish(Material(color=(0.85, 0.97, 1.0, 1.0), roughness=0.08, transmission=1.0), smooth=True)
HAZE = Finish(Material(alpha=Alpha.BLEND, unlit=True, double_sided=True))
VAPOUR = Finish(Material(color=(0.5, 0.5, 0.5, 1.0), emissive=(0.55, 0.3, 0.36)), smooth=True)


def linear(color: str) -> tuple[float, float, float]:
    red, green, blue = to_linear(parse_hex(color)).tolist()
    return red, green, blue


def glow(color: str, strength: float) -> Finish:
    return Finish(Material(color=(0.1, 0.1, 0.1, 1.0), emissive=linear(color), emissive_strength=strength))


@cache
def cobbles() -> Finish:
    """Rounded stones: the cells around points that are jostled off a grid."""
    random, count = np.random.default_rng(1), 7
    jostles, shades = random.uniform(0.2, 0.8, (2, count, count)), random.uniform(0, 1, (count, count))
    y, x = np.mgrid[:COBBLE_PIXELS, :COBBLE_PIXELS].astype(np.float32) * count / COBBLE_PIXELS
    down, across = np.mgrid[-1:2, -1:2].reshape(2, 9, 1, 1)
    rows, columns = y.astype(int) + down, x.astype(int) + across
    cells = rows % count, columns % count
    distances = np.hypot(rows + jostles[0][cells] - y, columns + jostles[1][cells] - x)
    nearest, second = np.sort(distances, axis=0)[:2]
    shade = np.take_along_axis(shades[cells], distances.argmin(axis=0)[None], axis=0)[0]
    height = np.sqrt(np.clip((second - nearest - 0.03) / 0.3, 0, 1))
    colors = gradient(("#b9a096", "#c4b8b0", "#d6c8b4", "#aeb0b8", "#e0d6c2"), shade)
    colors[..., :3] *= (0.68 + 0.32 * height)[..., None]
    return _embossed(Material(roughness=0.55), 2.6, colors.astype(np.uint8), _normals(height - 0.7 * nearest**2, 2.2))


@cache
def masonry() -> Finish:
    """White blocks, for a shape's own colour to show through."""
    across, down, shade = _courses(3, 6)
    height = np.clip(np.minimum(2 * np.minimum(across, 1 - across), np.minimum(down, 1 - down)) * 7, 0, 1)
    return _embossed(
        Material(roughness=0.8), 2.7, _grey((0.8 + 0.2 * shade) * (0.7 + 0.3 * height)), _normals(height, 1.6)
    )


@cache
def shingles() -> Finish:
    across, down, shade = _courses(5, 6)
    height = np.sqrt(np.clip(1.1 - (2 * across - 1) ** 2 * (0.3 + down) - down**6, 0, 1)) * (0.4 + 0.6 * down)
    return _embossed(
        Material(roughness=0.5), 2.6, _grey((0.8 + 0.2 * shade) * (0.62 + 0.45 * height)), _normals(height, 3)
    )


@cache
def water() -> Finish:
    random = np.random.default_rng(3)
    y, x = np.mgrid[:PIXELS, :PIXELS] * 2 * np.pi / PIXELS
    across, down, phases = *random.integers(-6, 7, (2, 14, 1, 1)), random.uniform(0, 2 * np.pi, (14, 1, 1))
    height = (np.sin(across * x + down * y + phases) / (1 + np.hypot(across, down))).sum(axis=0)
    material = Material(color=(0.02, 0.3, 0.38, 1.0), emissive=(0.0, 0.09, 0.12), metallic=0.35, roughness=0.12)
    return _embossed(material, WATER_METRES, _grey(0.85 + 0.3 * height), _normals(height, 1.0))


def _embossed(material: Material, metres: float, colors: Array, normals: Array) -> Finish:
    color, normal = Picture.of(colors), Picture.of(normals, Role.NORMAL)
    material = replace(material, color_map=TextureUse(color.id), normal_map=TextureUse(normal.id))
    return Finish(material, pictures=(color, normal), metres=metres)


def _courses(columns: int, rows: int) -> tuple[Array, Array, Array]:
    """For each texel of staggered rows of blocks: how far across and down its block it is, and the block's shade."""
    y, x = (np.mgrid[:PIXELS, :PIXELS] + 0.5) / PIXELS
    row, down = np.divmod(y * rows, 1)
    column, across = np.divmod(x * columns + row % 2 / 2, 1)
    shades = np.random.default_rng(2).uniform(0, 1, (rows, columns))
    return across, down, shades[row.astype(int), column.astype(int) % columns]


def _grey(values: Array) -> Array:
    return to_byte(np.dstack([values, values, values, np.ones_like(values)]))


def _normals(height: Array, depth: float) -> Array:
    """A glTF normal map, whose green points up the picture, of a height field that repeats."""
    down, across = (depth * (np.roll(height, -1, axis) - np.roll(height, 1, axis)) / 2 for axis in (0, 1))
    normals = unit(np.dstack([-across, down, np.ones_like(height)]))
    return to_byte(np.dstack([normals / 2 + 0.5, np.ones_like(height)]))
