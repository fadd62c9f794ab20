"""What earlier builds made, in the user's cache folder. It is only ever a saving: any entry may be lost or damaged.

An entry is a file that holds a checksum and then its bytes. It appears whole, by a rename, so builds need no lock to
share the folder. When it outgrows its limit, the entries that were used longest ago are removed.
"""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

MAX_CACHE_BYTES = 4 * 2**30
BLOCK_BYTES = 4096  # What the smallest file takes.
SLACK = 1 / 8  # The part of the limit that is freed at once, and written before the folder is measured again.
TALLY = "written"  # Grows by a byte for each block that is written.
CHECKSUM_BYTES = 32


class Cache:
    def __init__(self) -> None:
        self._folder = Path(os.environ.get("WAYFARE_CACHE") or user_cache_path("wayfare")) / "worlds"

    def get(self, key: str) -> bytes | None:
        path = self._folder / key
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)
        data = stored[CHECKSUM_BYTES:]
        return data if stored[:CHECKSUM_BYTES] == _checksum(key, data) else None

    def put(self, key: str, data: bytes) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / TALLY).open("ab") as tally:
                tally.write(bytes(_blocks(CHECKSUM_BYTES + len(data))))
            # If this fails half way, what it leaves is trimmed like any entry.
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
                draft.writelines([_checksum(key, data), data])
            Path(draft.name).replace(self._folder / key)

    def trim(self) -> None:
        with suppress(OSError):
            if (self._folder / TALLY).stat().st_size * BLOCK_BYTES < SLACK * MAX_CACHE_BYTES:
                return
            (self._folder / TALLY).unlink()
            entries = []
            for path in self._folder.iterdir():
                with suppress(OSError):
                    entries.append((path.stat(), path))
            kept = 0
            for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
                kept += _blocks(status.st_size) * BLOCK_BYTES
                if kept > (1 - SLACK) * MAX_CACHE_BYTES:
                    with suppress(OSError):
                        path.unlink()


def _checksum(key: str, data: bytes) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(data)
    return checksum.digest()


def _blocks(size: int) -> int:
    return -(-size // BLOCK_BYTES)
