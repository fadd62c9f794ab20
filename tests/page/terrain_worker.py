"""The terrain's worker and the page's part in starting it, in plain CPython."""

import asyncio

from wayfare.worker.terrain.client import TerrainClient
from wayfare.worker.terrain.service import TerrainService

from ..presentation.stand_ins import Pipe


class SlowPipe(Pipe):
    """What is sent arrives in a later turn of the loop, as over a port."""

    def send(self, *parts):
        asyncio.get_running_loop().call_soon(self._arrive, self.other, b"".join(parts))

    def _arrive(self, other, packet):
        if other is self.other:
            super().send(packet)


class TerrainWorker:
    """While `doomed`, each one that is started dies at once."""

    def __init__(self, storage):
        self.storage, self.client, self.doomed, self.failures = storage, None, False, []
        self._link, self._task = SlowPipe(), None

    async def start(self):
        if not self.client:
            self.client = TerrainClient(self._link, self._restart, lambda *failure: self.failures.append(failure))
            self._start()
        return self.client

    def hang(self):
        self._task.cancel()
        self._link.other.other, self._link.other = Pipe(), Pipe()

    def kill(self):
        self.hang()
        self.client.lose("It was killed.")

    def _restart(self, wait_s):
        self.hang()
        asyncio.get_running_loop().call_later(wait_s, self._start)

    def _start(self):
        self._link.other = SlowPipe(self._link)
        self._task = asyncio.create_task(TerrainService(self._link.other, self.storage, "test").run())
        self.client.resume()
        if self.doomed:
            self.kill()
