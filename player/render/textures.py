"""Textures on the GPU. Each keeps its preview, and may have a larger copy that gains and loses mips within a budget."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...shared.content import texture as content
from ...shared.content.texture import Encoding, Mips, TexelFormat
from ...shared.records import Array
from .parts import SceneError
from .quality import COMPRESSION_FEATURES, Quality
from .webgpu import Handle, Texture, TextureUsage

if TYPE_CHECKING:
    from .device import Device

_USAGE = TextureUsage.TEXTURE_BINDING | TextureUsage.COPY_SRC | TextureUsage.COPY_DST


class MipChain(NamedTuple):
    """The shape of a texture that has all its mips."""

    format: TexelFormat
    width: int
    height: int

    @property
    def side(self) -> int:
        return max(self.width, self.height)

    @property
    def shapes(self) -> list[tuple[int, int, int]]:
        return [self.format.shape(self.width, self.height, level) for level in range(self.side.bit_length())]

    @property
    def nbytes(self) -> int:
        return sum(rows * columns * size for rows, columns, size in self.shapes)

    def below(self, levels: int) -> "MipChain":
        return MipChain(self.format, max(self.width >> levels, 1), max(self.height >> levels, 1))


class Textures:
    def __init__(self, device: "Device", quality: Quality) -> None:
        self.previews: dict[str, Texture] = {}
        self.streamed_bytes = 0
        self._device, self._quality = device, quality
        self._srgb: dict[str, bool] = {}
        self._streamed: dict[str, tuple[MipChain, Texture]] = {}
        self._encodings = {Encoding.RGBA, *(each for each, name in COMPRESSION_FEATURES.items() if device.has(name))}
        white = MipChain(TexelFormat.RGBA8, 1, 1), [np.full((1, 1, 4), 255, np.uint8)]
        self.white = self._create("white", False, *white).view  # Bound where there is nothing else to bind.

    def view(self, key: str) -> Handle:
        return (self._streamed[key][1] if key in self._streamed else self.previews[key]).view

    def require(self, mips: Mips) -> None:
        if mips.format.encoding not in self._encodings:
            raise SceneError(f"this adapter cannot sample {mips.format}")

    def add(self, key: str, preview: content.Texture) -> None:
        if key not in self.previews:
            height, width, _ = preview.levels[0].shape
            self._srgb[key] = preview.srgb
            self.previews[key] = self._create(
                key, preview.srgb, MipChain(TexelFormat.RGBA8, width, height), preview.levels
            )

    def remove(self, key: str) -> None:
        if key in self._streamed:
            self._release(key)
        if key in self.previews:
            self._device.destroy(self.previews.pop(key))
            del self._srgb[key]

    def refine(self, key: str, mips: Mips) -> bool:
        """Takes `mips` if they follow on from what is here and fit the budget. Says whether it did."""
        if key not in self.previews:
            return False
        chain, count = MipChain(mips.format, mips.width, mips.height), len(mips.levels)
        old, texture = self._streamed.get(key, (None, None))
        follows = chain.below(count) == old if old else count == len(chain.shapes)
        total = self.streamed_bytes + chain.nbytes - (texture.size if texture else 0)
        if not follows or chain.side > self._quality.texture_side or total > self._quality.texture_budget:
            return False
        self._replace(key, chain, mips.levels)
        return True

    def coarsen(self, key: str, side: int) -> bool:
        """Drops the mips that are longer than `side`. Says whether there were any."""
        if key not in self._streamed or (chain := self._streamed[key][0]).side <= side:
            return False
        kept = chain.below(chain.side.bit_length() - side.bit_length())
        if kept.side > content.PREVIEW_SIDE and min(kept.width, kept.height) >= kept.format.block_side:
            self._replace(key, kept, [])
        else:
            self._release(key)
        return True

    def _create(self, key: str, srgb: bool, chain: MipChain, levels: list[Array]) -> Texture:
        texture = self._device.texture(
            f"texture {key[:12]}",
            chain.nbytes,
            size=(chain.width, chain.height),
            format=chain.format.value + "-srgb" * srgb,
            mipLevelCount=len(chain.shapes),
            usage=_USAGE,
        )
        for mip, blocks in enumerate(levels):
            self._device.write_level(texture, mip, blocks, chain.format.block_side)
        return texture

    def _replace(self, key: str, chain: MipChain, levels: list[Array]) -> None:
        """A texture cannot change size, so a new one takes `levels`, and the rest from the old one on the GPU."""
        texture = self._create(key, self._srgb[key], chain, levels)
        if key in self._streamed:
            old, source = self._streamed[key]
            shift, block = len(old.shapes) - len(chain.shapes), chain.format.block_side
            copies = [
                (
                    {"texture": source.handle, "mipLevel": mip + shift},
                    {"texture": texture.handle, "mipLevel": mip},
                    (columns * block, rows * block),
                )
                for mip, (rows, columns, _) in enumerate(chain.shapes)
                if mip >= len(levels)
            ]
            self._device.submit(self._device.prepare([("copyTextureToTexture", copy) for copy in copies]))
            self._release(key)
        self._streamed[key] = chain, texture
        self.streamed_bytes += texture.size

    def _release(self, key: str) -> None:
        _, texture = self._streamed.pop(key)
        self.streamed_bytes -= texture.size
        self._device.destroy(texture)
