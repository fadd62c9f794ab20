"""Draco meshes. The sizes that one declares can be read before the decoder allocates them."""

import io
from typing import Any

import DracoPy  # type: ignore[import-not-found]
import numpy as np

from ....shared.records import Array

HAS_METADATA = 0x8000
SEQUENTIAL = 0
SIGNED_TYPES = (1, 3)  # DT_INT8 and DT_INT16
MAX_METADATA_ITEMS = 10_000


def declared_size(data: bytes) -> int:
    """The larger of its counts of faces and of points. Raises ValueError."""
    stream = io.BytesIO(data)
    if stream.read(5) != b"DRACO":
        raise ValueError("it does not start as Draco does")
    major, minor, _kind, method, low_flags, high_flags = stream.read(6)
    if (major, minor) < (2, 2):
        raise ValueError(f"it is version {major}.{minor}, and glTF asks for 2.2")
    if (high_flags << 8 | low_flags) & HAS_METADATA:
        _skip_metadata(stream)
    if method != SEQUENTIAL:
        stream.read(1)  # The kind of traversal.
    return max(_varint(stream), _varint(stream))


def decode_draco(data: bytes, unique_ids: dict[str, int]) -> tuple[Array, dict[str, Array]]:
    """Its triangles, and these attributes by name. Raises ValueError."""
    try:
        mesh = DracoPy.decode(data)
        attributes = {name: _values(mesh.get_attribute_by_unique_id(n)) for name, n in unique_ids.items()}
        return np.asarray(mesh.faces, np.uint32).reshape(-1, 3), attributes
    except Exception as error:  # DracoPy's errors share no narrower base.
        raise ValueError(error) from error


def _values(attribute: dict[str, Any]) -> Array:
    """DracoPy gives signed integers as floats, and normalizes them only if Draco's own flag says to.

    In glTF the accessor says, so those that were left whole become integers again.
    """
    values = np.asarray(attribute["data"])
    is_whole = attribute["data_type"] in SIGNED_TYPES and np.abs(values).max(initial=0) >= 2
    return values.astype(np.int16) if is_whole else values


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 35, 7):
        if not (byte := stream.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise ValueError("its header is damaged")


def _skip_metadata(stream: io.BytesIO) -> None:
    """There is a tree of named values for each of some attributes, and one for the whole mesh."""
    attributes = _varint(stream)
    pending = items = 0
    while pending or attributes >= 0:
        if pending:
            pending -= 1
            stream.read(sum(stream.read(1)))  # A branch's name.
        elif (attributes := attributes - 1) >= 0:
            _varint(stream)  # The attribute's id.
        entries = _varint(stream)
        if (items := items + entries + 1) > MAX_METADATA_ITEMS:
            raise ValueError(f"it has over {MAX_METADATA_ITEMS:,} items of metadata")
        for _ in range(entries):
            stream.read(sum(stream.read(1)))
            stream.read(_varint(stream))
        pending += _varint(stream)
