"""One owner's units: reserved, fetched, expanded and decoded once, however many others own them too."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from ...shared.content.packs import Pack, key_of
from ...shared.content.units import R, UnitRef, inflate
from ...shared.records import Bytes, FormatError, unpack
from .residency import Key, Residency, cost_of
from .store import Claim, Store
from .time_slice import TimeSlice
from .types import Address, Priority, Reason, StreamError

PRELOAD_BYTES = 64 * 2**20  # That a preload may add to what others own. Past it, it waits to be promoted.
PROGRESS_STEP = 0.02


class PackDirectory:
    """Where units lie, as far as the indexes that have been read tell."""

    def __init__(self) -> None:
        self._locations: dict[bytes, tuple[str, int, int]] = {}

    def learn(self, packs: Iterable[Pack]) -> None:
        for pack in packs:
            for key, offset in zip(pack.keys, pack.offsets.tolist(), strict=True):
                self._locations[key.tobytes()] = pack.digest, pack.size, offset

    def address(self, ref: UnitRef) -> Address:
        address = Address(ref.digest, ref.size, *self._locations.get(key_of(ref.digest), (ref.digest, ref.size, 0)))
        if address.end > address.file_size:
            raise StreamError(Reason.BUILD, f"unit {ref.digest[:12]} ends past the end of its pack")
        return address


class UnitPool:
    """What all holdings share."""

    def __init__(self, store: Store, time_slice: TimeSlice) -> None:
        self.store, self.time_slice = store, time_slice
        self.residency, self.directory = Residency(), PackDirectory()
        self.holdings: set[Holding] = set()


class Holding:
    def __init__(self, pool: UnitPool, priority: Priority) -> None:
        self.pool, self.claim = pool, Claim(pool.store, priority)
        self.capped = False  # It is a preload that waits at PRELOAD_BYTES.
        self._keys: dict[Key, None] = {}  # In the order in which they were asked for.
        self._added_bytes = 0
        self._changed = asyncio.Event()
        pool.holdings.add(self)

    async def load(self, keys: Sequence[Key], progress: Callable[[float], None] | None = None) -> None:
        """Owns these too, and fetches in this order those that are not in memory. Raises StreamError."""
        residency, wanted = self.pool.residency, dict[str, list[Key]]()
        await self._reserve([key for key in dict.fromkeys(keys) if key not in self._keys])
        for key in keys:
            if key not in residency.records:
                wanted.setdefault(key[0].digest, []).append(key)

        async def take(address: Address, data: Bytes) -> None:
            for key in wanted[address.digest]:
                if key not in residency.records:
                    await self._decode(key, data)

        addresses = [self.pool.directory.address(ref) for (ref, _), *_ in wanted.values()]
        self.claim.advanced = progress and _Meter(sum(address.size for address in addresses), progress).advance
        await self.claim.fetch(addresses, take)

    async def read(self, ref: UnitRef, kind: type[R]) -> R:
        await self.load([(ref, kind)])
        return self.record(ref, kind)

    def record(self, ref: UnitRef, kind: type[R]) -> R:
        return cast(R, self.pool.residency.records[ref, kind])

    def promote(self, priority: Priority) -> None:
        self.claim.promote(priority)
        self._changed.set()

    def close(self, *, cool: bool = True) -> None:
        """With `cool`, units that nobody else owns stay in memory for a moment, in case they are wanted again."""
        self.claim.close()
        self._changed.set()
        self.pool.holdings.discard(self)
        self.pool.residency.release(self._keys, cool=cool)
        self._keys = {}

    async def _reserve(self, keys: list[Key]) -> None:
        self.claim.check()
        self._added_bytes += cost_of(self.pool.residency.unowned(keys))
        while self.claim.priority is Priority.PRELOAD and self._added_bytes > PRELOAD_BYTES:
            self.capped = True
            self._changed.clear()
            await self._changed.wait()
            self.capped = False
            self.claim.check()
        self.pool.residency.reserve(set(keys))
        self._keys |= dict.fromkeys(keys)

    async def _decode(self, key: Key, data: Bytes) -> None:
        (ref, kind), packed = key, bytearray()
        try:
            if len(data) != ref.size:
                raise FormatError("it is given two sizes")
            for piece in inflate(ref, data):
                packed += piece
                await self.pool.time_slice.yield_if_due()
                self.claim.check()
            self.pool.residency.records.setdefault(key, unpack(packed, kind))
        except FormatError as error:
            raise StreamError(Reason.BUILD, f"{kind.__name__} {ref.digest[:12]} is not valid: {error}") from error


class _Meter:
    def __init__(self, total: int, show: Callable[[float], None]) -> None:
        self._total, self._show = total, show
        self._arrived, self._shown = 0, 0.0

    def advance(self, size: int) -> None:
        self._arrived += size
        if size and (fraction := self._arrived / self._total) >= min(self._shown + PROGRESS_STEP, 1.0):
            self._shown = fraction
            self._show(fraction)
