"""The engine's version. A room and a player that have the same one predict alike and read each other's messages."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

SHARED = Path(__file__).parents[1] / "shared"


@cache
def engine_version() -> str:
    """The package's version and a digest of `shared`, as in `0.1.0+3f9c2a71b0`. It is the same on every system."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(SHARED).as_posix() for path in SHARED.rglob("[!.]*.py")):
        digest.update(f"{name}\0{(SHARED / name).read_text('utf-8')}\0".encode())
    return f"{version('wayfare')}+{digest.hexdigest()[:10]}"
