"""CPU of the browser's worker for each tick, while its player runs about among 256 bots in collision-world.glb.

It is all of the worker thread's CPU time in Chromium's trace, divided by the ticks: reading snapshots, predicting,
interpolating, and publishing the scene. The page takes every message, but its GPU is given no work, because a software
one would leave no core for the bots.
"""

import json
import time

from bench_room import PLAYERS, start_bots
from chromium import new_profile, visit, wait_until_playing
from hosting import level, wayfare_serve
from report import judge, show

from wayfare.shared.settings import TICK_S

REPORT = "() => wayfare.command('report')"
RUN_IN_CIRCLES = "() => { let yaw = 0; setInterval(() => wayfare.command('look', {yaw: (yaw += 20) % 360}), 300) }"


def run(options):
    for name, bots in (("zdm2", 0), ("collision-world", 0), ("collision-world", PLAYERS)):
        figures = measure(level(name), bots, options.seconds)
        show(f"{name}, {bots} bots", figures)
    judge("Worker CPU a tick, against the tick's period", figures["cpu_ms"], 1000 * TICK_S, 0.1)


def measure(world, bots, seconds):
    with wayfare_serve(world) as (link, _), new_profile() as context, visit(context, link) as page:
        wait_until_playing(page)
        page.evaluate("() => { GPUQueue.prototype.submit = () => {} }")
        crowd = start_bots(link, bots, 10 * seconds) if bots else None
        try:
            while len(page.evaluate(REPORT)["peers"]) < bots:
                time.sleep(0.5)
            page.keyboard.down("Shift")
            page.keyboard.down("w")
            page.evaluate(RUN_IN_CIRCLES)
            time.sleep(3)
            before = page.evaluate(REPORT)
            context.browser.start_tracing(page=page, categories=["toplevel"])
            time.sleep(seconds)
            events = json.loads(context.browser.stop_tracing())["traceEvents"]
            after = page.evaluate(REPORT)
        finally:
            if crowd:
                crowd.terminate()
                crowd.wait()
    threads = {
        (e["pid"], e["tid"]) for e in events if e["name"] == "thread_name" and "DedicatedWorker" in e["args"]["name"]
    }
    tasks = [e for e in events if e["name"] == "ThreadControllerImpl::RunTask" and (e["pid"], e["tid"]) in threads]
    ticks = (max(e["ts"] for e in tasks) - min(e["ts"] for e in tasks)) / 1e6 / TICK_S
    return {
        "cpu_ms": sum(e.get("tdur", 0) for e in tasks) / 1000 / ticks,
        "own_ms_p50": after["tick"]["cpu_ms_p50"],
        "own_ms_p95": after["tick"]["cpu_ms_p95"],
        "frame_ms_p50": after["frame"]["cpu_ms_p50"],
        "peers": len(after["peers"]),
        "corrections": after["net"]["corrections"] - before["net"]["corrections"],
    }
