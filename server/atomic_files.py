"""Writes a file beside its final place, so that one rename makes it appear whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT_SUFFIX = ".draft"


def draft_in(folder: Path) -> Path:
    """A hidden name that nobody else will choose."""
    return folder / f".{secrets.token_hex(16)}{DRAFT_SUFFIX}"


@contextmanager
def drafted(draft: Path, data: bytes, *, mode: int = 0o666, sync: bool = True) -> Iterator[Path]:
    """Writes it, for the block to rename, and otherwise deletes it. Without `sync`, a power cut may damage it."""
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)
