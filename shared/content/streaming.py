"""What a big place's index says of the part that streams. It names regions and nothing smaller, so it stays tiny.

    place -> regions -> cells, each with a stand-in -> models and collision meshes
          -> skyline -> a stand-in for each whole region

Every distance is measured to the nearest point of a reference's bounds, which hold all that it draws and collides by.
"""

from typing import Annotated, TypeAlias

from msgspec import Meta, field

from ..records import FormatError, Record, Vec3
from .model import ModelRef
from .space import MAX_COORDINATE, Point
from .texture import ByteCount
from .units import UnitRef

MAX_LAYERS = 32
MAX_REGIONS = 4096
MAX_BUNDLES = 256
MIN_LOAD_RADIUS = 16.0
MEMORY_BUDGET = 128 * 10**6

Radius: TypeAlias = Annotated[float, Meta(ge=MIN_LOAD_RADIUS, le=4 * MAX_COORDINATE)]
Bounds: TypeAlias = tuple[Vec3, Vec3]  # Lowest and highest.


class Layer(Record, frozen=True):
    name: str
    load_radius: Radius  # A cell of this layer is wanted within it,
    unload_radius: Radius  # and is kept until it is beyond this.

    def __post_init__(self) -> None:
        if self.unload_radius <= self.load_radius:
            raise FormatError("a layer's unload radius must be more than its load radius")


class Pacing(Record, frozen=True):
    cells_per_tick: Annotated[int, Meta(ge=1, le=64)] = 2  # That are put into the scene.
    budget_ms: Annotated[float, Meta(ge=0.1, le=100)] = 2.0  # Of a tick, for that.
    concurrency: Annotated[int, Meta(ge=1, le=64)] = 8  # Cells that download at once.


class StandIn(Record, frozen=True):
    """Shown in place of what is not loaded: one unturned, untinted instance of a model of one draw and no textures."""

    model: ModelRef
    position: Point


class StreamedRef(Record, frozen=True):
    """All that is needed to plan for a cell without downloading it."""

    unit: UnitRef  # A PackedCell.
    bounds: Bounds
    instances: Annotated[int, Meta(ge=1)]
    memory: ByteCount  # As leases count it: of the cell, with the models and meshes that no other cell has.
    layer: Annotated[int, Meta(ge=0)] = 0  # Into the place's layers.
    solid: bool = False  # Whether it has colliders.
    stand_in: StandIn | None = None


class RegionRef(Record, frozen=True):
    unit: UnitRef  # A Region.
    bounds: Bounds  # Of all its cells.


class Bundle(Record, frozen=True):
    """Objects that are drawn only once rules ask or a player nears. Their colliders are in ordinary cells."""

    cell: StreamedRef  # Its stand-in is a box for each object, and its layer means nothing.
    radius: Annotated[float, Meta(ge=0)]  # With 0 it waits for the rules.


class Streaming(Record, frozen=True):
    cell_size: Annotated[float, Meta(gt=0)]  # Of the grid, which passes through the origin. A cell may overhang.
    layers: Annotated[tuple[Layer, ...], Meta(min_length=1, max_length=MAX_LAYERS)]
    # A region within this shows its cells' stand-ins, and one beyond it the skyline's. No layer unloads beyond it.
    detail_radius: Radius
    regions: Annotated[tuple[RegionRef, ...], Meta(max_length=MAX_REGIONS)] = ()
    skyline: UnitRef | None = None  # A Skyline. Play does not wait for it.
    bundles: Annotated[dict[str, Bundle], Meta(max_length=MAX_BUNDLES)] = field(default_factory=dict)
    memory_budget: Annotated[int, Meta(ge=1)] = MEMORY_BUDGET
    pacing: Pacing = Pacing()
