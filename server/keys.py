"""Secrets that a server keeps in its data folder, where only their owner can read them."""

import secrets
from contextlib import suppress
from pathlib import Path

from .atomic_files import draft_in, drafted
from .errors import UserError

KEY_BYTES = 24


def keep_key(path: Path) -> str:
    """Returns the key in this file, after making one if there is none."""
    try:
        text = path.read_text("utf-8") if path.exists() else None
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"{path}: the key cannot be read ({error}). Delete the file, to have a new one.") from error
    if text and (key := text.strip()):
        return key
    # Of servers that start together, the first makes it, and the others read that one.
    write_secret(path, secrets.token_urlsafe(KEY_BYTES).encode(), replace=text is not None)
    return path.read_text("utf-8").strip()


def write_secret(path: Path, data: bytes, *, replace: bool = True) -> None:
    """The file appears whole, and is at no time readable by others."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with drafted(draft_in(path.parent), data, mode=0o600) as draft:
            if not replace:
                with suppress(OSError):  # It is there by now, or this file system has no links.
                    path.hardlink_to(draft)
            if replace or not path.exists():
                draft.replace(path)
    except OSError as error:
        raise UserError(f"{path}: it cannot be written ({error.strerror}). Name another folder with --data.") from error
