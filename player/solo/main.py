"""The page's entry in a solo game: the usual page, with a room to look after."""

import asyncio
from time import monotonic
from typing import Any

import msgspec

from ...shared.recovery import CAUSES, HUNG, LOOK_S, SIMULATION_WAITS_S, Retries, Watchdog, is_fair
from .. import browser, main, scope


async def start(host: Any) -> None:
    await asyncio.gather(main.start(host), RoomSupervisor(host).run())


class RoomSupervisor:
    """Keeps a room's worker running. One that dies or hangs is replaced by one that starts from the last save."""

    def __init__(self, host: Any) -> None:
        self._host, self._solo = host, host.solo
        self._retries, self._watchdog = Retries(SIMULATION_WAITS_S), Watchdog()
        self._stopped: list[str] = []  # Handlers that hung. The next room is told of them.
        self._beats = 0

    async def run(self) -> None:
        notice = None
        scope.spawn(self._await_end())
        failed = asyncio.ensure_future(self._host.failed)
        while not failed.done():
            began = monotonic()
            await asyncio.sleep(LOOK_S)
            if is_fair(monotonic() - began, hidden=browser.document.hidden):
                self._look()
            if notice:
                notice.look()
            elif browser.document.documentElement.dataset.state == "playing":
                from .notice import SoloNotice  # First play does without it.

                notice = SoloNotice(self._host)

    def _look(self) -> None:
        if (beats := self._solo.beats) != self._beats:
            self._beats = beats
            self._watchdog.hear(started=True)
            self._retries.note_steady_look()
        if self._watchdog.finds_hung():
            reason, detail = HUNG
            if handler := self._solo.handler:
                self._stopped.append(handler)
                detail = f"The handler {handler} never returned, and Python could not interrupt it."
            self._replace(reason, detail)

    async def _await_end(self) -> None:
        end = await self._solo.room.ended
        if end.reason in CAUSES:
            self._replace(end.reason, end.detail)

    def _replace(self, reason: str, detail: str) -> None:
        if (wait_s := self._retries.next_wait_s()) is None:
            self._host.fail("crash", detail)
            return
        scope.warn(f"The room restarts after {CAUSES[reason]}. {detail}")
        self._solo.room.stop()
        self._solo.startRoom(wait_s, msgspec.json.encode(self._stopped).decode())
        self._watchdog.expect_start()
        scope.spawn(self._await_end())
