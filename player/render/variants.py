"""What a mesh and its material ask of a pipeline. Equal needs give equal variants, so few pipelines are compiled."""

from enum import Enum, IntEnum, auto
from typing import NamedTuple

from ...shared.content.material import Alpha, Material
from ...shared.content.mesh import Mesh


class Purpose(Enum):
    """What a pass over the scene makes."""

    SHADOW = auto()
    DEPTH = auto()  # The camera's, for ambient occlusion.
    COLOR = auto()


class Finish(IntEnum):
    """How a surface covers what is behind it, as in shaders/surface.wgsl.

    Those from BLENDED on are sorted, and drawn in this order within a layer.
    """

    SOLID, CUTOUT, BLENDED, GLASS_FRAME, GLASS_FILTER, GLASS_SHEEN = range(6)


class Variant(NamedTuple):
    finish: Finish = Finish.SOLID
    deformed: bool = False
    extras: bool = False
    all_maps: bool = False
    unlit: bool = False
    double_sided: bool = False
    corners: int = 3

    @property
    def is_sorted(self) -> bool:
        return self.finish >= Finish.BLENDED

    @property
    def reads_material(self) -> bool:
        """Even when it draws depth alone."""
        return self.finish is not Finish.SOLID


PLAIN = Variant()
PLAIN_SHADOW = Variant(double_sided=True)  # Both faces cast, so that a roof with no outside still keeps the sun out.


def needs_extras(mesh: Mesh, material: Material) -> bool:
    tangents = mesh.tangents is not None and material.normal_map is not None
    return tangents or any(use.uv_set for use in material.maps if use)


def variants_of(mesh: Mesh, material: Material) -> list[tuple[Purpose, Variant]]:
    """Every way in which a mesh is drawn."""
    flat = mesh.corners < 3
    unlit = material.unlit or flat
    extras, all_maps = needs_extras(mesh, material), any(material.maps[1:5]) and not unlit
    color = Variant(Finish.SOLID, mesh.deforms, extras, all_maps, unlit, material.double_sided or flat, mesh.corners)
    if material.transmission > 0:
        finishes = [Finish.GLASS_FRAME] * bool(material.transmission_map) + [Finish.GLASS_FILTER, Finish.GLASS_SHEEN]
        return [(Purpose.COLOR, color._replace(finish=finish)) for finish in finishes]

    finish = {Alpha.OPAQUE: Finish.SOLID, Alpha.MASK: Finish.CUTOUT, Alpha.BLEND: Finish.BLENDED}[material.alpha]
    variants = [(Purpose.COLOR, color._replace(finish=finish))]
    if not flat:
        holed = finish is not Finish.SOLID
        depth = Variant(min(finish, Finish.CUTOUT), mesh.deforms, extras and holed, double_sided=material.double_sided)
        variants.append((Purpose.SHADOW, depth._replace(double_sided=True)))
        if finish is not Finish.BLENDED:
            variants.append((Purpose.DEPTH, depth))
    return variants
