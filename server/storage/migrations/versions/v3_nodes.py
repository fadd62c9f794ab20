"""Several nodes: leases, seats and the directory of rooms. Records go by room, and each sanction is a row."""

import json
from hashlib import sha256

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, String, text

from wayfare.shared.room.upgrading import renew_belongings, split_room

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("players", Column("room", BigInteger))
    _split_sanctions()
    _number_records()
    _renew_players()
    _create_directory()


def _renew_players() -> None:
    database = op.get_bind()
    found = database.execute(text("SELECT world, key, belongings FROM players WHERE belongings IS NOT NULL"))
    if rows := [{"world": world, "key": key, "new": renew_belongings(old)} for world, key, old in found]:
        database.execute(text("UPDATE players SET belongings = :new WHERE world = :world AND key = :key"), rows)


def _split_sanctions() -> None:
    sanctions = op.create_table(
        "sanctions",
        *(Column(name, String, primary_key=True) for name in ("world", "kind", "device")),
        Column("name", String, nullable=False),
        Column("serial", BigInteger, nullable=False),
    )
    worlds = op.create_table(
        "worlds", Column("name", String, primary_key=True), Column("sanctioned", BigInteger, nullable=False)
    )
    for world, data in op.get_bind().execute(text("SELECT world, data FROM records WHERE name = 'sanctions'")).all():
        rows = [
            {"world": world, "kind": kind, "device": device, "name": name}
            for kind, table in zip(("muted", "banned"), json.loads(data), strict=True)
            for device, name in table.items()
        ]
        op.bulk_insert(sanctions, [row | {"serial": serial} for serial, row in enumerate(rows, 1)])
        op.bulk_insert(worlds, [{"name": world, "sanctioned": len(rows)}])


def _number_records() -> None:
    numbered = op.create_table(
        "numbered",
        Column("world", String, primary_key=True),
        Column("room", BigInteger, primary_key=True),
        Column("id", LargeBinary, primary_key=True),
        *(Column(name, LargeBinary, nullable=False) for name in ("name", "data")),
    )
    for world, whole, data in op.get_bind().execute(text("SELECT * FROM records WHERE name <> 'sanctions'")):
        room, records = split_room(whole, data)
        rows = [
            {
                "world": world,
                "room": room,
                "id": sha256(name.encode()).digest()[:16],
                "name": name.encode(),
                "data": part,
            }
            for name, part in records.items()
        ]
        op.bulk_insert(numbered, rows)
    op.drop_table("records")
    op.rename_table("numbered", "records")


def _create_directory() -> None:
    op.create_table(
        "rooms",
        Column("world", String, primary_key=True),
        Column("number", BigInteger, primary_key=True),
        Column("lease", BigInteger),
        Column("taken", Integer, nullable=False, server_default="0"),
        Column("capacity", Integer),
        *(Column(name, String) for name in ("release", "engine", "region")),
        *(Column(name, Double) for name in ("resumes_until", "kept_until")),
    )
    vacant, free = text("taken > 0 AND taken < capacity AND number < 1000000"), text("taken = 0 AND number < 1000000")
    op.create_index("rooms_held", "rooms", ["lease"])
    op.create_index("rooms_kept", "rooms", ["kept_until"])
    op.create_index(
        "rooms_vacant", "rooms", ["world", "release", "region", "number"], sqlite_where=vacant, postgresql_where=vacant
    )
    op.create_index("rooms_free", "rooms", ["world", "number"], sqlite_where=free, postgresql_where=free)
    op.create_table(
        "leases",
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("name", String, nullable=False, unique=True),
        *(Column(name, String, nullable=False) for name in ("engine", "region")),
        Column("circle", String),
        *(Column(name, Boolean, nullable=False) for name in ("resumes", "draining")),
        Column("load", Integer, nullable=False),
        *(Column(name, Double, nullable=False) for name in ("expires", "steady_since")),
    )
    op.create_table(
        "seats",
        *(Column(name, String, primary_key=True) for name in ("world", "key")),
        *(Column(name, BigInteger, nullable=False) for name in ("lease", "room")),
        Column("wanted", Boolean, nullable=False),
    )
    op.create_index("seats_held", "seats", ["lease", "wanted"])
    op.create_index("seats_in_room", "seats", ["world", "room"])
