"""Taking and letting go of seats and rooms. Each step runs in a transaction that has locked the lease's row."""

from collections.abc import Collection

from sqlalchemy import Connection, Double, and_, bindparam, case, delete, exists, func, select, text, tuple_, update

from ...shared.room_codes import FIRST_PRIVATE, NEW_PRIVATE, is_private
from .answers import Join
from .backend import NOW, columns_of
from .directory import highest_public
from .schema import leases, records, rooms, seats

RESUME_S = 120  # For this long, a room whose node has gone keeps its release for the players who return.
BLANK_PRIVATE_DAYS = 7  # A private room that has saved nothing keeps its code this long. Any other keeps it for ever.
SWEEP_ROOMS = 100
DAY_S = 24 * 3600.0

_ME, _WORLD = bindparam("me", type_=leases.c.id.type), bindparam("of_world", type_=rooms.c.world.type)
_THE_ROOM = and_(rooms.c.world == _WORLD, rooms.c.number == bindparam("room"))
_HAS_RECORDS = exists().where(records.c.world == rooms.c.world, records.c.room == rooms.c.number)
_IN_ROOM = select(func.count()).where(seats.c.world == rooms.c.world, seats.c.room == rooms.c.number).scalar_subquery()

_SIT = text(f"INSERT INTO {columns_of(seats)} VALUES (:world, :key, :me, :room, false) ON CONFLICT DO NOTHING")
_WANT = update(seats).where(seats.c.world == _WORLD, seats.c.key == bindparam("player"), ~seats.c.wanted)
_WANT = _WANT.values(wanted=True)
_NUMBER = text("INSERT INTO rooms (world, number) VALUES (:world, :room) ON CONFLICT DO NOTHING")
_ENTER = update(rooms).where(_THE_ROOM).values(taken=rooms.c.taken + 1, capacity=bindparam("seats"))
_CLAIM = _ENTER.where(rooms.c.lease.is_(None)).values(
    lease=_ME,
    release=bindparam("its_release"),
    engine=bindparam("its_engine"),
    region=bindparam("its_region"),
    resumes_until=None,
    kept_until=None,
)
_LEAVE = delete(seats).where(seats.c.world == _WORLD, seats.c.key.in_(bindparam("keys")), seats.c.lease == _ME)
_LEFT = and_(rooms.c.world == _WORLD, rooms.c.number.in_(bindparam("numbers")), rooms.c.lease == _ME)
_RECOUNT = update(rooms).where(_LEFT).values(taken=_IN_ROOM)
FREE = update(rooms).values(
    lease=None,
    taken=0,
    resumes_until=NOW + bindparam("resume_s", type_=Double),
    kept_until=case((and_(rooms.c.number >= FIRST_PRIVATE, ~_HAS_RECORDS), NOW + BLANK_PRIVATE_DAYS * DAY_S)),
)
_FREE_EMPTY, _FREE_ALL = FREE.where(_LEFT, rooms.c.taken == 0), FREE.where(rooms.c.lease == _ME)
_ABANDONED = (
    select(rooms.c.world, rooms.c.number)
    .where(rooms.c.kept_until < NOW, ~_HAS_RECORDS)
    .limit(SWEEP_ROOMS)
    .with_for_update(skip_locked=True)
)


def sit(connection: Connection, lease: int, join: Join, room: int) -> bool:
    """False if another lease has the player."""
    return bool(connection.execute(_SIT, {"world": join.world, "key": join.key, "me": lease, "room": room}).rowcount)


def want(connection: Connection, join: Join) -> None:
    connection.execute(_WANT, {"of_world": join.world, "player": join.key})


def enter(connection: Connection, join: Join, room: int) -> None:
    connection.execute(_ENTER, {"of_world": join.world, "room": room, "seats": join.capacity})


def claim(connection: Connection, lease: int, region: str, join: Join, room: int) -> bool:
    """Opens a room with one seat taken. False if another lease was quicker, or a new code is an old room's."""
    if not is_private(room):
        for number in range(highest_public(connection, join.world) + 1, room + 1):
            connection.execute(_NUMBER, {"world": join.world, "room": number})
    elif join.room == NEW_PRIVATE and not connection.execute(_NUMBER, {"world": join.world, "room": room}).rowcount:
        return False
    its = {"its_release": join.release, "its_engine": join.engine, "its_region": region, "seats": join.capacity}
    return bool(connection.execute(_CLAIM, {"me": lease, "of_world": join.world, "room": room, **its}).rowcount)


def release(
    connection: Connection, lease: int, world: str, keys: Collection[str], numbers: Collection[int], *, resumes: bool
) -> None:
    """Lets go of players, and of whichever of their rooms that leaves empty."""
    ours = {"me": lease, "of_world": world, "numbers": sorted(numbers)}
    connection.execute(_LEAVE, {"me": lease, "of_world": world, "keys": sorted(keys)})
    connection.execute(_RECOUNT, ours)
    connection.execute(_FREE_EMPTY, ours | {"resume_s": RESUME_S if resumes else None})


def end(connection: Connection, lease: int, *, resumes: bool) -> None:
    """Fences a lease, and frees all that it held."""
    connection.execute(delete(leases).where(leases.c.id == lease))
    connection.execute(delete(seats).where(seats.c.lease == lease))
    connection.execute(_FREE_ALL, {"me": lease, "resume_s": RESUME_S if resumes else None})


def sweep(connection: Connection) -> None:
    if abandoned := connection.execute(_ABANDONED).all():
        connection.execute(delete(rooms).where(tuple_(rooms.c.world, rooms.c.number).in_(abandoned)))
