"""Players arrive somewhere safe with no help from the creator."""

import math

import numpy as np
import pytest

from wayfare.server.compiler import Object, Primitive, compile_world, describe
from wayfare.server.compiler.meshes.shapes import Shape, box, combine
from wayfare.shared.content.space import Motion

from .gltf_files import TRIANGLE, GltfFile
from .releases import Opened, assert_safe, block, build


@pytest.fixture
def lone(tmp_path):
    """Compiles a shape as a lone model."""

    def compile_shape(shape):
        (tmp_path / "level.glb").write_bytes(GltfFile().show(shape.corners.reshape(-1, 3).astype("f4")).glb())
        opened = Opened(compile_world(tmp_path / "level.glb"))
        assert_safe(opened)
        return opened

    return compile_shape


def walls(inside, height, thickness):
    wall = box(inside + 2 * thickness, height, thickness).at(z=(inside + thickness) / 2)
    return combine(wall.at(turn=(0, yaw, 0)) for yaw in (0, 90, 180, 270))


def floor(side):
    return box(side, 1, side).at(y=-1)


def test_an_open_field_gets_64_spawns_apart_from_each_other(lone):
    feet = lone(floor(40)).feet
    distances = np.linalg.norm(feet[:, None] - feet, axis=2) + 99 * np.eye(len(feet))
    assert len(feet) == 64
    assert distances.min() > 2
    assert (feet[:, 1] == 0).all()


def test_players_arrive_inside_a_hall_and_not_on_its_larger_roof(lone):
    feet = lone(floor(22) + walls(20, 5, 1) + box(40, 1, 40).at(y=5)).feet
    assert (feet[:, 1] == 0).all()
    assert np.abs(feet).max() < 9.6


def test_players_arrive_in_a_courtyard_and_not_on_its_broad_walls(lone):
    assert (lone(floor(20) + walls(20, 6, 12)).feet[:, 1] == 0).all()


def test_nobody_arrives_in_a_pit_or_inside_a_solid(lone):
    ground = walls(6, 3, 12).at(y=-3) + floor(8).at(y=-3) + walls(30, 3, 1)
    feet = lone(ground + box(7, 4, 7).at(9, -0.5, 9)).feet
    assert (feet[:, 1] == 0).all()
    assert not (np.abs(feet[:, ::2] - 9) < 3.5).all(axis=1).any()


def test_nobody_arrives_under_a_low_roof_or_on_a_steep_slope(lone):
    feet = lone(floor(30) + box(15, 0.2, 30).at(7.5, 1.2) + box(10, 0.2, 30).at(-10, 3, turn=(0, 0, -60))).feet
    assert (feet[:, 0] < 0).all()
    assert (feet[:, 1] == 0).all()


def test_the_first_player_looks_along_a_corridor_with_room_for_the_camera_behind(lone):
    spawn = lone((floor(6) + walls(4, 4, 1)).at(scale=(7, 1, 1))).place.spawns[0]
    facing = math.sin(math.radians(spawn.yaw))
    assert abs(facing) > 0.9
    assert -10 < spawn.position[0] * facing < 0


def test_a_floor_whose_normals_point_down_is_still_a_floor(lone):
    opened = lone(Shape.of([(-9, 0, -9), (9, 0, 9), (-9, 0, 9), (-9, 0, -9), (9, 0, -9), (9, 0, 9)]))
    assert not opened.release.grounds
    assert len(opened.feet) == 64


def test_a_place_kilometres_wide_keeps_its_spawns_together_and_its_far_side_in_sight(lone):
    opened = lone(floor(3000))
    assert np.ptp(opened.feet, axis=0).max() < 150
    assert opened.place.environment.fog_distance > 3000


@pytest.mark.parametrize(
    "prop", [box(1, 1, 1), box(0.01, 0.01, 0.01), box(30, 60, 30), Shape.of(TRIANGLE), box(1, 1, 1).at(500, -40, 9)]
)
def test_a_prop_keeps_its_size_and_gets_a_ground_from_which_players_face_it(lone, prop):
    opened = lone(prop)
    low, high = prop.corners.min(axis=(0, 1)), prop.corners.max(axis=(0, 1))
    assert np.allclose(describe(opened.release).bounds, [low, high], rtol=0, atol=(high - low).max() / 2**15)
    assert "a ground was put under it" in opened.release.warnings[0]
    assert np.allclose(opened.feet[:, 1], low[1], atol=0.01)
    assert opened.place.fall_limit < low[1] - 5
    for spawn in opened.place.spawns:
        x, _, z = (low + high) / 2 - spawn.position
        assert 0.85 < math.cos(math.atan2(x, z) - math.radians(spawn.yaw)) < 0.95  # In view, but not behind the avatar.


def test_a_tiny_prop_is_pointed_out(lone):
    assert "only 0.01 m across" in lone(box(0.01, 0.01, 0.01)).release.warnings[1]


def test_stairs_join_two_floors_into_one_area():
    stairs = Object(shape=Primitive.STAIRS, size=(4, 3, 6), position=(0, 0, 7), steps=10)
    opened = Opened(build(block((20, 1, 20), (0, -1, 0)), stairs, block((20, 3, 20), (0, 0, 20))))
    assert {0, 3} <= set(opened.feet[:, 1])


def test_a_small_platform_that_a_creator_built_is_stood_on_as_it_is():
    opened = Opened(build(block((3, 1, 3), (0, 20, 0))))
    assert not opened.release.warnings
    assert (opened.feet[:, 1] == 21).all()


def test_nobody_arrives_in_the_path_of_a_moving_wall():
    wall = block((1, 3, 20), (0, 0, 0), motion=Motion(move=(9, 0, 0)))
    assert (Opened(build(block((20, 1, 20), (0, -1, 0)), wall)).feet[:, 0] < -0.8).all()
