"""The real player on the demo, drawing in the page and then in a worker.

The player runs in circles, and the GPU is given no work.

start_ms   A revisit, until `playing`.
heaps_mb   The wasm heaps of all interpreters.
cpu_ms     Thread CPU time of the page and its workers for a frame, from Chromium's trace.
page_ms    The page's part of that.
interval   Milliseconds between drawn frames.
"""

import time
from functools import partial

from bench_startup import REVISITS, time_to_playing
from chromium import cpu_ms, idle_gpu, new_profile, tasks_of, threads_named, trace, visit, wait_until_playing
from hosting import wayfare_serve
from journeys.playing import command
from report import medians, show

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
            idle_gpu(page)
            page.keyboard.down("w")
            page.evaluate(LOOK_AROUND)
            time.sleep(WARM_UP_S)
            events = trace(page, seconds, ("toplevel", "devtools.timeline"))
            report = command(page, "report")
    if report["frame"]["placement"] != placement:
        raise RuntimeError(f"The page drew instead: {report['recovery']['fallback']}")
    heaps = sum(size for name, size in report["memory"].items() if name.endswith("_heap_bytes"))
    intervals = {name.replace("_ms", ""): value for name, value in report["frame"].items() if "interval" in name}
    return start | {"heaps_mb": heaps / 1e6} | frame_cpu(events, placement) | intervals


def frame_cpu(events, placement):
    callbacks = [(e["pid"], e["tid"]) for e in events if e["name"] == "FireAnimationFrame"]
    ours = [e for e in events if e["pid"] == callbacks[0][0]]
    page, workers = threads_named(ours, "CrRendererMain"), threads_named(ours, "DedicatedWorker")
    frames = sum(thread in (page if placement == "page" else workers) for thread in callbacks)
    return {"cpu_ms": cpu_ms(tasks_of(ours, page | workers)) / frames, "page_ms": cpu_ms(tasks_of(ours, page)) / frames}
