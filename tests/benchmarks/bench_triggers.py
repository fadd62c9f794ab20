"""What 1,000 triggers add to the tick of a room whose 256 players run through them, with a handler for every touch.

The triggers stand where the players went in a trial run. With no sockets, two rooms in one process take the same
commands in turns. `served` is `wayfare serve` with real bots, measured as in `room`.
"""

import random
import shutil
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench_room import wayfare_room
from hosting import level
from report import judge, medians, show

from wayfare.server.compiler import compile_world
from wayfare.server.kernels import compiled_kernels
from wayfare.server.wanderer import Wanderer
from wayfare.server.watchdog import watchdog
from wayfare.shared.room.hosting import Hosting
from wayfare.shared.room.lobby import Lobby
from wayfare.shared.room.simulation.warming import warm
from wayfare.shared.room.world import World
from wayfare.shared.settings import TICK_HZ
from wayfare.shared.wire.messages import CREDENTIAL_BYTES, PROTOCOL, Enter, Hello, encode, encode_command

PLAYERS, TRIGGERS, SCATTER_TICKS = 256, 1000, 8 * TICK_HZ
RULES = """
from wayfare import Rules

rules = Rules()

@rules.on_touch("plate")
def count(player, plate):
    rules.room.state["touches"] = rules.room.state.get("touches", 0) + 1
"""


class Nowhere:
    def send(self, data):
        pass

    def backlog(self):
        return 0

    def close(self, reason):
        raise RuntimeError(f"A player was turned out: {reason}")


@contextmanager
def rigged_world(arena, spots):
    with tempfile.TemporaryDirectory() as name:
        shutil.copyfile(arena, Path(name, "arena.glb"))
        plates = "".join(f'{{ trigger = true, tags = ["plate"], position = {list(at)} }},\n' for at in spots)
        Path(name, "world.toml").write_text(f'[places.arena]\nobjects = [{{ model = "arena.glb" }},\n{plates}]')
        if spots:
            Path(name, "rules.py").write_text(RULES)
        yield Path(name)


class Crowd:
    def __init__(self, arena, spots):
        with rigged_world(arena, spots) as folder:
            release = compile_world(folder)
        warm(world := World(release.digest, release.units, compiled_kernels(), release.script))
        self.lobby = Lobby(world, Hosting(guard=watchdog()))
        self.hands = {self.lobby.connect(Nowhere()): Wanderer(number) for number in range(PLAYERS)}
        for number, connection in enumerate(self.hands):
            credential = number.to_bytes(CREDENTIAL_BYTES, "little")
            self.lobby.receive(connection, encode(Hello(PROTOCOL, world.digest, credential)))
            self.lobby.receive(connection, encode(Enter()))
        (self.hosted,) = self.lobby.hosted_rooms.values()
        for _ in range(SCATTER_TICKS):
            self.tick()

    @property
    def touches(self):
        return self.hosted.game.state["touches"]

    def tick(self):
        """Returns the CPU time that it took, in milliseconds."""
        commands = [
            (each, encode_command(self.hosted.room.tick + 1, hands.sample())) for each, hands in self.hands.items()
        ]
        started = time.process_time()
        for connection, command in commands:
            self.lobby.receive(connection, command)
        self.lobby.tick()
        return 1000 * (time.process_time() - started)


def run(options):
    ticks = round(options.seconds * TICK_HZ)
    for name in ("zdm2", "collision-world"):
        arena = level(name)
        spots = trodden_spots(arena, ticks)
        for how, measure in (("no sockets", in_process), ("served", served)):
            figures = medians(partial(measure, arena, spots, ticks), options.repeat)
            show(f"{name}, {how}", figures)
            added = figures["with_ms"] - figures["bare_ms"]
            judge(f"{name}, {how}: added, as a share of the tick", added, figures["bare_ms"], 0.2)


def trodden_spots(arena, ticks):
    rehearsal, trodden = Crowd(arena, []), set()
    for _ in range(ticks):
        rehearsal.tick()
        trodden |= {tuple(round(part, 1) for part in rehearsal.hosted.room.saved(n).position) for n in range(PLAYERS)}
    return random.Random(1).sample(sorted(trodden), TRIGGERS)


def in_process(arena, spots, ticks):
    bare, rigged = Crowd(arena, []), Crowd(arena, spots)
    before = rigged.touches
    bare_ms, with_ms = map(sum, zip(*((bare.tick(), rigged.tick()) for _ in range(ticks)), strict=True))
    return {"bare_ms": bare_ms / ticks, "with_ms": with_ms / ticks, "touches_a_tick": (rigged.touches - before) / ticks}


def served(arena, spots, ticks):
    figures = {}
    for name, some in (("bare_ms", []), ("with_ms", spots)):
        with rigged_world(arena, some) as folder:
            figures[name] = wayfare_room([folder], PLAYERS, ticks / TICK_HZ)["cpu_ms"]
    return figures
