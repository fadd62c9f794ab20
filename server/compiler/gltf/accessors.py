"""Accessors of every layout as arrays, checked against the bytes that are really there."""

import numpy as np

from ....shared.records import Array
from .container import Container
from .document import DTYPES, INDEX_TYPES, Accessor, Damaged, pick

WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._floats: dict[int, Array] = {}

    def floats(self, index: int, *types: str, decoded: Array | None = None) -> Array:
        """Finite `f4[count, width]`, not to be changed. `decoded` stands in for the stored values, for Draco."""
        accessor = self._describe(index, types)
        if decoded is not None:
            return _to_floats(index, accessor, decoded)
        if index not in self._floats:
            self._floats[index] = _to_floats(index, accessor, self._stored(index, accessor))
        return self._floats[index]

    def indices(self, index: int) -> Array:
        accessor = self._describe(index, ("SCALAR",))
        if accessor.component_type not in INDEX_TYPES:
            raise Damaged(f"accessor {index} holds indices that are not unsigned integers")
        return self._stored(index, accessor).ravel().astype(np.uint32)

    def greatest(self, index: int) -> float:
        """A scalar accessor's largest value. Its data is read only if it states no `max`."""
        stated = self._describe(index, ("SCALAR",)).max
        return stated[0] if stated else float(self.floats(index, "SCALAR").max(initial=0))

    def _describe(self, index: int, types: tuple[str, ...]) -> Accessor:
        accessor = pick(self._container.document.accessors, index, "accessor")
        if accessor.type not in types:
            raise Damaged(f"accessor {index} is {accessor.type} where {' or '.join(types)} is needed")
        return accessor

    def _stored(self, index: int, accessor: Accessor) -> Array:
        shape, component = (accessor.count, WIDTHS[accessor.type]), accessor.component_type
        self._container.reserve(shape[0] * shape[1] * 4)
        if accessor.buffer_view is None:
            values = np.zeros(shape, DTYPES[component])
        else:
            values = self._rows(index, accessor.buffer_view, accessor.byte_offset, component, shape)
        if sparse := accessor.sparse:
            where, what = sparse.indices, sparse.values
            rows = self._rows(index, where.buffer_view, where.byte_offset, where.component_type, (sparse.count, 1))
            if rows.max() >= accessor.count:
                raise Damaged(f"sparse accessor {index} replaces an element that it lacks")
            values = values.copy()
            replacements = self._rows(index, what.buffer_view, what.byte_offset, component, (sparse.count, shape[1]))
            values[rows[:, 0]] = replacements
        return values

    def _rows(self, index: int, view: int, offset: int, component: int, shape: tuple[int, int]) -> Array:
        data = self._container.view(view)
        dtype = np.dtype(DTYPES[component])
        row = shape[1] * dtype.itemsize
        stride = self._container.document.buffer_views[view].byte_stride or row
        if stride < row or offset > len(data) or offset + (shape[0] - 1) * stride + row > len(data):
            raise Damaged(f"accessor {index} does not fit in buffer view {view}")
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))


def _to_floats(index: int, accessor: Accessor, values: Array) -> Array:
    if values.shape[1:] != (WIDTHS[accessor.type],):
        raise Damaged(f"the compressed data of accessor {index} is not {accessor.type}")
    floats = values.astype(np.float32)
    declared = np.dtype(DTYPES[accessor.component_type])
    if accessor.normalized and declared.kind != "f" and values.dtype.kind != "f":
        floats = np.maximum(floats / np.float32(np.iinfo(declared).max), -1)
    if not np.isfinite(floats).all():
        raise Damaged(f"accessor {index} holds a number that is not finite")
    return floats
