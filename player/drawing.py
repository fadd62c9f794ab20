"""Keeps the world on the screen: it places the presenter, and replaces a lost device or a failed render worker.

A fault is handled at once: the replacement is started, and it does any waiting itself. So a second fault never finds
a recovery half done.
"""

import gc
from collections.abc import Callable
from typing import Any

from ..shared.commands import Result
from ..shared.conversation import Answer, Prepare, Prepared, RenderBudget
from ..shared.recovery import CAUSES, DEVICE_WAITS_S, HUNG, RENDER_WORKER_WAITS_S, Retries, Watchdog
from . import scope
from .calls import Calls
from .camera import CameraState
from .link import query
from .placement import InPage, InWorker, Placement
from .presenter import Aim, FromPresenter, Lost, Open, Resize, Shown

NO_CANVAS = "This browser cannot hand a canvas to a worker."


class Drawing:
    """`new_scene` gives a new port to the simulation. `changed` is called when `appetite` comes or goes."""

    def __init__(
        self,
        host: Any,
        new_scene: Callable[[], Any],
        changed: Callable[[], None],
        prepared: Callable[[Prepared], None],
        tier: str = "",
    ) -> None:
        self.appetite: RenderBudget | None = None  # While the world is on the screen.
        self.calls = Calls(lambda call: self.place.say(call))
        self.devices, self.workers = Retries(DEVICE_WAITS_S), Retries(RENDER_WORKER_WAITS_S)
        self.watchdog = Watchdog()
        refused = query().get("renderer") == Placement.WORKER.value and not host.renderer
        self.fallback = NO_CANVAS if refused else ""  # Why the page draws, though a worker was asked for.
        self._host, self._new_scene, self._changed, self._prepared = host, new_scene, changed, prepared
        self._size = Resize(1, 1, 1)
        self._chosen_tier, self._tier = tier, query().get("quality", tier)  # The link's, until the player chooses.
        self._camera_state: CameraState | None = None
        self._round, self._worker_had_device = -1, False
        self._preparing: set[int] = set()
        self._frames = self._earlier_frames = 0
        self.place: InPage | InWorker = (
            InWorker(host.renderer, self._hear, self._worker_died)
            if host.renderer
            else InPage(host.canvas, host.adapter, host.scene, self._hear)
        )
        self._open(0.0)

    @property
    def placement(self) -> Placement:
        return Placement.WORKER if isinstance(self.place, InWorker) else Placement.PAGE

    def aim(self, state: CameraState) -> None:
        if state != self._camera_state:
            self._camera_state = state
            self.place.say(Aim(state))

    def resize(self, width: float, height: float, pixel_ratio: float) -> None:
        self._size = Resize(width, height, pixel_ratio)
        self.place.say(self._size)

    def set_quality(self, tier: str) -> None:
        """One of TIERS, or "" for whichever suits the device. A change starts the renderer again; play goes on."""
        if tier != self._chosen_tier:
            self._chosen_tier = self._tier = tier
            self._open(0.0)

    def prepare(self, order: Prepare) -> None:
        self._preparing.add(order.number)
        self.place.say(order)

    def follow(self, scene: Any) -> None:
        """Turns to a new simulation, whose numbers mean other things than the last one's."""
        self._preparing.clear()
        self.place.feed(scene)
        self._open(0.0)

    def move(self, placement: Placement, wait_s: float = 0.0) -> None:
        host = self._host
        self.place.close()
        if placement is Placement.WORKER:
            self.place = InWorker(host.startRenderer(self._new_scene(), wait_s), self._hear, self._worker_died)
            self.fallback = ""
        else:
            self.place = InPage(host.canvas, None, self._new_scene(), self._hear)
        self._earlier_frames, self._frames = self._earlier_frames + self._frames, 0
        self.watchdog.expect_start()
        self.place.say(self._size)
        if self._camera_state:
            self.place.say(Aim(self._camera_state))
        self._open(0.0)

    def look(self) -> None:
        if isinstance(self.place, InWorker) and self.watchdog.finds_hung():
            self._worker_died(*HUNG)

    async def report(self) -> Result:
        report = await self.calls.ask("report", {})
        if "frames" in report:
            self._frames = report["frames"]
            report["frames"] += self._earlier_frames
        return report

    def _open(self, wait_s: float) -> None:
        self._round, self.appetite = self._round + 1, None
        while self._preparing:
            self._prepared(Prepared(self._preparing.pop(), "The graphics device was lost."))
        self.place.say(Open(self._round, wait_s, self._tier, scope.time_origin_ms()))
        if self._round:
            self.calls.hand_over()
            self._changed()

    def _hear(self, note: FromPresenter) -> None:
        self.watchdog.hear(started=True)
        match note:
            case Shown(self._round, appetite):
                self.appetite = appetite
                self._changed()
                if isinstance(self.place, InWorker):
                    self._worker_had_device = True
                    gc.collect()  # Whatever drew before it. The page makes too little garbage to collect by itself.
            case Lost(self._round, reason, had_device):
                self._device_lost(reason, had_device)
            case Prepared(number) if number in self._preparing:
                self._preparing.remove(number)
                self._prepared(note)
            case Answer():
                self.calls.hear(note)

    def _device_lost(self, reason: str, had_device: bool) -> None:
        if isinstance(self.place, InPage):
            if (wait_s := self.devices.next_wait_s()) is None:
                self._host.fail("gpu-lost", reason)
            else:
                self._open(wait_s)
        elif (had_device or self._worker_had_device) and (wait_s := self.devices.next_wait_s()) is not None:
            # If Chromium's GPU process went with the device, the worker's canvas would never be shown again.
            self.move(Placement.WORKER, wait_s)
        else:
            self._fall_back(reason)

    def _worker_died(self, reason: str, detail: str) -> None:
        scope.warn(f"The drawing restarts after {CAUSES[reason]}. {detail}")
        if self._worker_had_device and (wait_s := self.workers.next_wait_s()) is not None:
            self.move(Placement.WORKER, wait_s)
        else:
            self._fall_back(detail)

    def _fall_back(self, reason: str) -> None:
        self.move(Placement.PAGE)
        self.fallback = reason
