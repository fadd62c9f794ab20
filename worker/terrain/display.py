"""The tiles that are drawn, and the sea. They are one cell of the bridge, so a swap is never seen half done."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ...shared.content.place import Scenery
from ...shared.content.terrain import Recipe
from ...shared.records import Vec3
from ...shared.terrain.keys import TileKey
from ...shared.terrain.models import sea_model
from ..presentation.bridge import Bridge
from .messages import Meshed, MeshVersion, Swap

SEA_HORIZONS = 3.0  # How far the sea reaches.
SEA_STRIDE = 256.0  # Metres that the eye moves before the sea follows.


class Drawn(NamedTuple):
    version: MeshVersion
    number: int | None  # Of its model. Air has none.
    size: int


class TileDisplay:
    def __init__(self, recipe: Recipe, horizon: float, bridge: Bridge, cell: int) -> None:
        self.shown: dict[TileKey, Drawn] = {}
        self.bytes = 0
        self._recipe, self._bridge, self._cell = recipe, bridge, cell
        self._meshed: dict[TileKey, Drawn] = {}
        self._placed: dict[TileKey, tuple[float, ...]] = {}  # The model and position of each that has one.
        self._sea = None if recipe.sea is None else bridge.add_model(sea_model(recipe, SEA_HORIZONS * horizon))
        self._sea_at = (0.0, 0.0)
        self._load()

    @property
    def unshown(self) -> int:
        return len(self._meshed)

    def add(self, note: Meshed) -> None:
        self._free(self._meshed.pop(note.key, None))
        number, size = (self._bridge.add_model(note.model), note.model.gpu_bytes) if note.model else (None, 0)
        self._meshed[note.key] = Drawn(note.version, number, size)
        self.bytes += size

    def swap(self, note: Swap) -> None:
        for key in (*note.hidden, *note.shown):
            self._free(self.shown.pop(key, None))
            self._placed.pop(key, None)
        for key in note.shown:
            self.shown[key] = drawn = self._meshed.pop(key)
            if drawn.number is not None:
                self._placed[key] = drawn.number, *key.origin(self._recipe.voxel)
        for key in note.discarded:
            self._free(self._meshed.pop(key))
        self._load()

    def follow(self, eye: Vec3) -> None:
        x, z = self._sea_at
        if self._sea is not None and max(abs(eye[0] - x), abs(eye[2] - z)) > SEA_STRIDE:
            self._sea_at = eye[0], eye[2]
            self._load()

    def discard_unshown(self) -> None:
        while self._meshed:
            self._free(self._meshed.popitem()[1])

    def levels(self) -> list[int]:
        """How many tiles are drawn at each."""
        counts = Counter(key.level for key in self._placed)
        return [counts[level] for level in range(max(counts, default=-1) + 1)]

    def close(self) -> None:
        self.discard_unshown()
        while self.shown:
            self._free(self.shown.popitem()[1])
        self._bridge.drop([] if self._sea is None else [self._sea])
        self._bridge.unload_cell(self._cell)

    def _free(self, drawn: Drawn | None) -> None:
        if drawn and drawn.number is not None:
            self._bridge.drop([drawn.number])
            self.bytes -= drawn.size

    def _load(self) -> None:
        (x, z), sea = self._sea_at, self._recipe.sea
        rows = np.array([*self._placed.values(), *[(self._sea, x, sea, z)] * (sea is not None)], "f8").reshape(-1, 4)
        self._bridge.load_cell(self._cell, Scenery.at(rows[:, 0].astype("u4"), rows[:, 1:]))
