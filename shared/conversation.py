"""What the page and the worker say to each other apart from the scene. These are events: all arrive, in order."""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from msgspec import msgpack

from .content.interface import Interface
from .content.place import Viewpoint
from .content.texture import Encoding
from .movement.body import Command
from .presentation.channel import Link
from .records import Record, Vec3, pack, unpack
from .settings import View
from .wire.messages import Message, Roster, Welcome
from .wire.social import Asked, Shown

LENGTH_BYTES = 4


class Note(Record, tag=True):
    """One thing said."""


class RenderBudget(Note):
    """What the renderer can use of a world's finer units. Said after the first frame, which they must not delay."""

    encoding: Encoding
    texture_side: int
    texture_budget: int
    detail_budget: int
    detail_radians: float  # How far a coarser mesh may stray, as seen from the eye.
    content_budget: int | None = None  # For what streams, if that is less than the world's own.


class Start(Note):
    credential: bytes
    room: int | None
    time_origin_ms: float  # The page's, from which scene time counts.
    checkpoint: bytes = b""  # The last that an earlier worker of this page left.
    name: str = ""
    key: str = ""

    def __repr__(self) -> str:
        return "Start()"  # A log never sees a secret, and a private room's number is one.


class Controls(Note):
    held: Command
    camera_reach: float  # In heights from the player's head, within which the camera needs to know of walls.
    eye: Vec3 | None = None  # Of a camera that has left the player.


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


class Hidden(Note):
    """A hidden page draws nothing, so neither a travel nor a revision waits for its GPU."""

    hidden: bool


class Prepare(Note):
    """Asks for word once the GPU could draw all that the scene's channel has delivered, with no stand-in."""

    number: int


class Crossing(Note):
    """How a travel is going, for the player to read. With no destination, there is none."""

    destination: str = ""
    fraction: float = 0.0
    failure: str = ""
    locked: str = ""  # The creator's words, if the room refused.


class Waiting(Note):
    """Whether the player stands still because the ground has not come yet, and why it has not, if it has failed."""

    waiting: bool = False
    failure: str = ""


class StreamEvent(Record):
    what: str  # loaded, dropped, evicted or failed; or full, with the nearest one that does not fit.
    kind: str  # cell, bundle, region, stand-in or skyline.
    name: str
    detail: str = ""


class Streamed(Note):
    happenings: list[StreamEvent]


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


class Setting(Note):
    """What the page needs of the world and the place. Said before Seated, and whenever either changes."""

    interface: Interface
    place: str
    viewpoints: tuple[Viewpoint, ...] = ()
    title: str = ""  # The world's. A revision may change it, and the view.
    view: View = View.THIRD_PERSON


class Offer(Note):
    """What interacting would do now, in the creator's words. With none, nothing is in reach."""

    prompt: str = ""


class Revising(Note):
    """How a revision is going for this player."""

    step: Literal["preparing", "held", "failed", "done"]
    detail: str = ""


class Recording(Note):
    """A sound's file, said once before its first Voice."""

    digest: str
    data: bytes
    name: str = ""  # The creator's, for warnings and reports.


class Voice(Note):
    """Plays a recording once, or with a `loop` starts or moves that one."""

    digest: str
    volume: float
    position: Vec3 | None = None  # With none it is heard alike everywhere.
    range: float = 0.0
    loop: int = 0


class Listening(Note):
    """Where the player listens from, and every loop that goes on. Any other loop stops."""

    position: Vec3
    loops: tuple[int, ...]


class Reconnecting(Note):
    pass


class Answer(Note):
    number: int
    result: dict[str, Any]


ToWorker: TypeAlias = Start | RenderBudget | Controls | Call | Prepared | Turned | Hidden | Asked
Relayed: TypeAlias = Welcome | Roster | Shown  # The room's own events. The worker passes them on, as it does Asked.
Audio: TypeAlias = Recording | Voice | Listening
Life: TypeAlias = Progress | Seated | Reconnecting | Answer | Prepare | Checkpoint | Revising
ToPage: TypeAlias = Life | Setting | Crossing | Arrived | Offer | Waiting | Streamed | Relayed | Audio
Heard = TypeVar("Heard")


class Conversation(Generic[Heard]):
    """One end. `kinds` is the union of notes that it expects, and `hear` gets each as it comes."""

    def __init__(self, link: Link, kinds: Any, hear: Callable[[Heard], None], *, arrays: bool = False) -> None:
        """Notes can hold arrays only if both ends say so, since that codec is the slower."""
        self._link, self._hear = link, hear
        self._encode: Callable[[Any], bytes] = pack if arrays else msgpack.Encoder().encode
        self._decode: Callable[[Any], Heard] = partial(unpack, kind=kinds) if arrays else msgpack.Decoder(kinds).decode
        link.wake(self._listen)

    def say(self, note: Note | Message) -> None:
        link, body = self._link, self._encode(note)
        end = LENGTH_BYTES + len(body)
        header = end.to_bytes(LENGTH_BYTES, "little")
        if end <= len(link.outbox):
            link.outbox[:end] = header + body
            link.post()
        else:
            link.send(header, body)

    def _listen(self) -> None:
        self._link.wake(self._listen)
        while (packet := self._link.receive()) is not None:
            self._hear(self._decode(packet[LENGTH_BYTES : int.from_bytes(packet[:LENGTH_BYTES], "little")]))
