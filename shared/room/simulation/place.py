"""One place as one room has it: the `LoadedPlace` that all rooms share, and this room's own things and bodies.

Changes wait until something asks for the colliders or the boxes, so many cost one rebuild, and a place that nobody is
in costs nothing.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...content.terrain import Edit
from ...content.things import Thing
from ...movement.body import body_at, tuning_of
from ...movement.boxes import Boxes
from ...movement.colliders import Colliders
from ...movement.volumes import SENSED, STRUCK
from ...records import Array, Vec3
from ...settings import Movement
from ..collision.residency import Residency
from ..collision.sources import edited_ground
from ..world import LoadedPlace, World, around, mesh_of

if TYPE_CHECKING:
    from ..collision.ground import EditedGround

_AROUND = ((0.0, 1.0, 0.0), (1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, -1.0))
_ENCLOSURE_M = 100.0


class LivePlace:
    def __init__(self, name: str, number: int, world: World) -> None:
        self.name, self.number, self.kernels, self._world = name, number, world.kernels, world
        self.things: dict[int, Thing] = {}
        self.sensed: set[int] = set()
        self.slots: Array = np.zeros(0, "i4")  # Of all who are here.
        self.characters: dict[int, int] = {}  # Their things, by slot.
        self.told_revision = 0  # Of its colliders, at the last snapshot.
        self._boxes = Boxes(world.kernels.flatten, world.kernels.find_nearby)
        self._changed: set[int] = set()
        self._edits: Sequence[Edit] = ()

    @cached_property
    def loaded(self) -> LoadedPlace:
        return self._world.places[self.name]

    @cached_property
    def residency(self) -> Residency | None:
        """None in a place that is held whole."""
        if not self.loaded.stores:
            return None
        residency = Residency(self._colliders, self.loaded.stores)
        if self.ground:
            residency.add(self.ground)
            self.ground.follow(self._edits)
        return residency

    @cached_property
    def ground(self) -> "EditedGround | None":
        return edited_ground(self.loaded.stores) if self.loaded.has_terrain else None

    def set_edits(self, edits: Sequence[Edit]) -> None:
        """A place that nobody has been in is not loaded for them."""
        self._edits = edits
        if (residency := vars(self).get("residency")) and self.ground:
            residency.outdate(self.ground.follow(edits))

    @property
    def colliders(self) -> Colliders:
        if self._changed:
            self._settle()
        return self._colliders

    @property
    def boxes(self) -> Boxes:
        if self._changed:
            self._settle()
        return self._boxes

    @property
    def tangible(self) -> Array:
        """The slots here but those of hidden characters."""
        hidden = [slot for slot, thing in self.characters.items() if thing in self.things and self.things[thing].hidden]
        return np.delete(self.slots, self.slots.searchsorted(hidden)) if hidden else self.slots

    def set(self, thing: Thing) -> None:
        self.things[thing.id] = thing
        self._changed.add(thing.id)

    def remove(self, thing: int) -> None:
        self.things.pop(thing, None)
        self.sense(thing, False)

    def sense(self, thing: int, on: bool) -> None:
        (self.sensed.add if on else self.sensed.discard)(thing)
        self._changed.add(thing)

    def surrounds(self, position: Vec3, movement: Movement) -> bool:
        """Loads what is around a body that stands there. Returns False if some of that has yet to come."""
        return self.residency is None or self.residency.provide(*around(position, 2 * movement.height))

    def fit(self, position: Vec3, movement: Movement, tick: int) -> tuple[bool, bool]:
        """Whether a body there is clear of walls, and whether it has ground under it."""
        body, tuning = (self.kernels.flatten(np.array(row)) for row in (body_at(position, 0.0), tuning_of(movement)))
        return self.kernels.fit(self.colliders.solids, body, tuning, tick)

    def encloses(self, position: Vec3, movement: Movement, tick: int) -> bool:
        """Whether one collider is above a body there and on all its sides, as when it is deep in a block."""
        x, y, z = position
        rays = ((x, y + movement.height / 2, z, *way) for way in _AROUND)
        struck = {self.kernels.cast(self.colliders.solids, ray, _ENCLOSURE_M, float(tick), 0)[4] for ray in rays}
        return len(struck) == 1 and 0 not in struck

    @cached_property
    def _colliders(self) -> Colliders:
        return self.loaded.colliders.fork()

    def _settle(self) -> None:
        colliders, solid = self._colliders, dict[int, tuple[Thing, str | None] | None]()
        for number in sorted(self._changed):
            thing = self.things.get(number)
            look = self._world.looks.get(thing.look) if thing else None
            solid[number] = (thing, mesh_of(look)) if thing else None
            if thing and look:
                by_bounds = look.model is not None and not (thing.solid and look.mesh)
                self._boxes.set(thing, look.bounds, SENSED * (number in self.sensed) | STRUCK * by_bounds)
            else:
                self._boxes.remove(number)
        colliders.set_things(solid)
        self._changed = set()
