"""Kernels over all of a room's characters. The server compiles them; a column is flat, with one row for each slot."""

from math import sqrt
from typing import NamedTuple

from ...movement.angles import cosine, sine
from ...movement.body import (
    ACTIONS,
    AIRTIME,
    ANCHOR,
    BODY_SIZE,
    FACING,
    FULL_STICK,
    HEIGHT,
    JUMP,
    PUSH_X,
    PUSH_Z,
    RADIUS,
    TUNING_SIZE,
    X,
    Y,
    Z,
)
from ...movement.character import stance_of, step, step_bounds
from ...movement.flat import Floats, Ints
from ...movement.paths import find_path, shift_at, unshifted
from ...movement.query import Solids
from ...wire.messages import COMMAND_BYTES, COMMAND_WINDOW, GRACE_TICKS

MAX_STEPS_PER_TICK = 2  # A body that waited catches up, and never gets past the room's tick.
STRAY_FADE = 0.85  # Each tick.
MAX_PUSH_PER_TICK = 0.25  # Of the radius.

# A row of `status`. PLACE is 0 for a free slot. WATCHED is the place that its client sees through a portal, or else its
# own. TICK is the body's own, which trails the room's while it waits.
# DISTURBED is set when the body did something that its client cannot have predicted, and CUT when it was teleported.
PLACE, WATCHED, TICK, REVISION, DISCONTINUITIES, DISTURBED, CUT, STANCE, RIDING, STANDING_IN = range(10)
# Its aim and the ACTIONS that it holds are those of the last command that it obeyed. A FROZEN body obeys none.
# A FENCED body is in a place that streams, and waits rather than take a step that could reach out of its fence.
AIM_YAW, AIM_PITCH, HELD, FROZEN, FENCED, STATUS_SIZE = range(10, 16)
PRESS_SIZE = 5  # A slot, the bits that went down, those that came up, yaw and pitch.
# A row of `commands`; each slot has COMMAND_WINDOW of them, by tick.
FOR_TICK, RIGHT, FORWARD, YAW, PITCH, BUTTONS, COMMAND_SIZE = range(7)
POSE_SIZE = 4  # x, y, z and facing
SENDER_BYTES = 4  # In an inbox, before each message: its slot and its length, as two bytes each.


class Bodies(NamedTuple):
    states: Floats
    tunings: Floats
    status: Ints
    commands: Ints
    poses: Floats  # As peers are told them: relative to the platform, for a rider.
    footings: Floats  # The last pose on ground that does not move, which is where a player comes back to.
    stand_ins: Floats  # A body's state as it is shown: its own, unless it is waiting.
    strayed: Floats  # How far a stand-in had got from its body, which fades.
    portal_eyes: Floats  # From where a client sees the watched place.
    presses: Ints  # Those of the last `advance`.
    fences: Floats  # The least and greatest corners of a box in which all collision is held.


def file_commands(status: Ints, commands: Ints, inbox: Ints) -> None:
    """Decodes each command into its slot's row for its tick, unless that is past or too far ahead."""
    at = 0
    while at < len(inbox):
        slot, start = unsigned(inbox, at), at + SENDER_BYTES
        at, now = start + unsigned(inbox, at + 2), status[slot * STATUS_SIZE + TICK]
        for command in range(start, at, COMMAND_BYTES):
            tick = unsigned(inbox, command + 1) + 65536 * signed(unsigned(inbox, command + 3), 32768)
            if now < tick <= now + COMMAND_WINDOW:
                row = (slot * COMMAND_WINDOW + tick % COMMAND_WINDOW) * COMMAND_SIZE
                commands[row + FOR_TICK] = tick
                commands[row + RIGHT] = signed(inbox[command + 5], 128)
                commands[row + FORWARD] = signed(inbox[command + 6], 128)
                commands[row + YAW] = unsigned(inbox, command + 7)
                commands[row + PITCH] = signed(unsigned(inbox, command + 9), 32768)
                commands[row + BUTTONS] = unsigned(inbox, command + 11)


def unsigned(data: Ints, at: int) -> int:
    return int(data[at] + 256 * data[at + 1])


def signed(value: int, sign_bit: int) -> int:
    return (value ^ sign_bit) - sign_bit


def advance(solids: Solids, bodies: Bodies, slots: Ints, tick: int) -> int:
    """Steps each body with the commands that have come for it, in order, each exactly once. Counts the presses."""
    status, presses = bodies.status, 0
    for slot in slots:
        row, abandoned = slot * STATUS_SIZE, False
        body = bodies.states[slot * BODY_SIZE : (slot + 1) * BODY_SIZE]
        if status[row + FROZEN]:
            status[row + TICK] = tick
            status[row + DISTURBED] |= has_command(bodies, slot, tick)
            presses = note_press(bodies, slot, 0, presses)
        for due in range(status[row + TICK] + 1, min(tick, status[row + TICK] + MAX_STEPS_PER_TICK) + 1):
            if not has_command(bodies, slot, due):
                if tick - due < GRACE_TICKS:
                    break
                abandoned = True
            if abandoned or body[PUSH_X] or body[PUSH_Z]:
                status[row + DISTURBED] = 1
            if not step_by_command(solids, bodies, slot, body, due, due, 0):
                if tick - due >= GRACE_TICKS:  # It can trail no further, so time passes it by.
                    status[row + TICK], status[row + DISTURBED] = tick - GRACE_TICKS, 1
                break
            status[row + TICK], buttons = due, 0
            if has_command(bodies, slot, due):
                at = (slot * COMMAND_WINDOW + due % COMMAND_WINDOW) * COMMAND_SIZE
                status[row + AIM_YAW], status[row + AIM_PITCH] = bodies.commands[at + YAW], bodies.commands[at + PITCH]
                buttons = bodies.commands[at + BUTTONS] & ACTIONS
            if buttons != status[row + HELD]:
                presses = note_press(bodies, slot, buttons, presses)
        if body[AIRTIME] == 0 and (body[ANCHOR] == 0 or find_path(solids.paths, body[ANCHOR]) < 0):
            footing = bodies.footings[slot * POSE_SIZE : (slot + 1) * POSE_SIZE]
            footing[0], footing[1], footing[2], footing[3] = body[X], body[Y], body[Z], body[FACING]
        update_stand_in(
            solids, bodies, slot, tick, status[row + TICK] < tick and not abandoned and not status[row + CUT]
        )
    return presses


def note_press(bodies: Bodies, slot: int, buttons: int, count: int) -> int:
    status, row, presses, at = bodies.status, slot * STATUS_SIZE, bodies.presses, count * PRESS_SIZE
    held = status[row + HELD]
    if buttons == held:
        return count
    presses[at], presses[at + 1], presses[at + 2], status[row + HELD] = slot, buttons & ~held, held & ~buttons, buttons
    presses[at + 3], presses[at + 4] = status[row + AIM_YAW], status[row + AIM_PITCH]
    return count + 1


def has_command(bodies: Bodies, slot: int, tick: int) -> bool:
    return bool(bodies.commands[(slot * COMMAND_WINDOW + tick % COMMAND_WINDOW) * COMMAND_SIZE + FOR_TICK] == tick)


def step_by_command(
    solids: Solids, bodies: Bodies, slot: int, body: Floats, tick: int, commanded: int, ignored: int
) -> bool:
    """Steps a body to `tick` with the slot's command for the tick `commanded`, or with none if that has not come.

    Returns False, having done nothing, if the step could reach out of the slot's fence.
    """
    tuning = bodies.tunings[slot * TUNING_SIZE : (slot + 1) * TUNING_SIZE]
    if bodies.status[slot * STATUS_SIZE + FENCED]:
        low, high = step_bounds(solids, body, tuning, tick)
        for axis in range(3):
            if low[axis] < bodies.fences[6 * slot + axis] or high[axis] > bodies.fences[6 * slot + 3 + axis]:
                return False
    commands, at = bodies.commands, (slot * COMMAND_WINDOW + commanded % COMMAND_WINDOW) * COMMAND_SIZE
    right = forward = yaw = buttons = 0
    if has_command(bodies, slot, commanded):
        right, forward, yaw = commands[at + RIGHT], commands[at + FORWARD], commands[at + YAW]
        buttons = commands[at + BUTTONS] & ~ignored
    step(solids, body, tuning, tick, right, forward, yaw, buttons)
    return True


def bound_next_steps(solids: Solids, bodies: Bodies, slots: Ints) -> None:
    """Writes the bounds of each body's next step to its row of `fences`."""
    for slot in slots:
        body = bodies.states[slot * BODY_SIZE : (slot + 1) * BODY_SIZE]
        tuning = bodies.tunings[slot * TUNING_SIZE : (slot + 1) * TUNING_SIZE]
        low, high = step_bounds(solids, body, tuning, bodies.status[slot * STATUS_SIZE + TICK] + 1)
        for axis in range(3):
            bodies.fences[6 * slot + axis], bodies.fences[6 * slot + 3 + axis] = low[axis], high[axis]


def update_stand_in(solids: Solids, bodies: Bodies, slot: int, tick: int, waiting: bool) -> None:
    """Sets the pose that peers are told. While a body waits, a stand-in goes on as it was going."""
    status, row = bodies.status, slot * STATUS_SIZE
    body = bodies.states[slot * BODY_SIZE : (slot + 1) * BODY_SIZE]
    shown = bodies.stand_ins[slot * BODY_SIZE : (slot + 1) * BODY_SIZE]
    strayed = bodies.strayed[3 * slot : 3 * slot + 3]
    if waiting or status[row + STANDING_IN]:
        arrived = has_command(bodies, slot, tick)
        step_by_command(
            solids, bodies, slot, shown, tick, tick if arrived else status[row + TICK], 0 if arrived else JUMP
        )
    for axis in range(3):
        if status[row + STANDING_IN] and not waiting:
            strayed[axis] += shown[X + axis] - body[X + axis]
        strayed[axis] *= 0.0 if status[row + CUT] or abs(strayed[axis]) < 1e-4 else STRAY_FADE
    if not waiting:
        for part in range(BODY_SIZE):
            shown[part] = body[part]
    status[row + STANCE] = stance_of(shown, bodies.tunings[slot * TUNING_SIZE : (slot + 1) * TUNING_SIZE])
    status[row + STANDING_IN] = waiting
    write_pose(solids.paths, bodies, slot, tick)


def write_pose(paths: Floats, bodies: Bodies, slot: int, tick: int) -> None:
    status, row, shown, at = bodies.status, slot * STATUS_SIZE, bodies.stand_ins, slot * BODY_SIZE
    strayed, pose, to = bodies.strayed, bodies.poses, slot * POSE_SIZE
    x, y = shown[at + X] + strayed[3 * slot], shown[at + Y] + strayed[3 * slot + 1]
    z = shown[at + Z] + strayed[3 * slot + 2]
    path = find_path(paths, shown[at + ANCHOR]) if shown[at + ANCHOR] else -1
    if path >= 0:
        moment = tick if status[row + STANDING_IN] else status[row + TICK]
        x, y, z = unshifted(shift_at(paths, path, moment + 0.0), x, y, z)
    pose[to], pose[to + 1], pose[to + 2], pose[to + 3] = x, y, z, shown[at + FACING]
    status[row + RIDING] = int(shown[at + ANCHOR]) if path >= 0 else 0


def rewrite_poses(paths: Floats, bodies: Bodies, slots: Ints, tick: int) -> None:
    """Sets the poses that peers are told anew, for paths that changed after the step."""
    for slot in slots:
        write_pose(paths, bodies, slot, tick)


def walk_ahead(solids: Solids, body: Floats, tuning: Floats, yaw: int, ticks: int) -> None:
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
