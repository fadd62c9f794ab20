"""Kills nodes at random moments while players trade, and checks what the database holds throughout."""

import asyncio
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random
from typing import NamedTuple

import aiohttp

from wayfare.server.links import PlayLink

from .audit import Audit
from .nodes import running_nodes
from .traders import Trader

MARKET = Path(__file__).parent / "market"
LONGEST_GAP_S = 1.6  # Between kills, once the players are back.
PAUSE_S = (0.3, 3.5)
TAKEOVER_S = 2.0  # A lease lasts one second here, and a takeover follows within another.
CENSUS_S = 0.2
PATIENCE_S = 60.0  # For the players to be back.


class Plan(NamedTuple):
    kills: int = 200
    seed: int = 1
    nodes: int = 3
    players: int = 24
    pauses: float = 0.25  # The chance that a pause comes before a kill.
    break_fencing: bool = False


class Outcome(NamedTuple):
    faults: list[str]
    figures: Counter


class Found(Exception):
    """There is no need to go on."""


def run_trial(plan, folder, database, report=lambda figures: None):
    """`folder` gets the store and the nodes' logs."""

    async def run():
        async with running_nodes(folder, database, break_fencing=plan.break_fencing) as nodes:
            await nodes.publish(MARKET)
            await asyncio.gather(*(nodes.start(f"n{number}") for number in range(plan.nodes)))
            with closing(Audit(database)) as audit:
                return await Trial(plan, nodes, audit, report).run()

    return asyncio.run(run())


class Trial:
    def __init__(self, plan, nodes, audit, report):
        self._plan, self._nodes, self._audit, self._report = plan, nodes, audit, report
        self._random, self._traders, self._tasks = Random(plan.seed), [], set()
        self._faults, self._figures = [], Counter()

    async def run(self):
        nodes, audit, began = self._nodes, self._audit, time.monotonic()
        admission = await PlayLink.parse(f"http://{nodes.answering[0].address}/?world=market").admission(PATIENCE_S)
        self._traders = [Trader(Random(self._random.random()), nodes, admission) for _ in range(self._plan.players)]
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            try:
                async with asyncio.TaskGroup() as tasks:
                    for trader in self._traders:
                        tasks.create_task(trader.play(http, tasks))
                    tasks.create_task(self._watch())
                    await self._harm()
                    await nodes.drain()
                    raise Found
            except* Found:
                pass
        promised = {trader.key: trader.promised for trader in self._traders}
        faults = [*self._faults, *audit.trespasses(), *audit.census()]
        faults += [f"Lost after it was shown as saved: {deed}" for deed in audit.lost(promised)]
        self._figures.update(
            joins=sum(trader.visits for trader in self._traders),
            deeds_shown_as_saved=sum(map(len, promised.values())),
            deeds_lost_unsaved=len(audit.lost({each.key: each.shown - each.promised for each in self._traders})),
            gems=audit.gems,
            censuses=audit.censuses,
            writes_audited=audit.writes,
            seconds=round(time.monotonic() - began),
        )
        return Outcome(list(dict.fromkeys(faults)), self._figures)

    async def _watch(self):
        while not self._faults:
            await asyncio.sleep(CENSUS_S)
            self._faults += self._audit.trespasses() + self._audit.census()
            self._faults += [f"Node {n.name} ended: see {n.log}" for n in self._nodes.answering if self._has_died(n)]
        raise Found

    def _has_died(self, node):
        return not node.is_alive and self._figures["kills"] < self._plan.kills

    async def _harm(self):
        plan, nodes, random = self._plan, self._nodes, self._random
        async with asyncio.TaskGroup() as mending:
            for number in range(plan.nodes, plan.nodes + plan.kills):
                if random.random() < plan.pauses:
                    mending.create_task(self._pause(await self._victim(), random.uniform(*PAUSE_S)))
                nodes.kill(victim := await self._victim())
                # Under its old name it fences the dead run at once. Under a new one, that lease has to expire.
                mending.create_task(nodes.start(random.choice([victim.name, f"n{number}"])))
                self._figures["kills"] += 1
                self._report(self._figures)
        await self._until_playing(1.0)

    async def _pause(self, node, seconds):
        node.is_paused = True
        node.process.suspend()
        await asyncio.sleep(seconds)
        while seconds > TAKEOVER_S and self._audit.holds_players(node.name):  # A busy machine is slower about it.
            await asyncio.sleep(CENSUS_S)
        node.process.resume()
        node.is_paused = False
        self._figures["pauses"] += 1

    async def _victim(self):
        """The node of a player who is playing, at a random moment."""
        gap_s, choice = self._random.uniform(0, LONGEST_GAP_S), self._random.random()
        await self._until_playing(0.5)
        await asyncio.sleep(gap_s)
        owners = await self._until_playing(0.01)
        return owners[int(choice * len(owners))]

    async def _until_playing(self, share):
        """Returns the node of each who is."""
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            visits = (trader.visit for trader in self._traders)
            owners = [each.node for each in visits if each and each.is_playing and each.node in self._nodes.answering]
            if len(owners) >= share * len(self._traders):
                return owners
            await asyncio.sleep(0.02)
        self._faults.append(f"After {PATIENCE_S:g} s, only {len(owners)} players were playing")
        return await asyncio.Future()  # Until the watch ends the trial.
