"""Nodes that can be killed, paused and replaced, and their addresses by name, as a proxy would know them."""

import asyncio
import json
import re
import sys
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path
from subprocess import PIPE

import psutil

START_S = 120
POLL_S = 0.02


class Node:
    def __init__(self, name, process, log):
        self.name, self.process, self.log = name, process, log
        self.address = ""
        self.is_paused = False

    @property
    def is_alive(self):
        with suppress(psutil.NoSuchProcess):
            return self.process.is_running() and self.process.status() != psutil.STATUS_ZOMBIE
        return False


class Nodes:
    def __init__(self, nursery, folder, database):
        self.by_name = {}
        self._nursery, self._folder, self._database = nursery, folder, database
        self._runs, self._turn = count(1), asyncio.Lock()

    @property
    def answering(self):
        return [node for node in self.by_name.values() if not node.is_paused]

    async def publish(self, world):
        publisher = await self._run("publish", "publish", str(world))
        while publisher.is_alive:
            await asyncio.sleep(POLL_S)

    async def start(self, name):
        """The database knows its connections by its name, which is how the audit tells who wrote."""
        database = f"{self._database}?application_name={name}"
        node = await self._run(name, "host", "--port=0", f"--node={name}", f"--database={database}")
        log = node.log
        async with asyncio.timeout(START_S):
            while not (found := re.search(r"http://(127.0.0.1:\d+)\S*\s", log.read_text())):
                assert node.is_alive, f"Node {name} did not start:\n{log.read_text()}"
                await asyncio.sleep(POLL_S)
        node.address, self.by_name[name] = found[1], node

    def kill(self, node):
        del self.by_name[node.name]
        node.process.kill()

    async def drain(self):
        for node in self.by_name.values():
            node.process.terminate()
        while any(node.is_alive for node in self.by_name.values()):
            await asyncio.sleep(POLL_S)

    async def _run(self, name, *arguments):
        log = self._folder / f"{next(self._runs)}-{name}.log"
        log.touch()
        async with self._turn:
            self._nursery.stdin.write(f"{json.dumps([str(log), [*arguments, f'--data={self._folder}']])}\n".encode())
            return Node(name, psutil.Process(int(await self._nursery.stdout.readline())), log)


@asynccontextmanager
async def running_nodes(folder, database, *, break_fencing):
    """Whatever is still running at the end is killed."""
    command = [sys.executable, Path(__file__).with_name("nursery.py"), *["--break-fencing"] * break_fencing]
    nursery = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
    try:
        yield Nodes(nursery, folder, database)
    finally:
        nursery.stdin.close()
        await nursery.wait()
