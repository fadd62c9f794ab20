"""The room, as rules see it."""

from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVarTuple

from ...content.terrain import Paint, Shape
from ...settings import TICK_S
from ...wire.cues import Burst
from ..errors import RulesError, checked, known
from ..game_object import placed
from .audience import Audience
from .entity import Entity
from .hud import Hud
from .player import Player
from .presence import Where
from .values import Triple, Vec3, tint_of, triple

if TYPE_CHECKING:
    from ..game import Game

MAX_REACH = 10_000.0  # Of a ray or a search.

Arguments = TypeVarTuple("Arguments")


class Hit(NamedTuple):
    """With neither an entity nor a player, it is scenery or terrain that was hit."""

    position: Vec3
    normal: Vec3
    distance: float
    entity: Entity | None
    player: Player | None
    is_terrain: bool


class Room(Audience):
    """Where a method takes a position, a player or an entity will do. Three bare numbers are in the place of the event
    that is being handled, or else in the first place, unless `place` is given."""

    __slots__ = ("_running",)
    dt = TICK_S  # The seconds between two ticks.

    def __init__(self, game: "Game | None") -> None:
        self._running = game

    @property
    def state(self) -> dict[Any, Any]:
        """Plain data of your own, which is saved with the room."""
        return self._game.journal.lend(self._game)

    @property
    def hud(self) -> Hud:
        return self._game.seats.hud

    @property
    def time(self) -> float:
        """The seconds for which the room has been played, over all its restarts."""
        return self._game.tick * TICK_S

    @property
    def players(self) -> list[Player]:
        """In the order that they came."""
        return [seat.player for seat in self._game.seats.by_slot.values() if seat is not self._game.seats.leaving]

    def entity(self, name: str) -> Entity:
        """The one with this name, tag or kind, even if it is removed."""
        objects = self._game.objects
        found = list(objects.by_tag.get(known("entity name, tag or kind", name, objects.tags), ()))
        found = [obj for obj in found if obj.blueprint.name == name] or found
        if len(found) != 1:
            raise RulesError(f"{len(found)} entities answer to {name!r}. room.entities({name!r}) gives them all")
        return found[0].entity

    def entities(self, tag: str | None = None, *, place: str | None = None, removed: bool = False) -> list[Entity]:
        """Those with this name, tag or kind, in the order written. With `removed`, also those that are removed."""
        objects = self._game.objects
        found = (
            objects.by_tag.get(known("entity name, tag or kind", tag, objects.tags), ())
            if tag
            else objects.by_key.values()
        )
        if place:
            known("place named", place, self._game.manifest.places)
        return [each.entity for each in found if (removed or each.exists) and place in (None, each.place)]

    def spawn(self, kind: str, at: Where, *, yaw: float = 0.0, place: str | None = None) -> Entity:
        """Makes an entity of one of the world's `[kinds]`."""
        game, kinds, there = self._game, self._game.room.world.script.kinds, self._game.locate(at, place)
        kind = known("kind named", kind, kinds)
        return game.objects.spawn(kind, there.place, placed(kinds[kind].thing.transform, triple(there), yaw)).entity

    def reset(self, tag: str | None = None) -> None:
        """Makes these entities, or all, as world.toml has them. Those that were spawned go."""
        for entity in self.entities(tag, removed=True):
            entity.remove() if entity._object.kind else entity.reset()

    def raycast(
        self,
        origin: Where,
        direction: Triple,
        distance: float = 100.0,
        *,
        ignore: Player | Entity | None = None,
        place: str | None = None,
    ) -> Hit | None:
        """The first player, entity or scenery along a ray. It passes through triggers, and an `origin` itself."""
        game, start, way = self._game, self._game.locate(origin, place), Vec3(*triple(direction)).unit
        if not way.length:
            raise RulesError("A ray's direction cannot be (0, 0, 0)")
        skipped = ignore or origin
        obj = skipped._object if isinstance(skipped, Entity) else None
        slot = game.slot_of(skipped) if isinstance(skipped, Player) else obj.slot if obj else None
        thing = obj.thing.id if obj else 0
        hit = game.room.raycast(
            start.place, triple(start), triple(way), _reach(distance), -1 if slot is None else slot, thing
        )
        if hit is None:
            return None
        obj = game.objects.by_id[start.place].get(hit.thing) or game.objects.by_slot.get(hit.slot)
        seat, point = game.seats.by_slot.get(hit.slot), Vec3(*triple(hit.point), start.place)
        entity, player = obj.entity if obj else None, seat.player if seat else None
        return Hit(point, Vec3(*triple(hit.normal)), float(hit.distance), entity, player, hit.is_terrain)

    def players_near(self, at: Where, radius: float, *, place: str | None = None) -> list[Player]:
        """Nearest first, and without `at` itself."""
        game, there = self._game, self._game.locate(at, place)
        seats = map(game.seats.by_slot.get, game.room.slots_near(there.place, triple(there), _reach(radius)))
        return [seat.player for seat in seats if seat and seat.player != at]

    def entities_near(
        self, at: Where, radius: float, tag: str | None = None, *, place: str | None = None
    ) -> list[Entity]:
        """Nearest first, and without `at` itself."""
        game, there, objects = self._game, self._game.locate(at, place), self._game.objects
        if tag:
            known("entity name, tag or kind", tag, objects.tags)
        slots, things = game.room.near(there.place, triple(there), _reach(radius))
        still = map(objects.by_id[there.place].get, things)
        found = [*(each for each in still if each and each.slot is None), *map(objects.by_slot.get, slots)]
        entities = dict.fromkeys(each.entity for each in found if each and (not tag or tag in each.tags))
        return sorted((each for each in entities if each is not at), key=lambda each: each.distance_to(there))

    def burst(
        self,
        at: Where,
        color: str = "gold",
        *,
        count: int = 24,
        speed: float = 4.0,
        size: float = 0.12,
        seconds: float = 0.8,
        gravity: float = 6.0,
    ) -> None:
        """A puff of particles."""
        there = self._game.locate(at)
        cue = Burst(triple(there), tint_of(color), count, speed, size, seconds, gravity)
        self._game.outbox.send(there.place, checked(cue))

    def dig(self, at: Where, radius: float = 1.5, *, box: Triple | None = None, place: str | None = None) -> None:
        """Takes a ball out of the terrain, or with `box` a block of that size, around `at`."""
        self._edit(self._game.locate(at, place), radius, box, None)

    def build(
        self,
        at: Where,
        radius: float = 1.5,
        color: str = "brown",
        *,
        box: Triple | None = None,
        place: str | None = None,
    ) -> None:
        """Adds a ball or a block to the terrain. Whoever it would bury is lifted onto it."""
        self._edit(self._game.locate(at, place), radius, box, tint_of(color)[:3])

    def ground(self, x: float, z: float, *, below: float = inf, place: str | None = None) -> Vec3 | None:
        """The highest spot of the terrain there that is not above `below`, or None over the void."""
        there = self._game.locate((x, 0, z), place)
        self._game.terrain_edits.require_terrain(there.place)
        height = self._game.room.ground_height(there.place, there.x, there.z, float(below))
        return None if height is None else Vec3(there.x, height, there.z, there.place)

    def reset_ground(self, place: str | None = None) -> None:
        """Undoes all digging and building there."""
        self._game.terrain_edits.clear(self._game.locate((0, 0, 0), place).place)

    def after(self, seconds: float, function: Callable[[*Arguments], object], *arguments: *Arguments) -> None:
        """Calls a top-level function of the rules later, or a method of a player, an entity or the room.

        It is left out if a player among its arguments is away by then.
        """
        self._game.timers.add(seconds, function, arguments)

    def cancel(self, function: Callable[..., object], *arguments: object) -> None:
        """Ends this function's timers; with arguments, only those that start with them."""
        timers = self._game.timers
        timers.cancel(timers.find(function, arguments))

    def time_left(self, function: Callable[..., object], *arguments: object) -> float | None:
        """The seconds until the next of those timers, if there is one."""
        timers = self._game.timers.find(function, arguments)
        return (min(timers).due - self._game.tick) * TICK_S if timers else None

    def _edit(self, centre: Vec3, radius: float, box: Triple | None, color: Paint | None) -> None:
        shape, size = (Shape.SPHERE, [2 * radius] * 3) if box is None else (Shape.BOX, box)
        self._game.terrain_edits.add(centre.place, shape, triple(centre), triple(size), color)

    @property
    def _game(self) -> "Game":
        if self._running is None:
            raise RulesError("These rules are not running in a room. In a test, use the `game` fixture")
        return self._running

    @property
    def _address(self) -> None:
        return None


def _reach(metres: float) -> float:
    if not 0 <= metres <= MAX_REACH:
        raise RulesError(f"A distance is from 0 to {MAX_REACH:,.0f} m, not {metres!r}")
    return float(metres)
