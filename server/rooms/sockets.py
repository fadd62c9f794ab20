"""Joins WebSockets to the handshake and then a lobby. They use picows, whose frames cost far less than aiohttp's."""

import asyncio
import socket
from collections import deque
from collections.abc import Callable
from functools import partial
from types import MethodType
from typing import Protocol

from picows import WSCloseCode, WSFrame, WSListener, WSMsgType, WSTransport

from ...shared.records import Bytes
from ...shared.room.connection import Connection
from ...shared.room.lobby import CONGESTED_BYTES
from ...shared.wire.conditioner import Conditioner, Faults
from ...shared.wire.messages import MAX_REQUEST_BYTES, Reason
from .intake import Intake

CLOSE_GRACE_S = 2.0  # For a client to answer a close. Hanging up with its messages unread would lose it the reason.

_BINARY = WSMsgType.BINARY
_CODES = {
    Reason.OVERSIZED: WSCloseCode.MESSAGE_TOO_BIG,
    Reason.UNAVAILABLE: WSCloseCode.TRY_AGAIN_LATER,
    Reason.NOT_SAVING: WSCloseCode.TRY_AGAIN_LATER,
    Reason.MOVED: WSCloseCode.SERVICE_RESTART,
}


class Receiver(Protocol):
    """Whatever has a connection for now."""

    def receive(self, connection: Connection, data: bytes) -> None: ...

    def close(self, connection: Connection, reason: Reason | None = None) -> None: ...


class RoomSocket(WSListener):
    """One client's socket, which is also the lobby's outlet to it."""

    # Each object that a message touches has left the processor's cache since the last, so there are few.
    __slots__ = ("_connected", "_fragments", "_intake", "_raw", "_receiver", "_transport", "connection", "send")

    send: Callable[[Bytes], None]

    def __init__(
        self, receiver: Receiver, connected: "Callable[[RoomSocket], None]", intake: Intake, raw: socket.socket
    ) -> None:
        self.connection, self._connected, self._intake, self._raw = Connection(self), connected, intake, raw
        self._fragments = b""
        self.hand_to(receiver)

    def hand_to(self, receiver: Receiver) -> None:
        self._receiver = receiver

    def on_ws_connected(self, transport: WSTransport) -> None:
        self._transport = transport
        # Otherwise the kernel would hold minutes of stale snapshots before a backlog showed.
        self._raw.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, CONGESTED_BYTES)
        self._intake.add(self._raw, transport.underlying_transport)
        self.send = MethodType(transport.send, _BINARY)
        self._connected(self)

    def on_ws_frame(self, transport: WSTransport, frame: WSFrame) -> None:
        kind = frame.msg_type
        if kind == _BINARY and frame.fin:
            self._receiver.receive(self.connection, frame.get_payload_as_bytes())
        elif kind == WSMsgType.CLOSE:
            transport.send_close(WSCloseCode.OK)
            transport.disconnect()
        elif kind in (_BINARY, WSMsgType.CONTINUATION):
            self._fragments += frame.get_payload_as_bytes()
            if frame.fin or not frame.payload_size or len(self._fragments) > MAX_REQUEST_BYTES:
                message, self._fragments = self._fragments, b""
                self._receiver.receive(self.connection, message)
        elif kind == WSMsgType.TEXT:
            self._receiver.close(self.connection, Reason.MALFORMED)
        else:
            if kind == WSMsgType.PING:
                transport.send_pong(frame.get_payload_as_bytes())
            if not self.connection.charge():
                self._receiver.close(self.connection, Reason.FLOODING)

    def on_ws_disconnected(self, transport: WSTransport) -> None:
        self._intake.remove(self._raw)
        self._receiver.close(self.connection)

    def send_now(self, data: bytes) -> None:
        """Past any delay that is simulated."""
        self._transport.send(_BINARY, data)

    def backlog(self) -> int:
        return self._transport.underlying_transport.get_write_buffer_size()

    def close(self, reason: Reason) -> None:
        self._transport.send_close(_CODES.get(reason, WSCloseCode.POLICY_VIOLATION), reason.encode())
        asyncio.get_running_loop().call_later(CLOSE_GRACE_S, self._transport.disconnect, False)


class FaultySocket(RoomSocket):
    """A socket on a bad network, for trying a world as its farthest players will have it."""

    def __init__(
        self,
        faults: Faults,
        receiver: Receiver,
        connected: Callable[[RoomSocket], None],
        intake: Intake,
        raw: socket.socket,
    ) -> None:
        self._faults, self._delayed = faults, _DelayedReceiver(receiver, Conditioner(faults, seed=id(self) + 1))
        super().__init__(receiver, connected, intake, raw)

    def hand_to(self, receiver: Receiver) -> None:
        self._receiver, self._delayed.receiver = self._delayed, receiver

    def on_ws_connected(self, transport: WSTransport) -> None:
        super().on_ws_connected(transport)
        send, line = self.send, _DelayLine(Conditioner(self._faults, seed=id(self)))
        self.send = lambda data: line.carry(partial(send, bytes(data)))


class _DelayedReceiver:
    """Messages come late, to whichever receiver has the connection by then."""

    def __init__(self, receiver: Receiver, conditioner: Conditioner) -> None:
        self.receiver, self._line = receiver, _DelayLine(conditioner)

    def receive(self, connection: Connection, data: bytes) -> None:
        self._line.carry(lambda: self.receiver.receive(connection, data))

    def close(self, connection: Connection, reason: Reason | None = None) -> None:
        self.receiver.close(connection, reason)


class _DelayLine:
    def __init__(self, conditioner: Conditioner) -> None:
        self._conditioner, self._loop = conditioner, asyncio.get_running_loop()
        self._waiting: deque[Callable[[], None]] = deque()  # Timers that fall in one millisecond may fire in any order.

    def carry(self, deliver: Callable[[], None]) -> None:
        self._waiting.append(deliver)
        self._loop.call_at(self._conditioner.arrival(self._loop.time()), lambda: self._waiting.popleft()())
