"""Worlds of 2 and of 200 places, each with a model of its own, in the real player at 50 Mbit/s and 20 ms.

first_play_bytes   Content downloaded by the time of `playing`.
crossing_ms        From touching a portal whose window is open until the arrival.
following_ms       The same for the next portal, 3 m on, whose place has had little time to load.
"""

import tempfile
from pathlib import Path

import numpy as np
from bench_startup import NOTE_PLAYING
from chromium import new_profile, visit, wait_until_playing
from compiler.gltf_files import encode_image, hill_file
from hosting import wayfare_serve
from journeys.playing import command, until, window_is_open
from report import judge, show
from slow_line import content_bytes_at_play, slow_line

FEW, MANY = 2, 200
BYTES_A_PLACE = 200
PLACE = """
[places.place-{number}]
spawns = [{{ position = [0, 0, 0] }}]
objects = [
    {{ shape = "box", size = [60, 1, 60], position = [0, -1, 0] }},
    {{ model = "{number}.glb", position = [9, 0, 0] }},
]
portals = [{{ to = "place-{next}", position = [0, 0, 3] }}]
"""
# The notice is unhidden in the tick of the touch.
NOTE_TRAVEL = """window.crossings = [];
let touchedAt;
new MutationObserver(() => {
  const shown = !document.getElementById("crossing").hidden;
  if (shown) touchedAt ??= performance.now();
  else if (touchedAt) crossings.push(performance.now() - touchedAt), (touchedAt = null);
}).observe(document, { subtree: true, attributeFilter: ["hidden"] });"""


def run(_options):
    figures = {}
    for count in (FEW, MANY):
        with tempfile.TemporaryDirectory() as folder, wayfare_serve(write_ring(Path(folder), count)) as (link, _):
            show(f"{count} places", figures.setdefault(count, measure(link)))
    allowed = 1.1 * figures[FEW]["first_play_bytes"] + BYTES_A_PLACE * MANY
    judge(f"First play among {MANY} places against its allowance", figures[MANY]["first_play_bytes"], allowed)


def write_ring(folder, count):
    for number in range(count):
        picture = encode_image(np.random.default_rng(number).integers(0, 256, (128, 128, 3)))
        (folder / f"{number}.glb").write_bytes(hill_file(32, picture, seed=number).glb())
    (folder / "world.toml").write_text("".join(PLACE.format(number=n, next=(n + 1) % count) for n in range(count)))
    return folder


def measure(link):
    with (
        slow_line(link) as line,
        new_profile() as context,
        visit(context, line.url, NOTE_PLAYING + NOTE_TRAVEL) as page,
    ):
        wait_until_playing(page)
        first_play = content_bytes_at_play(line, page)
        until(page, window_is_open)
        command(page, "look", yaw=0)
        page.keyboard.down("w")
        page.wait_for_function("() => crossings.length >= 2")
        crossing, following = page.evaluate("() => crossings")[:2]
    return {"first_play_bytes": first_play, "crossing_ms": crossing, "following_ms": following}
