"""Remembers what each body touches, so that rules hear of a touch only when it begins and when it ends."""

from collections.abc import Iterable
from itertools import repeat
from typing import TypeAlias

import numpy as np

from ...movement.body import RADIUS, X, Z
from ...movement.flat import Flatten
from ...settings import MAX_ROOM_PLAYERS
from ..kernels.columns import Columns
from ..kernels.contacts import EDGE_SIZE, MAX_TOUCHED, TouchArrays
from .place import LivePlace

MAX_PAIRS = 16_384  # Of bodies that touch in one place. Past it, further ones begin when there is room.

Touch: TypeAlias = tuple[int, int, int, bool]
"""A slot, a thing, -1, and whether it began. When two bodies touch: the lower slot, 0, the higher, and the same."""


class Touches:
    def __init__(self, columns: Columns, flatten: Flatten) -> None:
        self.between_bodies = False
        self._columns, self._flatten, capacity = columns, flatten, len(columns.states)
        self._trails, self._counts = np.zeros((capacity, 3), "f8"), np.zeros(capacity, "i4")
        self._touched = np.zeros((capacity, MAX_TOUCHED), "i4")
        self._edges = np.zeros((2 * capacity * MAX_TOUCHED, EDGE_SIZE), "i4")
        arrays = self._trails, self._counts, self._touched, np.zeros(MAX_TOUCHED, "i4"), self._edges
        self._arrays = TouchArrays(*map(flatten, arrays))
        self._found_pairs = np.zeros(MAX_PAIRS, "i4")
        self._pairs: set[int] = set()
        self._followed: set[LivePlace] = set()  # Where the last tick left trails.
        self._gone: dict[LivePlace, set[int]] = {}

    def cut(self, slot: int) -> None:
        """The body was teleported, and touches nothing on the way."""
        self._trails[slot] = self._columns.states[slot, X : Z + 1]

    def forget_body(self, slot: int) -> None:
        self._counts[slot] = 0
        self._pairs = {pair for pair in self._pairs if slot not in divmod(pair, MAX_ROOM_PLAYERS)}

    def forget_thing(self, live: LivePlace, thing: int) -> None:
        if live in self._followed:
            self._gone.setdefault(live, set()).add(thing)

    def prepare(self, places: Iterable[LivePlace]) -> bool:
        """Before the step. Returns whether there is any touch to look for after it."""
        followed = {live for live in places if live.sensed}
        if not (followed or self._followed or self.between_bodies or self._pairs):
            return False
        for live in followed - self._followed:
            self._trails[live.slots], self._counts[live.slots] = self._columns.states[live.slots, X : Z + 1], 0
        for live, things in self._gone.items():
            for slot in live.slots[self._counts[live.slots] > 0].tolist():
                held = [each for each in self._touched[slot, : self._counts[slot]].tolist() if each not in things]
                self._touched[slot, : len(held)], self._counts[slot] = held, len(held)
        self._followed, self._gone = followed, {}
        return True

    def find(self, places: Iterable[LivePlace], tick: int) -> list[Touch]:
        """After the step."""
        touches: list[Touch] = []
        pairs: set[int] = set()
        columns, flatten = self._columns, self._flatten
        states, tunings = columns.bodies.states, columns.bodies.tunings
        for live in places:
            if live.sensed:
                slots, find = flatten(live.tangible), live.kernels.find_thing_touches
                if count := find(live.boxes.volumes, self._arrays, states, tunings, slots, float(tick)):
                    bodies, things, began = self._edges[:count].T.tolist()
                    touches += zip(bodies, things, repeat(-1), map(bool, began))
            if self.between_bodies and len(slots := live.tangible) > 1:
                by_x, widest = slots[columns.states[slots, X].argsort()], float(columns.tunings[slots, RADIUS].max())
                count = live.kernels.find_body_touches(
                    states, tunings, flatten(by_x), widest, flatten(self._found_pairs)
                )
                pairs.update(self._found_pairs[:count].tolist())
        if self.between_bodies:
            for changed, began in ((self._pairs - pairs, False), (pairs - self._pairs, True)):
                touches += [(p // MAX_ROOM_PLAYERS, 0, p % MAX_ROOM_PLAYERS, began) for p in sorted(changed)]
        self._pairs = pairs
        return touches
