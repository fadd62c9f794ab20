"""The hot functions of a room, as one set, so that a host can hand it compiled ones."""

from collections.abc import Callable
from typing import NamedTuple

from ...movement.character import fit
from ...movement.flat import Flatten, interpreted
from ...movement.probe import probe
from ...movement.rays import Strike, cast
from ...movement.volumes import cast_at_volumes, find_nearby
from .bodies import advance, bound_next_steps, file_commands, push_apart, rewrite_poses, walk_ahead
from .contacts import cast_at_bodies, find_body_touches, find_thing_touches
from .replication import write_snapshots


class Kernels(NamedTuple):
    flatten: Flatten = interpreted
    file_commands: Callable[..., None] = file_commands
    advance: Callable[..., int] = advance
    bound_next_steps: Callable[..., None] = bound_next_steps
    push_apart: Callable[..., None] = push_apart
    rewrite_poses: Callable[..., None] = rewrite_poses
    write_snapshots: Callable[..., None] = write_snapshots
    fit: Callable[..., tuple[bool, bool]] = fit
    walk_ahead: Callable[..., None] = walk_ahead
    probe: Callable[..., tuple[bool, float, float, float, int]] = probe
    find_thing_touches: Callable[..., int] = find_thing_touches
    find_body_touches: Callable[..., int] = find_body_touches
    find_nearby: Callable[..., int] = find_nearby
    cast: Callable[..., Strike] = cast
    cast_at_volumes: Callable[..., Strike] = cast_at_volumes
    cast_at_bodies: Callable[..., Strike] = cast_at_bodies
