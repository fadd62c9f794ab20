"""A world as its creator describes it. `world.toml` has exactly these keys, and Python can build the same thing."""

from enum import StrEnum
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct, field

from ...shared.content.place import MAX_COORDINATE, Coordinate, Motion, Point, Spawn
from ...shared.records import Vec3
from ...shared.settings import Environment, Movement, RoomSettings, View
from .primitives import Primitive

MAX_PLACES = 1000
MAX_OBJECTS = 100_000
MAX_SPAWNS = 1024
MAX_STEPS = 1000
MIN_SCALE = 1e-6

Degrees: TypeAlias = Annotated[float, Meta(ge=-360, le=360)]
Length: TypeAlias = Annotated[float, Meta(ge=MIN_SCALE, le=MAX_COORDINATE)]
HexColor: TypeAlias = Annotated[str, Meta(pattern=r"\A#[0-9a-fA-F]{6}\Z")]


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of `world.toml`."""


class Collider(StrEnum):
    NONE = "none"
    BOX = "box"
    MESH = "mesh"


class Object(Table, frozen=True, kw_only=True):
    """A model or a shape, placed once."""

    model: str | None = None  # A path within the world's folder.
    shape: Primitive | None = None
    size: tuple[Length, Length, Length] | None = None  # Of a shape, whose position is the middle of its base.
    steps: Annotated[int, Meta(ge=1, le=MAX_STEPS)] | None = None  # Of stairs.
    position: Point = (0.0, 0.0, 0.0)
    rotation: tuple[Degrees, Degrees, Degrees] = (0.0, 0.0, 0.0)
    # Checked below, because msgspec 0.23 corrupts memory on a union of a bounded number and a fixed tuple.
    scale: float | Vec3 = 1.0
    color: HexColor = "#ffffff"
    hide: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    swing: dict[str, Degrees] = field(default_factory=dict)
    collider: Collider = Collider.MESH
    motion: Motion | None = None  # Its pivot is in the object's own space, and its move in the place's.

    def __post_init__(self) -> None:
        if (self.model is None) == (self.shape is None):
            raise ValueError("an object needs either a model or a shape, and not both")
        if self.size is not None and self.shape is None:
            raise ValueError("only a shape has a size; a model takes a scale")
        if self.steps is not None and self.shape != Primitive.STAIRS:
            raise ValueError("only stairs have steps")
        factors = self.scale if isinstance(self.scale, tuple) else (self.scale,)
        if not all(MIN_SCALE <= abs(factor) <= MAX_COORDINATE for factor in factors):
            raise ValueError(f"scale must be from {MIN_SCALE:f} to {MAX_COORDINATE:,.0f}, or the negative of that")
        if self.motion is not None and self.collider == Collider.NONE:
            raise ValueError("an object with a motion needs a box or mesh collider")


class Layout(Table, frozen=True, kw_only=True):
    """One place. What is left out is fitted to its objects."""

    objects: Annotated[tuple[Object, ...], Meta(min_length=1, max_length=MAX_OBJECTS)]
    spawns: Annotated[tuple[Spawn, ...], Meta(max_length=MAX_SPAWNS)] = ()
    environment: Environment = field(default_factory=Environment)
    fall_limit: Coordinate | None = None


class Avatar(Table, frozen=True, kw_only=True):
    model: str
    hide: tuple[str, ...] = ()
    yaw: Degrees = 0.0  # Turns a model that does not face +z.


class World(Table, frozen=True, kw_only=True):
    places: Annotated[dict[str, Layout], Meta(min_length=1, max_length=MAX_PLACES)]
    title: Annotated[str, Meta(min_length=1, max_length=255)] = "Wayfare"
    start: str | None = None  # By default the first place.
    view: View = View.THIRD_PERSON
    avatar: Avatar | None = None  # By default the traveller.
    movement: Movement = field(default_factory=Movement)
    room: RoomSettings = field(default_factory=RoomSettings)
