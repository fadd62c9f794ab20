"""From opening the link of `wayfare serve` to `playing`, beside stock Pyodide and three.js. Times are milliseconds.

A cold visit is a new profile's first; a revisit is a new tab in a profile that has stayed there for a few
seconds. Wayfare plays its demo, and then the scene of 1,500 objects that three.js draws, with a room and an avatar.
"""

import tarfile
import tempfile
import tomllib
from pathlib import Path

import psutil
import rivals
from chromium import new_profile, visit, wait_until_playing
from hosting import serve_files, wayfare_serve
from journeys.playing import until, window_is_open
from peers_world import write_peers_world
from report import judge, medians, show
from slow_line import slow_line

from wayfare.web.runtime import tools
from wayfare.web.runtime.cache import cached, key_of
from wayfare.web.runtime.files import StaticFile

MAX_RUNTIME_BYTES = 6e6
OBJECTS = 1500
MOST_AGAINST_THREE = {"cold": 3, "revisit": 1.5}
COLD_MS, REVISIT_MS = 5000, 2500  # On the slow line.
REVISITS = 3
FIRST_STAY_S = 8  # A browser stores the code that it has compiled only after some seconds.
STOCK_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip")
STOCK_PAGE = """<!doctype html><link rel="icon" href="data:,"><script type="module">
import {{ loadPyodide }} from "./pyodide.mjs";
const pyodide = await loadPyodide({{ packages: [new URL("{wheel}", location).href], stdout() {{}} }});
pyodide.runPython("import numpy");
document.documentElement.dataset.state = "playing";
</script>"""
KEPT = ("/static/", "/units/")
IDLE_PERCENT = 15
NOTE_PLAYING = """new MutationObserver(() => {
  if (document.documentElement.dataset.state === "playing") window.playingAt ??= performance.now();
}).observe(document, { subtree: true, attributeFilter: ["data-state"] });"""


def run(options):
    with wayfare_serve() as (link, _):
        ours = times_of("the demo, loopback", link, time_to_playing, options)
        slow = slow_times_of("the demo", link, time_to_playing, options)
        with slow_line(link) as line, new_profile() as context:
            stay_until_kept(context, line.url)
            cold_bytes, cold_requests = line.bytes.copy(), line.requests.copy()
            time_to_playing(context, line.url)
            again = sum(size for path, size in (line.bytes - cold_bytes).items() if path.startswith(KEPT))
    with tempfile.TemporaryDirectory() as folder, wayfare_serve(write_peers_world(Path(folder), OBJECTS)) as (link, _):
        equal = slow_times_of("the peers' scene", link, time_to_playing, options)
    if options.peers:
        with serve_files(stock_pyodide() | rivals.pages()) as url:
            stock = times_of("stock Pyodide and numpy, loopback", f"{url}stock.html", time_to_playing, options)
            three = slow_times_of("three.js", f"{url}three.html?arm=tuned&n={OBJECTS}", time_to_first_frame, options)
    runtime = [path for path in cold_requests if path.startswith("/static/")]
    for path in sorted(runtime, key=cold_bytes.get, reverse=True):
        print(f"{cold_bytes[path]:>12,} bytes in {cold_requests[path]} request   {path}")
    total = sum(cold_bytes[path] for path in runtime)
    show("Cold download, bytes", {"runtime": total, "page and world": cold_bytes.total() - total})
    judge("The runtime against 6 MB", total, MAX_RUNTIME_BYTES)
    judge("Most requests for one file", max(cold_requests[path] for path in runtime), 1)
    show("A revisit's download, bytes", {"runtime and content": again})
    judge("Cold on the slow line against 5 s", slow["cold"], COLD_MS)
    judge("A revisit on the slow line against 2.5 s", slow["revisit"], REVISIT_MS)
    if options.peers:
        for world, times in (("The peers' scene", equal), ("The demo", slow)):
            for name, at_most in MOST_AGAINST_THREE.items():
                judge(f"{world}, {name}, against three.js on the slow line", times[name], three[name], at_most)
        judge("A revisit against stock Pyodide's", ours["revisit"], stock["revisit"])


def slow_times_of(name, url, measure, options):
    with slow_line(url) as line:
        return times_of(f"{name}, 50 Mbit/s", line.url, measure, options)


def times_of(label, link, measure, options):
    """Prints and returns the time of a cold visit and of a revisit."""

    def visits():
        with new_profile() as context:
            cold = measure(context, link, FIRST_STAY_S)
            return {"cold": cold} | medians(lambda: {"revisit": revisit(context)}, REVISITS)

    def revisit(context):
        for _ in range(30):  # The last tab's work goes on for a while after it has closed.
            if psutil.cpu_percent(0.3) < IDLE_PERCENT:
                break
        return measure(context, link)

    show(label, times := medians(visits, options.repeat))
    return times


def stay_until_kept(context, url):
    """A first visit that lasts until the finer textures and the place beyond the portal have come."""
    with visit(context, url) as page:
        wait_until_playing(page)
        until(page, lambda report: report["content"]["settled"] and window_is_open(report))
        until(page, lambda report: report["content"]["cache"]["held_bytes"] >= report["content"]["fetched_bytes"])


def time_to_playing(context, url, stay_s=0):
    with visit(context, url, NOTE_PLAYING) as page:
        wait_until_playing(page)
        page.wait_for_timeout(1000 * stay_s)
        return page.evaluate("() => playingAt")


def time_to_first_frame(context, url, stay_s=0):
    with visit(context, url, rivals.HARNESS.read_text()) as page:
        frame = page.evaluate("() => firstFrame")
        page.wait_for_timeout(1000 * stay_s)
        return frame["done"]


def stock_pyodide():
    """Returns the files of a page that only boots Pyodide and imports numpy, at the versions that the player pins."""
    pins = tomllib.loads((tools.RECIPE / "pins.toml").read_text("utf-8"))
    (pyodide,) = (name for name in pins["npm"] if name.startswith("pyodide@"))
    (numpy,) = (name for name in pins["wheels"] if name.startswith("numpy=="))

    def download(draft):
        tools.npm("pack", "--ignore-scripts", "--pack-destination", draft, pyodide)
        tools.download_wheels(pins, draft, "--no-deps", numpy)
        with tarfile.open(next(draft.glob("*.tgz"))) as archive:
            for name in STOCK_FILES:
                StaticFile.compress(archive.extractfile(f"package/{name}").read()).write(draft / name)
        wheel = next(draft.glob("*.whl"))
        StaticFile.compress(wheel.read_bytes()).write(wheel)

    folder = cached("stock", key_of({pyodide: numpy.encode()}), download)
    wheel = next(folder.glob("*.whl")).name
    page = StaticFile.compress(STOCK_PAGE.format(wheel=wheel).encode())
    return {"stock.html": page} | {name: StaticFile.read(folder / name) for name in (*STOCK_FILES, wheel)}
