"""The work of the culling pass, and the indirect draws that it fills in.

An *item* is one part of one instance, and one thread of that pass. Each lens has a list with a place for every item,
divided among the batches. A batch's plain items fill its share from the front and its mirrored ones from the back.
"""

import numpy as np

from ...shared.records import Array
from .catalog import Catalog, starts_of

MAX_ITEMS = 2**21  # What WebGPU's smallest storage binding holds.
SCENERY_BIT = 2**31  # Set in an item's instance when that is a prop and not an entity.
ITEM_BYTES = 8
PLACED_BYTES = 64  # A `Placed` in shaders/frame.wgsl.

DRAW = np.dtype(
    [
        *((name, "<u4") for name in ("indices", "instances", "first_index", "first_vertex", "first_instance")),
        ("list_start", "<i4"),
        ("list_step", "<i4"),
        ("", "<u4"),
    ]
)
LIST_FIELDS_AT = 20


def items_of(instances: Array, models: Array, catalog: Catalog) -> Array:
    """`u4[items, 2]`, instance and part, for `instances` that show `models`."""
    counts = catalog.part_counts[models]
    repeats = counts.astype(np.intp)
    items = np.empty((int(repeats.sum()), 2), np.uint32)
    items[:, 0] = np.repeat(instances, repeats)
    items[:, 1] = np.repeat(catalog.first_parts[models] - starts_of(counts), repeats)
    items[:, 1] += np.arange(len(items), dtype=np.uint32)
    return items


def items_by_batch(items: Array, catalog: Catalog) -> Array:
    batches = catalog.parts["batch"][items[:, 1]].astype(np.intp)
    return np.bincount(batches, minlength=len(catalog.batches)).astype(np.uint32)


def empty_draws(shares: Array, catalog: Catalog, lenses: int) -> Array:
    """`DRAW[lenses, batches, 2]`, plain and mirrored, with no instances yet. `shares` counts each batch's items."""
    draws = np.zeros((lenses, len(shares), 2), DRAW)
    for name in ("indices", "first_index", "first_vertex"):
        draws[name] = catalog.batches[name][:, None]
    draws["first_index"][:, :, 1] += catalog.batches["indices"]
    starts = starts_of(np.tile(shares, lenses)).reshape(lenses, len(shares)).astype(np.int32)
    draws["list_start"] = np.stack([starts, starts + shares.astype(np.int32) - 1], axis=2)
    draws["list_step"] = (1, -1)
    return draws


def draw_offset(lens: int, batch: int, mirrored: bool, batches: int) -> int:
    return ((lens * batches + batch) * 2 + mirrored) * DRAW.itemsize
