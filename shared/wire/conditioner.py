"""A bad network on purpose: it says when each message of one ordered stream arrives."""

from dataclasses import dataclass
from random import Random


@dataclass(frozen=True, slots=True)
class Faults:
    round_trip_s: float = 0.0
    jitter_s: float = 0.0  # Each message is up to this much later, in each direction.
    stall_s: float = 0.0  # Nothing passes for this long,
    stall_every_s: float = 5.0  # this often.

    def __bool__(self) -> bool:
        return bool(self.round_trip_s or self.jitter_s or self.stall_s)


class Conditioner:
    """One direction of one connection. As with TCP, a late message holds back those behind it."""

    def __init__(self, faults: Faults, seed: int) -> None:
        self._faults, self._random, self._last = faults, Random(seed), 0.0

    def arrival(self, sent: float) -> float:
        faults = self._faults
        due = sent + faults.round_trip_s / 2 + self._random.uniform(0, faults.jitter_s)
        until_next_period = -due % faults.stall_every_s
        if until_next_period < faults.stall_s:
            due += until_next_period
        self._last = max(self._last, due)
        return self._last
