"""A mesh as the vertex shader reads it: up to three streams of vertices, indices, and the morphs of each vertex."""

from typing import Any

import numpy as np

from ...shared.content.mesh import Mesh
from ...shared.records import Array

VERTEX = np.dtype([("position", "<f4", 3), ("normal", "i1", 4), ("uv", "<f4", 2), ("color", "u1", 4)])
EXTRA = np.dtype([("tangent", "i1", 4), ("uv", "<f4", 2)])
DEFORM = np.dtype([("joints", "<u2", 4), ("weights", "u1", 4), ("morphs", "<u4", 2)])
MORPH = np.dtype([("position", "<f4", 3), ("target", "<u4"), ("normal", "<f4", 3), ("", "<u4")])
LIST_SLOT = 1

# Location, offset and format, as `Vertex` of shaders/vertex.wgsl has them.
_VERTEX = ((0, 0, "float32x3"), (1, 12, "snorm8x4"), (2, 16, "float32x2"), (3, 24, "unorm8x4"))
_EXTRA = ((5, 0, "snorm8x4"), (6, 4, "float32x2"))
_DEFORM = ((7, 0, "uint16x4"), (8, 8, "unorm8x4"), (9, 12, "uint32x2"))


def vertex_layout(extras: bool, deformed: bool) -> list[dict[str, Any]]:
    """Overrides cannot remove a shader's inputs, so those of a missing stream are fed from the first one."""

    def stream(stride: int, *attributes: tuple[int, int, str]) -> dict[str, Any]:
        names = ("shaderLocation", "offset", "format")
        return {"arrayStride": stride, "attributes": [dict(zip(names, each, strict=True)) for each in attributes]}

    return [
        stream(VERTEX.itemsize, *_VERTEX, *_EXTRA * (not extras), *_DEFORM * (not deformed)),
        # A draw reads where its list is from its own indirect record. `firstInstance` would need an optional feature.
        stream(0, (4, 0, "sint32x2")) | {"stepMode": "instance"},
        *[stream(EXTRA.itemsize, *_EXTRA)] * extras,
        *[stream(DEFORM.itemsize, *_DEFORM)] * deformed,
    ]


def _filled(dtype: np.dtype[np.void], count: int, **fields: Array | int | None) -> Array:
    records = np.zeros(count, dtype)
    for name, values in fields.items():
        if values is not None:
            records[name] = values
    return records


def streams_of(mesh: Mesh, extras: bool, first_morph: int) -> list[Array]:
    """In the order of `vertex_layout`, but for the list."""
    count = len(mesh.normals)
    uvs, second_uvs = (None if grid is None else grid.decode() for grid in (mesh.uvs, mesh.second_uvs))
    colors = 255 if mesh.colors is None else mesh.colors
    streams = [_filled(VERTEX, count, position=mesh.positions.decode(), normal=mesh.normals, uv=uvs, color=colors)]
    if extras:
        streams.append(_filled(EXTRA, count, tangent=mesh.tangents, uv=second_uvs))
    if mesh.deforms:
        runs = None
        if mesh.morphs:
            counts = mesh.morphs.moved().sum(axis=0)
            ends = first_morph + np.cumsum(counts)
            runs = np.stack([ends - counts, ends], axis=1)
        streams.append(_filled(DEFORM, count, joints=mesh.joints, weights=mesh.weights, morphs=runs))
    return streams


def morphs_of(mesh: Mesh) -> Array:
    """Vertex by vertex, and only where a target changes something."""
    if not (morphs := mesh.morphs):
        return np.zeros(0, MORPH)
    vertices, targets = np.nonzero(morphs.moved().T)
    normals = None if morphs.normals is None else morphs.normals[targets, vertices]
    return _filled(MORPH, len(targets), position=morphs.positions[targets, vertices], target=targets, normal=normals)


def indices_of(mesh: Mesh) -> Array:
    """The triangles, then the same wound backwards, so that mirror images need no other pipeline."""
    return np.concatenate([mesh.indices, mesh.indices[:, ::-1]]).ravel()
