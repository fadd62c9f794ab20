"""The event loop of a command that holds many sockets, and how Ctrl-C or SIGTERM ends it."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

OPEN_FILES = 10_240  # Above what a full lobby needs, and the most that macOS grants.


def run(main: Coroutine[Any, Any, T]) -> T:
    if sys.platform == "win32":
        # A room socket is a duplicated handle, which the default loop cannot register a second time.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            return runner.run(main)
    import resource

    import uvloop

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
    return uvloop.run(main)


async def until_interrupted(work: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C or SIGTERM cancels `work`, once, and it returns when that has tidied up."""
    task = asyncio.create_task(work)
    with suppress(NotImplementedError):  # Windows has no such handlers; there Ctrl-C cancels this task, and so that.
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
    with suppress(asyncio.CancelledError):
        await task
