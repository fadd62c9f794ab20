"""What the simulation's worker and the terrain's say to each other."""

from typing import TypeAlias

from ...shared.content.model import Model
from ...shared.content.place import CollisionMesh
from ...shared.content.terrain import Edit, Recipe
from ...shared.conversation import Note
from ...shared.records import Record, Vec3
from ...shared.terrain.keys import TileKey

UNKNOWN = -1  # The revision of a tile that was made with some other list of edits.


class MeshVersion(Record, frozen=True, array_like=True):
    """How a tile was meshed."""

    faces: int  # That have skirts.
    revision: int  # How many edits it has had.


class PlaceNote(Note):
    place: int  # A number from `TerrainClient.subscribe`.


class Open(PlaceNote):
    """Starts on a place's terrain with no edits, from the tiles that the simulation has already."""

    recipe: Recipe
    horizon: float
    shown: list[tuple[TileKey, MeshVersion]]
    solid: list[tuple[TileKey, int]]  # With their revisions.


class Close(PlaceNote):
    pass


class Eye(PlaceNote):
    position: Vec3
    forward: Vec3
    detail: float
    body: tuple[Vec3, Vec3]  # The box that must be solid.


class Edited(PlaceNote):
    edits: list[Edit]  # The next ones.


class Allow(PlaceNote):
    models: int  # How many it may have sent in all, but for those that edits call for.


class AddCollision(PlaceNote):
    key: TileKey
    revision: int
    surface: CollisionMesh | None


class DropCollision(PlaceNote):
    keys: list[TileKey]


class EditsApplied(PlaceNote):
    edits: int  # How many of them all of the collision now includes.


class Meshed(PlaceNote):
    """It is not shown until a Swap says so."""

    key: TileKey
    version: MeshVersion
    model: Model | None


class Swap(PlaceNote):
    """All in one frame."""

    shown: list[TileKey]
    hidden: list[TileKey]
    discarded: list[TileKey]  # Meshed, and no longer wanted.


class Backlog(PlaceNote):
    tiles: int  # That the eye still lacks.
    covered: bool  # There is ground to the horizon, however coarse.
    eye: Vec3
    detail: float


class Heartbeat(Note):
    """It comes every second, so silence is a hung worker."""

    counts: dict[str, int]  # Of tiles: generated, cached and damaged.
    cache_problem: str = ""
    unwritten_bytes: int = 0


ToService: TypeAlias = Open | Close | Eye | Edited | Allow
ToSource: TypeAlias = AddCollision | DropCollision | EditsApplied | Meshed | Swap | Backlog
FromService: TypeAlias = ToSource | Heartbeat
