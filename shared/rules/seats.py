"""The players of one room, as the rules' side keeps them, and what each has yet to be told."""

from functools import partial
from typing import TYPE_CHECKING

import msgspec

from ..records import Vec3
from ..wire.messages import Bundles, Summons
from ..wire.social import AnyWidget, Holdings, Widgets
from .api.hud import Hud
from .api.inventory import Inventory
from .api.player import Player
from .errors import RulesError

if TYPE_CHECKING:
    from .game import Game

Spot = tuple[str, Vec3 | None, float | None]  # A place, a position or else a spawn, and a facing in turns.


class Belongings(msgspec.Struct, omit_defaults=True):
    """All that is saved of a player but where they are."""

    name: str
    inventory: dict[str, int] = {}
    state: bytes = b""
    checkpoint: Spot | None = None
    summons: Spot | None = None

    @staticmethod
    def of(saved: bytes) -> "Belongings":
        return msgspec.msgpack.decode(saved, type=Belongings) if saved else Belongings("")


class Seat:
    def __init__(self, game: "Game", slot: int, player: Player, belongings: bytes, name: str) -> None:
        self.slot, self.player, self.is_new = slot, player, not belongings
        saved = Belongings.of(belongings)
        self.state = game.codec.restore(saved.state)
        self.counts, self.checkpoint, self.summons = saved.inventory, saved.checkpoint, saved.summons
        self.inventory = Inventory(self.counts, self._may_change)
        self.hud = Hud(partial(game.seats.note_widget, self), lambda: game.view.players)
        self.bundles: set[str] = set()  # That rules ask of this player alone.
        self.outcomes: dict[str, bool | None] = {}  # Of all that they have been asked for: whether it has loaded.
        self.locked: dict[str, list[int]] | None = None  # The portals, as they were last told.
        self.aim: tuple[float, float] | None = None  # Of the press that is being handled.
        self._game = game
        self._chosen_name, self._given_name = name or saved.name, game.room.members[slot].name

    def belongings(self) -> bytes:
        """A name that the room gave, such as "Player 2" or "Ada 2", is not theirs to keep."""
        game = self._game
        if (name := game.room.members[self.slot].name) != self._given_name:
            self._chosen_name = self._given_name = name
        state = game.codec.keep(self, "player.state", self.state)
        return msgspec.msgpack.encode(Belongings(self._chosen_name, self.counts, state, self.checkpoint, self.summons))

    def note(self) -> None:
        """Call it when something of theirs that lasts has changed."""
        seats = self._game.seats
        seats.unsaved.add(self)
        seats.involved.add(self)

    def _may_change(self) -> bool:
        game = self._game
        if game.seats.by_slot.get(self.slot) is not self:
            raise RulesError(f"{self.player} has left the room")
        game.seats.stocked.add(self)
        self.note()
        if game.journal.wants(self):
            game.journal.undos[self] = partial(self._put_back, self.counts.copy())
        return not game.revising

    def _put_back(self, counts: dict[str, int]) -> None:
        self.counts.clear()
        self.counts.update(counts)


class Seats:
    def __init__(self, game: "Game") -> None:
        self.by_slot: dict[int, Seat] = {}
        self.by_id: dict[str, Seat] = {}
        self.leaving: Seat | None = None
        self.hud = Hud(self._note_shared_widget, lambda: game.view.players)
        self.stocked: set[Seat] = set()  # Those whose inventory has changed.
        self.unsaved: set[Seat] = set()  # Those whose belongings may have.
        self.involved: set[Seat] = set()  # Those who have yet to be told that something of theirs is being saved.
        self.bundles: set[str] = set()  # That rules ask of everyone.
        self._game = game
        self._asked: set[Seat] = set()  # Those whose bundles may have changed.
        self._shared: dict[str, None] = {}
        self._own: dict[Seat, dict[str, None]] = {}

    def add(self, slot: int, belongings: bytes, name: str = "") -> Seat:
        game, member = self._game, self._game.room.members[slot]
        seat = self.by_slot[slot] = self.by_id[member.id] = Seat(
            game, slot, Player(game, member.id, member.name), belongings, name
        )
        self.unsaved.add(seat)
        place, position, facing = seat.checkpoint or ("", None, None)
        if place == member.place and position:
            game.room.set_checkpoint(slot, (position, facing or 0.0))
        if seat.summons and seat.summons[0] not in game.manifest.places:
            seat.summons = None
        return seat

    def remove(self, seat: Seat) -> None:
        del self.by_slot[seat.slot], self.by_id[seat.player.id]
        for seats in (self.stocked, self.unsaved, self.involved, self._asked, self._game.codec.lossy):
            seats.discard(seat)
        self._own.pop(seat, None)
        self._game.outbox.forget(seat.slot)

    def take_unsaved(self) -> set[Seat]:
        unsaved, self.unsaved = self.unsaved, set()
        return unsaved

    def note_widget(self, seat: Seat, name: str) -> None:
        if self.by_slot.get(seat.slot) is seat:
            self._own.setdefault(seat, {})[name] = None

    def want_bundle(self, slot: int | None, name: str, wanted: bool) -> None:
        """Of one player, or with no slot of the room."""
        bundles = self.bundles if slot is None else self.by_slot[slot].bundles
        if (name in bundles) != wanted:
            bundles ^= {name}
            self._asked.update(self.by_slot.values() if slot is None else [self.by_slot[slot]])

    def widgets_of(self, seat: Seat) -> dict[str, AnyWidget]:
        return self.hud.widgets | seat.hud.widgets

    def retell(self, seat: Seat) -> None:
        """For a client that has had a Welcome."""
        self._own[seat] = dict.fromkeys(self.widgets_of(seat))
        seat.outcomes, seat.locked = {}, None
        self._asked.add(seat)
        if seat.inventory:
            self.stocked.add(seat)
        if seat.summons:
            self._game.outbox.messages.append((seat.slot, Summons(seat.summons[0])))

    def refresh(self) -> None:
        """Shows again each widget that keeps itself current."""
        huds = self.hud, *(seat.hud for seat in self.by_slot.values())
        for show in [show for hud in huds for show in hud.live.values()]:
            self._game.run(show)

    def flush(self) -> None:
        """However often a widget or an inventory has changed in a tick, it is sent once."""
        messages = self._game.outbox.messages
        if self._shared:
            messages.append((None, Widgets({name: self.hud.widgets.get(name) for name in self._shared})))
            for seat in self.by_slot.values():
                for name in self._shared.keys() & seat.hud.widgets:
                    self.note_widget(seat, name)
        for seat, names in self._own.items():
            if names:
                shown = self.widgets_of(seat)
                messages.append((seat.slot, Widgets({name: shown.get(name) for name in names})))
        messages += ((seat.slot, Holdings(seat.counts.copy())) for seat in self.stocked)
        for seat in self._asked:
            if (wanted := self.bundles | seat.bundles) != seat.outcomes.keys():
                seat.outcomes = {name: seat.outcomes.get(name) for name in sorted(wanted)}
                messages.append((seat.slot, Bundles(tuple(seat.outcomes))))
        self._shared, self._own, self.stocked, self._asked = {}, {}, set(), set()

    def _note_shared_widget(self, name: str) -> None:
        self._shared[name] = None
