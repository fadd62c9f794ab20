"""Every message starts with a byte that gives its kind.

    Hello -> Destination,  Enter -> Welcome,  then commands up and snapshots down
    Hello -> Redirect, and the same again at the node that it names
    Travel -> a Roster that has the player in the new place, or Refused
    Summons -> Travel to its place, once that could be played
    Proposal -> Ready -> Revised and a new Welcome, or first Held if the room went on without waiting

Commands and snapshots come thirty times a second and have fixed layouts. The rest are records: requests go up, and
events come down in order and are never dropped. A snapshot is state: a room may skip some, and then sends a baseline.

Any node admits the players of any engine. So Hello, Ping, Pong, Redirect and the reasons only ever gain optional parts.
"""

import struct
from enum import IntEnum, StrEnum
from typing import Annotated, TypeAlias

from msgspec import Meta

from ..content.place import MAX_PORTALS
from ..content.terrain import MAX_EDITS, Edit
from ..content.things import Playback, Thing
from ..content.units import Digest
from ..movement.body import Command
from ..records import Bytes, FormatError, Record, pack, unpack
from ..room_codes import WantedRoom
from ..settings import MAX_ROOM_PLAYERS, Movement
from .cues import Burst, Play
from .message import Message as Message
from .social import MAX_KEY, MAX_NAME, Asked, Shown

PROTOCOL = 1
CREDENTIAL_BYTES = 32
MAX_REQUEST_BYTES = 2048
MAX_HOPS = 6  # Redirects in a row. In a crowd, one room after another may fill while a player is on the way to it.
MAX_PREFETCH_S = 3600.0  # How far ahead a prefetch may be planned.
MAX_BATCH = 3  # Commands in one message, end to end.

COMMAND_WINDOW = 64
"""How many ticks past its body's a command may be for. Neither side keeps more."""

GRACE_TICKS = 15
"""How long a room lets a body wait for a late command, before it steps the body with none."""

Slot: TypeAlias = Annotated[int, Meta(ge=0, lt=MAX_ROOM_PLAYERS)]
PortalIndex: TypeAlias = Annotated[int, Meta(ge=0, lt=MAX_PORTALS)]  # Into those of the sender's place.
NodeName: TypeAlias = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\Z")]
Seconds: TypeAlias = Annotated[float, Meta(ge=0, le=1e12)]


class Kind(IntEnum):
    COMMAND = 1
    SNAPSHOT = 2
    RECORD = 3


class Reason(StrEnum):
    """Why a room closed a connection. It is the text of the close frame."""

    MALFORMED = "malformed"
    OVERSIZED = "oversized"
    FLOODING = "flooding"
    NOT_READING = "not-reading"
    SILENT = "silent"
    OUTDATED = "outdated"
    FULL = "room-full"
    REPLACED = "replaced"
    UNAVAILABLE = "unavailable"
    KICKED = "kicked"
    BANNED = "banned"
    MOVED = "moved"  # Its node is stopping, and has let go of the room. Another can take it at once.
    NOT_SAVING = "not-saving"  # The database has been away for too long to play on.
    NO_INVITATION = "unauthorized"
    EXPIRED = "expired"
    REVOKED = "revoked"
    CLOSED = "closed"
    UNKNOWN_WORLD = "unknown"
    UNKNOWN_ROOM = "unknown-room"
    TOO_MANY = "too-many"  # Joins, new rooms or wrong guesses from one address.
    NO_NODE = "no-node"  # None runs the engine that the release needs.


class Hello(Message, forbid_unknown_fields=False):
    protocol: int
    manifest: Digest
    credential: Annotated[bytes, Meta(min_length=CREDENTIAL_BYTES, max_length=CREDENTIAL_BYTES)]
    name: Annotated[str, Meta(max_length=MAX_NAME)] = ""  # With none, the one that was saved, or else one is given.
    key: Annotated[str, Meta(max_length=MAX_KEY)] = ""  # A moderator's or the developer's.
    release: Annotated[str, Meta(max_length=64)] = ""  # The page's, if it knows more than its manifest.
    invitation: Annotated[str, Meta(max_length=256)] = ""
    room: WantedRoom | None = None  # The one that a link names, or that the player was just in.
    hops: Annotated[int, Meta(ge=0)] = 0  # How many Redirects in a row it follows.

    def __repr__(self) -> str:
        return f"Hello(protocol={self.protocol})"  # A log never sees the credential, key or invitation.


class Redirect(Message, forbid_unknown_fields=False):
    """The answer to a Hello that another node must hear, at the same address with `?node=` and this name."""

    node: NodeName
    room: WantedRoom | None = None  # To ask for there, in place of the one that was wanted.


class Spare(Message):
    """Names another node, at which to come back should this one fall silent."""

    node: NodeName


class Busy(Message):
    """The node is alive, but its rooms stand still while some rules load."""


class Destination(Message):
    """The answer to Hello, or to an Enter that a revision overtook: what the player must load before entering."""

    place: str
    manifest: Digest | None = None  # The accepted revision, if it is not the one that the client has.


class Enter(Message):
    """Asks for the seat that has been kept since Hello."""


class Travel(Message):
    """Asks to go through a portal that the sender touches at `tick`. It has all that it needs to play beyond."""

    portal: PortalIndex | str  # The name of a place answers a Summons to it.
    tick: Annotated[int, Meta(ge=0, lt=2**31)]


class Refused(Message):
    """The answer to a Travel that did not happen."""

    why: str = ""  # For the player to read, if the portal is locked.


class Locked(Message):
    """All the portals that would refuse this player now, by place. A Welcome starts with none."""

    portals: dict[str, list[PortalIndex]]


class Summons(Message):
    """The rules are taking the player to another place. They play on here until they answer."""

    place: str


class Prefetch(Message):
    """The rules expect the player to go to this place, perhaps in so many seconds. It needs no answer."""

    place: str
    in_s: Annotated[float, Meta(ge=0, le=MAX_PREFETCH_S)] | None = None


class Proposal(Message):
    """Asks a client to prepare this place of another revision. It replaces any earlier one."""

    manifest: Digest
    place: str


class Ready(Message):
    """Answers a Proposal. The client could swap at once, and goes on playing until it is told to."""

    manifest: Digest
    place: str


class Held(Message):
    """The room has taken the proposed revision. This player stands still, and hears no more, until they are Ready."""


class Revised(Message):
    """Swap now. All that follows is of this revision, from a Welcome and a baseline on; slot and tick are kept."""

    manifest: Digest


class Things(Message):
    """How the things of the player's place, or of the watched one, have changed. It comes before that tick's snapshot.

    A baseline comes on joining, before arriving and on watching. It starts from the things of the place's cells.
    """

    place: str
    baseline: bool = False
    changed: tuple[Thing, ...] = ()
    gone: tuple[int, ...] = ()
    refilled: bool = False  # The terrain's earlier edits are undone.
    edits: Annotated[tuple[Edit, ...], Meta(max_length=MAX_EDITS)] = ()  # To its terrain, after those.


class LoadFailed(Message):
    """A kind's model could not be had. Its placeholder stays."""

    kind: str


class Bundles(Message):
    """All that the rules want this player to have, in whichever places have them. A Welcome starts with none."""

    names: tuple[str, ...] = ()


class Bundled(Message):
    """One of those has come, or could not be had and will be tried again."""

    name: str
    loaded: bool


class Watch(Message):
    """Asks to see those who are beyond a portal too, until the next Watch or travel."""

    portal: PortalIndex | None = None


class Ping(Message):
    sent: Seconds


class Pong(Message):
    sent: Seconds


class Member(Record, frozen=True):
    """A player, or a character that the rules walk, as everyone in the room knows them."""

    slot: Slot
    id: str
    tint: tuple[int, int, int]
    movement: Movement
    place: str
    name: str = ""
    moderator: bool = False
    thing: int = 0  # Of a character: the thing that gives its look. A player has none.
    playing: Playback | None = None  # Of a player: one of the avatar's clips, in place of their stance's.


class Welcome(Message):
    room: int
    slot: Slot
    members: list[Member]


class Roster(Message):
    """Who has left, and then who has come or changed."""

    left: list[Slot]
    members: list[Member]


Request: TypeAlias = Hello | Enter | Travel | Watch | Ping | Ready | LoadFailed | Bundled | Asked
Revising: TypeAlias = Proposal | Held | Revised
Staging: TypeAlias = Things | Bundles | Prefetch | Locked | Play | Burst
Routing: TypeAlias = Redirect | Spare | Busy
Event: TypeAlias = Routing | Destination | Welcome | Roster | Refused | Pong | Summons | Revising | Staging | Shown

_COMMAND = struct.Struct("<BibbHhH")  # Every bit pattern is a valid command.
COMMAND_BYTES = _COMMAND.size


def encode_command(tick: int, command: Command) -> bytes:
    return _COMMAND.pack(Kind.COMMAND, tick, *command)


def encode(message: Message) -> bytes:
    return bytes((Kind.RECORD,)) + pack(message)


def decode_request(data: Bytes) -> Request:
    request: Request = unpack(_body(data), Request)  # type: ignore[arg-type]
    return request


def decode_event(data: Bytes) -> Event:
    event: Event = unpack(_body(data), Event)  # type: ignore[arg-type]
    return event


def _body(data: Bytes) -> Bytes:
    if not data or data[0] != Kind.RECORD:
        raise FormatError("the message is of no known kind")
    return data[1:]
