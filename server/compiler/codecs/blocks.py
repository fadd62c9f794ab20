"""Pixels as the blocks that a GPU samples: BC7 or ASTC, both at a byte for each texel."""

import astc_encoder as astc
import etcpak
import numpy as np

from ....shared.content.texture import TexelFormat
from ....shared.records import Array

# Of 64. Searching them all takes twice as long, for a fifth of a decibel.
BC7_PARTITIONS = 16
BC7_STRIP_TEXELS = 2**16  # That encoder keeps other threads waiting, so it is given a little at a time.


def encode_blocks(pixels: Array, format: TexelFormat, srgb: bool) -> Array:
    """`u1[height, width, 4]`, whose sides are powers of two, in the shape that `format` asks for."""
    height, width = pixels.shape[:2]
    whole = np.tile(pixels, (max(4 // height, 1), max(4 // width, 1), 1))
    data = _bc7(whole) if format is TexelFormat.BC7 else _astc(whole, srgb)
    return np.frombuffer(data, np.uint8).reshape(format.shape(width, height))


def _bc7(pixels: Array) -> bytes:
    settings = etcpak.BC7CompressBlockParams()
    settings.init_linear_weights()
    settings.m_max_partitions = BC7_PARTITIONS
    height, width = pixels.shape[:2]
    rows = min(BC7_STRIP_TEXELS // width, height)
    return b"".join(etcpak.compress_bc7(s.tobytes(), width, rows, settings) for s in np.split(pixels, height // rows))


def _astc(pixels: Array, srgb: bool) -> bytes:
    profile = astc.ASTCProfile.LDR_SRGB if srgb else astc.ASTCProfile.LDR
    context = astc.ASTCContext(astc.ASTCConfig(profile, 4, 4, 1, astc.ASTCQualityPreset.FAST))
    image = astc.ASTCImage(astc.ASTCType.U8, pixels.shape[1], pixels.shape[0], 1, pixels.tobytes())
    return context.compress(image, astc.ASTCSwizzle())
