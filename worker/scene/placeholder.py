"""What stands in for a kind until it has loaded: a pale, rounded block of the same size, which needs no download."""

import numpy as np

from ...shared.content.material import Material
from ...shared.content.mesh import Mesh, Quantized
from ...shared.content.model import Model
from ...shared.records import Vec3

MATERIAL = Material(color=(0.62, 0.72, 0.86, 1.0), roughness=0.45, emissive=(0.1, 0.13, 0.18))
LEAST_SIDE = 0.05  # Of the longest, so that a flat thing has a block too.
ROUNDING = 0.2  # Of the shortest side.

# Along each axis of a face: which end of the block a vertex is at, and how far its normal leans that way.
_ENDS, _LEANS = np.array([-1, -1, -1, 1, 1, 1]), np.array([-1, -0.41, 0, 0, 0.41, 1])


def placeholder_of(bounds: tuple[Vec3, Vec3]) -> Model:
    low, high = np.array(bounds, "f8")
    half = np.maximum(high - low, LEAST_SIDE * (high - low).max()) / 2
    radius, side = 2 * ROUNDING * half.min(), len(_ENDS)
    u, v = np.indices((side, side)).reshape(2, -1)
    top = np.column_stack((u, v, np.full_like(u, side - 1)))
    bottom = np.column_stack((v, u, np.zeros_like(u)))
    steps = np.concatenate([np.roll(face, axis, 1) for face in (top, bottom) for axis in range(3)])
    normals = _LEANS[steps] / np.sqrt((_LEANS[steps] ** 2).sum(axis=1, keepdims=True))
    positions = (low + high) / 2 + _ENDS[steps] * (half - radius) + radius * normals
    corners = np.flatnonzero(np.tile((u < side - 1) & (v < side - 1), 6))
    triangles = (corners[:, None] + [0, side, side + 1, 0, side + 1, 1]).reshape(-1, 3).astype("u2")
    packed = np.column_stack((np.rint(127 * normals), np.zeros(len(normals)))).astype("i1")
    return Model.of(Mesh(Quantized.of(positions), packed, triangles), MATERIAL)
