"""Simulates a bad network for downloads. All of the origin's responses share it, as a player's downloads do."""

import math
from dataclasses import dataclass, field
from random import Random

PIECE_S = 0.02  # A throttled line sends this much of a second at a time.


@dataclass(slots=True)
class DownloadFaults:
    """Delay and throttle slow everything. The rest strike only content, which a player resumes and retries."""

    round_trip_s: float = 0.0
    bytes_per_s: float | None = None
    failure_rate: float = 0.0
    seed: int = 0
    cut_after: int | None = None  # Bytes of one response.
    offline_after: int | None = None  # Bytes of all responses.
    offline_s: float | None = None  # Then it is back for good. With None it never is.

    _random: Random = field(init=False)
    _free_at: float = field(init=False, default=0.0)
    _back_at: float | None = field(init=False, default=None)
    _carried: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        self._random = Random(self.seed)

    @property
    def piece_bytes(self) -> float:
        return max(1, self.bytes_per_s * PIECE_S) if self.bytes_per_s else math.inf

    def delay(self, size: int, now: float) -> float:
        """Queues this many bytes behind those of other responses, and returns how long they must wait."""
        if not self.bytes_per_s:
            return 0.0
        # A piece's grace keeps the line full although timers fire late.
        self._free_at = max(self._free_at, now - PIECE_S) + size / self.bytes_per_s
        return max(0.0, self._free_at - now)

    def fails(self) -> bool:
        return self._random.random() < self.failure_rate

    def is_offline(self, now: float) -> bool:
        return self._back_at is not None and now < self._back_at

    def carry(self, size: int, sent: int, now: float) -> int:
        """How many more of `size` bytes get through, in a response that has `sent` some. If not all, it is cut."""
        if self.is_offline(now):
            return 0
        if self.cut_after is not None:
            size = min(size, self.cut_after - sent)
        if self.offline_after is not None and self._back_at is None:
            size = min(size, self.offline_after - self._carried)
            self._carried += size
            if self._carried == self.offline_after:
                self._back_at = now + (self.offline_s or math.inf)
        return size
