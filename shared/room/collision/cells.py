"""A big place's streamed cells, as a source of chunks. It reads only the regions that it is asked about."""

from itertools import chain

import numpy as np

from ...content.place import CollisionMesh
from ...content.regions import PackedCell, Region
from ...content.streaming import Streaming
from ...content.units import UnitRef, unseal
from ...movement.chunk_index import Chunk
from ...movement.chunks import cell_chunk
from ...movement.meshes import MeshPool, Steps
from ...records import Vec3
from .sources import Fetch, Parcel, Units

REGIONS_KEPT = 1024

_Solid = tuple[int, UnitRef, tuple[float, ...]]  # A cell's place in its region, its unit and its bounds.


class CellSource:
    def __init__(self, place: str, streaming: Streaming, pool: MeshPool, fetch: Fetch) -> None:
        self._place, self._refs, self._pool, self._fetch = place, streaming.regions, pool, fetch
        bounds = np.array([ref.bounds for ref in self._refs], "f8").reshape(-1, 2, 3)
        self._limits = np.concatenate((bounds[:, 0], -bounds[:, 1]), axis=1)
        self._regions: dict[int, list[_Solid]] = {}  # The latest last.

    def keys_in(self, low: Vec3, high: Vec3) -> list[tuple[Parcel, UnitRef]] | None:
        (x0, y0, z0), (x1, y1, z1) = low, high
        near = np.flatnonzero((self._limits <= (x1, y1, z1, -x0, -y0, -z0)).all(axis=1)).tolist()
        regions = {number: cells for number in near if (cells := self._region(number)) is not None}
        if len(regions) < len(near):
            return None
        return [
            (Parcel(self._place, number, index), unit)
            for number, cells in regions.items()
            for index, unit, (a0, b0, c0, a1, b1, c1) in cells
            if a0 <= x1 and a1 >= x0 and c0 <= z1 and c1 >= z0 and b0 <= y1 and b1 >= y0
        ]

    def load(self, key: tuple[Parcel, UnitRef], urgent: bool) -> Steps[Chunk | None] | None:
        units = self._fetch(key[0], urgent)
        return None if units is None else self._chunk(key[1], units)

    def _chunk(self, unit: UnitRef, units: Units) -> Steps[Chunk | None]:
        cell = unseal(unit, units[unit.digest], PackedCell).expand()
        yield
        return (yield from cell_chunk(self._pool, cell, lambda ref: unseal(ref, units[ref.digest], CollisionMesh)))

    def _region(self, number: int) -> list[_Solid] | None:
        if (cells := self._regions.pop(number, None)) is None:
            if (units := self._fetch(Parcel(self._place, number), True)) is None:
                return None
            unit = self._refs[number].unit
            refs = enumerate(unseal(unit, units[unit.digest], Region).cells)
            cells = [(index, ref.unit, tuple(chain(*ref.bounds))) for index, ref in refs if ref.solid]
        self._regions[number] = cells
        if len(self._regions) > REGIONS_KEPT:
            del self._regions[next(iter(self._regions))]
        return cells
