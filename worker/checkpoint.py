"""What a worker leaves with the page, for the one that may replace it.

The room keeps the player's position, so a checkpoint that is refused costs only time and F2's counts.
"""

from functools import lru_cache

from ..shared.content.units import Digest, digest_of
from ..shared.records import FormatError, Record, pack, unpack
from ..shared.room_codes import RoomNumber

SEAL_BYTES = 16


class State(Record, frozen=True):
    manifest: Digest  # It pins the revision that the next worker starts from.
    room: RoomNumber | None = None
    place: str = ""
    ghost: bool = False
    corrections: int = 0
    reconnections: int = 0
    travels: int = 0
    refused_checkpoints: int = 0


@lru_cache(maxsize=1)  # It seldom changes.
def write_checkpoint(state: State) -> bytes:
    data = pack(state)
    return _seal_of(data) + data


def read_checkpoint(checkpoint: bytes) -> State:
    """Raises FormatError unless it is whole."""
    seal, data = checkpoint[:SEAL_BYTES], checkpoint[SEAL_BYTES:]
    if seal != _seal_of(data):
        raise FormatError("the checkpoint is damaged")
    return unpack(data, State)


def _seal_of(data: bytes) -> bytes:
    return bytes.fromhex(digest_of(data))[:SEAL_BYTES]
