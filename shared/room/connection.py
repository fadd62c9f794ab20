"""One client, as its lobby knows it."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Protocol

from ..content.units import digest_of
from ..records import Bytes, FormatError
from ..settings import TICK_HZ
from ..wire.messages import MAX_REQUEST_BYTES, Hello, Message, Proposal, Reason, Request, decode_request, encode
from ..wire.social import Standing
from .saves import SavedPlayer
from .simulation.room import Room

if TYPE_CHECKING:
    from .hosted_room import HostedRoom

MESSAGE_BURST = 10 * TICK_HZ  # What a stall of the network may deliver at once.
REQUEST_COST = 5  # In messages: a record takes that much longer than a command.
DEVICE_BYTES = 16  # The start of a credential, which the tabs of one browser share.


class Outlet(Protocol):
    def send(self, data: Bytes) -> None:
        """Never waits, and has no use for `data` afterwards."""

    def backlog(self) -> int:
        """Bytes accepted by `send` that have not left yet."""

    def close(self, reason: Reason) -> None: ...


class Phase(Enum):
    NEW = auto()
    WAITING = auto()  # For the answer to its Hello.
    LOADING = auto()
    SEATED = auto()
    CLOSED = auto()


@dataclass(slots=True, eq=False)
class Connection:
    outlet: Outlet
    phase: Phase = Phase.NEW
    key: str = ""
    saved: SavedPlayer | None = None
    device: str = ""  # The same for every tab of one browser.
    name: str = ""
    has_key: bool = False  # A moderator's or the developer's.
    is_developer: bool = False
    standing: Standing | None = None  # As it was last told.
    talk: float = 0.0  # Lines of chat that it has said, less those that time has forgiven.
    manifest: str = ""  # Of the revision that it plays.
    proposal: Proposal | None = None
    is_ready: bool = False  # For that proposal.
    unready_ticks: int = 0
    is_held: bool = False
    followed: set[str] = field(default_factory=set)  # The places whose things it hears of.
    hosted: "HostedRoom | None" = None
    room: Room | None = None
    number: int = 0  # Of the room.
    slot: int = 0
    credit: int = MESSAGE_BURST
    credit_at_sweep: int = MESSAGE_BURST
    age_s: int = 0
    silent_s: int = 0
    congested_s: int = 0
    asleep: bool = False

    def tell(self, event: Message) -> None:
        self.outlet.send(encode(event))

    def read(self, data: bytes) -> Request | Reason:
        """Takes a message that is no command. A reason means that the connection must end."""
        self.credit -= REQUEST_COST - 1
        if self.credit < 0:
            return Reason.FLOODING
        if len(data) > MAX_REQUEST_BYTES:
            return Reason.OVERSIZED
        try:
            return decode_request(data)
        except FormatError:
            return Reason.MALFORMED

    def introduce(self, hello: Hello) -> None:
        self.key, self.device = digest_of(hello.credential), digest_of(hello.credential[:DEVICE_BYTES])
        self.phase, self.name, self.manifest = Phase.WAITING, hello.name, hello.manifest

    def charge(self) -> bool:
        """Counts traffic that is not a message, without taking it for speech. Returns whether it was allowed."""
        self.credit, self.credit_at_sweep = self.credit - 1, self.credit_at_sweep - 1
        return self.credit >= 0

    def refill(self, messages: int) -> None:
        self.credit = self.credit_at_sweep = min(MESSAGE_BURST, self.credit + messages)
