"""What a command opens: the player, and a world, which is a folder, a lone model or a release's zip."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...shared.content.units import digest_of
from ...web.bundle import Bundle, build_bundle
from ...web.runtime.cache import BuildError
from ..compiler import Release, compile_world
from ..compiler.build import WORLD_FILE, WORLD_MODULE
from ..errors import UserError
from .trust import require_trust
from .zipped import LABEL, read_zip

DEMO = "demo"  # Names the demo, where no file or folder is called so.


def open_player(solo: Mapping[str, bytes] | None = None) -> Bundle:
    try:
        return build_bundle(solo=solo)
    except BuildError as error:
        raise UserError(str(error)) from error


def is_zip(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".zip" and not path.is_dir()


def world_here() -> Path | None:
    """The current folder, if it is a world's."""
    return Path() if Path(WORLD_FILE).is_file() or Path(WORLD_MODULE).is_file() else None


def open_world(
    path: Path | None, trust: Sequence[str] | None = (), seen: set[Path] | None = None
) -> tuple[Release, str]:
    """Returns the release and the name that its links and saves go by. None is the demo. Raises UserError.

    A zip with rules is refused unless `trust` has their digest. A caller that will never run them gives None.
    `seen` is for `compile_world`.
    """
    if path == Path(DEMO) and not path.exists():
        path = None
    if path and is_zip(path):
        release, deployment = read_zip(path)
        if trust is not None:
            require_trust(path, release.script.sources, trust)
        return release, deployment
    if path and (path / LABEL).is_file():
        raise UserError(f"{path} is a release's zip, unpacked. Name the zip itself, or zip this folder again.")
    return compile_world(path, seen), deployment_of(path)


def deployment_of(path: Path | None) -> str:
    """The name that links and saves go by. It is the world's own, so it outlasts any edit or move of its files."""
    if path is None:
        return DEMO
    if path.name in (WORLD_FILE, WORLD_MODULE):
        path = path.parent
    name = path.resolve().name if path.is_dir() else path.stem
    slug = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:48]
    # Names in other alphabets must not all become the same one.
    return slug if slug and name.isascii() else f"{slug or 'world'}-{digest_of(name.encode(errors='replace'))[:8]}"
