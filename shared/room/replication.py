"""Kernels that write every client's snapshot in bulk, in the layout of `wire.snapshots`.

Each character's motion is quantized and coded once a tick, for each grid. A client's snapshot only strings together
the codes of those it can see, so all that a room keeps for a client is which grid it sees each peer on.
"""

from math import floor, sqrt
from typing import NamedTuple

from ..movement.body import BODY_SIZE, X, Y, Z
from ..movement.flat import Ints
from ..wire import snapshots
from ..wire.messages import Kind
from ..wire.snapshots import BASELINE, CHANGES, COARSE, FINE, OWNER, STANCE_SHIFT, STEPS_PER_METRE, STEPS_PER_TURN
from .bodies import (
    CUT,
    DISCONTINUITIES,
    DISTURBED,
    PLACE,
    POSE_SIZE,
    REVISION,
    RIDING,
    STANCE,
    STATUS_SIZE,
    TICK,
    WATCHED,
    Bodies,
)

FINE_PEERS = 32
INTEREST_TICKS = 16  # How often a client's view is chosen anew. Clients take turns.
OWNER_TICKS = 6  # How often an undisturbed owner hears its state, which only confirms its prediction.
STICKINESS = 0.75  # A peer in view counts as this much nearer, so that nobody flickers on a border.
BEYOND = 0.1  # Of the interest radius: a peer who is seen through a portal counts as this much further.
RINGS = 256
SHORT_CODE_BITS = 24
MAX_CODE_BITS = 200  # A longer code would cost more than an entry.

SNAPSHOT = int(Kind.SNAPSHOT)
MAX_BYTES_PER_PEER = 32
FIXED_BYTES = (
    snapshots.HEADER.size + snapshots.OWNER_STATE.size + snapshots.COUNTS.size + 8
)  # Bits are written four bytes at a time.

# A track: position, velocity, then the four unary numbers of this tick's code.
VELOCITY, ZEROS, TRACK_SIZE = 4, 8, 12
# What must be said of a track this tick, besides its code.
NO_NEWS, RESTANCED, RESTARTED = 0, 1, 2
# What a client is sent: nothing, a baseline, or the next snapshot.
ASLEEP, WAKING, AWAKE = 0, 1, 2


class Replicas(NamedTuple):
    tracks: Ints  # [slot, grid, TRACK_SIZE]
    news: Ints  # [slot, grid]
    told: Ints  # [slot]: the stance and the anchor that tracks last had
    codes: Ints  # [slot, grid]: the bits of a short code, and the length of any
    clients: Ints  # [slot]: ASLEEP, WAKING or AWAKE
    views: Ints  # u1[client, slot]: the grid on which it sees each peer, or 0
    wanted: Ints  # Scratch, u1[slot]
    lists: Ints  # Scratch, [4, slot]
    rings: Ints  # Scratch, [RINGS + slot]
    state_bytes: Ints  # u1: the same memory as the bodies' states
    out: Ints  # u1
    ends: Ints  # [slot]: where each client's snapshot ends in `out`


def follow(bodies: Bodies, replicas: Replicas, slots: int) -> None:
    """Moves every track to where its body is now, and codes the change."""
    status, tracks, told = bodies.status, replicas.tracks, replicas.told
    for slot in range(slots):
        row = slot * STATUS_SIZE
        restart = status[row + CUT] != 0 or not status[row + PLACE] or told[2 * slot + 1] != status[row + RIDING]
        news = RESTANCED if told[2 * slot] != status[row + STANCE] else NO_NEWS
        told[2 * slot], told[2 * slot + 1] = status[row + STANCE], status[row + RIDING]
        for track in range(3 * slot + COARSE, 3 * slot + FINE + 1):
            at, code, length = track * TRACK_SIZE, 0, 0
            for part in range(POSE_SIZE):
                steps = STEPS_PER_METRE[track % 3] if part < 3 else STEPS_PER_TURN[track % 3]
                position = floor(bodies.poses[slot * POSE_SIZE + part] * steps + 0.5)
                velocity = position - tracks[at + part]
                if part == 3:
                    velocity = (velocity + steps // 2) % steps - steps // 2
                if restart or abs(velocity) >= 2**15:
                    velocity, length = 0, length + MAX_CODE_BITS
                change = velocity - tracks[at + VELOCITY + part]
                zeros = 2 * change if change >= 0 else -2 * change - 1
                tracks[at + part], tracks[at + VELOCITY + part], tracks[at + ZEROS + part] = position, velocity, zeros
                code, length = code | 1 << min(length + zeros, SHORT_CODE_BITS), length + zeros + 1
            moved = length > POSE_SIZE
            replicas.codes[2 * track], replicas.codes[2 * track + 1] = code * moved, length * moved
            replicas.news[track] = RESTARTED if length > MAX_CODE_BITS else news


def choose_view(bodies: Bodies, replicas: Replicas, slots: int, client: int, radius: float, most: int) -> None:
    """Fills `wanted` with the grid for each peer: up to `most` in range, here or through a portal, nearest first."""
    status, states, rings, views = bodies.status, bodies.states, replicas.rings, replicas.views
    view, me, place = client * len(replicas.clients), client * BODY_SIZE, status[client * STATUS_SIZE + PLACE]
    watched, lookout = status[client * STATUS_SIZE + WATCHED], bodies.lookouts[3 * client : 3 * client + 3]
    for ring in range(RINGS):
        rings[ring] = 0
    for slot in range(slots):
        ring, theirs = RINGS, status[slot * STATUS_SIZE + PLACE]
        if theirs in (place, watched) and slot != client:
            at, eye = slot * BODY_SIZE, states[me + X : me + Z + 1] if theirs == place else lookout
            dx, dy, dz = states[at + X] - eye[0], states[at + Y] - eye[1], states[at + Z] - eye[2]
            share = sqrt(dx * dx + dy * dy + dz * dz) / radius + BEYOND * (theirs != place)
            # Rings are narrower nearby, where the order matters most.
            ring = int(min(1.0, sqrt(share * (1.0, 0.9, STICKINESS)[views[view + slot]])) * RINGS)
            if ring < RINGS:
                rings[ring] += 1
        rings[RINGS + slot] = ring
    nearer = 0
    for ring in range(RINGS):
        rings[ring], nearer = nearer, nearer + rings[ring]
    for slot in range(slots):
        ring, grid = rings[RINGS + slot], 0
        if ring < RINGS:
            grid = FINE if rings[ring] < FINE_PEERS else COARSE if rings[ring] < most else 0
            rings[ring] += 1
        replicas.wanted[slot] = grid


def put(out: Ints, at: int, value: int, size: int) -> int:
    for index in range(size):
        out[at + index] = (value >> 8 * index) & 255
    return at + size


def put_owner(bodies: Bodies, replicas: Replicas, client: int, at: int) -> int:
    out, row = replicas.out, client * STATUS_SIZE
    at = put(out, at, bodies.status[row + TICK], 4)
    at = put(out, at, bodies.status[row + REVISION], 1)
    at = put(out, at, bodies.status[row + DISCONTINUITIES], 1)
    for index in range(8 * BODY_SIZE):
        out[at + index] = replicas.state_bytes[8 * BODY_SIZE * client + index]
    return at + 8 * BODY_SIZE


def put_entry(bodies: Bodies, replicas: Replicas, slot: int, grid: int, at: int) -> int:
    out, tracks, row, track = replicas.out, replicas.tracks, slot * STATUS_SIZE, (3 * slot + grid) * TRACK_SIZE
    at = put(out, at, slot, 2)
    at = put(out, at, grid + (snapshots.CUT if bodies.status[row + CUT] else 0), 1)
    at = put(out, at, bodies.status[row + STANCE], 1)
    at = put(out, at, bodies.status[row + RIDING], 4)
    for part in range(3):
        at = put(out, at, tracks[track + part], 4)
    at = put(out, at, tracks[track + 3], 1)
    at = put(out, at, tracks[track + VELOCITY + 3], 1)
    for part in range(3):
        at = put(out, at, tracks[track + VELOCITY + part], 2)
    return at


def put_motion(replicas: Replicas, first: int, count: int, at: int) -> int:
    """Writes the bits of the tracks listed from `first` on.

    This runs for every pair of players, and no processor can guess who turned, so the usual path has no branch.
    """
    out, tracks, lists, codes = replicas.out, replicas.tracks, replicas.lists, replicas.codes
    end = at + (count + 7) // 8
    pending = held = mask = 0  # Bits not yet past `end`, and how many.
    for index in range(count):
        track = lists[first + index]
        length = codes[2 * track + 1]
        mask = mask * (index % 8 != 0) | (length != 0) << (index & 7)
        out[at + (index >> 3)] = mask
        if length > SHORT_CODE_BITS:
            for part in range(POSE_SIZE):
                held += tracks[track * TRACK_SIZE + ZEROS + part]
                while held >= 8:
                    out[end], pending, held, end = pending & 255, pending >> 8, held - 8, end + 1
                pending, held = pending | 1 << held, held + 1
        else:
            pending, held = pending | codes[2 * track] << held, held + length
        put(out, end, pending, 4)
        pending, held, end = pending >> (held & ~7), held & 7, end + (held >> 3)
    return end + (held != 0)


def put_peers(bodies: Bodies, replicas: Replicas, slots: int, client: int, chosen: bool, flags: int, at: int) -> int:
    """Writes what changed in one client's view, and sets CHANGES in the byte at `flags` if it has to."""
    out, lists, news, status = replicas.out, replicas.lists, replicas.news, bodies.status
    capacity = len(replicas.clients)
    places = status[client * STATUS_SIZE + PLACE], status[client * STATUS_SIZE + WATCHED]
    view = replicas.views[client * capacity : (client + 1) * capacity]
    wanted = replicas.wanted[:capacity] if chosen else view
    concerned = leaving = entering = stances = staying = 0
    for slot in range(slots):
        lists[3 * capacity + concerned] = slot
        concerned += (view[slot] | wanted[slot]) != 0
    for index in range(3 * capacity, 3 * capacity + concerned):
        slot = lists[index]
        grid = wanted[slot]
        if grid != view[slot] or news[3 * slot + grid]:
            if not grid or status[slot * STATUS_SIZE + PLACE] not in places:
                view[slot], lists[leaving] = 0, slot
                leaving += 1
                continue
            if grid != view[slot] or news[3 * slot + grid] == RESTARTED:
                view[slot], lists[capacity + entering] = grid, slot
                entering += 1
                continue
            lists[2 * capacity + stances] = slot + (status[slot * STATUS_SIZE + STANCE] << STANCE_SHIFT)
            stances += 1
        lists[3 * capacity + staying] = 3 * slot + grid
        staying += 1
    if leaving or entering or stances:
        out[flags] |= CHANGES
        at = put(out, put(out, put(out, at, leaving, 2), entering, 2), stances, 2)
        for index in range(leaving):
            at = put(out, at, lists[index], 2)
        for index in range(capacity, capacity + entering):
            at = put_entry(bodies, replicas, lists[index], view[lists[index]], at)
        for index in range(2 * capacity, 2 * capacity + stances):
            at = put(out, at, lists[index], 2)
    return put_motion(replicas, 3 * capacity, staying, at)


def write_snapshots(
    bodies: Bodies, replicas: Replicas, slots: int, tick: int, radius: float, most: int, review: bool
) -> None:
    """Writes this tick's snapshot for each client that is not asleep. With `review`, every view is chosen anew."""
    follow(bodies, replicas, slots)
    status, out, capacity, at = bodies.status, replicas.out, len(replicas.clients), 0
    for client in range(slots):
        row, waking = client * STATUS_SIZE, replicas.clients[client] == WAKING
        if replicas.clients[client] != ASLEEP:
            replicas.clients[client] = AWAKE
            if waking:
                for slot in range(capacity):
                    replicas.views[client * capacity + slot] = 0
            chosen = review or waking or status[row + CUT] != 0 or (tick + client) % INTEREST_TICKS == 0
            if chosen:
                choose_view(bodies, replicas, slots, client, radius, most)
            owner = waking or status[row + DISTURBED] != 0 or (tick + client) % OWNER_TICKS == 0
            flags = at + 1
            out[at], out[flags] = SNAPSHOT, (OWNER if owner else 0) | (BASELINE if waking else 0)
            at = put(out, at + 2, tick, 4)
            if owner:
                at = put_owner(bodies, replicas, client, at)
            at = put_peers(bodies, replicas, slots, client, chosen, flags, at)
        replicas.ends[client] = at
    for slot in range(slots):
        status[slot * STATUS_SIZE + DISTURBED] = status[slot * STATUS_SIZE + CUT] = 0
