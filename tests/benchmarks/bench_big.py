"""A place of 4 x 4 km with a million instances against one of 1 km, in the real player at 50 Mbit/s and 20 ms.

Each first visit has a new profile. Then the player runs across the large place at 40 m/s, for `--seconds` or to its
edge, and paces over a cell's border. The GPU is given no work during the run.

first_play_bytes   Content downloaded by the time of `playing`.
tick_install_ms    Streaming's part of a tick: decoding, collision and the bridge.
frame_install_ms   The cost of a frame that took or dropped content, less the median of those that did not.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

from bench_startup import NOTE_PLAYING
from chromium import idle_gpu, new_profile, visit, wait_until_playing
from hosting import wayfare_serve
from journeys.playing import command, until
from report import judge, medians, percentile, show
from slow_line import content_bytes_at_play, slow_line

SMALL, LARGE = 1000, 4000
RUN_SPEED = 40
PLAIN_FRAMES = 30  # The last, while the player paces and nothing is installed.
WORLD = f"""
[movement]
run_speed = {RUN_SPEED}

[places.main]
generate = "plain.py:build"
spawns = [{{ position = [0, 0, 0] }}]
"""
BUILD = """
import sys

sys.path.append({tests!r})
from compiler.big_worlds import big_layout

def build():
    layout = big_layout({metres})
    return [*layout.objects, *layout.scatter]
"""
COUNT_LOADS = """window.loads = {};
addEventListener("wayfare:stream", ({ detail: { what, name } }) => {
  if (what === "loaded") loads[name] = (loads[name] ?? 0) + 1;
});"""


def run(options):
    figures = {}
    for metres in (SMALL, LARGE):
        with tempfile.TemporaryDirectory() as folder, wayfare_serve(write_plain(Path(folder), metres)) as (link, _):
            figures[metres] = medians(lambda: first_play(link), options.repeat)
            show(f"{metres} m", figures[metres])
            if metres == LARGE:
                cross(link, options)
    for name in figures[SMALL]:
        judge(f"{name}, {LARGE} m against {SMALL} m", figures[LARGE][name], figures[SMALL][name], at_most=1.25)


def write_plain(folder, metres):
    (folder / "plain.py").write_text(BUILD.format(metres=metres, tests=str(Path(__file__).parents[1])))
    (folder / "world.toml").write_text(WORLD)
    return folder


def first_play(link):
    with slow_line(link) as line, new_profile() as context, visit(context, line.url, NOTE_PLAYING) as page:
        wait_until_playing(page)
        return {"first_play_bytes": content_bytes_at_play(line, page), "first_play_ms": page.evaluate("playingAt")}


def cross(link, options):
    with slow_line(link) as line, new_profile() as context, visit(context, line.url, COUNT_LOADS) as page:
        wait_until_playing(page)
        idle_gpu(page)
        start = until(page, is_settled)
        samples = Samples(page)
        command(page, "look", yaw=90)
        page.keyboard.down("Shift")
        page.keyboard.down("w")
        end = time.monotonic() + options.seconds
        while time.monotonic() < end and samples.take()["player"]["position"][0] < LARGE / 2 - 3 * RUN_SPEED:
            time.sleep(1)
        page.keyboard.up("w")
        page.keyboard.up("Shift")
        there = until(page, is_settled)
        for metres in (6, -6) * 3:
            command(page, "walk", x=there["player"]["position"][0] + metres, z=0, run=True)
        last = samples.take()
        twice = sum(count > 1 for count in page.evaluate("() => Object.values(loads)"))
    streaming, plain = last["content"]["streaming"], median(samples.frames[-PLAIN_FRAMES:])
    tick, frame = percentile(samples.ticks, 0.99), percentile(samples.installing_frames, 0.99) - plain
    counts = {name: streaming[name] for name in ("loaded", "dropped", "evicted", "waits", "peak_bytes")}
    show("The run", {"metres": round(there["player"]["position"][0]), **counts, "loaded_twice": twice})
    show("Its play", {"corrections": last["net"]["corrections"], "median_frame_ms": plain})
    for label, report in (("Memory at its start", start), ("Memory at its end", last)):
        show(label, {name: count for name, count in report["memory"].items() if count is not None})
    show("tick_install_ms", {"ticks": len(samples.ticks), "p50": median(samples.ticks), "p99": tick})
    installing = samples.installing_frames
    show("frame_install_ms", {"frames": len(installing), "p50": median(installing) - plain, "p99": frame})
    judge("Peak against the budget", streaming["peak_bytes"], streaming["budget_bytes"])
    judge("Installing in a tick, p99, against 4 ms", tick, 4)
    judge("Installing in a frame, p99, against 4 ms", frame, 4)


def is_settled(report):
    return report["content"]["streaming"]["settled"]


class Samples:
    """Gathers what is new in the graphs, which keep only their latest values."""

    def __init__(self, page):
        self.ticks, self.frames, self.installing_frames = [], [], []
        self._page, self._last = page, command(page, "graphs")

    def take(self):
        graphs = command(self._page, "graphs")
        kept = {"install_ms": self.ticks, "frame_ms": self.frames, "installing_frame_ms": self.installing_frames}
        for name, values in kept.items():
            old, new = self._last[name], graphs[name]
            overlap = next(size for size in range(len(old), -1, -1) if old[len(old) - size :] == new[:size])
            values += new[overlap:]
        self._last = graphs
        return command(self._page, "report")
