"""Decides whether a place streams, and then what stays in its core and which cell has each other instance."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....shared.content.model import NO_CLIP
from ....shared.content.regions import END_STREAMED_ID
from ....shared.content.streaming import MAX_BUNDLES, MIN_LOAD_RADIUS, Layer
from ....shared.records import Array
from ..description.tables import Streaming
from ..meshes.geometry import bounds_of, groups
from ..mistakes import Mistake, suggest
from ..models.chunks import BIG_INSTANCES, BIG_WIDTH, MAX_WHOLE_INSTANCES, SIZE_CLASSES
from ..models.registry import Entry
from ..places.budgets import Demand
from ..places.cells import Instance
from ..places.scatter import require_room
from .instance_table import Batch, InstanceTable, Prototype, batches_of

BIG_BYTES = 8 * 2**20  # Of the units that a place would need before it could be played.
WIDEST_CELLS = 2.5  # Anything wider stays in the core.
CELL_INSTANCES = 4096  # A square with more in one layer is split into several cells.
MAX_SPLITS = 16  # Along each side of a square.
SIZE_LAYERS = {"large": 1.0, "small": 0.5, "tiny": 0.25}  # Each one's share of the load radius.
UNLOAD_RATIO = 1.25
DETAIL_RATIO = 2.5
FIRST_COPY_ID = END_STREAMED_ID - 2**24  # Of copies that are in the core. Cells take the ids below.


@dataclass(frozen=True, slots=True)
class StreamedScenery:
    """All of a place that streams."""

    settings: Streaming
    layers: tuple[Layer, ...]
    table: InstanceTable
    layer_of: Array  # u1[instances]
    squares: Array  # i8[instances, 2]
    splits: Array  # u1[instances]: along each side, how many cells its square has in its layer
    bundles: dict[str, InstanceTable]

    @property
    def detail_radius(self) -> float:
        least = max(layer.unload_radius for layer in self.layers)
        return self.settings.detail_radius or max(DETAIL_RATIO * self.settings.load_radius, least)

    @property
    def boxes(self) -> list[Array]:
        return [bounds_of(table.bounds) for table in (self.table, *self.bundles.values()) if len(table)]

    def cell_keys(self) -> Array:
        """For each instance, a number that only its cell has. Its lowest byte is the layer."""
        within = self.table.middles[:, ::2] / self.settings.cell_size - self.squares
        column, row = np.minimum(within.T * self.splits, self.splits - 1).astype(np.int64)
        return np.asarray(((square_keys(self.squares) * MAX_SPLITS + row) * MAX_SPLITS + column) * 256 + self.layer_of)

    def solids_within(self, boxes: Sequence[Array]) -> list[Instance]:
        """The solid instances that may reach into any `[lowest, highest]`."""
        table, near = self.table, np.zeros(len(self.table), np.bool_)
        for low, high in boxes:
            near |= ((table.bounds[:, 1] >= low) & (table.bounds[:, 0] <= high)).all(axis=1)
        return list(table.instances(np.flatnonzero(near & table.column((p.solid for p in table.prototypes), bool)), 1))

    def middles(self) -> list[Array]:
        """A few points, the most central first, each at something solid."""
        table = self.table
        middles = table.middles[table.column((prototype.solid for prototype in table.prototypes), bool)]
        wanted = np.quantile(middles, (0.5, 0.3, 0.7, 0.1, 0.9), axis=0) if len(middles) else ()
        return [middles[np.square(middles[:, ::2] - point[::2]).sum(axis=1).argmin()] for point in wanted]

    def add_to(self, demand: Demand) -> None:
        """Adds the most that can be resident at once: every bundle, and the busiest neighbourhood of each layer."""
        table, middles = self.table, self.table.middles[:, ::2]
        items = table.column(
            (prototype.load.footprint.items if prototype.load else 0 for prototype in table.prototypes), np.int64
        )
        resident = [*self.bundles.values()]
        for layer, rows in groups(self.layer_of):
            side = self.settings.cell_size / int(self.splits[rows].max())
            squares, reach = np.floor(middles[rows] / side), math.ceil(self.layers[layer].unload_radius / side)
            resident.append(table.take(rows[_busiest(squares.astype(np.int64), items[rows], reach)]))
        for each in resident:
            for prototype, count in zip(each.prototypes, np.bincount(each.which).tolist(), strict=True):
                if prototype.ref and prototype.load:
                    demand.add(prototype.name, prototype.ref, prototype.load, count)


def layers_of(settings: Streaming) -> tuple[Layer, ...]:
    ratio = settings.unload_radius / settings.load_radius if settings.unload_radius else UNLOAD_RATIO
    radii = {name: max(share * settings.load_radius, MIN_LOAD_RADIUS) for name, share in SIZE_LAYERS.items()}
    layers = {name: Layer(name, radius, radius * ratio) for name, radius in radii.items()}
    for name, own in settings.layers.items():
        layers[name] = Layer(name, own.load_radius, own.unload_radius or own.load_radius * ratio)
    farthest = max(layers.values(), key=lambda layer: layer.unload_radius)
    if settings.detail_radius and settings.detail_radius < farthest.unload_radius:
        cause = f"it is less than the unload radius of the layer {farthest.name!r}"
        raise Mistake(cause, f"Make it at least {farthest.unload_radius:g}", ("streaming", "detail_radius"))
    return tuple(layers.values())


def require_streamable(entry: Entry, settings: Streaming | None) -> None:
    item = entry.placed.item
    if item.layer is None and item.bundle is None:
        return
    settings = settings or Streaming()
    names = [*SIZE_LAYERS, *settings.layers]
    if item.layer is not None and item.layer not in names:
        remedy = suggest(item.layer, names)
        raise Mistake(f"there is no layer named {item.layer!r}", remedy, ("layer",))
    if item.bundle is not None and not settings.enabled:
        raise Mistake("its place does not stream", "Remove the bundle, or `enabled = false`", ("bundle",))
    if entry.placed.is_thing or entry.placed.motion or item.clip:
        cause = "an object that has a name or a behaviour, moves or plays a clip is always loaded"
        raise Mistake(cause, "Remove this key", ("layer" if item.layer else "bundle",))


def divide(
    settings: Streaming | None, entries: Sequence[Entry], instances: Sequence[Instance]
) -> tuple[list[Instance], StreamedScenery | None]:
    """The core, which is always loaded, and the rest.

    `instances` are of the entries that are not scattered, and each has its entry's id.
    """
    chosen = settings or Streaming()
    layers = layers_of(chosen)
    batches = [
        batch for e in entries if e.request and (e.copies or e.request.compiled.chunks) for batch in batches_of(e)
    ]
    require_room(len(instances) + sum(len(batch.tints) for batch in batches))
    still = [e for e in instances if e.ref and not (e.thing or e.motion or e.clip != NO_CLIP)]
    is_asked = settings is not None or any(
        e.placed.item.bundle or (e.request and e.request.compiled.chunks) for e in entries
    )
    if not chosen.enabled or not (is_asked or _is_big(still, batches)):
        copies = InstanceTable.of(batches)
        if len(copies) > MAX_WHOLE_INSTANCES:
            cause = f"it has {len(copies):,} copies, and a place that does not stream may have {MAX_WHOLE_INSTANCES:,}"
            raise Mistake(cause, "Remove `enabled = false` from its streaming table")
        return [*instances, *copies.instances(np.arange(len(copies)), FIRST_COPY_ID)], None

    batches += _as_batches(entries, still)
    bundles = _bundles(batches, chosen)
    # What a bundle collides by is streamed as anything else is.
    batches = [
        b._replace(prototype=b.prototype._replace(ref=None, load=None)) if b.prototype.bundle else b for b in batches
    ]
    table = InstanceTable.of(batch for batch in batches if batch.prototype.ref or batch.prototype.solid)
    widths = np.minimum(table.sides.max(axis=1), np.ptp(table.bounds[:, :, ::2], axis=1).max(axis=1))
    stays = table.column((prototype.pinned for prototype in table.prototypes), bool) | (
        widths > WIDEST_CELLS * chosen.cell_size
    )
    if (count := np.count_nonzero(stays)) > MAX_WHOLE_INSTANCES:
        raise Mistake(
            f"{count:,} of its instances are pinned or much wider than a cell, and {MAX_WHOLE_INSTANCES:,} may be",
            "Pin fewer, or raise streaming.cell_size",
        )
    moved = {each.id for each in still}
    core = [each for each in instances if each.id not in moved]
    core += table.instances(np.flatnonzero(stays), FIRST_COPY_ID)
    table = table.take(np.flatnonzero(~stays)) if count else table
    numbers = {layer.name: number for number, layer in enumerate(layers)}
    own = table.column((numbers.get(prototype.layer or "", -1) for prototype in table.prototypes), np.int8)
    layer_of = np.where(own < 0, np.digitize(table.sizes, SIZE_CLASSES), own).astype(np.uint8)
    squares = np.floor(table.middles[:, ::2] / chosen.cell_size).astype(np.int64)
    _, cells, counts = np.unique(square_keys(squares) * 256 + layer_of, return_inverse=True, return_counts=True)
    splits = (2 ** np.ceil(np.log2(counts / CELL_INSTANCES) / 2)).clip(1, MAX_SPLITS).astype(np.uint8)[cells]
    return core, StreamedScenery(chosen, layers, _with_shared_refs(table, core), layer_of, squares, splits, bundles)


def square_keys(squares: Array) -> Array:
    """One number for each, in rows."""
    return np.asarray((squares[:, 1] << 24) + squares[:, 0])


def _is_big(still: Sequence[Instance], batches: Sequence[Batch]) -> bool:
    """Whether it is both wide and heavy, or has too much to load whole however narrow it is."""
    count = len(still) + sum(len(batch.tints) for batch in batches)
    if not count or count > MAX_WHOLE_INSTANCES:
        return count > 0
    spots = np.concatenate([np.reshape([e.transform for e in still], (-1, 3, 4)), *(b.transforms for b in batches)])
    prototypes: list[Instance | Prototype] = [*still, *(batch.prototype for batch in batches)]
    units = {part.unit for prototype in prototypes for part in (prototype.ref, prototype.solid) if part}
    is_heavy = count > BIG_INSTANCES or sum(unit.size for unit in units) > BIG_BYTES
    return is_heavy and bool(np.ptp(spots[:, ::2, 3], axis=0).max() > BIG_WIDTH)


def _as_batches(entries: Sequence[Entry], still: Sequence[Instance]) -> Iterator[Batch]:
    alike = defaultdict(list)
    for each in still:
        item = (entry := entries[each.id - 1]).placed.item
        alike[id(entry.request), entry.collider, item.layer, item.bundle, item.pinned].append(each)
    for run in alike.values():
        entry = entries[run[0].id - 1]
        assert entry.request is not None
        transforms, tints = np.array([each.transform for each in run]), np.array([each.tint for each in run], np.uint8)
        yield Batch(
            Prototype.of(entry, entry.request.compiled.body),
            transforms,
            tints,
            np.array([e.id for e in run], np.uint32),
        )


def _bundles(batches: Sequence[Batch], settings: Streaming) -> dict[str, InstanceTable]:
    members = defaultdict(list)
    for batch in batches:
        if batch.prototype.bundle and batch.prototype.ref and len(batch.tints):
            members[batch.prototype.bundle].append(batch._replace(prototype=batch.prototype._replace(solid=None)))
    for name in settings.bundles:
        if name not in members:
            remedy = suggest(name, members) if members else f'Give some objects `bundle = "{name}"`'
            raise Mistake("no object is in this bundle", remedy, ("streaming", "bundles", name))
    if len(members) > MAX_BUNDLES:
        raise Mistake(f"it has {len(members):,} bundles, and the limit is {MAX_BUNDLES}", "Join some of them")
    return {name: InstanceTable.of(run) for name, run in sorted(members.items())}


def _with_shared_refs(table: InstanceTable, core: Sequence[Instance]) -> InstanceTable:
    """A player holds one model for each unit, so models that are the same at their coarsest take one reference."""
    refs = {
        ref.unit: ref
        for ref in (*(prototype.ref for prototype in table.prototypes), *(each.ref for each in core))
        if ref
    }
    return replace(
        table,
        prototypes=[
            prototype._replace(ref=prototype.ref and refs[prototype.ref.unit]) for prototype in table.prototypes
        ],
    )


def _busiest(squares: Array, weights: Array, reach: int) -> Array:
    """A mask of the rows in the heaviest neighbourhood, which extends `reach` squares from its middle one."""
    columns, rows = (squares - squares.min(axis=0)).T
    reach = min(reach, int(max(columns.max(), rows.max())))
    width = int(columns.max()) + 2 * reach + 1
    keys, firsts, numbers = np.unique(rows * width + columns, return_index=True, return_inverse=True)
    before = np.append(0, np.cumsum(np.bincount(numbers, weights)))
    totals = np.zeros(len(keys))
    for row in range(-reach, reach + 1):
        first, end = (np.searchsorted(keys, keys + row * width + aside) for aside in (-reach, reach + 1))
        totals += before[end] - before[first]
    return np.asarray((np.abs(squares - squares[firsts[totals.argmax()]]) <= reach).all(axis=1))
