"""The worker's clock, timers and socket, from JavaScript."""

import time
from collections.abc import Callable
from typing import Any

import js
from pyodide.ffi import create_proxy, to_js

from .platform import Listener


class Browser:
    def __init__(self, host: Any) -> None:
        self._host, self._offset_s = host, 0.0

    def now(self) -> float:
        return time.monotonic() + self._offset_s  # The same clock as `performance.now`, without a call into JavaScript.

    def start_clock_at(self, time_origin_ms: float) -> None:
        self._offset_s = (js.Date.now() - time_origin_ms) / 1000 - time.monotonic()

    def connect(self, url: str, listener: Listener) -> "WebSocket":
        return WebSocket(url, listener)

    def alarm(self, ring: Callable[[], None]) -> "Timeout":
        return Timeout(ring)

    def census(self) -> dict[str, int | None]:
        return dict(self._host.census().to_py())


def log_error(text: str) -> None:
    js.console.error(text)


class Timeout:
    """It keeps one proxy, where asyncio would make and destroy one for every tick."""

    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring, self._set_timeout, self._id = create_proxy(ring), js.setTimeout, 0

    def set(self, seconds: float) -> None:
        self._id = self._set_timeout(self._ring, 1000 * seconds)

    def close(self) -> None:
        js.clearTimeout(self._id)
        self._ring.destroy()


class WebSocket:
    def __init__(self, url: str, listener: Listener) -> None:
        self._socket = socket = js.WebSocket.new(url)
        self._send = socket.send
        self._proxies = (
            create_proxy(lambda _: listener.opened()),
            create_proxy(lambda event: listener.received(event.data.to_bytes())),
            create_proxy(lambda event: listener.closed(event.reason)),
        )
        socket.binaryType = "arraybuffer"
        socket.onopen, socket.onmessage, socket.onclose = self._proxies

    def send(self, data: bytes) -> None:
        self._send(to_js(data))  # A socket that has closed drops it.

    def close(self) -> None:
        self._socket.onopen = self._socket.onmessage = self._socket.onclose = None
        self._socket.close()
        for proxy in self._proxies:
            proxy.destroy()
