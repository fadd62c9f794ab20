"""One edit in Pyodide, from the store through the bridge to a decoded message, in a small store and a full one."""

from chromium import new_profile, visit, wait_until_playing
from hosting import serve_entries
from report import judge, percentile, show

SMALL, LARGE = 4_096, 65_536
MEASURE = "(count) => wayfare.command('measure', {count})"


def run(_options):
    figures = {}
    with serve_entries("edits_page") as url, new_profile() as context, visit(context, url) as page:
        wait_until_playing(page)
        page.evaluate(MEASURE, SMALL)  # Until the browser has optimized the interpreter, it would flatter the ratios.
        for count in (SMALL, LARGE):
            samples = page.evaluate(MEASURE, count)
            figures[count] = {name: percentile(times, 0.5) for name, times in samples.items()}
            show(f"{count:,} entities, p50 ms", figures[count])
    for edit in ("move", "tint", "reparent", "create and remove"):
        judge(f"{edit} among {LARGE:,} against {SMALL:,}", figures[LARGE][edit], figures[SMALL][edit], at_most=2)
