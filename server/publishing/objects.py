"""What a store is made of: bytes by key, in a folder, a bucket or behind an origin.

Every key is in one of two folders that have Wayfare's name, so other data can lie beside them. A key that is named by
its content vouches for it, and so does the checksum that starts a `sealed` object.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from ...shared.content.units import MAX_UNIT_BYTES, digest_of

UNITS = "wayfare-served/units/"
STATIC = "wayfare-served/static/"
BLOBS = "wayfare-private/blobs/"
RELEASES = "wayfare-private/releases/"
HEADS = "wayfare-private/heads/"
HOLDS = "wayfare-private/holds/"

MAX_OBJECT_BYTES = MAX_UNIT_BYTES
CHECKSUM_BYTES = 32

_PART = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}"
NAMES = {
    UNITS: re.compile(r"[0-9a-f]{64}"),
    STATIC: re.compile(rf"(?:{_PART}/){{0,3}}{_PART}"),
    BLOBS: re.compile(r"[0-9a-f]{64}"),
    RELEASES: re.compile(r"[0-9a-f]{16}"),
    HEADS: re.compile(r"[A-Za-z0-9_-]{1,64}\.json"),
    HOLDS: re.compile(r"[a-z]{1,16}-[0-9a-f]{16}"),
}


class Listed(Struct, frozen=True):
    key: str
    size: int
    modified: float  # Unix seconds, by the store's own clock.
    tag: str  # It changes when the bytes do.


class Objects(Protocol):
    """A write is whole or absent, and is seen by every later read and listing. Each method may raise StoreError."""

    name: str  # For messages. It holds no secret.
    engine: str | None = None  # Of the node that it is reached through, if any, once that has answered.

    async def read(self, key: str) -> bytes | None: ...

    async def write(self, key: str, data: bytes) -> None: ...

    async def swap(self, key: str, expected: str | None, data: bytes) -> bool:
        """Writes only over bytes that have the `expected` SHA-256, or with None only where there are none."""

    async def listing(self, folder: str) -> list[Listed]:
        """Passes over whatever does not have a key of ours."""

    async def missing(self, keys: Sequence[str]) -> list[str]: ...

    async def delete(self, keys: Sequence[str]) -> None: ...


def folder_of(key: str) -> str | None:
    """None unless this is a key that a store may have."""
    return next((each for each, name in NAMES.items() if key.startswith(each) and name.fullmatch(key, len(each))), None)


def sealed(key: str, data: bytes) -> bytes:
    return _checksum(key, data) + data


def is_intact(key: str, data: bytes) -> bool:
    """Heads and holds change, and nothing but their format vouches for them."""
    if key.startswith((UNITS, BLOBS)):
        return key.endswith(digest_of(data))
    if key.startswith((STATIC, RELEASES)):
        return data[:CHECKSUM_BYTES] == _checksum(key, memoryview(data)[CHECKSUM_BYTES:])
    return True


def _checksum(key: str, data: bytes | memoryview) -> bytes:
    checksum = hashlib.sha256(f"{key}\0".encode())
    checksum.update(data)
    return checksum.digest()
