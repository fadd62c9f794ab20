"""The rest of a game's world.toml: its rules' files, sounds, actions, materials, locks, and the mistakes in them."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.server.compiler import compile_world, describe
from wayfare.server.compiler.report.text import format_report
from wayfare.server.errors import UserError
from wayfare.shared.content.interface import Action, Item
from wayfare.shared.content.material import Alpha
from wayfare.shared.content.sound import Sound
from wayfare.shared.content.texture import Texture
from wayfare.shared.rules.script import Condition

from .gltf_files import UVS, GltfFile, doorway, encode_image, puppet
from .releases import YARD, Opened, write_world

WAV = b"RIFF\0\0\0\0WAVEfmt "
BOX = '[[places.yard.objects]]\nshape = "box"\n'
PUPPET = '[[places.yard.objects]]\nmodel = "puppet.glb"\n'


def write(folder, text, files=()):
    for name, content in ({"ding.wav": WAV, "wall.png": encode_image(np.full((4, 4, 3), 9))} | dict(files)).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return write_world(folder, text, puppet=puppet("Wave"), doorway=doorway())


def test_the_rules_come_with_what_they_import_and_are_never_run(tmp_path):
    files = {
        "rules.py": "import math, quests.first\nraise SystemExit\ndef late():\n    from names import A",
        "names.py": "# coding: latin-1\r\nA = 'é'\r\n".encode("latin-1"),
        "quests/__init__.py": b"\xef\xbb\xbffrom . import second",
        "quests/first.py": "from .second import *\nimport rules",
        "quests/second.py": "",
    }
    seen = set()
    sources = compile_world(
        write(tmp_path, YARD, files | {"secrets.py": "", "quests/unused.py": "("}), seen
    ).script.sources
    assert set(sources) == set(files)
    assert sources["names.py"].endswith("A = 'é'\n")
    assert {tmp_path / name for name in (*files, "world.toml")} <= seen


def test_an_edit_to_the_rules_alone_keeps_the_manifest(tmp_path):
    text = YARD + PUPPET + 'name = "guard"'
    first, second = (compile_world(write(tmp_path, text, {"rules.py": f"SAY = {word!r}"})) for word in ("Hi", "Bye"))
    assert first.digest == second.digest
    assert first.script != second.script


def test_a_folder_of_one_model_plays_with_its_rules_but_the_model_alone_runs_none(tmp_path):
    (tmp_path / "house.glb").write_bytes(doorway().glb())
    (tmp_path / "rules.py").write_text("x = 1")
    assert list(compile_world(tmp_path).script.sources) == ["rules.py"]
    alone = compile_world(tmp_path / "house.glb")
    assert not alone.script.sources
    assert not alone.manifest.interface.ui.crosshair

    (tmp_path / "shed.glb").write_bytes(doorway().glb())
    with pytest.raises(UserError, match="It could start:") as refusal:
        compile_world(tmp_path)
    assert compile_world(write_world(tmp_path, str(refusal.value).partition("start:")[2])).script.sources


def test_sounds_actions_items_and_switches_reach_the_manifest(tmp_path):
    text = """
        ui.chat = false
        sounds = { ding = "ding.wav", hum = { file = "ding.wav", volume = 0.5, range = 8 } }
        items = { iron_key = { icon = "K" } }
        actions.wave = "g"
        actions.throw_ball = { key = ["1", "KeyF", "numpad1", ";"], mouse = "left", gamepad = "RT", touch = false }
        places.yard = { music = "hum", objects = [{ shape = "plane", size = [9, 1, 9] }] }
    """
    yard = Opened(release := compile_world(write(tmp_path, text)))
    sounds, interface = release.manifest.sounds, release.manifest.interface
    assert yard.load(sounds["ding"].unit, Sound).data == WAV
    assert sounds["ding"].unit.digest in release.files
    assert (sounds["hum"].volume, sounds["hum"].range, yard.place.music) == (0.5, 8, "hum")
    keys = ("Digit1", "KeyF", "Numpad1", "Semicolon")
    assert interface.actions == (
        Action("wave", "Wave", ("KeyG",)),
        Action("throw_ball", "Throw ball", keys, "left", "rt", False),
    )
    assert (interface.items, interface.ui.chat, interface.ui.hints) == (
        (Item("iron_key", "Iron key", "K"),),
        False,
        True,
    )
    assert "Actions:   wave (KeyG)" in format_report(describe(release))


def test_a_texture_is_tiled_in_metres_and_a_material_changes_only_what_it_gives(tmp_path):
    text = '[materials]\nwall = { texture = "wall.png", tile = 2, opacity = 0.5 }\n'
    text += 'lava = { color = "#ff0000", glow = 4 }\n'
    yard = Opened(compile_world(write(tmp_path, text + YARD + 'material = "wall"\n' + PUPPET + 'material = "lava"')))
    [floor], lava = yard.model(0).surfaces, yard.model(1).surfaces[0].material
    assert np.ptp(floor.uvs[floor.normals[:, 1] > 100], axis=0) == pytest.approx([10, 10], abs=0.01)
    assert (floor.material.color_map.id, floor.material.alpha) == (yard.cells[0].models[0].textures[0].id, Alpha.BLEND)
    assert (lava.color, lava.emissive, lava.emissive_strength, lava.color_map) == ((1, 0, 0, 1), (1, 0, 0), 4, None)

    (tmp_path / "wall.png").write_bytes(encode_image(np.full((4, 4, 3), 200)))
    assert compile_world(tmp_path).digest != yard.release.digest


def test_a_texture_follows_the_uvs_of_a_model_that_was_exported_without_one(tmp_path):
    sign = '[[places.yard.objects]]\nmodel = "sign.glb"\n'
    text = '[materials]\nwall = { texture = "wall.png" }\n' + YARD + sign + sign + 'material = "wall"'
    files = {"sign.glb": GltfFile().show(attributes={"TEXCOORD_0": UVS / 4}).glb()}
    yard = Opened(compile_world(write(tmp_path, text, files)))
    assert yard.model(1).surfaces[0].uvs is None
    assert sorted(yard.model(2).surfaces[0].uvs.tolist()) == sorted((UVS / 4).tolist())


def test_a_new_texture_on_a_leaf_is_cut_out_and_laid_as_the_old_one_was(tmp_path):
    leaf, transform = GltfFile(), {"extensions": {"KHR_texture_transform": {"scale": [16, 16]}}}
    green = leaf.textured(encode_image(np.full((2, 2, 4), 255)), transform, alphaMode="MASK")
    files = {"leaf.glb": leaf.show(attributes={"TEXCOORD_0": UVS}, material=green).glb()}
    files["autumn.png"] = encode_image(np.full((2, 2, 4), 40))
    text = (
        '[materials.autumn]\ntexture = "autumn.png"\n' + YARD + PUPPET.replace("puppet", "leaf") + 'material = "autumn"'
    )
    yard = Opened(compile_world(write(tmp_path, text, files)))
    [texture] = yard.cells[0].models[1].textures
    assert yard.release.load(texture.preview, Texture).levels[0][0, 0].tolist() == [40, 40, 40, 40]
    assert yard.model(1).surfaces[0].material.color_map.transform[0] == 16


def test_a_portal_with_a_condition_is_locked(tmp_path):
    portals = "".join(
        f'[[places.yard.portals]]\nto = "b"\nposition = [{x}, 0, 0]\n{keys}\n'
        for x, keys in ((-5, ""), (5, 'has = { gem = 3 }\nwhen = "lit"\notherwise = "Shut"'))
    )
    release = compile_world(write(tmp_path, YARD + portals + YARD.replace("yard", "b")))
    assert release.script.locks == {"yard": {1: Condition({"gem": 3}, {"lit": True}, "Shut")}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BOX + 'tags = "coin"', ":7: .*tags: expected a list.*square brackets"),
        (BOX + "on_touch = { giv = 'a' }", ":7: .*on_touch.giv: .*Did you mean 'give'"),
        (BOX + "on_touch.give.gold = 0", ":7: .*give.gold: expected an integer >= 1"),
        (BOX + "data.born = 2020-01-01", ":7: .*data: it is not plain data"),
        (BOX + "trigger = true", ":5: .*a trigger is an unseen box"),
        (BOX + "respawn_after = 3", ":5: .*only a pickup"),
        (BOX + "movement.walk_speed = 3", ":5: .*`character = true`"),
        (BOX + "character = true\nmovement.slope_limit = 80", ":8: .*movement: .*<= 65.0 for slope_limit"),
        (PUPPET + 'character = true\nstances.walk = "Wav"', ":8: .*stances.walk: .*Did you mean 'Wave'"),
        (PUPPET + 'hide = ["hat"]\non_touch.swing.hat = 9', ":5: .*'hat' cannot swing"),
        ('[[places.yard.objects]]\npickup = "coin"', ":5: .*nothing to touch"),
        (
            '[kinds.a]\nmodel = "puppet.glb"\n[[places.yard.objects]]\nkind = "a"\nsize = [1, 1, 1]',
            ":7: .*keys of its kind",
        ),
        (
            '[kinds.a]\nmodel = "puppet.glb"\nclip = "Wav"\n[[places.yard.objects]]\nkind = "a"',
            ":7: kinds.a.clip: .*'Wave'",
        ),
        ('[kinds.a]\nname = "b"', ":6: kinds.a.name: a kind has no name"),
        ('[kinds."a/b"]\nshape = "box"', ":5: .*with no / or #"),
        ('[sounds]\nding = "wall.png"', ":6: sounds.ding: 'wall.png' is not a sound"),
        ('[sounds]\nding = { file = "dong.wav" }', ":6: sounds.ding.file: .*Did you mean 'ding.wav'"),
        ('[materials.a]\ntexture = "wal.png"\n' + BOX + 'material = "a"', ":6: materials.a.texture: .*mean 'wall.png'"),
        ('[materials.a]\ntexture = "ding.wav"', ":6: materials.a.texture: .*not a whole PNG"),
        ('[actions]\na = "w"', ":6: actions.a: 'w' is already for moving"),
        ('[actions]\na = "F"\nb.key = ["G", "KeyF"]', r":7: actions.b.key\[2\]: .*already for the action 'a'"),
        *((f'[actions]\na = "{key}"', ":6: .*the browser's shortcuts") for key in ("ctrl", "AltRight", "Meta")),
        ('[actions]\na = "Tab"', ":6: .*already for freeing the pointer"),
        ('[actions]\na.gamepad = "x"', ":6: .*already for interacting"),
        ('[actions]\na.mouse = "lft"', ":6: .*Did you mean 'left'"),
        ("[actions]\na.touch = false", ":6: .*nothing can start it"),
        ("[ui]\ncrosshairs = false", ":6: .*Did you mean 'crosshair'"),
    ],
)
def test_a_mistake_in_a_game_is_given_once_at_its_line(tmp_path, text, expected):
    with pytest.raises(UserError, match=rf"\A.*world\.toml{expected}.*\Z"):
        compile_world(write(tmp_path, YARD + text))


def test_wrong_names_and_a_syntax_error_are_all_given_at_once(tmp_path):
    text = """\
        sounds.ding = "ding.wav"
        materials.stone.roughness = 1
        kinds.coin.shape = "sphere"
        actions.zap = "Bakspace"
        [places.yard]
        music = "dong"
        objects = [
            { kind = "con" },
            { shape = "box", material = "ston", on_touch.sound = "dink" },
            { model = "doorway.glb", on_interact.swing.dor = 90 },
            { model = "puppet.glb", clips = ["Wav"] },
        ]
    """
    with pytest.raises(UserError) as refusal:
        compile_world(write(tmp_path, text, {"rules.py": "import more", "more.py": "x = 1\nreturn x"}))
    assert "more.py:2: SyntaxError: 'return' outside function" in str(refusal.value)
    assert re.findall(r"toml:(\d+): .*Did you mean '(\w+)'", str(refusal.value)) == [
        *[
            ("4", "Backspace"),
            ("6", "ding"),
            ("8", "coin"),
            ("9", "stone"),
            ("9", "ding"),
            ("10", "door"),
            ("11", "Wave"),
        ]
    ]


PAIRS = [
    *("shape = 'box'", "model = 'puppet.glb'", "model = 'doorway.glb'", "trigger = true", "character = true"),
    *("size = [1, 2, 1]", "scale = -2", "scale = 1e-6", "scale = 9e4", "collider = 'box'", "collider = 'none'"),
    *("pickup = 'a'", "hidden = true", "parts = ['*']", "parts = ['hat']", "clip = 'Wave'", "clips = ['*']"),
    *("motion.turn = 90", "material = 'm'", "only = ['hat']", "on_touch.swing.door = 9", "on_interact.play = 'Wave'"),
    *("movement.height = 0", "movement.radius = 3", "stances.idle = ''", "label = 'a'", "data.a = [1, { b = nan }]"),
]
KEYS = st.lists(st.sampled_from(PAIRS), max_size=4, unique_by=lambda pair: pair.split()[0]).map("\n".join)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(kind=KEYS, own=KEYS)
def test_any_keys_of_a_kind_and_its_object_give_a_release_or_a_message(tmp_path_factory, kind, own):
    start = "materials.m.texture = 'wall.png'\n[places.yard]\nspawns = [{ position = [0, 0, 0] }]\n"
    text = f"{start}{YARD}[[places.yard.objects]]\nkind = 'k'\n{own}\n[kinds.k]\ntags = ['t']\n{kind}"
    try:
        outcome = describe(compile_world(write(tmp_path_factory.mktemp("game"), text))).kinds
    except UserError as refusal:
        outcome = re.findall(r"\A.*world\.toml:\d+: ", str(refusal))
    assert len(outcome) == 1


def test_the_game_in_the_manual_compiles(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "games.md").read_text(encoding="utf-8")
    text = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)[0]
    *_, gate = compile_world(write(tmp_path, text, {"models/doorway.glb": doorway().glb()})).script.things["yard"]
    assert (gate.on_interact.condition.has, list(gate.parts)) == ({"coin": 2}, ["door"])


def test_a_condition_that_nothing_can_meet_and_misnamed_rules_get_warnings(tmp_path):
    text = (
        YARD
        + BOX
        + 'pickup = "key"\n'
        + BOX
        + 'on_touch = { has = ["key", "keyy"], when = { lit = true, won = false } }'
    )
    item, state, rules = compile_world(write(tmp_path, text, {"rules.py.txt": ""})).warnings
    assert item.endswith(
        "world.toml:10: places.yard.objects[3].on_touch.has: nothing gives 'keyy'. Did you mean 'key'?"
    )
    assert "nothing sets 'lit'" in state
    assert "rules.py.txt: it is not run" in rules
    assert not compile_world(write(tmp_path, text, {"rules.py": "NAMES = 'keyy', 'lit'"})).warnings
