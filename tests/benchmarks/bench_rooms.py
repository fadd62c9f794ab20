"""100 rooms of 8 bots in the starter game, with its rules and saving, on a server that is pinned to one core.

CPU is the server process's user and system time for a tick. `frozen_ms` is with every bot suspended, as a frozen tab
is, and `empty_ms` after all have left.
"""

import tempfile
import time
from pathlib import Path

import psutil
from hosting import start_bots, wayfare_serve
from product import metrics, run_here
from report import judge, medians, show

from wayfare.server.rooms.upgrade import PROBE_IDLE_S
from wayfare.shared.room.lobby import LANDING_S
from wayfare.shared.settings import TICK_HZ, TICK_S

ROOMS, SEATS = 100, 8
SETTLE_S = 3
JOIN_S = 60


def run(options):
    with tempfile.TemporaryDirectory() as folder:
        run_here("new", world := Path(folder) / "game")
        with (world / "world.toml").open("a") as file:
            file.write(f"\n[room]\nmax_players = {SEATS}\n")
        figures = medians(lambda: measure(world, options.seconds), options.repeat)
    show(f"{ROOMS} rooms of {SEATS}", figures)
    judge("A tick's period, against 1/30 s", 1 / figures["tick_hz"], TICK_S, 1.01)
    judge("CPU a tick, against its period", figures["cpu_ms"], 1000 * TICK_S)
    judge("CPU of rooms of frozen tabs, against busy ones", figures["frozen_ms"], figures["cpu_ms"], 0.02)
    judge("CPU of empty rooms, against busy ones", figures["empty_ms"], figures["cpu_ms"], 0.02)


def measure(world, seconds):
    with wayfare_serve(world) as (link, process):
        server, (*others, core) = psutil.Process(process.pid), psutil.Process().cpu_affinity()
        for thread in server.threads():
            psutil.Process(thread.id).cpu_affinity([core])
        rss_at_start = server.memory_info().rss
        with start_bots(link, ROOMS * SEATS, 3600) as bots:
            try:
                psutil.Process(bots.pid).cpu_affinity(others or [core])
                wait_for(link, "players", ROOMS * SEATS)
                time.sleep(SETTLE_S)
                figures = busy(link, server, seconds)
                figures["kb_a_room"] = (server.memory_info().rss - rss_at_start) / ROOMS / 1e3
                psutil.Process(bots.pid).suspend()
                time.sleep(LANDING_S + SETTLE_S)
                figures["frozen_ms"] = cpu_ms_a_period(server, PROBE_IDLE_S)
                if metrics(link)["rooms"] != ROOMS:
                    raise RuntimeError(f"The bots are not in {ROOMS} rooms: {metrics(link)}")
            finally:
                bots.kill()
        wait_for(link, "players", 0)
        time.sleep(1)
        return figures | {"empty_ms": cpu_ms_a_period(server, seconds / 2)}


def busy(link, server, seconds):
    before, start = metrics(link), time.monotonic()
    cpu_ms = cpu_ms_a_period(server, seconds)
    after, elapsed = metrics(link), time.monotonic() - start
    if after["players"] != ROOMS * SEATS:
        raise RuntimeError(f"The bots did not all stay: {after}")
    tick_hz = (after["tick_seconds_count"] - before["tick_seconds_count"]) / elapsed
    return {"tick_hz": tick_hz, "cpu_ms": cpu_ms * TICK_HZ / tick_hz, "rss_mb": server.memory_info().rss / 1e6}


def cpu_ms_a_period(server, seconds):
    before = sum(server.cpu_times()[:2])
    time.sleep(seconds)
    return 1000 * (sum(server.cpu_times()[:2]) - before) / (seconds * TICK_HZ)


def wait_for(link, name, value):
    deadline = time.monotonic() + JOIN_S
    while (now := metrics(link))[name] != value:
        if time.monotonic() > deadline:
            raise RuntimeError(f"There are {now[name]} {name}, and not {value}")
        time.sleep(0.5)
