"""Carries presentation messages from the simulation to a renderer: in order, once each, and one at a time.

A packet is a header (kind, epoch, sequence) and, in a MESSAGE, the packed Presentation. The sender waits for each
message's receipt, so a stalled renderer queues nothing. The receiver owns the epoch: whenever its scene cannot be
trusted it opens a new one, and both ends ignore whatever belongs to an older one.
"""

import struct
from collections.abc import Callable
from enum import Enum, auto
from typing import Protocol

from ..records import Bytes, pack, unpack
from .messages import Presentation

MAX_MESSAGE_BYTES = 320 * 2**20  # Above the largest unit, which must fit one message.
FIRST_PROBE_S = 2.0  # A receipt this late is asked after, and again each time that the wait has doubled.

_HEADER = struct.Struct("<IIQ")  # A multiple of 8 bytes, so that the arrays after it stay aligned.
_MESSAGE, _PROBE, _RECEIPT, _RESYNC, _RESTART = range(5)


class ChannelError(ValueError):
    """A message could not be sent. The channel is as it was."""


class Link(Protocol):
    """One end of a pipe for packets."""

    def send(self, *parts: Bytes) -> None:
        """Sends the parts as one packet."""

    def receive(self) -> Bytes | None:
        """Returns the oldest waiting packet, which is the caller's to keep."""

    def wake(self, callback: Callable[[], object]) -> None:
        """Calls back once, when the next packet arrives."""


class Loss(Enum):
    """What a renderer that opened a new epoch lacks."""

    SCENE = auto()  # It took every message, but needs a baseline.
    LAST_MESSAGE = auto()  # It also lacks the textures and models of the last message.
    EVERYTHING = auto()


class Sender:
    def __init__(self, link: Link, on_loss: Callable[[Loss], None]) -> None:
        self._link = link
        self._on_loss = on_loss
        self._epoch = self._sequence = 0
        self._sent_at: float | None = None  # Of the outstanding message.
        self._probe_after_s = FIRST_PROBE_S

    def ready(self, now: float) -> bool:
        """Reads what the receiver has sent, and returns whether it can take a message."""
        while (packet := self._link.receive()) is not None:
            kind, epoch, sequence = _HEADER.unpack_from(packet)
            if kind == _RECEIPT and epoch == self._epoch and sequence == self._sequence:
                self._sent_at = None
            elif kind in (_RESYNC, _RESTART) and epoch > self._epoch:
                took_all = (epoch, sequence) == (self._epoch + 1, self._sequence)
                self._epoch, self._sequence, self._sent_at = epoch, 0, None
                self._on_loss(Loss.EVERYTHING if kind == _RESTART else Loss.SCENE if took_all else Loss.LAST_MESSAGE)
        if self._sent_at is None:
            return True
        if now - self._sent_at > self._probe_after_s:
            self._probe_after_s = 2 * (now - self._sent_at)
            self._link.send(_HEADER.pack(_PROBE, self._epoch, self._sequence))
        return False

    def send(self, message: Presentation, now: float) -> None:
        if self._sent_at is not None:
            raise ChannelError("the last message has no receipt yet")
        data = pack(message)
        if len(data) > MAX_MESSAGE_BYTES:
            raise ChannelError(f"a message holds at most {MAX_MESSAGE_BYTES:,} bytes, and this one has {len(data):,}")
        self._link.send(_HEADER.pack(_MESSAGE, self._epoch, self._sequence + 1), data)
        self._sequence += 1
        self._sent_at, self._probe_after_s = now, FIRST_PROBE_S


class Receiver:
    """A mailbox for whoever draws, in the page or in a worker. Call `deliver` once in each frame."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._epoch = self._sequence = 0
        self._opening = b""  # The packet that opened this epoch.

    def deliver(self, apply: Callable[[Presentation], object]) -> bool:
        """Gives the waiting message, if any, to `apply`, which may keep its arrays. Returns whether there was one.

        If it cannot be decoded or applied, the error is raised and a baseline follows.
        """
        while (packet := self._link.receive()) is not None:
            kind, epoch, sequence = _HEADER.unpack_from(packet)
            if epoch != self._epoch:
                if kind == _PROBE:
                    self._link.send(self._opening)
            elif kind == _MESSAGE and sequence == self._sequence + 1:
                self._take(memoryview(packet)[_HEADER.size :], apply)
                return True
            elif sequence > self._sequence:
                self._open_epoch(_RESYNC)
            elif kind == _PROBE:
                self._link.send(_HEADER.pack(_RECEIPT, epoch, sequence))
        return False

    def restart(self) -> None:
        """Asks for everything again, textures and models too. Call it when a new renderer replaces the last."""
        self._open_epoch(_RESTART)

    def _take(self, data: Bytes, apply: Callable[[Presentation], object]) -> None:
        try:
            apply(unpack(data, Presentation))
        except Exception:
            self._open_epoch(_RESYNC)
            raise
        self._sequence += 1
        self._link.send(_HEADER.pack(_RECEIPT, self._epoch, self._sequence))

    def _open_epoch(self, kind: int) -> None:
        self._opening = _HEADER.pack(kind, self._epoch + 1, self._sequence)
        self._epoch, self._sequence = self._epoch + 1, 0
        self._link.send(self._opening)
