"""One connection's side of the protocol: who is in the room, what tick it is, and which commands are owed."""

from collections.abc import Callable

from ..movement.body import Command
from ..records import Bytes
from ..settings import TICK_S
from ..wire.messages import (
    COMMAND_BYTES,
    COMMAND_WINDOW,
    MAX_BATCH,
    Destination,
    Enter,
    Event,
    Held,
    Hello,
    Kind,
    Member,
    Message,
    Ping,
    Pong,
    Refused,
    Revised,
    Roster,
    Travel,
    Watch,
    Welcome,
    decode_event,
    encode,
    encode_command,
)
from ..wire.snapshots import Owner, read_header
from .clock import Clock

# A message costs a server more than a step does. So in a crowd, commands go a few to a message, and earlier to match.
PLAYERS_PER_BATCHED_TICK = 64
PING_EVERY_S = 2.0
DEAD_AFTER_S = 4.0  # Of our own waking time, with nothing heard. By then a silent node's rooms can be taken over.
DEAD_LOADING_S = 5.0  # Before that, only pongs come, and downloads may hold them up.
NAP_S = 1.0  # A gap this long between updates was our own absence.

_SNAPSHOT = int(Kind.SNAPSHOT)


class Session:
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.listeners: list[Callable[[Event], None]] = []  # Each hears every event, after the session has.
        self.clock = Clock()
        self.place: str | None = None
        self.room: int | None = None
        self.travelling = False  # A Travel has no answer yet.
        self.held = False  # The room has gone on to a revision that this client is not ready for.
        self.slot = -1
        self.members: dict[int, Member] = {}
        self.roster_version = 0
        self.tick = 0  # Of the last snapshot.
        self.owner: Owner | None = None
        self.commanded = 0
        self.bytes_down = self.bytes_up = 0
        self._send_bytes = send
        self._batch, self._unsent = 1, b""
        self._pinged_at = self._heard_at = self._updated_at = 0.0

    @property
    def dead(self) -> bool:
        """Whether the room has been silent for so long that the socket is not worth keeping."""
        return self._updated_at - self._heard_at > (DEAD_AFTER_S if self.owner else DEAD_LOADING_S)

    def hello(self, hello: Hello, now: float) -> None:
        self._heard_at = self._updated_at = now
        self._ping(now)  # First, so that the round trip is known before the first snapshot.
        self._send(encode(hello))

    def enter(self) -> None:
        """Asks for a seat. Call it once `place` is known and its collision is loaded."""
        self._send(encode(Enter()))

    def travel(self, portal: int | str) -> None:
        """Asks to go through a portal that the last command has led to, or to the place that a Summons named.

        Call it once the far side could be played.
        """
        self.travelling = True
        self._send(encode(Travel(portal, self.commanded)))

    def ask(self, request: Message) -> None:
        self._send(encode(request))

    def watch(self, portal: int | None) -> None:
        self._send(encode(Watch(portal)))

    def receive(self, data: Bytes, now: float) -> bool:
        """Takes one message, and says whether it was a snapshot. Raises FormatError if it makes no sense."""
        self.bytes_down += len(data)
        self._heard_at = now
        if data and data[0] == _SNAPSHOT:
            tick, owner = read_header(data)
            if tick != self.tick + 1:
                self.clock.forget_arrivals()
            self.tick, self.owner = tick, owner or self.owner
            # Only now, so that the place and the owner's state in it never disagree.
            if owner and (member := self.members.get(self.slot)) and member.place != self.place:
                self.place, self.travelling = member.place, False
            self.clock.observe_snapshot(tick, now)
            return True
        match event := decode_event(data):
            case Pong(sent):
                self.clock.observe_round_trip(now - sent)
            case Destination(place):
                self.place = place
            case Welcome(room, slot, members):
                self.room, self.slot = room, slot
                self._change_roster(list(self.members), members)
            case Roster(left, members):
                self._change_roster(left, members)
            case Refused():
                self.travelling = False
            case Held():
                self.held, self.travelling = True, False
            case Revised():
                self.held = False
        for listener in self.listeners:
            listener(event)
        return False

    def due_ticks(self, now: float, early_s: float = 0.0) -> range:
        """Keeps the connection alive, and returns the ticks that need a `command` now, or will within `early_s`.

        None do while the room has been out of touch for longer than it would keep their commands.
        """
        if now - self._updated_at > NAP_S:
            self._heard_at = now
        self._updated_at = now
        if now - self._pinged_at >= PING_EVERY_S:
            self._ping(now)
        if self.owner is None:
            return range(0)
        due = self.clock.input_tick(now + early_s)
        if due - self.owner.tick > COMMAND_WINDOW:
            return range(0)
        return range(max(self.commanded, self.owner.tick) + 1, due + 1)

    def command(self, tick: int, command: Command) -> None:
        self.commanded = tick
        self._unsent += encode_command(tick, command)
        if len(self._unsent) >= self._batch * COMMAND_BYTES:
            self._send(self._unsent)
            self._unsent = b""

    def _change_roster(self, left: list[int], members: list[Member]) -> None:
        for slot in left:
            self.members.pop(slot, None)
        self.members.update((member.slot, member) for member in members)
        self.roster_version += 1
        self._batch = min(1 + len(self.members) // PLAYERS_PER_BATCHED_TICK, MAX_BATCH)
        self.clock.held_s = (self._batch - 1) * TICK_S

    def _ping(self, now: float) -> None:
        self._pinged_at = now
        self._send(encode(Ping(now)))

    def _send(self, data: bytes) -> None:
        self.bytes_up += len(data)
        self._send_bytes(data)
