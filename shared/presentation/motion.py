"""The fixed layout of the commonest message, which holds only poses and the focus. It is written and read in place.

A frame runs with cold caches, so its cost is the amount of distinct code that it touches. This touches no codec.
"""

import struct

import numpy as np

from ..records import FormatError
from .messages import Focus, Poses, Presentation

_FIELDS = struct.Struct("<4dIIi4di")  # Time, origin; generation, poses; the focus's row, position, height, obstacles.
_ROW_BYTES, _POSE_BYTES, _OBSTACLE_BYTES = 4, 52, 36
_NONE = -1  # For the focus's row, or for its number of obstacles.


class MotionLayout:
    """Lies in `buffer` from `start`: the fields, the rows, the transforms, and the focus's obstacles."""

    def __init__(self, buffer: bytearray, start: int) -> None:
        self._buffer, self._start = buffer, start
        self._arrays_at = start + _FIELDS.size
        self._count = 0
        self._poses: Poses | None = None

    def poses(self, count: int) -> Poses | None:
        """Returns this many poses as views of the buffer, or None if there are none or they do not fit."""
        if count != self._count:
            self._count, self._poses = count, None
            if count and self._arrays_at + count * _POSE_BYTES <= len(self._buffer):
                self._poses = Poses(
                    np.ndarray(count, np.uint32, self._buffer, self._arrays_at),
                    np.ndarray((count, 3, 4), np.float32, self._buffer, self._arrays_at + count * _ROW_BYTES),
                )
        return self._poses

    def write(self, message: Presentation) -> int | None:
        """Returns where the message ends, or None if it holds more than the focus and poses from `self.poses`."""
        poses, focus = message.poses, message.focus
        if (
            (poses is not None and poses is not self._poses)
            or message.cuts is not None
            or message.baseline
            or message.looks
            or message.cells
            or message.models
            or message.textures
            or message.environment
            or message.outlook
            or message.dropped_models
            or message.dropped_textures
            or message.kept_sides
            or message.kept_details
            or message.mips
            or message.details
            or message.labels is not None
            or message.bursts
        ):
            return None
        count = 0 if poses is None else self._count
        row, (x, y, z), height = (focus.row, focus.position, focus.height) if focus else (_NONE, (0, 0, 0), 0)
        end, obstacles = self._arrays_at + count * _POSE_BYTES, _NONE
        if focus and focus.obstacles is not None:
            start, end, obstacles = end, end + focus.obstacles.nbytes, focus.obstacles.shape[2]
            if end > len(self._buffer):
                return None
            self._buffer[start:end] = focus.obstacles.tobytes()
        i, j, k = message.origin
        time, generation = message.time, message.generation
        _FIELDS.pack_into(self._buffer, self._start, time, i, j, k, generation, count, row, x, y, z, height, obstacles)
        return end

    def read(self, end: int) -> Presentation:
        buffer = self._buffer
        time, i, j, k, generation, count, row, x, y, z, height, obstacles = _FIELDS.unpack_from(buffer, self._start)
        obstacles_at = self._arrays_at + count * _POSE_BYTES
        if obstacles_at + (0 if obstacles < 0 else obstacles * _OBSTACLE_BYTES) != end:
            raise FormatError(f"a message of {end:,} bytes cannot hold {count:,} poses")
        focus = None
        if row != _NONE:
            corners = None if obstacles < 0 else np.ndarray((3, 3, obstacles), np.float32, buffer[obstacles_at:end])
            focus = Focus(row, (x, y, z), height, corners)
        return Presentation(generation, time, False, (i, j, k), self.poses(count), focus)
