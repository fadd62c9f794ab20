"""The one binary container: a typed record as a msgpack header, followed by its little-endian arrays.

    u32 header length | header | arrays, each starting at a multiple of 8 bytes

In the header an array is `[dtype, shape, offset]`. Decoding checks every field against the record's type and gives
views of the bytes, so an array reaches numpy and the GPU without being parsed or copied.
"""

import math
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import msgpack
import msgspec
import numpy as np

Array: TypeAlias = np.ndarray  # Unparameterized, because msgspec hands only plain classes to its hooks.
Bytes: TypeAlias = bytes | bytearray | memoryview
Vec3: TypeAlias = tuple[float, float, float]
T = TypeVar("T")

ALIGNMENT = 8
_DTYPES = {name: np.dtype(f"<{name}") for name in ("u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8")}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


class FormatError(ValueError):
    """Bytes are not the record that they should be."""


if TYPE_CHECKING:  # Type checkers allow both frozen and mutable subclasses only directly under Struct.
    Record: TypeAlias = msgspec.Struct
else:

    class Record(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
        """Base of everything that is packed. A subclass checks what types cannot say in `__post_init__`."""


def require_array(name: str, array: Array, dtype: str, *shape: int | None) -> None:
    """Raises unless `array` has this dtype and shape (None is any length) and only finite numbers."""
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape, strict=True))
    if array.dtype != _DTYPES[dtype] or not fits:
        raise FormatError(f"{name} must be {dtype} of shape {shape}, not {array.dtype} of shape {array.shape}")
    if dtype[0] == "f" and not np.isfinite(array).all():
        raise FormatError(f"{name} holds a number that is not finite")


def require_indices(name: str, indices: Array, count: int) -> None:
    """Raises unless every one of these unsigned `indices` is below `count`."""
    if indices.size and int(indices.max()) >= count:
        raise FormatError(f"{name} refers to item {int(indices.max())} of only {count}")


def pack(record: Record) -> bytes:
    """Returns the record's bytes. Equal records give equal bytes."""
    chunks: list[Any] = []
    size = 0

    def describe(array: Array) -> tuple[str, tuple[int, ...], int]:
        nonlocal size
        padding = -size % ALIGNMENT
        chunks.extend((bytes(padding), np.ascontiguousarray(array)))
        offset = size + padding
        size = offset + array.nbytes
        return _DTYPE_NAMES[array.dtype], array.shape, offset

    header = msgpack.packb(msgspec.to_builtins(record, builtin_types=(bytes,), enc_hook=describe))
    padding = -(4 + len(header)) % ALIGNMENT if chunks else 0
    return b"".join((len(header).to_bytes(4, "little"), header, bytes(padding), *chunks))


def unpack(data: Bytes, kind: type[T]) -> T:
    """Returns the record of type `kind` in `data`, or raises FormatError. Its arrays are views of `data`."""
    header_end = 4 + int.from_bytes(data[:4], "little")
    arrays_start = header_end + -header_end % ALIGNMENT

    def view(_: type, description: Any) -> Array:
        dtype, shape, offset = description
        if min(offset, 0, *shape) < 0 or dtype not in _DTYPES:
            raise FormatError(f"{description} does not describe an array")
        return np.frombuffer(data, _DTYPES[dtype], math.prod(shape), arrays_start + offset).reshape(shape)

    try:
        header = msgpack.unpackb(data[4:header_end], strict_map_key=False)
        if isinstance(kind, type):
            return msgspec.convert(header, kind, builtin_types=(bytes,), dec_hook=view)
        record: T = msgspec.convert((header,), _holder(kind), builtin_types=(bytes,), dec_hook=view).record
        return record
    except (ValueError, TypeError, OverflowError, msgspec.ValidationError) as error:
        raise FormatError(str(error) or "the header is not msgpack") from error


@cache
def _holder(union: Any) -> Any:
    """msgspec studies a bare union anew for each message, and a struct's field only once."""
    return msgspec.defstruct("Holder", [("record", union)], array_like=True)
