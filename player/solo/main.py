"""The page's entry in a solo game: the usual page, with a room to look after."""

import asyncio
from time import monotonic
from typing import Any

from pyodide.ffi import to_js

from ...shared.recovery import CAUSES, HUNG, LOOK_S, SIMULATION_WAITS_S, Retries, Watchdog, is_fair
from ...web.control_port import ControlPort, Message
from ...web.host import PageHost
from .. import browser, scope
from ..main import open_page
from .save import SAVE, Save


async def start(host: PageHost) -> None:
    page = open_page(host)
    room = RoomSupervisor(host, Save(page.admission.rooms, lambda: host.fail("replaced", "")))
    page.simulation.followers.append(room.follow)
    page.start_again = lambda: scope.spawn(room.start_again())
    await asyncio.gather(room.run(), page.run())


class RoomSupervisor:
    """Keeps a room's worker running, joins the simulation to it, and stores its saves.

    One that dies or hangs is replaced by one that starts from the last save.
    """

    def __init__(self, host: PageHost, save: Save) -> None:
        self._host, self._save, self._worker = host, save, host.room
        self._room = ControlPort(host.room.ui, self._hear)
        self._simulation = ControlPort(host.simulation.solo, self._hear)
        self._retries, self._watchdog = Retries(SIMULATION_WAITS_S), Watchdog()
        self._saved: Any = None
        self._handler = ""  # The one that the room is in.
        self._stopped: list[str] = []  # Handlers that hung. The next room is told of them.
        self._offline = ""  # Whether the world is all on the device, once the simulation has said.
        self._has_beaten = self._was_unreadable = False
        browser.listen(browser.document, "visibilitychange", self._tell_hidden)  # It also comes before `pagehide`.

    async def run(self) -> None:
        failed, notice = asyncio.ensure_future(self._host.failed), None
        scope.spawn(self._save.hold(failed))
        self._saved = await self._save.read()
        self._open_room()
        while not failed.done():
            began = monotonic()
            await asyncio.sleep(LOOK_S)
            if is_fair(monotonic() - began, hidden=browser.document.hidden):
                self._look()
            if notice:
                notice.look(self._offline)
            elif browser.document.documentElement.dataset.state == "playing":
                from .notice import SoloNotice  # First play does without it.

                notice = SoloNotice(self._host.kept, self._was_unreadable)

    def follow(self, simulation: Any) -> None:
        self._simulation.reroute(simulation.solo)

    async def start_again(self) -> None:
        self._room.close()
        await self._save.erase()
        browser.window.location.reload()

    def _hear(self, message: Message) -> None:
        match message:
            case "line", port:
                self._room.hand_over("line", port)
            case "offline", state:
                self._offline = state
            case "handler", name:
                self._handler = name
            case "beats", _:
                self._has_beaten = True
            case "save", data:
                self._saved = data
                scope.spawn(self._store(data, self._worker))
            case "unreadable", data:
                self._was_unreadable = True
                scope.spawn(self._save.write("unreadable", data))

    async def _store(self, data: Any, worker: Any) -> None:
        is_stored = await self._save.write(SAVE, data)
        if worker is self._worker:
            self._room.tell("stored", is_stored)

    def _open_room(self) -> None:
        self._room.tell("saved", self._saved)
        self._tell_hidden()
        scope.spawn(self._await_end())

    def _tell_hidden(self, *_: object) -> None:
        self._room.tell("hidden", browser.document.hidden)

    def _look(self) -> None:
        if self._has_beaten:
            self._has_beaten = False
            self._watchdog.hear(started=True)
            self._retries.note_steady_look()
        if self._watchdog.finds_hung():
            reason, detail = HUNG
            if self._handler:
                self._stopped.append(self._handler)
                detail = f"The handler {self._handler} never returned, and Python could not interrupt it."
            self._replace(reason, detail)

    async def _await_end(self) -> None:
        end = await self._worker.ended
        if end.reason in CAUSES:
            self._replace(end.reason, end.detail)

    def _replace(self, reason: str, detail: str) -> None:
        if (wait_s := self._retries.next_wait_s()) is None:
            self._host.fail("crash", detail)
            return
        scope.warn(f"The room restarts after {CAUSES[reason]}. {detail}")
        self._worker.stop()
        self._worker, self._handler = self._host.startWorker("room", wait_s, to_js({"stopped": self._stopped})), ""
        self._room.reroute(self._worker.ui)
        self._simulation.tell("replaced")
        self._watchdog.expect_start()
        self._open_room()
