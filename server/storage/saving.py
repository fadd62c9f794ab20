"""Saves as rows: players, rooms' records and sanctions."""

from collections.abc import Mapping
from hashlib import sha256

from sqlalchemy import Connection, bindparam, delete, select, text

from ...shared.room.saves import MAX_SANCTIONS, SanctionKind, SanctionTables, SavedPlayer
from .backend import BATCH_ROWS, Backend
from .schema import players, records, sanctions

ID_BYTES = 16

_PLAYER = select(players).where(players.c.world == bindparam("world"), players.c.key == bindparam("key"))
_OF_ROOM = (records.c.world == bindparam("world"), records.c.room == bindparam("room"))
_RECORDS = select(records.c.name, records.c.data).where(*_OF_ROOM)
_ERASE = delete(records).where(*_OF_ROOM, records.c.id.in_(bindparam("ids")))
_SANCTIONS = select(sanctions).filter_by(world=bindparam("world")).order_by(sanctions.c.serial)
_COUNT = text(
    "INSERT INTO worlds (name, sanctioned) VALUES (:world, :more) "
    "ON CONFLICT (name) DO UPDATE SET sanctioned = worlds.sanctioned + :more RETURNING sanctioned"
)


def load_player(connection: Connection, world: str, key: str) -> SavedPlayer | None:
    if not (row := connection.execute(_PLAYER, {"world": world, "key": key}).first()):
        return None
    return SavedPlayer(key, row.place, (row.x, row.y, row.z), row.facing, row.belongings or b"")


def load_records(connection: Connection, world: str, room: int) -> dict[str, bytes]:
    rows = connection.execute(_RECORDS, {"world": world, "room": room}).all()
    return {name.decode(errors="surrogatepass"): data for name, data in rows}


def store_records(backend: Backend, connection: Connection, world: str, rooms: Mapping[int, dict[str, bytes]]) -> None:
    rows = []
    for room, changes in rooms.items():
        erased = []
        for name_text, data in changes.items():
            name = name_text.encode(errors="surrogatepass")
            digest = sha256(name).digest()[:ID_BYTES]
            if data:
                rows.append((world, room, digest, name, data))
            else:
                erased.append(digest)
        for start in range(0, len(erased), BATCH_ROWS):
            connection.execute(_ERASE, {"world": world, "room": room, "ids": erased[start : start + BATCH_ROWS]})
    backend.put(connection, records, rows)


def load_sanctions(connection: Connection, world: str) -> SanctionTables:
    tables: SanctionTables = {"muted": {}, "banned": {}}
    for row in connection.execute(_SANCTIONS, {"world": world}):
        tables[row.kind][row.device] = row.name
    return tables


def store_sanctions(
    backend: Backend, connection: Connection, world: str, changes: Mapping[tuple[SanctionKind, str], str | None]
) -> None:
    """The world's count comes first: it is the lock that puts nodes' changes in one order."""
    first = connection.execute(_COUNT, {"world": world, "more": len(changes)}).scalar_one() - len(changes) + 1
    imposed = [(world, *whom, name, n) for n, (whom, name) in enumerate(changes.items(), first) if name is not None]
    backend.put(connection, sanctions, imposed)
    for kind in sorted({kind for kind, _ in changes}):
        of_kind = (sanctions.c.world == world, sanctions.c.kind == kind)
        lifted = [device for (each, device), name in changes.items() if each == kind and name is None]
        connection.execute(delete(sanctions).where(*of_kind, sanctions.c.device.in_(lifted)))
        newest = select(sanctions.c.serial).where(*of_kind).order_by(sanctions.c.serial.desc()).correlate(None)
        too_old = newest.offset(MAX_SANCTIONS).limit(1).scalar_subquery()
        connection.execute(delete(sanctions).where(*of_kind, sanctions.c.serial <= too_old))
