"""One huge glTF file is cut into cells that meet exactly and hold all of it."""

import numpy as np
import pytest

from wayfare.server.compiler import compile_world, describe
from wayfare.server.compiler.meshes.geometry import area_vectors, distinct_rows, place_copies
from wayfare.server.compiler.models import chunks
from wayfare.server.compiler.report.measures import open_model
from wayfare.server.compiler.report.text import format_report

from .big_worlds import Cut
from .gltf_files import TRIANGLE, GltfFile
from .releases import Opened, assert_safe, corners_of, write_world

LEVEL = '[[places.yard.objects]]\nmodel = "level.glb"\n'
STREAMING = "[places.yard.streaming]\ncell_size = 32\n"
QUAD = np.array([[0, 0, 0], [0, 0, 1], [1, 0, 1], [0, 0, 0], [1, 0, 1], [1, 0, 0]], "f4")


def meadow(width, squares=40):
    """One mesh, gently rolling, about the origin."""
    x, z = np.mgrid[-0.5 : 0.5 : (squares + 1) * 1j, -0.5 : 0.5 : (squares + 1) * 1j] * width
    points = np.stack([x, np.sin(x / 47) * np.cos(z / 31) * 2, z], axis=-1).reshape(-1, 3).astype("f4")
    firsts = (np.arange(squares)[:, None] * (squares + 1) + np.arange(squares)).reshape(-1, 1)
    indices = np.add(firsts, [0, 1, squares + 2, 0, squares + 2, squares + 1]).astype("u4").ravel()
    file = GltfFile()
    return file.show(points, indices=file.accessor(indices))


def drawn_corners(cut, cells):
    found = []
    for cell in cells:
        for model, transform in zip(cell.scenery.models, cell.scenery.transforms, strict=True):
            corners = corners_of(open_model(cut.release, cell.models[model]))
            triangles = np.arange(corners.size // 3).reshape(-1, 3)
            vertices, triangles = place_copies(corners.reshape(-1, 3), triangles, transform[None])
            found.append(vertices[triangles])
    return np.concatenate(found)


def open_edges(corners):
    middles = (corners + np.roll(corners, 1, axis=1)).reshape(-1, 3) / 2
    firsts, sets = distinct_rows(middles)
    return middles[firsts[np.bincount(sets) == 1]]


def test_one_great_mesh_becomes_tiles_with_no_crack_to_see_or_feel(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "BIG_TRIANGLES", 3000)
    (tmp_path / "level.glb").write_bytes(meadow(700.3).glb())
    cut = Cut(compile_world(tmp_path / "level.glb"))
    assert len(cut.refs) == 36 and all(ref.solid and ref.stand_in for ref in cut.refs)
    for corners in (drawn_corners(cut, cut.cells), cut.solid_corners()):
        assert len(corners) == 3200
        assert np.abs(open_edges(corners)[:, ::2]).max(axis=1).min() > 350
    assert not cut.release.warnings and np.abs(cut.feet[0]).max() < 150
    report = describe(cut.release)
    assert report.triangles == 3200 and report.bounds[1][0] == pytest.approx(350.15, abs=0.002)
    assert "main: 36 cells in 4 regions" in format_report(report)


def test_instanced_foliage_shares_one_model_and_the_plain_under_it_stays_in_the_core(tmp_path):
    file = GltfFile().show(QUAD * 1000)
    spots = (np.random.default_rng(0).random((250_000, 3)) * (1000, 0, 1000)).astype("f4")
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": file.accessor(spots)}}}
    file.add("nodes", name="grass", mesh=file.mesh(TRIANGLE / 2), extensions=instancing)
    cut = Cut(compile_world(write_world(tmp_path, LEVEL + 'colliders = { grass = "none" }', level=file)))
    assert sum(ref.instances for ref in cut.refs) == 250_000
    assert {(ref.layer, ref.solid) for ref in cut.refs} == {(2, False)}
    assert len({model for cell in cut.streamed for model in cell.models}) == 1
    assert len(cut.solid_corners()) == 2
    assert_safe(cut)


def test_nodes_keep_their_places_and_sides_and_what_moves_or_shines_stays_in_the_core(tmp_path):
    file = meadow(200, squares=20)
    file.add("nodes", mesh=file.mesh(QUAD), translation=[70, 9, 70], scale=[-0.5, 1, 0.5])
    sail = file.add("nodes", mesh=file.mesh(), translation=[0, 20, 0])
    file.animate(sail, "scale", [0, 1], np.array([[1, 1, 1], [2, 2, 2]])).lamp()
    text = f'{LEVEL}clip = "clip"\nposition = [1000, 0, 0]\nscale = 2\n{STREAMING}'
    cut = Cut(compile_world(write_world(tmp_path, text, level=file)))
    [actor] = cut.cells[0].actors
    model = open_model(cut.release, cut.cells[0].models[actor.model])
    assert (len(corners_of(model)), len(model.lights)) == (1, 1)
    [sign] = [cell for ref, cell in zip(cut.refs, cut.streamed, strict=True) if ref.layer == 1]
    corners = drawn_corners(cut, [sign])
    assert corners.reshape(-1, 3).min(axis=0).tolist() == [1139, 18, 140]
    assert (area_vectors(corners)[:, 1] > 0).all()


@pytest.mark.parametrize("keys", ["", 'name = "level"\n' + STREAMING, "pinned = true\n" + STREAMING])
def test_a_light_level_or_one_that_is_needed_whole_is_one_model(tmp_path, keys):
    opened = Opened(compile_world(write_world(tmp_path, LEVEL + keys, level=meadow(700, squares=8))))
    assert len(corners_of(opened.model())) == 128
