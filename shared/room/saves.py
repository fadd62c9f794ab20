"""What lasts of a room, and of its players."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from msgspec import Struct

from ..records import Vec3

MAX_SANCTIONS = 10_000  # Of each kind in a world. Past it the oldest is lifted.

SanctionKind: TypeAlias = Literal["muted", "banned"]
SanctionTables: TypeAlias = dict[SanctionKind, dict[str, str]]  # The name that each player had, by device.


class SavedPlayer(Struct, frozen=True, array_like=True):
    key: str  # The SHA-256 of the player's credential. The credential itself is kept nowhere.
    place: str
    position: Vec3
    facing: float  # In turns.
    belongings: bytes = b""  # Their name, their inventory and all else that the rules keep of them.


@dataclass(slots=True)
class ChangeSet:
    """Stored whole or not at all."""

    players: dict[str, SavedPlayer] = field(default_factory=dict)
    rooms: dict[int, dict[str, bytes]] = field(default_factory=dict)  # Records by name. An empty one is erased.
    released: set[str] = field(default_factory=set)  # The keys of those who have left. A room goes with its last.
    sanctions: dict[tuple[SanctionKind, str], str | None] = field(default_factory=dict)  # By device; None lifts it.

    def __bool__(self) -> bool:
        return bool(self.players or any(self.rooms.values()) or self.released or self.sanctions)

    def absorb(self, later: "ChangeSet") -> None:
        self.players |= later.players
        for room, records in later.rooms.items():
            self.rooms.setdefault(room, {}).update(records)
        self.released |= later.released
        self.sanctions |= later.sanctions

    def store(self, later: "ChangeSet") -> None:
        """For a set that is itself the whole save, and so has no need to remember what was erased."""
        self.absorb(later)
        for room, records in later.rooms.items():
            for name in [name for name, data in records.items() if not data]:
                del self.rooms[room][name]
