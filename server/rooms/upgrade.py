"""Shares the origin's port with the room socket: aiohttp routes the request, and picows then takes its connection."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from socket import socket

from aiohttp import web
from picows import WSAutoPingStrategy, WSListener
from picows.picows import WSProtocol  # type: ignore[attr-defined]

MAX_FRAME_BYTES = 4096  # A bigger frame is refused from its header, unread.
PROBE_IDLE_S = 20.0  # A socket this quiet is pinged, and dropped if it stays so for as long again.
HANDSHAKE_HEADERS = ("Upgrade", "Connection", "Sec-WebSocket-Version", "Sec-WebSocket-Key")


async def upgrade(listener: Callable[[socket], WSListener], request: web.Request) -> web.StreamResponse:
    key = request.headers.get("Sec-WebSocket-Key", "")
    if request.transport is None or not key.isascii() or not web.WebSocketResponse().can_prepare(request):
        raise web.HTTPUpgradeRequired(
            headers={"Upgrade": "websocket"}, text="This address is for the player's WebSocket."
        )
    lines = ("GET / HTTP/1.1", *(f"{name}: {request.headers[name]:.100}" for name in HANDSHAKE_HEADERS), "", "")
    handshake = "\r\n".join(lines).encode(errors="replace")
    # aiohttp cannot let go of a connection, so it closes its own handle, and a second one keeps the socket open.
    duplicate = request.transport.get_extra_info("socket").dup()
    request.transport.close()
    factory = partial(_protocol, partial(listener, duplicate))
    _, protocol = await asyncio.get_running_loop().connect_accepted_socket(factory, duplicate)
    protocol.get_buffer(len(handshake))[: len(handshake)] = handshake
    protocol.buffer_updated(len(handshake))
    return web.Response()  # It goes nowhere.


def _protocol(listener: Callable[[], WSListener]) -> WSProtocol:
    return WSProtocol(
        host_port=None,
        ws_path=None,
        is_client_side=False,
        ws_listener_factory=lambda _: listener(),
        logger=logging.getLogger("wayfare.sockets"),
        disconnect_on_exception=True,
        websocket_handshake_timeout=None,
        enable_auto_ping=True,
        auto_ping_idle_timeout=PROBE_IDLE_S,
        auto_ping_reply_timeout=PROBE_IDLE_S,
        auto_ping_strategy=WSAutoPingStrategy.PING_WHEN_IDLE,
        enable_auto_pong=False,  # The listener answers, so that pings count against the client's allowance.
        max_frame_size=MAX_FRAME_BYTES,
        extra_headers=None,
        read_buffer_init_size=MAX_FRAME_BYTES,
    )
