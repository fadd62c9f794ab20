"""What a stage gives the culling pass: its *items*, each one part of one instance, and one thread of that pass.

A cell's items lie in a run of their own, so loading or unloading it costs what it holds, however much else there is.
The entities' follow the last run. Gaps are closed once they are half of the table.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ...shared.content.capacity import MAX_ITEMS, MAX_MODELS
from ...shared.content.place import Scenery
from ...shared.presentation.messages import CELLS_PER_STAGE
from ...shared.records import Array
from .allocator import Allocator
from .model_index import ModelIndex
from .parts import SceneError
from .webgpu import Table

STAGES = (0, 1)
MAX_SCENERY = 2**21  # What WebGPU's smallest storage binding holds.
ITEM_BYTES = 8
SCENERY_BIT, GAP = 2**31, 2**32 - 1  # Of an item's instance, as in shaders/cull.wgsl.
MIN_THREADS = 64


class CellProps(NamedTuple):
    """Where a cell's instances lie in the scenery buffer, which both stages share."""

    props: range
    models: Array


def items_of(instances: Array, models: Array, index: ModelIndex) -> Array:
    """`u4[items, 2]`, instance and part, for `instances` that show `models`."""
    counts = index.part_counts[models]
    repeats = counts.astype(np.intp)
    items = np.empty((int(repeats.sum()), 2), np.uint32)
    items[:, 0] = np.repeat(instances, repeats)
    items[:, 1] = np.repeat(index.first_parts[models] + counts - np.cumsum(counts, dtype=np.uint32), repeats)
    items[:, 1] += np.arange(len(items), dtype=np.uint32)
    return items


def allocate_cells(
    props: Allocator, leaving: Iterable[CellProps], cells: Mapping[int, Scenery | None]
) -> dict[int, CellProps]:
    """Frees the rows of the cells that are `leaving`, and then allocates rows for `cells`."""
    for span in leaving:
        props.free(span.props)
    arriving = {}
    for cell, scenery in cells.items():
        if cell // CELLS_PER_STAGE not in STAGES:
            raise SceneError(f"cell {cell} is on neither stage")
        if scenery is not None and len(scenery.models):
            arriving[cell] = CellProps(props.allocate(len(scenery.models)), scenery.models.astype(np.int32))
            if props.end > MAX_SCENERY:
                raise SceneError(f"cell {cell} does not fit: there is room for {MAX_SCENERY:,} instances of scenery")
    return arriving


class Stage:
    def __init__(self, table: Table, index: ModelIndex) -> None:
        self.uses = np.zeros(MAX_MODELS + 1, np.intp)  # Its instances of scenery, by model.
        self.scenery_items = 0
        self.item_count = 0  # With the gaps and the entities', as last listed.
        self.threads = MIN_THREADS  # Enough for those; it seldom changes, because prepared passes name it.
        self._table, self._index = table, index
        self._runs = Allocator()
        self._cells: dict[int, tuple[CellProps, range]] = {}

    def load(self, cell: int, span: CellProps) -> None:
        self.scenery_items += len(self._list(cell, span))
        np.add.at(self.uses, span.models, 1)

    def unload(self, cell: int) -> None:
        span, run = self._cells.pop(cell)
        self.scenery_items -= len(run)
        np.subtract.at(self.uses, span.models, 1)
        self._runs.free(run)
        if run.start < self._runs.end:
            self._table.write(run.start * ITEM_BYTES, np.full((len(run), 2), GAP, np.uint32))

    def list_entities(self, rows: Array, models: Array) -> Array:
        """Completes the items with those of these entities. Returns all its instances by model."""
        items = items_of(rows, models, self._index)
        if self._runs.end > min(2 * self.scenery_items, MAX_ITEMS - len(items)):
            self._runs = Allocator()
            for cell, (span, _) in self._cells.items():
                self._list(cell, span)
        self._table.write(self._runs.end * ITEM_BYTES, items)
        self.item_count = self._runs.end + len(items)
        self.threads = max(1 << (self.item_count - 1).bit_length(), MIN_THREADS)
        return self._index.tally(models, self.uses)

    def _list(self, cell: int, span: CellProps) -> range:
        props = np.arange(span.props.start, span.props.stop, dtype=np.uint32) | SCENERY_BIT
        items = items_of(props, span.models, self._index)
        run = self._runs.allocate(len(items))
        self._table.write(run.start * ITEM_BYTES, items)
        self._cells[cell] = span, run
        return run
