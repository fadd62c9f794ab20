"""The tables of `world.toml` that make a world a game, and the kinds of value that all its tables share."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Literal, TypeAlias, TypeVar

from msgspec import Meta, Struct, field

from ....shared.content.space import MAX_COORDINATE, Point
from ....shared.content.streaming import MAX_BUNDLES, MAX_LAYERS, MEMORY_BUDGET, MIN_LOAD_RADIUS, Pacing, Radius
from ....shared.content.things import LabelText
from ....shared.rules.script import Count, Flag
from ....shared.settings import Fraction

MIN_SCALE = 1e-6
MAX_NAME = 64  # Characters, of a tag or of the name of an item, kind, sound, material or action.
MAX_NAMES = 256  # In one list.
MAX_LOAD_RADIUS = 20_000

Degrees: TypeAlias = Annotated[float, Meta(ge=-360, le=360)]
Length: TypeAlias = Annotated[float, Meta(ge=MIN_SCALE, le=MAX_COORDINATE)]
FileName: TypeAlias = Annotated[str, Meta(pattern=r"\A[^\x00]+\Z")]  # A path within the world's folder.
Title: TypeAlias = Annotated[str, Meta(min_length=1, max_length=255)]
HexColor: TypeAlias = Annotated[str, Meta(pattern=r"\A#[0-9a-fA-F]{6}\Z")]
Name: TypeAlias = Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
Names: TypeAlias = Annotated[tuple[Name, ...], Meta(max_length=MAX_NAMES)]
Delay: TypeAlias = Annotated[float, Meta(gt=0, le=86_400)]
Amount: TypeAlias = Annotated[float, Meta(ge=0, le=200)]
Counts: TypeAlias = Name | tuple[Name, ...] | dict[str, Count]  # A name alone is one of that item.
Flags: TypeAlias = Name | tuple[Name, ...] | dict[str, Flag]  # A name alone is true.


T = TypeVar("T")


def as_dict(names: str | tuple[str, ...] | Mapping[str, T], value: T) -> dict[str, T]:
    """`Counts` or `Flags` in full. A name that stands alone takes `value`."""
    if isinstance(names, Mapping):
        return dict(names)
    return dict.fromkeys([names] if isinstance(names, str) else names, value)


class Collider(StrEnum):
    NONE = "none"
    BOX = "box"
    MESH = "mesh"


class Primitive(StrEnum):
    BOX = "box"
    SPHERE = "sphere"
    CYLINDER = "cylinder"
    CONE = "cone"
    RAMP = "ramp"  # Rises towards +z.
    STAIRS = "stairs"  # Rise towards +z.
    PLANE = "plane"  # Level, with no thickness.


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of `world.toml`."""


class Conditional(Table, frozen=True, kw_only=True):
    has: Counts = ()
    when: Flags = ()
    otherwise: LabelText = ""


class Reaction(Conditional, frozen=True, kw_only=True):
    """What an object does when it is touched or interacted with."""

    give: Counts = ()
    take: Counts = ()
    set: Flags = ()
    say: LabelText = ""
    sound: Name | None = None
    burst: HexColor | None = None
    swing: dict[str, Degrees] = field(default_factory=dict)
    play: str | None = None
    launch: Point | None = None
    teleport: Point | None = None
    checkpoint: bool = False
    respawn: bool = False
    remove: bool = False
    respawn_after: Delay | None = None


class Pace(Table, frozen=True, kw_only=True):
    """Where a character's movement differs from the players'."""

    height: Amount | None = None
    radius: Amount | None = None
    step_height: Amount | None = None
    slope_limit: Amount | None = None
    walk_speed: Amount | None = None
    run_speed: Amount | None = None
    jump_height: Amount | None = None
    gravity: Amount | None = None


class Material(Table, frozen=True, kw_only=True):
    """What is left out stays as the shape or model has it."""

    color: HexColor | None = None
    metallic: Fraction | None = None
    roughness: Fraction | None = None
    emissive: HexColor | None = None
    glow: Annotated[float, Meta(ge=0, le=1000)] | None = None
    opacity: Fraction | None = None
    unlit: bool | None = None
    texture: FileName | None = None
    tile: Length = 1.0  # Metres for each copy of the texture, where there are no UVs.
    pixelated: bool = False


class Sound(Table, frozen=True, kw_only=True):
    file: FileName
    volume: Annotated[float, Meta(ge=0, le=4)] = 1.0
    range: Annotated[float, Meta(gt=0, le=10_000)] = 30.0


class Action(Table, frozen=True, kw_only=True):
    key: Name | tuple[Name, ...] = ()
    mouse: Literal["left", "middle", "right"] | None = None
    gamepad: Name | None = None
    touch: bool = True
    title: Name | None = None


class Item(Table, frozen=True, kw_only=True):
    title: Name | None = None
    icon: Annotated[str, Meta(max_length=16)] = ""
    shown: bool = True


class Viewpoint(Table, frozen=True, kw_only=True):
    name: Name
    position: Point
    look_at: Point | None = None
    yaw: Degrees = 0.0
    pitch: Annotated[float, Meta(ge=-90, le=90)] = 0.0
    fov: Annotated[float, Meta(ge=1, le=170)] = 60.0

    def __post_init__(self) -> None:
        if self.look_at is not None and (self.yaw or self.pitch):
            raise ValueError("a viewpoint has either look_at, or yaw and pitch")


class StreamingLayer(Table, frozen=True, kw_only=True):
    load_radius: Annotated[float, Meta(ge=MIN_LOAD_RADIUS, le=MAX_LOAD_RADIUS)]
    unload_radius: Annotated[float, Meta(gt=MIN_LOAD_RADIUS, le=2 * MAX_LOAD_RADIUS)] | None = None

    def __post_init__(self) -> None:
        if self.unload_radius is not None and not 1.05 <= self.unload_radius / self.load_radius <= 4:
            raise ValueError(f"unload_radius must be from 1.05 to 4 times load_radius, which is {self.load_radius:g}")


class Bundle(Table, frozen=True, kw_only=True):
    radius: Annotated[float, Meta(ge=0, le=MAX_LOAD_RADIUS)]


class Streaming(StreamingLayer, frozen=True, kw_only=True):
    """A place that has this table streams, however small it is."""

    load_radius: Annotated[float, Meta(ge=MIN_LOAD_RADIUS, le=MAX_LOAD_RADIUS)] = 160.0
    enabled: bool = True
    cell_size: Annotated[float, Meta(ge=8, le=4096)] = 128.0
    detail_radius: Radius | None = None
    layers: Annotated[dict[str, StreamingLayer], Meta(max_length=MAX_LAYERS - 3)] = field(default_factory=dict)
    bundles: Annotated[dict[str, Bundle], Meta(max_length=MAX_BUNDLES)] = field(default_factory=dict)
    memory_mb: Annotated[float, Meta(ge=1, le=1000)] = MEMORY_BUDGET / 10**6
    cells_per_tick: Annotated[int, Meta(ge=1, le=64)] = Pacing().cells_per_tick
    budget_ms: Annotated[float, Meta(ge=0.1, le=100)] = Pacing().budget_ms
    concurrency: Annotated[int, Meta(ge=1, le=64)] = Pacing().concurrency
