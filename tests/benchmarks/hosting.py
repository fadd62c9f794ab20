"""The servers that benchmarks open. Each is a context manager that gives its URL, on a free port of the loopback."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path
from shutil import which

from aiohttp import web
from origins import origin_of

from wayfare.server.origin import DownloadFaults
from wayfare.server.origin.responses import IMMUTABLE, REVALIDATE, Resource, answer
from wayfare.server.origin.sending import Sender
from wayfare.shared.admission import Admission
from wayfare.web.bundle import build_bundle

IN_BROWSER = Path(__file__).parent / "in_browser"
ASSETS = Path(os.environ.get("WAYFARE_ASSETS", Path(__file__).parents[3] / "shared/assets"))


def level(name):
    return ASSETS / f"levels/{name}/{name}.glb"


@contextmanager
def background_loop():
    """Gives a function that runs a coroutine on another thread's loop, and returns its result."""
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
    with background_loop() as run:
        runner = web.AppRunner(app)
        run(runner.setup())
        run(web.TCPSite(runner, "127.0.0.1", 0).start())
        try:
            yield f"http://127.0.0.1:{runner.addresses[0][1]}/"
        finally:
            run(runner.cleanup())


def serve_entries(page, worker=None, title="Benchmark", release=None, terrain=False):
    """Serves the real runtime, which starts these modules of in_browser/. They can read `title` in the admission."""
    sources = {path.name: path.read_bytes() for path in IN_BROWSER.glob("*.py")}
    bundle = build_bundle(page_entry=page, worker_entry=worker, sources=sources)
    manifest, units = (release.digest, release.files) if release else ("0" * 64, {})
    return serve_app(origin_of(bundle, Admission("benchmark", title, manifest, terrain=terrain), units))


def serve_files(files):
    """Serves StaticFiles by path, compressed and cached as our own are."""
    resources = {
        path: Resource.page(path.replace(".whl", ".zip"), file, REVALIDATE if path.endswith(".html") else IMMUTABLE)
        for path, file in files.items()
    }

    sender = Sender(DownloadFaults())

    async def get(request):
        return await sender.send(request, answer(request, resources.get(request.path[1:])))

    app = web.Application()
    app.router.add_get("/{path:.*}", get)
    return serve_app(app)


@contextmanager
def wayfare_serve(*arguments, program=()):
    """Runs the real `wayfare serve`, and gives its play link and its process."""
    with tempfile.TemporaryDirectory() as data:
        program = program or [which("wayfare", path=Path(sys.executable).parent)]
        command = [*program, "serve", *arguments, "--port=0", "--data", data]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                links = (found[0] for line in process.stdout if (found := re.search(r"http://\S+", line)))
                yield next(links), process
            finally:
                process.terminate()
