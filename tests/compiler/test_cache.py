"""A rebuild does only what changed, and gives the bytes of a cold build whatever has happened to the cache."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wayfare.server.compiler import cache, compile_world, context
from wayfare.server.compiler.models import registry
from wayfare.server.errors import UserError

from .gltf_files import encode_image, hill_file
from .releases import YARD, write_world

TEXT = YARD + "".join(f'[[places.yard.objects]]\nmodel = "{name}.glb"\n' for name in "abc")


def noise(seed):
    return encode_image(np.random.default_rng(seed).integers(0, 256, (128, 128, 3)))


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYFARE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "worlds"


@pytest.fixture
def world(tmp_path, shelf):
    (tmp_path / "skin.png").write_bytes(noise(0))
    return write_world(tmp_path, TEXT, a=hill_file(34, noise(1)), b=hill_file(2, "skin.png"), c=hill_file(3))


@pytest.fixture
def compiled(monkeypatch):
    """The names of the models that have been compiled, and not taken from the cache."""
    names, compile_model = [], registry.compile_model

    def noted(context, spec, *others):
        names.append(spec.model)
        return compile_model(context, spec, *others)

    monkeypatch.setattr(registry, "compile_model", noted)
    return names


def cold(world, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("WAYFARE_CACHE", str(world / "another"))
        return compile_world(world)


def test_an_unchanged_world_compiles_nothing_and_gives_the_same_release(world, compiled):
    first = compile_world(world)
    compiled.clear()
    assert compile_world(world) == first
    assert compiled == []


@pytest.mark.parametrize(
    ("name", "data", "redone"),
    [
        ("c.glb", hill_file(4).glb(), ["c.glb"]),
        ("skin.png", noise(2), ["b.glb"]),
        ("world.toml", (TEXT + "swing.hill = 90").encode(), ["c.glb"]),
        ("world.toml", (TEXT + "position = [5, 0, 0]").encode(), []),
    ],
    ids=["model", "texture", "variant", "position"],
)
def test_a_change_compiles_only_what_it_touches(world, compiled, monkeypatch, name, data, redone):
    before = compile_world(world)
    compiled.clear()
    (world / name).write_bytes(data)
    after = compile_world(world)
    assert compiled == redone
    assert before != after == cold(world, monkeypatch)


def test_a_texture_that_has_gone_is_missed_though_its_model_is_cached(world):
    compile_world(world)
    (world / "skin.png").unlink()
    with pytest.raises(UserError, match=r"'skin\.png' is missing"):
        compile_world(world)


def test_another_version_of_the_compiler_uses_nothing_of_this_ones(world, compiled, monkeypatch):
    compile_world(world)
    everything = sorted(compiled)
    compiled.clear()
    monkeypatch.setattr(context, "_compiler_version", lambda: "another")
    compile_world(world)
    assert sorted(compiled) == everything


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:-1] + b"?", lambda data: b""]
)
def test_damaged_entries_are_made_again_and_mended(world, shelf, compiled, damage):
    first = compile_world(world)
    for path in sorted(shelf.iterdir())[::2]:
        path.write_bytes(damage(path.read_bytes()))
    assert compile_world(world) == first
    compiled.clear()
    assert compile_world(world) == first
    assert compiled == []


def test_a_sound_entry_of_another_form_is_made_again(world, shelf):
    first = compile_world(world)
    for path in list(shelf.iterdir()):
        if path.name not in first.units:
            cache.Cache().put(path.name, b"\x80")  # An empty map.
    assert compile_world(world) == first


def test_a_cache_that_cannot_be_written_is_done_without(world, shelf, monkeypatch):
    shelf.parent.write_text("a file where the folder should be")
    assert compile_world(world) == cold(world, monkeypatch)


def test_builds_can_share_the_cache_at_the_same_time(world, monkeypatch):
    with ThreadPoolExecutor(3) as pool:
        releases = list(pool.map(compile_world, [world] * 3))
    assert [*releases, compile_world(world)] == [cold(world, monkeypatch)] * 4


def test_the_cache_stays_within_its_limit_by_forgetting_what_was_used_longest_ago(shelf, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 100_000)
    store = cache.Cache()
    for number in range(40):
        store.put(str(number), bytes(8000))
        os.utime(shelf / str(number), (number, number))
        assert store.get("0")
        assert sum(path.stat().st_size for path in shelf.iterdir()) <= 100_000
    assert store.get("39")
    assert store.get("1") is None


@pytest.mark.parametrize(("builds", "loaded"), [(1, "False"), (0, "True")])
def test_a_cached_world_loads_no_decoder_or_encoder(world, builds, loaded):
    for _ in range(builds):
        compile_world(world)
    script = (
        "import pathlib, sys; from wayfare.server.compiler import compile_world; compile_world(pathlib.Path('.'));"
        "print(*(name in sys.modules for name in ('DracoPy', 'PIL', 'wasmtime', 'etcpak', 'fast_simplification')))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=world, text=True).split() == [
        "False",
        *[loaded] * 4,
    ]
