"""The worlds of a store, as `Worlds`. While the store is away, all that is already known of them is still served."""

import asyncio
import logging
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from ...shared.room.world import World
from ...web.runtime.files import StaticFile
from ..worlds import warm_world
from .cache import MAX_CACHE_BYTES, Cache
from .holds import RENEWAL_S, ROOMS, Held, Hold
from .objects import BLOBS, HEADS, RELEASES, UNITS, Listed
from .records import Head, Pages, ReleaseRecord
from .room_content import read_for_rooms
from .store import Store, for_each, static_key, world_of
from .worlds import StoreError

FRESH_S = 0.5  # One listing in this time tells of every head, however many are asked for.
PATIENCE_S = 1.0  # For that listing. Then the last one will do.
LISTING_S = 20.0
HOLDING_S = 3.0

log = logging.getLogger("wayfare.store")


class StoredWorlds:
    """Entering it reads the heads, or raises StoreError."""

    def __init__(self, store: Store, cache_bytes: int = MAX_CACHE_BYTES) -> None:
        self.is_reachable = True
        self._store, self._cache = store, Cache(store, cache_bytes)
        self._heads: dict[str, tuple[str, Head | None]] = {}  # Each with its tag.
        self._asked, self._refresh = -math.inf, asyncio.create_task(asyncio.sleep(0))
        self._opened, self._hold = Counter[str](), Hold(store, ROOMS, Held())

    async def __aenter__(self) -> Self:
        await self._read_heads()
        self._renewing = asyncio.create_task(self._keep_renewing())
        return self

    async def __aexit__(self, *_: object) -> None:
        """Its hold is left to expire, because another node may be about to resume its rooms."""
        self._renewing.cancel()
        self._refresh.cancel()
        self._cache.close()

    async def names(self) -> Sequence[str]:
        await self._refresh_heads()
        return sorted(name for name in self._heads if self._published(name))

    async def head(self, world: str) -> Head | None:
        await self._refresh_heads()
        return self._published(world)

    async def release(self, world: str, release_id: str) -> ReleaseRecord | None:
        if release_id in self._opened or _lists(self._published(world), release_id):
            record = await self._cache.get(RELEASES + release_id, ReleaseRecord)
        else:  # It may have been collected since it was last read.
            record = await self._store.release(release_id)
        return record if record and record.world == world else None

    async def pages(self, release: ReleaseRecord) -> Pages:
        return await self._cache.require(BLOBS + release.pages, Pages)

    async def unit(self, digest: str) -> bytes | None:
        return await self._cache.get(UNITS + digest, bytes)

    async def static(self, path: str) -> StaticFile | None:
        return await self._cache.get(static_key(path), StaticFile)

    async def open(self, release: ReleaseRecord) -> World:
        self._opened[release.id] += 1
        try:
            await self._hold_against_collect(release)
            return await asyncio.to_thread(warm_world, await read_for_rooms(self._cache, release))
        except BaseException:
            self.let_go(release)
            raise

    def let_go(self, release: ReleaseRecord) -> None:
        self._opened -= Counter([release.id])

    def _published(self, world: str) -> Head | None:
        head = self._heads.get(world, ("", None))[1]
        return head if head and head.release else None

    async def _hold_against_collect(self, release: ReleaseRecord) -> None:
        """In an outage it opens from what is in memory, and its hold is written when the store is back."""
        try:
            async with asyncio.timeout(HOLDING_S if self.is_reachable else 0):
                await self._renew()
                head = await self._store.head(release.world)
        except (StoreError, TimeoutError) as error:
            log.warning(
                "A release is not yet held against collect", extra={"world": release.world, "cause": str(error)}
            )
            return
        if not _lists(head, release.id):
            await self._hold.await_collectors()
            await self._store.require_release(release.id)

    async def _refresh_heads(self) -> None:
        now = asyncio.get_running_loop().time()
        if self._refresh.done() and now - self._asked >= FRESH_S:
            self._asked, self._refresh = now, asyncio.create_task(self._try_reading_heads())
        if self.is_reachable and not self._refresh.done() and now < self._asked + PATIENCE_S:
            await asyncio.wait([self._refresh], timeout=self._asked + PATIENCE_S - now)

    async def _try_reading_heads(self) -> None:
        try:
            async with asyncio.timeout(LISTING_S):
                await self._read_heads()
        except (StoreError, TimeoutError) as error:
            if self.is_reachable:
                log.warning("The store is away", extra={"cause": str(error) or "no answer"})
            self.is_reachable = False
        else:
            if not self.is_reachable:
                log.info("The store is back")
            self.is_reachable = True

    async def _read_heads(self) -> None:
        async def read(listed: Listed) -> tuple[str, tuple[str, Head | None]]:
            tag, head = self._heads.get(world := world_of(listed.key), (None, None))
            if tag != listed.tag and (data := await self._store.read(listed.key)) is not None:
                try:
                    head = self._store.decode(listed.key, data, Head)
                except StoreError as error:  # One damaged head does not stop the other worlds.
                    log.error("A head is damaged", extra={"world": world, "cause": str(error)})
            return world, (listed.tag, head)

        self._heads = dict(await for_each(read, await self._store.objects.listing(HEADS)))

    async def _renew(self) -> None:
        self._hold.held = Held(tuple(self._opened))
        await self._hold.renew()

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(RENEWAL_S)
            await self._refresh_heads()
            if self._opened:
                with suppress(StoreError, TimeoutError):  # The next listing reports an outage.
                    async with asyncio.timeout(RENEWAL_S):
                        await self._renew()


def _lists(head: Head | None, release_id: str) -> bool:
    return head is not None and any(entry.release == release_id for entry in head.history)
