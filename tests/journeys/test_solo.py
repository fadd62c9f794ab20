"""A solo game on a file host: its save outlasts a reload, a lost network, a republish, bad rules and a new tab."""

from playwright.sync_api import expect

from ..compiler.gltf_files import hill_file
from ..product import YARD, run_here, write_world
from .file_hosts import http_server
from .playing import SMALL, command, draw_seldom, empty_http_cache, expect_widget, state, walk_to

COINS = "".join(f'[[places.yard.objects]]\nshape = "sphere"\npickup = "coin"\nposition = [0, 0, {z}]\n' for z in (3, 7))
RULES = """
from wayfare import Rules

rules = Rules()

@rules.on_tick
def show():
    for player in rules.room.players:
        player.hud.text("score", f"{player.inventory['coin']} coins")
"""
NEW_RULES = """
from statistics import mean

import numpy as np
import tomlkit

from wayfare import Rules

rules = Rules()

@rules.on_tick
def show():
    for player in rules.room.players:
        player.hud.text("score", f"{player.inventory['coin']} gold")

@rules.on_join
def greet(player):
    roll = np.random.default_rng(1).integers(7, 8)
    player.hud.text("sums", f"{mean([1, 3])} {roll} {np.fft.fft([2, 3])[0].real} {tomlkit.parse('a = 4')['a']}")
    for name in ("spin", "add"):
        player.hud.button(name, name)

@rules.on_button("spin")
def spin(player):
    while True:
        pass

@rules.on_button("add")
def add_up(player):
    sum(range(2**30), sum(range(2**30), sum(range(2**30))))
"""
NO_STORAGE = """
for (const name of ["indexedDB", "sessionStorage"])
  Object.defineProperty(window, name, { get() { throw new DOMException("", "SecurityError"); } });
Object.defineProperty(window, "localStorage", { value: null }); // As in an app's web view.
"""


def publish(world, out, text, rules):
    run_here("export", write_world(world, text, rules), out, "--solo")


def test_a_save_outlasts_everything(tmp_path, new_page, arrive):
    world, out = tmp_path / "yard", tmp_path / "www/games/yard"
    publish(world, out, YARD + COINS, RULES)
    ada = draw_seldom(new_page(**SMALL))
    with http_server(tmp_path / "www") as host:
        link = f"{host.url}games/yard/"
        assert arrive(ada, link) == "playing"
        walk_to(ada, 0, 3)
        expect_widget(ada, "score", "1 coins")
        ada.wait_for_selector("html[data-saving=saved]", state="attached")
        assert command(ada, "report")["saving"] == {"state": "saved"}
        ada.wait_for_selector("html[data-offline=ready]", state="attached")
        assert len(fetched := [path for path in host.requests() if "/units/" in path]) == len(set(fetched))
        first = command(ada, "report")["content"]["manifest"]

        ada.context.set_offline(True)
        (tmp_path / "www").rename(tmp_path / "away")  # Should anything get through.
        empty_http_cache(ada)
        assert arrive(ada, link) == "playing"
        expect_widget(ada, "score", "1 coins")
        walk_to(ada, 0, 7)
        expect_widget(ada, "score", "2 coins")
        ada.context.set_offline(False)
        (tmp_path / "away").rename(tmp_path / "www")

        publish(world, out, YARD.replace("#30a030", "#a03030") + COINS, NEW_RULES)
        tab = draw_seldom(ada.context.new_page())
        assert arrive(tab, link) == "playing"
        expect(ada.locator("html")).to_have_attribute("data-reason", "replaced")
        assert command(tab, "report")["content"]["manifest"] != first
        expect_widget(tab, "score", "2 gold")
        expect_widget(tab, "sums", "2 7 5.0 4")

        with tab.context.expect_console_message(lambda message: "spin did not return" in message.text):
            tab.locator("button[data-widget=spin]").dispatch_event("click")
        expect(tab.locator("body")).to_contain_text("spin did not return")
        with tab.context.expect_console_message(lambda message: "add_up never returned" in message.text):
            tab.locator("button[data-widget=add]").dispatch_event("click")
        state(tab, "recovering")
        state(tab, "playing")
        walk_to(tab, 0, 3)  # Its coin is still gone.
        expect_widget(tab, "score", "2 gold")

        with tab.expect_navigation():
            tab.locator("#menu-erase").dispatch_event("click")
        state(tab, "playing")
        expect_widget(tab, "score", "0 gold")


def test_with_storage_blocked_it_plays_and_says_that_it_is_not_saving(tmp_path, new_page, arrive):
    publish(tmp_path / "yard", tmp_path / "www", YARD + COINS, RULES)
    page = draw_seldom(new_page(**SMALL))
    page.add_init_script(NO_STORAGE)
    with http_server(tmp_path / "www") as host:
        assert arrive(page, host.url) == "playing"
        walk_to(page, 0, 3)
        expect_widget(page, "score", "1 coins")
        expect(page.locator("#not-saving")).to_contain_text("not being saved")


def test_a_lone_model_is_a_walk_through_with_nothing_of_a_game_or_a_room(tmp_path, new_page, arrive):
    (tmp_path / "house.glb").write_bytes(hill_file(8).glb())
    run_here("export", tmp_path / "house.glb", tmp_path / "www", "--solo")
    page = draw_seldom(new_page(**SMALL))
    with http_server(tmp_path / "www") as host:
        assert arrive(page, host.url) == "playing"
        expect(page.locator("#menu-button")).to_be_visible()
        expect(page.locator("#toolbar button:visible")).to_have_count(2)  # With that for the full screen.
        for piece in ("crosshair", "arrival-title", "inventory", "prompt", "chat-entry", "trouble"):
            expect(page.locator(f"#{piece}")).to_be_hidden()
