"""What a player waits for in the real page, in milliseconds by its own clock, beside its start and its frame interval.

The small world is terrain with 4 textured models, 100 rocks and 20 coins; the other has ten times each. The server is
on the loopback, and the picture is 160 x 90. The start has nothing cached, and each action begins once all has loaded.
F2 and dig are the median of three. Each fault is caused once, since a repeat is retried more slowly.

F2       From the key until the frame after the panel is filled.
dig      From the key, through the rules, until the frame after the edited tiles are in the scene.
device   From destroying the GPU device until `playing`.
worker   From terminating the simulation worker until `playing`.
socket   From closing the socket until `playing`.
"""

import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from bench_startup import NOTE_PLAYING
from chromium import new_profile, wait_until_playing
from hosting import wayfare_serve
from journeys.harm import CUT_SOCKET, simulation_worker
from journeys.playing import command, until
from report import judge, medians, show
from sized_worlds import SIZES, write_sized_world

RUNS = 3
TOOLS = """
window.frame = () => new Promise(requestAnimationFrame);
window.press = (code) => ["keydown", "keyup"].forEach((kind) => dispatchEvent(new KeyboardEvent(kind, { code })));
window.changeOf = (node) => new Promise((resolve) => {
  new MutationObserver(resolve).observe(node, { childList: true, attributeFilter: ["data-state"] });
});
window.mended = async () => {
  const root = document.documentElement;
  while (root.dataset.state === "playing") await changeOf(root);
  while (root.dataset.state === "recovering") await changeOf(root);
  if (root.dataset.state !== "playing") throw new Error(root.dataset.reason);
  return performance.timeOrigin + performance.now();
};"""
F2 = """async () => {
  const start = performance.now(), filled = changeOf(document.querySelector("[data-fact=position]"));
  press("F2");
  await filled;
  await frame();
  const taken = performance.now() - start;
  press("F2");
  return taken;
}"""
DIG = """async () => {
  const edited = async () => (await wayfare.command("report")).terrain.edited;
  const before = await edited(), start = performance.now();
  press("KeyF");
  while ((await edited()) === before) await new Promise((resolve) => setTimeout(resolve, 10));
  await frame();
  return performance.now() - start;
}"""
HARM = """async (name) => {
  const start = performance.timeOrigin + performance.now(), end = mended();
  await wayfare.command(name);
  return (await end) - start;
}"""


def run(options):
    figures = {}
    for name, size in SIZES.items():
        with tempfile.TemporaryDirectory() as scratch:
            world = write_sized_world(Path(scratch, "game"), size)
            with wayfare_serve(world) as (link, _):
                figures[name] = medians(partial(measure, link), options.repeat)
        show(f"{name}, ms", figures[name])
    small, large = figures.values()
    for action in ("F2", "dig", "device", "worker", "socket"):
        judge(f"{action}, ten times the world / small", large[action], small[action], at_most=10)
    judge(
        "The slowest recovery / the start",
        max(small[fault] for fault in ("device", "worker", "socket")),
        small["start"],
        0.5,
    )


def measure(link):
    with new_profile() as context, context.new_page() as page:
        page.add_init_script(NOTE_PLAYING + TOOLS)
        page.goto(link, wait_until="commit")
        wait_until_playing(page)
        until(page, has_loaded)
        figures = {
            "start": page.evaluate("() => playingAt"),
            "frame": command(page, "report")["frame"]["interval_ms_p50"],
        }
        actions = {
            "F2": lambda: median(page.evaluate(F2) for _ in range(RUNS)),
            "dig": lambda: median(page.evaluate(DIG) for _ in range(RUNS)),
            "socket": lambda: cut_socket(page),
            "device": lambda: page.evaluate(HARM, "debug.lose_device"),
            "worker": lambda: page.evaluate(HARM, "debug.kill_worker"),
        }
        for name, act in actions.items():
            until(page, has_loaded)
            figures[name] = act()
    return figures


def has_loaded(report):
    return report["content"]["settled"] and report["terrain"] and not report["terrain"]["waiting"]


def cut_socket(page):
    """It is cut as its next message arrives, which is within a tick."""
    simulation = simulation_worker(page)
    page.evaluate("() => void (window.end = mended())")
    start = simulation.evaluate(f"() => (({CUT_SOCKET})(), performance.timeOrigin + performance.now())")
    return page.evaluate("() => end") - start
