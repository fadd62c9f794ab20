"""Fetches a solo room's units through the simulation's own content client, so that none is downloaded twice."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import closing

from ...shared.content.manifest import Manifest
from ...shared.content.place import Cell, Place
from ...shared.content.units import UnitRef
from ...shared.records import Bytes
from ..content import Content, Priority, Reason, StreamError
from ..content.client import manifest_address
from ..content.holding import Holding
from ..content.places import load_index
from ..content.types import Address
from .messages import COMMON, ParcelRequest, ParcelUnits, PlaceRequest, PlaceUnits

RETRY_S = 10.0  # For what play does not wait for.
PARCEL_RETRY_S = 1.0  # For streamed collision. The player waits meanwhile, and is told so.


class UnitFetcher:
    def __init__(
        self, content: Content, supply: Callable[[PlaceUnits | ParcelUnits], None], fail: Callable[[str, str], None]
    ) -> None:
        self._content, self._supply, self._fail = content, supply, fail
        self._tasks: set[asyncio.Task[None]] = set()

    def fetch(self, request: PlaceRequest | ParcelRequest) -> None:
        work = self._fetch_parcel(request) if isinstance(request, ParcelRequest) else self._fetch_place(request)
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _fetch_parcel(self, request: ParcelRequest) -> None:
        while True:
            try:
                with closing(self._content.hold(Priority.TRAVEL if request.urgent else Priority.WINDOW)) as holding:
                    units = await _bytes_of(holding, await self._refs_of(holding, request))
                    return self._supply(ParcelUnits(request.place, request.region, request.cell, units))
            except StreamError as error:
                if error.reason is Reason.BUILD:
                    return self._fail(error.page_reason, str(error))
            await asyncio.sleep(PARCEL_RETRY_S)

    async def _refs_of(self, holding: Holding, request: ParcelRequest) -> list[UnitRef]:
        from ...shared.content.regions import PackedCell, Region  # A small world does without.

        place = (await self._content.manifest()).places[request.place]
        streaming = (await holding.read(place, Place)).streaming
        assert streaming
        unit = streaming.regions[request.region].unit
        if request.cell is None:
            return [unit]
        region = await holding.read(unit, Region)
        holding.pool.directory.learn(region.packs)
        cell = region.cells[request.cell].unit
        return [cell, *(await holding.read(cell, PackedCell)).meshes]

    async def _fetch_place(self, request: PlaceRequest) -> None:
        while True:
            try:
                with closing(self._content.hold(Priority.TRAVEL if request.urgent else Priority.PREFETCH)) as holding:
                    return self._supply(PlaceUnits(request.place, await self._units(holding, request.place)))
            except StreamError as error:
                if request.urgent:
                    return self._fail(error.page_reason, str(error))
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
