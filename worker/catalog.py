"""The textures and models that a renderer needs, and how many of them it has. They go in order, in bounded pieces."""

from typing import NamedTuple

import numpy as np

from ..shared.content.model import Model
from ..shared.content.texture import Texture
from ..shared.records import Array

PIECE_BYTES = 8 * 2**20  # Of textures and models in one message, unless a single one is larger.


class PublicationError(ValueError):
    """The scene cannot be shown as it is. The renderer keeps the last one, and a repair lets the change through."""


class Piece(NamedTuple):
    textures: dict[str, Texture]
    models: dict[int, Model]
    end: int  # The catalog's `sent`, once this has gone.


class Catalog:
    def __init__(self) -> None:
        self.sent = 0
        self.assets: list[tuple[str, Texture] | tuple[int, Model]] = []
        self._digests: set[str] = set()
        self._clip_counts = np.zeros(0, np.int32)  # By model number.

    def add_texture(self, digest: str, texture: Texture) -> None:
        if digest not in self._digests:
            self._digests.add(digest)
            self.assets.append((digest, texture))

    def add_model(self, model: Model) -> int:
        for geometry in model.geometries:
            for use in geometry.material.maps:
                if use and use.id not in self._digests:
                    raise PublicationError(f"a model uses texture {use.id[:12]}; add that before the model")
        number = len(self._clip_counts)
        self._clip_counts = np.append(self._clip_counts, np.int32(len(model.clips)))
        self.assets.append((number, model))
        return number

    def require_models(self, models: Array) -> None:
        if len(models) and (highest := int(models.max())) >= len(self._clip_counts):
            raise PublicationError(f"model {highest} has not been added")

    def require_looks(self, models: Array, clips: Array) -> None:
        self.require_models(models)
        shown = models >= 0
        models, clips = models[shown], clips[shown]
        if (lacking := clips >= self._clip_counts[models]).any():
            raise PublicationError(f"model {models[lacking][0]} has no clip {clips[lacking][0]}")

    def next_piece(self) -> Piece:
        """Returns the next of what has not been sent. A texture never comes later than a model that uses it."""
        textures, models = {}, {}
        end, size = self.sent, 0
        for key, asset in self.assets[self.sent :]:
            size += _size_of(asset)
            if size > PIECE_BYTES and end > self.sent:
                break
            if isinstance(asset, Texture):
                textures[str(key)] = asset
            else:
                models[int(key)] = asset
            end += 1
        return Piece(textures, models, end)


def _size_of(asset: Texture | Model) -> int:
    if isinstance(asset, Texture):
        return sum(level.nbytes for level in asset.levels)
    return asset.gpu_bytes
