"""What saving adds to a tick of 256 bots in collision-world.glb, on each database.

Rules change each player's inventory and state every two seconds. One server has saving switched on and off in turns.
CPU is its user and system time, without PostgreSQL's. The last row is the time to gather the changes of a room of
10,000 entities.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from bench_room import PLAYERS, WARM_UP_S
from hosting import level, start_bots
from report import judge, show
from services import Postgres

from wayfare.testing.headless import HeadlessGame

TURN_S = 5  # So that each turn has one save of everyone's position.
OFF_S, CATCH_UP_S = 2, 1.2
ENTITIES = 10_000

ARENA = '[[places.main.objects]]\nmodel = "collision-world.glb"\n'
RULES = """
from wayfare import Rules

rules = Rules()

@rules.on_join
def equip(player):
    for item in ("sword", "shield", "rope", "lamp", "map"):
        player.inventory.add(item)
    player.state.update(level=1, experience=0, quests=["well", "wolves"])

@rules.on_tick
def pay():
    for player in rules.room.players[round(rules.room.time * 30) % 60 :: 60]:
        player.inventory.add("coin")
        player.state["experience"] += 1
"""


def run(options):
    turns = max(round(options.seconds / TURN_S), 1)
    with tempfile.TemporaryDirectory() as folder, Postgres(fsync=True) as postgres:
        (world := Path(folder) / "arena").mkdir()
        shutil.copy(level("collision-world"), world)
        (world / "world.toml").write_text(ARENA)
        (world / "rules.py").write_text(RULES)
        for name, more in (("SQLite", []), ("PostgreSQL", [f"--database={postgres.new_database()}"])):
            figures = take_turns([world, "--port=0", f"--data={folder}", *more], turns)
            show(f"{name}, {PLAYERS} players", figures)
            judge(f"{name}: a tick with saving, against one without", figures["with_ms"], figures["without_ms"], 1.1)
        time_change_sets(Path(folder) / "field")


def take_turns(arguments, turns):
    command = [sys.executable, Path(__file__).with_name("switched_node.py"), "serve", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def expect(pattern):
            return next(found for line in server.stdout if (found := re.search(pattern, line)))

        def switch(word):
            print(word, file=server.stdin, flush=True)
            return [float(each) for each in expect(r"^used (\S+) (\S+)").groups()]

        def ms_a_tick(word, seconds):
            cpu_s, ticks = switch(word)
            time.sleep(seconds)
            later_cpu_s, later_ticks = switch(word)
            return 1000 * (later_cpu_s - cpu_s) / (later_ticks - ticks)

        try:
            seconds = WARM_UP_S + turns * (TURN_S + OFF_S + CATCH_UP_S)
            with start_bots(expect(r"http://\S+")[0], PLAYERS, seconds) as bots:
                time.sleep(WARM_UP_S)
                samples = []
                for _ in range(turns):
                    samples.append((ms_a_tick("on", TURN_S), ms_a_tick("off", OFF_S)))
                    ms_a_tick("on", CATCH_UP_S)
                report = json.load(bots.stdout)
        finally:
            server.terminate()
    if report["joined"] != PLAYERS or report["rooms"] != 1:
        raise RuntimeError(f"The bots did not all stay in one room: {report}")
    with_ms, without_ms = map(median, zip(*samples, strict=True))
    return {"with_ms": with_ms, "without_ms": without_ms, "tick_hz": report["tick_hz"]}


def time_change_sets(folder):
    """Each entity has a state of its own that is saved."""
    crates = (
        f"{{ shape = 'box', tags = ['crate'], position = [{n % 100 * 2}, 0, {5 + n // 100 * 2}] }}"
        for n in range(ENTITIES)
    )
    folder.mkdir()
    floor = "{ shape = 'plane', size = [9, 1, 9] }"
    (folder / "world.toml").write_text(f"[places.main]\nobjects = [{floor}, {', '.join(crates)}]")
    with HeadlessGame(folder) as game:
        game.join()
        crates, ledger = game.room.entities("crate"), game.stepper.lobby.ledger

        def take_ms(count):
            for crate in crates[:count]:
                crate.state.update(hits=crate.state.get("hits", 0) + 1, loot=["gem"])
            began = time.thread_time()
            ledger.take()
            return 1000 * (time.thread_time() - began)

        figures = {f"{count}_changed_ms": median(take_ms(count) for _ in range(5)) for count in (ENTITIES, 100, 0)}
    show(f"A change set, {ENTITIES:,} entities", figures)
