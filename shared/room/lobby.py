"""Everything between a socket and a room. It trusts no message, and whatever a client does wrong ends that client only.

Its only clock is `tick`, which a host calls thirty times a second while there is any connection.
"""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from math import inf

from ..content.units import digest_of
from ..records import FormatError
from ..settings import TICK_HZ
from ..wire.messages import (
    COMMAND_BYTES,
    MAX_BATCH,
    MAX_REQUEST_BYTES,
    MAX_ROOMS,
    PROTOCOL,
    Bundled,
    Destination,
    Enter,
    Hello,
    Kind,
    LoadFailed,
    Ping,
    Pong,
    Proposal,
    Ready,
    Reason,
    Travel,
    Watch,
    decode_request,
)
from ..wire.social import Moderate, Press, Rename, Say, Standing, Trouble
from .connection import Connection, Outlet, Phase
from .hall import Hall
from .hosting import Hosting
from .moderation import LINES_PER_S, Moderation, Sanctions
from .revisions import Revisions
from .room import Room
from .saves import ChangeSet, SavedPlayer
from .shedding import Shedder
from .world import World

MAX_CONNECTIONS = 4096
MESSAGES_PER_S = 2 * TICK_HZ
REQUEST_COST = 5  # In messages: a record takes that much longer than a command.
HELLO_S = 10
LOADING_S = 15 * 60  # To download a place and enter.
SLEEP_S = 3  # A client that is silent for this long is a frozen tab. It keeps its seat, and is sent no backlog.
SILENT_S = 30 * 60
CONGESTED_BYTES = 64 * 1024  # Unsent. Past this a client gets events but no snapshots,
CONGESTED_S = 30  # for at most this long,
MAX_BACKLOG_BYTES = 2**20  # and past this, nothing,
LARGE_MESSAGES = 3  # or past so many of its room's largest if that is more: two places' baselines and a change.
DEVICE_BYTES = 16  # The start of a credential, which the tabs of one browser share.
SANCTIONS = "sanctions"

_PATIENCE_S = {Phase.NEW: HELLO_S, Phase.LOADING: LOADING_S}
_COMMAND = int(Kind.COMMAND)
_BATCH_BYTES = frozenset(COMMAND_BYTES * count for count in range(1, MAX_BATCH + 1))

Recall = Callable[[str, Callable[[SavedPlayer | None], None]], None]
"""Looks up a player by key, and calls back now or later. It must see every change set that was taken before."""


class Lobby:
    def __init__(self, world: World, recall: Recall, hosting: Hosting | None = None) -> None:
        self.halls: dict[int, Hall] = {}
        self.connections: set[Connection] = set()
        self.shedder = Shedder()
        self.world, self._recall, self._hosting = world, recall, hosting or Hosting()
        self._records = dict(self._hosting.records)  # As they were last taken.
        self._unsaved = ChangeSet()  # Of those who have left, and of rooms that have closed.
        self._by_key: dict[str, Connection] = {}
        self._sanctions = Sanctions(self._records.get(SANCTIONS, b""))
        self._moderation = Moderation(self._sanctions, self.connections, self.close)
        self._revisions = Revisions()
        self._troubles: dict[str, Trouble] = {}
        self._ticks = 0

    @property
    def rooms(self) -> dict[int, Room]:
        return {number: hall.room for number, hall in self.halls.items()}

    def propose(self, world: World) -> None:
        """Rooms take it once their players have prepared it, or have had their time."""
        self._revisions.propose(world)
        if not self.connections:
            self._revise()

    def show_trouble(self, text: str) -> None:
        """Tells the developer why a revision is broken, or with no text that it no longer is."""
        self._trouble(Trouble("revision", text))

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
        if connection.asleep and connection.hall and not connection.congested_s:
            connection.asleep = False
            connection.hall.tune(connection)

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
        if hall := connection.hall:
            self._unsaved.players[connection.key] = hall.leave(connection)
            if not hall.seated:
                self._note_records(f"room {connection.number}", hall.close(), self._unsaved)
                del self.halls[connection.number]
        if reason:
            connection.outlet.close(reason)

    def tick(self) -> None:
        if self._revisions.is_busy:
            self._revise()
        for hall in list(self.halls.values()):
            for connection in hall.tick(self.shedder.most_peers):
                self.close(connection, Reason.KICKED)
        self._ticks += 1
        if self._ticks % TICK_HZ == 0:
            for connection in list(self.connections):
                self._sweep(connection)

    def skip(self, ticks: int) -> None:
        """Counts ticks that the host had no time for, so that clients' clocks stay right."""
        for hall in self.halls.values():
            hall.room.skip(ticks)
        for connection in self.connections:
            connection.refill(MESSAGES_PER_S * ticks // TICK_HZ)

    def take_changes(self) -> ChangeSet:
        changes, self._unsaved = self._unsaved, ChangeSet()
        for number, hall in self.halls.items():
            changes.players |= hall.take_players()
            self._note_records(f"room {number}", hall.game.save(), changes)
        self._note_records(SANCTIONS, {"": self._sanctions.record}, changes)
        return changes

    def _note_records(self, owner: str, records: Mapping[str, bytes], changes: ChangeSet) -> None:
        for more, record in records.items():
            if record and record != self._records.get(owner + more):
                self._records[owner + more] = changes.records[owner + more] = record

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
                return connection.tell(Pong(sent))
            case Hello() as hello, Phase.NEW:
                return self._greet(connection, hello)
            case Enter(), Phase.LOADING:
                return self._seat(connection, connection.number)
            case Ready(manifest, place), Phase.SEATED:
                connection.is_ready = connection.proposal == Proposal(manifest, place)
                return None
            case Say() | Rename() | Moderate(), Phase.SEATED:
                return self._moderation.hear(connection, request)
            case Travel() | Watch() | Press() | LoadFailed() | Bundled(), _ if connection.hall:
                return connection.hall.hear(connection, request)
        return self.close(connection, Reason.MALFORMED)

    def _greet(self, connection: Connection, hello: Hello) -> None:
        hosting, key = self._hosting, digest_of(hello.credential)
        connection.is_developer = _opens(hello.key, hosting.developer_key)
        connection.has_key = connection.is_developer or _opens(hello.key, hosting.moderator_key)
        connection.device, connection.name = digest_of(hello.credential[:DEVICE_BYTES]), hello.name
        if hello.protocol != PROTOCOL or (hello.manifest != self.world.digest and not hosting.revisable):
            return self.close(connection, Reason.OUTDATED)
        if connection.device in self._sanctions.banned and not connection.has_key:
            return self.close(connection, Reason.BANNED)
        if earlier := self._by_key.get(key):
            self.close(earlier, Reason.REPLACED)
        connection.key, connection.phase, self._by_key[key] = key, Phase.RECALLING, connection
        connection.manifest, connection.number = hello.manifest, hello.room or 0
        if saved := self._unsaved.players.get(key):
            return self._recalled(connection, saved)
        return self._recall(key, partial(self._recalled, connection))

    def _recalled(self, connection: Connection, saved: SavedPlayer | None) -> None:
        if connection.phase is Phase.RECALLING:
            connection.phase, connection.saved = Phase.LOADING, saved
            self._direct(connection)

    def _direct(self, connection: Connection) -> None:
        digest = self.world.digest
        connection.tell(Destination(self._place_of(connection), None if digest == connection.manifest else digest))
        connection.manifest = digest

    def _place_of(self, connection: Connection) -> str:
        saved, manifest = connection.saved, self.world.manifest
        return saved.place if saved and saved.place in manifest.places else manifest.start

    def _seat(self, connection: Connection, invited: int | None) -> None:
        """Takes the invited room, or else the first open one with a free seat, or else opens one."""
        if connection.manifest != self.world.digest:
            return self._direct(connection)
        choices = (*([invited] if invited else ()), *sorted(self.halls))
        number = next((n for n in choices if n not in self.halls or not self.halls[n].room.full), None)
        number = number or next(n for n in count(1) if n not in self.halls)
        if number > MAX_ROOMS:
            return self.close(connection, Reason.FULL)
        if number not in self.halls:
            owner = f"room {number}"
            record = {n[len(owner) :]: data for n, data in self._records.items() if f"{n} ".startswith(f"{owner} ")}
            self.halls[number] = Hall(
                number,
                self.world,
                self._hosting.guard,
                self._fault,
                record,
                self._welcomed,
                self._moderation.tell_standing,
            )
        connection.phase = Phase.SEATED
        return self.halls[number].join(connection, self._place_of(connection))

    def _welcomed(self, connection: Connection) -> None:
        connection.standing = Standing()
        self._moderation.tell_standing(connection)
        if connection.is_developer:
            for trouble in self._troubles.values():
                connection.tell(trouble)

    def _revise(self) -> None:
        seated = [connection for hall in self.halls.values() for connection in hall.seated.values()]
        if world := self._revisions.advance(self.world, seated):
            self.world = world
            self._trouble(Trouble("rules"))
            for hall in self.halls.values():
                hall.revise(world)
        self._revisions.settle(self.world, seated, is_new=world is not None)

    def _fault(self, text: str) -> None:
        self._hosting.report(text)
        self._trouble(Trouble("rules", text))

    def _trouble(self, trouble: Trouble) -> None:
        if self._troubles.pop(trouble.kind, None) or trouble.text:
            self._troubles |= {trouble.kind: trouble} if trouble.text else {}
            for connection in self.connections:
                if connection.is_developer and connection.hall:
                    connection.tell(trouble)

    def _sweep(self, connection: Connection) -> None:
        """Once a second: refills the allowance, and deals with those who do not speak or do not listen."""
        backlog = connection.outlet.backlog()
        connection.age_s += 1
        connection.talk = max(connection.talk - LINES_PER_S, 0.0)
        connection.silent_s = connection.silent_s + 1 if connection.credit == connection.credit_at_sweep else 0
        connection.congested_s = connection.congested_s + 1 if backlog > CONGESTED_BYTES else 0
        connection.refill(MESSAGES_PER_S)
        excused = LARGE_MESSAGES * connection.hall.most_bytes if connection.hall else 0
        if backlog > max(MAX_BACKLOG_BYTES, excused) or connection.congested_s > CONGESTED_S:
            self.close(connection, Reason.NOT_READING)
        elif connection.silent_s > SILENT_S or connection.age_s > _PATIENCE_S.get(connection.phase, inf):
            self.close(connection, Reason.SILENT)
        elif connection.phase is Phase.RECALLING and connection.age_s > HELLO_S:
            self.close(connection, Reason.UNAVAILABLE)
        elif connection.hall and (connection.congested_s or connection.silent_s >= SLEEP_S):
            connection.asleep = True
            connection.hall.tune(connection)


def _opens(given: str, key: str) -> bool:
    """Digests are compared, so the time that it takes tells nothing of the key."""
    return bool(key) and digest_of(given.encode()) == digest_of(key.encode())
