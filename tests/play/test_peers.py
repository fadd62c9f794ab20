"""What each player is told of the others, and how it is shown."""

from itertools import pairwise
from math import dist

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from wayfare.server.compiler import Layout, World, compile_description
from wayfare.server.stepper import Stepper
from wayfare.server.wanderer import Wanderer
from wayfare.shared.movement.body import FACING
from wayfare.shared.movement.character import IDLE, RISING, RUNNING
from wayfare.shared.records import FormatError
from wayfare.shared.room.kernels import Kernels
from wayfare.shared.room.kernels.bodies import STANCE
from wayfare.shared.room.kernels.replication import FINE_PEERS, INTEREST_TICKS
from wayfare.shared.room.saves import SavedPlayer
from wayfare.shared.room.shedding import MOST_PEERS, WINDOW_TICKS, Shedder
from wayfare.shared.room.simulation.room import Room
from wayfare.shared.settings import TICK_S, Movement, RoomSettings
from wayfare.shared.wire.conditioner import Faults
from wayfare.shared.wire.messages import encode_command
from wayfare.shared.wire.snapshots import Tracks, read_header

GRID = 1 / 128
STRIDE = Movement().walk_speed * TICK_S


def crowd(stepper, count):
    """A room of wanderers with no clients, and a function that runs one tick and returns slot 0's snapshot."""
    room, stage = Room(stepper.world), stepper.world.places["course"]
    hands = {room.join(str(number), stage, None): Wanderer(number) for number in range(count)}

    def tick(most_peers=MOST_PEERS):
        for slot in room.members:
            room.submit(slot, encode_command(room.tick + 1, hands[slot].sample()))
        room.step()
        room.publish(most_peers)
        return bytes(dict(room.snapshots())[0])

    return room, tick


@pytest.mark.parametrize("theirs", [Faults(), Faults(0.2, jitter_s=0.05, stall_s=0.3)], ids=str)
@pytest.mark.parametrize("faults", [Faults(), Faults(0.2, jitter_s=0.05)], ids=str)
def test_a_peer_moves_smoothly_whoever_has_the_bad_link(stepper, trace, faults, theirs):
    ada, bo = stepper.join(theirs), stepper.join(faults)
    ada.hold(forward=1)
    stepper.run(120)
    seen = dict(trace(stepper, 300, lambda: (bo.client.time, bo.view.poses[0, 2])))
    speeds = [(b[1] - a[1]) / (b[0] - a[0]) * TICK_S for a, b in pairwise(seen.items())]
    assert speeds == approx([STRIDE] * len(speeds), rel=0.15)
    assert theirs or 0 < ada.true_position[2] - bo.view.poses[0, 2] < STRIDE * (
        3 + (faults.round_trip_s + 0.1) / TICK_S
    )


def test_a_peer_is_seen_to_stand_run_and_jump(stepper):
    ada, bo = stepper.join(), stepper.join()
    stances = []
    for controls in ({}, {"forward": 1, "run": True}, {"jump": True}):
        ada.hold(**controls)
        stepper.run(8)
        stances += bo.view.stances.tolist()
    assert stances == [IDLE, RUNNING, RISING]


@pytest.mark.parametrize("cap", [0, 0.1, 0.2])
def test_in_a_stall_a_peer_goes_on_only_as_far_as_the_contract_allows_and_then_catches_up(course, trace, cap):
    stepper = course(room=RoomSettings(max_extrapolation=cap))
    ada, bo = stepper.join(), stepper.join(Faults(stall_s=0.45, stall_every_s=10))
    ada.hold(forward=1)
    stepper.run(30)
    seen = trace(stepper, 500, lambda: (bo.view.poses[0, 2], bo.client.peers.tracks.poses()[0, 2]))
    assert max(shown - heard for shown, heard in seen) == approx(cap * Movement().walk_speed, rel=GRID / STRIDE)
    assert max(abs(b[0] - a[0]) for a, b in pairwise(seen)) < 3.2 * STRIDE
    assert ada.true_position[2] - seen[-1][0] < 4 * STRIDE


def test_every_peer_in_a_crowd_is_within_three_centimetres_on_every_tick_for_two_bytes(stepper):
    room, tick = crowd(stepper, 256)
    tracks, sizes = Tracks(), []
    for number in range(200):
        if number == 120:
            room.teleport(5, (3, 9, 3), 0)
            room.leave(6)
            room.leave(7)
            room.join("newcomer", stepper.world.places["course"], None)
        snapshot = tick()
        tracks.read(snapshot)
        sizes.append(len(snapshot))
        truth = np.array([room.body(slot) for slot in tracks.slots])
        errors = np.linalg.norm(tracks.poses()[:, :3] - truth[:, :3], axis=1)
        assert tracks.slots.tolist() == sorted(room.members)[1:]
        assert errors.max() < 0.03
        assert (errors < 0.007).sum() >= FINE_PEERS - 2
        assert np.abs((tracks.poses()[:, 3] - truth[:, FACING] + 0.5) % 1 - 0.5).max() <= 1 / 128
        assert tracks.stances[tracks.slots].tolist() == room._columns.status[tracks.slots, STANCE].tolist()
        assert number == 0 or tracks.cut.tolist() == ([5, 6] if number == 120 else [])
    assert np.mean(sizes[30:]) < 2 * 256


def test_the_interpreted_room_writes_the_same_bytes_as_the_compiled_one(build, shape):
    release = build(shape("stairs", (9, 2, 4), (0, 0, 4), steps=8), room=RoomSettings(max_players=64, pushing=True))
    (_, compiled), (_, interpreted) = (crowd(Stepper(release, kernels), 40) for kernels in (None, Kernels()))
    assert [compiled() for _ in range(40)] == [interpreted() for _ in range(40)]


def test_only_peers_within_the_radius_are_sent_and_none_flickers_on_its_edge(course, trace):
    stepper = course(room=RoomSettings(interest_radius=20))
    ada, bo = stepper.join(), stepper.join()

    def in_view_at(metres):
        bo.room.body(bo.connection.slot)[:3] = (metres, 0, 0)
        stepper.run(INTEREST_TICKS + 3)
        return len(ada.view.slots) == 1

    assert [in_view_at(metres) for metres in (30, 21, 19, 21, 19, 21, 30)] == [
        False,
        False,
        True,
        True,
        True,
        True,
        False,
    ]


def test_players_in_different_places_do_not_see_each_other(shape):
    layout = Layout(objects=(shape("box", (30, 1, 30), (0, -1, 0)),))
    stepper = Stepper(compile_description(World(places={"hall": layout, "cellar": layout})))
    room, stages = Room(stepper.world), stepper.world.places
    for name, place in (("ada", "hall"), ("bo", "cellar"), ("cy", "hall")):
        room.join(name, stages[place], SavedPlayer(name, place, (0, 0, 0), 0))
    room.step()
    room.publish(MOST_PEERS)
    seen = {}
    for slot, snapshot in room.snapshots():
        (tracks := Tracks()).read(bytes(snapshot))
        seen[slot] = tracks.slots.tolist()
    assert seen == {0: [2], 1: [], 2: [0]}


def test_under_overload_the_farthest_peers_are_shed_and_come_back_afterwards(stepper):
    room, tick = crowd(stepper, 200)
    shedder, tracks = Shedder(), Tracks()

    def run(windows, busy):
        for _ in range(windows * WINDOW_TICKS):
            shedder.observe(busy)
            tracks.read(tick(shedder.most_peers))
        return set(tracks.slots.tolist())

    assert len(run(8, busy=0.5)) == 199
    kept = run(5, busy=1.2)
    by_distance = sorted(range(1, 200), key=lambda slot: dist(room.body(slot)[:3], room.body(0)[:3]))
    assert len(kept) == FINE_PEERS
    assert kept.isdisjoint(by_distance[-80:])
    assert len(run(14, busy=0.3)) > 190


@pytest.fixture(scope="module")
def stream(course):
    _, tick = crowd(course(), 40)
    return [tick() for _ in range(20)]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.data())
def test_a_damaged_snapshot_is_read_or_refused_and_nothing_else(stream, data):
    tracks, index = Tracks(), data.draw(st.integers(0, len(stream) - 1))
    for snapshot in stream[:index]:
        tracks.read(snapshot)
    damaged = bytearray(stream[index])
    damaged[data.draw(st.integers(1, len(damaged) - 1))] ^= data.draw(st.integers(1, 255))
    damaged = bytes(damaged[: data.draw(st.sampled_from([None, -1, 7, 3]))])
    try:
        read_header(damaged)
        tracks.read(damaged)
    except FormatError:
        return
    assert tracks.poses().shape == (len(tracks.slots), 4)
