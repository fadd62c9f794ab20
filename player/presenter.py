"""Draws what the simulation publishes, from the page's camera. It is the same in the page and in a render worker.

A *round* is the life of one GPU device and its scene. The page opens it, and is told when it is Shown and if it is
Lost. What to do about a loss is for drawing.py to decide.
"""

import asyncio
import gc
from collections.abc import Callable, Coroutine
from math import sqrt
from time import monotonic
from typing import Any, TypeAlias

from ..shared.commands import Result, Series
from ..shared.conversation import Answer, Call, Note, Prepare, Prepared, RenderBudget
from ..shared.presentation.channel import Link, Receiver
from ..shared.presentation.messages import Presentation
from . import scope
from .camera import FOV_Y, Camera, CameraState
from .render import CHOICES, DeviceLostError, Quality, Renderer, choose_encoding, choose_quality
from .timeline import Timeline

ADAPTER_TIMEOUT_S = 10.0
EPOCHS_PER_ROUND = 2**32


class Open(Note):
    """Forget the device and all of the scene, and begin again."""

    round: int
    wait_s: float
    tier: str  # One that is not known leaves the choice to the adapter.
    time_origin_ms: float  # The page's, from which scene time counts.


class Resize(Note):
    width: float
    height: float
    pixel_ratio: float


class Aim(Note):
    """Sets the camera. Nothing is drawn before the first of these."""

    state: CameraState


class Shown(Note):
    """The GPU has finished a frame of the world."""

    round: int
    appetite: RenderBudget


class Lost(Note):
    round: int
    reason: str
    had_device: bool


class Beat(Note):
    """A render worker's heartbeat: it still gets animation frames."""


ToPresenter: TypeAlias = Open | Resize | Aim | Prepare | Call
FromPresenter: TypeAlias = Shown | Lost | Prepared | Answer | Beat


class Presenter:
    """`adapter` is an unused one for the first round, if there is one."""

    def __init__(self, canvas: Any, adapter: Any, scene: Link, say: Callable[[FromPresenter], None]) -> None:
        self.clock_offset_s = 0.0  # From this thread's clock to the page's.
        self._canvas, self._adapter, self._scene, self._say = canvas, adapter, scene, say
        self._camera, self._aimed, self._size = Camera(), False, Resize(1, 1, 1)
        self._renderer: Renderer | None = None
        self._round: int | None = None
        self._tasks: set[asyncio.Task[None]] = set()  # They end with the round.
        self._frames, self._frame_ms, self._interval_ms = 0, Series(), Series()
        self._installing_ms = Series()  # Of the frames that took or dropped content, or were the first to draw it.
        self._installing = self._undrawn = False
        self._framed_at = self._drawn_at = 0.0

    def hear(self, note: ToPresenter) -> None:
        match note:
            case Aim(state):
                self._camera.state, self._aimed = state, True
            case Resize(width, height, pixel_ratio):
                self._size, self._camera.aspect = note, max(width, 1) / max(height, 1)
                if self._renderer:
                    self._renderer.resize(width, height, pixel_ratio)
            case Open():
                self.close()
                self._round, self._timeline = note.round, Timeline()
                self._mailbox = Receiver(self._scene, note.round * EPOCHS_PER_ROUND)
                if note.round:
                    self._mailbox.restart()
                self._begin(self._open(note))
            case Prepare(number):
                self._begin(self._prepare(number))
            case Call(_, "debug.lose_device") if self._renderer:  # Lost is its answer.
                self._renderer.lose_device()
            case Call(number, "debug.lose_device"):
                self._say(Answer(number, {"error": "There is no device to lose just now."}))
            case Call(number):
                self._say(Answer(number, self._report()))

    def frame(self, now: float) -> None:
        if (renderer := self._renderer) is None:
            return
        start, timeline = monotonic(), self._timeline
        self._mailbox.deliver(self._apply)
        if not (self._aimed and (focus := timeline.focus)):
            return
        time, blend, feet = timeline.sample(focus, now + self.clock_offset_s)
        view = self._camera.view(feet, focus.height, focus.row, timeline.obstacles, now - self._framed_at)
        self._framed_at = now
        if renderer.draw(view, time, blend):
            if self._frames:
                self._interval_ms.append(1000 * (now - self._drawn_at))
            self._frames, self._drawn_at = self._frames + 1, now
            self._frame_ms.append(1000 * (monotonic() - start))
            self._installing, self._undrawn = self._undrawn, False
        if self._installing:
            self._installing = False
            self._installing_ms.append(1000 * (monotonic() - start))

    def close(self) -> None:
        """Ends the round."""
        for task in self._tasks:
            task.cancel()
        if self._renderer:
            self._renderer.close()
        self._renderer = self._round = None

    def _begin(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _open(self, order: Open) -> None:
        def lose(reason: str) -> None:
            if self._round == order.round:
                lost = Lost(order.round, reason, self._renderer is not None)
                self.close()
                self._say(lost)

        adapter, self._adapter = self._adapter, None
        try:
            if not adapter:
                await asyncio.sleep(order.wait_s)
                adapter = await asyncio.wait_for(scope.request_adapter(), ADAPTER_TIMEOUT_S)
                gc.collect()  # The last renderer, so that the heap need not hold two.
            if not adapter:
                lose("The browser gave no graphics adapter.")
                return
            quality = CHOICES.get(order.tier) or choose_quality(adapter, scope.navigator)
            self._renderer = renderer = await Renderer.create(adapter, self._canvas, lose, quality)
            self.hear(self._size)
            await renderer.finished()
        except (DeviceLostError, scope.JsException, TimeoutError) as error:
            lose(str(error) or "The browser did not answer the request for a graphics adapter.")
        else:
            self._say(Shown(order.round, _appetite(adapter, quality)))

    async def _prepare(self, number: int) -> None:
        if (renderer := self._renderer) is None:
            self._say(Prepared(number, "There is no graphics device."))
            return
        try:
            await renderer.compiled()
            await renderer.finished()
        except Exception as error:
            self._say(Prepared(number, repr(error)))
        else:
            self._say(Prepared(number))

    def _apply(self, message: Presentation) -> None:
        assert self._renderer is not None
        if message.bursts and self._camera.calm:
            message.bursts = None
        if message.cells or message.models or message.textures or message.dropped_models:
            self._installing = self._undrawn = True
        self._renderer.apply(message)
        self._timeline.take(message)

    def _report(self) -> Result:
        return {
            "frames": self._frames,
            "frame_ms": self._frame_ms.rounded(),
            "installing_frame_ms": self._installing_ms.rounded(),
            "interval_ms": self._interval_ms.rounded(),
            "renderer": self._renderer and self._renderer.stats()._asdict(),
        }


def _appetite(adapter: Any, quality: Quality) -> RenderBudget:
    detail_radians = quality.detail_pixels * FOV_Y / sqrt(quality.pixel_budget * 9 / 16)
    budgets = quality.texture_side, quality.texture_budget, quality.detail_budget
    return RenderBudget(choose_encoding(adapter), *budgets, detail_radians, quality.memory_budget)
