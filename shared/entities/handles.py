"""Handles: the quick, local way to name entities. A handle dies with its entity, even if the row is used again."""

from typing import Any

import numpy as np

from ..records import Array


class EntityError(ValueError):
    """An edit was refused, and changed nothing."""


class Entities:
    """A fixed list of entities, from `EntityStore.create` or `find`. Index it as a numpy array to get a shorter one.

    Keep one that you commit to on every tick: the store checks it again only after something has been removed.
    """

    __slots__ = ("checked_in", "generations", "index", "rows")

    def __init__(self, rows: Array, generations: Array) -> None:
        self.rows = rows  # u4[n]
        self.generations = generations  # u4[n]
        self.index = index_for(rows)
        self.checked_in: object = None  # The store's era in which these were all alive and distinct.
        rows.flags.writeable = generations.flags.writeable = False

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "Entities":
        return Entities(np.array(self.rows[which], ndmin=1), np.array(self.generations[which], ndmin=1))


def index_for(rows: Array) -> slice | Array:
    """Returns the quickest index for these rows: a run of consecutive rows is copied as one block."""
    count = len(rows)
    if count and int(rows[-1]) - (first := int(rows[0])) == count - 1 and (count < 3 or (rows[1:] > rows[:-1]).all()):
        return slice(first, first + count)
    return rows.astype(np.intp)


def distinct(values: Array) -> Array:
    """Returns each value once, in order. `np.unique` would import `numpy.ma`, which is slow to load."""
    ordered = np.sort(values)
    first = np.ones(len(ordered), np.bool_)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]
