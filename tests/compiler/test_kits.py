"""Kit files are fitted, laid on a grid and grouped by `world.toml` alone."""

import re
from pathlib import Path

import numpy as np
import pytest

from wayfare.server.compiler import compile_world, describe
from wayfare.server.compiler.places import arrangement
from wayfare.server.errors import UserError

from .gltf_files import GltfFile, doorway, hill_file, puppet
from .releases import Opened, corners_of, write_world

YARD = "[places.yard]\nspawns = [{ position = [0, 0, 0] }]\n"
DOORWAY = '[[places.yard.objects]]\nmodel = "doorway.glb"\n'
BOX = '[[places.yard.objects]]\nshape = "box"\n'


@pytest.fixture
def build(tmp_path):
    return lambda text, **models: Opened(
        compile_world(write_world(tmp_path, text, **{"doorway": doorway(), "puppet": puppet("Turn")} | models))
    )


def extent(corners):
    return np.round([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))], 3).tolist()


def shown(model):
    return [model.names[node] for node in model.parts[:, 0]]


def test_the_manuals_dungeon_compiles(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    (tmp_path / "kit").mkdir()
    kit = {f"kit/{name}": doorway() for name in ("wall", "torch", "table", "doorway")}
    text = re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]
    report = describe(compile_world(write_world(tmp_path, text, **kit, **{"kit/floor": hill_file(1, width=4)})))
    assert (report.places[0].objects, report.warnings) == (16 + 7 + 2, ())


def test_a_preset_fits_a_model_before_its_object_places_it(build):
    presets = '[models."*"]\nscale = 5\nrotation = [0, 90, 0]\n[models."door*"]\nscale = 2\noffset = [0, -1, 0]\n'
    opened = build(presets + YARD + DOORWAY + "scale = 10\nposition = [100, 0, 0]")
    assert extent(corners_of(opened.model())) == [[0, -1, -8], [0, 3, 0]]
    assert extent(opened.solid_corners()) == [[100, -10, -80], [100, 30, 0]]


def test_a_fitted_model_stays_fitted_while_it_plays_a_clip(build):
    opened = build('models."*".scale = 2\n' + YARD + '[[places.yard.objects]]\nmodel = "puppet.glb"\nclip = "Turn"')
    assert opened.model().animations[0].bake().frames[-1, 1, :, 3] == pytest.approx([0, 0, -2], abs=1e-5)


def test_a_preset_hides_what_each_model_has_unless_an_object_says_otherwise(build):
    text = 'avatar.model = "puppet.glb"\nmodels."*.glb".hide = ["door", "hat"]\n' + YARD
    opened = build(text + DOORWAY + DOORWAY + "hide = []\n" + DOORWAY + 'only = ["handle"]')
    assert [shown(opened.model(n)) for n in range(3)] == [["frame"], ["frame", "door", "handle"], ["handle"]]
    assert (shown(opened.avatar), opened.release.warnings) == (["body"], ())


@pytest.mark.parametrize(
    ("preset", "own", "triangles", "reach"),
    [
        ('collider = "box"', "", 12, -3),
        ('collider = "none"', 'collider = "mesh"', 3, -3),
        ('colliders = { "d*" = "none" }', "", 1, 0),
        ('colliders = { "d*" = "none" }', 'collider = "mesh"', 3, -3),
        ('colliders = { "d*" = "none" }', 'colliders.handle = "mesh"', 2, -3),
        ('collider = "none"', 'colliders = { door = "mesh", handle = "none" }', 1, -2),
    ],
)
def test_colliders_are_set_for_models_and_for_parts(build, preset, own, triangles, reach):
    corners = build(f'[models."*"]\n{preset}\n{YARD}{DOORWAY}swing.door = 90\n{own}').solid_corners()
    assert (len(corners), corners[..., 2].min()) == (triangles, reach)


def test_a_parts_box_lies_along_its_own_axes_and_within_its_cells_bounds(build):
    tree = GltfFile()
    slope = np.array([[-1, 0, 0], [1, 0, 0], [0, 3, 1]], "f4")
    tree.add("nodes", name="trunk", mesh=tree.mesh(slope), rotation=[0, np.sin(np.pi / 8), 0, np.cos(np.pi / 8)])
    opened = build(YARD + '[[places.yard.objects]]\nmodel = "tree.glb"\ncolliders.trunk = "box"', tree=tree)
    box = [[-0.707, 0, -0.707], [1.414, 3, 1.414]]
    assert extent(opened.solid_corners()) == box
    assert np.round(opened.place.cells[0].bounds, 3) == pytest.approx(np.array(box), abs=2e-3)


def test_a_pattern_that_finds_nothing_is_a_warning_with_its_line(build):
    presets = '[models."dorway.glb"]\nscale = 2\n[models."*"]\nhide = ["handel"]\ncolliders.fram = "box"\n'
    first, second, third = build(presets + YARD + DOORWAY).release.warnings
    assert re.search(r":1: models.'dorway.glb': no object has such a model. Did you mean 'doorway.glb'\?", first)
    assert re.search(r":4: .*'handel'. Did you mean 'handle'\?", second)
    assert re.search(r":5: .*'fram'. Did you mean 'frame'\?", third)


def test_a_cell_and_its_turns_carry_an_objects_position(build):
    opened = build(YARD + "grid = [4, 2, 3]\n" + BOX + "cell = [1, -1, 2]\nturns = 1\nposition = [0, 0, -2]")
    assert opened.cells[0].scenery.transforms.tolist() == [[[0, 0, 1, 2], [0, 1, 0, -2], [-1, 0, 0, 6]]]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_map_is_the_same_as_its_objects_written_out(build, ending):
    tiles = """[[places.yard.maps]]\ncell = [-1, 0, 5]\nrows = '''\n#é\n\n  #\n'''
        legend."#" = { shape = "box" }
        legend."é" = [{ shape = "cone", turns = 2 }, { shape = "box", cell = [0, 1, 0] }]"""
    objects = """objects = [
        { shape = "box", position = [-2, 0, 10] },
        { shape = "cone", position = [0, 0, 10], rotation = [0, 180, 0] },
        { shape = "box", position = [0, 2, 10] },
        { shape = "box", position = [2, 0, 14] }]"""
    mapped, listed = build(YARD + "grid = 2\n" + tiles.replace("\n", ending)), build(YARD + objects)
    assert np.array_equal(mapped.solid_corners(), listed.solid_corners())


def test_children_are_placed_by_their_parents_whatever_the_order(build):
    text = """objects = [
        { shape = "box", parent = "table", position = [0, 1, 1] },
        { shape = "box", name = "table", parent = "room", size = [9, 1, 9], position = [0, 0, 1] },
        { name = "room", position = [10, 0, 0], rotation = [0, 90, 0], scale = 2 }]"""
    opened = build(YARD + text)
    assert opened.cells[0].scenery.positions.tolist() == [[14, 2, 0], [12, 0, 0]]
    assert extent(opened.solid_corners()[:12]) == [[13, 2, -1], [15, 4, 1]]


def test_a_chain_of_parents_may_be_long(build):
    chain = "".join(f'{{ name = "{n}", parent = "{n + 1}", cell = [1, 0, 0] }},' for n in range(2000))
    opened = build(YARD + f'objects = [{{ shape = "box", parent = "0" }}, {chain} {{ name = "2000" }}]')
    assert opened.cells[0].scenery.positions.tolist() == [[2000, 0, 0]]


def test_a_child_turns_about_its_parents_pivot(build):
    parent = 'name = "door"\nposition = [5, 0, 0]\nmotion = { turn = 90, pivot = [-1, 0, 0] }\n'
    door, knob = build(YARD + BOX + parent + BOX + 'parent = "door"\nposition = [1, 1, 0]').cells[0].platforms
    assert door.motion == knob.motion
    assert (knob.motion.pivot, knob.transform[:, 3].tolist()) == ((4, 0, 0), [6, 1, 0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BOX + 'name = "table"\n' + BOX + 'parent = "tabel"', ":8: .*no object here is named 'tabel'. Did you mean"),
        (BOX + 'name = "a"\n' + BOX + 'name = "a"', ":8: .*another object here is named 'a'"),
        (BOX + 'name = "a"\nparent = "b"\n' + BOX + 'name = "b"\nparent = "a"', ":6: .*lead back to itself"),
        (BOX + 'name = "a"\nmotion.turn = 9\n' + BOX + 'parent = "a"\nmotion.turn = 9', ":10: .*already moves"),
        (BOX + 'name = "a"\nmotion.turn = 9\n' + BOX + 'parent = "a"\ncollider = "none"', ":9: .*Give it a collider"),
        ('objects = [{ name = "a" }]', ":1: .*it has no model or shape"),
        ('objects = [{ name = "a", clip = "Idle" }]', ":3: .*with no model or shape has no parts, clips"),
        ("", ":1: .*needs `objects`, `maps` or `terrain`"),
        ("grid = 0\n" + BOX, ":3: .*grid must be from"),
        (BOX + "cell = [0.5, 0, 0]", ":5: .*expected an integer"),
        (DOORWAY + 'colliders.dor = "box"', ":5: .*no part of the model is named 'dor'. Did you mean 'door'"),
        ("[[places.yard.maps]]\nrows = '''\naa\naA'''\nlegend.a.shape = 'box'", ":6: .*'A', in column 2.*mean 'a'"),
        ("[[places.yard.maps]]\nrows = 'a'\nlegend.a = []\nlegend.ab = []", ":6: .*a sign is one character"),
        ("[[places.yard.maps]]\nrows = 'a'\nlegend.a = [{ shap = 'box' }]", r":5: .*legend.a\[1\].shap: .*'shape'"),
        ("[[places.yard.maps]]\nrows = 'aaa'\nlegend.a.model = 'no.glb'", ":5: .*'no.glb' is missing"),
        ("[[places.yard.maps]]\nrows = 'aaaa'\nlegend.a.shape = 'box'", ":1: .*it has over 3 objects"),
    ],
)
def test_a_mistake_in_an_arrangement_is_given_once_at_its_line(build, monkeypatch, text, expected):
    monkeypatch.setattr(arrangement, "MAX_OBJECTS", 3)
    with pytest.raises(UserError, match=rf"\A.*world\.toml{expected}.*\Z"):
        build(YARD + text)
