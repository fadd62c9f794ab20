"""Joins WebSockets to a lobby. They are picows's, because its frames cost the tick far less than aiohttp's."""

import asyncio
import socket
from collections import deque
from collections.abc import Callable
from functools import partial

from picows import WSCloseCode, WSFrame, WSListener, WSMsgType, WSTransport

from ...shared.records import Bytes
from ...shared.room.lobby import CONGESTED_BYTES, Lobby
from ...shared.wire.conditioner import Conditioner, Faults
from ...shared.wire.messages import MAX_REQUEST_BYTES, Reason

CLOSE_GRACE_S = 2.0  # For a client to answer a close. Hanging up with its messages unread would lose it the reason.

_BINARY = WSMsgType.BINARY
_CODES = {Reason.OVERSIZED: WSCloseCode.MESSAGE_TOO_BIG, Reason.UNAVAILABLE: WSCloseCode.TRY_AGAIN_LATER}


class RoomSocket(WSListener):
    """One client's socket, which is also the lobby's outlet to it."""

    send: Callable[[Bytes], None]

    def __init__(self, lobby: Lobby, connected: Callable[[], None]) -> None:
        self._lobby, self._connected = lobby, connected
        self._fragments = b""

    def on_ws_connected(self, transport: WSTransport) -> None:
        self._transport = transport
        # Otherwise the kernel would hold minutes of stale snapshots before a backlog showed.
        raw = transport.underlying_transport.get_extra_info("socket")
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, CONGESTED_BYTES)
        self.send = partial(transport.send, _BINARY)
        self._connection = self._lobby.connect(self)
        self._deliver: Callable[[bytes], None] = partial(self._lobby.receive, self._connection)
        self._connected()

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
            self._lobby.close(self._connection, Reason.MALFORMED)
        else:
            if kind == WSMsgType.PING:
                transport.send_pong(frame.get_payload_as_bytes())
            self._lobby.charge(self._connection)

    def on_ws_disconnected(self, transport: WSTransport) -> None:
        self._lobby.close(self._connection)

    def backlog(self) -> int:
        return self._transport.underlying_transport.get_write_buffer_size()

    def close(self, reason: Reason) -> None:
        self._transport.send_close(_CODES.get(reason, WSCloseCode.POLICY_VIOLATION), reason.encode())
        asyncio.get_running_loop().call_later(CLOSE_GRACE_S, self._transport.disconnect, False)


class FaultySocket(RoomSocket):
    """A socket on a bad network, for trying a world as its farthest players will have it."""

    def __init__(self, lobby: Lobby, connected: Callable[[], None], faults: Faults) -> None:
        super().__init__(lobby, connected)
        self._faults = faults

    def on_ws_connected(self, transport: WSTransport) -> None:
        super().on_ws_connected(transport)
        self.send = _delayed(self.send, Conditioner(self._faults, seed=id(self)))
        self._deliver = _delayed(self._deliver, Conditioner(self._faults, seed=id(self) + 1))


def _delayed(deliver: Callable[[bytes], None], conditioner: Conditioner) -> Callable[[Bytes], None]:
    loop = asyncio.get_running_loop()
    waiting: deque[bytes] = deque()  # Timers that fall in one millisecond may fire in any order.

    def later(data: Bytes) -> None:
        waiting.append(bytes(data))
        loop.call_at(conditioner.arrival(loop.time()), lambda: deliver(waiting.popleft()))

    return later
