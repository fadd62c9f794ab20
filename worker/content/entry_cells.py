"""Finds the streamed cells that a travel into a big place waits for, so that a plan and a prefetch include them."""

from math import hypot

from ...shared.content.place import Cell, Place
from ...shared.content.regions import PackedCell, Region
from ...shared.content.streaming import Bounds
from ...shared.content.units import UnitRef
from .holding import Holding

ENTRY_METRES = 12.0  # What streaming waits for around a body, and the few steps from a portal to its arrival.


async def load_entry_cells(holding: Holding, layout: Place) -> tuple[list[Cell], set[UnitRef]]:
    """Returns the solid cells around the first spawn and the portals, and the units that were read to find them."""
    entrances = [layout.spawns[0].position, *(portal.base.position for portal in layout.portals)]

    def is_near(bounds: Bounds) -> bool:
        return any(
            hypot(*(max(low - at, at - high, 0.0) for at, low, high in zip(point, *bounds, strict=True))) < ENTRY_METRES
            for point in entrances
        )

    regions = [ref.unit for ref in (layout.streaming.regions if layout.streaming else ()) if is_near(ref.bounds)]
    await holding.load([(unit, Region) for unit in regions])
    units, cells = [], []
    for region in (holding.record(unit, Region) for unit in regions):
        holding.pool.directory.learn(region.packs)
        units += [ref.unit for ref in region.cells if ref.solid and is_near(ref.bounds)]
        await holding.pool.time_slice.yield_if_due()
    await holding.load([(unit, PackedCell) for unit in units])
    for unit in units:
        cells.append(holding.record(unit, PackedCell).expand())
        await holding.pool.time_slice.yield_if_due()
    return cells, {*regions, *units}
