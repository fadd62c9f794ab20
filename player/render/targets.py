"""The textures that passes draw into. Only the screen's follow its size, so a resize records no model's draws."""

from typing import TYPE_CHECKING, NamedTuple

from .pipelines import DEPTH_FORMAT, OCCLUSION_FORMAT, RADIANCE_FORMAT
from .quality import Quality
from .stages import STAGES
from .webgpu import Call, Handle, Texture, TextureUsage

if TYPE_CHECKING:
    from .device import Device

BLOOM_HEIGHT, BLOOM_LEVELS = 256, 5  # The most rows of the largest glow, so that it spreads alike at any resolution.


class OcclusionTargets(NamedTuple):
    """Square, and stretched over the screen whatever its shape."""

    depth: Handle
    noisy: Handle
    blurred: Handle
    side: int


class BloomTargets(NamedTuple):
    picture: Handle
    glows: Handle
    levels: list[tuple[Handle, tuple[int, int]]]  # Each mip of the glows, and its size.


def _texel_bytes(format: str) -> int:
    return 8 if format == RADIANCE_FORMAT else 4


class Targets:
    def __init__(self, device: "Device", quality: Quality) -> None:
        self._device, self._quality = device, quality
        self.resolution = (0, 0)
        self.depth: Handle = None
        self.multisampled: Handle = None
        self.window: Handle = None  # The picture of the other stage, while there are doorways.
        self.bloom: BloomTargets | None = None
        self._screen: list[Texture] = []

        shadows = self._readable("shadows", DEPTH_FORMAT, quality.shadow_size, quality.cascades, "2d-array")
        self.shadows = shadows.view
        self.cascades = [
            shadows.handle.createView(dimension="2d", baseArrayLayer=layer, arrayLayerCount=1)
            for layer in range(quality.cascades)
        ]
        self.keep_shadows: list[list[Call]] = [[], []]  # By stage.
        self.restore_shadows: list[list[Call]] = [[], []]
        if quality.kept_shadows:
            side, layers = quality.shadow_size, quality.cascades
            kept = self._readable("kept shadows", DEPTH_FORMAT, side, layers * len(STAGES), "2d-array")
            for stage in STAGES:
                live, copy = {"texture": shadows.handle}, {"texture": kept.handle, "origin": (0, 0, stage * layers)}
                self.keep_shadows[stage].append(("copyTextureToTexture", (live, copy, (side, side, layers))))
                self.restore_shadows[stage].append(("copyTextureToTexture", (copy, live, (side, side, layers))))
        self.occlusion = None
        if side := quality.occlusion_size:
            formats = (DEPTH_FORMAT, OCCLUSION_FORMAT, OCCLUSION_FORMAT)
            depth, noisy, blurred = (self._readable("occlusion", format, side).view for format in formats)
            self.occlusion = OcclusionTargets(depth, noisy, blurred, side)

    def resize(self, width: int, height: int, doorways: bool) -> None:
        device, samples, bloom = self._device, self._quality.samples, self._quality.bloom
        while self._screen:
            device.destroy(self._screen.pop())
        device.set_resolution(width, height)
        self.resolution = size = width, height
        drawn, read = TextureUsage.RENDER_ATTACHMENT, TextureUsage.TEXTURE_BINDING
        self.depth = self._sized(DEPTH_FORMAT, [size], drawn, samples).view
        format = RADIANCE_FORMAT if bloom else device.format
        self.window = self._sized(format, [size], drawn | read).view if doorways else None
        if samples > 1:
            self.multisampled = self._sized(format, [size], drawn, samples).view
        if bloom:
            shrink = max(height / BLOOM_HEIGHT, 2)
            columns, rows = (max(round(side / shrink), 1) for side in size)
            count = min(BLOOM_LEVELS, min(columns, rows).bit_length())
            sizes = [(columns >> level, rows >> level) for level in range(count)]
            glows = self._sized(RADIANCE_FORMAT, sizes, read | TextureUsage.STORAGE_BINDING)
            levels = [(glows.handle.createView(baseMipLevel=i, mipLevelCount=1), each) for i, each in enumerate(sizes)]
            self.bloom = BloomTargets(self._sized(RADIANCE_FORMAT, [size], drawn | read).view, glows.view, levels)

    def _sized(self, format: str, mips: list[tuple[int, int]], usage: int, samples: int = 1) -> Texture:
        nbytes = sum(width * height for width, height in mips) * samples * _texel_bytes(format)
        texture = self._device.texture(
            "screen", nbytes, size=mips[0], format=format, mipLevelCount=len(mips), sampleCount=samples, usage=usage
        )
        self._screen.append(texture)
        return texture

    def _readable(self, label: str, format: str, side: int, layers: int = 1, view: str = "2d") -> Texture:
        usage = TextureUsage.RENDER_ATTACHMENT | TextureUsage.TEXTURE_BINDING
        if self._quality.kept_shadows:  # Otherwise left out, because it can stop a GPU from compressing depth.
            usage |= TextureUsage.COPY_SRC | TextureUsage.COPY_DST
        nbytes = side * side * layers * _texel_bytes(format)
        return self._device.texture(label, nbytes, view, size=(side, side, layers), format=format, usage=usage)
