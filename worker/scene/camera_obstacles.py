"""The triangles around the player's head, which the page needs to keep its camera out of walls."""

from math import dist

import numpy as np

from ...shared.movement.colliders import Colliders
from ...shared.records import Array, Vec3

# In heights: what the camera may stray from the head, and how much further again walls are gathered.
MARGIN, SLACK = 0.4, 0.8
PLATFORM_TICKS = 3  # How often nearby platforms, and things that have changed, are placed anew.

_NOTHING = np.zeros((3, 3, 0), "f8")


class CameraObstacles:
    def __init__(self, colliders: Colliders) -> None:
        self.colliders, self._revision = colliders, (colliders.revision, colliders.turnover)
        self._centre: Vec3 = (0.0, 0.0, 0.0)
        self._reach = -1.0
        self._still = self._all = _NOTHING
        self._moving: Array | None = None

    def update(self, head: Vec3, height: float, camera_reach: float, tick: int) -> Array | None:
        """Returns f8[3 corners, 3 axes, n], or None while the last ones still hold."""
        needed, near = (camera_reach + MARGIN) * height, self.colliders.triangles_near
        outgrown = dist(head, self._centre) + needed > self._reach
        revision = self.colliders.revision, self.colliders.turnover
        revised = self._revision != revision
        if not outgrown and (tick % PLATFORM_TICKS or (self._moving is None and not revised)):
            return None
        if outgrown:
            self._centre, self._reach = head, needed + SLACK * height
        before = self._all
        if outgrown or revised:
            still, self._revision = near(self._centre, self._reach, tick, moving=False), revision
            self._still = _NOTHING if still is None else still
        self._moving = near(self._centre, self._reach, tick, moving=True)
        self._all = self._still if self._moving is None else np.concatenate((self._still, self._moving), axis=2)
        return self._all if outgrown or not np.array_equal(before, self._all) else None
