"""Kernels that write every client's snapshot in bulk, in the layout of `wire.snapshots`.

Each character's motion is quantized and coded once a tick, into one stream of bits for each grid. A client's snapshot
only splices stretches of the two, so all that a room keeps for a client is which grid it sees each peer on.
"""

from math import floor, sqrt
from typing import NamedTuple

from ...movement.body import BODY_SIZE, X, Y, Z
from ...movement.flat import Ints
from ...wire import snapshots
from ...wire.messages import Kind
from ...wire.snapshots import (
    BASELINE,
    CHANGES,
    COARSE,
    FINE,
    GAP_BITS,
    LEAP,
    OWNER,
    STANCE_BITS,
    STEPS_PER_METRE,
    STEPS_PER_TURN,
)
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
MAX_CODE_BITS = 200  # A longer code would cost more than an entry.

SNAPSHOT = int(Kind.SNAPSHOT)
MAX_BYTES_PER_PEER = 32
FIXED_BYTES = snapshots.HEADER.size + snapshots.OWNER_STATE.size + snapshots.COUNTS.size + 8  # Two words run over.
CODE_WORDS = MAX_CODE_BITS // 32 + 2  # The most that a code and the word after it lie in. A word has 32 bits.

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
    stream: Ints  # i8 words: whether each track accelerated, coarse ones first, and then their codes in that order
    starts: Ints  # Where each of those codes starts in `stream`, and then where the last ends
    clients: Ints  # [slot]: ASLEEP, WAKING or AWAKE
    views: Ints  # u1[client, slot]: the grid on which it sees each peer, or 0
    wanted: Ints  # Scratch, u1[slot]
    lists: Ints  # Scratch, [3, slot]
    newsworthy: Ints  # Scratch: the slots that have news on either grid
    edges: Ints  # Scratch, [slot + 1]: where a view changes from one grid to another
    rings: Ints  # Scratch, [RINGS + slot]
    state_bytes: Ints  # u1: the same memory as the bodies' states
    out: Ints  # u1
    out_words: Ints  # u4: the same memory
    ends: Ints  # [slot]: where each client's snapshot ends in `out`


def follow(bodies: Bodies, replicas: Replicas, slots: int) -> int:
    """Moves every track to where its body is now, and notes the change. Returns how many slots are newsworthy."""
    status, tracks, told, count = bodies.status, replicas.tracks, replicas.told, 0
    for slot in range(slots):
        row = slot * STATUS_SIZE
        restart = status[row + CUT] != 0 or not status[row + PLACE] or told[2 * slot + 1] != status[row + RIDING]
        news = RESTANCED if told[2 * slot] != status[row + STANCE] else NO_NEWS
        told[2 * slot], told[2 * slot + 1] = status[row + STANCE], status[row + RIDING]
        for track in range(3 * slot + COARSE, 3 * slot + FINE + 1):
            at, length = track * TRACK_SIZE, 0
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
                length += zeros + 1
            replicas.news[track] = RESTARTED if length > MAX_CODE_BITS else news
        replicas.newsworthy[count] = slot
        count += (replicas.news[3 * slot + COARSE] | replicas.news[3 * slot + FINE]) != 0
    return count


def string_codes(replicas: Replicas, slots: int) -> None:
    """Fills `stream` and `starts`."""
    stream, tracks, index, end = replicas.stream, replicas.tracks, 0, 2 * slots
    for word in range((end >> 5) + CODE_WORDS):
        stream[word] = 0
    for grid in range(COARSE, FINE + 1):
        for track in range(grid, 3 * slots, 3):
            replicas.starts[index], at = end, track * TRACK_SIZE + ZEROS
            if (tracks[at] | tracks[at + 1] | tracks[at + 2] | tracks[at + 3]) and replicas.news[track] != RESTARTED:
                stream[index >> 5] |= 1 << (index & 31)
                for word in range(1, CODE_WORDS):
                    stream[(end >> 5) + word] = 0
                for part in range(POSE_SIZE):
                    end += tracks[at + part]
                    stream[end >> 5] |= 1 << (end & 31)
                    end += 1
            index += 1
    replicas.starts[index] = end


def choose_view(bodies: Bodies, replicas: Replicas, slots: int, client: int, radius: float, most: int) -> None:
    """Fills `wanted` with the grid for each peer: up to `most` in range, here or through a portal, nearest first."""
    status, states, rings, views = bodies.status, bodies.states, replicas.rings, replicas.views
    view, me, place = client * len(replicas.clients), client * BODY_SIZE, status[client * STATUS_SIZE + PLACE]
    watched, portal_eye = status[client * STATUS_SIZE + WATCHED], bodies.portal_eyes[3 * client : 3 * client + 3]
    for ring in range(RINGS):
        rings[ring] = 0
    for slot in range(slots):
        ring, theirs = RINGS, status[slot * STATUS_SIZE + PLACE]
        if theirs in (place, watched) and slot != client:
            at, eye = slot * BODY_SIZE, states[me + X : me + Z + 1] if theirs == place else portal_eye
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


def splice(stream: Ints, start: int, end: int, words: Ints, at: int) -> int:
    """Copies some bits to the bit `at`, clears those after them, and returns where they end."""
    while True:
        count, word, held = min(end - start, 32), at >> 5, at & 31
        bits = (stream[start >> 5] | stream[(start >> 5) + 1] << 32) >> (start & 31) & (1 << count) - 1
        bits = bits << held | words[word] & (1 << held) - 1
        words[word], words[word + 1] = bits & 0xFFFFFFFF, bits >> 32
        start, at = start + count, at + count
        if start == end:
            return at


def put_motion(replicas: Replicas, view: Ints, slots: int, at: int) -> int:
    """Writes the bits of every track in the view. Neighbouring slots on one grid are copied together."""
    stream, starts, words, edges = replicas.stream, replicas.starts, replicas.out_words, replicas.edges
    count = last = 0
    for slot in range(slots):  # This runs for every pair of players, so it has no branch to guess.
        edges[count] = slot
        count, last = count + (view[slot] != last), view[slot]
    edges[count], bit = slots, 8 * at
    for is_code in range(2):
        for edge in range(count):
            grid = view[edges[edge]]
            if grid != 0:
                start, end = (grid - COARSE) * slots + edges[edge], (grid - COARSE) * slots + edges[edge + 1]
                if is_code:
                    start, end = starts[start], starts[end]
                bit = splice(stream, start, end, words, bit)
        bit = bit + 7 & ~7
    return bit >> 3


def put_peers(
    bodies: Bodies, replicas: Replicas, slots: int, client: int, count: int, chosen: bool, flags: int, at: int
) -> int:
    """Writes what changed in one client's view, and sets CHANGES in the byte at `flags` if it has to.

    It looks at `count` slots: all if the view has just been chosen, and else the newsworthy.
    """
    out, lists, news, status = replicas.out, replicas.lists, replicas.news, bodies.status
    capacity = len(replicas.clients)
    places = status[client * STATUS_SIZE + PLACE], status[client * STATUS_SIZE + WATCHED]
    view = replicas.views[client * capacity : (client + 1) * capacity]
    leaving = entering = stances = last = 0
    for index in range(count):
        slot = index if chosen else replicas.newsworthy[index]
        grid = replicas.wanted[slot] if chosen else view[slot]
        if grid == view[slot] and not news[3 * slot + grid]:
            continue
        if not grid or status[slot * STATUS_SIZE + PLACE] not in places:
            view[slot], lists[leaving] = 0, slot
            leaving += 1
        elif grid != view[slot] or news[3 * slot + grid] == RESTARTED:
            view[slot], lists[capacity + entering] = 0, 3 * slot + grid  # It has no motion in this snapshot.
            entering += 1
        else:
            gap, last = slot - last, slot
            lists[2 * capacity + stances] = LEAP + (gap >> GAP_BITS << STANCE_BITS)
            stances += gap >> GAP_BITS != 0
            lists[2 * capacity + stances] = status[slot * STATUS_SIZE + STANCE] + (gap % (1 << GAP_BITS) << STANCE_BITS)
            stances += 1
    if leaving or entering or stances:
        out[flags] |= CHANGES
        at = put(out, put(out, put(out, at, leaving, 2), entering, 2), stances, 2)
        for index in range(leaving):
            at = put(out, at, lists[index], 2)
        for index in range(capacity, capacity + entering):
            at = put_entry(bodies, replicas, lists[index] // 3, lists[index] % 3, at)
        for index in range(2 * capacity, 2 * capacity + stances):
            at = put(out, at, lists[index], 1)
    at = put_motion(replicas, view, slots, at)
    for index in range(capacity, capacity + entering):
        view[lists[index] // 3] = lists[index] % 3
    return at


def write_snapshots(
    bodies: Bodies, replicas: Replicas, slots: int, tick: int, radius: float, most: int, review: bool
) -> None:
    """Writes this tick's snapshot for each client that is not asleep. With `review`, every view is chosen anew."""
    newsworthy = follow(bodies, replicas, slots)
    string_codes(replicas, slots)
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
            at = put_peers(bodies, replicas, slots, client, slots if chosen else newsworthy, chosen, flags, at)
        replicas.ends[client] = at
    for slot in range(slots):
        status[slot * STATUS_SIZE + DISTURBED] = status[slot * STATUS_SIZE + CUT] = 0
