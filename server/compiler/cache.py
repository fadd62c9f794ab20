"""A cache on disk of what earlier builds made. An entry that is lost, or fails its checksum, is a miss."""

import hashlib

from ..cache_folder import CacheFolder

MAX_CACHE_BYTES = 4 * 2**30
CHECKSUM_BYTES = 32


class Cache:
    def __init__(self, folder: CacheFolder | None = None) -> None:
        self._folder = folder or CacheFolder("worlds", MAX_CACHE_BYTES)

    def get(self, key: str) -> bytes | None:
        stored = self._folder.read(key)
        data = stored[CHECKSUM_BYTES:]
        return data if stored[:CHECKSUM_BYTES] == _checksum(key, data) else None

    def put(self, key: str, data: bytes) -> None:
        self._folder.write(key, _checksum(key, data) + data)


def _checksum(key: str, data: bytes) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(data)
    return checksum.digest()
