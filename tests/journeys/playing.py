"""What our journeys do with a page that is playing, beyond what creators' tests do."""

import io
from math import dist

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from wayfare.testing.pages import at_rest as at_rest
from wayfare.testing.pages import comes_true, face, frames_pass
from wayfare.testing.pages import command as command
from wayfare.testing.pages import state as state
from wayfare.testing.pages import ticks_pass as ticks_pass
from wayfare.testing.pages import until as until
from wayfare.testing.pages import walk_to as walk_to

SMALL = {"viewport": {"width": 200, "height": 112}}
CLIPBOARD = ["clipboard-read", "clipboard-write"]  # Permissions.
RED, GREEN, BLUE = range(3)
DRAW_SELDOM = """{
  const request = requestAnimationFrame;
  const idle = () => !window.watched && document.documentElement.dataset.state == "playing";
  window.requestAnimationFrame = (callback) => (idle() ? setTimeout(request, 200, callback) : request(callback));
}"""


def eventually(page, read, condition):
    """Returns the first value of `read()` that satisfies `condition`."""
    value = None

    def satisfied():
        nonlocal value
        return condition(value := read())

    assert comes_true(page, satisfied), f"It never came to that: {value}"
    return value


def expect_widget(page, name, text):
    expect(page.locator(f"[data-widget={name}] .words")).to_have_text(text)


def enter_in_f2(page, line, answer):
    page.fill("#debug-line", line)
    page.keyboard.press("Enter")
    expect(page.locator("#debug-output")).to_contain_text(answer)


def copy_link(page, button="#invite"):
    """Returns what the button has put on the clipboard."""
    page.click(button)
    expect(page.locator(button)).to_have_text("Link copied")
    return page.evaluate("navigator.clipboard.readText()")


def empty_http_cache(page):
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")


def walk(page, key="w", metres=2):
    start = until(page, lambda _: True)["player"]["position"]
    page.keyboard.down(key)
    until(page, lambda report: dist(report["player"]["position"], start) > metres)
    page.keyboard.up(key)
    return at_rest(page)


def sees(page, player):
    def there(peer):
        return peer["id"] == player["id"] and dist(peer["position"], player["position"]) < 0.02

    return until(page, lambda report: any(map(there, report["peers"])))


def draw_seldom(page):
    """Drawing on the CPU is most of a journey's cost. This page will play at four frames a second, but for `pixels`."""
    page.add_init_script(DRAW_SELDOM)
    page.evaluate(f"() => {DRAW_SELDOM}")
    return page


def pixels(page):
    """The canvas, once it shows what is true now."""
    page.evaluate("window.watched = true")
    frames_pass(page)
    page.evaluate("window.watched = false")
    page.evaluate("document.querySelectorAll('#hud, #steering').forEach((layer) => (layer.style.opacity = 0))")
    return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")).astype(int)


def until_it_looks(page, condition):
    """Some of a picture comes after the first frame: finer textures, and the pipelines for clips and materials."""
    assert comes_true(page, lambda: condition(pixels(page))), "The picture never came to that."


def share_of(picture, channel):
    """How much of the picture is clearly of this one of red, green and blue."""
    return float((picture[..., channel] > np.delete(picture, channel, axis=2).max(axis=2) + 40).mean())


def touch_portal(page, place):
    """Walks straight up to the portal that leads to `place`. A report has a place's portals a tick after arriving."""
    start = until(page, lambda report: any(portal["to"] == place for portal in report["travel"]["portals"]))
    x, _, z = next(portal for portal in start["travel"]["portals"] if portal["to"] == place)["position"]
    face(page, x, z)
    page.keyboard.down("w")
    until(page, lambda report: report["travel"]["touching"] or report["player"]["place"] == place)
    page.keyboard.up("w")


def travel(page, place):
    touch_portal(page, place)
    return until(page, lambda report: report["player"]["place"] == place)


def window_is_open(report):
    return (report["travel"]["window"] or {}).get("step") == "ready"
