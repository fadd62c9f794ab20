"""One socket's worth of play: from hello, through loading the place, to ticks on their own clock, until it ends."""

import asyncio
from collections.abc import Callable

from ..shared.client.client import Client
from ..shared.client.route import Route
from ..shared.commands import Series
from ..shared.movement.body import Command
from ..shared.records import FormatError
from ..shared.wire.messages import Destination, Event, Hello, Kind, Message, Reason, Redirect, encode
from .platform import Platform

REJOIN = "rejoin"  # The reason for an end that is no failure: connect again at once.


class Connection:
    def __init__(
        self,
        platform: Platform,
        route: Route,
        make_client: Callable[[Callable[[bytes], None]], Client],
        sample: Callable[[], Command],
        ticked: Callable[[], None],
        tick_ms: Series,
    ) -> None:
        loop = asyncio.get_running_loop()
        self.ended: asyncio.Future[str] = loop.create_future()  # With the room's reason, if it gave one.
        self._opened: asyncio.Future[None] = loop.create_future()
        self._directed: asyncio.Future[Destination] = loop.create_future()
        self._platform, self._sample, self._ticked, self._tick_ms = platform, sample, ticked, tick_ms
        self._route = route
        self._socket = platform.connect(route.url, self)
        self.client = make_client(self._socket.send)
        self._timeout = loop.call_later(route.patience_s, self.closed, "")
        self._alarm = platform.alarm(self._update)
        self._busy_s = 0.0
        self._expected: tuple[bytes, Callable[[], None]] | None = None
        self._gathered: list[bytes] = []
        self.client.session.listeners += (route.hear, self._hear)

    async def greet(self, hello: Hello) -> Destination | None:
        """Returns what to load, or None if the connection ended first."""
        await asyncio.wait((self._opened, self.ended), return_when=asyncio.FIRST_COMPLETED)
        if not self.ended.done():
            self.client.session.hello(self._route.addressed(hello), self._platform.now())
            self._update()
            await asyncio.wait((self._directed, self.ended), return_when=asyncio.FIRST_COMPLETED)
        return None if self.ended.done() else self._directed.result()

    def expect(self, event: Message, before: Callable[[], None]) -> None:
        """Holds back `event` and all after it until the next snapshot. Then calls `before`, and takes them at once."""
        self._expected = encode(event), before

    def expect_nothing(self) -> None:
        self._expected = None

    def opened(self) -> None:
        self._timeout.cancel()
        self._opened.set_result(None)

    def received(self, data: bytes) -> None:
        if not (self._expected and (self._gathered or data == self._expected[0])):
            self._take(data)
            return
        self._gathered.append(data)
        if data and data[0] == Kind.SNAPSHOT:
            before, gathered = self._expected[1], self._gathered
            self._expected, self._gathered = None, []
            before()
            if all(map(self._take, gathered)):
                self._ticked()

    def closed(self, reason: str) -> None:
        if not self.ended.done():
            self._timeout.cancel()
            self._alarm.close()
            self._socket.close()
            self.ended.set_result(reason)

    def _take(self, data: bytes) -> bool:
        """Returns whether the connection goes on."""
        start = self._platform.now()
        try:
            self.client.receive(data, start)
        except FormatError:
            self.closed(Reason.MALFORMED)
        self._busy_s += self._platform.now() - start
        return not self.ended.done()

    def _hear(self, event: Event) -> None:
        if isinstance(event, Redirect):
            self.closed(REJOIN if self._route.follow(event) else Reason.UNAVAILABLE)
        elif isinstance(event, Destination):
            if self._directed.done():  # A revision overtook the Enter.
                self.closed(REJOIN)
            else:
                self._directed.set_result(event)

    def _update(self) -> None:
        start, client = self._platform.now(), self.client
        if client.update(start, self._sample):
            self._ticked()
            self._tick_ms.append(1000 * (self._busy_s + self._platform.now() - start))
            self._busy_s = 0.0
        if client.session.dead:
            self.closed("")
            return
        # To an absolute time, so that neither this tick's work nor a late timer slows the next.
        self._alarm.set(client.next_update(start) - self._platform.now())
