"""Everything between a socket and a room. It trusts no message, and whatever a client does wrong ends that client only.

Its only clock is `tick`, which a host calls thirty times a second while there is any connection.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import count
from math import inf
from typing import Protocol

from ..content.units import digest_of
from ..records import Bytes, FormatError
from ..settings import TICK_HZ
from ..wire.messages import (
    COMMAND_BYTES,
    MAX_BATCH,
    MAX_REQUEST_BYTES,
    MAX_ROOMS,
    PROTOCOL,
    Destination,
    Enter,
    Hello,
    Kind,
    Ping,
    Pong,
    Reason,
    Refused,
    Travel,
    Watch,
    Welcome,
    decode_request,
    encode,
)
from .room import Room
from .saves import ChangeSet, SavedPlayer
from .shedding import Shedder
from .world import World

MAX_CONNECTIONS = 4096
MESSAGES_PER_S = 2 * TICK_HZ
MESSAGE_BURST = 10 * TICK_HZ  # What a stall of the network may deliver at once.
REQUEST_COST = 5  # In messages: a record takes that much longer than a command.
HELLO_S = 10
LOADING_S = 15 * 60  # To download a place and enter.
SLEEP_S = 3  # A client that is silent for this long is a frozen tab. It keeps its seat, and is sent no backlog.
SILENT_S = 30 * 60
CONGESTED_BYTES = 64 * 1024  # Unsent. Past this a client gets events but no snapshots,
CONGESTED_S = 30  # for at most this long,
MAX_BACKLOG_BYTES = 2**20  # and past this, nothing.

_COMMAND = int(Kind.COMMAND)
_BATCH_BYTES = frozenset(COMMAND_BYTES * count for count in range(1, MAX_BATCH + 1))

Recall = Callable[[str, Callable[[SavedPlayer | None], None]], None]
"""Looks up a player by key, and calls back now or later. It must see every change set that was taken before."""


class Outlet(Protocol):
    def send(self, data: Bytes) -> None:
        """Never waits, and has no use for `data` afterwards."""

    def backlog(self) -> int:
        """Bytes accepted by `send` that have not left yet."""

    def close(self, reason: Reason) -> None: ...


class Phase(Enum):
    NEW = auto()
    RECALLING = auto()
    LOADING = auto()
    SEATED = auto()
    CLOSED = auto()


_PATIENCE_S = {Phase.NEW: HELLO_S, Phase.LOADING: LOADING_S}


@dataclass(slots=True, eq=False)
class Connection:
    outlet: Outlet
    phase: Phase = Phase.NEW
    key: str = ""
    saved: SavedPlayer | None = None
    room: Room | None = None
    number: int = 0  # Of the room.
    slot: int = 0
    credit: int = MESSAGE_BURST
    credit_at_sweep: int = MESSAGE_BURST
    age_s: int = 0
    silent_s: int = 0
    congested_s: int = 0
    asleep: bool = False

    def refill(self, messages: int) -> None:
        self.credit = self.credit_at_sweep = min(MESSAGE_BURST, self.credit + messages)


class Lobby:
    def __init__(self, world: World, recall: Recall) -> None:
        self.rooms: dict[int, Room] = {}
        self.connections: set[Connection] = set()
        self.shedder = Shedder()
        self._world, self._recall = world, recall
        self._senders: dict[int, dict[int, Callable[[Bytes], None]]] = {}  # By room number and slot.
        self._by_key: dict[str, Connection] = {}
        self._departures = ChangeSet()
        self._ticks = 0

    def connect(self, outlet: Outlet) -> Connection:
        connection = Connection(outlet)
        self.connections.add(connection)
        if len(self.connections) > MAX_CONNECTIONS:
            self.close(connection, Reason.FULL)
        return connection

    def receive(self, connection: Connection, data: bytes) -> None:
        connection.credit -= 1
        if connection.room and len(data) in _BATCH_BYTES and data[0] == _COMMAND and connection.credit >= 0:
            connection.room.submit(connection.slot, data)
        elif connection.phase is not Phase.CLOSED:
            self._take_request(connection, data)
        if connection.asleep and connection.room and not connection.congested_s:
            connection.asleep = False
            connection.room.wake(connection.slot)

    def charge(self, connection: Connection) -> None:
        """Counts traffic that is not a message, such as a ping of the socket's own, without taking it for speech."""
        connection.credit, connection.credit_at_sweep = connection.credit - 1, connection.credit_at_sweep - 1
        if connection.credit < 0:
            self.close(connection, Reason.FLOODING)

    def close(self, connection: Connection, reason: Reason | None = None) -> None:
        """Ends a connection. With no reason, its socket has already gone."""
        if connection.phase is Phase.CLOSED:
            return
        connection.phase = Phase.CLOSED
        self.connections.remove(connection)
        self._by_key.pop(connection.key, None)
        if room := connection.room:
            connection.room = None
            self._departures.players[connection.key] = room.leave(connection.slot)
            del self._senders[connection.number][connection.slot]
            if not room.members:
                del self.rooms[connection.number], self._senders[connection.number]
        if reason:
            connection.outlet.close(reason)

    def tick(self) -> None:
        for number, room in self.rooms.items():
            senders = self._senders[number]
            if roster := room.advance(self.shedder.most_peers):
                event = encode(roster)
                for send in senders.values():
                    send(event)
            for slot in room.take_refusals():
                senders[slot](encode(Refused()))
            for slot, snapshot in room.snapshots():
                senders[slot](snapshot)
        self._ticks += 1
        if self._ticks % TICK_HZ == 0:
            for connection in list(self.connections):
                self._sweep(connection)

    def skip(self, ticks: int) -> None:
        """Counts ticks that the host had no time for, so that clients' clocks stay right."""
        for room in self.rooms.values():
            room.skip(ticks)
        for connection in self.connections:
            connection.refill(MESSAGES_PER_S * ticks // TICK_HZ)

    def take_changes(self) -> ChangeSet:
        changes, self._departures = self._departures, ChangeSet()
        for room in self.rooms.values():
            changes.absorb(room.take_changes())
        return changes

    def _take_request(self, connection: Connection, data: bytes) -> None:
        connection.credit -= REQUEST_COST - 1
        if connection.credit < 0:
            return self.close(connection, Reason.FLOODING)
        if len(data) > MAX_REQUEST_BYTES:
            return self.close(connection, Reason.OVERSIZED)
        try:
            request = decode_request(data)
        except FormatError:
            return self.close(connection, Reason.MALFORMED)
        match request, connection.phase:
            case Ping(sent), _:
                return connection.outlet.send(encode(Pong(sent)))
            case Hello() as hello, Phase.NEW:
                return self._greet(connection, hello)
            case Enter(invited), Phase.LOADING:
                return self._seat(connection, invited)
            case Travel(portal, tick), _ if connection.room:
                return connection.room.travel(connection.slot, portal, tick)
            case Watch(watched), _ if connection.room:
                return connection.room.watch(connection.slot, watched)
        return self.close(connection, Reason.MALFORMED)

    def _greet(self, connection: Connection, hello: Hello) -> None:
        if (hello.protocol, hello.manifest) != (PROTOCOL, self._world.digest):
            self.close(connection, Reason.OUTDATED)
            return
        key = digest_of(hello.credential)
        if earlier := self._by_key.get(key):
            self.close(earlier, Reason.REPLACED)
        connection.key, connection.phase, self._by_key[key] = key, Phase.RECALLING, connection
        if saved := self._departures.players.get(key):
            self._direct(connection, saved)
        else:
            self._recall(key, partial(self._direct, connection))

    def _direct(self, connection: Connection, saved: SavedPlayer | None) -> None:
        if connection.phase is Phase.RECALLING:
            connection.phase = Phase.LOADING
            connection.saved = saved if saved and saved.place in self._world.stages else None
            connection.outlet.send(encode(Destination(self._place_of(connection))))

    def _place_of(self, connection: Connection) -> str:
        return connection.saved.place if connection.saved else self._world.manifest.start

    def _seat(self, connection: Connection, invited: int | None) -> None:
        """Takes the invited room, or else the first open one with a free seat, or else opens one."""
        choices = (*([invited] if invited else ()), *sorted(self.rooms))
        number = next((n for n in choices if n not in self.rooms or not self.rooms[n].full), None)
        number = number or next(n for n in count(1) if n not in self.rooms)
        if number > MAX_ROOMS:
            self.close(connection, Reason.FULL)
            return
        if number not in self.rooms:
            self.rooms[number], self._senders[number] = Room(self._world), {}
        room = self.rooms[number]
        slot = room.join(connection.key, self._world.stages[self._place_of(connection)], connection.saved)
        connection.phase, connection.room, connection.number, connection.slot = Phase.SEATED, room, number, slot
        self._senders[number][slot] = connection.outlet.send
        connection.outlet.send(encode(Welcome(number, slot, list(room.members.values()))))

    def _sweep(self, connection: Connection) -> None:
        """Once a second: refills the allowance, and deals with those who do not speak or do not listen."""
        backlog = connection.outlet.backlog()
        connection.age_s += 1
        connection.silent_s = connection.silent_s + 1 if connection.credit == connection.credit_at_sweep else 0
        connection.congested_s = connection.congested_s + 1 if backlog > CONGESTED_BYTES else 0
        connection.refill(MESSAGES_PER_S)
        if backlog > MAX_BACKLOG_BYTES or connection.congested_s > CONGESTED_S:
            self.close(connection, Reason.NOT_READING)
        elif connection.silent_s > SILENT_S or connection.age_s > _PATIENCE_S.get(connection.phase, inf):
            self.close(connection, Reason.SILENT)
        elif connection.phase is Phase.RECALLING and connection.age_s > HELLO_S:
            self.close(connection, Reason.UNAVAILABLE)
        elif connection.room and (connection.congested_s or connection.silent_s >= SLEEP_S):
            connection.asleep = True
            connection.room.sleep(connection.slot)
