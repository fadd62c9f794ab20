"""All that a source of cells or tiles needs to know of streaming.

A source says which pieces it wants. The streamer loads them in order, as far as they fit, tries again those that fail,
and unloads those that are no longer wanted or whose room a nearer one needs.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from enum import StrEnum
from math import inf
from types import coroutine
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from ...shared.records import Array, Vec3

AROUND_METRES = 8.0  # What is solid this near to the body comes first, whatever the budget, and play waits for it.

Box: TypeAlias = tuple[Vec3, Vec3]  # Lowest and highest.
_Made = TypeVar("_Made")


class Focus(NamedTuple):
    """From where a place is played and seen."""

    body: Box  # All that the next step could touch.
    eye: Vec3
    velocity: Vec3 = (0.0, 0.0, 0.0)
    forward: Vec3 = (0.0, 0.0, 0.0)  # Of the view. With none, all of it is in view.

    def metres(self, bounds: Array) -> Array:
        """To each of f8[n, 2, 3], from the body or the eye, whichever is nearer."""
        metres: Array = np.minimum(gaps(bounds, self.body), gaps(bounds, (self.eye, self.eye)))
        return metres


def rows_of(pieces: Sequence["Piece"]) -> tuple[Array, Array]:
    """Their bounds as f8[n, 2, 3], and which of them are solid."""
    rows = np.frombuffer(b"".join([piece.row for piece in pieces]), "f8").reshape(-1, 7)
    return rows[:, :6].reshape(-1, 2, 3), rows[:, 6] > 0


def gaps(bounds: Array, box: Box) -> Array:
    """The metres between `box` and each of f8[n, 2, 3]."""
    apart = np.maximum(np.maximum(bounds[:, 0] - box[1], box[0] - bounds[:, 1]), 0.0)
    metres: Array = np.sqrt((apart * apart).sum(axis=1))
    return metres


class State(StrEnum):
    ABSENT = "absent"
    QUEUED = "queued"
    NO_ROOM = "no_room"  # It is wanted, and nearer pieces fill the budget.
    LOADING = "loading"
    LOADED = "loaded"
    FAILED = "failed"  # It will be tried again.


class Piece:
    """One thing that is loaded and unloaded whole. A source keeps the same object for as long as it wants it."""

    kind = "cell"

    def __init__(self, name: str, bounds: Box, size: int, *, solid: bool = False) -> None:
        """`size` is its bytes, or a guess. Play waits for one that is `solid`, if it is around the body."""
        self.name, self.bounds, self.size, self.solid = name, bounds, size, solid
        self.shared: dict[str, int] = {}  # More bytes, by names that count once however many pieces have them.
        # Its bounds and `solid` as bytes, so that many pieces join quickly into one array.
        self.row = np.array((*bounds[0], *bounds[1], solid), "f8").tobytes()
        # The streamer's:
        self.state = State.ABSENT
        self.metres = self.order = inf
        self.urgent = False  # It is solid, and around the player.
        self.loads = self.failures = 0  # The failures are those in a row.
        self.retry_at = 0.0

    @property
    def held(self) -> bool:
        return self.state is State.LOADING or self.state is State.LOADED

    async def load(self, fit: Callable[[], None]) -> None:
        """Fetches and decodes it, and makes it solid. Raises StreamError or FormatError, and may be cancelled.

        Once it has set its true `size` it calls `fit`, and lets what that raises pass. Its time is counted, and it is
        held back at any `await` when the tick's is spent, so it does about a millisecond's work between two.
        """
        raise NotImplementedError

    def unload(self) -> None:
        """Lets go of all that it has, at once. It is also called after a `load` that did not finish."""
        raise NotImplementedError

    def urge(self) -> None:
        """It has become urgent while it loads."""


class Source(Protocol):
    @property
    def size(self) -> int:
        """The bytes that it holds apart from its pieces. They count in the budget, and are never evicted."""

    @property
    def ready(self) -> bool:
        """Whether play may begin, as far as it knows more than that its solid pieces around the body are loaded."""

    def survey(self, focus: Focus) -> Sequence[Piece]:
        """All that it wants, or wants to keep. Asked when the focus has moved, or a piece has come or gone."""

    def covers(self, low: Vec3, high: Vec3) -> bool:
        """Whether all of its collision in this box is held. Asked before every predicted step."""

    def show(self) -> bool:
        """Gives the bridge one more small change, if it has any. Asked a few times a tick, if the renderer keeps up."""

    def pieces(self) -> Iterable[Piece]:
        """All that it knows of, for F2."""

    def close(self) -> None:
        """Its pieces have been unloaded."""


@coroutine
def stepwise(steps: Generator[None, None, _Made]) -> Generator[None, None, _Made]:
    """For a `load` to await."""
    return (yield from steps)


@coroutine
def pause() -> Generator[None, None, None]:
    """For a `load` to await between two stretches of work. It costs nothing while the tick has time left."""
    yield
