"""A creator hears of all mistakes at once, each at its line."""

import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.server.compiler import compile_world, mistakes
from wayfare.server.compiler.description.toml_spans import find_lines
from wayfare.server.errors import UserError

from .gltf_files import doorway, puppet
from .releases import YARD, write_world

# In these, each line that must be reported ends with `# !` and a part of its message.
WRONG_VALUES = """title = '''The
[places.fake] # "Keep'''
veiw = "overhead"  # ! veiw: there is no such key. Did you mean 'view'?
movement . 'gravity' = -1.5  # ! movement.gravity: expected a number >= 0.1

[[places."old.yard".objects]]
shape = "box"
[[places."old.yard".portals]]  # ! places.'old.yard'.portals[1]: it needs the key `to`
yaw = 400  # ! yaw: expected a number <= 360
[[places."old.yard".objects]]
shape = "bax"  # ! objects[2].shape: 'bax' is not a choice here. Did you mean 'box'?
scale = 0  # ! objects[2].scale: scale must be from
[[places."old.yard".objects.lights]]
[[places."old.yard".objects.lights]]
color = "# red"  # ! objects[2].lights[2].color: '# red' is not a colour

[places.cave]
objects = [  # A comment with ] and "
    { shape = "box", size = [1.5, 2e0,
        3] },
    { shape = "box", yaw = 90 },  # ! cave.objects[2].yaw: there is no such key. Turn it with rotation = [0, YAW, 0]
    { shape = "box", motion = { travel = "slow" } },  # ! cave.objects[3].motion.travel: expected a number, got text
]
portals = [{ too = "yard" }]  # ! portals[1].too: there is no such key. Did you mean 'to'?
"""
WRONG_NAMES = f"""start = "yrad"  # ! start: there is no place named 'yrad'. Did you mean 'yard'?
[avatar]
model = "puppet.glb"
clips.walk = "Wlak"  # ! avatar.clips.walk: the model has no clip named 'Wlak'. Did you mean 'Walk'?
tint = ["hta"]  # ! avatar.tint[1]: no part of the model is named 'hta'. Did you mean 'hat'?
{YARD}
[[places.yard.objects]]
model = "dorway.glb"  # ! Did you mean 'doorway.glb'? The same goes for 1 more, the next at line 14.
[[places.yard.objects]]
model = "dorway.glb"
[[places.yard.objects]]
model = "puppet.glb"
clip = "walk"  # ! objects[4].clip: the model has no clip named 'walk'. Did you mean 'Walk'?
hide = [
    "hat",
    "hnad",  # ! objects[4].hide[2]: no part of the model is named 'hnad'. Did you mean 'hand'?
]
swing.bdy = 90  # ! Did you mean 'body'?
[[places.yard.objects.attach]]
to = "foot"  # ! attach[1].to: no part of the model is named 'foot'. Choose from body, hand, hat.
model = "doorway.glb"
only = ["handel"]  # ! attach[1].only[1]: no part of the model is named 'handel'. Did you mean 'handle'?
[[places.yard.objects]]
model = "doorway.glb"
clip = "Open"  # ! objects[5].clip: the model has no clip named 'Open'
[[places.yard.portals]]
to = "cave"  # ! portals[1].to: there is no place named 'cave'
"""


@pytest.mark.parametrize("text", [WRONG_VALUES, WRONG_NAMES], ids=["values", "names"])
@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n")], ids=["unix", "windows"])
def test_every_mistake_is_reported_at_once_at_its_own_line(tmp_path, text, start, ending):
    write_world(tmp_path, "", doorway=doorway(), puppet=puppet("Walk"))
    (tmp_path / "world.toml").write_bytes((start + text.replace("\n", ending)).encode())
    with pytest.raises(UserError) as refusal:
        compile_world(tmp_path)
    marked = [(number, line.split("# ! ")[1]) for number, line in enumerate(text.splitlines(), 1) if "# ! " in line]
    for message, (number, expected) in zip(str(refusal.value).splitlines(), marked, strict=True):
        assert message.startswith(f"{tmp_path / 'world.toml'}:{number}: ")
        assert expected in message


def test_a_damaged_model_is_named_once_and_hides_no_other_mistake(tmp_path):
    (tmp_path / "bad.glb").write_bytes(b"glTF")
    text = 'places.yard.objects = [{ model = "bad.glb" }, { model = "bad.glb", hide = ["a"] }, { model = "no.glb" }]'
    with pytest.raises(UserError) as refusal:
        compile_world(write_world(tmp_path, text))
    damaged, missing = str(refusal.value).splitlines()
    assert damaged.startswith(str(tmp_path / "bad.glb"))
    assert "objects[3].model: the file 'no.glb' is missing" in missing


def test_a_flood_of_mistakes_ends_in_a_count(tmp_path):
    with pytest.raises(UserError) as refusal:
        compile_world(write_world(tmp_path, (YARD + "colour = 1\n") * 130))
    assert str(refusal.value).splitlines()[100:] == ["and 30 more"]


def test_a_correct_file_is_not_searched_for_lines(tmp_path, monkeypatch):
    monkeypatch.delattr(mistakes, "find_lines")
    assert not compile_world(write_world(tmp_path, YARD)).warnings


SCALARS = st.sampled_from(
    [
        *("-1.5e3", "true", "1979-05-27 07:32:00.5Z", '""', "''", '"\\"]#\\\\"', "'\\'"),
        *('"""\na = 1\n"\\""""""', "'''\n[b]\n'''''", '"""\\\n """', '""""""', '"\u2028"'),
    ]
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner).map(lambda items: "[ # ]'\n" + ",\n".join(items) + "]")
        | st.lists(inner).map(lambda items: "{" + ",".join(f"'{n}'.@={each}" for n, each in enumerate(items)) + "}")
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(["", "[[a]]", "[[a.b]]", "[a.@]", '["\\u0063".@]']), VALUES), max_size=6))
def test_lines_are_found_for_just_the_keys_that_toml_has(entries):
    def keys(value, key=()):
        inner = value.items() if isinstance(value, dict) else enumerate(value, 1) if isinstance(value, list) else ()
        for name, item in inner:
            yield (*key, name), item
            yield from keys(item, (*key, name))

    text = "[[a]]\n" + "\n".join(f"{header}\n@ = {value}" for header, value in entries)
    text = re.sub("@", lambda at: f"line{text.count(chr(10), 0, at.start()) + 1}_{at.start()}", text)
    lines = find_lines(text)
    expected = dict(keys(tomllib.loads(text)))
    assert {key for key in lines if not isinstance(expected.get(key[:-1]), str)} == set(expected)
    assert all(key[-1].startswith(f"line{line}_") for key, line in lines.items() if str(key[-1]).startswith("line"))
