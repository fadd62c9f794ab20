"""Serves a node's application with the operator's routes. A socket that names another worker is passed to that one."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

from . import siblings
from .endpoint import Endpoint, cannot_listen
from .routes import add_routes
from .status import NodeStatus

BACKLOG = 2048
KEEP_ALIVE_S = 75.0  # Longer than proxies keep an idle connection, so that they are the ones to close it.
SHUTDOWN_S = 1.0

log = logging.getLogger("wayfare.node")


@asynccontextmanager
async def listening(
    app: web.Application, endpoint: Endpoint, group: str, status: Callable[[], NodeStatus]
) -> AsyncIterator[web.AppRunner]:
    """`group` is the command's node name, as for `Endpoint.name_in`. Drain before leaving, so that probes see it."""
    others = {
        endpoint.name_in(group, n): outbox for n, outbox in enumerate(endpoint.outboxes, 1) if n != endpoint.worker
    }

    @web.middleware
    async def to_named_worker(request: web.Request, handler: Handler) -> web.StreamResponse:
        if (outbox := others.get(request.query.get("node", ""))) and "Sec-WebSocket-Key" in request.headers:
            return siblings.hand_over(request, outbox)
        return await handler(request)

    if others:
        app.middlewares.insert(0, to_named_worker)
    add_routes(app, endpoint, status)
    runner = web.AppRunner(app, access_log=None, keepalive_timeout=KEEP_ALIVE_S, shutdown_timeout=SHUTDOWN_S)
    await runner.setup()
    async with AsyncExitStack() as stack:
        stack.push_async_callback(runner.cleanup)
        try:
            for listener in endpoint.listeners:
                await web.SockSite(runner, listener, backlog=BACKLOG).start()
        except OSError as error:
            raise cannot_listen(endpoint.address, error) from error
        if endpoint.inbox and runner.server:
            stack.callback(asyncio.create_task(siblings.receive(endpoint.inbox, runner.server)).cancel)
        gc.freeze()  # Or a full collection would walk the compilers' objects in the middle of a tick.
        endpoint.opened()
        log.info("Listening", extra={"node": endpoint.name_in(group), "port": endpoint.address[1]})
        yield runner
