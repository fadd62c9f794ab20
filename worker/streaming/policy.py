"""What is wanted, what comes first and what fits, as functions of arrays with a row for each piece.

Only distance decides what fits. The view and the motion decide only the order, so turning round evicts nothing.
"""

from typing import NamedTuple

import numpy as np

from ...shared.backoff import backoff_s
from ...shared.records import Array
from .pieces import AROUND_METRES, Focus, gaps

HYSTERESIS_METRES = 16.0  # A piece gives way only to one that is this much nearer, so two never keep trading places.
AHEAD_S = 3.0  # Collision that the body would reach in this time comes before all that is only seen.
BEHIND = 3.0  # What is behind the eye comes as late as what is this many times further away.
FIRST = -1e6  # Added to a distance, it sorts before every other.
FIRST_RETRY_S, MAX_RETRY_S, MAX_URGENT_RETRY_S = 0.5, 30.0, 4.0


class Ranks(NamedTuple):
    metres: Array
    around: Array  # Solid, and around the body.
    orders: Array  # The least is loaded first.


def within(metres: Array, held: Array, load_radii: Array | float, unload_radii: Array | float) -> Array:
    """Which pieces are wanted: one that is `held` out to its unload radius, and any other to its load radius."""
    wanted: Array = metres <= np.where(held, unload_radii, load_radii)
    return wanted


def rank(bounds: Array, solid: Array, focus: Focus) -> Ranks:
    (low, high), (x, y, z) = focus.body, (AHEAD_S * each for each in focus.velocity)
    path = (
        (low[0] + min(x, 0), low[1] + min(y, 0), low[2] + min(z, 0)),
        (high[0] + max(x, 0), high[1] + max(y, 0), high[2] + max(z, 0)),
    )
    from_body = gaps(bounds, focus.body)
    metres = np.minimum(from_body, gaps(bounds, (focus.eye, focus.eye)))
    behind = ((bounds - focus.eye) * focus.forward).max(axis=1).sum(axis=1) < 0
    ahead = solid & (gaps(bounds, path) <= AROUND_METRES)
    orders = np.where(ahead, FIRST + from_body, np.where(behind, BEHIND * metres, metres))
    return Ranks(metres, solid & (from_body <= AROUND_METRES), orders)


def precedence(metres: Array, held: Array, urgent: Array) -> Array:
    """The pieces' indices, in the order in which they have a claim to memory."""
    return np.where(urgent, FIRST, metres - HYSTERESIS_METRES * held).argsort(kind="stable")


def fitting(sizes: Array, room: int) -> Array:
    """Of pieces in order of precedence. One that could never fit does not keep out those behind it."""
    possible = sizes <= room
    fits: Array = possible & (np.cumsum(sizes * possible) <= room)
    return fits


def retry_after_s(failures: int, *, urgent: bool) -> float:
    return backoff_s(failures, FIRST_RETRY_S, MAX_URGENT_RETRY_S if urgent else MAX_RETRY_S)
