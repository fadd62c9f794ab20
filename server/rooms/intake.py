"""Reads a crowd's sockets in rounds: just before each tick, and halfway to the next.

Waking for a message costs several times what reading it does, and no command is wanted before its tick. The round in
between is for pings, whose wait a client takes for part of its round trip. A few sockets are left to the event loop.
"""

import asyncio
import selectors
from socket import socket

from ...shared.settings import TICK_S

CROWD = 64  # Sockets.


class Intake:
    def __init__(self) -> None:
        self._loop, self._selector = asyncio.get_running_loop(), selectors.DefaultSelector()
        self._loose: dict[socket, asyncio.Transport] = {}  # The event loop reads these,
        self._held: dict[socket, asyncio.Transport] = {}  # and rounds these.
        self._timer: asyncio.TimerHandle | None = None

    def add(self, raw: socket, transport: asyncio.Transport) -> None:
        """Its protocol must be a buffered one."""
        self._loose[raw] = transport

    def remove(self, raw: socket) -> None:
        """Call it before the socket is closed."""
        self._loose.pop(raw, None)
        if self._held.pop(raw, None):
            self._selector.unregister(raw)

    def plan(self, tick_at: float | None) -> None:
        """Says when the next tick is, which must begin with `read`, or that none is near."""
        if self._timer:
            self._timer.cancel()
        if tick_at is None or len(self._loose) + len(self._held) < CROWD:
            for raw in list(self._held):
                self._loose[raw] = self._let_go(raw)
            return
        while self._loose:
            raw, transport = self._loose.popitem()
            if not transport.is_closing():
                transport.pause_reading()
                self._held[raw] = transport
                self._selector.register(raw, selectors.EVENT_READ, (raw, transport.get_protocol()))
        self._timer = self._loop.call_at(tick_at - TICK_S / 2, self.read)

    def read(self) -> None:
        for key, _ in self._selector.select(0) if self._held else ():
            raw, protocol = key.data
            try:
                size = raw.recv_into(protocol.get_buffer(-1))
            except BlockingIOError:
                continue
            except OSError:
                size = 0
            if size:
                protocol.buffer_updated(size)
            else:  # The event loop finds the end again, and deals with it.
                self._let_go(raw)

    def close(self) -> None:
        self.plan(None)
        self._selector.close()

    def _let_go(self, raw: socket) -> asyncio.Transport:
        self._selector.unregister(raw)
        if not (transport := self._held.pop(raw)).is_closing():
            transport.resume_reading()
        return transport
