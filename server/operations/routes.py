"""The operator's routes. Anyone may probe health and readiness; metrics are for this machine, or for a token."""

import asyncio
import os
import socket
from collections.abc import Callable
from ipaddress import ip_address

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from ..access.token import bears
from ..origin.responses import UNSTORED
from . import metrics, siblings
from .endpoint import Endpoint
from .status import NodeStatus

TOKEN_VARIABLE = "WAYFARE_METRICS_TOKEN"
FORWARDING_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP", "Via")


def add_routes(app: web.Application, endpoint: Endpoint, status: Callable[[], NodeStatus]) -> None:
    async def health(_: web.Request) -> web.Response:
        return web.Response(text="alive\n", headers=UNSTORED)

    async def readiness(_: web.Request) -> web.Response:
        why_not_ready = status().why_not_ready
        return web.Response(
            status=503 if why_not_ready else 200, text=f"{why_not_ready or 'ready'}\n", headers=UNSTORED
        )

    async def scrape(request: web.Request) -> web.Response:
        from_sibling = request.get_extra_info("socket").family not in (socket.AF_INET, socket.AF_INET6)
        if not (from_sibling or _may_scrape(request)):
            raise web.HTTPForbidden(text=f"Metrics are for this machine, or for whoever has {TOKEN_VARIABLE}.\n")
        if from_sibling or not endpoint.worker:
            body = metrics.exposition(status())
        else:
            answers = await asyncio.gather(*(siblings.ask(outbox, "/metrics") for outbox in endpoint.outboxes))
            body = metrics.merged(dict(enumerate(answers, 1)))
        return web.Response(body=body, headers=UNSTORED | {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def count(request: web.Request, response: web.StreamResponse) -> None:
        if request.transport and not request.transport.is_closing():  # As it is once a room has taken the socket.
            metrics.RESPONSES.labels(f"{response.status // 100}xx").inc()

    app.router.add_get("/healthz", health)
    app.router.add_get("/readyz", readiness)
    app.router.add_get("/metrics", scrape)
    app.on_response_prepare.append(count)


def _may_scrape(request: web.Request) -> bool:
    if token := os.environ.get(TOKEN_VARIABLE):
        return bears(request.headers, token)
    forwarded = any(name in request.headers for name in FORWARDING_HEADERS)
    return not forwarded and ip_address(request.remote or "0.0.0.0").is_loopback
