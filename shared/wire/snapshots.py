"""The layout of a snapshot, and its reader.

    u8 kind | u8 flags | i32 tick
    if OWNER:    i32 tick | u8 revision | u8 discontinuities | f8 body[BODY_SIZE]
    if CHANGES:  u16 leaving | u16 entering | u16 stances
                 u16 slot[leaving] | Entry[entering] | u8 (stance + gap << 3)[stances]
    one bit for each peer that was in view and did not leave or enter, in slot order: did it accelerate?
    for each that did, four unary numbers: the change in its x, y, z and facing velocity

A peer is a track of whole numbers, whose position moves by its velocity every tick. So steady motion costs one bit,
and a turn about a byte. The nearest peers are on a fine grid and the rest on a coarse one. A rider's position is where
it would be with its platform at the start of its path.

A change of stance is for the slot that is `gap` past the last one's, or past 0. LEAP only skips 32 times as far.
"""

import struct
from typing import NamedTuple

import numpy as np

from ..movement.body import BODY_SIZE
from ..records import Array, Bytes, FormatError
from ..settings import MAX_ROOM_PLAYERS

OWNER, CHANGES, BASELINE = 1, 2, 4  # A baseline starts with nobody in view.

COARSE, FINE = 1, 2
STEPS_PER_METRE = (0, 32, 128)  # By grid.
STEPS_PER_TURN = (0, 64, 256)
CUT = 128  # Added to an entry's grid: it was teleported, or is someone new.
STANCE_BITS, GAP_BITS, LEAP = 3, 5, 7

HEADER = struct.Struct("<BBi")
OWNER_STATE = struct.Struct(f"<iBB{BODY_SIZE}d")
COUNTS = struct.Struct("<3H")
ENTRY = np.dtype(
    [
        ("slot", "<u2"),
        ("grid", "u1"),
        ("stance", "u1"),
        ("anchor", "<i4"),
        ("position", "<i4", 3),
        ("facing", "u1"),
        ("spin", "i1"),
        ("velocity", "<i2", 3),
    ]
)

_SCALES = np.array(
    [[1 / max(m, 1)] * 3 + [1 / max(t, 1)] for m, t in zip(STEPS_PER_METRE, STEPS_PER_TURN, strict=True)]
)
_GAPS = np.array([byte >> STANCE_BITS << GAP_BITS * (byte & LEAP == LEAP) for byte in range(256)], "i4")


class Owner(NamedTuple):
    """The authority's state of the client's own character, exactly."""

    tick: int
    revision: int  # Changes with its tuning.
    discontinuities: int  # Changes when the room moved it without walking it there.
    body: tuple[float, ...]


def read_header(data: Bytes) -> tuple[int, Owner | None]:
    """Returns the snapshot's tick, and the owner's state if it holds one."""
    try:
        _, flags, tick = HEADER.unpack_from(data)
        if not flags & OWNER:
            return tick, None
        fields = OWNER_STATE.unpack_from(data, HEADER.size)
    except struct.error as error:
        raise FormatError("a snapshot is cut short") from error
    return tick, Owner(fields[0], fields[1], fields[2], fields[3:])


class Tracks:
    """The peers in view, by slot, as of the last snapshot read."""

    def __init__(self) -> None:
        self.slots = np.zeros(0, "i4")  # Those in view, in order.
        self.cut = np.zeros(0, "i4")  # Those whose past does not lead to where they are now.
        self.stances = np.zeros(MAX_ROOM_PLAYERS, "u1")
        self.anchors = np.zeros(MAX_ROOM_PLAYERS, "i4")
        self._grids = np.zeros(MAX_ROOM_PLAYERS, "u1")
        # These three have a row for each of `slots`, so that a quiet tick gathers nothing.
        self.positions = np.zeros((0, 4), "i4")
        self._velocities = np.zeros((0, 4), "i4")
        self._scales = np.zeros((0, 4), "f8")

    def poses(self) -> Array:
        """Returns f8[len(slots), 4]: x, y, z, and facing in turns."""
        poses: Array = self.positions * self._scales
        return poses

    def read(self, data: Bytes) -> None:
        """Advances to the snapshot in `data`, which must be the next one or a baseline."""
        try:
            self._read(data)
        except (ValueError, IndexError, struct.error) as error:
            raise FormatError(f"a snapshot is malformed: {error}") from error

    def _read(self, data: Bytes) -> None:
        flags = data[1]
        at = HEADER.size + (OWNER_STATE.size if flags & OWNER else 0)
        leaving = entering = stances = 0
        if flags & CHANGES:
            leaving, entering, stances = COUNTS.unpack_from(data, at)
            at += COUNTS.size
        left = np.frombuffer(data, "<u2", leaving, at)
        entries = np.frombuffer(data, ENTRY, entering, at + left.nbytes)
        changes = np.frombuffer(data, "u1", stances, at + left.nbytes + entries.nbytes)
        seen_before = self._grids[entries["slot"]] != 0 if entering and not flags & BASELINE else False
        if leaving or entering or flags & BASELINE:
            self._drop(self.slots if flags & BASELINE else np.concatenate((left, entries["slot"])))
        self._advance(np.frombuffer(data, "u1", offset=at + left.nbytes + entries.nbytes + changes.nbytes))
        self.cut = self.cut[:0]
        if entering:
            self._enter(entries)
            self.cut = entries["slot"][~((entries["grid"] < CUT) & seen_before)].astype("i4")
        if stances:
            told = (kinds := changes & LEAP) != LEAP
            self.stances[_GAPS.take(changes).cumsum()[told]] = kinds[told]

    def _drop(self, slots: Array) -> None:
        self._grids[slots] = 0
        self._keep(np.flatnonzero(self._grids[self.slots]))

    def _keep(self, rows: Array) -> None:
        self.slots = self.slots[rows]
        self.positions, self._velocities = self.positions.take(rows, 0), self._velocities.take(rows, 0)
        self._scales = _SCALES.take(self._grids[self.slots], 0)

    def _advance(self, packed: Array) -> None:
        count = len(self.slots)
        if not count:
            return
        bits = np.unpackbits(packed, bitorder="little")
        moved = bits[:count].nonzero()[0]
        if len(moved):
            ends = bits[-(-count // 8) * 8 :].nonzero()[0].astype("i4")
            lengths = ends.copy()
            lengths[1:] -= ends[:-1] + 1
            self._velocities[moved] += ((lengths >> 1) ^ -(lengths & 1)).reshape(len(moved), 4)
        self.positions += self._velocities

    def _enter(self, entries: Array) -> None:
        slots = entries["slot"]
        self._grids[slots] = entries["grid"] % CUT
        self.stances[slots], self.anchors[slots] = entries["stance"], entries["anchor"]
        self.slots = np.concatenate((self.slots, slots), dtype="i4")
        self.positions = np.concatenate((self.positions, np.column_stack((entries["position"], entries["facing"]))))
        self._velocities = np.concatenate((self._velocities, np.column_stack((entries["velocity"], entries["spin"]))))
        self._keep(self.slots.argsort())
