"""The page's life: it joins the player, the simulation and the drawing, and shows how the session is going."""

import asyncio
from collections.abc import Callable
from math import tau
from time import monotonic
from typing import Any

from ..shared.admission import Admission
from ..shared.commands import Result, Series
from ..shared.conversation import (
    Arrived,
    Crossing,
    Offer,
    Prepare,
    Progress,
    Reconnecting,
    Revising,
    Seated,
    Setting,
    ToPage,
    Turned,
    Waiting,
)
from ..shared.recovery import LOOK_S, is_fair
from ..shared.room_codes import room_name
from . import browser, scope
from .camera import Camera
from .debug.channel import DebugChannel
from .deferred import start_parts
from .drawing import Drawing
from .identity import claim_credential
from .input import Input
from .link import changed
from .placement import Placement
from .simulation import Simulation

LOADING_LABEL, JOINING_LABEL = "Downloading the world", "Joining the room"
MAX_EARLY_NOTES = 1000  # A tab that opens hidden draws nothing. With this many waiting, its parts start all the same.


class Page:
    def __init__(self, host: Any, admission: Admission) -> None:
        self.host, self.camera = host, Camera()
        self.steer_ms = Series()  # The page's own part of each frame.
        self.admission = admission
        self.key: str = host.key  # A moderator's or the developer's.
        self.start_again: Callable[[], object] | None = None  # A solo game's way to erase its save.
        self.setting: Setting | None = None  # The latest. There is one before any part starts.
        self.reports: dict[str, Callable[[], Result]] = {}  # Sections that parts add to the report.
        self._early: list[ToPage] = []
        self._listeners: list[Callable[[ToPage], None]] = []
        self._aimed = self._seated = self._played = self._framed = False
        self.simulation = simulation = Simulation(host, self._hear, self._follow)
        self.input = Input(host.canvas, self.camera, simulation.steer)
        self.channel = DebugChannel(self)
        tier = self.input.preferences.quality
        self.drawing = Drawing(host, simulation.new_scene, self._show_state, simulation.say, tier)

    @property
    def playing(self) -> bool:
        return self._seated and self.drawing.appetite is not None

    async def run(self) -> None:
        """Returns once a failure page is shown."""
        browser.watch_size(self.host.canvas, self.drawing.resize)
        self.host.everyFrame(scope.lasting(self._frame))
        rooms = self.admission.rooms
        browser.window.history.replaceState(browser.window.history.state, "", changed())
        credential = await claim_credential(rooms, browser.local_storage, browser.session_storage, browser.hold_lock)
        self.input.flush()
        self.simulation.start(credential, self.key)
        watching = scope.spawn(self._watch())
        await self.host.failed
        watching.cancel()
        self.simulation.calls.close()
        self.drawing.calls.close()
        self.drawing.place.close()

    async def _watch(self) -> None:
        simulation, drawing = self.simulation, self.drawing
        while True:
            began, self._framed = monotonic(), False
            await asyncio.sleep(LOOK_S)
            if not is_fair(monotonic() - began, hidden=browser.document.hidden):
                continue
            simulation.look()
            if self._framed:  # A frame that is scrolled out of sight has none, and nor has its worker.
                drawing.look()
            drawn_calmly = drawing.placement is Placement.PAGE or drawing.watchdog.calm
            if self.playing and simulation.watchdog.calm and drawn_calmly:
                for retries in (simulation.retries, drawing.devices, drawing.workers):
                    retries.note_steady_look()

    def _hear(self, note: ToPage) -> None:
        match note:
            case Progress(fraction):
                self.host.progress(fraction, LOADING_LABEL if fraction < 1 else JOINING_LABEL)
            case Seated(room, facing, view):
                if not self._aimed:
                    self.camera.set_mode(self.input.preferences.view or view)
                    self.camera.yaw, self._aimed = facing * tau, True
                    self._steer()
                self._seated = True
                # The address bar becomes an invitation to this room, which also brings a reload back to it.
                name = None if self.admission.solo else room_name(room)
                browser.window.history.replaceState(None, "", changed(world=self.admission.deployment, room=name))
                self._show_state()
            case Setting():
                self.input.bind(note.interface.actions)
                if self.setting and self.setting.title != note.title:
                    browser.document.title = note.title
                self.setting = note
            case Reconnecting():
                self._seated = False
                self._show_state()
            case Prepare():
                self.drawing.prepare(note)
            case Arrived(_, turn):
                if self.camera.flying:
                    self.camera.viewpoint = None
                self.camera.aim(self.camera.yaw + turn * tau, self.camera.pitch)
                self._steer()
                self.simulation.say(Turned())
        self._tell_parts(note)

    def _tell_parts(self, note: ToPage) -> None:
        for hear in self._listeners:
            hear(note)
        if not self._listeners:
            self._early.append(note)
            if len(self._early) >= MAX_EARLY_NOTES and self.setting:
                self._start_parts()

    def _start_parts(self) -> None:
        if not self._listeners:
            self._listeners = start_parts(self)
            for note in self._early:
                self._tell_parts(note)
            self._early.clear()

    def _follow(self, scene: Any) -> None:
        self._seated = False
        # A new worker knows nothing of what the last one said.
        for over in (Crossing(), Waiting(), Offer(), Revising("done")):
            self._tell_parts(over)
        self.drawing.follow(scene)

    def _show_state(self) -> None:
        if self.playing:
            self.host.setState("playing")
            if not self._played:
                self._played = True
                asyncio.get_running_loop().call_soon(self._start_parts)
        elif self._played:
            self.host.setState("recovering")
        if appetite := self.drawing.appetite:
            self.simulation.want(appetite)

    def _steer(self) -> None:
        self.input.flush()
        self.drawing.aim(self.camera.state)

    def _frame(self, now: float) -> None:
        self._framed = True
        if self._aimed:
            start = monotonic()
            self.input.frame(now)
            self._steer()
            self.steer_ms.append(1000 * (monotonic() - start))
        self.drawing.place.frame(now)
