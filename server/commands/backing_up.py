"""Commands that copy the saves."""

from collections import Counter
from pathlib import Path

from ..data_folder import data_folder
from .options import DatabaseUrl


def backup(file: Path, /, *, data: Path | None = None, database: DatabaseUrl = None, force: bool = False) -> None:
    """Write the saves of every world to a file. Nodes may go on running.

    Parameters
    ----------
    file
        The backup to make.
    data
        The folder that holds the saves. By default, one in your user's data folder.
    database
        The URL of the database that holds them instead: postgresql://USER:PASSWORD@HOST/NAME.
    force
        Replace the file if it exists.
    """
    from ..storage.backup import back_up
    from ..storage.database import locate

    source = locate(data_folder(data), database)
    print(f"Wrote {file} from {source.name}: {_contents(back_up(source, file, replace=force))}")


def restore(file: Path, /, *, data: Path | None = None, database: DatabaseUrl = None) -> None:
    """Fill an empty database, of either kind, from a backup.

    Parameters
    ----------
    file
        What `wayfare backup` wrote.
    data
        The folder for the saves. By default, one in your user's data folder.
    database
        The URL of a database for them instead: postgresql://USER:PASSWORD@HOST/NAME.
    """
    from ..storage.backup import restore
    from ..storage.database import locate

    target = locate(data_folder(data), database)
    print(f"Restored {file} into {target.name}: {_contents(restore(file, target))}")


def _contents(counts: Counter[str]) -> str:
    return ", ".join(f"{table} {counts[table]:,}" for table in ("players", "rooms", "records", "sanctions"))
