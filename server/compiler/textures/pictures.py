"""An image that a material uses. It has an identity before it is decoded, so a kit's shared image is decoded once."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from ....shared.content.material import Alpha
from ....shared.content.units import digest_of
from ....shared.records import Array


class Role(StrEnum):
    """What its texels mean, which decides how they are filtered."""

    COLOR = "color"  # sRGB, and opaque.
    TRANSLUCENT = "translucent"  # sRGB with alpha.
    NORMAL = "normal"
    DATA = "data"


@dataclass(frozen=True, slots=True)
class Picture:
    source: str  # The digest of its file, or of its pixels.
    load: Callable[[], Array]  # u1[height, width, 4]
    role: Role = Role.COLOR
    cutoff: float = 0.0  # Of an alpha mask. Every mip level has as much above it as the image does.
    is_blocky: bool = False  # Drawn without smoothing, so it is resized without any.

    @staticmethod
    def of(pixels: Array, role: Role = Role.COLOR, cutoff: float = 0.0) -> "Picture":
        return Picture(digest_of(repr(pixels.shape).encode() + pixels.tobytes()), lambda: pixels, role, cutoff)

    @property
    def id(self) -> str:
        """For `TextureUse.id`."""
        return digest_of(f"{self.source} {self.role} {self.cutoff} {self.is_blocky}".encode())


def texel_cutoff(alpha: Alpha, cutoff: float, opacity: float) -> float:
    """For `Picture.cutoff`: the alpha that a texel needs to pass a material's mask."""
    return min(cutoff / opacity, 1.0) if alpha is Alpha.MASK and opacity else 0.0
