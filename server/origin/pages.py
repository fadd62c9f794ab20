"""Which page and admission a link gets. They are its release's own, and of a world that is not public they say nothing.

The release is the one that the link's room runs, if it names one that is running, and otherwise the head's.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from math import inf
from typing import TypeAlias

from aiohttp import web

from ...shared.admission import INVITATION, KEY, REFUSAL, RESTRICTED
from ...shared.room_codes import parse_room
from ...shared.wire.messages import Reason
from ..access.control import RETRY, AccessControl
from ..publishing.records import Access, Head, Pages
from ..publishing.worlds import StoreError, Worlds
from . import notices
from .responses import REVALIDATE, UNSTORED, Answer, Resource, answer

ReleaseOfRoom: TypeAlias = Callable[[str, int], Awaitable[str | None]]
"""The release that a world's room runs. None if it does not run, or the directory cannot say."""

DIRECTORY_S = 2.0
MAX_LISTED = 200
LISTING_S = 2.0


class PageRoutes:
    def __init__(
        self, worlds: Worlds, access: AccessControl, release_of_room: ReleaseOfRoom | None, framed: bool
    ) -> None:
        self._worlds, self._access, self._release_of_room = worlds, access, release_of_room
        self._framing = "" if framed else "; frame-ancestors 'self'"
        self._listing = asyncio.Lock()
        self._listed, self._listed_at = dict[str, str](), -inf

    async def page(self, request: web.Request) -> Answer:
        """A link that names no world gets the only public one, or else a list."""
        name = request.path[1:] or "index.html"
        try:
            if not (world := request.query.get("world")):
                titles = await self._titles()
                if len(titles) != 1:
                    return notices.listing(titles)
                (world,) = titles
            head = await self._worlds.head(world)
            pages = head and await self._pages(request, world, head)
        except StoreError:
            return notices.OFFLINE
        if not (head and pages):
            return notices.UNKNOWN
        file = (pages.public if head.access is Access.PUBLIC else pages.restricted)[name]
        policy = {"Content-Security-Policy": pages.policy + self._framing} if name == "index.html" else {}
        return answer(request, Resource.page(name, file, REVALIDATE | policy))

    async def admission(self, request: web.Request) -> Answer:
        world, shown = request.match_info["world"], request.headers
        if not (head := await self._worlds.head(world)):
            return answer(request, None)
        headers = REVALIDATE
        if head.access is not Access.PUBLIC:
            caller, headers = self._access.policy.caller(request), UNSTORED | {RESTRICTED: "true"}
            if reason := self._access.check(caller, world, head, shown.get(INVITATION, ""), shown.get(KEY, "")):
                refusal = UNSTORED | {REFUSAL: reason.value}
                return Answer(429, refusal | RETRY) if reason is Reason.TOO_MANY else Answer(403, refusal)
        name, pages = f"admission/{world}.json", await self._pages(request, world, head)
        return answer(request, Resource.page(name, pages.public[name], headers) if pages else None)

    async def _pages(self, request: web.Request, world: str, head: Head) -> Pages | None:
        for release in (await self._release_of_linked_room(request, world, head), head.release):
            if release and (record := await self._worlds.release(world, release)):
                return await self._worlds.pages(record)
        return None

    async def _release_of_linked_room(self, request: web.Request, world: str, head: Head) -> str | None:
        room, access = parse_room(request.query.get("room", "")), self._access
        has_others = any(entry.release != head.release for entry in head.history)
        if room and has_others and self._release_of_room and access.may_look_up(access.policy.caller(request)):
            with suppress(TimeoutError):
                async with asyncio.timeout(DIRECTORY_S):
                    return await self._release_of_room(world, room)
        return None

    async def _titles(self) -> dict[str, str]:
        """Of the public worlds, by name."""
        async with self._listing:
            if time.monotonic() - self._listed_at > LISTING_S:
                names = (await self._worlds.names())[:MAX_LISTED]
                titles = zip(names, await asyncio.gather(*map(self._title, names)), strict=True)
                self._listed = {name: title for name, title in titles if title is not None}
                self._listed_at = time.monotonic()
        return self._listed

    async def _title(self, world: str) -> str | None:
        head = await self._worlds.head(world)
        if head is None or head.access is not Access.PUBLIC:
            return None
        return next((entry.title for entry in head.history if entry.release == head.release), world)
