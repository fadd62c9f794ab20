"""Keeps storage off the tick: one thread makes every call, in the order asked."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ...shared.room.saves import ChangeSet, SavedPlayer, Storage

log = logging.getLogger("wayfare.storage")


class Saver:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._thread = ThreadPoolExecutor(1, "storage")
        self._unsaved = ChangeSet()  # Touched only on that thread. A failed commit waits here for the next one.

    def save(self, changes: ChangeSet) -> None:
        self._thread.submit(self._commit, changes)

    def recall(self, key: str, done: Callable[[SavedPlayer | None], None]) -> None:
        """Calls back on the event loop. If storage fails it does not, so that nobody starts afresh over their save."""
        loop = asyncio.get_running_loop()

        def load() -> None:
            try:
                saved = self._unsaved.players.get(key) or self._storage.load_player(key)
            except Exception as error:
                log.error("A player could not be loaded: %s", error)
            else:
                loop.call_soon_threadsafe(done, saved)

        self._thread.submit(load)

    def close(self) -> None:
        """Waits for everything that was asked."""
        self._thread.shutdown()
        self._storage.close()

    def _commit(self, changes: ChangeSet) -> None:
        self._unsaved.absorb(changes)
        if not self._unsaved:
            return
        try:
            self._storage.commit(self._unsaved)
        except Exception as error:
            log.error("Saving failed, and will be tried again: %s", error)
        else:
            self._unsaved = ChangeSet()
