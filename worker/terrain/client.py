"""The simulation's link to the terrain worker. One that dies or hangs is replaced, and every tile stays."""

import asyncio
from collections import Counter
from collections.abc import Callable
from itertools import count
from typing import Protocol

from ...shared.commands import Result
from ...shared.conversation import Conversation
from ...shared.presentation.channel import Link
from ...shared.recovery import HUNG, LOOK_S, SIMULATION_WAITS_S, Retries, Watchdog, is_fair
from ...shared.tasks import tended
from .messages import Close, FromService, Heartbeat, ToSource

COUNTS = ("generated", "cached", "damaged")


class Subscriber(Protocol):
    def hear(self, note: ToSource) -> None: ...

    def reopen(self) -> None:
        """The worker has been replaced, so it must subscribe again."""


class TerrainClient:
    def __init__(self, link: Link, restart: Callable[[float], None], fail: Callable[[str, str], None]) -> None:
        """`restart` stops the worker, and starts another after so many seconds."""
        self.say = Conversation[FromService](link, FromService, self._hear, arrays=True).say
        self._restart, self._fail = restart, fail
        self._retries, self._watchdog = Retries(SIMULATION_WAITS_S), Watchdog()
        self._subscribers: dict[int, Subscriber] = {}
        self._numbers = count()
        self._beat, self._earlier = Heartbeat({}), Counter[str]()
        tended(asyncio.create_task(self._watch()))

    def subscribe(self, subscriber: Subscriber) -> int:
        """Returns the number by which messages name its place."""
        self._subscribers[number := next(self._numbers)] = subscriber
        return number

    def unsubscribe(self, number: int) -> None:
        if self._subscribers.pop(number, None):
            self.say(Close(number))

    def lose(self, detail: str) -> None:
        """The worker has died or hung."""
        if (wait_s := self._retries.next_wait_s()) is None:
            self._fail("crash", f"The terrain's worker keeps failing. {detail}")
        else:
            self._watchdog.expect_start()
            self._restart(wait_s)

    def resume(self) -> None:
        """The link now leads to a successor."""
        self._earlier.update(self._beat.counts)
        self._beat, subscribers, self._subscribers = Heartbeat({}), self._subscribers, {}
        for subscriber in subscribers.values():
            subscriber.reopen()

    async def _watch(self) -> None:
        now = asyncio.get_running_loop().time
        while True:
            began = now()
            await asyncio.sleep(LOOK_S)
            if not is_fair(now() - began, hidden=False):
                continue
            if self._watchdog.finds_hung():
                self.lose(HUNG[1])
            elif self._watchdog.calm:
                self._retries.note_steady_look()

    def report(self) -> Result:
        beat = self._beat
        return {
            **{name: self._earlier[name] + beat.counts.get(name, 0) for name in COUNTS},
            "cache": {"state": beat.cache_problem or "ok", "unwritten_bytes": beat.unwritten_bytes},
            "restarts": self._retries.in_all,
        }

    def _hear(self, note: FromService) -> None:
        self._watchdog.hear(started=True)
        if isinstance(note, Heartbeat):
            self._beat = note
        elif subscriber := self._subscribers.get(note.place):
            subscriber.hear(note)
