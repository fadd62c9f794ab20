"""Every entity of one room. It keeps the room's things in step with them, and says what clients have yet to hear."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..content.things import FIRST_SPAWNED_ID, Matrix, Thing
from ..content.units import digest_of
from ..settings import Movement
from ..wire.messages import Things, encode
from .errors import RulesError, checked
from .piece import Piece
from .script import Blueprint
from .timers import ticks_of

if TYPE_CHECKING:
    from .game import Game

MAX_SPAWNED = 4096  # At a time, in one room.
DEFAULT_PROMPT = "Use"
RECORD = " entity "  # The name of one's record, before a digest of its key, which can be any text.
NAME_DIGITS = 24


class Pieces:
    def __init__(self, game: "Game") -> None:
        script = game.room.world.script
        blueprints = [*(each for some in script.things.values() for each in some), *script.kinds.values()]
        self.tags = {tag for each in blueprints for tag in (each.name, *each.tags) if tag} | script.kinds.keys()
        self.has_characters = any(each.thing.character for each in blueprints)
        self.by_key: dict[str, Piece] = {}
        self.by_id: dict[tuple[str, int], Piece] = {}  # A part's id gives its owner.
        self.by_slot: dict[int, Piece] = {}
        self.by_tag: dict[str, dict[Piece, None]] = defaultdict(dict)
        self.unsaved: set[Piece] = set()
        self.serial = 0  # Of the last that was spawned.
        self._game, self._script = game, script
        self._spawned = 0
        self._ids = count()
        self._returns: list[tuple[int, str]] = []
        self._unsent: dict[str, dict[int, Thing | None]] = defaultdict(dict)
        self._differing: dict[str, dict[int, Thing | None]] = defaultdict(dict)  # From the place's cells.
        self._baselines: dict[str, bytes] = {}  # By place, until it changes: a revision sends one to everyone at once.

    def open(self, records: Mapping[str, bytes], serial: int) -> None:
        """A record that no piece has is left as it is, in case its piece comes back."""
        self.serial, decode = serial, self._game.keeper.decode
        decoded = dict(decode(data) for name, data in records.items() if name.startswith(RECORD))
        for place, blueprints in self._script.things.items():
            for blueprint in blueprints:
                self._index(Piece(self._game, place, replace(blueprint, key=f"{place}/{blueprint.key}")))
        for key in sorted(decoded, key=lambda key: (len(key), key)):  # So "#9" is spawned again before "#10".
            kind, place, transform = decoded[key].get("spawned", ("", "", None))
            if kind in self._script.kinds and place in self._game.manifest.places:
                self._index(self._make(kind, place, transform, key))
        for key, piece in list(self.by_key.items()):
            if saved := decoded.get(key):
                piece.restore(saved)
            if "exists" not in piece.lasting:
                try:
                    self._enter(piece, is_news=bool(saved))
                    continue
                except RulesError as error:  # Its save is kept, for a day when there is space.
                    self._game.caller.complain("open", f"{piece.entity!r} is left out. {error}.")
            self._tell(piece, dict.fromkeys(thing.id for thing in piece.things()))
            if piece.back_at is not None:
                heappush(self._returns, (piece.back_at, key))
            elif piece.kind:
                self._forget(piece)
        for key in decoded.keys() & self.by_key:
            self.by_key[key].restore_state(decoded[key])

    def spawn(self, kind: str, place: str, transform: Matrix) -> Piece:
        self.serial += 1
        piece = self._make(kind, place, transform, f"#{self.serial}")
        self.reset(piece)
        return piece

    def stand_in_for(self, key: str) -> Piece:
        """For an entity that a saved state holds: itself, or else one that is removed."""
        return self.by_key.get(key) or Piece(self._game, self._game.manifest.start, Blueprint(Thing(1), ""))

    def remove(self, piece: Piece, back_after: float | None) -> None:
        back_at = None if back_after is None else self._game.tick + ticks_of(back_after)
        if self.by_key.get(piece.blueprint.key) is not piece:
            return
        self.remember(piece)
        self._leave(piece)
        piece.back_at = back_at
        piece.note("exists")
        if back_at is not None:
            heappush(self._returns, (back_at, piece.blueprint.key))
        elif piece.kind:
            self._forget(piece)

    def reset(self, piece: Piece) -> None:
        if not piece.blueprint.key:
            raise RulesError("This entity is no longer in the world")
        self.remember(piece)
        if is_new := piece.blueprint.key not in self.by_key:
            if self._spawned >= MAX_SPAWNED:
                raise RulesError(f"The room already has {MAX_SPAWNED:,} spawned entities. Remove some first")
            self._index(piece)
        self._leave(piece)
        piece.start_over()
        piece.back_at = None
        try:
            self._enter(piece, is_news=True)
        except RulesError:
            if is_new:
                self._forget(piece)
            raise
        self.offer(piece)

    def remember(self, piece: Piece) -> None:
        """Call it before a change, so that a handler that fails can be undone."""
        journal, key = self._game.journal, piece.blueprint.key
        if not journal.wants(piece):
            return
        was = piece.thing, piece.swings.copy(), piece.state, piece.lasting.copy(), piece.back_at
        existed, was_known, feet = piece.exists, key in self.by_key, piece.slot is not None and piece.entity.position

        def put_back(wholly: bool) -> None:
            if not wholly and (existed or not piece.exists):
                return
            piece.thing, piece.swings, piece.state, piece.lasting, piece.back_at = was
            if was_known and key not in self.by_key:
                self._index(piece)
            if not existed:
                self._leave(piece)
            elif piece.exists:
                self.publish(piece)
            else:
                with suppress(RulesError):  # Another character has its slot for now.
                    self._enter(piece, is_news=True)
                if feet and piece.slot is not None:
                    self._game.room.move(piece.slot, piece.place, feet)
            if not was_known and key in self.by_key:
                self._forget(piece)

        journal.undos[piece] = put_back

    def offer(self, piece: Piece) -> None:
        """Gives a prompt to one that has a handler for interacting, and that was written with none."""
        handled = any(("interact", tag, "") in self._game.handlers for tag in piece.tags)
        if handled and not piece.thing.prompt and "prompt" not in piece.lasting:
            piece.thing = replace(piece.thing, prompt=DEFAULT_PROMPT)
            self.publish(piece)

    def publish(self, piece: Piece, *, is_news: bool = True) -> None:
        if piece.exists:
            things = piece.things()
            for thing in things:
                self._game.room.set_thing(piece.place, thing)
            if is_news:
                self._tell(piece, {thing.id: thing for thing in things})

    def bring_back(self) -> None:
        while self._returns and self._returns[0][0] <= self._game.tick:
            due, key = heappop(self._returns)
            if (piece := self.by_key.get(key)) and piece.back_at == due:
                self._game.caller.call(self.reset, piece)

    def baseline(self, place: str) -> bytes:
        if place not in self._baselines:
            self._baselines[place] = encode(_things(place, self._differing.get(place, {}), baseline=True))
        return self._baselines[place]

    def take_news(self) -> Iterator[Things]:
        unsent, self._unsent = self._unsent, defaultdict(dict)
        return (_things(place, changes, baseline=False) for place, changes in unsent.items())

    def save(self, *, positions: bool) -> dict[str, bytes]:
        """The records of those that may have changed. An empty one is to be deleted."""
        unsaved, self.unsaved, keeper, records = self.unsaved, set(), self._game.keeper, {}
        if positions:
            unsaved.update(piece for piece in self.by_slot.values() if piece.kind or "transform" in piece.lasting)
        for piece in unsaved:
            key = piece.blueprint.key
            keeper.lossy.discard(piece)
            saved = piece.is_saved and self.by_key.get(key) is piece and piece.save()
            records[RECORD + digest_of(key.encode())[:NAME_DIGITS]] = keeper.encode([key, saved]) if saved else b""
        return records

    def _make(self, kind: str, place: str, transform: Matrix, key: str) -> Piece:
        blueprint = self._script.kinds[kind]
        thing = checked(replace(blueprint.thing, id=self._next_id(), transform=transform))
        if motion := thing.motion:  # A kind's pivot is about the origin.
            x, y, z = (at + row[3] for at, row in zip(motion.pivot, transform, strict=True))
            thing = checked(replace(thing, motion=replace(motion, pivot=(x, y, z))))
        parts = {n: replace(p, thing=replace(p.thing, id=self._next_id())) for n, p in blueprint.parts.items()}
        return Piece(self._game, place, replace(blueprint, thing=thing, key=key, name="", parts=parts), kind)

    def _next_id(self) -> int:
        return FIRST_SPAWNED_ID + next(self._ids) % FIRST_SPAWNED_ID

    def _index(self, piece: Piece) -> None:
        self._spawned += bool(piece.kind)
        self.by_key[piece.blueprint.key] = piece
        self.by_id.update(((piece.place, identity), piece) for identity in _ids_of(piece))
        for tag in piece.tags:
            self.by_tag[tag][piece] = None

    def _forget(self, piece: Piece) -> None:
        self._spawned -= 1
        del self.by_key[piece.blueprint.key]
        self._baselines.pop(piece.place, None)
        for identity in _ids_of(piece):
            del self.by_id[piece.place, identity]
            self._differing[piece.place].pop(identity, None)
        for tag in piece.tags:
            del self.by_tag[tag][piece]

    def _enter(self, piece: Piece, *, is_news: bool) -> None:
        room, thing = self._game.room, piece.thing
        if thing.character:
            x, y, z = (row[3] for row in thing.transform)
            movement = piece.blueprint.movement or Movement()
            slot = room.add_character(piece.place, (x, y, z), piece.yaw() / 360, movement, thing.id)
            if slot is None:
                raise RulesError("The room has no space for another character. Remove one first")
            piece.slot, self.by_slot[slot] = slot, piece
        piece.exists = True
        self.publish(piece, is_news=is_news)
        if self._script.sources or piece.blueprint.on_touch:
            room.sense(piece.place, thing.id, True)

    def _leave(self, piece: Piece) -> None:
        if not piece.exists:
            return
        room = self._game.room
        if piece.slot is not None:
            room.remove_character(piece.slot)
            del self.by_slot[piece.slot]
        piece.exists, piece.slot = False, None
        piece.touching.clear()
        for identity in _ids_of(piece):
            room.remove_thing(piece.place, identity)
        self._tell(piece, dict.fromkeys(_ids_of(piece)))

    def _tell(self, piece: Piece, changes: dict[int, Thing | None]) -> None:
        self._unsent[piece.place] |= changes
        self._differing[piece.place] |= changes
        self._baselines.pop(piece.place, None)


def _ids_of(piece: Piece) -> list[int]:
    return [piece.thing.id, *(part.thing.id for part in piece.blueprint.parts.values())]


def _things(place: str, changes: dict[int, Thing | None], *, baseline: bool) -> Things:
    gone = tuple(identity for identity, thing in changes.items() if thing is None)
    return Things(place, baseline, tuple(filter(None, changes.values())), gone)
