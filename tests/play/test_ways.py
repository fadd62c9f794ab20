"""Characters that find their own way."""

from math import dist

import pytest

from wayfare.server.compiler import Movement
from wayfare.server.kernels import compiled_kernels
from wayfare.shared.content.things import Glide
from wayfare.shared.room.kernels import Kernels
from wayfare.shared.room.navigation.walkers import COMPILED


def send(game, start, goal, run=False, within=0.0):
    slot = game.room.add_character(game.place, start, 0, Movement(), 77)
    game.room.steer(slot, goal, run, within)
    return slot


def arrive(game, most_ticks=900):
    """Returns whether the character reached its goal. It must not fall off on the way."""
    for _ in range(most_ticks):
        game.run(1)
        assert game.room.take_falls() == []
        if arrivals := game.room.take_arrivals():
            return arrivals[0][1]
    pytest.fail("The character is still on its way")


@pytest.fixture
def pen(shape):
    """Walls around the origin, with a gap at z = 4 that the door fills."""
    sides = [shape("box", (0.3, 3, 8), (x, 0, 0)) for x in (-4, 4)]
    front = [shape("box", (3.5, 3, 0.3), (x, 0, 4)) for x in (-2.25, 2.25)]
    return *sides, *front, shape("box", (8, 3, 0.3), (0, 0, -4)), shape("box", (1, 3, 0.2), (0, 0, 4), name="door")


@pytest.mark.parametrize("kernels", [None, Kernels()], ids=["compiled", "interpreted"])
def test_a_character_goes_round_a_wall_by_nearly_the_shortest_way(rehearse, shape, kernels):
    game = rehearse(shape("box", (12, 3, 0.3), (0, 0, 5)), kernels=kernels)
    slot = send(game, (0, 0, 0), (0, 0, 10))
    assert arrive(game)
    assert game.room.tick < 1.35 * 30 * 16.3 / 4
    game.run(10)
    assert game.position(slot) == pytest.approx((0, 0, 10), abs=0.15)


def test_a_shut_door_ends_a_walk_beside_it_and_an_open_one_lets_it_through(rehearse, pen):
    game = rehearse(*pen)
    slot = send(game, (-2, 0, -2), (3, 0, 9))
    assert not arrive(game)
    assert game.position(slot) == pytest.approx((3, 0, 3.5), abs=0.5)
    game.change("door", glide=Glide(game.room.tick - 30, 1.0, turn=-100, pivot=(-0.5, 0, 4)))
    game.room.steer(slot, (3, 0, 9), True, 0)
    assert arrive(game)


def test_a_door_that_shuts_on_the_way_sends_it_round(rehearse, pen):
    game = rehearse(*pen[:4], pen[5])
    game.change("door", hidden=True)
    send(game, (0, 0, -2), (0, 0, 9))
    game.run(15)
    game.change("door", hidden=False)
    assert arrive(game)


def test_it_climbs_stairs_and_a_ramp_to_a_goal_right_above_it_and_hops_down(rehearse, shape):
    game = rehearse(
        shape("stairs", (2, 2, 4), (6, 0, 2), steps=7),
        shape("box", (8, 2, 2), (3, 0, 5)),
        shape("ramp", (2, 2, 4), (0, 2, 2), rotation=(0, 180, 0)),
        shape("box", (3, 0.2, 3), (0, 3.8, -1.5)),
    )
    slot = send(game, (0, 0, -2), (0, 4, -2))
    assert arrive(game)
    game.room.steer(slot, (0, 0, 8), True, 0)
    assert arrive(game)


def test_it_runs_along_a_crooked_plank_over_the_void_and_stops_at_its_end(rehearse, shape):
    planks = [((0.5, 0.2, 6.5), (0, -0.2, 3)), ((6.5, 0.2, 0.5), (3, -0.2, 6)), ((0.5, 0.2, 6.5), (6, -0.2, 3))]
    game = rehearse(*(shape("box", *plank) for plank in planks), floor=False, fall_limit=-1)
    slot = send(game, (0, 0, 0), (6, 0, -9), run=True)
    assert not arrive(game)
    assert game.position(slot) == pytest.approx((6, 0, 0), abs=0.5)


def test_a_follower_keeps_up_waits_at_a_shut_door_and_comes_in_when_it_opens(rehearse, pen):
    game = rehearse(*pen)
    game.room.teleport(0, (9, 0, -20), 0)
    slot = send(game, (9, 0, -25), 0, run=True, within=1)
    game.run(150, forward=127)
    assert dist(game.position(slot), game.position()) < 2.5
    game.room.teleport(0, (0, 0, 2), 0)
    game.room.take_arrivals()
    game.run(240)
    assert (dist(game.position(slot), (0, 0, 4.5)) < 0.7, game.room.take_arrivals()) == (True, [])
    game.change("door", hidden=True)
    assert arrive(game, 200)
    game.room.leave(0)
    assert game.room.take_arrivals() == [(slot, False)]


def test_however_many_search_in_vain_a_tick_does_only_so_much(rehearse, pen):
    walks, compiled = [], compiled_kernels()
    counted = compiled._replace(probe=lambda *arguments: walks.append(1) or compiled.probe(*arguments))
    game = rehearse(*pen, kernels=counted)
    for number in range(40):
        send(game, (9 + number, 0, 0), 0)
    game.run(10)
    assert 10 * 40 < len(walks) <= 10 * COMPILED.tick / COMPILED.walk


def test_a_slow_search_in_vain_is_dropped_when_the_leader_steps_into_the_open(rehearse, pen):
    compiled = compiled_kernels()
    laborious = compiled._replace(probe=lambda *arguments: (*compiled.probe(*arguments)[:4], COMPILED.tick))
    game = rehearse(*pen, kernels=laborious)
    send(game, (9, 0, 0), 0, within=1)
    game.run(90)
    assert game.room.take_arrivals() == []
    game.room.teleport(0, (9, 0, 5), 0)
    assert arrive(game, 120)
