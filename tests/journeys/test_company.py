"""People talk, read the rules' HUD and are moderated. These use the fixtures that creators get."""

import re
from math import dist

import pytest
from playwright.sync_api import expect

from wayfare.testing.browser import BrowserPlayer
from wayfare.testing.plugin import browser_game as browser_game
from wayfare.testing.server import Server

from ..product import write_world
from .playing import CLIPBOARD, SMALL, at_rest, command, copy_link, draw_seldom, ticks_pass
from .touches import Hand, middle

WORLD = """
[items.coin]
title = "<i>Gold</i>"

[actions]
wave = "G"

[ui]
debug = false

[places.yard]
spawns = [{ position = [0, 0, 0] }]
objects = [
  { shape = "box", size = [40, 1, 40], position = [0, -1, 0] },
  { shape = "sphere", size = [0.1, 0.1, 0.1], position = [2, 0.5, 1], pickup = "coin" },
  { name = "chest", shape = "box", position = [2, 0, 4], prompt = "Open the <b>chest</b>" },
]
"""
RULES = """
from wayfare import Rules

rules = Rules()

@rules.on_join
def greet(player):
    player.hud.button("ready", "<u>Ready</u>", at="left")
    player.hud.bar("health", 1, 4)
    rules.room.hud.leaderboard("best", {"<b>Cy</b>": 3}, at="right")

@rules.on_button("ready")
def ready(player):
    player.state["presses"] = player.state.get("presses", 0) + 1
    player.hud.text("presses", player.state["presses"])

@rules.on_interact("chest")
def loot(player, chest):
    player.inventory.add("old_boot", 2)

@rules.on_action("wave")
def wave(player):
    player.toast(f"{player.name} waves")

@rules.on_command("go")
def go(player, text):
    player.inventory.add("coin")
    player.teleport((2, 0, 3) if text == "chest" else (-4, 0, 4))

@rules.on_command("boom")
def boom(player, text):
    raise ValueError(text)
"""
SHOWCASE = """
viewpoints = [{ name = "Above", position = [0, 9, 0] }]
portals = [{ to = "vault", position = [-4, 0, 4], has = "key", otherwise = "It is <b>shut</b>." }]

[places.vault]
objects = [{ shape = "plane", size = [9, 1, 9] }]
"""
PIECES = {
    "chat": "#chat-open",
    "players": "#people-open",
    "invite": "#invite",
    "fullscreen": "#fullscreen",
    "menu": "#menu-button",
    "hints": "#hints",
    "inventory": "#inventory",
    "prompts": "#prompt",
    "place_titles": "#arrival-title",
    "crosshair": "#crosshair",
    "touch_controls": "#touch",
    "viewpoints": "#viewpoints",
}
MARKUP = "<img src=x onerror=f()>"


@pytest.fixture
def world_folder(tmp_path):
    return write_world(tmp_path / "yard", WORLD, RULES)


@pytest.fixture
def developing(tmp_path, world_folder):
    server = Server(tmp_path, world_folder, command="dev")
    yield server
    server.stop()


def test_two_players_read_the_hud_talk_and_are_moderated(browser_game):
    ada = browser_game.join("Ada", moderator=True, permissions=CLIPBOARD)
    bo = browser_game.join(**SMALL)
    page = draw_seldom(ada.page)
    draw_seldom(bo.page)
    assert copy_link(page) == page.url == browser_game.server.link + "&room=1"
    page.keyboard.press("F2")
    assert "wayfare dev" in command(page, "remove chest")["error"]  # Not even a moderator edits what is served.
    expect(page.locator("#debug")).to_be_hidden()

    play_with_the_hud(ada)

    assert bo.name  # The room has given one.
    bo.page.keyboard.press("p")
    bo.page.fill("#own-name", MARKUP)
    bo.page.keyboard.press("Enter")
    bo.page.keyboard.press("Escape")
    bo.until(lambda: bo.name == MARKUP)
    before = at_rest(bo.page)
    bo.page.keyboard.press("Enter")
    bo.page.keyboard.down("w")
    assert ticks_pass(bo.page, 10)["player"] == before
    bo.page.keyboard.up("w")
    bo.page.dispatch_event("#chat-line", "keydown", {"key": "Enter", "isComposing": True})
    bo.page.keyboard.type(" <b>hi</b>\n")
    ada.expect_chat(f"{MARKUP}: w <b>hi</b>")

    page.click("#people-open")
    page.get_by_role("button", name=f"Mute {MARKUP}").click()
    assert page.locator("#hud :is(img, i, u), #chat-log b, #prompt b, .board b").count() == 0
    bo.page.click("#chat-open")
    bo.page.evaluate("document.activeElement.value = 'psst \\ud83d'")  # Half of an emoji.
    bo.page.keyboard.press("Enter")
    bo.expect_chat("psst ?")
    ada.say("Anyone?")
    ada.expect_chat("Ada: Anyone?")
    assert not any(line.startswith(f"{MARKUP}:") for line in ada.chat)

    page.get_by_role("button", name="Kick").click()
    bo.page.wait_for_selector("html[data-reason=kicked]", state="attached")
    bo.reload()
    assert bo.name == MARKUP
    expect(page.get_by_role("button", name="Unmute")).to_be_visible()
    page.get_by_role("button", name="Ban").click()
    page.get_by_role("button", name="Really ban").click()
    bo.page.wait_for_selector("html[data-reason=banned]", state="attached")
    expect(page.locator("#company")).to_have_text("Only you")


def test_a_developer_on_a_phone_taps_switches_pieces_off_and_reads_a_traceback(developing, world_folder, new_page):
    server, page = developing, new_page(viewport={"width": 260, "height": 480}, has_touch=True, is_mobile=True)
    ada = BrowserPlayer(draw_seldom(page), server.check)
    ada.open(f"{server.link}#key={server.key}")
    ada.expect_hud("ready", "<u>Ready</u>")
    hand = Hand(page)
    hand.put(1, 130, 200)
    hand.tap(*middle(page, "[data-widget=ready]"))  # With the thumb still down.
    hand.lift(1)
    ada.expect_hud("presses", "1")
    page.evaluate("() => { navigator.share = async ({ url }) => { window.shared = url } }")
    page.tap("#invite")
    assert page.wait_for_function("() => window.shared").json_value() == server.link + "&room=1"

    ada.say("/go chest")
    page.touchscreen.tap(130, 200)  # Typing had put the touch controls away.
    for on in (False, True):
        switches = "".join(f"\n{piece} = {str(on).lower()}" for piece in PIECES)
        write_world(world_folder, WORLD.replace("[ui]", f"[ui]{switches}") + SHOWCASE)
        for selector in PIECES.values():
            shown = expect(page.locator(selector))
            (shown.not_to_have_css if on else shown.to_have_css)("display", "none")
    expect(page.locator("#revising")).to_have_attribute("data-step", "done")
    ada.say("/go portal")
    expect(page.locator("#crossing[data-locked]:visible")).to_contain_text("It is <b>shut</b>.")

    ada.say("/boom <b>oh</b>")
    expect(page.locator("#trouble pre")).to_contain_text("ValueError: <b>oh</b>")
    page.tap("#trouble-close")
    expect(page.locator("#trouble")).to_be_hidden()
    with pytest.raises(AssertionError, match="ValueError: <b>oh</b>"):  # It would fail a creator's test.
        ada.until(lambda: False)


def play_with_the_hud(ada):
    page = ada.page
    ada.expect_hud("ready", "<u>Ready</u>")
    assert (ada.bar("health"), ada.board("best")) == (0.25, [("<b>Cy</b>", "3")])
    page.click("[data-widget=ready]")
    ada.expect_hud("presses", "1")
    page.focus("[data-widget=ready]")
    page.keyboard.press("Space")  # It jumps, and presses nothing.
    page.keyboard.press("Enter")
    ada.expect_hud("presses", "2")
    page.click("#view")
    page.wait_for_function("() => document.pointerLockElement")
    page.keyboard.press("1")
    ada.expect_hud("presses", "3")
    page.keyboard.press("Tab")
    page.wait_for_function("() => !document.pointerLockElement")
    ada.press("ready")
    ada.expect_hud("presses", re.compile("^4$"))

    ada.walk_to((2, 0, 1))
    assert dist(ada.position[::2], (2, 1)) < 0.1
    ada.until(lambda: ada.inventory["coin"] == 1)
    ada.walk_to((2, 0, 4), within=1.2)
    ada.interact()
    assert ada.prompt == "Open the <b>chest</b>"
    expect(page.locator("#inventory li")).to_have_text(["<i>Gold</i>1", "Old boot2"])
    ada.act("wave")
    ada.expect_toast("Ada waves")
    with pytest.raises(AssertionError, match="There are: jump, interact, wave"):
        ada.act("dance")
