"""The whole worker in plain CPython, between a real lobby, a host and a stand-in for the page, on a manual clock."""

import asyncio
from functools import partial, wraps
from inspect import signature

from wayfare.server.dev.recent_files import RecentFiles
from wayfare.server.kernels import compiled_kernels
from wayfare.shared.admission import Admission
from wayfare.shared.content.texture import Encoding
from wayfare.shared.conversation import (
    Arrived,
    Checkpoint,
    Controls,
    Conversation,
    Prepare,
    Prepared,
    RenderBudget,
    Seated,
    Start,
    ToPage,
    Turned,
)
from wayfare.shared.movement.body import FULL_STICK, FULL_TURN, Command
from wayfare.shared.presentation.channel import Receiver
from wayfare.shared.room.hosting import Hosting
from wayfare.shared.room.lobby import Lobby
from wayfare.shared.room.saves import ChangeSet
from wayfare.shared.room.world import World
from wayfare.shared.settings import TICK_S
from wayfare.worker.content import Content
from wayfare.worker.debugging import Debugging
from wayfare.worker.simulation import Simulation

from ..presentation.stand_ins import Pipe, Screen
from .content_host import BASE, Host, Storage, flipped, now, run
from .terrain_worker import TerrainWorker

ONE_WAY_S = 0.03


def later(seconds, action, *arguments):
    return asyncio.get_running_loop().call_later(seconds, action, *arguments)


def fail(fault):
    raise AssertionError(fault)


def world_of(release):
    return World(release.digest, release.units, compiled_kernels(), release.script)


def is_in(place):
    return lambda report: report["player"]["place"] == place


def plays(release):
    return lambda report: report["content"]["manifest"] == release.digest


def has_window(report):
    return (report["travel"]["window"] or {}).get("step") == "ready"


def stories(release, begun=bool):
    """A decorator that runs a coroutine as a test, with a new visit whose report has satisfied `begun`."""

    def story(tell):
        @wraps(tell)
        def test(**arguments):
            async def begin():
                visit = Visit(release)
                await visit.until(begun)
                await tell(visit=visit, **arguments)

            run(begin())

        test.__signature__ = signature(tell).replace(parameters=list(signature(tell).parameters.values())[1:])
        return test

    return story


class Socket:
    """The worker's socket and the lobby's outlet. While `deaf`, nothing comes down."""

    def __init__(self, lobby, listener):
        self.lobby, self.listener, self.open, self.deaf, self.order = lobby, listener, True, False, 0
        self.connection = lobby.connect(Outlet(self))
        self.carry(self.hear, listener.opened)

    def carry(self, action, *arguments):
        self.order += 1  # Timers that are due together may run in any order.
        later(ONE_WAY_S + 1e-8 * self.order, action, *arguments)

    def hear(self, action, *arguments):
        if self.open and not self.deaf:
            action(*arguments)

    def send(self, data):
        self.carry(self.lobby.receive, self.connection, data)

    def close(self):
        self.open = False
        self.carry(self.lobby.close, self.connection)


class Outlet:
    def __init__(self, socket):
        self.socket = socket

    def send(self, data):
        self.socket.carry(self.socket.hear, self.socket.listener.received, bytes(data))

    def backlog(self):
        return 0

    def close(self, reason):
        self.socket.carry(self.socket.hear, self.socket.listener.closed, reason)


class Alarm:
    def __init__(self, ring):
        self.ring, self.timer = ring, later(0, tuple)

    def set(self, seconds):
        self.timer = later(seconds, self.ring)

    def close(self):
        self.timer.cancel()


class Visit:
    """It is also the worker's platform. `gpu_error` is what the page answers to Prepare, or None for no answer."""

    now, alarm, census = staticmethod(now), Alarm, dict
    render_budget = RenderBudget(Encoding.BC, 4096, 2**30, 2**30, 1e-3)

    def __init__(self, release, **host):
        self.release, self.host, self.saves = release, Host(dict(release.files), **host), ChangeSet()
        self.shelf = RecentFiles()
        self.shelf.add(release.digest, release.files, release.digest)
        hosting = Hosting(report=fail, revisable=True)
        self.lobby = Lobby(world_of(release), hosting, self.saves)
        self.drawing, self.tiles = True, Storage()
        self.notes, self.gpu_error, self.yaw, self.forward, self.checkpoint = [], "", 0.0, 0, b""
        self.start_worker()
        self._tick()

    def start_worker(self):
        self.screen, scene, ui = Screen(), Pipe(), Pipe()
        admission = Admission("world", "A World", self.release.digest, BASE)
        self.simulation = Simulation(self, Content(self.host, admission), admission, scene, ui)
        self.terrain_worker = TerrainWorker(self.tiles)
        self.simulation.start_terrain = self.terrain_worker.start
        Debugging(self.simulation)
        self.mailbox = Receiver(scene.other)
        self.page = Conversation(ui.other, ToPage, partial(later, 0, self._hear))
        self.running = asyncio.create_task(self.simulation.run())
        self.page.say(Start(bytes(32), None, 0.0, self.checkpoint))
        self.hold(self.forward)

    def kill_worker(self):
        self.page = Conversation(Pipe(), ToPage, print)
        self.simulation._page = Conversation(Pipe(), ToPage, print)
        self.running.cancel()

    def propose(self, release):
        self.shelf.add(release.digest, release.files, self.lobby.world.digest)
        self.host.files = dict(self.shelf.files)
        self.lobby.propose(world_of(release))

    def spoil(self, place, release=None):
        """From now on the host damages the place's index."""
        release = release or self.release
        digest = release.manifest.places[place].digest
        self.host.files[digest] = flipped(release.files[digest])

    def start_clock_at(self, _):
        pass

    def connect(self, _, listener):
        self.socket = Socket(self.lobby, listener)
        return self.socket

    def hold(self, forward, yaw=None):
        self.forward, self.yaw = forward, self.yaw if yaw is None else yaw
        held = Command(0, forward * FULL_STICK, round(self.yaw / 360 * FULL_TURN) % FULL_TURN)
        self.page.say(Controls(held, 2.5))

    async def command(self, name, **arguments):
        return await self.simulation.commands.run(name, arguments)

    async def until(self, condition, seconds=30):
        end = now() + seconds
        while not ((report := await self.command("report"))["player"] and condition(report)):
            assert now() < end, report
            assert not self.running.done(), self.running.result()
            await asyncio.sleep(TICK_S / 2)
        return report

    async def after(self, seconds):
        await asyncio.sleep(seconds)
        return await self.until(bool)

    def heard(self, kind):
        return [note for note in self.notes if isinstance(note, kind)]

    def _tick(self, due=0.0):
        self.lobby.tick()
        self.saves.absorb(self.lobby.ledger.take())
        self.lobby.ledger.confirm()
        if self.drawing:
            self.mailbox.deliver(self.screen.apply)
        later(due + TICK_S - now(), self._tick, due + TICK_S)

    def _hear(self, note):
        self.notes.append(note)
        match note:
            case Seated():
                later(0.5, self.page.say, self.render_budget)
            case Prepare(number) if self.gpu_error is not None:
                later(0.1, self.page.say, Prepared(number, self.gpu_error))
            case Arrived(_, turn):
                self.hold(self.forward, (self.yaw + 360 * turn) % 360)
                self.page.say(Turned())
            case Checkpoint(state):
                self.checkpoint = state
