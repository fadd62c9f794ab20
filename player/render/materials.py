"""Materials on the GPU, shared between models by value. Each follows its textures as they gain and lose mips."""

from struct import Struct
from typing import TYPE_CHECKING

import numpy as np

from ...shared.content.material import Alpha, Material, TextureUse
from ...shared.content.texture import Texture
from ...shared.records import Array
from .textures import Textures
from .webgpu import Buffer, BufferUsage, Handle, bind_group, upload

if TYPE_CHECKING:
    from .device import Device

WHITE = TextureUse("white")  # Bound where a material has no map.
MAX_EMISSION = 1e4
_FACTORS, _MAPPING = Struct("<4f3ff4f2fI4x"), Struct("<3fI3fI")


def material_bytes(material: Material) -> Array:
    """A `Material` of shaders/surface.wgsl."""
    factors = _FACTORS.pack(
        *material.color,
        *(part * min(material.emissive_strength, MAX_EMISSION) for part in material.emissive),
        material.alpha_cutoff if material.alpha is Alpha.MASK else 0,
        *(material.metallic, material.roughness, material.normal_scale, material.occlusion_strength),
        *(material.transmission, material.alpha is not Alpha.BLEND, material.tinted),
    )
    maps = b"".join(
        _MAPPING.pack(*use.transform[:3], True, *use.transform[3:], use.uv_set) if use else bytes(_MAPPING.size)
        for use in material.maps
    )
    return np.frombuffer(factors + maps, np.uint8)


class Materials:
    def __init__(self, device: "Device", layout: Handle, textures: Textures, anisotropy: int) -> None:
        self._device, self._layout, self._textures, self._anisotropy = device, layout, textures, anisotropy
        self._samplers: dict[tuple[str, str, bool], Handle] = {}
        self._bound: dict[Material, tuple[Buffer, Handle]] = {}
        self._users: dict[str, set[Material]] = {}  # By texture.
        textures.add(WHITE.id, Texture([np.full((1, 1, 4), 255, np.uint8)]))

    def arguments(self, material: Material) -> Handle:
        """Those of `setBindGroup`. They are changed in place, so calls that were prepared with them stay true."""
        if material not in self._bound:
            factors = upload(self._device, "material", material_bytes(material), BufferUsage.UNIFORM)
            self._bound[material] = factors, self._device.prepare([1, self._group(material, factors)])
            for use in filter(None, material.maps):
                self._users.setdefault(use.id, set()).add(material)
        return self._bound[material][1]

    def rebind(self, textures: set[str]) -> list[Handle]:
        """Returns the arguments of the materials that use any of these changed textures."""
        changed = {material for key in textures for material in self._users.get(key, ())}
        for material in changed:
            factors, arguments = self._bound[material]
            arguments[1] = self._group(material, factors)
        return [self._bound[material][1] for material in changed]

    def _group(self, material: Material, factors: Buffer) -> Handle:
        resources: list[object] = [factors.binding()]
        for use in (use or WHITE for use in material.maps):
            resources += self._textures.view(use.id), self._sampler(use)
        return bind_group(self._device, self._layout, dict(enumerate(resources)))

    def _sampler(self, use: TextureUse) -> Handle:
        key = (use.wrap_u.value, use.wrap_v.value, use.nearest)
        if key not in self._samplers:
            self._samplers[key] = self._device.create(
                "Sampler",
                addressModeU=use.wrap_u.value,
                addressModeV=use.wrap_v.value,
                magFilter="nearest" if use.nearest else "linear",
                minFilter="linear",
                mipmapFilter="linear",
                maxAnisotropy=1 if use.nearest else self._anisotropy,  # WebGPU allows it only with linear filters.
            )
        return self._samplers[key]
