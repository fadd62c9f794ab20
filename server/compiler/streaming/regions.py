"""The outskirts of a place become units: cells and their stand-ins, gathered into regions, under one small index.

A region's units depend only on what is in it, and are remembered. So a change rebuilds and renames only its own.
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
from ..context import Workshop
from ..meshes.affine import to_vec3
from ..meshes.geometry import bounds_of, groups
from ..mistakes import Mistake
from ..output.packs import FIRST_PLAY, Need, Stowage, needs_of
from .division import FIRST_COPY_ID, Outskirts, square_keys
from .instance_table import Flock, Prop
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


class Districts:
    """The regions of one place, before they say which packs hold what they need."""

    def __init__(self, workshop: Workshop, outskirts: Outskirts) -> None:
        self._workshop = workshop
        self._outskirts = outskirts
        self._users = Counter[UnitRef]()  # How many cells need each unit.
        regions = [rows for _, rows in groups(square_keys(outskirts.squares // REGION_SQUARES))]
        if len(regions) > MAX_REGIONS:
            cause = f"it has {len(regions):,} regions of cells, and the limit is {MAX_REGIONS:,}"
            raise Mistake(cause, "Raise its streaming.cell_size")
        keys = outskirts.cell_keys()
        first_ids = _first_ids(*np.unique(keys, return_counts=True))
        make = partial(self._draft, keys, first_ids, far_grade(len(regions)), len(regions))
        self._drafts = workshop.map(make, regions)
        regions_of = Counter[UnitRef]()
        for draft in self._drafts:
            self._users.update(unit for needs in draft.needs for unit in {need.unit for need in needs})
            regions_of.update({need.unit for needs in draft.needs for need in needs})
        for draft in self._drafts:
            draft.cells[:] = map(self._costed, draft.cells, draft.needs)
        # What several regions need is stowed as a small place's models are.
        self.shared = [need for need in dict.fromkeys(_needs(outskirts.flock.props)) if regions_of[need.unit] > 1]

    def written_ids(self) -> Iterator[tuple[int, int]]:
        """For each object that was written one by one: the id that its cell gives it, and the one that it had."""
        return (pair for draft in self._drafts for pair in draft.ids)

    def seal(self, stowage: Stowage) -> Streaming:
        """The shared units have been stowed."""
        outskirts, settings = self._outskirts, self._outskirts.settings
        far = [draft.stand_in for draft in self._drafts]
        skyline = None
        if units := [each.model.unit for each in far if each]:
            stowage.stow_apart([[Need("", unit, STAND_INS, number) for number, unit in enumerate(units)]])
            skyline = self._workshop.add(Skyline(far, stowage.index(units)))
        return Streaming(
            float(settings.cell_size),
            outskirts.layers,
            float(outskirts.detail_radius),
            tuple(self._region(draft, stowage) for draft in self._drafts),
            skyline,
            {name: self._bundle(name, flock, stowage) for name, flock in outskirts.bundles.items()},
            round(settings.memory_mb * 10**6),
            Pacing(settings.cells_per_tick, float(settings.budget_ms), settings.concurrency),
        )

    def _draft(self, keys: Array, first_ids: dict[int, int], far: Grade, regions: int, rows: Array) -> _Draft:
        workshop, outskirts = self._workshop, self._outskirts
        flock = outskirts.flock.take(rows)
        members = list(groups(keys[rows]))
        cells = [(key % 256, first_ids[key], flock.take(own)) for key, own in members]
        grades = [near_grade(outskirts.settings.cell_size, int(outskirts.splits[rows[own[0]]])) for _, own in members]

        def make() -> _Made:
            refs = [
                _reference(workshop, own, _packed(own, first_id), add_stand_in(workshop, own, near), layer)
                for (layer, first_id, own), near in zip(cells, grades, strict=True)
            ]
            return _Made(refs, add_stand_in(workshop, flock, far))

        inputs = [
            (layer, first_id, [(p.ref, p.identity) for p in own.props], own.which, own.transforms, own.tints)
            for layer, first_id, own in cells
        ]
        with workshop.progress.step("Regions", regions):
            made = workshop.remember(_Made, (inputs, grades, far), make)
        ids = [(first + row, int(own.ids[row])) for _, first, own in cells for row in np.flatnonzero(own.ids).tolist()]
        return _Draft(list(made.cells), made.stand_in, [list(_needs(own.props)) for _, _, own in cells], ids)

    def _costed(self, cell: StreamedRef, needs: Sequence[Need]) -> StreamedRef:
        first, budget = {need.unit for need in needs if need.stage == FIRST_PLAY}, self._outskirts.settings.memory_mb
        if (megabytes := _memory([cell.unit, *first]) / 10**6) > budget:
            x, _, z = np.mean(cell.bounds, axis=0)
            raise Mistake(
                f"its cell at x = {x:.0f}, z = {z:.0f} takes {megabytes:,.1f} MB, and its budget is {budget:g} MB",
                "Simplify the models there, lower streaming.cell_size, or raise streaming.memory_mb",
            )
        return replace(cell, memory=_memory([cell.unit, *(unit for unit in first if self._users[unit] == 1)]))

    def _region(self, draft: _Draft, stowage: Stowage) -> RegionRef:
        cells, wanted = draft.cells, []
        for number, (cell, needs) in enumerate(zip(cells, draft.needs, strict=True)):
            name = f"{number:04}"  # So that each cell lies beside what is its own, and beside its neighbours.
            wanted += [Need(name, cell.unit), *(need._replace(model=name) for need in needs)]
            wanted += [Need(name, cell.stand_in.model.unit, STAND_INS)] if cell.stand_in else []
        stowage.stow_apart([wanted])
        region = Region(cells, stowage.index(need.unit for need in wanted))
        return RegionRef(self._workshop.add(region), _outwards(np.array([cell.bounds for cell in cells])))

    def _bundle(self, name: str, flock: Flock, stowage: Stowage) -> Bundle:
        settings, needs = self._outskirts.settings, list(_needs(flock.props))
        stowage.stow_apart([needs])
        cell = replace(_packed(flock, FIRST_STREAMED_ID), packs=stowage.index(need.unit for need in needs))
        ref = _reference(self._workshop, flock, cell, add_placeholders(self._workshop, flock), 0)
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


def _packed(flock: Flock, first_id: int) -> PackedCell:
    models = {ref: n for n, ref in enumerate(dict.fromkeys(prop.ref for prop in flock.props if prop.ref))}
    meshes = {unit: n for n, unit in enumerate(dict.fromkeys(prop.solid.unit for prop in flock.props if prop.solid))}
    looks = [(models[p.ref] if p.ref else ABSENT, meshes[p.solid.unit] if p.solid else ABSENT) for p in flock.props]
    origin = np.floor(flock.transforms[:, :, 3].min(axis=0))
    matrices = flock.transforms.copy()
    matrices[:, :, 3] -= origin
    columns = flock.column(looks, np.uint16).T, matrices.transpose(1, 2, 0).astype(np.float32) + 0, flock.tints.T
    return PackedCell(list(models), list(meshes), to_vec3(origin), first_id, *columns)


def _reference(workshop: Workshop, flock: Flock, cell: PackedCell, stand_in: StandIn | None, layer: int) -> StreamedRef:
    """Its memory is known only once every cell is."""
    bounds = _outwards(flock.bounds)
    return StreamedRef(workshop.add(cell), bounds, len(flock), 0, layer, bool(cell.meshes), stand_in)


def _outwards(boxes: Array) -> Bounds:
    """In whole metres, which take few bytes, and with room for what rounding moves."""
    low, high = bounds_of(boxes)
    return to_vec3(np.floor(low - 0.05)), to_vec3(np.ceil(high + 0.05))


def _needs(props: Sequence[Prop]) -> Iterator[Need]:
    for prop in props:
        yield from needs_of(prop.name, prop.ref) if prop.ref else ()
        yield from [Need(prop.name, prop.solid.unit)] if prop.solid else ()


def _memory(units: Iterable[UnitRef]) -> int:
    return sum(unit.size + unit.expanded for unit in units)
