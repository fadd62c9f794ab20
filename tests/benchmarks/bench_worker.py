"""CPU for a tick of the browser's worker, while its player runs alone and among 256 bots.

`cpu_ms` is all of the thread's time in Chromium's trace: reading snapshots, predicting, interpolating and publishing
the scene. `own_ms` is by the worker's own clock. The GPU is given no work.
"""

import time

from bench_room import PLAYERS
from chromium import cpu_ms, idle_gpu, new_profile, tasks_of, threads_named, trace, visit, wait_until_playing
from hosting import level, start_bots, wayfare_serve
from journeys.playing import command
from report import judge, show

from wayfare.shared.settings import TICK_S

RUN_IN_CIRCLES = "() => { let yaw = 0; setInterval(() => wayfare.command('look', {yaw: (yaw += 20) % 360}), 300) }"


def run(options):
    for name, bots in (("zdm2", 0), ("collision-world", 0), ("collision-world", PLAYERS)):
        figures = measure(level(name), bots, options.seconds)
        show(f"{name}, {bots} bots", figures)
    judge("Worker CPU a tick, against the tick's period", figures["cpu_ms"], 1000 * TICK_S, 0.1)


def measure(world, bots, seconds):
    with wayfare_serve(world) as (link, _), new_profile() as context, visit(context, link) as page:
        wait_until_playing(page)
        idle_gpu(page)
        crowd = start_bots(link, bots, 10 * seconds) if bots else None
        try:
            while len(command(page, "report")["peers"]) < bots:
                time.sleep(0.5)
            page.keyboard.down("Shift")
            page.keyboard.down("w")
            page.evaluate(RUN_IN_CIRCLES)
            time.sleep(3)
            before = command(page, "report")
            events = trace(page, seconds)
            after = command(page, "report")
        finally:
            if crowd:
                crowd.terminate()
                crowd.wait()
    tasks = tasks_of(events, threads_named(events, "DedicatedWorker"))
    ticks = (max(e["ts"] for e in tasks) - min(e["ts"] for e in tasks)) / 1e6 / TICK_S
    return {
        "cpu_ms": cpu_ms(tasks) / ticks,
        "own_ms_p50": after["tick"]["cpu_ms_p50"],
        "own_ms_p95": after["tick"]["cpu_ms_p95"],
        "frame_ms_p50": after["frame"]["cpu_ms_p50"],
        "peers": len(after["peers"]),
        "corrections": after["net"]["corrections"] - before["net"]["corrections"],
    }
