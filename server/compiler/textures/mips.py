"""A picture's mip chain, at sides that are powers of two.

Colour is filtered in linear light, normals keep their length, and a mask covers as much of every level.
"""

import math

import numpy as np
from PIL import Image

from ....shared.content.texture import MAX_TEXTURE_SIDE
from ....shared.records import Array
from .color import to_byte, to_linear, to_srgb
from .pictures import Picture, Role

# Colour is weighted by opacity, so that a leaf takes no fringe from what is cut away. Clear texels count a little.
MIN_WEIGHT = 1 / 1024
MAX_BLOCKY_SIDE = 256  # Pixel art up to this size is enlarged enough that its texels stay nearly even.


def make_mips(picture: Picture) -> list[Array]:
    """Each is `u1[height, width, 4]`. If the picture needs no resizing, it is the first one."""
    pixels = picture.load()
    if picture.is_blocky and max(pixels.shape[:2]) <= MAX_BLOCKY_SIDE:
        for axis, side in enumerate(pixels.shape[:2]):
            wanted = side if side.bit_count() == 1 else 2 << side.bit_length()
            pixels = pixels.take((2 * np.arange(wanted) + 1) * side // (2 * wanted), axis)
    height, width = pixels.shape[:2]
    shrink = min(1.0, MAX_TEXTURE_SIDE / max(height, width))
    top = [2 ** max(round(math.log2(side * shrink)), 0) for side in (width, height)]
    sizes = [(max(top[0] >> level, 1), max(top[1] >> level, 1)) for level in range(max(top).bit_length())]
    levels = [np.full((rows, columns, 4), 255, np.uint8) for columns, rows in sizes]
    filtered = levels
    if sizes[0] == (width, height):
        kept = 4 if picture.role is Role.TRANSLUCENT else 3
        levels[0][..., :kept] = pixels[..., :kept]
        filtered = levels[1:]
    _FILTERS[picture.role](pixels, filtered)
    if picture.cutoff:
        coverage = float(np.mean(pixels[..., 3] >= picture.cutoff * 255))
        for level in filtered:
            _keep_coverage(level[..., 3], picture.cutoff, coverage)
    return levels


def _shrink(plane: Array, levels: list[Array]) -> list[Array]:
    """A plane of floats at the size of each level."""
    image = Image.fromarray(plane)
    planes = []
    for level in levels:
        size = level.shape[1], level.shape[0]
        halves = all(side % wanted == 0 for side, wanted in zip(image.size, size, strict=True))
        factors = image.width // size[0], image.height // size[1]
        image = image.reduce(factors) if halves else image.resize(size, Image.Resampling.BILINEAR)
        planes.append(np.asarray(image))
    return planes


def _filter_color(pixels: Array, levels: list[Array]) -> None:
    for channel in range(3):
        for level, plane in zip(levels, _shrink(to_linear(pixels[..., channel]), levels), strict=True):
            level[..., channel] = to_srgb(plane)


def _filter_translucent(pixels: Array, levels: list[Array]) -> None:
    weight = pixels[..., 3] * np.float32(1 / 255) + np.float32(MIN_WEIGHT)
    totals = _shrink(weight, levels)
    for level, total in zip(levels, totals, strict=True):
        level[..., 3] = to_byte(total - MIN_WEIGHT)
    for channel in range(3):
        planes = _shrink(to_linear(pixels[..., channel]) * weight, levels)
        for level, plane, total in zip(levels, planes, totals, strict=True):
            level[..., channel] = to_srgb(plane / total)


def _filter_data(pixels: Array, levels: list[Array]) -> None:
    for channel in range(3):
        planes = _shrink(pixels[..., channel] * np.float32(1 / 255), levels)
        for level, plane in zip(levels, planes, strict=True):
            level[..., channel] = to_byte(plane)


def _filter_normals(pixels: Array, levels: list[Array]) -> None:
    axes = [_shrink(pixels[..., channel] * np.float32(2 / 255) - 1, levels) for channel in range(3)]
    for level, x, y, z in zip(levels, *axes, strict=True):
        length = np.maximum(np.sqrt(x * x + y * y + z * z), 1e-6)
        for channel, plane in enumerate((x, y, z)):
            level[..., channel] = to_byte(plane / length / 2 + 0.5)


def _keep_coverage(alpha: Array, cutoff: float, coverage: float) -> None:
    """Scales `alpha` until the share of it that reaches the cutoff is nearest to `coverage`."""
    reaching = np.cumsum(np.bincount(alpha.ravel(), minlength=256)[::-1])[::-1][1:] / alpha.size  # From 1 to 255.
    misses = np.abs(reaching - coverage)
    best = np.flatnonzero(misses == misses.min()) + 1
    passing = math.ceil(cutoff * 255)
    threshold = best[np.abs(best - passing).argmin()]
    alpha[:] = np.minimum(alpha.astype(np.uint32) * passing // threshold, 255)


_FILTERS = {
    Role.COLOR: _filter_color,
    Role.TRANSLUCENT: _filter_translucent,
    Role.DATA: _filter_data,
    Role.NORMAL: _filter_normals,
}
