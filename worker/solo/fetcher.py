"""Fetches a solo room's units through the simulation's own content client, so that none is downloaded twice."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import closing

from ...shared.content.manifest import Manifest
from ...shared.content.place import Cell, Place
from ...shared.content.units import UnitRef
from ...shared.records import Bytes
from ..content import Content, Priority, StreamError
from ..content.client import manifest_address
from ..content.holding import Holding
from ..content.places import load_index
from ..content.types import Address
from .messages import COMMON, ParcelRequest, ParcelUnits, PlaceRequest, PlaceUnits

RETRY_S = 10.0  # For what play does not wait for.
REORDER_S = 1.0  # For streamed collision. The player waits meanwhile, and is told so.


class UnitFetcher:
    def __init__(
        self, content: Content, supply: Callable[[PlaceUnits | ParcelUnits], None], fail: Callable[[str, str], None]
    ) -> None:
        self._content, self._supply, self._fail = content, supply, fail
        self._tasks: set[asyncio.Task[None]] = set()

    def fetch(self, want: PlaceRequest | ParcelRequest) -> None:
        self._tasks.add(
            task := asyncio.create_task(self._fill(want) if isinstance(want, ParcelRequest) else self._deliver(want))
        )
        task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _fill(self, order: ParcelRequest) -> None:
        while True:
            try:
                with closing(self._content.hold(Priority.TRAVEL if order.urgent else Priority.WINDOW)) as holding:
                    units = await _bytes_of(holding, await self._parcel(holding, order))
                    return self._supply(ParcelUnits(order.place, order.region, order.cell, units))
            except StreamError as error:
                if error.reason == "build":
                    return self._fail("integrity", str(error))
            await asyncio.sleep(REORDER_S)

    async def _parcel(self, holding: Holding, order: ParcelRequest) -> list[UnitRef]:
        from ...shared.content.regions import PackedCell, Region  # A small world does without.

        place = (await self._content.manifest()).places[order.place]
        await holding.load([(place, Place)])
        streaming = holding.record(place, Place).streaming
        assert streaming
        unit = streaming.regions[order.region].unit
        if order.cell is None:
            return [unit]
        await holding.load([(unit, Region)])
        region = holding.record(unit, Region)
        holding.pool.directory.learn(region.packs)
        await holding.load([(cell := region.cells[order.cell].unit, PackedCell)])
        return [cell, *holding.record(cell, PackedCell).meshes]

    async def _deliver(self, want: PlaceRequest) -> None:
        while True:
            try:
                with closing(self._content.hold(Priority.TRAVEL if want.urgent else Priority.PREFETCH)) as holding:
                    return self._supply(PlaceUnits(want.place, await self._units(holding, want.place)))
            except StreamError as error:
                if want.urgent:
                    return self._fail("integrity" if error.reason in ("integrity", "build") else "content", str(error))
            await asyncio.sleep(RETRY_S)

    async def _units(self, holding: Holding, place: str) -> dict[str, bytes]:
        manifest = await self._content.manifest()
        if place != COMMON:
            index = await load_index(holding, manifest, place)
            return await _bytes_of(holding, index.indexes.union(index.meshes))
        refs = {kind.unit for kind in manifest.kinds.values()}
        refs.update(mesh for cell in await load_kinds(holding, manifest) for mesh in cell.meshes)
        return await _bytes_of(holding, refs, manifest_address(self._content.digest))


async def _bytes_of(holding: Holding, refs: Iterable[UnitRef], *more: Address) -> dict[str, bytes]:
    units = {}

    async def take(address: Address, data: Bytes) -> None:
        units[address.digest] = bytes(data)

    await holding.claim.fetch([*more, *map(holding.pool.directory.address, refs)], take)
    return units


async def load_kinds(holding: Holding, manifest: Manifest) -> list[Cell]:
    await holding.load([(kind.unit, Cell) for kind in manifest.kinds.values()])
    cells = [holding.record(kind.unit, Cell) for kind in manifest.kinds.values()]
    holding.pool.directory.learn(pack for cell in cells for pack in cell.packs)
    return cells
