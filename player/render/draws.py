"""The indirect draws that the culling pass fills in.

A *batch* is one geometry at one detail level, and owns a run of draws: the camera's plain and mirrored ones, one for
each cascade, and for a sorted material one for each layer. A draw's list has room for every item of its geometry, on
whichever stage has more. Plain items fill the camera's from the front, and mirrored ones fill the same list from the
back. A batch's draws never move, so what has been recorded for it stays true.
"""

from struct import Struct

import numpy as np

from ...shared.records import Array
from .allocator import Allocator, with_run
from .parts import LIGHTS, NOTHING
from .quality import MAX_CASCADES

MAX_SORTED = 4096
PLACED_BYTES = 64  # A `Placed` in shaders/frame.wgsl.
LIGHTS_DRAW = 0  # As in shaders/lists.wgsl.
UNSORTED, LAYER = -3, -4  # They stand for geometries, as LIGHTS and NOTHING do.
STAND_INS = 4  # Arrays by geometry end with entries for those.

DRAW = np.dtype(
    [
        *((name, "<u4") for name in ("indices", "instances", "first_index", "first_vertex", "first_instance")),
        *(("list_start", "<i4"), ("list_step", "<i4"), ("error", "<f4"), ("finer", "<u4")),
    ]
)
LIST_FIELDS_AT = 20
_DRAW, _FINER = Struct("<5I2ifI"), Struct("<I")


class Draws:
    def __init__(self, cascades: int, layers: int) -> None:
        self._cascades, self._layers = cascades, layers
        self._runs = Allocator()
        self._records = bytearray()
        self._rooms = np.zeros(0, np.intp)  # For each draw, the geometry that its list has room for.
        self._sorted: dict[int, int] = {}  # The geometries of the batches that are sorted, by first draw.
        self._add(0, 0.0, [LIGHTS, NOTHING, *[LIGHTS] * MAX_CASCADES, UNSORTED])

    def add_batch(self, geometry: int, indices: int, error: float, is_sorted: bool) -> range:
        rooms = [geometry, NOTHING, *[geometry] * self._cascades, *[LAYER] * (self._layers * is_sorted)]
        run = self._add(indices, error, rooms)
        if is_sorted:
            self._sorted[run.start] = geometry
        return run

    def remove_batch(self, run: range) -> None:
        self._runs.free(run)
        self._rooms[run.start : run.stop] = NOTHING
        self._sorted.pop(run.start, None)

    def link(self, coarser: int, finer: int) -> None:
        """Names the next detail level of the batch whose first draw is `coarser`, or 0 for none."""
        _FINER.pack_into(self._records, (coarser + 1) * DRAW.itemsize - _FINER.size, finer)

    def used(self, items: Array) -> Array:
        """Whether each draw may have something to draw, for so many `items` by geometry."""
        used: Array = items[self._rooms[: self._runs.end]] > 0
        return used

    def emptied(self, items: Array) -> tuple[Array, int]:
        """The draws with no instances yet, and the length of all their lists, for so many `items` by geometry."""
        items, geometries = items.copy(), self._rooms[: self._runs.end]
        items[NOTHING], items[UNSORTED] = 0, items[list(set(self._sorted.values()))].sum()
        rooms = items[geometries]
        ends = np.cumsum(rooms) + min(int(items[UNSORTED]), MAX_SORTED)
        draws = np.frombuffer(self._records[: len(rooms) * DRAW.itemsize], DRAW)
        draws["list_start"] = np.where(draws["list_step"] < 0, ends - 1, ends - rooms)
        draws["list_start"][geometries == LAYER] = MAX_SORTED  # Sorting lowers it to the layer's first item.
        return draws, int(ends[-1])

    def _add(self, indices: int, error: float, rooms: list[int]) -> range:
        run = self._runs.allocate(len(rooms))
        plain = _DRAW.pack(indices, 0, 0, 0, 0, 0, 1, error, 0)
        mirrored = _DRAW.pack(indices, 0, indices, 0, 0, 0, -1, error, 0)  # The indices that are wound backwards.
        self._records[run.start * DRAW.itemsize : run.stop * DRAW.itemsize] = plain + mirrored + plain * (len(run) - 2)
        self._rooms = with_run(self._rooms, run, np.array(rooms, np.intp))
        return run
