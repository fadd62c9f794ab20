"""How publishes, rooms and `collect` keep out of each other's way, with no lock and no clock but the store's.

Each writes a hold of its own and only then looks for the others', so of any two, one sees the other. A collector spares
what holds name. Whoever is about to rely on an object that no head names waits for collectors first. A hold that is not
renewed expires, so a command or a node that is killed keeps nothing for long.
"""

import asyncio
import itertools
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import msgspec

from .objects import HOLDS, Listed
from .store import Store
from .worlds import StoreError

COLLECT, PUBLISH, ROOMS = "collect", "publish", "rooms"
EXPIRY_S = 120.0
RENEWAL_S = 15.0
POLL_S = 0.25


class Held(msgspec.Struct, frozen=True):
    releases: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # Of a release whose record may not be in the store yet.


class Hold:
    def __init__(self, store: Store, kind: str, held: Held) -> None:
        self.key, self.held = f"{HOLDS}{kind}-{secrets.token_hex(8)}", held
        self._store, self._writing = store, asyncio.Lock()
        self._renewed: float | None = None  # By the wall's clock, which runs on while a laptop sleeps.
        self._lapsed = False

    async def renew(self) -> None:
        async with self._writing:
            began = time.time()
            await self._store.objects.write(self.key, msgspec.msgpack.encode(self.held))
            self._lapsed, self._renewed = self._is_lapsing(), began

    def require_unexpired(self) -> None:
        """Raises StoreError unless others have honoured it all along, and will for a while yet."""
        if self._is_lapsing():
            raise StoreError(f"The store {self._store.name} was out of reach for too long. Run the command again.")

    async def others(self) -> tuple[list[Listed], list[Listed]]:
        """Those that are in force, and those that have expired."""
        found = {each.key: each for each in await self._store.objects.listing(HOLDS)}
        if (own := found.pop(self.key, None)) is None:
            raise StoreError(f"The store {self._store.name} does not list what was just written. Use one that does.")
        live = [each for each in found.values() if each.modified > own.modified - EXPIRY_S]
        return live, [each for each in found.values() if each.modified <= own.modified - EXPIRY_S]

    async def await_collectors(self, tell: Callable[[], object] = lambda: None) -> None:
        """Calls `tell` once, if it has to wait."""
        for polls in itertools.count():
            if not any(each.key.startswith(HOLDS + COLLECT) for each in (await self.others())[0]):
                return
            if not polls:
                tell()
            await asyncio.sleep(POLL_S)

    def _is_lapsing(self) -> bool:
        return self._lapsed or (self._renewed is not None and time.time() - self._renewed > EXPIRY_S / 2)


@asynccontextmanager
async def holding(store: Store, kind: str, held: Held) -> AsyncIterator[Hold]:
    """For the length of a command."""

    async def keep() -> None:
        while True:
            await asyncio.sleep(RENEWAL_S)
            with suppress(StoreError):  # `require_unexpired` says so, if it comes to matter.
                await hold.renew()

    hold = Hold(store, kind, held)
    keeping = asyncio.create_task(keep())
    try:
        await hold.renew()
        yield hold
    finally:
        keeping.cancel()
        with suppress(StoreError):
            await store.objects.delete([hold.key])
