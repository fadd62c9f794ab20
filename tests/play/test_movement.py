"""The controller, as a player feels it: through a real client and a real room."""

from itertools import pairwise
from math import dist, hypot, radians, tan

import numpy as np
import pytest
from pytest import approx

from wayfare.shared.content.space import Motion
from wayfare.shared.movement.body import AIRTIME
from wayfare.shared.movement.character import MAX_SPEED
from wayfare.shared.settings import TICK_HZ, Movement, RoomSettings
from wayfare.shared.wire.conditioner import Faults

WALK, RUN, RADIUS = Movement().walk_speed, Movement().run_speed, Movement().radius


def grounded(player):
    return player.character.body[AIRTIME] == 0


def strides(path):
    return [hypot(b[0] - a[0], b[2] - a[2]) * TICK_HZ for a, b in pairwise(path)]


def slope(shape, degrees, run=8):
    return shape("ramp", (8, run * tan(radians(degrees)), run), (0, 0, 2 + run / 2))


@pytest.mark.parametrize("run", [False, True])
@pytest.mark.parametrize("start", [0, 2 - RADIUS])
def test_stairs_are_climbed_and_descended_without_leaving_the_ground(course, shape, trace, run, start):
    stairs, landing = shape("stairs", (4, 3, 3), (0, 0, 3.5), steps=10), shape("box", (4, 3, 20), (0, 0, 15))
    stepper = course(stairs, landing, spawn=(0, 0, start))
    ada = stepper.join()
    ada.hold(forward=1, run=run)
    up = trace(stepper, 50, lambda: (ada.position[1], grounded(ada)))
    ada.hold(forward=-1, run=run)
    down = trace(stepper, 70, lambda: (ada.position[1], grounded(ada)))
    assert all(on_ground for _, on_ground in up + down)
    assert (up[-1][0], down[-1][0]) == approx((3, 0), abs=1e-5)
    assert all(a[0] <= b[0] + 1e-6 for a, b in pairwise(up))
    assert all(a[0] >= b[0] - 1e-6 for a, b in pairwise(down))


@pytest.mark.parametrize(
    ("height", "step_height", "climbed"), [(0.4, 0.4, True), (0.45, 0.4, False), (0.5, 0.55, True)]
)
def test_step_height_decides_which_ledges_are_steps(course, shape, height, step_height, climbed):
    stepper = course(shape("box", (8, height, 20), (0, 0, 11)), movement=Movement(step_height=step_height))
    ada = stepper.join()
    ada.hold(forward=1)
    stepper.run(40)
    assert ada.position[1] == approx(height * climbed, abs=1e-5)
    assert (ada.position[2] > 1) == climbed


def test_a_gentle_slope_is_walked_at_an_even_speed_both_ways_and_holds_a_player_at_rest(course, shape, trace):
    stepper = course(slope(shape, 30))
    ada = stepper.join()
    ada.hold(forward=1)
    stepper.run(10)
    up = trace(stepper, 50, lambda: ada.position)
    ada.hold()
    stepper.run(10)
    rest = trace(stepper, 60, lambda: ada.position)
    ada.hold(forward=-1)
    stepper.run(6)
    down = trace(stepper, 50, lambda: (*ada.position, grounded(ada)))
    assert rest[0][1] > 3
    assert len(set(rest)) == 1
    assert strides(up) + strides(down) == approx([WALK] * 98)
    assert all(on_ground for *_, on_ground in down)


@pytest.mark.parametrize("yaw", [0, 35])
def test_a_steep_slope_cannot_be_climbed_even_by_jumping(course, shape, trace, yaw):
    stepper = course(shape("ramp", (200, 8 * tan(radians(60)), 8), (0, 0, 6)))
    ada = stepper.join()
    ada.hold(forward=1, yaw=yaw, run=True)
    assert max(trace(stepper, 60, lambda: ada.position[1])) == approx(0, abs=1e-6)
    heights = []
    for press in range(40):
        ada.hold(forward=1, yaw=yaw, run=True, jump=press % 2 == 0)
        heights += trace(stepper, 4, lambda: ada.position[1])
    assert max(heights) <= Movement().jump_height + 0.01


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1)], ids=["plain", "mirrored"])
def test_a_mirror_image_is_as_solid_as_its_original(course, shape, scale):
    ramp, wall = shape("ramp", (8, 3, 8), (0, 0, 6), scale=scale), shape("box", (8, 9, 2), (0, 0, 10), scale=scale)
    stepper = course(ramp, wall)
    ada = stepper.join()
    ada.hold(forward=1)
    stepper.run(90)
    assert (ada.position, grounded(ada)) == (approx((0, 2.5, 9 - RADIUS), abs=0.05), True)


def test_the_slope_limit_is_the_worlds_to_set(course, shape):
    stepper = course(slope(shape, 60), movement=Movement(slope_limit=62))
    ada = stepper.join()
    ada.hold(forward=1)
    stepper.run(50)
    assert ada.position[1] > 6


def test_joins_between_kit_pieces_are_not_felt(course, shape, trace):
    tiles = [shape("box", (2, 0.5, 2), (x, -0.5, z)) for x in (-2, 0, 2) for z in range(-2, 40, 2)]
    walls = [shape("box", (1, 1.5, 2), (1.5, y, z)) for y in (0, 1.5) for z in range(-2, 40, 2)]
    stepper = course(*tiles, *walls, floor=False)
    ada = stepper.join()
    ada.hold(forward=1, yaw=40, run=True)
    stepper.run(30)
    path = trace(stepper, 120, lambda: ada.position)
    assert strides(path) == approx([RUN * np.cos(radians(40))] * 119, abs=1e-3)
    assert np.ptp(path, axis=0)[:2] == approx([0, 0], abs=1e-6)


@pytest.mark.parametrize("turned", [0, 180])
def test_nothing_passes_through_a_plane_at_top_speed_on_either_face(course, shape, trace, turned):
    ground = shape("plane", (900, 1, 900), (0, 0, 0), rotation=(turned, 0, 0))
    wall = shape("plane", (900, 1, 900), (0, 0, 5), rotation=(turned - 90, 0, 0))
    stepper = course(ground, wall, floor=False, spawn=(0, 150, 0), movement=Movement(run_speed=50))
    ada = stepper.join()
    ada.hold(forward=1, run=True)
    path = trace(stepper, 150, lambda: ada.true_position)
    ada.room.launch(ada.connection.slot, (0, -MAX_SPEED, MAX_SPEED))
    path += trace(stepper, 10, lambda: ada.true_position)
    assert path[-1] == approx((0, 0, 5 - RADIUS), abs=0.01)
    assert min(y for _, y, _ in path) > -1e-4
    assert max(z for _, _, z in path) < 5 - 0.99 * RADIUS


@pytest.mark.parametrize(("jump_height", "gravity"), [(1.2, 22), (3, 9.8)])
def test_a_jump_reaches_its_height_once_however_long_the_key_is_held(course, trace, jump_height, gravity):
    stepper = course(movement=Movement(jump_height=jump_height, gravity=gravity))
    ada = stepper.join()
    ada.hold(jump=True)
    heights = trace(stepper, 120, lambda: ada.position[1])
    assert max(heights) == approx(jump_height, abs=0.01)
    assert set(heights[60:]) == {0}


def test_a_ceiling_ends_a_jump(course, shape, trace):
    stepper = course(shape("plane", (9, 1, 9), (0, 2.2, 0)))
    ada = stepper.join()
    ada.hold(jump=True)
    heights = trace(stepper, 15, lambda: ada.position[1])
    assert max(heights) == approx(2.2 - Movement().height, abs=0.02)
    assert grounded(ada)


def test_a_step_under_a_low_ceiling_is_a_wall(course, shape, trace):
    stepper = course(shape("box", (9, 0.3, 9), (0, 0, 6)), shape("plane", (9, 1, 30), (0, 1.8, 0)))
    ada = stepper.join()
    ada.hold(forward=1, run=True)
    assert max(trace(stepper, 40, lambda: ada.position[1])) <= 0.101
    assert ada.position[2] < 1.5


@pytest.mark.parametrize(("late_ticks", "jumps"), [(3, True), (8, False)])
def test_a_jump_just_after_a_ledge_still_counts(course, shape, trace, late_ticks, jumps):
    stepper = course(shape("box", (4, 10, 4), (0, 0, 0)), spawn=(0, 10, 0))
    ada = stepper.join()
    ada.hold(forward=1)
    while ada.character.body[AIRTIME] < late_ticks:
        stepper.run(1)
    ada.hold(forward=1, jump=True)
    assert (max(trace(stepper, 12, lambda: ada.position[1])) > 10.5) == jumps


@pytest.mark.parametrize(("pressed_at", "jumps"), [(0.8, True), (4.0, False)])
def test_a_jump_just_before_landing_still_counts(course, trace, pressed_at, jumps):
    stepper = course(spawn=(0, 5, 0))
    ada = stepper.join()
    while ada.position[1] > pressed_at:
        stepper.run(1)
    ada.hold(jump=True)
    heights = trace(stepper, 40, lambda: ada.position[1])
    assert (max(heights[heights.index(min(heights[:20])) :]) > 1) == jumps


def test_a_player_wedged_between_steep_faces_can_jump(course, shape, trace):
    sides = [shape("ramp", (9, 9, 3), (0, 0, 1.5 * side), rotation=(0, 90 - 90 * side, 0)) for side in (1, -1)]
    stepper = course(*sides, floor=False, spawn=(0, 5, 0.4))
    ada = stepper.join()
    stepper.run(60)
    bottom = ada.position[1]
    assert grounded(ada)
    ada.hold(jump=True)
    assert max(trace(stepper, 15, lambda: ada.position[1])) > bottom + 1


def test_a_fall_ends_on_the_spawn_with_a_cut_and_no_correction(course, shape, trace):
    stepper = course(shape("box", (9, 1, 9), (0, -1, 0)), floor=False, fall_limit=-10)
    ada, bo = stepper.join(Faults(0.1)), stepper.join()
    ada.hold(forward=-1, run=True)
    stepper.run(30)
    ada.hold()
    cuts = trace(stepper, 60, lambda: bool(bo.view.cut.any()))
    assert ada.position == ada.character.drawn_position(ada.client.time) == approx((0, 0, 0))
    assert (ada.character.teleports, ada.character.corrections, sum(cuts)) == (1, 0, 1)


def test_a_lift_carries_a_player_for_a_hundred_cycles_without_drift(course, shape, trace):
    lift = shape("box", (3, 0.4, 3), (0, 0, 0), motion=Motion(move=(0, 4, 0), travel=0.8, rest=0.2))
    stepper = course(lift, spawn=(0.5, 0.4, 0.25))
    ada = stepper.join()
    stepper.run(60)
    shifts = stepper.colliders_of("course").shifts_at
    riding = trace(stepper, 6000, lambda: (*(ada.position - shifts(ada.character.tick)[0, :, 3]), grounded(ada)))
    assert np.array(riding) == approx(np.tile((0.5, 0.4, 0.25, 1), (6000, 1)), abs=1e-5)
    assert ada.character.corrections == 0


@pytest.mark.parametrize("turn", [0, 120])
def test_a_ferry_on_a_slow_link_gives_no_drift_and_no_speed_even_to_a_jumper(course, shape, trace, turn):
    ferry = shape("box", (6, 0.4, 6), (0, 2, 0), motion=Motion(move=(9, 1, 4), turn=turn, travel=2, rest=2))
    stepper = course(ferry, spawn=(1, 2.4, 1))
    ada, bo = stepper.join(Faults(0.2)), stepper.join(Faults(0.2))

    def aboard(position, tick):
        shift = stepper.colliders_of("course").shifts_at(tick)[0]
        return (position - shift[:, 3]) @ shift[:, :3]

    for press in range(12):
        ada.hold(jump=press % 2 == 0)
        stepper.run(25)
    for own, seen in trace(
        stepper,
        240,
        lambda: (aboard(ada.position, ada.character.tick), aboard(bo.view.poses[0, :3], bo.character.tick)),
    ):
        assert own == approx((1, 2.4, 1), abs=1e-5)
        assert seen == approx((1, 2.4, 1), abs=0.03)
    assert ada.character.corrections == bo.character.corrections == 0


def test_a_door_blocks_until_it_swings_and_pushes_whoever_is_in_its_way(course, shape):
    door = shape("box", (2, 3, 0.1), (0, 0, 2), motion=Motion(turn=-90, pivot=(-1, 0, 0), travel=1, rest=3))
    stepper = course(door)
    ada, bo = stepper.join(Faults(0.1)), stepper.join()
    bo.room.teleport(bo.connection.slot, (-0.2, 0, 3), 0)
    ada.hold(forward=1)
    stepper.run(60)
    assert ada.position[2] == approx(1.95 - RADIUS, abs=0.01)
    stepper.run(90)
    assert ada.position[2] > 5
    assert dist(bo.position, (-0.2, 0, 3)) > 0.5
    assert ada.character.corrections == 0


def test_a_lift_never_pushes_a_player_through_a_ceiling(course, shape, trace):
    lift = shape("box", (3, 0.2, 3), (0, 0, 0), motion=Motion(move=(0, 6, 0), travel=2, rest=1))
    stepper = course(lift, shape("plane", (9, 1, 9), (0, 4, 0)), spawn=(0, 0.2, 0))
    ada = stepper.join()
    heights = trace(stepper, 400, lambda: ada.position[1])
    assert 2 < max(heights) < 4 - Movement().height + 0.01
    assert min(heights) > -1e-6


def test_players_spawn_apart_and_pass_through_each_other(stepper):
    players = [stepper.join() for _ in range(7)]
    assert min(dist(a.position, b.position) for a in players for b in players if a is not b) > 1
    ada, bo = players[:2]
    bo.room.teleport(bo.connection.slot, (0, 0, 2), 0)
    ada.hold(forward=1)
    stepper.run(40)
    assert (ada.position[0], ada.character.corrections, bo.position) == (approx(0, abs=1e-6), 0, (0, 0, 2))
    assert ada.position[2] > 4


def test_where_the_world_turns_on_pushing_the_room_parts_players_but_not_through_walls(course, shape):
    stepper = course(shape("plane", (90, 1, 90), (0, 0, 5), rotation=(90, 0, 0)), room=RoomSettings(pushing=True))
    ada, bo = stepper.join(Faults(0.1)), stepper.join(Faults(0.1))
    bo.room.teleport(bo.connection.slot, (0, 0, 2), 0)
    ada.hold(forward=1)
    stepper.run(90)
    ada.hold()
    stepper.run(60)
    assert dist(bo.position, (0, 0, 2)) > 0.2
    assert max(ada.position[2], bo.position[2]) <= 5 - 0.99 * RADIUS
    assert dist(ada.position, bo.position) > 1.95 * RADIUS
    assert (ada.position, bo.position) == (ada.true_position, bo.true_position)


def test_a_player_put_inside_a_wall_walks_out(course, shape):
    stepper = course(shape("plane", (9, 1, 9), (0, 0, 5), rotation=(90, 0, 0)))
    ada = stepper.join()
    ada.room.teleport(ada.connection.slot, (0, 0, 4.9), 0)
    ada.hold(forward=1)
    stepper.run(20)
    assert ada.position[2] < 5
    ada.hold(forward=-1)
    stepper.run(20)
    assert ada.position[2] < 3
    assert ada.position[1] == approx(0, abs=1e-6)


@pytest.mark.parametrize(("degrees", "corner"), [(55, 24), (80, 24), (65, 10), (80, 40)])
def test_a_sharp_corner_between_a_cliff_and_a_wall_is_no_ladder(course, shape, trace, degrees, corner):
    run = 60 / tan(radians(degrees))
    cliff, wall = (
        shape("ramp", (80, 60, run), (0, 0, run / 2)),
        shape("box", (80, 60, 0.2), (0, 0, 0), rotation=(0, -corner, 0)),
    )
    stepper = course(cliff, wall, spawn=(-9, 0, -0.6))
    ada, heights = stepper.join(), []
    for press in range(240):
        ada.hold(forward=1, yaw=70, run=True, jump=press % 2 == 0)
        heights += trace(stepper, 1, lambda: ada.position[1])
    crease = np.degrees(np.arctan(tan(radians(degrees)) * np.sin(radians(corner))))
    assert (max(heights) < 2) == (crease > Movement().slope_limit)


def test_a_rider_pinched_against_a_beam_is_not_dropped_through_the_deck(course, shape, trace):
    sailing = Motion(move=(0, 0, 4.5), travel=2, rest=1)
    deck, rail = (
        shape("box", (4, 0.3, 12), (0, 5, 0), motion=sailing),
        shape("box", (4, 1.2, 0.2), (0, 5.3, -1), motion=sailing),
    )
    stepper = course(deck, rail, shape("box", (6, 0.2, 0.2), (0, 6.6, 2)), spawn=(0, 5.3, 0))
    ada = stepper.join()
    assert trace(stepper, 170, lambda: ada.position[1]) == approx([5.3] * 170, abs=1e-5)
