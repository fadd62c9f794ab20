"""The one file that edits write. It is replaced whole or not at all, and only while it is what the edit began from."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from ...atomic_files import draft_in, drafted
from ...compiler.description.world_file import MAX_WORLD_FILE_BYTES
from ...compiler.folder import Folder
from ...compiler.mistakes import blame
from ...errors import UserError


def read_file(path: Path) -> bytes:
    with blame(path):
        return Folder(path.resolve().parent).read(path.resolve().name, MAX_WORLD_FILE_BYTES)


def replace_file(path: Path, before: bytes, after: bytes) -> None:
    """A link stays a link, and the file keeps its permissions."""
    target = path.resolve()
    if len(after) > MAX_WORLD_FILE_BYTES:
        raise UserError(f"{path} would have over {MAX_WORLD_FILE_BYTES:,} bytes. Generate its objects from Python.")
    try:
        if not target.stat().st_mode & 0o222 or not os.access(target, os.W_OK):
            raise UserError(f"{path} is read-only. Allow writing to it.")
        with drafted(draft_in(target.parent), after, mode=0o600) as draft:
            shutil.copymode(target, draft)
            with suppress(AttributeError, PermissionError):  # Root, in a container, must not take the file over.
                os.chown(draft, target.stat().st_uid, target.stat().st_gid)
            if read_file(target) != before:
                raise UserError(f"{path} was saved while the edit was checked, and is kept as saved. Try again.")
            draft.replace(target)
    except OSError as error:
        raise UserError(f"{path} cannot be written ({error.strerror}). Check its folder's permissions.") from error
