"""Alembic's scripts, and the one way to run them."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect

from ...errors import UserError
from ..backend import Backend
from ..schema import REVISION, metadata

KNOWN = ("1", "2", REVISION)
_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def revision_of(backend: Backend, connection: Connection, *, or_extended: bool = False) -> str | None:
    """None for a database that Wayfare has never written. With `or_extended`, one that has only been added to since
    counts as up to date."""
    if not inspect(connection).has_table(_VERSION.name):
        return None
    revision: str | None = connection.scalar(_VERSION.select())
    if not revision or revision in KNOWN:
        return revision
    if or_extended and revision.partition(".")[0] == REVISION.partition(".")[0]:
        return REVISION
    raise UserError(f"{backend.name}: a newer Wayfare wrote it, or another program. Upgrade, or {backend.remedy}.")


def migrate(backend: Backend, revision: str = REVISION) -> None:
    """Whole or not at all. Of nodes that start together, one does it and the others wait."""
    with backend.session() as connection:
        with backend.reading(connection):
            if revision_of(backend, connection, or_extended=True) == revision:
                return
        with backend.alone(connection):
            if revision == REVISION and not inspect(connection).has_table(_VERSION.name):
                _create(connection)
            elif revision_of(backend, connection, or_extended=True) != revision:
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
