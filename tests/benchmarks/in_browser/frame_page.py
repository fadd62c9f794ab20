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
    held_at, age, span = None, 0, frames_per_tick or 1

    @create_proxy
    def frame(_):
        nonlocal age
        age = 1 if mailbox.deliver(renderer.apply) else age + 1
        time = next(frames) / 60 if held_at is None else held_at
        x, y, z = eye = eye_at(time, side)
        renderer.draw(View(eye, (-x, -y, -z), math.pi / 3, 0.5), time, age / span if age < span else 1.0)

    def hold(_name, arguments):
        nonlocal held_at
        held_at = json.loads(arguments)["time"]
        js.BroadcastChannel.new("hold").postMessage(held_at)
        return "null"

    if frames_per_tick:
        js.window.cueEvery(frames_per_tick, host.ui)
    host.setCommand(hold)
    host.everyFrame(frame)
    await renderer.finished()
    await renderer.compiled()
    js.window.sceneReady = True
    host.setState("playing")
