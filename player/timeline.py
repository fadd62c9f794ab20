"""Drawing has its own clock. It shows the scene one tick late, between the last two states that the worker sent."""

import numpy as np

from ..shared.presentation.messages import Focus, Presentation
from ..shared.records import Vec3
from ..shared.settings import TICK_S
from .obstacles import Obstacles

DELIVERY_S = 0.006  # From a tick's due time until its message is here.


class Timeline:
    def __init__(self) -> None:
        self.focus: Focus | None = None
        self.obstacles = Obstacles(np.zeros((3, 3, 0), "f4"), (0.0, 0.0, 0.0))
        self._time = self._span = 0.0
        self._from: Vec3 = (0.0, 0.0, 0.0)

    def take(self, message: Presentation) -> None:
        if (focus := message.focus) is None:
            return
        jumped = message.baseline or (message.cuts is not None and focus.row in message.cuts)
        self._from = focus.position if jumped or self.focus is None else self.focus.position
        self.focus, self._time, self._span = focus, message.time, message.time - self._time
        if focus.obstacles is not None:
            self.obstacles = Obstacles(focus.obstacles, message.origin)

    def sample(self, focus: Focus, now: float) -> tuple[float, float, Vec3]:
        """Returns the scene time to draw, how far that is toward the latest state, and the followed feet then."""
        time = now - TICK_S - DELIVERY_S
        blend = min(max(1 + (time - self._time) / self._span, 0.0), 1.0) if self._span > 0 else 1.0
        (ax, ay, az), (bx, by, bz) = self._from, focus.position
        return time, blend, (ax + (bx - ax) * blend, ay + (by - ay) * blend, az + (bz - az) * blend)
