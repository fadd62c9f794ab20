"""Whatever happens to the cache's folder or its writers, a tile is the right one."""

import errno
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from wayfare.server import cache_folder as folder_module
from wayfare.server import tile_cache as cache_module
from wayfare.server.atomic_files import DRAFT_SUFFIX
from wayfare.server.cache_folder import ABANDONED_S, BLOCK_BYTES, CacheFolder, extended
from wayfare.server.tile_cache import TileCache
from wayfare.shared.content.terrain import Edit, Recipe, Shape
from wayfare.shared.records import pack
from wayfare.shared.terrain.keys import TileKey
from wayfare.shared.terrain.samples import generate
from wayfare.shared.terrain.terrain import Terrain

RECIPE = Recipe(seed=1)
KEYS = [TileKey(2, x, -1, 0) for x in range(4)]

# Writes the records in one folder to another for ever, each in a hundred pieces, so that it is mostly caught half way.
WRITER = """
import os, sys
from pathlib import Path
from wayfare.server import atomic_files, cache_folder
class Slow:
    def __init__(self, path, mode, opener):
        self.file = open(path, mode, buffering=0, opener=opener)
        self.flush, self.fileno = self.file.flush, self.file.fileno
    def __enter__(self): return self
    def __exit__(self, *_): self.file.close()
    def write(self, data):
        for at in range(0, len(data), 40):
            self.file.write(data[at : at + 40])
            os.write(1, b".")
records = {path.name: path.read_bytes() for path in Path(sys.argv[1]).iterdir()}
folder, atomic_files.open = cache_folder.CacheFolder("tiles", 2**30), Slow
while True:
    for name, data in records.items():
        folder.write(name, data, flush=True)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYFARE_CACHE", str(tmp_path))
    monkeypatch.setattr(folder_module, "RETRY_AFTER_S", (0, 0, 0))
    monkeypatch.setattr(cache_module, "READ_PATIENCE_S", 120)
    return tmp_path / "tiles"


@pytest.fixture
def visit(folder, monkeypatch):
    """Starts a server's cache, checks the tiles that it gives, and returns how many it had to make."""
    made, fresh = [], {key: whole(generate(RECIPE, key)) for key in KEYS}
    monkeypatch.setattr(cache_module, "generate", lambda recipe, key: made.append(key) or generate(recipe, key))

    def visit():
        made.clear()
        with closing(TileCache()) as cache:
            assert {key: whole(cache.tile(RECIPE, key)) for key in KEYS} == fresh
        return len(made)

    return visit


def whole(tile):
    return pack(tile.mesh()), pack(tile.collision())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != DRAFT_SUFFIX}


def refuse(number):
    def call(*_, **__):
        raise OSError(number, os.strerror(number))

    return call


def test_a_second_server_makes_nothing_until_the_code_changes(visit, monkeypatch):
    assert [visit(), visit()] == [4, 0]
    monkeypatch.setattr(cache_module, "_records", lambda recipe: cache_module.TileCodec(recipe, "edited"))
    assert visit() == 4


def test_bad_entries_are_made_anew_and_mended(visit, folder):
    visit()
    good, (cut, flipped, swapped, huge) = contents(folder), sorted(folder.iterdir())
    swapped.write_bytes(good[cut.name])
    cut.write_bytes(good[cut.name][:-1])
    flipped.write_bytes(good[flipped.name][:99] + bytes([good[flipped.name][99] ^ 4]) + good[flipped.name][100:])
    os.truncate(huge, 2**25)
    assert [visit(), visit(), contents(folder)] == [4, 0, good]


def test_edited_tiles_stay_out(folder):
    with closing(TileCache()) as cache:
        terrain = Terrain(RECIPE, cache.tile)
        for key in terrain.add(Edit.of(Shape.SPHERE, (9, terrain.ground(9, 9), 9), (4, 4, 4))):
            terrain.tile(key)
    assert not folder.exists()


def test_two_writers_killed_at_any_point_leave_only_whole_records(visit, folder, tmp_path):
    visit()
    good, draw = contents(folder), random.Random(1)
    command = [sys.executable, "-c", WRITER, folder.rename(tmp_path / "good")]
    for _ in range(8):
        writers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
        for writer in writers:
            with writer:
                assert writer.stdout.read(draw.randrange(1, 900))
                writer.kill()
        assert contents(folder).items() <= good.items()
    assert contents(folder)
    assert [visit() <= 3, visit()] == [True, 0]


def test_threads_share_one_cache(folder):
    with closing(TileCache()) as cache, ThreadPoolExecutor(4) as threads:
        tiles = list(threads.map(lambda key: whole(cache.tile(RECIPE, key)), KEYS * 5))
    assert tiles == [whole(generate(RECIPE, key)) for key in KEYS] * 5
    assert len(list(folder.iterdir())) == 4


def test_a_stalled_disk_holds_up_no_tile_and_queues_only_so_much(folder, monkeypatch):
    flushed = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: flushed.wait())
    monkeypatch.setattr(cache_module, "MAX_WAITING", 2)
    with closing(TileCache()) as cache:
        try:
            assert all(cache.tile(RECIPE, key).collision() for key in KEYS)
            assert not folder.exists() or not contents(folder)  # Nothing has its name before it is flushed.
        finally:
            flushed.set()
    assert len(contents(folder)) == 2


def test_a_read_that_hangs_is_waited_for_once_and_the_tiles_are_made_instead(visit, monkeypatch):
    visit()
    answered, reads = threading.Event(), []
    monkeypatch.setattr(cache_module, "READ_PATIENCE_S", 0.001)
    monkeypatch.setattr(CacheFolder, "read", lambda *_: reads.append(answered.wait(60)))
    with closing(TileCache()) as cache:
        tiles = [whole(cache.tile(RECIPE, key)) for key in KEYS]
        answered.set()
    assert (tiles, reads) == ([whole(generate(RECIPE, key)) for key in KEYS], [True])


@pytest.mark.parametrize(
    ("owner", "call", "error"),
    [(os, "fsync", errno.ENOSPC), (Path, "open", errno.EROFS), (Path, "replace", errno.EACCES)],
    ids=["full", "read-only", "always locked"],
)
def test_a_disk_that_refuses_costs_only_time(visit, folder, monkeypatch, owner, call, error):
    monkeypatch.setattr(owner, call, refuse(error))
    assert [visit(), visit(), list(folder.iterdir())] == [4, 4, []]


def test_a_file_in_place_of_the_folder_costs_only_time(visit, folder):
    folder.write_text("mine")
    assert [visit(), folder.read_text()] == [4, "mine"]


def test_a_file_that_a_scanner_holds_for_a_moment_is_replaced_afterwards(folder, monkeypatch):
    store, replace, attempts = CacheFolder("tiles", 2**20), Path.replace, [refuse(errno.EACCES)] * 2
    store.write("a", b"old")
    monkeypatch.setattr(Path, "replace", lambda *paths: (attempts.pop() if attempts else replace)(*paths))
    store.write("a", b"new")
    assert [contents(folder), attempts] == [{"a": b"new"}, []]


def test_the_least_recently_used_go_first_but_a_locked_file_is_passed_over(folder, monkeypatch):
    store, unlink, limit = CacheFolder("tiles", 16 * BLOCK_BYTES), Path.unlink, 16
    monkeypatch.setattr(
        Path, "unlink", lambda path, **more: (refuse(errno.EACCES) if path.name == "1" else unlink)(path, **more)
    )
    for number in range(40):
        store.write(str(number), b"tile")
        os.utime(folder / str(number), (number, number))
        assert store.read("0", 9) == b"tile"
        assert len(contents(folder)) <= limit
    assert {"0", "1", *map(str, range(28, 40))} <= set(contents(folder))


def test_servers_that_share_the_folder_keep_to_one_limit(folder):
    stores = [CacheFolder("tiles", 16 * BLOCK_BYTES) for _ in range(8)]
    for number in range(64):
        stores[number % 8].write(str(number), b"tile")
        assert len(contents(folder)) <= 16


def test_abandoned_drafts_are_removed_and_another_writers_is_left(folder):
    folder.mkdir()
    for name, age in (("dead", ABANDONED_S + 60), ("live", 0)):
        (folder / f"{name}{DRAFT_SUFFIX}").touch()
        os.utime(folder / f"{name}{DRAFT_SUFFIX}", (time.time() - age,) * 2)
    CacheFolder("tiles", 2**20).write("a", b"tile")
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "live"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("C:/Users/Zoë/../Ada/tiles", r"\\?\C:\Users\Ada\tiles"),
        (r"\\files\home\ada\tiles", r"\\?\UNC\files\home\ada\tiles"),
        (r"\\?\D:\tiles", r"\\?\D:\tiles"),
    ],
)
def test_windows_paths_take_the_form_that_may_be_long(path, expected):
    assert extended(path) == expected
