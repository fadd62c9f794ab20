"""Owns each socket from its opening until its Hello is answered: by a lobby here, a Redirect, or a refusal.

It answers pings meanwhile, so a client that waits for a takeover does not take this node for dead too.
"""

import asyncio
import logging
from collections.abc import Iterator

from ...shared.room.connection import Connection, Phase
from ...shared.room.lobby import HELLO_S
from ...shared.wire.messages import Hello, Ping, Pong, Reason, Redirect
from ..operations import metrics
from .matchmaker import MAX_CONNECTIONS, Arrival, Matchmaker

MAX_WAITING = MAX_CONNECTIONS
MAX_WAIT_S = 120  # For the answer. A release that is not open must first be fetched and decoded.

log = logging.getLogger("wayfare.node")


class Handshakes:
    def __init__(self, matchmaker: Matchmaker) -> None:
        self._matchmaker = matchmaker
        self._waiting: dict[Connection, tuple[Arrival, asyncio.TimerHandle]] = {}
        self._answers: set[asyncio.Task[None]] = set()  # One outlives its socket, since a seat may be on its way.
        self._shut_for: Reason | None = None

    def __iter__(self) -> Iterator[Connection]:
        return iter(self._waiting)

    def connect(self, arrival: Arrival) -> None:
        connection = arrival.socket.connection
        self._wait(arrival, HELLO_S, Reason.SILENT)
        if self._shut_for or len(self._waiting) + len(self._answers) > MAX_WAITING:
            self.close(connection, self._shut_for or Reason.UNAVAILABLE)

    def receive(self, connection: Connection, data: bytes) -> None:
        connection.credit -= 1
        if connection not in self._waiting:
            return
        match connection.read(data), connection.phase:
            case Reason() as reason, _:
                self.close(connection, reason)
            case Ping(sent), _:
                connection.tell(Pong(sent))
            case Hello() as hello, Phase.NEW:
                arrival, timer = self._waiting[connection]
                timer.cancel()
                connection.introduce(hello)
                self._wait(arrival, MAX_WAIT_S, Reason.UNAVAILABLE)
                self._answers.add(answer := asyncio.create_task(self._answer(arrival, hello)))
                answer.add_done_callback(self._answers.remove)
            case _:
                self.close(connection, Reason.MALFORMED)

    def close(self, connection: Connection, reason: Reason | None = None) -> None:
        if self._forget(connection):
            connection.phase = Phase.CLOSED
            if reason:
                connection.outlet.close(reason)

    def shut(self, reason: Reason) -> None:
        """Turns away those who wait and all who come later. A seat that is still on its way will be released."""
        self._shut_for = reason
        for connection in list(self._waiting):
            self.close(connection, reason)
        for answer in self._answers:
            answer.cancel()

    def _wait(self, arrival: Arrival, seconds: float, on_timeout: Reason) -> None:
        connection = arrival.socket.connection
        timer = asyncio.get_running_loop().call_later(seconds, self.close, connection, on_timeout)
        self._waiting[connection] = arrival, timer

    def _forget(self, connection: Connection) -> bool:
        if waiting := self._waiting.pop(connection, None):
            waiting[1].cancel()
        return waiting is not None

    async def _answer(self, arrival: Arrival, hello: Hello) -> None:
        connection = arrival.socket.connection
        try:
            answer = await self._matchmaker.place(arrival, hello, lambda: self._forget(connection))
        except Exception:
            log.exception("A player could not be admitted", extra={"world": arrival.world})
            answer = Reason.UNAVAILABLE
        if isinstance(answer, Redirect) and connection in self._waiting:
            connection.tell(answer)
            self._forget(connection)
            self._wait(arrival, HELLO_S, Reason.SILENT)  # The client hangs up.
        elif isinstance(answer, Reason):
            self.close(connection, answer)
        outcome = "redirected" if isinstance(answer, Redirect) else answer or "admitted"
        metrics.JOINS.labels(str(outcome)).inc()
