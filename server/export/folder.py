"""A folder that a file host serves while it is rewritten. At every moment its pages name only whole files that exist.

A ledger lists the files that are ours. Each is entered before it is written and struck out after it is deleted, so an
interruption leaves no file unaccounted for, and no file of anybody else's is ever replaced or deleted.
"""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeAlias

import msgspec
from filelock import FileLock, Timeout

from ...web.runtime.files import StaticFile
from ..atomic_files import drafted
from ..errors import UserError

STATE_FOLDER = ".wayfare"  # The ledger, the lock and the file that is being written.
HOSTS_OWN = ("CNAME",)  # Like hidden files, it belongs to the host and says nothing of what a folder is for.

# No part is empty or only dots, so it cannot lead out of the folder.
Name: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A\.?[\w-][\w.-]*(/[\w-][\w.-]*)*\Z")]


class Ledger(msgspec.Struct):
    ours: set[Name] = set()
    exports: list[set[Name]] = []  # The immutable files of each, the newest first.


@dataclass(frozen=True, slots=True)
class Written:
    files: int  # Of this export, written or found in place.
    new: int
    new_bytes: int
    mended: int  # Of the new ones: they were there with other bytes.
    kept: int  # For earlier exports alone.
    removed: int


def write_site(
    out: Path, immutable: Mapping[str, bytes | StaticFile], pages: Mapping[str, StaticFile], keep: int
) -> Written:
    """Writes what is not there yet, then `pages` in their order, then deletes what none of `keep` earlier ones needs.

    Pages get no compressed siblings, so that each changes in one step.
    """
    bodies = {name + suffix: body for name, file in immutable.items() for suffix, body in _forms(file)}
    try:
        _claim(out)
        with FileLock(out / STATE_FOLDER / "lock", timeout=0):
            # Without this file, GitHub Pages would run the folder through Jekyll.
            return _write(out, bodies, {".nojekyll": b""} | {name: page.body for name, page in pages.items()}, keep)
    except Timeout as error:
        raise UserError(f"{out}: another export is writing here. Wait until it has finished.") from error
    except OSError as error:
        cause = f"{error.filename or out}: {error.strerror}"
        raise UserError(f"{cause}. Mend that and export again; an earlier export there still plays.") from error


def _forms(file: bytes | StaticFile) -> Iterable[tuple[str, bytes]]:
    return [("", file)] if isinstance(file, bytes) else [("", file.body), (".br", file.brotli), (".gz", file.gzip)]


def _claim(out: Path) -> None:
    if out.exists() and not (out / STATE_FOLDER).is_dir():
        if not out.is_dir():
            raise UserError(f"{out} is a file. Give a new or empty folder to export to.")
        if others := sorted(path.name for path in out.glob("[!.]*") if path.name not in HOSTS_OWN):
            raise UserError(f"{out} holds {others[0]} and is not an earlier export. Give a new or empty folder.")
    (out / STATE_FOLDER).mkdir(parents=True, exist_ok=True)


def _write(out: Path, immutable: Mapping[str, bytes], pages: Mapping[str, bytes], keep: int) -> Written:
    record = out / STATE_FOLDER / "ledger.json"
    ledger, wanted = _read_ledger(record), {**immutable, **pages}

    def save() -> None:
        _replace(out, record, msgspec.json.encode(ledger, order="deterministic"))

    due = [name for name, body in wanted.items() if not _holds(out / name, body)]
    present = {name for name in due if os.path.lexists(out / name)}
    if foreign := sorted(present - ledger.ours):
        raise UserError(f"{out / foreign[0]} was not written by an export, and is in the way of one. Move it away.")
    ledger.ours.update(due)
    save()
    for name in due:
        if name in immutable:
            _replace(out, out / name, immutable[name])
    ledger.exports = [set(immutable), *(names for names in ledger.exports if names != immutable.keys())]
    save()
    for name in due:
        if name in pages:
            _replace(out, out / name, pages[name])

    del ledger.exports[1 + keep :]
    unused = ledger.ours.difference(pages, *ledger.exports)
    for name in unused:
        (out / name).unlink(missing_ok=True)
    for folder in {(out / name).parent for name in unused}:
        with suppress(OSError):  # It is not empty.
            folder.rmdir()
    ledger.ours -= unused
    save()
    return Written(
        files=len(wanted),
        new=len(due),
        new_bytes=sum(len(wanted[name]) for name in due),
        mended=len(present & immutable.keys()),
        kept=len(ledger.ours - wanted.keys()),
        removed=len(unused),
    )


def _read_ledger(record: Path) -> Ledger:
    try:
        return msgspec.json.decode(record.read_bytes(), type=Ledger) if record.exists() else Ledger()
    except msgspec.DecodeError as error:
        raise UserError(f"{record} is damaged ({error}). Restore it, or export to a new folder.") from error


def _holds(path: Path, body: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(body) and path.read_bytes() == body


def _replace(out: Path, path: Path, body: bytes) -> None:
    with drafted(out / STATE_FOLDER / "draft", body) as draft:
        if path.exists() and not path.is_relative_to(draft.parent):
            # Hosts tell versions apart by whole seconds, and would answer 304 for one that is no later than the last.
            moment = max(time.time(), path.stat().st_mtime + 1)
            os.utime(draft, (moment, moment))
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(path)
