"""Reads a zip from anybody. Its directory is held to the limits before any entry is read, and nothing is extracted."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

MAX_ENTRIES = 200_000
MAX_ENTRY_BYTES = 256 * 2**20
MAX_TOTAL_BYTES = 8 * 2**30
MAX_RATIO = 1040  # No deflate stream expands by more than 1,032.
MAX_PATH_CHARACTERS = 512
MAX_DIRECTORY_BYTES = 64 * 2**20
PIECE_BYTES = 2**20

# zipfile inflates no further than it is asked to, but does not hold its other methods to that.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError)
_ENCRYPTED = 0x1


class ArchiveError(Exception):
    """A zip is damaged, or is past a limit."""


class Archive:
    """Names have forward slashes. Folders, and what macOS adds, are left out."""

    def __init__(self, zipped: zipfile.ZipFile) -> None:
        entries = zipped.infolist()
        require_within_limits([entry.file_size for entry in entries])
        self._zipped = zipped
        self.entries: dict[PurePosixPath, zipfile.ZipInfo] = {}
        for entry in entries:
            name = _name_of(entry)
            if entry.filename.endswith(("/", "\\")) or "__MACOSX" in name.parts:
                continue
            if self.entries.setdefault(name, entry) is not entry:
                raise ArchiveError(f"it holds {str(name)!r} twice")
            if entry.file_size > MAX_RATIO * entry.compress_size:
                raise ArchiveError(f"{str(name)!r} claims to expand more than {MAX_RATIO:,} times")

    def read(self, name: PurePosixPath) -> bytes:
        """Stops at the size that the directory declares, whatever follows."""
        if (entry := self.entries.get(name)) is None:
            raise ArchiveError(f"{str(name)!r} is missing")
        if entry.flag_bits & _ENCRYPTED or entry.compress_type not in _METHODS:
            raise ArchiveError(f"{str(name)!r} is encrypted, or compressed with something other than deflate")
        try:
            with self._zipped.open(entry) as file:
                return b"".join(iter(lambda: file.read(PIECE_BYTES), b""))
        except _DAMAGE as error:
            raise ArchiveError(f"{str(name)!r} is damaged") from error


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Raises ArchiveError, or OSError if the file cannot be opened."""
    with _BoundedFile(path) as file:
        try:
            zipped = zipfile.ZipFile(file)
        except _DAMAGE as error:
            raise ArchiveError("it is not a zip, or not the whole of one") from error
        with zipped:
            yield Archive(zipped)


def require_within_limits(sizes: list[int]) -> None:
    """Raises ArchiveError unless a zip may hold entries of these sizes."""
    for amount, limit, what in (
        (len(sizes), MAX_ENTRIES, "entries"),
        (max(sizes, default=0), MAX_ENTRY_BYTES, "bytes in one entry"),
        (sum(sizes), MAX_TOTAL_BYTES, "bytes in all"),
    ):
        if amount > limit:
            raise ArchiveError(f"it has {amount:,} {what}, and the limit is {limit:,}")


class _BoundedFile(io.FileIO):
    """zipfile reads and parses a whole directory before its entries can be counted. No other read is as long."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MAX_DIRECTORY_BYTES:
            raise ArchiveError(f"its directory has {size:,} bytes, and the limit is {MAX_DIRECTORY_BYTES:,}")
        return super().read(size)


def _name_of(entry: zipfile.ZipInfo) -> PurePosixPath:
    if len(entry.filename) > MAX_PATH_CHARACTERS:
        raise ArchiveError(f"a path has {len(entry.filename):,} characters, and the limit is {MAX_PATH_CHARACTERS}")
    path = PureWindowsPath(entry.filename)  # It knows both kinds of slash, and drives.
    if path.anchor or ".." in path.parts:
        raise ArchiveError(f"the path {entry.filename!r} leads out of it")
    return PurePosixPath(*path.parts)
