"""An editor that is given the schema agrees with the compiler."""

import json
import re
import tomllib
from pathlib import Path

import msgspec
import pytest
from jsonschema import Draft7Validator

from wayfare.server.cli import app
from wayfare.server.compiler import World, compile_world
from wayfare.server.compiler.description.schema import world_schema
from wayfare.server.compiler.description.world_file import read_world
from wayfare.server.demo import make_demo
from wayfare.server.errors import UserError

from .releases import YARD, write_world

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def editor():
    return Draft7Validator(world_schema())


def test_the_command_prints_a_valid_schema_that_describes_every_key(capsys):
    command, _, _ = app.parse_args(["schema"])
    command()
    schema = json.loads(capsys.readouterr().out)
    Draft7Validator.check_schema(schema)
    keys = [key for table in (schema, *schema["definitions"].values()) for key in table["properties"].values()]
    written = tomllib.loads((ROOT / "server/compiler/description/schema_help.toml").read_text(encoding="utf-8"))
    assert {key["description"] for key in keys} == {text for table in written.values() for text in table.values()}


def test_every_world_in_the_manual_is_accepted(editor):
    pages = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")))
    worlds = [text for text in re.findall(r"```toml\n(.*?)```", pages, re.DOTALL) if "[places." in text]
    assert len(worlds) >= 2
    for text in worlds:
        editor.validate(tomllib.loads(text))


def test_the_demo_is_accepted_as_a_file_would_have_it(editor):
    def as_toml(table):
        return {key: value for key, value in table.items() if value is not None and key != "given"}

    world = json.loads(msgspec.json.encode(make_demo()[0]), object_hook=as_toml)
    for layout in world["places"].values():
        layout["objects"] = layout["objects"][::10]
    assert len(msgspec.convert(world, World).places) == 3
    editor.validate(world)


@pytest.mark.parametrize(
    "text",
    [
        'titel = "A"\n' + YARD,
        YARD + 'colour = "#ffffff"',
        YARD + "motion.trun = 90",
        YARD + 'color = "rde"',
        YARD + 'collider = "ball"',
        YARD + "rotation = [0, 400, 0]",
        YARD + "scale = [1, 2]",
        YARD + "[places.yard.environment]\nzenith = [0, 0, 2]",
        YARD + "[[places.yard.portals]]\nyaw = 90",
        "room.max_players = 1.5\n" + YARD,
        "places = {}",
    ],
)
def test_the_editor_and_the_compiler_both_refuse(editor, tmp_path, text):
    assert not editor.is_valid(tomllib.loads(text))
    with pytest.raises(UserError):
        read_world(write_world(tmp_path, text) / "world.toml")


def test_a_colour_may_be_named_as_rules_name_it(editor, tmp_path):
    named, spelt = (f'{YARD}color = "{c}"\n[places.yard.environment]\nhorizon = "{c}"' for c in ("gold", "#ffd65a"))
    assert editor.is_valid(tomllib.loads(named))
    assert compile_world(write_world(tmp_path, named)).digest == compile_world(write_world(tmp_path, spelt)).digest
