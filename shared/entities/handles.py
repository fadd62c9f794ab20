"""Handles: the quick, local way to name entities. A handle dies with its entity, even if the row is used again."""

from typing import Any

import numpy as np

from ..records import Array


class EntityError(ValueError):
    """An edit was refused, and changed nothing."""


class Rows:
    """Rows of the store's columns, and the quickest index that selects them: a slice, if they are consecutive."""

    __slots__ = ("index", "rows")

    def __init__(self, rows: Array) -> None:
        self.rows = rows  # u4[n]
        first = int(rows[0]) if len(rows) else 0
        consecutive = len(rows) == 1 or (rows[1:] - rows[:-1] == 1).all()
        self.index: slice | Array = slice(first, first + len(rows)) if consecutive else rows.astype(np.intp)

    def __len__(self) -> int:
        return len(self.rows)


class Entities(Rows):
    """A fixed list of entities, from `EntityStore.create` or `find`. Index it as a numpy array to get a shorter one.

    Keep one that you commit to on every tick: the store checks it again only after something has been removed.
    """

    __slots__ = ("checked_in", "generations")

    def __init__(self, rows: Array, generations: Array) -> None:
        super().__init__(rows)
        self.generations = generations  # u4[n]
        self.checked_in: object = None  # The store's era in which these were all alive and distinct.
        rows.flags.writeable = generations.flags.writeable = False

    def __getitem__(self, which: Any) -> "Entities":
        some = Entities(np.array(self.rows[which], ndmin=1), np.array(self.generations[which], ndmin=1))
        if isinstance(which, np.ndarray) and which.dtype == np.bool_:  # A mask cannot name an entity twice.
            some.checked_in = self.checked_in
        return some


def distinct(values: Array) -> Array:
    """Returns each value once, in order. `np.unique` would import `numpy.ma`, which is slow to load."""
    ordered = np.sort(values)
    first = np.ones(len(ordered), np.bool_)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]
