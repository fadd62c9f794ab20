"""What streams in a place of a release, measured from its decoded units, for the report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ....shared.content.model import ModelRef
from ....shared.content.place import Cell, ColliderArrays, Place, Scenery
from ....shared.content.regions import PackedCell, Region, Skyline
from ....shared.content.streaming import Bounds, StreamedRef
from ....shared.content.units import UnitRef
from ....shared.records import Array
from ..release import Release


@dataclass(frozen=True, slots=True)
class LayerReport:
    name: str
    is_bundle: bool
    radius: float
    cells: int
    instances: int
    cell_bytes: int  # Without their models.
    stand_in_bytes: int


@dataclass(slots=True)
class Streamed:
    cell: Cell  # All of its cells as one.
    regions: int = 0
    layers: list[LayerReport] = field(default_factory=list)
    stand_ins: list[ModelRef] = field(default_factory=list)
    units: list[UnitRef] = field(default_factory=list)  # Its indexes, cells and collision meshes.
    first_models: list[ModelRef] = field(default_factory=list)  # Those that are wanted at the first spawn.
    first_units: list[UnitRef] = field(default_factory=list)


def survey_streaming(release: Release, place: Place) -> Streamed:
    def is_within(bounds: Bounds, radius: float) -> bool:
        return math.dist(feet := place.spawns[0].position, np.clip(feet, *bounds)) < radius

    if not (streaming := place.streaming):
        return Streamed(_joined([]))
    refs = [cell for region in streaming.regions for cell in release.load(region.unit, Region).cells]
    named = [(each.name, False, each.load_radius) for each in streaming.layers]
    members = [[ref for ref in refs if ref.layer == number] for number in range(len(named))]
    named += [(name, True, bundle.radius) for name, bundle in streaming.bundles.items()]
    members += [[bundle.cell] for bundle in streaming.bundles.values()]
    cells = {ref.unit: release.load(ref.unit, PackedCell) for run in members for ref in run}
    found = Streamed(_joined(list(cells.values())), len(streaming.regions))
    found.units += [*(region.unit for region in streaming.regions), *cells, *found.cell.meshes]
    reach = max(layer.load_radius for layer in streaming.layers)
    found.first_units += [region.unit for region in streaming.regions if is_within(region.bounds, reach)]
    for (name, is_bundle, radius), run in zip(named, members, strict=True):
        found.layers += [LayerReport(name, is_bundle, radius, *_totals(run))] if run else []
        found.stand_ins += [ref.stand_in.model for ref in run if ref.stand_in]
        for ref in run:
            if is_within(ref.bounds, radius):
                found.first_models += cells[ref.unit].models
                found.first_units += [ref.unit, *cells[ref.unit].meshes]
    if streaming.skyline:
        found.units.append(streaming.skyline)
        found.stand_ins += [each.model for each in release.load(streaming.skyline, Skyline).stand_ins if each]
    return found


def _totals(cells: Sequence[StreamedRef]) -> tuple[int, int, int, int]:
    stand_ins = sum(cell.stand_in.model.unit.size for cell in cells if cell.stand_in)
    return len(cells), sum(cell.instances for cell in cells), sum(cell.unit.size for cell in cells), stand_ins


def _joined(cells: Sequence[PackedCell]) -> Cell:
    models = {ref: n for n, ref in enumerate(dict.fromkeys(ref for cell in cells for ref in cell.models))}
    meshes = {ref: n for n, ref in enumerate(dict.fromkeys(ref for cell in cells for ref in cell.meshes))}
    opened = [cell.expand() for cell in cells]

    def joined(runs: list[Array], dtype: str, *shape: int) -> Array:
        return np.concatenate([np.zeros((0, *shape), dtype), *runs])

    drawn = [np.array([models[ref] for ref in cell.models], "u4")[cell.scenery.models] for cell in opened]
    solid = [np.array([meshes[ref] for ref in cell.meshes], "u4")[cell.colliders.meshes] for cell in opened]
    sceneries, colliders = [cell.scenery for cell in opened], [cell.colliders for cell in opened]
    scenery = Scenery(
        joined(drawn, "u4"),
        joined([each.bases for each in sceneries], "f4", 3, 3),
        joined([each.positions for each in sceneries], "f8", 3),
        joined([each.tints for each in sceneries], "u1", 4),
    )
    ids, transforms = joined([e.ids for e in colliders], "u4"), joined([e.transforms for e in colliders], "f8", 3, 4)
    return Cell(list(models), list(meshes), scenery, ColliderArrays(ids, joined(solid, "u4"), transforms))
