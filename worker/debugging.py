"""The worker's debug commands."""

import asyncio
from collections.abc import Callable, Mapping
from heapq import nsmallest
from math import dist
from typing import Annotated

from msgspec import Meta

from ..shared.client.character import position_of
from ..shared.client.client import Client, CollidersOf
from ..shared.client.peers import BEYOND, HERE, PeerView
from ..shared.client.recording import RecordingClient
from ..shared.commands import NoArguments, Result
from ..shared.content.things import Thing
from ..shared.movement.body import AIRTIME, VX, VZ
from ..shared.records import Record, pack
from ..shared.settings import RoomSettings
from ..shared.wire.messages import MAX_PREFETCH_S, Member
from .autopilot import Autopilot, Walk
from .content import StreamError
from .scene.scene import Scene
from .simulation import Simulation

MAX_REPORTED_THINGS = 200  # The nearest.


class Switch(Record):
    on: bool = True


class Where(Record):
    place: str


class Hint(Where):
    in_s: Annotated[float, Meta(ge=0, le=MAX_PREFETCH_S)] | None = None


class Limit(Record):
    budget_mb: Annotated[float, Meta(ge=0, le=1e6)] | None = None


class Debugging:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._recorder: RecordingClient | None = None
        self._recorded = ""  # The manifest that it began in.
        add = simulation.commands.add
        add("help", "Lists the commands.", NoArguments, self._help)
        add("report", "Gives the state of the player, peers, network, frames and content.", NoArguments, self._report)
        add("graphs", "Gives the latest values of each graph.", NoArguments, self._graphs)
        add("ghost", "on=true|false: shows the room's last word on where you are.", Switch, self._ghost)
        add("walk", "x= z= within=0 run=false jump=false: goes straight to a spot.", Walk, self._walk)
        add("net.rejoin", "Leaves the room and joins it again as the same player.", NoArguments, self._rejoin)
        add("plan", "place=NAME: gives the bytes that a travel there needs.", Where, self._plan)
        add("prefetch", "place=NAME in_s=SECONDS: downloads a place when idle, by then if given.", Hint, self._prefetch)
        add("stream.cells", "Gives the state of each cell, stand-in, bundle and tile.", NoArguments, self._cells)
        add(
            "stream.memory", "budget_mb=N lowers streaming's budget; 0 restores it. Gives its use.", Limit, self._memory
        )
        add("debug.hang", "Makes the simulation's worker spin for ever.", NoArguments, self._hang)
        add("record.start", "Rejoins, and records all that the client is given.", NoArguments, self._start_recording)
        add("record.stop", "Saves the recording, for `wayfare replay`.", NoArguments, self._stop_recording)

    async def _help(self, _: NoArguments) -> Result:
        return self._simulation.commands.summaries()

    async def _report(self, _: NoArguments) -> Result:
        simulation = self._simulation
        scene, client = simulation.scene, simulation.connection and simulation.connection.client
        report: Result = {
            "player": None,
            "peers": [],
            "characters": [],
            "things": [],
            "net": {"corrections": simulation.corrections, "reconnections": simulation.reconnections, "rtt_ms": 0},
            "tick": {
                "cpu_ms_p50": simulation.tick_ms.percentile(0.5),
                "cpu_ms_p95": simulation.tick_ms.percentile(0.95),
            },
            "terrain": scene.here.terrain.report() if scene and scene.here and scene.here.terrain else None,
            "travel": simulation.travel and simulation.travel.report(),
            "recovery": {"checkpoints_refused": simulation.refused_checkpoints},
            "content": {
                **simulation.content.report(),
                "kinds": scene.here.looks.report() if scene and scene.here else {},
                "streaming": _streaming(scene),
                "settled": bool(simulation.refiner and simulation.refiner.settled),
                "failures": simulation.refiner.failures if simulation.refiner else 0,
            },
            "memory": {
                **{f"worker_{name}": count for name, count in simulation.platform.census().items()},
                "entities": len(scene.store) if scene else 0,
            },
            "recording": self._recorder and {"ticks": self._recorder.ticks, "bytes": self._recorder.size},
        }
        if not (scene and scene.peers and client and client.character):
            return report
        session, body, clock = client.session, client.character.body, client.session.clock
        report["player"] = {
            "id": client.character.member.id,
            "place": session.place,
            "position": position_of(body),
            "velocity": body[VX : VZ + 1],
            "grounded": body[AIRTIME] == 0,
            "height": client.character.member.movement.height,
        }
        report |= _others(scene, scene.peers, session.members) | _things(scene)
        report["tick"]["count"] = session.commanded
        report["net"] |= {
            "room": session.room,
            "players": sum(not member.thing for member in session.members.values()),
            "rtt_ms": round(1000 * clock.round_trip_s, 1),
            "jitter_ms": round(1000 * clock.jitter_s, 1),
            "lead_ms": round(1000 * clock.lead_s, 1),
            "absences": client.absences,
            "bytes_down": session.bytes_down,
            "bytes_up": session.bytes_up,
        }
        return report

    async def _graphs(self, _: NoArguments) -> Result:
        graphs = {"tick_ms": self._simulation.tick_ms.rounded(), "error_cm": self._simulation.error_cm.rounded()}
        streaming = self._simulation.scene and self._simulation.scene.streaming
        return graphs | ({"install_ms": streaming.streamer.pacer.tick_ms.rounded()} if streaming else {})

    async def _cells(self, _: NoArguments) -> Result:
        from .streaming import reports

        if not ((scene := self._simulation.scene) and scene.streaming):
            return {"cells": [], "tiles": []}
        return reports.cells(scene.streaming) | {
            "tiles": scene.here.terrain.tiles() if scene.here and scene.here.terrain else []
        }

    async def _memory(self, limit: Limit) -> Result:
        from .streaming import reports

        if not (streaming := self._simulation.scene and self._simulation.scene.streaming):
            return {"error": "This place is loaded whole, so it has no streaming budget."}
        if limit.budget_mb is not None:
            streaming.limit(limit.budget_mb * 1e6)
        return reports.memory(streaming)

    async def _ghost(self, switch: Switch) -> Result:
        if not self._simulation.scene:
            return {"error": "The world has not loaded yet."}
        self._simulation.scene.ghost_shown = switch.on
        return {"ghost": switch.on}

    async def _walk(self, walk: Walk) -> Result:
        if self._simulation.autopilot:
            return {"error": "A walk is under way."}
        ended: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._simulation.autopilot = Autopilot(walk, ended.set_result)
        outcome = await ended
        self._simulation.autopilot = None
        return outcome

    async def _plan(self, where: Where) -> Result:
        try:
            return self._refuse(where) or (await self._simulation.content.plan(where.place))._asdict()
        except StreamError as error:
            return {"error": str(error)}

    async def _prefetch(self, hint: Hint) -> Result:
        if not (refusal := self._refuse(hint)):
            self._simulation.content.hint(hint.place, hint.in_s)
        return refusal

    def _refuse(self, where: Where) -> Result:
        places = self._simulation.scene.manifest.places if self._simulation.scene else {}
        return {} if where.place in places else {"error": f"There is no place called {where.place!r}."}

    async def _hang(self, _: NoArguments) -> Result:
        while True:
            pass

    async def _rejoin(self, _: NoArguments) -> Result:
        self._simulation.rejoin()
        return {}

    async def _start_recording(self, _: NoArguments) -> Result:
        self._simulation.next_client = self._new_recorder
        self._simulation.rejoin()
        return {}

    async def _stop_recording(self, _: NoArguments) -> Result:
        self._simulation.next_client = Client
        if self._recorder is None:
            return {"error": "Nothing is being recorded. `record.start` begins."}
        recorder, self._recorder = self._recorder, None
        recording = recorder.stop(self._recorded)
        return {"hash": recording.hash, "ticks": recorder.ticks, "file": pack(recording)}

    def _new_recorder(self, colliders_of: CollidersOf, settings: RoomSettings, send: Callable[[bytes], None]) -> Client:
        self._simulation.next_client = Client  # A recording ends with its socket, and is kept until it is saved.
        self._recorder, self._recorded = RecordingClient(colliders_of, settings, send), self._simulation.content.digest
        return self._recorder


def _streaming(scene: Scene | None) -> Result | None:
    if not (scene and scene.streaming):
        return None
    from .streaming import reports  # A small place does without it.

    return reports.summary(scene.streaming)


def _others(scene: Scene, view: PeerView, members: Mapping[int, Member]) -> Result:
    others: Result = {"peers": [], "peers_beyond": [], "characters": []}
    for slot, position in zip(view.slots.tolist(), view.poses[:, :3].tolist(), strict=True):
        if not (member := members.get(slot)):
            continue
        side = scene.sides[slot]
        if member.thing and side == HERE:
            others["characters"].append({"id": member.id, "thing": member.thing, "position": position})
        elif not member.thing and side in (HERE, BEYOND):
            peer = {"id": member.id, "name": member.name, "position": position}
            others["peers" if side == HERE else "peers_beyond"].append(peer)
    return others


def _things(scene: Scene) -> Result:
    assert scene.here is not None
    records, looks, head = scene.here.things.records, scene.here.looks, scene.head

    def distance(thing: Thing) -> float:
        x, y, z = thing.transform
        return 0.0 if thing.character else dist((x[3], y[3], z[3]), head)

    things = [
        {
            "id": thing.id,
            "look": thing.look,
            "position": scene.position_of(thing),
            "label": thing.label,
            "prompt": thing.prompt,
            "hidden": thing.hidden,
            "placeholder": looks[thing.look].placeholder,
        }
        for thing in nsmallest(MAX_REPORTED_THINGS, records.values(), key=distance)
    ]
    return {"things": things, "thing_count": len(records), "prompt": scene.prompt}
