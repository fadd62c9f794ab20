"""One game's save, in IndexedDB. The tab that opened it last owns it, and no other can write to it."""

import asyncio
from collections.abc import Awaitable, Callable
from random import random
from typing import Any

from pyodide.ffi import create_once_callable, to_js

from .. import scope
from ..browser import window

DATABASE, STORE = "wayfare-saves", "saves"
SAVE, OWNER = "save", "owner"  # Slots.
STORAGE_ERRORS = (OSError, scope.JsException, AttributeError)  # The last where a browser has no such thing.


class Save:
    """Calls `replaced` when another tab has taken it."""

    def __init__(self, game: str, replaced: Callable[[], None]) -> None:
        self._game, self._replaced, self._owner = game, replaced, random()
        self._database: Any = None
        self._is_read = False

    async def hold(self, until: Awaitable[None]) -> None:
        """Losing this lock stops a tab at once. Where there are no locks, the owner's slot stops it at a write."""

        async def held(_: object) -> None:
            await until

        try:
            await scope.navigator.locks.request(
                f"wayfare save {self._game}", to_js({"steal": True}), scope.lasting(held)
            )
        except STORAGE_ERRORS as error:
            if getattr(error, "name", "") == "AbortError":
                self._replaced()

    async def read(self) -> Any:
        """Takes ownership. Returns the bytes, as JavaScript's, or None if there are none or storage is denied."""
        try:
            request = window.indexedDB.open(DATABASE)
            request.onupgradeneeded = scope.lasting(lambda _: request.result.createObjectStore(STORE))
            await _outcome(request, "success", "error")
            self._database = request.result
            saved = await self._transact(SAVE, lambda store, _: store.put(self._owner, self._key(OWNER)))
        except STORAGE_ERRORS:
            return None
        self._is_read = True
        return saved

    async def write(self, slot: str, data: Any) -> bool:
        """Returns whether it is stored. Nothing is written over a save that could not be read."""
        return self._is_read and await self._as_owner(lambda store: store.put(data, self._key(slot)))

    async def erase(self) -> None:
        await self._as_owner(lambda store: store.delete(self._key(SAVE)))

    def _key(self, slot: str) -> Any:
        return to_js([self._game, slot])

    async def _as_owner(self, change: Callable[[Any], object]) -> bool:
        ours = (self._owner, None)  # With no owner, the site's data was cleared.
        try:
            owner = await self._transact(OWNER, lambda store, owner: owner in ours and change(store))
        except STORAGE_ERRORS:
            return False
        if owner not in ours:
            self._replaced()
        return owner in ours

    async def _transact(self, slot: str, then: Callable[[Any, Any], object]) -> Any:
        """Reads a slot, and calls `then` with the store and its value. It cannot wait, or the transaction would end."""
        transaction = self._database.transaction(STORE, "readwrite")
        store = transaction.objectStore(STORE)
        request = store.get(self._key(slot))

        def answered(event: Any) -> None:
            if event.type == "success":
                then(store, request.result)

        request.onsuccess = request.onerror = create_once_callable(answered)
        await _outcome(transaction, "complete", "abort")
        return request.result


async def _outcome(target: Any, success: str, failure: str) -> None:
    """Waits for one of two events. Raises OSError at the second."""
    heard = asyncio.Future[str]()
    listener = create_once_callable(lambda event: heard.set_result(event.type))
    for kind in (success, failure):
        setattr(target, f"on{kind}", listener)
    if await heard == failure:
        raise OSError(str(target.error))
