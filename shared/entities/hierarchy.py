"""The forest of rows. It never holds a cycle or a chain past MAX_DEPTH, and its work follows the rows asked about."""

from collections import defaultdict, deque
from itertools import chain, repeat

import numpy as np

from ..records import Array
from .handles import EntityError, distinct

MAX_DEPTH = 32  # Ancestors of one entity.
NO_PARENT = -1


class Hierarchy:
    def __init__(self, capacity: int) -> None:
        self.parents = np.full(capacity, NO_PARENT, np.int32)
        self.links = 0  # How many rows have a parent.
        self._children: defaultdict[int, set[int]] = defaultdict(set)

    def children_of(self, rows: Array) -> Array:
        return np.fromiter(chain.from_iterable(map(self._children.get, rows.tolist(), repeat(()))), np.uint32)

    def with_descendants(self, rows: Array) -> Array:
        """Returns these distinct rows and all below them, each once; `rows` itself if they have no children."""
        levels = [rows]
        while self.links and len(below := self.children_of(levels[-1])):
            levels.append(below)
        return rows if len(levels) == 1 else distinct(np.concatenate(levels))

    def reparent(self, rows: Array, parents: Array) -> None:
        """Gives each row its parent row, or NO_PARENT. If that is no forest, raises and changes nothing."""
        affected = self.with_descendants(rows)
        before = self.parents[rows]
        self.parents[rows] = parents
        try:
            self._require_shallow(affected)
        except EntityError:
            self.parents[rows] = before
            raise
        had, has = before != NO_PARENT, parents != NO_PARENT
        siblings = self._children.__getitem__
        deque(map(set.discard, map(siblings, before[had].tolist()), rows[had].tolist()), maxlen=0)
        deque(map(set.add, map(siblings, parents[has].tolist()), rows[has].tolist()), maxlen=0)
        self.links += int(has.sum()) - int(had.sum())

    def compose(self, local: Array, rows: Array) -> Array:
        """Returns f8[n, 3, 4]: these rows of the column `local`, taken through all their ancestors. Shear is kept."""
        world: Array = local.take(rows, axis=0)
        above = self.parents[rows]
        climbing = np.flatnonzero(above != NO_PARENT)
        above = above[climbing]
        while len(climbing):
            outer = local.take(above, axis=0)
            product = outer[:, :, :3] @ world[climbing]
            product[:, :, 3] += outer[:, :, 3]
            world[climbing] = product
            above = self.parents[above]
            higher = above != NO_PARENT
            climbing, above = climbing[higher], above[higher]
        return world

    def _require_shallow(self, rows: Array) -> None:
        above = rows
        for _ in range(MAX_DEPTH + 1):
            above = self.parents[above]
            higher = above != NO_PARENT
            rows, above = rows[higher], above[higher]
            if not len(rows):
                return
            if (rows == above).any():
                raise EntityError("an entity cannot be its own ancestor")
        raise EntityError(f"an entity can have at most {MAX_DEPTH} ancestors")
