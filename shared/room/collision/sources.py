"""Where a place's collision comes from, beyond its core. A small place has no source, and imports the code of none."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ...content.place import Place
from ...movement.colliders import Colliders
from .stores import ChunkSource, ChunkStore

if TYPE_CHECKING:
    from .ground import EditedGround, Tiles


class Parcel(NamedTuple):
    """A region's own unit, or one of its cells with that cell's collision meshes."""

    place: str
    region: int
    cell: int | None = None


Units: TypeAlias = Mapping[str, bytes]
Fetch: TypeAlias = Callable[[Parcel, bool], Units | None]
"""Is told whether it is urgent. Gives at least a parcel's units, or None until they have come."""


def all_in(units: Units) -> Fetch:
    return lambda parcel, urgent: units


def stores_of(
    name: str, place: Place, colliders: Colliders, fetch: Fetch, tiles: "Tiles | None" = None
) -> list[ChunkStore]:
    """A terrain's tiles are generated each time, unless `tiles` gives them."""
    sources: list[ChunkSource] = []
    if place.streaming:
        from .cells import CellSource

        sources.append(CellSource(name, place.streaming, colliders.pool, fetch))
    if place.terrain:
        from .ground import BaseGround, Tiles

        sources.append(BaseGround(place.terrain, tiles or Tiles(), colliders.pool))
    return [ChunkStore(colliders, source) for source in sources]


def edited_ground(stores: Iterable[ChunkStore]) -> "EditedGround":
    """A source for one room's or one client's edits, over the stores of a place that has terrain."""
    from .ground import BaseGround, EditedGround

    return EditedGround(next(each.source for each in stores if isinstance(each.source, BaseGround)))
