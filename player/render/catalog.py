"""Where each resident model's parts, geometries and tracks are numbered. A catalog never changes once it is made."""

from collections.abc import Container, Mapping

import numpy as np

from ...shared.content.capacity import MAX_MATRICES, MAX_MODELS
from ...shared.content.model import NO_CLIP, Model
from ...shared.records import Array
from .parts import TRACK, Rig, SceneError, rig_of


def starts_of(counts: Array) -> Array:
    """Where each run begins when runs of these lengths lie end to end."""
    starts = np.cumsum(counts, dtype=np.uint32)
    starts -= counts
    return starts


class Catalog:
    """Arrays named for models are indexed by model number, and end with an empty entry, which NO_MODEL picks."""

    def __init__(self) -> None:
        self._columns = np.zeros((5, 1), np.uint32)
        self._name_columns()
        self.part_geometries = np.zeros(0, np.int32)  # Numbered across all models; or LIGHTS, or NOTHING.
        self.geometries = self.matrices = 0
        self._tracks = b""  # As bytes, because numpy compares the fields of structured arrays in Python to join them.

    def __contains__(self, number: int) -> bool:
        return 0 <= number < len(self._track_counts) and bool(self._track_counts[number])

    def _name_columns(self) -> None:
        self.first_parts, self.part_counts, self._first_tracks, self._track_counts, self.first_geometries = (
            self._columns
        )

    def extended(self, models: Mapping[int, Model], textures: Container[str]) -> tuple["Catalog", dict[int, Rig]]:
        """This catalog with `models` at its end, and their rigs, whose matrices follow on from this one's."""
        for number, model in models.items():
            if not 0 <= number < MAX_MODELS:
                raise SceneError(f"model number {number} is not from 0 to {MAX_MODELS - 1}")
            for use in (use for geometry in model.geometries for use in geometry.material.maps):
                if use and use.id not in textures:
                    raise SceneError(f"model {number} uses texture {use.id[:12]}, which was never sent")
        new, rigs = Catalog(), {}
        new._columns = np.zeros((5, max(max(models) + 2, len(self.part_counts))), np.uint32)
        new._columns[:, : len(self.part_counts)] = self._columns
        new._name_columns()
        new.geometries, new.matrices = self.geometries, self.matrices
        parts, tracks, geometries = len(self.part_geometries), len(self._tracks) // TRACK.itemsize, []
        for number, model in models.items():
            rigs[number] = rig = rig_of(model, new.matrices)
            new._columns[:, number] = parts, len(rig.parts), tracks, len(rig.tracks), new.geometries
            own = rig.parts["geometry"]
            geometries.append(np.where(own < 0, own, own + new.geometries))
            parts, tracks = parts + len(rig.parts), tracks + len(rig.tracks)
            new.geometries, new.matrices = new.geometries + len(model.geometries), new.matrices + len(rig.matrices)
            if new.matrices > MAX_MATRICES:
                raise SceneError(f"the models' clips hold more than the {MAX_MATRICES:,} node poses that fit")
        new.part_geometries = np.concatenate([self.part_geometries, *geometries])
        new._tracks = b"".join([self._tracks, *(rig.tracks.tobytes() for rig in rigs.values())])
        return new, rigs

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
        tracks: Array = np.frombuffer(self._tracks, TRACK)[self._first_tracks[models] + (clips - NO_CLIP)]
        return tracks
