"""One run of a node's right to hold rooms and players, and to write their saves.

Every transaction begins by updating the lease's row, and a takeover by deleting it. The row's lock puts the two in
order: either the write is in before the successor reads, or it finds no row and writes nothing.

Nothing but a takeover changes what a lease holds, so it keeps the list in memory. After a call that got no answer it
reads the list again, gives up a seat that its node never heard of, and notes whom it has in fact released, so that
the same changes can be committed again without overwriting what a later holder has saved.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from sqlalchemy import Boolean, Connection, Double, bindparam, case, exists, insert, or_, select, update

from ...shared.room.saves import ChangeSet
from . import holding, saving
from .answers import Elsewhere, Fenced, Join, NodeInfo, Refusal, Renewal, Seat, Unavailable
from .backend import NOW, Backend
from .directory import Here, Placement
from .schema import leases, players, seats, worlds

ATTEMPTS = 4  # At a join that other nodes keep getting ahead of.
SWEEP_RENEWALS = 60

_ME, _LEASE_S = bindparam("me", type_=leases.c.id.type), bindparam("lease_s", type_=Double)
_WAS_BROKEN = or_(bindparam("was_unsure", type_=Boolean), leases.c.expires < NOW + _LEASE_S * 0.5)
_TOUCH = (
    update(leases)
    .where(leases.c.id == _ME)
    .values(
        expires=NOW + _LEASE_S,
        steady_since=case((_WAS_BROKEN, NOW), else_=leases.c.steady_since),
        load=bindparam("players"),
        draining=bindparam("is_draining"),
    )
)
_own, _other = leases.alias(), leases.alias()
# Only a node that has itself been served for a whole lease may judge another: after an outage, all have expired.
_MAY_JUDGE = exists().where(_own.c.id == _ME, _own.c.steady_since <= NOW - _LEASE_S)
_NEWS = select(
    exists().where(seats.c.lease == _ME, seats.c.wanted),
    _MAY_JUDGE & exists().where(_other.c.expires < NOW),
    select(_other.c.name)
    .where(_other.c.id != _ME, _other.c.circle == bindparam("circle"), ~_other.c.draining)
    .where(_other.c.expires > NOW + _LEASE_S * 0.5)
    .order_by(_other.c.engine != bindparam("engine"), _other.c.region != bindparam("region"), _other.c.load)
    .limit(1)
    .scalar_subquery(),
)
_EXPIRED = select(leases.c.id, leases.c.resumes).where(leases.c.expires < NOW).with_for_update(skip_locked=True)
_HELD = select(seats.c.world, seats.c.key, seats.c.room).where(seats.c.lease == _ME)
_WANTED = _HELD.where(seats.c.wanted)
_SANCTIONED = select(worlds).where(worlds.c.name.in_(bindparam("names")))
_WHEREABOUTS = select(
    exists().where(seats.c.world == bindparam("world"), seats.c.key == bindparam("key")),
    select(players.c.room).filter_by(world=bindparam("world"), key=bindparam("key")).scalar_subquery(),
)


class LostRace(Exception):
    """Another node took the player or the room first."""


class Holdings:
    """In one world, as far as the node has been told."""

    def __init__(self) -> None:
        self.room_of: dict[str, int] = {}
        self.home_of: dict[str, int] = {}  # The room that is saved as each player's last.
        self.taken = Counter[int]()
        self.gone: set[str] = set()  # Released by a commit that the node is yet to repeat.
        self.sanctioned = 0

    def emptied_by(self, keys: set[str]) -> set[int]:
        leaving = Counter(self.room_of[key] for key in keys)
        return {room for room, count in leaving.items() if count == self.taken[room]}


class Lease:
    """Calls take turns. Each raises Unavailable or Fenced."""

    def __init__(self, backend: Backend, info: NodeInfo, lease_s: float) -> None:
        # Not from a sequence, which would start again in a restored database.
        self.id, self.info = secrets.randbits(63) or 1, info
        self._backend, self._lease_s, self._turn = backend, lease_s, RLock()
        self._worlds: dict[str, Holdings] = {}
        self._is_unsure = self._is_draining = False
        self._renewals = 0
        row = {"id": self.id, "name": info.name, "engine": info.engine, "region": info.region, "resumes": info.resumes}
        row |= {"circle": info.circle, "draining": False, "load": 0}
        with backend.call() as connection, backend.alone(connection):
            earlier = select(leases.c.id, leases.c.resumes).filter_by(name=info.name).with_for_update()
            for lease, resumes in connection.execute(earlier).all():
                holding.end(connection, lease, resumes=resumes)
            connection.execute(insert(leases).values(**row, expires=NOW + lease_s, steady_since=NOW))

    def join(self, join: Join) -> Seat | Elsewhere | Refusal:
        """Finds the player's room. If that is here, it holds both and loads what is saved of them."""
        with self._turn:
            if join.world in self._worlds and join.key in self._worlds[join.world].room_of:
                return Refusal.WAIT
            for _ in range(ATTEMPTS):
                try:
                    with self._transaction() as connection:
                        choice = self._place(connection, join)
                        if not isinstance(choice, Here):
                            return choice
                        # Only now: until the seat was ours, another holder could still save.
                        saved = saving.load_player(connection, join.world, join.key)
                except LostRace:
                    continue
                kept = banned = None
                if not choice.is_open:
                    # With no lock held, since a paused reader of much data is not idle, and no timeout would end it.
                    with self._call() as connection:
                        kept = saving.load_records(connection, join.world, choice.room)
                        banned = saving.load_sanctions(connection, join.world)
                held = self._worlds.setdefault(join.world, Holdings())
                held.room_of[join.key], held.home_of[join.key] = choice.room, choice.home or choice.room
                held.taken[choice.room] += 1
                return Seat(choice.room, saved, kept, banned)
            return Refusal.WAIT

    def commit(self, world: str, changes: ChangeSet) -> set[int]:
        """Stores it whole or not at all. Returns the rooms whose last players it released."""
        with self._turn:
            held = self._worlds.get(world) or Holdings()
            written = {room: records for room, records in changes.rooms.items() if records}
            room_of, leaving = held.room_of, changes.released & held.room_of.keys()
            if not (changes.players.keys() <= room_of.keys() and written.keys() <= held.taken.keys()):
                raise Fenced(f"Node {self.info.name} tried to save a player or a room that it does not hold.")
            with self._transaction() as connection:
                gone, closed = held.gone, held.emptied_by(held.gone)
                rows = [
                    (world, key, each.place, *each.position, each.facing, each.belongings, held.home_of[key])
                    for key, each in changes.players.items()
                    if key not in gone
                ]
                self._backend.put(connection, players, rows)
                still_ours = {room: records for room, records in written.items() if room not in closed}
                saving.store_records(self._backend, connection, world, still_ours)
                if changes.sanctions:
                    saving.store_sanctions(self._backend, connection, world, changes.sanctions)
                if leaving:
                    self._release(connection, world, {key: room_of[key] for key in leaving})
            emptied = held.emptied_by(leaving)
            held.taken -= Counter(room_of.pop(key) for key in leaving)
            held.gone -= leaving
            for key in leaving:
                del held.home_of[key]
            if not room_of:
                self._worlds.pop(world, None)
            return emptied

    def renew(self, *, draining: bool = False) -> Renewal:
        """It also frees the rooms and players of nodes that have not renewed."""
        with self._turn:
            self._is_draining, self._renewals = draining, self._renewals + 1
            with self._transaction() as connection:
                info, ours = self.info, {"me": self.id}
                like = {"circle": info.circle, "engine": info.engine, "region": info.region, "lease_s": self._lease_s}
                is_wanted, is_any_dead, spare = connection.execute(_NEWS, ours | like).one()
                wanted = [(row.world, row.key) for row in connection.execute(_WANTED, ours)] if is_wanted else []
                for lease, resumes in connection.execute(_EXPIRED).all() if is_any_dead else ():
                    holding.end(connection, lease, resumes=resumes)
                if self._renewals % SWEEP_RENEWALS == 1:
                    holding.sweep(connection)
                counts = connection.execute(_SANCTIONED, {"names": list(self._worlds)}).all() if self._worlds else []
            changed = {world: count for world, count in counts if count != self._worlds[world].sanctioned}
            if not changed:
                return Renewal(wanted, {}, spare)
            with self._call() as connection:
                tables = {world: saving.load_sanctions(connection, world) for world in changed}
            for world, count in changed.items():
                self._worlds[world].sanctioned = count
            return Renewal(wanted, tables, spare)

    def close(self) -> None:
        """Lets go of everything, so that no other node has to wait for the lease to expire."""
        with self._turn, self._call() as connection, self._backend.writing(connection):
            holding.end(connection, self.id, resumes=self.info.resumes)

    @contextmanager
    def _call(self) -> Iterator[Connection]:
        try:
            with self._backend.call() as connection:
                yield connection
        except Unavailable:
            self._is_unsure = True
            raise

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        load = sum(len(held.room_of) for held in self._worlds.values())
        state = {"was_unsure": self._is_unsure, "players": load, "is_draining": self._is_draining}
        with self._call() as connection, self._backend.writing(connection):
            if not connection.execute(_TOUCH, {"me": self.id, "lease_s": self._lease_s, **state}).rowcount:
                raise Fenced(f"Node {self.info.name} has lost its lease.")
            if self._is_unsure:
                self._reconcile(connection)
            yield connection
        self._is_unsure = False

    def _reconcile(self, connection: Connection) -> None:
        stored = defaultdict[str, dict[str, int]](dict)
        for world, key, room in connection.execute(_HELD, {"me": self.id}):
            stored[world][key] = room
        for world in stored.keys() | self._worlds.keys():
            held = self._worlds.get(world) or Holdings()
            held.gone = held.room_of.keys() - stored[world].keys()
            if unheard_of := {key: room for key, room in stored[world].items() if key not in held.room_of}:
                self._release(connection, world, unheard_of, is_cut_short=True)

    def _release(
        self, connection: Connection, world: str, room_of: dict[str, int], *, is_cut_short: bool = False
    ) -> None:
        resumes = self.info.resumes and (self._is_draining or is_cut_short)
        holding.release(connection, self.id, world, room_of.keys(), set(room_of.values()), resumes=resumes)

    def _place(self, connection: Connection, join: Join) -> Here | Elsewhere | Refusal:
        if join.world in self._worlds and self._worlds[join.world].gone:
            return Refusal.WAIT  # The repeated commit must not find a room of its own open again.
        is_held, last_room = connection.execute(_WHEREABOUTS, {"world": join.world, "key": join.key}).one()
        if is_held:
            holding.want(connection, join)
            return Refusal.WAIT
        choice = Placement(connection, self.id, self.info, self._lease_s, join).choose(last_room)
        if isinstance(choice, Here):
            if not holding.sit(connection, self.id, join, choice.room):
                raise LostRace
            if choice.is_open:
                holding.enter(connection, join, choice.room)
            elif not holding.claim(connection, self.id, self.info.region, join, choice.room):
                raise LostRace
        return choice
