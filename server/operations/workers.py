"""Runs a node in this process, or one in each of several that share a port.

A worker that dies or hangs is started again. Stopping the parent drains them all, and none outlives it, however it
ends.
"""

import asyncio
import json
import logging
import os
import pickle
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from .. import loop
from ..errors import UserError
from . import logs, siblings
from .endpoint import Address, Endpoint, bind

Work: TypeAlias = Callable[[Endpoint], Coroutine[Any, Any, None]]

FIRST_RESTART_S, MAX_RESTART_S = 0.1, 10.0
STEADY_S = 30.0  # A worker that lived this long is restarted at once.
STOP_S = 30.0  # For a worker to drain, after which it is killed.
HEARTBEAT_S = 1.0
MAX_MISSED_HEARTBEATS = 60  # Well over the time that rules have to load, for which a worker's event loop stands still.
HEARTBEAT, OPENED = b"\n", b"listening\n"  # Lines from a worker. Any other is why it is ending, as a JSON string.
WORKER = (sys.executable, "-P", "-u", "-c", f"from {__name__} import work_for_parent; work_for_parent()")

log = logging.getLogger("wayfare.workers")


class WorkerConfig(NamedTuple):
    """What a worker reads from its parent. The sockets are descriptors that it inherits."""

    work: Work
    log_format: logs.LogFormat
    worker: int
    listeners: list[int]
    inbox: int
    outboxes: list[int]


def operate(
    work: Work, address: Address, workers: int, log_format: logs.LogFormat, announce: Callable[[int], None]
) -> None:
    """Runs `work` until Ctrl-C or SIGTERM cancels it. `announce` is given the port once every worker listens.

    With several workers `work` is pickled, so it is a module's function, or a `partial` of one over plain data.
    """
    if workers > 1 and sys.platform == "win32":
        raise UserError("--workers needs Linux or macOS, which can pass a socket between processes. Leave it out.")
    logs.configure(log_format)
    listeners = bind(address)
    opened = partial(announce, listeners[0].getsockname()[1])
    if workers == 1:
        main = work(Endpoint(listeners, opened))
    else:
        main = _supervise(work, listeners, workers, log_format, opened)
    loop.run(loop.until_interrupted(main))


async def _supervise(
    work: Work, listeners: tuple[socket.socket, ...], count: int, log_format: logs.LogFormat, opened: Callable[[], None]
) -> None:
    mailboxes = [siblings.open_mailbox() for _ in range(count)]
    ports, outboxes = [each.fileno() for each in listeners], [outbox.fileno() for _, outbox in mailboxes]
    workers = [
        _Worker(WorkerConfig(work, log_format, number, ports, inbox.fileno(), outboxes))
        for number, (inbox, _) in enumerate(mailboxes, 1)
    ]
    try:
        # The first makes what the others then find: the keys and the database's tables.
        await workers[0].start()
        await asyncio.gather(*(worker.start() for worker in workers[1:]))
        opened()
        await asyncio.gather(*(worker.keep_alive() for worker in workers))
    finally:
        for listener in listeners:
            listener.close()
        await asyncio.gather(*(worker.stop() for worker in workers))


class _Worker:
    def __init__(self, config: WorkerConfig) -> None:
        self._config = config
        self._process: asyncio.subprocess.Process | None = None
        self._writer: asyncio.StreamWriter | None = None  # The worker stops when this closes, as it does with us.
        self._reader = asyncio.StreamReader()

    async def start(self) -> None:
        config, (ours, theirs) = self._config, socket.socketpair()
        with theirs:
            inherited = (*config.listeners, config.inbox, *config.outboxes)
            # In a session of its own, so that Ctrl-C reaches it only through us.
            self._process = await asyncio.create_subprocess_exec(
                *WORKER, stdin=theirs.fileno(), pass_fds=inherited, start_new_session=True
            )
        self._reader, self._writer = await asyncio.open_connection(sock=ours)
        self._writer.write(pickle.dumps(config))
        if (said := await self._listen(self._process)) != OPENED:
            ended = f"Worker {config.worker} ended with status {await self.stop()} as it started."
            raise UserError(json.loads(said) if said else ended)

    async def keep_alive(self) -> None:
        delay_s, worker = FIRST_RESTART_S, {"worker": self._config.worker}
        while self._process:
            started, said = time.monotonic(), await self._listen(self._process)
            why = {"status": await self.stop()} | ({"fault": json.loads(said)} if said else {})
            log.error("A worker ended, and will be restarted", extra=worker | why)
            delay_s = FIRST_RESTART_S if time.monotonic() - started > STEADY_S else min(2 * delay_s, MAX_RESTART_S)
            await asyncio.sleep(delay_s)
            try:
                await self.start()
            except UserError as error:
                log.error("A worker could not start", extra=worker | {"fault": error})

    async def _listen(self, process: asyncio.subprocess.Process) -> bytes:
        """Its next line that is no heartbeat. That is empty if it has ended, or has hung and been killed."""
        missed = 0  # Counted rather than timed, so that a pause of the whole machine kills nobody.
        while missed < MAX_MISSED_HEARTBEATS:
            try:
                async with asyncio.timeout(HEARTBEAT_S):  # Python 3.11's `wait_for` can swallow a cancellation.
                    said = await self._reader.readline()
                if said != HEARTBEAT:
                    return said
                missed = 0
            except ConnectionError:
                return b""
            except TimeoutError:
                if process.returncode is not None:  # A child of its own still has its end of the socket.
                    return b""
                missed += 1
        log.error("A worker hung, and was killed", extra={"worker": self._config.worker})
        with suppress(ProcessLookupError):
            process.kill()
        return b""

    async def stop(self) -> int | None:
        """Returns its exit status, if it was ever started."""
        if self._writer:
            self._writer.close()  # That is its sign to drain. One that has yet to read its config just ends.
        if not self._process:
            return None
        try:
            async with asyncio.timeout(STOP_S):
                return await self._process.wait()
        except TimeoutError:
            log.error("A worker did not drain in time, and was killed", extra={"worker": self._config.worker})
            with suppress(ProcessLookupError):
                self._process.kill()
            return await self._process.wait()


def work_for_parent() -> None:
    """The whole life of a worker, whose standard input is a socket to its parent."""
    parent = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    try:
        config: WorkerConfig = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):  # The parent has gone already.
        return
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    logs.configure(config.log_format, config.worker)
    listeners, outboxes = (tuple(map(_inherited, each)) for each in (config.listeners, config.outboxes))
    endpoint = Endpoint(listeners, partial(parent.sendall, OPENED), config.worker, _inherited(config.inbox), outboxes)
    try:
        loop.run(loop.until_interrupted(_with_heartbeats(config.work(endpoint), parent)))
    except UserError as error:
        parent.sendall(f"{json.dumps(str(error))}\n".encode())
        sys.exit(1)


async def _with_heartbeats(work: Coroutine[Any, Any, None], parent: socket.socket) -> None:
    def beat() -> None:
        with suppress(OSError):  # The parent is suspended, or has gone.
            parent.send(HEARTBEAT, socket.MSG_DONTWAIT)
        asyncio.get_running_loop().call_later(HEARTBEAT_S, beat)

    beat()
    await work


def _inherited(descriptor: int) -> socket.socket:
    os.set_inheritable(descriptor, False)  # Or a program that rules start could keep the port.
    return socket.socket(fileno=descriptor)


def _end_with(parent: socket.socket) -> None:
    with suppress(OSError):
        parent.recv(1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_S)
    os._exit(1)
