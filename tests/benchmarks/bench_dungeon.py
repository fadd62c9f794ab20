"""A frame of a dungeon of 5,000 KayKit pieces and 200 animated knights, in Wayfare and in three.js.

Both draw the same view, with every knight in it, one shadow map, and no antialiasing or effects. Wayfare draws a tenth
of the dungeon, all of it, and all of it with no coarser meshes. three.js instances its scenery whole, and in chunks
that it can cull; the better of the two is the baseline.

cpu        Thread CPU time of the page and its workers for a frame, at p50. Wayfare moves the knights on every frame,
           twice as often as in a game.
gpu        From the end of a frame's submission until the GPU has finished it, at p50.
js_calls   The renderer's calls into JavaScript for a frame.
"""

import json
import math
import shutil
import tempfile
from functools import partial
from pathlib import Path

import dungeon
import rivals
from bench_frame import CATEGORIES, split_into_frames
from chromium import new_profile, visit, wait_until_playing
from hosting import ASSETS, serve_entries
from report import judge, medians, percentile, show
from studio import DAYLIGHT, FOV_Y, serve_three, three_settings

from wayfare.player.render import TIERS
from wayfare.server.compiler import Collider, Layout, Object, World, compile_description
from wayfare.shared.content.place import Spawn

SIZE = (640, 360)
QUALITY = TIERS["software"]._replace(shadow_distance=170.0, frame_s=0)
SLOWER_THAN_A_SMALL_SCENE = 3  # A software GPU takes seconds over each of these frames.
GPU_FRAMES = 3


def run(options):
    ours, theirs = {}, {}
    with tempfile.TemporaryDirectory() as name:
        folder, whole = Path(name), dungeon.make_plan()
        for model in {piece["model"] for piece in whole["pieces"]}:
            shutil.copyfile(ASSETS / "kits/kaykit-dungeon" / model, folder / model)
        shutil.copyfile(ASSETS / "kits/kaykit-adventurers/Knight.glb", folder / "Knight.glb")
        for arm, plan, quality in (
            ("tenth", dungeon.make_plan(share=0.1), QUALITY),
            ("whole", whole, QUALITY),
            ("full-detail", whole, QUALITY._replace(detail_pixels=0)),
        ):
            with serve_wayfare(plan, quality, folder) as url:
                ours[arm] = report(f"wayfare-{arm}", url, options)
        if options.peers:
            (folder / "plan.json").write_text(json.dumps(whole | {"settings": three_settings(SIZE, QUALITY)}))
            with serve_three(folder) as url:
                for arm in ("whole", "chunked"):
                    theirs[arm] = report(f"three-{arm}", f"{url}index.html?page=dungeon&arm={arm}", options)
    judge(
        "Calls into JavaScript, the dungeon against a tenth of it", ours["whole"]["js_calls"], ours["tenth"]["js_calls"]
    )
    if theirs:
        cpu, gpu = (min(figures[name] for figures in theirs.values()) for name in ("cpu", "gpu"))
        judge("Frame CPU against three.js", ours["whole"]["cpu"], cpu, 0.5)
        judge("Software GPU time at full detail against three.js", ours["full-detail"]["gpu"], gpu)
    print(f"The pictures dungeon-*.png in {options.out} should look alike.")


def serve_wayfare(plan, quality, folder):
    pieces = [
        Object(model=piece["model"], position=(piece["x"], piece["y"], piece["z"]), rotation=(0, piece["yaw"], 0))
        for piece in plan["pieces"]
    ]
    knights = [
        Object(
            model="Knight.glb",
            position=(x + plan["orbit"] * math.sin(angle), plan["floor"], z + plan["orbit"] * math.cos(angle)),
            rotation=(0, (math.degrees(angle) + 90) % 360, 0),
            hide=plan["hidden"],
            collider=Collider.NONE,
            clip=clip,
            phase=phase,
        )
        for x, z, angle, clip, phase in map(dict.values, plan["knights"])
    ]
    place = Layout(objects=(*pieces, *knights), spawns=(Spawn((4, plan["floor"], 4)),), environment=DAYLIGHT)
    release = compile_description(World(places={"dungeon": place}), source=folder / "world.toml")
    shot = {name: plan[name] for name in ("eye", "target", "orbit", "pace")}
    title = json.dumps(shot | {"size": SIZE, "fov_y": FOV_Y, "quality": quality})
    return serve_entries("dungeon_page", "dungeon_worker", title, release)


def report(name, url, options):
    figures = medians(partial(measure, name, url, options), options.repeat)
    show(f"{name}, ms", figures)
    return figures


def measure(name, url, options):
    is_ours, seconds = name.startswith("wayfare"), SLOWER_THAN_A_SMALL_SCENE * options.seconds
    with new_profile(*SIZE) as context, visit(context, url, rivals.HARNESS.read_text()) as page:
        if is_ours:
            wait_until_playing(page)
            page.evaluate("() => document.getElementById('hud').remove()")
        page.evaluate("(seconds) => warmUp(seconds)", options.seconds)
        context.browser.start_tracing(page=page, categories=CATEGORIES)
        page.evaluate("(seconds) => timeFrames(seconds)", seconds)
        frames = split_into_frames(json.loads(context.browser.stop_tracing())["traceEvents"])
        stats = page.evaluate("() => wayfare.command('hold', {time: 2})") if is_ours else {}
        counted = [page.evaluate("() => countedFrame()") for _ in range(GPU_FRAMES)]
        page.screenshot(path=options.out / f"dungeon-{name}.png")
    if is_ours:
        frames = [frame for frame in frames if frame["messages"] == 1]  # A frame with none would flatter us.
    return {
        "cpu": percentile([frame["threads"] for frame in frames], 0.5),
        "worker": percentile([frame["worker"] for frame in frames], 0.5),
        "gpu": percentile([frame["done"] - frame["submitted"] for frame in counted], 0.5),
        "frames": len(frames),
        "draws": counted[-1]["draws"],
    } | ({"js_calls": stats["js_calls"]} if is_ours else {})
