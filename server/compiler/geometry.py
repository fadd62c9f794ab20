"""Triangles on their way into and out of a model."""

from collections.abc import Iterator

import numpy as np

from ...shared.content.model import Geometry, Material, Model
from ...shared.records import Array
from .affine import mirrors, unit


def area_vectors(corners: Array) -> Array:
    """For `[triangles, 3 corners, 3]`: each one's normal, as long as twice its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def drop_unused(triangles: Array, vertex_count: int) -> tuple[Array, Array]:
    """The vertices that `triangles` use, and the triangles renumbered to count only those."""
    used = np.zeros(vertex_count, np.bool_)
    used[triangles] = True
    return np.flatnonzero(used), (np.cumsum(used) - 1)[triangles].astype(np.uint32)


def make_geometry(
    positions: Array,
    triangles: Array,
    material: Material,
    normals: Array | None = None,
    uvs: Array | None = None,
    colors: Array | None = None,
) -> Geometry:
    """Keeps only the vertices that are used. Without `normals` the triangles are shaded flat."""
    if normals is None:
        kept = triangles.ravel()
        normals = np.repeat(area_vectors(positions[triangles].astype(np.float64)), 3, axis=0)
        triangles = np.arange(len(kept), dtype=np.uint32).reshape(-1, 3)
    else:
        kept, triangles = drop_unused(triangles, len(positions))
        normals = normals[kept]
    packed = np.zeros((len(kept), 4), np.int8)
    packed[:, :3] = np.rint(unit(normals) * 127)
    packed[~packed.any(axis=1), 1] = 127  # A zero normal would be NaN in a shader.
    return Geometry(
        positions[kept].astype(np.float32),
        packed,
        triangles,
        material,
        None if uvs is None else uvs[kept].astype(np.float32),
        None if colors is None else colors[kept],
    )


def place_copies(vertices: Array, triangles: Array, matrices: Array) -> tuple[Array, Array]:
    """One mesh that holds a copy for each matrix. Mirrored copies are rewound, so they still face outwards."""
    moved = vertices @ matrices[:, :, :3].transpose(0, 2, 1).astype(np.float64) + matrices[:, None, :, 3]
    wound = np.where(mirrors(matrices)[:, None, None], triangles[:, ::-1], triangles)
    return moved.reshape(-1, 3), (wound + np.arange(len(matrices))[:, None, None] * len(vertices)).reshape(-1, 3)


def join_meshes(meshes: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """One mesh from several, each given as vertices and triangles."""
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes[:-1])])
    shifted = [triangles + start for (_, triangles), start in zip(meshes, starts, strict=True)]
    return np.concatenate([vertices for vertices, _ in meshes]), np.concatenate(shifted)


def groups(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct key, with the rows that hold it."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts)[1:], strict=True)


def flatten(model: Model) -> tuple[Array, Array]:
    """Every part at rest as one mesh, in the model's space. The model must have a part."""
    meshes = []
    for index, rows in groups(model.parts[:, 1]):
        geometry = model.geometries[index]
        meshes.append(place_copies(geometry.positions, geometry.triangles, model.rest[model.parts[rows, 0]]))
    return join_meshes(meshes)


def bounds_of(points: Array) -> Array:
    """`[lowest, highest]` on each axis."""
    axes = np.ascontiguousarray(points.reshape(-1, 3).T)
    return np.array([axes.min(axis=1), axes.max(axis=1)], np.float64)
