"""Makes a solo room look like a server to the simulation. The client's ticks wait whenever the room's do."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from ...shared.conversation import Conversation
from ...shared.presentation.channel import Link
from ..content import Content
from ..platform import Alarm, Listener, Platform
from .fetcher import UnitFetcher
from .messages import Connect, Disconnect, FromRoom, Packet, ParcelRequest, PlaceRequest, Running


class SoloPlatform:
    """A platform whose every socket leads to the room. `fail` hears of content that the room cannot do without."""

    def __init__(self, platform: Platform, content: Content, link: Link, fail: Callable[[str, str], None]) -> None:
        self.now, self.start_clock_at, self.census = platform.now, platform.start_clock_at, platform.census
        self._platform = platform
        self._say = Conversation[FromRoom](link, FromRoom, self._hear).say
        self._fetcher = UnitFetcher(content, self._say, fail)
        self._number = 0
        self._listener: Listener | None = None
        self._running = False
        self._held: Callable[[], None] | None = None  # The ring of an alarm that went off during a pause.

    def connect(self, url: str, listener: Listener) -> "Socket":
        number = self._number = self._number + 1
        self._listener = listener
        self._say(Connect(number))
        opening = asyncio.get_running_loop().call_soon(listener.opened)

        def close() -> None:
            opening.cancel()
            if self._listener is listener:
                self._listener = self._held = None
                self._say(Disconnect(number))

        return Socket(lambda data: self._say(Packet(number, data)), close)

    def alarm(self, ring: Callable[[], None]) -> Alarm:
        def ring_or_hold() -> None:
            if self._running:
                ring()
            else:
                self._held = ring

        return self._platform.alarm(ring_or_hold)

    def lose_room(self) -> None:
        """The link now leads to a successor, which knows nothing of the socket."""
        self._running = False
        self._fetcher.close()
        if self._listener:
            self._listener.closed("")

    def _hear(self, note: FromRoom) -> None:
        match note:
            case Packet(self._number, data) if self._listener:
                self._listener.received(data)
            case Disconnect(self._number, reason) if self._listener:
                self._listener.closed(reason)
            case Running(running):
                self._running = running
                if running and (ring := self._held):
                    self._held = None
                    ring()
            case PlaceRequest() | ParcelRequest():
                self._fetcher.fetch(note)


class Socket(NamedTuple):
    send: Callable[[bytes], None]
    close: Callable[[], None]
