"""What shows each model: entities by row, and scenery by cell. Poses pass through to the GPU and are not kept here."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ...shared.content.capacity import MAX_ENTITY_ROWS
from ...shared.content.place import Scenery
from ...shared.presentation.messages import NO_CLIP, NO_MODEL, Looks
from ...shared.records import Array
from .catalog import Catalog
from .parts import TRACK, SceneError

MAX_SCENERY = 2**21  # What WebGPU's smallest storage binding holds.
ENTITY_BYTES = 160  # An `Entity` in shaders/cull.wgsl.
NEVER = -1e9  # A scene time so long ago that any cross-fade is over.

LOOK = np.dtype(
    [("track", TRACK), ("old_track", TRACK), ("row", "<u4"), ("tint", "u1", 4), ("cut", "<u4"), ("changed", "<f4")]
)
PROP = np.dtype([("transform", "<f4", (3, 4)), ("origin", "<i4", 3), ("tint", "u1", 4)])


def rows_needed(rows: Array) -> int:
    """How long a table must be to have all these `rows`."""
    needed = int(rows.item(rows.argmax())) + 1 if len(rows) else 0  # argmax skips the set-up that max pays for.
    if needed > MAX_ENTITY_ROWS:
        raise SceneError(f"entity row {needed - 1:,} is past the last, {MAX_ENTITY_ROWS - 1:,}")
    return needed


class Entities:
    """Each row's model, and its look as the GPU has it."""

    def __init__(self) -> None:
        self.models = np.full(MAX_ENTITY_ROWS, NO_MODEL, np.int32)
        self._clips = np.full(MAX_ENTITY_ROWS, NO_CLIP, np.int32)
        self._looks = np.zeros(0, LOOK)

    def reserve(self, rows: int) -> None:
        if rows > len(self._looks):
            looks = np.zeros(1 << (rows - 1).bit_length(), LOOK)
            looks[: len(self._looks)] = self._looks
            looks["row"] = np.arange(len(looks), dtype=np.uint32)
            self._looks = looks

    def clear(self) -> None:
        self.models.fill(NO_MODEL)

    def set_looks(self, looks: Looks, tracks: Array, time: float, serial: int) -> None:
        """Takes `looks`, given the tracks of those that have a model."""
        rows = looks.rows.astype(np.intp)  # Once, instead of in every look-up.
        records, old_models = self._looks.take(rows), self.models[rows]
        fading = self._clips[rows] != looks.clips
        records["old_track"][fading] = records["track"][fading]
        records["changed"][fading] = time
        if np.count_nonzero(remodelled := old_models != looks.models):
            records["changed"][remodelled] = NEVER
            records["cut"][old_models == NO_MODEL] = serial
        records["track"][looks.models != NO_MODEL] = tracks
        records["track"]["start"] = looks.clip_starts
        records["tint"] = looks.tints
        self._looks.put(rows, records)
        self.models[rows], self._clips[rows] = looks.models, looks.clips

    def cut(self, rows: Array, serial: int) -> None:
        """Keeps `rows` from blending to the poses of message number `serial`."""
        self._looks["cut"][rows] = serial

    def looks(self, rows: Array) -> Array:
        return self._looks.take(rows.astype(np.intp))


def props_of(scenery: Scenery) -> Array:
    """Splits each float64 position into whole metres and a float32 remainder."""
    props = np.zeros(len(scenery.models), PROP)
    whole = np.rint(scenery.transforms[:, :, 3])
    props["transform"] = scenery.transforms
    props["transform"][:, :, 3] = scenery.transforms[:, :, 3] - whole
    props["origin"], props["tint"] = whole, scenery.tints
    return props


class Span(NamedTuple):
    """Where a cell's instances lie in the scenery buffer."""

    props: range
    models: Array


def _first_gap(taken: Iterable[range], size: int) -> range:
    start = 0
    for run in sorted(taken, key=lambda run: run.start):
        if run.start - start >= size:
            break
        start = run.stop
    return range(start, start + size)


def arrange(spans: Mapping[int, Span], cells: Mapping[int, Scenery | None], catalog: Catalog) -> dict[int, Span]:
    """Returns the spans after `cells` are loaded and unloaded. Each new cell takes the first gap that fits it."""
    arranged = {cell: span for cell, span in spans.items() if cell not in cells}
    for cell, scenery in cells.items():
        if scenery is None or not len(scenery.models):
            continue
        catalog.require(scenery.models)
        props = _first_gap((span.props for span in arranged.values()), len(scenery.models))
        if props.stop > MAX_SCENERY:
            raise SceneError(f"cell {cell} does not fit: there is room for {MAX_SCENERY:,} instances of scenery")
        arranged[cell] = Span(props, scenery.models.astype(np.int32))
    return arranged
