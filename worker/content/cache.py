"""Keeps bytes on the device, by digest and within a bound. Nothing here is trusted, and nothing here ever raises.

A new entry waits in memory until it is written. Where it cannot be, that memory is the cache.
"""

import asyncio
from collections.abc import Coroutine, Iterable, Sequence
from operator import itemgetter
from typing import Any, TypeVar

from ...shared.records import Bytes
from .transport import Span, Storage, StorageError
from .types import Address

DEVICE_BYTES = 512 * 2**20
DEVICE_ENTRIES = 32_768
MEMORY_BYTES = 64 * 2**20
TRIM_TO = 0.875  # Of the bound, so that the next write does not need another trim.
WRITE_AFTER_S = 0.1  # Long enough to make batches, and short enough for a visit that ends soon.
TOUCH_AFTER_S = 5.0  # A revisit writes nothing until it is well under way.
PATIENCE_S = 4.0  # After this long the device counts as hung, until it answers.

T = TypeVar("T")


class Cache:
    def __init__(self, storage: Storage) -> None:
        self._storage, self._loop = storage, asyncio.get_running_loop()
        self.problem = ""  # Why the device cannot be used, if it cannot.
        self._held_bytes: int | None = None  # Other tabs write too, so this is counted anew now and then.
        self._uncounted_bytes = 0
        self._memory: dict[str, Bytes] = {}  # The oldest first.
        self.memory_bytes = 0  # Of the entries that are not on the device yet.
        self._unwritten: set[str] = set()
        self._used: set[str] = set()
        self._removed: set[str] = set()
        self._timers: dict[float, asyncio.Handle] = {}
        self._writing: asyncio.Task[None] | None = None
        self._overdue: set[asyncio.Task[Any]] = set()
        self._counts = dict.fromkeys(("hits", "hit_bytes", "misses", "writes", "evictions"), 0)

    @property
    def capacity(self) -> int:
        return MEMORY_BYTES if self.problem else DEVICE_BYTES

    async def read(self, addresses: Sequence[Address]) -> list[Bytes | None]:
        """What is held for each, as an entry of its own or within a whole pack. It may be damaged."""
        found: list[Bytes | None] = [self._recall(address) for address in addresses]
        await self._fill(found, {at: (each.digest, 0, each.size) for at, each in enumerate(addresses)})
        await self._fill(found, {at: (a.file, a.offset, a.end) for at, a in enumerate(addresses) if a.packed})
        # Meanwhile the pack may have come for another unit.
        found = [self._recall(each) if data is None else data for each, data in zip(addresses, found, strict=True)]
        sizes = [len(data) for data in found if data is not None]
        self._counts["hits"] += len(sizes)
        self._counts["hit_bytes"] += sum(sizes)
        self._counts["misses"] += len(found) - len(sizes)
        return found

    async def lacking(self, addresses: Iterable[Address]) -> list[Address]:
        held = set(self._memory)
        held.update(digest for digest, _, _ in await self._ask(self._storage.entries()) or ())
        return [address for address in addresses if address.digest not in held and address.file not in held]

    def put(self, digest: str, data: Bytes) -> None:
        self._forget(digest)
        self._memory[digest] = data
        self.memory_bytes += len(data)
        self._unwritten.add(digest)
        while self.memory_bytes > MEMORY_BYTES and len(self._memory) > 1:
            self._forget(next(iter(self._memory)))
        self._write_in(0.0 if self.memory_bytes > MEMORY_BYTES // 4 else WRITE_AFTER_S)

    def remove(self, address: Address) -> None:
        for digest in (address.digest, address.file):
            self._forget(digest)
            self._removed.add(digest)
        self._write_in(WRITE_AFTER_S)

    def close(self) -> None:
        """What waits to be written still is."""
        self._write_now()

    def report(self) -> dict[str, Any]:
        return self._counts | {
            "state": self.problem or "ok",
            "held_bytes": self._held_bytes,
            "bound_bytes": DEVICE_BYTES,
            "memory_bytes": self.memory_bytes,
        }

    def _recall(self, address: Address) -> Bytes | None:
        if address.digest in self._memory:
            return self._memory[address.digest]
        return self._memory[address.file][address.offset : address.end] if address.file in self._memory else None

    def _forget(self, digest: str) -> None:
        self.memory_bytes -= len(self._memory.pop(digest, b""))
        self._unwritten.discard(digest)

    async def _fill(self, found: list[Bytes | None], spans: dict[int, Span]) -> None:
        spans = {at: span for at, span in spans.items() if found[at] is None and span[0] not in self._removed}
        if spans and (answers := await self._ask(self._storage.read(list(spans.values())))):
            for (at, span), data in zip(spans.items(), answers, strict=True):
                if data is not None:
                    found[at] = data
                    self._used.add(span[0])
            if self._used:
                self._write_in(TOUCH_AFTER_S)

    async def _ask(self, question: Coroutine[Any, Any, T]) -> T | None:
        """The device's answer, if it gives one in time."""
        if self._overdue:
            question.close()
            return None
        task = asyncio.create_task(self._attempt(question))
        await asyncio.wait([task], timeout=PATIENCE_S)
        if task.done():
            return task.result()
        self.problem = "no answer"
        self._overdue.add(task)
        task.add_done_callback(self._overdue.discard)
        return None

    async def _attempt(self, question: Coroutine[Any, Any, T]) -> T | None:
        try:
            return await question
        except StorageError as error:
            self.problem = str(error)
            return None

    def _write_in(self, seconds: float) -> None:
        if seconds not in self._timers:
            self._timers[seconds] = self._loop.call_later(seconds, self._write_now)

    def _write_now(self) -> None:
        while self._timers:
            self._timers.popitem()[1].cancel()
        self._writing = self._writing or asyncio.create_task(self._write_all())

    async def _write_all(self) -> None:
        while self._unwritten or self._used or self._removed:
            added = {digest: self._memory[digest] for digest in self._unwritten}
            used, removed = list(self._used), list(self._removed)
            self._unwritten, self._used, self._removed = set(), set(), set()
            try:
                try:
                    await self._write(added, used, removed)
                except StorageError:  # It may be full, so the oldest make room.
                    await self._count(needed=sum(map(len, added.values())))
                    await self._write(added, used, removed)
                if self._held_bytes is None or self._uncounted_bytes > DEVICE_BYTES * (1 - TRIM_TO):
                    await self._count()
            except StorageError as error:
                self.problem = str(error)
        self._writing = None

    async def _write(self, added: dict[str, Bytes], used: list[str], removed: list[str]) -> None:
        await self._storage.write(added, used, removed)
        self.problem = ""
        self._counts["writes"] += len(added)
        size = sum(map(len, added.values()))
        self._uncounted_bytes += size
        if self._held_bytes is not None:
            self._held_bytes += size
        for digest, data in added.items():
            if self._memory.get(digest) is data:
                self._forget(digest)

    async def _count(self, needed: int = 0) -> None:
        """Evicts the least recently used, down to a share of the bound, and at least `needed` bytes."""
        entries = sorted(await self._storage.entries(), key=itemgetter(2), reverse=True)
        held, evicted = sum(size for _, size, _ in entries), []
        most = min(DEVICE_BYTES * TRIM_TO, held - needed)
        while entries and (held > most or len(entries) > DEVICE_ENTRIES):
            digest, size, _ = entries.pop()
            evicted.append(digest)
            held -= size
        if evicted:
            await self._storage.write({}, [], evicted)
        self._held_bytes, self._uncounted_bytes = held, 0
        self._counts["evictions"] += len(evicted)
