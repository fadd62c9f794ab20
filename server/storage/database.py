"""The database of a node, for all its worlds. Opening it brings it up to date. Every call blocks."""

import re
from pathlib import Path

from ..errors import UserError
from . import directory
from .answers import NodeCard
from .backend import Backend
from .lease import Lease
from .migrations import migrate
from .sqlite import Sqlite

FILE_NAME = "wayfare.sqlite"
LEASE_S = 4.0
RENEW_S = 1.0


class Database:
    """Any thread may call it."""

    def __init__(self, data: Path, world: str = "", *, url: str | None = None, lease_s: float = LEASE_S) -> None:
        self.backend, self._lease_s = locate(data, url, lease_s), lease_s
        self.backend.create()
        migrate(self.backend)
        self._world = world

    # INTERIM, until the node is in.
    def load_player(self, key):  # type: ignore
        from . import saving

        with self.backend.call() as connection:
            return saving.load_player(connection, self._world, key)

    def load_records(self):  # type: ignore
        from . import saving

        with self.backend.call() as c:
            return {f"room {n}{k}": v for n in range(1, 9) for k, v in saving.load_records(c, self._world, n).items()}

    def commit(self, changes):  # type: ignore
        from . import saving, schema

        rows = [(self._world, p.key, p.place, *p.position, p.facing, p.belongings, 1) for p in changes.players.values()]
        with self.backend.call() as c, self.backend.writing(c):
            self.backend.put(c, schema.players, rows)
            saving.store_records(self.backend, c, self._world, changes.rooms)
            for name, data in changes.records.items():
                if found := re.fullmatch(r"room (\d+)(.*)", name):
                    saving.store_records(self.backend, c, self._world, {int(found[1]): {found[2]: data}})

    # END INTERIM

    def lease(self, card: NodeCard) -> Lease:
        """An earlier run of the same name is fenced at once."""
        return Lease(self.backend, card, self._lease_s)

    def release_of_room(self, world: str, room: int) -> str | None:
        """While it runs, or waits for its players to return."""
        with self.backend.call() as connection:
            return directory.release_of_room(connection, world, room)

    def has_node(self, engine: str) -> bool:
        with self.backend.call() as connection:
            return directory.has_node(connection, engine)

    def close(self) -> None:
        self.backend.close()


def locate(data: Path, url: str | None, lease_s: float = LEASE_S) -> Backend:
    """Opens nothing yet. With no URL it is a file in `data`."""
    if not url:
        return Sqlite(data / FILE_NAME, "name another folder with --data")
    if found := re.fullmatch(r"(?i:postgres(?:ql)?)(?:\+\w+)?://(.*)", url.strip()):
        from .postgres import Postgres

        return Postgres(found[1], idle_s=lease_s / 2)
    if (found := re.fullmatch(r"(?i:sqlite3?)(?:\+\w+)?:///(.+)", url.strip())) and found[1] != ":memory:":
        return Sqlite(Path(found[1]).expanduser().absolute(), "name another with --database")
    raise UserError(
        "--database: that is no URL of a database that Wayfare can use. "
        "Write postgresql://USER:PASSWORD@HOST:PORT/NAME, sqlite:///relative/file or sqlite:////absolute/file."
    )
