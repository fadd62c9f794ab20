"""A unit is one immutable file: a packed record, deflated, and named by the SHA-256 of the bytes as they travel."""

import hashlib
import zlib
from typing import Annotated, TypeAlias, TypeVar

from msgspec import Meta

from ..records import Bytes, FormatError, Record, pack, unpack

MAX_UNIT_BYTES = 256 * 2**20

Digest: TypeAlias = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
UnitSize: TypeAlias = Annotated[int, Meta(ge=1, le=MAX_UNIT_BYTES)]
R = TypeVar("R", bound=Record)


class IntegrityError(FormatError):
    """Bytes are not the ones that their reference names."""


class UnitRef(Record, frozen=True):
    digest: Digest
    size: UnitSize
    expanded: UnitSize


def digest_of(data: Bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def seal(record: Record) -> tuple[UnitRef, bytes]:
    """Returns the unit that holds `record`, and its reference."""
    packed = pack(record)
    if len(packed) > MAX_UNIT_BYTES:
        raise FormatError(f"it takes {len(packed):,} bytes, and a unit holds at most {MAX_UNIT_BYTES:,}")
    data = zlib.compress(packed)
    return UnitRef(digest_of(data), len(data), len(packed)), data


def unseal(ref: UnitRef, data: Bytes, kind: type[R]) -> R:
    """Checks length and hash, then expands no further than declared, then checks the meaning."""
    if len(data) != ref.size or digest_of(data) != ref.digest:
        raise IntegrityError(f"unit {ref.digest[:12]} does not match its hash")
    inflater = zlib.decompressobj()
    try:
        packed = inflater.decompress(data, ref.expanded + 1)
    except zlib.error as error:
        raise FormatError(f"unit {ref.digest[:12]} cannot be expanded: {error}") from error
    if len(packed) != ref.expanded or not inflater.eof:
        raise FormatError(f"unit {ref.digest[:12]} does not expand to its declared size")
    return unpack(packed, kind)
