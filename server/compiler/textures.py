"""Pixels become a texture: capped in size, with a mip chain filtered in linear light."""

import numpy as np
from PIL import Image

from ...shared.content.model import MAX_TEXTURE_SIDE, Texture
from ...shared.records import Array
from .color import to_byte, to_linear, to_srgb

# Colour is weighted by opacity, so that a leaf takes no fringe from what is cut away. Clear texels count a little.
MIN_WEIGHT = 1 / 1024


def make_texture(pixels: Array) -> Texture:
    """`pixels` is `u1[height, width, 4]`. If it needs no shrinking, it is the first level unchanged."""
    height, width = pixels.shape[:2]
    shrink = min(1.0, MAX_TEXTURE_SIDE / max(height, width))
    top = max(round(width * shrink), 1), max(round(height * shrink), 1)
    sizes = [(max(top[0] >> level, 1), max(top[1] >> level, 1)) for level in range(max(top).bit_length())]
    kept = [pixels] if shrink == 1 else []
    sizes = sizes[len(kept) :]

    weight = pixels[..., 3] * np.float32(1 / 255) + np.float32(MIN_WEIGHT)
    weights = _shrink(weight, sizes)
    channels = [_shrink(to_linear(pixels[..., channel]) * weight, sizes) for channel in range(3)]
    filtered = [
        np.stack([*(to_srgb(plane / total) for plane in planes), to_byte(total - MIN_WEIGHT)], axis=-1)
        for total, *planes in zip(weights, *channels, strict=True)
    ]
    return Texture(kept + filtered)


def _shrink(plane: Array, sizes: list[tuple[int, int]]) -> list[Array]:
    image = Image.fromarray(plane)
    planes = []
    for size in sizes:
        image = image.resize(size, Image.Resampling.BOX)
        planes.append(np.asarray(image))
    return planes
