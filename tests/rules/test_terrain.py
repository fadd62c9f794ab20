from contextlib import ExitStack

import pytest

from wayfare import RulesError
from wayfare.server.errors import UserError
from wayfare.shared.rules import terrain_edits
from wayfare.testing.headless import HeadlessGame

LAND = """
[places.land.terrain]
seed = 3
hills = { height = 6, width = 80 }
flats = [{ position = [0, 2, 0], radius = 10 }]
colors.grass = "#40a040"
"""
HEAD = "from wayfare import Rules\nrules = Rules()\nroom = rules.room\n"


@pytest.fixture
def land(tmp_path):
    def start(more="", rules=""):
        (tmp_path / "world.toml").write_text(f"[places.land]\n{more}\n{LAND}")
        (tmp_path / "rules.py").write_text(HEAD + rules)
        return games.enter_context(HeadlessGame(tmp_path))

    with ExitStack() as games:
        yield start


def edits_of(player):
    return list(player.seat.client.here.edits)


def test_a_table_alone_gives_ground_that_is_crossed_with_no_correction(land):
    game = land()
    ada = game.join()
    assert ada.position == pytest.approx((0, 2, 0), abs=0.1)
    ada.walk_to((70, 0, -40), run=True)
    assert ada.position.y == pytest.approx(game.room.ground(70, -40).y, abs=0.3)
    assert ada.seat.character.corrections == 0


def test_a_hole_is_fallen_into_by_a_late_joiner_and_after_a_restart(land):
    game = land()
    ada = game.join()
    game.room.dig((0, 2, 6), 3)
    bo = game.join()
    for _ in range(2):
        assert len(edits_of(ada)) == 1 and edits_of(ada) == edits_of(bo)
        bo.player.teleport((0, 2, 0))
        game.run(0.5)
        bo.walk_to((0, 0, 6))
        game.run(1)
        assert bo.position == pytest.approx((0, -1, 6), abs=0.3)
        assert bo.seat.character.corrections == 0
        game.restart()


def test_building_lifts_whoever_it_would_bury_and_so_does_undoing_a_hole(land):
    game = land()
    ada, room = game.join(), game.room
    room.build(ada.player, box=(4, 6, 4), color="red")
    game.run(1)
    assert ada.position.y == pytest.approx(5, abs=0.1)
    assert room.raycast((0, 3, -9), (0, 0, 1)).is_terrain
    room.dig((0, 0, 0), box=(6, 12, 6))
    game.run(2)
    assert ada.position.y == pytest.approx(-6, abs=0.1)
    room.reset_ground()
    game.run(1)
    assert (ada.position.y, edits_of(ada)) == (pytest.approx(2, abs=0.1), [])
    game.restart()
    assert edits_of(ada) == []


def test_what_on_start_digs_is_not_doubled_and_a_dig_rewrites_one_page(land):
    game = land(rules="@rules.on_start\ndef begin(): room.dig((9, 2, 0))")
    ada = game.join()
    for number in range(terrain_edits.PAGE_EDITS + 5):
        game.room.dig((500 + number, 0, 0))
    game.run(1)
    before = edits_of(ada)
    game.room.dig((0, 50, 0))
    assert sorted(game.stepper.save().rooms[1]) in (["", " ground 1"], [" ground 1"])
    game.revise()
    assert edits_of(ada)[:-1] == before


def test_edits_have_a_limit_and_need_terrain(land, play, monkeypatch):
    game = land()
    game.join()
    monkeypatch.setattr(terrain_edits, "MAX_EDITS", 1)
    with pytest.raises(RulesError, match="64 m"):
        game.room.dig((0, 0, 0), 100)
    game.room.dig((20, 0, 0))
    with pytest.raises(RulesError, match="reset_ground"):
        game.room.dig((30, 0, 0))
    yard = play("")
    yard.join()
    with pytest.raises(RulesError, match="has no terrain"):
        yard.room.dig((0, 0, 0))


def test_objects_portals_and_spawns_stand_on_the_ground(land):
    game = land(
        """spawns = [{ position = [40, -30, 30] }]
        objects = [{ name = "post", shape = "box", position = [45, 1, 20], on_ground = true }]
        portals = [{ to = "hut", position = [0, 0, 5], on_ground = true }]
        [places.hut]
        objects = [{ shape = "box", size = [20, 1, 20], position = [0, -1, 0] }]
        portals = [{ to = "land", position = [0, 0, 5] }]
        spawns = [{ position = [0, 0, 0] }]"""
    )
    ada, room = game.join(), game.room
    assert ada.position == pytest.approx(room.ground(40, 30), abs=0.3)
    assert room.entity("post").position.y == pytest.approx(room.ground(45, 20).y + 1, abs=0.1)
    ada.player.teleport(place="hut")
    ada.until(lambda: ada.place == "hut")
    ada.walk_to((0, 0, 6))
    game.run(1)
    assert (ada.place, ada.position.y) == ("land", pytest.approx(2, abs=0.1))


def test_standing_on_ground_that_is_not_there_is_a_mistake(play):
    with pytest.raises(UserError, match=r"objects\[2\]\.on_ground: this place has no terrain"):
        play(objects='{ shape = "box", on_ground = true }')
