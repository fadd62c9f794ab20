"""The view through a window: its eye, its near plane and its rectangle."""

import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.player.render import View
from wayfare.player.render.views import basis_along, perspective
from wayfare.player.render.window_view import SILL, scissor_of, view_through
from wayfare.shared.content.place import Spawn
from wayfare.shared.presentation.messages import Doorway

from .pictures import project
from .scenes import at

WIDTH, HEIGHT = 160, 90
metres, degrees = st.integers(-4000, 4000).map(lambda mm: mm / 1000 + 0.0005), st.integers(-360, 360)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.tuples(metres, metres, metres), st.tuples(metres, metres, metres), degrees, degrees)
def test_each_point_of_a_doorway_falls_on_the_same_pixel_as_that_of_its_exit(offset, forward, yaw, exit_yaw):
    doorway, exit = Doorway(0, Spawn((9e4, 5.0, 0.0), yaw), (2.0, 3.0), (1, 1, 1)), Spawn((7.0, 0.0, -9e4), exit_yaw)
    here, there = (at(*each.position, yaw=math.radians(each.yaw)) for each in (doorway.base, exit))
    view = View(tuple(here @ (*offset, 1)), forward, 1.2, 0.01)
    camera = perspective(basis_along(forward), view.fov_y, WIDTH / HEIGHT, view.near)
    sight = view_through(doorway, exit, view, WIDTH, HEIGHT)
    for x in np.linspace(-1, 1, 5):
        for y in np.linspace(0, 3, 5):
            point = here @ (x, y, 0, 1) - view.eye
            if point @ forward <= 0 or np.abs(pixel := project(camera, point)[:2]).max() > 1:
                continue
            far_side = there @ (-x if offset[2] > 0 else x, y, 0, 1) - sight.eye
            assert np.allclose(project(sight.clip, far_side)[:2], pixel, atol=1e-5)
            depths = [project(sight.clip, far_side * (1 + past / abs(offset[2])))[2] for past in (0, 2 * SILL, 9, 1e5)]
            assert depths[0] > 1 > depths[1] > depths[2] > depths[3] > 0
            left, top, width, height = scissor_of(sight.bounds, WIDTH, HEIGHT)
            assert 0 <= left <= (1 + pixel[0]) / 2 * WIDTH <= left + width <= WIDTH
            assert 0 <= top <= (1 - pixel[1]) / 2 * HEIGHT <= top + height <= HEIGHT


def test_a_window_takes_only_its_own_pixels_and_clouds_over_far_away():
    doorway = Doorway(0, Spawn((0.0, -1.0, 0.0)), (2.0, 2.0), (1, 1, 1))

    def sight(distance):
        view = View((0.0, 0.0, distance), (0.0, 0.0, -1.0), 2 * math.atan(0.5), 0.1)
        return view_through(doorway, doorway.base, view, WIDTH, HEIGHT)

    assert scissor_of(sight(12).bounds, WIDTH, HEIGHT) == (70, 35, 20, 20)
    assert sight(80).clarity == 1 > sight(120).clarity > 0
    assert sight(170) is sight(-5) is None
