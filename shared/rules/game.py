"""One room's instance of the rules, with all that they have changed. It has no clock but the room's tick."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from ..room.simulation.room import Room as Simulation
from ..settings import TICK_HZ
from ..wire.messages import Summons, Things, encode
from ..wire.social import Button
from .api.entity import Entity
from .api.handlers import loading
from .api.player import Player
from .api.presence import Presence, Where
from .api.room import Room
from .api.values import Vec3, triple
from .calling import LOADING_S, Caller, Guard
from .errors import RulesError, known
from .events import dispatch, entered, let_go, refusal
from .game_object import GameObject
from .game_objects import GameObjects
from .journal import Journal
from .loading import Modules
from .locks import Locks
from .outbox import Outbox
from .script import RULES_FILE
from .seats import Seat, Seats
from .state_codec import StateCodec
from .terrain_edits import TerrainEdits
from .timers import Timers

REFRESH_TICKS = TICK_HZ // 2  # Of the widgets that keep themselves current, and of locks.
CLOCK, STATE = "", " state"  # The names of two of its records.


class Game:
    def __init__(
        self, room: Simulation, guard: Guard, report: Callable[[str], None], records: Mapping[str, bytes]
    ) -> None:
        """`records` are all that `save` and `save_clock` have given, in this revision or any other."""
        self.room, self.manifest, self._script = room, room.world.manifest, room.world.script
        self.actions = {action.name: number for number, action in enumerate(self.manifest.interface.actions)}
        self.items = {item.name: item for item in self.manifest.interface.items}
        self.handlers: dict[tuple[Any, ...], list[Callable[..., object]]] = {}
        self.handlers_by_tags: dict[tuple[Any, ...], list[Callable[..., object]]] = {}  # As they have been looked up.
        self.starting = False  # What is being done now will be done again after a restart.
        self.revising = False  # on_join is running again, and must leave position and inventory alone.
        self.place = self.manifest.start  # Of the event that is being handled.
        self.view, self.outbox, self.codec, self.journal = Room(self), Outbox(), StateCodec(self), Journal()
        self.caller, self.modules = Caller(self._script.sources, guard, report), Modules(self._script.sources)
        self.seats, self.objects = Seats(self), GameObjects(self)
        self.terrain_edits, self._locks = TerrainEdits(self, records), Locks(self, self._script.locks)
        tick, serial = msgspec.msgpack.decode(records[CLOCK]) if CLOCK in records else (0, 0)
        self._first_tick: int = room.tick - tick
        self._last_tick = self.tick
        self.caller.call(self.objects.open, records, serial, seconds=LOADING_S)
        self.timers = Timers(self, records)
        self._is_loaded = True  # Timers wait while the rules that have their functions cannot load.
        self.state = self.codec.restore(records.get(STATE, b""))
        room.may_pass = self._may_pass
        if self._script.sources:
            self._start()
        self.terrain_edits.open()
        self._periods = [key for key in self.handlers if key[0] == "every"]
        room.sense_players(self.objects.has_characters or ("touch_player",) in self.handlers)

    @property
    def tick(self) -> int:
        """Counted over all of the room's restarts."""
        return self.room.tick - self._first_tick

    @property
    def commands(self) -> list[str]:
        return [key[1] for key in self.handlers if key[0] == "command"]

    def join(self, slot: int, belongings: bytes, name: str) -> None:
        with self._starting():
            self.emit(("join",), self.seats.add(slot, belongings, name).player)

    def resume(self, belongings: Mapping[int, bytes]) -> None:
        """Takes over the players of the game that this one revises."""
        seats = [self.seats.add(slot, each) for slot, each in belongings.items()]
        self.revising = True
        with self._starting():
            for seat in seats:
                self.emit(("join",), seat.player)
        self.revising = False

    def leave(self, slot: int) -> bytes:
        """Returns their belongings. While on_leave runs they can still be changed, but are not among `room.players`."""
        seat = self.seats.by_slot[slot]
        self.seats.leaving = seat
        let_go(self, seat)
        self.emit(("leave",), seat.player)
        belongings = seat.belongings()
        self.seats.remove(seat)
        return belongings

    def step(self) -> None:
        """Call it between the room's step and its snapshots."""
        self.caller.tick = tick = self.tick
        dispatch(self)
        self.objects.bring_back()
        if self._is_loaded:
            self.timers.fire()
        for key in self._periods:
            if tick // key[1] != self._last_tick // key[1]:
                self.emit(key)
        if is_refresh := tick // REFRESH_TICKS != self._last_tick // REFRESH_TICKS:
            self.seats.refresh()
        self._locks.tell(read_state=is_refresh)
        self._last_tick = tick
        self.seats.flush()

    def baseline(self, place: str) -> Iterator[bytes]:
        yield self.objects.baseline(place)
        if edits := self.terrain_edits.all_in(place):
            yield encode(Things(place, edits=edits))

    def take_news(self) -> Iterable[Things]:
        news = {things.place: things for things in self.objects.take_news()}
        for place, (refilled, edits) in self.terrain_edits.take_news().items():
            news[place] = replace(news.get(place) or Things(place), refilled=refilled, edits=edits)
        return news.values()

    def press(self, slot: int, button: str) -> None:
        seat = self.seats.by_slot[slot]
        if isinstance(self.seats.widgets_of(seat).get(button), Button):
            self.emit(("button", button), seat.player)

    def hear(self, slot: int, key: tuple[str, ...], text: str) -> None:
        self.emit(key, self.seats.by_slot[slot].player, text)

    def note_bundle(self, slot: int, name: str, loaded: bool) -> None:
        seat = self.seats.by_slot[slot]
        if name in seat.outcomes and seat.outcomes[name] != loaded:
            seat.outcomes[name] = loaded
            self.emit(("bundle", name), seat.player, loaded)

    def bundle(self, name: str) -> str:
        return known("bundle named", name, self._script.bundles)

    def answer_summons(self, slot: int, place: str) -> bool:
        """Returns whether the rules still want the player there."""
        seat = self.seats.by_slot[slot]
        if not seat.summons or seat.summons[0] != place:
            return False
        (_, position, facing), seat.summons = seat.summons, None
        self.room.move(slot, place, position, facing)
        entered(self, seat)
        return True

    def save(self, *, positions: bool) -> dict[str, bytes]:
        """The records that may have changed, by name. An empty one is to be deleted."""
        records = {}
        for owner in self.journal.take_lent():
            if isinstance(owner, GameObject):
                self.objects.unsaved.add(owner)
            elif not isinstance(owner, Seat):
                records[STATE] = self.codec.keep(self, "room.state", self.state)
            elif self.seats.by_slot.get(owner.slot) is owner:
                self.seats.unsaved.add(owner)
        return records | self.objects.save(positions=positions) | self.timers.save() | self.terrain_edits.save()

    def save_clock(self) -> dict[str, bytes]:
        """It goes with any other change. A world that has nothing to change has none."""
        has_any = self._script.sources or self.objects.by_key or self.objects.serial
        return {CLOCK: msgspec.msgpack.encode((self.tick, self.objects.serial))} if has_any else {}

    def leaves_out(self, slot: int) -> bool:
        """Whether the last save lacked a value of this player's or of the room's."""
        return any(not isinstance(each, Seat) or each.slot == slot for each in self.codec.lossy)

    def close(self) -> None:
        self.modules.close()

    def emit(self, key: tuple[Any, ...], player: Player | None = None, *more: object) -> None:
        for handler in self.handlers.get(key, ()):
            self.run(handler, *((player, *more) if player else ()), place=player.place if player else "")

    def run(self, handler: Callable[..., object], *arguments: object, place: str = "") -> None:
        self.place = place or self.manifest.start
        self.call(handler, *arguments)

    def call(self, handler: Callable[..., object], *arguments: object) -> None:
        """One that fails is undone, so that it cannot leave an item in two places, or in none."""
        journal, outbox = self.journal, self.outbox
        sent = len(outbox.messages)
        journal.begin()
        if not self.caller.call(handler, *arguments):
            journal.roll_back()
            outbox.messages[sent:] = [each for each in outbox.messages[sent:] if isinstance(each[1], Summons)]
        elif changed := journal.commit():
            by_id, involved = self.seats.by_id, self.seats.involved
            for each in arguments:
                if type(each) is Player and (seat := by_id.get(each.id)):
                    involved.add(seat)
            for each in changed:
                if type(each) is Seat and by_id.get(each.player.id) is each:
                    involved.add(each)

    def locate(self, where: Where, place: str | None = None, near: str = "") -> Vec3:
        """Three bare numbers are in `near`, or else in the place of the event."""
        position = where.position if isinstance(where, Presence) else where
        place = place or getattr(position, "place", "") or near or self.place
        return Vec3(*triple(position), known("place named", place, self.manifest.places))

    def slot_of(self, body: Player | Entity) -> int:
        if not isinstance(body, Player | Entity):
            raise RulesError(f"{body!r} is no player or character")
        return body._seat.slot if isinstance(body, Player) else body._slot

    def _start(self) -> None:
        def load() -> None:
            self.modules.load()

        load.__name__, token = RULES_FILE, loading.set(self)
        with self._starting():
            if not self.caller.call(load, seconds=LOADING_S):
                self._is_loaded = False
                self.handlers.clear()
            loading.reset(token)
            for obj in self.objects.by_key.values():
                self.objects.offer(obj)
            for handler in self.handlers.get(("start",), ()):
                self.caller.call(handler, seconds=LOADING_S)

    @contextmanager
    def _starting(self) -> Iterator[None]:
        self.starting = True
        yield
        self.starting = False

    def _may_pass(self, slot: int, portal: int) -> str:
        condition = self._script.locks.get(self.room.members[slot].place, {}).get(portal)
        return refusal(self, self.seats.by_slot[slot], condition, {}) if condition else ""
