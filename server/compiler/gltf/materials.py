"""glTF materials as the release's, with the pictures that their maps name."""

import math

from msgspec.structs import replace

from ....shared.content.material import MAX_FACTOR, Alpha, Material, TextureUse
from ..textures.pictures import Picture, Role, texel_cutoff
from . import document as gltf
from .container import Container
from .document import WRAPS, pick
from .images import Images

# glTF's own default is bare rough metal, which makes a level dark and hard to read. This is sandstone.
DEFAULT_MATERIAL = Material(color=(0.74, 0.56, 0.36, 1.0), roughness=0.9)
VERTEX_COLORED = Material(roughness=0.9)
MAX_UV_SETS = 2
NEAREST = 9728


class Materials:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._images = Images(container)

    @property
    def pictures(self) -> tuple[Picture, ...]:
        return tuple(self._images.pictures.values())

    def convert(self, primitive: gltf.Primitive) -> tuple[Material, list[str]]:
        """The primitive's material, and the attributes that are its first and second UVs."""
        if primitive.material is None:
            return (VERTEX_COLORED if "COLOR_0" in primitive.attributes else DEFAULT_MATERIAL), []
        source = pick(self._container.document.materials, primitive.material, "material")
        extensions, pbr = source.extensions, _metallic_roughness(source)
        uv_sets: list[str] = []

        def use(info: gltf.TextureInfo | None, role: Role, cutoff: float = 0.0) -> TextureUse | None:
            if info is None:
                return None
            override = info.extensions.transform.tex_coord
            attribute = f"TEXCOORD_{info.tex_coord if override is None else override}"
            if attribute not in primitive.attributes:
                return None
            if attribute not in uv_sets:
                if len(uv_sets) == MAX_UV_SETS:
                    self._container.warn(f"a material's maps use over {MAX_UV_SETS} sets of UVs, so some are left out")
                    return None
                uv_sets.append(attribute)
            return self._use(info, role, cutoff, uv_sets.index(attribute))

        red, green, blue, opacity = map(_fraction, pbr.base_color_factor)
        alpha, cutoff = Alpha(source.alpha_mode.lower()), _fraction(source.alpha_cutoff)
        if alpha is Alpha.MASK and source.alpha_cutoff > 1:  # No texel reaches it.
            opacity = 0.0
        color = red, green, blue, 1.0 if alpha is Alpha.OPAQUE else opacity
        role = Role.COLOR if alpha is Alpha.OPAQUE else Role.TRANSLUCENT
        color_map = use(pbr.base_color_texture, role, texel_cutoff(alpha, cutoff, opacity))
        plain = Material(color, color_map=color_map, alpha=alpha, alpha_cutoff=cutoff, double_sided=source.double_sided)
        if extensions.unlit is not None:
            return replace(plain, unlit=True), uv_sets

        glow_red, glow_green, glow_blue = glow = tuple(map(_fraction, source.emissive_factor))
        transmission = _fraction(extensions.transmission.transmission_factor)
        return replace(
            plain,
            metallic=_fraction(pbr.metallic_factor),
            roughness=_fraction(pbr.roughness_factor),
            emissive=(glow_red, glow_green, glow_blue),
            emissive_strength=max(_factor(extensions.emissive_strength.emissive_strength), 0.0),
            normal_scale=_factor(source.normal_texture.scale) if source.normal_texture else 1.0,
            occlusion_strength=_fraction(source.occlusion_texture.strength) if source.occlusion_texture else 1.0,
            transmission=transmission,
            normal_map=use(source.normal_texture, Role.NORMAL),
            metallic_roughness_map=use(pbr.metallic_roughness_texture, Role.DATA),
            emissive_map=use(source.emissive_texture, Role.COLOR) if any(glow) else None,
            occlusion_map=use(source.occlusion_texture, Role.DATA),
            transmission_map=use(extensions.transmission.transmission_texture, Role.DATA) if transmission else None,
        ), uv_sets

    def _use(self, info: gltf.TextureInfo, role: Role, cutoff: float, uv_set: int) -> TextureUse | None:
        document = self._container.document
        texture = pick(document.textures, info.index, "texture")
        # A plain image beside a KTX2 one has lost less.
        sources = (texture.extensions.webp.source, texture.source, texture.extensions.basisu.source)
        if (image := next((source for source in sources if source is not None), None)) is None:
            return None
        sampler = gltf.Sampler() if texture.sampler is None else pick(document.samplers, texture.sampler, "sampler")
        is_blocky = sampler.mag_filter == NEAREST
        picture = self._images.picture(image, role, cutoff, is_blocky)
        transform = info.extensions.transform
        (wide, tall), (right, down) = map(_factor, transform.scale), map(_factor, transform.offset)
        sin, cos = math.sin(transform.rotation), math.cos(transform.rotation)
        matrix = cos * wide, sin * tall, right, -sin * wide, cos * tall, down
        return TextureUse(picture.id, WRAPS[sampler.wrap_s], WRAPS[sampler.wrap_t], is_blocky, uv_set, matrix)


def _metallic_roughness(source: gltf.Material) -> gltf.Pbr:
    """The closest look, for a material that has only the older specular and glossiness."""
    if source.pbr_metallic_roughness is None and (older := source.extensions.specular_glossiness):
        roughness = 0.7 if older.specular_glossiness_texture else 1 - older.glossiness_factor
        return gltf.Pbr(older.diffuse_factor, older.diffuse_texture, metallic_factor=0.0, roughness_factor=roughness)
    return source.pbr_metallic_roughness or gltf.Pbr()


def _fraction(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _factor(value: float) -> float:
    return min(max(value, -MAX_FACTOR), MAX_FACTOR)
