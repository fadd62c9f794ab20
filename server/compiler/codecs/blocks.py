"""Pixels as the blocks that a GPU samples: BC7 or ASTC, both at a byte for each texel."""

import threading

import astc_encoder as astc
import etcpak
import numpy as np

from ....shared.content.texture import TexelFormat
from ....shared.records import Array

BC7_PARTITIONS = 8  # Of 64. Searching them all takes twice as long, for under a decibel.
BC7_STRIP_TEXELS = 2**16  # That encoder keeps other threads waiting, so it is given a little at a time.
ASTC_ENOUGH_DB = 38

_contexts = threading.local()  # One takes longer to make than a small level does to encode.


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
    if srgb not in (contexts := vars(_contexts).setdefault("by_profile", {})):
        profile = astc.ASTCProfile.LDR_SRGB if srgb else astc.ASTCProfile.LDR
        config = astc.ASTCConfig(profile, 4, 4, 1, astc.ASTCQualityPreset.FASTEST)
        # A quarter of the time of the preset FAST, for about a decibel, which leaves it as good as the BC7.
        config.tune_candidate_limit = config.tune_refinement_limit = 1
        config.tune_db_limit = ASTC_ENOUGH_DB
        contexts[srgb] = astc.ASTCContext(config)
    image = astc.ASTCImage(astc.ASTCType.U8, pixels.shape[1], pixels.shape[0], 1, pixels.tobytes())
    return bytes(contexts[srgb].compress(image, astc.ASTCSwizzle()))
