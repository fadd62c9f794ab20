"""Ticks a lobby on absolute deadlines for as long as anyone is connected, and not at all otherwise."""

import asyncio
import time
from dataclasses import replace
from math import ceil

from ...shared.room.hosting import Hosting
from ...shared.room.lobby import Lobby
from ...shared.room.saves import Storage
from ...shared.room.world import World
from ...shared.settings import TICK_HZ, TICK_S
from ...shared.wire.conditioner import Faults
from ...shared.wire.messages import Reason
from .interim_saving import Saver
from .sockets import FaultySocket, RoomSocket

MAX_BUSY = 2.0  # One long pause must not pass for lasting overload.
SAVE_TICKS = 5 * TICK_HZ
MAX_LATE_S = 0.25  # Ticks that are later than this are skipped rather than rushed.


class RoomHost:
    def __init__(self, world: World, storage: Storage, faults: Faults, hosting: Hosting) -> None:
        self._saver, self._faults = Saver(storage), faults
        self.lobby = Lobby(world, self._saver.recall, replace(hosting, records=storage.load_records()))
        self._timer: asyncio.TimerHandle | None = None
        self._deadline = self._cpu_s = 0.0
        self._ticks = 0

    def new_socket(self) -> RoomSocket:
        if self._faults:
            return FaultySocket(self.lobby, self._start, self._faults)
        return RoomSocket(self.lobby, self._start)

    def close(self) -> None:
        """Sends everyone away to try again, and saves them."""
        if self._timer:
            self._timer.cancel()
        for connection in list(self.lobby.connections):
            self.lobby.close(connection, Reason.UNAVAILABLE)
        self._saver.save(self.lobby.take_changes())
        self._saver.close()

    def _start(self) -> None:
        if self._timer is None:
            loop = asyncio.get_running_loop()
            self._deadline, self._cpu_s = loop.time(), time.process_time()
            self._timer = loop.call_at(self._deadline, self._tick)

    def _tick(self) -> None:
        loop, due = asyncio.get_running_loop(), self._deadline
        if (late_s := loop.time() - due) > MAX_LATE_S:
            skipped = ceil(late_s / TICK_S)
            self.lobby.skip(skipped)
            self.lobby.shedder.observe(MAX_BUSY)
            self._deadline += skipped * TICK_S  # Still ahead, so the commands that piled up are read first.
            self._timer = loop.call_at(self._deadline, self._tick)
            return
        self._deadline += TICK_S
        # Before the work, so that an error in one tick does not stop the next.
        self._timer = loop.call_at(self._deadline, self._tick) if self.lobby.connections else None
        self.lobby.tick()
        self._ticks += 1
        if self._ticks % SAVE_TICKS == 0 or self._timer is None:
            self._saver.save(self.lobby.take_changes())
        # CPU time shows our own load, sockets included; lateness shows a machine that is busy with something else.
        cpu_s, self._cpu_s = time.process_time() - self._cpu_s, time.process_time()
        self.lobby.shedder.observe(min(max(cpu_s, loop.time() - due) / TICK_S, MAX_BUSY))
