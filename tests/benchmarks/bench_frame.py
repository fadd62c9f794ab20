"""CPU for one frame of the peers' scene: move the objects, send and apply the change, cull, encode and submit.

All times are thread CPU time from Chromium's trace, without the GPU process.

    p50, p95   The animation frame callback. For Wayfare, also the page's task that takes in the message, and every
               task of the worker.
    threads    Every task of those threads, at p50: the browser's own frame work and the harness are included.

Wayfare runs at two cadences. At 30 Hz, as in a game, the worker moves the objects on every other frame and the GPU
blends the frame between; a sample is the mean of two frames. At 60 Hz it moves them on every frame, as the peers do.
"""

import json
from bisect import bisect
from functools import partial
from itertools import product
from statistics import fmean

import rivals
from chromium import new_profile, visit, wait_until_playing
from hosting import serve_entries, serve_files
from report import judge, medians, percentile, show

SMALL, LARGE = 1_500, 20_000
CADENCES = {"30Hz": 2, "60Hz": 1}  # Frames for each tick.
CATEGORIES = ["devtools.timeline", "disabled-by-default-devtools.timeline"]


def run(options):
    ours, theirs = {}, {}
    for cadence, count in product(CADENCES, (SMALL, LARGE)):
        with serve_entries("frame_page", "frame_worker", title=f"{count} {CADENCES[cadence]}") as url:
            ours[cadence, count] = report(f"wayfare-{cadence}-{count}", url, options, CADENCES[cadence])
    if options.peers:
        with serve_files(rivals.pages()) as url:
            for peer in rivals.RENDERERS:
                theirs[peer] = report(f"{peer}-tuned-{LARGE}", f"{url}{peer}.html?arm=tuned&n={LARGE}", options)
    for cadence in CADENCES:
        if theirs:
            judge(f"{cadence}, against the best tuned peer at {LARGE:,}", ours[cadence, LARGE], min(theirs.values()))
        judge(f"{cadence}, {LARGE:,} objects against {SMALL:,}", ours[cadence, LARGE], ours[cadence, SMALL], 1.5)
    print(f"The pictures in {options.out} should look alike.")


def report(name, url, options, frames_per_tick=1):
    figures = medians(partial(measure, name, url, options, frames_per_tick), options.repeat)
    show(f"{name}, ms", figures)
    return figures["p50"]


def measure(name, url, options, frames_per_tick):
    is_ours = name.startswith("wayfare")
    with new_profile() as context, visit(context, url, rivals.HARNESS.read_text()) as page:
        if is_ours:
            wait_until_playing(page)
        page.evaluate("(seconds) => warmUp(seconds)", options.seconds)
        context.browser.start_tracing(page=page, categories=CATEGORIES)
        timed = page.evaluate("(seconds) => timeFrames(seconds)", options.seconds)
        events = json.loads(context.browser.stop_tracing())["traceEvents"]
        if is_ours:
            page.evaluate("() => wayfare.command('hold', {time: 2})")
        for _ in range(4):
            draws = page.evaluate("() => countedFrame()")["draws"]
        page.screenshot(path=options.out / f"{name}.png")
    frames = split_into_frames(events)
    if len(frames) != len(timed) - 1:
        raise RuntimeError("The trace lost frames.")
    if is_ours:
        ticks = zip(*(frames[start:] for start in range(frames_per_tick)), strict=False)
        frames = [{part: fmean(frame[part] for frame in tick) for part in tick[0]} for tick in ticks]
        frames = [frame for frame in frames if frame["messages"] == 1 / frames_per_tick]  # Fewer would flatter us.
        if len(frames) < 0.8 * len(timed):
            raise RuntimeError("The worker did not keep in step with the page. Run this on a quiet machine.")
    totals = [frame["callback"] + frame["receive"] + frame["worker"] for frame in frames]
    parts = ("callback", "receive", "worker", "threads") if is_ours else ("threads",)
    return {
        "p50": percentile(totals, 0.5),
        "p95": percentile(totals, 0.95),
        **{part: percentile([frame[part] for frame in frames], 0.5) for part in parts},
        "frames": len(frames),
        "draws": draws,
    }


def split_into_frames(events):
    """Returns the milliseconds of each kind of work between each animation frame's start and the next one's."""
    callbacks = sorted((event for event in events if event["name"] == "FireAnimationFrame"), key=lambda e: e["ts"])
    process, page = callbacks[0]["pid"], callbacks[0]["tid"]
    events = [event for event in events if event["pid"] == process]
    workers = {e["tid"] for e in events if e["name"] == "thread_name" and "DedicatedWorker" in e["args"]["name"]}
    calls = (event for event in events if event["name"] == "FunctionCall" and event["tid"] == page)
    arrivals = sorted(call["ts"] for call in calls if call["args"]["data"]["functionName"] == "arrive")  # channel.js
    starts = [callback["ts"] for callback in callbacks]
    frames = [
        {"callback": callback["tdur"] / 1000, "receive": 0, "worker": 0, "threads": 0, "messages": 0}
        for callback in callbacks[:-1]
    ]
    for task in (event for event in events if event["name"] == "RunTask" and "tdur" in event):
        index = bisect(starts, task["ts"] + task["dur"]) - 1
        if not 0 <= index < len(frames) or (task["tid"] != page and task["tid"] not in workers):
            continue
        frame, ms = frames[index], task["tdur"] / 1000
        frame["threads"] += ms
        if task["tid"] != page:
            frame["worker"] += ms
        elif messages := bisect(arrivals, task["ts"] + task["dur"]) - bisect(arrivals, task["ts"] - 1):
            frame["receive"] += ms
            frame["messages"] += messages
    return frames
