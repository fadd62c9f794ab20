"""Which room a player is to be in, and on which node. It only reads: the lease that acts on it may lose a race."""

import secrets
from typing import Any, NamedTuple

from sqlalchemy import Connection, Double, String, and_, bindparam, exists, func, or_, select

from ...shared.room_codes import CODES, FIRST_PRIVATE, FIRST_PUBLIC, NEW_PRIVATE, is_private
from ...shared.wire.messages import MAX_HOPS
from .answers import Elsewhere, Join, NodeInfo, Refusal
from .backend import NOW
from .schema import IS_FREE, IS_VACANT, leases, rooms

MAX_NAMED_ROOM = 256  # A link may name a public room up to this that has never been open.


class Here(NamedTuple):
    room: int
    is_open: bool
    home: int | None = None  # The room that stays the player's own, though they are put in this one for now.


Choice = Here | Elsewhere | Refusal

_ME, _REGION = bindparam("me", type_=leases.c.id.type), bindparam("region", type_=String)
_OF_WORLD = rooms.c.world == bindparam("world")
_IS_NEAR = leases.c.circle == bindparam("circle")
# Players are not sent to a node that is late with its renewal: if it is paused, their sockets would hang.
_TAKES_PLAYERS = and_(
    ~leases.c.draining,
    or_(leases.c.id == _ME, and_(_IS_NEAR, leases.c.expires > NOW + bindparam("fresh_s", type_=Double))),
)
_resumers = leases.alias()
_AWAITS_RETURN = and_(
    func.coalesce(rooms.c.resumes_until, 0.0) > NOW,
    exists().where(_resumers.c.engine == rooms.c.engine, _resumers.c.resumes, _resumers.c.expires > NOW),
)

_ROOM = (
    select(rooms, leases.c.name, _TAKES_PLAYERS.label("takes"), _IS_NEAR.label("near"), _AWAITS_RETURN.label("awaits"))
    .outerjoin(leases, leases.c.id == rooms.c.lease)
    .where(_OF_WORLD, rooms.c.number == bindparam("room"))
)
_RELEASE = select(rooms.c.release).where(
    _OF_WORLD, rooms.c.number == bindparam("room"), or_(rooms.c.taken > 0, _AWAITS_RETURN)
)
_VACANT = (
    select(rooms.c.number, rooms.c.lease, leases.c.name)
    .join(leases, leases.c.id == rooms.c.lease)
    .where(IS_VACANT, _OF_WORLD, rooms.c.release == bindparam("release"), _TAKES_PLAYERS)
    .order_by(rooms.c.region, rooms.c.number)
    .limit(1)
)
# No index is in this order, so PostgreSQL reads the node's few rooms rather than walk the world's vacant ones.
_VACANT_HERE = _VACANT.where(rooms.c.lease == _ME).order_by(None).order_by(rooms.c.number + 0)
_VACANT_IN_REGION = _VACANT.where(rooms.c.region == _REGION)
_FREE = (
    select(rooms.c.number)
    .where(IS_FREE, _OF_WORLD, or_(rooms.c.release == bindparam("release"), ~_AWAITS_RETURN))
    .order_by(rooms.c.number)
    .limit(1)
)
_HIGHEST = select(func.max(rooms.c.number)).where(_OF_WORLD, rooms.c.number < FIRST_PRIVATE)
_LEAST_LOADED = (
    select(leases.c.id, leases.c.name)
    .where(leases.c.engine == bindparam("engine"), _TAKES_PLAYERS)
    .order_by(leases.c.region != _REGION, leases.c.load, leases.c.id != _ME, leases.c.name)
    .limit(1)
)
_ANY_NEAR = select(exists().where(leases.c.engine == bindparam("engine"), or_(leases.c.id == _ME, _IS_NEAR)))


def release_of_room(connection: Connection, world: str, room: int) -> str | None:
    release: str | None = connection.scalar(_RELEASE, {"world": world, "room": room})
    return release


def is_renewing(connection: Connection, name: str, lease_s: float) -> bool:
    return bool(connection.scalar(select(exists().where(leases.c.name == name, leases.c.expires > NOW + lease_s / 2))))


def highest_public(connection: Connection, world: str) -> int:
    """Every public room up to it has a row."""
    return connection.scalar(_HIGHEST, {"world": world}) or 0


class Placement:
    """One player's, as one node sees it."""

    def __init__(self, connection: Connection, lease: int, info: NodeInfo, lease_s: float, join: Join) -> None:
        self._connection, self._lease, self._info, self._join = connection, lease, info, join
        self._given = {
            "me": lease,
            "circle": info.circle,
            "fresh_s": lease_s / 2,
            "world": join.world,
            "release": join.release,
            "engine": join.engine,
            "region": join.region or info.region,
        }

    def choose(self, last_room: int | None) -> Choice:
        """A player's own room is their last public one, or else the first. It has all that they have seen built.

        While it finishes an older release they play in another, and it stays their own.
        """
        join = self._join
        own = self._room(last_room if last_room and not is_private(last_room) else FIRST_PUBLIC)
        if join.room == NEW_PRIVATE:
            choice = self._open(FIRST_PRIVATE + secrets.randbelow(CODES)) if join.is_head else Refusal.OUTDATED
        else:
            choice = (self._wanted(join.room) if join.room else None) or self._any(own, last_room)
        is_finishing = join.is_head and own and own.release != join.release and (own.lease or own.awaits)
        return choice._replace(home=own.number) if is_finishing and isinstance(choice, Here) else choice

    def _any(self, own: Any, last_room: int | None) -> Choice:
        join = self._join
        is_returning = own and own.number == last_room and not join.room
        is_free = own and not (own.lease or own.awaits)
        if is_returning and own.release == join.release:
            if own.lease and own.takes and own.taken < own.capacity:
                return self._enter(own)
            if not own.lease and own.awaits:
                return self._open(own.number, is_resumed=True)
        if not join.is_head:
            return Refusal.OUTDATED
        if not (vacant := self._vacant()):
            return self._open(own.number if is_returning and is_free else None)
        # A room that has finished an older release comes before the later one that stood in for it.
        if is_free and own.release not in (None, join.release) and own.number < vacant.number and join.may_open:
            return self._open(own.number)
        return self._enter(vacant)

    def _wanted(self, number: int) -> Choice | None:
        """None if another public room will have to do."""
        room, join = self._room(number), self._join
        if not room and number > MAX_NAMED_ROOM:
            return Refusal.UNKNOWN_ROOM
        if not room or not (room.lease or room.awaits):
            return self._open(number) if join.is_head else Refusal.OUTDATED
        if room.lease and room.lease != self._lease and not room.near and not is_private(number):
            return None
        if room.release != join.release:
            return Refusal.OUTDATED
        if not room.lease:
            return self._open(number, is_resumed=True)
        if not room.takes:
            return Refusal.WAIT
        if room.taken >= room.capacity:
            return Refusal.FULL if is_private(number) else None
        return self._enter(room)

    def _room(self, number: int) -> Any:
        return self._connection.execute(_ROOM, self._given | {"room": number}).first()

    def _vacant(self) -> Any:
        join = self._join
        queries = [_VACANT_HERE] if join.hops or self._given["region"] == self._info.region else []
        if self._info.directed and join.hops < MAX_HOPS:  # A room may have opened since the last node looked.
            queries += [_VACANT_IN_REGION, _VACANT]
        elif not queries:
            queries = [_VACANT_HERE]
        return next(filter(None, (self._connection.execute(query, self._given).first() for query in queries)), None)

    def _enter(self, room: Any) -> Choice:
        return Here(room.number, True) if room.lease == self._lease else Elsewhere(room.name, room.number)

    def _open(self, number: int | None, *, is_resumed: bool = False) -> Choice:
        join, connection = self._join, self._connection
        if not (join.may_open or is_resumed):
            return Refusal.TOO_MANY
        # A node that was chosen to open any room chooses again, or it would open them all for a crowd that was sent
        # to it at once. It stops where the player would follow no further.
        stays = join.engine == self._info.engine and join.hops >= (1 if number else MAX_HOPS)
        node = connection.execute(_LEAST_LOADED, self._given | ({"circle": None} if stays else {})).first()
        if not (node := node or connection.execute(_LEAST_LOADED, self._given).first()):
            return Refusal.WAIT if connection.scalar(_ANY_NEAR, self._given) else Refusal.NO_NODE
        if node.id != self._lease:
            return Elsewhere(node.name, NEW_PRIVATE if join.room == NEW_PRIVATE else number)
        if number := number or connection.scalar(_FREE, self._given):
            return Here(number, False)
        number = highest_public(connection, join.world) + 1
        return Refusal.FULL if is_private(number) else Here(number, False)
