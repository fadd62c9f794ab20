"""Joins WebSockets to the doorway and then a lobby. They are picows's, whose frames cost far less than aiohttp's."""

import asyncio
import socket
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Protocol

from picows import WSCloseCode, WSFrame, WSListener, WSMsgType, WSTransport

from ...shared.records import Bytes
from ...shared.room.connection import Connection
from ...shared.room.lobby import CONGESTED_BYTES
from ...shared.wire.conditioner import Conditioner, Faults
from ...shared.wire.messages import MAX_REQUEST_BYTES, Reason

CLOSE_GRACE_S = 2.0  # For a client to answer a close. Hanging up with its messages unread would lose it the reason.

_BINARY = WSMsgType.BINARY
_CODES = {
    Reason.OVERSIZED: WSCloseCode.MESSAGE_TOO_BIG,
    Reason.UNAVAILABLE: WSCloseCode.TRY_AGAIN_LATER,
    Reason.NOT_SAVING: WSCloseCode.TRY_AGAIN_LATER,
    Reason.MOVED: WSCloseCode.SERVICE_RESTART,
}


class Desk(Protocol):
    """Whatever has a connection for now."""

    def receive(self, connection: Connection, data: bytes) -> None: ...

    def close(self, connection: Connection, reason: Reason | None = None) -> None: ...


class RoomSocket(WSListener):
    """One client's socket, which is also the lobby's outlet to it."""

    send: Callable[[Bytes], None]

    def __init__(self, desk: Desk, connected: "Callable[[RoomSocket], None]") -> None:
        self.connection, self._connected = Connection(self), connected
        self._fragments = b""
        self.hand_to(desk)

    def hand_to(self, desk: Desk) -> None:
        self._desk = desk
        self._deliver: Callable[[bytes], None] = partial(desk.receive, self.connection)

    def on_ws_connected(self, transport: WSTransport) -> None:
        self._transport = transport
        # Otherwise the kernel would hold minutes of stale snapshots before a backlog showed.
        raw = transport.underlying_transport.get_extra_info("socket")
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, CONGESTED_BYTES)
        self.send = partial(transport.send, _BINARY)
        self._connected(self)

    def on_ws_frame(self, transport: WSTransport, frame: WSFrame) -> None:
        kind = frame.msg_type
        if kind == _BINARY and frame.fin:
            self._deliver(frame.get_payload_as_bytes())
        elif kind == WSMsgType.CLOSE:
            transport.send_close(WSCloseCode.OK)
            transport.disconnect()
        elif kind in (_BINARY, WSMsgType.CONTINUATION):
            self._fragments += frame.get_payload_as_bytes()
            if frame.fin or not frame.payload_size or len(self._fragments) > MAX_REQUEST_BYTES:
                message, self._fragments = self._fragments, b""
                self._deliver(message)
        elif kind == WSMsgType.TEXT:
            self._desk.close(self.connection, Reason.MALFORMED)
        else:
            if kind == WSMsgType.PING:
                transport.send_pong(frame.get_payload_as_bytes())
            if not self.connection.charge():
                self._desk.close(self.connection, Reason.FLOODING)

    def on_ws_disconnected(self, transport: WSTransport) -> None:
        self._desk.close(self.connection)

    def backlog(self) -> int:
        return self._transport.underlying_transport.get_write_buffer_size()

    def close(self, reason: Reason) -> None:
        self._transport.send_close(_CODES.get(reason, WSCloseCode.POLICY_VIOLATION), reason.encode())
        asyncio.get_running_loop().call_later(CLOSE_GRACE_S, self._transport.disconnect, False)


class FaultySocket(RoomSocket):
    """A socket on a bad network, for trying a world as its farthest players will have it."""

    def __init__(self, desk: Desk, connected: Callable[[RoomSocket], None], faults: Faults) -> None:
        super().__init__(desk, connected)
        self._faults = faults
        self._deliver = _delayed(
            lambda data: self._desk.receive(self.connection, data), Conditioner(faults, seed=id(self) + 1)
        )

    def hand_to(self, desk: Desk) -> None:
        self._desk = desk

    def on_ws_connected(self, transport: WSTransport) -> None:
        super().on_ws_connected(transport)
        self.send = _delayed(self.send, Conditioner(self._faults, seed=id(self)))


def _delayed(deliver: Callable[[bytes], None], conditioner: Conditioner) -> Callable[[Bytes], None]:
    loop = asyncio.get_running_loop()
    waiting: deque[bytes] = deque()  # Timers that fall in one millisecond may fire in any order.

    def later(data: Bytes) -> None:
        waiting.append(bytes(data))
        loop.call_at(conditioner.arrival(loop.time()), lambda: deliver(waiting.popleft()))

    return later
