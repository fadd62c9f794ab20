"""A channel's link over a browser port, through the module `wayfare_channel` (web/channel.js).

    in the worker:    bridge = Bridge(store, PortLink(wayfare_channel.open(port)))
    where it draws:   mailbox = Receiver(PortLink(wayfare_channel.open(port)))
    in each frame:    mailbox.deliver(renderer.apply)

A port is a MessagePort, or the Worker on one side and its `self` on the other. Only packets are taken from it.
"""

from collections.abc import Callable
from typing import Any

BOX_BYTES = 2**20  # 20,000 poses. A longer packet takes the slower way.

# The words of `PortLink._signals`, which channel.js reads and writes too.
_IN_INBOX, _NEXT_LENGTH, _WAKE = range(3)


class PortLink:
    """Wraps what `wayfare_channel.open(port)` returns. The few proxies that outlive a call are destroyed by `close`.

    The script puts an arriving packet straight into `inbox`, so that receiving makes no call into JavaScript, and
    posting makes one that has no arguments.
    """

    def __init__(self, end: Any) -> None:
        self.inbox, self.outbox = bytearray(BOX_BYTES), bytearray(BOX_BYTES)
        self._signals = memoryview(bytearray(12)).cast("I")
        self._callback: Callable[[], object] = lambda: None
        self._end = end
        self.post: Callable[[], None] = end.poster()
        self.send: Callable[[bytes, bytes], None] = end.send
        end.attach(self.inbox, self.outbox, self._signals, lambda: self._callback())

    def receive(self) -> bytearray | None:
        signals = self._signals
        if signals[_IN_INBOX]:
            signals[_IN_INBOX] = 0
            return self.inbox
        if length := signals[_NEXT_LENGTH]:
            self._end.read(packet := bytearray(length))
            return packet
        return None

    def wake(self, callback: Callable[[], object]) -> None:
        self._callback = callback
        self._signals[_WAKE] = 1

    def reroute(self, port: object) -> None:
        """Goes on over another port. What came over the last and has not been read is dropped."""
        self._end.reroute(port)

    def close(self) -> None:
        self._end.close()
