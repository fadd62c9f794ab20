"""One player tours the demo for `--seconds`, among bots and faults, and nothing that an interpreter holds may grow.

A lap goes on foot through every portal and back, with a fault after each. What is held is counted at the end of each
lap, in the same spot. A restart would hide a worker's leak, so most of the time passes with no worker killed.
"""

import tempfile
import time
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from chromium import new_profile, wait_until_playing
from hosting import start_bots
from journeys.harm import cut_socket, harm
from journeys.playing import command, state, travel, until, walk_to, window_is_open
from product import Server
from report import show

TO_THE_FIRST_PORTAL = [(5, 14), (5, 4)]
LAP = [("temple", []), ("cavern", [(4, 24), (4, 2), (0, 0)]), ("temple", []), ("isles", [(0, 0), (4, 2), (4, 24)])]
BOTS, BOT_S = 4, 10
MAX_HEAPS_MB = 256
INTERPRETERS = ("page", "worker", "renderer")
# How much more the second half of a stretch may hold than the first. A count includes garbage that awaits collection.
ALLOWED = {"heap_mb": 1.0, "py_proxies": 1.1, "js_proxies": 1.1, "gpu_objects": 1.0}


class Stretch(NamedTuple):
    placement: str
    kills: bool
    until: float  # As a share of the whole time.


STRETCHES = [
    Stretch("page", False, 0.35),
    Stretch("worker", False, 0.7),
    Stretch("worker", True, 0.85),
    Stretch("page", True, 1.0),
]


def run(options):
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, new_profile() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: is_unexpected(line) and errors.append(line.text))
        page.goto(f"{server.link}&count=proxies")
        wait_until_playing(page)
        for spot in TO_THE_FIRST_PORTAL:
            player = walk_to(page, *spot, within=0.5)["player"]["id"]
        began, misses, first_lap = time.monotonic(), [], None
        for stretch in STRETCHES:
            name = f"{stretch.placement}, {'every fault' if stretch.kills else 'no kills'}"
            command(page, "renderer", placement=stretch.placement)
            faults, samples = cycle(faults_of(page, server, stretch)), []
            while len(samples) < 2 or time.monotonic() < began + stretch.until * options.seconds:
                report = lap(page, server, faults)
                if errors or (report["player"]["id"], report["frame"]["placement"]) != (player, stretch.placement):
                    raise SystemExit("\n".join([f"Play did not go on as it was: {report}", *errors]))
                samples.append(holdings(report["memory"]))
                show(f"{time.monotonic() - began:5.0f} s  {name}", samples[-1])
            first_lap = first_lap or samples[0]
            misses += [f"{name}: {miss}" for miss in growth(samples, first_lap if stretch.kills else {})]
        print(report["recovery"], f"and {report['net']['reconnections']} reconnections")
    if misses:
        raise SystemExit("\n".join(["MISSED", *misses]))
    print(f"Heaps, proxies and GPU objects stayed flat, and the heaps under {MAX_HEAPS_MB} MB: met")


def is_unexpected(line):
    expected = ("WebSocket connection to", "Failed to load resource", "after it was lost", "after a hang")
    return line.type in ("warning", "error") and not any(text in line.text for text in expected)


def faults_of(page, server, stretch):
    def restart_server():
        server.stop()
        state(page, "recovering")
        server.start()

    def together():
        harm(page, "lose_device")
        for worker in workers:
            harm(page, "kill_worker", worker=worker)
        restart_server()

    faults = [partial(harm, page, "lose_device"), partial(cut_socket, page), restart_server]
    if not stretch.kills:
        return faults[stretch.placement == "worker" :]  # A render worker goes with its device.
    workers = ["simulation", "renderer"] if stretch.placement == "worker" else ["simulation"]
    kill = partial(harm, page, "kill_worker")
    kills = [partial(kill, worker=worker, hang=hang) for hang in (False, True) for worker in workers]
    return [*kills, partial(kill, spoil=True), together, *faults]


def lap(page, server, faults):
    """Returns the report at its end."""
    with start_bots(server.link, BOTS, BOT_S) as bots:
        until(page, lambda report: report["net"]["players"] > BOTS)
        for place, spots in LAP:
            state(page, "playing")
            for spot in spots:
                walk_to(page, *spot, within=0.5)
            travel(page, place)
            if place != LAP[-1][0]:  # The count is taken after a travel, since a fault would free what that leaks.
                next(faults)()
        bots.terminate()
    return until(page, is_settled)


def is_settled(report):
    return report["content"]["settled"] and window_is_open(report) and not report["peers"]


def holdings(memory):
    heaps = {f"{name}_heap_mb": round(memory[f"{name}_heap_bytes"] / 1e6) for name in INTERPRETERS}
    counts = {name: count for name, count in memory.items() if name.endswith(tuple(ALLOWED))}
    return {"heaps_mb": sum(heaps.values())} | heaps | counts


def growth(samples, whole_lap):
    """Says what is not flat. A worker that began late in a lap has yet to hold what a `whole_lap` needs."""
    if (most := max(sample["heaps_mb"] for sample in samples)) >= MAX_HEAPS_MB:
        yield f"the heaps came to {most} MB"
    half = len(samples) // 2
    for name in samples[0]:
        early, late = (max(sample[name] for sample in part) for part in (samples[:half], samples[half:]))
        if name.startswith("worker_"):
            early = max(early, whole_lap.get(name, 0))
        if any(name.endswith(kind) and late > ratio * early for kind, ratio in ALLOWED.items()):
            yield f"{name} grew from {early} to {late}"
