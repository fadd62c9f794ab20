"""The shapes that a world can place without a model file. Each fills a unit cube that stands on the origin."""

from functools import lru_cache

from ....shared.content.material import Material
from ..description.tables import Primitive
from ..meshes.shapes import MATTE, Shape, ball, box, lathe, prism, stairs
from .asset import Asset, rigid_asset

ROUND_SIDES = 24


@lru_cache(maxsize=64)
def primitive_asset(primitive: Primitive, steps: int) -> Asset:
    """`steps` matters only to stairs."""
    corner_on_axes = (0, 180 / ROUND_SIDES, 0)  # So that a round shape is exactly as wide as its size.
    match primitive:
        case Primitive.BOX:
            shape = box(1, 1, 1)
        case Primitive.SPHERE:
            shape = ball(0.5, ROUND_SIDES, ROUND_SIDES // 2).at(y=0.5, turn=corner_on_axes)
        case Primitive.CYLINDER:
            shape = lathe([(0.5, 0), (0.5, 1)], ROUND_SIDES).at(turn=corner_on_axes)
        case Primitive.CONE:
            shape = lathe([(0.5, 0), (0, 1)], ROUND_SIDES).at(turn=corner_on_axes)
        case Primitive.RAMP:
            shape = prism([(0.5, 0), (0.5, 1), (-0.5, 0)], 1).at(turn=(0, -90, 0))
        case Primitive.STAIRS:
            shape = stairs(steps)
        case Primitive.PLANE:
            a, b, c, d = (-0.5, 0, -0.5), (-0.5, 0, 0.5), (0.5, 0, 0.5), (0.5, 0, -0.5)
            shape = Shape.of([a, b, c, a, c, d])
    material = Material(roughness=MATTE.roughness, double_sided=primitive is Primitive.PLANE)
    smooth = primitive in (Primitive.SPHERE, Primitive.CYLINDER, Primitive.CONE)
    return rigid_asset(primitive.value, shape.geometry(material, smooth))
