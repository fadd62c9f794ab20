"""Drawable content. A matrix is affine and has three rows of four: `position' = matrix @ (x, y, z, 1)`."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta

from ..records import Array, FormatError, Record, require_array, require_indices
from ..settings import Fraction
from .units import Digest

MAX_TEXTURE_SIDE = 2048


class Texture(Record):
    """sRGB colour with linear alpha. Each level is `u1[height, width, 4]`, halved down to one texel."""

    levels: list[Array]

    def __post_init__(self) -> None:
        height, width = self.levels[0].shape[:2] if self.levels else (0, 0)
        longest = max(height, width)
        if not (min(height, width) >= 1 and longest <= MAX_TEXTURE_SIDE and len(self.levels) == longest.bit_length()):
            raise FormatError(f"a texture needs all its mip levels and sides of 1 to {MAX_TEXTURE_SIDE}")
        for index, level in enumerate(self.levels):
            require_array("a mip level", level, "u1", max(height >> index, 1), max(width >> index, 1), 4)


class Wrap(StrEnum):
    """WebGPU's address modes."""

    REPEAT = "repeat"
    MIRROR = "mirror-repeat"
    CLAMP = "clamp-to-edge"


class TextureUse(Record, frozen=True):
    digest: Digest
    wrap_u: Wrap = Wrap.REPEAT
    wrap_v: Wrap = Wrap.REPEAT
    nearest: bool = False


class Material(Record, frozen=True):
    color: tuple[Fraction, Fraction, Fraction, Fraction] = (1.0, 1.0, 1.0, 1.0)
    texture: TextureUse | None = None
    metallic: Fraction = 0.0
    roughness: Fraction = 1.0
    emissive: tuple[Fraction, Fraction, Fraction] = (0.0, 0.0, 0.0)
    alpha_cutoff: Fraction = 0.0  # Texels less opaque than this are not drawn.
    double_sided: bool = False
    tinted: bool = True  # Whether an instance's tint multiplies the colour.


class Geometry(Record):
    """Counter-clockwise triangles of one material, in the space of the nodes that show them."""

    positions: Array  # f4[vertices, 3]
    normals: Array  # i1[vertices, 4]: signed-normalized, the fourth unused
    triangles: Array  # u4[triangles, 3]
    material: Material
    uvs: Array | None = None  # f4[vertices, 2]
    colors: Array | None = None  # u1[vertices, 4]: sRGB with linear alpha

    def __post_init__(self) -> None:
        require_array("positions", self.positions, "f4", None, 3)
        count = len(self.positions)
        require_array("normals", self.normals, "i1", count, 4)
        require_array("triangles", self.triangles, "u4", None, 3)
        require_indices("a triangle", self.triangles, count)
        if not len(self.triangles):
            raise FormatError("a geometry needs a triangle")
        if self.uvs is not None:
            require_array("uvs", self.uvs, "f4", count, 2)
        if self.colors is not None:
            require_array("colors", self.colors, "u1", count, 4)


class Clip(Record):
    """An animation, sampled evenly. The first frame is at time 0 and the last at `duration`."""

    name: str
    duration: Annotated[float, Meta(gt=0, le=3600)]
    frames: Array  # f4[frames, nodes, 3, 4]: each node in the model's space


class Model(Record):
    """Named nodes, and the parts that put a geometry on a node."""

    names: list[str]
    parents: Array  # i4[nodes]: -1 for a root; a parent comes before its children
    rest: Array  # f4[nodes, 3, 4]: each node in the model's space, with no clip playing
    geometries: list[Geometry]
    parts: Array  # u4[parts, 2]: node, geometry
    clips: tuple[Clip, ...] = ()

    def __post_init__(self) -> None:
        nodes = len(self.names)
        require_array("parents", self.parents, "i4", nodes)
        require_array("rest", self.rest, "f4", nodes, 3, 4)
        require_array("parts", self.parts, "u4", None, 2)
        require_indices("a part's node", self.parts[:, 0], nodes)
        require_indices("a part's geometry", self.parts[:, 1], len(self.geometries))
        if not all(-1 <= parent < node for node, parent in enumerate(self.parents.tolist())):
            raise FormatError("a node's parent must come before it")
        for clip in self.clips:
            require_array("a clip's frames", clip.frames, "f4", None, nodes, 3, 4)
            if len(clip.frames) < 2:
                raise FormatError("a clip needs two frames")
