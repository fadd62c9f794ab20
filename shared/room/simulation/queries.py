"""What rules ask of a place: what a ray strikes, and what is near a point."""

from math import hypot, isfinite
from typing import NamedTuple

import numpy as np

from ...movement.body import HEIGHT, RADIUS, X, Z
from ...movement.chunks import FIRST_TILE_ID
from ...movement.colliders import Colliders
from ...movement.rays import Ray, Strike
from ...movement.volumes import PRESENT
from ...records import Vec3
from ..collision.residency import Residency
from ..kernels import Kernels
from ..kernels.columns import Columns
from .place import LivePlace

LOADED_RAY_M = 1024.0  # A ray loads the streamed collision that it crosses this far, and then meets what is held.
STRETCH_M = 32.0


class Hit(NamedTuple):
    distance: float
    point: Vec3
    normal: Vec3  # It faces the ray.
    thing: int  # 0 for scenery or a player.
    slot: int  # -1 but for a player or a character.
    is_terrain: bool


def raycast(
    live: LivePlace, columns: Columns, tick: int, line: tuple[Vec3, Vec3, float], ignore_slot: int, ignore_thing: int
) -> Hit | None:
    """`line` is an origin, a direction of any length and a distance."""
    (x, y, z), direction, far = map(float, line[0]), line[1], float(line[2])
    length, kernels, bodies = hypot(*direction), live.kernels, columns.bodies
    if not length or not isfinite(length + x + y + z) or not far > 0:
        return None
    dx, dy, dz = (float(part / length) for part in direction)
    ray, slots, slot = (x, y, z, dx, dy, dz), live.tangible, -1
    best = cast_loading(live.colliders, live.residency, kernels, ray, far, tick, ignore_thing)
    if (boxed := kernels.cast_at_volumes(live.boxes.volumes, ray, best[0], float(tick), ignore_thing))[4]:
        best = boxed
    thing = best[4] if best[4] in live.things else 0
    for own, character in live.characters.items():
        if character == ignore_thing:
            slots = slots[slots != own]
    body = kernels.cast_at_bodies(bodies.states, bodies.tunings, kernels.flatten(slots), ray, best[0], ignore_slot)
    if body[4]:
        best, slot, thing = body, body[4] - 1, live.characters.get(body[4] - 1, 0)
    far, is_terrain = best[0], slot < 0 and FIRST_TILE_ID <= best[4] < 2 * FIRST_TILE_ID
    return Hit(far, (x + far * dx, y + far * dy, z + far * dz), best[1:4], thing, slot, is_terrain) if best[4] else None


def cast_loading(
    colliders: Colliders, residency: Residency | None, kernels: Kernels, ray: Ray, far: float, tick: int, ignored: int
) -> Strike:
    """Casts a ray of unit direction, loading one stretch after another up to what it strikes."""
    start, best = 0.0, kernels.cast(colliders.solids, ray, far, float(tick), ignored)
    x, y, z, dx, dy, dz = ray
    while residency and start < (limit := min(best[0], LOADED_RAY_M)):
        end, turnover = min(start + STRETCH_M, limit), colliders.turnover
        (x0, x1), (y0, y1), (z0, z1) = (sorted((a + start * b, a + end * b)) for a, b in ((x, dx), (y, dy), (z, dz)))
        if not residency.provide((x0, y0, z0), (x1, y1, z1)):
            break
        if colliders.turnover != turnover:
            best = kernels.cast(colliders.solids, ray, far, float(tick), ignored)
        start = end
    return best


def near(live: LivePlace, columns: Columns, tick: int, point: Vec3, radius: float) -> tuple[list[int], list[int]]:
    """Returns the slots whose capsules, and the things whose bounds, are within `radius`. A character is a slot."""
    things = sorted((gap, int(thing)) for thing, gap, *_ in live.boxes.nearby(point, 0, radius, tick, PRESENT))
    return slots_near(live, columns, point, radius), [thing for _, thing in things]


def slots_near(live: LivePlace, columns: Columns, point: Vec3, radius: float) -> list[int]:
    """It needs nothing of the place, so a lazy world does not read it."""
    slots = live.tangible
    apart, radii = point - columns.states[slots, X : Z + 1], columns.tunings[slots, RADIUS]
    apart[:, 1] -= apart[:, 1].clip(radii, columns.tunings[slots, HEIGHT] - radii)
    gaps = np.sqrt((apart * apart).sum(axis=1)) - radii
    order = gaps.argsort(kind="stable")
    return list(slots[order[gaps[order] <= radius]].tolist())
