"""Encodes the streamed scenery of a place: cells and their stand-ins, grouped into regions, under one small index.

A region's units depend only on what is in it, and are cached. So a change rebuilds and renames only its own region.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from ....shared.content.regions import ABSENT, FIRST_STREAMED_ID, PackedCell, Region, Skyline
from ....shared.content.streaming import (
    MAX_REGIONS,
    Bounds,
    Bundle,
    Pacing,
    RegionRef,
    StandIn,
    StreamedRef,
    Streaming,
)
from ....shared.content.units import UnitRef
from ....shared.records import Array, Record
from ..context import BuildContext
from ..meshes.affine import to_vec3
from ..meshes.geometry import bounds_of, groups
from ..mistakes import Mistake
from ..output.packs import FIRST_PLAY, Need, Packer, needs_of
from .division import FIRST_COPY_ID, StreamedScenery, square_keys
from .instance_table import InstanceTable, Prototype
from .stand_ins import Grade, add_placeholders, add_stand_in, far_grade, near_grade

REGION_SQUARES = 4  # Along each side.
ID_BLOCK = 256
STAND_INS = "stand-ins"


class _Made(Record):
    cells: list[StreamedRef]
    stand_in: StandIn | None


@dataclass(frozen=True, slots=True)
class _Draft:
    cells: list[StreamedRef]
    stand_in: StandIn | None
    needs: list[list[Need]]  # Of each cell.
    ids: list[tuple[int, int]]


class RegionDrafts:
    """The regions of one place, before they say which packs hold what they need."""

    def __init__(self, context: BuildContext, streamed: StreamedScenery) -> None:
        self._context = context
        self._streamed = streamed
        self._users = Counter[UnitRef]()  # How many cells need each unit.
        regions = [rows for _, rows in groups(square_keys(streamed.squares // REGION_SQUARES))]
        if len(regions) > MAX_REGIONS:
            cause = f"it has {len(regions):,} regions of cells, and the limit is {MAX_REGIONS:,}"
            raise Mistake(cause, "Raise its streaming.cell_size")
        keys = streamed.cell_keys()
        first_ids = _first_ids(*np.unique(keys, return_counts=True))
        make = partial(self._draft, keys, first_ids, far_grade(len(regions)), len(regions))
        self._drafts = context.map(make, regions)
        regions_of = Counter[UnitRef]()
        for draft in self._drafts:
            self._users.update(unit for needs in draft.needs for unit in {need.unit for need in needs})
            regions_of.update({need.unit for needs in draft.needs for need in needs})
        for draft in self._drafts:
            draft.cells[:] = map(self._with_memory, draft.cells, draft.needs)
        # What several regions need is packed as a small place's models are.
        self.shared = [need for need in dict.fromkeys(_needs(streamed.table.prototypes)) if regions_of[need.unit] > 1]

    def written_ids(self) -> Iterator[tuple[int, int]]:
        """For each object that was written one by one: the id that its cell gives it, and the one that it had."""
        return (pair for draft in self._drafts for pair in draft.ids)

    def seal(self, packer: Packer) -> Streaming:
        """Packs each region and returns the index. Call it after the `shared` units have been packed."""
        streamed, settings = self._streamed, self._streamed.settings
        far = [draft.stand_in for draft in self._drafts]
        skyline = None
        if units := [each.model.unit for each in far if each]:
            packer.pack_apart([[Need("", unit, STAND_INS, number) for number, unit in enumerate(units)]])
            skyline = self._context.add(Skyline(far, packer.index(units)))
        return Streaming(
            float(settings.cell_size),
            streamed.layers,
            float(streamed.detail_radius),
            tuple(self._region(draft, packer) for draft in self._drafts),
            skyline,
            {name: self._bundle(name, table, packer) for name, table in streamed.bundles.items()},
            round(settings.memory_mb * 10**6),
            Pacing(settings.cells_per_tick, float(settings.budget_ms), settings.concurrency),
        )

    def _draft(self, keys: Array, first_ids: dict[int, int], far: Grade, regions: int, rows: Array) -> _Draft:
        context, streamed = self._context, self._streamed
        table = streamed.table.take(rows)
        members = list(groups(keys[rows]))
        cells = [(key % 256, first_ids[key], table.take(own)) for key, own in members]
        grades = [near_grade(streamed.settings.cell_size, int(streamed.splits[rows[own[0]]])) for _, own in members]

        def make() -> _Made:
            refs = [
                _reference(context, own, _packed(own, first_id), add_stand_in(context, own, near), layer)
                for (layer, first_id, own), near in zip(cells, grades, strict=True)
            ]
            return _Made(refs, add_stand_in(context, table, far))

        inputs = [
            (layer, first_id, [(p.ref, p.identity) for p in own.prototypes], own.which, own.transforms, own.tints)
            for layer, first_id, own in cells
        ]
        with context.progress.step("Regions", regions):
            made = context.remember(_Made, (inputs, grades, far), make)
        ids = [(first + row, int(own.ids[row])) for _, first, own in cells for row in np.flatnonzero(own.ids).tolist()]
        return _Draft(list(made.cells), made.stand_in, [list(_needs(own.prototypes)) for _, _, own in cells], ids)

    def _with_memory(self, cell: StreamedRef, needs: Sequence[Need]) -> StreamedRef:
        first, budget = {need.unit for need in needs if need.stage == FIRST_PLAY}, self._streamed.settings.memory_mb
        if (megabytes := _memory([cell.unit, *first]) / 10**6) > budget:
            x, _, z = np.mean(cell.bounds, axis=0)
            raise Mistake(
                f"its cell at x = {x:.0f}, z = {z:.0f} takes {megabytes:,.1f} MB, and its budget is {budget:g} MB",
                "Simplify the models there, lower streaming.cell_size, or raise streaming.memory_mb",
            )
        return replace(cell, memory=_memory([cell.unit, *(unit for unit in first if self._users[unit] == 1)]))

    def _region(self, draft: _Draft, packer: Packer) -> RegionRef:
        cells, wanted = draft.cells, []
        for number, (cell, needs) in enumerate(zip(cells, draft.needs, strict=True)):
            name = f"{number:04}"  # So that each cell lies beside what is its own, and beside its neighbours.
            wanted += [Need(name, cell.unit), *(need._replace(model=name) for need in needs)]
            wanted += [Need(name, cell.stand_in.model.unit, STAND_INS)] if cell.stand_in else []
        packer.pack_apart([wanted])
        region = Region(cells, packer.index(need.unit for need in wanted))
        return RegionRef(self._context.add(region), _rounded_bounds(np.array([cell.bounds for cell in cells])))

    def _bundle(self, name: str, table: InstanceTable, packer: Packer) -> Bundle:
        settings, needs = self._streamed.settings, list(_needs(table.prototypes))
        packer.pack_apart([needs])
        cell = replace(_packed(table, FIRST_STREAMED_ID), packs=packer.index(need.unit for need in needs))
        ref = _reference(self._context, table, cell, add_placeholders(self._context, table), 0)
        memory = _memory({ref.unit, *(need.unit for need in needs if need.stage == FIRST_PLAY)})
        radius = settings.bundles[name].radius if name in settings.bundles else settings.load_radius / 2
        return Bundle(replace(ref, memory=memory), float(radius))


def _first_ids(keys: Array, counts: Array) -> dict[int, int]:
    """A run of ids for each cell, found by a hash of where it is, so that one cell's change seldom moves another's."""
    taken, firsts = bytearray((FIRST_COPY_ID - FIRST_STREAMED_ID) // ID_BLOCK), {}
    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        blocks = -(-count // ID_BLOCK)
        wanted = int.from_bytes(hashlib.sha256(str(key).encode()).digest()[:8], "little") % len(taken)
        if (first := taken.find(bytes(blocks), wanted)) < 0 and (first := taken.find(bytes(blocks))) < 0:
            raise Mistake("it has too many cells", "Raise its streaming.cell_size")
        taken[first : first + blocks] = b"\1" * blocks
        firsts[key] = FIRST_STREAMED_ID + first * ID_BLOCK
    return firsts


def _packed(table: InstanceTable, first_id: int) -> PackedCell:
    models = {
        ref: n for n, ref in enumerate(dict.fromkeys(prototype.ref for prototype in table.prototypes if prototype.ref))
    }
    meshes = {
        unit: n
        for n, unit in enumerate(
            dict.fromkeys(prototype.solid.unit for prototype in table.prototypes if prototype.solid)
        )
    }
    looks = [
        (models[p.ref] if p.ref else ABSENT, meshes[p.solid.unit] if p.solid else ABSENT) for p in table.prototypes
    ]
    origin = np.floor(table.transforms[:, :, 3].min(axis=0))
    matrices = table.transforms.copy()
    matrices[:, :, 3] -= origin
    columns = table.column(looks, np.uint16).T, matrices.transpose(1, 2, 0).astype(np.float32) + 0, table.tints.T
    return PackedCell(list(models), list(meshes), to_vec3(origin), first_id, *columns)


def _reference(
    context: BuildContext, table: InstanceTable, cell: PackedCell, stand_in: StandIn | None, layer: int
) -> StreamedRef:
    """Its `memory` is filled in later, since that depends on which units other cells share."""
    bounds = _rounded_bounds(table.bounds)
    return StreamedRef(context.add(cell), bounds, len(table), 0, layer, bool(cell.meshes), stand_in)


def _rounded_bounds(boxes: Array) -> Bounds:
    """In whole metres, which take few bytes, and with room for what rounding moves."""
    low, high = bounds_of(boxes)
    return to_vec3(np.floor(low - 0.05)), to_vec3(np.ceil(high + 0.05))


def _needs(prototypes: Sequence[Prototype]) -> Iterator[Need]:
    for prototype in prototypes:
        yield from needs_of(prototype.name, prototype.ref) if prototype.ref else ()
        yield from [Need(prototype.name, prototype.solid.unit)] if prototype.solid else ()


def _memory(units: Iterable[UnitRef]) -> int:
    return sum(unit.size + unit.expanded for unit in units)
