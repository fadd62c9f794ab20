"""Worlds built of exact shapes, played in a stepper."""

import pytest
from msgspec.structs import replace

from wayfare.server.compiler import Layout, Object, Primitive, World, compile_description
from wayfare.server.kernels import compiled_kernels
from wayfare.server.stepper import Stepper
from wayfare.shared.content.place import Spawn
from wayfare.shared.movement.body import Command
from wayfare.shared.room.shedding import MOST_PEERS
from wayfare.shared.room.simulation.room import Room
from wayfare.shared.room.world import World as RoomWorld
from wayfare.shared.wire.messages import encode_command

FLOOR = Object(shape=Primitive.BOX, size=(400, 1, 400), position=(0, -1, 0))


@pytest.fixture(scope="session")
def shape():
    """`position` is the middle of the shape's base. Ramps and stairs rise toward +z."""
    return lambda kind, size, position, **more: Object(shape=Primitive(kind), size=size, position=position, **more)


@pytest.fixture(scope="session")
def build():
    def release(*objects, spawn=(0, 0, 0), floor=True, fall_limit=-30, **settings):
        layout = Layout(objects=(FLOOR,) * floor + objects, spawns=(Spawn(spawn),), fall_limit=fall_limit)
        return compile_description(World(places={"course": layout}, **settings))

    return release


@pytest.fixture(scope="session")
def course(build):
    return lambda *objects, **settings: Stepper(build(*objects, **settings))


@pytest.fixture
def stepper(course):
    return course()


@pytest.fixture(scope="session")
def trace():
    """Runs the stepper, and returns what `look` gives after each tick."""

    def run(stepper, ticks, look):
        return [stepper.run(1) or look() for _ in range(ticks)]

    return run


class Rehearsal:
    """A room with no lobby and no rules, whose authored things are set and sensed. Its one player is slot 0."""

    def __init__(self, release, kernels=None):
        self.world = RoomWorld(release.digest, release.units, kernels or compiled_kernels(), release.script)
        self.room, self.place = Room(self.world), self.world.manifest.start
        self.furnish()
        self.join()

    def furnish(self):
        blueprints = self.room.world.script.things.get(self.place, ())
        self.things = {blueprint.name: blueprint.thing for blueprint in blueprints}
        for blueprint in blueprints:
            self.room.set_thing(self.place, blueprint.thing)
            self.room.sense(self.place, blueprint.thing.id, True)

    def join(self, position=None):
        slot = self.room.join(str(self.room.players), self.room.world.places[self.place], None)
        if position:
            self.room.teleport(slot, position, 0)
        return slot

    def change(self, name, **fields):
        self.things[name] = replace(self.things[name], **fields)
        self.room.set_thing(self.place, self.things[name])
        return self.things[name]

    def run(self, ticks, **command):
        """Slot 0 obeys the command, and other players stand still."""
        for _ in range(ticks):
            for slot in (member.slot for member in self.room.members.values() if not member.thing):
                self.room.submit(slot, encode_command(self.room.tick + 1, Command() if slot else Command(**command)))
            self.room.step()
            self.room.publish(MOST_PEERS)

    def position(self, slot=0):
        return tuple(self.room.body(slot)[:3].tolist())


@pytest.fixture(scope="session")
def rehearse(build):
    def rehearsal(*objects, kernels=None, release=None, **settings):
        return Rehearsal(release or build(*objects, **settings), kernels)

    return rehearsal
