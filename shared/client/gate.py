"""The ready gate: no step is predicted unless all the collision that it could touch is held."""

from collections.abc import Collection

from ..movement.character import step_bounds
from ..movement.colliders import Colliders

LEEWAY = 2.0  # Metres more that must be held before a wait ends, so that the player does not stutter along an edge.


class Gate:
    """Once closed it stays so, until it is asked to `reopen`."""

    def __init__(self) -> None:
        self.closed = False
        self.waits = 0

    def admits(self, colliders: Colliders, tuning: tuple[float, ...], body: tuple[float, ...], tick: int) -> bool:
        if colliders.covers and not self.closed and not self._covered(colliders, tuning, body, tick, 0.0):
            self.closed, self.waits = True, self.waits + 1
        return not self.closed

    def reopen(self, colliders: Colliders, tuning: tuple[float, ...], body: tuple[float, ...], tick: int) -> bool:
        self.closed = not self._covered(colliders, tuning, body, tick, LEEWAY)
        return not self.closed

    def _covered(
        self, colliders: Colliders, tuning: tuple[float, ...], body: tuple[float, ...], tick: int, by: float
    ) -> bool:
        """Whether the collision is held for all that this step could touch, and `by` metres more."""
        (a, b, c), (x, y, z) = step_bounds(colliders.solids, list(body), tuning, tick)
        return not colliders.covers or colliders.covers((a - by, b - by, c - by), (x + by, y + by, z + by))


class RecordedGate(Gate):
    """Numbers what it is asked, so that a replay can be refused the same steps though it lacks nothing."""

    def __init__(self, to_refuse: Collection[int] = ()) -> None:
        super().__init__()
        self.refusals: list[int] | None = []  # With None it notes no more.
        self._to_refuse, self._asked = frozenset(to_refuse), 0

    def _covered(
        self, colliders: Colliders, tuning: tuple[float, ...], body: tuple[float, ...], tick: int, by: float
    ) -> bool:
        self._asked += 1
        covered = self._asked not in self._to_refuse and super()._covered(colliders, tuning, body, tick, by)
        if not covered and self.refusals is not None:
            self.refusals.append(self._asked)
        return covered
