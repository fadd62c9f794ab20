"""A real database of either kind with nodes on it, whose time passes when a test says so."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier

import pytest
from sqlalchemy import text
from sqlalchemy.exc import SQLAlchemyError

from wayfare.server.storage import Database, Join, NodeInfo, Unavailable
from wayfare.shared.room.saves import ChangeSet, SavedPlayer

LEASE = 40.0  # So long that none runs out on a slow machine.


class Site:
    def __init__(self, folder, url):
        self.folder, self.url, self._databases = folder, url, []

    def open(self, lease_s=LEASE):
        self._databases.append(database := Database(self.folder, url=self.url, lease_s=lease_s))
        return database

    @property
    def database(self):
        return self._databases[0] if self._databases else self.open()

    def node(self, name, engine="e1", region="", **info):
        return self.database.lease(NodeInfo(name, engine, region, **({"directed": True, "resumes": True} | info)))

    def sql(self, statement):
        with self.database.backend.session() as connection, connection.begin():
            result = connection.execute(text(statement))
            return [tuple(row) for row in result] if result.returns_rows else None

    def skip(self, seconds):
        self.sql(f"UPDATE leases SET expires = expires - {seconds}, steady_since = steady_since - {seconds}")
        self.sql(f"UPDATE rooms SET resumes_until = resumes_until - {seconds}, kept_until = kept_until - {seconds}")

    def wait(self, seconds, *living):
        """Only these nodes renew meanwhile."""
        for _ in range(round(4 * seconds / LEASE)):
            self.skip(LEASE / 4)
            for lease in living:
                lease.renew()

    def close(self):
        for database in self._databases:
            database.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    yield (site := Site(tmp_path / "new 100% folder?", url))
    site.close()


def ask(key, **more):
    return Join(**({"world": "meadow", "key": key, "release": "r1", "engine": "e1", "capacity": 2} | more))


def carrying(key, belongings):
    return SavedPlayer(key, "yard", (1.0, 2.0, 3.0), 0.5, belongings)


def saves(*players, leaving=(), **more):
    return ChangeSet({player.key: player for player in players}, released=set(leaving), **more)


def together(*calls):
    """Makes the calls at once, each on a thread and so on a connection of its own."""
    start = Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(lambda call: (start.wait(), call())[1], calls))


def insist(call, *arguments):
    """As a node does when the database does not answer."""
    for _ in range(20):
        try:
            return call(*arguments)
        except Unavailable as error:
            last = error
    raise last


@contextmanager
def answer_lost(database):
    """The next transaction is committed, and its caller is told that it failed."""
    writing = database.backend.writing

    @contextmanager
    def unanswered(connection):
        with writing(connection):
            yield
        raise SQLAlchemyError("the connection was cut")

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(database.backend, "writing", unanswered)
        yield
