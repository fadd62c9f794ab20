"""Which rows recent edits touched. It is bounded, and knows nothing of its readers: each keeps its own cursor."""

from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import TypeAlias

import numpy as np

from .handles import Rows, distinct

MAX_JOURNAL_EDITS = 1024
MAX_JOURNAL_ROWS = 2**18

# The rows that were moved, restyled and cut, or None where there are none. Their values are in the store.
# A created row is in all three. A removed row is restyled, and may be in the others.
Changes: TypeAlias = tuple[Rows | None, Rows | None, Rows | None]


class Journal:
    def __init__(self) -> None:
        self.head = 0  # The cursor of a reader that has seen everything.
        self._edits: deque[tuple[Changes, int]] = deque()
        self._rows = 0
        self._moved: tuple[tuple[Rows | None, ...], Rows | None] = (), None  # The last groups joined, and their union.

    def append(self, changes: Changes, rows: int) -> None:
        """Notes an edit of this many rows."""
        edits = self._edits
        edits.append((changes, rows))
        self.head += 1
        self._rows += rows
        while len(edits) > MAX_JOURNAL_EDITS or self._rows > MAX_JOURNAL_ROWS:
            self._rows -= edits.popleft()[1]

    def since(self, cursor: int) -> Changes | None:
        """Returns what changed after `cursor`, or None if that is forgotten: the reader must then read every row."""
        behind = self.head - cursor
        if not 0 <= behind <= len(self._edits):
            return None
        if behind <= 1:
            return self._edits[-1][0] if behind else (None, None, None)
        moved, restyled, cut = zip(*(changes for changes, _ in islice(reversed(self._edits), behind)), strict=True)
        if moved != self._moved[0]:  # Most ticks move what the last one did.
            self._moved = moved, _union(moved)
        return self._moved[1], _union(restyled), _union(cut)


def _union(groups: Iterable[Rows | None]) -> Rows | None:
    unique = {group for group in groups if group is not None}
    if len(unique) > 1:
        return Rows(distinct(np.concatenate([group.rows for group in unique])))
    return unique.pop() if unique else None
