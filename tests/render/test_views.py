"""The camera's and the sun's matrices, and the resolution."""

import math

import numpy as np
import pytest

from wayfare.player.render.quality import HIGH, SOFTWARE
from wayfare.player.render.views import Cascades, basis_along, orthographic, perspective

from .pictures import project

SUN = basis_along((-0.4, -0.7, -0.5))


@pytest.mark.parametrize("direction", [(0, 0, -2), (3, -1, 2), (0, 1, 0), (0, -5, 0)])
def test_a_basis_is_orthonormal_and_level_even_straight_up_or_down(direction):
    right, up, forward = basis = np.array(basis_along(direction))
    assert basis @ basis.T == pytest.approx(np.eye(3))
    assert np.cross(right, up) == pytest.approx(-forward)
    assert right[1] == 0 <= up[1]


def test_the_field_of_view_fills_the_picture_and_depth_falls_from_one():
    matrix = perspective(basis_along((0, 0, -1)), math.pi / 2, aspect=2.0, near=0.5)
    assert project(matrix, (1.0, 0.5, -0.5)) == pytest.approx((1, 1, 1))
    assert project(matrix, (0, 0, -5000)) == pytest.approx((0, 0, 1e-4))


def test_a_point_stays_at_one_spot_of_its_shadow_texel_however_the_camera_moves():
    point, random = np.array([10_000.3, 2.0, -9_000.7]), np.random.default_rng(1)
    spots = []
    for _ in range(20):
        eye, forward = point + random.normal(size=3), basis_along(random.normal(size=3))[2]
        clips = [
            project(orthographic(SUN, cascade, 0.5), point - eye)
            for cascade in Cascades(HIGH).fit(SUN, eye, eye, forward)[0]
        ]
        spots.append(np.array(clips)[:, :2] * HIGH.shadow_size / 2 % 1)
    assert np.ptp(spots, axis=0).max() < 1e-6


def test_the_cascades_reach_from_the_eye_to_the_shadow_distance():
    forward = SUN[0]  # Across the light, which is the hardest way.
    first, *_, last = (
        orthographic(SUN, cascade, 0.5) for cascade in Cascades(HIGH).fit(SUN, (0, 0, 0), (0, 0, 0), forward)[0]
    )
    assert np.abs(project(first, (0, 0, 0))).max() < 0.8
    assert project(last, np.multiply(forward, HIGH.shadow_distance))[0] == pytest.approx(1, abs=0.002)


def test_the_resolution_is_the_screens_own_within_the_budget_and_the_gpus_limit():
    assert HIGH.resolution(1440, 900, 2.0, 8192) == (2880, 1800)
    assert SOFTWARE.resolution(1280, 720, 2.0, 8192) == (640, 360)
    assert HIGH.resolution(16_384, 100, 1.0, 8192) == (8192, 50)
    assert HIGH.resolution(0, 0, 1.0, 8192) == (1, 1)
