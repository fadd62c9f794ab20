"""Servers on another thread's event loop, since Playwright keeps the loop of a test's own thread."""

import asyncio
import threading
from contextlib import contextmanager

from aiohttp import web


@contextmanager
def background_loop():
    """Gives a function that runs a coroutine on that loop, and returns its result."""
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        loop, done = runner.get_loop(), asyncio.Event()
        thread = threading.Thread(target=lambda: (loop.run_until_complete(done.wait()), runner.close()))
        thread.start()
        try:
            yield lambda coroutine: asyncio.run_coroutine_threadsafe(coroutine, loop).result()
        finally:
            loop.call_soon_threadsafe(done.set)
            thread.join()


@contextmanager
def serve_app(app):
    """Serves an aiohttp application on a free port, and gives its URL."""
    with background_loop() as run:
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        run(runner.setup())
        run(web.TCPSite(runner, "127.0.0.1", 0).start())
        try:
            yield f"http://127.0.0.1:{runner.addresses[0][1]}/"
        finally:
            run(runner.cleanup())
