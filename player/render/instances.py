"""Instances as the GPU has them: entities by row, and scenery. Poses pass through to the GPU and are not kept here."""

import numpy as np

from ...shared.content.capacity import MAX_ENTITY_ROWS
from ...shared.content.place import Scenery
from ...shared.presentation.messages import NO_CLIP, NO_MODEL, Looks
from ...shared.records import Array
from .parts import TRACK, SceneError

ENTITY_BYTES = 176  # An `Entity` in shaders/cull.wgsl.
NEVER = -1e9  # A scene time so long ago that any cross-fade is over.

LOOK = np.dtype(
    [
        *(("track", TRACK), ("old_track", TRACK)),
        *(("row", "<u4"), ("tint", "u1", 4), ("cut", "<u4"), ("changed", "<f4"), ("sway", "<f4", 4)),
    ]
)
PROP = np.dtype([("transform", "<f4", (3, 4)), ("origin", "<i4", 3), ("tint", "u1", 4)])


def rows_needed(rows: Array) -> int:
    """How long a table must be to have all these `rows`."""
    needed = int(rows.item(rows.argmax())) + 1 if len(rows) else 0  # argmax skips the set-up that max pays for.
    if needed > MAX_ENTITY_ROWS:
        raise SceneError(f"entity row {needed - 1:,} is past the last, {MAX_ENTITY_ROWS - 1:,}")
    return needed


class Entities:
    """Each row's model and stage, and its look as the GPU has it."""

    def __init__(self) -> None:
        self.models = np.full(MAX_ENTITY_ROWS, NO_MODEL, np.int32)
        self._stages = np.zeros(MAX_ENTITY_ROWS, np.uint8)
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

    def are_recast_by(self, looks: Looks) -> bool:
        """Whether any of `looks` changes an entity's model or stage."""
        rows = looks.rows.astype(np.intp)
        return bool(
            np.count_nonzero(self.models[rows] != looks.models)
            or np.count_nonzero(self._stages[rows] if looks.stages is None else self._stages[rows] != looks.stages)
        )

    def after(self, looks: Looks | None, baseline: bool, rows: int) -> tuple[Array, Array]:
        """The models and stages that the first `rows` will have."""
        models = np.full(rows, NO_MODEL, np.int32) if baseline else self.models[:rows].copy()
        stages = self._stages[:rows].copy()
        if looks is not None:
            models[looks.rows], stages[looks.rows] = looks.models, 0 if looks.stages is None else looks.stages
            if np.count_nonzero(stages > 1):
                raise SceneError(f"entity row {int(stages.argmax()):,} is on neither stage")
        return models, stages

    def on_stage(self, stage: int, rows: int) -> tuple[Array, Array]:
        """Which of the first `rows` are on it, and their models."""
        found = np.flatnonzero(self._stages[:rows] == stage)
        return found.astype(np.uint32), self.models[found]

    def set_looks(self, looks: Looks, tracks: Array, time: float, serial: int, recast: bool) -> None:
        """Takes `looks`, given the tracks of those that have a model. Unless `recast`, models and stages stay."""
        rows = looks.rows.astype(np.intp)  # Once, instead of in every look-up.
        records = self._looks.take(rows)
        fading = self._clips[rows] != looks.clips
        if looks.clip_holds is not None and np.count_nonzero(looks.clip_holds):
            held = looks.clip_holds != 0
            fading |= held & (records["track"]["start"] != looks.clip_starts)  # It is played again.
            tracks["duration"][held[looks.models != NO_MODEL]] *= -1  # Which is how the shader knows.
        records["old_track"][fading] = records["track"][fading]
        records["changed"][fading] = time
        if recast:
            old_models, stages = self.models[rows], 0 if looks.stages is None else looks.stages
            records["changed"][old_models != looks.models] = NEVER
            records["cut"][(old_models == NO_MODEL) | (self._stages[rows] != stages)] = serial
            self.models[rows], self._stages[rows] = looks.models, stages
        records["track"][looks.models != NO_MODEL] = tracks
        records["track"]["start"] = looks.clip_starts
        records["tint"], records["sway"] = looks.tints, 0 if looks.sways is None else looks.sways
        self._looks.put(rows, records)
        self._clips[rows] = looks.clips

    def cut(self, rows: Array, serial: int) -> None:
        """Keeps `rows` from blending to the poses of message number `serial`."""
        self._looks["cut"][rows] = serial

    def looks(self, rows: Array) -> Array:
        return self._looks.take(rows.astype(np.intp))


def props_of(scenery: Scenery) -> Array:
    """Splits each float64 position into whole metres and a float32 remainder."""
    props = np.zeros(len(scenery.models), PROP)
    whole = np.rint(scenery.positions)
    props["transform"][:, :, :3], props["transform"][:, :, 3] = scenery.bases, scenery.positions - whole
    props["origin"], props["tint"] = whole, scenery.tints
    return props
