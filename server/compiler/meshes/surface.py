"""A mesh of one material before it is quantized. Its fields are those of `Mesh`, with floats for points."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....shared.content.material import Material
from ....shared.content.mesh import Mesh, Morphs
from ....shared.records import Array
from .affine import unit
from .geometry import area_vectors, drop_unused

PER_VERTEX = ("positions", "normals", "uvs", "colors", "second_uvs", "tangents", "joints", "weights")


@dataclass(frozen=True, slots=True)
class Surface:
    positions: Array  # f4[vertices, 3]
    indices: Array  # u4[n, 3] for triangles, [n, 2] for lines, [n, 1] for points
    material: Material
    normals: Array  # i1[vertices, 4]
    uvs: Array | None = None  # f4[vertices, 2]
    colors: Array | None = None  # u1[vertices, 4]: sRGB with linear alpha
    second_uvs: Array | None = None
    tangents: Array | None = None  # i1[vertices, 4]
    joints: Array | None = None  # u2[vertices, 4]
    weights: Array | None = None  # u1[vertices, 4]
    morphs: Morphs | None = None

    @staticmethod
    def of(mesh: Mesh, material: Material) -> "Surface":
        columns = {name: getattr(mesh, name) for name in PER_VERTEX}
        columns |= {name: columns[name].decode() for name in ("positions", "uvs", "second_uvs") if columns[name]}
        return Surface(indices=mesh.indices.astype(np.uint32), material=material, morphs=mesh.morphs, **columns)

    @property
    def triangle_count(self) -> int:
        return len(self.indices) if self.indices.shape[1] == 3 else 0

    @property
    def columns(self) -> dict[str, Array]:
        """The attributes that it has, without morphs."""
        return {name: column for name in PER_VERTEX if (column := getattr(self, name)) is not None}

    def take(self, vertices: Array, indices: Array) -> "Surface":
        """These of its vertices, joined by `indices`, which count only them."""
        changes: dict[str, Any] = {name: column[vertices] for name, column in self.columns.items()}
        if morphs := self.morphs:
            normals = None if morphs.normals is None else morphs.normals[:, vertices]
            changes["morphs"] = Morphs(morphs.positions[:, vertices], normals)
        return replace(self, indices=indices.astype(np.uint32), **changes)

    def joined_by(self, indices: Array) -> "Surface":
        """With other indices, and only the vertices that they use."""
        return self.take(*drop_unused(indices, len(self.positions)))

    def morphed(self, weights: Array) -> "Surface":
        """Fixed at these weights of its morph targets."""
        if self.morphs is None:
            return self
        positions, normals = self.positions + np.tensordot(weights, self.morphs.positions, 1), self.normals
        if self.morphs.normals is not None:
            normals = pack_directions(normals[:, :3] / 127 + np.tensordot(weights, self.morphs.normals, 1))
        return replace(self, positions=positions, normals=normals, morphs=None)


def make_surface(
    positions: Array,
    indices: Array,
    material: Material,
    normals: Array | None = None,
    uvs: Array | None = None,
    colors: Array | None = None,
    **others: Any,
) -> Surface:
    """Keeps only the vertices that are used. Without `normals` the triangles are shaded flat."""
    packed = pack_directions(np.zeros(positions.shape) if normals is None else normals)
    surface = Surface(positions.astype(np.float32), indices, material, packed, uvs, colors, **others)
    if normals is not None or not surface.triangle_count:
        return surface.joined_by(indices)
    surface = surface.take(indices.ravel(), np.arange(indices.size).reshape(-1, 3))
    flat, morphs = _flat_normals(surface.positions), surface.morphs
    if morphs:
        turned = [_flat_normals(surface.positions + target) - flat for target in morphs.positions]
        morphs = Morphs(morphs.positions, np.array(turned, np.float32))
    return replace(surface, normals=pack_directions(flat), morphs=morphs)


def pack_directions(vectors: Array) -> Array:
    """`i1[n, 4]` from three numbers, or from a tangent's four."""
    packed = np.zeros((len(vectors), 4), np.int8)
    packed[:, :3] = np.rint(np.nan_to_num(unit(vectors[:, :3])) * 127)
    packed[~packed.any(axis=1), 1] = 127  # A zero vector would be NaN in a shader.
    if vectors.shape[1] == 4:
        packed[:, 3] = np.where(vectors[:, 3] < 0, -127, 127)
    return packed


def _flat_normals(corners: Array) -> Array:
    return np.repeat(unit(area_vectors(corners.reshape(-1, 3, 3).astype(np.float64))), 3, axis=0)
