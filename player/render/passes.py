"""A frame's passes as recorded calls: scatter, cull, a shadow pass for each cascade, and the colour pass.

They are recorded again only when a table moves or a model arrives, so a frame costs the same whatever the scene holds.
"""

from typing import TYPE_CHECKING

from .draws import LIST_FIELDS_AT, draw_offset
from .frame import BINDING_ALIGNMENT, FRAME_BYTES, LIGHTING, POSE_BYTES, Frame, lens_offset
from .instances import LOOK
from .pipelines import DEPTH_FORMAT, WORKGROUP_SIZE, Pipelines
from .quality import Quality
from .scene import Scene
from .webgpu import Buffer, BufferUsage, Call, Handle, Texture, TextureUsage, bind_group

if TYPE_CHECKING:
    from .device import Device

CAMERA = 0
TEXEL_BYTES = 4


def _compute_pass(calls: list[Call]) -> Call:
    return ("beginComputePass", (), [*calls, ("end", ())])


def _render_pass(bundle: Handle, colours: list[Handle], depth: Handle, clear: float, store: str) -> Call:
    attachment = {"view": depth, "depthClearValue": clear, "depthLoadOp": "clear", "depthStoreOp": store}
    descriptor = {"colorAttachments": colours, "depthStencilAttachment": attachment}
    return ("beginRenderPass", (descriptor,), [("executeBundles", ([bundle],)), ("end", ())])


class Passes:
    def __init__(self, device: "Device", pipelines: Pipelines, scene: Scene, frame: Frame, quality: Quality) -> None:
        self._device, self._pipelines, self._scene, self._quality = device, pipelines, scene, quality
        self._frame = frame
        self._frame_buffer = self._pin_frame()
        self.lighting = device.buffer("lighting", LIGHTING.size, BufferUsage.UNIFORM | BufferUsage.COPY_DST)
        self.draws = 0
        self.resolution = (0, 0)

        side, cascades = quality.shadow_size, quality.cascades
        shadows = device.texture(
            "shadows",
            side * side * cascades * TEXEL_BYTES,
            "2d-array",
            extent=(side, side, cascades),
            format=DEPTH_FORMAT,
            usage=TextureUsage.RENDER_ATTACHMENT | TextureUsage.TEXTURE_BINDING,
        )
        self._cascades = [
            shadows.handle.createView(dimension="2d", baseArrayLayer=layer, arrayLayerCount=1)
            for layer in range(cascades)
        ]
        comparison = device.create("Sampler", compare="less-equal", magFilter="linear", minFilter="linear")
        self._lights = (self.lighting.binding(), shadows.view, comparison)

        self._targets: list[Texture] = []  # Depth, and colour when it is multisampled.
        self._bundles: list[Handle] = []  # By lens.
        self._scatter: Handle = None
        self._plans: dict[bool, Handle] = {}  # By whether they begin with a scatter.

    def forget(self) -> None:
        """Drops all that was recorded."""
        self._bundles, self._scatter, self._plans = [], None, {}

    def resize(self, width: int, height: int) -> None:
        device, samples = self._device, self._quality.samples
        for target in self._targets:
            device.destroy(target)
        device.set_resolution(width, height)
        self._targets = [
            device.texture(
                f"{format} target",
                width * height * samples * TEXEL_BYTES,
                extent=(width, height),
                format=format,
                sampleCount=samples,
                usage=TextureUsage.RENDER_ATTACHMENT,
            )
            for format in ([DEPTH_FORMAT, device.format] if samples > 1 else [DEPTH_FORMAT])
        ]
        self.resolution, self._plans = (width, height), {}

    def scatter(self) -> None:
        """Moves the staged poses and looks to their rows, without drawing."""
        if self._frame.size > self._frame_buffer.size:
            self._follow_frame()
        if self._scatter is None:
            self._scatter = self._device.prepare([_compute_pass(self._scatter_calls())])
        self._device.submit(self._scatter, self._frame.size)
        self._scene.unscattered = False

    def present(self) -> None:
        scatter = self._scene.unscattered
        if self._frame.size > self._frame_buffer.size:
            self._follow_frame()
        if scatter not in self._plans:
            self._plans[scatter] = self._plan(scatter)
        self._device.present(self._plans[scatter], self._frame.size if scatter else FRAME_BYTES)
        self._scene.unscattered = False

    def _pin_frame(self) -> Buffer:
        usage = BufferUsage.UNIFORM | BufferUsage.STORAGE | BufferUsage.COPY_DST
        buffer = self._device.buffer("frame", len(self._frame.data), usage)
        self._device.pin(buffer, self._frame.data)
        return buffer

    def _follow_frame(self) -> None:
        self._device.destroy(self._frame_buffer)
        self._frame_buffer = self._pin_frame()
        self.forget()

    def _kernel(self, pipeline: Handle, threads: int, resources: dict[int, object]) -> list[Call]:
        resources = {0: self._frame_buffer.binding(0, FRAME_BYTES), **resources}
        entries = [{"binding": binding, "resource": resource} for binding, resource in resources.items()]
        group = self._device.create("BindGroup", layout=pipeline.getBindGroupLayout(0), entries=entries)
        return [
            ("setPipeline", (pipeline,)),
            ("setBindGroup", (0, group)),
            ("dispatchWorkgroups", (-(-threads // WORKGROUP_SIZE),)),
        ]

    def _scatter_calls(self) -> list[Call]:
        entities, looks, poses = (
            self._scene.entities.buffer,
            self._scene.looks.buffer,
            self._frame_buffer.binding(FRAME_BYTES),
        )
        threads = max(self._frame_buffer.size // POSE_BYTES, looks.size // LOOK.itemsize)
        return self._kernel(
            self._pipelines.scatter, threads, {1: entities.binding(), 9: poses, 10: poses, 11: looks.binding()}
        )

    def _cull_calls(self) -> list[Call]:
        s = self._scene
        tables = (s.entities, s.props, s.items, s.parts, s.matrices, s.placed, s.lists, s.draws)
        resources: dict[int, object] = {binding: table.buffer.binding() for binding, table in enumerate(tables, 1)}
        return self._kernel(self._pipelines.cull, s.items.buffer.size // 8, resources)

    def _plan(self, scatter: bool) -> Handle:
        device, scene = self._device, self._scene
        if not self._bundles:
            self.draws = 0
            self._bundles = [self._record(lens) for lens in range(1 + len(self._cascades))]
        depth, *multisampled = self._targets
        colour = {"view": multisampled[0].view, "storeOp": "discard"} if multisampled else {"storeOp": "store"}
        attachment = device.prepare({"loadOp": "clear", **colour})
        source, draws = scene.empty_draws.buffer, scene.draws.buffer
        calls = [
            ("copyBufferToBuffer", (source.handle, 0, draws.handle, 0, source.size)),
            _compute_pass((self._scatter_calls() if scatter else []) + self._cull_calls()),
            *(
                _render_pass(bundle, [], cascade, 1.0, "store")
                for bundle, cascade in zip(self._bundles[1:], self._cascades, strict=True)
            ),
            _render_pass(self._bundles[CAMERA], [attachment], depth.view, 0.0, "discard"),
        ]
        slot = "resolveTarget" if multisampled else "view"
        return device.prepare({"calls": calls, "attachment": attachment, "slot": slot})

    def _record(self, lens: int) -> Handle:
        device, pipelines, scene = self._device, self._pipelines, self._scene
        own = self._frame_buffer.binding(lens_offset(lens), BINDING_ALIGNMENT)
        group = bind_group(
            device, pipelines.lens_layout, own, scene.placed.buffer.binding(), scene.lists.buffer.binding()
        )
        calls: list[Call] = [("setBindGroup", (0, group))]
        if lens != CAMERA:
            return device.bundle(calls + self._batch_calls(lens), colorFormats=[], depthStencilFormat=DEPTH_FORMAT)
        light = bind_group(device, pipelines.light_layout, self._frame_buffer.binding(0, FRAME_BYTES), *self._lights)
        calls += [("setBindGroup", (1, scene.meshes.plain_material)), ("setBindGroup", (2, light))]
        calls += [*self._batch_calls(lens), ("setPipeline", (pipelines.sky,)), ("draw", (3,))]
        self.draws += 1
        return device.bundle(
            calls, colorFormats=[device.format], depthStencilFormat=DEPTH_FORMAT, sampleCount=self._quality.samples
        )

    def _batch_calls(self, lens: int) -> list[Call]:
        """Draws every batch, in an order that changes pipeline least and leaves cutouts until solids hide them."""
        catalog, meshes, draws = self._scene.catalog, self._scene.meshes.by_model, self._scene.draws.buffer.handle
        batches = sorted(
            (surface.variant, number, int(catalog.first_batches[number]) + index, surface.material)
            for number, mesh in meshes.items()
            for index, surface in enumerate(mesh.surfaces)
        )
        pipeline_of = self._pipelines.surface if lens == CAMERA else self._pipelines.caster
        calls: list[Call] = []
        last_variant = last_number = None
        for variant, number, batch, material in batches:
            if variant != last_variant:
                calls.append(("setPipeline", (pipeline_of(variant),)))
            if number != last_number:
                calls.append(("setVertexBuffer", (0, meshes[number].vertices.handle)))
                calls.append(("setIndexBuffer", (meshes[number].indices.handle, "uint32")))
            if lens == CAMERA or variant.cutout:
                calls.append(("setBindGroup", (1, material)))
            last_variant, last_number = variant, number
            for mirrored in (False, True) if lens == CAMERA else (False,):
                offset = draw_offset(lens, batch, mirrored, len(catalog.batches))
                calls.append(("setVertexBuffer", (1, draws, offset + LIST_FIELDS_AT)))
                calls.append(("drawIndexedIndirect", (draws, offset)))
                self.draws += 1
        return calls
