"""The camera among the same triangles that the worker would send it."""

from itertools import product
from math import dist, radians, tan

import numpy as np
import pytest
from pytest import approx

from wayfare.player.camera import Camera
from wayfare.player.obstacles import Obstacles
from wayfare.player.render.views import basis_along
from wayfare.player.timeline import DELIVERY_S, Timeline
from wayfare.shared.content.space import Motion
from wayfare.shared.presentation.messages import Focus, Presentation
from wayfare.shared.settings import TICK_S
from wayfare.shared.settings import View as Mode
from wayfare.worker.scene.camera_obstacles import CameraObstacles

OPEN_AIR = Obstacles(np.zeros((3, 3, 0), "f4"), (0, 0, 0))
ROW = 3


def near_plane(view, aspect):
    right, up, forward = map(np.array, basis_along(view.forward))
    half = view.near * tan(view.fov_y / 2)
    return [
        view.eye + view.near * forward + half * (x * aspect * right + y * up) for x, y in product((-1, 1), repeat=2)
    ]


@pytest.mark.parametrize(("mode", "armed"), [*((mode, False) for mode in Mode), (Mode.THIRD_PERSON, True)])
@pytest.mark.parametrize("aspect", [0.5, 16 / 9, 3.5])
def test_orbiting_in_a_corner_never_puts_the_near_plane_in_a_wall(course, shape, mode, armed, aspect):
    walls = shape("box", (1, 9, 20), (0.85, 0, 0)), shape("box", (20, 9, 1), (0, 0, 0.85))
    colliders = course(*walls, shape("box", (20, 1, 20), (0, 1.7, 0))).colliders_of("course")
    camera = Camera()
    camera.set_mode(mode)
    camera.aspect, camera.armed = aspect, armed
    obstacles = Obstacles(CameraObstacles(colliders).update((0, 1.7, 0), 1.7, camera.reach, 0), (0, 0, 0))
    corners, booms = [], []
    for yaw, pitch in product(range(0, 360, 11), range(-90, 91, 15)):
        camera.aim(radians(yaw), radians(pitch))
        view = camera.view((0, 0, 0), 1.7, ROW, obstacles, elapsed_s=10)
        corners += near_plane(view, aspect)
        booms.append(dist(view.eye, (0, 0.86 * 1.7, 0)))
    assert np.all(np.max(corners, axis=0) < (0.35, 1.7, 0.35))
    assert np.min(corners, axis=0)[1] > 0
    assert armed or mode is not Mode.THIRD_PERSON or max(booms) == approx(1.7 * camera.reach)


@pytest.mark.parametrize("count", [40, 4000])
def test_a_wandering_camera_among_clutter_gets_the_answers_of_one_that_remembers_nothing(count):
    random = np.random.default_rng(7)
    corners = random.uniform(-5, 5, (1, 3, count)) + random.normal(0, 0.4, (3, 3, count))
    obstacles, stopped = Obstacles(corners, (0, 0, 0)), 0
    for step in range(200):
        question = (step / 100, 0.0, 0.0), basis_along((np.sin(step / 25), 0.2, np.cos(step / 25)))[2], 4.0, 0.15
        free = Obstacles(corners, (0, 0, 0)).clearance(*question)
        assert obstacles.clearance(*question) == approx(free)
        stopped += free < 4
    assert stopped


def test_a_thin_pole_pulls_the_camera_in_at_once_and_lets_it_out_gently(course, shape):
    colliders = course(shape("box", (0.02, 9, 0.02), (0, 0, -2))).colliders_of("course")
    obstacles, camera = Obstacles(CameraObstacles(colliders).update((0, 1.7, 0), 1.7, 3, 0), (0, 0, 0)), Camera()

    def boom(yaw):
        camera.aim(radians(yaw), 0)
        return dist(camera.view((0, 0, 0), 1.7, ROW, obstacles, 1 / 60).eye, (0, 0.86 * 1.7, 0))

    assert (boom(30), boom(0)) == approx((4.25, 1.99 - 0.085 * 1.7), abs=0.01)
    assert boom(30) < boom(30) < 2.5


def test_walls_are_sent_again_only_when_the_player_or_a_door_has_moved(course, shape):
    ball = shape("sphere", (60, 60, 60), (0, -30, -33))  # Too many triangles to take whole.
    door = shape("box", (2, 3, 0.2), (0, 0, 3), motion=Motion(move=(2, 0, 0), travel=1, rest=1))
    surroundings = CameraObstacles(course(ball, door).colliders_of("course"))

    def clearances(x, tick):
        if (corners := surroundings.update((x, 1.7, 0), 1.7, 2.5, tick)) is None:
            return None
        return [round(Obstacles(corners, (0, 0, 0)).clearance((0, 1, 0), (0, 0, z), 4, 0.1), 1) for z in (1, -1)]

    seen = [clearances(x, tick) for x, tick in ((0, 0), (0.5, 3), (0.5, 61), (0.5, 63), (0.5, 66), (2, 67))]
    assert seen == [[2.8, 3.0], None, None, [4, 3.0], None, [4, 3.0]]


@pytest.mark.parametrize("mode", Mode)
def test_every_view_scales_with_the_avatar(mode):
    def view_of(height):
        camera = Camera()
        camera.set_mode(mode)
        return camera.view((0, 0, 0), height, ROW, OPEN_AIR, 1)

    small, large = view_of(0.5), view_of(5)
    assert (*large.eye, large.near) == approx([10 * value for value in (*small.eye, small.near)])
    assert large.hidden_row == (ROW if mode is Mode.FIRST_PERSON else -1)


def test_frames_fall_between_ticks_and_never_across_a_cut():
    timeline = Timeline()

    def tick(number, x, **more):
        timeline.take(Presentation(1, number * TICK_S, focus=Focus(ROW, (x, 0, 0), 1.7), **more))

    def x_at(ticks):
        return timeline.sample(timeline.focus, ticks * TICK_S + DELIVERY_S)[2][0]

    tick(1, 0.0)
    tick(2, 1.0)
    assert [x_at(2), x_at(2.25), x_at(3), x_at(9)] == approx([0, 0.25, 1, 1])
    tick(5, 4.0)  # Three ticks in one message, after a slow frame.
    assert x_at(5.5) == approx(3.5)
    tick(6, 50.0, cuts=np.array([ROW], "u4"))
    assert x_at(6) == 50
