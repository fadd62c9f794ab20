"""Runs the terrain's worker for the simulation, which decides when it needs one or another (terrain_startup.py)."""

from typing import Any

from ..web.control_port import ControlPort, Message
from ..web.host import PageHost
from . import scope


class TerrainWorker:
    def __init__(self, host: PageHost) -> None:
        self.worker: Any = host.terrain
        self._host, self._simulation = host, ControlPort(host.simulation.terrain, self._hear)
        self._opening = scope.spawn(self._open()) if self.worker else None

    def follow(self, simulation: Any) -> None:
        """Turns to a new simulation worker. The terrain's worker ends with the last one."""
        if self._opening:
            self._opening.cancel()
        self._stop()
        self._opening = None
        self._simulation.reroute(simulation.terrain)

    def _hear(self, message: Message) -> None:
        match message:
            case "open", _ if not self._opening:
                self._opening = scope.spawn(self._open())
            case "restart", wait_s:
                self._stop()
                self._start(wait_s)

    async def _open(self) -> None:
        try:
            self._simulation.tell("code", await self._host.terrainCode())
        except scope.JsException as error:
            self._host.fail("offline", str(error))
        else:
            self._start(0.0)

    def _start(self, wait_s: float) -> None:
        self.worker = self.worker or self._host.startWorker("terrain", wait_s)
        self._simulation.hand_over("line", self.worker.ui)
        scope.spawn(self._report_end(self.worker))

    def _stop(self) -> None:
        if self.worker:
            self.worker.stop()
        self.worker = None

    async def _report_end(self, worker: Any) -> None:
        end = await worker.ended
        if end.reason and worker is self.worker:
            self._simulation.tell("ended", end.detail)
