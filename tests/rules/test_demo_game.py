"""The demo's game, played on foot to its end."""

import random
import re

import pytest

from wayfare.server.compiler import compile_world
from wayfare.server.demo.quest import ALTAR, CHEST
from wayfare.testing.headless import HeadlessGame

from ..product import run_here


@pytest.fixture
def game():
    random.seed(1)  # Wick strolls at random.
    with HeadlessGame(None) as running:
        yield running


def go(player, *stops):
    for stop in stops:
        player.walk_to(stop, run=True, within=0.2)


def test_sparks_buy_the_key_to_the_sunstone_that_lights_the_cavern(game):
    ada, bo = game.join("Ada"), game.join("Bo")
    ada.expect_hud("goal", "Find sparks: 0/10")
    go(ada, (5, 14), (5, 7), *(spark.position for spark in game.room.entities("spark", place="isles")[4:10]))
    ada.expect_hud("goal", re.compile("to Wick"))
    assert ada.sounds == ["spark"] * 10
    assert bo.hud["goal"] == "Find sparks: 0/10"

    go(ada, (5, -3))
    ada.walk_to(game.room.entity("wick").position, within=1)
    ada.until(lambda: ada.prompt == "Talk to Wick")
    ada.interact()
    assert +ada.inventory == {"key": 1}
    go(ada, (5, 4), (-2, 6.5), (-4.6, 4.4))
    ada.until(lambda: ada.place == "temple")

    go(ada, (4, 23), (4, 2), (0, 0), (0, -19))
    ada.walk_to(CHEST, within=1.5)
    ada.interact()
    assert game.room.entity("chest").angle("lid") == -100
    go(ada, (0, -20), (0, -23))
    ada.until(lambda: ada.place == "cavern")

    go(ada, (0, 10))
    ada.until(lambda: "bump" in ada.sounds)
    go(ada, (0, 0))
    ada.walk_to(ALTAR, within=1.2)
    ada.interact()
    bo.expect_toast("Ada has lit Glimmer Deep!")
    assert not game.room.entity("offering").hidden
    ada.expect_hud("goal", re.compile("Gather|to Wick"))
    game.run(seconds=5)
    assert bo.board("scores") == [("Ada", str(10 + ada.inventory["spark"] + 25)), ("Bo", "0")]


def test_everything_tells_someone_with_empty_hands_what_to_do(game):
    ada, wick = game.join("Ada"), game.room.entity("wick")
    start = wick.position
    game.until(lambda: wick.distance_to(start) > 1)
    for name, hint in (("wick", "10 sparks"), ("chest", "Wick has the key"), ("altar", "A sunstone")):
        there = game.room.entity(name).position
        ada.player.teleport(there + (0, 0.1, 1.3), yaw=180)  # noqa: RUF005
        ada.until(lambda there=there: ada.place == there.place)
        ada.interact()
        ada.expect_toast(hint)
    assert not {"key", "sunstone"} & set(+ada.inventory)


def test_every_spark_is_where_a_player_can_stand_and_take_it(game):
    ada = game.join("Ada")
    for spark in game.room.entities("spark"):
        there = spark.position
        spark.reset()
        ada.player.teleport(there + (0, 0.4, 0))  # noqa: RUF005
        game.until(lambda spark=spark: not spark.exists and ada.player.grounded, timeout=2)
        assert ada.player.distance_to(there) < 0.5, there


def test_the_demo_is_exported_as_a_solo_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_here("export", "demo", "site", "--solo")
    assert list((tmp_path / "site/units").rglob(f"*{compile_world(None).digest}*"))
