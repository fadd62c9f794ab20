"""The flat arrays that kernels index: memoryviews when interpreted, ndarrays when compiled.

No index may be negative: compiled code does not count from the end. `test_kernel_indices.py` holds every kernel to it.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from ..records import Array

# No static type covers a list, a memoryview and an ndarray, so these only tell the reader what is inside.
Floats: TypeAlias = Any
Ints: TypeAlias = Any
Flatten: TypeAlias = Callable[[Array], Any]


def interpreted(array: Array) -> Any:
    """A view whose items are plain Python numbers: several times faster than numpy's scalars, and always float64."""
    return array.reshape(-1).data
