"""Under overload a host tells each player of fewer distant peers, so that its ticks stay on time."""

from dataclasses import dataclass

from .kernels.replication import FINE_PEERS

MOST_PEERS = 320
BUSY, CALM = 0.85, 0.6  # Shares of a tick's period.
WINDOW_TICKS = 16  # Long enough for every view to have been chosen anew under the last limit.


@dataclass(slots=True)
class Shedder:
    most_peers: int = MOST_PEERS
    _busy: float = 0.0
    _ticks: int = 0

    def observe(self, busy: float) -> None:
        """Takes the share of the last tick's period in which the host was at work."""
        self._busy, self._ticks = self._busy + busy, self._ticks + 1
        if self._ticks < WINDOW_TICKS:
            return
        if self._busy > BUSY * WINDOW_TICKS:
            self.most_peers = max(FINE_PEERS, self.most_peers // 2)
        elif self._busy < CALM * WINDOW_TICKS:
            self.most_peers = min(MOST_PEERS, self.most_peers + FINE_PEERS // 2)
        self._busy, self._ticks = 0.0, 0
