"""What a node has read of a store, in bounded memory. Those who ask for one thing at once share one read."""

import asyncio
from collections import OrderedDict
from functools import partial
from typing import Any, TypeVar, cast

from .store import AT_ONCE, Store
from .worlds import StoreError

T = TypeVar("T")

MAX_CACHE_BYTES = 256 * 2**20
ENTRY_BYTES = 512  # What the smallest takes.
MAX_WAITING_READS = 4096


class Cache:
    """For immutable objects. It forgets first what was used longest ago, and never remembers an absence or a fault."""

    def __init__(self, store: Store, limit: int) -> None:
        self._store, self._limit, self._size = store, limit, 0
        self._entries: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._reads: dict[str, asyncio.Task[Any]] = {}
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def get(self, key: str, kind: type[T], *, keep: bool = True) -> T | None:
        if key in self._entries:
            self._entries.move_to_end(key)
            return cast(T, self._entries[key][0])
        if key not in self._reads:
            if len(self._reads) >= MAX_WAITING_READS:
                raise StoreError(f"The store {self._store.name} has {MAX_WAITING_READS:,} reads waiting. Try again.")
            self._reads[key] = asyncio.create_task(self._read(key, kind, keep))
            self._reads[key].add_done_callback(partial(self._finish, key))
        return cast(T | None, await asyncio.shield(self._reads[key]))

    async def require(self, key: str, kind: type[T], *, keep: bool = True) -> T:
        if (value := await self.get(key, kind, keep=keep)) is None:
            raise self._store.lost(key)
        return value

    def close(self) -> None:
        for read in self._reads.values():
            read.cancel()

    async def _read(self, key: str, kind: type[T], keep: bool) -> Any:
        async with self._turns:
            if (data := await self._store.read(key)) is None:
                return None
        value, size = data if kind is bytes else self._store.decode(key, data, kind), len(data) + ENTRY_BYTES
        if keep and size <= self._limit:
            self._entries[key] = value, size
            self._size += size
            while self._size > self._limit:
                self._size -= self._entries.popitem(last=False)[1][1]
        return value

    def _finish(self, key: str, read: asyncio.Task[Any]) -> None:
        del self._reads[key]
        if not read.cancelled():
            read.exception()  # Marks it as seen, since all who asked may have gone.
