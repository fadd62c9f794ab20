"""Hides corrections: what is drawn is what is simulated, plus an offset that dies away."""

from dataclasses import dataclass
from math import exp, hypot

from ..records import Vec3

MIN_TAU_S = 0.08
MAX_TAU_S = 1.5
MAX_GLIDE_SPEED = 2.7  # Metres a second: 4.5 cm in a 60 Hz frame. Only an offset too big for MAX_TAU_S goes faster.
SNAP_DISTANCE = 2.0

ZERO: Vec3 = (0.0, 0.0, 0.0)


@dataclass(slots=True)
class Smoother:
    """The offset is a function of time alone, so it settles the same way however often anyone looks."""

    _offset: Vec3 = ZERO
    _since: float = 0.0
    _tau_s: float = MIN_TAU_S

    def offset_at(self, time: float) -> Vec3:
        left = exp(-max(time - self._since, 0.0) / self._tau_s)
        return self._offset[0] * left, self._offset[1] * left, self._offset[2] * left

    def absorb(self, error: Vec3, time: float, *, declared: bool) -> bool:
        """Takes how far the old prediction was from the new. Returns True if that is a teleport, which is not hidden.

        Distance alone never makes one: a launch can be metres along by the time it is heard of.
        """
        if declared and hypot(*error) >= SNAP_DISTANCE:
            self._offset = ZERO
            return True
        x, y, z = self.offset_at(time)
        self._offset, self._since = (x + error[0], y + error[1], z + error[2]), time
        self._tau_s = min(max(hypot(*self._offset) / MAX_GLIDE_SPEED, MIN_TAU_S), MAX_TAU_S)
        return False
