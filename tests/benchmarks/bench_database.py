"""The database's calls with up to 100,000 players in 12,500 rooms on 125 nodes, beside a bare update of one row.

The server and its one client share this machine, and every commit is flushed to disk. `node ms` and `server ms` are
CPU time for a call.
"""

import os
import secrets
import tempfile
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path

import psutil
from report import show
from services import Postgres
from sqlalchemy import text

from wayfare.server.storage import Database, Elsewhere, Join, NodeInfo, Seat, schema
from wayfare.shared.room.saves import ChangeSet, SavedPlayer
from wayfare.shared.wire.messages import MAX_HOPS

NODES, ROOMS_EACH, SEATS = 125, 100, 8
BELONGINGS_BYTES = 200
CALLS = 200
LEASE_S = 3600  # The other nodes are only rows, and never renew.


def run(options):
    with Postgres(fsync=True) as postgres:
        for name, url, nodes in (
            ("PostgreSQL", postgres.new_database(), NODES // 10),
            ("PostgreSQL", postgres.new_database(), NODES),
            ("SQLite", None, NODES // 10),
        ):
            with (
                tempfile.TemporaryDirectory() as data,
                closing(Database(Path(data), url=url, lease_s=LEASE_S)) as saves,
            ):
                fill(saves, nodes)
                measure_calls(f"{name}, {nodes * ROOMS_EACH * SEATS:,}", saves, url is not None)


def fill(database, nodes):
    """Every other room has a free seat."""
    backend, rooms, seats, players = database.backend, [], [], []
    for node in range(nodes):
        lease = database.lease(NodeInfo(f"node {node}", "engine", f"region {node % 4}", True, True))
        for number in range(node * ROOMS_EACH + 1, (node + 1) * ROOMS_EACH + 1):
            its = ("release", "engine", lease.info.region, None, None)
            rooms.append(("world", number, lease.id, SEATS, SEATS + number % 2, *its))
            for _ in range(SEATS):
                seats.append(("world", key := secrets.token_hex(32), lease.id, number, False))
                players.append(("world", key, "yard", 1.0, 2.0, 3.0, 0.5, os.urandom(BELONGINGS_BYTES), number))
    with backend.session() as connection, backend.writing(connection):
        for table, rows in ((schema.rooms, rooms), (schema.seats, seats), (schema.players, players)):
            backend.put(connection, table, rows)
        connection.execute(text("ANALYZE"))


def measure_calls(name, database, has_server):
    lease = database.lease(NodeInfo("measured", "engine", "region 0", True, True))
    with database.backend.call() as connection:
        server = psutil.Process(connection.scalar(text("SELECT pg_backend_pid()"))) if has_server else None

    def measure(label, call, arguments):
        def clocks():
            return time.perf_counter(), time.thread_time(), sum(server.cpu_times()[:2]) if server else 0

        before = clocks()
        for each in arguments:
            call(each)
        wall, node, served = (1000 * (b - a) / len(arguments) for a, b in zip(before, clocks(), strict=True))
        bare.append(wall)
        figures = {"a second": 1000 / wall, "x bare": wall / bare[0], "node ms": node}
        show(f"{name}: {label}", figures | ({"server ms": served} if server else {}))

    def update(_):
        with database.backend.call() as connection, database.backend.writing(connection):
            connection.execute(text("UPDATE leases SET load = load + 1 WHERE name = 'measured'"))

    def send_away(key):
        assert isinstance(lease.join(Join("world", key, "release", "engine", SEATS)), Elsewhere)

    def seat(key):
        assert isinstance(lease.join(Join("world", key, "next", "engine", SEATS, hops=MAX_HOPS)), Seat)

    def moved(count):
        some = cycle(keys)
        return [
            ChangeSet(
                {
                    key: SavedPlayer(key, "yard", (n / 7, 2.0, n / 3), 0.25, os.urandom(BELONGINGS_BYTES))
                    for key, _ in zip(some, range(count), strict=False)
                }
            )
            for n in range(CALLS // 4)
        ]

    bare, keys = [], [secrets.token_hex(32) for _ in range(ROOMS_EACH * SEATS)]
    measure("bare update", update, range(CALLS))
    measure("join, sent to another node", send_away, keys[:CALLS])
    measure("join, seated here", seat, keys)
    measure("renewal", lambda _: lease.renew(), range(CALLS))
    for count in (SEATS, 256, len(keys)):
        measure(f"commit of {count} players", lambda changes: lease.commit("world", changes), moved(count))
    measure("commit of one who leaves", lambda key: lease.commit("world", ChangeSet(released={key})), keys[:CALLS])
