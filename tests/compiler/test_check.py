"""`wayfare check` tells a creator what a world costs, and refuses a place that would cost too much."""

import io
import json
import sys
import time

import numpy as np
import pytest

from wayfare.server.cli import check
from wayfare.server.compiler import compile_world, progress
from wayfare.server.errors import UserError

from ..product import wayfare
from .gltf_files import GltfFile, encode_image, hill_file, puppet
from .releases import YARD, write_world


@pytest.fixture
def world(tmp_path):
    noise = encode_image(np.random.default_rng(0).integers(0, 256, (256, 256, 3)))
    cellar = '[[places.cellar.objects]]\nshape = "box"\nsize = [9, 1, 9]\n'
    hills = "".join(f'[[places.yard.objects]]\nmodel = "hill.glb"\nposition = [{x}, 0, 0]\n' for x in (0, 30))
    dancer = '[[places.yard.objects]]\nmodel = "puppet.glb"\nclip = "Bow"\n'
    return write_world(tmp_path, YARD + hills + dancer + cellar, hill=hill_file(4, noise), puppet=puppet("Bow", "Wave"))


def test_json_gives_each_places_cost_and_each_models_contents(world, capsys):
    check(world, json=True)
    output = capsys.readouterr()
    report = json.loads(output.out)
    yard, cellar = report["places"]
    assert (report["triangles"], report["bounds"], output.err) == (12 + 64 + 2 + 12, [[-10, -1, -10], [32, 2, 10]], "")
    assert [yard[key] for key in ("name", "objects", "draws", "triangles", "joints", "textures")] == [
        "yard",
        4,
        5,
        78,
        3,
        1,
    ]
    assert yard["download_bytes"] - yard["first_play_bytes"] > 256 * 256 * 0.9
    assert yard["uncompressed_memory_bytes"] - yard["memory_bytes"] == pytest.approx(256 * 256 * 4, rel=0.01)
    assert cellar["textures"] == 0
    assert cellar["download_bytes"] < yard["download_bytes"] < report["download_bytes"] < report["stored_bytes"]
    assert report["heaviest"][0] == "hill.glb"
    (dancer,) = (model for model in report["models"] if model["name"] == "puppet.glb")
    assert (dancer["nodes"], dancer["size"], dancer["compiled_clips"]) == (["body", "hand", "hat"], [1, 2, 0], ["Bow"])
    assert dancer["clips"] == [{"name": "Bow", "duration": 1}, {"name": "Wave", "duration": 1}]


def test_the_text_has_a_row_for_each_place_and_names_the_heaviest_model(world, capsys):
    check(world)
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line]
    table = [row[0] for row in rows].index("Place")
    assert [row[:2] for row in rows[table + 1 : table + 5]] == [
        ["yard", "4"],
        ["cellar", "1"],
        ["Heaviest", "models"],
        ["hill.glb", "2"],
    ]


def test_the_text_for_a_model_lists_its_size_nodes_and_clips_with_no_control_characters(tmp_path, capsys):
    (tmp_path / "puppet.glb").write_bytes(puppet("Bow", "Wave\x1b[2J").glb())
    check(tmp_path / "puppet.glb")
    text = capsys.readouterr().out
    assert "Size: 1 x 2 x 0 m\nNodes: 3, of which 3 have names\n  body\n    hand\n    hat\n" in text
    assert "Clips: 2\n  Bow (1.00 s, playing)\n  Wave\ufffd[2J (1.00 s)\n" in text


def crowd(meshes, nodes):
    file = GltfFile().show().animate(0, "scale", [0, 0.1], np.ones((2, 3)))
    file.json["nodes"] += [{"mesh": 0}] * (meshes - 1) + [{}] * (nodes - meshes)
    return file


@pytest.mark.parametrize(
    ("file", "copies", "keys", "cause"),
    [
        (crowd(1000, 1000), 501, "", "501,000 draws.*budget is 500,000. Most are in many.glb .501,000.. Join"),
        (hill_file(160), 2000, "", "102,400,000 triangles.*budget is 100,000,000.*many.glb.*Simplify"),
        (crowd(1, 1000), 101, 'clip = "clip"', "101,000 joints.*budget is 100,000.*fewer objects play clips"),
    ],
    ids=["draws", "triangles", "joints"],
)
def test_a_place_over_a_budget_is_refused_with_the_cause_and_the_remedy(tmp_path, file, copies, keys, cause):
    text = f'[[places.yard.objects]]\nmodel = "many.glb"\ncollider = "none"\n{keys}\n' * copies
    with pytest.raises(UserError, match=rf"world\.toml:1: places\.yard: it has {cause}"):
        compile_world(write_world(tmp_path, text, many=file))


def test_a_terminal_is_shown_progress_on_stderr_alone(monkeypatch, capsys):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "PATIENCE_S", 0)
    monkeypatch.setenv("TERM", "xterm")
    bars = progress.Progress()
    with bars.step("Models", 3):
        pass
    for _ in range(3000):
        if "1/3" not in terminal.getvalue():
            time.sleep(0.01)
    bars.close()
    assert "Models" in terminal.getvalue()
    assert "1/3" in terminal.getvalue()
    assert capsys.readouterr().out == ""


def test_a_path_that_the_system_refuses_ends_the_command_with_one_message():
    result = wayfare("check", "a" * 300)
    assert result.returncode == 1
    assert result.stderr.startswith("a" * 300) and "Traceback" not in result.stderr
