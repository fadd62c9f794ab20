"""A release as rooms need it: the collision and the spawns of each place, decoded from the bytes that players get."""

from collections.abc import Iterable, Iterator, Mapping
from math import dist
from typing import TYPE_CHECKING

import numpy as np

from ..content.manifest import Manifest, open_manifest
from ..content.place import Cell, CollisionMesh, Place, Spawn
from ..content.things import Look
from ..content.units import UnitRef, unseal
from ..movement.body import AIRTIME, ANCHOR, FULL_TURN, X, Z, body_at, tuning_of
from ..movement.colliders import Colliders
from ..movement.meshes import MeshPool
from ..portals import touches
from ..records import Array, Vec3
from ..rules.script import Script
from ..settings import TICK_HZ, Movement
from .collision.residency import Residency
from .collision.sources import Fetch, all_in, stores_of
from .kernels import Kernels

if TYPE_CHECKING:
    from .collision.ground import Tiles

NO_SCRIPT = Script()
ENOUGH_SPAWNS = 64
SPAWN_GAP = 6.0  # In radii, between a spawn and the spots around it.
PORTAL_GAP = 0.25  # In heights, between those spots and any portal.
# In turns from the way a spawn faces. The first are in view of whoever stands on it, so that friends meet at once.
SPOT_BEARINGS = (-0.11, 0.11, -0.28, 0.28, -0.42, 0.42)


def load_places(
    refs: Mapping[str, UnitRef], units: Mapping[str, bytes], pool: MeshPool | None = None
) -> dict[str, tuple[Place, Colliders]]:
    """A mesh that several of them have is held once. The colliders have no things."""
    pool = pool or MeshPool()
    places = {name: unseal(ref, units[ref.digest], Place) for name, ref in refs.items()}
    cells = _load_cells({cell.unit for place in places.values() for cell in place.cells}, units, pool)
    loaded = {name: (place, Colliders(pool)) for name, place in places.items()}
    for place, colliders in loaded.values():
        colliders.update({key: cells[cell.unit] for key, cell in enumerate(place.cells)})
    return loaded


def _load_cells(refs: Iterable[UnitRef], units: Mapping[str, bytes], pool: MeshPool) -> dict[UnitRef, Cell]:
    cells = {ref: unseal(ref, units[ref.digest], Cell) for ref in refs}
    for cell in cells.values():
        for mesh in cell.meshes:
            if mesh.digest not in pool.meshes:
                pool.add(mesh.digest, unseal(mesh, units[mesh.digest], CollisionMesh))
    return cells


def mesh_of(look: Look | None) -> str | None:
    return look.mesh.digest if look and look.mesh else None


def around(point: Vec3, reach: float) -> tuple[Vec3, Vec3]:
    x, y, z = point
    return (x - reach, y - reach, z - reach), (x + reach, y + reach, z + reach)


class LoadedPlace:
    """One place, shared by all rooms. Each forks its colliders, which are its scenery. Its stores stream in more."""

    def __init__(
        self,
        name: str,
        place: Place,
        colliders: Colliders,
        movement: Movement,
        kernels: Kernels,
        fetch: Fetch,
        tiles: "Tiles | None",
    ) -> None:
        self.name, self.colliders, self._kernels, self._movement = name, colliders, kernels, movement
        self.fall_limit, self.portals = place.fall_limit, place.portals
        self.stores = stores_of(name, place, colliders, fetch, tiles)
        self.has_terrain = place.terrain is not None
        self.residency = Residency(colliders, self.stores) if self.stores else None  # For what is no room's.
        self._gap = SPAWN_GAP * movement.radius
        self._marked = place.spawns
        self._surveyed = False

    def furnished(self) -> Colliders:
        """With its things, as they start."""
        furnished, cells = self.colliders.fork(), self.colliders.cells.values()
        furnished.set_things({it.id: (it, mesh_of(cell.looks.get(it.look))) for cell in cells for it in cell.things})
        return furnished

    def emptiest_spawn(self, others: Array) -> Spawn:
        """Returns the best of the spawns that have the fewest of these f8[n, 3] positions on them."""
        self._surveyed = self._surveyed or self._survey()
        apart = self._spawn_positions[:, None] - others
        return self._spawns[int(((apart * apart).sum(axis=2) < self._gap**2 / 4).sum(axis=1).argmin())]

    def _survey(self) -> bool:
        """Adds spots around the spawns. Returns False if the collision around one has yet to come."""
        furnished, (best, *others), whole = self.furnished(), self._marked, True
        spawns, reach = [best], 2 * (self._gap + self._movement.height)
        for spawn in self._marked:
            if spawn is best or len(spawns) < ENOUGH_SPAWNS:
                if self.residency is None or self.residency.provide(*around(spawn.position, reach)):
                    spawns += self._spots_around(spawn, self._movement, furnished)
                else:
                    whole = False
            if spawn is best:
                spawns += others
        self._spawns, self._spawn_positions = spawns, np.array([spawn.position for spawn in spawns], "f8")
        return whole

    def _spots_around(self, spawn: Spawn, movement: Movement, colliders: Colliders) -> list[Spawn]:
        """Spots that a character reaches on foot, so that none is behind a wall or over a drop, and at no portal."""
        flatten, spots = self._kernels.flatten, []
        tuning = flatten(np.array(tuning_of(movement)))
        ticks = min(round(TICK_HZ * self._gap / max(movement.walk_speed, 0.1)) + 1, 5 * TICK_HZ)
        for bearing in SPOT_BEARINGS:
            body, yaw = np.array(body_at(spawn.position, 0.0)), round((spawn.yaw / 360 + bearing) * FULL_TURN)
            self._kernels.walk_ahead(colliders.solids, flatten(body), tuning, yaw % FULL_TURN, ticks)
            x, y, z = body[X : Z + 1].tolist()
            if any(touches(portal, (x, y, z), movement, PORTAL_GAP) for portal in self.portals):
                continue
            level = abs(y - spawn.position[1]) < movement.height / 2
            still = not body[AIRTIME] and body[ANCHOR] not in colliders.platform_ids
            if level and still and dist((x, y, z), spawn.position) > 0.75 * self._gap:
                spots.append(Spawn((x, y, z), spawn.yaw))
        return spots


class LoadedPlaces(Mapping[str, LoadedPlace]):
    """A world's places by name. Each is read when it is first asked for."""

    def __init__(
        self, manifest: Manifest, units: Mapping[str, bytes], kernels: Kernels, fetch: Fetch, tiles: "Tiles | None"
    ) -> None:
        self._tiles = tiles
        self._manifest, self._units, self._kernels, self._fetch = manifest, units, kernels, fetch
        self._pool, self._loaded = MeshPool(flatten=kernels.flatten), dict[str, LoadedPlace]()
        kinds = _load_cells((kind.unit for kind in manifest.kinds.values()), units, self._pool)
        self.looks = {name: look for cell in kinds.values() for name, look in cell.looks.items()}

    def load(self, names: Iterable[str]) -> None:
        refs = {name: self._manifest.places[name] for name in names if name not in self._loaded}
        for name, (place, colliders) in load_places(refs, self._units, self._pool).items():
            self._loaded[name] = LoadedPlace(
                name, place, colliders, self._manifest.movement, self._kernels, self._fetch, self._tiles
            )
            for cell in colliders.cells.values():
                self.looks.update(cell.looks)

    def is_read(self, name: str) -> bool:
        return name in self._loaded

    def __getitem__(self, name: str) -> LoadedPlace:
        if name not in self._loaded:
            self.load([name])
        return self._loaded[name]

    def __contains__(self, name: object) -> bool:
        return name in self._manifest.places

    def __iter__(self) -> Iterator[str]:
        return iter(self._manifest.places)

    def __len__(self) -> int:
        return len(self._manifest.places)


class World:
    """What all the rooms of one release share."""

    def __init__(
        self,
        digest: str,
        units: Mapping[str, bytes],
        kernels: Kernels,
        script: Script = NO_SCRIPT,
        lazy: bool = False,
        fetch: Fetch | None = None,
        tiles: "Tiles | None" = None,
    ) -> None:
        """A `lazy` world reads a place's units, and adds its looks, only when it is first needed.

        With `fetch`, `units` need have nothing that streams.
        """
        self.digest, self.kernels, self.script = digest, kernels, script
        self.manifest = open_manifest(digest, units[digest])
        self.places = LoadedPlaces(self.manifest, units, kernels, fetch or all_in(units), tiles)
        self.looks: dict[str, Look] = self.places.looks
        if not lazy:
            self.places.load(self.places)
