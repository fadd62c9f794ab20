"""Kernels that find what a room's bodies touch, and which of them a ray strikes. A body here is its whole capsule."""

from math import sqrt
from typing import NamedTuple

from ...movement.body import BODY_SIZE, HEIGHT, RADIUS, TUNING_SIZE, X, Y, Z
from ...movement.flat import Floats, Ints
from ...movement.query import leaves_in
from ...movement.rays import Ray, Strike
from ...movement.triangles import TINY
from ...movement.volumes import SENSED, THING, VOLUME_SIZE, Volumes, meets
from ...settings import MAX_ROOM_PLAYERS

SKIN = 0.1  # Of the radius, so that standing on a solid thing or leaning against it is a touch.
MAX_TOUCHED = 64  # Things that one body touches at once. Past it, further ones begin when there is room.
EDGE_SIZE = 3  # A slot, a thing, and whether the touch began or ended.


class TouchArrays(NamedTuple):
    trails: Floats  # [slot, 3]: where its feet were a tick ago, or where it was teleported to.
    counts: Ints  # [slot]
    touched: Ints  # [slot, MAX_TOUCHED]: ids, of which `counts` hold.
    met: Ints  # Scratch, [MAX_TOUCHED]
    edges: Ints  # What the last `find_thing_touches` found.


def find_thing_touches(
    volumes: Volumes, arrays: TouchArrays, states: Floats, tunings: Floats, slots: Ints, tick: float
) -> int:
    """Lists in `edges` each touch of a sensed thing that began or ended in this tick. Returns how many."""
    trails, touched, met, leaves, edges = arrays.trails, arrays.touched, arrays.met, len(volumes.marks), 0
    for slot in slots:
        radius, height = tunings[slot * TUNING_SIZE + RADIUS], tunings[slot * TUNING_SIZE + HEIGHT]
        x, y, z = states[slot * BODY_SIZE + X], states[slot * BODY_SIZE + Y], states[slot * BODY_SIZE + Z]
        x0, y0, z0, wide = trails[3 * slot], trails[3 * slot + 1], trails[3 * slot + 2], (1 + SKIN) * radius
        trails[3 * slot], trails[3 * slot + 1], trails[3 * slot + 2] = x, y, z
        half_x, half_y, half_z = (
            abs(x - x0) / 2 + wide,
            (abs(y - y0) + height) / 2 + SKIN * radius,
            abs(z - z0) / 2 + wide,
        )
        box = ((x + x0) / 2, (y + y0 + height) / 2, (z + z0) / 2, half_x, half_y, half_z)
        before, now, count = (x0, y0 + radius, z0), (x, y + radius, z), 0
        for index in range(leaves_in(volumes.tree, 0, leaves, box, 0.0, volumes.found, 0, leaves)):
            at, wanted = volumes.found[index] * VOLUME_SIZE, volumes.marks[volumes.found[index]] & SENSED
            if wanted and count < MAX_TOUCHED and meets(volumes.rows, at, tick, before, now, height - 2 * radius, wide):
                met[count] = int(volumes.rows[at + THING])
                count += 1
        if count or arrays.counts[slot]:
            old = touched[slot * MAX_TOUCHED : slot * MAX_TOUCHED + arrays.counts[slot]]
            edges = note_edges(arrays.edges, edges, slot, old, met[:count], 0)
            edges = note_edges(arrays.edges, edges, slot, met[:count], old, 1)
            for index in range(count):
                touched[slot * MAX_TOUCHED + index] = met[index]
            arrays.counts[slot] = count
    return edges


def note_edges(edges: Ints, count: int, slot: int, things: Ints, but: Ints, began: int) -> int:
    for thing in things:
        new = True
        for other in but:
            new = new and other != thing
        if new:
            edges[count * EDGE_SIZE], edges[count * EDGE_SIZE + 1], edges[count * EDGE_SIZE + 2] = slot, thing, began
            count += 1
    return count


def find_body_touches(states: Floats, tunings: Floats, slots_by_x: Ints, widest: float, pairs: Ints) -> int:
    """Lists the pairs that touch, as the lower slot times MAX_ROOM_PLAYERS plus the higher. Returns how many."""
    count = 0
    for index in range(len(slots_by_x)):
        one = slots_by_x[index]
        a, a_radius, a_height = (
            one * BODY_SIZE,
            tunings[one * TUNING_SIZE + RADIUS],
            tunings[one * TUNING_SIZE + HEIGHT],
        )
        for two in slots_by_x[index + 1 :]:
            b, b_radius = two * BODY_SIZE, tunings[two * TUNING_SIZE + RADIUS]
            dx, dy, dz = states[b + X] - states[a + X], states[b + Y] - states[a + Y], states[b + Z] - states[a + Z]
            if dx > 2 * (1 + SKIN) * widest or count == len(pairs):
                break
            radii = a_radius + b_radius
            dy = max(dy - a_height + radii, radii - dy - tunings[two * TUNING_SIZE + HEIGHT], 0.0)
            if sqrt(dx * dx + dy * dy + dz * dz) <= (1 + SKIN) * radii:
                pairs[count] = min(one, two) * MAX_ROOM_PLAYERS + max(one, two)
                count += 1
    return count


def cast_at_bodies(states: Floats, tunings: Floats, slots: Ints, ray: Ray, far: float, ignored: int) -> Strike:
    """The direction's length is 1, and the id is the slot plus 1. A body that the ray starts in is passed."""
    best, dx, dy, dz = (far, 0.0, 0.0, 0.0, 0), ray[3], ray[4], ray[5]
    for slot in slots:
        at, radius = slot * BODY_SIZE, tunings[slot * TUNING_SIZE + RADIUS]
        length = tunings[slot * TUNING_SIZE + HEIGHT] - 2 * radius
        x, y, z = ray[0] - states[at + X], ray[1] - states[at + Y] - radius, ray[2] - states[at + Z]
        a, b, c = dx * dx + dz * dz, x * dx + z * dz, x * x + z * z - radius * radius
        beyond = y - min(length, max(0.0, y))
        if slot == ignored or b * b < a * c or c + beyond * beyond < 0:
            continue
        distance = (-b - sqrt(b * b - a * c)) / a if a > TINY and c > 0 else 0.0
        level = min(length, max(0.0, y + distance * dy))
        if level != y + distance * dy:  # Past an end of the spine, where it is a sphere.
            b, c = b + (y - level) * dy, c + (y - level) * (y - level)
            distance = -b - sqrt(b * b - c) if b * b >= c else -1.0
        if 0 <= distance < best[0]:
            x, y, z = x + distance * dx, y + distance * dy - level, z + distance * dz
            best = (distance, x / radius, y / radius, z / radius, slot + 1)
    return best
