"""Allocator in the browser: a renderer that a test drives through `wayfare.command`."""

import asyncio
import gc
import json
import weakref

from js import navigator

from wayfare.player.render import Quality, Renderer, SceneError, View
from wayfare.shared.presentation.messages import Presentation
from wayfare.shared.records import unpack


class Remote:
    def __init__(self, canvas):
        self.canvas = canvas

    async def create(self, quality):
        self.lost = asyncio.Future()
        adapter = await navigator.gpu.requestAdapter()
        self.renderer = await Renderer.create(adapter, self.canvas, self.lost.set_result, Quality(*quality))

    async def apply(self, packed):
        data = bytearray.fromhex(packed)
        try:
            return self.renderer.apply(unpack(data, Presentation))
        except SceneError as error:
            return str(error)
        finally:
            data[:] = bytes(len(data))  # As a channel may, when it reuses its buffer.

    async def resize(self, size):
        self.renderer.resize(*size)

    async def picture(self, view, time, blend):
        await self.renderer.compiled()
        assert self.renderer.draw(View(*view), time, blend)
        picture = self.canvas.toDataURL()
        await self.renderer.finished()
        return picture

    async def first_picture(self, view):
        """None if the GPU finishes it and the renderer still waits for a frame of the world."""
        assert self.renderer.draw(View(*view), 0.0, 1.0)
        picture, finished = self.canvas.toDataURL(), asyncio.ensure_future(self.renderer.finished())
        for _ in range(3):
            await self.canvas.getContext("webgpu").getConfiguration().device.queue.onSubmittedWorkDone()
        return None if finished.cancel() else picture

    async def burst(self, view, frames):
        drawn = [self.renderer.draw(View(*view), 0.0, 1.0) for _ in range(frames)]
        await self.renderer.finished()
        return drawn

    async def lose_device(self):
        """Returns why it was lost, and how the waits that had begun ended."""
        waits = asyncio.gather(self.renderer.compiled(), self.renderer.finished(), return_exceptions=True)
        await asyncio.sleep(0)
        self.renderer.lose_device()
        return await self.lost, [type(outcome).__name__ for outcome in await waits]

    async def remains(self):
        """Closes the renderer while it compiles, and returns what is left of it."""
        device, queue = weakref.ref(self.renderer._device), self.renderer._device._device.queue
        self.renderer.close()
        stats = await self.stats()
        del self.renderer
        for _ in range(3):
            await queue.onSubmittedWorkDone()
        gc.collect()
        return {
            "tasks": len(asyncio.all_tasks() - {asyncio.current_task()}),
            "held": device() is not None,  # Every proxy that it makes leads to this.
            "gpu": [stats["gpu_objects"], stats["gpu_bytes"]],
        }

    async def stats(self):
        return self.renderer.stats()._asdict()

    async def close(self):
        self.renderer.close()


async def start(host):
    remote = Remote(host.canvas)

    async def command(name, arguments):
        return json.dumps(await getattr(remote, name)(**json.loads(arguments)))

    host.setCommand(command)
    host.setState("playing")
