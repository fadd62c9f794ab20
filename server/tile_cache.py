"""Unedited tiles, from the user's cache folder or else made anew. Whatever the folder holds, a tile is right."""

import hashlib
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..shared.content.terrain import Recipe
from ..shared.records import FormatError
from ..shared.terrain.keys import TileKey
from ..shared.terrain.record import MAX_RECORD_BYTES, TileCodec
from ..shared.terrain.samples import generate
from ..shared.terrain.tile import Tile
from .cache_folder import CacheFolder

MAX_CACHE_BYTES = 256 * 2**20
MAX_WAITING = 256  # Records that wait for a slow disk. Any more are not kept.
READ_PATIENCE_S = 0.005  # A room's tick may be waiting, and a tile is made in less.

_SHARED = Path(__file__).parents[1] / "shared"
_SOURCES = (_SHARED / "content" / "terrain.py", *sorted((_SHARED / "terrain").glob("[!.]*.py")))
# Taken at import, so that it is of the code that runs and not of a later edit.
SOURCE_HASH = hashlib.sha256(b"\0".join(path.read_bytes() for path in _SOURCES)).hexdigest()


@lru_cache(64)
def _records(recipe: Recipe) -> TileCodec:
    return TileCodec(recipe, SOURCE_HASH)


class TileCache:
    """Any thread may call `tile`. The cache's own threads use the disk, so a slow one holds up no caller."""

    def __init__(self) -> None:
        self._folder = CacheFolder("tiles", MAX_CACHE_BYTES)
        self._reader, self._writer = ThreadPoolExecutor(1, "tile reader"), ThreadPoolExecutor(1, "tile writer")
        self._last_read: Future[bytes] | None = None
        self._room = threading.Semaphore(MAX_WAITING)

    def tile(self, recipe: Recipe, key: TileKey) -> Tile:
        records = _records(recipe)
        with suppress(FormatError):
            return records.decode(key, self._read(records.name(key)))
        tile = generate(recipe, key)
        if len(tile.triangles) and self._room.acquire(blocking=False):
            with suppress(RuntimeError):  # It is closed.
                self._writer.submit(self._keep, records, tile)
        return tile

    def close(self) -> None:
        """Finishes the writes that wait."""
        self._reader.shutdown()
        self._writer.shutdown()

    def _read(self, name: str) -> bytes:
        """Gives nothing if the disk is late with this read, or has yet to answer the last."""
        if self._last_read is None or self._last_read.done():
            with suppress(TimeoutError, RuntimeError):  # The second is raised once it is closed.
                self._last_read = read = self._reader.submit(self._folder.read, name, MAX_RECORD_BYTES + 1)
                return read.result(READ_PATIENCE_S)
        return b""

    def _keep(self, records: TileCodec, tile: Tile) -> None:
        try:
            self._folder.write(records.name(tile.key), records.encode(tile), flush=True)
        finally:
            self._room.release()
