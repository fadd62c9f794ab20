"""Publishing a scene in Pyodide, from the store's journal to a decoded message: p95 of 30, in milliseconds.

The clock resolves 0.1 ms. `commit` is the edit itself, which the other columns leave out.
"""

from chromium import new_profile, visit, wait_until_playing
from hosting import serve_entries
from report import judge, percentile, show

# Entities, and instances of scenery.
SCENES = [(64, 0), (512, 0), (675, 0), (1, 674), (1_481, 0), (2_048, 0), (4_096, 0), (65_536, 34_464)]
BASELINE_MS, EDIT_MS = 15.8, 0.47  # Among 4,096 entities.
BASELINE_BYTES = 61_000  # For 674 objects and a player.
MEASURE = "(counts) => wayfare.command('measure', {counts})"


def run(_options):
    figures = {}
    with serve_entries("bridge_page") as url, new_profile() as context, visit(context, url) as page:
        wait_until_playing(page)
        page.evaluate(MEASURE, [4_096, 0])  # Until the browser has optimized the interpreter.
        for scene in SCENES:
            result = page.evaluate(MEASURE, list(scene))
            times = {name: percentile(samples, 0.95) for name, samples in result["ms"].items()}
            figures[scene] = times | {"bytes": result["baseline_bytes"]}
            show(f"{scene[0]:,} entities, {scene[1]:,} scenery", figures[scene])
    judge("A baseline of 4,096 against its budget", figures[4_096, 0]["baseline"], BASELINE_MS)
    judge("One edit among 4,096 against its budget", figures[4_096, 0]["one edit"], EDIT_MS)
    judge("The bytes of 674 entities against their budget", figures[675, 0]["bytes"], BASELINE_BYTES)
    judge("The bytes of 674 pieces of scenery against it", figures[1, 674]["bytes"], BASELINE_BYTES)
