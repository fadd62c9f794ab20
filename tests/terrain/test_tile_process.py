"""Another process makes a crowd's tiles. They are the same tiles, and nobody depends on it."""

import sys
import time

import pytest

from wayfare.server import tile_process
from wayfare.server.tile_process import BackgroundTiles
from wayfare.shared.content.terrain import Recipe
from wayfare.shared.movement.meshes import finish
from wayfare.shared.records import pack
from wayfare.shared.room.collision.ground import Tiles
from wayfare.shared.terrain.keys import TileKey

RECIPE = Recipe(seed=1)
KEYS = [TileKey(0, x, y, 0) for x in range(3) for y in (-1, 0, 9)]
PATIENCE_S = 120


@pytest.fixture
def helper(tmp_path, monkeypatch):
    """Its second order is a crowd's."""
    monkeypatch.setenv("WAYFARE_CACHE", str(tmp_path))
    for name, value in {"CROWD_TILES": 2, "CROWD_S": PATIENCE_S, "RESTART_S": 0}.items():
        monkeypatch.setattr(tile_process, name, value)
    helper = BackgroundTiles()
    assert helper.surface(RECIPE, KEYS[0], urgent=False)
    return helper


def made(tiles, key, urgent=False):
    deadline = time.monotonic() + PATIENCE_S
    while not (steps := tiles.surface(RECIPE, key, urgent)):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return (surface := finish(steps)) and pack(surface)


def test_tiles_that_lie_ahead_come_later_and_one_that_is_waited_for_comes_at_once(helper):
    assert [helper.surface(RECIPE, key, urgent=False) for key in KEYS] == [None] * len(KEYS)
    assert helper.surface(RECIPE, TileKey(0, 7, 0, 7), urgent=True)
    expected = [made(Tiles(), key) for key in KEYS]
    assert None in expected
    assert any(expected)
    assert [made(helper, key) for key in KEYS] == expected


def test_when_the_process_dies_another_makes_what_was_ordered(helper, monkeypatch, tmp_path, caplog):
    dies_once = f"import os\nif not os.path.isdir(mark := {str(tmp_path / 'died')!r}): exit(os.mkdir(mark))\n"
    monkeypatch.setattr(tile_process, "HELPER", (sys.executable, "-c", dies_once + tile_process.HELPER[-1]))
    assert made(helper, KEYS[1]) == made(Tiles(), KEYS[1])
    assert caplog.text.count("The process that makes terrain has stopped") == 1
