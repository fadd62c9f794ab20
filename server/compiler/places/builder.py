"""Builds a place from its layout: cells of instances, spawns, and a fall limit, light and fog that fit it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from ....shared.content.place import Spawn, Viewpoint
from ....shared.content.space import MAX_COORDINATE
from ....shared.content.things import Look
from ....shared.records import Array, Vec3
from ....shared.rules.script import Blueprint
from ....shared.settings import Environment, Movement
from ..context import BuildContext
from ..description.tables import Primitive, Streaming
from ..description.world import Layout, Object
from ..meshes.affine import to_vec3
from ..meshes.geometry import bounds_of
from ..mistakes import Mistake, Mistakes, Where
from ..models.compiled import CompiledModel
from ..models.names import wrong_clips_and_parts
from ..models.registry import Entry, ModelRegistry, ModelRequest
from ..output.packs import Need
from ..portals.arrivals import surroundings
from ..portals.frames import PortalFrame, are_clear_of, make_frames_cell
from ..spawning.chooser import SpawnChooser
from ..spawning.solids import Solids
from ..spawning.spawns import MAX_FOUND_SPAWNS, spawns_around
from ..streaming.division import divide, require_streamable
from ..streaming.regions import RegionDrafts
from .arrangement import place
from .budgets import Demand, memory_warning, require_within_budgets
from .cells import CellDraft, instantiate, make_cells
from .lighting import fit_environment
from .source_map import ObjectMap, map_objects
from .terrain import extent_of
from .things import InstanceCollector
from .viewpoints import find_viewpoints

FALL_HEIGHTS = 8  # How many of its own heights a character falls below the place before it is brought back.
GROUND_COLOR = "#8fae76"
SMALL_FRACTION = 0.1  # Of a character's height; anything smaller is easy to miss.


@dataclass(frozen=True, slots=True)
class PlaceDraft:
    """All of a place that does not depend on any other."""

    cells: list[CellDraft]
    has_added_ground: bool  # Whether the last of them is one that the compiler added, to stand on.
    spawns: list[Spawn]
    fall_limit: float
    environment: Environment
    frames: list[PortalFrame]
    solids: Solids
    demand: Demand
    viewpoints: tuple[Viewpoint, ...]
    blueprints: tuple[Blueprint, ...]
    regions: RegionDrafts | None  # Of one that streams.
    object_map: ObjectMap

    @property
    def needs(self) -> list[Need]:
        """Those of its core, and those that its regions share."""
        return [*(need for cell in self.cells for need in cell.needs), *(self.regions.shared if self.regions else ())]


@dataclass(frozen=True, slots=True)
class KindDraft:
    draft: CellDraft
    blueprint: Blueprint


class PlaceBuilder:
    """Runs after `ModelRegistry.compile_all`. An object whose model failed to compile is skipped."""

    def __init__(
        self, context: BuildContext, registry: ModelRegistry, movement: Movement, avatar: ModelRequest, players: int
    ) -> None:
        self.warnings: list[str] = []
        self._context = context
        self._registry = registry
        self._movement = movement
        self._avatar = avatar
        self._players = players
        self._looks: dict[str, Look] = {}  # Of the kinds.

    def build_kind(self, entry: Entry, mistakes: Mistakes) -> KindDraft | None:
        """None if it has a mistake. Kinds come before places."""
        collector = InstanceCollector(self._movement, None)
        if self._fill(collector, [entry], mistakes):
            with mistakes.gather(entry.placed.label):
                require_within_budgets(Demand(collector.instances), self._avatar, self._players)
                [draft] = make_cells(collector.instances)
                self._looks |= {each.thing.look: each.look for each in collector.instances if each.thing and each.look}
                return KindDraft(replace(draft, cell=structs.replace(draft.cell, things=())), collector.blueprints[0])
        return None

    def build(self, layout: Layout, where: Where, entries: Sequence[Entry], mistakes: Mistakes) -> PlaceDraft | None:
        """None if it has a mistake."""
        collector = InstanceCollector(self._movement, self._looks, {entry.placed.item.name for entry in entries})
        is_empty = not layout.terrain and not any(entry.request for entry in entries)
        if self._fill(collector, entries, mistakes, layout.streaming) and not is_empty:
            with mistakes.gather(where):
                return self._draft(layout, where, entries, collector)
        return None

    def _fill(
        self,
        collector: InstanceCollector,
        entries: Sequence[Entry],
        mistakes: Mistakes,
        streaming: Streaming | None = None,
    ) -> bool:
        """Adds each entry to the collector. Returns whether all of them, and the avatar, are free of mistakes."""
        added = 0
        for number, entry in enumerate(entries, 1):
            item, label, request = entry.placed.item, entry.placed.label, entry.request
            names_any = item.clip is not None or item.parts or item.clips or item.on_touch or item.on_interact
            names = self._registry.loader.names(request.spec.model) if request and names_any else None
            wrong = list(wrong_clips_and_parts(item, names.nodes, names.clips)) if names else []
            for key, mistake in wrong:
                mistakes.add(label.origin(key, item.kind), mistake)
            if not wrong and (request is None or request.made):
                try:
                    require_streamable(entry, streaming)
                    collector.add(entry, number)
                    added += 1
                except Mistake as mistake:
                    mistakes.add(label, mistake)
        return added == len(entries) and self._avatar.made is not None

    def _draft(
        self, layout: Layout, where: Where, entries: Sequence[Entry], collector: InstanceCollector
    ) -> PlaceDraft:
        instances, streamed = divide(layout.streaming, entries, collector.instances)
        demand = Demand(instances)
        if streamed:
            streamed.add_to(demand)
        models = [
            (entry.placed.transform, entry.request.compiled) for entry in entries if entry.request and not entry.copies
        ]
        require_within_budgets(demand, self._avatar, self._players)
        if warning := memory_warning(self._avatar, instances):
            self.warnings.append(f"{where}: {warning}")
        frames = [PortalFrame.of(doorway, self._movement) for doorway in layout.portals]
        at_portals = streamed.solids_within([surroundings(f, self._movement) for f in frames]) if streamed else []
        cells, solids = make_cells(instances), Solids(self._context, [*instances, *at_portals], layout.terrain)
        beyond = [*(streamed.boxes if streamed else ()), *([extent_of(layout.terrain)] if layout.terrain else ())]
        if frames:
            cells.append(make_frames_cell(self._context, frames))
        chooser = SpawnChooser(self._context, self._movement, layout, instances, streamed)
        is_lone_model = len(entries) == 1 and entries[0].placed.item.model is not None and not entries[0].copies
        survey = chooser.choose(solids, models, collector.sensitive, is_lone_model)
        spawns = list(survey.spawns)
        if not spawns:
            item, spawns = self._lay_ground(bounds_of(np.array([*(cell.bounds for cell in cells), *beyond])), where)
            ground = self._registry.request_and_compile(place(item, where))
            assert ground.request is not None
            added = instantiate(ground, ground.request.compiled.body, len(entries) + 1)
            cells += make_cells([added])
            solids = Solids(self._context, [*instances, *at_portals, added])
        if not layout.spawns:
            spawns = self._clear_of_portals(spawns, frames)
        low, high = bounds_of(np.array([*(cell.bounds for cell in cells), *beyond]))
        fall_limit = self._fall_limit(layout.fall_limit, float(low[1]), spawns)
        has_lamps = any(each.load.lights for each in instances if each.load)
        environment = fit_environment(layout.environment, math.dist(low, high), survey.covered, has_lamps, _sun(models))
        regions = RegionDrafts(self._context, streamed) if streamed else None
        object_map = map_objects(collector.instances)
        if regions:
            object_map.rows.update({new: object_map.rows[old] for new, old in regions.written_ids()})
        listed = find_viewpoints(layout.viewpoints, models), tuple(collector.blueprints), regions, object_map
        return PlaceDraft(cells, not survey.spawns, spawns, fall_limit, environment, frames, solids, demand, *listed)

    def _clear_of_portals(self, spawns: Sequence[Spawn], frames: Sequence[PortalFrame]) -> list[Spawn]:
        is_clear = are_clear_of(frames, np.array([spawn.position for spawn in spawns]), self._movement).all(axis=1)
        if not is_clear.any():
            raise Mistake("there is nowhere to stand without touching a portal", "Give it more ground")
        return [spawns[row] for row in np.flatnonzero(is_clear).tolist()]

    def _fall_limit(self, given: float | None, bottom: float, spawns: Sequence[Spawn]) -> float:
        lowest_spawn = min(spawn.position[1] for spawn in spawns)
        if given is None:
            return max(min(bottom, lowest_spawn) - FALL_HEIGHTS * self._movement.height, -MAX_COORDINATE)
        if given >= lowest_spawn:
            raise Mistake(f"it is not below the spawn at height {lowest_spawn:g}", "Lower it", ("fall_limit",))
        return given

    def _lay_ground(self, bounds: Array, where: Where) -> tuple[Object, list[Spawn]]:
        height = self._movement.height
        size = bounds[1] - bounds[0]
        centre = bounds.mean(axis=0)
        centre[1] = bounds[0, 1] - 0.002  # A hair lower, so that a flat base does not flicker against it.
        distance = math.hypot(size[0], size[2]) / 2 + max(1.5 * height, size[1])
        width = 2 * (distance + height * (math.sqrt(MAX_FOUND_SPAWNS) + 6))
        self.warnings.append(f"{where}: it has nowhere to stand, so a ground was put under it.")
        if size.max() < SMALL_FRACTION * height:
            self.warnings.append(f"{where}: it is only {size.max():.2g} m across. A world.toml can give it a scale.")
        base = to_vec3(centre - (0, height, 0))
        ground = Object(shape=Primitive.CYLINDER, size=(width, height, width), position=base, color=GROUND_COLOR)
        return ground, spawns_around(centre, distance, self._movement)


def _sun(models: Sequence[tuple[Array, CompiledModel]]) -> tuple[Vec3, Vec3] | None:
    """The first directional light that shines from above, in the place's space."""
    for transform, compiled in models:
        if compiled.sun and (direction := transform[:, :3] @ compiled.sun[0])[1] < 0:
            return to_vec3(direction), compiled.sun[1]
    return None
