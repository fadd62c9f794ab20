"""A place on one of the scene's two stages: its scenery in the bridge, props and things in the store."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ...shared.client.things import Replica
from ...shared.content.place import Portal
from ...shared.entities.store import EntityStore
from ...shared.movement.colliders import Colliders
from ...shared.presentation.messages import CELLS_PER_STAGE, Doorway
from ...shared.records import Array, Vec3
from ..content import Assets, LoadedPlace
from ..detail.screen_size import BoundingSpheres, scenery_spheres
from ..presentation.bridge import Bridge
from ..presentation.gpu_assets import GpuAssets
from .looks import LookTable
from .playback import Moment
from .props import Props
from .things import ShownThings

if TYPE_CHECKING:
    from ..streaming.cells import CellSource
    from ..terrain.source import TerrainSource

AVATAR_METRES = 2.0  # From which the avatar is taken to be seen.
LOCKED_COLOR = (0.02, 0.018, 0.022)  # Of a portal: its light is out.


class StagedPlace:
    def __init__(
        self,
        place: LoadedPlace,
        colliders: Colliders,
        stage: int,
        store: EntityStore,
        bridge: Bridge,
        gpu_assets: GpuAssets,
    ) -> None:
        """`colliders` are those of its cells. A client adds those of things to a fork."""
        self._numbers = numbers = gpu_assets.numbers
        self.place, self.colliders, self.stage = place, colliders, stage
        self.props = Props(store, place.cells, numbers, stage)
        self.looks = LookTable(place, gpu_assets, bridge)
        self.things = ShownThings(store, bridge, self.looks, stage)
        self.cells: CellSource | None = None  # Those that stream.
        self.terrain: TerrainSource | None = None
        self._store, self._bridge = store, bridge
        self._cells = range(stage * CELLS_PER_STAGE, stage * CELLS_PER_STAGE + len(place.cells))
        for key, cell in zip(self._cells, place.cells, strict=True):
            number_of = np.array([numbers[model.unit.digest] for model in cell.models], "u4")
            bridge.load_cell(key, replace(cell.scenery, models=number_of[cell.scenery.models]))

    @property
    def portals(self) -> tuple[Portal, ...]:
        return self.place.layout.portals

    @cached_property
    def _spheres(self) -> BoundingSpheres:
        return scenery_spheres(self.place, self._numbers)

    @property
    def assets(self) -> list[Assets]:
        """Those that can be refined."""
        return [self.place, *self.looks.kinds.values(), *(self.cells.display.refinable if self.cells else ())]

    def magnifications(self, eye: Vec3, bounds: Array) -> Array:
        """By number, the most radians that one of a model's own units can span. `bounds` is f8[numbers, 2, 3]."""
        store, most = self._store, np.zeros(len(bounds), "f8")
        most[self._numbers[self.place.manifest.avatar.unit.digest]] = 1 / AVATAR_METRES
        if self.place.cells:
            self._spheres.magnify(most, eye)
        for sizes in self.cells.display.screen_sizes.values() if self.cells else ():
            sizes.magnify(most, eye, bounds)
        if self.things.records:
            rows = store.live_rows()
            rows = rows[
                (store.stages[rows] == self.stage) & (store.models[rows] >= 0) & (store.models[rows] < len(most))
            ]
            numbers = store.models[rows]
            BoundingSpheres(numbers, bounds[numbers], store.transforms[rows]).magnify(most, eye)
        return most

    def show(self, replica: Replica | None, now: Moment, *, cut: bool) -> None:
        self.props.show(self.colliders, now.tick, now.time, cut=cut)
        self.things.show(replica, now, cut=cut)

    def doorways(self, locked: Collection[int]) -> list[Doorway]:
        return [
            Doorway(self.stage, portal.base, portal.size, LOCKED_COLOR if number in locked else portal.color)
            for number, portal in enumerate(self.portals)
        ]

    def close(self) -> None:
        self.props.remove()
        self.things.remove()
        self.looks.close()
        for key in self._cells:
            self._bridge.unload_cell(key)
