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
    count, frames_per_tick = map(int, json.loads(host.admission)["title"].split())
    side = side_of(count)
    quality = SOFTWARE._replace(shadow_size=512, shadow_distance=1.7 * 1.45 * side, kept_shadows=False, frame_s=0)
    renderer = await Renderer.create(host.adapter, host.canvas, lambda reason: host.fail("gpu-lost", reason), quality)
    renderer.resize(160, 90, 1.0)
    mailbox = Receiver(PortLink(wayfare_channel.open(host.scene)))
    frames = itertools.count()
    held_at = None

    @create_proxy
    def frame(_):
        number = next(frames)
        if number % frames_per_tick == 0:
            mailbox.deliver(renderer.apply)
        time = number / 60 if held_at is None else held_at
        x, y, z = eye = eye_at(time, side)
        renderer.draw(View(eye, (-x, -y, -z), math.pi / 3, 0.5), time, (number % frames_per_tick + 1) / frames_per_tick)

    def hold(_name, arguments):
        nonlocal held_at
        held_at = json.loads(arguments)["time"]
        host.ui.postMessage(held_at)
        return "null"

    host.setCommand(hold)
    host.everyFrame(frame)
    await renderer.finished()
    await renderer.compiled()
    js.window.sceneReady = True
    host.setState("playing")
