"""Lists all that streams in a big place, for keeping it offline. It holds one index or cell at a time."""

from typing import TypeVar

from ...shared.content.model import ModelRef
from ...shared.content.regions import PackedCell, Region, Skyline
from ...shared.content.streaming import Streaming
from ...shared.content.units import UnitRef
from ..content import Content, Priority

_Index = TypeVar("_Index", Region, Skyline, PackedCell)


async def list_streamed(
    content: Content, streaming: Streaming, most_bytes: int
) -> tuple[set[UnitRef], set[ModelRef]] | None:
    """Returns None, having downloaded no cell, if the cells alone are more than `most_bytes`."""

    async def read(unit: UnitRef, kind: type[_Index]) -> _Index:
        holding = content.hold(Priority.PREFETCH)
        try:
            record = await holding.read(unit, kind)
            holding.pool.directory.learn(record.packs)
            return record
        finally:
            holding.close(cool=False)

    units, cells = {region.unit for region in streaming.regions}, [each.cell for each in streaming.bundles.values()]
    for region in streaming.regions:
        cells += (await read(region.unit, Region)).cells
    if sum(cell.unit.size for cell in cells) > most_bytes:
        return None
    stand_ins, models = [cell.stand_in for cell in cells], set[ModelRef]()
    if streaming.skyline:
        units.add(streaming.skyline)
        stand_ins += (await read(streaming.skyline, Skyline)).stand_ins
    for ref in cells:
        cell = await read(ref.unit, PackedCell)
        units.update((ref.unit, *cell.meshes))
        models.update(cell.models)
    return units, models.union(stand_in.model for stand_in in stand_ins if stand_in)
