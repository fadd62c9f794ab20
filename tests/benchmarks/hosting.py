"""The servers that benchmarks open, each on a free port of the loopback, and the bots that join them."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web
from background import serve_app
from origins import origin_of
from product import WAYFARE, Server

from wayfare.server.origin import DownloadFaults
from wayfare.server.origin.responses import IMMUTABLE, REVALIDATE, Resource, answer
from wayfare.server.origin.sending import Sender
from wayfare.shared.admission import Admission
from wayfare.web.bundle import build_bundle

IN_BROWSER = Path(__file__).parent / "in_browser"
ASSETS = Path(os.environ.get("WAYFARE_ASSETS", Path(__file__).parents[3] / "shared/assets"))


def level(name):
    return ASSETS / f"levels/{name}/{name}.glb"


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
def wayfare_serve(*arguments, server=Server):
    """Runs the real `wayfare serve`, and gives its play link and its process."""
    with tempfile.TemporaryDirectory() as folder, server(Path(folder), *arguments) as running:
        yield running.link, running.process


def start_bots(link, count, seconds):
    command = [WAYFARE, "bots", link, "--json", f"--count={count}", f"--seconds={seconds}"]
    return subprocess.Popen(command, stdout=subprocess.PIPE)
