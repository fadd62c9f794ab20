"""Serves one release on one port: the player, its content and its rooms."""

import asyncio
import gc
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from aiohttp import web

from ..shared.admission import Admission
from ..shared.room.room import Room
from ..shared.room.world import World
from ..shared.wire.conditioner import Faults
from .compiler import Release
from .errors import UserError
from .kernels import compiled_kernels
from .origin import Line, create_app
from .releases.opening import open_player
from .rooms.host import RoomHost
from .rooms.upgrade import upgrade
from .storage import Database

BACKLOG = 2048
KEEP_ALIVE_S = 75.0  # Longer than proxies keep an idle connection, so that they are the ones to close it.
SHUTDOWN_S = 1.0


async def serve(
    release: Release,
    deployment: str,
    address: tuple[str, int],
    data: Path,
    faults: Faults,
    line: Line,
    poster: str,
    ready: Callable[[str], None],
) -> None:
    """Calls `ready` with the play link once it works, and returns after an interrupt, with everything saved."""
    storage = Database(data, deployment)
    admission = Admission(deployment, release.manifest.title, release.digest)
    bundle, world = await asyncio.gather(asyncio.to_thread(open_player), asyncio.to_thread(_warm_world, release))
    host = RoomHost(world, storage, faults)
    app = create_app(bundle, admission, release.files, line, poster)
    app.router.add_get(f"/{admission.rooms}", partial(upgrade, host.new_socket), allow_head=False)
    runner = web.AppRunner(app, access_log=None, keepalive_timeout=KEEP_ALIVE_S, shutdown_timeout=SHUTDOWN_S)
    await runner.setup()
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    with suppress(NotImplementedError):  # Windows has no such handlers; there Ctrl-C cancels this task.
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stopped.set)
    try:
        site = web.TCPSite(runner, *address, backlog=BACKLOG)
        try:
            await site.start()
        except OSError as error:
            where = f"{address[0]} port {address[1]}"
            raise UserError(f"Cannot listen on {where}: {error.strerror}. Choose another --port or --host.") from error
        gc.freeze()  # Or a full collection would walk the compilers' objects in the middle of a tick.
        ready(_link(address[0], runner.addresses[0][1], deployment))
        await stopped.wait()
        await site.stop()
    finally:
        host.close()
        await runner.cleanup()


def _warm_world(release: Release) -> World:
    """Plays one tick, so that no kernel is compiled while someone waits."""
    world = World(release.digest, release.units, compiled_kernels())
    room, stage = Room(world), world.stages[release.manifest.start]
    stage.can_stand((0.0, 0.0, 0.0), release.manifest.movement, 0)
    room.join("", stage, None)
    room.advance(most_peers=1)
    return world


def _link(host: str, port: int, deployment: str) -> str:
    # Browsers give WebGPU to plain HTTP only on the loopback, so that is the address to offer for "any".
    shown = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    return f"http://{shown}:{port}/?world={deployment}"
