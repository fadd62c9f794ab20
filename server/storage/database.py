"""The database of a node, for all its worlds. Opening it brings it up to date. Every call blocks."""

import re
from pathlib import Path

from ..errors import UserError
from . import directory
from .answers import NodeInfo
from .backend import Backend
from .lease import Lease
from .migrations import migrate
from .sqlite import Sqlite

FILE_NAME = "wayfare.sqlite"
LEASE_S = 4.0
RENEW_S = 1.0


class Database:
    """Any thread may call it."""

    def __init__(self, data: Path, *, url: str | None = None, lease_s: float = LEASE_S) -> None:
        self.backend, self.lease_s = locate(data, url, lease_s), lease_s
        self.backend.create()
        migrate(self.backend)

    def lease(self, info: NodeInfo) -> Lease:
        """An earlier run of the same name is fenced at once."""
        return Lease(self.backend, info, self.lease_s)

    def is_renewing(self, name: str) -> bool:
        """Whether a run of that name has renewed in the last half of a lease's time."""
        with self.backend.call() as connection:
            return directory.is_renewing(connection, name, self.lease_s)

    def release_of_room(self, world: str, room: int) -> str | None:
        """While it runs, or waits for its players to return."""
        with self.backend.call() as connection:
            return directory.release_of_room(connection, world, room)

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
