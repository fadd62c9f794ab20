"""Real models compile to what other readers find in them, and real levels get safe spawns."""

import csv
import json

import numpy as np
import pytest

from wayfare.server.cli import check
from wayfare.server.compiler import Avatar, Layout, Object, World, compile_description, compile_world, describe
from wayfare.server.compiler.folder import Folder
from wayfare.server.compiler.gltf import import_gltf
from wayfare.server.compiler.meshes.proximity import are_near
from wayfare.server.compiler.models.asset import Marks
from wayfare.shared.content.place import Spawn

from ..compiler.releases import Opened, assert_safe, block, surfaces_at
from .samples import ASSETS, write_dungeon

ROWS = list(csv.DictReader((ASSETS / "expected.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"))


@pytest.fixture(scope="module", autouse=True)
def cold_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WAYFARE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["path"])
def test_triangles_and_bounds_agree_with_other_readers(row, capsys):
    check(ASSETS / row["path"], json=True)
    report = json.loads(capsys.readouterr().out)
    bounds = np.array([[float(row[f"{end}_{axis}"]) for axis in "xyz"] for end in ("min", "max")])
    assert report["triangles"] == int(row["triangles"])
    assert np.abs(bounds - report["bounds"]).max() <= 1e-4 * np.ptp(bounds, axis=0).max()


def test_no_name_or_property_in_a_sample_is_taken_for_a_mark():
    for row in ROWS:
        asset = import_gltf(Folder(ASSETS), row["path"])
        assert asset.marks == Marks(cameras=asset.marks.cameras), row["path"]
        assert not any("custom propert" in warning for warning in asset.warnings), row["path"]


@pytest.mark.parametrize(
    ("path", "clips"),
    [
        ("kits/kaykit-adventurers/Knight.glb", ["Idle", "Walking_A", "Running_A", "Jump_Idle", "Jump_Idle"]),
        ("kits/kenney-platformer/models/character.glb", ["idle", "walk", "walk", "jump", "jump"]),
        ("gltf/Fox/glTF-Binary/Fox.glb", ["Survey", "Walk", "Run", "Survey", "Survey"]),
    ],
)
def test_a_real_character_becomes_the_avatar_with_only_the_clips_that_it_needs(path, clips):
    world = World(avatar=Avatar(model=path), places={"yard": Layout(objects=(block((9, 1, 9)),))})
    release = compile_description(world, source=ASSETS / "world.toml")
    assert list(describe(release).stances.values()) == clips
    assert {clip.name for clip in release.manifest.avatar.clips} == set(clips)
    assert np.array(release.manifest.avatar.bounds)[:, 1] == pytest.approx([0, 1.7], abs=1e-3)


def test_5000_kit_pieces_and_200_animated_knights_are_within_the_budgets():
    pieces = sorted(path.relative_to(ASSETS).as_posix() for path in (ASSETS / "kits/kaykit-dungeon").glob("*.glb"))
    objects = [Object(model=pieces[n % len(pieces)], position=(n % 70 * 4, 0, n // 70 * 4)) for n in range(5000)]
    knight = "kits/kaykit-adventurers/Knight.glb"
    objects += [Object(model=knight, clip="Walking_A", position=(n, 0, -4)) for n in range(200)]
    world = World(places={"dungeon": Layout(objects=tuple(objects), spawns=(Spawn((0, 0, 0)),))})
    (place,) = describe(compile_description(world, source=ASSETS / "world.toml")).places
    assert (place.objects, place.joints, place.textures) == (5200, 200 * 57, 2)


@pytest.mark.parametrize("level", ["zdm2", "collision-world"])
def test_a_level_gets_64_safe_spawns_below_its_walls_and_roofs(level):
    opened = Opened(compile_world(ASSETS / "levels" / level / f"{level}.glb"))
    assert len(opened.feet) == 64
    assert not opened.release.warnings
    assert opened.feet[:, 1].max() < 1  # The lowest wall top or roof of either level is above this.
    assert_safe(opened)
    assert not are_near(opened.feet + np.array([0, 0.9, 0]), opened.solid_corners(), 0.4).any()


@pytest.mark.parametrize(("door", "is_open"), [("hidden", True), ("swung", True), ("shut", False)])
def test_kit_files_make_a_dungeon_with_no_file_edited(tmp_path, door, is_open):
    opened = Opened(compile_world(write_dungeon(tmp_path, door)))
    shown = {opened.avatar.names[node] for node in opened.avatar.parts[:, 0]}
    assert {name for name in shown if "Sword" in name or "Shield" in name} == {"1H_Sword", "Round_Shield"}
    corners, movement = opened.solid_corners(), opened.release.manifest.movement
    through_door = np.array([(0, y, z) for y in (0.7, 1.75) for z in np.linspace(0, 7, 50)])
    assert are_near(through_door, corners, movement.radius).any() != is_open
    climb = [surfaces_at(corners, 0.1, z)[-1] for z in np.arange(7.03, 15, 0.1)]
    assert np.diff(climb).max() < movement.step_height
    assert climb[-1] == pytest.approx(4, abs=0.1)


def test_the_kaykit_door_lid_and_knight_are_things_with_no_file_edited():
    kit = "kits/kaykit-dungeon"
    objects = (
        block((20, 1, 20), (0, -1, 0)),
        Object(name="gate", model=f"{kit}/wall_doorway.glb"),
        Object(name="chest", model=f"{kit}/chest.glb", position=(4, 0, 0)),
        Object(name="guard", model="kits/kaykit-adventurers/Knight.glb", character=True),
    )
    rules = "def f(it):\n    it.swing('*_door', 90)\n    it.swing('chest_lid', 70)\n    it.play('Cheer')"
    world = World(places={"hall": Layout(objects=objects)})
    release = compile_description(world, source=ASSETS / "world.toml", sources={"rules.py": rules})
    gate, chest, guard = release.script.things["hall"]
    assert (gate.parts["wall_doorway_door"].axis, chest.parts["chest_lid"].axis) == ((0, 1, 0), (-1, 0, 0))
    look = Opened(release).cells[0].looks[guard.thing.look]
    assert [clip.name for clip in look.model.clips] == ["Cheer", "Idle", "Jump_Idle", "Running_A", "Walking_A"]
    assert look.bounds[1][1] == pytest.approx(guard.movement.height)
