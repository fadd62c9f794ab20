"""Chooses the spawns of a place: those that it lists, or else those that its models mark, or else the best found."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ....shared.content.place import Spawn
from ....shared.content.space import MAX_COORDINATE
from ....shared.records import Array
from ....shared.settings import Movement
from ..context import BuildContext
from ..description.world import MAX_SPAWNS, Layout
from ..meshes.affine import compose, to_vec3
from ..mistakes import Mistake
from ..models.compiled import CompiledModel
from ..places.cells import Instance
from ..places.terrain import START_BOX, find_spawns_on
from ..streaming.division import StreamedScenery
from .solids import Solids, are_within
from .spawns import Survey, find_spawns, find_spawns_within

MAX_SURVEYED_TRIANGLES = 10_000_000
SURVEY_RADII = 100  # Of a character: how far from its middle a big place is searched for spawns.


class SpawnChooser:
    def __init__(
        self,
        context: BuildContext,
        movement: Movement,
        layout: Layout,
        core: Sequence[Instance],
        streamed: StreamedScenery | None,
    ) -> None:
        self._context = context
        self._movement = movement
        self._layout = layout
        self._core = core
        self._streamed = streamed

    def choose(
        self, solids: Solids, models: Sequence[tuple[Array, CompiledModel]], avoided: Array, is_lone_model: bool
    ) -> Survey:
        """`models` has each one's transform. A spawn that is found keeps out of the `avoided` boxes if it can."""
        layout, streamed = self._layout, self._streamed
        if layout.spawns:
            return Survey(layout.spawns)
        if marked := _marked_spawns(models):  # It is still surveyed, to be lit as it would be without them.
            is_small = not streamed and not layout.terrain and solids.triangles <= MAX_SURVEYED_TRIANGLES
            return Survey(marked, self._survey(solids, is_lone_model).covered if is_small else 0.0)
        if layout.terrain:
            near = streamed.solids_within([START_BOX]) if streamed else []
            boxes = np.reshape([each.bounds for each in (*self._core, *near)], (-1, 2, 3))
            return Survey(tuple(find_spawns_on(layout.terrain, boxes, self._movement)))
        survey = (streamed and self._survey_middle(streamed)) or self._survey(solids, is_lone_model)
        return _without(survey, are_within(avoided, _feet(survey), self._movement))

    def _survey_middle(self, streamed: StreamedScenery) -> Survey | None:
        """Searches only a small part of a big place. None if nothing that streams is solid."""
        survey, reach = None, SURVEY_RADII * self._movement.radius * np.array([[-1, -np.inf, -1], [1, np.inf, 1]])
        for middle in streamed.middles():
            box = middle + reach
            solids = Solids(self._context, [*self._core, *streamed.solids_within([box])]).within(box)
            if (survey := self._survey(solids, False, box)).spawns:
                break
        return survey

    def _survey(self, solids: Solids, is_lone_model: bool, box: Array | None = None) -> Survey:
        if not solids.triangles:
            return Survey()
        if solids.triangles > MAX_SURVEYED_TRIANGLES:
            cause = f"spawns are not searched for in over {MAX_SURVEYED_TRIANGLES:,} triangles"
            raise Mistake(cause, "List its spawns")
        movement, light = self._movement, self._layout.environment.sun_direction

        def search() -> Survey:
            if box is None:
                return find_spawns(solids.corners(), movement, light, may_be_prop=is_lone_model)
            return find_spawns_within(solids.corners(), box, movement, light)

        survey = self._context.remember(Survey, (solids.identity(), movement, light, is_lone_model, box), search)
        return _without(survey, solids.are_in_a_path(_feet(survey), movement))


def _feet(survey: Survey) -> Array:
    return np.array([spawn.position for spawn in survey.spawns])


def _without(survey: Survey, unwanted: Array) -> Survey:
    """Drops the unwanted spawns, unless that would leave none."""
    return Survey(tuple(itertools.compress(survey.spawns, ~unwanted)) or survey.spawns, survey.covered)


def _marked_spawns(models: Sequence[tuple[Array, CompiledModel]]) -> tuple[Spawn, ...]:
    """Each is at the origin of its node, and faces that node's +z."""
    nodes = (compose(transform, node) for transform, compiled in models for node in compiled.spawns)
    spawns = []
    for node in itertools.islice(nodes, MAX_SPAWNS):
        if not np.abs(node[:, 3]).max() <= MAX_COORDINATE:
            raise Mistake(f"a spawn that it marks is over {MAX_COORDINATE:,.0f} m from the origin", "Move it nearer")
        spawns.append(Spawn(to_vec3(node[:, 3]), math.degrees(math.atan2(node[0, 2], node[2, 2]))))
    return tuple(spawns)
