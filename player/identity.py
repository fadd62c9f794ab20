"""A guest is a random credential that this browser keeps, and sends to the room alone.

Each open tab is a player of its own, so that one person can try a game with two. A tab holds a numbered seat by a
lock; a reload takes its seat back, and a new tab takes the first that is free.
"""

import os
from collections.abc import Awaitable, Callable, Iterable

from ..shared.wire.messages import CREDENTIAL_BYTES
from ..shared.wire.social import MAX_NAME
from .storage import Storage

NAME_KEY = "wayfare name"
MAX_SEATS = 16
BROWSER_BYTES = CREDENTIAL_BYTES // 2
RELOAD_S = 1.0  # For the page that is being replaced to let go of its seat.


async def claim_credential(
    rooms_url: str, device: Storage, tab: Storage, hold_lock: Callable[[str, float], Awaitable[bool]]
) -> bytes:
    """Credentials are kept apart by `rooms_url`, so that no server is ever shown one that works on another."""
    world = f"wayfare {rooms_url}"
    seats = [f"{world} {number}" for number in range(MAX_SEATS)]
    last = tab.get(world)
    choices = [(last, RELOAD_S)] * (last in seats) + [(seat, 0.0) for seat in seats]
    for seat, wait_s in choices:
        if await hold_lock(seat, wait_s):
            tab.put(world, seat)
            credential = _parsed(device.get(seat)) or _new_credential(map(device.get, seats))
            device.put(seat, credential.hex())
            return credential
    return _new_credential(map(device.get, seats))


def chosen_name(device: Storage) -> str:
    """Empty until the player has chosen one, which then serves for every world of this site."""
    return device.get(NAME_KEY)[:MAX_NAME]


def _new_credential(others: Iterable[str]) -> bytes:
    """Those of one browser begin alike, so that a ban holds for its other tabs too."""
    fresh = os.urandom(CREDENTIAL_BYTES)
    return next(filter(None, map(_parsed, others)), fresh)[:BROWSER_BYTES] + fresh[BROWSER_BYTES:]


def _parsed(text: str) -> bytes | None:
    try:
        credential = bytes.fromhex(text)
    except ValueError:
        return None
    return credential if len(credential) == CREDENTIAL_BYTES else None
