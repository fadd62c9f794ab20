"""A static file with its compressed forms, and the name that changes whenever its bytes do."""

import gzip
import hashlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import brotli

BEST_QUALITY = 11
QUICK_QUALITY = 9  # A twentieth of the time for a tenth more bytes: for what is compressed after every edit.


@dataclass(frozen=True, slots=True)
class StaticFile:
    body: bytes
    brotli: bytes
    gzip: bytes

    @classmethod
    def compress(cls, body: bytes, quality: int = QUICK_QUALITY) -> "StaticFile":
        return cls(body, brotli.compress(body, quality=quality, lgwin=24), gzip.compress(body, mtime=0))

    @classmethod
    def read(cls, path: Path) -> "StaticFile":
        return cls(*(Path(f"{path}{suffix}").read_bytes() for suffix in ("", ".br", ".gz")))

    def write(self, path: Path) -> None:
        """Writes `path`, `path.br` and `path.gz`, which is how web servers expect precompressed files."""
        path.parent.mkdir(parents=True, exist_ok=True)
        for suffix, data in (("", self.body), (".br", self.brotli), (".gz", self.gzip)):
            Path(f"{path}{suffix}").write_bytes(data)


def hashed_name(name: str, body: bytes) -> str:
    path = PurePosixPath(name)
    return f"{path.stem}-{hashlib.sha256(body).hexdigest()[:16]}{path.suffix}"
