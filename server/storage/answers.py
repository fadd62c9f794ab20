"""What a node tells the database, and every answer that it can get."""

from dataclasses import dataclass
from enum import Enum, auto

from ...shared.room.saves import SanctionTables, SavedPlayer


class Unavailable(Exception):
    """The database did not answer. The call may or may not have taken effect, and is safe to make again."""


class Fenced(Exception):
    """The lease is gone for good, and the call changed nothing. Its rooms and players may be another node's."""


@dataclass(frozen=True, slots=True)
class NodeInfo:
    name: str
    engine: str
    region: str = ""
    directed: bool = False  # Whether other nodes may send players to it.
    resumes: bool = False  # Whether its rooms come back on their own release. Not if a restart forgets the release.
    group: str = ""  # Nodes send players only to those of their own group: one address leads to all of them.

    @property
    def circle(self) -> str | None:
        """The group within which players may be sent to it, if any may."""
        return self.group if self.directed else None


@dataclass(frozen=True, slots=True)
class Join:
    world: str
    key: str
    release: str  # Of the player's page.
    engine: str  # Of that release.
    capacity: int  # Of its rooms.
    is_head: bool = True  # Only the head release opens new rooms.
    room: int | None = None  # The one that is wanted, or NEW_PRIVATE.
    region: str = ""
    hops: int = 0  # How many nodes in a row have sent them on, the last to enter `room` or to open one.
    may_open: bool = True  # False for one who has opened too many rooms.


@dataclass(frozen=True, slots=True)
class Seat:
    """The lease now holds the player and the room, until a commit releases the player."""

    room: int
    saved: SavedPlayer | None
    # Both are None if the lease has given this room before, and no commit has since named it as let go.
    records: dict[str, bytes] | None
    sanctions: SanctionTables | None


@dataclass(frozen=True, slots=True)
class Elsewhere:
    node: str
    room: int | None  # To ask of it, in place of the one that was wanted.


class Refusal(Enum):
    WAIT = auto()  # Another has yet to let go of the player or the room. Ask again in a moment.
    OUTDATED = auto()  # The room runs another release, or a room would have to open on one that is not the head.
    FULL = auto()
    UNKNOWN_ROOM = auto()
    TOO_MANY = auto()  # A room would have to open, and `may_open` is false.
    NO_NODE = auto()  # None of the release's engine takes players.


@dataclass(frozen=True, slots=True)
class Renewal:
    wanted: list[tuple[str, str]]  # World and key of the players here who are joining elsewhere. Release them.
    sanctions: dict[str, SanctionTables]  # Whole, for each world with a room here in which they have changed.
    spare: str | None  # Another node that takes players, for those here to turn to.
