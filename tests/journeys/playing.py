"""What journeys do with a page that is playing. They wait on state, never on time."""

import io
from math import atan2, degrees, dist

import numpy as np
from PIL import Image

SMALL = {"viewport": {"width": 200, "height": 112}}


def command(page, name, **arguments):
    return page.evaluate("([name, args]) => wayfare.command(name, args)", [name, arguments])


def until(page, condition):
    """Returns the first report that satisfies `condition`."""
    for _ in range(3000):
        if (report := command(page, "report"))["player"] and condition(report):
            return report
        page.wait_for_timeout(20)
    raise AssertionError(f"It never came to that: {report}")


def ticks_pass(page, ticks):
    start = until(page, lambda _: True)["tick"]["count"]
    return until(page, lambda report: report["tick"]["count"] >= start + ticks)


def walk(page, key="w", metres=2):
    start = until(page, lambda _: True)["player"]["position"]
    page.keyboard.down(key)
    until(page, lambda report: dist(report["player"]["position"], start) > metres)
    page.keyboard.up(key)
    return at_rest(page)


def at_rest(page):
    return until(page, lambda report: report["player"]["grounded"] and not any(report["player"]["velocity"]))["player"]


def sees(page, player):
    def there(peer):
        return peer["id"] == player["id"] and dist(peer["position"], player["position"]) < 0.02

    return until(page, lambda report: any(map(there, report["peers"])))


def pixels(page):
    """The canvas, once it shows what is true now."""
    start = command(page, "report")["frame"]["count"]
    until(page, lambda report: report["frame"]["count"] > start + 4)
    page.evaluate("document.getElementById('hud').style.opacity = 0")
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


def state(page, name):
    page.wait_for_selector(f"html[data-state={name}]", state="attached")


def walk_to(page, x, z):
    """Steers straight for a spot, and stops near it."""

    def steer(report):
        here_x, _, here_z = report["player"]["position"]
        if dist((here_x, here_z), (x, z)) < 0.6:
            return True
        command(page, "look", yaw=degrees(atan2(x - here_x, z - here_z)))
        page.keyboard.down("w")
        return False

    report = until(page, steer)
    page.keyboard.up("w")
    return report


def touch_portal(page, place):
    """Walks straight up to the portal that leads to `place`."""
    start = until(page, lambda _: True)
    x, _, z = next(portal for portal in start["travel"]["portals"] if portal["to"] == place)["position"]
    command(page, "look", yaw=degrees(atan2(x - start["player"]["position"][0], z - start["player"]["position"][2])))
    page.keyboard.down("w")
    until(page, lambda report: report["travel"]["touching"] or report["player"]["place"] == place)
    page.keyboard.up("w")


def travel(page, place):
    touch_portal(page, place)
    return until(page, lambda report: report["player"]["place"] == place)


def window_is_open(report):
    return (report["travel"]["window"] or {}).get("step") == "ready"
