"""The calls that open a device and compile what a first frame needs, recorded so that they need not wait for Python.

The bundle holds this script, and gpu.js makes its calls while the runtime is still on its way. They end by drawing a
pixel, because drivers leave work until a first use: for a software GPU, half of all compiling.
"""

import json
from typing import TYPE_CHECKING, Any, cast

from .pipelines import DEPTH_FORMAT, Pipelines
from .quality import COMPRESSION_FEATURES, Quality
from .webgpu import BufferUsage, Handle, TextureUsage, bind_group

if TYPE_CHECKING:
    from .device import Device

LIMITS = ("maxBufferSize", "maxStorageBufferBindingSize")  # The device gets all that its adapter has of these.
GIVEN = 3  # The handles that gpu.js begins with.
ZERO_BYTES = 16_384  # As many as any binding needs.


class Recorder:
    """Stands in for a device. A handle is the number of the call that makes it, counted on from GIVEN."""

    def __init__(self) -> None:
        self.device, self.queue, self.format = ({"$": number} for number in range(GIVEN))
        self.calls: list[tuple[int, str, tuple[Any, ...]]] = []

    def call(self, target: Handle, method: str, *arguments: object) -> Handle:
        self.calls.append((target["$"], method, arguments))
        return {"$": GIVEN + len(self.calls) - 1}

    def create(self, kind: str, **descriptor: object) -> Handle:
        return self.call(self.device, f"create{kind}", descriptor)

    def descriptor_of(self, handle: Handle) -> Any:
        return self.calls[handle["$"] - GIVEN][2][0]

    def pixel(self, format: object, usage: int, view: str = "2d") -> Handle:
        texture = self.create("Texture", size=(1, 1), format=format, usage=usage)
        return self.call(texture, "createView", {"dimension": view})


def script() -> str:
    """JSON. The calls from `rehearsal` on wait for the pipelines in `drawn`."""
    gpu = Recorder()
    first = Pipelines(cast("Device", gpu), Quality(), lambda: None).first()
    pipelines = {key: gpu.create(f"{kind}PipelineAsync", **describe()) for key, (kind, describe) in first.items()}
    drawn = [pipelines[key] for key, (kind, _) in first.items() if kind == "Render"]
    rehearsal = len(gpu.calls)
    _rehearse(gpu, drawn)
    wishes = {"features": list(COMPRESSION_FEATURES.values()), "limits": LIMITS}
    return json.dumps(wishes | {"calls": gpu.calls, "pipelines": pipelines, "drawn": drawn, "rehearsal": rehearsal})


def _rehearse(gpu: Recorder, pipelines: list[Handle]) -> None:
    """Draws with pipelines of one layout, from bindings that hold nothing."""
    use = BufferUsage
    usage = use.UNIFORM | use.STORAGE | use.VERTEX | use.INDEX | use.INDIRECT
    zeros = gpu.create("Buffer", size=ZERO_BYTES, usage=usage)
    picture = gpu.pixel("rgba8unorm", TextureUsage.TEXTURE_BINDING)
    shadows = gpu.pixel(DEPTH_FORMAT, TextureUsage.TEXTURE_BINDING, "2d-array")

    def resource(entry: dict[str, Any]) -> Handle:
        if "sampler" in entry:
            return gpu.create("Sampler", **({"compare": "less"} if entry["sampler"] else {}))
        return {"buffer": zeros} if "buffer" in entry else shadows if entry["texture"] else picture

    described = gpu.descriptor_of(pipelines[0])
    color, depth = (gpu.pixel(format, TextureUsage.RENDER_ATTACHMENT) for format in (gpu.format, DEPTH_FORMAT))
    colors = [{"view": color, "loadOp": "clear", "storeOp": "store"}]
    depths = {"view": depth, "depthClearValue": 0, "depthLoadOp": "clear", "depthStoreOp": "discard"}
    encoder = gpu.create("CommandEncoder")
    drawing = gpu.call(encoder, "beginRenderPass", {"colorAttachments": colors, "depthStencilAttachment": depths})
    for index, layout in enumerate(gpu.descriptor_of(described["layout"])["bindGroupLayouts"]):
        resources = dict(enumerate(map(resource, gpu.descriptor_of(layout)["entries"])))
        gpu.call(drawing, "setBindGroup", index, bind_group(cast("Device", gpu), layout, resources))
    for slot in range(len(described["vertex"]["buffers"])):
        gpu.call(drawing, "setVertexBuffer", slot, zeros)
    gpu.call(drawing, "setIndexBuffer", zeros, "uint32")
    for pipeline in pipelines:
        gpu.call(drawing, "setPipeline", pipeline)
        gpu.call(drawing, "draw", 3)
    gpu.call(drawing, "drawIndexedIndirect", zeros, 0)  # The browser checks such draws with a shader of its own.
    gpu.call(drawing, "end")
    gpu.call(gpu.queue, "submit", [gpu.call(encoder, "finish")])
    gpu.call(zeros, "destroy")
