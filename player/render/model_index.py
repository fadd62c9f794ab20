"""Where each resident model's parts, geometries, tracks and matrices are numbered. A removal frees its numbers."""

from collections import Counter
from collections.abc import Collection, Container, Iterable
from typing import NamedTuple

import numpy as np

from ...shared.content.capacity import MAX_MATRICES, MAX_MODELS, footprint_of
from ...shared.content.model import NO_CLIP, Model
from ...shared.presentation.messages import NO_MODEL
from ...shared.records import Array
from .allocator import Allocator, with_run
from .parts import TRACK, PackedModel, SceneError, pack_model


class Entry(NamedTuple):
    parts: range
    geometries: range
    tracks: range
    matrices: range
    textures: set[str]


class ModelIndex:
    """Arrays by model are indexed by its number, and end with an empty entry, which NO_MODEL picks."""

    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        self._span = 1  # Two more than the highest number that was ever used.
        self._columns = np.zeros((4, MAX_MODELS + 1), np.uint32)
        self.first_parts, self.part_counts, self._first_tracks, self._track_counts = self._columns
        self._runs = self._parts, self._geometries, self._tracks, self._matrices = (
            Allocator(),
            Allocator(),
            Allocator(),
            Allocator(),
        )
        self._part_owners = np.zeros((0, 2), np.intp)  # The model, and the geometry across all models.
        self._track_words = np.zeros((0, 4), np.uint32)  # Not TRACK, whose fields numpy compares in Python to copy it.
        self._texture_uses = Counter[str]()

    def add(self, number: int, model: Model, textures: Container[str]) -> PackedModel:
        """Takes `model`, or raises and takes nothing."""
        if not 0 <= number < MAX_MODELS:
            raise SceneError(f"model number {number} is not from 0 to {MAX_MODELS - 1}")
        used = {use.id for geometry in model.geometries for use in geometry.material.maps if use}
        for key in used:
            if key not in textures:
                raise SceneError(f"model {number} uses texture {key[:12]}, which was never sent")
        matrices = self._matrices.allocate(footprint_of(model).matrices)
        try:
            if matrices.stop > MAX_MATRICES:
                raise SceneError(f"the models' clips hold more than the {MAX_MATRICES:,} node poses that fit")
            packed = pack_model(model, matrices.start)
        except SceneError:
            self._matrices.free(matrices)
            raise
        parts, tracks = self._parts.allocate(len(packed.parts)), self._tracks.allocate(len(packed.tracks))
        geometries, own = self._geometries.allocate(len(model.geometries)), packed.parts["geometry"]
        self.entries[number] = Entry(parts, geometries, tracks, matrices, used)
        self._span = max(self._span, number + 2)
        self._columns[:, number] = parts.start, len(parts), tracks.start, len(tracks)
        self._part_owners = with_run(self._part_owners, parts, number)
        self._part_owners[parts.start : parts.stop, 1] = np.where(own < 0, own, own + geometries.start)
        self._track_words = with_run(self._track_words, tracks, packed.tracks.view(np.uint32).reshape(-1, 4))
        self._texture_uses.update(used)
        return packed

    def remove(self, number: int) -> None:
        entry = self.entries.pop(number)
        for runs, run in zip(self._runs, entry[:4], strict=True):
            runs.free(run)
        self._columns[:, number] = 0
        self._part_owners[entry.parts.start : entry.parts.stop] = NO_MODEL
        for key in entry.textures:
            self._texture_uses[key] -= 1
            if not self._texture_uses[key]:
                del self._texture_uses[key]

    def require(self, models: Array) -> None:
        """Raises unless every one of `models` is here."""
        # Unsigned, a negative number is past the end too.
        unknown = self._track_counts[np.minimum(models.view(np.uint32), MAX_MODELS)] == 0
        if np.count_nonzero(unknown):
            raise SceneError(f"model {models[unknown][0]} is used but was never sent")

    def require_unused(self, textures: Iterable[str], leaving: Collection[int]) -> None:
        """Raises if any model but those that are `leaving` uses one of `textures`."""
        freed = Counter(key for number in leaving for key in self.entries[number].textures)
        for key in textures:
            if self._texture_uses[key] > freed[key]:
                raise SceneError(f"texture {key[:12]} is dropped, but a model still uses it")

    def tracks(self, models: Array, clips: Array) -> Array:
        """The track that each of these models plays for its clip."""
        self.require(models)
        missing = (clips < NO_CLIP) | (clips >= self._track_counts[models].astype(np.int32) - 1)
        if np.count_nonzero(missing):
            raise SceneError(f"model {models[missing][0]} has no clip {clips[missing][0]}")
        tracks: Array = np.frombuffer(self._track_words.data, TRACK)[self._first_tracks[models] + (clips - NO_CLIP)]
        return tracks

    def tally(self, models: Array, *more: Array) -> Array:
        """How many of `models` each number is, plus `more` by model. It is only as long as the numbers in use need."""
        counts = np.bincount(models[models != NO_MODEL].astype(np.intp), minlength=self._span)
        for each in more:
            counts += each[: len(counts)]
        return counts

    def count_items(self, models: Array) -> int:
        """How many parts the instances that show `models` have in all."""
        return int(self.part_counts[models].sum(dtype=np.int64))

    def items_by_geometry(self, instances: Array, spare: int) -> Array:
        """For so many `instances` by model. It ends with `spare` entries, which the negative geometries pick."""
        models, geometries = self._part_owners[: self._parts.end].T
        size = self._geometries.end + spare
        return np.bincount(geometries % size, instances[models], size).astype(np.int32)
