"""Kernels over all of a room's characters. The server compiles them; a column is flat, with one row for each slot."""

from math import sqrt
from typing import NamedTuple

from ..movement.angles import cosine, sine
from ..movement.body import (
    AIRTIME,
    ANCHOR,
    BODY_SIZE,
    FACING,
    FULL_STICK,
    HEIGHT,
    PUSH_X,
    PUSH_Z,
    RADIUS,
    TUNING_SIZE,
    X,
    Y,
    Z,
)
from ..movement.character import stance_of, step
from ..movement.flat import Floats, Ints
from ..movement.paths import find_path, shift_at, unshifted
from ..movement.query import Solids
from ..wire.messages import COMMAND_WINDOW, GRACE_TICKS

MAX_STEPS_PER_TICK = 2  # A body that waited catches up, and never gets past the room's tick.
MAX_PUSH_PER_TICK = 0.25  # Of the radius.

# A row of `status`. PLACE is 0 for a free slot. TICK is the body's own, which trails the room's while it waits.
# DISTURBED is set when the body did something that its client cannot have predicted, and CUT when it was teleported.
PLACE, TICK, REVISION, DISCONTINUITIES, DISTURBED, CUT, STANCE, RIDING, STATUS_SIZE = range(9)
# A row of `commands`; each slot has COMMAND_WINDOW of them, by tick.
FOR_TICK, RIGHT, FORWARD, YAW, PITCH, BUTTONS, COMMAND_SIZE = range(7)
POSE_SIZE = 4  # x, y, z and facing


class Bodies(NamedTuple):
    states: Floats
    tunings: Floats
    status: Ints
    commands: Ints
    poses: Floats  # As peers are told them: relative to the platform, for a rider.
    footings: Floats  # The last pose on ground that does not move, which is where a player comes back to.


def advance(solids: Solids, bodies: Bodies, slots: Ints, tick: int) -> None:
    """Steps each body with the commands that have come for it, in order, each exactly once."""
    status, commands = bodies.status, bodies.commands
    for slot in slots:
        row, pose = slot * STATUS_SIZE, slot * POSE_SIZE
        body = bodies.states[slot * BODY_SIZE : (slot + 1) * BODY_SIZE]
        tuning = bodies.tunings[slot * TUNING_SIZE : (slot + 1) * TUNING_SIZE]
        for due in range(status[row + TICK] + 1, min(tick, status[row + TICK] + MAX_STEPS_PER_TICK) + 1):
            at = (slot * COMMAND_WINDOW + due % COMMAND_WINDOW) * COMMAND_SIZE
            right = forward = yaw = buttons = 0
            if commands[at + FOR_TICK] == due:
                right, forward = commands[at + RIGHT], commands[at + FORWARD]
                yaw, buttons = commands[at + YAW], commands[at + BUTTONS]
            elif tick - due < GRACE_TICKS:
                break
            else:
                status[row + DISTURBED] = 1
            if body[PUSH_X] or body[PUSH_Z]:
                status[row + DISTURBED] = 1
            step(solids, body, tuning, due, right, forward, yaw, buttons)
            status[row + TICK] = due
        x, y, z = body[X], body[Y], body[Z]
        if body[ANCHOR]:
            shift = shift_at(solids.paths, find_path(solids.paths, body[ANCHOR]), status[row + TICK] + 0.0)
            x, y, z = unshifted(shift, x, y, z)
        bodies.poses[pose], bodies.poses[pose + 1], bodies.poses[pose + 2] = x, y, z
        bodies.poses[pose + 3] = body[FACING]
        status[row + STANCE], status[row + RIDING] = stance_of(body, tuning), int(body[ANCHOR])
        if body[AIRTIME] == 0 and body[ANCHOR] == 0:
            for part in range(pose, pose + POSE_SIZE):
                bodies.footings[part] = bodies.poses[part]


def scout(solids: Solids, body: Floats, tuning: Floats, yaw: int, ticks: int) -> None:
    """Walks a body that belongs to nobody straight ahead, to see where it gets."""
    for tick in range(1, ticks + 1):
        step(solids, body, tuning, tick, 0, FULL_STICK, yaw, 0)


def push_apart(bodies: Bodies, slots_by_x: Ints, widest: float) -> None:
    """Owes each pair of overlapping bodies a nudge apart. Their next step makes it, so walls still hold."""
    states, tunings = bodies.states, bodies.tunings
    for index in range(len(slots_by_x)):
        a, a_tuning = slots_by_x[index] * BODY_SIZE, slots_by_x[index] * TUNING_SIZE
        for other in range(index + 1, len(slots_by_x)):
            b, b_tuning = slots_by_x[other] * BODY_SIZE, slots_by_x[other] * TUNING_SIZE
            dx, dy, dz = states[b + X] - states[a + X], states[b + Y] - states[a + Y], states[b + Z] - states[a + Z]
            if dx >= 2 * widest:
                break
            apart = sqrt(dx * dx + dz * dz)
            overlap = tunings[a_tuning + RADIUS] + tunings[b_tuning + RADIUS] - apart
            if overlap > 0.01 * widest and -tunings[b_tuning + HEIGHT] < dy < tunings[a_tuning + HEIGHT]:
                if apart == 0:
                    dx, dz, apart = sine(0.618 * other), cosine(0.618 * other), 1.0
                _owe(states, a, tunings[a_tuning + RADIUS], -0.5 * overlap * dx / apart, -0.5 * overlap * dz / apart)
                _owe(states, b, tunings[b_tuning + RADIUS], 0.5 * overlap * dx / apart, 0.5 * overlap * dz / apart)


def _owe(states: Floats, body: int, radius: float, x: float, z: float) -> None:
    most = MAX_PUSH_PER_TICK * radius
    states[body + PUSH_X] = max(-most, min(most, states[body + PUSH_X] + x))
    states[body + PUSH_Z] = max(-most, min(most, states[body + PUSH_Z] + z))
