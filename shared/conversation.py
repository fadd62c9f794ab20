"""What the page and the worker say to each other apart from the scene. These are events: all arrive, in order."""

from collections.abc import Callable
from typing import Any, Generic, TypeAlias, TypeVar

from .content.texture import Encoding
from .movement.body import Command
from .presentation.channel import Link
from .records import Record, pack, unpack
from .settings import View

LENGTH_BYTES = 4


class Note(Record, tag=True):
    """One thing said."""


class Appetite(Note):
    """What the renderer can use of a world's finer units. Said after the first frame, which they must not delay."""

    encoding: Encoding
    texture_side: int
    texture_budget: int
    detail_budget: int
    detail_radians: float  # How far a coarser mesh may stray, as seen from the eye.


class Start(Note):
    credential: bytes
    room: int | None
    time_origin_ms: float  # The page's, from which scene time counts.
    checkpoint: bytes = b""  # The last that an earlier worker of this page left.

    def __repr__(self) -> str:
        return f"Start(room={self.room})"


class Controls(Note):
    held: Command
    camera_reach: float  # In heights from the player's head, within which the camera needs to know of walls.


class Call(Note):
    number: int
    name: str
    arguments: dict[str, Any]


class Prepared(Note):
    """Answers Prepare."""

    number: int
    error: str = ""


class Turned(Note):
    """Answers Arrived: the Controls before this were aimed in the new place."""


class Prepare(Note):
    """Asks for word once the GPU could draw all that the scene's channel has delivered, with no stand-in."""

    number: int


class Crossing(Note):
    """How a travel is going, for the player to read. With no destination, there is none."""

    destination: str = ""
    fraction: float = 0.0
    failure: str = ""


class Arrived(Note):
    title: str
    turn: float  # In turns: how far the camera must turn to go on looking the same way.


class Checkpoint(Note):
    """What a new worker needs to go on from here. It comes every second from Start on, so silence is a hung worker."""

    state: bytes  # Only a worker reads it, and one that cannot starts afresh as the same player.


class Progress(Note):
    fraction: float


class Seated(Note):
    room: int
    facing: float  # Turns.
    view: View


class Company(Note):
    players: int


class Reconnecting(Note):
    pass


class Answer(Note):
    number: int
    result: dict[str, Any]


ToWorker: TypeAlias = Start | Appetite | Controls | Call | Prepared | Turned
ToPage: TypeAlias = Progress | Seated | Company | Reconnecting | Answer | Prepare | Crossing | Arrived | Checkpoint
Heard = TypeVar("Heard")


class Conversation(Generic[Heard]):
    """One end. `kinds` is the union of notes that it expects, and `hear` gets each as it comes."""

    def __init__(self, link: Link, kinds: Any, hear: Callable[[Heard], None]) -> None:
        self._link, self._kinds, self._hear = link, kinds, hear
        link.wake(self._listen)

    def say(self, note: Note) -> None:
        body = pack(note)
        self._link.send((LENGTH_BYTES + len(body)).to_bytes(LENGTH_BYTES, "little"), body)

    def _listen(self) -> None:
        self._link.wake(self._listen)
        while (packet := self._link.receive()) is not None:
            self._hear(unpack(packet[LENGTH_BYTES : int.from_bytes(packet[:LENGTH_BYTES], "little")], self._kinds))
