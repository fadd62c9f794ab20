"""A release as rooms need it: the collision and the spawns of each place, decoded from the bytes that players get."""

from collections.abc import Mapping
from math import dist

import numpy as np

from ..content.manifest import open_manifest
from ..content.place import Cell, CollisionMesh, Place, Spawn
from ..content.units import UnitRef, unseal
from ..movement.body import AIRTIME, ANCHOR, FULL_TURN, X, Z, body_at, tuning_of
from ..movement.colliders import Colliders
from ..movement.flat import Flatten, interpreted
from ..movement.meshes import MeshPool
from ..portals import touches
from ..records import Array, Vec3
from ..settings import TICK_HZ, Movement
from .kernels import Kernels

ENOUGH_SPAWNS = 64
SPAWN_GAP = 6.0  # In radii, between a spawn and the spots around it.
PORTAL_GAP = 0.25  # In heights, between those spots and any portal.
# In turns from the way a spawn faces. The first are in view of whoever stands on it, so that friends meet at once.
SPOT_BEARINGS = (-0.11, 0.11, -0.28, 0.28, -0.42, 0.42)


def load_places(
    refs: Mapping[str, UnitRef], units: Mapping[str, bytes], flatten: Flatten = interpreted
) -> dict[str, tuple[Place, Colliders]]:
    """A mesh that several of them have is held once."""
    places = {name: unseal(ref, units[ref.digest], Place) for name, ref in refs.items()}
    cell_refs = {cell.unit for place in places.values() for cell in place.cells}
    cells = {ref: unseal(ref, units[ref.digest], Cell) for ref in cell_refs}
    meshes = {mesh for cell in cells.values() for mesh in cell.meshes}
    pool = MeshPool({mesh.digest: unseal(mesh, units[mesh.digest], CollisionMesh) for mesh in meshes}, flatten)
    loaded = {name: (place, Colliders(pool)) for name, place in places.items()}
    for place, colliders in loaded.values():
        colliders.update({key: cells[cell.unit] for key, cell in enumerate(place.cells)})
    return loaded


class Stage:
    """One place."""

    def __init__(self, name: str, place: Place, colliders: Colliders, movement: Movement, kernels: Kernels) -> None:
        self.name, self.colliders, self._kernels = name, colliders, kernels
        self.fall_limit, self.portals = place.fall_limit, place.portals
        self._gap = SPAWN_GAP * movement.radius
        self._spawns = place.spawns[:1] + self._spots_around(place.spawns[0], movement) + place.spawns[1:]
        for spawn in place.spawns[1:]:
            if len(self._spawns) < ENOUGH_SPAWNS:
                self._spawns += self._spots_around(spawn, movement)
        self._spawn_positions = np.array([spawn.position for spawn in self._spawns], "f8")

    def emptiest_spawn(self, others: Array) -> Spawn:
        """Returns the best of the spawns that have the fewest of these f8[n, 3] positions on them."""
        apart = self._spawn_positions[:, None] - others
        return self._spawns[int(((apart * apart).sum(axis=2) < self._gap**2 / 4).sum(axis=1).argmin())]

    def can_stand(self, position: Vec3, movement: Movement, tick: int) -> bool:
        body, tuning = np.array(body_at(position, 0.0)), np.array(tuning_of(movement))
        flatten = self._kernels.flatten
        return self._kernels.can_stand(self.colliders.solids, flatten(body), flatten(tuning), tick)

    def _spots_around(self, spawn: Spawn, movement: Movement) -> list[Spawn]:
        """Spots that a character reaches on foot, so that none is behind a wall or over a drop, and at no portal."""
        flatten, spots = self._kernels.flatten, []
        tuning = flatten(np.array(tuning_of(movement)))
        ticks = min(round(TICK_HZ * self._gap / max(movement.walk_speed, 0.1)) + 1, 5 * TICK_HZ)
        for bearing in SPOT_BEARINGS:
            body, yaw = np.array(body_at(spawn.position, 0.0)), round((spawn.yaw / 360 + bearing) * FULL_TURN)
            self._kernels.scout(self.colliders.solids, flatten(body), tuning, yaw % FULL_TURN, ticks)
            x, y, z = body[X : Z + 1].tolist()
            if any(touches(portal, (x, y, z), movement, PORTAL_GAP) for portal in self.portals):
                continue
            level = abs(y - spawn.position[1]) < movement.height / 2
            if level and not body[AIRTIME] and not body[ANCHOR] and dist((x, y, z), spawn.position) > 0.75 * self._gap:
                spots.append(Spawn((x, y, z), spawn.yaw))
        return spots


class World:
    """What all the rooms of one release share."""

    def __init__(self, digest: str, units: Mapping[str, bytes], kernels: Kernels) -> None:
        self.digest, self.kernels = digest, kernels
        self.manifest = open_manifest(digest, units[digest])
        places = load_places(self.manifest.places, units, kernels.flatten)
        self.stages = {name: Stage(name, *place, self.manifest.movement, kernels) for name, place in places.items()}
