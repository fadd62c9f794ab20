"""A client predicts against the things that rules change, and its presses all count."""

from itertools import pairwise
from math import dist

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from wayfare.server.compiler import compile_world
from wayfare.server.stepper import Stepper
from wayfare.shared.client.latch import MAX_WAITING_PRESSES, Latch
from wayfare.shared.client.recording import Recording, RecordingClient, replay
from wayfare.shared.movement.body import FIRST_ACTION, INTERACT, Command
from wayfare.shared.records import pack, unpack
from wayfare.shared.wire.conditioner import Faults

SLOW = Faults(round_trip_s=0.2)
WORLD = """
[kinds.crate]
shape = "box"
size = [2, 1, 2]

[places.yard]
spawns = [{ position = [0, 0, 0] }]
objects = [
    { shape = "box", size = [80, 1, 80], position = [0, -1, 0] },
    { shape = "box", size = [4, 3, 0.2], position = [0, 0, 3], name = "gate", prompt = "Open" },
    { shape = "box", size = [6, 0.2, 6], position = [20, 0, 0], name = "raft" },
    { character = true, position = [-10, 0, 0], name = "smith", prompt = "Talk" },
]
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("yard")
    (folder / "world.toml").write_text(WORLD)
    (folder / "rules.py").write_text("from wayfare import Rules\nrules = Rules()\n")
    return compile_world(folder)


@pytest.fixture
def stepper(release):
    return Stepper(release)


def room_of(stepper):
    """As rules have it."""
    return stepper.lobby.hosted_rooms[1].game.view


def test_a_gate_that_opens_under_a_prediction_is_replayed_at_once_and_needs_no_correction(stepper, trace):
    ada = stepper.join(SLOW)
    ada.hold(forward=1)
    stepper.run(60)
    assert ada.position[2] < 3
    assert ada.client.offer().prompt == "Open"
    room_of(stepper).entity("gate").hidden = True
    drawn = trace(stepper, 40, lambda: ada.character.drawn_position(ada.client.time))
    ada.hold()
    stepper.run(20)
    assert ada.position[2] > 5
    assert (ada.character.corrections, ada.position, ada.client.offer()) == (0, ada.true_position, None)
    assert max(dist(*pair) for pair in pairwise(drawn)) < 0.3


def test_a_latecomer_and_another_room_each_have_their_own_things(stepper):
    stepper.join()
    room_of(stepper).entity("gate").remove()
    bo, cy = stepper.join(SLOW), stepper.join(SLOW, room=2)
    for player in (bo, cy):
        player.hold(forward=1)
        room = stepper.lobby.hosted_rooms[player.connection.number].game.view
        room.players[-1].teleport((0, 0, 0))
    stepper.run(60)
    assert bo.position[2] > 4 and cy.position[2] < 3
    assert bo.character.corrections == cy.character.corrections == 0


def test_a_rider_of_a_gliding_thing_needs_no_correction_and_is_seen_to_stay_on_it(stepper, trace):
    ada, bo = stepper.join(SLOW), stepper.join(SLOW)
    room = room_of(stepper)
    room.players[0].teleport((20, 0.2, 0))
    stepper.run(30)

    def apart():
        raft = next(thing for thing in bo.client.here.things.values() if thing.glide)
        ahead = bo.character.colliders.shifts_at(bo.character.tick)[0, :, 3]
        seen = bo.view.poses[bo.view.slots.tolist().index(ada.connection.slot), :3]
        return dist(seen, ahead + [row[3] for row in raft.transform])

    for goal in ((20, 2, 12), (12, 0, 0)):
        room.entity("raft").move_to(goal, 3)
        stepper.run(15)
        assert trace(stepper, 70, apart) == approx([0.2] * 70, abs=0.1)
        stepper.run(30)
        assert ada.position == approx((goal[0], goal[1] + 0.2, goal[2]), abs=0.01)
    assert (ada.character.corrections, ada.position) == (0, ada.true_position)


def test_a_spawned_crate_bears_a_player_once_its_kind_has_loaded_and_that_replays(stepper, release):
    ada, kinds = stepper.join(SLOW, kind=RecordingClient), stepper.copy_of(release.digest).kinds
    ada.client.set_kinds({})
    room = room_of(stepper)
    room.spawn("crate", (0, 0, -6))
    room.players[0].teleport((0, 1.5, -6))
    stepper.run(60)
    assert (unloaded := ada.character.corrections) > 0
    ada.client.set_kinds(kinds)
    assert ada.position[1] == approx(1, abs=0.01)
    ada.hold(jump=True)
    stepper.run(60)
    assert (ada.character.corrections, ada.position) == (unloaded, ada.true_position)
    recording = unpack(pack(ada.client.stop(release.digest)), Recording)
    replayed = replay(recording, stepper.colliders_of, release.manifest.room, kinds)
    assert replayed.stop(release.digest).hash == recording.hash


def test_a_character_is_offered_where_it_has_walked_to(stepper):
    ada = stepper.join()
    assert ada.client.offer() is None
    room_of(stepper).entity("smith").walk_to((-1, 0, 0))
    stepper.run(150)
    assert ada.client.offer().prompt == "Talk"


@settings(derandomize=True, max_examples=60)
@given(
    st.lists(
        st.none() | st.sampled_from([0, INTERACT, FIRST_ACTION, INTERACT | FIRST_ACTION]),
        max_size=2 * MAX_WAITING_PRESSES,
    )
)
def test_each_press_is_one_rising_edge_however_it_falls_between_ticks(events):
    latch, samples = Latch(), []
    for buttons in [*events, *[None] * 2 * MAX_WAITING_PRESSES]:
        if buttons is None:
            samples.append(latch.sample().buttons)
        else:
            latch.set(Command(buttons=buttons))
    held = [0, *(buttons for buttons in events if buttons is not None)]
    for bit in (INTERACT, FIRST_ACTION):
        made, heard = (sum(bool(b & ~a & bit) for a, b in pairwise(each)) for each in (held, [0, *samples]))
        assert heard == made
    assert samples[-1] == held[-1]
