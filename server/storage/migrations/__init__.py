"""Alembic's scripts, and the one way to run them."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect

from ...errors import UserError
from ..backend import Backend
from ..schema import REVISION, metadata

KNOWN = [str(number) for number in range(1, int(REVISION) + 1)]
_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def revision_of(backend: Backend, connection: Connection) -> str | None:
    """None for a database that Wayfare has never written."""
    if not inspect(connection).has_table(_VERSION.name):
        return None
    revision: str | None = connection.scalar(_VERSION.select())
    if revision and revision not in KNOWN:
        raise UserError(f"{backend.name}: a newer Wayfare wrote it, or another program. Upgrade, or {backend.remedy}.")
    return revision


def migrate(backend: Backend, revision: str = REVISION) -> None:
    """Whole or not at all. Of nodes that start together, one does it and the others wait."""
    with backend.session() as connection:
        with backend.reading(connection):
            if revision_of(backend, connection) == revision:
                return
        with backend.alone(connection):
            if revision == REVISION and not inspect(connection).has_table(_VERSION.name):
                _create(connection)
            else:
                _upgrade(connection, revision)


def _create(connection: Connection) -> None:
    """A new database needs no history, and so no Alembic, which is slow to import."""
    metadata.create_all(connection, checkfirst=False)
    _VERSION.create(connection)
    connection.execute(_VERSION.insert().values(version_num=REVISION))


def _upgrade(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, revision)
