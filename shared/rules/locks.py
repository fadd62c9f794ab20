"""Tells each player which portals are locked to them, so that those look it. A travel is still judged when asked."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..wire.messages import Locked
from .reactions import is_so
from .script import Condition
from .seats import Seat

if TYPE_CHECKING:
    from .game import Game


class Locks:
    def __init__(self, game: "Game", by_place: Mapping[str, Mapping[int, Condition]]) -> None:
        self._game = game
        self._conditions = {(place, n): each for place, locks in by_place.items() for n, each in locks.items()}
        self._by_state = {portal: each.when for portal, each in self._conditions.items() if each.when}
        self._shut = set(self._by_state)  # To everyone, by the room's state.

    def tell(self, *, read_state: bool) -> None:
        """A change of inventory shows at once. One of the room's state is not seen, and shows once that is read."""
        if not self._conditions:
            return
        seats, shut = self._game.seats, self._shut
        due = [seat for seat in seats.by_slot.values() if seat.locked is None or seat in seats.stocked]
        if self._by_state and (read_state or due):
            self._game.caller.call(self._read_state)  # A value can be anything, so comparing it is guarded.
        for seat in due if shut == self._shut else seats.by_slot.values():
            if (locked := self._locked_to(seat)) != (seat.locked or {}):
                self._game.outbox.messages.append((seat.slot, Locked(locked)))
            seat.locked = locked

    def _read_state(self) -> None:
        self._shut = {portal for portal, when in self._by_state.items() if not is_so(when, self._game.state)}

    def _locked_to(self, seat: Seat) -> dict[str, list[int]]:
        locked: dict[str, list[int]] = {}
        for (place, number), condition in self._conditions.items():
            if (place, number) in self._shut or any(seat.counts.get(item, 0) < n for item, n in condition.has.items()):
                locked.setdefault(place, []).append(number)
        return locked
