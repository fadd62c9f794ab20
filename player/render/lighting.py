"""A place's environment as the `Lighting` of shaders/sky.wgsl. All that is the same for every pixel is done here."""

import math

import numpy as np

from ...shared.records import Array
from ...shared.settings import Environment
from .quality import Quality
from .views import DEPTH_PER_METRE, Cascades, KeptCascades, basis_along

LUMINANCE = (0.2126, 0.7152, 0.0722)
BLOOM_AT = 256  # Where the bloom's strength lies, to be bound by itself.
LIGHTING_BYTES = BLOOM_AT + 16
AMBIENT_GAIN = 0.8
BOUNCE_GREYING = 0.35  # Light that has bounced about is less coloured than the sky and ground that it came from.
# Walls that face the sun are warmer and brighter in shade than those that face away, and those to either side differ
# too, so that a room of one colour still shows its shape.
SUNWARD, SUNWARD_WARMTH, SIDEWAYS, UPRIGHT = 0.24, 0.6, 0.13, 0.2


def lighting_of(environment: Environment, shadow_size: int) -> Array:
    right, up, along = basis_along(environment.sun_direction)
    sun, zenith, horizon, ground = np.array(
        [environment.sun_color, environment.zenith, environment.horizon, environment.ground]
    )
    gain = np.array(environment.ambient_color) * (environment.ambient * AMBIENT_GAIN)
    above, below = (
        gain * (color + BOUNCE_GREYING * (color @ LUMINANCE - color))
        for color in (0.65 * horizon + 0.35 * zenith, ground)
    )
    level = 0.56 * above + 0.44 * below
    warmth = np.clip(sun / max(sun @ LUMINANCE, 1e-6) - 1, -0.3, 0.3) * SUNWARD_WARMTH
    slopes = np.outer((-right[2], 0, right[0]), level * (SUNWARD + warmth)) + np.outer(right, level * SIDEWAYS)
    slopes[1] = 0.36 * (above - below)

    rows = np.zeros((LIGHTING_BYTES // 16, 4), np.float32)
    sunlight = sun * (environment.sun_intensity / math.pi)
    rows[:13, :3] = [right, up, along, sunlight, zenith, horizon, ground, gain, level, UPRIGHT * level, *slopes]
    rows[:4, 3] = DEPTH_PER_METRE, 1 / shadow_size, 1 / environment.fog_distance, environment.exposure
    rows[BLOOM_AT // 16, 0] = environment.bloom
    return rows


class Daylight:
    """One stage's sun, sky and fog, and where its shadows are drawn."""

    def __init__(self, quality: Quality) -> None:
        self.kept = KeptCascades(quality) if quality.kept_shadows else None
        self.cascades = self.kept or Cascades(quality)
        self.lighting = bytes(LIGHTING_BYTES)
        self.sun = basis_along(Environment().sun_direction)
        self._quality = quality
        self._environment: Environment | None = None

    def follow(self, environment: Environment) -> None:
        if environment != self._environment:
            self._environment, self.sun = environment, basis_along(environment.sun_direction)
            self.lighting = lighting_of(environment, self._quality.shadow_size).tobytes()
            self.forget_shadows()

    def forget_shadows(self) -> None:
        if self.kept:
            self.kept.stale = True
