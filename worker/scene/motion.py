"""Poses things' entities: where they are put, and along their paths. Spin and bob are left to the renderer."""

from math import inf, tau

import numpy as np

from ...shared.content.things import Thing
from ...shared.entities.handles import Entities
from ...shared.entities.store import EntityStore
from ...shared.movement.poses import Poses
from ...shared.records import Array
from ...shared.settings import TICK_HZ
from .playback import Moment

JUMP_METRES = 4.0  # A thing that is put further away than this is not seen on the way.
# Radians of spin and bob for each metre along an axis, so that a row of coins is a wave and a thing's parts keep step.
PHASE_PER_METRE = (0.83, 0.37, 0.61)

_ROW = np.dtype([("phase", "f8"), ("generation", "u4"), ("used", "?")])


class Paths:
    """Things that follow a motion or a glide, by their entity's row."""

    def __init__(self) -> None:
        self.things: dict[int, Thing] = {}
        self._ends = inf  # The tick at which the first glide is over.
        self._laid_out: tuple[Entities, Poses] | None = None

    def set(self, row: int, thing: Thing | None) -> None:
        if self.things.pop(row, None) or thing:
            self._laid_out = None
        if thing:
            self.things[row] = thing

    def show(self, store: EntityStore, generations: Array, tick: int, *, cut: bool) -> None:
        """A glide is shown at its end, and then forgotten."""
        if self._laid_out is None:
            rows, things = np.fromiter(self.things, "u4", len(self.things)), list(self.things.values())
            self._laid_out, self._ends = (Entities(rows, generations[rows]), Poses(things)), min(map(_end_of, things))
        entities, poses = self._laid_out
        store.commit(entities, transforms=poses.at(tick), cut=cut)
        if tick >= self._ends:
            for row in [row for row, thing in self.things.items() if tick >= _end_of(thing)]:
                self.set(row, None)


class ThingMotion:
    def __init__(self, store: EntityStore) -> None:
        self._store = store
        self._table = np.zeros(0, _ROW)  # By row. It grows.
        self._motions, self._glides = Paths(), Paths()  # Apart, because glides come and go.

    def place(self, entities: Entities, things: list[Thing], now: Moment) -> None:
        rows, poses = entities.rows, Poses(things).at(now.tick)
        if (lacking := int(rows.max()) + 1 - len(self._table)) > 0:
            self._table = np.concatenate((self._table, np.zeros(max(lacking, len(self._table) // 2), _ROW)))
        table, rates = self._table[rows], np.array([thing.spin / 360 for thing in things], "f4").astype("f8")
        table["phase"] = phases = np.where(table["used"], table["phase"], poses[:, :, 3] @ PHASE_PER_METRE / tau)
        # A spin that starts or changes goes on from where it was.
        old_rates, old_turns, _, _ = self._store.sways[rows].astype("f8").T
        turns = np.where(table["used"], old_turns + old_rates * now.time, phases)
        turns = np.where(rates != 0, turns - rates * now.time, 0.0)
        sways = np.column_stack((rates, turns % 1, [thing.bob for thing in things], phases % 1))
        self._store.commit(entities, sways=sways)
        table["generation"], table["used"] = entities.generations, True
        self._table[rows] = table
        for row, thing in zip(rows.tolist(), things, strict=True):
            self._motions.set(row, thing if thing.motion else None)
            self._glides.set(row, thing if thing.glide and now.tick < _end_of(thing) else None)
        self.move(entities, poses)

    def move(self, entities: Entities, poses: Array) -> None:
        """Puts things that have been placed somewhere else."""
        away = poses[:, :, 3] - self._store.transforms[entities.rows, :, 3]
        self._store.commit(entities, transforms=poses)
        if (far := (away * away).sum(axis=1) > JUMP_METRES**2).any():
            self._store.commit(entities[far], cut=True)

    def forget(self, entities: Entities) -> None:
        self._table[entities.rows] = 0
        for row in entities.rows.tolist():
            self._motions.set(row, None)
            self._glides.set(row, None)

    def show(self, now: Moment, *, cut: bool) -> None:
        for paths in (self._motions, self._glides):
            if paths.things:
                paths.show(self._store, self._table["generation"], now.tick, cut=cut)


def _end_of(thing: Thing) -> float:
    return thing.glide.start + thing.glide.seconds * TICK_HZ if thing.glide else inf
