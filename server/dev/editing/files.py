"""The one file that edits write. It is replaced whole or not at all, and only while it is what the edit began from."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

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
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        try:
            with open(descriptor, "wb") as draft:  # noqa: PTH123 (a descriptor is no path)
                draft.write(after)
                draft.flush()
                os.fsync(descriptor)
            shutil.copymode(target, name)
            with suppress(AttributeError, PermissionError):  # Root, in a container, must not take the file over.
                os.chown(name, target.stat().st_uid, target.stat().st_gid)
            if read_file(target) != before:
                raise UserError(f"{path} was saved while the edit was checked, and is kept as saved. Try again.")
            Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"{path} cannot be written ({error.strerror}). Check its folder's permissions.") from error
