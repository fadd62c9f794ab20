"""The triangles around the player's head, which the page needs to keep its camera out of walls."""

from math import dist

import numpy as np

from ..shared.movement.colliders import Colliders
from ..shared.records import Array, Vec3

# In heights: what the camera may stray from the head, and how much further again walls are gathered.
MARGIN, SLACK = 0.4, 0.8
PLATFORM_TICKS = 3  # How often nearby platforms are placed anew.

_NOTHING = np.zeros((3, 3, 0), "f8")


class Surroundings:
    def __init__(self, colliders: Colliders) -> None:
        self._colliders = colliders
        self._centre: Vec3 = (0.0, 0.0, 0.0)
        self._reach = -1.0
        self._still = _NOTHING
        self._moving: Array | None = None

    def update(self, head: Vec3, height: float, camera_reach: float, tick: int) -> Array | None:
        """Returns f8[3 corners, 3 axes, n], or None while the last ones still hold."""
        needed, near = (camera_reach + MARGIN) * height, self._colliders.triangles_near
        outgrown = dist(head, self._centre) + needed > self._reach
        if outgrown:
            self._centre, self._reach = head, needed + SLACK * height
            still = near(head, self._reach, tick, moving=False)
            self._still = _NOTHING if still is None else still
        elif self._moving is None or tick % PLATFORM_TICKS:
            return None
        before, self._moving = self._moving, near(self._centre, self._reach, tick, moving=True)
        if self._moving is None:
            return self._still
        if not outgrown and before is not None and np.array_equal(before, self._moving):
            return None
        return np.concatenate((self._still, self._moving), axis=2)
