"""Runs a node in this process, or one in each of several that share a port.

A worker that dies is started again. Stopping the parent drains them all, and none outlives it, however it ends.
"""

import asyncio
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
OPENED = b"\n"  # What a worker tells its parent once it listens. Anything else is why it could not.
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
    main = (
        work(Endpoint(listeners, opened)) if workers == 1 else _supervise(work, listeners, workers, log_format, opened)
    )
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
        self._line: asyncio.StreamWriter | None = None  # The worker stops when this closes, as it does with us.

    async def start(self) -> None:
        config, (ours, theirs) = self._config, socket.socketpair()
        with theirs:
            inherited = (*config.listeners, config.inbox, *config.outboxes)
            # In a session of its own, so that Ctrl-C reaches it only through us.
            self._process = await asyncio.create_subprocess_exec(
                *WORKER, stdin=theirs.fileno(), pass_fds=inherited, start_new_session=True
            )
        reader, self._line = await asyncio.open_connection(sock=ours)
        self._line.write(pickle.dumps(config))
        answer = b""
        with suppress(ConnectionError):
            if (answer := await reader.read(len(OPENED))) == OPENED:
                return
            answer += await reader.read()
        status = await self._process.wait()
        raise UserError(answer.decode() or f"Worker {config.worker} ended with status {status} as it started.")

    async def keep_alive(self) -> None:
        delay_s = FIRST_RESTART_S
        while self._process:
            started, status = time.monotonic(), await self._process.wait()
            log.error("A worker ended, and will be restarted", extra={"worker": self._config.worker, "status": status})
            await self.stop()
            delay_s = FIRST_RESTART_S if time.monotonic() - started > STEADY_S else min(2 * delay_s, MAX_RESTART_S)
            await asyncio.sleep(delay_s)
            try:
                await self.start()
            except UserError as error:
                log.error("A worker could not start", extra={"worker": self._config.worker, "fault": error})

    async def stop(self) -> None:
        if self._line:
            self._line.close()
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError):
                self._process.terminate()
            try:
                await asyncio.wait_for(self._process.wait(), STOP_S)
            except TimeoutError:
                log.error("A worker did not drain in time, and was killed", extra={"worker": self._config.worker})
                self._process.kill()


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
        loop.run(loop.until_interrupted(config.work(endpoint)))
    except UserError as error:
        parent.sendall(str(error).encode())
        sys.exit(1)


def _inherited(descriptor: int) -> socket.socket:
    os.set_inheritable(descriptor, False)  # Or a program that rules start could keep the port.
    return socket.socket(fileno=descriptor)


def _end_with(parent: socket.socket) -> None:
    with suppress(OSError):
        parent.recv(1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_S)
    os._exit(1)
