"""The releases that a node has open. Each opens once however many ask, and is dropped when it has gone unused."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager

from ...shared.room.world import World
from ..publishing.records import ReleaseRecord
from ..publishing.worlds import Worlds
from .open_release import OpenRelease

MAX_OPEN = 64  # Open or opening. To make room, the one that has been unused longest is dropped early.
OPENING_AT_ONCE = 2  # Each takes a share of the interpreter from the tick.
UNUSED_S = 60.0

Key = tuple[str, str]


class TooManyReleases(Exception):
    """MAX_OPEN releases are open, and all are in use."""


class OpenReleases:
    def __init__(self, worlds: Worlds, make: Callable[[ReleaseRecord, World], OpenRelease]) -> None:
        self._worlds, self._make = worlds, make
        self._open: dict[Key, OpenRelease] = {}
        self._opening: dict[Key, asyncio.Task[OpenRelease]] = {}
        self._users = Counter[Key]()
        self._used_at: dict[Key, float] = {}
        self._turns = asyncio.Semaphore(OPENING_AT_ONCE)

    def __iter__(self) -> Iterator[OpenRelease]:
        return iter(list(self._open.values()))

    def of(self, world: str) -> list[OpenRelease]:
        return [opened for opened in self._open.values() if opened.record.world == world]

    @asynccontextmanager
    async def using(self, record: ReleaseRecord) -> AsyncIterator[OpenRelease]:
        """It stays open within the block. Raises TooManyReleases, or whatever opening it does."""
        key = record.world, record.id
        if key not in self._open and key not in self._opening:
            self._make_space()
            self._opening[key] = opening = asyncio.create_task(self._load(key, record))
            opening.add_done_callback(lambda done: done.cancelled() or done.exception())  # All may have left by then.
        self._users[key] += 1
        try:
            yield self._open.get(key) or await asyncio.shield(self._opening[key])
        finally:
            self._users -= Counter([key])

    def drop_unused(self) -> None:
        now, unused = time.monotonic(), self._unused()
        for key in list(self._open):
            if key not in unused:
                self._used_at[key] = now
            elif now - self._used_at[key] > UNUSED_S:
                self._drop(key)

    def close(self) -> None:
        for opening in self._opening.values():
            opening.cancel()
        for opened in self._open.values():
            self._worlds.let_go(opened.record)
        self._open.clear()

    async def _load(self, key: Key, record: ReleaseRecord) -> OpenRelease:
        try:
            async with self._turns:
                world = await self._worlds.open(record)
        finally:
            del self._opening[key]
        self._open[key], self._used_at[key] = self._make(record, world), time.monotonic()
        return self._open[key]

    def _unused(self) -> list[Key]:
        return [key for key, opened in self._open.items() if opened.is_unused and not self._users[key]]

    def _make_space(self) -> None:
        if len(self._open) + len(self._opening) >= MAX_OPEN:
            if not (unused := self._unused()):
                raise TooManyReleases
            self._drop(min(unused, key=self._used_at.__getitem__))

    def _drop(self, key: Key) -> None:
        opened = self._open.pop(key)
        del self._used_at[key]
        opened.close()
        self._worlds.let_go(opened.record)
