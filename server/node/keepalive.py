"""Shows that a node is alive while a room's rules load, which holds up its event loop for longer than a lease lasts.

Otherwise the node would lose its lease and its players, and so would each node that they then tried. The signs of life
come from the watchdog's signal, between two lines of the rules, and only within the time that the rules are allowed.
So a node that is paused, or stuck anywhere else, still falls silent and is fenced.
"""

import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from time import monotonic
from traceback import walk_stack
from types import FrameType

from ...shared.rules.calling import HANDLER_S, interrupt
from ..watchdog import SIGNAL, watchdog

EVERY_S = 1.0


class KeepAlive:
    def __init__(self, show_life: Callable[[], None]) -> None:
        """`show_life` is called on the main thread, in the middle of the rules. It must not wait or touch a room."""
        self._show_life, self._watchdog = show_life, watchdog()
        self._due = monotonic() + EVERY_S

    def postpone(self) -> None:
        """Call it whenever the event loop has itself shown life."""
        self._due = monotonic() + EVERY_S

    def guard(self, name: str, seconds: float) -> AbstractContextManager[object]:
        """For `Hosting.guard`. An ordinary handler is too brief to need more than the watchdog."""
        return self._watchdog(name, seconds) if seconds <= HANDLER_S else self._guard_loading(name, seconds)

    @contextmanager
    def _guard_loading(self, name: str, seconds: float) -> Iterator[None]:
        def ring(_: int, frame: FrameType | None) -> None:
            if monotonic() >= deadline:
                interrupt(frame)
            elif not _is_submitting(frame):
                self._show_life_if_due()

        self._show_life_if_due()  # Many rooms may load in a row, each of them quickly.
        deadline, usual = monotonic() + seconds, signal.signal(SIGNAL, ring)
        try:
            with self._watchdog(name, EVERY_S / 2):  # From then on it rings again and again.
                yield
        finally:
            signal.signal(SIGNAL, usual)

    def _show_life_if_due(self) -> None:
        if monotonic() >= self._due:
            self.postpone()
            self._show_life()


def _is_submitting(frame: FrameType | None) -> bool:
    """Whether it may hold the lock that all thread pools share. A renewal needs that too, and would wait for ever."""
    return any(each.f_code is ThreadPoolExecutor.submit.__code__ for each, _ in walk_stack(frame))
