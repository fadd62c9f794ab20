"""Draws what the worker sends, from the peers' camera and with their settings."""

import itertools
import json
import math

import js
import wayfare_channel
from peers_scene import eye_at, side_of
from pyodide.ffi import create_proxy

from wayfare.player.render import Renderer, View
from wayfare.player.render.quality import SOFTWARE
from wayfare.shared.presentation.channel import Receiver
from wayfare.shared.presentation.port import PortLink


async def start(host):
    side = side_of(int(json.loads(host.admission)["title"]))
    quality = SOFTWARE._replace(cascades=1, shadow_size=512, shadow_distance=1.7 * 1.45 * side)
    renderer = await Renderer.create(host.adapter, host.canvas, lambda reason: host.fail("gpu-lost", reason), quality)
    renderer.resize(160, 90, 1.0)
    mailbox = Receiver(PortLink(wayfare_channel.open(host.scene)))
    request_frame, frames = js.requestAnimationFrame, itertools.count()
    held_at = None

    @create_proxy
    def frame(_):
        mailbox.deliver(renderer.apply)
        time = next(frames) / 60 if held_at is None else held_at
        x, y, z = eye = eye_at(time, side)
        renderer.draw(View(eye, (-x, -y, -z), math.pi / 3, 0.5), time, 1.0)
        request_frame(frame)

    def hold(_name, arguments):
        nonlocal held_at
        held_at = json.loads(arguments)["time"]
        host.ui.postMessage(held_at)
        return "null"

    host.setCommand(hold)
    request_frame(frame)
    await renderer.finished()
    js.window.sceneReady = True
    host.setState("playing")
