"""Carries presentation messages from the simulation to a renderer: in order, and once each.

A packet is a header (length, kind, epoch, sequence) and perhaps a Presentation, as a RECORD or a MOTION. The sender
waits for each message's receipt, so a slow renderer queues nothing. A receipt costs both threads as much as a message
does, so while the renderer keeps up, most motions go as UNANSWERED; a sudden stall then queues one run of them.
The receiver owns the epoch: whenever its scene cannot be trusted it opens a new one, and both ends ignore whatever
belongs to an older one.
"""

import struct
from collections.abc import Callable
from enum import Enum, auto
from typing import Protocol

import numpy as np

from ..records import pack, unpack
from .messages import Poses, Presentation
from .motion import MotionLayout

MAX_MESSAGE_BYTES = 320 * 2**20  # Above the largest unit, which must fit one message.
FIRST_PROBE_S = 2.0  # A receipt this late is asked after, and again each time that the wait has doubled.
RUN = 8  # After this many prompt receipts in a row, one in this many motions is answered.

_HEADER = struct.Struct("<IIQQ")  # A multiple of 8 bytes, so that the arrays after it stay aligned.
_RECORD, _MOTION, _UNANSWERED, _PROBE, _RECEIPT, _RESYNC, _RESTART = range(7)


class ChannelError(ValueError):
    """A message could not be sent. The channel is as it was."""


class Link(Protocol):
    """One end of a pipe for packets, each of which starts with its own length as a u32."""

    inbox: bytearray
    outbox: bytearray

    def post(self) -> None:
        """Sends the packet at the start of `outbox`."""

    def send(self, header: bytes, body: bytes, /) -> None:
        """Sends a packet of any length."""

    def receive(self) -> bytearray | None:
        """Returns the oldest waiting packet: at the start of `inbox`, or else in a new array of just its length."""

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
        self._motion = MotionLayout(link.outbox, _HEADER.size)
        self._epoch = self._sequence = 0
        self._sent_at: float | None = None  # Of the last message, until it has a receipt.
        self._waiting = False  # For that.
        self._prompt = 0  # How many receipts have come since the sender last had to wait.
        self._probe_after_s = FIRST_PROBE_S

    def ready(self, now: float) -> bool:
        """Reads what the receiver has sent, and returns whether it can take a message."""
        while (packet := self._link.receive()) is not None:
            _, kind, epoch, sequence = _HEADER.unpack_from(packet, 0)
            if kind == _RECEIPT and epoch == self._epoch and sequence == self._sequence:
                self._sent_at, self._waiting, self._prompt = None, False, self._prompt + 1
            elif kind in (_RESYNC, _RESTART) and epoch > self._epoch:
                took_all = (epoch, sequence) == (self._epoch + 1, self._sequence)
                self._epoch, self._sequence, self._sent_at, self._waiting, self._prompt = epoch, 0, None, False, 0
                self._on_loss(Loss.EVERYTHING if kind == _RESTART else Loss.SCENE if took_all else Loss.LAST_MESSAGE)
        if self._sent_at is not None and now - self._sent_at > self._probe_after_s:
            self._probe_after_s = 2 * (now - self._sent_at)
            _post(self._link, _PROBE, self._epoch, self._sequence)
        if self._waiting:
            self._prompt = 0
        return not self._waiting

    def blank_poses(self, count: int) -> Poses:
        """Returns poses to fill in for the next message. If they fit, they already lie where it will be sent from."""
        return self._motion.poses(count) or Poses(np.empty(count, np.uint32), np.empty((count, 3, 4), np.float32))

    def send(self, message: Presentation, now: float) -> None:
        if self._waiting:
            raise ChannelError("the last message has no receipt yet")
        sequence, answered = self._sequence + 1, True
        if end := self._motion.write(message):
            answered = self._prompt < RUN or sequence % RUN == 0
            _post(self._link, _MOTION if answered else _UNANSWERED, self._epoch, sequence, end)
        elif len(data := pack(message)) <= MAX_MESSAGE_BYTES:
            self._link.send(_HEADER.pack(_HEADER.size + len(data), _RECORD, self._epoch, sequence), data)
        else:
            raise ChannelError(f"a message holds at most {MAX_MESSAGE_BYTES:,} bytes, and this one has {len(data):,}")
        self._sequence, self._waiting, self._sent_at, self._probe_after_s = sequence, answered, now, FIRST_PROBE_S


class Receiver:
    """A mailbox for whoever draws, in the page or in a worker. Call `deliver` once in each frame."""

    def __init__(self, link: Link, epoch: int = 0) -> None:
        """One that takes over from another must be given a later `epoch` than that reached, and then `restart`."""
        self._link = link
        self._motion = MotionLayout(link.inbox, _HEADER.size)
        self._epoch, self._sequence = epoch, 0
        self._opening = (_RESYNC, 0, 0)  # The packet that opened this epoch.

    def deliver(self, apply: Callable[[Presentation], object]) -> bool:
        """Gives each waiting message to `apply`, and returns whether there was any.

        A message's poses are only lent, and the next overwrites them; all its other arrays may be kept. If one cannot
        be decoded or applied, the error is raised and a baseline follows.
        """
        delivered = False
        while (packet := self._link.receive()) is not None:
            end, kind, epoch, sequence = _HEADER.unpack_from(packet, 0)
            if epoch != self._epoch:
                if kind == _PROBE:
                    _post(self._link, *self._opening)
            elif kind != _PROBE and sequence == self._sequence + 1:
                try:
                    apply(self._decode(packet, kind, end))
                except Exception:
                    self._open_epoch(_RESYNC)
                    raise
                self._sequence, delivered = sequence, True
                if kind != _UNANSWERED:
                    _post(self._link, _RECEIPT, epoch, sequence)
                    break
            elif sequence > self._sequence:
                self._open_epoch(_RESYNC)
            elif kind == _PROBE:
                _post(self._link, _RECEIPT, epoch, sequence)
        return delivered

    def restart(self) -> None:
        """Asks for everything again, textures and models too. Call it when a new renderer replaces the last."""
        self._open_epoch(_RESTART)

    def _decode(self, packet: bytearray, kind: int, end: int) -> Presentation:
        in_inbox = packet is self._link.inbox
        if kind != _RECORD:
            return (self._motion if in_inbox else MotionLayout(packet, _HEADER.size)).read(end)
        return unpack(memoryview(packet[:end] if in_inbox else packet)[_HEADER.size :], Presentation)

    def _open_epoch(self, kind: int) -> None:
        self._opening = (kind, self._epoch + 1, self._sequence)
        self._epoch, self._sequence = self._epoch + 1, 0
        _post(self._link, *self._opening)


def _post(link: Link, kind: int, epoch: int, sequence: int, end: int = _HEADER.size) -> None:
    _HEADER.pack_into(link.outbox, 0, end, kind, epoch, sequence)
    link.post()
