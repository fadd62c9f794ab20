"""Where a clip that rules play has got to. It follows the room's tick, so a latecomer sees the same moment."""

from math import inf
from typing import NamedTuple

import numpy as np

from ...shared.content.model import NO_CLIP, ModelRef
from ...shared.content.things import Playback, Repeat
from ...shared.entities.handles import Entities
from ...shared.entities.store import EntityStore
from ...shared.records import Array
from ...shared.settings import TICK_HZ, TICK_S

MAX_DRIFT_S = 0.02  # Clips are set again once the client's clock is this far from theirs.


class Moment(NamedTuple):
    """The three clocks of one tick."""

    time: float  # The scene's.
    tick: int  # The predicted one, at which whatever can be stood on is shown.
    view_tick: float  # The room's, as far as it has been heard of. Peers are shown at this.


class ClipState(NamedTuple):
    clip: int = NO_CLIP
    start: float = 0.0  # In scene time.
    holds: bool = False
    duration: float = 0.0
    ends: float = inf  # The view tick from which it is no longer shown.


AT_REST = ClipState()


def clip_state_of(playback: Playback | None, model: ModelRef | None, now: Moment) -> ClipState:
    if playback is None or model is None or playback.clip >= len(model.clips):
        return AT_REST
    duration, elapsed = model.clips[playback.clip].duration, (now.view_tick - playback.start) * TICK_S
    if playback.repeat is Repeat.LOOP:
        return ClipState(playback.clip, now.time - elapsed % duration, False, duration)
    ends = playback.start + duration * TICK_HZ if playback.repeat is Repeat.ONCE else inf
    if now.view_tick >= ends:
        return AT_REST
    return ClipState(playback.clip, now.time - min(elapsed, duration), True, duration, ends)


class LoopingClips:
    """Keeps looping clips at the room's time. The client's clock eases, and so drifts from the one that they run on."""

    def __init__(self, store: EntityStore) -> None:
        self._store = store
        self._loops: dict[int, tuple[int, float, float]] = {}  # By row: generation, duration, start in the room's time.
        self._table: Array | None = None
        self._tick_zero = inf

    def set(self, entities: Entities, durations: Array, starts: Array, now: Moment) -> None:
        """`starts` are in scene time, and a duration of 0 is no loop."""
        self.forget(entities)
        if len(looping := durations.nonzero()[0]):
            starts = starts - now.time + now.view_tick * TICK_S
            rows, *columns = (
                each[looping].tolist() for each in (entities.rows, entities.generations, durations, starts)
            )
            self._loops.update(zip(rows, zip(*columns, strict=True), strict=True))
            self._table = None

    def forget(self, entities: Entities) -> None:
        for row in self._loops.keys() & entities.rows.tolist():
            del self._loops[row]
            self._table = None

    def show(self, now: Moment) -> None:
        if self._loops and abs((zero := now.time - now.view_tick * TICK_S) - self._tick_zero) > MAX_DRIFT_S:
            if self._table is None:
                self._table = np.array(list(self._loops.values()), "f8").T
            self._tick_zero, (generations, durations, starts) = zero, self._table
            entities = Entities(np.fromiter(self._loops, "u4"), generations.astype("u4"))
            self._store.commit(entities, clip_starts=now.time - (now.view_tick * TICK_S - starts) % durations)
