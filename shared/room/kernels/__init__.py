"""The hot functions of a room, as one set, so that a host can hand it compiled ones."""

from collections.abc import Callable
from typing import NamedTuple

from ...movement.character import fit
from ...movement.flat import Flatten, interpreted
from ...movement.probe import probe
from ...movement.rays import Strike, cast
from ...movement.volumes import cast_at_volumes, find_nearby
from .bodies import advance, file_commands, foresee, push_apart, retell, scout
from .contacts import cast_at_bodies, feel_bodies, feel_things
from .replication import write_snapshots


class Kernels(NamedTuple):
    flatten: Flatten = interpreted
    file_commands: Callable[..., None] = file_commands
    advance: Callable[..., int] = advance
    foresee: Callable[..., None] = foresee
    push_apart: Callable[..., None] = push_apart
    retell: Callable[..., None] = retell
    write_snapshots: Callable[..., None] = write_snapshots
    fit: Callable[..., tuple[bool, bool]] = fit
    scout: Callable[..., None] = scout
    probe: Callable[..., tuple[bool, float, float, float, int]] = probe
    feel_things: Callable[..., int] = feel_things
    feel_bodies: Callable[..., int] = feel_bodies
    find_nearby: Callable[..., int] = find_nearby
    cast: Callable[..., Strike] = cast
    cast_at_volumes: Callable[..., Strike] = cast_at_volumes
    cast_at_bodies: Callable[..., Strike] = cast_at_bodies
