"""PostgreSQL. A node waits only so long for the server, and the server only so long for a node that has a lock."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Any

import msgspec
import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Dialect, LargeBinary, NullPool, Table, create_engine

from ..errors import UserError
from .backend import Backend, columns_of, replacing

CONNECT_S = 3
STATEMENT_S = 5
ANSWER_S = STATEMENT_S + 1  # A server that is frozen enforces no timeout of its own.
PATIENT_IDLE_S = 120
ALONE_LOCK = int.from_bytes(b"wayfare")
# A URL may say otherwise.
DEFAULTS = {"connect_timeout": CONNECT_S, "application_name": "wayfare", "keepalives_idle": 10}

SETTINGS = """
SELECT set_config('statement_timeout', %s, false), set_config('idle_in_transaction_session_timeout', %s, false),
    set_config('default_transaction_isolation', 'read committed', false),
    set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)
"""


class TimedConnection(psycopg.Connection[Any]):
    """Gives up on a server that has stopped answering, which libpq would wait for without end."""

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or ANSWER_S)
        except Exception:
            if self.info.transaction_status is not psycopg.pq.TransactionStatus.ACTIVE:
                raise
            self.close()
            raise psycopg.OperationalError(f"no answer in {ANSWER_S} s") from None


class Postgres(Backend):
    remedy = "name another with --database"

    def __init__(self, rest: str, idle_s: float) -> None:
        """`rest` is what follows a URL's `://`. A transaction that stalls for `idle_s` is ended by the server."""
        self._target: dict[str, Any] = DEFAULTS | _parse(rest) | {"client_encoding": "UTF8"}
        host, port, name = (self._target.get(part, "") for part in ("host", "port", "dbname"))
        self.name = f"postgresql://{host}{f':{port}' if port else ''}/{name}"
        make = partial(create_engine, "postgresql+psycopg://", hide_parameters=True, use_native_hstore=False)
        self.engine = make(creator=partial(self._connect, TimedConnection, STATEMENT_S, idle_s), pool_timeout=CONNECT_S)
        self.patient = make(creator=partial(self._connect, psycopg.Connection, 0, PATIENT_IDLE_S), poolclass=NullPool)

    def writing(self, connection: Connection) -> AbstractContextManager[object]:
        return connection.begin()

    def reading(self, connection: Connection) -> AbstractContextManager[object]:
        return _transaction(connection, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def alone(self, connection: Connection) -> AbstractContextManager[object]:
        return _transaction(connection, f"SELECT pg_advisory_xact_lock({ALONE_LOCK})")

    def _put(self, connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        # Not `executemany`: no timeout ends a session that is paused in the middle of its pipeline, locks and all.
        connection.exec_driver_sql(_from_json(table, connection.dialect), (msgspec.json.encode(rows).decode(),))

    def _connect(self, kind: type[psycopg.Connection[Any]], statement_s: float, idle_s: float) -> Any:
        connection = kind.connect(**self._target, autocommit=True)
        connection.execute(SETTINGS, [str(round(1000 * seconds)) for seconds in (statement_s, idle_s)])
        connection.autocommit = False
        return connection


def _parse(rest: str) -> dict[str, Any]:
    """As libpq does, but a password may hold a bare @. Its own complaints quote the URL, so none is passed on."""
    user, at, place = rest.rpartition("@")
    if not any(mark in user for mark in "/?"):
        try:
            return dict(conninfo_to_dict(f"postgresql://{user.replace('@', '%40')}{at}{place}"))
        except (psycopg.Error, UnicodeError):
            pass
    raise UserError(
        "--database: the URL cannot be read. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
        "and within a part write %2F for /, %3F for ?, %40 for @, %20 for a space and %25 for %."
    )


@cache
def _from_json(table: Table, dialect: Dialect) -> str:
    fields = ", ".join(
        f"decode(r ->> {i}, 'base64')"
        if isinstance(column.type, LargeBinary)
        else f"CAST(r ->> {i} AS {column.type.compile(dialect)})"
        for i, column in enumerate(table.c)
    )
    rows = f"SELECT {fields} FROM jsonb_array_elements(%s::jsonb) AS r"
    return f"INSERT INTO {columns_of(table)} {rows} {replacing(table)}"


@contextmanager
def _transaction(connection: Connection, first: str) -> Iterator[None]:
    with connection.begin():
        connection.exec_driver_sql(first)
        yield
