"""What a room tells rules of its things and bodies, with the compiled kernels and with those of a solo game."""

import random
from functools import partial

import numpy as np
import pytest
from msgspec.structs import replace

from wayfare.server.compiler import Motion, Movement, Object, RoomSettings
from wayfare.server.kernels import compiled_kernels
from wayfare.shared.content.things import Glide, Thing
from wayfare.shared.movement.body import ANCHOR, FIRST_ACTION, INTERACT, JUMP, Command, Y
from wayfare.shared.movement.poses import Poses, pose_at
from wayfare.shared.room.kernels import Kernels
from wayfare.shared.room.simulation.membership import MAX_CHARACTERS
from wayfare.shared.room.simulation.room import ButtonChange
from wayfare.shared.room.simulation.warming import warm
from wayfare.shared.room.world import World
from wayfare.shared.wire.messages import encode_command
from wayfare.shared.wire.snapshots import Tracks, read_header

near = partial(pytest.approx, abs=0.02)


@pytest.fixture(params=["compiled", "interpreted"])
def play(request, rehearse):
    return partial(rehearse, kernels=Kernels() if request.param == "interpreted" else None)


def trigger(name, size, position, **more):
    return Object(name=name, trigger=True, size=size, position=position, **more)


def at(x, y, z):
    return ((1.0, 0.0, 0.0, x), (0.0, 1.0, 0.0, y), (0.0, 0.0, 1.0, z))


def edges(game):
    names = {thing.id: name for name, thing in game.things.items()}
    return [(names[thing], began) for _, thing, _, began in game.room.take_touches()]


def peers(game, tracks):
    """Wakes slot 0, and returns whom its snapshot shows where."""
    game.room.wake(0)
    game.room.publish(32)
    tracks.read(bytes(dict(game.room.snapshots())[0]))
    return dict(zip(tracks.slots.tolist(), tracks.poses()[:, :3].tolist(), strict=True))


def test_a_crate_blocks_and_is_touched_until_it_is_hidden_and_only_in_its_own_room(play, shape):
    game = play(shape("box", (4, 2, 1), (0, 0, 3), name="crate"))
    game.run(40, forward=127)
    assert (game.position()[2], edges(game)) == (near(2.15), [("crate", True)])
    assert game.world.places["course"].colliders.triangles_near((0, 1, 3), 0.6, 0, moving=False) is None
    game.change("crate", hidden=True)
    game.run(30, forward=127)
    assert game.position()[2] > 5
    assert edges(game) == []


def test_a_thing_with_the_highest_id_glides_with_its_rider_whom_peers_see_on_it(play, shape):
    game = play(shape("box", (3, 0.3, 3), (5, 0, 0), name="raft"))
    game.room.remove_thing("course", game.things["raft"].id)
    raft, rider, tracks = game.change("raft", id=2**31 - 1), game.join((6, 0.3, 0)), Tracks()
    game.run(5)
    game.change("raft", glide=Glide(5, 1.0, move=(0, 2, 6), turn=90, pivot=(5, 0, 0), eased=False))
    game.run(45)
    assert (game.position(rider), game.room.body(rider)[ANCHOR]) == (near((5, 2.3, 5)), raft.id)
    assert (peers(game, tracks)[rider], tracks.anchors[rider]) == (near((6, 0.3, 0)), raft.id)
    game.room.step()
    game.room.remove_thing("course", raft.id)
    assert (peers(game, tracks)[rider], tracks.anchors[rider]) == (near((5, 2.3, 5)), 0)


def test_a_hatch_that_tilts_is_solid_where_it_will_end(play, shape):
    game = play(shape("box", (4, 3, 0.2), (0, 0, 3), name="hatch"))
    game.change("hatch", glide=Glide(0, 60.0, turn=90, pivot=(0, 0, 3), axis=(1.0, 0.0, 0.0)))
    game.run(36, forward=127)
    assert game.position()[1:] == pytest.approx((0.1, 4.7), abs=0.1)


def test_poses_follow_glides_about_any_axis_and_motions():
    things = [
        Thing(1, transform=at(0, 2, 0), glide=Glide(10, 2.0, move=(4, 0, 0), turn=90, axis=(1, 0, 0), eased=False)),
        Thing(2, transform=at(1, 2, 3)),
        Thing(3, transform=at(1, 0, 0), glide=Glide(10, 2.0, turn=90, axis=(0, -1, 0))),
        Thing(4, motion=Motion((0, 6, 0), travel=2, rest=0)),
    ]
    poses = Poses(things)
    assert poses.at(0)[:, :, 3] == near(np.array([(0, 2, 0), (1, 2, 3), (1, 0, 0), (0, 0, 0)]))
    assert poses.at(25)[0, :, 3] == near((1, 1.848, 0.765))
    assert poses.at(900)[:, :, 3] == near(np.array([(4, 0, 2), (1, 2, 3), (0, 0, 1), (0, 6, 0)]))
    assert poses.at(33.5) == pytest.approx(np.array([pose_at(thing, 33.5) for thing in things]))


def test_a_thin_trigger_is_not_missed_at_top_speed_nor_touched_by_a_teleport(play):
    game = play(trigger("line", (8, 8, 0.01), (0, 0, 5)))
    game.room.launch(0, (0, 3, 100))
    game.run(5)
    assert edges(game) == [("line", True), ("line", False)]
    game.room.teleport(0, (0, 0, 0), 0)
    game.run(2)
    assert edges(game) == []


def test_a_trigger_is_touched_by_its_turned_shape_wherever_its_glide_has_taken_it(play):
    game = play(trigger("beam", (0.1, 1, 20), (3, 0, 0), rotation=(0, 45, 0)))
    game.run(3)
    assert edges(game) == []
    game.change("beam", glide=Glide(3, 0.1, move=(-30, 0, 0), eased=False))
    game.run(6)
    assert edges(game) == [("beam", True), ("beam", False)]


def test_a_coin_that_comes_back_is_touched_again_and_one_that_is_not_sensed_never(play):
    game = play(trigger("coin", (1, 1, 1), (0, 0, 0)), trigger("idle", (1, 1, 1), (0, 0, 0)))
    coin = game.things["coin"]
    game.room.sense("course", game.things["idle"].id, False)
    game.run(3)
    game.room.remove_thing("course", coin.id)
    game.room.set_thing("course", coin)
    game.room.sense("course", coin.id, True)
    game.run(3)
    assert edges(game) == [("coin", True), ("coin", True)]


def test_things_that_come_move_and_go_at_random_are_found_just_where_they_are(play):
    game, dice, spots = play(trigger("ball", (0.01, 0.01, 0.01), (90, 0, 90))), random.Random(1), {}
    for _ in range(600):
        number, spot = 100 + dice.randrange(60), (dice.uniform(-9, 9), 0, dice.uniform(-9, 9))
        if dice.random() < 0.3:
            game.room.remove_thing("course", number)
            spots.pop(number, None)
        else:
            small = tuple((*row[:3], to) for row, to in zip(game.things["ball"].transform, spot, strict=True))
            game.room.set_thing("course", replace(game.things["ball"], id=number, transform=small))
            spots[number] = np.hypot(spot[0], spot[2])
        if dice.random() < 0.5:
            found = set(game.room.near("course", (0, 0, 0), 6)[1])
            assert {n for n in spots if spots[n] < 6} <= found <= {n for n in spots if spots[n] < 6.01}


def test_two_bodies_touch_once_a_pair(play):
    game = play()
    other = game.room.add_character("course", (0, 0, 2), 0, Movement(), 77)
    game.room.sense_players(True)
    game.run(40, forward=127)
    assert game.room.take_touches() == [(0, 0, other, True), (0, 0, other, False)]


def test_presses_of_late_commands_that_are_stepped_together_all_count(play):
    room = play().room
    room.step()
    for tick, buttons in ((1, INTERACT | JUMP), (2, FIRST_ACTION << 11)):
        room.submit(0, encode_command(tick, Command(yaw=16384, pitch=-8192, buttons=buttons)))
    room.step()
    last = FIRST_ACTION << 11
    assert room.take_presses() == [
        ButtonChange(0, INTERACT, 0, 0.25, -0.125),
        ButtonChange(0, last, INTERACT, 0.25, -0.125),
    ]
    assert (room.held(0), room.aim(0), room.take_presses()) == (last, (0.25, -0.125), [])


def test_a_body_is_offered_what_it_faces_and_nothing_far_or_behind_a_wall(play, shape):
    levers = {"ahead": (0, 0, 1.4), "behind": (0, 0, -1.1), "walled": (1.1, 0, 0), "far": (-3, 0, 0)}
    game = play(
        shape("box", (0.1, 3, 1.5), (0.6, 0, 0)),
        *(shape("box", (0.2, 1, 0.2), spot, name=name, prompt="Pull") for name, spot in levers.items()),
    )
    for name in ("ahead", "behind"):
        assert game.room.offered(0) == game.things[name].id
        game.change(name, prompt="")
    assert game.room.offered(0) == 0
    game.room.set_thing("course", Thing(77, character=True, prompt="Talk"))
    game.room.add_character("course", (-1, 0, 0), 0, Movement(), 77)
    assert game.room.offered(0) == 77


def test_a_ray_passes_triggers_and_strikes_bodies_then_bounds_then_meshes_then_scenery(play, shape):
    game = play(
        trigger("zone", (2, 2, 1), (0, 0, 1.5)),
        shape("box", (2, 2, 2), (0, 0, 6), name="ghost", collider="none"),
        shape("ramp", (2, 2, 2), (0, 0, 10), name="ramp"),
        shape("box", (4, 4, 2), (0, 0, 15)),
    )
    other, cast = game.join((0, 0, 3)), partial(game.room.raycast, "course", (0, 1, 0), (0, 0, 5), 50)
    ghost, ramp = game.things["ghost"].id, game.things["ramp"].id
    assert cast() == (near(2.65), near((0, 1, 2.65)), near((0, 0, -1)), 0, other, False)
    assert cast(other) == (near(5), near((0, 1, 5)), near((0, 0, -1)), ghost, -1, False)
    assert cast(other, ghost) == (near(10), near((0, 1, 10)), near((0, 0.707, -0.707)), ramp, -1, False)
    game.change("ramp", glide=Glide(-99, 1.0, move=(9, 0, 0)))
    assert cast(other, ghost) == (near(14), near((0, 1, 14)), near((0, 0, -1)), 0, -1, False)
    assert game.room.raycast("course", (9, 9, 10), (0, -1, 0), 50)[::3] == (near(8), ramp)
    assert game.room.raycast("course", (0, 9, 3), (0, -1, 0), 50)[::4] == (near(7.3), other)
    assert game.room.raycast("course", (0, 9, 3), (0, -1, 0), 7) is None
    assert game.room.near("course", (0, 1, 4.5), 4.2) == ([other, 0], [ghost, game.things["zone"].id])


def test_a_teleport_after_the_step_is_in_that_ticks_snapshots_and_a_fall_returns_to_the_checkpoint(play):
    game = play()
    other = game.join()
    game.run(1)
    game.room.move(other, "course", (0, -29.99, 5), 0)
    game.room.set_checkpoint(other, ((7, 0, 7), 0.5))
    assert peers(game, Tracks())[other] == near((0, -29.99, 5))
    game.run(2)
    assert (game.room.take_falls(), game.position(other)) == ([other], near((7, 0, 7)))


def test_a_frozen_body_ignores_its_commands_and_has_no_backlog_afterwards(play):
    game = play()
    game.room.freeze(0, True)
    game.run(100, forward=127, buttons=INTERACT)
    assert (game.position(), game.room.take_presses()) == (near((0, 0, 0)), [])
    game.room.freeze(0, False)
    game.run(1, forward=127)
    assert 0 < game.position()[2] < 0.1
    assert read_header(dict(game.room.snapshots())[0])[1].tick == game.room.tick


def test_a_revision_keeps_bodies_but_those_that_it_buries(play, build, shape):
    game = play()
    in_wall, in_block, in_air = game.join((10, 0, 0)), game.join((20, 0, 0)), game.join((30, 9, 0))
    game.room.add_character("course", (5, 0, 5), 0, Movement(), 77)
    game.run(1)
    walls = shape("box", (0.2, 3, 9), (10, 0, 0), name="wall"), shape("box", (6, 6, 6), (20, 0, 0))
    release = build(*walls, movement=Movement(walk_speed=1))
    game.room.adopt(World(release.digest, release.units, game.world.kernels, release.script))
    game.furnish()
    game.run(1)
    assert [abs(game.position(slot)[0]) < 3 for slot in (in_wall, in_block, in_air)] == [True, True, False]
    assert [member.movement.walk_speed for member in game.room.members.values()] == [1] * 4


def test_characters_have_a_limit_and_take_no_players_seat(rehearse):
    room = (game := rehearse(room=RoomSettings(max_players=2))).room
    slots = [room.add_character("course", (0, 0, 0), 0, Movement(), 1 + n) for n in range(MAX_CHARACTERS + 1)]
    game.run(1)
    assert ([slot is None for slot in slots[-2:]], room.full) == ([False, True], False)
    assert (list(dict(room.snapshots())), len(room.take_moved())) == ([0], 1)
    game.join()
    assert room.full


def test_a_lazy_world_reads_a_place_only_when_somebody_is_in_it(build, rehearse):
    release = build()
    units = {release.digest: release.units[release.digest]}
    world = World(release.digest, units, Kernels(), lazy=True)
    room = type(rehearse().room)(world)
    room.set_thing("course", Thing(5))
    guard = room.add_character("course", (0, 3, 0), 0, world.manifest.movement, 5)
    room.step()
    room.publish(8)
    assert room.slots_near("course", (0, 3, 0), 1) == [guard]
    units.update(release.units)
    room.join("", world.places["course"], None)
    room.step()
    assert room.body(guard)[Y] < 3


def test_warming_compiles_every_kernel_for_just_what_rooms_pass_it(build):
    release = build()
    warm(World(release.digest, release.units, compiled_kernels()))
    assert {len(kernel.signatures) for kernel in compiled_kernels()[1:]} == {1}
