"""Tiles for a process's rooms. Those that a crowd will soon need are made by another process, outside the tick.

A tile that someone waits for is always made on the spot, so a helper that is slow or dead holds nobody up. The helper
is this module run as a program: it reads lists of orders, answers each order in turn, and ends with its input.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import OrderedDict, deque
from contextlib import suppress
from queue import SimpleQueue
from typing import TypeAlias

from ..shared.content.place import CollisionMesh
from ..shared.content.terrain import Recipe
from ..shared.movement.meshes import Steps, finish
from ..shared.room.collision.ground import Tiles
from ..shared.terrain.keys import TileKey
from ..shared.terrain.tile import Tile
from .tile_cache import TileCache

HELPER = (sys.executable, "-P", "-c", f"from {__name__} import make_tiles; make_tiles()")
CROWD_TILES, CROWD_S = 64, 2.0  # The helper starts once so many are wanted in so short a time.
MAX_ORDERS = 256  # Any more are asked for again later.
MAX_UNCLAIMED = 512  # Whoever wanted a tile may have turned away.
RESTART_S = 5.0

Order: TypeAlias = tuple[Recipe, TileKey]

log = logging.getLogger("wayfare.rooms")


class CachedTiles(Tiles):
    def __init__(self) -> None:
        self._cache = TileCache()

    def tile(self, recipe: Recipe, key: TileKey) -> Tile:
        return self._cache.tile(recipe, key)


class BackgroundTiles(CachedTiles):
    """Any thread may call it."""

    def __init__(self) -> None:
        super().__init__()
        self._asked_at = deque[float](maxlen=CROWD_TILES)
        self._queue: SimpleQueue[Order] | None = None  # Until a crowd comes.
        self._orders, self._made = set[Order](), OrderedDict[Order, CollisionMesh | None]()
        self._lock = threading.Lock()

    def surface(self, recipe: Recipe, key: TileKey, urgent: bool) -> Steps[CollisionMesh | None] | None:
        order = recipe, key
        with self._lock:
            if order in self._made:
                return _at_hand(self._made.pop(order))
            if not (queue := self._queue or self._start_for_a_crowd()) or urgent:
                return super().surface(recipe, key, urgent)
            if order not in self._orders and len(self._orders) < MAX_ORDERS:
                self._orders.add(order)
                queue.put(order)
        return None

    def _start_for_a_crowd(self) -> SimpleQueue[Order] | None:
        self._asked_at.append(now := time.monotonic())
        if len(self._asked_at) == CROWD_TILES and now - self._asked_at[0] < CROWD_S:
            self._queue = SimpleQueue()
            threading.Thread(target=self._run_helper, args=(self._queue,), name="tile helper", daemon=True).start()
        return self._queue

    def _run_helper(self, queue: SimpleQueue[Order]) -> None:
        try:
            with subprocess.Popen(HELPER, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as helper:
                assert helper.stdin and helper.stdout
                while True:
                    orders = [queue.get(), *(queue.get() for _ in range(queue.qsize()))]
                    pickle.dump(orders, helper.stdin)
                    helper.stdin.flush()
                    for order in orders:
                        self._receive(order, pickle.load(helper.stdout))
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            log.warning("The process that makes terrain has stopped", extra={"fault": error})
        time.sleep(RESTART_S)
        with self._lock:
            self._queue, self._orders = None, set()

    def _receive(self, order: Order, surface: CollisionMesh | None) -> None:
        with self._lock:
            self._orders.remove(order)
            self._made[order] = surface
            if len(self._made) > MAX_UNCLAIMED:
                self._made.popitem(last=False)


def _at_hand(surface: CollisionMesh | None) -> Steps[CollisionMesh | None]:
    yield from ()
    return surface


def make_tiles() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes, and this one follows the server.
    tiles = CachedTiles()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), os.fdopen(sys.stdout.fileno(), "wb") as answers:
        while True:
            for recipe, key in pickle.load(sys.stdin.buffer):
                pickle.dump(finish(tiles.making(recipe, key)), answers)
                answers.flush()
