"""An entity, as rules see it: an object of the world that has a name, a tag or a kind, or one that they spawned."""

import math
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, Literal

from ...content.things import MAX_LABEL, UP, Glide
from ...movement.body import FACING
from ...settings import Movement
from ..errors import RulesError, known, suggest, text_of
from .player import Player, movement_with
from .presence import Presence, Where
from .values import Triple, Vec3, color_of, tint_of, triple

if TYPE_CHECKING:
    from ..game import Game
    from ..game_object import GameObject

AXES = {"x": (1.0, 0.0, 0.0), "y": UP, "z": (0.0, 0.0, 1.0)}
FIRM_TOUCH = 0.8  # Of the distance at which two bodies begin to touch. A walk may end a little short.


class Entity(Presence):
    __slots__ = ("_game", "_object")

    def __init__(self, game: "Game", obj: "GameObject") -> None:
        self._game, self._object = game, obj

    @property
    def name(self) -> str:
        return self._object.blueprint.name

    @property
    def tags(self) -> tuple[str, ...]:
        """Its kind is one."""
        return self._object.blueprint.tags

    @property
    def state(self) -> dict[Any, Any]:
        """Plain data of your own, which starts as its `data` in world.toml and is saved with the room."""
        return self._object.lend_state()

    @property
    def exists(self) -> bool:
        """False while it is removed."""
        return self._object.exists

    @property
    def touching(self) -> list[Player]:
        return [seat.player for seat in self._object.touching]

    @property
    def position(self) -> Vec3:
        obj = self._object
        if obj.slot is not None:
            return self._body_position(obj.slot)
        x, y, z = (row[3] for row in obj.pose())
        return Vec3(x, y, z, obj.place)

    @position.setter
    def position(self, to: Where) -> None:
        self._object.put(self._here(to))

    @property
    def yaw(self) -> float:
        obj = self._object
        if obj.slot is not None:
            return 360 * float(self._game.room.body(obj.slot)[FACING])
        return obj.yaw()

    @yaw.setter
    def yaw(self, degrees: float) -> None:
        self._object.put(triple(self.position), degrees)

    @property
    def scale(self) -> float:
        """As a multiple of its size in world.toml."""
        return self._object.scale()

    @scale.setter
    def scale(self, factor: float) -> None:
        self._object.resize(factor)

    @property
    def color(self) -> str:
        """It multiplies the model's own colours."""
        return color_of(self._object.thing.tint)

    @color.setter
    def color(self, color: str) -> None:
        self._object.change(tint=tint_of(color))

    @property
    def hidden(self) -> bool:
        """While hidden it is not seen, heard, touched or solid."""
        return self._object.thing.hidden

    @hidden.setter
    def hidden(self, hidden: bool) -> None:
        self._object.change(hidden=bool(hidden))

    @property
    def solid(self) -> bool:
        """Whether its collider, if it has one, stops anybody."""
        return self._object.thing.solid

    @solid.setter
    def solid(self, solid: bool) -> None:
        self._object.change(solid=bool(solid))

    @property
    def label(self) -> str:
        """The words that float above it."""
        return self._object.thing.label

    @label.setter
    def label(self, text: object) -> None:
        self._object.change(label=text_of("" if text is None else text, MAX_LABEL))

    @property
    def prompt(self) -> str:
        """What a player beside it reads. With none, it cannot be interacted with."""
        return self._object.thing.prompt

    @prompt.setter
    def prompt(self, text: str | None) -> None:
        self._object.change(prompt=text_of(text or "", MAX_LABEL))

    @property
    def spin(self) -> float:
        """Degrees a second. Only what is drawn spins and bobs."""
        return self._object.thing.spin

    @spin.setter
    def spin(self, degrees: float) -> None:
        self._object.change(spin=degrees)

    @property
    def bob(self) -> float:
        return self._object.thing.bob

    @bob.setter
    def bob(self, metres: float) -> None:
        self._object.change(bob=metres)

    @property
    def sound(self) -> str:
        """The name of the sound that loops where it is."""
        return self._object.thing.sound

    @sound.setter
    def sound(self, name: str | None) -> None:
        self._object.change(sound=known("sound named", name, self._game.manifest.sounds) if name else "")

    def move_to(self, to: Where, seconds: float = 1.0, *, eased: bool = True) -> None:
        """Glides there in a straight line, through anything, with whoever stands on it."""
        move = triple(Vec3(*self._here(to)) - self.position)
        self._object.glide(Glide(self._game.room.tick, seconds, move, eased=bool(eased)))

    def turn(self, degrees: float, seconds: float = 1.0, *, eased: bool = True) -> None:
        """Turns about the vertical, with whoever stands on it."""
        pivot = triple(self.position)
        self._object.glide(Glide(self._game.room.tick, seconds, turn=degrees, pivot=pivot, eased=bool(eased)))

    def face(self, towards: Where) -> None:
        x, _, z = self._game.locate(towards) - self.position
        self.yaw = math.degrees(math.atan2(x, z))

    def swing(
        self, part: str, degrees: float, seconds: float = 0.6, *, axis: Literal["x", "y", "z"] | None = None
    ) -> None:
        """Turns a node of its model about that node's origin, until it is `degrees` from how it was modelled.

        The axis is guessed from its shape: upright for a door, and level for a lid.
        """
        for name in self._parts(part):
            about = AXES[known("axis", axis, AXES)] if axis else self._object.blueprint.parts[name].axis
            self._object.swing(name, degrees, about, seconds)

    def angle(self, part: str) -> float:
        """How far a part has been told to swing."""
        return self._object.angle(self._parts(part)[0])

    def play(self, clip: str | None, repeat: Literal["once", "loop", "hold"] = "once") -> None:
        """With "hold" it stays at the clip's end. None stops it."""
        self._object.play(clip, repeat)

    def remove(self, *, respawn_after: float | None = None) -> None:
        """With `respawn_after`, it is back after that many seconds, as it was at first."""
        self._game.objects.remove(self._object, respawn_after)

    def reset(self) -> None:
        """Makes it as it was at first, also if it is removed."""
        self._game.objects.reset(self._object)

    def walk_to(self, to: Where, *, run: bool = False, within: float = 0.3) -> None:
        """A character finds its way there. `@rules.on_walk_end` hears how that went."""
        self._game.room.steer(self._slot, self._here(to), bool(run), float(within))
        self._object.note("transform")

    def follow(self, other: "Player | Entity", *, run: bool = False, within: float | None = None) -> None:
        """A character keeps going after a player or another character. By default it stops where the two touch."""
        room, leader = self._game.room, self._game.slot_of(other)
        if within is None:
            within = _touching(room.members[self._slot].movement, room.members[leader].movement)
        room.steer(self._slot, leader, bool(run), float(within))
        self._object.note("transform")

    def stop(self) -> None:
        """Ends its walk, its glide or its motion, where it is."""
        if self._object.slot is None:
            self._object.put(triple(self.position))
        else:
            self._game.room.steer(self._slot, None, False, 0.0)

    def launch(self, velocity: Triple) -> None:
        """Throws a character, in metres a second."""
        self._game.room.launch(self._slot, triple(velocity))
        self._object.note("transform")

    def set_movement(self, **changes: float) -> None:
        """Gives a character its movement of world.toml, with these keys changed."""
        self._game.room.set_movement(self._slot, movement_with(self._object.blueprint.movement or Movement(), changes))

    def __repr__(self) -> str:
        return f"<Entity {self.name or ' '.join(self.tags)!r}>"

    @property
    def _slot(self) -> int:
        if self._object.slot is None:
            why = "Give it `character = true` in world.toml, or use move_to" if self.exists else "It is removed"
            raise RulesError(f"{self!r} is no character. {why}")
        return self._object.slot

    def _here(self, to: Where) -> tuple[float, float, float]:
        there = self._game.locate(to, near=self._object.place)
        if there.place != self._object.place:
            raise RulesError(f"{self!r} cannot leave {self._object.place!r} for {there.place!r}. Spawn another there")
        return triple(there)

    def _parts(self, pattern: str) -> list[str]:
        parts = self._object.blueprint.parts
        if named := [name for name in parts if name == pattern or fnmatchcase(name, pattern)]:
            return named
        raise RulesError(
            f"{self!r} has no movable part named {pattern!r}. {suggest(pattern, parts)}\n"
            "A node is movable if a call of `swing` spells out its name, or if `parts` in world.toml lists it."
        )


def _touching(one: Movement, other: Movement) -> float:
    """How far apart two bodies stand that surely touch. A low one meets the other where that is rounded."""
    radii = one.radius + other.radius
    return FIRM_TOUCH * math.sqrt(radii**2 - max(radii - min(one.height, other.height), 0) ** 2)
