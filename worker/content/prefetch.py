"""Downloads hinted places into the cache while nothing else is wanted. Only their indexes are decoded."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from math import inf
from typing import Any

from ...shared.tasks import tended
from .cache import Cache
from .holding import Holding, UnitPool
from .types import Address, Priority, Reason, StreamError

MAX_HINTS = 256  # Later ones are ignored.
MARGIN = 2.0  # A download with a deadline starts this many times its estimate ahead,
LEAD_S = 1.0  # and this much more.
RECONSIDER_S = 5.0  # The estimate may change meanwhile.
CACHE_SHARE = 0.5  # What would take more than this would push out what it has just fetched, or what is in use.


class Prefetcher:
    def __init__(
        self, pool: UnitPool, cache: Cache, lacking: Callable[[Holding, str], Awaitable[list[Address]]]
    ) -> None:
        self._pool, self._cache, self._lacking = pool, cache, lacking
        self._loop = asyncio.get_running_loop()
        self._deadlines: dict[str, float] = {}  # Of the hints that are still open. One without is infinite.
        self._sizes: dict[str, int] = {}  # Of those that are waiting for their time.
        self._states: dict[str, str] = {}
        self._room = CACHE_SHARE * cache.capacity
        self._hinted = asyncio.Event()
        self._task = tended(asyncio.create_task(self._run()))

    def hint(self, place: str, in_s: float | None) -> None:
        if self._states.get(place) != "cached" and (place in self._states or len(self._states) < MAX_HINTS):
            self._deadlines[place] = inf if in_s is None else self._loop.time() + in_s
            self._states.setdefault(place, "waiting")
            self._hinted.set()

    def close(self) -> None:
        self._task.cancel()

    def report(self) -> dict[str, Any]:
        return dict(self._states)

    async def _run(self) -> None:
        while True:
            self._hinted.clear()
            if due := [place for place in self._deadlines if self._wait_s(place) <= 0]:
                await self._serve(min(due, key=self._deadlines.__getitem__))
            else:
                wait_s = min(RECONSIDER_S, *map(self._wait_s, self._deadlines)) if self._deadlines else None
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait_s):
                        await self._hinted.wait()

    def _wait_s(self, place: str) -> float:
        if self._deadlines[place] == inf or place not in self._sizes:
            return 0.0
        estimate_s = self._sizes[place] / self._pool.store.downloads.bandwidth.bytes_per_s
        return self._deadlines[place] - MARGIN * estimate_s - LEAD_S - self._loop.time()

    async def _serve(self, place: str) -> None:
        self._states[place] = "downloading"
        try:
            with closing(Holding(self._pool, Priority.PREFETCH)) as holding:
                addresses = await self._lacking(holding, place)
                self._sizes[place] = size = sum(address.size for address in addresses)
                if size > self._room:
                    raise StreamError(Reason.SIZE, f"{place!r} would crowd the cache")
                if size and self._wait_s(place) > 0:
                    self._states[place] = "waiting"
                    return
                self._room -= size
                await holding.claim.fetch(addresses)
            self._states[place] = "cached"
        except StreamError as error:
            self._states[place] = f"failed: {error.reason}"
        del self._deadlines[place]
