"""A node's life: it takes a lease and renews it, starts afresh if that is lost, and drains before it ends."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NoReturn

from aiohttp import web

from ...shared.room.hosting import Hosting
from ...shared.room.world import World
from ...shared.wire.conditioner import Faults
from ...shared.wire.messages import Reason, Spare
from ..access.doorman import Doorman
from ..errors import UserError
from ..kernels import is_compiled
from ..operations import logs, metrics
from ..operations.health import Condition
from ..publishing.records import ReleaseRecord
from ..publishing.worlds import StoreError, Worlds
from ..rooms.sockets import FaultySocket, RoomSocket
from ..rooms.ticker import Ticker
from ..rooms.upgrade import upgrade
from ..storage import RENEW_S, Database, Fenced, Lease, NodeCard, Renewal, Unavailable
from ..watchdog import watchdog
from .clerk import Clerk
from .doorway import Doorway
from .usher import Arrival, Usher
from .wing import Wing
from .wings import Wings

REVIEW_S = 1.0  # Between looks at who may stay, and at which releases are still in use.
DRAIN_S = 20.0  # For the last commits, if the database is away.
DRAIN_AGAIN_S = 0.5
REGION_HEADER = "X-Wayfare-Region"
MAX_REGION = 64
LOOKUPS_AT_ONCE = 2  # On threads of their own: a database that hangs must not take those that read the store.

log = logging.getLogger("wayfare.node")


class Node:
    def __init__(
        self,
        worlds: Worlds,
        database: Database,
        card: NodeCard,
        doorman: Doorman,
        faults: Faults | None = None,
        developer_key: str = "",
    ) -> None:
        """With a developer's key, its rooms take revisions."""
        self._worlds, self._database, self._card, self._doorman = worlds, database, card, doorman
        self._faults, self._developer_key, self._guard = faults, developer_key, watchdog()
        self._clerk, self._ticker = Clerk(database, card, self._start_afresh), Ticker()
        self.wings = Wings(worlds, self._make_wing)
        self._usher = Usher(worlds, doorman, self._clerk, self.wings, card.engine, revisable=bool(developer_key))
        self._doorway = Doorway(self._usher)
        self._is_draining, self._is_in_touch = False, False
        self._lookups = ThreadPoolExecutor(LOOKUPS_AT_ONCE, "lookup")
        self._ousted = asyncio.Queue[UserError](1)

    def condition(self) -> Condition:
        lobbies = [wing.lobby for wing in self.wings]
        return Condition(
            hindrance="draining" if self._is_draining else "" if self._is_in_touch else "no lease",
            saving=not self._clerk.saver.is_failing,
            players=sum(len(lobby.connections) for lobby in lobbies),
            rooms=sum(len(lobby.halls) for lobby in lobbies),
            load=self._ticker.load,
            compiled=is_compiled(),
        )

    async def release_of_room(self, world: str, room: int) -> str | None:
        with suppress(Unavailable):
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._lookups, self._database.release_of_room, world, room)
        return None

    async def open_socket(self, request: web.Request) -> web.StreamResponse:
        """The route `/rooms/{world}`."""
        caller, region = self._doorman.receive(request), self._card.region
        if self._is_draining:
            raise web.HTTPServiceUnavailable(text="This node is stopping.")
        if self._doorman.policy.is_proxied(request):
            region = request.headers.get(REGION_HEADER, "")[:MAX_REGION] or region

        def connected(socket: RoomSocket) -> None:
            self._doorway.connect(Arrival(socket, request.match_info["world"], caller, region))

        kind = partial(FaultySocket, self._faults) if self._faults else RoomSocket
        return await upgrade(partial(kind, self._doorway, connected, self._ticker.intake), request)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Leaving the block drains. Raises UserError if the first lease cannot be had."""
        try:
            await self._take_lease()
        except Unavailable as error:
            raise UserError(f"The database gave this node no lease: {error}") from error
        chores = [asyncio.create_task(_every(*each)) for each in ((RENEW_S, self._renew), (REVIEW_S, self._review))]
        try:
            yield
        finally:
            for chore in chores:
                chore.cancel()
            await self._drain()

    async def endure(self) -> NoReturn:
        """Waits until it is cancelled. Raises UserError if its name went to another node while it was silent."""
        raise await self._ousted.get()

    def _make_wing(self, record: ReleaseRecord, world: World) -> Wing:
        report, key = partial(logs.report_fault, record.world), self._doorman.moderator_key(record.world)
        hosting = Hosting(self._guard, report, key, self._developer_key, revisable=bool(self._developer_key))
        return Wing(record, world, hosting, self._clerk, self._ticker)

    async def _take_lease(self) -> None:
        await self._clerk.take_lease()
        self._is_in_touch = True
        log.info("Lease taken", extra={"node": self._card.name, "engine": self._card.engine})

    async def _renew(self) -> None:
        try:
            with suppress(Fenced):
                if self._clerk.has_lease:
                    await self._clerk.call(Lease.renew, self._hear)
            if not self._clerk.has_lease:
                await self._take_lease()
        except Unavailable as error:
            if self._is_in_touch:
                log.warning("The lease cannot be renewed", extra={"fault": error})
            self._is_in_touch = False
        except UserError as error:
            await self._ousted.put(error)

    def _hear(self, renewal: Renewal) -> None:
        if not self._is_in_touch:
            log.info("The lease is renewed again")
        self._is_in_touch = True
        for world, key in renewal.wanted:
            for wing in self.wings.of(world):
                wing.lobby.displace(key)
        for world, sanctions in renewal.sanctions.items():
            for wing in self.wings.of(world):
                wing.lobby.adopt_sanctions(sanctions)
        spare = Spare(renewal.spare) if renewal.spare else None
        if spare and not self._usher.spare:  # Any will do, so those who know of one are not told of a better.
            for wing in self.wings:
                for connection in wing.lobby.connections:
                    connection.tell(spare)
        self._usher.spare = spare

    async def _review(self) -> None:
        self.wings.drop_unused()
        for wing in self.wings:
            if wing.hellos:
                with suppress(StoreError):  # An outage of the store sends nobody away.
                    if head := await self._worlds.head(wing.record.world):
                        wing.eject(partial(self._doorman.dismissal, wing.record.world, head))
                    else:
                        wing.lobby.send_away(Reason.UNKNOWN_WORLD)

    def _start_afresh(self) -> None:
        metrics.LEASES_LOST.inc()
        self._is_in_touch = False
        log.warning("The lease is lost: this node was silent for too long")
        for wing in self.wings:
            wing.start_afresh()

    async def _drain(self) -> None:
        log.info("Draining", extra={"players": self.condition().players})
        self._is_draining = True
        self._doorway.shut(Reason.MOVED)
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_S):
                await self._hand_back()
        for wing in self.wings:
            wing.lobby.send_away(Reason.MOVED)
        self._ticker.close()
        self._clerk.close()
        self.wings.close()

    async def _hand_back(self) -> None:
        """The directory hears first, so that it sends nobody back here and keeps each room's release for it."""
        while self._clerk.has_lease:
            with suppress(Unavailable, Fenced):
                try:
                    await self._clerk.call(partial(Lease.renew, draining=True), self._hear)
                finally:
                    for wing in self.wings:
                        wing.lobby.send_away(Reason.MOVED)
                if await self._clerk.saver.flush():
                    return await self._clerk.call(Lease.close)
            if all(wing.is_unused for wing in self.wings):
                break
            await asyncio.sleep(DRAIN_AGAIN_S)
        return None


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await chore()
        except Exception:  # A node that stopped renewing would look alive and be useless.
            log.exception("A chore failed")
