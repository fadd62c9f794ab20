"""A texture travels as a small preview, which any adapter draws, and then as finer mips in the adapter's encoding.

Sides are powers of two, so that any mip can be the largest one on the GPU. Alpha is linear and not premultiplied.
"""

from enum import StrEnum
from itertools import pairwise
from typing import Annotated, TypeAlias

from msgspec import Meta

from ..records import Array, FormatError, Record, require_array
from .units import Digest, UnitRef

MAX_TEXTURE_SIDE = 4096
PREVIEW_SIDE = 64

Side: TypeAlias = Annotated[int, Meta(ge=1, le=MAX_TEXTURE_SIDE)]
ByteCount: TypeAlias = Annotated[int, Meta(ge=0, le=2**40)]


class Encoding(StrEnum):
    """What an adapter can sample."""

    BC = "bc"
    ASTC = "astc"
    RGBA = "rgba"


class TexelFormat(StrEnum):
    """WebGPU's names, without the `-srgb` that the texture's preview decides. Each holds red, green, blue and alpha."""

    RGBA8 = "rgba8unorm"
    BC7 = "bc7-rgba-unorm"
    ASTC = "astc-4x4-unorm"

    @property
    def encoding(self) -> Encoding:
        return {TexelFormat.RGBA8: Encoding.RGBA, TexelFormat.ASTC: Encoding.ASTC}.get(self, Encoding.BC)

    @property
    def block_side(self) -> int:
        return 1 if self is TexelFormat.RGBA8 else 4

    @property
    def block_bytes(self) -> int:
        return 4 if self is TexelFormat.RGBA8 else 16

    def shape(self, width: int, height: int, level: int = 0) -> tuple[int, int, int]:
        """Rows of blocks, blocks in a row and bytes in a block, `level` halvings below this size."""
        rows, columns = (max((side >> level) // self.block_side, 1) for side in (height, width))
        return rows, columns, self.block_bytes


def _require_levels(format: TexelFormat, width: int, height: int, levels: list[Array]) -> None:
    if any(side < format.block_side or side.bit_count() != 1 for side in (width, height)):
        raise FormatError(f"a texture's sides must be powers of two, from {format.block_side} for {format}")
    for index, level in enumerate(levels):
        require_array("a mip level", level, "u1", *format.shape(width, height, index))


class Texture(Record):
    """The preview: each level is `u1[height, width, 4]`, from at most PREVIEW_SIDE down to one texel."""

    levels: list[Array]
    srgb: bool = True  # True for colour and emission, False for normals and other data.

    def __post_init__(self) -> None:
        height, width = (*self.levels[0].shape, 0, 0)[:2] if self.levels else (0, 0)
        if max(height, width) > PREVIEW_SIDE or len(self.levels) != max(height, width).bit_length():
            raise FormatError(f"a preview needs all its mip levels and sides of 1 to {PREVIEW_SIDE}")
        _require_levels(TexelFormat.RGBA8, width, height, self.levels)


class Mips(Record):
    """Successive mip levels, the finest first. Each is `u1[format.shape(width, height, index)]`.

    A variant's first unit runs all the way down to one texel, because it replaces the preview. Each later one ends
    just above the one before.
    """

    format: TexelFormat
    width: Side  # Of the first level.
    height: Side
    levels: list[Array]

    def __post_init__(self) -> None:
        if not 1 <= len(self.levels) <= self.side.bit_length():
            raise FormatError(f"{self.side} texels cannot be halved into {len(self.levels)} mip levels")
        _require_levels(self.format, self.width, self.height, self.levels)

    @property
    def side(self) -> int:
        return max(self.width, self.height)

    @property
    def gpu_bytes(self) -> int:
        return sum(level.nbytes for level in self.levels)


class MipsRef(Record, frozen=True):
    unit: UnitRef
    side: Side  # `Mips.side`.
    gpu_bytes: ByteCount  # `Mips.gpu_bytes`: what this unit adds to those before it.


class Variant(Record, frozen=True):
    encoding: Encoding
    mips: tuple[MipsRef, ...]  # Coarse to fine.

    def __post_init__(self) -> None:
        if any(coarse.side >= fine.side for coarse, fine in pairwise(self.mips)):
            raise FormatError("a texture's mips must run from coarse to fine")


class TextureRef(Record, frozen=True):
    id: Digest  # Of its pixels and colour space. Materials name it by this, and models share it by this.
    width: Side
    height: Side
    preview: UnitRef  # A Texture.
    variants: tuple[Variant, ...] = ()  # None if the preview is all of it. One too thin for blocks has only RGBA.

    def mips(self, encoding: Encoding) -> tuple[MipsRef, ...]:
        """What to stream to an adapter that prefers `encoding`, coarse to fine."""
        by_encoding = {variant.encoding: variant.mips for variant in self.variants}
        return by_encoding.get(encoding, by_encoding.get(Encoding.RGBA, ()))
