"""Places the room's ticks on the local clock: commands run ahead of it and peers behind it, as far as the link needs.

The soonest that a snapshot has come lately shows the link at its best, and how much later most others come is its
jitter. Both schedules ease toward their targets, so a changing link alters the pace by a few percent and no more.
"""

from collections import deque
from math import floor

from ..settings import TICK_S

SNAPSHOT_WINDOW = 90
RETARGET_EVERY = 15
ROUND_TRIP_WINDOW = 8
COVERED = 0.9  # The share of snapshots that jitter must cover. A rare stall is ridden out, not planned for.
MAX_JITTER_S = 0.25
MARGIN_S = 0.006
SLEW = 0.04
JUMP_S = 0.25  # An error past this is not eased away.


class Clock:
    def __init__(self) -> None:
        self.round_trip_s = 0.0
        self.jitter_s = 0.0
        self.held_s = 0.0  # The longest that a command waits to be sent.
        self._round_trips: deque[float] = deque(maxlen=ROUND_TRIP_WINDOW)
        # For each recent snapshot, when that of tick 0 would have come with the same delay.
        self._arrivals: deque[float] = deque(maxlen=SNAPSHOT_WINDOW)
        self._count = 0
        # The local times of tick 0 for commands and for the view of peers, and where each is heading.
        self._input_zero = self._view_zero = self._input_target = self._view_target = 0.0
        self._eased_at: float | None = None

    @property
    def lead_s(self) -> float:
        """How long before the room's tick its command is made."""
        return self._view_target - self._view_margin() - self.round_trip_s / 2 - self._input_zero

    def observe_round_trip(self, seconds: float) -> None:
        self._round_trips.append(max(seconds, 0.0))
        self.round_trip_s = min(self._round_trips)

    def observe_snapshot(self, tick: int, now: float) -> None:
        self._arrivals.append(now - tick * TICK_S)
        self._count += 1
        if self._count < RETARGET_EVERY or self._count % RETARGET_EVERY == 0:
            arrivals = sorted(self._arrivals)
            self.jitter_s = min(arrivals[int(COVERED * (len(arrivals) - 1))] - arrivals[0], MAX_JITTER_S)
            self._input_target = arrivals[0] - self.round_trip_s - self.jitter_s - self.held_s - MARGIN_S
            self._view_target = arrivals[0] + self._view_margin()

    def forget_arrivals(self) -> None:
        """After a gap in the stream, old arrivals say nothing of the room's clock."""
        self._arrivals.clear()
        self._count = 0

    def input_tick(self, now: float) -> int:
        """Eases the schedules up to `now`, and returns the latest tick whose command is due."""
        most = SLEW * (now - self._eased_at) if self._eased_at is not None else float("inf")
        self._input_zero = _eased(self._input_zero, self._input_target, most)
        self._view_zero = _eased(self._view_zero, self._view_target, most)
        self._eased_at = now
        return floor((now - self._input_zero) / TICK_S)

    def time_of(self, input_tick: int) -> float:
        return self._input_zero + input_tick * TICK_S

    def view_tick(self, now: float) -> float:
        """The moment at which to show peers, so that a snapshot on each side of it has nearly always come."""
        return (now - self._view_zero) / TICK_S

    def _view_margin(self) -> float:
        return self.jitter_s + TICK_S + MARGIN_S


def _eased(value: float, target: float, most: float) -> float:
    return target if abs(target - value) > JUMP_S else value + max(-most, min(most, target - value))
