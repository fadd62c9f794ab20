"""The textures and models that a renderer should have, and those that it has. They go in order, in bounded batches."""

from heapq import heappop, heappush
from typing import NamedTuple, TypeAlias

import numpy as np

from ...shared.content.model import Model
from ...shared.content.texture import Texture
from ...shared.records import Array

BATCH_BYTES = 8 * 2**20  # Of textures and models in one message, unless a single one is larger.

_ABSENT = -1

Key: TypeAlias = str | int  # A texture's id, or a model's number.


class PublicationError(ValueError):
    """The scene cannot be shown as it is. The renderer keeps the last one, and a repair lets the change through."""


class Batch(NamedTuple):
    """What one message adds and drops. Only the last batch drops, because only it comes with the scene."""

    textures: dict[str, Texture]
    models: dict[int, Model]
    last: bool
    dropped: list[Key]


class Uploads:
    def __init__(self) -> None:
        self._assets: dict[Key, Texture | Model] = {}
        self._unsent: set[Key] = set()
        self._surplus: set[Key] = set()  # What the renderer has, and should not.
        self._in_flight: Batch | None = None
        self._clip_counts = np.zeros(0, np.int32)  # By model number.
        self._free_numbers: list[int] = []
        self._retired: list[int] = []  # Free, once the renderer is known not to have them.

    @property
    def has_news(self) -> bool:
        return bool(self._unsent or self._surplus)

    @property
    def unsent(self) -> int:
        return len(self._unsent)

    def add_texture(self, identity: str, texture: Texture) -> None:
        if identity not in self._assets:
            self._assets[identity] = texture
            if identity in self._surplus:
                self._surplus.remove(identity)
            else:
                self._unsent.add(identity)

    def add_model(self, model: Model) -> int:
        for geometry in model.geometries:
            for use in geometry.material.maps:
                if use and use.id not in self._assets:
                    raise PublicationError(f"a model uses texture {use.id[:12]}; add that before the model")
        if not self._free_numbers:
            self._free_numbers.append(len(self._clip_counts))
            self._clip_counts = np.append(self._clip_counts, np.int32(_ABSENT))
        number = heappop(self._free_numbers)
        self._assets[number], self._clip_counts[number] = model, len(model.clips)
        self._unsent.add(number)
        return number

    def drop(self, key: Key) -> None:
        del self._assets[key]
        if key in self._unsent:
            self._unsent.remove(key)
        else:
            self._surplus.add(key)
        if isinstance(key, int):
            self._clip_counts[key] = _ABSENT
            self._retired.append(key)

    def require_models(self, models: Array) -> None:
        if len(models) and (highest := int(models.max())) >= len(self._clip_counts):
            raise PublicationError(f"model {highest} has not been added")
        if (absent := self._clip_counts[models] == _ABSENT).any():
            raise PublicationError(f"model {models[absent][0]} has been dropped")

    def require_looks(self, models: Array, clips: Array) -> None:
        shown = models >= 0
        models, clips = models[shown], clips[shown]
        self.require_models(models)
        if (lacking := clips >= self._clip_counts[models]).any():
            raise PublicationError(f"model {models[lacking][0]} has no clip {clips[lacking][0]}")

    def next_batch(self) -> Batch:
        """Returns the next of what has not been sent. A texture never comes later than a model that uses it."""
        textures: dict[str, Texture] = {}
        models: dict[int, Model] = {}
        size = 0
        for key in sorted(self._unsent, key=lambda key: (isinstance(key, int), key)):
            size += size_of(asset := self._assets[key])
            if size > BATCH_BYTES and (textures or models):
                return Batch(textures, models, False, [])
            if isinstance(asset, Texture):
                textures[str(key)] = asset
            else:
                models[int(key)] = asset
        return Batch(textures, models, True, list(self._surplus))

    def sent(self, batch: Batch) -> None:
        self._unsent.difference_update(batch.textures, batch.models)
        self._surplus.difference_update(batch.dropped)
        self._in_flight = batch

    def settle(self) -> None:
        """The renderer has taken every batch."""
        self._in_flight = None
        if self._retired and not self._surplus:
            while self._retired:
                heappush(self._free_numbers, self._retired.pop())

    def lose_last_batch(self) -> None:
        """It may or may not have arrived. A renderer ignores what it is given or told to drop twice."""
        if batch := self._in_flight:
            keys: list[Key] = [*batch.textures, *batch.models, *batch.dropped]
            self._unsent.update(key for key in keys if key in self._assets)
            self._surplus.update(key for key in keys if key not in self._assets)

    def lose_everything(self) -> None:
        self._unsent, self._surplus = set(self._assets), set()


def size_of(asset: Texture | Model) -> int:
    if isinstance(asset, Texture):
        return sum(level.nbytes for level in asset.levels)
    return asset.gpu_bytes
