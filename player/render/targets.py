"""The textures that passes draw into. Only the screen's follow its size, so a resize records no bundle again."""

from typing import TYPE_CHECKING, NamedTuple

from .pipelines import DEPTH_FORMAT, OCCLUSION_FORMAT
from .quality import Quality
from .webgpu import Handle, Texture, TextureUsage

if TYPE_CHECKING:
    from .device import Device

TEXEL_BYTES = 4  # Of every format that is drawn into.


class OcclusionTargets(NamedTuple):
    """Square, and stretched over the screen whatever its shape."""

    depth: Handle
    noisy: Handle
    blurred: Handle


class Targets:
    def __init__(self, device: "Device", quality: Quality) -> None:
        self._device, self._samples = device, quality.samples
        self.resolution = (0, 0)
        self.screen: list[Texture] = []  # Depth, and colour when that is multisampled.

        shadows = self._readable("shadows", DEPTH_FORMAT, quality.shadow_size, quality.cascades, "2d-array")
        self.shadows = shadows.view
        self.cascades = [
            shadows.handle.createView(dimension="2d", baseArrayLayer=layer, arrayLayerCount=1)
            for layer in range(quality.cascades)
        ]
        self.occlusion = None
        if side := quality.occlusion_size:
            formats = (DEPTH_FORMAT, OCCLUSION_FORMAT, OCCLUSION_FORMAT)
            self.occlusion = OcclusionTargets(*(self._readable("occlusion", format, side).view for format in formats))

    def resize(self, width: int, height: int) -> None:
        device, samples = self._device, self._samples
        for target in self.screen:
            device.destroy(target)
        device.set_resolution(width, height)
        self.resolution = (width, height)
        self.screen = [
            device.texture(
                f"{format} screen",
                width * height * samples * TEXEL_BYTES,
                size=(width, height),
                format=format,
                sampleCount=samples,
                usage=TextureUsage.RENDER_ATTACHMENT,
            )
            for format in ([DEPTH_FORMAT, device.format] if samples > 1 else [DEPTH_FORMAT])
        ]

    def _readable(self, label: str, format: str, side: int, layers: int = 1, view: str = "2d") -> Texture:
        usage = TextureUsage.RENDER_ATTACHMENT | TextureUsage.TEXTURE_BINDING
        nbytes = side * side * layers * TEXEL_BYTES
        return self._device.texture(label, nbytes, view, size=(side, side, layers), format=format, usage=usage)
