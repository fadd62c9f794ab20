"""Collision as a changing set, and the geometry under it."""

from math import cos, sin, tau

import numpy as np
import pytest
from pytest import approx

from wayfare.server.wanderer import Wanderer
from wayfare.shared.content import place
from wayfare.shared.content.units import UnitRef
from wayfare.shared.movement.angles import cosine, sine
from wayfare.shared.movement.body import AIRTIME, body_at, tuning_of
from wayfare.shared.movement.character import step
from wayfare.shared.movement.colliders import Colliders
from wayfare.shared.movement.meshes import MeshPool
from wayfare.shared.movement.triangles import FAR, TRIANGLE_SIZE, drop_sphere, finish_triangle, spine_gap
from wayfare.shared.records import FormatError
from wayfare.shared.settings import Movement

SHARD = UnitRef("0" * 64, 1, 1)
MESHES = {
    SHARD.digest: place.CollisionMesh(np.array([(-2, 0, -2), (2, 0, -2), (0, 0, 3)], "f4"), np.array([(0, 1, 2)], "u4"))
}
NOTHING = place.Scenery.of(np.zeros(0, "u4"), np.zeros((0, 3, 4)), np.zeros((0, 4), "u1"))


def cell(ids, transforms):
    return place.Cell(
        [], [SHARD], NOTHING, place.ColliderArrays(np.array(ids, "u4"), np.zeros(len(ids), "u4"), transforms)
    )


def walk(colliders, ticks=300):
    body, tuning, hands, path = list(body_at((0, 3, 0), 0)), tuning_of(Movement()), Wanderer(3), []
    for tick in range(1, ticks):
        right, forward, yaw, _, buttons = hands.sample()
        step(colliders.solids, body, tuning, tick, right, forward, yaw, buttons)
        path.append(tuple(body))
    return path


def test_a_walk_is_the_same_whatever_order_cells_came_and_went_in():
    random = np.random.default_rng(5)
    rubble = np.eye(3, 4) + random.normal(0, 0.2, (1500, 3, 4))  # Sheared, scaled and tilted.
    rubble[:, ::2, 3] = random.uniform(-25, 25, (1500, 2))
    ids = random.permutation(1500) + 1
    cells = {key: cell(ids[key::3], rubble[key::3]) for key in range(3)}
    at_once, piecemeal = Colliders(MeshPool(MESHES)), Colliders(MeshPool(MESHES))
    at_once.update(cells)
    for change in ({2: cells[2], 7: cell([9000], np.eye(3, 4)[None])}, {0: cells[0], 7: None}, {1: cells[1]}):
        piecemeal.update(change)
    assert walk(at_once) == walk(piecemeal)
    assert min(body[1] for body in walk(at_once)) > -2


def test_with_nothing_solid_or_only_something_squashed_flat_a_body_falls():
    squashed = Colliders(MeshPool(MESHES))
    squashed.update({0: cell([1], np.diag([1.0, 1, 0, 0])[None, :3])})
    assert walk(Colliders(MeshPool(MESHES)), 40) == walk(squashed, 40)
    assert walk(squashed, 40)[-1][1] < -5


def test_two_colliders_cannot_share_an_id():
    with pytest.raises(FormatError, match="share an id"):
        Colliders(MeshPool(MESHES)).update({0: cell([4], np.eye(3, 4)[None]), 1: cell([4], np.eye(3, 4)[None])})


def test_sine_and_cosine_match_the_platforms_and_are_exact_at_no_turn():
    for turns in np.linspace(-3, 3, 1001).tolist():
        assert (sine(turns), cosine(turns)) == approx((sin(tau * turns), cos(tau * turns)), abs=3e-9)
    assert (sine(0.0), cosine(0.0)) == (0, 1)


def test_triangle_queries_agree_with_a_dense_sampling_of_the_triangle():
    random = np.random.default_rng(1)
    grid = np.linspace(0, 1, 120)
    weights = np.array([(1 - b - c, b, c) for b in grid for c in grid if b + c <= 1 + 1e-9])
    for _ in range(300):
        corners = random.uniform(-1, 1, (3, 3)).round(random.choice([0, 3]))  # Whole numbers make upright edges.
        near = [*corners.ravel().tolist(), *[0.0] * (TRIANGLE_SIZE - 9)]
        if not finish_triangle(near, 0):
            continue
        x, y, z = (weights @ corners).T
        gaps = np.sqrt((x - 0.1) ** 2 + (z - 0.2) ** 2 + (y - y.clip(-0.2, 0.3)) ** 2)
        assert spine_gap(near, 0, 0.1, 0.2, -0.2, 0.3, 0.6)[0] == approx(min(gaps.min(), 0.6), abs=0.02)
        room = 0.25 - (x - 0.1) ** 2 - (z - 0.2) ** 2
        height = drop_sphere(near, 0, 0.1, 0.2, 0.5)[0]
        if room.max() > 0.02:
            assert height == approx((y + np.sqrt(room.clip(0)))[room > 0].max(), abs=0.04)
        elif room.max() < -0.02:
            assert height == -FAR


def test_among_more_triangles_than_can_be_felt_the_floor_still_is():
    random = np.random.default_rng(0)
    leaves = np.sort(random.uniform(-0.4, 0.4, (20_000, 1, 1)), axis=0) * (1, 0, 0) + random.uniform(
        0, 0.01, (20_000, 3, 3)
    )
    bush = place.CollisionMesh(
        (leaves + np.array((0, 0.1, 0))).reshape(-1, 3).astype("f4"), np.arange(60_000, dtype="u4").reshape(-1, 3)
    )
    both = cell([1, 2], np.tile(np.eye(3, 4), (2, 1, 1)))
    both.meshes.append(UnitRef("1" * 64, 1, 1))
    both.colliders.meshes[0] = 1
    colliders, body = Colliders(MeshPool(MESHES | {"1" * 64: bush})), list(body_at((0, 0, 0), 0))
    colliders.update({0: both})
    step(colliders.solids, body, tuning_of(Movement()), 1, 0, 0, 0, 0)
    assert (0 <= body[1] < 0.12, body[AIRTIME]) == (True, 0)
