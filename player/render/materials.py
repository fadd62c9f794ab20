"""Materials on the GPU, shared between models by value. Each follows its textures as they gain and lose mips."""

from collections import Counter
from struct import Struct
from typing import TYPE_CHECKING

import numpy as np

from ...shared.content.material import Alpha, Material, TextureUse
from ...shared.records import Array
from .textures import Textures
from .webgpu import Buffer, BufferUsage, Handle, bind_group, upload

if TYPE_CHECKING:
    from .device import Device

NO_MAP = TextureUse("")
MAX_EMISSION = 1e4
_FACTORS, _MAPPING = Struct("<4f3ff4f2fI4x"), Struct("<3fI3fI")


def material_bytes(material: Material) -> Array:
    """A `Material` of shaders/material.wgsl."""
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
        self._holders = Counter[Material]()

    def hold(self, material: Material) -> Handle:
        """The arguments of `setBindGroup`. They change in place, so calls that were prepared with them stay true."""
        self._holders[material] += 1
        if material not in self._bound:
            factors = upload(self._device, "material", material_bytes(material), BufferUsage.UNIFORM)
            self._bound[material] = factors, self._device.prepare([1, self._group(material, factors)])
            for use in filter(None, material.maps):
                self._users.setdefault(use.id, set()).add(material)
        return self._bound[material][1]

    def release(self, material: Material) -> None:
        """Undoes one `hold`."""
        self._holders[material] -= 1
        if not self._holders[material]:
            del self._holders[material]
            self._device.destroy(self._bound.pop(material)[0])
            for key in {use.id for use in material.maps if use}:
                self._users[key].remove(material)
                if not self._users[key]:
                    del self._users[key]

    def rebind(self, textures: set[str]) -> list[Handle]:
        """Returns the arguments of the materials that use any of these changed textures."""
        changed = {material for key in textures for material in self._users.get(key, ())}
        for material in changed:
            factors, arguments = self._bound[material]
            arguments[1] = self._group(material, factors)
        return [self._bound[material][1] for material in changed]

    def _group(self, material: Material, factors: Buffer) -> Handle:
        resources: list[object] = [factors.binding()]
        for use in material.maps:
            resources += self._textures.view(use.id) if use else self._textures.white, self._sampler(use or NO_MAP)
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
