"""The hot functions of a room, as one set, so that a host can hand it compiled ones."""

from collections.abc import Callable
from typing import NamedTuple

from ..movement.character import can_stand
from ..movement.flat import Flatten, interpreted
from .bodies import advance, push_apart, scout
from .replication import write_snapshots


class Kernels(NamedTuple):
    flatten: Flatten = interpreted
    advance: Callable[..., None] = advance
    push_apart: Callable[..., None] = push_apart
    write_snapshots: Callable[..., None] = write_snapshots
    can_stand: Callable[..., bool] = can_stand
    scout: Callable[..., None] = scout
