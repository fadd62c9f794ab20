"""A node's life: it takes a lease and renews it, starts afresh if that is lost, and drains before it ends."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NoReturn, cast

from aiohttp import web

from ...shared.room.connection import Connection
from ...shared.room.hosting import Hosting
from ...shared.room.world import World
from ...shared.wire.conditioner import Faults
from ...shared.wire.messages import Busy, Reason, Spare, encode
from ..access.control import AccessControl
from ..errors import UserError
from ..kernels import is_compiled
from ..operations import logs, metrics
from ..operations.status import NodeStatus
from ..publishing.records import ReleaseRecord
from ..publishing.worlds import StoreError, Worlds
from ..rooms.sockets import FaultySocket, RoomSocket
from ..rooms.ticker import Ticker
from ..rooms.upgrade import upgrade
from ..storage import RENEW_S, Database, Fenced, Lease, NodeInfo, Renewal, Unavailable
from .handshakes import Handshakes
from .keepalive import KeepAlive
from .lease_keeper import LeaseKeeper
from .matchmaker import Arrival, Matchmaker
from .open_release import OpenRelease
from .open_releases import OpenReleases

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
        info: NodeInfo,
        access: AccessControl,
        faults: Faults | None = None,
        developer_key: str = "",
    ) -> None:
        """With a developer's key, its rooms take revisions."""
        self._worlds, self._database, self._info, self._access = worlds, database, info, access
        self._faults, self._developer_key, self._keepalive = faults, developer_key, KeepAlive(self._show_life)
        self._keeper, self._ticker = LeaseKeeper(database, info, self._start_afresh), Ticker()
        self.releases = OpenReleases(worlds, self._open_release)
        self._matchmaker = Matchmaker(
            worlds, access, self._keeper, self.releases, info.engine, revisable=bool(developer_key)
        )
        self._handshakes = Handshakes(self._matchmaker)
        self._is_draining, self._is_renewing = False, False
        self._lookups = ThreadPoolExecutor(LOOKUPS_AT_ONCE, "lookup")
        self._name_taken = asyncio.Queue[UserError](1)

    def status(self) -> NodeStatus:
        lobbies = [opened.lobby for opened in self.releases]
        return NodeStatus(
            why_not_ready="draining" if self._is_draining else "" if self._is_renewing else "no lease",
            saving=not self._keeper.saver.is_failing,
            players=sum(len(lobby.connections) for lobby in lobbies),
            rooms=sum(len(lobby.hosted_rooms) for lobby in lobbies),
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
        caller, region = self._access.require_allowed_page(request), self._info.region
        if self._is_draining:
            raise web.HTTPServiceUnavailable(text="This node is stopping.")
        if self._access.policy.is_proxied(request):
            region = request.headers.get(REGION_HEADER, "")[:MAX_REGION] or region

        def connected(socket: RoomSocket) -> None:
            self._handshakes.connect(Arrival(socket, request.match_info["world"], caller, region))

        kind = partial(FaultySocket, self._faults) if self._faults else RoomSocket
        return await upgrade(partial(kind, self._handshakes, connected, self._ticker.intake), request)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Leaving the block drains. Raises UserError if the first lease cannot be had."""
        try:
            await self._take_lease()
        except Unavailable as error:
            raise UserError(f"The database gave this node no lease: {error}") from error
        tasks = [asyncio.create_task(_every(*each)) for each in ((RENEW_S, self._renew), (REVIEW_S, self._review))]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await self._drain()

    async def run_forever(self) -> NoReturn:
        """Waits until it is cancelled. Raises UserError if its name went to another node while it was silent."""
        raise await self._name_taken.get()

    def _open_release(self, record: ReleaseRecord, world: World) -> OpenRelease:
        report, key = partial(logs.report_fault, record.world), self._access.moderator_key(record.world)
        hosting = Hosting(self._keepalive.guard, report, key, self._developer_key, revisable=bool(self._developer_key))
        return OpenRelease(record, world, hosting, self._keeper, self._ticker)

    async def _take_lease(self) -> None:
        await self._keeper.take_lease()
        self._is_renewing = True
        log.info("Lease taken", extra={"node": self._info.name, "engine": self._info.engine})

    def _show_life(self) -> None:
        with suppress(Unavailable):
            self._keeper.submit(partial(Lease.renew, draining=self._is_draining), self._apply_renewal)
        busy = encode(Busy())
        for connection in (*self._handshakes, *self._connections()):
            cast(RoomSocket, connection.outlet).send_now(busy)

    def _connections(self) -> Iterator[Connection]:
        return (connection for opened in self.releases for connection in opened.lobby.connections)

    async def _renew(self) -> None:
        self._keepalive.postpone()
        try:
            with suppress(Fenced):
                if self._keeper.has_lease:
                    await self._keeper.call(Lease.renew, self._apply_renewal)
            if not self._keeper.has_lease:
                await self._take_lease()
        except Unavailable as error:
            if self._is_renewing:
                log.warning("The lease cannot be renewed", extra={"fault": error})
            self._is_renewing = False
        except UserError as error:
            await self._name_taken.put(error)

    def _apply_renewal(self, renewal: Renewal) -> None:
        if not self._is_renewing:
            log.info("The lease is renewed again")
        self._is_renewing = True
        for world, key in renewal.wanted:
            for opened in self.releases.of(world):
                opened.lobby.displace(key)
        for world, sanctions in renewal.sanctions.items():
            for opened in self.releases.of(world):
                opened.lobby.adopt_sanctions(sanctions)
        spare = Spare(renewal.spare) if renewal.spare else None
        if spare and not self._matchmaker.spare:  # Any will do, so those who know of one are not told of a better.
            for connection in self._connections():
                connection.tell(spare)
        self._matchmaker.spare = spare

    async def _review(self) -> None:
        self.releases.drop_unused()
        for opened in self.releases:
            if opened.hellos:
                with suppress(StoreError):  # An outage of the store sends nobody away.
                    if head := await self._worlds.head(opened.record.world):
                        opened.eject(partial(self._access.reason_to_eject, opened.record.world, head))
                    else:
                        opened.lobby.send_away(Reason.UNKNOWN_WORLD)

    def _start_afresh(self) -> None:
        metrics.LEASES_LOST.inc()
        self._is_renewing = False
        log.warning("The lease is lost: this node was silent for too long")
        for opened in self.releases:
            opened.start_afresh()

    async def _drain(self) -> None:
        log.info("Draining", extra={"players": self.status().players})
        self._is_draining = True
        self._handshakes.shut(Reason.MOVED)
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_S):
                await self._release_everything()
        for opened in self.releases:
            opened.lobby.send_away(Reason.MOVED)
        self._ticker.close()
        self._keeper.close()
        self.releases.close()

    async def _release_everything(self) -> None:
        """The directory hears first, so that it sends nobody back here and keeps each room's release for it."""
        while self._keeper.has_lease:
            with suppress(Unavailable, Fenced):
                try:
                    await self._keeper.call(partial(Lease.renew, draining=True), self._apply_renewal)
                finally:
                    for opened in self.releases:
                        opened.lobby.send_away(Reason.MOVED)
                if await self._keeper.saver.flush():
                    return await self._keeper.call(Lease.close)
            if all(opened.is_unused for opened in self.releases):
                break
            await asyncio.sleep(DRAIN_AGAIN_S)
        return None


async def _every(seconds: float, job: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await job()
        except Exception:  # A node that stopped renewing would look alive and be useless.
            log.exception("A periodic job failed")
