"""The terrain worker's life: collision first, for every place, and only then what is drawn."""

import asyncio
from collections import Counter

from ...shared.conversation import Conversation
from ...shared.presentation.channel import Link
from ...shared.recovery import LOOK_S
from ..content.cache import Cache
from ..content.transport import Storage
from .messages import Allow, Backlog, Close, Edited, Eye, Heartbeat, Open, ToService, ToSource
from .scheduler import TileScheduler
from .tile_cache import TileCache


class TerrainService:
    def __init__(self, link: Link, storage: Storage, source: str) -> None:
        """`source` names the code that generates, so that no other code's tiles are taken from the cache."""
        self._cache, self._source = Cache(storage), source
        self._schedulers: dict[int, TileScheduler] = {}
        self._counts = Counter[str]()
        self._news = asyncio.Event()
        self._say = Conversation[ToService](link, ToService, self._hear, arrays=True).say

    async def run(self) -> None:
        await self._news.wait()  # Until a place with terrain is near, nobody reads what it says.
        await asyncio.gather(self._keep_beating(), self._work())

    async def _keep_beating(self) -> None:
        while True:
            self._beat()
            await asyncio.sleep(LOOK_S)

    def _beat(self) -> None:
        self._say(Heartbeat(self._counts, self._cache.problem, self._cache.memory_bytes))

    def _tell(self, note: ToSource) -> None:
        if isinstance(note, Backlog):  # So that a report which finds nothing waiting has the final counts.
            self._beat()
        self._say(note)

    async def _work(self) -> None:
        while True:
            self._news.clear()
            schedulers = list(self._schedulers.values())
            worked = any([await each.update_collision() for each in schedulers])
            if worked or any([await each.update_meshes() for each in schedulers]):
                await asyncio.sleep(0)
            elif not any(each.edits for each in schedulers):
                await self._news.wait()

    def _hear(self, note: ToService) -> None:
        self._news.set()
        match note:
            case Open(number, recipe):
                tiles = TileCache(recipe, self._source, self._cache, self._counts)
                self._schedulers[number] = TileScheduler(note, tiles, self._tell)
            case Close(number):
                del self._schedulers[number]
            case Eye(number):
                self._schedulers[number].eye = note
            case Edited(number, edits):
                self._schedulers[number].edits += edits
            case Allow(number, models):
                self._schedulers[number].allowed = models
