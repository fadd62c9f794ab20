"""SQLite: one file that processes share, with one writer at a time and every commit on disk."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection, NullPool, QueuePool, Table, create_engine

from .backend import Backend, columns_of, replacing

BUSY_S = 3
PATIENT_BUSY_S = 120


class Sqlite(Backend):
    def __init__(self, path: Path, remedy: str, name: str = "") -> None:
        self.path, self.name, self.remedy = path, name or str(path), remedy
        make = partial(create_engine, "sqlite://", hide_parameters=True)
        self.engine = make(creator=partial(self._connect, BUSY_S), poolclass=QueuePool)
        self.patient = make(creator=partial(self._connect, PATIENT_BUSY_S), poolclass=NullPool)

    def create(self) -> None:
        """The file is for its owner's eyes only."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
            # Two processes that switch to the log at once do not wait their turn: one fails.
            with FileLock(f"{self.path}.lock"), self.session() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        except OSError as error:
            raise self.refusal(error.strerror) from None

    def writing(self, connection: Connection) -> AbstractContextManager[object]:
        return _transaction(connection, "BEGIN IMMEDIATE")

    def reading(self, connection: Connection) -> AbstractContextManager[object]:
        return _transaction(connection, "BEGIN")

    def alone(self, connection: Connection) -> AbstractContextManager[object]:
        return self.writing(connection)

    def _put(self, connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        values = ",".join([f"({','.join('?' * len(table.c))})"] * len(rows))
        statement = f"INSERT INTO {columns_of(table)} VALUES {values} {replacing(table)}"
        connection.exec_driver_sql(statement, tuple(chain.from_iterable(rows)))

    def _connect(self, busy_s: float) -> sqlite3.Connection:
        # The driver's own transactions would leave a migration's DDL outside.
        connection = sqlite3.connect(self.path, busy_s, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA synchronous=FULL")
        return connection


@contextmanager
def _transaction(connection: Connection, begin: str) -> Iterator[None]:
    with connection.begin():
        connection.exec_driver_sql(begin)
        yield
