"""A client's copy of each place's things: its cells', as the room has changed them, with the solid ones as colliders.

Changes take effect with the snapshot that follows them, so the things and the owner's state are always of one tick.
"""

from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from ..content.manifest import Manifest
from ..content.place import Cell, CollisionMesh
from ..content.terrain import Edit
from ..content.things import FIRST_SPAWNED_ID, MAX_THINGS, Look, Thing
from ..content.units import unseal
from ..movement.boxes import Boxes
from ..movement.colliders import Colliders
from ..records import FormatError
from ..wire.messages import Things

NEWS_KEPT = 32  # Ticks. A reader that is further behind compares every thing.

CollidersOf: TypeAlias = Callable[[str], Colliders]  # By place. It raises FormatError for one that is not loaded.
Changes: TypeAlias = dict[int, Thing | None]  # By id. None has gone.


class KindShapes(NamedTuple):
    """What prediction needs of a kind."""

    looks: Mapping[str, Look]
    meshes: Mapping[str, CollisionMesh]  # By digest.


def load_kinds(manifest: Manifest, units: Mapping[str, bytes]) -> dict[str, KindShapes]:
    """For a client that has the whole release at hand."""
    cells = {name: unseal(ref.unit, units[ref.unit.digest], Cell) for name, ref in manifest.kinds.items()}
    return {
        name: KindShapes(cell.looks, {ref.digest: unseal(ref, units[ref.digest], CollisionMesh) for ref in cell.meshes})
        for name, cell in cells.items()
    }


class Replica:
    """The things of one loaded place."""

    def __init__(self, scenery: Colliders, changes: Changes, kinds: Mapping[str, KindShapes]) -> None:
        self.scenery, self.colliders = scenery, scenery.fork()
        self.things: dict[int, Thing] = {}
        self.edits: list[Edit] = []  # To its terrain. It only grows, until it is another list.
        self.prompting: set[int] = set()  # Those that can be interacted with,
        self.boxes = Boxes()  # and where, unless they are characters.
        self.version = 0
        self.news = deque[tuple[int, Changes]](maxlen=NEWS_KEPT)  # Of the latest versions, each with its tick.
        self._own = {name: look for cell in scenery.cells.values() for name, look in cell.looks.items()}
        self._looks = dict(self._own)
        self._take_kinds(kinds)
        start: Changes = {thing.id: thing for cell in scenery.cells.values() for thing in cell.things}
        self._apply(start | changes)

    def change(self, changes: Changes, tick: int) -> None:
        self._apply(changes)
        self.version += 1
        self.news.append((tick, changes))

    def set_kinds(self, kinds: Mapping[str, KindShapes]) -> None:
        before = self._looks
        self._take_kinds(kinds)
        if changed := {name for name, look in self._looks.items() if before.get(name) is not look}:
            self._apply({number: thing for number, thing in self.things.items() if thing.look in changed})

    def _take_kinds(self, kinds: Mapping[str, KindShapes]) -> None:
        self._looks = {name: look for kind in kinds.values() for name, look in kind.looks.items()} | self._own
        self._meshes = [self.colliders.pool.hold(*entry) for kind in kinds.values() for entry in kind.meshes.items()]

    def _apply(self, changes: Changes) -> None:
        solids: dict[int, tuple[Thing, str | None] | None] = {}
        for number, thing in changes.items():
            if number in self.prompting:
                self.prompting.remove(number)
                self.boxes.remove(number)
            if thing is None:
                self.things.pop(number, None)
                solids[number] = None
                continue
            self.things[number], look = thing, self._looks.get(thing.look)
            solids[number] = thing, look.mesh.digest if look and look.mesh else None
            if thing.prompt and look and not thing.hidden:
                self.prompting.add(number)
                self.boxes.set(thing, look.bounds)
        if len(self.things) > MAX_THINGS:
            raise FormatError(f"a place has more than {MAX_THINGS:,} things")
        if solids:
            self.colliders.set_things(solids)


class Replicas:
    """The room may tell of a place before it is loaded, so what it says is kept apart until a replica is asked for."""

    def __init__(self, colliders_of: CollidersOf) -> None:
        self.heard: list[Things] = []  # Since the last snapshot.
        self.colliders_of = colliders_of
        self._kinds: Mapping[str, KindShapes] = {}
        # By place:
        self._changes: dict[str, Changes] = {}  # Since its cells.
        self._edits: dict[str, list[Edit]] = {}
        self._replicas: dict[str, Replica] = {}

    def __getitem__(self, place: str) -> Replica:
        scenery, replica = self.colliders_of(place), self._replicas.get(place)
        if replica is None or replica.scenery is not scenery:
            replica = self._replicas[place] = Replica(scenery, self._changes.get(place, {}), self._kinds)
            replica.edits = self._edits.setdefault(place, [])
        return replica

    def __contains__(self, place: str) -> bool:
        """Whether the room has told of it."""
        return place in self._changes

    def settle(self, tick: int) -> bool:
        """Takes what has been heard. Returns whether any place has started afresh."""
        heard, self.heard = self.heard, []
        for event in heard:
            if event.baseline:
                self.unload(event.place)
                self._changes[event.place] = {}
            changes: Changes = dict.fromkeys(event.gone) | {thing.id: thing for thing in event.changed}
            if (ledger := self._changes.get(event.place)) is not None:
                ledger |= changes
                for number in event.gone:
                    if number >= FIRST_SPAWNED_ID and ledger[number] is None:
                        del ledger[number]
                if event.baseline or event.refilled:
                    self._edits[event.place] = []
                self._edits[event.place] += event.edits
                if replica := self._replicas.get(event.place):
                    replica.edits = self._edits[event.place]
                    replica.change(changes, tick)
        return any(event.baseline for event in heard)

    def set_kinds(self, kinds: Mapping[str, KindShapes]) -> None:
        self._kinds = kinds
        for replica in self._replicas.values():
            replica.set_kinds(kinds)

    def unload(self, place: str) -> None:
        """Lets go of its replica, and so of its colliders. What the room has said of it is kept."""
        self._replicas.pop(place, None)

    def keep_only(self, place: str) -> None:
        self._changes = {name: changes for name, changes in self._changes.items() if name == place}
        self._edits = {name: edits for name, edits in self._edits.items() if name == place}
        self._replicas = {name: replica for name, replica in self._replicas.items() if name == place}

    def clear(self) -> None:
        self.heard, self._changes, self._edits, self._replicas = [], {}, {}, {}
