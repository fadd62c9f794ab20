"""Keeps an entity for each thing of a place that can be seen. A tick loops only over the things that have changed.

A thing that rules move is shown in step with the view of peers, so that uneven arrivals still make even motion.
"""

from collections import deque
from collections.abc import Iterable
from heapq import heappop, heappush
from math import inf

import numpy as np

from ...shared.client.things import Changes, Replica
from ...shared.content.things import Matrix, Thing
from ...shared.entities.handles import Entities
from ...shared.entities.store import EntityStore
from ...shared.presentation.messages import NO_MODEL
from ..presentation.bridge import Bridge
from .looks import LookTable
from .motion import ThingMotion
from .playback import LoopingClips, Moment, clip_state_of

FIRST_ID = 2**34  # Of their entities, past those of characters and props.
IDS_PER_STAGE = 2**31


class ShownThings:
    def __init__(self, store: EntityStore, bridge: Bridge, looks: LookTable, stage: int) -> None:
        self.records: dict[int, Thing] = {}
        self.sounding: dict[int, Thing] = {}
        self.character_version = 0
        self._store, self._bridge, self._looks, self._stage = store, bridge, looks, stage
        self._first_id = FIRST_ID + stage * IDS_PER_STAGE
        self._motion, self._loops = ThingMotion(store), LoopingClips(store)
        self._shown: set[int] = set()
        self._read: tuple[Replica, int] | None = None
        self._steps: deque[tuple[int, dict[int, Matrix]]] = deque()  # Transforms that wait for the view's tick.
        self._ends: list[tuple[float, int]] = []  # A heap of view ticks, and whose clip is over then.

    def show(self, replica: Replica | None, now: Moment, *, cut: bool) -> None:
        """With no `replica`, things go on as they were."""
        if replica and self._read != (replica, replica.version):
            self._catch_up(replica, now)
        if now.time >= self._looks.due and (stale := self._looks.update(now.time)):
            self._change({number: self.records[number] for number in stale}, None, now)
        if not self._shown:
            return
        while self._steps and self._steps[0][0] <= now.view_tick + 1:
            if steps := self._steps.popleft()[1]:
                self._motion.move(self._find(steps), np.array(list(steps.values()), "f8"))
        over = set()
        while self._ends and self._ends[0][0] <= now.view_tick:
            over.add(heappop(self._ends)[1])
        self._restyle([self.records[number] for number in over & self._shown], now)
        self._loops.show(now)
        self._motion.show(now, cut=cut)

    def remove(self) -> None:
        self._hide(list(self._shown))

    def _catch_up(self, replica: Replica, now: Moment) -> None:
        behind = replica.version - self._read[1] if self._read and self._read[0] is replica else inf
        self._read = replica, replica.version
        if behind <= len(replica.news):
            for index in range(-int(behind), 0):
                tick, news = replica.news[index]
                self._change(news, tick, now)
        else:
            # It may be another room's, whose ticks are not the last one's.
            waiting = {number for _, steps in self._steps for number in steps}
            self._steps.clear()
            changes: Changes = dict.fromkeys(self.records.keys() - replica.things.keys())
            for number, thing in replica.things.items():
                if thing != self.records.get(number) or thing.playing or thing.glide or number in waiting:
                    changes[number] = thing
            self._change(changes, None, now)

    def _change(self, changes: Changes, tick: int | None, now: Moment) -> None:
        """With no `tick`, all of each thing is shown anew and at once."""
        going, coming, placed, restyled = [], [], [], []
        steps: dict[int, Matrix] = {}
        for number, thing in changes.items():
            was = self._note(number, thing)
            if not (thing and self._visible(thing)):
                going += [number] * (number in self._shown)
                continue
            if number not in self._shown:
                coming.append(number)
            elif tick is not None and was and _course(was) == _course(thing):
                if was.transform != thing.transform:
                    if thing.motion or thing.glide:
                        placed.append(thing)
                    else:
                        steps[number] = thing.transform
                if _style(was) != _style(thing):
                    restyled.append(thing)
                continue
            placed.append(thing)
            restyled.append(thing)
        for _, waiting in self._steps:
            for number in (*going, *(thing.id for thing in placed)):
                waiting.pop(number, None)
        if steps and tick is not None:
            self._steps.append((tick, steps))
        self._hide(going)
        if coming:
            self._shown.update(coming)
            self._store.create(self._first_id + np.array(coming, "i8"), stages=self._stage)
        if placed:
            self._motion.place(self._find([thing.id for thing in placed]), placed, now)
        self._restyle(restyled, now)

    def _note(self, number: int, thing: Thing | None) -> Thing | None:
        """Updates the records, and returns what the thing was."""
        was = self.records.pop(number, None)
        self.sounding.pop(number, None)
        if was and not (thing and thing.look == was.look):
            self._looks.release(was.look, number)
        if thing:
            self.records[number] = thing
            if not (was and thing.look == was.look):
                self._looks.retain(thing.look, number)
            if thing.sound and not thing.hidden:
                self.sounding[number] = thing
        self.character_version += bool(was and was.character) or bool(thing and thing.character)
        return was

    def _visible(self, thing: Thing) -> bool:
        seen = bool(thing.label) or self._looks[thing.look].number != NO_MODEL
        return seen and not (thing.hidden or thing.character)

    def _hide(self, numbers: list[int]) -> None:
        if numbers:
            entities = self._find(numbers)
            self._motion.forget(entities)
            self._loops.forget(entities)
            self._store.remove(entities)
            self._shown.difference_update(numbers)
            for number in numbers:
                self._bridge.set_label(self._first_id + number, None)

    def _restyle(self, things: list[Thing], now: Moment) -> None:
        if not things:
            return
        entities, models, states = self._find([thing.id for thing in things]), [], []
        for thing in things:
            resolved = self._looks[thing.look]
            models.append(resolved.number)
            states.append(state := clip_state_of(thing.playing, resolved.look.model, now))
            self._bridge.set_label(self._first_id + thing.id, resolved.label(thing.label))
            if state.ends < inf:
                heappush(self._ends, (state.ends, thing.id))
        clips, starts, holds, durations, _ = zip(*states, strict=True)
        tints = np.array([thing.tint for thing in things], "u1")
        self._store.commit(
            entities, models=models, tints=tints, clips=clips, clip_starts=starts, clip_holds=np.array(holds, "u1")
        )
        self._loops.set(entities, np.where(holds, 0.0, durations), np.array(starts), now)

    def _find(self, numbers: Iterable[int]) -> Entities:
        return self._store.find(self._first_id + np.fromiter(numbers, "i8"))


def _course(thing: Thing) -> tuple[object, ...]:
    """What must be placed anew if it changes."""
    return thing.look, thing.motion, thing.glide, thing.spin, thing.bob


def _style(thing: Thing) -> tuple[object, ...]:
    return thing.tint, thing.playing, thing.label
