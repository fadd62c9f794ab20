"""Saves in a real SQLite file."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from wayfare.server.errors import UserError
from wayfare.server.rooms.saving import Saver
from wayfare.server.storage import Database
from wayfare.server.storage.database import FILE_NAME
from wayfare.server.storage.schema import metadata
from wayfare.shared.room.saves import ChangeSet, SavedPlayer

ADA = SavedPlayer("ada", "hall'; DROP TABLE players; --", (0.1, -2e-9, 99_999.123456789), 0.75)


def changes(*players):
    return ChangeSet({player.key: player for player in players})


def test_a_player_is_kept_exactly_and_for_one_world_only(tmp_path):
    folder = tmp_path / "new 100% folder?"
    with closing(Database(folder, "meadow")) as database:
        database.commit(changes(SavedPlayer("ada", "cellar", (0, 0, 0), 0)))
        database.commit(changes(ADA))
    with closing(Database(folder, "meadow")) as meadow, closing(Database(folder, "cave")) as cave:
        assert (meadow.load_player("ada"), meadow.load_player("bo"), cave.load_player("ada")) == (ADA, None, None)


def test_a_change_set_is_stored_whole_or_not_at_all(tmp_path):
    with closing(Database(tmp_path, "meadow")) as database:
        with pytest.raises(Exception, match="NOT NULL"):
            database.commit(changes(ADA, SavedPlayer("bo", None, (0, 0, 0), 0)))
        assert database.load_player("ada") is None


def test_the_migrations_lead_to_the_schema(tmp_path):
    Database(tmp_path, "meadow").close()
    with create_engine(f"sqlite:///{tmp_path / FILE_NAME}").connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_or_foreign_file_is_refused_and_left_as_it_was(tmp_path):
    path = tmp_path / FILE_NAME
    Database(tmp_path, "meadow").close()
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(UserError, match="newer Wayfare"):
        Database(tmp_path, "meadow")
    (tmp_path / "other").mkdir()
    (path := tmp_path / "other" / FILE_NAME).write_text("my shopping list" * 100)
    with pytest.raises(UserError, match=r"not a database.*--data"):
        Database(tmp_path / "other", "meadow")
    assert path.read_text() == "my shopping list" * 100


def test_changes_outlast_a_failing_database_and_are_stored_when_it_recovers(tmp_path, caplog):
    def rename(old, new):
        with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection:
            connection.execute(f"ALTER TABLE {old} RENAME TO {new}")

    async def play():
        saver, recalled = Saver(Database(tmp_path, "meadow")), asyncio.Queue()
        rename("players", "away")
        saver.save(changes(ADA))
        saver.recall("bo", recalled.put_nowait)
        saver.recall("ada", recalled.put_nowait)
        assert await recalled.get() == ADA  # Bo got no answer, rather than a fresh start.
        rename("away", "players")
        saver.save(ChangeSet())
        saver.close()

    asyncio.run(play())
    assert "Saving failed" in caplog.text
    with closing(Database(tmp_path, "meadow")) as database:
        assert database.load_player("ada") == ADA
