"""A store's objects as files, which any number of processes may share. What a head names outlasts a power cut."""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from ...shared.content.units import digest_of
from ..atomic_files import DRAFT_SUFFIX, draft_in, drafted
from .objects import NAMES, Listed, Objects, folder_of
from .worlds import StoreError

T = TypeVar("T")

DRAFTS = "wayfare-private/drafts"
LOCK = "wayfare-private/heads.lock"
LOCK_S = 10.0
ABANDONED_S = 3600  # A draft this old has no writer.


class FolderObjects(Objects):
    def __init__(self, root: Path) -> None:
        self.name, self._root = str(root), root.absolute()

    async def read(self, key: str) -> bytes | None:
        return await self._do(lambda: self._read(key))

    async def write(self, key: str, data: bytes) -> None:
        await self._do(lambda: self._write(key, data))

    async def swap(self, key: str, expected: str | None, data: bytes) -> bool:
        def swap() -> bool:
            (self._root / DRAFTS).mkdir(parents=True, exist_ok=True)
            self._sync_folders()
            with FileLock(self._root / LOCK, timeout=LOCK_S):
                old = self._read(key)
                if expected != (None if old is None else digest_of(old)):
                    return False
                self._write(key, data)
            self._sync_folders()
            return True

        return await self._do(swap)

    async def listing(self, folder: str) -> list[Listed]:
        def refuse(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):  # What cannot be read must not pass for empty.
                raise error

        def walk() -> list[Listed]:
            found = []
            for parent, _, names in os.walk(self._root / folder, onerror=refuse):
                start = Path(parent).relative_to(self._root).as_posix()
                for name in names:
                    with suppress(FileNotFoundError):
                        if folder_of(key := f"{start}/{name}"):
                            it = Path(parent, name).stat()
                            found.append(Listed(key, it.st_size, it.st_mtime, f"{it.st_ino}-{it.st_mtime_ns}"))
            return found

        return await self._do(walk)

    async def missing(self, keys: Sequence[str]) -> list[str]:
        return await self._do(lambda: [key for key in keys if not (self._root / key).is_file()])

    async def delete(self, keys: Sequence[str]) -> None:
        def delete() -> None:
            for key in keys:
                (self._root / key).unlink(missing_ok=True)
            for draft in (self._root / DRAFTS).glob(f"*{DRAFT_SUFFIX}"):
                with suppress(FileNotFoundError):
                    if draft.stat().st_mtime < time.time() - ABANDONED_S:
                        draft.unlink()

        await self._do(delete)

    async def _do(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.to_thread(work)
        except OSError as error:
            cause = error.strerror or "another command keeps it locked"
            remedy = "Check the folder's permissions and free space, or name another with --store"
            raise StoreError(f"The store {self.name} cannot be used: {cause}. {remedy}.") from error

    def _read(self, key: str) -> bytes | None:
        try:
            return (self._root / key).read_bytes()
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return None

    def _write(self, key: str, data: bytes) -> None:
        path, drafts = self._root / key, self._root / DRAFTS
        for folder in (path.parent, drafts):
            folder.mkdir(parents=True, exist_ok=True)
        with drafted(draft_in(drafts), data) as draft:
            draft.replace(path)

    def _sync_folders(self) -> None:
        """A file's name is on the disk only once its folder is. Windows cannot be asked to do this."""
        if sys.platform != "win32":
            for folder in filter(Path.is_dir, (self._root / name for name in NAMES)):
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
