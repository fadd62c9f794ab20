"""An export is whole at every moment, holds nothing private, and touches no file that is not its own."""

import base64
import html
import io
import json
import os
import re
import zipfile
from functools import partial
from pathlib import Path

import pytest
from filelock import FileLock
from PIL import Image

from wayfare.server.commands.options import DEFAULT_KEEP
from wayfare.server.compiler import compile_world
from wayfare.server.errors import UserError
from wayfare.server.export import admission_for, server_warning, write_site
from wayfare.shared.admission import Admission
from wayfare.web.bundle import build_bundle
from wayfare.web.runtime.files import StaticFile

from ..compiler.test_packs import write_hill
from ..origins import origin_of
from ..product import YARD, run_here, write_world


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".wayfare" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def publish(out, version, keep=DEFAULT_KEEP):
    """A site whose page lists the files that it needs."""
    immutable = {"units/common": b"common", f"units/{version}": b"unit", f"static/{version}/a.js": b"script"}
    return write_site(out, immutable, {"index.html": StaticFile.compress(" ".join(immutable).encode())}, keep)


def is_whole(out):
    return all((out / name).is_file() for name in (out / "index.html").read_text().split())


class TestFolder:
    def test_exporting_again_writes_only_what_is_new_or_damaged(self, tmp_path):
        assert publish(tmp_path, 1).new == 5
        assert publish(tmp_path, 1).new == 0
        (tmp_path / "units/common").write_bytes(b"commoN")
        (tmp_path / "units/1").unlink()
        written = publish(tmp_path, 1)
        assert (written.new, written.mended, (tmp_path / "units/common").read_bytes()) == (2, 1, b"common")
        assert publish(tmp_path, 2).new == 3

    def test_earlier_exports_stay_within_a_bound_until_they_are_pruned(self, tmp_path):
        for version in (*range(10), 9, 9):
            written = publish(tmp_path, version)
        assert {path.name for path in (tmp_path / "static").iterdir()} == set(map(str, range(9 - DEFAULT_KEEP, 10)))
        assert written.kept == publish(tmp_path, 9, keep=0).removed == 2 * DEFAULT_KEEP
        assert contents(tmp_path).keys() == {".nojekyll", "index.html", "units/common", "units/9", "static/9/a.js"}

    @pytest.mark.parametrize("steps", range(6))
    def test_an_export_cut_at_any_step_leaves_a_whole_one_and_no_litter(self, tmp_path, monkeypatch, steps):
        publish(tmp_path, 1)
        left, replace = iter(range(steps)), Path.replace

        def until_cut(draft, path):
            if next(left, None) is None:
                raise KeyboardInterrupt
            replace(draft, path)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Path, "replace", until_cut)
            publish(tmp_path, 2, keep=0)
        assert is_whole(tmp_path)
        publish(tmp_path, 3, keep=0)
        assert contents(tmp_path).keys() == {".nojekyll", "index.html", "units/common", "units/3", "static/3/a.js"}

    def test_a_page_that_changes_within_a_second_is_still_newer_to_a_host(self, tmp_path):
        seconds = []
        for version in range(3):
            publish(tmp_path, version)
            seconds.append(int((tmp_path / "index.html").stat().st_mtime))
        assert seconds == sorted(set(seconds))

    def test_other_peoples_files_are_never_deleted_or_replaced(self, tmp_path):
        theirs = {".nojekyll": b"", "CNAME": b"garden.example"}
        for name, body in theirs.items():
            (tmp_path / name).write_bytes(body)
        publish(tmp_path, 1)
        for name in ("about.html", "static/1/notes.txt", "units/3"):
            (tmp_path / name).write_bytes(theirs.setdefault(name, b"theirs"))
        publish(tmp_path, 2, keep=0)
        before = contents(tmp_path)
        with pytest.raises(UserError, match="3 was not written by an export"):
            publish(tmp_path, 3)
        assert contents(tmp_path) == before
        assert theirs.items() <= before.items()

    def test_a_file_or_a_folder_of_something_else_is_refused_untouched(self, tmp_path):
        (tmp_path / "index.html").write_text("My home page")
        for out, cause in ((tmp_path, "is not an earlier export"), (tmp_path / "index.html", "is a file")):
            with pytest.raises(UserError, match=cause):
                publish(out, 1)
        assert [path.name for path in tmp_path.iterdir()] == ["index.html"]

    @pytest.mark.parametrize("ledger", ["{", '{"ours": ["../diary"]}', '{"ours": ["units/../../diary"]}'])
    def test_a_damaged_ledger_deletes_nothing(self, tmp_path, ledger):
        publish(tmp_path / "out", 1)
        (tmp_path / "diary").touch()
        (tmp_path / "out/.wayfare/ledger.json").write_text(ledger)
        with pytest.raises(UserError, match=r"ledger\.json is damaged"):
            publish(tmp_path / "out", 2)
        assert (tmp_path / "diary").exists()

    def test_two_exports_do_not_write_at_once(self, tmp_path):
        publish(tmp_path, 1)
        with FileLock(tmp_path / ".wayfare/lock"), pytest.raises(UserError, match="another export"):
            publish(tmp_path, 2)


@pytest.fixture
def world(tmp_path):
    return write_world(tmp_path / "yard", YARD.replace("The Yard", "Ada's <Yard>"))


@pytest.fixture
def rooms(closed_port):
    """The play link of a server that has not been started."""
    return f"http://127.0.0.1:{closed_port}/play/?world=garden"


export = partial(run_here, "export")


def admitted(out):
    return json.loads(next(out.glob("admission/*.json")).read_bytes())


def test_an_export_has_the_origins_layout_and_nothing_of_the_creators(world, rooms, tmp_path, capsys):
    (world / "rules.py").write_text("PASSWORD = 'open-sesame'")
    export(world, tmp_path / "out", "--rooms", f"{rooms}&token=open-sesame")
    files, bundle, said = contents(tmp_path / "out"), build_bundle(), capsys.readouterr()

    pages = {".nojekyll", "index.html", "embed.html", "service-worker.js", "admission/garden.json"}
    units = {f"units/{digest}" for digest in compile_world(world).files}
    assert files.keys() == pages | units | {name + suffix for name in bundle.files for suffix in ("", ".br", ".gz")}
    code = zipfile.ZipFile(io.BytesIO(files[bundle.boot["downloads"]["code.zip"]["url"]]))
    everything = b"".join([*files.values(), *map(code.read, code.namelist())])
    for private in ("open-sesame", tmp_path, Path(__file__).parents[2] / "web", "[[places.yard"):
        assert os.fsencode(private) not in everything
    assert admitted(tmp_path / "out")["rooms"] == rooms.replace("http", "ws").replace("?world=", "rooms/")
    assert f"as {len(files)} files" in said.out
    assert 'embed.html" title="Ada&#x27;s &lt;Yard&gt;"' in said.out
    assert b"<Yard>" not in files["embed.html"] + files["index.html"]
    assert "does not answer" in said.err


def test_a_world_of_five_hundred_models_is_under_a_thousand_files(rooms, tmp_path):
    objects = (
        f'[[places.yard.objects]]\nmodel = "{n}.glb"\nposition = [{n % 25 * 4}, 0, {9 + n // 25 * 4}]'
        for n in range(500)
    )
    world = write_world(tmp_path / "hills", "\n".join([YARD, *objects]))
    for number in range(500):
        write_hill(world, number, squares=4)
    export(world, tmp_path / "out", "--rooms", rooms)
    assert sum(path.is_file() for path in (tmp_path / "out").rglob("*")) < 1000


def test_content_may_lie_on_another_host_and_the_poster_is_made_small(world, rooms, tmp_path):
    Image.new("RGB", (4000, 2000), "teal").save(tmp_path / "shot.png")
    elsewhere = ("--content", "https://cdn.example/yard/units", "--allow-origin", "https://CDN.example:443/")
    export(world, tmp_path / "out", "--rooms", rooms.split("?")[0], *elsewhere, "--poster", tmp_path / "shot.png")
    admission = admitted(tmp_path / "out")
    assert (admission["deployment"], admission["origins"]) == ("yard", ["https://cdn.example"])
    assert admission["content"] == "https://cdn.example/yard/units/"
    assert "connect-src 'self' https://cdn.example ws://127" in html.unescape((tmp_path / "out/index.html").read_text())
    poster = re.search(r'base64,([^"]+)"', (tmp_path / "out/embed.html").read_text())[1]
    assert Image.open(io.BytesIO(base64.b64decode(poster))).size == (1600, 800)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rooms": "http://rooms.example/"}, "--rooms: .* use HTTPS"),
        ({"rooms": "rooms.example"}, "--rooms: .* not a web address"),
        ({"rooms": "https://ada:sesame@rooms.example/"}, "--rooms: the URL of rooms.example holds a user name"),
        ({"rooms": "wss://rooms.example/rooms/yard"}, "not a play link"),
        ({"rooms": "https://rooms.example/?world=../yard"}, "not a play link"),
        ({"rooms": "https://rooms.example;script-src/"}, "not a web address"),
        ({"rooms": "http://[::1]:8040/"}, "Use a host name"),
        ({"content": "units/"}, "--content: .* not a web address"),
        ({"content": "https://cdn.example/?key=1"}, "not a folder's address"),
        ({"content": "https://cdn.example/", "origins": ["https://other.example"]}, "not among the allowed"),
        ({"origins": ["*"]}, "--allow-origin: "),
    ],
)
def test_an_address_that_players_could_not_use_is_refused(world, options, message):
    with pytest.raises(UserError, match=message):
        admission_for(compile_world(world), "yard", **{"rooms": "https://rooms.example/"} | options)


def test_a_mistake_writes_nothing(world, rooms, tmp_path):
    for out in (world, tmp_path):
        with pytest.raises(UserError, match="holds the world's own files"):
            export(world, out, "--rooms", rooms)
    for poster in (world / "world.toml", world / "absent.png"):
        with pytest.raises(UserError, match=f"{poster.name}: .* Give a PNG"):
            export(world, tmp_path / "out", "--rooms", rooms, "--poster", poster)
    assert list(tmp_path.iterdir()) == [world]


def test_the_creator_hears_if_the_server_runs_another_release(serve):
    def warning(link, world, manifest):
        return server_warning(link, Admission(world, "", manifest * 64, rooms=f"ws{link[4:]}rooms/{world}"))

    link = serve(origin_of(build_bundle(), Admission("yard", "", "0" * 64), {}))
    assert warning(link, "yard", "0") is None
    assert "another version" in warning(link, "yard", "1")
    assert "does not answer for the world 'garden'" in warning(link, "garden", "0")
    site = serve(origin_of(build_bundle(), Admission("yard", "", "0" * 64, rooms="wss://rooms.example/yard"), {}))
    assert "not the server itself" in warning(site, "yard", "0")


def test_a_play_link_leads_to_the_same_rooms_however_it_ends(world):
    release = compile_world(world)
    for end in ("", "/", "?world=yard", "/index.html?world=yard"):
        admission = admission_for(release, "yard", f"https://rooms.example/play{end}")
        assert admission.rooms == "wss://rooms.example/play/rooms/yard"
