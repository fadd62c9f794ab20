"""A frame's passes as recorded calls: scatter, cull, each cascade's shadows, ambient occlusion, and colour.

They are recorded again only when a table moves or a model arrives, so a frame costs the same whatever the scene holds.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from .bundles import STAND_IN, batch_calls, stand_in_calls
from .draws import ITEM_BYTES
from .frame import BINDING_ALIGNMENT, FRAME_BYTES, LIGHTING, POSE_BYTES, Frame, lens_offset
from .instances import LOOK
from .pipelines import DEPTH_FORMAT, WORKGROUP_SIZE, Pipelines, Purpose
from .quality import Quality
from .scene import Scene
from .targets import OcclusionTargets, Targets
from .webgpu import Buffer, BufferUsage, Call, Handle, bind_group

if TYPE_CHECKING:
    from .device import Device

CAMERA = 0  # The first lens; the cascades follow it.
_END: Call = ("end", ())


def _scene_pass(bundle: Handle, purpose: Purpose, depth: Handle, *colors: Handle) -> Call:
    attachment = {
        "view": depth,
        "depthClearValue": 1.0 if purpose is Purpose.SHADOW else 0.0,
        "depthLoadOp": "clear",
        "depthStoreOp": "discard" if purpose is Purpose.COLOR else "store",
    }
    descriptor = {"colorAttachments": colors, "depthStencilAttachment": attachment}
    return ("beginRenderPass", (descriptor,), [("executeBundles", ([bundle],)), _END])


class Passes:
    def __init__(self, device: "Device", pipelines: Pipelines, scene: Scene, frame: Frame, quality: Quality) -> None:
        self._device, self._pipelines, self._scene, self._frame = device, pipelines, scene, frame
        self._samples = quality.samples
        self.targets = Targets(device, quality)
        self.lighting = device.buffer("lighting", LIGHTING.size, BufferUsage.UNIFORM | BufferUsage.COPY_DST)
        self._frame_buffer = self._pin_frame()
        self._comparison = device.create("Sampler", compare="less-equal", magFilter="linear", minFilter="linear")

        self._bundles: dict[tuple[int, Purpose], Handle] = {}  # By lens and purpose.
        self._draws: dict[tuple[int, Purpose], int] = {}
        self._scatter: Handle = None
        self._plans: dict[bool, Handle] = {}  # By whether they begin with a scatter.

    @property
    def draws(self) -> int:
        """Of the scene's batches, over all passes."""
        return sum(self._draws.values())

    def forget(self) -> None:
        """Drops all that was recorded."""
        self._bundles, self._scatter, self._plans = {}, None, {}

    def resize(self, width: int, height: int) -> None:
        self.targets.resize(width, height)
        self._plans = {}

    async def rehearse(self) -> None:
        """Compiles the drawing pipelines and draws a pixel with them, because drivers leave work until a first use.

        For a software GPU that is half of all compiling, and this lets it overlap the other half, the kernels.
        """
        await self._pipelines.compile_drawing()
        device = self._device
        usage = BufferUsage.VERTEX | BufferUsage.INDEX | BufferUsage.INDIRECT | BufferUsage.COPY_DST
        stand_in = device.buffer("stand-in", STAND_IN.nbytes, usage)
        device.write(stand_in, 0, STAND_IN)

        def bundle(lens: int, purpose: Purpose) -> Handle:
            return self._record(lens, purpose, stand_in_calls(stand_in, self._pipelines, purpose))

        self.resize(1, 1)
        device.present(self._plan([], bundle), 0)
        device.destroy(stand_in)

    def scatter(self) -> None:
        """Moves the staged poses and looks to their rows, without drawing."""
        self._fit_frame()
        if self._scatter is None:
            self._scatter = self._device.prepare([("beginComputePass", (), [*self._scatter_calls(), _END])])
        self._device.submit(self._scatter, self._frame.size)
        self._scene.unscattered = False

    def present(self) -> None:
        self._fit_frame()
        scatter = self._scene.unscattered
        if scatter not in self._plans:
            self._plans[scatter] = self._plan(self._compute_calls(scatter), self._bundle)
        self._device.present(self._plans[scatter], self._frame.size if scatter else FRAME_BYTES)
        self._scene.unscattered = False

    def _pin_frame(self) -> Buffer:
        usage = BufferUsage.UNIFORM | BufferUsage.STORAGE | BufferUsage.COPY_DST
        buffer = self._device.buffer("frame", len(self._frame.data), usage)
        self._device.pin(buffer, self._frame.data)
        return buffer

    def _fit_frame(self) -> None:
        if len(self._frame.data) > self._frame_buffer.size:
            self._device.destroy(self._frame_buffer)
            self._frame_buffer = self._pin_frame()
            self.forget()

    def _compute_calls(self, scatter: bool) -> list[Call]:
        empty, draws = self._scene.empty_draws.buffer, self._scene.draws.buffer
        return [
            ("copyBufferToBuffer", (empty.handle, 0, draws.handle, 0, empty.size)),
            ("beginComputePass", (), [*(self._scatter_calls() if scatter else ()), *self._cull_calls(), _END]),
        ]

    def _plan(self, calls: list[Call], bundle: Callable[[int, Purpose], Handle]) -> Handle:
        """`calls`, followed by the render passes."""
        device, targets = self._device, self.targets
        for lens, cascade in enumerate(targets.cascades, CAMERA + 1):
            calls.append(_scene_pass(bundle(lens, Purpose.SHADOW), Purpose.SHADOW, cascade))
        if targets.occlusion:
            calls.append(_scene_pass(bundle(CAMERA, Purpose.DEPTH), Purpose.DEPTH, targets.occlusion.depth))
            calls += self._occlusion_passes(targets.occlusion)

        depth, *multisampled = targets.screen
        color = {"view": multisampled[0].view, "storeOp": "discard"} if multisampled else {"storeOp": "store"}
        attachment = device.prepare({"loadOp": "clear", **color})
        calls.append(_scene_pass(bundle(CAMERA, Purpose.COLOR), Purpose.COLOR, depth.view, attachment))
        slot = "resolveTarget" if multisampled else "view"
        return device.prepare({"calls": calls, "attachment": attachment, "slot": slot})

    def _use(self, pipeline: Handle, resources: dict[int, object]) -> list[Call]:
        group = bind_group(self._device, pipeline.getBindGroupLayout(0), resources)
        return [("setPipeline", (pipeline,)), ("setBindGroup", (0, group))]

    def _dispatch(self, pipeline: Handle, threads: int, resources: dict[int, object]) -> list[Call]:
        calls = self._use(pipeline, {0: self._frame_buffer.binding(0, FRAME_BYTES), **resources})
        return [*calls, ("dispatchWorkgroups", (-(-threads // WORKGROUP_SIZE),))]

    def _scatter_calls(self) -> list[Call]:
        entities, looks = self._scene.entities.buffer, self._scene.looks.buffer
        poses = self._frame_buffer.binding(FRAME_BYTES)
        threads = max(self._frame_buffer.size // POSE_BYTES, looks.size // LOOK.itemsize)
        resources: dict[int, object] = {1: entities.binding(), 9: poses, 10: poses, 11: looks.binding()}
        return self._dispatch(self._pipelines.scatter, threads, resources)

    def _cull_calls(self) -> list[Call]:
        scene = self._scene
        read = (scene.entities, scene.props, scene.items, scene.parts, scene.matrices)
        tables = enumerate((*read, scene.placed, scene.lists, scene.draws), 1)
        threads = scene.items.buffer.size // ITEM_BYTES
        return self._dispatch(self._pipelines.cull, threads, {index: table.buffer.binding() for index, table in tables})

    def _occlusion_passes(self, targets: OcclusionTargets) -> list[Call]:
        def cover(target: Handle, calls: list[Call]) -> Call:
            descriptor = {"colorAttachments": [{"view": target, "loadOp": "clear", "storeOp": "store"}]}
            return ("beginRenderPass", (descriptor,), [*calls, ("draw", (3,)), _END])

        return [
            cover(targets.noisy, self._use(self._pipelines.occlusion, {0: self._lens(CAMERA), 1: targets.depth})),
            cover(targets.blurred, self._use(self._pipelines.blur, {2: targets.noisy})),
        ]

    def _lens(self, lens: int) -> object:
        return self._frame_buffer.binding(lens_offset(lens), BINDING_ALIGNMENT)

    def _bundle(self, lens: int, purpose: Purpose) -> Handle:
        if (lens, purpose) not in self._bundles:
            calls = batch_calls(self._scene, self._pipelines, lens, purpose)
            self._draws[lens, purpose] = sum(call[0] == "drawIndexedIndirect" for call in calls)
            self._bundles[lens, purpose] = self._record(lens, purpose, calls)
        return self._bundles[lens, purpose]

    def _record(self, lens: int, purpose: Purpose, calls: list[Call]) -> Handle:
        device, pipelines, scene, targets = self._device, self._pipelines, self._scene, self.targets
        lists = (self._lens(lens), scene.placed.buffer.binding(), scene.lists.buffer.binding())
        groups = [bind_group(device, pipelines.lens_layout, dict(enumerate(lists))), scene.meshes.plain_material]
        output: dict[str, object] = {"colorFormats": []}
        if purpose is Purpose.COLOR:
            openness = targets.occlusion.blurred if targets.occlusion else scene.meshes.white
            uniforms = (self._frame_buffer.binding(0, FRAME_BYTES), self.lighting.binding())
            lights = (*uniforms, targets.shadows, self._comparison, openness)
            groups.append(bind_group(device, pipelines.light_layout, dict(enumerate(lights))))
            calls += [("setPipeline", (pipelines.sky,)), ("draw", (3,))]
            output = {"colorFormats": [device.format], "sampleCount": self._samples}
        bindings = [("setBindGroup", numbered) for numbered in enumerate(groups)]
        return device.bundle([*bindings, *calls], depthStencilFormat=DEPTH_FORMAT, **output)
