"""Compiles a world and tries its rules in a process of its own, which stalls no tick and can be ended if it hangs.

The process is kept from one build to the next, and sends back only the bytes that the last release lacked.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from ..compiler import Release, compile_world
from ..errors import UserError
from ..worlds import require_rules


@dataclass(frozen=True, slots=True)
class Build:
    release: Release | None
    mistakes: str = ""  # Why there is none.
    inputs: frozenset[Path] = frozenset()  # The files that it read or looked for.


class Builder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._child: tuple[BaseProcess, Connection] | None = None
        self._known: dict[str, bytes] = {}

    def start(self) -> tuple[BaseProcess, Connection]:
        """Called early, it lets the process import the compiler while this one is busy."""
        self._child = self._child or self._spawn()
        return self._child

    async def build(self, draft: bytes | None = None) -> Build:
        """Cancelling it ends the process. What that had made is in the compiler's cache."""
        process, pipe = self.start()
        try:
            build = await asyncio.to_thread(self._ask, pipe, draft)
        except (EOFError, OSError):
            self.close()
            return Build(None, f"{self._path}: the compiler ended with status {process.exitcode}. Save to try again.")
        except asyncio.CancelledError:
            self.close()
            raise
        if not (release := build.release):
            return build
        units, files = (
            {digest: self._known.get(digest, data) for digest, data in each.items()}
            for each in (release.units, release.files)
        )
        self._known = units | files
        return replace(build, release=replace(release, units=units, files=files))

    def close(self) -> None:
        if self._child:
            self._child[0].kill()
            self._child[0].join()
            self._child = None

    def _spawn(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")  # A fork would copy the server's threads and sockets.
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._path, theirs), name="compiler")
        with theirs:
            process.start()
        return process, ours

    def _ask(self, pipe: Connection, draft: bytes | None) -> Build:
        pipe.send((set(self._known), draft))
        build: Build = pipe.recv()
        return build


def _serve(path: Path, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes, and the server ends this one.
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_build(path, *pipe.recv()))


def _end_with_the_server() -> None:
    """Even if that is killed while a generator spins here."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def _build(path: Path, known: set[str], draft: bytes | None) -> Build:
    inputs: set[Path] = set()
    try:
        release = compile_world(path, inputs, draft)
        require_rules(path, release)
    except UserError as error:
        return Build(None, str(error), frozenset(inputs))
    except Exception:  # Even a fault of the compiler's own must not end everyone's play.
        return Build(None, traceback.format_exc(), frozenset(inputs))
    units, files = (
        {digest: b"" if digest in known else data for digest, data in each.items()}
        for each in (release.units, release.files)
    )
    return Build(replace(release, units=units, files=files), "", frozenset(inputs))
