"""A bounded folder in the user's cache, which any number of processes and threads may share with no lock.

A file appears whole, by renaming a draft beside it. Nothing here raises when the disk refuses: an entry that
cannot be read is missing, and one that cannot be written is lost.
"""

import ntpath
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from .atomic_files import DRAFT_SUFFIX, draft_in, drafted

BLOCK_BYTES = 4096  # What the smallest file takes.
SLACK = 1 / 8  # The part of the limit that is freed at once, and written before the folder is measured again.
ABANDONED_S = 600  # A draft this old has no writer.
# Windows refuses to replace a file that anyone has open: another reader, an indexer or a virus scanner.
RETRY_AFTER_S = (0.01, 0.03, 0.1)


def extended(path: str) -> str:
    """The form of a Windows path that is not limited to 260 characters."""
    if path.startswith("\\\\?\\"):
        return path
    path = ntpath.abspath(path)  # Windows tidies no slash or dot in that form.
    return f"\\\\?\\UNC{path[1:]}" if path.startswith("\\\\") else f"\\\\?\\{path}"


class CacheFolder:
    def __init__(self, name: str, limit: int) -> None:
        path = Path(os.environ.get("WAYFARE_CACHE") or user_cache_path("wayfare")) / name
        self._path = Path(extended(str(path))) if sys.platform == "win32" else path.absolute()
        self._tally = self._path.with_suffix(".written")  # A byte for each block since the last trim, by any writer.
        self.lock_path = self._path.with_suffix(".lock")  # For those who would rather not make one entry twice.
        self._limit = limit

    def read(self, name: str, most: int = -1) -> bytes:
        """At most that many bytes, or none. It counts as a use."""
        path, data = self._path / name, b""
        with suppress(OSError):
            with path.open("rb") as file:
                data = file.read(most)
            os.utime(path)  # Systems do not keep times of access.
        return data

    def write(self, name: str, data: bytes, *, flush: bool = False) -> None:
        """Without `flush`, a power cut may leave it damaged."""
        with suppress(OSError):
            self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._make_space(_on_disk(len(data)))
            with drafted(draft_in(self._path), data, sync=flush) as draft:
                _replace(draft, self._path / name)

    def _make_space(self, size: int) -> None:
        written = 0
        with suppress(FileNotFoundError):
            written = self._tally.stat().st_size * BLOCK_BYTES
        is_due = not written or written + size > SLACK * self._limit
        with self._tally.open("wb" if is_due else "ab") as tally:
            tally.write(bytes(size // BLOCK_BYTES))
        if is_due:
            self._trim()

    def _trim(self) -> None:
        """Removes abandoned drafts, then the entries that were used longest ago."""
        entries, abandoned = [], time.time() - ABANDONED_S
        with suppress(OSError), os.scandir(self._path) as listing:
            for entry in listing:
                with suppress(OSError):
                    status = entry.stat()
                    if not entry.name.endswith(DRAFT_SUFFIX):
                        entries.append((status.st_mtime_ns, _on_disk(status.st_size), entry.name))
                    elif status.st_mtime < abandoned:
                        _remove(self._path / entry.name)
        excess = sum(size for _, size, _ in entries) - (1 - SLACK) * self._limit
        for _, size, name in sorted(entries):
            if excess <= 0:
                break
            if _remove(self._path / name):
                excess -= size


def _replace(draft: Path, path: Path) -> None:
    for pause in RETRY_AFTER_S:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def _remove(path: Path) -> bool:
    with suppress(OSError):
        path.unlink(missing_ok=True)
        return True
    return False


def _on_disk(size: int) -> int:
    return max(-(-size // BLOCK_BYTES), 1) * BLOCK_BYTES
