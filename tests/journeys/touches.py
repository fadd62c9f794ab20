"""Fingers on a touch screen."""

from playwright.sync_api import expect


def middle(page, selector):
    expect(page.locator(selector)).to_be_visible()
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


class Hand:
    """Real touches, which the browser turns into pointer events and gestures as it would on a phone."""

    def __init__(self, page):
        self._session, self._down = page.context.new_cdp_session(page), {}

    def put(self, finger, x, y):
        kind = "touchMove" if finger in self._down else "touchStart"
        self._down[finger] = {"id": finger, "x": x, "y": y}
        self._send(kind, self._down.values())

    def lift(self, finger):
        self._send("touchEnd", [self._down.pop(finger)])

    def tap(self, x, y):
        self.put(9, x, y)
        self.lift(9)

    def interrupt(self):
        self._down.clear()
        self._send("touchCancel", [])

    def _send(self, kind, points):
        self._session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": list(points)})
