"""The owner's side of the netcode, on good links and bad."""

from functools import partial
from itertools import pairwise
from math import dist, exp, hypot
from random import Random

import pytest
from pytest import approx

from wayfare.server.compiler import compile_world
from wayfare.server.stepper import Stepper
from wayfare.server.wanderer import Wanderer
from wayfare.shared.client.predictor import Predictor
from wayfare.shared.client.smoothing import SNAP_DISTANCE, Smoother
from wayfare.shared.settings import TICK_HZ, TICK_S, Movement, RoomSettings
from wayfare.shared.wire.conditioner import Faults


@pytest.fixture(scope="module")
def demo():
    return compile_world(None)


def glide_per_frame(player):
    """How far the correction offset moves in the 60 Hz frame after this tick."""
    smoother, time = player.character.smoother, player.client.time
    return dist(smoother.offset_at(time), smoother.offset_at(time + 1 / 60))


@pytest.mark.parametrize(
    "faults", [Faults(), Faults(0.2), Faults(0.2, jitter_s=0.05), Faults(0.2, jitter_s=0.05, stall_s=0.3)], ids=str
)
def test_running_and_jumping_about_the_demo_needs_no_correction(demo, trace, faults):
    stepper = Stepper(demo)
    ada = stepper.join(faults)
    ada.sample = Wanderer(seed=7).sample
    path = trace(stepper, 1800, lambda: (ada.position, ada.character.teleports))
    assert ada.character.corrections == 0
    assert sum(dist(a[0], b[0]) for a, b in pairwise(path) if a[1] == b[1]) > 150


def test_releasing_a_key_on_a_slow_link_overshoots_nothing(stepper, trace):
    ada = stepper.join(Faults(0.2))
    ada.hold(forward=1)
    stepper.run(30)
    ada.hold()
    after = trace(stepper, 60, lambda: ada.character.drawn_position(ada.client.time)[2])
    assert after == sorted(after)
    assert after[4] == after[-1]
    assert (ada.position, ada.character.corrections) == (ada.true_position, 0)


def test_a_key_moves_the_player_on_the_next_tick_however_slow_the_link(stepper):
    ada = stepper.join(Faults(0.4))
    ada.hold(forward=1)
    stepper.run(1)
    assert ada.position[2] > 0 == ada.true_position[2]


def test_a_tap_shorter_than_a_tick_still_counts(stepper, trace):
    ada = stepper.join()
    ada.hold(forward=1, jump=True)
    ada.hold()
    assert max(trace(stepper, 30, lambda: ada.true_position[1])) > 1
    assert ada.true_position[2] > 0.02


def test_a_tap_counts_while_another_direction_is_held(stepper):
    ada = stepper.join()
    for right in (0, 1, 0):
        ada.hold(forward=1, right=right)
    stepper.run(10)
    assert ada.true_position[0] < -0.02


@pytest.mark.parametrize("pause", [12, 30, 300])
def test_a_pause_of_the_server_leaves_no_stutter_behind(stepper, trace, pause):
    ada = stepper.join(Faults(0.05))
    ada.hold(forward=1)
    stepper.run(60)
    stepper.pause(pause)
    stepper.run(30)
    ticks = trace(stepper, 200, lambda: ada.character.tick)
    assert ticks == list(range(ticks[0], ticks[0] + 200))
    assert pause > 30 or ada.character.corrections == 0


def test_a_stall_longer_than_the_room_waits_is_corrected_gently(stepper, trace):
    ada = stepper.join(Faults(0.2, stall_s=0.9))
    ada.hold(forward=1)
    glides = trace(stepper, 280, lambda: glide_per_frame(ada))
    ada.hold()
    stepper.run(100)
    assert ada.character.corrections > 0
    assert 0 < max(glides) < 0.05
    assert (ada.position, ada.character.teleports) == (ada.true_position, 0)


def test_corrections_from_being_pushed_on_a_bad_link_glide_under_five_centimetres_a_frame(course, trace):
    stepper = course(room=RoomSettings(pushing=True))
    ada, bo = stepper.join(Faults(0.2, jitter_s=0.05, stall_s=0.3)), stepper.join()
    ada.hold(forward=1, run=True)
    glides = []
    for _ in range(20):
        x, y, z = ada.true_position
        bo.room.teleport(bo.connection.slot, (x + 0.1, y, z + 1), 0)
        glides += trace(stepper, 20, lambda: glide_per_frame(ada))
    assert ada.character.corrections >= 15
    assert 0.005 < max(glides) < 0.05


def test_the_lead_grows_with_jitter_and_covers_it(stepper, trace):
    calm, rough = stepper.join(Faults(0.1)), stepper.join(Faults(0.1, jitter_s=0.06))
    stepper.run(150)
    assert calm.client.session.clock.round_trip_s == approx(0.1)
    assert calm.client.session.clock.lead_s == approx(0.05, abs=0.01)
    assert rough.client.session.clock.lead_s > calm.client.session.clock.lead_s + 0.04
    rough.hold(forward=1)
    stepper.run(30)
    steps = [b - a for a, b in pairwise(trace(stepper, 300, lambda: rough.true_position[2]))]
    assert sum(step == approx(Movement().walk_speed * TICK_S) for step in steps) > 0.95 * len(steps)


def test_a_tab_hidden_for_five_minutes_keeps_its_seat_and_does_not_sprint(stepper, trace):
    ada, bo = stepper.join(Faults(0.05)), stepper.join()
    ada.hold(forward=1)
    stepper.run(30)
    ada.frozen = True
    stepper.run(5 * TICK_HZ)
    waiting = ada.backlog()
    stepper.run(5 * 60 * TICK_HZ)
    stopped_at = ada.true_position[2]
    assert len(bo.view.slots) == 1
    assert stopped_at < 5
    assert ada.backlog() == waiting
    ada.frozen = False
    path = trace(stepper, 60, lambda: ada.position[2])
    assert (ada.closed, ada.client.absences) == (None, 1)
    assert max(b - a for a, b in pairwise(path)) <= 2.01 * Movement().walk_speed * TICK_S
    assert stopped_at + 6 < path[-1] <= stopped_at + 8.1


def test_a_launch_is_never_snapped_however_far_it_has_gone(stepper, trace):
    ada = stepper.join(Faults(0.3))
    ada.room.launch(ada.connection.slot, (25, 12, 0))
    drawn = trace(stepper, 300, lambda: ada.character.drawn_position(ada.client.time))
    assert max(ada.character.take_errors()) > SNAP_DISTANCE
    assert ada.character.teleports == 0
    assert max(dist(a, b) for a, b in pairwise(drawn)) < 2.2 * hypot(25, 12) * TICK_S
    assert drawn[-1] == approx(ada.true_position, abs=0.05)


@pytest.mark.parametrize(("metres", "snaps"), [(SNAP_DISTANCE - 0.1, False), (SNAP_DISTANCE, True)])
def test_a_declared_move_snaps_only_from_the_threshold_on(stepper, trace, metres, snaps):
    ada = stepper.join(Faults(0.1))
    ada.room.teleport(ada.connection.slot, (metres, 0, 0), 0)
    drawn = trace(stepper, 20, lambda: ada.character.drawn_position(ada.client.time)[0])
    assert (max(b - a for a, b in pairwise(drawn)) > 0.2) == snaps
    assert ada.position[0] == metres


def test_new_movement_settings_rebuild_the_prediction_without_a_snap(stepper, trace):
    ada = stepper.join(Faults(0.2))
    ada.hold(forward=1)
    stepper.run(30)
    ada.room.set_movement(ada.connection.slot, Movement(walk_speed=9))
    drawn = trace(stepper, 90, lambda: ada.character.drawn_position(ada.client.time)[2])
    steps = [b - a for a, b in pairwise(drawn)]
    assert 0 < min(steps) <= max(steps) < 9 * TICK_S + 0.1
    assert steps[-1] == approx(9 * TICK_S, abs=1e-3)
    assert ada.character.corrections == 1  # The change itself, and none from stale settings afterwards.


def test_the_tape_is_trimmed_by_tick_so_a_held_key_keeps_its_lead():
    steps = []
    counter = Predictor(lambda total, given, tick: steps.append(tick) or total + given, tick=10, state=0)
    for _ in range(6):
        counter.advance(1)
    steps.clear()
    assert not counter.reconcile(12, 2)
    assert (counter.tick, counter.state, steps) == (16, 6, [])
    assert counter.reconcile(13, 100)
    assert (counter.tick, counter.state, steps) == (16, 103, [14, 15, 16])
    assert counter.reconcile(40, 7)
    assert (counter.tick, counter.state) == (40, 7)


@pytest.mark.parametrize(
    "frame_s", [lambda: 1 / 30, lambda: 1 / 60, lambda: 1 / 144, partial(Random(1).uniform, 0, 0.05)]
)
def test_a_correction_settles_along_one_curve_at_any_frame_rate(frame_s):
    smoother, time = Smoother(), 5.0
    smoother.absorb((0.54, 0, 0), time, declared=False)
    while time < 6:
        time += frame_s()
        assert smoother.offset_at(time)[0] == approx(0.54 * exp(-(time - 5) / 0.2))
