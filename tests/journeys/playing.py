"""What our journeys do with a page that is playing, beyond what creators' tests do."""

import io
from math import dist

import numpy as np
from PIL import Image

from wayfare.testing.pages import at_rest as at_rest
from wayfare.testing.pages import command as command
from wayfare.testing.pages import face, frames_pass
from wayfare.testing.pages import state as state
from wayfare.testing.pages import ticks_pass as ticks_pass
from wayfare.testing.pages import until as until
from wayfare.testing.pages import walk_to as walk_to

SMALL = {"viewport": {"width": 200, "height": 112}}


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


def pixels(page):
    """The canvas, once it shows what is true now."""
    frames_pass(page)
    page.evaluate("document.querySelectorAll('#hud, #steering').forEach((layer) => (layer.style.opacity = 0))")
    return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")).astype(int)


def until_it_looks(page, condition):
    """Some of a picture comes after the first frame: finer textures, and the pipelines for clips and materials."""
    for _ in range(100):
        if condition(pixels(page)):
            return
    raise AssertionError("The picture never came to that.")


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
