"""A thing is an object that rules can change. One record says all that players need of it, in a cell or on the wire.

Whatever moves by itself is a function of the tick, so a thing that nobody changes costs no traffic.
"""

from enum import StrEnum
from typing import Annotated, TypeAlias

from msgspec import Meta

from ..records import Record, Vec3
from .model import NO_CLIP, ClipIndex, ModelRef
from .space import Coordinate, Motion, Point, Tint
from .units import UnitRef

FIRST_SPAWNED_ID = 2**30
MAX_THINGS = 16_384  # In one place.
MAX_LABEL = 200  # Characters, of a label or a prompt.

Row: TypeAlias = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
Matrix: TypeAlias = tuple[Row, Row, Row]
LabelText: TypeAlias = Annotated[str, Meta(max_length=MAX_LABEL)]

UNMOVED: Matrix = ((1.0, 0.0, 0.0, 0.0), (0.0, 1.0, 0.0, 0.0), (0.0, 0.0, 1.0, 0.0))
UP = (0.0, 1.0, 0.0)


class Stances(Record, frozen=True):
    """A character's clip for each way of moving. NO_CLIP shows its rest pose."""

    idle: ClipIndex = NO_CLIP
    walk: ClipIndex = NO_CLIP
    run: ClipIndex = NO_CLIP
    jump: ClipIndex = NO_CLIP
    fall: ClipIndex = NO_CLIP


class Look(Record, frozen=True):
    """What a thing is drawn with and collides by. Its name means the same throughout a release.

    A kind's look has the kind's name, and the look of one of its parts is named `kind/part`.
    """

    bounds: tuple[Vec3, Vec3]  # In its own space: what is touched and reached for. A label is above it.
    model: ModelRef | None = None  # A trigger has none.
    mesh: UnitRef | None = None
    stances: Stances = Stances()


class KindRef(Record, frozen=True):
    """A client downloads it when it first meets a thing whose look its place lacks."""

    unit: UnitRef  # A Cell that has only its looks, what those name, and their packs.
    bounds: tuple[Vec3, Vec3]  # For its placeholder.


class Glide(Record, frozen=True):
    """One move from a thing's transform: it turns by `turn` degrees about `axis` through `pivot`, and moves by `move`.

    All are in the place's space, and it stays at the end. A collider follows a turn about UP, and carries whoever
    stands on it. About any other axis it is at the end from the start.
    """

    start: int  # A tick.
    seconds: Annotated[float, Meta(gt=0, le=3600)]
    move: Point = (0.0, 0.0, 0.0)
    turn: Annotated[float, Meta(ge=-720, le=720)] = 0.0
    pivot: Point = (0.0, 0.0, 0.0)
    axis: Vec3 = UP  # Of length 1.
    eased: bool = True  # Or else at an even speed.


class Repeat(StrEnum):
    ONCE = "once"  # And then it is at rest again, or in its stance.
    LOOP = "loop"
    HOLD = "hold"  # It stays at its last frame.


class Playback(Record, frozen=True):
    clip: Annotated[int, Meta(ge=0)]  # Into its model's clips.
    start: int = 0  # A tick.
    repeat: Repeat = Repeat.LOOP


class Thing(Record, frozen=True):
    id: Annotated[int, Meta(ge=1, lt=2**31)]  # Also its collider's, so no collider of its place has the same.
    look: str = ""
    transform: Matrix = UNMOVED
    tint: Tint = (255, 255, 255, 255)
    hidden: bool = False  # Not seen, heard, touched or solid.
    solid: bool = True  # If its look has a mesh.
    character: bool = False  # It is where the Member that names it is. Its transform only scales it.
    motion: Motion | None = None
    glide: Glide | None = None  # Never with a motion.
    playing: Playback | None = None
    spin: Annotated[float, Meta(ge=-3600, le=3600)] = 0.0  # Degrees a second. Only what is drawn spins,
    bob: Annotated[float, Meta(ge=0, le=100)] = 0.0  # and rises and falls by this many metres.
    label: LabelText = ""
    prompt: LabelText = ""  # With one, it can be interacted with.
    sound: str = ""  # The name of one that loops where it is.
