"""The worker's only module that touches JavaScript."""

import asyncio
from collections.abc import Callable

import js
import pyodide_js
from pyodide.ffi import JsException, create_proxy, to_js

from .platform import DownloadError, Listener

STALL_S = 15.0
MAX_TIMING_ENTRIES = 100_000
OPEN = 1


class Browser:
    def __init__(self) -> None:
        self._now_ms, self._offset_ms = js.performance.now, 0.0
        js.performance.setResourceTimingBufferSize(MAX_TIMING_ENTRIES)

    def now(self) -> float:
        return float(self._now_ms() + self._offset_ms) / 1000

    def start_clock_at(self, time_origin_ms: float) -> None:
        self._offset_ms = js.performance.timeOrigin - time_origin_ms

    async def fetch(self, url: str, most: int, *, fresh: bool, arrived: Callable[[int], None]) -> bytes:
        abort, chunks, size = js.AbortController.new(), [], 0
        try:
            async with asyncio.timeout(STALL_S) as stall:
                response = await js.fetch(url, signal=abort.signal, cache="reload" if fresh else "default")
                if not response.ok:
                    raise DownloadError(f"{url} answered {response.status}")
                reader = response.body.getReader()
                while size <= most and not (chunk := await reader.read()).done:
                    stall.reschedule(asyncio.get_running_loop().time() + STALL_S)
                    chunks.append(chunk.value.to_bytes())
                    size += len(chunks[-1])
                    arrived(size)
        except (JsException, TimeoutError) as error:
            raise DownloadError(f"{url}: {error or f'nothing came for {STALL_S:g} seconds'}") from error
        finally:
            abort.abort()
        return b"".join(chunks)

    def cached_bytes(self) -> int:
        entries = js.performance.getEntriesByType("resource")
        return sum(e.decodedBodySize for e in entries if e.initiatorType == "fetch" and not e.transferSize)

    def connect(self, url: str, listener: Listener) -> "WebSocket":
        return WebSocket(url, listener)

    def heap_bytes(self) -> int:
        return int(pyodide_js._module.HEAP8.length)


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
        if self._socket.readyState == OPEN:
            self._send(to_js(data))

    def close(self) -> None:
        self._socket.onopen = self._socket.onmessage = self._socket.onclose = None
        self._socket.close()
        for proxy in self._proxies:
            proxy.destroy()
