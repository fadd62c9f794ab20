"""The room's part in a travel, and who is seen through a portal."""

from math import dist

import numpy as np
import pytest
from msgspec.structs import replace
from pytest import approx

from wayfare.server.compiler import Doorway, Layout, Object, Primitive, World, compile_description
from wayfare.server.stepper import Stepper
from wayfare.shared.client.peers import BEYOND, HERE
from wayfare.shared.client.recording import RecordingClient, replay
from wayfare.shared.content.place import Spawn
from wayfare.shared.content.space import Motion
from wayfare.shared.portals import touches, turn_through
from wayfare.shared.settings import Movement
from wayfare.shared.wire.conditioner import Faults

SLOW = Faults(round_trip_s=0.2)
CAVE = (5000, 40, 0)  # Where its floor is, so that the yard's collision would hold nobody up there.


def near_cave(x, y, z):
    return CAVE[0] + x, CAVE[1] + y, CAVE[2] + z


@pytest.fixture(scope="module")
def release():
    def floor(x, y, z):
        return Object(shape=Primitive.BOX, size=(80, 1, 80), position=(x, y - 1, z))

    ferry = Object(shape=Primitive.BOX, size=(4, 0.2, 4), position=near_cave(8, 0, 0), motion=Motion(move=(0, 0, 9)))
    yard = Layout(
        objects=(floor(0, 0, 0),),
        spawns=(Spawn((0, 0, 0)),),
        portals=(Doorway(to="cave", position=(0, 0, 6), yaw=180, size=(8, 3)),),
    )
    cave = Layout(
        objects=(floor(*CAVE), ferry),
        spawns=(Spawn(near_cave(20, 0, 20)),),
        portals=(Doorway(to="yard", position=CAVE, yaw=90),),
    )
    return compile_description(World(places={"yard": yard, "cave": cave}))


@pytest.fixture
def stepper(release):
    return Stepper(release)


def walk_up_to_the_portal(stepper, player, yaw=0):
    portal = stepper.world.places[player.client.session.place].portals[0]
    player.hold(forward=1, yaw=yaw)
    for _ in range(200):
        stepper.run(1)
        if touches(portal, player.position, player.character.member.movement):
            player.hold()
            return portal
    raise AssertionError(f"No portal at {player.position}")


def go_through(stepper, player, yaw=0):
    portal = walk_up_to_the_portal(stepper, player, yaw)
    player.client.session.travel(0)
    stepper.run(20)
    return portal


def test_a_traveller_on_a_slow_link_arrives_and_walks_on_with_no_correction(stepper):
    ada = stepper.join(SLOW)
    portal = go_through(stepper, ada)
    assert (ada.client.session.place, ada.client.session.travelling) == ("cave", False)
    assert ada.position == ada.true_position == approx(portal.arrival.position, abs=0.01)
    assert ada.character.drawn_position(stepper.now) == ada.position
    go_through(stepper, ada, yaw=270)
    assert (ada.client.session.place, ada.character.corrections) == ("yard", 0)


def test_going_in_from_either_side_comes_out_facing_away_from_the_exit(stepper):
    portal = stepper.world.places["yard"].portals[0]
    assert (0 + 360 * turn_through(portal, (0, 0, 5))) % 360 == approx(90)
    assert (180 + 360 * turn_through(portal, (0, 0, 7))) % 360 == approx(90)


def alone_with(portal, *objects, **settings):
    floor = Object(shape=Primitive.BOX, size=(60, 1, 60), position=(0, -1, 0))
    yard = Layout(objects=(floor, *objects), spawns=(Spawn((0, 0, 0)),), portals=(portal,))
    cave = replace(yard, portals=(replace(portal, to="yard"),))
    return Stepper(compile_description(World(places={"yard": yard, "cave": cave}, **settings)))


@pytest.mark.parametrize("height", [0.2, 20])
def test_the_smallest_and_the_largest_avatar_can_travel(height):
    movement = Movement(height=height, radius=height / 4, step_height=height / 4)
    stepper = alone_with(Doorway(to="cave", position=(0, 0, 0.55 * height + 0.1)), movement=movement)
    ada = stepper.join()
    go_through(stepper, ada)
    assert ada.client.session.place == "cave"


def test_a_portal_on_a_thin_wall_is_not_touched_from_behind_it():
    wall = Object(shape=Primitive.BOX, size=(9, 4, 0.1), position=(0, 0, 3))
    stepper = alone_with(Doorway(to="cave", position=(0, 0, 3.05)), wall)
    with pytest.raises(AssertionError, match="No portal"):
        walk_up_to_the_portal(stepper, stepper.join())


def test_nobody_of_a_crowd_is_seated_against_a_portal_near_the_spawn():
    stepper = alone_with(Doorway(to="cave", position=(0, 0, 2), size=(6, 3)))
    depths = {stepper.join().position[2] for _ in range(7)}
    assert (len(depths) > 1, max(depths) < 1.25) == (True, True)


def test_a_portal_is_a_wall_until_the_room_is_asked(stepper):
    ada = stepper.join()
    ada.hold(forward=1, run=True)
    stepper.run(90)
    assert (ada.client.session.place, 5 < ada.true_position[2] < 6) == ("yard", True)


@pytest.mark.parametrize("portal", [0, 7])
def test_the_room_refuses_a_portal_that_is_far_away_or_not_there_and_the_player_can_try_again(stepper, portal):
    ada = stepper.join(SLOW)
    before = ada.position
    ada.client.session.travel(portal)
    stepper.run(20)
    assert (ada.client.session.travelling, ada.client.session.place, ada.position) == (False, "yard", before)
    go_through(stepper, ada)
    assert ada.client.session.place == "cave"


def test_a_traveller_who_drops_out_comes_back_in_the_new_place(stepper):
    ada = stepper.join()
    go_through(stepper, ada)
    ada.leave()
    again = stepper.join(credential=ada.credential)
    assert (again.client.session.place, again.position) == ("cave", ada.position)


def test_whoever_takes_the_seat_of_one_who_asked_to_travel_is_left_alone(stepper):
    stepper.join()
    ada = stepper.join()
    ada.room.travel(ada.connection.slot, 0, ada.room.tick + 60)
    ada.leave()
    bo = stepper.join()
    walk_up_to_the_portal(stepper, bo)
    stepper.run(10)
    assert (bo.connection.slot, bo.client.session.place) == (ada.connection.slot, "yard")


def test_a_friend_who_went_through_is_seen_only_while_the_portal_is_watched(stepper):
    ada, bo = stepper.join(), stepper.join(SLOW)
    stepper.run(20)
    assert bo.client.peers.sides[bo.view.slots].tolist() == [HERE]
    go_through(stepper, ada)
    assert not len(bo.view.slots)
    assert not len(ada.view.slots)
    bo.client.watch(0, "cave")
    stepper.run(30)
    assert bo.client.peers.sides[bo.view.slots].tolist() == [BEYOND]
    assert dist(bo.view.poses[0, :3], ada.position) < 0.02
    bo.client.watch(None, None)
    stepper.run(2)
    assert not len(bo.view.slots)
    stepper.run(30)
    assert not len(bo.client.peers.tracks.slots)


def test_a_watched_traveller_is_never_shown_on_the_wrong_side(stepper):
    ada, bo = stepper.join(), stepper.join(SLOW)
    bo.client.watch(0, "cave")
    walk_up_to_the_portal(stepper, ada)
    ada.client.session.travel(0)
    seen = set()
    for _ in range(30):
        stepper.run(1)
        view = bo.client.view()
        seen.add((int(bo.client.peers.sides[view.slots[0]]), bool(view.poses[0, 0] > 1000)))
    assert seen == {(HERE, False), (BEYOND, True)}


def test_a_rider_beyond_a_portal_is_seen_on_that_places_platform(stepper):
    ada, bo = stepper.join(), stepper.join()
    go_through(stepper, ada)
    bo.client.watch(0, "cave")
    ferry = stepper.colliders_of("cave").shifts_at
    ada.room.teleport(ada.connection.slot, near_cave(8, 0.3, ferry(ada.room.tick)[0, 2, 3]), 0)
    stepper.run(30)
    depths = []
    for _ in range(120):
        stepper.run(1)
        depths.append(bo.view.poses[0, 2])
        assert depths[-1] == approx(ferry(bo.character.tick)[0, 2, 3], abs=1)
    assert max(depths) - min(depths) > 4


def test_a_recording_replays_across_a_travel(stepper):
    ada = stepper.join(SLOW, kind=RecordingClient)
    go_through(stepper, ada)
    ada.hold(forward=1, yaw=30)
    stepper.run(30)
    recording = ada.client.stop(stepper.world.digest)
    replayed = replay(recording, stepper.colliders_of, stepper.world.manifest.room)
    assert (replayed.session.place, replayed.stop(stepper.world.digest).hash) == ("cave", recording.hash)


def test_places_hold_the_meshes_that_they_share_once(stepper):
    yard, cave = (stage.colliders.solids for stage in stepper.world.places.values())
    assert np.shares_memory(yard.vertices, cave.vertices)
