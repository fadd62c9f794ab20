"""Objects that rules can change become things: an instance with a look for players, and a blueprint for rooms."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import msgspec
import numpy as np
from msgspec import structs

from ....shared.content.model import NO_CLIP
from ....shared.content.things import MAX_THINGS, Look, Matrix, Playback, Stances, Thing
from ....shared.records import Array
from ....shared.rules import script
from ....shared.rules.script import Blueprint, Condition, Part
from ....shared.settings import TICK_HZ, Movement
from ..context import fingerprint
from ..description.kinds import movement_of
from ..description.tables import Conditional, Reaction, as_dict
from ..description.world import Object
from ..meshes.affine import compose, placement, to_vec3
from ..mistakes import Mistake
from ..models.compiled import Body, Branch
from ..models.registry import Entry
from ..models.variants import is_named
from .arrangement import Placed
from .cells import Instance, instantiate

FIRST_BRANCH_ID = 2**28  # Past every object's, and before every portal's.
USUAL_PROMPT = "Use"
TRIGGER = Body(((-0.5, 0.0, -0.5), (0.5, 1.0, 0.5)))
MARKER = Body(((0.0, 0.0, 0.0), (0.0, 0.0, 0.0)))


class InstanceCollector:
    """Gathers the instances and blueprints of one place, or of one kind."""

    def __init__(self, movement: Movement, kinds: Mapping[str, Look] | None, names: Iterable[str | None] = ()) -> None:
        """`kinds` has the looks that are named for kinds; a kind's own collector has None. `names` are its objects'."""
        self.instances: list[Instance] = []
        self.blueprints: list[Blueprint] = []
        self._movement = movement
        self._kinds = kinds
        self._names = set(names)
        self._sensitive: list[Array] = []
        self._ids = itertools.count(2 if kinds is None else FIRST_BRANCH_ID)
        self._keys = Counter[str]()
        self._things = 0

    @property
    def sensitive(self) -> Array:
        """The bounds of the things that a player should not start by touching."""
        return np.reshape(self._sensitive, (-1, 2, 3))

    def add(self, entry: Entry, number: int) -> None:
        """`number` is its id. Its model must have been compiled."""
        if entry.copies:
            return
        placed, compiled = entry.placed, entry.request.compiled if entry.request else None
        body = compiled.body if compiled else TRIGGER if placed.item.trigger else MARKER
        key = self._unique(_key_of(placed)) if placed.is_thing or (compiled and compiled.marked) else ""
        if placed.is_thing:
            self._add_thing(entry, body, number, key, compiled.stances if compiled else Stances())
        elif body.ref:  # Or else all of it was cut up.
            self.instances.append(instantiate(entry, body, number))
        for branch in compiled.marked if compiled else ():
            marked = replace(entry, placed=self._marked(placed, branch))
            self._add_thing(marked, branch.body, next(self._ids), self._unique(f"{key}/{branch.name}"), Stances())

    def _add_thing(self, entry: Entry, body: Body, number: int, key: str, stances: Stances) -> None:
        item, movement = entry.placed.item, None
        if item.character:
            movement = movement_of(item, self._movement)
            entry = replace(entry, placed=_upright(entry.placed))
        owner = instantiate(entry, body, number)
        if item.on_touch or not owner.solid:
            self._sensitive.append(owner.bounds)
        start = -round(item.phase * TICK_HZ)
        thing = self._show(
            owner,
            _look(body, owner, stances),
            item.kind,
            item.hidden,
            character=item.character,
            playing=None if owner.clip == NO_CLIP else Playback(owner.clip, start),
            spin=float(item.spin),
            bob=float(item.bob),
            label=item.label,
            prompt=item.prompt or (USUAL_PROMPT if item.on_interact else ""),
            sound=item.sound or "",
        )
        parts = {}
        for branch in body.parts:
            part = instantiate(entry, branch.body, next(self._ids), plays=False)
            look = _look(branch.body, part, Stances())
            name = item.kind and f"{item.kind}/{branch.name}"
            shown = self._show(part, look, name, item.hidden, spin=thing.spin, bob=thing.bob)
            parts[branch.name] = Part(shown, to_vec3(branch.frame[:, 3]), branch.axis)
        tags = tuple(dict.fromkeys(filter(None, (item.kind, *item.tags, item.pickup))))
        touch, interact = _reaction(_on_touch(item), parts), _reaction(item.on_interact, parts)
        data = msgspec.to_builtins(item.data)
        self.blueprints.append(Blueprint(thing, key, item.name or "", tags, data, parts, movement, touch, interact))

    def _show(self, instance: Instance, look: Look, name: str | None, hidden: bool, **fields: object) -> Thing:
        self._things += 1
        if self._things == MAX_THINGS + 1:
            remedy = "Take the names, tags and kinds off objects that never change, or split the place"
            raise Mistake(f"its place has over {MAX_THINGS:,} things", remedy)
        if not name or not (self._kinds is None or self._kinds.get(name) == look):
            name = f"#{fingerprint(look)[:12]}"
        fields |= {"tint": instance.tint, "hidden": hidden, "motion": instance.motion}
        plain = Thing(instance.id, name, _matrix(instance.transform))
        # A field is left out of the record's bytes only if it is its default itself, and not an equal value.
        thing = structs.replace(plain, **{key: value for key, value in fields.items() if value != getattr(plain, key)})
        self.instances.append(replace(instance, thing=thing, look=look))
        return thing

    def _marked(self, placed: Placed, branch: Branch) -> Placed:
        """A name that its place already has is left to the first who had it."""
        assert branch.mark is not None
        name = None if branch.name in self._names else branch.name or None
        self._names.add(name)
        item = Object(
            name=name, tags=branch.mark.tags, model=placed.item.model, color=placed.item.color, **branch.mark.keys
        )
        return replace(
            placed, item=item, transform=compose(placed.transform, branch.frame.astype(float)), is_thing=True
        )

    def _unique(self, key: str) -> str:
        self._keys[key] += 1
        return key if self._keys[key] == 1 else self._unique(f"{key}#{self._keys[key]}")


def condition_of(table: Conditional) -> Condition:
    return Condition(as_dict(table.has, 1), as_dict(table.when, True), table.otherwise)


def _key_of(placed: Placed) -> str:
    """What saves know it by: its name, or else its kind or model and its position as written."""
    item = placed.item
    if item.name is not None:
        return item.name
    what = item.kind or item.model or item.shape or "thing"
    return f"{what}@{fingerprint((item.parent, placed.cell, [float(part) for part in item.position]))[:10]}"


def _look(body: Body, instance: Instance, stances: Stances) -> Look:
    return Look(body.bounds, body.ref, instance.solid.unit if instance.solid else None, stances)


def _upright(placed: Placed) -> Placed:
    """A character turns only about the vertical. Its model was made at its height, and a shape keeps its size."""
    ahead, item = placed.transform[:, 2], placed.item
    turn = 0, math.degrees(math.atan2(ahead[0], ahead[2])), 0
    return replace(placed, transform=placement(placed.transform[:, 3], turn, item.factors if item.shape else 1.0))


def _on_touch(item: Object) -> Reaction | None:
    if item.pickup is None:
        return item.on_touch
    own = item.on_touch or Reaction()
    give = {item.pickup: 1} | as_dict(own.give, 1)
    return structs.replace(own, give=give, remove=True, respawn_after=item.respawn_after or own.respawn_after)


def _reaction(table: Reaction | None, parts: Mapping[str, Part]) -> script.Reaction | None:
    if table is None:
        return None
    return script.Reaction(
        condition=condition_of(table),
        give=as_dict(table.give, 1),
        take=as_dict(table.take, 1),
        set=as_dict(table.set, True),
        say=table.say,
        sound=table.sound or "",
        burst=table.burst or "",
        swing=dict(_swings(table, parts)),
        play=table.play or "",
        launch=table.launch,
        teleport=table.teleport,
        checkpoint=table.checkpoint,
        respawn=table.respawn,
        remove=table.remove or table.respawn_after is not None,
        respawn_after=table.respawn_after,
    )


def _swings(table: Reaction, parts: Mapping[str, Part]) -> Iterator[tuple[str, float]]:
    for pattern, degrees in table.swing.items():
        names = [name for name in parts if is_named(name, pattern)]
        if not names:
            cause = f"{pattern!r} cannot swing: it is hidden, skinned, has no mesh, or is inside another that swings"
            raise Mistake(cause, "Name another part, or play a clip")
        yield from ((name, float(degrees)) for name in names)


def _matrix(transform: Array) -> Matrix:
    first, second, third = map(tuple, transform.tolist())
    return first, second, third
