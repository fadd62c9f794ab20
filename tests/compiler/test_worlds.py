"""From `world.toml`, or the same description in Python, to a release."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from wayfare.server.compiler import Collider, Primitive, compile_world, describe
from wayfare.server.compiler.meshes.geometry import area_vectors
from wayfare.server.errors import UserError
from wayfare.shared.content.manifest import open_manifest
from wayfare.shared.content.space import Motion
from wayfare.shared.content.units import digest_of
from wayfare.shared.settings import View

from .gltf_files import doorway, puppet
from .releases import YARD, Opened, block, build, corners_of, surfaces_at

DOORWAY = YARD + '[[places.yard.objects]]\nmodel = "models/doorway.glb"\n'


@pytest.fixture
def write(tmp_path):
    """Writes a world folder that has `models/doorway.glb` and `models/puppet.glb`."""
    folder = tmp_path / "castle"
    (folder / "models").mkdir(parents=True)
    (folder / "models" / "doorway.glb").write_bytes(doorway().glb())
    (folder / "models" / "puppet.glb").write_bytes(puppet("Idle", "Wave").glb())

    def write_world(text):
        (folder / "world.toml").write_bytes(text.encode() if isinstance(text, str) else text)
        return folder

    return write_world


def test_the_example_in_the_manual_compiles(write):
    manual = (Path(__file__).parents[2] / "docs" / "worlds.md").read_text(encoding="utf-8")
    opened = Opened(compile_world(write(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])))
    assert len(opened.cells[0].platforms) == 2
    assert not opened.release.warnings


def test_the_manuals_example_of_portals_compiles(write):
    manual = (Path(__file__).parents[2] / "docs" / "worlds.md").read_text(encoding="utf-8")
    release = compile_world(write(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)[1]))
    assert [portal.title for portal in Opened(release).place.portals] == ["The Cellar"]
    assert not release.warnings


def test_settings_reach_the_manifest_and_the_place(write):
    text = f"""view = "overhead"
        start = "yard"
        movement.jump_height = 3
        room.pushing = true
        places.cellar.objects = [{{ shape = "plane", size = [9, 1, 9] }}]
        [places.yard]
        spawns = [{{ position = [1, 0, 2], yaw = 90 }}]
        environment = {{ horizon = "#ff0000", zenith = [0, 0.5, 1], fog_distance = 30 }}
        fall_limit = -3
        {YARD}"""
    release = compile_world(write(text))
    manifest, place = open_manifest(release.digest, release.units[release.digest]), Opened(release).place
    assert (manifest.title, manifest.view, set(manifest.places)) == ("castle", View.OVERHEAD, {"cellar", "yard"})
    assert (manifest.movement.jump_height, manifest.room.pushing) == (3, True)
    assert [(spawn.position, spawn.yaw) for spawn in place.spawns] == [((1, 0, 2), 90)]
    assert (place.environment.horizon, place.environment.fog_distance, place.fall_limit) == ((1, 0, 0), 30, -3)


def test_a_world_has_the_same_bytes_in_another_folder_and_process(write, tmp_path):
    release = compile_world(write(DOORWAY))
    assert all(digest_of(data) == digest for digest, data in release.units.items())
    copy = shutil.copytree(tmp_path / "castle", tmp_path / "elsewhere" / "castle")
    script = (
        "import pathlib; from wayfare.server.compiler import compile_world as build;"
        "print(build(pathlib.Path('.')).digest, build(None).digest)"
    )
    cold = os.environ | {"WAYFARE_CACHE": str(tmp_path / "cache")}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=copy, env=cold, text=True)
    compile_world(None)  # So that this process takes the demo from its cache, and the other did not.
    assert output.split() == [release.digest, compile_world(None).digest]


def test_a_file_saved_on_windows_gives_the_same_release(write):
    plain = compile_world(write(DOORWAY)).digest
    assert compile_world(write("\ufeff" + DOORWAY.replace("\n", "\r\n").replace("/", "\\\\"))).digest == plain


@pytest.mark.parametrize(
    ("shape", "volume"),
    [("box", 1), ("ramp", 0.5), ("stairs", 0.525), ("cylinder", 0.78), ("cone", 0.26), ("sphere", 0.51)],
)
def test_a_shape_is_a_closed_solid_of_exactly_its_size(shape, volume):
    opened = Opened(build(block((2, 4, 6), (10, 20, 30), shape=Primitive(shape))))
    corners = opened.solid_corners()[: describe(opened.release).collision_triangles]
    assert np.allclose([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))], [(9, 20, 27), (11, 24, 33)], atol=1e-9)
    assert (corners[:, 0] * area_vectors(corners)).sum() / 6 / 48 == pytest.approx(volume, abs=0.01)


def test_stairs_and_ramps_rise_towards_z_and_yaw_turns_z_towards_x():
    stairs = Opened(build(block((2, 0.9, 3), shape=Primitive.STAIRS, steps=3))).solid_corners()
    assert [surfaces_at(stairs, 0, z)[-1] for z in (-1, 0, 1)] == pytest.approx([0.3, 0.6, 0.9])
    ramp = Opened(build(block((4, 1, 10), shape=Primitive.RAMP, rotation=(0, 90, 0)))).solid_corners()
    assert [surfaces_at(ramp, x, 0)[-1] for x in (-4, 4)] == pytest.approx([0.1, 0.9])


def test_boxes_of_any_size_and_colour_share_one_model_and_one_mesh():
    ghost = block((1, 2, 3), color="#ff8000", collider=Collider.NONE)
    (cell,) = Opened(build(block((9, 1, 9)), ghost, block((1, 1, 1)))).cells
    assert (len(cell.models), len(cell.meshes), cell.colliders.ids.tolist()) == (1, 1, [1, 3])
    assert cell.scenery.tints[1].tolist() == [255, 128, 0, 255]


def test_a_motion_makes_a_platform_whose_pivot_follows_the_object():
    door = block((2, 3, 0.1), (5, 0, 0), rotation=(0, 90, 0), motion=Motion(turn=90, pivot=(-1, 0, 0)))
    (cell,) = Opened(build(block((20, 1, 20), (0, -1, 0)), door)).cells
    assert (len(cell.scenery.models), cell.colliders.ids.tolist()) == (1, [1])
    assert (cell.platforms[0].id, cell.platforms[0].motion.pivot) == (2, (5, 0, 1))


def test_a_cells_bounds_and_the_fall_limit_cover_a_lifts_whole_path():
    place = Opened(build(block((20, 1, 20)), block((2, 1, 2), (15, 0, 0), motion=Motion(move=(0, -50, 0))))).place
    assert place.cells[0].bounds == ((-10, -50, -10), (16, 1, 10))
    assert place.fall_limit < -55


@pytest.mark.parametrize(("keys", "shown"), [('hide = ["do*"]', ["frame"]), ('only = ["door"]', ["door", "handle"])])
def test_hidden_parts_take_their_children_and_their_collision_with_them(write, keys, shown):
    opened = Opened(compile_world(write(DOORWAY + keys)))
    model = opened.model()
    assert [model.names[node] for node in model.parts[:, 0]] == shown
    assert len(opened.solid_corners()) == 12 + len(shown)


def test_a_door_swings_about_its_own_hinge_with_its_handle(write):
    opened = Opened(compile_world(write(DOORWAY + "swing = { door = 90 }")))
    assert opened.model().rest[:, :, 3].tolist() == [[0, 0, 0], [1, 0, 0], [1, 0, -2]]
    assert opened.solid_corners()[12:, :, 2].min() == -3


def test_a_box_collider_wraps_the_whole_model(write):
    corners = Opened(compile_world(write(DOORWAY + 'swing.door = 90\ncollider = "box"'))).solid_corners()[12:]
    assert len(corners) == 12
    assert [corners.min(axis=(0, 1)).tolist(), corners.max(axis=(0, 1)).tolist()] == [[0, 0, -3], [1, 2, 0]]


def test_an_avatar_stands_on_the_origin_as_tall_as_the_capsule_in_its_own_colours(write):
    text = f'avatar = {{ model = "models/doorway.glb", hide = ["door"] }}\nmovement.height = 3\n{YARD}'
    avatar = Opened(compile_world(write(text))).avatar
    assert corners_of(avatar).tolist() == [[[0, 0, 0], [3, 0, 0], [0, 3, 0]]]
    assert not avatar.surfaces[0].material.tinted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (YARD + 'colour = "#ffffff"', "places.yard.objects[1].colour: there is no such key. Did you mean 'color'?"),
        (YARD + 'color = "rde"', "objects[1].color: 'rde' is not a colour. Write a colour as \"#rrggbb\""),
        (YARD.replace("box", "boxes"), "objects[1].shape: 'boxes' is not a choice here. Did you mean 'box'?"),
        (YARD + "rotation = 90", "objects[1].rotation: expected a list, got an integer (found 90)"),
        (YARD + "scale = 0", "objects[1].scale: scale must be from 0.000001 to 100,000"),
        (YARD + "scale = nan", "objects[1].scale: scale must be from"),
        (YARD + "scale = 90000", "objects[1]: it reaches 9e+05 m from the origin"),
        (YARD + 'model = "a.glb"', "either a model or a shape"),
        (YARD + 'collider = "none"\nmotion.turn = 9', "needs a box or mesh collider"),
        ('start = "yrad"\n' + YARD, "start: there is no place named 'yrad'. Did you mean 'yard'?"),
        ("movement.height = 0.5\n" + YARD, "movement: height must be at least step_height plus twice the radius"),
        ("movement.gravity = -1\n" + YARD, "movement.gravity: expected a number >= 0.1 (found -1)"),
        ("[places.yard]\nfall_limit = 5\n" + YARD, "places.yard.fall_limit: it is not below the spawn"),
        (DOORWAY.replace("models/", ""), ", or name 'models/doorway.glb'"),
        (DOORWAY.replace("doorway", "dorway"), "objects[2].model: the file 'models/dorway.glb' is missing"),
        (DOORWAY.replace("models/", "../"), "objects[2].model: '../doorway.glb' is outside the world's folder"),
        (DOORWAY + 'hide = ["Dor"]', "hide[1]: no part of the model is named 'Dor'. Did you mean 'door'?"),
        (DOORWAY + 'hide = ["*"]', "every part of the model is hidden"),
        (DOORWAY + 'clip = "Open"', "clip: the model has no clip named 'Open'. There is none to choose from"),
        (DOORWAY + "phase = 1", "only an object with a clip"),
        (DOORWAY + "move.dor.position = [0, 1, 0]", "no part of the model is named 'dor'"),
        (DOORWAY + "move.door.scale = 0", "objects[2].move.door.scale: scale must be from"),
        (DOORWAY + 'attach = [{ to = "door", model = "key.glb" }]', "attach[1].model: the file 'key.glb' is missing"),
        (YARD + "lights = [{ direction = [0, 0, 0] }]", "objects[1].lights[1]: direction must not be zero"),
        ('avatar.clips.run = "wlak"\n' + YARD, "avatar.clips.run: the model has no clip named 'wlak'"),
        ('avatar.model = ""\n' + YARD, "avatar.model: '' is not a file's name"),
        ("", "it needs the key `places`"),
        (
            "title = Castle",
            "not valid TOML: Invalid value (at line 1, column 9), in 'title = Castle'. Put text between",
        ),
        ("title =\xa0'Castle'", "title =\\xa0'Castle'"),
        ("ui.saving = False", "Write true and false in lower case"),
        (YARD + "position = (0, 1, 0)", "Write a list in square brackets"),
        (r'avatar.model = "models\knight.glb"', "Write a path with /"),
        (YARD.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_cause(write, text, expected):
    folder = write(text)
    with pytest.raises(UserError, match=f"^{re.escape(str(folder / 'world.toml'))}:.*{re.escape(expected)}"):
        compile_world(folder)


@pytest.mark.parametrize(("name", "cause"), [("gone.glb", "no such file"), (".", "Write one"), ("a.fbx", "as glTF")])
def test_a_path_that_is_no_world_says_what_would_be(tmp_path, name, cause):
    (tmp_path / "a.fbx").touch()
    with pytest.raises(UserError, match=cause):
        compile_world(tmp_path / name)
