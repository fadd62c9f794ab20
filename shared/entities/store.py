"""Entities as numpy columns, edited in bulk. An edit is whole or refused, and costs only as much as it touches.

An id is the caller's lasting name for an entity. A row is where it lives in the columns; rows are used again.
"""

from collections import deque
from itertools import repeat
from typing import TYPE_CHECKING, TypedDict, Unpack

import numpy as np

from ..presentation.messages import NO_CLIP, NO_MODEL
from ..records import Array
from .handles import Entities, EntityError, distinct
from .hierarchy import NO_PARENT, Hierarchy
from .journal import Journal

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MAX_ENTITIES = 65_536
MAX_ID = 2**63 - 1
MAX_MAGNITUDE = 1e30  # Of the numbers of one component in one edit, taken together, so that each fits a float32.
NO_ID = -1


class Components(TypedDict, total=False):
    """Each is one value for every entity of the edit, or an array of one value each."""

    transforms: "ArrayLike"  # f8[3, 4]: affine, relative to the parent. At first the identity.
    parents: "ArrayLike"  # The parent's id. At first NO_PARENT.
    models: "ArrayLike"  # A number from the bridge. At first NO_MODEL, which hides the entity but not its children.
    tints: "ArrayLike"  # u1[4]: sRGB. At first white.
    clips: "ArrayLike"  # Into the model's clips. At first NO_CLIP.
    clip_starts: "ArrayLike"  # The scene time at which the clip was at its start.
    clip_holds: "ArrayLike"  # 1 plays the clip once and stays at its last frame. At first 0, which loops.
    stages: "ArrayLike"  # Which of the scene's two it is on. At first 0.
    sways: "ArrayLike"  # f4[4]: a spin and a bob that are only drawn, as in `Looks`. At first none.


_DEFAULTS: dict[str, Array] = {
    "transforms": np.eye(3, 4),
    "models": np.array(NO_MODEL),
    "tints": np.array(255),
    "clips": np.array(NO_CLIP),
    "clip_starts": np.array(0.0),
    "clip_holds": np.array(0),
    "stages": np.array(0),
    "sways": np.array(0.0),
}
_SHAPES = {
    name: {"transforms": (3, 4), "tints": (4,), "sways": (4,)}.get(name, ()) for name in Components.__annotations__
}
_RANGES = {
    "parents": (NO_PARENT, MAX_ID),
    "models": (NO_MODEL, 2**31 - 1),
    "tints": (0, 255),
    "clips": (NO_CLIP, 2**31 - 1),
    "clip_holds": (0, 1),
    "stages": (0, 1),
}
_LOOK = frozenset(("models", "tints", "clips", "clip_starts", "clip_holds", "stages", "sways"))


class EntityStore:
    """The columns are read-only and indexed by row: `store.models[entities.rows]`."""

    def __init__(self) -> None:
        self.journal = Journal()
        self.hierarchy = Hierarchy(MAX_ENTITIES)
        self.turnover = 0  # It rises whenever entities come or go.
        self._columns: dict[str, Array] = {
            "transforms": np.empty((MAX_ENTITIES, 3, 4), np.float64),
            "models": np.empty(MAX_ENTITIES, np.int32),
            "tints": np.empty((MAX_ENTITIES, 4), np.uint8),
            "clips": np.empty(MAX_ENTITIES, np.int32),
            "clip_starts": np.empty(MAX_ENTITIES, np.float32),
            "clip_holds": np.empty(MAX_ENTITIES, np.uint8),
            "stages": np.empty(MAX_ENTITIES, np.uint8),
            "sways": np.empty((MAX_ENTITIES, 4), np.float32),
        }
        self.transforms, self.models, self.tints, *rest = map(_read_only, self._columns.values())
        self.clips, self.clip_starts, self.clip_holds, self.stages, self.sways = rest
        self._ids = np.full(MAX_ENTITIES, NO_ID, np.int64)
        self.ids = _read_only(self._ids)  # NO_ID in a free row.
        self._generations = np.zeros(MAX_ENTITIES, np.uint32)
        self._free = np.arange(MAX_ENTITIES, dtype=np.uint32)  # From len(self) on, in the order of their next use.
        self._rows_by_id: dict[int, int] = {}
        self._era = object()  # Replaced by each removal, the only thing that makes a handle stale.

    def __len__(self) -> int:
        return len(self._rows_by_id)

    def row_of(self, entity_id: int) -> int | None:
        return self._rows_by_id.get(entity_id)

    def rows_of(self, ids: Array) -> Array:
        """Returns i4[n], with -1 for an id that no entity has."""
        return np.fromiter(map(self._rows_by_id.get, ids.tolist(), repeat(-1)), np.int32, len(ids))

    def live_rows(self) -> Array:
        return np.flatnonzero(self._ids != NO_ID).astype(np.uint32)

    def find(self, ids: "ArrayLike") -> Entities:
        """Returns the handles of the entities with these ids, in the same order."""
        rows = self._require_rows(_integers("ids", ids, 0, MAX_ID).ravel()).astype(np.uint32)
        return Entities(rows, self._generations[rows])

    def create(self, ids: "ArrayLike", **components: Unpack[Components]) -> Entities:
        """Makes one entity for each of these unused ids. A parent may be made in the same call as its child."""
        new_ids = _integers("ids", ids, 0, MAX_ID).ravel()
        first, count = len(self), len(new_ids)
        if first + count > MAX_ENTITIES:
            raise EntityError(f"a store holds at most {MAX_ENTITIES:,} entities; remove some before adding {count:,}")
        rows = self._free[first : first + count].copy()
        rows_by_id = dict(zip(new_ids.tolist(), rows.tolist(), strict=True))
        if len(rows_by_id) < count or not self._rows_by_id.keys().isdisjoint(rows_by_id.keys()):
            raise EntityError("each new entity needs an id that no other has")
        entities = Entities(rows, self._generations[rows])
        staged = self._stage(count, components)
        self._rows_by_id.update(rows_by_id)
        try:
            self._write(entities, _DEFAULTS | staged)
        except EntityError:
            self._forget(new_ids)
            raise
        self._ids[entities.index] = new_ids
        entities.checked_in = self._era
        if count:
            self.turnover += 1
            self.journal.append((entities, entities, entities), count)
        return entities

    def commit(self, entities: Entities, *, cut: bool = False, **components: Unpack[Components]) -> None:
        """Sets these components together. With `cut`, the entities and all below them jump instead of blending."""
        if entities.checked_in is not self._era:
            self._require_live(entities)
        count = len(entities.rows)
        self._write(entities, self._stage(count, components))
        if count and (cut or components):
            moved = entities if cut or "transforms" in components or "parents" in components else None
            restyled = None if _LOOK.isdisjoint(components) else entities
            self.journal.append((moved, restyled, entities if cut else None), count)

    def remove(self, entities: Entities) -> None:
        """Removes these entities. Their children must go in the same call, or get another parent first."""
        self._require_live(entities)
        rows = entities.rows
        if not len(rows):
            return
        if self.hierarchy.links:
            if len(self.hierarchy.with_descendants(rows)) > len(rows):
                raise EntityError("an entity cannot be removed without its children")
            self.hierarchy.reparent(rows, np.full(len(rows), NO_PARENT, np.int32))
        self._forget(self._ids[rows])
        self._free[len(self) : len(self) + len(rows)] = np.sort(rows)
        self._ids[rows] = NO_ID
        self._columns["models"][rows] = NO_MODEL
        self._columns["clips"][rows] = NO_CLIP
        self._generations[rows] += 1
        self._era = object()
        self.turnover += 1
        self.journal.append((None, entities, None), len(rows))

    def _require_live(self, entities: Entities) -> None:
        index = entities.index
        if (self._generations[index] != entities.generations).any() or (self._ids[index] == NO_ID).any():
            raise EntityError("an entity of this edit has been removed")
        if not isinstance(index, slice) and len(distinct(index)) < len(index):
            raise EntityError("an edit can name each entity only once")
        entities.checked_in = self._era

    def _stage(self, count: int, components: Components) -> dict[str, Array]:
        """Returns the components as arrays that are sure to fit their columns."""
        staged = {}
        for name, given in components.items():
            if (shape := _SHAPES.get(name)) is None:
                raise EntityError(f"there is no component called {name}")
            values = _integers(name, given, *_RANGES[name]) if name in _RANGES else _reals(name, given)
            if values.shape != (count, *shape) and values.shape != shape:
                raise EntityError(f"{name} must have the shape {(count, *shape)} or {shape}, not {values.shape}")
            staged[name] = values
        return staged

    def _write(self, entities: Entities, staged: dict[str, Array]) -> None:
        # Parents go first, because nothing else can still be refused.
        if (parent_ids := staged.pop("parents", None)) is not None:
            parent_ids = np.broadcast_to(parent_ids, len(entities))
            parents = np.full(len(entities), NO_PARENT, np.int32)
            parents[parent_ids != NO_PARENT] = self._require_rows(parent_ids[parent_ids != NO_PARENT])
            self.hierarchy.reparent(entities.rows, parents)
        index = entities.index
        for name, values in staged.items():
            if values.ndim == 3 and not isinstance(index, slice):
                # As opaque blocks, transforms scatter seven times as fast.
                _blocks(self._columns[name]).put(index, _blocks(values))
            else:
                self._columns[name][index] = values

    def _require_rows(self, ids: Array) -> Array:
        rows = self.rows_of(ids)
        if (rows < 0).any():
            raise EntityError(f"no entity has the id {ids[rows.argmin()]}")
        return rows

    def _forget(self, ids: Array) -> None:
        deque(map(self._rows_by_id.pop, ids.tolist()), maxlen=0)


def _read_only(column: Array) -> Array:
    view = column.view()
    view.flags.writeable = False
    return view


def _blocks(transforms: Array) -> Array:
    return transforms.ravel().view("V96")


def _integers(name: str, given: object, least: int, most: int) -> Array:
    values = np.asarray(given)
    if values.size and (values.dtype.kind not in "iu" or int(values.min()) < least or int(values.max()) > most):
        raise EntityError(f"{name} must be whole numbers from {least} to {most}")
    return values


def _reals(name: str, given: object) -> Array:
    values = np.asarray(given, np.float64)
    # One pass and no temporary array: a NaN or an infinity anywhere fails the comparison too.
    if not float(np.vdot(values, values)) < MAX_MAGNITUDE * MAX_MAGNITUDE:
        raise EntityError(f"{name} must be finite, and smaller than {MAX_MAGNITUDE:g}")
    return values
