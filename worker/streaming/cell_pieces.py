"""The pieces of a big place. Each owns its units while it is loaded, and shares models and meshes with the others."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...shared.content.place import Cell, Scenery
from ...shared.content.regions import PackedCell, Region, Skyline
from ...shared.content.streaming import StandIn, StreamedRef
from ...shared.content.units import R, UnitRef
from ...shared.movement.chunks import cell_chunk
from ...shared.movement.colliders import Colliders
from ...shared.records import FormatError
from ..content import Assets, Priority
from ..content.holding import Holding, UnitPool
from ..content.places import Dependencies, load_assets
from .pieces import Box, Piece, pause, stepwise

INSTANCE_BYTES, COLLIDER_BYTES = 68, 270  # Once they are decoded.
LISTED_BYTES = 1000  # Of a cell that a region lists, with its pieces.


class Context(NamedTuple):
    pool: UnitPool
    colliders: Colliders
    changed: Callable[["ContentPiece"], None]  # Hears of each that has been loaded or unloaded.


class ContentPiece(Piece):
    def __init__(self, context: Context, name: str, bounds: Box, size: int, *, solid: bool = False) -> None:
        super().__init__(name, bounds, size, solid=solid)
        self.assets: list[Assets] = []  # What the bridge must have before it is shown.
        self.loaded = False
        self._context = context
        self._holding: Holding | None = None

    async def load(self, fit: Callable[[], None]) -> None:
        await self._load(fit)
        self.loaded = True
        self._context.changed(self)

    def unload(self) -> None:
        if self._holding:
            self._holding.close(cool=False)
        self._holding, self.assets, self.loaded = None, [], False
        self._context.changed(self)

    def urge(self) -> None:
        if self._holding:
            self._holding.promote(Priority.TRAVEL)

    async def _load(self, fit: Callable[[], None]) -> None:
        raise NotImplementedError

    def _hold(self) -> Holding:
        if self._holding:
            self._holding.close(cool=False)
        self._holding = Holding(self._context.pool, Priority.TRAVEL if self.urgent else Priority.WINDOW)
        return self._holding

    async def _read(self, ref: UnitRef, kind: type[R]) -> R:
        record = await self._hold().read(ref, kind)
        await pause()
        return record

    async def _take(self, needs: Dependencies, fit: Callable[[], None]) -> Assets:
        self.shared = shares_of(needs)
        fit()
        await pause()
        return Assets(*await load_assets(self._hold(), needs, None))


class CellPiece(ContentPiece):
    """A cell or a bundle."""

    def __init__(self, context: Context, name: str, ref: StreamedRef, kind: str) -> None:
        super().__init__(context, name, ref.bounds, ref.memory, solid=ref.solid)
        self.ref, self.kind = ref, kind
        self.scenery: Scenery | None = None
        self.models: list[str] = []  # The digests of those that its scenery counts through.

    async def _load(self, fit: Callable[[], None]) -> None:
        cell = await self._cell()
        self.size = INSTANCE_BYTES * len(cell.scenery.models) + COLLIDER_BYTES * len(cell.colliders.ids)
        await pause()
        assets, colliders = await self._take(Dependencies([cell]), fit), self._context.colliders
        await pause()
        if chunk := await stepwise(cell_chunk(colliders.pool, cell, lambda ref: assets.meshes[ref.digest])):
            colliders.take(self, chunk)
            await pause()
            _ = colliders.solids  # Laid out now, in streaming's time, and not by the next step.
        self.assets, self.scenery, self.models = [assets], cell.scenery, [ref.unit.digest for ref in cell.models]

    def unload(self) -> None:
        self._context.colliders.drop(self)
        self.scenery, self.models = None, []
        super().unload()

    async def _cell(self) -> Cell:
        packed = await self._read(self.ref.unit, PackedCell)
        self._context.pool.directory.learn(packed.packs)
        return packed.expand()


class StandInsPiece(ContentPiece):
    """The stand-ins of a region's cells, the one of the whole region, or a bundle's placeholder."""

    kind = "stand-in"

    def __init__(self, context: Context, name: str, bounds: Box, stand_ins: list[StandIn]) -> None:
        super().__init__(context, name, bounds, 0)
        self.stand_ins = stand_ins
        self.shared = shares_of(Dependencies([], [each.model for each in stand_ins]))

    async def _load(self, fit: Callable[[], None]) -> None:
        assets = await self._take(Dependencies([], [each.model for each in self.stand_ins]), fit)
        # Apart, so that they also leave the renderer one at a time.
        models = [(ref, ref.unit.digest) for ref in assets.refs]
        self.assets = [Assets({ref}, {}, {digest: assets.models[digest]}, assets.textures) for ref, digest in models]


class RegionPiece(ContentPiece):
    """A region's index. Until it is loaded, any of the region may be solid."""

    kind = "region"

    def __init__(self, context: Context, name: str, bounds: Box, unit: UnitRef, layers: int) -> None:
        super().__init__(context, name, bounds, unit.expanded, solid=True)
        self.cells: list[CellPiece] = []
        self.stand_ins: StandInsPiece | None = None
        self._unit, self._layers = unit, layers

    async def _load(self, fit: Callable[[], None]) -> None:
        region, context = await self._read(self._unit, Region), self._context
        if any(ref.layer >= self._layers for ref in region.cells):
            raise FormatError(f"a cell of region {self.name} is in a layer that its place lacks")
        self.size = self._unit.expanded + LISTED_BYTES * len(region.cells)
        fit()
        context.pool.directory.learn(region.packs)
        await pause()
        self.cells = [CellPiece(context, f"{self.name}/{at}", ref, "cell") for at, ref in enumerate(region.cells)]
        await pause()
        if stand_ins := [ref.stand_in for ref in region.cells if ref.stand_in]:
            self.stand_ins = StandInsPiece(context, f"{self.name}/near", self.bounds, stand_ins)

    def unload(self) -> None:
        self.cells, self.stand_ins = [], None
        super().unload()


class SkylinePiece(ContentPiece):
    kind = "skyline"

    def __init__(self, context: Context, unit: UnitRef, regions: list[RegionPiece]) -> None:
        corners = np.array([each.bounds for each in regions], "f8")
        (a, b, c), (x, y, z) = corners[:, 0].min(axis=0).tolist(), corners[:, 1].max(axis=0).tolist()
        super().__init__(context, "skyline", ((a, b, c), (x, y, z)), unit.expanded)
        self.stand_ins: dict[RegionPiece, StandInsPiece] = {}
        self._unit, self._regions = unit, regions

    async def _load(self, fit: Callable[[], None]) -> None:
        skyline, stand_ins = await self._read(self._unit, Skyline), {}
        if len(skyline.stand_ins) != len(self._regions):
            raise FormatError("the skyline is not of these regions")
        self._context.pool.directory.learn(skyline.packs)
        for region, stand_in in zip(self._regions, skyline.stand_ins, strict=True):
            await pause()
            if stand_in:
                stand_ins[region] = StandInsPiece(self._context, f"{region.name}/far", region.bounds, [stand_in])
        self.stand_ins = stand_ins

    def unload(self) -> None:
        self.stand_ins = {}
        super().unload()


def shares_of(needs: Dependencies) -> dict[str, int]:
    """The bytes of each unit by its digest, counted as a lease counts them."""
    return {ref.digest: ref.size + ref.expanded for ref, _ in needs.units()}
