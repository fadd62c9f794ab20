"""Objects become instances, and instances become cells."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ....shared.content.model import NO_CLIP, ModelRef
from ....shared.content.place import Actor, Cell, ColliderArrays, Platform, Scenery
from ....shared.content.space import MAX_COORDINATE, Motion, Tint
from ....shared.content.things import Look, Thing
from ....shared.content.units import UnitRef
from ....shared.records import Array, Vec3
from ..description.world import Object
from ..meshes.affine import apply
from ..meshes.geometry import bounds_of
from ..mistakes import Mistake
from ..models.compiled import Body, RenderCost, Solid
from ..models.registry import Entry
from ..output.buckets import bucket_count, bucket_of
from ..output.packs import Need, needs_of
from ..textures.color import parse_hex
from .arrangement import Placed

UNSEEN = "triggers"  # What has no model goes by this name.


@dataclass(frozen=True, slots=True)
class Instance:
    id: int
    name: str  # Of its model.
    ref: ModelRef | None
    load: RenderCost | None
    solid: Solid | None
    clip: int
    transform: Array
    motion: Motion | None  # Its pivot is in the place's space.
    bounds: Array  # Over the whole of its motion.
    tint: Tint
    phase: float
    placed: Placed
    box: tuple[Vec3, Vec3]  # In its own space.
    thing: Thing | None = None
    look: Look | None = None  # Of a thing.


@dataclass(frozen=True, slots=True)
class CellDraft:
    """A cell that does not yet say which packs hold what it needs."""

    cell: Cell
    bounds: Array
    needs: list[Need]


def instantiate(entry: Entry, body: Body, number: int, plays: bool = True) -> Instance:
    placed, request, ref = entry.placed, entry.request, body.ref
    item, transform, motion = placed.item, placed.transform, placed.motion
    solid = body.solid_for(entry.collider)
    clip = NO_CLIP
    if plays and request and ref and ref.clips:
        if item.clip is not None:
            clip = [each.name for each in ref.clips].index(item.clip)
        elif request.spec.plays_any_clip:
            clip = 0
    if motion and not solid and not placed.is_thing:
        key = "motion" if item.motion else "parent"
        raise Mistake(
            "it moves, but has no surface to collide with", f"Give it a collider, or remove its {key}", (key,)
        )
    bounds = _swept_bounds((*body.bounds, *(solid.corners if solid else ())), transform, motion)
    name = request.name if request else UNSEEN
    rest = transform, motion, bounds, tint_of(item), item.phase, placed, body.bounds
    return Instance(number, name, ref, body.load, solid, clip, *rest)


def make_cells(instances: Sequence[Instance]) -> list[CellDraft]:
    """All the instances of one model are in one cell, so a change to it leaves the other cells as they were."""
    names = {each.name for each in instances}
    count = bucket_count(len(names))
    bucket_by_name = {name: bucket_of(name, count) for name in names}
    buckets = defaultdict(list)
    for each in instances:
        buckets[bucket_by_name[each.name]].append(each)
    # A player holds one model for each unit, so models that are the same at their coarsest share their finer levels.
    refs = {each.ref.unit: each.ref for each in instances if each.ref}
    return [_make_cell(buckets[bucket], refs) for bucket in sorted(buckets)]


def _make_cell(instances: Sequence[Instance], refs: Mapping[UnitRef, ModelRef]) -> CellDraft:
    models = {unit: index for index, unit in enumerate(dict.fromkeys(e.ref.unit for e in instances if e.ref))}
    meshes = {ref: index for index, ref in enumerate(dict.fromkeys(e.solid.unit for e in instances if e.solid))}
    fixtures = [(each, models[each.ref.unit]) for each in instances if each.ref and not each.thing]
    still = [each for each in instances if not each.thing and not each.motion]
    unchanging = [(each, model) for each, model in fixtures if not each.motion and each.clip == NO_CLIP]
    scenery = Scenery.of(
        np.array([model for _, model in unchanging], np.uint32),
        np.reshape([each.transform for each, _ in unchanging], (-1, 3, 4)),
        np.array([each.tint for each, _ in unchanging], np.uint8).reshape(-1, 4),
    )
    actors = tuple(
        Actor(model, each.transform, each.clip, each.phase, each.tint)
        for each, model in fixtures
        if not each.motion and each.clip != NO_CLIP
    )
    colliders = ColliderArrays(
        np.array([each.id for each in still if each.solid], np.uint32),
        np.array([meshes[each.solid.unit] for each in still if each.solid], np.uint32),
        np.reshape([each.transform for each in still if each.solid], (-1, 3, 4)),
    )
    platforms = tuple(
        Platform(each.id, model, meshes[each.solid.unit], each.transform, each.motion, each.tint, each.clip)
        for each, model in fixtures
        if each.motion and each.solid
    )
    looks = {each.thing.look: each.look for each in instances if each.thing and each.look}
    cell = Cell(
        [refs[unit] for unit in models],
        list(meshes),
        scenery,
        colliders,
        platforms,
        actors,
        looks={name: replace(look, model=look.model and refs[look.model.unit]) for name, look in looks.items()},
        things=tuple(each.thing for each in instances if each.thing),
    )
    shown = dict.fromkeys((each.name, each.ref.unit) for each in instances if each.ref)
    needs = [need for name, unit in shown for need in needs_of(name, refs[unit])]
    needs += dict.fromkeys(Need(each.name, each.solid.unit) for each in instances if each.solid)
    return CellDraft(cell, bounds_of(np.array([each.bounds for each in instances])), needs)


def tint_of(item: Object) -> Tint:
    red, green, blue = parse_hex(item.color).tolist()
    return red, green, blue, 255


def _swept_bounds(corners: Sequence[Vec3], transform: Array, motion: Motion | None) -> Array:
    box = [(min(axis), max(axis)) for axis in zip(*corners, strict=True)]
    points = apply(transform, np.array(list(itertools.product(*box))))
    if motion:
        pivot = np.array(motion.pivot)
        if motion.turn:
            reach = np.linalg.norm((points - pivot)[:, ::2], axis=1).max()
            points[:, ::2] = pivot[::2] + np.resize([[-reach], [reach]], (len(points), 1))
        points = np.concatenate([points, points + motion.move])
    return require_near(bounds_of(points))


def require_near(bounds: Array) -> Array:
    if not np.abs(bounds).max() <= MAX_COORDINATE:
        raise Mistake(
            f"it reaches {np.abs(bounds).max():.3g} m from the origin, and the limit is {MAX_COORDINATE:,.0f} m",
            "Move it nearer or scale it down, in the model or in a world.toml; one unit is a metre",
        )
    return bounds
