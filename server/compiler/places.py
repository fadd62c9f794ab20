"""A layout becomes a place: a cell of instances, spawns, and a fall limit, light and fog that fit it."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ...shared.content.model import NO_CLIP
from ...shared.content.place import (
    MAX_COORDINATE,
    Actor,
    Cell,
    CellRef,
    Colliders,
    CollisionMesh,
    Place,
    Platform,
    Scenery,
    Spawn,
)
from ...shared.records import Array, Vec3
from ...shared.settings import Movement
from .affine import apply, placement, to_vec3
from .budgets import memory_warning, require_within_budgets
from .color import parse_hex
from .geometry import bounds_of, groups, join_meshes, place_copies
from .library import Library, Order
from .lights import fit_environment
from .mistakes import Mistake, blame
from .pieces import Piece, Solid, require_clip
from .primitives import Primitive
from .spawns import MAX_FOUND_SPAWNS, Survey, find_spawns, spawns_around
from .workshop import Workshop
from .world import Collider, Layout, Object

MAX_SURVEYED_TRIANGLES = 10_000_000
FALL_HEIGHTS = 8  # How many of its own heights a character falls below the place before it is brought back.
GROUND_COLOR = "#8fae76"
SMALL_FRACTION = 0.1  # Of a character's height; anything smaller is easy to miss.
# Stands for a place's own lights, which are one model on the origin.
LAMP_HOLDER = Object(shape=Primitive.BOX, collider=Collider.NONE)


@dataclass(frozen=True, slots=True)
class Entry:
    """An object, what messages call it, and what was ordered for it."""

    item: Object
    label: str
    order: Order


@dataclass(frozen=True, slots=True)
class _Instance:
    id: int
    item: Object
    piece: Piece
    solid: Solid | None
    clip: int
    transform: Array
    bounds: Array  # Over the whole of its motion.


class PlaceBuilder:
    def __init__(self, workshop: Workshop, library: Library, movement: Movement, avatar: Order, players: int) -> None:
        self.warnings: list[str] = []
        self.grounds: set[str] = set()
        self._workshop = workshop
        self._library = library
        self._movement = movement
        self._avatar = avatar
        self._players = players

    def build(self, layout: Layout, where: str, entries: Sequence[Entry]) -> Place:
        """`where` names the place in messages. The library has made what `entries` ordered."""
        instances = [_instantiate(entry, number) for number, entry in enumerate(entries, 1)]
        with blame(where):
            uses = (
                (entry.order, each.clip != NO_CLIP, each.item.motion is not None)
                for entry, each in zip(entries, instances, strict=True)
            )
            require_within_budgets(uses, self._avatar, self._players)
            if warning := memory_warning([self._avatar, *(entry.order for entry in entries)]):
                self.warnings.append(f"{where}: {warning}")
            cells = [self._cell(instances)]
            survey = (
                Survey(layout.spawns) if layout.spawns else self._survey(instances, layout.environment.sun_direction)
            )
            spawns = list(survey.spawns)
            if not spawns:
                ground, spawns = self._lay_ground(np.array(cells[0].bounds), where)
                entry = Entry(ground, where, self._library.order_apart(ground, where))
                cells.append(self._cell([_instantiate(entry, len(instances) + 1)]))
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
        has_lamps = any(each.piece.load.lights for each in instances)
        environment = fit_environment(
            layout.environment, math.dist(low, high), survey.covered, has_lamps, _sun(instances)
        )
        return Place(cells, spawns, fall_limit, environment)

    def _cell(self, instances: list[_Instance]) -> CellRef:
        refs = {each.piece.ref.unit: each.piece.ref for each in instances}
        models = {unit: index for index, unit in enumerate(refs)}
        meshes = {ref: index for index, ref in enumerate(dict.fromkeys(e.solid.unit for e in instances if e.solid))}
        still = [each for each in instances if not each.item.motion]
        unchanging = [each for each in still if each.clip == NO_CLIP]
        scenery = Scenery(
            np.array([models[each.piece.ref.unit] for each in unchanging], np.uint32),
            np.reshape([each.transform for each in unchanging], (-1, 3, 4)),
            np.array([_tint(each.item) for each in unchanging], np.uint8).reshape(-1, 4),
        )
        actors = tuple(
            Actor(models[each.piece.ref.unit], each.transform, each.clip, each.item.phase, _tint(each.item))
            for each in still
            if each.clip != NO_CLIP
        )
        colliders = Colliders(
            np.array([each.id for each in still if each.solid], np.uint32),
            np.array([meshes[each.solid.unit] for each in still if each.solid], np.uint32),
            np.reshape([each.transform for each in still if each.solid], (-1, 3, 4)),
        )
        platforms = tuple(
            Platform(
                each.id,
                models[each.piece.ref.unit],
                meshes[each.solid.unit],
                each.transform,
                replace(motion, pivot=to_vec3(_pivot(each.item, motion.pivot))),
                _tint(each.item),
                each.clip,
            )
            for each in instances
            if (motion := each.item.motion) and each.solid
        )
        low, high = bounds_of(np.array([each.bounds for each in instances]))
        cell = Cell(list(refs.values()), list(meshes), scenery, colliders, platforms, actors)
        return CellRef(self._workshop.add(cell), (to_vec3(low), to_vec3(high)))

    def _survey(self, instances: list[_Instance], light: Vec3) -> Survey:
        still = [(each.solid, each.transform) for each in instances if each.solid and not each.item.motion]
        if not still:
            return Survey()
        if sum(solid.triangles for solid, _ in still) > MAX_SURVEYED_TRIANGLES:
            raise Mistake(
                f"spawns are not searched for in over {MAX_SURVEYED_TRIANGLES:,} triangles", "List its spawns"
            )
        transforms = np.array([transform for _, transform in still])
        digests = [solid.unit.digest for solid, _ in still]
        is_lone_model = len(instances) == 1 and instances[0].item.model is not None

        def search() -> Survey:
            copies = [
                place_copies(mesh.vertices, mesh.triangles, transforms[rows])
                for _, rows in groups(np.unique(digests, return_inverse=True)[1])
                for mesh in [self._workshop.load(still[rows[0]][0].unit, CollisionMesh)]
            ]
            vertices, triangles = join_meshes(copies)
            return find_spawns(vertices[triangles], self._movement, light, may_be_prop=is_lone_model)

        survey = self._workshop.remember(Survey, (digests, transforms, self._movement, light, is_lone_model), search)
        spawns = survey.spawns
        feet = np.reshape([spawn.position for spawn in spawns], (-1, 1, 3))
        paths = np.reshape([each.bounds for each in instances if each.item.motion], (-1, 2, 3))
        radius, height = self._movement.radius, self._movement.height
        low, high = feet - np.array([radius, 0, radius]), feet + np.array([radius, height, radius])
        in_the_way = ((high > paths[:, 0]) & (low < paths[:, 1])).all(axis=2).any(axis=1)
        return Survey(tuple(itertools.compress(spawns, ~in_the_way)) or spawns, survey.covered)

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
        base = to_vec3(centre - (0, height, 0))
        ground = Object(shape=Primitive.CYLINDER, size=(width, height, width), position=base, color=GROUND_COLOR)
        return ground, spawns_around(centre, distance, self._movement)


def _instantiate(entry: Entry, number: int) -> _Instance:
    item, piece = entry.item, entry.order.piece
    transform = placement(item.position, item.rotation, item.factors)
    solid = next((solid for solid in piece.solids if solid.collider == item.collider), None)
    clip = 0 if entry.order.recipe.plays_any_clip and piece.ref.clips else NO_CLIP
    with blame(entry.label):
        if item.clip is not None:
            require_clip(item.clip, [each.name for each in piece.clips])
            clip = [each.name for each in piece.ref.clips].index(item.clip)
        if item.motion and not solid:
            raise Mistake("it moves, but has no surface to collide with", "Remove its motion")
        return _Instance(number, item, piece, solid, clip, transform, _swept_bounds(item, piece, transform))


def _sun(instances: list[_Instance]) -> tuple[Vec3, Vec3] | None:
    """The first directional light that shines from above, in the place's space."""
    for each in instances:
        if each.piece.sun and (direction := each.transform[:, :3] @ each.piece.sun[0])[1] < 0:
            return to_vec3(direction), each.piece.sun[1]
    return None


def _tint(item: Object) -> tuple[int, int, int, int]:
    red, green, blue = parse_hex(item.color).tolist()
    return red, green, blue, 255


def _pivot(item: Object, pivot: Vec3) -> Array:
    return apply(placement(item.position, item.rotation, item.scale), np.array(pivot, np.float64))


def _swept_bounds(item: Object, piece: Piece, transform: Array) -> Array:
    points = apply(transform, np.array(list(itertools.product(*zip(*piece.ref.bounds, strict=True)))))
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
