"""Whatever rules hand over, and whatever a save holds, the room ticks, saves and keeps its players."""

from enum import StrEnum

import numpy as np
import pytest

from wayfare.shared.room import lobby
from wayfare.shared.room.simulation import room as simulation
from wayfare.shared.rules import game_objects, outbox
from wayfare.shared.wire.messages import Reason, Watch, encode
from wayfare.testing.headless import RulesFailed

CHEST = '{ name = "chest", shape = "box", position = [0, 0, 4], data = { loot = "gem", price = 5 } }'
CAVE = """
[places.cave]
spawns = [{ position = [0, 0, 0] }]
objects = [{ shape = "box", size = [40, 1, 40], position = [0, -1, 0] }]
"""
BLOCK = 'kinds.block.shape = "box"'


@pytest.mark.parametrize("text", [np.str_, lambda name: StrEnum("Names", [name])(name)])
def test_a_name_may_come_from_an_enum_or_from_numpy(play, text):
    game = play("", top=BLOCK, rest=CAVE)
    ada = game.join()
    ada.player.inventory.add(text("key"))
    ada.player.hud.text(text("score"), 1, at=text("top"), size=text("large"), color=None)
    ada.player.hud.bar(text("health"), 1, color=None)
    ada.player.hud.remove(text("health"))
    game.room.spawn(text("block"), (3, 0, 3), place=text("cave"))
    ada.player.teleport(place=text("cave"))
    game.stepper.save()
    game.run(1)
    assert (ada.hud, ada.place) == ({"score": "1"}, "cave")
    game.restart()
    assert (ada.inventory, game.room.entity("block").place) == ({"key": 1}, "cave")


@pytest.mark.parametrize("value", [np.zeros(3), np.complex64(1), np.datetime64("2020-01-01")])
def test_a_value_that_fails_in_its_own_way_is_named_and_the_rest_is_saved(play, value):
    game = play("", CHEST)
    game.join()
    game.room.entity("chest").state.update(price=value, loot="ruby")
    with pytest.raises(RulesFailed, match=r"entity.state\['price'\] is not being saved"):
        game.run(1)
    game.room.entity("chest").state["price"] = 6
    game.restart()
    assert game.room.entity("chest").state == {"loot": "ruby", "price": 6}


def test_what_is_taken_out_of_an_entitys_state_stays_out(play):
    game = play("", CHEST)
    game.join()
    game.room.entity("chest").state.pop("loot")
    game.restart()
    game.revise()
    assert game.room.entity("chest").state == {"price": 5}
    game.room.reset()
    game.restart()
    assert game.room.entity("chest").state == {"loot": "gem", "price": 5}


def test_a_condition_that_cannot_be_judged_is_reported_and_not_met(play):
    game = play("", '{ shape = "sphere", position = [0, 0, 4], on_touch = { when = { open = true }, give = "gem" } }')
    ada = game.join()
    game.room.state["open"] = np.zeros(3)
    ada.player.teleport((0, 0, 4))
    with pytest.raises(RulesFailed, match="ambiguous"):
        game.tick(2)
    game.room.state.clear()
    ada.expect_toast("It is locked.")


def test_a_character_at_the_edge_of_space_does_not_stop_a_save(play):
    game = play("", '{ name = "bird", character = true, position = [3, 0, 3] }')
    game.join()
    game.room.entity("bird").position = (0, 100_000, 0)
    game.room.entity("bird").launch((0, 50, 0))
    game.run(1)
    game.restart()
    assert game.room.entity("bird").position.y > 99_000


def test_characters_that_no_longer_fit_are_left_out_and_take_nothing_else_with_them(play, write, monkeypatch):
    game = play("", CHEST, BLOCK + '\nkinds.gem.shape = "sphere"')
    game.join()
    for x, kind in enumerate(["block", "block", "block", "gem"]):
        game.room.spawn(kind, (3 * x, 0, 9))
    game.room.entity("chest").state["price"] = 9
    monkeypatch.setattr(simulation, "MAX_CHARACTERS", 2)
    write(objects=CHEST, top='kinds.block.character = true\nkinds.gem.shape = "sphere"')
    with pytest.raises(RulesFailed, match="no space for another character"):
        game.revise()
    assert [len(game.room.entities(kind)) for kind in ("block", "gem")] == [2, 1]
    assert game.room.entity("chest").state["price"] == 9


def test_timers_wait_while_the_rules_cannot_load_over_their_save(play, write):
    rules = "def ring(): room.state['rang'] = True\n@rules.on_command('set')\ndef a(player, _): room.after(2, ring)\n"
    game = play(rules)
    game.join().say("/set")
    write(rules + "assert not room.time")
    with pytest.raises(RulesFailed, match="AssertionError"):
        game.revise()
    game.run(3)
    write(rules)
    game.revise()
    assert game.room.state == {"rang": True}


def test_a_tick_full_of_letters_does_not_keep_a_summoned_player_out(play, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_MESSAGES", 1)
    game = play("@rules.on_join\ndef send(player): player.teleport(place='cave')", rest=CAVE)
    ada = game.join()
    game.until(lambda: ada.place == "cave")


def test_two_characters_who_reach_one_coin_in_the_same_tick_get_one_between_them(play):
    game = play(
        """
        @rules.on_touch("coin", by="crow")
        def steal(crow, coin):
            coin.remove()
            room.state["stolen"] = room.state.get("stolen", 0) + 1
        """,
        '{ tags = ["coin"], shape = "sphere", collider = "none", position = [0, 0, 9] }',
        "kinds.crow.character = true",
    )
    game.join()
    for x in (-0.4, 0.4):
        game.room.spawn("crow", (x, 0, 9))
    game.run(0.5)
    assert game.room.state == {"stolen": 1}


def test_a_removed_entity_whose_state_is_read_is_let_go(play):
    game = play("", top=BLOCK)
    game.join()
    block = game.room.spawn("block", (3, 0, 3))
    block.remove()
    assert block.state == {}
    game.run(1)
    assert not game.stepper.lobby.hosted_rooms[1].game.journal.take_lent()


def test_a_large_baseline_is_made_once_for_all_and_is_no_reason_to_drop_a_slow_player(play, monkeypatch):
    game = play("", top=BLOCK, rest='portals = [{ to = "cave", position = [9, 0, 0] }]' + CAVE)
    ada, made = game.join(), []
    monkeypatch.setattr(game_objects, "encode", lambda things: made.append(things.place) or encode(things))
    monkeypatch.setattr(lobby, "MAX_BACKLOG_BYTES", 20_000)
    blocks = [game.room.spawn("block", (9, y, 9), place="cave") for y in range(400)]
    for portal in (0, None, 0, None):
        ada.ask(Watch(portal))
    assert made == ["cave"]
    blocks[0].remove()
    ada.seat.client.session.ask(Watch(0))
    ada.seat.frozen = True
    game.run(2)
    assert (made, ada.seat.backlog() > 40_000, ada.seat.closed) == (["cave", "cave"], True, None)
    monkeypatch.setattr(ada.seat, "backlog", lambda: 400_000)
    game.run(1)
    assert ada.seat.closed is Reason.NOT_READING


def test_an_entity_finds_its_timer_without_reading_the_others_and_cancelled_ones_do_not_pile_up(play, monkeypatch):
    game = play("def burn(block): block.label = 'burnt'", top=BLOCK)
    game.join()
    for y in range(50):
        game.room.after(2 + y / 50, game.room._game.modules.find("rules:burn"), game.room.spawn("block", (9, y, 9)))
    game.restart()
    rules, (first, *others) = game.stepper.lobby.hosted_rooms[1].game, game.room.entities("block")
    burn, read, decode = rules.modules.find("rules:burn"), [], rules.codec.decode
    monkeypatch.setattr(rules.codec, "decode", lambda data: read.append(data) or decode(data))
    assert (0 < game.room.time_left(burn, first) < 2, len(read) < 5) == (True, True)
    for _ in range(1000):
        game.room.cancel(burn, first)
        game.room.after(60, burn, first)
    assert len(rules.timers._heap) <= 2 * 50
    game.run(3)
    assert (first.label, {each.label for each in others}) == ("", {"burnt"})
