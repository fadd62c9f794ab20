"""Meshes are quantized finely enough, and their coarser levels meet their neighbours and own up to their error."""

import numpy as np
import pytest

from wayfare.server.compiler import Object, compile_world
from wayfare.server.compiler.meshes.proximity import are_near
from wayfare.server.compiler.meshes.surface import make_surface
from wayfare.server.compiler.models.asset import rigid_asset
from wayfare.server.compiler.models.encoding import MAX_ERROR_M
from wayfare.shared.content.material import Material
from wayfare.shared.content.model import Detail, Model

from .gltf_files import TRIANGLE, hill_file, hills
from .releases import YARD, Opened, build, corners_of, open_alone, write_world


def compiled(*surfaces):
    return Opened(build(Object(model="model"), assets={"model": rigid_asset("model", *surfaces)}))


def levels_of(opened, geometry=0):
    """Its meshes, coarse to fine."""
    ref = opened.cells[0].models[0]
    finer = [opened.load(detail.unit, Detail).meshes[geometry:][:1] for detail in ref.details]
    return [opened.load(ref.unit, Model).geometries[geometry].mesh, *(each[0] for each in finer if any(each))]


def open_edges(mesh):
    """Each edge that only one triangle has, as a set of two points."""
    corners = mesh.positions.decode()[mesh.indices].tolist()
    edges = set()
    for a, b, c in corners:
        for ends in ((a, b), (b, c), (c, a)):
            edges ^= {frozenset(map(tuple, ends))}
    return edges


@pytest.fixture(scope="module")
def hill(tmp_path_factory):
    return open_alone(tmp_path_factory.mktemp("hill"), hill_file(64))


def test_a_small_model_has_one_level(tmp_path):
    assert open_alone(tmp_path, hill_file(20)).cells[0].models[0].details == ()


def test_levels_grow_finer_up_to_every_triangle_of_the_file(hill):
    levels, ref = levels_of(hill), hill.cells[0].models[0]
    counts, errors = [len(mesh.indices) for mesh in levels], [mesh.error for mesh in levels]
    assert len(levels) >= 3
    assert counts[0] < counts[-1] / 10
    assert (counts, counts[-1]) == (sorted(counts), 2 * 64 * 64)
    assert (errors, errors[-1]) == (sorted(set(errors), reverse=True), 0)
    assert [detail.mends for detail in ref.details] == errors[:-1]


def test_no_level_strays_further_than_it_says(hill):
    *coarse, full = levels_of(hill)
    for mesh in coarse:
        corners = mesh.positions.decode()[mesh.indices].astype("f8")
        assert are_near(full.positions.decode(), corners, mesh.error * 1.001).all()
        assert not are_near(full.positions.decode(), corners, mesh.error / 10).all()


def test_every_level_has_the_same_border_so_that_tiles_meet(hill):
    first, *others = map(open_edges, levels_of(hill))
    assert len(first) == 4 * 64
    assert all(edges == first for edges in others)


def test_materials_of_one_mesh_meet_exactly_though_they_differ_in_size():
    shared = np.float32([0.123456, 0.7654321, 0.3333333])
    large, small = (make_surface(TRIANGLE * size + shared, np.array([[0, 1, 2]]), Material()) for size in (30, -0.01))
    one, other = corners_of(compiled(large, small).model())
    assert np.array_equal(one[0], other[0])


def test_no_triangle_of_a_coarse_level_spans_two_islands_of_its_texture():
    positions, normals, uvs, triangles = hills(48)
    is_east = np.repeat(positions[triangles][:, :, 0].mean(axis=1) > 1, 3)
    corners = triangles.ravel()
    islands = uvs[corners] / 100 + np.where(is_east, np.float32(0.02), 0)[:, None].astype("f4")
    surface = make_surface(
        positions[corners], np.arange(len(corners)).reshape(-1, 3), Material(), normals[corners], islands
    )
    coarsest = levels_of(compiled(surface))[0]
    sides = coarsest.uvs.decode()[coarsest.indices][:, :, 0] > 0.015
    assert len(sides) < len(triangles) / 4
    assert (sides.all(axis=1) | ~sides.any(axis=1)).all()


def test_a_wide_level_is_split_into_patches_that_stay_near_the_ground_that_is_walked_on(tmp_path):
    opened = open_alone(tmp_path, hill_file(100, width=300))
    model = opened.model()
    assert len(model.surfaces) == len(model.parts) == 3
    assert len(corners_of(model)) == 2 * 100 * 100
    assert 0 < opened.cells[0].models[0].details[0].mends <= 2 * MAX_ERROR_M
    heights = np.unique(hills(100, width=300)[0][:, 1])
    drawn = np.unique(corners_of(model)[:, :, 1])
    assert np.abs(drawn[:, None] - heights).min(axis=1).max() < 0.001


def test_a_variant_shares_its_models_details_but_one_small_part_leaves_them_behind(tmp_path):
    file = hill_file(40)
    file.add("nodes", name="flag", mesh=file.mesh())
    keys = ("", 'hide = ["flag"]', "move.flag.position = [0, 1, 0]", 'only = ["flag"]')
    text = YARD + "".join(f'[[places.yard.objects]]\nmodel = "hill.glb"\n{key}\n' for key in keys)
    _, whole, hidden, moved, flag = Opened(compile_world(write_world(tmp_path, text, hill=file))).cells[0].models
    assert whole.details == hidden.details == moved.details != ()
    assert flag.details == ()
