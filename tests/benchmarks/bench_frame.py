"""CPU for one frame of the peers' scene: move the objects, send and apply the change, cull, encode and submit.

All times are thread CPU time from Chromium's trace, without the GPU process.

    p50, p95   The animation frame callback. For Wayfare, also the page's tasks that take in messages, and every task of
               the worker, but for the harness's cue to it.
    threads    Every task of those threads, at p50: the browser's own frame work and the harness are included.

Some of Wayfare's frames carry a message or a receipt, and some do not. So that the rare ones count, each figure is
taken for each kind of frame, and the kinds are weighted by their shares. Wayfare moves the objects in three ways:

    60Hz       The worker computes and sends their matrices on every frame. This is the peers' work, step for step.
    30Hz       It does so on every other frame, as for whatever rules move, and the GPU blends the frame between.
    sway       They have a `spin` and a `bob`, as a creator would give them, which the GPU plays. The picture is the
               peers', but the work is not: they could move theirs in a shader too.
"""

import json
from bisect import bisect
from collections import defaultdict
from functools import partial

import rivals
from chromium import new_profile, visit, wait_until_playing
from hosting import serve_entries, serve_files
from report import judge, medians, percentile, show

SMALL, LARGE = 1_500, 20_000
WAYS = {"60Hz": 1, "30Hz": 2, "sway": 0}  # Frames for each tick.
TARGETS = {"tuned": 0.5, "folded": 1.0}
CATEGORIES = ["devtools.timeline", "disabled-by-default-devtools.timeline"]


def run(options):
    ours = {}
    for way, count in (*((way, LARGE) for way in WAYS), ("30Hz", SMALL)):
        with serve_entries("frame_page", "frame_worker", title=f"{count} {WAYS[way]}") as url:
            ours[way, count] = report(f"wayfare-{way}-{count}", url, options, WAYS[way])
    for arm, target in TARGETS.items() if options.peers else ():
        with serve_files(rivals.pages()) as url:
            best = min(
                report(f"{peer}-{arm}-{LARGE}", f"{url}{peer}.html?arm={arm}&n={LARGE}", options)
                for peer in rivals.RENDERERS
            )
        for way in WAYS:
            judge(f"{way}, against the best {arm} peer at {LARGE:,}", ours[way, LARGE], best, target)
    judge(f"30Hz, {LARGE:,} objects against {SMALL:,}", ours["30Hz", LARGE], ours["30Hz", SMALL], 1.5)
    print(f"The pictures in {options.out} should look alike.")


def report(name, url, options, frames_per_tick=0):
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
    if frames_per_tick and sum(frame["messages"] for frame in frames) < len(frames) // frames_per_tick - 1:
        raise RuntimeError("The worker did not keep in step with the page. Run this on a quiet machine.")
    parts = ("callback", "receive", "worker", "threads") if is_ours else ("threads",)
    return {
        "p50": weighted(frames, "total", 0.5),
        "p95": weighted(frames, "total", 0.95),
        **{part: weighted(frames, part, 0.5) for part in parts},
        "frames": len(frames),
        "draws": draws,
    }


def weighted(frames, part, fraction):
    kinds = defaultdict(list)
    for frame in frames:
        kinds[frame["messages"], frame["receipts"]].append(frame[part])
    return sum(len(times) * percentile(times, fraction) for times in kinds.values()) / len(frames)


def split_into_frames(events):
    """Returns the milliseconds of each kind of work between each animation frame's start and the next one's."""
    callbacks = sorted((event for event in events if event["name"] == "FireAnimationFrame"), key=lambda e: e["ts"])
    process, page = callbacks[0]["pid"], callbacks[0]["tid"]
    events = [event for event in events if event["pid"] == process]
    workers = {e["tid"] for e in events if e["name"] == "thread_name" and "DedicatedWorker" in e["args"]["name"]}
    calls = defaultdict(list)
    for call in (event for event in events if event["name"] == "FunctionCall"):
        calls[call["tid"], call["args"]["data"].get("functionName")].append(call)

    def calls_in(task, name):
        return [call for call in calls[task["tid"], name] if 0 <= call["ts"] - task["ts"] <= task["dur"]]

    starts = [callback["ts"] for callback in callbacks]
    frames = [defaultdict(float, callback=callback["tdur"] / 1000) for callback in callbacks[:-1]]
    for task in (event for event in events if event["name"] == "RunTask" and "tdur" in event):
        index = bisect(starts, task["ts"] + task["dur"]) - 1
        if not 0 <= index < len(frames) or (task["tid"] != page and task["tid"] not in workers):
            continue
        frame, ms, arrivals = frames[index], task["tdur"] / 1000, len(calls_in(task, "arrive"))  # Of channel.js.
        frame["threads"] += ms
        if task["tid"] != page:
            cues = calls_in(task, "apply")  # Setting the tick's timer counts, since a game does that too.
            frame["worker"] += cues[0]["tdur"] / 1000 if cues else ms
            frame["receipts"] += arrivals
        elif arrivals:
            frame["receive"] += ms
            frame["messages"] += arrivals
    for frame in frames:
        frame["total"] = frame["callback"] + frame["receive"] + frame["worker"]
    return frames
