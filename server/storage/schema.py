"""The tables as they are now. A change here needs a migration in `migrations/versions`; a test compares the two.

Nodes of older engines share the database, and restart beside newer ones. So a migration should only add tables, indexes
and columns that may be left out of an INSERT, and its revision is then "3.1", "3.2" and so on: every node of revision 3
goes on using it. Any other migration takes the next whole number, which those nodes refuse.
"""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, String, Table, text

from ...shared.room_codes import FIRST_PRIVATE

REVISION = "3"

# An index of some rows serves only a query that has the same words.
IS_VACANT = text(f"taken > 0 AND taken < capacity AND number < {FIRST_PRIVATE}")
IS_FREE = text(f"taken = 0 AND number < {FIRST_PRIVATE}")

metadata = MetaData()

players = Table(
    "players",
    metadata,
    Column("world", String, primary_key=True),
    Column("key", String, primary_key=True),
    Column("place", String, nullable=False),
    Column("x", Double, nullable=False),
    Column("y", Double, nullable=False),
    Column("z", Double, nullable=False),
    Column("facing", Double, nullable=False),
    Column("belongings", LargeBinary),
    Column("room", BigInteger),  # The last that they were in.
)

records = Table(
    "records",
    metadata,
    Column("world", String, primary_key=True),
    Column("room", BigInteger, primary_key=True),
    Column("id", LargeBinary, primary_key=True),  # Of the name, which may be too long for an index,
    Column("name", LargeBinary, nullable=False),  # and may hold what a column of text cannot.
    Column("data", LargeBinary, nullable=False),
)

sanctions = Table(
    "sanctions",
    metadata,
    Column("world", String, primary_key=True),
    Column("kind", String, primary_key=True),
    Column("device", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("serial", BigInteger, nullable=False),  # Later ones are larger.
)

worlds = Table(
    "worlds",
    metadata,
    Column("name", String, primary_key=True),
    Column("sanctioned", BigInteger, nullable=False),  # How many changes its sanctions have seen.
)

rooms = Table(
    "rooms",
    metadata,
    Column("world", String, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("lease", BigInteger),  # It has one exactly while any seat is taken.
    Column("taken", Integer, nullable=False, server_default="0"),
    Column("capacity", Integer),
    Column("release", String),
    Column("engine", String),
    Column("region", String),
    Column("resumes_until", Double),  # Times are in seconds since 1970, by the database's clock.
    Column("kept_until", Double),  # Of a private room that nobody is in, and that has saved nothing.
    Index("rooms_held", "lease"),
    Index("rooms_kept", "kept_until"),
    Index("rooms_vacant", "world", "release", "region", "number", sqlite_where=IS_VACANT, postgresql_where=IS_VACANT),
    Index("rooms_free", "world", "number", sqlite_where=IS_FREE, postgresql_where=IS_FREE),
)

leases = Table(
    "leases",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("name", String, nullable=False, unique=True),
    Column("engine", String, nullable=False),
    Column("region", String, nullable=False),
    Column("circle", String),  # Its group, if players may be sent to it.
    Column("resumes", Boolean, nullable=False),
    Column("draining", Boolean, nullable=False),
    Column("load", Integer, nullable=False),  # In players.
    Column("expires", Double, nullable=False),
    Column("steady_since", Double, nullable=False),  # It has been renewed without a break from then on.
)

seats = Table(
    "seats",
    metadata,
    Column("world", String, primary_key=True),
    Column("key", String, primary_key=True),
    Column("lease", BigInteger, nullable=False),
    Column("room", BigInteger, nullable=False),
    Column("wanted", Boolean, nullable=False),
    Index("seats_held", "lease", "wanted"),
    Index("seats_in_room", "world", "room"),
)
