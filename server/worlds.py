"""Makes a release into what rooms play, and tries its rules before anyone does."""

import sys
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..shared.room.hosting import check_rules
from ..shared.room.kernels import Kernels
from ..shared.room.simulation.warming import warm
from ..shared.room.world import World
from .compiler import Release
from .errors import UserError
from .kernels import room_kernels
from .watchdog import watchdog

if TYPE_CHECKING:
    from .tile_process import BackgroundTiles


def warm_world(release: Release) -> World:
    """No place is decoded while someone waits. It may run on any thread."""
    tiles = _background_tiles() if release.has_terrain else None
    world = World(release.digest, release.units, room_kernels(), release.script, tiles=tiles)
    warm(world)
    return world


@cache
def _background_tiles() -> "BackgroundTiles":
    from .tile_process import BackgroundTiles  # Only a world that has terrain needs it.

    return BackgroundTiles()


def interpreted_world(release: Release) -> World:
    """For a room that will hardly be played."""
    return World(release.digest, release.units, Kernels(), release.script, lazy=True)


def require_rules(path: Path | None, release: Release) -> None:
    """Loads and starts them in a room of their own, on the main thread. Raises UserError."""
    if not release.script.sources:
        return
    with redirect_stdout(sys.stderr):  # What they print is no part of a command's output.
        faults = check_rules(interpreted_world(release), watchdog())
    if faults:
        raise UserError(f"{path or 'The demo'}: the rules cannot start. Correct this:\n{faults}")
