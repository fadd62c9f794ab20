"""Alembic's scripts, and the one way to run them."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from ...errors import UserError
from ..backend import Backend
from ..schema import REVISION

KNOWN = [str(number) for number in range(1, int(REVISION) + 1)]


def revision_of(backend: Backend, connection: Connection) -> str | None:
    """None for a database that Wayfare has never written."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision and revision not in KNOWN:
        raise UserError(f"{backend.name}: a newer Wayfare wrote it, or another program. Upgrade, or {backend.remedy}.")
    return revision


def migrate(backend: Backend, revision: str = REVISION) -> None:
    """Whole or not at all. Of nodes that start together, one does it and the others wait."""
    with backend.session() as connection:
        with backend.reading(connection):
            if revision_of(backend, connection) == revision:
                return
        from alembic import command
        from alembic.config import Config

        with backend.alone(connection):
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
            command.upgrade(config, revision)
