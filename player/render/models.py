"""Models' meshes on the GPU: each at its own level of detail, and at the finer ones that came and fit the budget."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ...shared.content.material import Material
from ...shared.content.mesh import Mesh
from ...shared.content.model import Detail, Model
from ...shared.records import Array
from .allocator import Allocator
from .bundles import Batch, Bundles
from .draws import LIGHTS_DRAW, Draws
from .parts import is_sorted
from .tables import Tables
from .variants import needs_extras, variants_of
from .vertices import MORPH, indices_of, morphs_of, streams_of
from .webgpu import BufferUsage, upload

if TYPE_CHECKING:
    from .device import Device


@dataclass(slots=True)
class Resident:
    first_geometry: int
    materials: dict[int, Material]  # By geometry, for those that a part shows.
    levels: list[dict[int, Batch]] = field(default_factory=list)  # By level and geometry.


class Models:
    def __init__(self, device: "Device", tables: Tables, draws: Draws, bundles: Bundles, budget: int) -> None:
        self.detail_bytes = 0
        self._device, self._tables, self._draws, self._bundles, self._budget = device, tables, draws, bundles, budget
        self._residents: dict[int, Resident] = {}
        self._morphs = Allocator()

    def add(self, number: int, model: Model, first_geometry: int) -> Array:
        """Returns each geometry's first draw, and after them the draws for NOTHING and LIGHTS."""
        shown = {index: model.geometries[index] for index in sorted(set(model.parts[:, 1].tolist()))}
        resident = self._residents[number] = Resident(first_geometry, {i: each.material for i, each in shown.items()})
        self._add_level(resident, {index: geometry.mesh for index, geometry in shown.items()})
        draws = np.full(len(model.geometries) + 2, LIGHTS_DRAW, np.uint32)
        draws[list(shown)] = [batch.draws.start for batch in resident.levels[0].values()]
        return draws

    def remove(self, number: int) -> None:
        self.coarsen(number, 0)
        resident = self._residents.pop(number)
        for index, batch in resident.levels[0].items():
            self._free(batch, resident.materials[index])

    def refine(self, number: int, detail: Detail) -> None:
        """Takes `detail` if it is the model's next level and fits the budget."""
        resident = self._residents[number]
        meshes = {index: mesh for index, mesh in enumerate(detail.meshes) if mesh and index in resident.materials}
        size = sum(mesh.gpu_bytes for mesh in meshes.values())
        if detail.level == len(resident.levels) and self.detail_bytes + size <= self._budget:
            finest = {index: self._finest(resident, index) for index in meshes}
            for index, batch in self._add_level(resident, meshes).items():
                self._draws.link(finest[index], batch.draws.start)
                self.detail_bytes += batch.buffer.size

    def coarsen(self, number: int, level: int) -> None:
        """Drops the model's levels above `level`."""
        resident = self._residents[number]
        while len(resident.levels) > max(level, 0) + 1:
            for index, batch in resident.levels.pop().items():
                self._draws.link(self._finest(resident, index), 0)
                self.detail_bytes -= batch.buffer.size
                self._free(batch, resident.materials[index])

    def _finest(self, resident: Resident, index: int) -> int:
        return next(level[index].draws.start for level in reversed(resident.levels) if index in level)

    def _add_level(self, resident: Resident, meshes: dict[int, Mesh]) -> dict[int, Batch]:
        first, materials = resident.first_geometry, resident.materials
        resident.levels.append({i: self._batch(first + i, mesh, materials[i]) for i, mesh in meshes.items()})
        return resident.levels[-1]

    def _batch(self, geometry: int, mesh: Mesh, material: Material) -> Batch:
        morphs = range(0)
        if mesh.morphs:
            records = morphs_of(mesh)
            morphs = self._morphs.allocate(len(records))
            self._tables.morphs.write(morphs.start * MORPH.itemsize, records)
        # The indices lead, because some drivers ignore an index buffer's offset in an indirect draw.
        runs = [indices_of(mesh), *streams_of(mesh, needs_extras(mesh, material), morphs.start)]
        data = np.concatenate([run.view(np.uint8) for run in runs])
        buffer = upload(self._device, f"geometry {geometry}", data, BufferUsage.VERTEX | BufferUsage.INDEX)
        draws = self._draws.add_batch(geometry, mesh.indices.size, mesh.error, is_sorted(material))
        sizes, index_format = [run.nbytes for run in runs], f"uint{8 * mesh.indices.itemsize}"
        binding = self._bundles.materials.hold(material)
        batch = Batch(buffer, sizes, index_format, binding, variants_of(mesh, material), draws, morphs)
        self._bundles.add(batch)
        return batch

    def _free(self, batch: Batch, material: Material) -> None:
        self._bundles.remove(batch)
        self._bundles.materials.release(material)
        self._draws.remove_batch(batch.draws)
        self._morphs.free(batch.morphs)
        self._device.destroy(batch.buffer)
