"""A place is an index of cells; a cell is arrays of instances, for drawing and for collision."""

from typing import Annotated

import numpy as np
from msgspec import Meta, field

from ..records import Array, FormatError, Record, Vec3, require_array, require_indices
from ..settings import Color, Environment
from .model import NO_CLIP, ClipIndex, ModelRef
from .packs import Pack
from .space import Coordinate, Motion, Point, Seconds, Tint
from .streaming import Streaming
from .terrain import Recipe
from .things import Look, Thing
from .units import UnitRef

MAX_PORTALS = 256  # In one place.
MAX_VIEWPOINTS = 256
MAX_PLACE_NAME = 64  # Characters.
MAX_PORTAL_SIDE = 1000.0
PORTAL_THICKNESS = 0.1  # Of its collider.

PlaceName = Annotated[str, Meta(min_length=1, max_length=MAX_PLACE_NAME)]
PortalSide = Annotated[float, Meta(gt=0, le=MAX_PORTAL_SIDE)]


class CollisionMesh(Record):
    """Two-sided triangles, ordered so that each aligned run of 4, 8, 16 and so on is compact in space.

    That order is the mesh's tree: readers compute its boxes, so no stored box can be wrong.
    """

    vertices: Array  # f4[vertices, 3]
    triangles: Array  # u4[triangles, 3]

    def __post_init__(self) -> None:
        require_array("vertices", self.vertices, "f4", None, 3)
        require_array("triangles", self.triangles, "u4", None, 3)
        require_indices("a triangle", self.triangles, len(self.vertices))
        if not len(self.triangles):
            raise FormatError("a collision mesh needs a triangle")


class Platform(Record):
    """A lift, ferry or door: a model and its collider, which follow one path."""

    id: Annotated[int, Meta(ge=1, lt=2**31)]  # Stable, and shared with no other collider of the place.
    model: Annotated[int, Meta(ge=0)]  # Into the cell's models.
    mesh: Annotated[int, Meta(ge=0)]  # Into the cell's meshes.
    transform: Array  # f8[3, 4]: at the start of the path
    motion: Motion
    tint: Tint = (255, 255, 255, 255)
    clip: ClipIndex = NO_CLIP

    def __post_init__(self) -> None:
        require_array("a platform's transform", self.transform, "f8", 3, 4)


class Actor(Record):
    """An object that stays where it is and loops a clip. Its collider, if it has one, is among the cell's."""

    model: Annotated[int, Meta(ge=0)]  # Into the cell's models.
    transform: Array  # f8[3, 4]
    clip: Annotated[int, Meta(ge=0)]  # Into its model's clips.
    phase: Seconds = 0.0  # How far into the clip it is at tick 0.
    tint: Tint = (255, 255, 255, 255)

    def __post_init__(self) -> None:
        require_array("an actor's transform", self.transform, "f8", 3, 4)


class Scenery(Record):
    """Instances that never change."""

    models: Array  # u4[instances]
    bases: Array  # f4[instances, 3, 3]: rotation, scale and shear
    positions: Array  # f8[instances, 3]
    tints: Array  # u1[instances, 4]: sRGB

    def __post_init__(self) -> None:
        require_array("models", self.models, "u4", None)
        require_array("bases", self.bases, "f4", len(self.models), 3, 3)
        require_array("positions", self.positions, "f8", len(self.models), 3)
        require_array("tints", self.tints, "u1", len(self.models), 4)

    @classmethod
    def of(cls, models: Array, transforms: Array, tints: Array) -> "Scenery":
        return cls(models, transforms[:, :, :3].astype("f4"), transforms[:, :, 3].astype("f8"), tints)

    @classmethod
    def at(cls, models: Array, positions: Array) -> "Scenery":
        """Unturned, unscaled and untinted."""
        bases, tints = np.tile(np.eye(3, dtype="f4"), (len(models), 1, 1)), np.full((len(models), 4), 255, "u1")
        return cls(models, bases, positions, tints)

    @property
    def transforms(self) -> Array:
        """f8[instances, 3, 4]"""
        return np.concatenate((self.bases, self.positions[:, :, None]), axis=2)


class ColliderArrays(Record):
    ids: Array  # u4[instances]: stable, from 1 to 2**31 - 1, and unique in the place
    meshes: Array  # u4[instances]
    transforms: Array  # f8[instances, 3, 4]

    def __post_init__(self) -> None:
        require_array("ids", self.ids, "u4", None)
        require_array("meshes", self.meshes, "u4", len(self.ids))
        require_array("transforms", self.transforms, "f8", len(self.ids), 3, 4)
        if np.any((self.ids < 1) | (self.ids >= 2**31)):
            raise FormatError("a collider's id must be from 1 to 2**31 - 1")


class Cell(Record):
    models: list[ModelRef]
    meshes: list[UnitRef]
    scenery: Scenery
    colliders: ColliderArrays
    platforms: tuple[Platform, ...] = ()
    actors: tuple[Actor, ...] = ()
    packs: tuple[Pack, ...] = ()  # For its models and meshes, and all that those refer to.
    looks: dict[str, Look] = field(default_factory=dict)  # Their models and meshes are among the cell's.
    things: tuple[Thing, ...] = ()  # As they start. Their looks are among the cell's.

    def __post_init__(self) -> None:
        require_indices("an instance's model", self.scenery.models, len(self.models))
        require_indices("a collider's mesh", self.colliders.meshes, len(self.meshes))
        if any(p.model >= len(self.models) or p.mesh >= len(self.meshes) for p in self.platforms):
            raise FormatError("a platform refers to a model or mesh that its cell lacks")
        models, meshes = {None, *self.models}, {None, *self.meshes}
        if any(look.model not in models or look.mesh not in meshes for look in self.looks.values()):
            raise FormatError("a look has a model or mesh that its cell lacks")
        if any(thing.look and thing.look not in self.looks for thing in self.things):
            raise FormatError("a thing has a look that its cell lacks")
        players: tuple[Platform | Actor, ...] = (*self.platforms, *self.actors)
        if any(p.model >= len(self.models) or p.clip >= len(self.models[p.model].clips) for p in players):
            raise FormatError("an object refers to a model or clip that its cell lacks")


class CellRef(Record, frozen=True):
    unit: UnitRef
    bounds: tuple[Vec3, Vec3]


class Spawn(Record, frozen=True):
    position: Point  # Of the feet.
    yaw: Annotated[float, Meta(ge=-360, le=360)] = 0.0  # Degrees about +y; 0 faces +z and 90 faces +x.


class Portal(Record, frozen=True):
    """An upright rectangle that leads to another place from either face. It is solid: a cell has its collider."""

    to: PlaceName
    title: str  # Of that place, to show before it is downloaded.
    base: Spawn  # The middle of its lower edge, and the way that its front faces.
    size: tuple[PortalSide, PortalSide]  # Width and height.
    exit: Spawn  # In `to`: where the base is seen from, and the way that looking straight through it faces.
    arrival: Spawn  # In `to`: where a traveller stands, in front of the exit and facing as it does.
    color: Color  # Of its rim, and of its face while it is not a window.


class Viewpoint(Record, frozen=True):
    """A view that a player can choose from the menu."""

    name: str
    position: Point  # Of the eye.
    yaw: Annotated[float, Meta(ge=-360, le=360)]  # As a spawn's.
    pitch: Annotated[float, Meta(ge=-90, le=90)]  # Degrees above the horizon.
    fov: Annotated[float, Meta(ge=1, le=170)]  # Degrees, from top to bottom.


class Place(Record):
    cells: list[CellRef]
    spawns: Annotated[list[Spawn], Meta(min_length=1)]  # Best first, and apart from each other.
    fall_limit: Coordinate  # A character below this height is respawned.
    environment: Environment
    title: str = ""
    portals: Annotated[tuple[Portal, ...], Meta(max_length=MAX_PORTALS)] = ()
    prefetch: Annotated[tuple[PlaceName, ...], Meta(max_length=MAX_PORTALS)] = ()  # To download when idle here.
    packs: tuple[Pack, ...] = ()  # For its cells and the avatar. A unit that no pack lists is a file of its own.
    viewpoints: Annotated[tuple[Viewpoint, ...], Meta(max_length=MAX_VIEWPOINTS)] = ()
    music: str = ""  # The name of a sound that loops here.
    terrain: Recipe | None = None
    streaming: Streaming | None = None  # Of a big place, whose `cells` are only its core.
