"""Tells when a world's files have changed.

It watches folders rather than files, so a save that renames a draft over the file is seen like any other. Hidden
folders, caches and virtual environments are never entered.
"""

import asyncio
import os
from collections.abc import Iterator, Set
from contextlib import aclosing
from itertools import islice
from pathlib import Path

from watchfiles import Change, awatch

from ..errors import UserError

QUIET_MS = 25  # Changes that are closer together than this are one save,
BURST_MS = 1000  # up to this long.
MAX_FOLDERS = 4096
GONE_S = 0.25  # Between looks for a folder that has gone.
CACHES = ("__pycache__", "node_modules")
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
SOURCES = (".toml", ".glb", ".gltf", ".py", ".json", ".csv")  # These may matter though no build has looked for them.


class Watcher:
    def __init__(self, root: Path, *, deep: bool) -> None:
        """Unless it is `deep`, it watches no folder within `root`."""
        self._root, self._deep = root.resolve(), deep
        self._inputs: Set[Path] = frozenset()
        self._changed: set[Path] = set()
        self._due, self._closed = asyncio.Event(), asyncio.Event()

    @property
    def due(self) -> bool:
        """Whether something that matters has changed since `begin`."""
        return self._due.is_set()

    async def wait(self, seconds: float | None = None) -> bool:
        """Returns `due`, as soon as it is true or the time has passed."""
        try:
            async with asyncio.timeout(seconds):
                await self._due.wait()
        except TimeoutError:
            return False
        return True

    def begin(self) -> None:
        """A build starts to read."""
        self._changed.clear()
        self._due.clear()

    def finish(self, inputs: Set[Path]) -> None:
        """It read or looked for these. One that it is the first to need may have changed meanwhile."""
        self._inputs = {Path(os.path.realpath(path)) for path in inputs}
        self._note(set(self._changed))

    async def run(self) -> None:
        """Watches until it is closed, and is due as soon as it has begun. Raises UserError if it cannot watch."""
        while not self._closed.is_set():
            try:
                await self._watch(await asyncio.to_thread(self._folders))
            except FileNotFoundError:
                await asyncio.sleep(GONE_S)
            except OSError as error:
                remedy = "Close other programs that watch files, or set WATCHFILES_FORCE_POLLING=1"
                raise UserError(f"{self._root}: it cannot be watched ({error}). {remedy}.") from error

    def close(self) -> None:
        self._closed.set()

    async def _watch(self, folders: set[Path]) -> None:
        """Returns when the set of folders has changed."""
        batches = awatch(
            *folders,
            watch_filter=lambda _, path: not Path(path).name.startswith("."),
            debounce=BURST_MS,
            step=QUIET_MS,
            stop_event=self._closed,
            recursive=False,
            ignore_permission_denied=True,
        )
        self._due.set()  # Whoever waits runs only once the watch is in place, so nothing is missed.
        async with aclosing(batches):
            async for batch in batches:
                self._note({Path(path) for _, path in batch})
                for path in (Path(path) for change, path in batch if change is not Change.modified):
                    if path in folders or (self._deep and path.is_dir() and _is_content(path)):
                        return

    def _note(self, paths: set[Path]) -> None:
        self._changed |= paths
        if any(path in self._inputs or path.suffix in SOURCES for path in paths):
            self._due.set()

    def _folders(self) -> set[Path]:
        folders = set(islice(_walk(self._root), MAX_FOLDERS + 1 if self._deep else 1))
        if len(folders) > MAX_FOLDERS:
            raise UserError(f"{self._root}: it has over {MAX_FOLDERS:,} folders. Give the world a folder of its own.")
        if not folders:
            raise FileNotFoundError
        return folders


def _walk(root: Path) -> Iterator[Path]:
    for folder, within, _ in os.walk(root):
        within[:] = [name for name in within if _is_content(Path(folder, name))]
        yield Path(folder)


def _is_content(folder: Path) -> bool:
    is_environment = any(os.path.lexists(folder / mark) for mark in ENVIRONMENT_MARKS)
    return not (folder.name.startswith(".") or folder.name in CACHES or is_environment)
