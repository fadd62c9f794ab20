"""Real models compile to what other readers find in them, and real levels get safe spawns."""

import csv

import numpy as np
import pytest

from wayfare.server.compiler import compile_world, describe
from wayfare.server.compiler.proximity import are_near

from ..compiler.releases import Opened, assert_safe, surfaces_at
from .samples import ASSETS, write_dungeon

ROWS = list(csv.DictReader((ASSETS / "expected.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["path"])
def test_triangles_and_bounds_agree_with_other_readers(row):
    report = describe(compile_world(ASSETS / row["path"]))
    bounds = np.array([[float(row[f"{end}_{axis}"]) for axis in "xyz"] for end in ("min", "max")])
    assert report.triangles == int(row["triangles"])
    assert np.abs(bounds - report.bounds).max() <= 1e-4 * np.ptp(bounds, axis=0).max()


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
