"""Models' vertices, materials and textures on the GPU. Each model owns its buffers; textures are shared by digest."""

from collections.abc import Mapping
from struct import Struct
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...shared.content.model import Material, Model, Texture, TextureUse
from ...shared.records import Array
from .frame import BINDING_ALIGNMENT
from .pipelines import VERTEX, Variant
from .webgpu import Buffer, BufferUsage, Handle, bind_group

if TYPE_CHECKING:
    from .device import Device

_MATERIAL = Struct("<4f3ff2f2I")


class Surface(NamedTuple):
    """How one of a model's geometries is shaded."""

    variant: Variant
    material: Handle


class Mesh(NamedTuple):
    vertices: Buffer
    indices: Buffer
    surfaces: list[Surface]


def vertices_of(model: Model) -> Array:
    vertices = np.zeros(sum(len(geometry.positions) for geometry in model.geometries), VERTEX)
    end = 0
    for geometry in model.geometries:
        start, end = end, end + len(geometry.positions)
        own = vertices[start:end]
        own["position"], own["normal"] = geometry.positions, geometry.normals
        own["uv"] = 0 if geometry.uvs is None else geometry.uvs
        own["color"] = 255 if geometry.colors is None else geometry.colors
    return vertices


def indices_of(model: Model) -> Array:
    """Each geometry's triangles, then the same wound backwards, so that mirror images need no other pipeline."""
    runs = [run for geometry in model.geometries for run in (geometry.triangles, geometry.triangles[:, ::-1])]
    return np.concatenate(runs).ravel()


def _material_bytes(material: Material) -> bytes:
    factors = (*material.color, *material.emissive, material.alpha_cutoff, material.metallic, material.roughness)
    return _MATERIAL.pack(*factors, material.texture is not None, material.tinted).ljust(BINDING_ALIGNMENT, b"\0")


class Meshes:
    def __init__(self, device: "Device", layout: Handle, anisotropy: int) -> None:
        self.by_model: dict[int, Mesh] = {}
        self.textures: dict[str, Handle] = {}
        self._device, self._layout, self._anisotropy = device, layout, anisotropy
        self._samplers: dict[tuple[str, str, bool], Handle] = {}
        self.white = device.image("white", [np.full((1, 1, 4), 255, np.uint8)]).view
        plain = self._upload(
            "plain material", np.frombuffer(_material_bytes(Material()), np.uint8), BufferUsage.UNIFORM
        )
        self.plain_material = self._surface(Material(), plain.binding()).material

    def add_textures(self, textures: Mapping[str, Texture]) -> None:
        for digest, texture in textures.items():
            if digest not in self.textures:
                self.textures[digest] = self._device.image(f"texture {digest[:12]}", texture.levels).view

    def add_model(self, number: int, model: Model) -> None:
        if not model.geometries:
            return
        materials = list(dict.fromkeys(geometry.material for geometry in model.geometries))
        factors = np.frombuffer(b"".join(map(_material_bytes, materials)), np.uint8)
        uniforms = self._upload(f"materials of model {number}", factors, BufferUsage.UNIFORM)
        surfaces = {
            material: self._surface(material, uniforms.binding(index * BINDING_ALIGNMENT, _MATERIAL.size))
            for index, material in enumerate(materials)
        }
        self.by_model[number] = Mesh(
            self._upload(f"vertices of model {number}", vertices_of(model), BufferUsage.VERTEX),
            self._upload(f"indices of model {number}", indices_of(model), BufferUsage.INDEX),
            [surfaces[geometry.material] for geometry in model.geometries],
        )

    def _upload(self, label: str, array: Array, usage: int) -> Buffer:
        buffer = self._device.buffer(label, array.nbytes, usage | BufferUsage.COPY_DST)
        self._device.write(buffer, 0, array)
        return buffer

    def _surface(self, material: Material, factors: object) -> Surface:
        use = material.texture
        texture = self.textures[use.digest] if use else self.white
        group = bind_group(
            self._device, self._layout, {0: factors, 1: texture, 2: self._sampler(use or TextureUse(""))}
        )
        return Surface(Variant(material.alpha_cutoff > 0, material.double_sided), group)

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
