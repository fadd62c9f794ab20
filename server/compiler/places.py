"""A layout becomes a place: a cell of instances, spawns, and a fall limit and fog that fit it."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ...shared.content.place import MAX_COORDINATE, Cell, CellRef, Colliders, Place, Platform, Scenery, Spawn
from ...shared.records import Array, Vec3
from ...shared.settings import Environment, Movement
from .affine import apply, placement
from .color import parse_hex
from .geometry import bounds_of, groups, join_meshes, place_copies
from .library import Library, Piece, Solid
from .mistakes import Mistake, blame
from .primitives import Primitive
from .release import Store
from .spawns import MAX_FOUND_SPAWNS, find_spawns, spawns_around
from .world import Layout, Object

MAX_SURVEYED_TRIANGLES = 10_000_000
FALL_HEIGHTS = 8  # How many of its own heights a character falls below the place before it is brought back.
FOG_DIAGONALS = 4
GROUND_COLOR = "#8fae76"
SMALL_FRACTION = 0.1  # Of a character's height; anything smaller is easy to miss.


@dataclass(frozen=True, slots=True)
class _Instance:
    id: int
    item: Object
    piece: Piece
    solid: Solid | None
    transform: Array
    bounds: Array  # Over the whole of its motion.


class PlaceBuilder:
    def __init__(self, store: Store, library: Library, movement: Movement) -> None:
        self.warnings: list[str] = []
        self.grounds: set[str] = set()
        self._store = store
        self._library = library
        self._movement = movement

    def build(self, layout: Layout, where: str, labels: Sequence[str]) -> Place:
        """`where` names the place in messages, and `labels` name its objects."""
        instances = self._instantiate(layout.objects, labels, first_id=1)
        with blame(where):
            cells = [self._cell(instances)]
            spawns = list(layout.spawns) or self._find_spawns(instances, layout.environment.sun_direction)
            if not spawns:
                ground, spawns = self._lay_ground(np.array(cells[0].bounds), where)
                cells.append(self._cell(self._instantiate([ground], [where], first_id=len(instances) + 1)))
                self.grounds.add(cells[-1].unit.digest)
            low, high = bounds_of(np.array([cell.bounds for cell in cells]))
            lowest_spawn = min(spawn.position[1] for spawn in spawns)
            fall_limit = layout.fall_limit
            if fall_limit is None:
                fall_limit = max(
                    min(float(low[1]), lowest_spawn) - FALL_HEIGHTS * self._movement.height, -MAX_COORDINATE
                )
            elif fall_limit >= lowest_spawn:
                raise Mistake(f"fall_limit is not below the spawn at height {lowest_spawn:g}", "Lower it")
        return Place(cells, spawns, fall_limit, _fit_fog(layout.environment, math.dist(low, high)))

    def _instantiate(self, items: Sequence[Object], labels: Sequence[str], first_id: int) -> list[_Instance]:
        placed = []
        largest: dict[str, float] = {}  # The greatest scale of each model decides how fine its collision is.
        for item, label in zip(items, labels, strict=True):
            with blame(label):
                piece = self._library.piece(item)
                scale = np.multiply(item.scale, item.size or (1.0, 1.0, 1.0))
                transform = placement(item.position, item.rotation, scale)
                bounds = _swept_bounds(item, piece, transform)
            largest[piece.ref.unit.digest] = max(largest.get(piece.ref.unit.digest, 0), float(np.abs(scale).max()))
            placed.append((item, label, piece, transform, bounds))
        instances = []
        for number, (item, label, piece, transform, bounds) in enumerate(placed, first_id):
            with blame(label):
                solid = self._library.solid(piece, item.collider, largest[piece.ref.unit.digest])
                if item.motion and not solid:
                    raise Mistake("it moves, but has no surface to collide with", "Remove its motion")
            instances.append(_Instance(number, item, piece, solid, transform, bounds))
        return instances

    def _cell(self, instances: list[_Instance]) -> CellRef:
        models = {ref: index for index, ref in enumerate(dict.fromkeys(each.piece.ref for each in instances))}
        meshes = {ref: index for index, ref in enumerate(dict.fromkeys(e.solid.ref for e in instances if e.solid))}
        still = [each for each in instances if not each.item.motion]
        scenery = Scenery(
            np.array([models[each.piece.ref] for each in still], np.uint32),
            np.reshape([each.transform for each in still], (-1, 3, 4)),
            np.array([_tint(each.item) for each in still], np.uint8).reshape(-1, 4),
        )
        colliders = Colliders(
            np.array([each.id for each in still if each.solid], np.uint32),
            np.array([meshes[each.solid.ref] for each in still if each.solid], np.uint32),
            np.reshape([each.transform for each in still if each.solid], (-1, 3, 4)),
        )
        platforms = tuple(
            Platform(
                each.id,
                models[each.piece.ref],
                meshes[each.solid.ref],
                each.transform,
                replace(motion, pivot=_vec3(_pivot(each.item, motion.pivot))),
                _tint(each.item),
            )
            for each in instances
            if (motion := each.item.motion) and each.solid
        )
        low, high = bounds_of(np.array([each.bounds for each in instances]))
        cell = Cell(list(models), list(meshes), scenery, colliders, platforms)
        return CellRef(self._store.add(cell), (_vec3(low), _vec3(high)))

    def _find_spawns(self, instances: list[_Instance], light: Vec3) -> list[Spawn]:
        still = [(each.solid, each.transform) for each in instances if each.solid and not each.item.motion]
        if not still:
            return []
        if sum(len(solid.mesh.triangles) for solid, _ in still) > MAX_SURVEYED_TRIANGLES:
            raise Mistake(
                f"spawns are not searched for in over {MAX_SURVEYED_TRIANGLES:,} triangles", "List its spawns"
            )
        transforms = np.array([transform for _, transform in still])
        kinds = np.unique([solid.ref.digest for solid, _ in still], return_inverse=True)[1]
        copies = [
            place_copies(mesh.vertices, mesh.triangles, transforms[rows])
            for _, rows in groups(kinds)
            for mesh in [still[rows[0]][0].mesh]
        ]
        vertices, triangles = join_meshes(copies)
        is_lone_model = len(instances) == 1 and instances[0].item.model is not None
        spawns = find_spawns(vertices[triangles], self._movement, light, may_be_prop=is_lone_model)
        feet = np.reshape([spawn.position for spawn in spawns], (-1, 1, 3))
        paths = np.reshape([each.bounds for each in instances if each.item.motion], (-1, 2, 3))
        radius, height = self._movement.radius, self._movement.height
        low, high = feet - np.array([radius, 0, radius]), feet + np.array([radius, height, radius])
        in_the_way = ((high > paths[:, 0]) & (low < paths[:, 1])).all(axis=2).any(axis=1)
        return list(itertools.compress(spawns, ~in_the_way)) or spawns

    def _lay_ground(self, bounds: Array, where: str) -> tuple[Object, list[Spawn]]:
        height = self._movement.height
        size = bounds[1] - bounds[0]
        centre = bounds.mean(axis=0)
        centre[1] = bounds[0, 1] - 0.002  # A hair lower, so that a flat base does not flicker against it.
        distance = math.hypot(size[0], size[2]) / 2 + max(1.5 * height, size[1])
        width = 2 * (distance + height * (math.sqrt(MAX_FOUND_SPAWNS) + 6))
        self.warnings.append(f"{where}: it has nowhere to stand, so a ground was put under it.")
        if size.max() < SMALL_FRACTION * height:
            self.warnings.append(f"{where}: it is only {size.max():.2g} m across. A world.toml can give it a scale.")
        base = _vec3(centre - (0, height, 0))
        ground = Object(shape=Primitive.CYLINDER, size=(width, height, width), position=base, color=GROUND_COLOR)
        return ground, spawns_around(centre, distance, self._movement)


def _vec3(values: Array) -> Vec3:
    x, y, z = values.tolist()
    return x, y, z


def _tint(item: Object) -> tuple[int, int, int, int]:
    red, green, blue = parse_hex(item.color).tolist()
    return red, green, blue, 255


def _pivot(item: Object, pivot: Vec3) -> Array:
    return apply(placement(item.position, item.rotation, item.scale), np.array(pivot, np.float64))


def _swept_bounds(item: Object, piece: Piece, transform: Array) -> Array:
    points = apply(transform, np.array(list(itertools.product(*piece.bounds.T))))
    if motion := item.motion:
        pivot = _pivot(item, motion.pivot)
        if motion.turn:
            reach = np.linalg.norm((points - pivot)[:, ::2], axis=1).max()
            points[:, ::2] = pivot[::2] + np.resize([[-reach], [reach]], (len(points), 1))
        points = np.concatenate([points, points + motion.move])
    bounds = bounds_of(points)
    if not np.abs(bounds).max() <= MAX_COORDINATE:
        raise Mistake(
            f"it reaches {np.abs(bounds).max():.3g} m from the origin, and the limit is {MAX_COORDINATE:,.0f} m",
            "Move it nearer or scale it down, in the model or in a world.toml; one unit is a metre",
        )
    return bounds


def _fit_fog(environment: Environment, diagonal: float) -> Environment:
    """Fog that was left at its default recedes until the far side of a large place can be seen."""
    if environment.fog_distance != Environment().fog_distance:
        return environment
    return replace(
        environment, fog_distance=min(max(environment.fog_distance, float(round(FOG_DIAGONALS * diagonal))), 1e6)
    )
