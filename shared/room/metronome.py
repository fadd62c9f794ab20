"""When ticks are due. Deadlines are absolute, so neither a tick's work nor a late timer slows the next."""

from math import ceil

from ..settings import TICK_S

MAX_LATE_S = 0.25  # Ticks that are later than this are skipped rather than rushed.


class Metronome:
    def __init__(self, now: float) -> None:
        self.deadline = now

    def beat(self, now: float) -> int:
        """Call it at the deadline. Returns 0 for a tick to run, or how many to skip.

        After a skip the deadline is still ahead, so the commands that piled up are read first.
        """
        late_s = now - self.deadline
        skipped = ceil(late_s / TICK_S) if late_s > MAX_LATE_S else 0
        self.deadline += (skipped or 1) * TICK_S
        return skipped
