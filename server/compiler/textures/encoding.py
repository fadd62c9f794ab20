"""A picture becomes units: a preview, and its larger mips once in each encoding."""

from ....shared.content.texture import PREVIEW_SIDE, Mips, MipsRef, TexelFormat, Texture, TextureRef, Variant
from ..context import BuildContext
from .mips import make_mips
from .pictures import Picture, Role

FORMATS = (TexelFormat.BC7, TexelFormat.ASTC, TexelFormat.RGBA8)


def add_texture(context: BuildContext, picture: Picture) -> TextureRef:
    levels = make_mips(picture)
    srgb = picture.role in (Role.COLOR, Role.TRANSLUCENT)
    streamed = sum(max(level.shape[:2]) > PREVIEW_SIDE for level in levels)

    def add_mips(job: tuple[TexelFormat, int]) -> MipsRef:
        format, first = job
        held = levels[first:] if first == streamed - 1 else [levels[first]]
        height, width = held[0].shape[:2]
        if format is not TexelFormat.RGBA8:
            from ..codecs.blocks import encode_blocks

            held = [encode_blocks(level, format, srgb) for level in held]
        mips = Mips(format, width, height, held)
        return MipsRef(context.add(mips), mips.side, mips.gpu_bytes)

    formats = [format for format in FORMATS if streamed and min(levels[streamed - 1].shape[:2]) >= format.block_side]
    refs = context.map(add_mips, [(format, first) for first in range(streamed) for format in formats])
    variants = tuple(Variant(each.encoding, tuple(refs[n :: len(formats)][::-1])) for n, each in enumerate(formats))
    height, width = levels[0].shape[:2]
    return TextureRef(picture.id, width, height, context.add(Texture(levels[streamed:], srgb)), variants)
