"""What the worker needs of a browser. `browser.py` provides it; the rest of the worker runs in plain CPython too."""

from collections.abc import Callable
from typing import Protocol


class Socket(Protocol):
    def send(self, data: bytes) -> None: ...

    def close(self) -> None:
        """Nothing is called back after this."""


class Alarm(Protocol):
    def set(self, seconds: float) -> None:
        """It must not be set already."""

    def close(self) -> None:
        """Nothing is called back after this."""


class Listener(Protocol):
    def opened(self) -> None: ...

    def received(self, data: bytes) -> None: ...

    def closed(self, reason: str) -> None: ...


class Platform(Protocol):
    def now(self) -> float:
        """Seconds, on a clock that never goes back."""

    def start_clock_at(self, time_origin_ms: float) -> None:
        """Makes `now` count from the page's start."""

    def connect(self, url: str, listener: Listener) -> Socket: ...

    def alarm(self, ring: Callable[[], None]) -> Alarm: ...

    def census(self) -> dict[str, int | None]:
        """The size of the heap, and how many proxies are alive."""
