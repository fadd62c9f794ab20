"""Turns the places' drafts into units. A record lists the packs that it needs, so those are filled first."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from ....shared.content.place import CellRef, Place, Portal
from ....shared.content.things import KindRef, Look
from ....shared.content.units import UnitRef
from ....shared.records import Vec3
from ..context import BuildContext
from ..description.world import World
from ..meshes.affine import to_vec3
from ..models.registry import ModelRequest
from ..places.builder import KindDraft, PlaceDraft
from ..places.cells import CellDraft
from .packs import Packer, needs_of


class Assembled(NamedTuple):
    places: dict[str, UnitRef]
    kinds: dict[str, KindRef]
    grounds: frozenset[str]  # As `Release.grounds`.
    packer: Packer


def assemble(
    context: BuildContext,
    world: World,
    avatar: ModelRequest,
    kinds: Mapping[str, KindDraft],
    drafts: Mapping[str, PlaceDraft],
    portals: Mapping[str, list[Portal]],
) -> Assembled:
    packer, avatar_needs = Packer(context.units), list(needs_of(avatar.name, avatar.compiled.ref))
    packer.pack_models(avatar_needs, {name: draft.needs for name, draft in drafts.items()})
    packer.pack_apart(kind.draft.needs for kind in kinds.values())

    def add_cell(draft: CellDraft) -> CellRef:
        cell = replace(draft.cell, packs=packer.index(need.unit for need in draft.needs))
        return CellRef(context.add(cell), (to_vec3(draft.bounds[0]), to_vec3(draft.bounds[1])))

    cells = {name: [add_cell(cell) for cell in draft.cells] for name, draft in drafts.items()}
    packer.pack_cells({name: [cell.unit for cell in refs] for name, refs in cells.items()})
    places = {}
    for name, draft in drafts.items():
        layout = world.places[name]
        place = Place(
            cells[name],
            draft.spawns,
            draft.fall_limit,
            draft.environment,
            title=layout.title or name,
            portals=tuple(portals[name]),
            prefetch=tuple(other for other in dict.fromkeys(layout.prefetch) if other != name),
            packs=packer.index([*(cell.unit for cell in cells[name]), *(need.unit for need in avatar_needs)]),
            viewpoints=draft.viewpoints,
            music=layout.music or "",
            terrain=layout.terrain,
            streaming=draft.regions.seal(packer) if draft.regions else None,
        )
        places[name] = context.add(place)
    grounds = frozenset(cells[name][-1].unit.digest for name, draft in drafts.items() if draft.has_added_ground)
    spawned = {
        name: KindRef(add_cell(kind.draft).unit, _placeholder(kind.draft.cell.looks[name]))
        for name, kind in kinds.items()
    }
    return Assembled(places, spawned, grounds, packer)


def _placeholder(look: Look) -> tuple[Vec3, Vec3]:
    return look.bounds if look.model else ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))
