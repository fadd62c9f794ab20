"""The terrain worker's life: collision first, for every plot, and only then what is drawn."""

import asyncio
from collections import Counter

from ...shared.conversation import Conversation
from ...shared.presentation.channel import Link
from ...shared.recovery import LOOK_S
from ..content.cache import Cache
from ..content.transport import Device
from .notes import Allow, Backlog, Beat, Close, Edited, Eye, Open, ToLand, ToMaker
from .plot import Plot
from .tiles import Tiles


class Maker:
    def __init__(self, link: Link, device: Device, source: str) -> None:
        """`source` names the code that generates, so that no other code's tiles are taken from the cache."""
        self._cache, self._source = Cache(device), source
        self._plots: dict[int, Plot] = {}
        self._counts = Counter[str]()
        self._news = asyncio.Event()
        self._say = Conversation[ToMaker](link, ToMaker, self._hear, arrays=True).say

    async def run(self) -> None:
        await self._news.wait()  # Until a place with terrain is near, nobody reads what it says.
        await asyncio.gather(self._keep_beating(), self._work())

    async def _keep_beating(self) -> None:
        while True:
            self._beat()
            await asyncio.sleep(LOOK_S)

    def _beat(self) -> None:
        cache = self._cache.report()
        self._say(Beat(self._counts | Counter(unwritten_bytes=cache["memory_bytes"]), cache["state"]))

    def _tell(self, note: ToLand) -> None:
        if isinstance(note, Backlog):  # So that a report which finds nothing waiting has the final counts.
            self._beat()
        self._say(note)

    async def _work(self) -> None:
        while True:
            self._news.clear()
            plots = list(self._plots.values())
            if any([await plot.collide() for plot in plots]) or any([await plot.draw() for plot in plots]):
                await asyncio.sleep(0)
            elif not any(plot.edits for plot in plots):
                await self._news.wait()

    def _hear(self, note: ToMaker) -> None:
        self._news.set()
        match note:
            case Open(number, recipe):
                self._plots[number] = Plot(note, Tiles(recipe, self._source, self._cache, self._counts), self._tell)
            case Close(number):
                del self._plots[number]
            case Eye(number):
                self._plots[number].eye = note
            case Edited(number, edits):
                self._plots[number].edits += edits
            case Allow(number, models):
                self._plots[number].allowed = models
