"""Shares one port: the first line of a connection decides whether the room socket or the HTTP origin gets it."""

import asyncio
import logging
from collections.abc import Callable
from typing import TypeVar

from picows import WSAutoPingStrategy, WSListener
from picows.picows import WSProtocol  # type: ignore[attr-defined]

MAX_FIRST_LINE_BYTES = 8192
FIRST_LINE_S = 30.0
HANDSHAKE_S = 10.0
MAX_FRAME_BYTES = 4096  # A bigger frame is refused from its header, unread.
PROBE_IDLE_S = 20.0  # A socket this quiet is pinged, and dropped if it stays so for as long again.

P = TypeVar("P", bound=asyncio.BaseProtocol)


class Doorway(asyncio.Protocol):
    def __init__(self, path: str, listener: Callable[[], WSListener], http: Callable[[], asyncio.Protocol]) -> None:
        self._line, self._listener, self._http = f"GET /{path} ".encode(), listener, http
        self._received = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport
        self._timeout = asyncio.get_running_loop().call_later(FIRST_LINE_S, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timeout.cancel()

    def data_received(self, data: bytes) -> None:
        self._received += data
        if b"\n" not in self._received and len(self._received) < MAX_FIRST_LINE_BYTES:
            return
        self._timeout.cancel()
        if not self._received.startswith(self._line):
            self._hand_over(self._http()).data_received(self._received)
            return
        protocol, unread = self._hand_over(self._websocket()), memoryview(self._received)
        while unread and not self._transport.is_closing():
            buffer = protocol.get_buffer(len(unread))
            size = min(len(buffer), len(unread))
            buffer[:size], unread = unread[:size], unread[size:]
            protocol.buffer_updated(size)

    def _hand_over(self, protocol: P) -> P:
        self._transport.set_protocol(protocol)
        protocol.connection_made(self._transport)
        return protocol

    def _websocket(self) -> WSProtocol:
        return WSProtocol(
            host_port=None,
            ws_path=None,
            is_client_side=False,
            ws_listener_factory=lambda _: self._listener(),
            logger=logging.getLogger("wayfare.sockets"),
            disconnect_on_exception=True,
            websocket_handshake_timeout=HANDSHAKE_S,
            enable_auto_ping=True,
            auto_ping_idle_timeout=PROBE_IDLE_S,
            auto_ping_reply_timeout=PROBE_IDLE_S,
            auto_ping_strategy=WSAutoPingStrategy.PING_WHEN_IDLE,
            enable_auto_pong=False,  # The listener answers, so that pings count against the client's allowance.
            max_frame_size=MAX_FRAME_BYTES,
            extra_headers=None,
            read_buffer_init_size=MAX_FRAME_BYTES,
        )
