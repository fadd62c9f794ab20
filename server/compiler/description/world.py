"""A world as its creator describes it. `world.toml` has exactly these keys, and Python can build the same thing."""

from operator import attrgetter
from typing import Annotated, Any, TypeAlias

import numpy as np
from msgspec import Meta, field

from ....shared.content.interface import MAX_ACTIONS, MAX_ITEMS, Switches
from ....shared.content.place import MAX_PORTALS, MAX_VIEWPOINTS, PortalSide, Spawn
from ....shared.content.space import MAX_COORDINATE, Coordinate, Motion, Point, Seconds
from ....shared.content.terrain import Recipe
from ....shared.content.things import LabelText
from ....shared.records import Array, Vec3
from ....shared.settings import Environment, Movement, RoomSettings, View
from .tables import (
    MIN_SCALE,
    Action,
    Conditional,
    Degrees,
    Delay,
    FileName,
    HexColor,
    Item,
    Length,
    Material,
    Name,
    Names,
    Pace,
    Reaction,
    Sound,
    Streaming,
    Table,
    Title,
    Viewpoint,
)
from .tables import Collider as Collider
from .tables import Primitive as Primitive

MAX_PLACES = 1000
MAX_OBJECTS = 1_000_000  # That are written one by one, or in maps.
MAX_INSTANCES = 8_000_000  # With those that are scattered, or cut out of a model.
MAX_SCATTERS = 10_000
MAX_SCATTERED_OBJECTS = 64  # In one copy.
MAX_SPAWNS = 1024
MAX_STEPS = 1000
MAX_ATTACHMENTS = 64
MAX_LAMPS = 10_000
MAX_PRESETS = 1000
MAX_CELL = 100_000
MAX_DEFINITIONS = 1000  # Of kinds, of sounds, and of materials.
WHITE = "#ffffff"
LOOK_KEYS = ("clip", "colliders", "material", "parts", "clips")
_behaviours = attrgetter(
    *("kind", "tags", "data", "label", "prompt", "spin", "bob", "hidden", "sound"),
    *("trigger", "pickup", "on_touch", "on_interact", "character", "parts", "clips"),
)

CellIndex: TypeAlias = Annotated[int, Meta(ge=-MAX_CELL, le=MAX_CELL)]
Generator: TypeAlias = Annotated[str, Meta(pattern=r"\A[^\x00]+\.py:\w+\Z")]
# `require_scale` bounds it, because msgspec 0.23 corrupts memory on a union of a bounded number and a fixed tuple.
Scale: TypeAlias = float | Vec3


class Placement(Table, frozen=True, kw_only=True):
    position: Point = (0.0, 0.0, 0.0)
    rotation: tuple[Degrees, Degrees, Degrees] = (0.0, 0.0, 0.0)
    scale: Scale = 1.0

    def __post_init__(self) -> None:
        require_scale(self.scale)


class Attachment(Placement, frozen=True, kw_only=True):
    """Another model, placed in the space of a node, which it follows."""

    to: str
    model: FileName
    hide: tuple[str, ...] = ()
    only: tuple[str, ...] = ()


class Lamp(Table, frozen=True, kw_only=True):
    """A point light, or with a cone a spot."""

    position: Point = (0.0, 0.0, 0.0)
    color: HexColor = WHITE
    intensity: Annotated[float, Meta(ge=0, le=1e6)] = 10.0  # A metre away, it is as bright as this `sun_intensity`.
    range: Length | None = None
    cone: Annotated[float, Meta(gt=0, le=90)] | None = None  # From the direction to the edge.
    direction: Point = (0.0, -1.0, 0.0)

    def __post_init__(self) -> None:
        if not any(self.direction):
            raise ValueError("direction must not be zero")


class Variant(Table, frozen=True, kw_only=True):
    """What is changed in a model. Parts are named by their nodes."""

    hide: tuple[str, ...] | None = None  # By default its preset's.
    only: tuple[str, ...] = ()
    swing: dict[str, Degrees] = field(default_factory=dict)
    move: dict[str, Placement] = field(default_factory=dict)  # About the node's origin, along the model's axes.
    attach: Annotated[tuple[Attachment, ...], Meta(max_length=MAX_ATTACHMENTS)] = ()
    lights: Annotated[tuple[Lamp, ...], Meta(max_length=MAX_LAMPS)] = ()


class Preset(Table, frozen=True, kw_only=True):
    """What holds for every model that a pattern names. It is scaled, turned and moved as if it had been saved so."""

    scale: Scale | None = None
    rotation: tuple[Degrees, Degrees, Degrees] | None = None
    offset: Point | None = None
    hide: tuple[str, ...] | None = None
    collider: Collider | None = None
    colliders: dict[str, Collider] | None = None

    def __post_init__(self) -> None:
        if self.scale is not None:
            require_scale(self.scale)


class StanceClips(Table, frozen=True, kw_only=True):
    """The name of a clip for each way of moving. One that is left out is guessed, and an empty one is the rest pose."""

    idle: str | None = None
    walk: str | None = None
    run: str | None = None
    jump: str | None = None
    fall: str | None = None


class Object(Variant, frozen=True, kw_only=True):
    """A model, a shape or a trigger, placed once; or only a name, for rules to find and others to be placed by."""

    name: Title | None = None
    parent: str | None = None
    cell: tuple[CellIndex, CellIndex, CellIndex] = (0, 0, 0)
    turns: Annotated[int, Meta(ge=-3, le=3)] = 0  # Quarters, about the cell's middle.
    model: FileName | None = None
    shape: Primitive | None = None
    size: tuple[Length, Length, Length] | None = None  # Of a shape, whose position is the middle of its base.
    steps: Annotated[int, Meta(ge=1, le=MAX_STEPS)] | None = None  # Of stairs.
    position: Point = (0.0, 0.0, 0.0)
    rotation: tuple[Degrees, Degrees, Degrees] = (0.0, 0.0, 0.0)
    scale: Scale = 1.0
    color: HexColor = WHITE
    clip: str | None = None
    phase: Seconds = 0.0  # How far into its clip it starts.
    collider: Collider | None = Collider.MESH  # With None it is its preset's, or else a mesh.
    colliders: dict[str, Collider] = field(default_factory=dict)
    motion: Motion | None = None  # Its pivot is in the object's own space, and its move in the place's.
    material: Name | None = None
    kind: Name | None = None
    tags: Names = ()
    data: dict[str, Any] = field(default_factory=dict)
    label: LabelText = ""
    prompt: LabelText = ""
    spin: Annotated[float, Meta(ge=-3600, le=3600)] = 0.0
    bob: Annotated[float, Meta(ge=0, le=100)] = 0.0
    hidden: bool = False
    sound: Name | None = None
    trigger: bool = False  # An unseen box of `size`.
    pickup: Name | None = None
    respawn_after: Delay | None = None  # Of a pickup.
    on_touch: Reaction | None = None
    on_interact: Reaction | None = None
    character: bool = False
    movement: Pace = Pace()
    stances: StanceClips = StanceClips()
    parts: tuple[str, ...] = ()  # That rules swing, beyond those named in their source.
    clips: tuple[str, ...] = ()  # That rules play, beyond those named in their source.
    layer: Name | None = None  # By default its size decides.
    pinned: bool = False
    on_ground: bool = False
    bundle: Name | None = None

    def __post_init__(self) -> None:
        require_scale(self.scale)
        if self.kind is None:  # Or else it is checked once it has its kind's keys.
            self.require_agreement()

    def require_agreement(self) -> None:
        bodies = (self.model is not None) + (self.shape is not None) + self.trigger
        if bodies > 1 and self.trigger:
            raise ValueError("a trigger is an unseen box, with no model or shape; any thing can be touched as it is")
        if bodies > 1 or not (bodies or self.is_thing):
            raise ValueError("an object needs either a model or a shape, and not both; or else a name or a kind")
        if not self.is_drawn:
            self._require_no_looks()
        if self.size is not None and self.shape is None and not self.trigger:
            raise ValueError("only a shape has a size; a model takes a scale")
        if self.pinned and (self.layer or self.bundle):
            raise ValueError("a pinned object is always loaded, so it is in no layer or bundle")
        if self.steps is not None and self.shape != Primitive.STAIRS:
            raise ValueError("only stairs have steps")
        if self.motion is not None and self.collider == Collider.NONE and not self.colliders and not self.is_thing:
            raise ValueError("an object with a motion needs a box or mesh collider, or a name")
        if self.phase and (self.clip is None or self.motion is not None):
            raise ValueError("only an object with a clip and no motion has a phase; a motion has a phase of its own")
        if self.respawn_after is not None and self.pickup is None:
            raise ValueError("only a pickup has respawn_after; on_touch and on_interact take one of their own")
        if not self.character and (self.movement != Pace() or self.stances != StanceClips()):
            raise ValueError("only an object with `character = true` has movement and stances")
        if self.character and (
            self.trigger or self.motion or self.parts or any(r.swing for r in self.reactions.values())
        ):
            raise ValueError("a character walks, so it is no trigger, and has no motion and no parts that swing")

    def _require_no_looks(self) -> None:
        looks = [getattr(self, key) for key in (*Variant.__struct_fields__, *LOOK_KEYS)]
        looks += [reaction.swing or reaction.play for reaction in self.reactions.values()]
        if any(looks) or self.color != WHITE or self.collider not in (None, Collider.MESH):
            raise ValueError("an object with no model or shape has no parts, clips, colour or collider")
        if not self.trigger and self.kind is None and (self.on_touch or self.pickup):
            raise ValueError("it has nothing to touch; give it a model, a shape or `trigger = true`")

    @property
    def is_drawn(self) -> bool:
        return self.model is not None or self.shape is not None or self.character

    @property
    def has_behaviour(self) -> bool:
        return any(_behaviours(self))

    @property
    def is_thing(self) -> bool:
        """Whether rules can find it and change it."""
        return self.name is not None or self.has_behaviour

    @property
    def reactions(self) -> dict[str, Reaction]:
        return {key: reaction for key in ("on_touch", "on_interact") if (reaction := getattr(self, key))}

    @property
    def factors(self) -> Array:
        """Its scale on each axis, with its size."""
        return np.asarray(np.multiply(self.scale, self.size or (1.0, 1.0, 1.0)))


class TileMap(Table, frozen=True, kw_only=True):
    """Objects laid out as text, seen from above: a character is a cell, columns run towards +x and rows towards +z."""

    rows: str
    legend: dict[str, Object | tuple[Object, ...]]
    cell: tuple[CellIndex, CellIndex, CellIndex] = (0, 0, 0)  # Of its first character.


class Scatter(Table, frozen=True, kw_only=True):
    """Many copies of a model, or of a few objects that stand together: at random in an area, or at given positions."""

    model: FileName | None = None
    objects: Annotated[tuple[Object, ...], Meta(max_length=MAX_SCATTERED_OBJECTS)] = ()
    area: tuple[tuple[Coordinate, Coordinate], tuple[Coordinate, Coordinate]] | None = None  # Two corners: x and z.
    count: Annotated[int, Meta(ge=1, le=MAX_INSTANCES)] | None = None
    density: Annotated[float, Meta(gt=0, le=10_000)] | None = None  # Copies in each square metre.
    seed: Annotated[int, Meta(ge=0)] | None = None
    height: Coordinate = 0.0
    yaw: tuple[Degrees, Degrees] | None = None  # From and to. By default, any in an area.
    scale: tuple[Length, Length] = (1.0, 1.0)
    colors: Annotated[tuple[HexColor, ...], Meta(max_length=256)] = ()  # For its white objects.
    # Lists or arrays, with an entry for each copy.
    positions: Any = None
    yaws: Any = None
    scales: Any = None
    tints: Any = None

    def __post_init__(self) -> None:
        if (self.model is None) == (not self.objects):
            raise ValueError("a scatter needs either a model or objects, and not both")
        if (self.area is None) == (self.positions is None):
            raise ValueError("a scatter needs either an area or positions, and not both")
        if (self.count is not None) + (self.density is not None) != (self.area is not None):
            raise ValueError("an area needs either a count or a density, and positions need neither")
        for item in self.objects:
            if item.is_thing or item.motion or item.clip or item.parent or any(item.cell) or item.turns:
                raise ValueError("scattered objects are scenery: they have no name, behaviour, motion, clip or cell")


class Doorway(Conditional, frozen=True, kw_only=True):
    """A portal: an upright rectangle that leads to another place from either face."""

    to: str
    position: Point = (0.0, 0.0, 0.0)  # The middle of its lower edge.
    on_ground: bool = False
    yaw: Degrees = 0.0  # The way that its front faces.
    size: tuple[PortalSide, PortalSide] | None = None  # Width and height. By default it fits the avatar.
    color: HexColor = "#6fd0ff"
    name: Title | None = None
    exit: str | None = None  # The name of a portal in `to`. By default the one that leads back, or else a spawn.


class PartialEnvironment(Environment, frozen=True):
    """Its fields that are not among `given` are fitted to the place. A plain `Environment` is kept whole."""

    given: frozenset[str] = frozenset()


class Layout(Table, frozen=True, kw_only=True):
    """One place. What is left out is fitted to its objects."""

    objects: Annotated[tuple[Object, ...], Meta(max_length=MAX_OBJECTS)] = ()
    maps: tuple[TileMap, ...] = ()
    scatter: Annotated[tuple[Scatter, ...], Meta(max_length=MAX_SCATTERS)] = ()
    terrain: Recipe | None = None
    streaming: Streaming | None = None  # Without it, a place streams if it is big.
    grid: Scale = 1.0  # The size of a cell.
    title: Title | None = None  # By default its name.
    portals: Annotated[tuple[Doorway, ...], Meta(max_length=MAX_PORTALS)] = ()
    prefetch: Annotated[tuple[str, ...], Meta(max_length=MAX_PORTALS)] = ()
    spawns: Annotated[tuple[Spawn, ...], Meta(max_length=MAX_SPAWNS)] = ()
    lights: Annotated[tuple[Lamp, ...], Meta(max_length=MAX_LAMPS)] = ()
    environment: Environment = field(default_factory=PartialEnvironment)
    fall_limit: Coordinate | None = None
    generate: Generator | None = None
    music: Name | None = None
    viewpoints: Annotated[tuple[Viewpoint, ...], Meta(max_length=MAX_VIEWPOINTS)] = ()

    def __post_init__(self) -> None:
        require_scale(self.grid, "grid")
        if not self.objects and not self.maps and not self.scatter and not self.generate and not self.terrain:
            raise ValueError("a place needs `objects`, `maps` or `terrain`, or a function to `generate` them")


class Avatar(Variant, frozen=True, kw_only=True):
    model: FileName | None = None  # By default the traveller.
    yaw: Degrees = 0.0  # Turns a model that does not face +z.
    clips: StanceClips = field(default_factory=StanceClips)
    color: HexColor = WHITE
    tint: tuple[str, ...] | None = None  # The parts that take each player's own colour.


class World(Table, frozen=True, kw_only=True):
    places: Annotated[dict[str, Layout], Meta(min_length=1, max_length=MAX_PLACES)]
    title: Title = "Wayfare"
    start: str | None = None  # By default the first place.
    view: View = View.THIRD_PERSON
    models: Annotated[dict[str, Preset], Meta(max_length=MAX_PRESETS)] = field(default_factory=dict)
    avatar: Avatar = field(default_factory=Avatar)
    movement: Movement = field(default_factory=Movement)
    room: RoomSettings = field(default_factory=RoomSettings)
    kinds: Annotated[dict[str, Object], Meta(max_length=MAX_DEFINITIONS)] = field(default_factory=dict)
    materials: Annotated[dict[str, Material], Meta(max_length=MAX_DEFINITIONS)] = field(default_factory=dict)
    sounds: Annotated[dict[str, FileName | Sound], Meta(max_length=MAX_DEFINITIONS)] = field(default_factory=dict)
    items: Annotated[dict[str, Item], Meta(max_length=MAX_ITEMS)] = field(default_factory=dict)
    actions: Annotated[dict[str, Name | Action], Meta(max_length=MAX_ACTIONS)] = field(default_factory=dict)
    ui: Switches = Switches()


def require_scale(scale: Scale, name: str = "scale") -> None:
    factors = scale if isinstance(scale, tuple) else (scale,)
    if not all(MIN_SCALE <= abs(factor) <= MAX_COORDINATE for factor in factors):
        raise ValueError(f"{name} must be from {MIN_SCALE:f} to {MAX_COORDINATE:,.0f}, or the negative of that")
