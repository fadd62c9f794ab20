"""Which rows recent edits touched. It is bounded, and knows nothing of its readers: each keeps its own cursor."""

from collections import deque
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..records import Array
from .handles import Entities, distinct, index_for

MAX_JOURNAL_EDITS = 1024
MAX_JOURNAL_ROWS = 2**18


class Edit(NamedTuple):
    entities: Entities
    moved: bool
    restyled: bool
    cut: bool


class Rows(NamedTuple):
    """Distinct rows, and the quickest index of a column that selects them."""

    rows: Array  # u4[n]
    selector: slice | Array


class Changes(NamedTuple):
    """The rows that some edits touched, or None where there are none. Their values are in the store.

    A created row is in all three. A removed row is restyled, and may be in the others.
    """

    moved: Rows | None
    restyled: Rows | None
    cut: Rows | None


class Journal:
    def __init__(self) -> None:
        self.head = 0  # The cursor of a reader that has seen everything.
        self._edits: deque[Edit] = deque()
        self._rows = 0

    def append(self, edit: Edit) -> None:
        edits = self._edits
        edits.append(edit)
        self.head += 1
        self._rows += len(edit.entities.rows)
        while len(edits) > MAX_JOURNAL_EDITS or self._rows > MAX_JOURNAL_ROWS:
            self._rows -= len(edits.popleft().entities.rows)

    def since(self, cursor: int) -> Changes | None:
        """Returns what changed after `cursor`, or None if that is forgotten: the reader must then read every row."""
        behind = self.head - cursor
        if not 0 <= behind <= len(self._edits):
            return None
        moved, restyled, cut = set(), set(), set()
        for edit in islice(reversed(self._edits), behind):
            if edit.moved:
                moved.add(edit.entities)
            if edit.restyled:
                restyled.add(edit.entities)
            if edit.cut:
                cut.add(edit.entities)
        return Changes(_union(moved), _union(restyled), _union(cut))


def _union(groups: set[Entities]) -> Rows | None:
    if not groups:
        return None
    if len(groups) == 1:
        only = groups.pop()
        return Rows(only.rows, only.index)
    rows = distinct(np.concatenate([group.rows for group in groups]))
    return Rows(rows, index_for(rows))
