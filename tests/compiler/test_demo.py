"""The demo and the default traveller."""

import numpy as np
import pytest
from msgspec.structs import replace

from wayfare.server.compiler import compile_world, describe

from .releases import Opened, assert_safe, corners_of


@pytest.fixture(scope="module")
def demo():
    return Opened(compile_world(None))


def test_the_demo_is_light_enough_for_a_software_gpu_and_a_slow_line(demo):
    report = describe(demo.release)
    assert report.triangles < 40_000
    assert report.download_bytes < 400_000
    assert not report.warnings


def test_the_demo_has_64_safe_spawns_that_do_not_overlap(demo):
    assert_safe(demo)
    distances = np.linalg.norm(demo.feet[:, None] - demo.feet, axis=2)
    assert len(demo.feet) == 64
    assert np.sort(distances, axis=1)[:, 1].min() > 1


def test_the_traveller_is_a_few_light_parts_standing_on_the_origin(demo):
    corners = corners_of(demo.avatar)
    assert len(corners) < 1500
    assert len(demo.avatar.parts) <= 11
    assert (corners[..., 1].min(), corners[..., 1].max()) == pytest.approx((0, 1.7), abs=1e-5)
    assert {geometry.material.tinted for geometry in demo.avatar.geometries} == {True, False}


def test_the_travellers_clips_move_and_loop_and_keep_its_boots_above_ground(demo):
    assert [clip.name for clip in demo.avatar.clips] == ["idle", "walk", "run", "jump", "fall"]
    for clip in demo.avatar.clips:
        assert np.array_equal(clip.frames[0], clip.frames[-1])
        assert np.ptp(clip.frames, axis=0).max() > 0.05
        assert min(corners_of(replace(demo.avatar, rest=frame))[..., 1].min() for frame in clip.frames) > -1e-5
