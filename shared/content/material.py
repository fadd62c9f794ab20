"""How a surface is shaded: glTF's metallic-roughness model. Factors are linear, and multiply their maps."""

from enum import StrEnum
from typing import Annotated, TypeAlias

from msgspec import Meta

from ..records import Record
from ..settings import Color, Fraction
from .units import Digest

MAX_FACTOR = 1e6

Factor: TypeAlias = Annotated[float, Meta(ge=-MAX_FACTOR, le=MAX_FACTOR)]


class Wrap(StrEnum):
    """WebGPU's address modes."""

    REPEAT = "repeat"
    MIRROR = "mirror-repeat"
    CLAMP = "clamp-to-edge"


class TextureUse(Record, frozen=True):
    id: Digest  # A `TextureRef.id`.
    wrap_u: Wrap = Wrap.REPEAT
    wrap_v: Wrap = Wrap.REPEAT
    nearest: bool = False
    uv_set: Annotated[int, Meta(ge=0, le=1)] = 0  # `Mesh.uvs` or `Mesh.second_uvs`; one that is missing is zero.
    # Two rows of three: `uv' = transform @ (u, v, 1)`.
    transform: tuple[Factor, Factor, Factor, Factor, Factor, Factor] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)


class Alpha(StrEnum):
    OPAQUE = "opaque"
    MASK = "mask"
    BLEND = "blend"


class Material(Record, frozen=True):
    color: tuple[Fraction, Fraction, Fraction, Fraction] = (1.0, 1.0, 1.0, 1.0)
    metallic: Fraction = 0.0
    roughness: Fraction = 1.0
    emissive: Color = (0.0, 0.0, 0.0)
    emissive_strength: Annotated[float, Meta(ge=0, le=MAX_FACTOR)] = 1.0  # Past 1 it blooms.
    normal_scale: Factor = 1.0
    occlusion_strength: Fraction = 1.0
    transmission: Fraction = 0.0  # Above 0 it is glass: its colour filters what is behind, and the sun gets through.
    color_map: TextureUse | None = None  # sRGB, with alpha.
    metallic_roughness_map: TextureUse | None = None  # Roughness in green, metallic in blue.
    normal_map: TextureUse | None = None  # x in red and y in green; z is worked out from them.
    occlusion_map: TextureUse | None = None  # In red.
    emissive_map: TextureUse | None = None  # sRGB.
    transmission_map: TextureUse | None = None  # In red.
    alpha: Alpha = Alpha.OPAQUE
    alpha_cutoff: Fraction = 0.5  # With MASK, what is less opaque than this is not drawn.
    double_sided: bool = False
    unlit: bool = False
    tinted: bool = True  # Whether an instance's tint multiplies the colour.

    @property
    def maps(self) -> tuple[TextureUse | None, ...]:
        surface = (self.color_map, self.metallic_roughness_map, self.normal_map)
        return (*surface, self.occlusion_map, self.emissive_map, self.transmission_map)
