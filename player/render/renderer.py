"""Takes presentation messages and draws views of them. A frame makes a small, fixed number of JavaScript calls."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from ...shared.presentation.messages import Presentation
from ...shared.settings import Environment
from .bundles import Bundles
from .frame import Frame
from .lighting import lighting_of
from .pacing import Pacing
from .passes import Passes
from .pipelines import Pipelines
from .quality import Quality, choose_encoding
from .scene import Scene
from .tables import Tables
from .targets import Targets
from .textures import Textures
from .views import View
from .webgpu import Handle

if TYPE_CHECKING:
    from .device import Device

MAX_FRAMES_IN_FLIGHT = 2


class Stats(NamedTuple):
    draws: int  # Indirect draws in a frame, over all passes. Culling leaves some of them empty.
    instances: int  # Entities that have a model, and scenery.
    gpu_bytes: int
    texture_bytes: int  # Of streamed mips.
    detail_bytes: int  # Of streamed detail levels.
    memory_budget: int
    gpu_objects: int  # Live buffers and textures.
    width: int
    height: int
    resolution_scale: float
    tier: str
    encoding: str
    js_calls: int  # For the last frame, with those for the messages before it.


class Renderer:
    def __init__(self, device: "Device", quality: Quality, encoding: str) -> None:
        self._device, self._quality, self._encoding = device, quality, encoding
        self._frame = frame = Frame(quality)
        self._tables = tables = Tables(device, frame)
        self._targets = targets = Targets(device, quality)
        self._textures = textures = Textures(device, quality)
        self._pipelines: Pipelines = Pipelines(device, quality, lambda: self._bundles.follow_pipelines())
        self._bundles: Bundles = Bundles(device, self._pipelines, tables, targets, textures, quality)
        self._scene = Scene(device, tables, textures, self._bundles, frame, quality)
        self._passes = Passes(device, self._pipelines, tables, targets, self._bundles, frame)
        self._pacing = Pacing(quality.frame_s)
        self._has_world = self._shown = False
        self._world_drawn = asyncio.Event()
        self._first_frame: asyncio.Future[None] | None = None
        self._frame_calls = 0
        self._set_environment(Environment())

    @classmethod
    async def create(
        cls, adapter: Handle, canvas: Handle, on_lost: Callable[[str], None], quality: Quality
    ) -> "Renderer":
        """`canvas` may be an OffscreenCanvas. It is drawn at its present size until `resize` is called."""
        from .device import Device  # Here, so that the rest of the package imports without a browser.

        quality.check()
        device = await Device.open(adapter, canvas, on_lost)
        try:
            renderer = cls(device, quality, choose_encoding(adapter).value)
            renderer.resize(canvas.width, canvas.height, 1.0)
            await asyncio.gather(renderer._pipelines.compile_kernels(), renderer._passes.rehearse())
        except BaseException:
            device.close()
            raise
        return renderer

    def apply(self, message: Presentation) -> None:
        """Takes all of `message` and keeps none of its arrays, or raises SceneError and takes none of it."""
        scene = self._scene
        if scene.unscattered:  # The last message was never drawn, and this one will be staged in its place.
            self._passes.scatter()
            scene.unscattered = False
        scene.apply(message)
        if message.environment is not None:
            self._set_environment(message.environment)
        if message.baseline:
            self._has_world = True
        if self._shown and (message.models or message.details):
            self._compile()

    def resize(self, css_width: float, css_height: float, device_pixel_ratio: float) -> None:
        self._full_size = self._quality.resolution(css_width, css_height, device_pixel_ratio, self._device.max_side)
        self._pacing.fit(self._full_size[0] * self._full_size[1])
        self._rescale()

    def draw(self, view: View, time: float, blend: float) -> bool:
        """Draws entities `blend` of the way to their latest poses. Returns False if the GPU is too far behind."""
        device, scene = self._device, self._scene
        opening = self._first_frame is not None and not self._shown  # More frames would only delay that one.
        if device.closed or opening or device.has_in_flight(MAX_FRAMES_IN_FLIGHT):
            return False
        if self._shown and self._quality.frame_s and self._pacing.note_frame(monotonic()):
            self._rescale()
        if self._size != self._targets.resolution:  # Only now, because resizing a canvas blanks it.
            self._passes.resize(*self._size)
        scene.list_items()
        self._frame.set_view(view, *self._size, time, blend)
        self._passes.present(scene.unscattered)
        scene.unscattered = False
        self._frame_calls, device.calls = device.calls, 0
        if self._has_world and self._first_frame is None:
            self._first_frame = asyncio.ensure_future(self._follow_first_frame())
        return True

    async def finished(self) -> None:
        """Waits until a frame that was drawn after a baseline is done. After that, it waits for every frame so far."""
        await (self._device.idle() if self._shown else self._world_drawn.wait())

    async def compiled(self) -> None:
        """Waits until the next frame would draw every resident model as it should be, with no stand-in."""
        await asyncio.gather(*self._compile())

    def stats(self) -> Stats:
        device, quality, scene = self._device, self._quality, self._scene
        return Stats(
            self._bundles.draws, scene.instances,
            device.live_bytes, self._textures.streamed_bytes, scene.models.detail_bytes, quality.memory_budget,
            device.live_objects, *self._size, self._pacing.scale, quality.tier, self._encoding, self._frame_calls,
        )  # fmt: skip

    def close(self) -> None:
        self._device.close()

    async def _follow_first_frame(self) -> None:
        """Other pipelines wait for it, so that compiling them does not hold it up."""
        await self._device.idle()
        self._shown = True
        self._rescale()
        self._world_drawn.set()
        await asyncio.sleep(0)  # Whoever waited for the frame goes first.
        if not self._device.closed:
            self._compile()

    def _compile(self) -> list[asyncio.Future[None]]:
        return self._pipelines.compile_for(self._bundles.ways, self._scene.has_lights)

    def _rescale(self) -> None:
        opening = self._quality.frame_s and not self._shown  # Small, so that it is finished sooner.
        scale = self._pacing.floor if opening else self._pacing.scale
        width, height = (max(round(side * scale), 1) for side in self._full_size)
        self._size = width, height

    def _set_environment(self, environment: Environment) -> None:
        self._frame.set_sun(environment.sun_direction)
        self._device.write(self._tables.lighting, 0, lighting_of(environment, self._quality.shadow_size).ravel())
