"""The real player on the demo, drawing in the page and then in a worker. The default is the one that measures better.

    start_ms     From opening the link again to `playing`.
    heaps_mb     The wasm heaps of all interpreters.
    cpu_ms       Thread CPU time for a frame, from Chromium's trace: every task of the page and of every worker.
    page_ms      The page's part of that, which is what a HUD or an embedding page competes with.
    interval_*   Between drawn frames, in milliseconds.

While frames are measured the player runs in circles, and the GPU is given no work: a software one would set the pace.
"""

import json
import time
from functools import partial

from bench_startup import REVISITS, time_to_playing
from chromium import new_profile, visit, wait_until_playing
from hosting import wayfare_serve
from report import medians, show

REPORT = "() => wayfare.command('report')"
IDLE_GPU = "() => { GPUQueue.prototype.submit = () => {} }"
LOOK_AROUND = """() => setInterval(() => document.getElementById("view").dispatchEvent(
  new PointerEvent("pointermove", { pointerType: "mouse", buttons: 1, movementX: 12 })), 1000 / 60)"""
WARM_UP_S = 3


def run(options):
    with wayfare_serve() as (link, _):
        figures = {}
        for placement in ("page", "worker"):
            figures[placement] = medians(partial(measure, link, placement, options.seconds), options.repeat)
            show(placement, figures[placement])
    show("worker / page", {name: figures["worker"][name] / ours for name, ours in figures["page"].items()})


def measure(link, placement, seconds):
    url = f"{link}&renderer={placement}"
    with new_profile() as context:
        time_to_playing(context, url)
        start = medians(lambda: {"start_ms": time_to_playing(context, url)}, REVISITS)
        with visit(context, url) as page:
            wait_until_playing(page)
            for thread in (page, *page.workers):
                thread.evaluate(IDLE_GPU)
            page.keyboard.down("w")
            page.evaluate(LOOK_AROUND)
            time.sleep(WARM_UP_S)
            context.browser.start_tracing(page=page, categories=["toplevel", "devtools.timeline"])
            time.sleep(seconds)
            events = json.loads(context.browser.stop_tracing())["traceEvents"]
            report = page.evaluate(REPORT)
    if report["frame"]["placement"] != placement:
        raise RuntimeError(f"The page drew instead: {report['recovery']['fallback']}")
    heaps = sum(size for name, size in report["memory"].items() if name.endswith("_heap_bytes"))
    intervals = {name.replace("_ms", ""): value for name, value in report["frame"].items() if "interval" in name}
    return start | {"heaps_mb": heaps / 1e6} | frame_cpu(events, placement) | intervals


def frame_cpu(events, placement):
    threads = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    callbacks = [(e["pid"], e["tid"]) for e in events if e["name"] == "FireAnimationFrame"]
    process = callbacks[0][0]
    page = {thread for thread, name in threads.items() if thread[0] == process and name == "CrRendererMain"}
    workers = {thread for thread, name in threads.items() if thread[0] == process and "DedicatedWorker" in name}
    frames = sum(thread in (page if placement == "page" else workers) for thread in callbacks)
    tasks = [e for e in events if e["name"] == "ThreadControllerImpl::RunTask"]

    def ms_a_frame(chosen):
        return sum(task.get("tdur", 0) for task in tasks if (task["pid"], task["tid"]) in chosen) / 1000 / frames

    return {"cpu_ms": ms_a_frame(page | workers), "page_ms": ms_a_frame(page)}
