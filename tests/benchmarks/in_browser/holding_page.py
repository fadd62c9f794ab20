"""Times each step of taking cells and tiles as collision in Pyodide, and puts the milliseconds in the page's title."""

import json
import random
import time

import js
import numpy as np

from wayfare.shared.content.place import Cell, CollisionMesh, Scenery
from wayfare.shared.content.place import ColliderArrays as Instances
from wayfare.shared.content.terrain import Recipe
from wayfare.shared.content.units import seal
from wayfare.shared.movement.chunks import cell_chunk, tile_chunk
from wayfare.shared.movement.colliders import Colliders
from wayfare.shared.movement.meshes import MeshPool
from wayfare.shared.terrain.keys import TileKey
from wayfare.shared.terrain.samples import generate

HELD, TAKEN = 60, 200
NOTHING = Scenery.of(np.zeros(0, "u4"), np.zeros((0, 3, 4)), np.zeros((0, 4), "u1"))


def step_times(make):
    colliders, times = Colliders(MeshPool()), []
    for key in range(TAKEN):
        steps, done = make(colliders.pool, key), False
        while not done:
            start = time.perf_counter()
            try:
                next(steps)
            except StopIteration as stop:
                colliders.take(key, stop.value)
                colliders.drop(key - HELD)
                done = bool(colliders.solids)
            times.append(1000 * (time.perf_counter() - start))
    return times


def cells_of(count, mesh):
    ids, ref = np.arange(1, count + 1, dtype="u4"), seal(mesh)[0]
    matrices = np.reshape([random.uniform(0, 128) for _ in range(12 * count)], (count, 3, 4))
    cell = Cell([], [ref], NOTHING, Instances(ids, np.zeros(count, "u4"), matrices))
    return lambda pool, key: cell_chunk(pool, cell, lambda ref: mesh)


async def start(host):
    tiles = (generate(Recipe(1), TileKey(0, 0, y, 0)).collision() for y in (-1, 0))
    surface = max(filter(None, tiles), key=lambda mesh: len(mesh.triangles))
    large = CollisionMesh(surface.vertices, np.resize(surface.triangles, (20_000, 3)))
    makers = {
        "a tile": lambda pool, key: tile_chunk(pool, (key, 0, 0), (32.0 * key, 0.0, 0.0), surface),
        "a mesh of 20,000 triangles": lambda pool, key: tile_chunk(pool, (key, 0, 0), (32.0 * key, 0.0, 0.0), large),
        "a cell of 300 colliders": cells_of(300, surface),
        "a cell of 4,000 colliders": cells_of(4000, surface),
    }
    js.document.title = json.dumps({name: step_times(make) for name, make in makers.items()})
    host.setState("playing")
