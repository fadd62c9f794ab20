"""Collision that is loaded when it is wanted: a source says what chunks there are, and a store holds some of them.

A chunk stays for as long as anything claims it. The rest stay until they are the oldest of SPARE_BYTES, so pacing to
and fro over a border loads nothing twice.
"""

from collections import Counter, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ...movement.chunk_index import Chunk
from ...movement.colliders import Colliders
from ...movement.meshes import Steps
from ...records import Vec3

SPARE_BYTES = 16 * 10**6
KEY_BYTES = 4096  # What any key counts as, so that empty ones are bounded too.
EMPTY_STEPS = 0.25  # What it costs to learn that a key has nothing solid.


class ChunkSource(Protocol):
    """Its keys are its own, unless it means to hide another's chunk."""

    def keys_in(self, low: Vec3, high: Vec3) -> Sequence[Hashable] | None:
        """All that may have something solid in a box, or None if it cannot tell yet."""

    def load(self, key: Any, urgent: bool) -> Steps[Chunk | None] | None:
        """None if it has not come yet, and it is then asked again. Something waits for what is `urgent`."""


@dataclass(slots=True)
class Effort:
    steps: float  # That may still be taken.
    urgent: bool


class ChunkStore:
    def __init__(self, colliders: Colliders, source: ChunkSource) -> None:
        self.source, self._colliders = source, colliders
        self.ready: dict[Hashable, int] = {}  # With the bytes of each.
        self.losses = 0  # Counts the times that a key has ceased to be ready.
        self._tasks: dict[Hashable, Steps[Chunk | None]] = {}
        self._claims = Counter[Hashable]()
        self._released = deque[Sequence[Hashable]]()
        self._spare: dict[Hashable, int] = {}  # The latest last.
        self._spare_bytes = 0

    def claim(self, keys: Sequence[Hashable]) -> None:
        self._claims.update(keys)
        for key in keys:
            self._spare_bytes -= self._spare.pop(key, 0)

    def release(self, keys: Sequence[Hashable]) -> None:
        """It takes effect at the next `trim`, so the collector may call it at any moment."""
        self._released.append(keys)

    def fetch(self, keys: Sequence[Hashable], effort: Effort) -> bool:
        """Loads what the effort allows. Returns whether all are ready."""
        whole = True
        for key in keys:
            whole &= key in self.ready or self._work_on(key, effort)
            if key not in self._claims:
                self._set_aside(key)
        return whole

    def outdate(self, keys: Sequence[Hashable]) -> None:
        """They must be loaded again. What is held of them stays until then."""
        self.losses += 1
        for key in keys:
            self.ready.pop(key, None)
            self._tasks.pop(key, None)

    def trim(self) -> None:
        """Nothing is ever dropped but here."""
        while self._released:
            for key in self._released.popleft():
                self._claims[key] -= 1
                if not self._claims[key]:
                    del self._claims[key]
                    self._set_aside(key)
        while self._spare_bytes > SPARE_BYTES:
            key = next(iter(self._spare))
            self._spare_bytes -= self._spare.pop(key)
            self.outdate([key])
            self._colliders.drop(key)

    def _set_aside(self, key: Hashable) -> None:
        self._spare_bytes -= self._spare.pop(key, 0)
        self._spare[key] = self.ready.get(key, KEY_BYTES)
        self._spare_bytes += self._spare[key]

    def _work_on(self, key: Hashable, effort: Effort) -> bool:
        if effort.steps <= 0 or (task := self._tasks.pop(key, None) or self.source.load(key, effort.urgent)) is None:
            return False
        try:
            while effort.steps > 0:
                effort.steps -= 1
                next(task)
        except StopIteration as stop:
            self._colliders.take(key, chunk := stop.value)
            self.ready[key] = KEY_BYTES + (chunk.size if chunk else 0)
            effort.steps += 0 if chunk else 1 - EMPTY_STEPS
            return True
        self._tasks[key] = task
        return False
