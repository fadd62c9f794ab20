"""Collision that streams: in the kernel, in the room, and for clients with no browser."""

import gc
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.server.compiler import (
    Doorway,
    Layout,
    Object,
    Primitive,
    Spawn,
    Streaming,
    World,
    compile_description,
    compile_world,
)
from wayfare.server.headless_content import HeadlessContent
from wayfare.server.kernels import compiled_kernels
from wayfare.server.replay import replay_file
from wayfare.server.stepper import Stepper
from wayfare.shared.client.recording import RecordingClient
from wayfare.shared.movement import character
from wayfare.shared.movement.arenas import Arena
from wayfare.shared.movement.body import AIRTIME, FULL_STICK, PUSH_X, RUN, VX, VZ, Command, body_at, tuning_of
from wayfare.shared.records import pack
from wayfare.shared.room.collision import stores
from wayfare.shared.room.kernels import Kernels
from wayfare.shared.room.saves import SavedPlayer
from wayfare.shared.room.simulation.room import Room
from wayfare.shared.room.world import World as RoomWorld
from wayfare.shared.settings import Movement
from wayfare.shared.wire.conditioner import Faults
from wayfare.shared.wire.messages import encode_command
from wayfare.shared.wire.social import Say

from ..product import write_world
from ..terrain.worlds import DIGGING, hills

SLAB, SLABS = 32, 12
EDGE = SLAB * SLABS / 2
WALL_Z = 128.0  # On a border.
EVERYWHERE = (-EDGE, -10, -EDGE), (EDGE, 50, EDGE)


def layout(height=0.0):
    """Thin slabs over the void, each in its own cell with a pebble on it, and a thin wall across the north."""
    middles = [SLAB * (n + 0.5) - EDGE for n in range(SLABS)]
    spots = list(product(middles, middles))
    objects = [Object(shape=Primitive.BOX, size=(SLAB, 0.05, SLAB), position=(x, height - 0.05, z)) for x, z in spots]
    objects += [Object(shape=Primitive.RAMP, size=(2, 0.2, 1 + x % 7 + z % 5), position=(x, 0, z)) for x, z in spots]
    objects += [Object(shape=Primitive.BOX, size=(SLAB, 40, 0.05), position=(x, 0, WALL_Z)) for x in middles]
    return Layout(
        objects=tuple(objects),
        spawns=(Spawn((0, height, 0)),),
        fall_limit=-20,
        streaming=Streaming(cell_size=SLAB, load_radius=40),
    )


@pytest.fixture(scope="module")
def release():
    return compile_description(World(places={"main": layout()}))


class Post:
    """Brings each parcel some ticks after it is first asked for."""

    def __init__(self, release, ticks):
        self.units, self.ticks, self.now, self.due = release.units, ticks, 0, {}

    def __call__(self, parcel, urgent):
        return self.units if self.due.setdefault(parcel, self.now + self.ticks) <= self.now else None


class Game:
    def __init__(self, release, late=0, saved=None, kernels=None):
        self.post = Post(release, late)
        self.world = RoomWorld(release.digest, release.units, kernels or compiled_kernels(), fetch=self.post)
        self.room, self.stage = Room(self.world), self.world.places["main"]
        self.room.join("ada", self.stage, saved)
        self.lowest, self.northmost = 0.0, 0.0

    @property
    def position(self):
        return tuple(self.room.body(0)[:3].tolist())

    @property
    def held(self):
        return set(self.stage.stores[0].ready)

    def run(self, ticks, **command):
        for _ in range(ticks):
            self.post.now += 1
            self.room.submit(0, encode_command(self.room.tick + 1, Command(**command)))
            self.room.step()
            self.room.publish(8)
            self.lowest, self.northmost = min(self.lowest, self.position[1]), max(self.northmost, self.position[2])


def fill(copy, keys):
    assert copy.stores["main"][0].fetch(keys, stores.Effort(np.inf, urgent=True))
    return copy.places["main"][1]


def wander(colliders):
    body, tuning, trail = list(body_at((13, 0, 13), 0)), tuning_of(Movement()), []
    for tick in range(1, 300):
        character.step(colliders.solids, body, tuning, tick, 0, FULL_STICK, 8000 + 150 * tick, RUN)
        trail.append(tuple(body))
    return trail


def test_contacts_are_the_same_whatever_else_is_held_and_in_whatever_order_it_came(release):
    whole, part = HeadlessContent(release), HeadlessContent(release)
    source = whole.stores["main"][0].source
    trail = wander(fill(whole, source.keys_in(*EVERYWHERE)))
    assert trail == wander(fill(part, source.keys_in((-70, -5, -70), (70, 5, 70))[::-1]))
    assert min(body[1] for body in trail) > -0.01
    assert len({(body[0] // SLAB, body[2] // SLAB) for body in trail}) > 1


def test_a_fork_sees_its_parents_chunks_come_and_go_but_can_hide_one(release):
    copy = HeadlessContent(release)
    fork, keys = copy.places["main"][1].fork(), copy.stores["main"][0].source.keys_in((5, -1, 5), (6, 1, 6))

    def is_solid(colliders):
        struck = Kernels().cast(colliders.solids, (5.0, 1.0, 5.0, 0.0, -1.0, 0.0), 2.0, 0.0, 0)[4] != 0
        assert struck == (colliders.triangles_near((5, 0, 5), 1, 0, moving=False) is not None)
        return struck

    assert not is_solid(fork)
    parent = fill(copy, keys)
    assert is_solid(fork)
    for key in keys:
        fork.take(key, None)
    assert (is_solid(fork), is_solid(parent)) == (False, True)
    for key in keys:
        fork.drop(key)
    assert is_solid(fork)
    for key in keys:
        parent.drop(key)
    assert not is_solid(fork)
    assert not parent.pool.meshes


def test_an_arena_does_not_grow_over_a_long_run_and_lends_no_row_twice():
    class Owner:
        pass

    random, arena, owners, sizes = np.random.default_rng(0), Arena(np.zeros(0, "i4")), {}, []
    for turn in range(20_000):
        owner, count = Owner(), int(random.integers(1, 1000))
        start = arena.lend(owner, count)
        arena.rows[start : start + count] = turn
        owners[int(random.integers(100))] = owner, start, count, turn
        sizes.append(len(arena.rows))
    assert all((arena.rows[start : start + count] == turn).all() for _, start, count, turn in owners.values())
    assert sizes[-1] == sizes[2000] < 2.5 * 100 * 500


SPEEDS = st.floats(-character.MAX_SPEED, character.MAX_SPEED)
STICKS = st.integers(-FULL_STICK, FULL_STICK)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.tuples(SPEEDS, SPEEDS, SPEEDS) | st.just((0.0, 0.0, 0.0)),
    st.tuples(STICKS, STICKS, st.integers(0, 65535), st.integers(0, 7)),
    st.sampled_from([0.0, 9.0]),
    st.floats(-0.1, 0.1),
)
def test_a_step_touches_nothing_outside_its_bounds(release, velocity, command, airtime, push):
    solids, body, tuning = (
        HeadlessContent(release).places["main"][1].solids,
        list(body_at((0, 0, 0), 0)),
        tuning_of(Movement()),
    )
    body[VX : VZ + 1], body[AIRTIME], body[PUSH_X] = velocity, airtime, push
    low, high = character.step_bounds(solids, body, tuning, 1)
    with pytest.MonkeyPatch.context() as patch:
        boxes = []
        patch.setattr(character, "gather", lambda solids, tick, box: boxes.append(box) or (0, 0))
        character.step(solids, body, tuning, 1, *command)
    centre, half = np.reshape(boxes, (2, 3))
    assert (centre - half >= np.array(low) - 1e-9).all()
    assert (centre + half <= np.array(high) + 1e-9).all()


@pytest.mark.parametrize("late", [0, 4, 60])
def test_nobody_falls_or_passes_through_however_late_the_cells_come(release, late):
    game = Game(release, late)
    game.run(250 + 4 * late, forward=FULL_STICK, buttons=RUN)
    assert game.position[2] > SLAB
    game.room.teleport(0, (-96, 400, -96), 0)  # Over a corner, and high enough to reach the top speed.
    game.run(330 + 3 * late)
    assert game.position == pytest.approx((-96, 0, -96), abs=0.01)
    game.room.teleport(0, (150, 0, 20), 0)
    game.room.launch(0, (-30, 20, 100))
    game.run(120 + 6 * late)
    assert WALL_Z - 1 < game.northmost < WALL_Z
    assert (game.lowest, game.position[1]) == pytest.approx((0, 0), abs=0.21)
    assert game.room.take_falls() == []


def test_a_short_wait_for_a_cell_changes_nothing_in_the_end_compiled_or_not(release):
    games = Game(release), Game(release, late=3, kernels=Kernels())
    for game in games:
        game.run(20)
        game.room.teleport(0, (100, 2, -100), 0)
        game.run(40, forward=FULL_STICK, buttons=RUN)
    assert games[0].position == games[1].position


@pytest.mark.parametrize(("saved", "stands"), [((150, 0, -150), (150, 0, -150)), ((150, 30, -150), (0, 0, 0))])
@pytest.mark.parametrize("late", [0, 20])
def test_a_saved_position_is_tried_against_the_cells_around_it(release, saved, stands, late):
    game = Game(release, late, SavedPlayer("ada", "main", saved, 0))
    game.run(100)
    assert game.position == pytest.approx(stands, abs=0.01)


def test_rooms_share_what_is_around_their_bodies_and_let_go_of_the_rest(release, monkeypatch):
    monkeypatch.setattr(stores, "SPARE_BYTES", 10 * stores.KEY_BYTES)
    game = Game(release)
    game.run(5)
    other = Room(game.world)
    other.join("bo", game.stage, None)
    other.step()
    at_spawn = game.held
    for x, z in product(range(-160, 160, 40), repeat=2):
        game.room.teleport(0, (x, 0, z), 0)
        game.run(3)
        assert at_spawn <= game.held
        assert len(game.held) < 30
    del other
    gc.collect()
    for x in range(-160, 160, 40):
        game.room.teleport(0, (x, 0, -160), 0)
        game.run(3)
    assert not at_spawn & game.held


def test_pacing_over_a_border_loads_nothing_twice(release):
    game, turnovers = Game(release), []
    for _ in range(4):
        game.run(90, forward=FULL_STICK, buttons=RUN)
        game.run(90, forward=-FULL_STICK, buttons=RUN)
        turnovers.append(game.stage.colliders.turnover)
    assert turnovers[1] == turnovers[-1]


def test_a_ray_loads_what_it_crosses_up_to_what_it_strikes(release):
    game = Game(release)
    hit = game.room.raycast("main", (100, 1, -180), (0, 0, 1), np.inf)
    assert hit.point == pytest.approx((100, 1, WALL_Z), abs=0.03)
    assert game.room.raycast("main", (-170, 500, 170), (0, -1, 0), 1000).distance == pytest.approx(500)
    assert len(game.held) < 30


@pytest.mark.parametrize("late", [0, 30])
def test_a_character_finds_its_way_through_cells_that_nobody_has_been_in(release, late):
    game = Game(release, late)
    guard = game.room.add_character("main", (-150, 0, -150), 0, Movement(), 2**29)
    game.room.steer(guard, (-70, 0, -130), run=True)
    game.run(700)
    assert game.room.take_arrivals() == [(guard, True)]


def test_a_client_crosses_borders_with_no_correction_and_its_recording_replays(release, tmp_path):
    stepper = Stepper(release)
    ada = stepper.join(Faults(round_trip_s=0.15), kind=RecordingClient)
    ada.hold(forward=1, yaw=45, run=True)
    stepper.run(300)
    ada.loader.stalled = True
    stepper.run(20)
    ada.loader.stalled = False
    stepper.run(300)
    assert (ada.character.corrections, ada.client.gate.waits) == (0, 1)
    assert min(ada.true_position[0], ada.true_position[2]) > 2 * SLAB
    (path := tmp_path / "run").write_bytes(pack(ada.client.stop(release.digest)))
    assert replay_file(path, release).position == ada.position


def test_a_revision_keeps_a_far_player_where_they_stand(release):
    game = Game(release)
    game.room.teleport(0, (150, 0, -150), 0)
    game.run(5)
    revised = compile_description(World(places={"main": layout(height=0.1)}))
    game.post = Post(revised, 20)
    game.room.adopt(RoomWorld(revised.digest, revised.units, compiled_kernels(), fetch=game.post))
    game.run(90)
    assert game.position == pytest.approx((150, 0.1, -150), abs=0.01)


def test_terrain_is_crossed_and_dug_with_no_correction_and_the_recording_replays(tmp_path):
    (write_world(tmp_path, hills()) / "rules.py").write_text(DIGGING)
    stepper = Stepper(release := compile_world(tmp_path))
    ada = stepper.join(Faults(round_trip_s=0.15), kind=RecordingClient)
    stepper.run(30)
    ada.client.session.ask(Say("/dig 0 0 0 2"))
    stepper.run(60)
    assert ada.position == ada.true_position == pytest.approx((0, -2, 0), abs=0.2)
    ada.client.session.ask(Say("/fill"))
    stepper.run(30)
    ada.room.teleport(ada.connection.slot, (20, 30, 20), 0)
    ada.hold(forward=1, yaw=40, run=True)
    stepper.run(400)
    x, y, z = ada.true_position
    assert min(x, z) > 64
    assert y == pytest.approx(ada.room.ground_height("hills", x, z, np.inf), abs=0.5)
    assert ada.character.corrections == 0
    (path := tmp_path / "run").write_bytes(pack(ada.client.stop(release.digest)))
    assert replay_file(path, release).position == ada.position


def test_a_portal_leads_onto_cells_that_nobody_held():
    floor = Object(shape=Primitive.BOX, size=(20, 1, 20), position=(0, -1, 0))
    door = Doorway(to="main", position=(0, 0, 4), yaw=180)
    porch = Layout(objects=(floor,), spawns=(Spawn((0, 0, 0)),), portals=(door,))
    stepper = Stepper(compile_description(World(start="porch", places={"porch": porch, "main": layout()})))
    ada = stepper.join(Faults(round_trip_s=0.15))
    assert not stepper.world.places["main"].stores[0].ready
    ada.travels = True
    ada.hold(forward=1)
    stepper.run(150)
    assert (ada.character.member.place, ada.character.corrections) == ("main", 0)
    assert ada.true_position[1] == pytest.approx(0, abs=0.21)
