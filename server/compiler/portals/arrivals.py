"""Where a traveller comes out of a portal: on ground, with room, in sight of it, and touching no portal."""

import math
from collections.abc import Sequence

import numpy as np

from ....shared.content.place import PORTAL_THICKNESS, Spawn
from ....shared.content.space import MAX_COORDINATE
from ....shared.records import Array, Record
from ....shared.settings import Movement
from ..context import BuildContext
from ..meshes.affine import apply, invert, to_vec3
from ..meshes.geometry import bounds_of
from ..spawning.floors import Floors, Grid
from ..spawning.solids import Solids
from .frames import PortalFrame, are_clear_of, space_of

# These are in heights of a character. One height in front of the portal, and level with it, is best.
MAX_AHEAD = 2.0
MAX_ASIDE = 0.5
MAX_RISE = 1.5  # Up or down.


class Landing(Record):
    exit: Spawn | None = None  # The portal's base, facing out of the side that is used.
    arrival: Spawn | None = None


def surroundings(frame: PortalFrame, movement: Movement) -> Array:
    """`[lowest, highest]`: all that decides its landing is in this."""
    reach = (MAX_AHEAD + MAX_RISE) * movement.height
    return np.asarray(np.add(frame.base.position, [[-reach], [reach]]))


def find_landing(
    context: BuildContext,
    frame: PortalFrame,
    frames: Sequence[PortalFrame],
    solids: Solids,
    fall_limit: float,
    movement: Movement,
) -> Landing:
    """In front of `frame` if there is room, or else behind it, or else nowhere. `frames` are all of its place's."""
    near = solids.within(surroundings(frame, movement))
    if not near.triangles:
        return Landing()

    def search() -> Landing:
        corners, front = near.corners(), frame.base
        for side in (front, Spawn(front.position, front.yaw % 360 - 180)):
            feet = _spots(corners, side, movement)
            feet = feet[are_clear_of(frames, feet, movement).all(axis=1) & (feet[:, 1] > fall_limit)]
            if len(feet):
                x, y, z = feet[near.are_in_a_path(feet, movement).argmin()].tolist()
                return Landing(side, Spawn((round(x, 3), math.ceil(y * 1000 - 0.01) / 1000, round(z, 3)), side.yaw))
        return Landing()

    return context.remember(Landing, (near.identity(), frame, frames, fall_limit, movement), search)


def landing_at(spawn: Spawn, movement: Movement) -> Landing:
    """For a place with no portal to come out of. Its frame is near enough that no wall can come between."""
    behind = apply(space_of(spawn), np.array([0, 0, -movement.radius])).round(3)
    return Landing(Spawn(to_vec3(behind.clip(-MAX_COORDINATE, MAX_COORDINATE)), spawn.yaw), spawn)


def _spots(corners: Array, side: Spawn, movement: Movement) -> Array:
    """`[spots, 3]`, the best first: where a character can stand in front of `side`."""
    space, cell, height = space_of(side), movement.radius, movement.height
    corners = apply(invert(space), corners)
    # A column is as wide as a character's radius, and the middle row of them leads straight out of the portal.
    middle = math.ceil(MAX_ASIDE * height / cell) + 1
    bottom, top = bounds_of(corners)[:, 1]
    low = np.array([-(middle + 0.5) * cell, bottom, PORTAL_THICKNESS])
    grid = Grid(low, np.array([(middle + 0.4) * cell, top, MAX_AHEAD * height + cell]), cell)
    corners = corners[grid.footprints(corners)[1].all(axis=1)]
    if not len(corners):
        return np.zeros((0, 3))
    floors = Floors(corners, grid, movement)
    is_open = floors.faces_up | ~floors.under_backface
    rows = np.flatnonzero((floors.room(floors.neighbours(), 1) > 0) & is_open)
    rows = rows[np.abs(floors.height[rows]) <= MAX_RISE * height]
    # The line from the waist of one who stands in the portal to that of one who has arrived.
    along = np.linspace(0, 1, 2 * grid.shape[1])
    x, z = middle + (floors.x[rows, None] - middle) * along, floors.z[rows, None] * along
    waist = floors.height[rows, None] * along + height / 2
    within = min(0.1, height / 8)  # Or the ground itself would be in a tiny character's way.
    is_blocked = floors.solid(np.rint(x).astype(np.int64), np.rint(z).astype(np.int64), waist, within).any(axis=1)
    spots = floors.positions(rows[~is_blocked])
    distances = np.linalg.norm((spots - (0, 0, height)) * (2, 1, 1), axis=1)
    feet = apply(space, spots[np.argsort(distances.round(6), kind="stable")])
    return np.asarray(feet[(np.abs(feet) <= MAX_COORDINATE - 1).all(axis=1)])
