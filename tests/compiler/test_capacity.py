"""What the compiler accepts, the renderer can hold."""

import numpy as np
import pytest

from wayfare.player.render.parts import pack_model
from wayfare.server.compiler import compile_world
from wayfare.server.compiler.places import budgets
from wayfare.server.errors import UserError
from wayfare.shared.content.capacity import footprint_of
from wayfare.shared.content.model import Model

from .gltf_files import TRIANGLE, GltfFile, puppet, skinned
from .releases import YARD, open_alone, write_world

OBJECT = '[[places.yard.objects]]\nmodel = "m.glb"\ncollider = "none"\n'
AVATAR = 'avatar.model = "m.glb"\n'


def test_a_footprint_is_what_the_renderer_makes_of_a_model(tmp_path):
    file = skinned(5, skins=2).lamp()
    file.show(targets=[{"POSITION": file.accessor(TRIANGLE)}] * 13)
    opened = open_alone(tmp_path, file.animate(8, "weights", [0, 1], np.arange(26)))
    model = opened.load(opened.cells[0].models[0].unit, Model)
    footprint, packed = footprint_of(model), pack_model(model, 0)
    assert (footprint.items, footprint.matrices) == (len(packed.parts), len(packed.matrices))
    assert footprint.links == 10 + 2 + 3


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        (skinned(250, 270), YARD + OBJECT, "limit of 65,535 joints"),
        (skinned(255, 257), YARD + OBJECT, "65,792 joints, morphs and deformed parts"),
        (skinned(250, 30), YARD + OBJECT * 300, r"items.*Most are in m.glb \(2,259,000\)"),
        (skinned(250, 8), AVATAR + YARD, r"items.*the avatar m.glb \(2,056,192\).*room.max_players"),
        (
            skinned(300).animate(0, "scale", [0, 30], np.ones((2, 3)), name="Idle"),
            AVATAR + YARD,
            "poses.*Most are in the avatar m.glb",
        ),
    ],
    ids=["joints", "links", "statues", "players", "poses"],
)
def test_what_would_not_fit_is_refused(tmp_path, monkeypatch, file, text, cause):
    monkeypatch.setitem(budgets.BUDGETS, "poses", (500_000, *budgets.BUDGETS["poses"][1:]))
    with pytest.raises(UserError, match=cause):
        compile_world(write_world(tmp_path, text, m=file))


def test_a_smaller_room_has_space_for_a_heavier_avatar(tmp_path):
    release = compile_world(write_world(tmp_path, "room.max_players = 16\n" + AVATAR + YARD, m=skinned(250, 8)))
    assert release.manifest.room.max_players == 16


def test_players_and_objects_that_play_a_clip_share_the_rows_of_entities(tmp_path, monkeypatch):
    monkeypatch.setitem(budgets.BUDGETS, "movers", (1024, *budgets.BUDGETS["movers"][1:]))
    with pytest.raises(UserError, match="1,025 players and objects that move"):
        compile_world(write_world(tmp_path, YARD + OBJECT + 'clip = "Turn"', m=puppet("Turn")))


def test_a_place_that_always_takes_more_memory_than_a_phone_has_gets_a_warning(tmp_path, monkeypatch):
    file = GltfFile().show().animate(0, "scale", [0, 30], np.ones((2, 3)))
    file.json["nodes"] += [{}] * 50
    monkeypatch.setattr(budgets, "LOW_TIER_PLACE_BYTES", 2 * 2**20)
    assert not compile_world(write_world(tmp_path, YARD + OBJECT, m=file)).warnings
    (warning,) = compile_world(write_world(tmp_path, YARD + OBJECT + 'clip = "clip"')).warnings
    assert "places.yard: its clips" in warning
    assert "Most is in m.glb" in warning
