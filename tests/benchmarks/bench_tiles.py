"""The size of a terrain tile, and the time to decode and to make it, with our record and with general codecs.

The tiles are all those with a surface that one viewpoint needs, at every level. "Raw" is float32 positions and normals
and uint32 indices; the quantized codecs and the record hold colours too. Decoding ends with arrays.
"""

import json
import lzma
import os
import tempfile
import time
import zlib
from contextlib import closing
from unittest.mock import patch

import brotli
import numpy as np
from chromium import new_profile, visit, wait_until_playing
from hosting import serve_entries
from in_browser.tile_recipes import RECIPES, raw
from report import judge, percentile, show

from wayfare.server.tile_cache import TileCache
from wayfare.shared.terrain.octree import choose
from wayfare.shared.terrain.record import TileCodec
from wayfare.shared.terrain.samples import generate
from wayfare.shared.terrain.terrain import Terrain


def quantized(compress, decompress):
    """16-bit positions and indices and 8-bit normals and colours, each as differences."""

    def encode(tile):
        wide = [np.diff(part.T.astype("u2").reshape(-1), prepend=np.uint16(0)) for part in (tile.steps, tile.triangles)]
        narrow = np.diff(np.hstack((tile.normals.view("u1"), tile.colors)).T.reshape(-1), prepend=np.uint8(0))
        return len(narrow).to_bytes(4, "little") + compress(b"".join(part.tobytes() for part in (narrow, *wide)))

    def decode(_, data):
        narrow, body = int.from_bytes(data[:4], "little"), decompress(data[4:])
        parts = np.frombuffer(body, "u1", narrow), *np.split(np.frombuffer(body, "u2", offset=narrow), [narrow // 2])
        return [part.cumsum(dtype=part.dtype) for part in parts]

    return encode, decode


def codecs(recipe):
    return {
        "raw": (raw, lambda _, data: bytearray(data)),
        "raw, zlib": (lambda tile: zlib.compress(raw(tile), 1), lambda _, data: zlib.decompress(data)),
        "raw, LZMA": (lambda tile: lzma.compress(raw(tile), preset=1), lambda _, data: lzma.decompress(data)),
        "quantized, zlib": quantized(zlib.compress, zlib.decompress),
        "quantized, Brotli": quantized(lambda data: brotli.compress(data, quality=6), brotli.decompress),
        "the record": (TileCodec(recipe).encode, TileCodec(recipe).decode),
    }


def timed(call, *arguments, tries=1):
    """The least milliseconds of this thread's time."""
    times = []
    for _ in range(tries):
        start = time.thread_time()
        call(*arguments)
        times.append(1000 * (time.thread_time() - start))
    return min(times)


def spread(name, samples):
    return {f"{name} p50": percentile(samples, 0.5), f"{name} p95": percentile(samples, 0.95)}


def run(options):
    for name, recipe in RECIPES.items():
        chosen = choose(Terrain(recipe), (0, 5, 0))
        cold = {key: timed(generate, recipe, key) for key in chosen}
        tiles = [tile for key in chosen if len((tile := generate(recipe, key)).triangles)]
        sizes, times, whole = {}, {}, sum(len(raw(tile)) for tile in tiles)
        for codec, (encode, decode) in codecs(recipe).items():
            stored = {tile.key: encode(tile) for tile in tiles}
            sizes[codec] = [len(data) for data in stored.values()]
            times[codec] = [timed(decode, key, data, tries=3) for key, data in stored.items()]
            share = {"% of raw": 100 * sum(sizes[codec]) / whole}
            show(f"{name}: {codec}", share | spread("bytes", sizes[codec]) | spread("decode ms", times[codec]))
        show(f"{name}: sample and mesh", spread("ms", [cold[tile.key] for tile in tiles]))
        show(f"{name}: then a mesh with six skirts", spread("ms", [timed(tile.mesh) for tile in tiles]))
        show(f"{name}: then a collision mesh", spread("ms", [timed(tile.collision) for tile in tiles]))
        show(f"{name}: read from a file and decode", spread("ms", from_disk(recipe, [tile.key for tile in tiles])))
        judge(f"{name}: size, of raw", sum(sizes["the record"]), whole, at_most=0.16)
        for label, fraction in (("p50", 0.5), ("p95", 0.95)):
            ours, theirs = (percentile(times[codec], fraction) for codec in ("the record", "raw, zlib"))
            judge(f"{name}: decoding {label}, of zlib's", ours, theirs, at_most=2)
    for name, figures in in_pyodide().items():
        for step, samples in figures.items():
            show(f"{name}, in Pyodide: {step}", spread("ms", samples))
        ours, theirs = (percentile(figures[codec], 0.5) for codec in ("the record", "raw, zlib"))
        judge(f"{name}, in Pyodide: decoding p50, of zlib's", ours, theirs, at_most=2)


def in_pyodide():
    with serve_entries("tiles_page", terrain=True) as url, new_profile() as context, visit(context, url) as page:
        wait_until_playing(page)
        return json.loads(page.title())


def from_disk(recipe, keys):
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, WAYFARE_CACHE=scratch):
        for key in keys:
            with closing(TileCache()) as cache:
                cache.tile(recipe, key)
        with closing(TileCache()) as cache:
            return [timed(cache.tile, recipe, key) for key in keys]
