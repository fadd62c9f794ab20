"""Sites and their portals become units. A record is sealed after all that it refers to has its place in a pack."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from ....shared.content.place import CellRef, Place, Portal
from ....shared.content.things import KindRef, Look
from ....shared.content.units import UnitRef
from ....shared.records import Vec3
from ..context import Workshop
from ..description.world import World
from ..meshes.affine import to_vec3
from ..models.registry import Order
from ..places.builder import Kind, Site
from ..places.cells import Draft
from .packs import Stowage, needs_of


class Assembled(NamedTuple):
    places: dict[str, UnitRef]
    kinds: dict[str, KindRef]
    grounds: frozenset[str]
    stowage: Stowage


def assemble(
    workshop: Workshop,
    world: World,
    avatar: Order,
    kinds: Mapping[str, Kind],
    sites: Mapping[str, Site],
    portals: Mapping[str, list[Portal]],
) -> Assembled:
    stowage, worn = Stowage(workshop.units), list(needs_of(avatar.name, avatar.piece.ref))
    stowage.stow_models(worn, {name: site.needs for name, site in sites.items()})
    stowage.stow_apart(kind.draft.needs for kind in kinds.values())

    def add_cell(draft: Draft) -> CellRef:
        cell = replace(draft.cell, packs=stowage.index(need.unit for need in draft.needs))
        return CellRef(workshop.add(cell), (to_vec3(draft.bounds[0]), to_vec3(draft.bounds[1])))

    cells = {name: [add_cell(draft) for draft in site.cells] for name, site in sites.items()}
    stowage.stow_cells({name: [cell.unit for cell in refs] for name, refs in cells.items()})
    places = {}
    for name, site in sites.items():
        layout = world.places[name]
        place = Place(
            cells[name],
            site.spawns,
            site.fall_limit,
            site.environment,
            title=layout.title or name,
            portals=tuple(portals[name]),
            prefetch=tuple(other for other in dict.fromkeys(layout.prefetch) if other != name),
            packs=stowage.index([*(cell.unit for cell in cells[name]), *(need.unit for need in worn)]),
            viewpoints=site.viewpoints,
            music=layout.music or "",
            terrain=layout.terrain,
            streaming=site.districts.seal(stowage) if site.districts else None,
        )
        places[name] = workshop.add(place)
    grounds = frozenset(cells[name][-1].unit.digest for name, site in sites.items() if site.has_added_ground)
    spawned = {
        name: KindRef(add_cell(kind.draft).unit, _placeholder(kind.draft.cell.looks[name]))
        for name, kind in kinds.items()
    }
    return Assembled(places, spawned, grounds, stowage)


def _placeholder(look: Look) -> tuple[Vec3, Vec3]:
    return look.bounds if look.model else ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))
