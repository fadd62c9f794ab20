"""Turns rows of the entity store into poses and looks. It keeps no state, so a failure here can spoil nothing."""

import numpy as np

from ..shared.entities.journal import Changes, Rows
from ..shared.entities.store import MAX_MAGNITUDE, NO_ID, EntityStore
from ..shared.presentation.messages import Looks, Poses, Presentation
from ..shared.records import Array, Vec3
from .catalog import Catalog, PublicationError


def every_row(store: EntityStore) -> Rows | None:
    rows = store.live_rows()
    return Rows(rows, rows) if len(rows) else None


def project(store: EntityStore, catalog: Catalog, changes: Changes, message: Presentation) -> None:
    """Puts the changed rows in `message`. Only moved rows, and those below them, are composed."""
    moved, restyled, cut = changes
    if restyled:
        rows, selector = restyled
        looks = Looks(
            rows, store.models[selector], store.tints[selector], store.clips[selector], store.clip_starts[selector]
        )
        catalog.require_looks(looks.models, looks.clips)
        message.looks = looks
        if (store.ids[selector] == NO_ID).any():
            moved, cut = _alive(store, moved), _alive(store, cut)
    if moved:
        message.poses = _poses(store, moved, message.origin)
    if cut:
        message.cuts = store.hierarchy.with_descendants(cut.rows)


def _alive(store: EntityStore, some: Rows | None) -> Rows | None:
    if some is None:
        return None
    rows = some.rows[store.ids[some.selector] != NO_ID]
    return Rows(rows, rows) if len(rows) else None


def _poses(store: EntityStore, moved: Rows, origin: Vec3) -> Poses:
    rows, selector = moved
    if store.hierarchy.links:
        rows = store.hierarchy.with_descendants(rows)
        world = _composed(store, rows)
    else:
        world = store.transforms[selector] if isinstance(selector, slice) else store.transforms.take(selector, axis=0)
    transforms = world.astype(np.float32)
    for axis, offset in enumerate(origin):
        if offset:
            transforms[:, axis, 3] = world[:, axis, 3] - offset
    return Poses(rows, transforms)


def _composed(store: EntityStore, rows: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        world = store.hierarchy.compose(store.transforms, rows)
    if not np.vdot(world, world) < MAX_MAGNITUDE**2:
        raise PublicationError("an entity and its ancestors scale it too far to draw; make their transforms smaller")
    return world
