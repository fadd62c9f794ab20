"""People play with fingers, a gamepad and keys of their own, and the rules see the same things from each."""

from math import dist

import pytest
from playwright.sync_api import expect

from ..product import YARD, Server, write_world
from .playing import at_rest, command, expect_widget, state, ticks_pass, until
from .touches import Hand, middle

GAME = """
[[places.yard.objects]]
name = "bell"
shape = "box"
size = [0.4, 1, 0.4]
position = [0.7, 0, 0.9]
prompt = "Ring"

[[places.yard.viewpoints]]
name = "<b>Roof</b>"
position = [0, 30, 0]
pitch = -80

[actions.throw]
title = "Throw"
key = "F"
mouse = "left"
gamepad = "rt"

[actions.block]
mouse = "right"
touch = false
"""
AS_AN_IPHONE = """
for (const owner of [Document, Element, Navigator]) {
  for (const name of Object.keys(owner.prototype)) {
    if (/pointerlock|fullscreen|^keyboard$|deviceMemory|userAgentData/i.test(name)) delete owner.prototype[name];
  }
}
"""
RULES = """
from wayfare import Rules

rules = Rules()

def note(player, deed):
    player.state["deeds"] = player.state.get("deeds", "") + deed
    player.hud.text("deeds", player.state["deeds"])

@rules.on_interact("bell")
def ring(player, bell):
    note(player, "R")
    player.hud.button("again", "Again")

@rules.on_button("again")
def again(player):
    note(player, "A")

@rules.on_action("throw")
def throw(player):
    note(player, "T")

@rules.on_action("block")
def block(player):
    note(player, "B")
"""
ABOVE_HINTS = """() => {
    const box = (id) => document.getElementById(id).getBoundingClientRect();
    return box("at-bottom").bottom <= box("hints").top;
}"""
BOTH_SHIFTS_ON_WINDOWS = """for (const [kind, side] of [["keydown", "Left"], ["keydown", "Right"], ["keyup", "Right"]])
  document.body.dispatchEvent(new KeyboardEvent(kind, { code: `Shift${side}`, bubbles: true }));"""
# Chromium cannot be given a gamepad from outside, so this stands in for the one call that reads it.
GAMEPAD = """
window.polls = 0;
navigator.getGamepads = () => (polls++, [null, window.pad ?? null]);
window.hold = (axes, down) => {
  const buttons = Array.from({ length: 17 }, (_, at) => ({ pressed: down.includes(at) }));
  const plugged = !window.pad;
  window.pad = { mapping: "standard", timestamp: performance.now(), axes, buttons };
  if (plugged) dispatchEvent(new Event("gamepadconnected"));
  return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
};"""
A, B, X, RT, BACK, START, DOWN, RIGHT = 0, 1, 2, 7, 8, 9, 13, 15
REST = [0, 0, 0, 0]
RUNNING = 6  # Metres a second: more than a walk.


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steering")
    with Server(folder, write_world(folder / "yard", YARD + GAME, RULES)) as server:
        yield server


def rules_saw(page, deeds):
    expect_widget(page, "deeds", deeds)


def test_a_phone_plays_with_three_fingers_at_once_and_remembers_a_setting(game, new_page, join):
    phone = {"viewport": {"width": 390, "height": 844}, "device_scale_factor": 0.25, "is_mobile": True}
    ada = new_page(has_touch=True, **phone)
    ada.add_init_script(AS_AN_IPHONE)
    join(game.link, ada)
    hand = Hand(ada)
    hand.tap(*middle(ada, "#touch-interact"))
    rules_saw(ada, "R")
    expect(ada.locator("#touch-actions button")).to_have_text(["Throw"])
    expect(ada.locator("#touch-actions span")).to_have_css("--letters", "5")  # By which a long word shrinks.

    hand.put(1, 90, 700)
    hand.put(1, 90, 730)
    until(ada, lambda report: report["player"]["position"][2] < -1)
    hand.put(2, 250, 500)
    hand.put(2, 300, 540)
    hand.put(1, 90, 800)
    running = until(ada, lambda report: dist(report["player"]["velocity"], (0, 0, 0)) > RUNNING)
    assert (running["camera"]["yaw"], running["camera"]["pitch"]) == pytest.approx((344, -27), abs=1)
    hand.tap(*middle(ada, "#touch-actions button"))
    rules_saw(ada, "RT")
    jump = middle(ada, "#touch-jump")
    until(ada, lambda report: hand.tap(*jump) or report["player"]["position"][1] > 0.2)
    hand.interrupt()  # A call comes in.
    at_rest(ada)
    expect(ada.locator("#touch-interact")).to_be_hidden()

    hand.put(1, 200, 450)
    hand.put(2, 240, 450)
    hand.put(2, 380, 450)
    hand.lift(1)
    hand.lift(2)
    assert ada.evaluate("[visualViewport.scale, scrollX, scrollY, String(getSelection())]") == [1, 0, 0, ""]
    assert command(ada, "report")["camera"]["yaw"] == running["camera"]["yaw"]

    menu = middle(ada, "#menu-button")  # Chromium takes a tap soon after a quick swipe for the end of a fling.
    for _ in range(3):
        if not ada.is_visible("#menu"):
            hand.tap(*menu)
            ticks_pass(ada, 45)
    ada.get_by_label("Invert up and down").tap()
    ada.get_by_label("Volume").fill("0.25")
    ada.get_by_role("button", name="Resume").tap()
    join(ada.url, ada)
    middle(ada, "#touch-jump")
    hand.put(2, 250, 500)
    hand.put(2, 250, 560)
    assert until(ada, lambda report: report["camera"]["pitch"] > 0)["audio"]["volume"] == 0.25


def test_a_desk_plays_with_a_gamepad_then_with_the_mouse_and_keys_of_its_own(game, new_page, join):
    ada = new_page(viewport={"width": 560, "height": 420}, device_scale_factor=0.3, reduced_motion="reduce")
    ada.add_init_script(GAMEPAD)
    join(game.link, ada)
    root, hints, menu = ada.locator("html"), ada.locator("#hints"), ada.get_by_role("dialog")
    expect(hints).to_contain_text("F Throw")
    ada.set_viewport_size({"width": 320, "height": 420})  # However many lines the hints take, the HUD makes way.
    ada.wait_for_function(ABOVE_HINTS)
    ada.set_viewport_size({"width": 560, "height": 420})
    ada.keyboard.press("F2")
    expect(ada.locator("#debug-line")).to_be_in_viewport()
    ada.keyboard.press("F2")
    expect(ada.locator("#touch")).to_be_hidden()
    expect(root).to_have_attribute("data-reduced-motion", "")

    def hold(axes, *buttons):
        ada.evaluate("([axes, down]) => hold(axes, down)", [axes, buttons])

    def press(*buttons):
        for button in buttons:
            hold(REST, button)
            hold(REST)

    expect(ada.locator("#prompt-key")).to_have_text("E")
    press(X)
    rules_saw(ada, "R")
    expect(ada.locator("#prompt-key")).to_have_text("X")
    expect(hints).to_contain_text("RT Throw")
    expect(hints).to_contain_text("B buttons")
    press(B, A)
    rules_saw(ada, "RA")
    press(RT, BACK)
    rules_saw(ada, "RAT")
    expect(ada.get_by_role("button", name="<b>Roof</b>", pressed=True)).to_be_visible()

    press(START, DOWN, DOWN, DOWN, DOWN, RIGHT, DOWN, A)  # Past the three tabs.
    expect(ada.get_by_label("Look sensitivity")).to_have_value("1.1")
    expect(ada.get_by_label("Invert up and down")).to_be_checked()
    press(B)
    expect(menu).to_be_hidden()
    hold([0, 1, 0.5, 0])
    until(ada, lambda report: report["player"]["position"][2] < -1 and 0 < report["camera"]["yaw"] < 359)
    expect(root).to_have_attribute("data-view", "third-person")
    ada.evaluate("pad = null; dispatchEvent(new Event('gamepaddisconnected'))")
    polls = ada.evaluate("polls")
    at_rest(ada)
    assert ada.evaluate("polls") == polls

    ada.keyboard.press("Escape")
    menu.get_by_role("button", name="Controls").press("Enter")
    menu.get_by_role("button", name="Forward").press("Enter")
    ada.keyboard.press("F2")
    expect(menu.get_by_role("status")).to_contain_text("Try another")
    ada.keyboard.press("f")
    expect(menu.get_by_role("status")).to_have_text("Throw now has W / Click.")
    ada.keyboard.press("Escape")
    expect(hints).to_contain_text("FASD move")
    ada.evaluate(BOTH_SHIFTS_ON_WINDOWS)
    ada.keyboard.down("f")
    assert 1 < dist(ticks_pass(ada, 15)["player"]["velocity"], (0, 0, 0)) < RUNNING
    ada.keyboard.up("f")
    ada.keyboard.press("w")
    rules_saw(ada, "RATT")

    ada.evaluate("addEventListener('contextmenu', (event) => (window.menuShown = !event.defaultPrevented))")
    ada.mouse.click(200, 220)  # It only locks the pointer.
    ada.wait_for_function("() => document.pointerLockElement")
    ticks_pass(ada, 3)
    ada.mouse.click(200, 220, button="right")
    rules_saw(ada, "RATTB")
    assert not ada.evaluate("window.menuShown")
    ada.mouse.click(200, 220)
    rules_saw(ada, "RATTBT")

    ada.keyboard.press("Escape")
    ada.wait_for_function("() => !document.pointerLockElement")
    menu.get_by_role("button", name="Reset keys").click()
    expect(hints).to_contain_text("WASD move")
    menu.get_by_role("button", name="Settings").click()
    ada.get_by_label("Quality").select_option("low")
    until(ada, lambda report: (report["renderer"] or {}).get("tier") == "low")
    state(ada, "playing")
