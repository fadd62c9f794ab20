"""What lasts of a room, and the one interface behind which it is kept."""

from dataclasses import dataclass, field
from typing import Protocol

from ..records import Vec3


@dataclass(frozen=True, slots=True)
class SavedPlayer:
    key: str  # The SHA-256 of the player's credential. The credential itself is kept nowhere.
    place: str
    position: Vec3
    facing: float  # In turns.


@dataclass(slots=True)
class ChangeSet:
    """Stored whole or not at all."""

    players: dict[str, SavedPlayer] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.players)

    def absorb(self, later: "ChangeSet") -> None:
        self.players |= later.players


class Storage(Protocol):
    """The saves of one world. Calls may block, so a host makes them away from the tick."""

    def load_player(self, key: str) -> SavedPlayer | None: ...

    def commit(self, changes: ChangeSet) -> None: ...

    def close(self) -> None: ...
