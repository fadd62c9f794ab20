"""glTF materials as the closest look that the release format has, and their base colour textures as units."""

import io
import math
import warnings
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from PIL import Image

from ....shared.content.model import Material, TextureUse, Wrap
from ....shared.content.units import UnitRef, digest_of, seal
from ....shared.records import Array
from ..mistakes import Mistake
from ..textures import make_texture
from . import document as gltf
from .container import Container
from .document import Damaged, pick

MAX_IMAGE_PIXELS = 8192 * 8192
# glTF's own default is bare rough metal, which is nearly black without reflections. This is sandstone.
DEFAULT_MATERIAL = Material(color=(0.74, 0.56, 0.36, 1.0), roughness=0.9)
VERTEX_COLORED = Material(roughness=0.9)
BLEND_CUTOFF = 0.25
NEAREST = 9728
WRAPS = {33071: Wrap.CLAMP, 33648: Wrap.MIRROR, 10497: Wrap.REPEAT}

# Textures by their image file's digest and whether they are opaque. The pieces of a kit each embed the same image.
TextureCache: TypeAlias = dict[tuple[str, bool], tuple[UnitRef, bytes]]


@dataclass(frozen=True, slots=True)
class Mapping:
    """Which attribute holds a texture's coordinates, and how they are transformed."""

    attribute: str
    transform: gltf.TextureTransform

    def apply(self, uvs: Array) -> Array:
        sin, cos = math.sin(self.transform.rotation), math.cos(self.transform.rotation)
        return np.asarray((uvs * self.transform.scale) @ np.array([[cos, -sin], [sin, cos]]) + self.transform.offset)


class Materials:
    def __init__(self, container: Container, cache: TextureCache) -> None:
        self.textures: dict[str, tuple[UnitRef, bytes]] = {}
        self._container = container
        self._cache = cache
        self._digests: dict[tuple[int, bool], str] = {}

    def convert(self, primitive: gltf.Primitive) -> tuple[Material, Mapping | None]:
        """The primitive's material and, if that has a texture, its mapping."""
        if primitive.material is None:
            return (VERTEX_COLORED if "COLOR_0" in primitive.attributes else DEFAULT_MATERIAL), None
        source = pick(self._container.document.materials, primitive.material, "material")
        pbr = source.pbr_metallic_roughness
        texture, mapping = None, None
        if info := pbr.base_color_texture:
            transform = info.extensions.transform
            attribute = f"TEXCOORD_{info.tex_coord if transform.tex_coord is None else transform.tex_coord}"
            if attribute in primitive.attributes and (texture := self._use(info.index, source.alpha_mode == "OPAQUE")):
                mapping = Mapping(attribute, transform)

        red, green, blue, alpha = map(_fraction, pbr.base_color_factor)
        # A factor whose map is not read would make the whole surface glow, or turn it all to metal.
        glow = [0.0 if source.emissive_texture else _fraction(part) for part in source.emissive_factor]
        metallic = 0.0 if pbr.metallic_roughness_texture else _fraction(pbr.metallic_factor)
        roughness = _fraction(pbr.roughness_factor)
        if source.extensions.unlit is not None:
            metallic, roughness = 0.0, 1.0
            if not texture and "COLOR_0" not in primitive.attributes:
                glow, (red, green, blue) = [red, green, blue], (0.0, 0.0, 0.0)
        cutoff = {"OPAQUE": 0.0, "MASK": _fraction(source.alpha_cutoff), "BLEND": BLEND_CUTOFF}[source.alpha_mode]
        color, emissive = (red, green, blue, alpha if cutoff else 1.0), (glow[0], glow[1], glow[2])
        return Material(color, texture, metallic, roughness, emissive, cutoff, source.double_sided), mapping

    def _use(self, index: int, opaque: bool) -> TextureUse | None:
        document = self._container.document
        texture = pick(document.textures, index, "texture")
        image = texture.source if texture.extensions.webp.source is None else texture.extensions.webp.source
        if image is None:
            return None
        if (image, opaque) not in self._digests:
            ref, data = self._texture(image, opaque)
            self.textures[ref.digest] = ref, data
            self._digests[image, opaque] = ref.digest
        sampler = gltf.Sampler() if texture.sampler is None else pick(document.samplers, texture.sampler, "sampler")
        digest = self._digests[image, opaque]
        return TextureUse(digest, WRAPS[sampler.wrap_s], WRAPS[sampler.wrap_t], sampler.mag_filter == NEAREST)

    def _texture(self, index: int, opaque: bool) -> tuple[UnitRef, bytes]:
        source = pick(self._container.document.images, index, "image")
        if source.uri is not None:
            data = self._container.read_uri(source.uri)
        elif source.buffer_view is not None:
            data = bytes(self._container.view(source.buffer_view))
        else:
            raise Damaged(f"image {index} has no data")
        name = repr(source.uri) if source.uri and not source.uri.startswith("data:") else f"image {index}"
        if (key := (digest_of(data), opaque)) not in self._cache:
            self._cache[key] = seal(make_texture(self._pixels(name, data, opaque)))
        return self._cache[key]

    def _pixels(self, name: str, data: bytes, opaque: bool) -> Array:
        too_large = Mistake(f"{name} has more than {MAX_IMAGE_PIXELS:,} pixels", "Shrink it to 8192 x 8192 or less")
        try:
            with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
                image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise too_large
            self._container.reserve(image.width * image.height * 4)
            # Pillow clips 16-bit grey where it should scale it.
            eight_bit = image.point(lambda value: value / 257) if image.mode == "I;16" else image
            pixels = np.array(eight_bit.convert("RGBA"))
        except Image.DecompressionBombError as error:
            raise too_large from error
        except (OSError, ValueError, SyntaxError) as error:
            raise Mistake(f"{name} is not a whole PNG, JPEG or WebP image", "Save it again as one of those") from error
        if opaque:
            pixels[..., 3] = 255
        return pixels


def _fraction(value: float) -> float:
    return min(max(value, 0.0), 1.0)
