"""Everything between a socket and a room. It trusts no message, and whatever a client does wrong ends that client only.

Its only clock is `tick`, which a host calls thirty times a second while there is any connection. A room whose
players are all frozen tabs is not stepped, and later skips the ticks that it missed.

A node finds each player's room and save itself, and calls `admit`. A lone lobby answers Hello from `saved`.
"""

from collections.abc import Mapping
from math import inf

from msgspec import DecodeError

from ..content.units import digest_of
from ..movement.body import AIRTIME
from ..room_codes import FIRST_PUBLIC
from ..rules.seats import Belongings
from ..settings import TICK_HZ
from ..wire.messages import (
    COMMAND_BYTES,
    MAX_BATCH,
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
)
from ..wire.social import Moderate, Press, Rename, Say, Standing, Trouble
from .connection import Connection, Outlet, Phase
from .hosted_room import HostedRoom
from .hosting import Hosting
from .ledger import Ledger
from .moderation import LINES_PER_S, Moderation, Sanctions
from .revisions import Revisions
from .saves import ChangeSet, SanctionTables, SavedPlayer
from .shedding import MOST_PEERS
from .simulation.room import Room
from .world import World

MESSAGES_PER_S = 2 * TICK_HZ
HELLO_S = 10
LOADING_S = 15 * 60  # To download a place and enter.
SLEEP_S = 3  # A client that is silent for this long is a frozen tab. It keeps its seat, and is sent no backlog.
LANDING_S = 10  # A room of frozen tabs finishes their jumps before it dozes, unless one takes longer than this.
SILENT_S = 30 * 60
CONGESTED_BYTES = 64 * 1024  # Unsent. Past this a client gets events but no snapshots,
CONGESTED_S = 30  # for at most this long,
MAX_BACKLOG_BYTES = 2**20  # and past this, nothing,
LARGE_MESSAGES = 3  # or past so many of its room's largest if that is more: two places' baselines and a change.

_PATIENCE_S = {Phase.NEW: HELLO_S, Phase.LOADING: LOADING_S}
_COMMAND = int(Kind.COMMAND)
_BATCH_BYTES = frozenset(COMMAND_BYTES * count for count in range(1, MAX_BATCH + 1))


class Lobby:
    def __init__(self, world: World, hosting: Hosting | None = None, saved: ChangeSet | None = None) -> None:
        """Its host keeps `saved` up to date with all that it takes from the ledger."""
        self.hosted_rooms: dict[int, HostedRoom] = {}
        self.connections: set[Connection] = set()
        self._dozing: dict[HostedRoom, int] = {}  # Since which tick.
        self.ledger = Ledger(self.hosted_rooms, self._dozing)
        self.world, self._hosting = world, hosting or Hosting()
        self._saved = ChangeSet() if saved is None else saved
        self.records: dict[int, Mapping[str, bytes]] = dict(self._saved.rooms)  # From which each room would open.
        self._by_key: dict[str, Connection] = {}
        self._sanctions = Sanctions()
        self._moderation = Moderation(self._sanctions, self.connections, self.close)
        for (kind, device), name in self._saved.sanctions.items():
            self._sanctions.set(kind, device, name)
        self._revisions = Revisions()
        self._troubles: dict[str, Trouble] = {}
        self._ticks, self._sweep_at = 0, TICK_HZ

    @property
    def is_resting(self) -> bool:
        """Whether one tick a second would do, until it stirs its host."""
        return len(self._dozing) == len(self.hosted_rooms) and not self._revisions.is_busy

    @property
    def rooms(self) -> dict[int, Room]:
        return {number: hosted.room for number, hosted in self.hosted_rooms.items()}

    def propose(self, world: World) -> None:
        """Rooms take it once their players have prepared it, or have had their time."""
        self._revisions.propose(world)
        if self.connections:
            self._hosting.stir()
        else:
            self._revise()

    def show_trouble(self, text: str) -> None:
        """Tells the developer why a revision is broken, or with no text that it no longer is."""
        self._trouble(Trouble("revision", text))

    def connect(self, outlet: Outlet) -> Connection:
        connection = Connection(outlet)
        self.connections.add(connection)
        return connection

    def admit(self, connection: Connection, hello: Hello, room: int, saved: SavedPlayer | None) -> None:
        """Takes one that has been introduced, and keeps it a seat in that room."""
        hosting = self._hosting
        hosting.stir()
        self.connections.add(connection)
        self._by_key[connection.key] = connection
        connection.phase, connection.number, connection.saved = Phase.LOADING, room, saved
        connection.is_developer = _opens(hello.key, hosting.developer_key)
        connection.has_key = connection.is_developer or _opens(hello.key, hosting.moderator_key)
        if connection.device in self._sanctions.banned and not connection.has_key:
            self.close(connection, Reason.BANNED)
        else:
            self._direct(connection)

    def displace(self, key: str) -> bool:
        """Closes this player's connection, since they are joining anew. Returns whether they had one."""
        if earlier := self._by_key.get(key):
            self.close(earlier, Reason.REPLACED)
        return earlier is not None

    def send_away(self, reason: Reason) -> None:
        for connection in list(self.connections):
            self.close(connection, reason)
        if self._revisions.is_busy:
            self._revise()

    def adopt_sanctions(self, stored: SanctionTables) -> None:
        """What moderators have done here since still holds."""
        for (kind, device), name in self.ledger.unsaved.sanctions.items():
            self._sanctions.set(kind, device, name)
        self._moderation.adopt(stored)
        self._file_sanctions()

    def receive(self, connection: Connection, data: bytes) -> None:
        if connection.asleep and connection.hosted:
            self._rouse(connection.hosted)
        connection.credit -= 1
        if connection.room and len(data) in _BATCH_BYTES and data[0] == _COMMAND and connection.credit >= 0:
            connection.room.submit(connection.slot, data)
        elif connection.phase is not Phase.CLOSED:
            self._take_request(connection, data)
        if connection.asleep and connection.hosted and not connection.congested_s:
            connection.asleep, connection.silent_s = False, 0
            connection.hosted.tune(connection)

    def close(self, connection: Connection, reason: Reason | None = None) -> None:
        """Ends a connection. With no reason, its socket has already gone."""
        if connection.phase is Phase.CLOSED:
            return
        connection.phase = Phase.CLOSED
        self.connections.remove(connection)
        if hosted := connection.hosted:
            self._rouse(hosted)
            self.ledger.leave(hosted, connection)
            if not hosted.seated:
                self.ledger.close(hosted)
                self.records[hosted.number] = hosted.ledger.records
                del self.hosted_rooms[hosted.number]
        if self._by_key.get(connection.key) is connection:
            del self._by_key[connection.key]
            self._hosting.left(connection)
        if reason:
            connection.outlet.close(reason)

    def tick(self, most_peers: int = MOST_PEERS) -> None:
        if self._revisions.is_busy:
            self._revise()
        for hosted in self._awake():
            for connection in hosted.tick(most_peers):
                self.close(connection, Reason.KICKED)
        self._ticks += 1
        if self._ticks >= self._sweep_at:
            self._sweep_at = self._ticks + TICK_HZ
            self._sweep_all()

    def rest(self, ticks: int) -> None:
        """Counts ticks that the host left out while it was resting."""
        self._ticks += ticks

    def skip(self, ticks: int) -> None:
        """Counts ticks that the host had no time for, so that clients' clocks stay right."""
        for hosted in self.hosted_rooms.values():
            hosted.room.skip(ticks)
        for connection in self.connections:
            connection.refill(MESSAGES_PER_S * ticks // TICK_HZ)

    def _awake(self) -> list[HostedRoom]:
        return [hosted for hosted in self.hosted_rooms.values() if hosted not in self._dozing]

    def _rouse(self, hosted: HostedRoom) -> None:
        if hosted in self._dozing:
            self._hosting.stir()
            hosted.room.skip(missed := self._ticks - self._dozing.pop(hosted))
            for connection in hosted.seated.values():
                connection.silent_s += missed // TICK_HZ
                connection.refill(MESSAGES_PER_S * missed // TICK_HZ)

    def _file_sanctions(self) -> None:
        self.ledger.unsaved.sanctions |= self._sanctions.take_changes()

    def _take_request(self, connection: Connection, data: bytes) -> None:
        request = connection.read(data)
        match request, connection.phase:
            case Reason() as reason, _:
                return self.close(connection, reason)
            case Ping(sent), _:
                return connection.tell(Pong(sent))
            case Hello() as hello, Phase.NEW:
                return self._greet(connection, hello)
            case Enter(), Phase.LOADING:
                return self._seat(connection)
            case Ready(manifest, place), Phase.SEATED:
                connection.is_ready = connection.proposal == Proposal(manifest, place)
                return None
            case Say() | Rename() | Moderate(), Phase.SEATED:
                self._moderation.hear(connection, request)
                return self._file_sanctions()
            case Travel() | Watch() | Press() | LoadFailed() | Bundled(), _ if connection.hosted:
                return connection.hosted.hear(connection, request)
        return self.close(connection, Reason.MALFORMED)

    def _greet(self, connection: Connection, hello: Hello) -> None:
        if hello.protocol != PROTOCOL or (hello.manifest != self.world.digest and not self._hosting.revisable):
            return self.close(connection, Reason.OUTDATED)
        connection.introduce(hello)
        self.displace(key := connection.key)
        saved = self.ledger.unsaved.players.get(key) or self._saved.players.get(key)
        return self.admit(connection, hello, hello.room or FIRST_PUBLIC, saved)

    def _direct(self, connection: Connection) -> None:
        digest = self.world.digest
        connection.tell(Destination(self._place_of(connection), None if digest == connection.manifest else digest))
        connection.manifest = digest

    def _place_of(self, connection: Connection) -> str:
        saved, manifest = connection.saved, self.world.manifest
        return saved.place if saved and saved.place in manifest.places else manifest.start

    def _seat(self, connection: Connection) -> None:
        if connection.manifest != self.world.digest:
            return self._direct(connection)
        try:  # Before a room opens, which nobody would then be in to close.
            Belongings.of(connection.saved.belongings if connection.saved else b"")
        except DecodeError:
            self._hosting.report("A player's save cannot be read by this engine. It is left as it is.")
            return self.close(connection, Reason.OUTDATED)
        self._hosting.stir()
        if (number := connection.number) not in self.hosted_rooms:
            guard, records, changed = self._hosting.guard, self.records.get(number, {}), self._moderation.tell_standing
            self.hosted_rooms[number] = HostedRoom(
                number, self.world, guard, self._fault, records, self._welcomed, changed
            )
        elif self.hosted_rooms[number].room.full:
            return self.close(connection, Reason.FULL)
        self._rouse(hosted := self.hosted_rooms[number])
        connection.phase, connection.silent_s = Phase.SEATED, 0
        return hosted.join(connection, self._place_of(connection))

    def _welcomed(self, connection: Connection) -> None:
        connection.standing = Standing()
        self._moderation.tell_standing(connection)
        if connection.is_developer:
            for trouble in self._troubles.values():
                connection.tell(trouble)

    def _revise(self) -> None:
        for hosted in list(self._dozing):
            self._rouse(hosted)
        seated = [connection for hosted in self.hosted_rooms.values() for connection in hosted.seated.values()]
        if world := self._revisions.advance(self.world, seated):
            self.world = world
            self._trouble(Trouble("rules"))
            for hosted in self.hosted_rooms.values():
                hosted.revise(world)
        self._revisions.settle(self.world, seated, is_new=world is not None)

    def _fault(self, text: str) -> None:
        self._hosting.report(text)
        self._trouble(Trouble("rules", text))

    def _trouble(self, trouble: Trouble) -> None:
        if self._troubles.pop(trouble.kind, None) or trouble.text:
            self._troubles |= {trouble.kind: trouble} if trouble.text else {}
            for connection in self.connections:
                if connection.is_developer and connection.hosted:
                    connection.tell(trouble)

    def _sweep_all(self) -> None:
        """Once a second. A dozing room is left alone until it has been silent for too long."""
        for hosted in [hosted for hosted, since in self._dozing.items() if self._ticks - since > SILENT_S * TICK_HZ]:
            self._rouse(hosted)
        for connection in [each for each in self.connections if each.hosted not in self._dozing]:
            self._sweep(connection)
        for hosted in self._awake():
            silent_s = min((connection.silent_s for connection in hosted.seated.values()), default=LANDING_S)
            in_the_air = (hosted.room.body(slot)[AIRTIME] for slot in hosted.seated)
            if silent_s >= LANDING_S or (silent_s >= SLEEP_S and not any(in_the_air)):
                self._dozing[hosted] = self._ticks

    def _sweep(self, connection: Connection) -> None:
        """Refills the allowance, and deals with those who do not speak or do not listen."""
        backlog = connection.outlet.backlog()
        connection.age_s += 1
        connection.talk = max(connection.talk - LINES_PER_S, 0.0)
        connection.silent_s = connection.silent_s + 1 if connection.credit == connection.credit_at_sweep else 0
        connection.congested_s = connection.congested_s + 1 if backlog > CONGESTED_BYTES else 0
        connection.refill(MESSAGES_PER_S)
        excused = LARGE_MESSAGES * connection.hosted.most_bytes if connection.hosted else 0
        if backlog > max(MAX_BACKLOG_BYTES, excused) or connection.congested_s > CONGESTED_S:
            self.close(connection, Reason.NOT_READING)
        elif connection.silent_s > SILENT_S or connection.age_s > _PATIENCE_S.get(connection.phase, inf):
            self.close(connection, Reason.SILENT)
        elif connection.hosted and not connection.asleep and (connection.congested_s or connection.silent_s >= SLEEP_S):
            connection.asleep = True
            connection.hosted.tune(connection)


def _opens(given: str, key: str) -> bool:
    """Digests are compared, so the time that it takes tells nothing of the key."""
    return bool(key) and digest_of(given.encode()) == digest_of(key.encode())
