"""What a device can afford."""

import math
from typing import NamedTuple

MAX_CASCADES = 4


class Quality(NamedTuple):
    """The defaults are the cheapest."""

    tier: str = "custom"
    shadow_size: int = 512  # Texels along a side of each cascade.
    cascades: int = 1
    shadow_distance: float = 40.0  # Metres ahead of the eye at which shadows end.
    shadow_taps: int = 1  # The shadow filter reads this many squared.
    samples: int = 1  # Of multisampling: 1 or 4.
    occlusion_size: int = 0  # Texels along a side of the ambient occlusion; 0 goes without.
    anisotropy: int = 1
    cloud_octaves: int = 0
    pixel_budget: int = 640 * 360

    def check(self) -> None:
        if not (1 <= self.cascades <= MAX_CASCADES and self.samples in (1, 4)):
            raise ValueError(f"a quality needs 1 to {MAX_CASCADES} cascades and 1 or 4 samples, unlike {self}")

    def resolution(self, css_width: float, css_height: float, pixel_ratio: float, max_side: int) -> tuple[int, int]:
        """The screen's own pixels, or the largest picture of that shape that the budget and the GPU allow."""
        width, height = max(css_width * pixel_ratio, 1.0), max(css_height * pixel_ratio, 1.0)
        scale = min(1.0, math.sqrt(self.pixel_budget / (width * height)), max_side / max(width, height))
        return max(round(width * scale), 1), max(round(height * scale), 1)


SOFTWARE = Quality("software", shadow_size=1024)
HIGH = Quality(
    "high",
    shadow_size=2048,
    cascades=3,
    shadow_distance=170.0,
    shadow_taps=3,
    samples=4,
    occlusion_size=768,
    anisotropy=16,
    cloud_octaves=5,
    pixel_budget=3840 * 2160,
)
