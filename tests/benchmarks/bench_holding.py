"""CPU time of a room's tick, with no sockets, for 256 running players spread over a 4 km place and over terrain.

Terrain starts with an empty cache. Its tiles are made in the tick, as in a solo game, and then by a server's separate
process. The last rows are the steps of adding a cell's or a tile's collision, in Pyodide.
"""

import json
import os
import tempfile
import time
from unittest.mock import patch

import numpy as np
from chromium import new_profile, visit, wait_until_playing
from compiler.big_worlds import big_release
from hosting import serve_entries
from report import judge, show

from wayfare.server.compiler import Layout, Object, Primitive, World, compile_description
from wayfare.server.kernels import compiled_kernels
from wayfare.server.tile_process import BackgroundTiles
from wayfare.server.wanderer import Wanderer
from wayfare.shared.content.terrain import Recipe
from wayfare.shared.movement.body import FULL_STICK, RUN
from wayfare.shared.room.kernels.bodies import TICK
from wayfare.shared.room.shedding import MOST_PEERS
from wayfare.shared.room.simulation.room import Room
from wayfare.shared.room.simulation.warming import warm
from wayfare.shared.room.world import World as RoomWorld
from wayfare.shared.settings import TICK_HZ, TICK_S
from wayfare.shared.wire.messages import encode_command

PLAYERS, SPREAD_M = 256, 1700
ARRIVING_TICKS = 5 * TICK_HZ  # All are teleported in one tick, and wait their turn.


def run(options):
    hills = compile_description(
        World(places={"main": Layout(objects=(Object(shape=Primitive.BOX),), terrain=Recipe(1))})
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        compiled_kernels()
        with patch.dict(os.environ, WAYFARE_CACHE=cache):
            for name, release, tiles in (
                ("4 km of cells", big_release(4000), None),
                ("terrain, made in the tick", hills, None),
                ("terrain", hills, BackgroundTiles()),
            ):
                show(name, figures := spread_room(release, round(options.seconds * TICK_HZ), tiles))
                judge(f"p99 tick on {name}, against its 33 ms", figures["p99_ms"], 1000 * TICK_S)
    with serve_entries("holding_page", terrain=True) as url, new_profile() as context, visit(context, url) as page:
        wait_until_playing(page)
        for name, times in json.loads(page.title()).items():
            show(name, {"steps": len(times), "mean_ms": np.mean(times), "p99_ms": np.percentile(times, 99)})


def spread_room(release, ticks, tiles):
    warm(RoomWorld(release.digest, release.units, compiled_kernels()))
    start = time.thread_time()
    world = RoomWorld(release.digest, release.units, compiled_kernels(), tiles=tiles)
    opening_s, room, stage = time.thread_time() - start, Room(world), world.places["main"]
    random, hands = np.random.default_rng(0), {}
    for number, (x, z) in enumerate(random.uniform(-SPREAD_M, SPREAD_M, (PLAYERS, 2)).tolist()):
        slot = room.join(str(number), stage, None)
        room.teleport(slot, (x, (room.ground_height("main", x, z, np.inf) or 8) + 1, z), 0)
        hands[slot] = Wanderer(number), int(random.integers(65536))
    costs, waits = [], []
    for tick in range(1, ARRIVING_TICKS + ticks + 1):
        due = time.monotonic() + TICK_S
        for slot, (wanderer, heading) in hands.items():
            command = wanderer.sample()
            command = command._replace(forward=FULL_STICK, yaw=heading, buttons=command.buttons | RUN)
            room.submit(slot, encode_command(tick, command))
        start = time.thread_time()
        room.step()
        room.publish(MOST_PEERS)
        costs.append(1000 * (time.thread_time() - start))
        waits.append(int((room._columns.status[:PLAYERS, TICK] < tick).sum()))
        if tiles:
            time.sleep(max(due - time.monotonic(), 0))
    pool = stage.colliders.pool
    arenas = pool.trees, pool.corners, pool.vertices, pool.streamed
    return {
        "opening_ms": 1000 * opening_s,
        "arriving_worst_ms": max(costs[:ARRIVING_TICKS]),
        "mean_ms": np.mean(costs[ARRIVING_TICKS:]),
        "p99_ms": np.percentile(costs[ARRIVING_TICKS:], 99),
        "last_wait_tick": int(np.flatnonzero([1, *waits])[-1]),
        "falls": len(room.take_falls()),
        "keys_held": sum(len(store.ready) for store in stage.stores),
        "pool_mb": sum(column.nbytes for arena in arenas for column in arena.columns) / 1e6,
    }
