"""Unedited tiles: from memory, from the device's cache, or else generated. A bad entry is only a miss."""

from collections import Counter
from collections.abc import Iterable

from ...shared.content.terrain import Recipe
from ...shared.records import Bytes, FormatError
from ...shared.terrain.keys import TileKey
from ...shared.terrain.record import MAX_RECORD_BYTES, TileCodec
from ...shared.terrain.samples import fill_of, generate
from ...shared.terrain.tile import Fill, Tile
from ..content.cache import Cache
from ..content.types import Address

KEPT_RECORDS = 1024  # In memory, at about 5 kB each.


class TileCache:
    def __init__(self, recipe: Recipe, source: str, cache: Cache, counts: Counter[str]) -> None:
        self._recipe, self._records, self._cache, self._counts = recipe, TileCodec(recipe, source), cache, counts
        self._kept: dict[TileKey, Bytes | None] = {}  # None where the cache has none. The latest last.
        self._unchecked: set[TileKey] = set()

    async def read(self, keys: Iterable[TileKey]) -> None:
        """Asks the device for all of these at once."""
        keys = [key for key in keys if key not in self._kept]
        names = map(self._records.name, keys)
        found = await self._cache.read([Address(name, MAX_RECORD_BYTES, name, MAX_RECORD_BYTES) for name in names])
        for key, data in zip(keys, found, strict=True):
            self._keep(key, data)
            self._unchecked.add(key)

    async def tile(self, key: TileKey) -> Tile:
        if (fill := fill_of(self._recipe, key)) != Fill.MIXED:
            return Tile.plain(key, self._recipe.voxel, fill)
        await self.read([key])
        is_new = key in self._unchecked
        self._unchecked.discard(key)
        if (data := self._kept[key]) is not None:
            try:
                tile = self._records.decode(key, data)
            except FormatError:
                self._counts["damaged"] += 1
            else:
                self._counts["cached"] += is_new
                self._keep(key, data)
                return tile
        tile = generate(self._recipe, key)
        self._counts["generated"] += 1
        self._keep(key, data := self._records.encode(tile))
        self._cache.put(self._records.name(key), data)
        return tile

    def _keep(self, key: TileKey, data: Bytes | None) -> None:
        self._kept.pop(key, None)
        self._kept[key] = data
        if len(self._kept) > KEPT_RECORDS:
            del self._kept[oldest := next(iter(self._kept))]
            self._unchecked.discard(oldest)
