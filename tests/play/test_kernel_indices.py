"""Compiled kernels check no index: a negative one does not count from the end, and one past the end is not refused.

So this plays every kernel interpreted, on arrays that refuse both.
"""

import inspect
import sys
from random import Random

from wayfare.server.compiler import Layout, Object, Primitive, Spawn, Streaming, World, compile_description
from wayfare.server.kernels.machine import KERNEL_MODULES
from wayfare.server.wanderer import Wanderer
from wayfare.shared.content.space import Motion
from wayfare.shared.content.things import Glide
from wayfare.shared.movement import query
from wayfare.shared.room.kernels import Kernels
from wayfare.shared.room.navigation import walkers
from wayfare.shared.settings import RoomSettings
from wayfare.shared.wire.messages import encode_command


class Strict:
    def __init__(self, view):
        self._view = view

    def __len__(self):
        return len(self._view)

    def __iter__(self):
        return iter(self._view)

    def __getitem__(self, index):
        if isinstance(index, slice):
            assert min(index.start or 0, index.stop or 0) >= 0
            return Strict(self._view[index])
        assert index >= 0
        return self._view[index]

    def __setitem__(self, index, value):
        assert index >= 0
        self._view[index] = value


def playground():
    def box(size, position, shape=Primitive.BOX, **more):
        return Object(shape=shape, size=size, position=position, **more)

    objects = (
        *(box((8, 1, 8), (x, -1, z)) for x in (-8, 0, 8) for z in (-8, 0, 8)),
        box((3, 1.2, 3), (0, 0, 4), Primitive.STAIRS),
        box((3, 4, 2), (-4, 0, 0), Primitive.RAMP),
        box((3, 0.2, 3), (0, 0, 0), motion=Motion(move=(2, 1, 0), turn=90, travel=1)),
        box((2, 2, 0.2), (3, 0, -2), name="door"),
        box((1, 1, 1), (-2, 0, -3), Primitive.SPHERE, name="coin", collider="none", prompt="Take"),
    )
    layout = Layout(objects=objects, spawns=(Spawn((0, 0.3, 0)),), fall_limit=-3, streaming=Streaming(cell_size=8))
    return compile_description(World(places={"yard": layout}, room=RoomSettings(pushing=True, interest_radius=6)))


def play(game, random):
    room, movement = game.room, game.world.manifest.movement

    def spot():
        return random.uniform(-5, 5), random.uniform(0, 2), random.uniform(-5, 5)

    hands = {slot: Wanderer(slot) for slot in (0, *(game.join() for _ in range(4)))}
    guard = room.add_character("yard", (2, 0, 2), 0, movement, 99)
    room.sense_players(True)
    for _ in range(60):
        slot = random.choice(list(hands))
        match random.randrange(12):
            case 0:
                room.teleport(slot, spot(), 0)
            case 1:
                room.launch(slot, [4 * part for part in spot()])
            case 2:
                room.freeze(slot, random.random() < 0.5)
            case 3:
                room.join(str(slot), game.world.places["yard"], room.leave(slot))
            case 4:
                room.steer(guard, spot())
            case 5:
                game.change("door", glide=Glide(room.tick, 0.5, turn=90, axis=random.choice([(0, 1, 0), (1, 0, 0)])))
        for each, wanderer in hands.items():
            if each != slot or random.random() < 0.8:  # A command is lost now and then.
                room.submit(
                    each, encode_command(room.tick + 1, wanderer.sample()._replace(buttons=random.randrange(32)))
                )
        room.step()
        room.publish(most_peers=3)
        room.offered(slot)
        origin = spot()
        room.raycast("yard", origin, (-2 - origin[0], random.uniform(-3, 1), -3 - origin[2]), 20)
        room.near("yard", origin, 4)


def test_no_kernel_indexes_outside_an_array(rehearse, monkeypatch):
    monkeypatch.setattr(walkers, "COMPILED", walkers.INTERPRETED)
    release, ran = playground(), set()
    sys.settrace(lambda frame, *_: ran.add(frame.f_code))
    try:
        game = rehearse(release=release, kernels=Kernels(lambda array: Strict(array.reshape(-1).data)))
        play(game, Random(1))
        solids = game.world.places["yard"].colliders.solids
        query.gather_coarser_than(solids, 0.0, (0.0, 0.0, 0.0, 9.0, 9.0, 9.0), 0.2)  # As among too many triangles.
    finally:
        sys.settrace(None)
    for module in KERNEL_MODULES:
        for name, function in inspect.getmembers(module, inspect.isfunction):
            assert function.__code__ in ran or function.__module__ != module.__name__, f"{name} never ran"
