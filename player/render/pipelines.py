"""Shaders, layouts and pipelines.

The few that sketch a world compile side by side before the content arrives. The rest compile in the background,
and only when the scene has a use for them; until then a plainer one stands in where it can.
"""

import asyncio
import pkgutil
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from .quality import Quality
from .variants import PLAIN, PLAIN_SHADOW, Finish, Purpose, Variant
from .vertices import vertex_layout
from .webgpu import Handle, ShaderStage

if TYPE_CHECKING:
    from .device import Device

DEPTH_FORMAT = "depth32float"
OCCLUSION_FORMAT = "rg16float"
RADIANCE_FORMAT = "rgba16float"
WORKGROUP_SIZE = 64
SHADOW_SLOPE_BIAS = 1.0
MAPS = 6

Describe: TypeAlias = Callable[[], dict[str, Any]]

_TOPOLOGIES = {1: "point-list", 2: "line-list", 3: "triangle-list"}
_BLENDS = {  # The factors of the source and of what is there.
    Finish.BLENDED: ("one", "one-minus-src-alpha"),
    Finish.GLASS_FILTER: ("zero", "src"),
    Finish.GLASS_SHEEN: ("one", "one-minus-src"),
}
_SOURCES = {
    "scatter": ("scatter",),
    "cull": ("lists", "cull"),
    "sort": ("lists", "sort"),
    "lamps": ("lists", "lamps", "lamp_grid"),
    "scene": ("screen", "sky", "lamps", "light", "vertex", "material", "surface"),
    "sketch": ("screen", "sky", "vertex", "material", "sketch"),
    "doorway": ("screen", "sky", "doorway"),
    "billboards": ("screen", "sky", "billboards"),
    "occlusion": ("occlusion",),
    "bloom": ("screen", "bloom"),
}


class Pipelines:
    """Calls `on_ready` whenever one has compiled."""

    def __init__(self, device: "Device", quality: Quality, on_ready: Callable[[], None]) -> None:
        self.color_format = RADIANCE_FORMAT if quality.bloom else device.format
        self._device, self._quality, self._on_ready = device, quality, on_ready
        self._modules: dict[str, Handle] = {}
        self._ready: dict[object, Handle] = {}
        self._jobs: dict[object, asyncio.Future[None]] = {}

        uniform: dict[str, Any] = {"buffer": {}}
        texture: dict[str, Any] = {"texture": {}}
        storage: dict[str, Any] = {"buffer": {"type": "read-only-storage"}}
        shadows = {"texture": {"sampleType": "depth", "viewDimension": "2d-array"}}
        comparison = {"sampler": {"type": "comparison"}}
        maps = [texture, {"sampler": {}}] * MAPS
        both = uniform | {"visibility": ShaderStage.VERTEX | ShaderStage.FRAGMENT}
        self.lens_layout = self._layout(ShaderStage.VERTEX, both, storage, storage, storage)
        self.material_layout = self._layout(ShaderStage.VERTEX | ShaderStage.FRAGMENT, uniform, *maps)
        self.doorway_layout = self._layout(ShaderStage.FRAGMENT, storage | {"visibility": ShaderStage.VERTEX}, texture)
        self.light_layout = self._layout(ShaderStage.FRAGMENT, both, both, shadows, comparison, texture, storage)

    @cached_property
    def billboard_layout(self) -> Handle:
        storage: dict[str, Any] = {"buffer": {"type": "read-only-storage"}}
        pixels = storage | {"visibility": ShaderStage.FRAGMENT}
        return self._layout(ShaderStage.VERTEX, storage, storage, storage, pixels, {"buffer": {}})

    @property
    def sky(self) -> Handle:
        return self._ready.get("sky") or self._ready["sketch sky"]

    @property
    def has_doorways(self) -> bool:
        return "face" in self._ready and "halo" in self._ready

    def named(self, name: str) -> Handle:
        """None until it has compiled."""
        return self._ready.get(name)

    def surface(self, purpose: Purpose, variant: Variant) -> Handle:
        """The best that has compiled, or None if nothing can draw this yet."""
        keys: list[object] = [(purpose, variant, False)]
        if self.named("gather_lamps") and self.named("fill_grid"):
            keys.insert(0, (purpose, variant, True))
        if variant.finish is Finish.SOLID and not variant.deformed and variant.corners == 3:
            keys.append((purpose, PLAIN_SHADOW if purpose is Purpose.SHADOW else PLAIN, False))
            keys += ["sketch"] if purpose is Purpose.COLOR else []
        return next((self._ready[key] for key in keys if key in self._ready), None)

    def first(self) -> dict[str, tuple[str, Describe]]:
        """The kinds and descriptions of those that every first frame needs."""
        return {
            "first_cull": ("Compute", lambda: self._compute("cull", "cull", MOVING=False)),
            "sketch": ("Render", self._sketch),
            "sketch sky": ("Render", lambda: self._sky("sketch", "sketch_sky_fragment")),
            "scatter": ("Compute", lambda: self._compute("scatter", "scatter")),
        }

    async def compile_first(self) -> None:
        """The device has begun them for the default quality. One that draws to other targets needs its own sketch."""
        quality, default = self._quality, Quality()
        alike = (quality.samples, quality.bloom) == (default.samples, default.bloom)
        jobs = [
            self._adopt(key, self._device.first_pipeline(key))
            if alike or kind == "Compute"
            else self._start(key, kind, describe)
            for key, (kind, describe) in self.first().items()
        ]
        if quality.occlusion_size:
            jobs += [self._cover("occlusion", name, OCCLUSION_FORMAT) for name in ("occlusion", "blur")]
        if quality.bloom:
            jobs.append(self._cover("bloom", "finish", self._device.format))
            jobs += [self._kernel("bloom", "shrink"), self._kernel("bloom", "shrink", "glow", FROM_PICTURE=True)]
        await asyncio.gather(*jobs)

    def compile_for(
        self, keys: Iterable[tuple[Purpose, Variant]], lamps: bool, doorways: bool
    ) -> list[asyncio.Future[None]]:
        """Starts on whatever these need and is not under way. Returns the jobs that have yet to finish."""
        self._kernel("cull", "cull")
        octaves = self._quality.cloud_octaves
        self._start("sky", "Render", lambda: self._sky("scene", "sky_fragment", CLOUD_OCTAVES=octaves))
        if doorways:
            self._start("face", "Render", lambda: self._doorway("face_fragment", Finish.SOLID))
            self._start("halo", "Render", lambda: self._doorway("halo_fragment", Finish.BLENDED))
        if lamps:
            self._kernel("lamps", "gather_lamps")
            self._kernel("lamps", "fill_grid")
        for purpose, variant in keys:
            lit = purpose is Purpose.COLOR and not variant.unlit and variant.finish is not Finish.GLASS_FILTER
            self._surface(purpose, variant, lamps and lit)
            if variant.is_sorted:
                self._kernel("sort", "sort", LAYERS=self._quality.blend_layers)
        return [job for key, job in self._jobs.items() if key not in self._ready]

    def compile_billboard(self, name: str) -> None:
        self._start(name, "Render", lambda: self._billboard(name))

    def close(self) -> None:
        for job in self._jobs.values():
            job.cancel()

    def _start(self, key: object, kind: str, describe: Describe) -> asyncio.Future[None]:
        return self._jobs.get(key) or self._adopt(key, self._device.create(f"{kind}PipelineAsync", **describe()))

    def _adopt(self, key: object, pending: Handle) -> asyncio.Future[None]:
        async def finish() -> None:
            try:
                self._ready[key] = await pending
            except Exception as error:  # Nobody may be waiting for it, and the device does not hear of this error.
                if not self._device.is_live:
                    return
                self._device.report(f"{key} does not compile: {error}")
                raise
            self._on_ready()

        self._jobs[key] = asyncio.ensure_future(finish())
        return self._jobs[key]

    def _kernel(self, module: str, entry: str, key: str = "", **constants: int) -> asyncio.Future[None]:
        return self._start(key or entry, "Compute", lambda: self._compute(module, entry, **constants))

    def _compute(self, module: str, entry: str, **constants: int) -> dict[str, Any]:
        return {"layout": "auto", "compute": self._stage(module, entry, **constants)}

    def _cover(self, module: str, name: str, format: str) -> asyncio.Future[None]:
        fragment = self._stage(module, f"{name}_fragment") | {"targets": [{"format": format}]}
        vertex = self._stage(module, "screen_vertex")
        return self._start(name, "Render", lambda: {"layout": "auto", "vertex": vertex, "fragment": fragment})

    def _surface(self, purpose: Purpose, variant: Variant, lamps: bool) -> asyncio.Future[None]:
        return self._start((purpose, variant, lamps), "Render", lambda: self._describe(purpose, variant, lamps))

    def _stage(self, module: str, entry: str, **constants: int) -> dict[str, Any]:
        if module not in self._modules:
            files = (pkgutil.get_data(__name__, f"shaders/{name}.wgsl") or b"" for name in ("frame", *_SOURCES[module]))
            self._modules[module] = self._device.create("ShaderModule", code=b"\n".join(files).decode())
        numbers = {name: int(value) for name, value in constants.items()}
        return {"module": self._modules[module], "entryPoint": entry, "constants": numbers}

    def _layout(self, stages: int, *bindings: dict[str, Any]) -> Handle:
        entries = [{"binding": index, "visibility": stages, **binding} for index, binding in enumerate(bindings)]
        return self._device.create("BindGroupLayout", entries=entries)

    def _groups(self, *layouts: Handle) -> Handle:
        return self._device.create("PipelineLayout", bindGroupLayouts=layouts)

    def _color(
        self, module: str, fragment: str, finish: Finish, own: Handle = None, **constants: int
    ) -> dict[str, Any]:
        target: dict[str, Any] = {"format": self.color_format}
        if finish in _BLENDS:
            color = dict(zip(("srcFactor", "dstFactor"), _BLENDS[finish], strict=True))
            target["blend"] = {"color": color, "alpha": {"srcFactor": "zero", "dstFactor": "one"}}
        test = {"depthWriteEnabled": finish not in _BLENDS, "depthCompare": "greater-equal"}
        return {
            "layout": self._groups(self.lens_layout, own or self.material_layout, self.light_layout),
            "fragment": self._stage(module, fragment, BLOOM=self._quality.bloom, **constants) | {"targets": [target]},
            "depthStencil": {"format": DEPTH_FORMAT, **test},
            "multisample": {"count": self._quality.samples},
        }

    def _sky(self, module: str, fragment: str, **constants: int) -> dict[str, Any]:
        return self._color(module, fragment, Finish.SOLID, **constants) | {"vertex": self._stage(module, "sky_vertex")}

    def _sketch(self) -> dict[str, Any]:
        vertex = self._stage("sketch", "sketch_vertex") | {"buffers": vertex_layout(extras=False, deformed=False)}
        return self._color("sketch", "sketch_fragment", Finish.SOLID) | {"vertex": vertex}

    def _doorway(self, fragment: str, finish: Finish) -> dict[str, Any]:
        vertex = self._stage("doorway", "doorway_vertex", HALO=finish is Finish.BLENDED)
        return self._color("doorway", fragment, finish, self.doorway_layout) | {"vertex": vertex}

    def _billboard(self, name: str) -> dict[str, Any]:
        output = self._color("billboards", f"{name}_fragment", Finish.BLENDED, self.billboard_layout)
        output["depthStencil"]["depthWriteEnabled"] = name == "label"  # So a farther one never covers a nearer.
        return output | {"vertex": self._stage("billboards", f"{name}_vertex")}

    def _depth(self, purpose: Purpose, variant: Variant) -> dict[str, Any]:
        shadow = {"depthCompare": "less", "depthBiasSlopeScale": SHADOW_SLOPE_BIAS}
        test = shadow if purpose is Purpose.SHADOW else {"depthCompare": "greater"}
        cutout: dict[str, Any] = self._stage("scene", "cutout_depth_fragment", EXTRAS=variant.extras) | {"targets": []}
        return {
            "layout": self._groups(self.lens_layout, self.material_layout),
            "fragment": cutout if variant.reads_material else None,
            "depthStencil": {"format": DEPTH_FORMAT, "depthWriteEnabled": True, **test},
        }

    def _describe(self, purpose: Purpose, variant: Variant, lamps: bool) -> dict[str, Any]:
        quality = self._quality
        if purpose is Purpose.COLOR:
            output = self._color(
                "scene",
                "solid_fragment" if variant.finish is Finish.SOLID else "holed_fragment",
                variant.finish,
                CASCADES=quality.cascades,
                SHADOW_TAPS=quality.shadow_taps,
                OCCLUSION_SIZE=quality.occlusion_size,
                LAMPS=lamps,
                FINISH=variant.finish,
                ALL_MAPS=variant.all_maps,
                EXTRAS=variant.extras,
                UNLIT=variant.unlit,
                DOUBLE_SIDED=variant.double_sided,
            )
        else:
            output = self._depth(purpose, variant)
        entry = "surface_vertex" if purpose is Purpose.COLOR or variant.reads_material else "depth_vertex"
        vertex = self._stage("scene", entry, DEFORMED=variant.deformed, EXTRAS=variant.extras)
        culls = not variant.double_sided and not variant.is_sorted
        return output | {
            "vertex": vertex | {"buffers": vertex_layout(variant.extras, variant.deformed)},
            "primitive": {"topology": _TOPOLOGIES[variant.corners], "cullMode": "back" if culls else "none"},
        }
