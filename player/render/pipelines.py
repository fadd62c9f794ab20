"""Shaders, layouts and pipelines. Those that every world needs compile side by side, before the content arrives."""

import asyncio
import pkgutil
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .quality import Quality
from .webgpu import Handle, Stage

if TYPE_CHECKING:
    from .device import Device

DEPTH_FORMAT = "depth32float"
OCCLUSION_FORMAT = "rg16float"
WORKGROUP_SIZE = 64
SHADOW_SLOPE_BIAS = 1.0

VERTEX = np.dtype([("position", "<f4", 3), ("normal", "i1", 4), ("uv", "<f4", 2), ("color", "u1", 4)])
_VERTEX_BUFFERS = [
    {
        "arrayStride": VERTEX.itemsize,
        "attributes": [
            {"shaderLocation": 0, "offset": 0, "format": "float32x3"},
            {"shaderLocation": 1, "offset": 12, "format": "snorm8x4"},
            {"shaderLocation": 2, "offset": 16, "format": "float32x2"},
            {"shaderLocation": 3, "offset": 24, "format": "unorm8x4"},
        ],
    },
    # A draw reads where its list is from its own indirect record. `firstInstance` would need an optional feature.
    {
        "arrayStride": 0,
        "stepMode": "instance",
        "attributes": [{"shaderLocation": 4, "offset": 0, "format": "sint32x2"}],
    },
]


class Purpose(Enum):
    """What a pass over the scene makes."""

    SHADOW = auto()
    DEPTH = auto()  # The camera's, for ambient occlusion.
    COLOR = auto()


class Variant(NamedTuple):
    """What a material asks of a pipeline."""

    cutout: bool = False
    double_sided: bool = False


def _variant_for(purpose: Purpose, variant: Variant) -> Variant:
    # Both faces cast shadows, so that a roof with no outside still keeps the sun out.
    return variant._replace(double_sided=True) if purpose is Purpose.SHADOW else variant


class Pipelines:
    scatter: Handle
    cull: Handle
    sky: Handle
    occlusion: Handle
    blur: Handle

    def __init__(self, device: "Device", quality: Quality) -> None:
        self._device, self._quality = device, quality
        self._surfaces: dict[tuple[Purpose, Variant], Handle] = {}
        self._render = self._module("frame", "sky", "light", "surface")

        uniform: dict[str, Any] = {"buffer": {}}
        texture: dict[str, Any] = {"texture": {}}
        storage = {"buffer": {"type": "read-only-storage"}}
        shadows = {"texture": {"sampleType": "depth", "viewDimension": "2d-array"}}
        comparison = {"sampler": {"type": "comparison"}}
        self.lens_layout = self._layout(Stage.VERTEX, uniform, storage, storage)
        self.material_layout = self._layout(Stage.VERTEX | Stage.FRAGMENT, uniform, texture, {"sampler": {}})
        self.light_layout = self._layout(Stage.FRAGMENT, uniform, uniform, shadows, comparison, texture)

    async def compile_kernels(self) -> None:
        module = self._module("frame", "instances", "scatter", "cull")
        stages = [{"module": module, "entryPoint": name} for name in ("cull", "scatter")]
        pending = [self._device.create("ComputePipelineAsync", layout="auto", compute=stage) for stage in stages]
        self.cull, self.scatter = await asyncio.gather(*pending)

    async def compile_drawing(self) -> None:
        def render(description: dict[str, Any]) -> Handle:
            return self._device.create("RenderPipelineAsync", **description)

        async def compile_sky() -> None:
            color = self._color("sky_fragment", CLOUD_OCTAVES=self._quality.cloud_octaves)
            self.sky = await render(color | {"vertex": self._stage("sky_vertex")})

        async def compile_surface(purpose: Purpose) -> None:
            variant = _variant_for(purpose, Variant())
            self._surfaces[purpose, variant] = await render(self._surface(purpose, variant))

        async def compile_occlusion() -> None:
            module = self._module("frame", "occlusion")
            common = {"layout": "auto", "vertex": {"module": module, "entryPoint": "screen_vertex"}}
            fragment = {"module": module, "targets": [{"format": OCCLUSION_FORMAT}]}
            names = ("occlusion_fragment", "blur_fragment")
            pending = [render(common | {"fragment": fragment | {"entryPoint": name}}) for name in names]
            self.occlusion, self.blur = await asyncio.gather(*pending)

        jobs = [compile_sky(), compile_surface(Purpose.COLOR), compile_surface(Purpose.SHADOW)]
        if self._quality.occlusion_size:
            jobs += [compile_surface(Purpose.DEPTH), compile_occlusion()]
        await asyncio.gather(*jobs)

    def surface(self, purpose: Purpose, variant: Variant) -> Handle:
        """One that was not compiled ahead is usable at once: the GPU, and not the page, waits for it."""
        key = purpose, _variant_for(purpose, variant)
        if key not in self._surfaces:
            self._surfaces[key] = self._device.create("RenderPipeline", **self._surface(*key))
        return self._surfaces[key]

    def _module(self, *names: str) -> Handle:
        code = b"\n".join(pkgutil.get_data(__name__, f"shaders/{name}.wgsl") or b"" for name in names)
        return self._device.create("ShaderModule", code=code.decode())

    def _layout(self, stages: int, *bindings: dict[str, Any]) -> Handle:
        entries = [{"binding": index, "visibility": stages, **binding} for index, binding in enumerate(bindings)]
        return self._device.create("BindGroupLayout", entries=entries)

    def _groups(self, *layouts: Handle) -> Handle:
        return self._device.create("PipelineLayout", bindGroupLayouts=layouts)

    def _stage(self, name: str, **rest: object) -> dict[str, Any]:
        return {"module": self._render, "entryPoint": name, **rest}

    def _color(self, fragment: str, **constants: int) -> dict[str, Any]:
        return {
            "layout": self._groups(self.lens_layout, self.material_layout, self.light_layout),
            "fragment": self._stage(fragment, constants=constants, targets=[{"format": self._device.format}]),
            "depthStencil": {"format": DEPTH_FORMAT, "depthWriteEnabled": True, "depthCompare": "greater-equal"},
            "multisample": {"count": self._quality.samples},
        }

    def _depth(self, purpose: Purpose, cutout: bool) -> dict[str, Any]:
        shadow = {"depthCompare": "less", "depthBiasSlopeScale": SHADOW_SLOPE_BIAS}
        test = shadow if purpose is Purpose.SHADOW else {"depthCompare": "greater"}
        return {
            "layout": self._groups(self.lens_layout, self.material_layout),
            "fragment": self._stage("cutout_depth_fragment", targets=[]) if cutout else None,
            "depthStencil": {"format": DEPTH_FORMAT, "depthWriteEnabled": True, **test},
        }

    def _surface(self, purpose: Purpose, variant: Variant) -> dict[str, Any]:
        quality = self._quality
        if purpose is Purpose.COLOR:
            vertex = "surface_vertex"
            output = self._color(
                "cutout_fragment" if variant.cutout else "solid_fragment",
                CASCADES=quality.cascades,
                SHADOW_TAPS=quality.shadow_taps,
                OCCLUSION_SIZE=quality.occlusion_size,
            )
        else:
            vertex = "cutout_depth_vertex" if variant.cutout else "depth_vertex"
            output = self._depth(purpose, variant.cutout)
        return output | {
            "vertex": self._stage(vertex, buffers=_VERTEX_BUFFERS),
            "primitive": {"cullMode": "none" if variant.double_sided else "back"},
        }
