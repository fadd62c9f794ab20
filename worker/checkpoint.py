"""What a worker leaves with the page, for the one that may replace it.

The room keeps the player's position, so a checkpoint that is refused costs only time and F2's counts.
"""

from functools import lru_cache

from ..shared.content.units import Digest, digest_of
from ..shared.records import FormatError, Record, pack, unpack
from ..shared.room_codes import RoomNumber

CHECKSUM_BYTES = 16


class WorkerState(Record, frozen=True):
    manifest: Digest  # It pins the revision that the next worker starts from.
    room: RoomNumber | None = None
    place: str = ""
    ghost: bool = False
    corrections: int = 0
    reconnections: int = 0
    travels: int = 0
    refused_checkpoints: int = 0


@lru_cache(maxsize=1)  # It seldom changes.
def write_checkpoint(state: WorkerState) -> bytes:
    data = pack(state)
    return _checksum_of(data) + data


def read_checkpoint(checkpoint: bytes) -> WorkerState:
    """Raises FormatError unless it is whole."""
    checksum, data = checkpoint[:CHECKSUM_BYTES], checkpoint[CHECKSUM_BYTES:]
    if checksum != _checksum_of(data):
        raise FormatError("the checkpoint is damaged")
    return unpack(data, WorkerState)


def _checksum_of(data: bytes) -> bytes:
    return bytes.fromhex(digest_of(data))[:CHECKSUM_BYTES]
