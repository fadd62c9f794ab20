"""Shaders, layouts and pipelines. Those that every world needs compile side by side, before the content arrives."""

import asyncio
import pkgutil
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .quality import Quality
from .webgpu import Handle, Stage

if TYPE_CHECKING:
    from .device import Device

DEPTH_FORMAT = "depth32float"
WORKGROUP_SIZE = 64
SHADOW_SLOPE_BIAS = 1.0

VERTEX = np.dtype([("position", "<f4", 3), ("normal", "i1", 4), ("uv", "<f4", 2), ("color", "u1", 4)])
_VERTEX_BUFFERS = [
    {
        "arrayStride": VERTEX.itemsize,
        "attributes": [
            {"shaderLocation": location, "offset": offset, "format": format}
            for location, (offset, format) in enumerate(
                [(0, "float32x3"), (12, "snorm8x4"), (16, "float32x2"), (24, "unorm8x4")]
            )
        ],
    },
    # A draw reads where its list is from its own indirect record. `firstInstance` would need an optional feature.
    {
        "arrayStride": 0,
        "stepMode": "instance",
        "attributes": [{"shaderLocation": 4, "offset": 0, "format": "sint32x2"}],
    },
]


class Variant(NamedTuple):
    """What a material asks of a pipeline."""

    cutout: bool = False
    double_sided: bool = False


def _source(*names: str) -> str:
    return "\n".join((pkgutil.get_data(__name__, f"shaders/{name}.wgsl") or b"").decode() for name in names)


class Pipelines:
    scatter: Handle
    cull: Handle
    sky: Handle

    def __init__(self, device: "Device", quality: Quality) -> None:
        self._device, self._quality = device, quality
        self._compute = device.create("ShaderModule", code=_source("frame", "instances", "scatter", "cull"))
        self._render = device.create("ShaderModule", code=_source("frame", "sky", "light", "surface"))
        self._surfaces: dict[Variant, Handle] = {}
        self._casters: dict[bool, Handle] = {}

        uniform: dict[str, Any] = {"buffer": {}}
        storage = {"buffer": {"type": "read-only-storage"}}
        shadows = {"texture": {"sampleType": "depth", "viewDimension": "2d-array"}}
        self.lens_layout = self._layout(Stage.VERTEX, uniform, storage, storage)
        self.material_layout = self._layout(Stage.VERTEX | Stage.FRAGMENT, uniform, {"texture": {}}, {"sampler": {}})
        self.light_layout = self._layout(Stage.FRAGMENT, uniform, uniform, shadows, {"sampler": {"type": "comparison"}})

    async def compile(self) -> None:
        create = self._device.create
        self.scatter, self.cull, self.sky, self._surfaces[Variant()], self._casters[False] = await asyncio.gather(
            create("ComputePipelineAsync", **self._kernel("scatter")),
            create("ComputePipelineAsync", **self._kernel("cull")),
            create("RenderPipelineAsync", **self._sky()),
            create("RenderPipelineAsync", **self._surface(Variant())),
            create("RenderPipelineAsync", **self._caster(cutout=False)),
        )

    def surface(self, variant: Variant) -> Handle:
        if variant not in self._surfaces:
            self._surfaces[variant] = self._device.create("RenderPipeline", **self._surface(variant))
        return self._surfaces[variant]

    def caster(self, variant: Variant) -> Handle:
        if variant.cutout not in self._casters:
            self._casters[variant.cutout] = self._device.create("RenderPipeline", **self._caster(variant.cutout))
        return self._casters[variant.cutout]

    def _layout(self, stages: int, *bindings: dict[str, Any]) -> Handle:
        entries = [{"binding": index, "visibility": stages, **binding} for index, binding in enumerate(bindings)]
        return self._device.create("BindGroupLayout", entries=entries)

    def _kernel(self, name: str) -> dict[str, Any]:
        return {"label": name, "layout": "auto", "compute": {"module": self._compute, "entryPoint": name}}

    def _stage(self, name: str, **rest: object) -> dict[str, Any]:
        return {"module": self._render, "entryPoint": name, **rest}

    def _groups(self, *layouts: Handle) -> Handle:
        return self._device.create("PipelineLayout", bindGroupLayouts=layouts)

    def _colour(self, fragment: str, **constants: int) -> dict[str, Any]:
        return {
            "label": fragment,
            "layout": self._groups(self.lens_layout, self.material_layout, self.light_layout),
            "fragment": self._stage(fragment, constants=constants, targets=[{"format": self._device.format}]),
            "depthStencil": {"format": DEPTH_FORMAT, "depthWriteEnabled": True, "depthCompare": "greater-equal"},
            "multisample": {"count": self._quality.samples},
        }

    def _sky(self) -> dict[str, Any]:
        colour = self._colour("sky_fragment", CLOUD_OCTAVES=self._quality.cloud_octaves)
        return colour | {"vertex": self._stage("sky_vertex")}

    def _surface(self, variant: Variant) -> dict[str, Any]:
        fragment = "cutout_fragment" if variant.cutout else "solid_fragment"
        return self._colour(fragment, CASCADES=self._quality.cascades, SHADOW_TAPS=self._quality.shadow_taps) | {
            "vertex": self._stage("surface_vertex", buffers=_VERTEX_BUFFERS),
            "primitive": {"cullMode": "none" if variant.double_sided else "back"},
        }

    def _caster(self, cutout: bool) -> dict[str, Any]:
        """Both faces cast, so that a roof with no outside still keeps the sun out."""
        return {
            "label": "caster",
            "layout": self._groups(self.lens_layout, self.material_layout)
            if cutout
            else self._groups(self.lens_layout),
            "vertex": self._stage("cutout_caster_vertex" if cutout else "caster_vertex", buffers=_VERTEX_BUFFERS),
            "fragment": self._stage("cutout_caster_fragment", targets=[]) if cutout else None,
            "depthStencil": {
                "format": DEPTH_FORMAT,
                "depthWriteEnabled": True,
                "depthCompare": "less",
                "depthBiasSlopeScale": SHADOW_SLOPE_BIAS,
            },
        }
