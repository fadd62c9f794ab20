"""The page's life: it draws what the worker publishes, and shows how the session is going."""

import asyncio
from functools import partial
from itertools import count
from math import sqrt, tau
from typing import Any

from ..shared.admission import Admission
from ..shared.commands import Result, Series
from ..shared.conversation import (
    Answer,
    Appetite,
    Arrived,
    Call,
    Checkpoint,
    Company,
    Conversation,
    Crossing,
    Prepare,
    Prepared,
    Progress,
    Reconnecting,
    Seated,
    Start,
    ToPage,
    Turned,
)
from ..shared.presentation.channel import Link, Receiver
from ..shared.presentation.messages import Presentation
from . import browser
from .camera import FOV_Y, Camera
from .hud import Hud
from .identity import claim_credential
from .input import Input
from .link import invited_room, query
from .passage import Passage
from .render import TIERS, Renderer, choose_encoding, choose_quality
from .timeline import Timeline

LOADING_LABEL, JOINING_LABEL = "Downloading the world", "Joining the room"


class Page:
    def __init__(self, host: Any, admission: Admission, scene: Link, worker: Link) -> None:
        self.camera = Camera()
        self.renderer: Renderer | None = None
        self.frames = 0
        self.frame_ms, self.interval_ms = Series(), Series()
        self._host, self._admission = host, admission
        self._worker: Conversation[ToPage] = Conversation(worker, ToPage, self._hear)
        self._mailbox, self._timeline = Receiver(scene), Timeline()
        self._hud = Hud(admission.deployment)
        self._input = Input(host.canvas, self.camera, self._worker.say)
        self._passage = Passage()
        self._checkpoint = b""
        self._preparing: set[asyncio.Task[None]] = set()
        self._numbers = count()
        self._calls: dict[int, asyncio.Future[Result]] = {}
        self._arrived = self._seated = self._drawn = False
        self._framed_at = self._drawn_at = 0.0

    async def run(self) -> None:
        """Returns once the world is on the screen. Frames go on by themselves."""
        host = self._host
        quality = TIERS.get(query().get("quality", "")) or choose_quality(host.adapter, browser.window.navigator)
        appetite = Appetite(
            choose_encoding(host.adapter),
            quality.texture_side,
            quality.texture_budget,
            quality.detail_budget,
            quality.detail_pixels * FOV_Y / sqrt(quality.pixel_budget * 9 / 16),
        )
        lost = partial(host.fail, "gpu-lost")
        renderer, _ = await asyncio.gather(Renderer.create(host.adapter, host.canvas, lost, quality), self._introduce())
        self.renderer = renderer
        browser.watch_size(host.canvas, self._resize)
        host.everyFrame(browser.lasting(self._frame))
        await renderer.finished()
        self._drawn = True
        self._show_state()
        self._worker.say(appetite)
        await self._hud.label_keys()

    async def ask_worker(self, name: str, arguments: dict[str, Any]) -> Result:
        number = next(self._numbers)
        self._calls[number] = asyncio.get_running_loop().create_future()
        self._worker.say(Call(number, name, arguments))
        return await self._calls[number]

    async def _introduce(self) -> None:
        shelves = browser.Shelf("localStorage"), browser.Shelf("sessionStorage")
        credential = await claim_credential(self._admission.rooms, *shelves, browser.hold_lock)
        self._input.flush()
        self._worker.say(Start(credential, invited_room(), browser.window.performance.timeOrigin))

    def _hear(self, note: ToPage) -> None:
        match note:
            case Progress(fraction):
                self._host.progress(fraction, LOADING_LABEL if fraction < 1 else JOINING_LABEL)
            case Seated(room, facing, view):
                if not self._arrived:
                    self.camera.set_mode(view)
                    self.camera.yaw = facing * tau
                    self._input.flush()
                self._arrived = self._seated = True
                self._hud.show_room(room)
                self._show_state()
            case Reconnecting():
                self._seated = False
                self._show_state()
            case Company(players):
                self._hud.show_company(players)
            case Answer(number, result):
                self._calls.pop(number).set_result(result)
            case Prepare(number):
                self._preparing.add(task := asyncio.create_task(self._prepare(number)))
                task.add_done_callback(self._preparing.discard)
            case Arrived(title, turn):
                self.camera.aim(self.camera.yaw + turn * tau, self.camera.pitch)
                self._input.flush()
                self._worker.say(Turned())
                self._passage.arrive(title)
            case Crossing():
                self._passage.show(note)
            case Checkpoint(state):
                self._checkpoint = state

    async def _prepare(self, number: int) -> None:
        assert self.renderer is not None
        try:
            await self.renderer.compiled()
            await self.renderer.finished()
        except Exception as error:
            self._worker.say(Prepared(number, repr(error)))
        else:
            self._worker.say(Prepared(number))

    def _show_state(self) -> None:
        if self._drawn:
            self._host.setState("playing" if self._seated else "recovering")

    def _resize(self, width: float, height: float, pixel_ratio: float) -> None:
        assert self.renderer is not None
        self.renderer.resize(width, height, pixel_ratio)
        self.camera.aspect = max(width, 1) / max(height, 1)

    def _apply(self, message: Presentation) -> None:
        assert self.renderer is not None
        self.renderer.apply(message)
        self._timeline.take(message)

    def _frame(self, now: float) -> None:
        assert self.renderer is not None
        start, timeline = browser.now_ms(), self._timeline
        self._mailbox.deliver(self._apply)
        if not (self._arrived and (focus := timeline.focus)):
            return
        self._input.flush()
        time, blend, feet = timeline.sample(focus, now)
        view = self.camera.view(feet, focus.height, focus.row, timeline.obstacles, now - self._framed_at)
        self._framed_at = now
        if self.renderer.draw(view, time, blend):
            if self.frames:
                self.interval_ms.append(1000 * (now - self._drawn_at))
            self.frames, self._drawn_at = self.frames + 1, now
            self.frame_ms.append(browser.now_ms() - start)
