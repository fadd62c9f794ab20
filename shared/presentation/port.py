"""A channel's link over a browser port, through the module `wayfare_channel` (web/channel.js).

    in the worker:    bridge = Bridge(store, PortLink(wayfare_channel.open(port)))
    where it draws:   mailbox = Receiver(PortLink(wayfare_channel.open(port)))
    in each frame:    mailbox.deliver(renderer.apply)

A port is a MessagePort, or the Worker on one side and its `self` on the other. Only buffers are taken from it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..records import Bytes


class PortLink:
    """Wraps what `wayfare_channel.open(port)` returns. The one proxy that outlives a call is destroyed by `close`."""

    def __init__(self, end: Any) -> None:
        self._end = end
        # A saved method costs a quarter of one that is looked up at each call.
        self.send: Callable[..., None] = end.send
        self._waiting, self._read, self._arm = end.waiting, end.read, end.arm
        self._callback: Callable[[], object] | None = None

    def receive(self) -> Bytes | None:
        if not (size := self._waiting()):
            return None
        packet = np.empty(size, np.uint8).data
        self._read(packet)
        return packet

    def wake(self, callback: Callable[[], object]) -> None:
        if callback != self._callback:
            self._callback = callback
            self._end.listen(callback)
        self._arm()

    def close(self) -> None:
        self._end.close()
