"""The origin's routes. They only read what `Worlds` has ready: no request compiles anything, or starts a room."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web

from ...web.bundle import WEB
from ...web.runtime.files import StaticFile
from ..access.control import AccessControl
from ..publishing.worlds import StoreError, Worlds
from .faults import DownloadFaults
from .pages import PageRoutes, ReleaseOfRoom
from .responses import CROSS_ORIGIN, RETRY_SOON, REVALIDATE, UNSTORED, Answer, Resource, answer
from .sending import MAX_RESPONSES, Sender

READS_AT_ONCE = 64  # Of pages, and as many of files. Up to MAX_RESPONSES more wait their turn.
READ_S = 60.0
SERVICE_WORKER = "service-worker.js"
BUSY = Answer(503, CROSS_ORIGIN | UNSTORED | RETRY_SOON)
PREFLIGHT = CROSS_ORIGIN | {
    "Access-Control-Allow-Headers": "If-Match, If-None-Match, If-Range, Range",
    "Access-Control-Max-Age": "86400",
}

Route = Callable[[web.Request], Awaitable[Answer]]


class ReadQueue:
    """Bounds the requests that wait for a store, and answers 503 if it is full, slow or failing."""

    def __init__(self) -> None:
        self._turns, self._pending = asyncio.Semaphore(READS_AT_ONCE), 0

    async def run(self, route: Route, request: web.Request) -> Answer:
        if self._pending >= READS_AT_ONCE + MAX_RESPONSES:
            return BUSY
        self._pending += 1
        try:
            async with asyncio.timeout(READ_S), self._turns:
                return await route(request)
        except (StoreError, TimeoutError):
            return BUSY
        finally:
            self._pending -= 1


def create_app(
    worlds: Worlds,
    access: AccessControl,
    release_of_room: ReleaseOfRoom | None = None,
    faults: DownloadFaults | None = None,
    *,
    framed: bool = True,
) -> web.Application:
    """Unless `framed`, no other origin may show a world's page in a frame."""
    sender, pages = Sender(faults or DownloadFaults()), PageRoutes(worlds, access, release_of_room, framed)
    page_reads, file_reads = ReadQueue(), ReadQueue()
    # One serves all the worlds of a site, so it is this node's own.
    service_worker = Resource.page(SERVICE_WORKER, StaticFile.compress((WEB / SERVICE_WORKER).read_bytes()), REVALIDATE)

    async def get(reads: ReadQueue, route: Route, request: web.Request) -> web.StreamResponse:
        return await sender.send(request, await reads.run(route, request), is_content=route is unit)

    async def get_service_worker(request: web.Request) -> web.StreamResponse:
        return await sender.send(request, answer(request, service_worker))

    async def static(request: web.Request) -> Answer:
        file = await worlds.static(path := request.path[1:])
        return answer(request, Resource.static(path, file) if file else None)

    async def unit(request: web.Request) -> Answer:
        data = await worlds.unit(digest := request.match_info["digest"])
        return answer(request, None if data is None else Resource.unit(digest, data))

    async def allow_other_origins(_: web.Request) -> web.Response:
        return web.Response(status=204, headers=PREFLIGHT)

    app = web.Application()
    for path in ("/", "/index.html", "/embed.html"):
        app.router.add_get(path, partial(get, page_reads, pages.page))
    app.router.add_get("/admission/{world}.json", partial(get, page_reads, pages.admission))
    app.router.add_get(f"/{SERVICE_WORKER}", get_service_worker)
    app.router.add_get("/static/{name:.+}", partial(get, file_reads, static))
    app.router.add_get("/units/{digest}", partial(get, file_reads, unit))
    app.router.add_options("/units/{digest}", allow_other_origins)
    return app
