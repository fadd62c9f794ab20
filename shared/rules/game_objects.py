"""Every game object of one room. It keeps the simulation's things in step, and says what clients have yet to hear."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..content.things import FIRST_SPAWNED_ID, Matrix, Thing
from ..settings import Movement
from ..wire.messages import Things, encode
from .errors import RulesError, checked
from .game_object import RECORD, GameObject
from .script import Blueprint
from .timers import ticks_of

if TYPE_CHECKING:
    from .game import Game

MAX_SPAWNED = 4096  # At a time, in one room.
DEFAULT_PROMPT = "Use"


class GameObjects:
    def __init__(self, game: "Game") -> None:
        script = game.room.world.script
        blueprints = [*(each for some in script.things.values() for each in some), *script.kinds.values()]
        self.tags = {tag for each in blueprints for tag in (each.name, *each.tags) if tag} | script.kinds.keys()
        self.has_characters = any(each.thing.character for each in blueprints)
        self.by_key: dict[str, GameObject] = {}
        self.by_id: dict[str, dict[int, GameObject]] = defaultdict(dict)  # By place. A part's id gives its owner.
        self.by_slot: dict[int, GameObject] = {}
        self.by_tag: dict[str, dict[GameObject, None]] = defaultdict(dict)
        self.unsaved: set[GameObject] = set()
        self.serial = 0  # Of the last that was spawned.
        self._game, self._script = game, script
        self._spawned = 0
        self._ids = count()
        self._returns: list[tuple[int, str]] = []
        self._unsent: dict[str, dict[int, Thing | None]] = defaultdict(dict)
        self._differing: dict[str, dict[int, Thing | None]] = defaultdict(dict)  # From the place's cells.
        self._baselines: dict[str, bytes] = {}  # By place, until it changes: a revision sends one to everyone at once.

    def open(self, records: Mapping[str, bytes], serial: int) -> None:
        """A record that no object has is left as it is, in case its object comes back."""
        self.serial, decode = serial, self._game.codec.decode
        decoded = dict(decode(data) for name, data in records.items() if name.startswith(RECORD))
        for place, blueprints in self._script.things.items():
            for blueprint in blueprints:
                self._index(GameObject(self._game, place, replace(blueprint, key=f"{place}/{blueprint.key}")))
        for key in sorted(decoded, key=lambda key: (len(key), key)):  # So "#9" is spawned again before "#10".
            kind, place, transform = decoded[key].get("spawned", ("", "", None))
            if kind in self._script.kinds and place in self._game.manifest.places:
                self._index(self._make(kind, place, transform, key))
        for key, obj in list(self.by_key.items()):
            if saved := decoded.get(key):
                obj.restore(saved)
            if "exists" not in obj.lasting:
                try:
                    self._enter(obj, is_news=bool(saved))
                    continue
                except RulesError as error:  # Its save is kept, for a day when there is space.
                    self._game.caller.complain("open", f"{obj.entity!r} is left out. {error}.")
            self._tell(obj, dict.fromkeys(thing.id for thing in obj.things()))
            if obj.back_at is not None:
                heappush(self._returns, (obj.back_at, key))
            elif obj.kind:
                self._forget(obj)
        for key in decoded.keys() & self.by_key:
            self.by_key[key].restore_state(decoded[key])

    def spawn(self, kind: str, place: str, transform: Matrix) -> GameObject:
        self.serial += 1
        obj = self._make(kind, place, transform, f"#{self.serial}")
        self.reset(obj)
        return obj

    def stand_in_for(self, key: str) -> GameObject:
        """For an entity that a saved state holds: itself, or else one that is removed."""
        return self.by_key.get(key) or GameObject(self._game, self._game.manifest.start, Blueprint(Thing(1), ""))

    def remove(self, obj: GameObject, back_after: float | None) -> None:
        back_at = None if back_after is None else self._game.tick + ticks_of(back_after)
        if self.by_key.get(obj.blueprint.key) is not obj:
            return
        self.remember(obj)
        self._leave(obj)
        obj.back_at = back_at
        obj.note("exists")
        if back_at is not None:
            heappush(self._returns, (back_at, obj.blueprint.key))
        elif obj.kind:
            self._forget(obj)

    def reset(self, obj: GameObject) -> None:
        if not obj.blueprint.key:
            raise RulesError("This entity is no longer in the world")
        self.remember(obj)
        if is_new := obj.blueprint.key not in self.by_key:
            if self._spawned >= MAX_SPAWNED:
                raise RulesError(f"The room already has {MAX_SPAWNED:,} spawned entities. Remove some first")
            self._index(obj)
        self._leave(obj)
        obj.start_over()
        obj.back_at = None
        try:
            self._enter(obj, is_news=True)
        except RulesError:
            if is_new:
                self._forget(obj)
            raise
        self.offer(obj)

    def remember(self, obj: GameObject) -> None:
        """Call it before a change, so that a handler that fails can be undone."""
        journal, key = self._game.journal, obj.blueprint.key
        if not journal.wants(obj):
            return
        was = obj.thing, obj.swings.copy(), obj.state, obj.lasting.copy(), obj.back_at
        existed, was_known, feet = obj.exists, key in self.by_key, obj.slot is not None and obj.entity.position

        def put_back() -> None:
            obj.thing, obj.swings, obj.state, obj.lasting, obj.back_at = was
            if was_known and key not in self.by_key:
                self._index(obj)
            if not existed:
                self._leave(obj)
            elif obj.exists:
                self.publish(obj)
            else:
                with suppress(RulesError):  # Another character has its slot for now.
                    self._enter(obj, is_news=True)
                if feet and obj.slot is not None:
                    self._game.room.move(obj.slot, obj.place, feet)
            if not was_known and key in self.by_key:
                self._forget(obj)

        journal.undos[obj] = put_back

    def offer(self, obj: GameObject) -> None:
        """Gives a prompt to one that has a handler for interacting, and that was written with none."""
        handled = any(("interact", tag, "") in self._game.handlers for tag in obj.tags)
        if handled and not obj.thing.prompt and "prompt" not in obj.lasting:
            obj.thing = replace(obj.thing, prompt=DEFAULT_PROMPT)
            self.publish(obj)

    def publish(self, obj: GameObject, *, is_news: bool = True) -> None:
        if obj.exists:
            things = obj.things()
            for thing in things:
                self._game.room.set_thing(obj.place, thing)
            if is_news:
                self._tell(obj, {thing.id: thing for thing in things})

    def bring_back(self) -> None:
        while self._returns and self._returns[0][0] <= self._game.tick:
            due, key = heappop(self._returns)
            if (obj := self.by_key.get(key)) and obj.back_at == due:
                self._game.caller.call(self.reset, obj)

    def baseline(self, place: str) -> bytes:
        if place not in self._baselines:
            self._baselines[place] = encode(_things(place, self._differing.get(place, {}), baseline=True))
        return self._baselines[place]

    def take_news(self) -> Iterator[Things]:
        unsent, self._unsent = self._unsent, defaultdict(dict)
        return (_things(place, changes, baseline=False) for place, changes in unsent.items())

    def save(self, *, positions: bool) -> dict[str, bytes]:
        """The records of those that may have changed. An empty one is to be deleted."""
        unsaved, self.unsaved, codec, records = self.unsaved, set(), self._game.codec, {}
        if positions:
            unsaved.update(obj for obj in self.by_slot.values() if obj.kind or "transform" in obj.lasting)
        for obj in unsaved:
            key = obj.blueprint.key
            codec.lossy.discard(obj)
            saved = obj.is_saved and self.by_key.get(key) is obj and obj.save()
            records[obj.record_name] = codec.encode([key, saved]) if saved else b""
        return records

    def _make(self, kind: str, place: str, transform: Matrix, key: str) -> GameObject:
        blueprint = self._script.kinds[kind]
        thing = checked(replace(blueprint.thing, id=self._next_id(), transform=transform))
        if motion := thing.motion:  # A kind's pivot is about the origin.
            x, y, z = (at + row[3] for at, row in zip(motion.pivot, transform, strict=True))
            thing = checked(replace(thing, motion=replace(motion, pivot=(x, y, z))))
        parts = {n: replace(p, thing=replace(p.thing, id=self._next_id())) for n, p in blueprint.parts.items()}
        return GameObject(self._game, place, replace(blueprint, thing=thing, key=key, name="", parts=parts), kind)

    def _next_id(self) -> int:
        return FIRST_SPAWNED_ID + next(self._ids) % FIRST_SPAWNED_ID

    def _index(self, obj: GameObject) -> None:
        self._spawned += bool(obj.kind)
        self.by_key[obj.blueprint.key] = obj
        self.by_id[obj.place] |= dict.fromkeys(_ids_of(obj), obj)
        for tag in obj.tags:
            self.by_tag[tag][obj] = None

    def _forget(self, obj: GameObject) -> None:
        self._spawned -= 1
        del self.by_key[obj.blueprint.key]
        self._baselines.pop(obj.place, None)
        for identity in _ids_of(obj):
            del self.by_id[obj.place][identity]
            self._differing[obj.place].pop(identity, None)
        for tag in obj.tags:
            del self.by_tag[tag][obj]

    def _enter(self, obj: GameObject, *, is_news: bool) -> None:
        room, thing = self._game.room, obj.thing
        if thing.character:
            x, y, z = (row[3] for row in thing.transform)
            movement = obj.blueprint.movement or Movement()
            slot = room.add_character(obj.place, (x, y, z), obj.yaw() / 360, movement, thing.id)
            if slot is None:
                raise RulesError("The room has no space for another character. Remove one first")
            obj.slot, self.by_slot[slot] = slot, obj
        obj.exists = True
        self.publish(obj, is_news=is_news)
        if self._script.sources or obj.blueprint.on_touch:
            room.sense(obj.place, thing.id, True)

    def _leave(self, obj: GameObject) -> None:
        if not obj.exists:
            return
        room = self._game.room
        if obj.slot is not None:
            room.remove_character(obj.slot)
            del self.by_slot[obj.slot]
        obj.exists, obj.slot = False, None
        obj.touching.clear()
        for identity in _ids_of(obj):
            room.remove_thing(obj.place, identity)
        self._tell(obj, dict.fromkeys(_ids_of(obj)))

    def _tell(self, obj: GameObject, changes: dict[int, Thing | None]) -> None:
        self._unsent[obj.place] |= changes
        self._differing[obj.place] |= changes
        self._baselines.pop(obj.place, None)


def _ids_of(obj: GameObject) -> list[int]:
    return [obj.thing.id, *(part.thing.id for part in obj.blueprint.parts.values())]


def _things(place: str, changes: dict[int, Thing | None], *, baseline: bool) -> Things:
    gone = tuple(identity for identity, thing in changes.items() if thing is None)
    return Things(place, baseline, tuple(filter(None, changes.values())), gone)
