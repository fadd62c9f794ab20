"""The work of the culling pass, and the indirect draws that it fills in.

An *item* is one part of one instance, and one thread of that pass. A *batch* is one geometry at one detail level, and
owns a run of draws: the camera's plain and mirrored ones, one for each cascade, and for a sorted material one for each
layer. A draw's list has room for every item of its geometry. Plain items fill the camera's from the front, and mirrored
ones fill the same list from the back. A batch's draws never move, so what has been recorded for it stays true.
"""

from struct import Struct

import numpy as np

from ...shared.records import Array
from .catalog import Catalog, starts_of
from .parts import LIGHTS, NOTHING
from .quality import MAX_CASCADES

MAX_SORTED = 4096
SCENERY_BIT = 2**31  # Set in an item's instance when that is a prop and not an entity.
ITEM_BYTES = 8
PLACED_BYTES = 64  # A `Placed` in shaders/frame.wgsl.
LIGHTS_DRAW, UNSORTED_DRAW = 0, 2 + MAX_CASCADES  # As in shaders/lists.wgsl.
UNSORTED = -3  # Stands for a geometry, as LIGHTS and NOTHING do. Arrays by geometry end with entries for these three.

DRAW = np.dtype(
    [
        *((name, "<u4") for name in ("indices", "instances", "first_index", "first_vertex", "first_instance")),
        *(("list_start", "<i4"), ("list_step", "<i4"), ("error", "<f4"), ("finer", "<u4")),
    ]
)
LIST_FIELDS_AT = 20
_DRAW, _FINER = Struct("<5I2ifI"), Struct("<I")


def items_of(instances: Array, models: Array, catalog: Catalog) -> Array:
    """`u4[items, 2]`, instance and part, for `instances` that show `models`."""
    counts = catalog.part_counts[models]
    repeats = counts.astype(np.intp)
    items = np.empty((int(repeats.sum()), 2), np.uint32)
    items[:, 0] = np.repeat(instances, repeats)
    items[:, 1] = np.repeat(catalog.first_parts[models] - starts_of(counts), repeats)
    items[:, 1] += np.arange(len(items), dtype=np.uint32)
    return items


def items_by_geometry(items: Array, catalog: Catalog) -> Array:
    size = catalog.geometries - UNSORTED
    return np.bincount(catalog.part_geometries[items[:, 1]].astype(np.intp) % size, minlength=size)


class Draws:
    def __init__(self, cascades: int, layers: int) -> None:
        self._cascades, self._layers = cascades, layers
        self._records = bytearray()
        self._rooms: list[int] = []  # For each draw, the geometry that its list has room for.
        self._layered: list[int] = []
        self._sorted: set[int] = set()
        self._add(0, 0.0, [LIGHTS, NOTHING, *[LIGHTS] * MAX_CASCADES])
        self._add(0, 0.0, [UNSORTED])

    def add_batch(self, geometry: int, indices: int, error: float, is_sorted: bool) -> int:
        """Returns its first draw."""
        first = self._add(indices, error, [geometry, NOTHING, *[geometry] * self._cascades])
        if is_sorted:
            self._sorted.add(geometry)
            for _ in range(self._layers):
                self._layered.append(self._add(indices, error, [NOTHING]))
        return first

    def link(self, coarser: int, finer: int) -> None:
        """Names the next detail level of the batch whose first draw is `coarser`, or 0 for none."""
        _FINER.pack_into(self._records, (coarser + 1) * DRAW.itemsize - _FINER.size, finer)

    def emptied(self, items: Array) -> tuple[Array, int]:
        """The draws with no instances yet, and the length of all their lists, for so many `items` by geometry."""
        items = items.copy()
        items[NOTHING], items[UNSORTED] = 0, items[list(self._sorted)].sum()
        rooms = items[self._rooms]
        ends = np.cumsum(rooms) + min(int(items[UNSORTED]), MAX_SORTED)
        draws = np.frombuffer(self._records.copy(), DRAW)
        draws["list_start"] = np.where(draws["list_step"] < 0, ends - 1, ends - rooms)
        draws["list_start"][self._layered] = MAX_SORTED  # Sorting lowers it to the layer's first item.
        return draws, int(ends[-1])

    def _add(self, indices: int, error: float, rooms: list[int]) -> int:
        first = len(self._rooms)
        for slot in range(len(rooms)):
            mirrored = slot == 1  # It draws the copy of the indices that is wound backwards.
            self._records += _DRAW.pack(indices, 0, indices * mirrored, 0, 0, 0, -1 if mirrored else 1, error, 0)
        self._rooms += rooms
        return first
