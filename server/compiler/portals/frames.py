"""A portal's geometry in its own place: its rectangle, its collider, and the clearance around it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....shared.content.place import PORTAL_THICKNESS, Cell, ColliderArrays, Scenery, Spawn
from ....shared.content.units import UnitRef
from ....shared.records import Array
from ....shared.settings import Movement
from ..context import BuildContext
from ..description.world import Doorway
from ..meshes.affine import placement
from ..meshes.collision import TOLERANCE, make_collision
from ..meshes.geometry import bounds_of
from ..meshes.shapes import box
from ..output.packs import Need
from ..places.cells import CellDraft

USUAL_SIZE = (1.25, 1.75)  # In heights of a character.
CLEARANCE = 0.25  # In heights of a character: the gap between a portal and one who has just arrived or spawned.
FIRST_COLLIDER_ID = 2**29  # Past every object's and before what rules spawn, so that nothing renumbers a portal.


@dataclass(frozen=True, slots=True)
class PortalFrame:
    base: Spawn
    size: tuple[float, float]

    @classmethod
    def of(cls, doorway: Doorway, movement: Movement) -> "PortalFrame":
        width, height = doorway.size or (side * movement.height for side in USUAL_SIZE)
        x, y, z = map(float, doorway.position)
        return cls(Spawn((x, y, z), float(doorway.yaw)), (float(width), float(height)))


def space_of(base: Spawn, scale: tuple[float, float, float] = (1, 1, 1)) -> Array:
    """The matrix whose origin is there, and whose +z is the way that it faces."""
    return placement(base.position, (0, base.yaw, 0), scale)


def are_clear_of(frames: Sequence[PortalFrame], feet: Array, movement: Movement) -> Array:
    """`[feet, frames]`: whether a character who stands there is well out of touch with that portal."""
    spaces = np.reshape([space_of(frame.base) for frame in frames], (-1, 3, 4))
    width, height = np.reshape([frame.size for frame in frames], (-1, 2)).T
    x, y, z = np.einsum("pfi,fij->jpf", feet.reshape(-1, 1, 3) - spaces[:, :, 3], spaces[:, :, :3])
    aside = np.hypot(np.maximum(np.abs(x) - width / 2, 0), z)
    gap = CLEARANCE * movement.height
    return np.asarray((aside >= movement.radius + gap) | (y >= height + gap) | (y + movement.height + gap <= 0))


def make_frames_cell(context: BuildContext, frames: Sequence[PortalFrame]) -> CellDraft:
    """The cell that makes these portals solid and draws nothing."""
    corners = box(1, 1, 1).corners.reshape(-1, 3)

    def add_cube() -> UnitRef:
        mesh = make_collision(corners, np.arange(len(corners)).reshape(-1, 3), TOLERANCE)
        assert mesh is not None
        return context.add(mesh)

    count = len(frames)
    transforms = np.array([space_of(frame.base, (*frame.size, PORTAL_THICKNESS)) for frame in frames])
    colliders = ColliderArrays(
        np.arange(count, dtype=np.uint32) + FIRST_COLLIDER_ID, np.zeros(count, np.uint32), transforms
    )
    nothing = Scenery.of(np.zeros(0, np.uint32), np.zeros((0, 3, 4)), np.zeros((0, 4), np.uint8))
    bounds = bounds_of(corners @ transforms[:, :, :3].transpose(0, 2, 1) + transforms[:, None, :, 3])
    cube = context.once("portal collider", add_cube)
    return CellDraft(Cell([], [cube], nothing, colliders), bounds, [Need("portal", cube)])
