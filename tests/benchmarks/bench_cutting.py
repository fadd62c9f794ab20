"""Compiling places of 1, 2 and 4 km at one density: time, memory, bytes and files, and a rebuild after one edit."""

import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from compiler.big_worlds import big_layout
from report import judge, show

from wayfare.server.compiler import Object, Primitive, World, compile_description, describe

TOWER = Object(shape=Primitive.BOX, size=(9, 30, 9), position=(300, 0, 300))


def build(metres, *objects):
    layout, start = big_layout(metres, objects=objects), time.process_time()
    return compile_description(World(places={"main": layout})), time.process_time() - start


def measure(metres):
    """In a process of its own, so that its peak memory is its own."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WAYFARE_CACHE"] = cache
        release, full = build(metres)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)
        edited, again = build(metres, TOWER)
    report = describe(release)
    return {
        "instances": report.places[0].objects,
        "full s": full,
        "edit s": again,
        "units changed": len(edited.units.keys() - release.units.keys()),
        "peak MB": peak,
        "first play kB": report.first_play_bytes / 10**3,
        "stored MB": report.stored_bytes / 10**6,
        "files": len(release.files),
    }


def run(options):
    figures = {}
    for km in (1, 2, 4):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            figures[km] = pool.submit(measure, km * 1000).result()
        show(f"{km} km", figures[km])
    judge("First play's bytes, 4 km to 1 km", figures[4]["first play kB"], figures[1]["first play kB"], 1.25)
    for name in ("full s", "peak MB"):
        judge(f"{name} for each instance, 4 km to 2 km", figures[4][name] / 4, figures[2][name], 1.25)
