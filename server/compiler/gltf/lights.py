"""glTF's punctual lights, in units where the sun is about 3."""

import math
from collections.abc import Mapping

from ....shared.content.model import Light
from ....shared.records import Vec3
from ..models.lights import light_range
from .document import Document, pick

LUMENS_PER_WATT = 683
# Exporters disagree on units. Blender's are photometric, and so are those of any file with a light stronger than this.
MAX_ARTISTIC_INTENSITY = 500
MAX_INTENSITY = 1e6


def read_lights(document: Document, lit: Mapping[int, int]) -> tuple[tuple[Light, ...], dict[int, Vec3]]:
    """The points and spots, and each sun's colour by its node, strongest first. `lit` gives each node's light."""
    sources = {row: pick(document.extensions.lights.lights, index, "light") for row, index in lit.items()}
    strongest = max((source.intensity for source in sources.values()), default=0)
    is_photometric = strongest > MAX_ARTISTIC_INTENSITY or "Blender" in document.asset.generator
    lights, suns = [], []
    for row, source in sources.items():
        red, green, blue = (min(max(part, 0.0), 1.0) for part in source.color)
        intensity = min(source.intensity / (LUMENS_PER_WATT if is_photometric else 1), MAX_INTENSITY)
        if intensity <= 0:
            continue
        if source.type == "directional":
            suns.append((-intensity, row, (red, green, blue)))
            continue
        inner, outer = (
            min(max(math.degrees(a), 0.0), 90.0) for a in (source.spot.inner_cone_angle, source.spot.outer_cone_angle)
        )
        cone = (min(inner, outer), outer) if source.type == "spot" else None
        lights.append(Light(row, (red, green, blue), intensity, light_range(intensity, source.range), cone))
    return tuple(lights), {row: color for _, row, color in sorted(suns)}
