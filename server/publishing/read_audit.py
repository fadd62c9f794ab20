"""Finds the files that a creator's own Python opens while a world is built, which the compiler cannot know of."""

import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

_LIBRARIES = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib", "purelib", "platlib"))
_watches: list[tuple[str, set[Path]]] = []


@contextmanager
def noting_reads(folder: Path) -> Iterator[set[Path]]:
    """Gives the absolute paths that code in `folder` reads. What a library reads of its own files is left out."""
    _install()
    _watches.append((os.path.realpath(folder) + os.sep, found := set[Path]()))
    try:
        yield found
    finally:
        _watches.pop()


@cache
def _install() -> None:
    sys.addaudithook(_audit)  # A hook cannot be removed.


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _watches or isinstance(arguments[0], int) or arguments[2] & (os.O_WRONLY | os.O_CREAT):
        return
    (root, found), path = _watches[-1], os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100 (it drops `..`)
    with suppress(ValueError):
        path = source_from_cache(path)
    frame: FrameType | None = sys._getframe()
    while frame and not path.startswith(_LIBRARIES):
        if frame.f_code.co_filename.startswith("<frozen importlib") and not _is_within(path, root):
            return
        if _is_within(frame.f_code.co_filename, root):
            found.add(Path(path))
            return
        frame = frame.f_back


def _is_within(path: str, root: str) -> bool:
    return not path.startswith(("<", *_LIBRARIES)) and os.path.realpath(path).startswith(root)
