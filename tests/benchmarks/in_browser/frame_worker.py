"""Moves the scene once for each frame of the page. As in a game, a tick is a timer's task, apart from the receipt."""

import itertools
import json

import js
import wayfare_channel
from peers_scene import Scene
from pyodide.ffi import create_proxy

from wayfare.shared.entities.store import EntityStore
from wayfare.shared.presentation.port import PortLink
from wayfare.worker.bridge import Bridge


async def start(host):
    store = EntityStore()
    bridge = Bridge(store, PortLink(wayfare_channel.open(host.scene)))
    scene = Scene(int(json.loads(host.admission)["title"]), store, bridge)
    frames = itertools.count()
    held_at = None

    def tick():
        time = next(frames) / 60
        scene.move(time if held_at is None else held_at)
        bridge.publish(time)

    def hold(event):
        nonlocal held_at
        held_at = event.data

    # Bound in JavaScript, so that a receipt sets the timer without entering Python.
    set_timer = js.Reflect.apply.bind(None, js.setTimeout, None, js.Array.of(create_proxy(tick), 0))
    host.scene.addEventListener("message", set_timer)
    host.ui.onmessage = create_proxy(hold)
    tick()
