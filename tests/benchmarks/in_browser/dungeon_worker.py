"""Loads and refines a release as the game does, and walks its actors round their rooms, one tick for each frame."""

import asyncio
import itertools
import json

import js
import msgspec
import numpy as np
import wayfare_channel
from pyodide.ffi import create_proxy

from wayfare.shared.admission import Admission
from wayfare.shared.conversation import RenderBudget
from wayfare.shared.presentation.port import PortLink
from wayfare.worker.content import Content, Priority
from wayfare.worker.content.browser import BrowserTransport
from wayfare.worker.detail.refiner import Refiner
from wayfare.worker.scene.props import FIRST_ID
from wayfare.worker.scene.scene import Scene
from wayfare.worker.travel.opening import make_solid


class Knights:
    def __init__(self, scene, orbit, pace):
        self.store, self.orbit, self.pace = scene.store, orbit, pace
        self.transforms = np.array([actor.transform for cell in scene.here.place.cells for actor in cell.actors])
        self.entities = scene.store.find(FIRST_ID + np.arange(len(self.transforms), dtype="i8"))
        leftwards = self.transforms[:, :, 0]
        self.angles = np.arctan2(-leftwards[:, 0], -leftwards[:, 2])
        self.centres = self.transforms[:, :, 3] + orbit * leftwards

    def move(self, time):
        angles, transforms = self.angles + self.pace * time, self.transforms
        sines, cosines = np.sin(angles), np.cos(angles)
        transforms[:, 0, 0] = transforms[:, 2, 2] = -sines
        transforms[:, 0, 2], transforms[:, 2, 0] = cosines, -cosines
        transforms[:, 0, 3] = self.centres[:, 0] + self.orbit * sines
        transforms[:, 2, 3] = self.centres[:, 2] + self.orbit * cosines
        self.store.commit(self.entities, transforms=transforms)


async def start(host):
    admission = msgspec.json.decode(host.admission, type=Admission)
    plan, told = json.loads(admission.title), asyncio.Queue()
    host.ui.onmessage = create_proxy(lambda event: told.put_nowait(event.data))
    content = Content(BrowserTransport(host), admission)
    manifest = await content.manifest()
    scene = Scene(PortLink(wayfare_channel.open(host.scene)), manifest)
    place = await content.lease(manifest.start, Priority.TRAVEL).ready()
    scene.set_beyond(place, await make_solid(place))
    here = scene.swap()
    scene.bridge.publish(0.0)

    appetite = msgspec.json.decode(await told.get(), type=RenderBudget)
    refiner = Refiner(content, scene.bridge, appetite, lambda: [plan["eye"]])
    refiner.follow([here], scene.gpu_assets.numbers)
    while not refiner.settled:
        scene.bridge.publish(0.0)
        await asyncio.sleep(0.02)
    refiner.close()

    knights, frames, held_at = Knights(scene, plan["orbit"], plan["pace"]), itertools.count(1), None

    def tick():
        time = next(frames) / 60
        knights.move(time if held_at is None else held_at)
        here.props.show(here.colliders, 0, 0.0, cut=False)
        scene.bridge.publish(time)

    # Bound in JavaScript, so that the harness's cue sets the timer without entering Python.
    host.ui.onmessage = js.Reflect.apply.bind(None, js.setTimeout, None, js.Array.of(create_proxy(tick), 0))
    js.BroadcastChannel.new("hold").onmessage = create_proxy(lambda event: told.put_nowait(event.data))
    tick()
    host.ui.postMessage("settled")
    held_at = await told.get()
