"""Small units lie end to end in packs, so that a release is few files and neighbours come in one ranged request.

A pack is named by its own SHA-256, as a unit is. Nothing trusts it: a unit that is cut from one is checked as usual.
"""

from typing import Annotated

from msgspec import Meta

from ..records import Array, FormatError, Record, require_array
from .units import Digest

KEY_BYTES = 8
MAX_PACK_BYTES = 4 * 2**20  # A host that ignores Range sends this much for one unit.


class Pack(Record):
    """Where in one pack the units are that the record holding this needs. It may leave the pack's others out."""

    digest: Digest
    size: Annotated[int, Meta(ge=1, le=MAX_PACK_BYTES)]
    keys: Array  # u1[units, KEY_BYTES]: the start of each one's digest
    offsets: Array  # u4[units]

    def __post_init__(self) -> None:
        require_array("a pack's keys", self.keys, "u1", None, KEY_BYTES)
        require_array("a pack's offsets", self.offsets, "u4", len(self.keys))
        if self.offsets.size and int(self.offsets.max()) >= self.size:
            raise FormatError("a unit starts past the end of its pack")


def key_of(digest: str) -> bytes:
    return bytes.fromhex(digest[: 2 * KEY_BYTES])
