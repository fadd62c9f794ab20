"""Times tiles in Pyodide, and puts the milliseconds of each in the page's title."""

import json
import time
import zlib

import js
from tile_recipes import RECIPES, raw

from wayfare.shared.terrain.octree import choose
from wayfare.shared.terrain.record import TileCodec
from wayfare.shared.terrain.samples import generate
from wayfare.shared.terrain.terrain import Terrain

RUN = 5  # Calls timed together, because the clock resolves only 0.1 ms.


def timed(call, *arguments, run=RUN):
    start = time.perf_counter()
    for _ in range(run):
        call(*arguments)
    return 1000 * (time.perf_counter() - start) / run


def measure(recipe):
    records, rows = TileCodec(recipe), []
    for key in choose(Terrain(recipe), (0, 5, 0)):
        cold, tile = timed(generate, recipe, key, run=1), generate(recipe, key)
        if len(tile.triangles):
            rows.append(
                {
                    "raw, zlib": timed(zlib.decompress, zlib.compress(raw(tile), 1)),
                    "the record": timed(records.decode, key, records.encode(tile)),
                    "cold: sample and mesh": cold,
                    "then a mesh with six skirts": timed(tile.mesh, run=1),
                    "then a collision mesh": timed(tile.collision, run=1),
                }
            )
    return {name: [row[name] for row in rows] for name in rows[0]}


async def start(host):
    js.document.title = json.dumps({name: measure(recipe) for name, recipe in RECIPES.items()})
    host.setState("playing")
