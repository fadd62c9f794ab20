"""Crowds on the real levels."""

import numba
import numpy as np
import pytest

from wayfare.server.compiler import compile_world
from wayfare.server.stepper import Stepper
from wayfare.server.wanderer import Wanderer
from wayfare.shared.movement.body import AIRTIME
from wayfare.shared.movement.query import gather
from wayfare.shared.movement.triangles import TRIANGLE_SIZE
from wayfare.shared.room.simulation.room import Room
from wayfare.shared.settings import TICK_HZ
from wayfare.shared.wire.messages import encode_command

from .samples import ASSETS, write_dungeon

BOTS, TICKS = 100, 10_000
STUCK_TICKS = 30 * TICK_HZ


@numba.njit
def crossings(solids, starts, ends):
    """Which segments pass through a triangle, by signed volumes: none of the kernel's own geometry is used."""
    crossed = []
    for index in range(len(starts)):
        p, q = starts[index], ends[index]
        middle, half = (p + q) / 2, np.abs(q - p) / 2 + 1e-6
        _, end = gather(solids, 0.0, (middle[0], middle[1], middle[2], half[0], half[1], half[2]))
        for at in range(0, end, TRIANGLE_SIZE):
            a, b, c = solids.near[at : at + 3], solids.near[at + 3 : at + 6], solids.near[at + 6 : at + 9]
            sides = volume(p, q, a, b), volume(p, q, b, c), volume(p, q, c, a)
            if volume(a, b, c, p) * volume(a, b, c, q) < 0 and (min(sides) >= 0 or max(sides) <= 0):
                crossed.append(index)
    return crossed


@numba.njit
def volume(a, b, c, d):
    return (np.cross(b - a, c - a) * (d - a)).sum()


@pytest.mark.parametrize("name", ["collision-world", "zdm2"])
def test_a_hundred_wanderers_never_pass_through_a_surface_or_stay_stuck(name):
    world = Stepper(compile_world(ASSETS / f"levels/{name}/{name}.glb")).world
    room, stage = Room(world), world.places[world.manifest.start]
    hands = {room.join(str(number), stage, None): Wanderer(number) for number in range(BOTS)}
    bodies, paths = [room.body(slot) for slot in hands], np.empty((TICKS, BOTS, 3))
    for tick in range(TICKS):
        for slot, wanderer in hands.items():
            room.submit(slot, encode_command(tick + 1, wanderer.sample()))
        room.step()
        room.publish(most_peers=1)
        paths[tick] = np.array(bodies)[:, :3]

    walked = paths[:-1, :, 1] > stage.fall_limit + 2  # The rest are about to be respawned, or just were.
    for height in (0.75, 1.35):  # The ends of the capsule's spine.
        starts, ends = paths[:-1][walked] + (0, height, 0), paths[1:][walked] + (0, height, 0)
        assert [starts[index].tolist() for index in crossings(stage.colliders.solids, starts, ends)] == []
    ranges = np.ptp(paths[: TICKS // STUCK_TICKS * STUCK_TICKS, :, ::2].reshape(-1, STUCK_TICKS, BOTS, 2), axis=1)
    assert ranges.max(axis=2).min() > 2


@pytest.mark.parametrize(("door", "passes"), [("swung", True), ("hidden", True), ("shut", False)])
def test_the_knight_passes_the_opened_kit_doorway_and_climbs_the_kit_stairs(tmp_path, door, passes):
    stepper = Stepper(compile_world(write_dungeon(tmp_path, door)))
    knight = stepper.join()
    knight.hold(forward=1)
    for _ in range(108):
        stepper.run(1)
        assert knight.character.body[AIRTIME] == 0
    assert knight.position[1:] == (pytest.approx((4, 14), abs=0.4) if passes else pytest.approx((0, 3.3), abs=0.4))


def walks_to(world, start, goal):
    room = Room(world)
    slot = room.add_character(world.manifest.start, start, 0, world.manifest.movement, 2**30)
    room.steer(slot, goal, run=True, within=0.5)
    while not (arrivals := room.take_arrivals()):
        room.step()
        assert room.take_falls() == []
        assert room.tick < 60 * TICK_HZ
    return arrivals[0][1]


@pytest.mark.parametrize(("door", "passes"), [("swung", True), ("shut", False)])
def test_a_character_finds_its_way_through_the_opened_kit_doorway_and_up_the_kit_stairs(tmp_path, door, passes):
    world = Stepper(compile_world(write_dungeon(tmp_path, door))).world
    assert walks_to(world, (1.4, 0.05, 2.5), (-1.4, 4, 15)) == passes


def test_a_character_finds_its_way_to_wherever_a_wanderer_got_on_foot():
    world = Stepper(compile_world(ASSETS / "levels/zdm2/zdm2.glb")).world
    room, ends = Room(world), {}
    hands = {room.join(str(number), world.places[world.manifest.start], None): Wanderer(number) for number in range(20)}
    starts = {slot: room.saved(slot).position for slot in hands}
    for tick in range(1, 1500):
        for slot, wanderer in hands.items():
            room.submit(slot, encode_command(tick, wanderer.sample()._replace(buttons=0)))
        room.step()
        ends |= {slot: room.saved(slot).position for slot in hands}
        hands = {slot: wanderer for slot, wanderer in hands.items() if room.body(slot)[AIRTIME] < 7}  # It leapt.
    assert [walks_to(world, starts[slot], ends[slot]) for slot in starts] == [True] * 20
