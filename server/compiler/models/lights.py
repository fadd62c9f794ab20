"""How far a point or spot light reaches."""

import math

MIN_RANGE, MAX_RANGE = 1e-3, 1e6
FAINTEST = 0.02  # The brightness at which a light that has no range ends.


def light_range(intensity: float, given: float | None) -> float:
    return min(given if given and given > 0 else max(math.sqrt(intensity / FAINTEST), MIN_RANGE), MAX_RANGE)
