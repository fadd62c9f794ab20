"""From saving a file under `wayfare dev` until the player sees the change, against reloading a cached page.

toml_ms     The floor's colour changes: until the GPU has finished a frame of it.
rules_ms    A text of the HUD changes: until the frame after it is in the page.
reload_ms   From the start of the navigation until `playing`, with no compiling.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from bench_startup import NOTE_PLAYING
from chromium import SETTLE_S, new_profile, visit, wait_until_playing
from compiler.gltf_files import encode_image, hill_file
from journeys.playing import pixels, share_of
from product import Server
from report import judge, show

SIZES = {"A small game": (3, 150), "Ten times that": (30, 1500)}  # Models and objects.
SAVES, RELOADS = 5, 3
COLORS, CHANNELS = ("#ff0000", "#00ff00"), (0, 1)
WORLD = """
[places.yard]
spawns = [{{ position = [0, 0, 0] }}]
objects = [
    {{ shape = "box", size = [400, 1, 400], position = [0, -1, 0], color = "{color}" }},
{objects}
]
"""
RULES = """
from wayfare import Rules

rules = Rules()

@rules.on_join
def greet(player):
    player.hud.text("edition", "Edition {number}")
"""
# No more than two frames are in flight, so once a third has been sent the GPU has finished the first.
WATCH = """(text) => {
  const frames = async () => (await wayfare.command("report")).frame.count;
  const frame = () => new Promise(requestAnimationFrame);
  const hud = document.getElementById("hud");
  const notice = document.getElementById("revising");
  const has = () => (text ? hud.textContent.includes(text) : notice.textContent === notice.dataset.done);
  notice.textContent = "";
  window.seenAt = (async () => {
    while (!has()) await frame();
    if (!text) for (const first = await frames(); (await frames()) < first + 3; ) await frame();
    await frame();
    return Date.now();
  })();
}"""


def run(_options):
    for label, (models, objects) in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            show(label, figures := measure(Path(folder), models, objects))
        for what, name in (("TOML", "toml_ms"), ("rules", "rules_ms")):
            judge(f"{label}: saving the {what} against a reload", figures[name], figures["reload_ms"], 0.5)


def measure(folder, models, count):
    (world := folder / "yard").mkdir()
    for number in range(models):
        picture = encode_image(np.random.default_rng(number).integers(0, 256, (64, 64, 3)))
        (world / f"{number}.glb").write_bytes(hill_file(8, picture, seed=number).glb())
    spots = ((n % models, 3 * (n % 50) - 75, 3 * (n // 50) + 10) for n in range(count))
    objects = "\n".join(f'    {{ model = "{model}.glb", position = [{x}, 0.1, {z}] }},' for model, x, z in spots)

    def save_toml(number):
        (world / "world.toml").write_text(
            WORLD.format(color=COLORS[number % 2], objects=objects) + f"[room]\nmax_players = {number + 2}\n"
        )

    def save_rules(number):
        (world / "rules.py").write_text(RULES.format(number=number))

    def timed(save, number, wanted):
        time.sleep(SETTLE_S)
        page.evaluate(WATCH, wanted)
        saved_ms = 1000 * time.time()
        save(number)
        return page.evaluate("() => seenAt") - saved_ms

    def recolor(number):
        taken_ms = timed(save_toml, number, "")
        assert share_of(pixels(page), CHANNELS[number % 2]) > 0.2
        return taken_ms

    def reload():
        time.sleep(SETTLE_S)
        page.reload(wait_until="commit")
        wait_until_playing(page)
        return page.evaluate("() => playingAt")

    save_toml(0)
    save_rules(0)
    with (
        Server(folder, world, command="dev") as server,
        new_profile() as context,
        visit(context, server.link, NOTE_PLAYING) as page,
    ):
        wait_until_playing(page)
        reload()
        return {
            "reload_ms": median(reload() for _ in range(RELOADS)),
            "toml_ms": median(recolor(n) for n in range(1, SAVES + 1)),
            "rules_ms": median(timed(save_rules, n, f"Edition {n}") for n in range(1, SAVES + 1)),
        }
