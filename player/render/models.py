"""Models' meshes on the GPU: each at its own level of detail, and at the finer ones that came and fit the budget."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ...shared.content.material import Material
from ...shared.content.mesh import Mesh
from ...shared.content.model import Detail, Model
from ...shared.records import Array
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
        self._first_draws: dict[tuple[int, int, int], int] = {}  # Kept for a level that is dropped and comes again.
        self._morphs = 0

    def add(self, number: int, model: Model, first_geometry: int) -> Array:
        """Returns each geometry's first draw, and after them the draws for NOTHING and LIGHTS."""
        shown = {index: model.geometries[index] for index in sorted(set(model.parts[:, 1].tolist()))}
        resident = self._residents[number] = Resident(first_geometry, {i: each.material for i, each in shown.items()})
        self._add_level(resident, {index: geometry.mesh for index, geometry in shown.items()})
        draws = np.full(len(model.geometries) + 2, LIGHTS_DRAW, np.uint32)
        draws[list(shown)] = [batch.first_draw for batch in resident.levels[0].values()]
        return draws

    def refine(self, number: int, detail: Detail) -> None:
        """Takes `detail` if it is the model's next level and fits the budget."""
        resident = self._residents[number]
        meshes = {index: mesh for index, mesh in enumerate(detail.meshes) if mesh and index in resident.materials}
        size = sum(mesh.gpu_bytes for mesh in meshes.values())
        if detail.level == len(resident.levels) and self.detail_bytes + size <= self._budget:
            finest = {index: self._finest(resident, index) for index in meshes}
            for index, batch in self._add_level(resident, meshes).items():
                self._draws.link(finest[index], batch.first_draw)
                self.detail_bytes += batch.buffer.size

    def coarsen(self, number: int, level: int) -> None:
        """Drops the model's levels above `level`."""
        resident = self._residents[number]
        while len(resident.levels) > max(level, 0) + 1:
            for index, batch in resident.levels.pop().items():
                self._draws.link(self._finest(resident, index), 0)
                self._bundles.remove(batch)
                self.detail_bytes -= batch.buffer.size
                self._device.destroy(batch.buffer)

    def _finest(self, resident: Resident, index: int) -> int:
        return next(level[index].first_draw for level in reversed(resident.levels) if index in level)

    def _add_level(self, resident: Resident, meshes: dict[int, Mesh]) -> dict[int, Batch]:
        level = len(resident.levels)
        resident.levels.append(
            {
                index: self._batch(resident.first_geometry + index, level, mesh, resident.materials[index])
                for index, mesh in meshes.items()
            }
        )
        return resident.levels[level]

    def _batch(self, geometry: int, level: int, mesh: Mesh, material: Material) -> Batch:
        runs = [*streams_of(mesh, needs_extras(mesh, material), self._morphs), indices_of(mesh)]
        if mesh.morphs:
            morphs = morphs_of(mesh)
            self._tables.morphs.write(self._morphs * MORPH.itemsize, morphs)
            self._morphs += len(morphs)
        data = np.concatenate([run.view(np.uint8) for run in runs])
        buffer = upload(self._device, f"geometry {geometry}", data, BufferUsage.VERTEX | BufferUsage.INDEX)
        key = geometry, level, mesh.indices.size
        if key not in self._first_draws:
            self._first_draws[key] = self._draws.add_batch(geometry, mesh.indices.size, mesh.error, is_sorted(material))
        sizes, index_format = [run.nbytes for run in runs], f"uint{8 * mesh.indices.itemsize}"
        binding = self._bundles.materials.arguments(material)
        batch = Batch(buffer, sizes, index_format, binding, variants_of(mesh, material), self._first_draws[key])
        self._bundles.add(batch)
        return batch
