"""Conversions between sRGB bytes and linear light."""

import numpy as np

from ....shared.records import Array

_SRGB = np.arange(256) / 255
_LINEAR = np.where(_SRGB <= 0.04045, _SRGB / 12.92, ((_SRGB + 0.055) / 1.055) ** 2.4).astype(np.float32)
_STEPS = 2**16 - 1
_NEAREST_BYTE = np.searchsorted((_LINEAR[1:] + _LINEAR[:-1]) / 2, np.arange(_STEPS + 1) / _STEPS).astype(np.uint8)


def parse_hex(color: str) -> Array:
    """The three bytes of `#rrggbb`."""
    return np.frombuffer(bytes.fromhex(color[1:]), np.uint8)


def to_linear(srgb: Array) -> Array:
    return np.asarray(_LINEAR[srgb])


def to_srgb(linear: Array) -> Array:
    return np.asarray(_NEAREST_BYTE[(np.clip(linear, 0, 1) * _STEPS + 0.5).astype(np.uint16)])


def to_byte(fractions: Array) -> Array:
    return np.asarray(np.clip(fractions, 0, 1) * 255 + 0.5).astype(np.uint8)
