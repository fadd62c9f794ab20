"""Collision meshes are light, true to the drawing, and ordered as a tree."""

import numpy as np
import pytest

from wayfare.server.compiler.meshes.collision import TOLERANCE, make_collision
from wayfare.server.compiler.meshes.density import MAX_CUBE_TRIANGLES
from wayfare.server.compiler.meshes.geometry import area_vectors
from wayfare.server.compiler.meshes.proximity import are_near, tree_order
from wayfare.server.compiler.meshes.shapes import ball, box

from .releases import surfaces_at


def collide(corners):
    mesh = make_collision(corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3), TOLERANCE)
    return mesh, mesh and mesh.vertices[mesh.triangles].astype("f8")


def terrain(squares, height, diagonal=(0, 1, 2, 0, 2, 3)):
    """Ten metres square."""
    x, z = np.mgrid[:squares, :squares].reshape(2, -1, 1) + np.array([[0, 0, 1, 1], [0, 1, 1, 0]])[:, None, diagonal]
    x, z = x * 10 / squares, z * 10 / squares
    return np.stack([x, height(x, z), z], axis=-1).reshape(-1, 3, 3)


def test_corners_are_welded_and_repeated_or_flat_triangles_are_dropped():
    cube, in_line = box(1, 1, 1).corners, [[[0, 0, 0], [1, 1, 1], [2, 2, 2]]]
    mesh, _ = collide(np.concatenate([cube, cube[:, ::-1] + 1e-6, in_line]))
    assert (len(mesh.vertices), len(mesh.triangles)) == (8, 12)


def test_a_model_with_no_area_has_no_collision():
    assert collide(np.zeros((2, 3, 3)))[0] is None


@pytest.mark.parametrize("height", [lambda x, z: 0 * x, lambda x, z: 0.3 * np.sin(x / 2) * np.cos(z / 3)])
def test_needlessly_dense_ground_is_thinned_to_within_a_centimetre_with_no_holes(height):
    dense = terrain(100, height)
    _, thin = collide(dense)
    assert len(thin) < len(dense) / 5
    for x, z in np.random.default_rng(1).uniform(0, 10, (300, 2)):
        assert surfaces_at(thin, x, z)[0] == pytest.approx(height(x, z), abs=TOLERANCE)


def test_a_sheet_with_a_separately_divided_back_is_not_eaten():
    front, back = (terrain(30, lambda x, z: 0 * x, diagonal) for diagonal in ((0, 1, 2, 0, 2, 3), (1, 0, 3, 1, 3, 2)))
    _, corners = collide(np.concatenate([front, back]))
    assert np.linalg.norm(area_vectors(corners), axis=1).sum() / 2 >= 99.9
    assert all(len(surfaces_at(corners, x, z)) for x, z in np.random.default_rng(2).uniform(0, 10, (200, 2)))


@pytest.mark.parametrize("count", [1, 5, 64, 777])
def test_every_aligned_run_is_split_in_two_along_an_axis(count):
    centres = np.random.default_rng(count).normal(size=(count, 3))
    order = tree_order(centres)
    assert sorted(order) == list(range(count))
    for half in (4, 8, 16, 32, 64, 128, 256, 512):
        for start in range(0, count - half, 2 * half):
            first, second = centres[order[start : start + half]], centres[order[start + half : start + 2 * half]]
            assert (first.max(axis=0) <= second.min(axis=0)).any()


def test_nearness_is_measured_to_faces_edges_and_corners():
    points = np.array([[0, 1.09, 0], [0, 1.11, 0], [0.57, 1.07, 0], [0.58, 1.08, 0], [0.55, 1.05, 0.55], [0, 0.5, 0]])
    assert are_near(points, box(1, 1, 1).corners, 0.1).tolist() == [True, False, True, False, True, False]


def most_in_a_cubic_metre(corners):
    return np.unique(np.floor(corners.mean(axis=1)), axis=0, return_counts=True)[1].max()


def test_a_plant_of_thousands_of_leaves_is_light_to_walk_past_and_the_floor_under_it_is_untouched():
    random, floor = np.random.default_rng(3), terrain(2, lambda x, z: 0 * x)
    leaves = random.uniform(0.1, 0.9, (20_000, 1, 3)) + random.normal(0, 0.02, (20_000, 3, 3)) + (5, 0, 5)
    _, corners = collide(np.concatenate([floor, leaves]))
    assert most_in_a_cubic_metre(corners) <= MAX_CUBE_TRIANGLES
    assert are_near(leaves.mean(axis=1), corners, 0.35).all()
    assert {frozenset(map(tuple, each)) for each in floor} <= {frozenset(map(tuple, each)) for each in corners}


def test_a_finely_carved_railing_still_stops_a_player():
    beads = np.concatenate([ball(0.01, 8, 4).at(0.51, y, 0.51).corners for y in np.arange(0.01, 1, 0.02)])
    _, corners = collide(beads)
    assert len(corners) <= MAX_CUBE_TRIANGLES
    assert are_near(beads.mean(axis=1), corners, 0.1).all()
