"""One real renderer in Chromium for a whole module, because starting one takes longer than all its tests."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import astuple, replace
from PIL import Image

from wayfare.player.render import Quality, View
from wayfare.shared.presentation.messages import Presentation
from wayfare.shared.records import pack
from wayfare.shared.settings import Environment

SIDE = 64
# Pictures are 8 m across at the origin, so a metre is 8 pixels there.
FRONT = View((0.0, 0.0, 8.0), (0.0, 0.0, -1.0), 2 * np.arctan(0.5), 0.1)
PLAIN = Quality(shadow_distance=20.0)
GREY = (0.5, 0.5, 0.5)
STUDIO = Environment(
    (0.0, -0.6, -0.8), (1.0, 1.0, 1.0), zenith=GREY, horizon=GREY, ground=GREY, ambient=0.75, fog_distance=1e6
)


def decode(url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGB")).astype(int)


class Screen:
    """Drives remote_page.py."""

    def __init__(self, page):
        self.page = page
        self.errors = []
        self.models = 0
        self.quality = None
        page.on("console", lambda message: "WebGPU:" in message.text and self.errors.append(message.text))

    def call(self, name, **arguments):
        return self.page.evaluate("([name, values]) => wayfare.command(name, values)", [name, arguments])

    def reset(self, quality=PLAIN):
        if quality != self.quality:
            self.close()
            self.call("create", quality=list(quality))
            self.quality = quality
        self.call("resize", size=[SIDE, SIDE, 1])
        self.send(baseline=True, environment=STUDIO)

    def close(self):
        if self.quality:
            self.call("close")
        self.quality = None

    def send(self, time=0.0, **changes):
        """Returns the refusal, if there is one."""
        return self.call("apply", packed=pack(Presentation(1, time, **changes)).hex())

    def add(self, model, textures=None):
        """Sends a model, and returns its number."""
        self.models += 1
        assert self.send(models={self.models: model}, textures=textures) is None
        return self.models

    def picture(self, time=0.0, blend=1.0, **view):
        return decode(self.call("picture", view=astuple(replace(FRONT, **view)), time=time, blend=blend))

    def burst(self, frames):
        return self.call("burst", view=astuple(FRONT), frames=frames)


@pytest.fixture(scope="module")
def shared_screen(browser):
    with browser.new_context() as context:
        yield Screen(context.new_page())


@pytest.fixture
def screen(shared_screen, serve, python_origin, arrive):
    """An empty grey studio, lit from above and behind the camera."""
    if shared_screen.page.url == "about:blank":
        source = Path(__file__).with_name("remote_page.py").read_text()
        assert arrive(shared_screen.page, serve(python_origin(source))) == "playing"
    shared_screen.reset()
    yield shared_screen
    errors, shared_screen.errors = shared_screen.errors, []
    assert not errors
