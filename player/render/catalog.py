"""The resident models as flat tables, which the culling pass reads. A catalog never changes once it is made.

A *batch* is one geometry, drawn once for all its instances. A *part* puts a batch on a node. A *track* is a run of
matrices, node by node and then frame by frame; each model has one for its rest pose and one for each clip.
"""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ...shared.content.model import Model
from ...shared.presentation.messages import NO_CLIP
from ...shared.records import Array

MAX_MODELS = 2**16
MAX_MATRICES = 2**21  # Of all clips together: what WebGPU's smallest storage binding holds.

PART = np.dtype(
    [("centre", "<f4", 3), ("node", "<u4"), ("half", "<f4", 3), ("batch", "<u4"), ("rest", "<u4"), ("", "<u4", 3)]
)
TRACK = np.dtype([("first", "<u4"), ("frames", "<u4"), ("duration", "<f4"), ("start", "<f4")])
BATCH = np.dtype([("indices", "<u4"), ("first_index", "<u4"), ("first_vertex", "<u4")])


class SceneError(ValueError):
    """A presentation message cannot be shown. The scene stays as it was."""


class ModelTables(NamedTuple):
    """One model's rows. Its batches are numbered as if it were the only one."""

    parts: Array
    batches: Array
    tracks: Array
    matrices: range


def starts_of(counts: Array) -> Array:
    """Where each run begins when runs of these lengths lie end to end."""
    starts = np.cumsum(counts, dtype=np.uint32)
    starts -= counts
    return starts


def matrices_of(model: Model) -> Array:
    tracks = [model.rest, *(clip.frames.transpose(1, 0, 2, 3).reshape(-1, 3, 4) for clip in model.clips)]
    return np.concatenate(tracks)


def _tabulate(model: Model, first_matrix: int) -> ModelTables:
    tracks = np.array([(0, 1, 1, 0), *((0, len(clip.frames), clip.duration, 0) for clip in model.clips)], TRACK)
    sizes = tracks["frames"] * len(model.names)
    matrices = range(first_matrix, first_matrix + int(sizes.sum()))
    if matrices.stop > MAX_MATRICES:
        raise SceneError(f"the models' clips hold more than the {MAX_MATRICES:,} node poses that fit")
    tracks["first"] = matrices.start + starts_of(sizes)

    boxes = np.array([(g.positions.min(axis=0), g.positions.max(axis=0)) for g in model.geometries]).reshape(-1, 2, 3)
    nodes, geometries = model.parts.T
    low, high = boxes[geometries, 0], boxes[geometries, 1]
    parts = np.zeros(len(nodes), PART)
    parts["centre"], parts["half"] = (low + high) / 2, (high - low) / 2
    parts["node"], parts["rest"], parts["batch"] = nodes, matrices.start + nodes, geometries

    batches = np.zeros(len(model.geometries), BATCH)
    batches["indices"] = [geometry.triangles.size for geometry in model.geometries]
    batches["first_index"] = 2 * starts_of(batches["indices"])  # Each is followed by its mirror image's.
    batches["first_vertex"] = starts_of(np.array([len(g.positions) for g in model.geometries], np.uint32))
    return ModelTables(parts, batches, tracks, matrices)


def _joined(tables: Iterable[Array], dtype: np.dtype[np.void]) -> Array:
    # As bytes, because numpy compares the fields of every pair of structured arrays in Python.
    return np.frombuffer(bytearray().join(table.tobytes() for table in tables), dtype)


class Catalog:
    """Arrays named for models are indexed by model number, and end with an empty entry, which NO_MODEL picks."""

    def __init__(self, models: Mapping[int, ModelTables]) -> None:
        self.models = models
        numbers = np.array(list(models), np.int32)
        sizes = [(len(model.parts), len(model.batches), len(model.tracks)) for model in models.values()]
        counts = np.zeros((3, max(models, default=-1) + 2), np.uint32)
        counts[:, numbers] = np.array(sizes, np.uint32).reshape(-1, 3).T
        firsts = np.zeros_like(counts)
        firsts[:, numbers] = [starts_of(row) for row in counts[:, numbers]]
        self.part_counts, _, self._track_counts = counts
        self.first_parts, self.first_batches, self._first_tracks = firsts

        self.batches = _joined((model.batches for model in models.values()), BATCH)
        self.parts = _joined((model.parts for model in models.values()), PART)
        self.parts["batch"] += np.repeat(self.first_batches[numbers], self.part_counts[numbers].astype(np.intp))
        self._tracks = _joined((model.tracks for model in models.values()), TRACK)

    def extended(self, models: Mapping[int, Model], textures: Container[str]) -> "Catalog":
        """This catalog with `models` at its end."""
        tables = dict(self.models)
        end = max((model.matrices.stop for model in tables.values()), default=0)
        for number, model in models.items():
            if not 0 <= number < MAX_MODELS:
                raise SceneError(f"model number {number} is not from 0 to {MAX_MODELS - 1}")
            for use in (geometry.material.texture for geometry in model.geometries):
                if use and use.digest not in textures:
                    raise SceneError(f"model {number} uses texture {use.digest[:12]}, which was never sent")
            tables[number] = _tabulate(model, end)
            end = tables[number].matrices.stop
        return Catalog(tables)

    def require(self, models: Array) -> None:
        """Raises unless every one of `models` is here."""
        # Unsigned, a negative number is past the end too.
        unknown = self._track_counts[np.minimum(models.view(np.uint32), len(self._track_counts) - 1)] == 0
        if np.count_nonzero(unknown):
            raise SceneError(f"model {models[unknown][0]} is used but was never sent")

    def tracks(self, models: Array, clips: Array) -> Array:
        """The track that each of these models plays for its clip."""
        self.require(models)
        missing = (clips < NO_CLIP) | (clips >= self._track_counts[models].astype(np.int32) - 1)
        if np.count_nonzero(missing):
            raise SceneError(f"model {models[missing][0]} has no clip {clips[missing][0]}")
        tracks: Array = self._tracks[self._first_tracks[models] + (clips - NO_CLIP)]
        return tracks
