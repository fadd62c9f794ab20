"""Objects become instances, and instances become cells."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ...shared.content.model import NO_CLIP
from ...shared.content.place import MAX_COORDINATE, Actor, Cell, Colliders, Platform, Scenery
from ...shared.records import Array, Vec3
from .affine import apply, placement, to_vec3
from .color import parse_hex
from .geometry import bounds_of
from .library import Order
from .mistakes import Mistake, blame
from .pieces import Piece, Solid, require_clip
from .world import Object


@dataclass(frozen=True, slots=True)
class Entry:
    """An object, what messages call it, and what was ordered for it."""

    item: Object
    label: str
    order: Order


@dataclass(frozen=True, slots=True)
class Instance:
    id: int
    item: Object
    piece: Piece
    solid: Solid | None
    clip: int
    transform: Array
    bounds: Array  # Over the whole of its motion.


def instantiate(entry: Entry, number: int) -> Instance:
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
        return Instance(number, item, piece, solid, clip, transform, _swept_bounds(item, piece, transform))


def make_cell(instances: Sequence[Instance]) -> tuple[Cell, Array]:
    """The cell, and its bounds."""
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
    cell = Cell(list(refs.values()), list(meshes), scenery, colliders, platforms, actors)
    return cell, bounds_of(np.array([each.bounds for each in instances]))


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
