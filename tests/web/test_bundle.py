"""The runtime and the bundle: small, the same on every build, and refused when a browser could not run them."""

import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest

from wayfare.shared.admission import Admission
from wayfare.web.bundle import SHARED_SCRIPTS, WEB, build_bundle, content_security_policy
from wayfare.web.runtime import cache
from wayfare.web.runtime.archive import SOLO_FOLDERS
from wayfare.web.runtime.cache import BuildError, cached
from wayfare.web.runtime.image import load_image

MAX_DOWNLOAD_BYTES = 6_000_000


def code_of(bundle):
    return zipfile.ZipFile(BytesIO(bundle.files[bundle.boot["downloads"]["code.zip"]["url"]].body))


def test_everything_that_a_player_downloads_is_under_six_megabytes():
    assert sum(len(file.brotli) for file in build_bundle().files.values()) < MAX_DOWNLOAD_BYTES


def test_editing_our_python_changes_only_its_own_archive():
    before, after = build_bundle(), build_bundle(sources={"lantern.py": "LIT = True"})
    (changed,) = after.files.keys() - before.files.keys()
    assert changed.startswith("static/code-")
    assert {"lantern.py", "lantern.pyc", "wayfare/shared/records.pyc"} <= set(code_of(after).namelist())


def test_browsers_get_shaders_and_no_server_code():
    names = code_of(build_bundle()).namelist()
    assert any(name.endswith(".wgsl") for name in names)
    assert not any(name.startswith(("wayfare/server/", *SOLO_FOLDERS)) for name in names)


def test_only_a_world_with_terrain_downloads_and_keeps_its_code():
    bundle = build_bundle()
    url = bundle.boot["terrain"]["terrain.zip"]["url"]
    assert not any("/terrain/" in name for name in code_of(bundle).namelist())
    assert "terrain.zip" not in bundle.boot["downloads"]
    pages = [bundle.index(Admission("meadow", "", "0" * 64, terrain=terrain)).decode() for terrain in (False, True)]
    assert [f'"{url}":' in page for page in pages] == [False, True]


def test_a_second_build_gives_the_same_bytes(tmp_path, monkeypatch):
    first, shelves = build_bundle(), load_image().folder.parents[1]
    (tmp_path / "web").mkdir()
    for kind in ("downloads", "compressed"):  # These are found by content, and take most of the time.
        (tmp_path / "web" / kind).symlink_to(shelves / kind)
    monkeypatch.setenv("WAYFARE_CACHE", str(tmp_path))
    second = build_bundle()
    assert load_image().folder.is_relative_to(tmp_path)
    assert second.files.keys() == first.files.keys()
    assert second.index() == first.index()


@pytest.mark.parametrize(
    ("source", "module"),
    [
        ("\nimport sqlite3", "sqlite3"),
        ("def later():\n    from fractions import Fraction", "fractions"),
        ("import math\nfrom urllib import request", "urllib.request"),
        ("import numpy as np\nnp.random.default_rng()", "numpy.random"),
        ("\nfrom wayfare.server import origin", "wayfare.server"),
        ("\nfrom .absent import thing", "game.absent"),
    ],
)
def test_an_import_that_the_browser_lacks_fails_the_build(source, module):
    with pytest.raises(BuildError, match=rf"game/lantern\.py, line 2: .* no module '{module}'"):
        build_bundle(sources={"game/__init__.py": "", "game/lantern.py": source})


def test_an_import_for_type_checking_alone_is_allowed():
    source = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import sqlite3"
    assert "lantern.pyc" in code_of(build_bundle(sources={"lantern.py": source})).namelist()


def test_a_syntax_error_names_its_place():
    with pytest.raises(BuildError, match=r"lantern\.py, line 2"):
        build_bundle(sources={"lantern.py": "\ndef ("})


def test_the_page_has_a_text_for_every_reason():
    reasons = set(re.findall(r'data-page="([\w-]+)"', build_bundle().index().decode()))
    gate = {"missing", "unknown", "unauthorized", "forbidden", "offline", "insecure", "no-webgpu"}
    engine = {"integrity", "content", "room-full", "replaced", "outdated", "disconnected", "gpu-lost", "crash"}
    gate |= {"expired", "revoked", "closed", "too-many"}
    engine |= {"not-saving", "unknown-room", "no-node"}
    assert reasons == gate | engine | {"mismatch", "signature", "unsigned", "no-signatures", "kicked", "banned"}


@pytest.mark.parametrize("name", SHARED_SCRIPTS)
def test_a_script_that_runs_from_a_blob_names_no_other(name):
    assert '"./' not in (WEB / name).read_text("utf-8")


def test_the_policy_lets_the_page_reach_content_and_rooms_elsewhere():
    admission = Admission("meadow", "", "0" * 64, "https://cdn.example/units/", "https://rooms.example:8443/meadow")
    assert "connect-src 'self' https://cdn.example wss://rooms.example:8443;" in content_security_policy(admission)


def test_the_licences_of_what_we_ship_are_in_the_bundle():
    bundle = build_bundle()
    (path,) = re.findall(r'rel="license" href="([^"]+)"', bundle.index().decode())
    for name in (b"Pyodide", b"CPython", b"== PyScript", b"== numpy-", b"== msgpack-", b"== msgspec-"):
        assert name in bundle.files[path].body


class TestCache:
    @pytest.fixture(autouse=True)
    def empty(self, tmp_path, monkeypatch):
        monkeypatch.setenv("WAYFARE_CACHE", str(tmp_path))

    def test_builders_that_start_together_build_once(self):
        together, builds = threading.Barrier(4), []

        def build(folder):
            builds.append(folder)
            (folder / "result").write_text("whole")

        def read(_):
            together.wait()
            return (cached("kind", "key", build) / "result").read_text()

        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(read, range(4))) == ["whole"] * 4
        assert len(builds) == 1

    def test_a_failed_build_leaves_nothing_to_find(self):
        def stumble(folder):
            (folder / "half").touch()
            raise BuildError

        with pytest.raises(BuildError):
            cached("kind", "key", stumble)
        assert list(cached("kind", "key", lambda _: None).iterdir()) == []

    def test_it_does_not_grow_without_bound(self, monkeypatch):
        monkeypatch.setattr(cache, "MAX_FOLDERS_OF_A_KIND", 2)
        folders = [cached("kind", key, lambda _: None) for key in "abcde"]
        assert sum(folder.exists() for folder in folders) == 2
        assert folders[-1].exists()
