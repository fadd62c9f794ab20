"""Gives all the work of streaming one allowance of time in each tick, the most urgent first."""

import asyncio
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager
from types import coroutine
from typing import Any

from ...shared.commands import Series
from ..content.time_slice import TimeSlice
from .pieces import Piece


class Pacer:
    def __init__(self, time_slice: TimeSlice, now: Callable[[], float]) -> None:
        """`time_slice` is the content client's, which then stops at every chance while it works for a piece."""
        self.tick_ms = Series()  # What each took.
        self._time_slice, self._now = time_slice, now
        self._allowance_s = self._spent_s = 0.0
        self._waiting: dict[asyncio.Future[None], Piece] = {}

    @property
    def has_time(self) -> bool:
        return self._spent_s < self._allowance_s

    def begin_tick(self, allowance_s: float) -> None:
        if self._spent_s:
            self.tick_ms.append(1000 * self._spent_s)
        self._allowance_s, self._spent_s = allowance_s, 0.0

    @contextmanager
    def counting(self) -> Iterator[None]:
        began, self._time_slice.strict = self._now(), True
        try:
            yield
        finally:
            self._time_slice.strict = False
            self._spent_s += self._now() - began

    def pass_on(self) -> None:
        """Gives what is left of the tick to the first that waits for it."""
        while self._waiting and self.has_time:
            turn = min(self._waiting, key=lambda each: self._waiting[each].order)
            del self._waiting[turn]
            if not turn.done():
                turn.set_result(None)
                return

    @coroutine
    def run(self, work: Coroutine[Any, None, None], piece: Piece) -> Generator[Any, None, None]:
        """Awaits `work`, but resumes it only while there is time. A bare pause does not go round the event loop."""
        error: BaseException | None = None
        try:
            while True:
                try:
                    while not (self.has_time or error):
                        turn = asyncio.get_running_loop().create_future()
                        self._waiting[turn] = piece
                        yield from turn
                except asyncio.CancelledError as cancelled:
                    error = cancelled
                with self.counting():
                    awaited, error = work.throw(error) if error else work.send(None), None
                if awaited is not None:
                    self.pass_on()
                    try:
                        yield awaited
                    except (Exception, asyncio.CancelledError) as raised:
                        error = raised
        except StopIteration:
            return
        finally:
            self.pass_on()
