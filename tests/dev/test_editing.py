"""A developer stands at the origin of a yard, faces +z, and types edit commands. The compiler is the real one."""

import asyncio
import stat
import tomllib
from codecs import BOM_UTF8
from contextlib import suppress

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.server.compiler import compile_world
from wayfare.server.dev import building, revisions
from wayfare.server.dev.editing import editor, route
from wayfare.server.dev.editing.commands import HELP, Edit
from wayfare.server.dev.editing.document import Document
from wayfare.server.dev.editing.finding import Finder
from wayfare.server.dev.editing.sight import Sight, Stance
from wayfare.server.dev.editing.words import split_line
from wayfare.server.errors import UserError
from wayfare.shared.commands import EDITS
from wayfare.shared.room.kernels import Kernels
from wayfare.shared.room.world import World

from ..compiler.gltf_files import hill_file

WORLD = """\
# The yard
[kinds.coin]
shape = "sphere"
pickup = "coin"
position = [0, 1, 0]

[places.yard]
grid = 4
spawns = [{ position = [0, 0, 0] }]
maps = [{ rows = "T", cell = [-2, 0, 0], legend.T = { shape = "cylinder", size = [1, 3, 1] } }]

[[places.yard.objects]]  # The ground
shape = "plane"
size = [60, 1, 60]

[[places.yard.objects]]
name = "crate"  # Rules open it
shape = "box"
size = [2, 2, 2]
position = [0, 0, 5]  # Ahead

[[places.yard.objects]]
kind = "coin"
cell = [1, 0, 0]
turns = 1
"""
AHEAD = Stance("yard", (0, 0, 0), (0, 1.5, 0), 0, 0)


class Desk:
    """Stands in for the watcher and the compiler's process."""

    due = False

    def __init__(self, path):
        self.path, self.file, self.published, self.meanwhile = path, path / "world.toml", [], lambda: None
        self.revisions = revisions.Revisions(self, self)
        self.revisions.adopt(asyncio.run(self.revisions.try_draft(None)))
        self.editor = editor.Editor(self.revisions, self.published.append)

    async def build(self, draft):
        self.meanwhile()
        return building._build(self.path, set(), draft)

    def type(self, line, yaw=0, pitch=0, **values):
        return asyncio.run(self.editor.run(line, values, Stance("yard", AHEAD.feet, AHEAD.eye, yaw, pitch)))

    def refuses(self, line, told, **aim):
        before, count = self.file.read_bytes(), len(self.published)
        with pytest.raises(UserError, match=told):
            self.type(line, **aim)
        assert (self.file.read_bytes(), len(self.published)) == (before, count)

    @property
    def yard(self):
        return tomllib.loads(self.file.read_text("utf-8-sig"))["places"]["yard"]


@pytest.fixture(autouse=True)
def without_numba(monkeypatch):
    monkeypatch.setattr(revisions, "warm_world", lambda release: World(release.digest, release.units, Kernels()))


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "world.toml").write_text(WORLD)
    return Desk(tmp_path)


def test_the_developer_is_told_what_is_near_and_what_they_look_at_solid_or_not(desk):
    assert desk.type("near").splitlines() == [
        "  4.0 m  #2 crate: box  world.toml:16  (looked at)",
        "  0.0 m  #1 plane  world.toml:12",
        "  3.6 m  #3 coin  world.toml:22",
        "  7.5 m  (map) cylinder  world.toml:10",
    ]
    assert desk.type("what", yaw=90).startswith("#3 coin  world.toml:22\nYou look at [3.5, 1.5, 0].")
    assert desk.type("what", pitch=80) == "You are looking at no object."
    assert desk.type("get crate.size") == "world.toml:19: places.yard.objects[2].size\n[2, 2, 2]"
    assert desk.type("get #3 pickup") == 'world.toml:4: kinds.coin.pickup\n"coin"'
    assert desk.type("get movement.gravity").startswith("movement.gravity is not set, so it is 22")


def test_an_edit_changes_its_own_line_and_goes_out_at_once(desk):
    assert "20 + position = [1, 0, 5]  # Ahead" in desk.type("move by=1,0,0")
    assert desk.file.read_text() == WORLD.replace("[0, 0, 5]", "[1, 0, 5]")
    assert [each.release.digest for each in desk.published] == [compile_world(desk.path).digest]


def test_objects_are_added_shaped_copied_and_removed(desk):
    desk.type("add cone name=hat color=#ff0000", yaw=180, pitch=-45)
    for line in ("turn it 100", "turn hat -10", "scale it 2", "tag it +tall +red", "tag hat -red", "copy hat"):
        desk.type(line)
    desk.type("set it data.gold=5", label="Mine")
    desk.type("unset hat-2 color")
    desk.type("add coin here")
    desk.type("remove hat")
    hat = {"shape": "cone", "position": [0, 0, -3.5], "name": "hat-2", "rotation": [0, 90, 0], "scale": 2}
    assert desk.yard["objects"][3:] == [
        hat | {"tags": ["tall"], "data": {"gold": 5}, "label": "Mine"},
        {"kind": "coin", "position": [0, 1, 0]},
    ]


def test_a_move_is_in_metres_of_the_place_whatever_the_cell_and_the_kind(desk):
    desk.type("move #3 by=0,0,2")
    assert desk.published[-1].release.source_map.places["yard"].transforms[2, :, 3].tolist() == [4, 1, 2]
    desk.type("move #3 7,0,-3")
    assert desk.published[-1].release.source_map.places["yard"].transforms[2, :, 3].tolist() == [7, 0, -3]


def test_spawns_lights_kinds_and_the_worlds_own_keys_are_edited_too(desk):
    desk.type("spawn", yaw=90)
    for line in ("turn spawns[1] 10", "add light 1,0,1 range=5", "set kinds.gem shape=cone", "add gem 9,0,9"):
        desk.type(line)
    desk.type('set title="My yard" environment.horizon=#102030 movement.jump_height=2')
    manifest, yard = desk.published[-1].release.manifest, desk.yard
    assert (manifest.title, manifest.movement.jump_height, list(manifest.kinds)) == ("My yard", 2, ["coin", "gem"])
    assert yard["spawns"] == [{"position": [0, 0, 0], "yaw": 100}, {"position": [0, 0, 0]}]
    assert (yard["lights"], yard["environment"]) == ([{"position": [1, 1.5, 1], "range": 5}], {"horizon": "#102030"})


def test_a_places_streaming_is_edited_checked_and_undone(desk):
    desk.type("set places.yard.streaming.load_radius=64")
    assert desk.yard["streaming"] == {"load_radius": 64}
    desk.refuses("set places.yard.streaming.load_radius=1", "load_radius")
    desk.type("undo")
    assert desk.file.read_text() == WORLD


def test_a_mistake_has_the_compilers_words_and_changes_nothing(desk):
    desk.refuses("set crate colour=#ff0000", r"^world\.toml:21: places\.yard\.objects\[2\]\.colour.*mean 'color'")
    desk.refuses("set color=#ff0000 shape=spere", "Did you mean 'sphere'")
    desk.refuses("set position=1,2", "length 3")
    desk.refuses("remove crat", "Did you mean 'crate'")
    desk.refuses("unset crate sise", "Did you mean 'size'")
    desk.refuses("add coim", "Did you mean 'coin'")
    desk.refuses("add ../other.glb", "outside the world's folder")
    desk.refuses("unset shape", "only a shape has a size")
    desk.refuses("remove #9", r"has no places\.yard\.objects\[9\]")
    desk.refuses("turn crate", r"\[OBJECT\] DEGREES")
    desk.refuses("undo", "nothing to undo")
    (desk.path / "rules.py").write_text(
        "from wayfare import Rules\nrules = Rules()\n"
        "@rules.on_start\ndef start():\n    rules.room.spawn('coin', (0, 0, 0))\n"
    )
    desk.type("remove #3")
    desk.refuses("unset kinds.coin", "the rules cannot start")


def test_what_is_not_an_object_of_the_file_says_where_to_edit_it(desk, tmp_path):
    desk.refuses("remove", r"'T' of a map.*world\.toml:10.*set maps\[1\]\.legend\.T KEY", yaw=270)
    level = hill_file(2)
    level.json["nodes"][0]["name"] = "Gate-thing"
    (tmp_path / "level.glb").write_bytes(level.glb())
    (tmp_path / "maze.py").write_text("def build():\n    return [dict(name='wall', shape='box', position=[9, 0, 9])]\n")
    desk.type("set generate=maze.py:build")
    desk.type("add level.glb 20,0,20")
    desk.refuses("turn wall 90", "made by maze.py:build")
    desk.refuses("remove Gate", "marked in level.glb. Edit it in Blender")
    (tmp_path / "world.py").write_text("world = {'places': {'yard': {'objects': [{'shape': 'plane'}]}}}")
    for name, told in (("world.py", "Edit and save that file"), ("level.glb", "write a world.toml")):
        with pytest.raises(UserError, match=told):
            Desk(tmp_path / name).type("add box here")
    assert "#1 plane  world.py" in Desk(tmp_path / "world.py").type("near")


def test_undo_and_redo_give_the_same_bytes_and_the_file_keeps_its_link_mode_mark_and_line_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(editor, "MAX_STEPS", 3)
    real = tmp_path / "real.toml"
    real.write_bytes(BOM_UTF8 + WORLD.replace("\n", "\r\n").encode())
    real.chmod(0o640)
    (tmp_path / "world.toml").symlink_to(real)
    desk, states = Desk(tmp_path), []
    for line in ("add box", "copy crate", "spawn", "remove #3"):
        desk.type(line)
        states.append(real.read_bytes())
    assert all(each.startswith(BOM_UTF8) and each.count(b"\n") == each.count(b"\r\n") for each in states)
    for verb, state in (("undo", 2), ("undo", 1), ("redo", 2), ("undo", 1), ("undo", 0)):
        desk.type(verb)
        assert real.read_bytes() == states[state]
    desk.refuses("undo", "nothing to undo")
    desk.type("scale crate 2")
    desk.refuses("redo", "nothing to redo")
    assert (desk.file.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)
    assert set(tmp_path.iterdir()) == {real, desk.file}
    real.chmod(0o440)
    desk.refuses("remove crate", "read-only")


def test_any_edits_and_as_many_undos_give_the_same_bytes(desk):
    lines = ["add coin", "copy #3", "remove #3", "turn #1 30", "tag crate +a", "unset crate position", "spawn"]

    @settings(max_examples=12, derandomize=True, deadline=None)
    @given(st.lists(st.sampled_from(lines), min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]), st.booleans())
    def run(typed, newline, has_mark):
        desk.file.write_bytes(BOM_UTF8 * has_mark + WORLD.replace("\n", newline).encode())
        states = [desk.file.read_bytes()]
        for line in typed:
            with suppress(UserError):
                if desk.type(line).startswith("Saved"):
                    states.append(desk.file.read_bytes())
        assert len(states) > 1
        for state in reversed(states[:-1]):
            desk.type("undo")
            assert desk.file.read_bytes() == state

    run()


def test_what_the_creator_saves_in_their_editor_is_never_lost(desk):
    desk.type("turn 10")
    first = '[[places.yard.objects]]\nshape = "cone"\nposition = [9, 0, 9]\n\n[[places.yard.objects]]  # The'
    desk.file.write_text(desk.file.read_text().replace("[[places.yard.objects]]  # The", first))
    desk.refuses("undo", "saved since `turn 10`")
    desk.refuses("remove it", "there is none")
    desk.type("set spin=5")
    assert [each.get("spin") for each in desk.yard["objects"]] == [None, None, 5, None]

    desk.meanwhile = lambda: desk.file.write_text(WORLD.replace('"box"', '"bocks"'))
    with pytest.raises(UserError, match="kept as saved"):
        desk.type("set spin=6")
    desk.meanwhile = lambda: None
    desk.refuses("remove", "Mend it first")
    desk.type("set crate shape=box")
    assert desk.file.read_text() == WORLD
    desk.file.write_text("title = ")
    desk.refuses("near", "not valid TOML")


def test_any_line_is_done_or_refused_in_words(desk):
    latest = desk.revisions.latest
    sight = Sight(latest.world, latest.release.source_map.places["yard"], AHEAD)
    paths = "crate #0 #3 it place spawns spawns[1] objects[4] grid.x kinds kinds.coin maps[1] size[4] tags name [1] ''"
    values = '1,2,3 1,2 here there nan 1e999 -1 box light +a -a {} {a=1} [[]] [1] true 2020-01-01 " ] = , a.b'
    word = st.sampled_from(f"{paths} {values}".split())
    pair = st.builds("{}={}".format, st.sampled_from([*paths.split(), "by", "position", "objects", "kind"]), word)

    @settings(max_examples=300, derandomize=True, deadline=None)
    @given(st.lists(st.tuples(st.sampled_from(EDITS[:-2]), st.lists(word | pair, max_size=3)), max_size=3))
    def run(lines):
        finder = Finder("world.toml", Document(WORLD), ("places", "yard"), sight, None)
        for verb, words in lines:
            with suppress(UserError):
                Edit(finder, AHEAD, *split_line(" ".join(words)), {}).run(verb)
            assert tomllib.loads(finder.document.text) is not None

    run()


def test_only_the_key_opens_the_route_and_sizes_and_rates_are_bounded(desk, monkeypatch):
    monkeypatch.setattr(route, "monotonic", lambda: 0.0)
    app = web.Application()
    app.router.add_post("/edit", route.EditRoute("secret", desk.editor).handle)
    stance = {"place": "yard", "feet": [0, 0, 0], "eye": [0, 1.5, 0], "yaw": 0, "pitch": 0}

    async def visit():
        async with TestClient(TestServer(app)) as http:

            async def post(line, key="secret", **more):
                order = {"line": line, "stance": stance, **more}
                response = await http.post("/edit", json=order, headers={"Authorization": f"Bearer {key}"})
                return response.status, await response.json()

            for key in ("", "secre", "sécret"):
                assert await post("remove crate", key) == (403, {"error": route.WRONG_KEY})
            assert (await post("set label=" + "x" * route.MAX_REQUEST_BYTES))[0] == 413
            assert (await post("remove crate", file="other.toml"))[0] == 400
            assert "no null" in (await post("set", values={"label": None}))[1]["error"]
            answers = [await post("help") for _ in range(route.RATE.burst)]
            assert (answers[0], answers[-1][0], tuple(HELP)) == ((200, HELP), 429, EDITS)

    asyncio.run(visit())
    assert desk.file.read_text() == WORLD
