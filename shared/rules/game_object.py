"""The engine's side of one `Entity`: its thing, its parts, its state, and which of its changes are to be saved."""

import math
from copy import deepcopy
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..content.model import ModelRef
from ..content.space import MAX_COORDINATE
from ..content.things import Glide, Matrix, Repeat, Thing
from ..content.units import digest_of
from ..records import Vec3
from .api.entity import Entity
from .clips import playback_of
from .errors import RulesError, checked
from .hinges import Swing, end_of, hang, matrix_after, matrix_at
from .journal import UNMADE
from .script import Blueprint

if TYPE_CHECKING:
    from .game import Game
    from .seats import Seat

MAX_SCALE = 1000.0
MAX_SWING = 360.0
LONG_AGO = -(2**24)  # A tick.
RECORD = " entity "  # The name of one's record, before a digest of its key, which can be any text.
NAME_DIGITS = 24
PLAIN_FIELDS = frozenset(("tint", "hidden", "solid", "spin", "bob", "label", "prompt", "sound"))  # Saved as they are.


class GameObject:
    def __init__(self, game: "Game", place: str, blueprint: Blueprint, kind: str = "") -> None:
        """`blueprint` has its own ids and key. `kind` is given if it was spawned."""
        self.place, self.blueprint, self.kind = place, blueprint, kind
        self.entity = Entity(game, self)
        self.thing = blueprint.thing
        self.tags = _tags_of(blueprint.name, blueprint.tags)
        self.exists = False
        self.is_saved = not game.starting or not kind
        self.slot: int | None = None  # While it is a character in the room.
        self.back_at: int | None = None  # In the game's ticks.
        self.touching: dict[Seat, bool] = {}
        self.lasting: set[str] = set()  # The fields of its thing, and "exists", that a save must hold.
        self.state = UNMADE  # Its blueprint's data is copied when rules first ask for it.
        self.swings: dict[str, Swing] = {}
        self._game = game

    @cached_property
    def record_name(self) -> str:
        return RECORD + digest_of(self.blueprint.key.encode())[:NAME_DIGITS]

    def lend_state(self) -> dict[Any, Any]:
        if self.state is UNMADE:
            self.state = deepcopy(self.blueprint.data)
        return self._game.journal.lend(self)

    def things(self) -> list[Thing]:
        parts = self.blueprint.parts.items()
        return [self.thing, *(hang(p, p.thing.id, self.thing, self.swings.get(name, Swing())) for name, p in parts)]

    def change(self, **fields: Any) -> None:
        thing = checked(replace(self.thing, **fields))
        self._game.objects.remember(self)
        self.note(*fields)
        if thing != self.thing:
            self.thing = thing
            if thing.hidden:
                self.touching.clear()
            self._game.objects.publish(self)

    def note(self, *fields: str) -> None:
        """What on_start and on_join do is not saved, since they will do it again."""
        (self.lasting.difference_update if self._game.starting else self.lasting.update)(fields)
        self._game.objects.unsaved.add(self)

    def start_over(self) -> None:
        self.thing, self.swings, self.state = self.blueprint.thing, {}, UNMADE
        self.lasting.clear()
        self.note()

    def pose(self) -> Matrix:
        return matrix_at(self.thing, self._game.room.tick)

    def yaw(self) -> float:
        pose = self.pose()
        return math.degrees(math.atan2(pose[0][2], pose[2][2])) % 360

    def scale(self) -> float:
        now, first = ([row[0] for row in each.transform] for each in (self.thing, self.blueprint.thing))
        return math.hypot(*now) / math.hypot(*first)

    def put(self, position: Vec3, yaw: float | None = None) -> None:
        pose = placed(self.pose(), position, None if yaw is None else yaw - self.yaw())
        if self.slot is not None:
            self._game.room.move(self.slot, self.place, position, (self.entity.yaw if yaw is None else yaw) / 360)
            self.note("transform")
        else:
            self.change(transform=pose, glide=None, motion=None)

    def resize(self, factor: float) -> None:
        if not 1 / MAX_SCALE <= factor <= MAX_SCALE:
            raise RulesError(f"A scale is from {1 / MAX_SCALE:g} to {MAX_SCALE:g}, not {factor!r}")
        by = factor / self.scale()
        self.change(transform=tuple((x * by, y * by, z * by, at) for x, y, z, at in self.thing.transform))

    def glide(self, glide: Glide) -> None:
        if self.thing.character:
            raise RulesError(f"{self.entity!r} is a character. Use walk_to, or set its position or yaw")
        self.change(transform=self.pose(), glide=glide, motion=None)

    def swing(self, part: str, degrees: float, axis: Vec3, seconds: float) -> None:
        if not (abs(degrees) <= MAX_SWING and 0 < seconds <= 3600):
            raise RulesError(f"A part swings at most {MAX_SWING:g} degrees, in more than no time and at most an hour")
        tick, last = self._game.room.tick, self.swings.get(part, Swing())
        self._game.objects.remember(self)
        if self.thing.glide and end_of(self.thing.glide) <= tick:
            self.thing = replace(self.thing, transform=self.pose(), glide=None)
        if (degrees, axis) != (last.goal, last.axis):
            self.swings[part] = Swing(last.angle_at(tick), float(degrees), axis, tick, float(seconds))
            self._game.objects.publish(self)
        self.note("swings")

    def angle(self, part: str) -> float:
        return self.swings.get(part, Swing()).goal

    def play(self, clip: str | None, repeat: str) -> None:
        playing, last = playback_of(self._model, clip, repeat, self._game.room.tick), self.thing.playing
        goes_on = playing and last and playing.repeat is Repeat.LOOP and replace(last, start=playing.start) == playing
        self.change(playing=last if goes_on else playing)

    def save(self) -> dict[str, Any]:
        """Only what has changed, so that later edits to the rest of it in world.toml still show."""
        saved = self._save_thing() if self.lasting else {}
        if self.state is not UNMADE:
            codec, data, state = self._game.codec, self.blueprint.data, self.state
            changed = {key: value for key, value in state.items() if not _is_in(data, key, value)} if data else state
            if kept := codec.keep(self, "entity.state", changed):
                saved["state"] = kept
            lost = changed.keys() - codec.restore(kept) if self in codec.lossy else ()
            if dropped := [key for key in data if key not in state or key in lost]:
                saved["dropped"] = dropped
        if self.kind:
            first = self.blueprint.thing.transform
            saved["spawned"] = (
                self.kind,
                self.place,
                first if self.slot is None else placed(first, self._feet()),
            )
        return saved

    def restore(self, saved: dict[str, Any]) -> None:
        """Call it before it is in the room. What the world no longer has is left out."""
        fields = {name: saved[name] for name in saved.keys() & {*PLAIN_FIELDS, "transform"}}
        if fields.get("sound", "") not in ("", *self._game.manifest.sounds):
            del fields["sound"]
        if not saved.get("moves", True):
            fields["motion"] = None
        clip, repeat = saved.get("playing", ("", ""))
        if clip is None or (repeat and self._model and clip in [each.name for each in self._model.clips]):
            fields["playing"] = playback_of(self._model, clip, repeat, LONG_AGO)
        self.thing = replace(self.thing, **fields)
        self.swings = {name: Swing(goal, goal, axis) for name, (goal, axis) in saved.get("swings", {}).items()}
        self.back_at = saved.get("back_at")
        self.lasting = {*fields, *saved.keys() & {"swings"}, *["exists"] * ("back_at" in saved)}

    def restore_state(self, saved: dict[str, Any]) -> None:
        """Call it once every object is there, since a state can hold others."""
        if "state" in saved or "dropped" in saved:
            dropped = saved.get("dropped", ())
            first = {key: value for key, value in deepcopy(self.blueprint.data).items() if key not in dropped}
            self.state = first | self._game.codec.restore(saved.get("state", b""))

    def _save_thing(self) -> dict[str, Any]:
        thing, lasting = self.thing, self.lasting
        saved = {name: getattr(thing, name) for name in lasting & PLAIN_FIELDS}
        if "transform" in lasting and self.slot is not None:
            saved["transform"] = placed(thing.transform, self._feet(), self.entity.yaw - self.yaw())
        elif "transform" in lasting:
            saved["transform"] = matrix_after(thing.transform, thing.glide) if thing.glide else thing.transform
            saved["moves"] = thing.motion is not None
        if "playing" in lasting and (model := self._model):
            playing = thing.playing if thing.playing and thing.playing.repeat is not Repeat.ONCE else None
            saved["playing"] = (model.clips[playing.clip].name, playing.repeat.value) if playing else (None, "")
        if "swings" in lasting:
            saved["swings"] = {name: (swing.goal, swing.axis) for name, swing in self.swings.items()}
        if "exists" in lasting and not self.exists:
            saved["back_at"] = self.back_at
        return saved

    def _feet(self) -> Vec3:
        """Of a character, which may have been thrown further than a thing can be."""
        x, y, z = (min(max(each, -MAX_COORDINATE), MAX_COORDINATE) for each in self.entity.position)
        return x, y, z

    @property
    def _model(self) -> ModelRef | None:
        world = self._game.room.world
        world.places.load([self.place])
        look = world.looks.get(self.thing.look)
        return look.model if look else None


def _is_in(data: dict[str, Any], key: Any, value: Any) -> bool:
    try:
        return key in data and bool(data[key] == value)
    except (TypeError, ValueError):  # An array is neither equal nor unequal.
        return False


def placed(matrix: Matrix, position: Vec3, turn: float | None = None) -> Matrix:
    if turn:
        if not math.isfinite(turn):
            raise RulesError(f"{turn} is no angle")
        matrix = matrix_after(matrix, Glide(0, 1.0, turn=turn % 360))
    x, y, z = ((a, b, c, at) for (a, b, c, _), at in zip(matrix, position, strict=True))
    return x, y, z


@lru_cache
def _tags_of(name: str, tags: tuple[str, ...]) -> tuple[str, ...]:
    """Objects that are alike share one tuple, which makes it quick to look up their handlers."""
    return tuple(dict.fromkeys((name, *tags) if name else tags))
