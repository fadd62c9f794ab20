"""Short ways to put a model somewhere."""

import numpy as np
from msgspec.structs import replace

from ....shared.records import Vec3
from ...compiler.description.world import Collider, Object
from ...compiler.meshes.affine import apply, placement
from ..models.props import LOOP

ORIGIN = (0.0, 0.0, 0.0)


def solid(model: str, position: Vec3 = ORIGIN, yaw: float = 0, scale: float | Vec3 = 1.0) -> Object:
    return Object(model=model, position=position, rotation=(0, yaw, 0), scale=scale)


def scenery(model: str, position: Vec3 = ORIGIN, yaw: float = 0, scale: float = 1.0) -> Object:
    return Object(model=model, position=position, rotation=(0, yaw, 0), scale=scale, collider=Collider.NONE)


def playing(model: str, position: Vec3 = ORIGIN, yaw: float = 0, scale: float = 1.0, phase: float = 0) -> Object:
    return replace(scenery(model, position, yaw, scale), clip=LOOP, phase=phase)


def beside(position: Vec3, yaw: float, offset: Vec3) -> Vec3:
    """Where a point of something that stands at `position` is."""
    x, y, z = apply(placement(position, (0, yaw, 0)), np.array(offset)).round(3).tolist()
    return x, y, z


def around(yaw: float, distance: float, height: float = 0.0) -> Vec3:
    return beside(ORIGIN, yaw, (0, height, distance))
