"""Moves a capsule among gathered triangles so that it never ends inside one.

The capsule floats: its lower end is one step above the feet, and a sphere dropped onto walkable triangles says where
the feet are. Stairs, slopes and seams then need no cases of their own. Whatever touches the capsule is a wall and
pushes it sideways only, so nothing steep can be climbed; a move that cannot be freed that way is not made. No stride is
as long as the radius, so no surface is ever crossed, however thin.
"""

from math import ceil, sqrt
from typing import NamedTuple

from .flat import Floats
from .triangles import (
    COLLIDER,
    FAR,
    MAX_X,
    MAX_Y,
    MAX_Z,
    MIN_X,
    MIN_Y,
    MIN_Z,
    NORMAL,
    TRIANGLE_SIZE,
    drop_sphere,
    spine_gap,
)

# As shares of the radius:
STRIDE = 0.4
LEAST_STRIDE = 0.02
MAX_PUSH = 0.5
SKIN = 0.002  # An overlap this shallow is not a contact, so that resting against a wall costs one pass.
SLIDE_SLACK = 0.02
FOOT = 0.95  # Narrower than the body, so that a seam in a wall is not a ledge.
MAX_SINK = 0.6  # How far the foot rolls down over an edge before it slips off.

MAX_PUSHES = 8
MAX_RUN = 4.0
WEDGED = -1.0  # In place of a collider id: held up by walls alone, which must still allow a jump.


class Capsule(NamedTuple):
    """One character for one tick, and the part of the place that was gathered for it."""

    walls: int  # Where the gathered triangles that can block it end,
    floors: int  # and those that can bear it.
    radius: float
    step: float
    low: float  # The ends of the spine, above the feet.
    high: float
    least_up: float  # Of a walkable triangle's normal.
    x: float  # The centre of the gathered area,
    z: float
    reach: float  # and how far from it the spine may go.


def run_of(least_up: float) -> float:
    """How far the steepest walkable slope runs for each metre that it drops."""
    return least_up / sqrt(max(1 - least_up * least_up, 1 / (MAX_RUN * MAX_RUN)))


def nearest(
    near: Floats, end: int, x: float, z: float, low: float, high: float, radius: float
) -> tuple[float, float, float, bool]:
    """As `spine_gap`, for the nearest triangle."""
    gap = (radius, 0.0, 0.0, False)
    x0, x1, z0, z1, y0, y1 = x - radius, x + radius, z - radius, z + radius, low - radius, high + radius
    for at in range(0, end, TRIANGLE_SIZE):
        if (
            near[at + MAX_Y] > y0
            and near[at + MIN_X] < x1
            and near[at + MAX_X] > x0
            and near[at + MIN_Z] < z1
            and near[at + MAX_Z] > z0
            and near[at + MIN_Y] < y1
        ):
            other = spine_gap(near, at, x, z, low, high, radius)
            if other[0] < gap[0]:
                gap = other
    return gap


def settle(near: Floats, body: Capsule, x: float, z: float, y0: float, y1: float) -> tuple[bool, float, float]:
    """Pushes the capsule sideways until it is free with its feet anywhere from `y0` to `y1`. Says if that worked."""
    radius, start_x, start_z = body.radius, x, z
    low, high = min(y0, y1) + body.low, max(y0, y1) + body.high
    last_x = last_z = 0.0  # The way that the last contact pushed.
    for _ in range(MAX_PUSHES):
        # Deepest first: a wall's face is then freed before the edges at its joins can deflect anything.
        gap, gap_x, gap_z, face = nearest(near, body.walls, x, z, low, high, radius)
        if gap >= radius * (1 - SKIN):
            return abs(x - body.x) <= body.reach and abs(z - body.z) <= body.reach, x, z
        level = sqrt(gap_x * gap_x + gap_z * gap_z)
        if level < radius * SKIN:
            break
        push = (radius - gap) * gap / level if face else sqrt(radius * radius - gap * gap + level * level) - level
        way_x, way_z = gap_x / level, gap_z / level
        against = min(way_x * last_x + way_z * last_z, 0.0)
        if against * against > 1 - SKIN:
            break
        # In a sharp corner, go along the last wall: pushing straight back into it would zigzag and never get free.
        push /= 1 - against * against
        x, z = x + (way_x - against * last_x) * push, z + (way_z - against * last_z) * push
        last_x, last_z = way_x, way_z
        if (x - start_x) * (x - start_x) + (z - start_z) * (z - start_z) > MAX_PUSH * MAX_PUSH * radius * radius:
            break
    return False, start_x, start_z


def find_ground(near: Floats, body: Capsule, x: float, y: float, z: float, drop: float) -> tuple[float, float]:
    """Returns the highest footing from a step above the feet to `drop` below, and its collider (0 if there is none)."""
    foot = FOOT * body.radius
    x0, x1, z0, z1, top = x - foot, x + foot, z - foot, z + foot, y + body.step
    best, collider, least_up = -FAR, 0.0, body.least_up
    for at in range(0, body.floors, TRIANGLE_SIZE):
        if (
            near[at + NORMAL + 1] >= least_up
            and near[at + MAX_Y] > best
            and near[at + MIN_X] < x1
            and near[at + MAX_X] > x0
            and near[at + MIN_Z] < z1
            and near[at + MAX_Z] > z0
            and near[at + MIN_Y] <= top + foot
        ):
            centre, sink = drop_sphere(near, at, x, z, foot)
            feet = centre - foot
            if feet > best and feet >= y - drop and feet + sink <= top + SKIN * foot and sink <= MAX_SINK * foot:
                best, collider = feet, near[at + COLLIDER]
    return best, collider


def walk(
    near: Floats, body: Capsule, x: float, y: float, z: float, by_x: float, by_z: float, snap: float
) -> tuple[float, float, float, float]:
    """Moves level, sliding along walls, stepping up, and following the ground `snap` down. Returns feet and ground."""
    strides = max(1, ceil(sqrt(by_x * by_x + by_z * by_z) / (STRIDE * body.radius)))
    by_x, by_z = by_x / strides, by_z / strides
    ground = 0.0
    for _ in range(strides + 1):
        free, to_x, to_z = settle(near, body, x + by_x, z + by_z, y, y)
        to_y, footing = find_ground(near, body, to_x, y, to_z, snap) if free else (y, 0.0)
        if not footing:
            to_y = y
        elif abs(to_y - y) > SKIN * SKIN * body.radius:
            free, to_x, to_z = settle(near, body, to_x, to_z, y, to_y)
            if not free and to_y < y:
                free, to_y, footing = True, y, 0.0
        else:
            to_y = y
        if free:
            x, y, z, ground = to_x, to_y, to_z, footing
            strides -= 1
        elif by_x or by_z:
            by_x, by_z, strides = 0.0, 0.0, 1  # Blocked: one more pass finds the ground where we stand.
        if strides == 0:
            break
    return x, y, z, ground


def fly(near: Floats, body: Capsule, x: float, y: float, z: float, by_y: float) -> tuple[float, float, float, float]:
    """Moves up or down, sliding off what is steep. Returns the feet, and what stopped them (0 if nothing did)."""
    stride = STRIDE * body.radius
    while by_y:
        rise = max(-stride, min(stride, by_y))
        to_y, footing = find_ground(near, body, x, y, z, -rise) if rise < 0 else (y, 0.0)
        if not footing:
            to_y = y + rise
        free, to_x, to_z = settle(near, body, x, z, y, to_y)
        if free and footing:
            return to_x, to_y, to_z, footing
        slid = sqrt((to_x - x) * (to_x - x) + (to_z - z) * (to_z - z)) - SLIDE_SLACK * body.radius
        if free and slid > -rise * run_of(body.least_up) > 0:
            return x, y, z, WEDGED  # The crease between two steep faces can be gentle enough to stand in.
        if free:
            x, y, z, by_y = to_x, to_y, to_z, by_y - rise
        elif abs(rise) < LEAST_STRIDE * body.radius:
            return x, y, z, WEDGED
        else:
            by_y = 0.5 * rise
    return x, y, z, 0.0
