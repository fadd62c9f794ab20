"""Folders that are built once, named by their inputs. A reader sees a whole folder or none, whoever else builds."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

PREBUILT = Path(__file__).parent / "prebuilt"  # A wheel brings its folders here.
MAX_FOLDERS_OF_A_KIND = 64


class BuildError(Exception):
    """The browser bundle cannot be built. The message gives the cause and the remedy."""


def key_of(inputs: Mapping[str, bytes]) -> str:
    listing = "".join(f"{name}\0{hashlib.sha256(inputs[name]).hexdigest()}" for name in sorted(inputs))
    return hashlib.sha256(listing.encode()).hexdigest()[:20]


def cached(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """Returns the folder for `key`; if there is none yet, `build` fills an empty one."""
    if (shipped := PREBUILT / kind / key).is_dir():
        return shipped
    store = _store(kind)
    store.mkdir(parents=True, exist_ok=True)
    folder = store / key
    with FileLock(store / f"{key}.lock"):
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=store.parent) as scratch:
                draft = Path(scratch, key)
                draft.mkdir()
                build(draft)
                draft.rename(folder)
            _evict(store)
        os.utime(folder)
    return folder


def newest(kind: str) -> Path | None:
    """The folder that was built or used last."""
    return max(filter(Path.is_dir, _store(kind).iterdir()), key=lambda folder: folder.stat().st_mtime, default=None)


def _store(kind: str) -> Path:
    return Path(os.environ.get("WAYFARE_CACHE") or user_cache_path("wayfare")) / "web" / kind


def _evict(store: Path) -> None:
    with FileLock(store.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=store.parent) as bin_:
        newest_first = sorted(filter(Path.is_dir, store.iterdir()), key=lambda folder: -folder.stat().st_mtime)
        for folder in newest_first[MAX_FOLDERS_OF_A_KIND:]:
            shutil.move(folder, bin_)
            folder.with_suffix(".lock").unlink(missing_ok=True)
