"""Runs a node on a port: for one release that this process has compiled, or for all the worlds of a store."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from ..shared.content.units import digest_of
from ..shared.wire.conditioner import Faults
from .access.control import AccessControl
from .compiler import Release
from .engine import engine_version
from .kernels import switch_to_compiled
from .node import Node
from .operations.endpoint import Endpoint
from .operations.listening import listening
from .operations.status import NodeStatus
from .origin import DownloadFaults
from .origin.routes import create_app
from .publishing.compiled_worlds import CompiledWorlds
from .publishing.worlds import Worlds
from .releases.opening import open_player
from .storage import Database, NodeInfo
from .worlds import warm_world

NAME_DIGITS = 8

log = logging.getLogger("wayfare.node")


class Setup(NamedTuple):
    """Where a node saves, what it is called, and how bad its network is made."""

    data: Path
    database: str | None = None
    node: str = ""
    region: str = ""
    faults: Faults = Faults()
    download_faults: DownloadFaults = DownloadFaults()

    def __repr__(self) -> str:
        return f"Setup(data={self.data})"  # The database's URL may hold a password.


class NodeServer:
    """A node with its origin. Add any routes to `app`, and then open it."""

    def __init__(
        self,
        worlds: Worlds,
        database: Database,
        access: AccessControl,
        setup: Setup,
        endpoint: Endpoint,
        *,
        resumes: bool = False,
        only: str = "",
        developer_key: str = "",
    ) -> None:
        """With `resumes`, its rooms can come back on their own release after it has gone.

        `only` names the one release that it has, if that is all. It then redirects players only to nodes with the same.
        """
        self._endpoint, self._group = endpoint, setup.node or _default_name(endpoint)
        name, is_directed = endpoint.name_in(self._group), bool(setup.node or endpoint.worker)
        info = NodeInfo(name, engine_version(), setup.region, is_directed, resumes, only if setup.node else self._group)
        self.node = Node(worlds, database, info, access, setup.faults, developer_key)
        self.app = create_app(
            worlds, access, self.node.release_of_room, setup.download_faults, framed=not developer_key
        )
        self.app.router.add_get("/rooms/{world}", self.node.open_socket, allow_head=False)

    @asynccontextmanager
    async def open(self, status: Callable[[], NodeStatus] | None = None) -> AsyncIterator[None]:
        """Leaving the block drains the node, and only then stops listening."""
        async with AsyncExitStack() as port, self.node.running():
            await port.enter_async_context(listening(self.app, self._endpoint, self._group, status or self.node.status))
            port.callback(asyncio.create_task(switch_to_compiled()).cancel)
            yield


async def serve(
    release: Release, name: str, poster: str, access: AccessControl, setup: Setup, endpoint: Endpoint
) -> None:
    """Runs until it is cancelled."""
    async with open_database(setup) as database:
        bundle, world = await asyncio.gather(asyncio.to_thread(open_player), asyncio.to_thread(warm_world, release))
        worlds = CompiledWorlds(bundle, name, release, poster, world=world)
        server = NodeServer(worlds, database, access, setup, endpoint, only=f"{name} {worlds.record.id}")
        async with server.node.releases.using(worlds.record), server.open():
            await worlds.pages(worlds.record)
            await server.node.run_forever()


async def host(store_url: str | None, access: AccessControl, setup: Setup, endpoint: Endpoint) -> None:
    """Runs until it is cancelled."""
    from .publishing.opening import open_store
    from .publishing.routes import add_store_routes
    from .publishing.stored_worlds import StoredWorlds

    def status() -> NodeStatus:
        return server.node.status()._replace(has_store=worlds.is_reachable)

    async with open_store(store_url, setup.data) as store, StoredWorlds(store) as worlds, open_database(setup) as saves:
        await switch_to_compiled()  # Before its lease, which may bring it all the players of a failed node.
        server = NodeServer(worlds, saves, access, setup, endpoint, resumes=True)
        add_store_routes(server.app, store, access.require_operator)
        async with server.open(status):
            if not await worlds.names():
                log.warning("No world is published in this store yet", extra={"store": store.name})
            await server.node.run_forever()


@asynccontextmanager
async def open_database(setup: Setup) -> AsyncIterator[Database]:
    database = await asyncio.to_thread(Database, setup.data, url=setup.database)
    try:
        yield database
    finally:
        await asyncio.to_thread(database.close)


def _default_name(endpoint: Endpoint) -> str:
    """The same at each run on one port, and it tells a player nothing of the machine."""
    return digest_of(f"{socket.gethostname()} {endpoint.address}".encode())[:NAME_DIGITS]
