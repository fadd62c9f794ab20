"""One account of the memory that pieces take. A near piece evicts a far one, and never the reverse."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...shared.records import Array
from .pieces import AROUND_METRES, Piece
from .policy import HYSTERESIS_METRES


class Budget:
    def __init__(self, limit: int, evict: Callable[[Piece], None]) -> None:
        """`evict` unloads a piece, and must `release` it."""
        self.limit, self._evict = limit, evict
        self.used = self.peak = 0
        self.charges: dict[Piece, tuple[int, dict[str, int]]] = {}  # Its size and what it shares, as they were counted.
        self._sharers: dict[str, int] = {}

    def fit(self, piece: Piece) -> bool:
        """Counts it at its present size, if evicting further ones makes room. An urgent one is counted in any case."""
        self.release(piece)
        if self.used + self._added_by(piece) > self.limit:
            further = self._further_than(piece.metres)
            if not piece.urgent and sizes_of([*(self.charges.keys() - further), piece]).sum() > self.limit:
                return False
            while further and self.used + self._added_by(piece) > self.limit:
                self._evict(further.pop())
        self.count(piece)
        return True

    def count(self, piece: Piece) -> None:
        self.used += self._added_by(piece)
        self.peak = max(self.peak, self.used)
        self.charges[piece] = piece.size, piece.shared
        for name in piece.shared:
            self._sharers[name] = self._sharers.get(name, 0) + 1

    def release(self, piece: Piece) -> None:
        own, shared = self.charges.pop(piece, (0, {}))
        self.used -= own
        for name, size in shared.items():
            self._sharers[name] -= 1
            if not self._sharers[name]:
                del self._sharers[name]
                self.used -= size

    def trim(self) -> bool:
        """Evicts the furthest piece if the limit is exceeded, unless the player is about to need it again."""
        if self.used <= self.limit or not (further := self._further_than(AROUND_METRES)):
            return False
        self._evict(further[-1])
        return True

    def _added_by(self, piece: Piece) -> int:
        return piece.size + sum(size for name, size in piece.shared.items() if name not in self._sharers)

    def _further_than(self, metres: float) -> list[Piece]:
        further = [each for each in self.charges if each.metres > metres + HYSTERESIS_METRES and not each.urgent]
        return sorted(further, key=lambda each: each.metres)


def sizes_of(pieces: Sequence[Piece]) -> Array:
    """What each adds to those before it."""
    seen = set[str]()

    def sizes() -> Iterable[int]:
        for piece in pieces:
            new = piece.shared.keys() - seen
            seen.update(new)
            yield piece.size + sum(map(piece.shared.__getitem__, new))

    return np.fromiter(sizes(), "i8", len(pieces))
