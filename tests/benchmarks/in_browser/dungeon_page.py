"""Draws what the worker sends, from the plan's camera and at its quality."""

import asyncio
import itertools
import json
import math

import js
import msgspec
import wayfare_channel
from pyodide.ffi import create_proxy

from wayfare.player.render import Quality, Renderer, View, choose_encoding
from wayfare.shared.conversation import RenderBudget
from wayfare.shared.presentation.channel import Receiver
from wayfare.shared.presentation.port import PortLink


async def start(host):
    plan = json.loads(json.loads(host.admission)["title"])
    quality, (width, height), fov_y = Quality(*plan["quality"]), plan["size"], plan["fov_y"]
    renderer = await Renderer.create(host.adapter, host.canvas, lambda reason: host.fail("gpu-lost", reason), quality)
    renderer.resize(width, height, 1.0)
    mailbox, settled = Receiver(PortLink(wayfare_channel.open(host.scene))), asyncio.Event()
    host.ui.onmessage = create_proxy(lambda _: settled.set())
    budgets = quality.texture_side, quality.texture_budget, quality.detail_budget
    appetite = RenderBudget(choose_encoding(host.adapter), *budgets, quality.detail_pixels * fov_y / height)
    host.ui.postMessage(msgspec.json.encode(appetite).decode())
    while not settled.is_set():
        mailbox.deliver(renderer.apply)
        await asyncio.sleep(0.01)
    mailbox.deliver(renderer.apply)

    frames, held_at = itertools.count(), None

    @create_proxy
    def frame(_):
        mailbox.deliver(renderer.apply)
        time = next(frames) / 60 if held_at is None else held_at
        (x, y, z), (to_x, to_y, to_z) = plan["eye"], plan["target"]
        x += math.sin(time)
        renderer.draw(View((x, y, z), (to_x - x, to_y - y, to_z - z), fov_y, 0.1), time, 1.0)

    def command(name, arguments):
        nonlocal held_at
        if name == "hold":
            held_at = json.loads(arguments)["time"]
            js.BroadcastChannel.new("hold").postMessage(held_at)
        return json.dumps(renderer.stats()._asdict())

    js.window.cueEvery(1, host.ui)
    host.setCommand(command)
    host.everyFrame(frame)
    js.window.sceneReady = True
    await renderer.compiled()
    host.setState("playing")
