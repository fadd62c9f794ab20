"""Objects become instances, and instances become cells."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ...shared.content.model import NO_CLIP, ModelRef
from ...shared.content.place import MAX_COORDINATE, Actor, Cell, Colliders, Platform, Scenery
from ...shared.content.units import UnitRef
from ...shared.records import Array, Vec3
from .affine import apply, placement, to_vec3
from .buckets import bucket_count, bucket_of
from .color import parse_hex
from .geometry import bounds_of
from .library import Order
from .mistakes import Mistake, Where
from .pieces import Piece, Solid
from .stowage import Need, needs_of
from .world import Object


@dataclass(frozen=True, slots=True)
class Entry:
    """An object, what messages call it, and what was ordered for it."""

    item: Object
    label: Where
    order: Order


@dataclass(frozen=True, slots=True)
class Instance:
    id: int
    name: str  # Of its model.
    item: Object
    piece: Piece
    solid: Solid | None
    clip: int
    transform: Array
    bounds: Array  # Over the whole of its motion.


@dataclass(frozen=True, slots=True)
class Draft:
    """A cell that does not yet say which packs hold what it needs."""

    cell: Cell
    bounds: Array
    needs: list[Need]


def instantiate(entry: Entry, number: int) -> Instance:
    item, piece = entry.item, entry.order.piece
    transform = placement(item.position, item.rotation, item.factors)
    solid = next((solid for solid in piece.solids if solid.collider == item.collider), None)
    clip = 0 if entry.order.recipe.plays_any_clip and piece.ref.clips else NO_CLIP
    if item.clip is not None:
        clip = [each.name for each in piece.ref.clips].index(item.clip)
    if item.motion and not solid:
        raise Mistake("it moves, but has no surface to collide with", "Remove its motion", ("motion",))
    bounds = _swept_bounds(item, piece, transform)
    return Instance(number, entry.order.name, item, piece, solid, clip, transform, bounds)


def make_cells(instances: Sequence[Instance]) -> list[Draft]:
    """All the instances of one model are in one cell, so a change to it leaves the other cells as they were."""
    names = {each.name for each in instances}
    count = bucket_count(len(names))
    bucket_by_name = {name: bucket_of(name, count) for name in names}
    buckets = defaultdict(list)
    for each in instances:
        buckets[bucket_by_name[each.name]].append(each)
    # A player holds one model for each unit, so models that are the same at their coarsest share their finer levels.
    refs = {each.piece.ref.unit: each.piece.ref for each in instances}
    return [_make_cell(buckets[bucket], refs) for bucket in sorted(buckets)]


def _make_cell(instances: Sequence[Instance], refs: Mapping[UnitRef, ModelRef]) -> Draft:
    models = {unit: index for index, unit in enumerate(dict.fromkeys(each.piece.ref.unit for each in instances))}
    meshes = {ref: index for index, ref in enumerate(dict.fromkeys(e.solid.unit for e in instances if e.solid))}
    still = [each for each in instances if not each.item.motion]
    unchanging = [each for each in still if each.clip == NO_CLIP]
    scenery = Scenery.of(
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
    cell = Cell([refs[unit] for unit in models], list(meshes), scenery, colliders, platforms, actors)
    shown = dict.fromkeys((each.name, each.piece.ref.unit) for each in instances)
    needs = [need for name, unit in shown for need in needs_of(name, refs[unit])]
    needs += dict.fromkeys(Need(each.name, each.solid.unit) for each in instances if each.solid)
    return Draft(cell, bounds_of(np.array([each.bounds for each in instances])), needs)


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
