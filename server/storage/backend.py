"""All that differs between SQLite and PostgreSQL is behind `Backend`. No message of one holds a password."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from sqlalchemy import Connection, Double, Engine, LargeBinary, Table
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from ..errors import UserError
from .answers import Unavailable

BATCH_ROWS = 512
BATCH_BYTES = 4 * 2**20


class Now(FunctionElement[float]):
    """The database's clock. No node's own clock ever decides who holds a room."""

    type = Double()
    inherit_cache = True


@compiles(Now)
def _now(_: Now, compiler: SQLCompiler, **__: object) -> str:
    if compiler.dialect.name == "sqlite":
        return "((julianday('now') - 2440587.5) * 86400.0)"
    return "date_part('epoch', statement_timestamp())"


NOW = Now()


class Backend(ABC):
    name: str  # For messages.
    remedy: str  # To end a sentence.
    engine: Engine  # For nodes, whose every wait is short.
    patient: Engine  # For migrations and backups.

    def create(self) -> None:  # noqa: B027
        """Makes an empty database if there is none, and if that is ours to do."""

    @abstractmethod
    def writing(self, connection: Connection) -> AbstractContextManager[object]:
        """A transaction that is on disk when it ends."""

    @abstractmethod
    def reading(self, connection: Connection) -> AbstractContextManager[object]:
        """A transaction that sees one moment, and holds up no writer."""

    @abstractmethod
    def alone(self, connection: Connection) -> AbstractContextManager[object]:
        """A transaction that no other of this kind runs beside."""

    @abstractmethod
    def _put(self, connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None: ...

    def put(self, connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Inserts or replaces whole rows, many in a statement: each statement takes the GIL from the tick."""
        blobs = [index for index, column in enumerate(table.c) if isinstance(column.type, LargeBinary)]
        start = size = 0
        for end, row in enumerate(rows, 1):
            for index in blobs:
                size += len(row[index] or b"")
            if size >= BATCH_BYTES or end - start == BATCH_ROWS or end == len(rows):
                self._put(connection, table, rows[start:end])
                start, size = end, 0

    @contextmanager
    def call(self) -> Iterator[Connection]:
        """A connection for a running node."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except SQLAlchemyError as error:
            raise Unavailable(f"{self.name}: {_cause(error)}") from None

    @contextmanager
    def session(self) -> Iterator[Connection]:
        """A connection for a command, which a failure ends."""
        try:
            with self.patient.connect() as connection:
                yield connection
        except SQLAlchemyError as error:
            if isinstance(error, DBAPIError) and not isinstance(error.orig, self.patient.dialect.loaded_dbapi.Error):
                raise  # It is another database's, whose session this one is inside.
            raise self.refusal(_cause(error)) from None

    def refusal(self, cause: str | None) -> UserError:
        return UserError(f"{self.name}: this database cannot be used ({cause}). Mend that, or {self.remedy}.")

    def close(self) -> None:
        self.engine.dispose()


@cache
def columns_of(table: Table) -> str:
    """What an INSERT is into. It names the columns, since a newer engine may have added some."""
    names = ", ".join(f'"{column.name}"' for column in table.c)
    return f"{table.name} ({names})"


@cache
def replacing(table: Table) -> str:
    """The end of an INSERT that replaces what is there. Both databases spell it alike."""
    keys = ", ".join(f'"{column.name}"' for column in table.primary_key)
    others = ", ".join(f'"{column.name}" = excluded."{column.name}"' for column in table.c if not column.primary_key)
    return f"ON CONFLICT ({keys}) DO UPDATE SET {others}"


def _cause(error: SQLAlchemyError) -> str:
    """Its first line: later ones quote statements and rows."""
    return " ".join(str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0].split())
