"""Quantized vertices, and the triangles, lines or points that join them."""

import math
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

from ..records import Array, FormatError, Record, require_array, require_indices

MAX_MORPH_TARGETS = 256
MAX_VALUE = 1e30
# What the renderer keeps for each vertex, for each that has more than one set of directions or UVs, for each that is
# skinned or morphed, for each target that moves one, and for each index, which mirror images need a second copy of.
VERTEX_BYTES, EXTRA_BYTES, DEFORM_BYTES, MORPH_BYTES, INDEX_BYTES = 28, 12, 20, 32, 8


def _require_whole(name: str, array: Array, *shape: int | None) -> None:
    require_array(name, array, "u4" if array.itemsize == 4 else "u2", *shape)


class Quantized(Record):
    """Points on a grid: `origin + step * steps`."""

    steps: Array  # u2 or u4[points, axes]
    origin: tuple[Annotated[float, Meta(ge=-MAX_VALUE, le=MAX_VALUE)], ...]
    step: Annotated[float, Meta(gt=0, le=MAX_VALUE / 2**16)]

    def __post_init__(self) -> None:
        _require_whole("quantized points", self.steps, None, len(self.origin))

    @classmethod
    def of(cls, points: Array, max_step: float = math.inf) -> Self:
        """Takes 16 bits for each number, or 32 where that would make a step longer than `max_step`.

        The step is a power of two and the grid passes through zero, so round numbers stay exact and kit pieces meet.
        """
        axes = np.ascontiguousarray(points.T, np.float64)
        low = axes.min(axis=1)
        extent = float((axes.max(axis=1) - low).max()) or float(np.abs(low).max()) or 1.0
        wanted = max(min(extent / (2**16 - 2), max_step / 2), extent / 2**31)
        step = 2.0 ** math.ceil(math.log2(wanted))
        origin = np.rint(low / step)
        steps = np.rint(axes.T / step) - origin
        return cls(steps.astype("u2" if steps.max() < 2**16 else "u4", "C"), tuple((origin * step).tolist()), step)

    def decode(self) -> Array:
        """`f4[points, axes]`."""
        return np.asarray(self.steps * self.step + np.array(self.origin), np.float32)


class Morphs(Record):
    """What each target adds to each vertex, at a weight of 1."""

    positions: Array  # f4[targets, vertices, 3]
    normals: Array | None = None  # f4[targets, vertices, 3]

    def __post_init__(self) -> None:
        require_array("morphed positions", self.positions, "f4", None, None, 3)
        if self.normals is not None:
            require_array("morphed normals", self.normals, "f4", *self.positions.shape)
        if not 1 <= len(self.positions) <= MAX_MORPH_TARGETS:
            raise FormatError(f"a mesh has {len(self.positions)} morph targets, and may have 1 to {MAX_MORPH_TARGETS}")

    def moved(self) -> Array:
        """`bool[targets, vertices]`: whether the target changes the vertex."""
        changes = self.positions != 0 if self.normals is None else (self.positions != 0) | (self.normals != 0)
        return np.asarray(changes.any(axis=2))


class Mesh(Record):
    """In the space of the nodes that show it. Lines and points are a pixel wide and unlit, and cast no shadow."""

    positions: Quantized  # [vertices, 3]
    normals: Array  # i1[vertices, 4]: signed-normalized and never zero, the fourth unused
    indices: Array  # u2 or u4[n, 3] for counter-clockwise triangles, [n, 2] for lines, [n, 1] for points
    uvs: Quantized | None = None  # [vertices, 2]
    colors: Array | None = None  # u1[vertices, 4]: sRGB with linear alpha
    second_uvs: Quantized | None = None
    tangents: Array | None = None  # i1[vertices, 4], as glTF's. Without them a normal map follows its UVs.
    joints: Array | None = None  # u2[vertices, 4]: into the skin of the node that shows it
    weights: Array | None = None  # u1[vertices, 4]: of those joints; they count as shares of their sum
    morphs: Morphs | None = None
    error: Annotated[float, Meta(ge=0, le=MAX_VALUE)] = 0.0  # How far it strays from full detail, in its own units.

    def __post_init__(self) -> None:
        count = len(self.positions.steps)
        for name, points, axes in (("positions", self.positions, 3), ("uvs", self.uvs, 2), ("uvs", self.second_uvs, 2)):
            if points is not None:
                _require_whole(name, points.steps, count, axes)
        for name, dtype in {"normals": "i1", "colors": "u1", "tangents": "i1", "joints": "u2", "weights": "u1"}.items():
            if (array := getattr(self, name)) is not None:
                require_array(name, array, dtype, count, 4)
        _require_whole("indices", self.indices, None, None)
        require_indices("a mesh's index", self.indices, count)
        if not len(self.indices) or not 1 <= self.corners <= 3:
            raise FormatError("a mesh needs a triangle, a line or a point")
        if (self.joints is None) != (self.weights is None):
            raise FormatError("joints and their weights come together")
        if self.morphs is not None and self.morphs.positions.shape[1] != count:
            raise FormatError("a morph target needs a row for every vertex")

    @property
    def corners(self) -> int:
        """3 for triangles, 2 for lines and 1 for points."""
        return int(self.indices.shape[1])

    @property
    def has_extras(self) -> bool:
        return self.tangents is not None or self.second_uvs is not None

    @property
    def deforms(self) -> bool:
        return self.joints is not None or self.morphs is not None

    @property
    def gpu_bytes(self) -> int:
        vertex = VERTEX_BYTES + EXTRA_BYTES * self.has_extras + DEFORM_BYTES * self.deforms
        morphed = int(np.count_nonzero(self.morphs.moved())) if self.morphs else 0
        return vertex * len(self.normals) + INDEX_BYTES * self.indices.size + MORPH_BYTES * morphed
