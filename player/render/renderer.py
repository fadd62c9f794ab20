"""Takes presentation messages and draws views of them. A frame makes a small, fixed number of JavaScript calls."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from ...shared.presentation.messages import MAX_LABELS, Presentation
from .bundles import Bundles
from .dynamic_resolution import DynamicResolution
from .frame import Frame
from .outlook import OutlookState, require_outlook
from .parts import SceneError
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
    from .billboards import Billboards
    from .device import Device


class DeviceLostError(RuntimeError):
    """What was waited for will never happen, because the device is lost or the renderer is closed."""


class Stats(NamedTuple):
    draws: int  # Indirect draws in a frame, over all passes. Culling leaves some of them empty.
    instances: int  # Entities that have a model, and scenery, on both stages.
    models: int
    textures: int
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
    labels: list[str]  # The texts of those near enough to be drawn, whether or not they are in sight.
    bursts: int  # How many it has ever drawn.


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
        self._passes = Passes(device, self._pipelines, tables, targets, self._bundles, frame, self._scene.stages)
        self._outlook = OutlookState(tables, self._bundles, frame)
        self._resolution, self._adaptive = DynamicResolution(quality.frame_s), quality.frame_s > 0
        self._billboards: Billboards | None = None
        self._early: list[Presentation] | None = []  # Labels and bursts, which wait until the first frame is done.
        self._has_world = False  # Whether a baseline has come.
        self._shown = False  # Whether the GPU has finished a frame of one.
        self._world_drawn = asyncio.Event()
        self._first_frame: asyncio.Future[None] | None = None
        self._frame_calls = 0
        self._window_drawn = False
        self._outlook.follow(Presentation(0, 0.0))

    @classmethod
    async def create(
        cls, adapter: Handle, canvas: Handle, on_lost: Callable[[str], None], quality: Quality
    ) -> "Renderer":
        """`canvas` may be an OffscreenCanvas. It is drawn at its present size until `resize` is called."""
        from .device import Device  # Here, so that the rest of the package imports without a browser.

        quality.check()
        device = await Device.open(adapter, canvas, on_lost)
        with ExitStack() as on_failure:
            on_failure.callback(device.close)
            renderer = cls(device, quality, choose_encoding(adapter).value)
            on_failure.callback(renderer.close)
            renderer.resize(canvas.width, canvas.height, 1.0)
            await renderer._while_live(renderer._pipelines.compile_first())
            on_failure.pop_all()
        return renderer

    def apply(self, message: Presentation) -> None:
        """Takes all of `message` and needs none of its arrays afterwards, or raises SceneError and takes none of it."""
        scene, outlook = self._scene, message.outlook
        if not self._device.is_live:
            return
        if outlook is not None:
            require_outlook(outlook)
        if message.labels and len(message.labels) > MAX_LABELS:
            raise SceneError(f"there are {len(message.labels):,} labels, and at most {MAX_LABELS} fit")
        if scene.unscattered:  # The last message was never drawn, and this one will be staged in its place.
            self._passes.scatter()
            scene.unscattered = False
        scene.apply(message)
        if message.baseline or outlook is not None or message.environment is not None:
            self._outlook.follow(message)
        if message.baseline:
            self._has_world = True
        if message.labels is not None or message.bursts or message.baseline:
            self._take_billboards(message)
        if self._shown and (message.models or message.details or outlook is not None):
            self._compile()

    def resize(self, css_width: float, css_height: float, device_pixel_ratio: float) -> None:
        self._full_size = self._quality.resolution(css_width, css_height, device_pixel_ratio, self._device.max_side)
        self._css_height = max(css_height, 1.0)
        self._resolution.fit(self._full_size[0] * self._full_size[1])
        self._rescale()

    def draw(self, view: View, time: float, blend: float) -> bool:
        """Draws entities `blend` of the way to their latest poses. Returns False if the GPU is too far behind."""
        device, scene = self._device, self._scene
        opening = self._first_frame is not None and not self._shown  # More frames would only delay that one.
        if not device.is_live or opening or device.is_behind():
            return False
        if self._shown and self._adaptive and self._resolution.note_frame(monotonic()):
            self._rescale()
        targets, (width, height) = self._targets, self._size
        if self._size != targets.resolution or (targets.window is None) == (self._bundles.doorways > 0):
            self._passes.resize(width, height)  # Only now, because resizing a canvas blanks it.
        if (billboards := self._billboards) and time >= billboards.due:
            billboards.update(time)
        scene.list_items()
        self._window_drawn = self._outlook.window is not None and self._draw_window(view, time, blend)
        self._frame.set_view(view, width, height, time, blend)
        self._passes.present(scene.unscattered)
        scene.unscattered = False
        self._frame_calls, device.calls = device.calls, 0
        if self._has_world and self._first_frame is None:
            self._first_frame = asyncio.ensure_future(self._follow_first_frame())
        return True

    async def finished(self) -> None:
        """Waits until a frame that was drawn after a baseline is done. After that, it waits for every frame so far."""
        await self._while_live(self._device.idle() if self._shown else self._world_drawn.wait())

    async def compiled(self) -> None:
        """Waits until the next frame would draw both stages and their doorways as they should be, with no stand-in."""
        await self._while_live(*map(asyncio.shield, self._compile()))  # Shielded, because others need them too.

    def stats(self) -> Stats:
        device, quality, scene = self._device, self._quality, self._scene
        stage, billboards = self._frame.stage, self._billboards
        draws = self._bundles.draws(stage) + self._window_drawn * self._bundles.draws(1 - stage)
        return Stats(
            draws, scene.instances, len(scene.index.entries), len(self._textures.previews),
            device.live_bytes, self._textures.streamed_bytes, scene.models.detail_bytes, quality.memory_budget,
            device.live_objects, *self._size, self._resolution.scale, quality.tier, self._encoding, self._frame_calls,
            billboards.texts if billboards else [], billboards.bursts if billboards else 0,
        )  # fmt: skip

    def lose_device(self) -> None:
        """Destroys the device behind the renderer's back, so that all that follows is as for any other loss."""
        self._device.lose()

    def close(self) -> None:
        self._device.close()
        self._pipelines.close()
        if self._first_frame:
            self._first_frame.cancel()

    def _take_billboards(self, message: Presentation) -> None:
        if self._early is not None:
            told = Presentation(0, message.time, message.baseline, labels=message.labels, bursts=message.bursts)
            self._early.append(told)
        elif self._billboards or message.labels or message.bursts:
            if self._billboards is None:
                from .billboards import Billboards  # First play does without it.

                self._billboards = Billboards(self._device, self._pipelines, self._tables, self._bundles)
                self._rescale()
            self._billboards.take(message, self._frame.stage)

    def _draw_window(self, view: View, time: float, blend: float) -> bool:
        """Draws the other stage into the window's picture, and says whether any of it shows."""
        width, height = self._size
        through = self._outlook.window_view(view, width, height, time) if self._pipelines.has_doorways else None
        if through:
            skipped_cascades = self._frame.set_window_view(through, view.fov_y, height, time, blend)
            self._passes.draw_window(self._scene.unscattered, through.bounds, skipped_cascades)
            self._scene.unscattered = False
        self._outlook.open_window(through, time)
        return through is not None

    async def _while_live(self, *work: Awaitable[object]) -> None:
        """Waits for all of `work`, which a device that is gone may never finish, or may finish without doing."""
        ended, done = self._device.ended, asyncio.gather(*work)
        try:
            await asyncio.wait((ended, done), return_when=asyncio.FIRST_COMPLETED)
        finally:
            done.cancel()
            done.add_done_callback(lambda _: done.cancelled() or done.exception())  # Or asyncio would log it.
        if ended.done():
            raise DeviceLostError(ended.result())
        done.result()

    async def _follow_first_frame(self) -> None:
        """Compiles the full pipelines only once that frame is done, so that they do not hold it up."""
        await self._device.idle()
        self._shown = True
        self._rescale()
        self._world_drawn.set()
        await asyncio.sleep(0)  # Whoever waited for the frame goes first.
        early, self._early = self._early, None
        for message in early if early and self._device.is_live else ():
            self._take_billboards(message)
        self._compile()

    def _compile(self) -> list[asyncio.Future[None]]:
        if not self._device.is_live:
            return []
        if self._billboards:
            self._billboards.compile()
        return self._pipelines.compile_for(
            self._bundles.pipeline_keys, self._scene.has_lights, self._bundles.doorways > 0
        )

    def _rescale(self) -> None:
        opening = self._adaptive and not self._shown  # Small, so that it is finished sooner.
        scale = self._resolution.floor if opening else self._resolution.scale
        width, height = (max(round(side * scale), 1) for side in self._full_size)
        self._size = width, height
        if self._billboards:
            self._billboards.fit(self._size, height / self._css_height)
