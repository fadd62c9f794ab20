"""The channel between a real worker and a real page, through web/channel.js."""

WORKER = """
import asyncio
import numpy as np
import wayfare_channel
from wayfare.shared.content.texture import Texture
from wayfare.shared.entities.store import EntityStore
from wayfare.shared.presentation.port import PortLink
from wayfare.worker.presentation.bridge import Bridge

async def start(host):
    store = EntityStore()
    bridge = Bridge(store, PortLink(wayfare_channel.open(host.scene)))
    for number in range(2048):  # 45 MB, which grows both heaps and so empties every view of them.
        levels = [np.full((64 >> level, 64 >> level, 4), number % 256, "u1") for level in range(7)]
        bridge.add_texture(f"{number:064x}", Texture(levels))
    walkers, pose = store.create([1, 2, 3])[::2], np.eye(3, 4)
    bridge.publish(0.0)
    for step in range(1, 1002):
        if step in (1, 1001):
            told = asyncio.Event()
            host.ui.onmessage = lambda _: told.set()
            await told.wait()
        pose[0, 3] = step
        store.commit(walkers, transforms=pose)
        bridge.publish(step / 1000)
        if step >= 1000:
            host.ui.postMessage("edited")
"""

PAGE = """
import asyncio, json
import js, wayfare_channel, wayfare_direct
from pyodide.ffi import JsException
from wayfare.shared.presentation.channel import Receiver
from wayfare.shared.presentation.port import PortLink

async def start(host):
    link = PortLink(wayfare_channel.open(host.scene))
    mailbox, textures, places = Receiver(link), [], []

    def apply(message):
        textures.extend(int(texture.levels[0][-1, -1, -1]) for texture in (message.textures or {}).values())
        if message.poses:
            places.append(message.poses.transforms[:, 0, 3].tolist())

    async def take_until(x):
        while not places or places[-1][0] != x:
            mailbox.deliver(apply)
            await asyncio.sleep(0.005)

    async def stall_while_the_worker_edits():
        edited = asyncio.Event()
        host.ui.onmessage = lambda _: edited.set()
        host.ui.postMessage("go")
        await edited.wait()

    await take_until(0)
    await stall_while_the_worker_edits()
    await take_until(1000)
    await stall_while_the_worker_edits()
    await take_until(1001)
    link.close()
    try:
        wayfare_direct.builtin(js.Reflect.get)(1, 2)
    except JsException as error:
        direct = [wayfare_direct.builtin(js.Math.imul)(-70_000, 3), error.name]
    host.setCommand(lambda *_: json.dumps({"textures": textures, "places": places, "direct": direct}))
    host.setState("playing")
"""


def test_a_large_world_crosses_a_port_and_a_stalled_page_then_gets_the_latest_state(page, serve, python_origin, arrive):
    assert arrive(page, serve(python_origin(PAGE, WORKER))) == "playing"
    seen = page.evaluate("() => wayfare.command('seen')")
    assert seen["direct"] == [-210_000, "TypeError"]  # A post is such a call, and one that fails must raise.
    assert seen["textures"] == 8 * list(range(256))
    # The first edit leaves at once only if the baseline's receipt has arrived: it travels on another port than "go".
    assert [x for x in seen["places"] if x != [1, 1]] == [[0, 0, 0], [1000, 1000], [1001, 1001]]
