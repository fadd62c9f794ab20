"""A backup is one moment of a database, as a SQLite file whichever kind it came from.

It keeps the revision of its source, which is only read, and the usual migrations bring it up to date when it is
restored. Both ways, all of it arrives or nothing does.
"""

import sqlite3
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, MetaData, Table, exists, select

from ..errors import UserError
from . import schema
from .backend import BATCH_ROWS, NOW, Backend
from .holding import FREE
from .migrations import migrate, revision_of
from .sqlite import Sqlite

LASTING = ("players", "records", "rooms", "sanctions", "worlds")  # Leases and seats end with their nodes.


def back_up(source: Backend, path: Path, *, replace: bool) -> Counter[str]:
    """Returns how many rows of each table it holds."""
    if isinstance(source, Sqlite):
        if not source.path.is_file():
            raise _no_saves(source)
        if path.exists() and path.samefile(source.path):
            raise UserError(f"{path}: that is the database itself. Name another file.")
    _require_writable(path, replace)
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".wayfare-backup-") as folder:
            draft = Sqlite(Path(folder) / "draft", "name another file", name=str(path))
            draft.path.touch(mode=0o600)
            with source.session() as reader, source.reading(reader):
                if not (revision := revision_of(source, reader)):
                    raise _no_saves(source)
                migrate(draft, revision)
                with draft.session() as writer, draft.writing(writer):
                    (then := MetaData()).reflect(writer, only=lambda name, _: name in LASTING)
                    counts = _copy(then.sorted_tables, reader, draft, writer)
            _require_writable(path, replace)
            draft.path.replace(path)
    except OSError as error:
        raise UserError(f"{path}: it cannot be written ({error.strerror}). Name another file.") from None
    return counts


def restore(path: Path, target: Backend) -> Counter[str]:
    """Into a database that holds no saves and has no node running."""
    with TemporaryDirectory(prefix="wayfare-restore-") as folder:
        source = _open_copy(path, Path(folder) / "copy")
        target.create()
        migrate(target)
        tables = [schema.metadata.tables[name] for name in LASTING]
        with source.session() as reader, target.session() as writer, target.alone(writer):
            if writer.scalar(select(exists().where(schema.leases.c.expires > NOW))):
                raise UserError(f"{target.name}: a node is running on it. Stop the nodes, and restore again.")
            if any(writer.scalar(select(exists(table.select()))) for table in tables):
                raise UserError(
                    f"{target.name}: it holds saves, and they were left as they are. "
                    f"To restore, {target.remedy}, one that is new or empty."
                )
            counts = _copy(tables, reader, target, writer)
            writer.execute(FREE, {"resume_s": None})
    return counts


def _copy(tables: list[Table], reader: Connection, target: Backend, writer: Connection) -> Counter[str]:
    counts = Counter[str]()
    for table in tables:
        for rows in reader.execute(table.select().execution_options(yield_per=BATCH_ROWS)).partitions():
            target.put(writer, table, [tuple(row) for row in rows])
            counts[table.name] += len(rows)
    return counts


def _open_copy(path: Path, copy: Path) -> Sqlite:
    """Up to date. The backup itself is never written."""
    source = Sqlite(copy, "name another file", name=str(path))
    if not path.is_file():
        raise UserError(f"{path}: there is no such file. Name one that `wayfare backup` wrote.")
    with suppress(sqlite3.Error):
        original = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
        with closing(original), closing(sqlite3.connect(copy)) as duplicate:
            original.backup(duplicate)
            is_whole = duplicate.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            # SQLite reads a last page that is cut short as if it ended in zeros.
            is_whole &= path.stat().st_size % duplicate.execute("PRAGMA page_size").fetchone()[0] == 0
        with source.session() as connection:
            revision = is_whole and revision_of(source, connection)
        if revision:
            migrate(source)
            return source
    raise UserError(f"{path}: it is damaged, unreadable or no backup. Name a file that `wayfare backup` wrote.")


def _require_writable(path: Path, replace: bool) -> None:
    if path.exists() and not (replace and path.is_file()):
        raise UserError(f"{path}: it exists already. Name a new file, or replace an old backup with --force.")


def _no_saves(source: Backend) -> UserError:
    return UserError(f"{source.name}: there are no saves here. Give the --data or --database that the nodes have.")
