"""Worlds built of exact shapes, played in a stepper."""

import pytest

from wayfare.server.compiler import Layout, Object, Primitive, World, compile_description
from wayfare.server.stepper import Stepper
from wayfare.shared.content.place import Spawn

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
