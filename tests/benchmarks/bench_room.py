"""A room of 256 bots that run, turn and jump in collision-world.glb, beside Colyseus on flat ground; then 1,000 bots.

CPU is the server process's user and system time for a tick. Bytes include WebSocket framing. The error is between a
peer's decoded and true positions in the same tick. Two rows are altered servers: the floor sends the same messages with
no room behind them, and the other puts two ticks in a message, which would show peers a tick later.
"""

import json
import signal
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import rivals
from hosting import level, start_bots, wayfare_serve
from product import Server
from report import judge, medians, show

from wayfare.server.compiler import compile_world
from wayfare.server.stepper import Stepper
from wayfare.server.wanderer import Wanderer
from wayfare.shared.room.shedding import MOST_PEERS
from wayfare.shared.room.simulation.room import Room
from wayfare.shared.wire.messages import encode_command
from wayfare.shared.wire.snapshots import Tracks

PLAYERS, CROWD = 256, 1000
WARM_UP_S = 8  # For the bots to join and scatter.
ALTER_S = 1.5  # The last part of that, for an altered server to change over.
ALTERED = Path(__file__).with_name("altered_room.py")


def run(options):
    arena = level("collision-world")
    ours = medians(lambda: wayfare_room([arena], PLAYERS, options.seconds), options.repeat)
    show(f"wayfare, {PLAYERS}", ours)
    floor, paired = (
        medians(partial(wayfare_room, [arena], PLAYERS, options.seconds, design), options.repeat)
        for design in ("floor", "paired")
    )
    show(f"floor: sockets alone, {PLAYERS}", floor)
    show(f"two ticks to a message, {PLAYERS}", paired)
    if options.peers:
        theirs = medians(lambda: colyseus_room(options.seconds), options.repeat)
        show(f"colyseus tuned, {PLAYERS}", theirs)
        judge("CPU a tick, against Colyseus", ours["cpu_ms"], theirs["cpu_ms"], 0.5)
        shares = {"floor": floor["cpu_ms"] / theirs["cpu_ms"], "two_ticks": paired["cpu_ms"] / theirs["cpu_ms"]}
        show("CPU as a share of Colyseus's", shares)
        judge("Bytes a client, against Colyseus", ours["bytes_per_s"], theirs["bytes_per_s"], 0.125)
    show("peers within 20 m, every tick", errors := position_errors(arena))
    judge("p99 position error, against 5 cm", errors["p99_cm"], 5)
    for name, world in (("collision-world", [arena]), ("zdm2", [level("zdm2")]), ("demo", [])):
        show(f"wayfare, {CROWD}, {name}", wayfare_room(world, CROWD, options.seconds))


def wayfare_room(world, players, seconds, design=None):
    class Altered(Server):
        program = (sys.executable, ALTERED, design)

    with (
        wayfare_serve(*world, server=Altered if design else Server) as (link, process),
        start_bots(link, players, WARM_UP_S + seconds) as bots,
    ):
        server = psutil.Process(process.pid)
        time.sleep(WARM_UP_S - ALTER_S)
        if design:
            process.send_signal(signal.SIGUSR1)
        time.sleep(ALTER_S)
        before = server.cpu_times()
        time.sleep(seconds)
        after, memory = server.cpu_times(), server.memory_info().rss
        report = json.load(bots.stdout)
    if report["joined"] != players or report["rooms"] != 1:
        raise RuntimeError(f"The bots did not all stay in one room: {report}")
    ms_per_tick = 1000 / (seconds * report["tick_hz"])
    return {
        "cpu_ms": (after.user + after.system - before.user - before.system) * ms_per_tick,
        "system_ms": (after.system - before.system) * ms_per_tick,
        "bytes_per_s": report["bytes_down_per_s"],
        "tick_hz": report["tick_hz"],
        "rss_mb": memory / 1e6,
    }


def colyseus_room(seconds):
    (row,) = rivals.run_script("room.js", "tuned", PLAYERS, seconds)
    names = {"cpu_ms": "cpuMsPerTick", "system_ms": "systemMsPerTick", "bytes_per_s": "bytesPerSecondPerClient"}
    return {name: row[theirs] for name, theirs in (names | {"tick_hz": "tickHz"}).items()}


def position_errors(path, ticks=600):
    world = Stepper(compile_world(path)).world
    room, tracks, errors, seen = Room(world), Tracks(), [], []
    hands = {room.join(str(n), world.places[world.manifest.start], None): Wanderer(n) for n in range(PLAYERS)}
    for tick in range(1, ticks):
        for slot, wanderer in hands.items():
            room.submit(slot, encode_command(tick, wanderer.sample()))
        before = np.array([room.body(slot)[:3] for slot in hands])
        room.step()
        room.publish(MOST_PEERS)
        tracks.read(next(room.snapshots())[1])
        truth = np.array([room.body(slot)[:3] for slot in hands])
        near = np.linalg.norm(truth - truth[0], axis=1) < 20
        near &= np.linalg.norm(truth - before, axis=1) < 3  # A respawn is told in the tick after it.
        errors += np.linalg.norm(tracks.poses()[:, :3] - truth[tracks.slots], axis=1)[near[tracks.slots]].tolist()
        seen.append(len(tracks.slots))
    return {"p99_cm": 100 * np.percentile(errors, 99), "fewest_in_view": min(seen)}
