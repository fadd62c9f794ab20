"""What lasts of a room, and the one interface behind which it is kept."""

from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias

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
    records: dict[str, bytes] = field(default_factory=dict)  # By name: "room 7", and "room 7 " and more.
    rooms: dict[int, dict[str, bytes]] = field(default_factory=dict)  # Records by name. An empty one is erased.
    released: set[str] = field(default_factory=set)  # The keys of those who have left. A room goes with its last.
    sanctions: dict[tuple[SanctionKind, str], str | None] = field(default_factory=dict)  # By device; None lifts it.

    def __bool__(self) -> bool:
        return bool(self.players or self.records or any(self.rooms.values()) or self.released or self.sanctions)

    def absorb(self, later: "ChangeSet") -> None:
        self.players |= later.players
        self.records |= later.records
        for room, records in later.rooms.items():
            self.rooms.setdefault(room, {}).update(records)
        self.released |= later.released
        self.sanctions |= later.sanctions


class Storage(Protocol):
    """The saves of one world. Calls may block, so a host makes them away from the tick."""

    def load_player(self, key: str) -> SavedPlayer | None: ...

    def load_records(self) -> dict[str, bytes]: ...

    def commit(self, changes: ChangeSet) -> None: ...

    def close(self) -> None: ...
