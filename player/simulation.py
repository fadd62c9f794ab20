"""Keeps a simulation worker running. One that dies or hangs has a successor, which is told all that it was."""

from collections.abc import Callable
from typing import Any

import wayfare_channel

from ..shared.conversation import (
    Answer,
    Checkpoint,
    Controls,
    Conversation,
    Hidden,
    RenderBudget,
    Seated,
    Start,
    ToPage,
)
from ..shared.presentation.port import PortLink
from ..shared.recovery import CAUSES, HUNG, SIMULATION_WAITS_S, Retries, Watchdog
from ..shared.wire.messages import Reason
from . import scope
from .browser import document, listen, local_storage, window
from .calls import Calls
from .identity import chosen_name
from .link import invited_room, reload_for_head
from .terrain_worker import TerrainWorker

TRIES_WITH_CHECKPOINT = 3  # After these, it may be the checkpoint that does the harm.


class Simulation:
    """`replaced` gets the successor's scene port."""

    def __init__(self, host: Any, hear: Callable[[ToPage], None], replaced: Callable[[Any], None]) -> None:
        self.worker = host.simulation  # What page.js gives for one that it has started.
        self.terrain = TerrainWorker(host)
        self.followers = [self.terrain.follow]  # Each is given every successor.
        self.checkpoint = b""
        self.retries, self.watchdog = Retries(SIMULATION_WAITS_S), Watchdog()
        self._host, self._pass_on, self._replaced = host, hear, replaced
        self._link = PortLink(wayfare_channel.open(host.ui))
        self.say = Conversation[ToPage](self._link, ToPage, self._hear).say
        self.calls = Calls(self.say)
        self._credential: bytes | None = None
        self._key = ""
        self._controls: Controls | None = None
        self._appetite: RenderBudget | None = None
        self._spoiling = False
        scope.spawn(self._await_end(self.worker))
        listen(document, "visibilitychange", lambda _: self.say(Hidden(document.hidden)))

    def start(self, credential: bytes, key: str) -> None:
        self._credential, self._key = credential, key
        checkpoint = self.checkpoint if self.retries.in_a_row <= TRIES_WITH_CHECKPOINT else b""
        name = chosen_name(local_storage)
        self.say(Start(credential, invited_room(), scope.time_origin_ms(), checkpoint, name, key))
        if document.hidden:
            self.say(Hidden(True))

    def steer(self, controls: Controls) -> None:
        self._controls = controls
        self.say(controls)

    def want(self, appetite: RenderBudget) -> None:
        if appetite != self._appetite:
            self._appetite = appetite
            self.say(appetite)

    def new_scene(self) -> Any:
        """Has the worker send the scene over a new channel, and returns the renderer's end of it."""
        channel = window.MessageChannel.new()
        scope.hand_over(self.worker.ui, channel.port2)
        return channel.port1

    def spoil_checkpoint(self) -> None:
        """The next successor gets one with a byte changed."""
        self._spoiling = True

    def look(self) -> None:
        if self.watchdog.finds_hung():
            self._replace(*HUNG)

    def _hear(self, note: ToPage) -> None:
        self.watchdog.hear(started=isinstance(note, Seated))
        match note:
            case Checkpoint(state):
                self.checkpoint = state
            case Answer():
                self.calls.hear(note)
            case _:
                self._pass_on(note)

    async def _await_end(self, worker: Any) -> None:
        end = await worker.ended
        if worker is not self.worker:
            return
        if end.reason in CAUSES:
            self._replace(end.reason, end.detail)
        elif end.reason == Reason.OUTDATED and not self.checkpoint:
            if not reload_for_head(self._host.admission):  # Otherwise a page this new would be no newer for a reload.
                self._host.fail("mismatch", end.detail)
        elif end.reason:  # A successor would fare no better.
            self._host.fail(end.reason, end.detail)

    def _replace(self, reason: str, detail: str) -> None:
        if (wait_s := self.retries.next_wait_s()) is None:
            self._host.fail("crash", detail)
            return
        scope.warn(f"The simulation restarts after {CAUSES[reason]}. {detail}")
        self.worker.stop()
        self.worker = worker = self._host.startWorker("simulation", wait_s)
        for follow in self.followers:
            follow(worker)
        scope.spawn(self._await_end(worker))
        self.watchdog.expect_start()
        self._link.reroute(worker.ui)
        if self._spoiling:
            spoiled = bytearray(self.checkpoint or b"\0")
            spoiled[len(spoiled) // 2] ^= 0xFF
            self.checkpoint, self._spoiling = bytes(spoiled), False
        self._appetite = None
        if self._controls:
            self.say(self._controls)
        if self._credential:
            self.start(self._credential, self._key)
        self._replaced(worker.scene)
        self.calls.hand_over()
