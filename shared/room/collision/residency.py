"""What one room holds of one place's streamed collision: all that is around each body and ahead of it.

Each body has a fence, a box in which everything is held, and the kernel takes no step that could reach out of it.
"""

from collections.abc import Hashable, Sequence
from math import ceil, floor, inf
from typing import TypeAlias
from weakref import finalize

import numpy as np

from ...movement.body import VX, VZ
from ...movement.colliders import Colliders
from ...movement.flat import interpreted
from ...records import Array, Vec3
from ..kernels.bodies import FENCED
from ..kernels.columns import Columns
from .stores import ChunkSource, ChunkStore, Effort

AHEAD_S = 1.5  # Of a body's motion is loaded before it is needed,
MAX_AHEAD_M = 48.0
MARGIN_M = 6.0  # and this much every way.
SLACK_M = 4.0  # A claim is this much wider again, so it is made anew only now and then.
GRAIN_M = 4.0  # What is provided is rounded out to this, and remembered.
MAX_REMEMBERED = 4096

# Steps of loading in a tick: for what lies ahead, one more for so many bodies, and for bodies that wait.
AHEAD_STEPS, BODIES_A_STEP = 2, 10
COMPILED_URGENT_STEPS, INTERPRETED_URGENT_STEPS = 32, 8

NOWHERE = np.array([[inf] * 3, [-inf] * 3])
_OUTWARD = np.array([[-1.0], [1.0]])

Claim: TypeAlias = list[tuple[ChunkStore, Sequence[Hashable]]]


class Residency:
    """`stores` may be shared with other rooms, and fill `colliders` or their parent."""

    def __init__(self, colliders: Colliders, stores: Sequence[ChunkStore]) -> None:
        self._colliders, self._stores, self._own = colliders, list(stores), list[ChunkStore]()
        self._claims: dict[int, Claim] = {}  # By slot.
        self._boxes = np.zeros((0, 2, 2, 3))  # By slot: what it has claimed, and the part of that which is all held.
        self._loading: dict[int, None] = {}  # The slots whose claims are not all held, in turn.
        self._outdated = False
        self._provided, self._losses = set[tuple[int, ...]](), 0
        finalize(self, _release_all, self._claims).atexit = False

    def add(self, source: ChunkSource) -> None:
        """Its chunks are this room's alone, and hide the shared ones of the same keys."""
        self._own.append(store := ChunkStore(self._colliders, source))
        self._stores.append(store)
        self.outdate(())

    def outdate(self, keys: Sequence[Hashable]) -> None:
        """These keys of the room's own sources are new, or have changed. Nobody steps near one until it is loaded."""
        for store in self._own:
            store.outdate(keys)
        self._outdated = True
        self._colliders.revision += 1

    def provide(self, low: Vec3, high: Vec3) -> bool:
        """Loads all that can be had at once of a box, and says whether that is all of it. It lasts until next asked."""
        self._trim()
        grains = (*(floor(at / GRAIN_M) for at in low), *(ceil(at / GRAIN_M) for at in high))
        if grains not in self._provided:
            if not self._fetch([at * GRAIN_M for at in grains], Effort(inf, urgent=True)):
                return False
            self._provided.add(grains)
        return True

    def fence(self, columns: Columns, slots: Array) -> None:
        """Takes the bounds of each body's next step in its row of `fences`, and leaves its fence there."""
        self._trim()
        if (lack := int(slots[-1]) + 1 - len(self._boxes)) > 0:
            self._boxes = np.concatenate((self._boxes, np.broadcast_to(NOWHERE, (lack, 2, 2, 3))))
        if self._outdated:
            self._review()
        steps = columns.fences[slots]
        needs = steps + _OUTWARD * (steps[:, 1:] - steps[:, :1]) / 2  # A body that is behind takes two.
        lead = (columns.states[slots, None, VX : VZ + 1] * AHEAD_S).clip(-MAX_AHEAD_M, MAX_AHEAD_M)
        wants = needs + _OUTWARD * (MARGIN_M + np.maximum(_OUTWARD * lead, 0))
        for index in _outside(wants, self._boxes[slots, 0]):
            self._claim(int(slots[index]), wants[index] + _OUTWARD * SLACK_M)
        self._load_ahead(Effort(AHEAD_STEPS + len(slots) // BODIES_A_STEP, urgent=False))
        columns.status[slots, FENCED] = 1
        columns.fences[slots] = fences = self._boxes[slots, 1]
        is_slow = self._colliders.pool.flatten is interpreted
        effort = Effort(INTERPRETED_URGENT_STEPS if is_slow else COMPILED_URGENT_STEPS, urgent=True)
        for index in _outside(needs, fences):
            if self._fetch(needs[index].reshape(-1).tolist(), effort):
                columns.fences[slots[index]] = needs[index]

    def release(self, slot: int) -> None:
        if slot in self._claims:
            _release(self._claims.pop(slot))
            self._loading.pop(slot, None)
            self._boxes[slot] = NOWHERE

    def _trim(self) -> None:
        losses = 0
        for store in self._stores:
            store.trim()
            losses += store.losses
        if losses != self._losses or len(self._provided) > MAX_REMEMBERED:
            self._provided, self._losses = set(), losses

    def _fetch(self, box: Sequence[float], effort: Effort) -> bool:
        whole = True
        for store in self._stores:
            keys = _keys_in(store, box)
            whole &= keys is not None and store.fetch(keys, effort)
        return whole

    def _claim(self, slot: int, box: Array) -> None:
        corners, claim = box.reshape(-1).tolist(), Claim()
        for store in self._stores:
            if (keys := _keys_in(store, corners)) is None:
                return
            claim.append((store, keys))
        for store, keys in claim:
            store.claim(keys)
        _release(self._claims.get(slot, []))
        self._claims[slot], self._loading[slot], (claimed, held) = claim, None, self._boxes[slot]
        claimed[:], held[0], held[1] = box, np.maximum(held[0], box[0]), np.minimum(held[1], box[1])

    def _load_ahead(self, effort: Effort) -> None:
        for slot in list(self._loading):
            if False not in [store.fetch(keys, effort) for store, keys in self._claims[slot]]:
                del self._loading[slot]
                self._boxes[slot, 1] = self._boxes[slot, 0]

    def _review(self) -> None:
        """Voids the claims that the room's own sources have outdated."""
        self._outdated = False
        for slot, claim in self._claims.items():
            box, claimed = self._boxes[slot, 0].reshape(-1).tolist(), dict(claim)
            for store in self._own:
                keys = _keys_in(store, box) if box[0] < inf else None
                if keys is None or keys != claimed.get(store) or not all(key in store.ready for key in keys):
                    self._boxes[slot] = NOWHERE
                    break


def _keys_in(store: ChunkStore, box: Sequence[float]) -> Sequence[Hashable] | None:
    return store.source.keys_in((box[0], box[1], box[2]), (box[3], box[4], box[5]))


def _outside(inner: Array, outer: Array) -> list[int]:
    """Which of some boxes are not within their others."""
    indices: list[int] = np.flatnonzero(((inner - outer) * _OUTWARD > 0).any(axis=(1, 2))).tolist()
    return indices


def _release(claim: Claim) -> None:
    for store, keys in claim:
        store.release(keys)


def _release_all(claims: dict[int, Claim]) -> None:
    for claim in claims.values():
        _release(claim)
