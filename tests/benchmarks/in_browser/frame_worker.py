"""Moves the scene when the harness gives its cue. As in a game, a tick is a timer's own task."""

import itertools
import json

import js
import wayfare_channel
from peers_scene import Scene
from pyodide.ffi import create_proxy

from wayfare.shared.entities.store import EntityStore
from wayfare.shared.presentation.port import PortLink
from wayfare.worker.presentation.bridge import Bridge


async def start(host):
    store = EntityStore()
    bridge = Bridge(store, PortLink(wayfare_channel.open(host.scene)))
    count, frames_per_tick = map(int, json.loads(host.admission)["title"].split())
    scene = Scene(count, store, bridge)
    frames = itertools.count(0, frames_per_tick)
    held_at = None

    def tick():
        time = next(frames) / 60
        scene.move(time if held_at is None else held_at)
        bridge.publish(time)

    def hold(event):
        nonlocal held_at
        held_at = event.data

    # Bound in JavaScript, so that a cue sets the timer without entering Python.
    set_timer = js.Reflect.apply.bind(None, js.setTimeout, None, js.Array.of(create_proxy(tick), 0))
    host.ui.onmessage = set_timer
    js.BroadcastChannel.new("hold").onmessage = create_proxy(hold)
    if not frames_per_tick:
        scene.sway()
    bridge.publish(0.0)
