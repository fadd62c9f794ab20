"""Takes presentation messages and draws views of them. A frame makes a small, fixed number of JavaScript calls."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ...shared.presentation.messages import Presentation
from .frame import Frame
from .meshes import Meshes
from .passes import Passes
from .pipelines import Pipelines
from .quality import HIGH, SOFTWARE, Quality
from .scene import Scene
from .views import View
from .webgpu import Handle

if TYPE_CHECKING:
    from .device import Device

MAX_FRAMES_IN_FLIGHT = 2


class Stats(NamedTuple):
    draws: int  # Indirect draws in a frame, over all passes. Culling leaves some of them empty.
    instances: int  # Entities that have a model, and scenery.
    gpu_bytes: int
    gpu_objects: int  # Live buffers and textures.
    width: int
    height: int
    tier: str
    js_calls: int  # For the last frame, with those for the messages before it.


class Renderer:
    def __init__(self, device: "Device", pipelines: Pipelines, quality: Quality, size: tuple[int, int]) -> None:
        self._device, self._quality = device, quality
        self.resize(*size, 1.0)
        self._frame = Frame(quality)
        meshes = Meshes(device, pipelines.material_layout, quality.anisotropy)
        self._scene = Scene(device, meshes, self._frame, lambda: self._passes.forget())
        self._passes: Passes = Passes(device, pipelines, self._scene, self._frame, quality)
        device.write(self._passes.lighting, 0, self._frame.lighting)
        self._has_world = False
        self._world_drawn = asyncio.Event()
        self._frame_calls = 0

    @classmethod
    async def create(
        cls, adapter: Handle, canvas: Handle, on_lost: Callable[[str], None], quality: Quality | None = None
    ) -> "Renderer":
        """`canvas` may be an OffscreenCanvas. It is drawn at its present size until `resize` is called."""
        from .device import Device, is_software  # Here, so that the rest of the package imports without a browser.

        quality = quality or (SOFTWARE if is_software(adapter) else HIGH)
        quality.check()
        device = await Device.open(adapter, canvas, on_lost)
        try:
            pipelines = Pipelines(device, quality)
            renderer = cls(device, pipelines, quality, (canvas.width, canvas.height))
            await asyncio.gather(renderer._passes.rehearse(), pipelines.compile_kernels())
        except BaseException:
            device.close()
            raise
        return renderer

    def apply(self, message: Presentation) -> None:
        """Takes all of `message` and keeps none of its arrays, or raises SceneError and takes none of it."""
        if self._scene.unscattered:  # The last message was never drawn, and this one will be staged in its place.
            self._passes.scatter()
        self._scene.apply(message)
        if message.environment is not None:
            self._frame.set_environment(message.environment)
            self._device.write(self._passes.lighting, 0, self._frame.lighting)
        self._has_world = True

    def resize(self, css_width: float, css_height: float, device_pixel_ratio: float) -> None:
        self._size = self._quality.resolution(css_width, css_height, device_pixel_ratio, self._device.max_side)

    def draw(self, view: View, time: float, blend: float) -> bool:
        """Draws entities `blend` of the way to their latest poses. Returns False if the GPU is too far behind."""
        device, scene, passes = self._device, self._scene, self._passes
        if device.closed or device.has_in_flight(MAX_FRAMES_IN_FLIGHT):
            return False
        if self._size != passes.targets.resolution:  # Only now, because resizing a canvas blanks it.
            passes.resize(*self._size)
        scene.list_items()
        self._frame.set_view(view, self._size[0] / self._size[1], time, blend)
        passes.present()
        self._frame_calls, device.calls = device.calls, 0
        if self._has_world:
            self._world_drawn.set()
        return True

    async def finished(self) -> None:
        """Waits until a message has been drawn, and then until the GPU has finished every frame so far."""
        await self._world_drawn.wait()
        await self._device.idle()

    def stats(self) -> Stats:
        device, passes = self._device, self._passes
        usage = (passes.draws, self._scene.instances, device.live_bytes, device.live_objects)
        return Stats(*usage, *self._size, self._quality.tier, self._frame_calls)

    def close(self) -> None:
        self._passes.forget()
        self._device.close()
