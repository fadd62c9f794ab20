"""Pairs each portal with its exit, and reports all the mistakes in that together."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from ....shared.content.place import MAX_PLACE_NAME, PORTAL_THICKNESS, Portal
from ....shared.records import Array
from ....shared.rules.script import Condition
from ..context import BuildContext
from ..description.toml_spans import Key
from ..description.world import Doorway, World
from ..meshes.affine import apply, invert, to_vec3
from ..mistakes import MAX_LISTED_NAMES, MAX_REPORTED, Mistake, Mistakes, Where, suggest
from ..models.registry import ModelRequest
from ..places.budgets import require_within_budgets
from ..places.builder import PlaceDraft
from ..places.things import condition_of
from ..textures.color import parse_hex, to_linear
from .arrivals import Landing, find_landing, landing_at
from .frames import CLEARANCE, PortalFrame, are_clear_of, space_of


class Links:
    """Checks names when it is made, and geometry in `portals`."""

    def __init__(self, world: World, mistakes: Mistakes, root: Where) -> None:
        self.start = next(iter(world.places)) if world.start is None else world.start
        self._world = world
        self._mistakes = mistakes
        self._at = root.at
        # By place and number, for each portal whose names are right: the number of its exit, or None for a spawn.
        self._exits: dict[tuple[str, int], int | None] = {}
        with mistakes.gather(root.at("start")):
            self._require_place(self.start)
        for name in world.places:
            self._check_place(name)

    def portals(
        self, drafts: Mapping[str, PlaceDraft], context: BuildContext, avatar: ModelRequest
    ) -> dict[str, list[Portal]]:
        """The portals of each place. A place that could not be built has no draft."""
        portals: dict[str, list[Portal]] = {name: [] for name in drafts}
        landings: dict[tuple[str, int | None], Landing] = {}
        pairs = set()
        for (name, number), exit in self._exits.items():
            doorway = self._world.places[name].portals[number]
            if doorway.to not in drafts:
                continue
            if (doorway.to, exit) not in landings:
                landings[doorway.to, exit] = self._land(context, doorway.to, drafts[doorway.to], exit)
            if name not in drafts:
                continue
            if (pair := frozenset((name, doorway.to))) not in pairs:
                pairs.add(pair)
                with self._mistakes.gather(self._where(name, number)):
                    players = self._world.room.max_players
                    require_within_budgets(drafts[name].demand, avatar, players, drafts[doorway.to].demand)
            frame, landing = drafts[name].frames[number], landings[doorway.to, exit]
            if landing.exit and landing.arrival:
                color = to_vec3(to_linear(parse_hex(doorway.color)))
                title = self._world.places[doorway.to].title or doorway.to
                portal = Portal(doorway.to, title, frame.base, frame.size, landing.exit, landing.arrival, color)
                portals[name].append(portal)
        return portals

    def locks(self) -> dict[str, dict[int, Condition]]:
        places = {
            name: {number: condition_of(door) for number, door in enumerate(layout.portals) if door.has or door.when}
            for name, layout in self._world.places.items()
        }
        return {name: locks for name, locks in places.items() if locks}

    def warnings(self) -> list[str]:
        reached, pending = {self.start}, [self.start]
        while pending:
            onward = {doorway.to for doorway in self._world.places[pending.pop()].portals} - reached
            reached |= onward
            pending += onward
        return [
            f"{self._at('places', name)}: no portals lead to it from {self.start!r}, so no player can reach it."
            for name in self._world.places
            if name not in reached
        ]

    def _check_place(self, name: str) -> None:
        layout, movement = self._world.places[name], self._world.movement
        gather = self._mistakes.gather
        if not 1 <= len(name) <= MAX_PLACE_NAME:
            cause = f"a place's name needs 1 to {MAX_PLACE_NAME} characters, and this has {len(name):,}"
            self._mistakes.add(self._at("places", name), Mistake(cause, "Rename it; its title can be longer"))
        for number, other in enumerate(layout.prefetch, 1):
            with gather(self._at("places", name, "prefetch", number)):
                self._require_place(other)
        frames = [PortalFrame.of(doorway, movement) for doorway in layout.portals]
        names = [doorway.name for doorway in layout.portals]
        overlaps = _overlaps(frames)
        for number, (doorway, frame) in enumerate(zip(layout.portals, frames, strict=True)):
            add = partial(self._mistakes.add, self._where(name, number))
            if doorway.name is not None and (first := names.index(doorway.name)) < number:
                add(Mistake(f"portals[{first + 1}] is named {doorway.name!r} too", "Rename one of them", ("name",)))
            if (first := overlaps[number].argmax()) < number:
                add(Mistake(f"it lies over portals[{first + 1}], and only one of them could be entered", "Move it"))
            if frame.size[0] < 2 * movement.radius or frame.size[1] < movement.height:
                remedy = f"Make its size at least [{2 * movement.radius:g}, {movement.height:g}], or leave it out"
                add(Mistake("at {:g} by {:g} m it is too small to enter".format(*frame.size), remedy, ("size",)))
            with gather(self._where(name, number)):
                self._exits[name, number] = self._exit_of(name, doorway)
        is_clear = are_clear_of(frames, np.array([spawn.position for spawn in layout.spawns]), movement)
        for spawn, portal in np.argwhere(~is_clear).tolist():
            remedy = f"Move it at least {movement.radius + CLEARANCE * movement.height:.2f} m from the portal"
            mistake = Mistake(f"a player there would touch portals[{portal + 1}]", remedy)
            self._mistakes.add(self._at("places", name, "spawns", spawn + 1), mistake)

    def _exit_of(self, name: str, doorway: Doorway) -> int | None:
        self._require_place(doorway.to, ("to",), besides=name)
        if doorway.to == name:
            raise Mistake("a portal cannot lead to its own place", "Name another place in `to`", ("to",))
        others = self._world.places[doorway.to].portals
        if doorway.exit is not None:
            names = [other.name for other in others]
            if doorway.exit not in names:
                named = list(filter(None, names))
                remedy = suggest(doorway.exit, named) if named else "Give one of its portals that name"
                raise Mistake(f"{doorway.to!r} has no portal named {doorway.exit!r}", remedy, ("exit",))
            return names.index(doorway.exit)
        back = [number for number, other in enumerate(others) if other.to == name]
        if len(back) > 1:  # One that names this portal as its own exit is plainly its other half.
            back = [number for number in back if doorway.name and others[number].exit == doorway.name] or back
        if len(back) > 1:
            listed = ", ".join(others[number].name or f"portals[{number + 1}]" for number in back[:MAX_LISTED_NAMES])
            raise Mistake(
                f"{len(back)} portals of {doorway.to!r} lead back here ({listed}), and any could be its exit",
                "Give one of them a name, and put that name in this portal's `exit`",
            )
        return back[0] if back else None

    def _land(self, context: BuildContext, name: str, draft: PlaceDraft, exit: int | None) -> Landing:
        movement = self._world.movement
        if exit is None:
            return landing_at(draft.spawns[0], movement)
        landing = find_landing(context, draft.frames[exit], draft.frames, draft.solids, draft.fall_limit, movement)
        if not landing.arrival:
            mistake = Mistake(
                "a traveller who comes out of it has nowhere to stand, on either side",
                f"Stand it on still ground, with {1.5 * movement.height:.2g} m of free space in front",
            )
            self._mistakes.add(self._where(name, exit), mistake)
        return landing

    def _require_place(self, name: str, key: Key = (), besides: str | None = None) -> None:
        if name not in self._world.places:
            others = (other for other in self._world.places if other != besides)
            # Finding the nearest name is slow among many places, and is not shown past the first mistakes.
            remedy = suggest(name, others if len(self._mistakes) < MAX_REPORTED else ())
            raise Mistake(f"there is no place named {name!r:.80}", remedy, key)

    def _where(self, name: str, number: int) -> Where:
        return self._at("places", name, "portals", number + 1)


def _overlaps(frames: Sequence[PortalFrame]) -> Array:
    """`[frames, frames]`: whether the middle of either is within the other."""
    middles = np.array([np.add(frame.base.position, (0, frame.size[1] / 2, 0)) for frame in frames])
    within = np.zeros((len(frames), len(frames)), bool)
    for row, frame in zip(within, frames, strict=True):
        offsets = apply(invert(space_of(frame.base)), middles) - (0, frame.size[1] / 2, 0)
        row[:] = (2 * np.abs(offsets) < (*frame.size, PORTAL_THICKNESS)).all(axis=1)
    return np.asarray(within | within.T)
