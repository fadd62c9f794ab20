"""Turns rows of the entity store into poses and looks. It keeps no state, so a failure here can spoil nothing."""

from collections.abc import Callable

import numpy as np

from ...shared.entities.handles import Rows
from ...shared.entities.journal import Changes
from ...shared.entities.store import MAX_MAGNITUDE, NO_ID, EntityStore
from ...shared.presentation.messages import Looks, Poses, Presentation
from ...shared.records import Array
from .uploads import PublicationError, Uploads


def every_row(store: EntityStore) -> Rows | None:
    return Rows(store.live_rows()) or None


def project(
    store: EntityStore, uploads: Uploads, changes: Changes, message: Presentation, blank_poses: Callable[[int], Poses]
) -> None:
    """Puts the changed rows in `message`. Only moved rows, and those below them, are composed."""
    moved, restyled, cut = changes
    if restyled is not None:
        index = restyled.index
        columns = store.models, store.tints, store.clips, store.clip_starts, store.stages, store.clip_holds
        sways = store.sways[index]
        looks = Looks(restyled.rows, *(column[index] for column in columns))
        looks.sways = sways if sways.any() else None
        uploads.require_looks(looks.models, looks.clips)
        message.looks = looks
        if (store.ids[index] == NO_ID).any():
            moved, cut = _alive(store, moved), _alive(store, cut)
    if cut is not None:
        message.cuts = store.hierarchy.with_descendants(cut.rows)
    if moved is not None:
        rows, world = _placed(store, moved)
        poses = message.poses = blank_poses(len(rows))
        poses.rows[:] = rows
        poses.transforms[:] = world
        x, y, z = message.origin
        if x or y or z:
            poses.transforms[:, :, 3] = world[:, :, 3] - message.origin


def _alive(store: EntityStore, some: Rows | None) -> Rows | None:
    return None if some is None else Rows(some.rows[store.ids[some.index] != NO_ID]) or None


def _placed(store: EntityStore, moved: Rows) -> tuple[Array, Array]:
    """Returns the rows that moved with these, and where each now is in the place."""
    if not store.hierarchy.links:
        index = moved.index
        return moved.rows, store.transforms[index] if type(index) is slice else store.transforms.take(moved.rows, 0)
    rows = store.hierarchy.with_descendants(moved.rows)
    with np.errstate(over="ignore", invalid="ignore"):
        world = store.hierarchy.compose(store.transforms, rows)
    if not np.vdot(world, world) < MAX_MAGNITUDE**2:
        raise PublicationError("an entity and its ancestors scale it too far to draw; make their transforms smaller")
    return rows, world
