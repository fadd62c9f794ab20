"""A place on one of the scene's two stages: its scenery in the bridge, its props in the store, and its collision."""

import numpy as np
from msgspec.structs import replace

from ..shared.content.place import Portal
from ..shared.entities.store import EntityStore
from ..shared.movement.colliders import Colliders
from ..shared.presentation.messages import CELLS_PER_STAGE, Doorway
from .bridge import Bridge
from .content import LoadedPlace
from .props import Props


class Site:
    def __init__(
        self,
        place: LoadedPlace,
        colliders: Colliders,
        stage: int,
        store: EntityStore,
        bridge: Bridge,
        numbers: dict[str, int],
    ) -> None:
        self.place, self.colliders, self.stage = place, colliders, stage
        self.props = Props(store, place.cells, numbers, stage)
        self._bridge = bridge
        self._cells = range(stage * CELLS_PER_STAGE, stage * CELLS_PER_STAGE + len(place.cells))
        for key, cell in zip(self._cells, place.cells, strict=True):
            number_of = np.array([numbers[model.unit.digest] for model in cell.models], "u4")
            bridge.load_cell(key, replace(cell.scenery, models=number_of[cell.scenery.models]))

    @property
    def portals(self) -> tuple[Portal, ...]:
        return self.place.layout.portals

    def doorways(self) -> list[Doorway]:
        return [Doorway(self.stage, portal.base, portal.size, portal.color) for portal in self.portals]

    def close(self) -> None:
        self.props.remove()
        for key in self._cells:
            self._bridge.unload_cell(key)
