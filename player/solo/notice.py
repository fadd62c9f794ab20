"""Tells a solo player if their save could not be read, and whether the game will play offline.

`<html data-offline>` says the same to tests.
"""

import asyncio
from collections.abc import Awaitable

from .. import browser, scope

UNREADABLE = "Your save could not be read, so this is a new game."
OFFLINE = {"ready": "Ready to play offline", "too-large": "This game is too large to play offline."}
SHOWN_LOOKS = 5  # Calls of `look`, for which a message stays.


class SoloNotice:
    def __init__(self, kept: Awaitable[bool], was_unreadable: bool) -> None:
        browser.add_styles(__name__, "notice.css")
        self._line = browser.document.createElement("p")
        self._line.id, self._line.role = "solo-notice", "status"
        browser.document.body.append(self._line)
        self._root_data = browser.document.documentElement.dataset
        self._kept, self._offline = asyncio.ensure_future(kept), ""
        self._news, self._looks = UNREADABLE if was_unreadable else "", 0
        scope.spawn(_ask_to_persist())

    def look(self, offline: str) -> None:
        """`offline` is what the simulation says of the world's content, once it knows."""
        if not self._offline and offline and self._kept.done():
            self._root_data.offline = self._offline = offline if self._kept.result() else "no-storage"
            storage, key = browser.local_storage, f"wayfare offline {browser.window.location.pathname}"
            if storage.get(key) != self._offline and not self._news:  # A revisit is not told again.
                storage.put(key, self._offline)
                self._news, self._looks = OFFLINE.get(self._offline, ""), 0
        self._looks += 1
        if self._looks > SHOWN_LOOKS:
            self._news = ""
        if (text := self._news) != self._line.textContent:
            self._line.textContent, self._line.className = text, "warning" if text == UNREADABLE else ""


async def _ask_to_persist() -> None:
    """Chromium and Safari decide in silence whether to spare the save when space is short. Firefox would ask."""
    if "Firefox" not in scope.navigator.userAgent:
        await browser.attempt(lambda: scope.navigator.storage.persist())
