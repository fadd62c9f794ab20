"""Everything that the demo shows can be reached by a player with the default movement."""

import math

import numpy as np
import pytest

from wayfare.server.compiler import compile_world
from wayfare.server.compiler.meshes.affine import apply, placement
from wayfare.server.demo import make_demo
from wayfare.server.demo.models.landmarks import GALLERY_HEIGHT, TERRACE_HEIGHT
from wayfare.server.demo.places.isles import COTTAGE, COTTAGE_YAW, ISLANDS, LIGHTHOUSE, TERRACE
from wayfare.server.kernels import compiled_kernels
from wayfare.server.stepper import Stepper
from wayfare.shared.settings import TICK_HZ

WORLD, _ = make_demo()
PATIENCE_TICKS = 20 * TICK_HZ


@pytest.fixture(scope="session", autouse=True)
def kernels():
    """From the user's cache, before this folder's tests are given an empty one."""
    compiled_kernels()


class Tourist:
    def __init__(self, release):
        self.stepper = Stepper(release)
        self.player = self.stepper.join()

    def go(self, *stops, run=True, jump=False):
        for x, z in stops:
            for _ in range(PATIENCE_TICKS):
                dx, dz = x - self.player.position[0], z - self.player.position[2]
                if math.hypot(dx, dz) < 0.4:
                    break
                self.player.hold(forward=1, yaw=math.degrees(math.atan2(dx, dz)), run=run, jump=jump)
                self.stepper.run(1)
            else:
                pytest.fail(f"stuck at {self.player.position} on the way to {x, z}")
        self.player.hold()

    def travel(self, to):
        """Walks straight at the portal that leads there, and goes through."""
        session = self.player.client.session
        portals = self.stepper.world.places[session.place].portals
        number = [portal.to for portal in portals].index(to)
        x, _, z = np.subtract(portals[number].base.position, self.player.position)
        self.player.hold(forward=1, yaw=math.degrees(math.atan2(x, z)))
        self.stepper.run(round((math.hypot(x, z) / WORLD.movement.walk_speed + 0.5) * TICK_HZ))
        self.player.hold()
        session.travel(number)
        self.stepper.run(TICK_HZ)
        assert session.place == to
        assert self.player.position == pytest.approx(portals[number].arrival.position, abs=0.05)

    def wait_for(self, motion, far):
        """Stands until a ride has just come to rest at its near or far end."""
        cycle = 2 * (motion.rest + motion.travel)
        self.stepper.run(round((far * cycle / 2 - self.stepper.now) % cycle * TICK_HZ))


@pytest.fixture(scope="module")
def release():
    return compile_world(None)


@pytest.fixture
def ada(release):
    """She has come down the stair from the terrace, to the plaza."""
    ada = Tourist(release)
    ada.go((TERRACE[0], 14), (TERRACE[0], 4))
    return ada


def placed(model):
    return [item for item in WORLD.places["isles"].objects if item.model == model]


def test_the_stair_leads_back_up_to_the_terrace(ada):
    assert ada.player.position[1] < 0.1
    ada.go(TERRACE[::2], run=False)
    assert ada.player.position[1] == pytest.approx(TERRACE_HEIGHT, abs=0.01)


def test_a_bridge_and_a_winding_stair_lead_to_the_top_of_the_lighthouse(ada):
    ada.go((5, -4), (-3, -6), (-5, -10.8), (-20.5, -44.3), (-27.5, -49.5))
    angles = np.radians(np.arange(-30, 480, 20))
    ada.go(*zip(LIGHTHOUSE[0] + 3.8 * np.sin(angles), LIGHTHOUSE[2] + 3.8 * np.cos(angles), strict=True), run=False)
    assert ada.player.position[1] == pytest.approx(GALLERY_HEIGHT, abs=0.01)


def test_the_arches_lead_to_a_lift_up_to_the_summit(ada):
    (lift,) = placed("lift")
    ada.go((5, -3), (0, -9), (0, -48), (7.5, -53))
    ada.wait_for(lift.motion, far=False)
    ada.go(lift.position[::2], run=False)
    ada.wait_for(lift.motion, far=True)
    ada.go((16, -55.5), run=False)
    assert ada.player.position[1] == pytest.approx(ISLANDS["summit"].centre[1], abs=0.1)


def test_the_ferry_crosses_to_the_orchard(ada):
    (ferry,) = placed("ferry")
    ada.go((5, -5), (21.2, -21.2))
    ada.wait_for(ferry.motion, far=False)
    ada.go(ferry.position[::2], run=False)
    ada.wait_for(ferry.motion, far=True)
    ada.go((36, -36), run=False)
    assert ada.player.position[1] == pytest.approx(0, abs=0.1)


def test_the_stepping_stones_can_be_jumped_without_running(ada):
    ada.go((0, 5), (-2.9, 2.6), (-6, 0), (-28.5, -2), run=False)
    for x, y, z in [*(stone.position for stone in placed("stepping stone")), (-40.4, 4.4, -24.3)]:
        ada.go((x, z), run=False, jump=True)
        ada.stepper.run(TICK_HZ // 2)
        assert ada.player.position[1] == pytest.approx(y, abs=0.2)


def test_the_first_portal_is_ahead_of_the_spawn_and_a_few_seconds_away(ada):
    ada.travel("temple")
    spawn, (portal,) = WORLD.places["isles"].spawns[0], WORLD.places["isles"].portals
    x, _, z = np.subtract(portal.position, spawn.position)
    assert abs(math.degrees(math.atan2(x, z)) % 360 - spawn.yaw) < 45
    assert ada.stepper.now < 8


def test_every_portal_is_reached_on_foot_on_the_way_to_the_caverns_heart_and_back(ada):
    ada.travel("temple")
    ada.go((4, 23), (4, 2), (0, 0), (0, -19))
    ada.travel("cavern")
    ada.go((0, 0), run=False)
    assert ada.player.position[1] == pytest.approx(0.5, abs=0.01)
    ada.go((8, 8), (8, 20), (0, 24))  # The lake can be waded out of.
    ada.travel("temple")
    ada.go((0, 0), (-4, 2), (-4, 23), (0, 26))
    ada.travel("isles")
    ada.go((TERRACE[0], 5.5), TERRACE[::2])
    assert ada.player.position[1] == pytest.approx(TERRACE_HEIGHT, abs=0.01)


def test_the_cottage_can_be_entered_while_its_door_is_open(ada):
    porch = apply(placement(COTTAGE, (0, COTTAGE_YAW, 0)), np.array([0, 0, 5]))
    ada.go((6, 0), (10, -1), porch[::2])
    ada.wait_for(placed("door")[0].motion, far=True)
    ada.go(COTTAGE[::2], run=False)
    assert math.dist(ada.player.position, COTTAGE) < 0.5
