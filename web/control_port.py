"""The rare messages by which the page and a worker start, join and look after workers. Each is a kind and a value."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeAlias

import js
from pyodide.ffi import create_proxy, to_js

Message: TypeAlias = tuple[str, Any]


class ControlPort:
    """What arrives goes to `hear`, or without that waits in `heard`."""

    def __init__(self, port: Any, hear: Callable[[Message], None] | None = None) -> None:
        self.heard: asyncio.Queue[Message] = asyncio.Queue()
        deliver = hear or self.heard.put_nowait
        self._port, self._listener = port, create_proxy(lambda event: deliver(tuple(event.data)))
        port.onmessage = self._listener

    def reroute(self, port: Any) -> None:
        """Goes on over another port, and hears no more from the last."""
        self.close()
        self._port, port.onmessage = port, self._listener

    def close(self) -> None:
        self._port.onmessage = None

    def tell(self, kind: str, value: object = None) -> None:
        self._port.postMessage(to_js((kind, value)))

    def hand_over(self, kind: str, port: Any) -> None:
        self._port.postMessage(to_js((kind, port)), to_js([port]))

    def open_channel(self, kind: str) -> Any:
        """Hands over one end of a new channel, and returns the other."""
        channel = js.MessageChannel.new()
        self.hand_over(kind, channel.port2)
        return channel.port1
