"""One timer ticks every lobby. It rings once a second while no room is awake, and never while nobody is connected."""

import asyncio
import logging
import time

from ...shared.room.lobby import Lobby
from ...shared.room.metronome import Metronome
from ...shared.room.shedding import Shedder
from ...shared.settings import TICK_HZ, TICK_S
from ..operations import metrics
from .intake import Intake

MAX_BUSY = 2.0  # One long pause must not pass for lasting overload.

log = logging.getLogger("wayfare.rooms")


class Ticker:
    def __init__(self) -> None:
        self.shedder = Shedder()  # Load is the process's, so its lobbies shed together.
        self.intake = Intake()
        self.load = 0.0  # The share of about the last second in which the process was at work.
        self._loop = asyncio.get_running_loop()
        self._lobbies: dict[Lobby, None] = {}
        self._metronome = Metronome(0.0)
        self._timer: asyncio.TimerHandle | None = None
        self._is_resting, self._cpu_s = False, 0.0

    def stir(self, lobby: Lobby) -> None:
        """Ticks it from now on, at the full rate, until it has no connection."""
        if self._timer is None:
            self._metronome, self._cpu_s = Metronome(self._loop.time()), time.process_time()
            self._set(self._metronome.deadline)
        elif self._is_resting:
            self._timer.cancel()
            self._end_rest()
            self._set(self._metronome.deadline)
        self._lobbies[lobby] = None

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self.intake.close()

    def _set(self, when: float) -> None:
        self._timer = self._loop.call_at(when, self._ring)

    def _end_rest(self) -> None:
        ticks = max(0, int((self._loop.time() - self._metronome.deadline) / TICK_S))
        self._metronome.deadline += ticks * TICK_S
        self._is_resting, self._cpu_s = False, time.process_time()
        for lobby in self._lobbies:
            lobby.rest(ticks)

    def _ring(self) -> None:
        self.intake.read()
        if self._is_resting:
            self._end_rest()
        due = self._metronome.deadline
        if skipped := self._metronome.beat(self._loop.time()):
            for lobby in self._lobbies:
                lobby.skip(skipped)
            metrics.SKIPPED_TICKS.inc(skipped)
            self.shedder.observe(MAX_BUSY)
        else:
            self._tick(due)
        self._lobbies = {lobby: None for lobby in self._lobbies if lobby.connections}
        self._is_resting = bool(self._lobbies) and all(lobby.is_resting for lobby in self._lobbies)
        if self._is_resting or not self._lobbies:
            self._timer, self.load = None, 0.0
        self.intake.plan(self._metronome.deadline if self._timer else None)
        if self._lobbies:
            self._set(self._metronome.deadline + self._is_resting * (TICK_HZ - 1) * TICK_S)

    def _tick(self, due: float) -> None:
        for lobby in list(self._lobbies):
            try:
                lobby.tick(self.shedder.most_peers)
            except Exception:  # One world's failure stops no other's clock.
                log.exception("A tick failed")
        # CPU time shows our own load, sockets included; lateness shows a machine that is busy with something else.
        now = time.process_time()
        cpu_s, self._cpu_s = now - self._cpu_s, now
        metrics.TICK_SECONDS.observe(cpu_s)
        self.load += (cpu_s / TICK_S - self.load) / TICK_HZ
        self.shedder.observe(min(max(cpu_s, self._loop.time() - due) / TICK_S, MAX_BUSY))
