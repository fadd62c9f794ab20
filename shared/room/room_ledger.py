"""What of one room has yet to be saved, and what each of its players has been told of that.

A player hears SAVING before they are shown a lasting change that is theirs: to their belongings or their place, or
one that a handler made for them. They hear SAVED only when every such change so far is durable.
"""

from collections.abc import Mapping

from ..rules.game import Game
from ..wire.messages import encode
from ..wire.social import Durability, Saving
from .connection import Connection
from .saves import ChangeSet, SavedPlayer

_WORDS = {each: encode(Saving(each)) for each in Durability}


class RoomLedger:
    def __init__(self, number: int, seated: Mapping[int, Connection], records: Mapping[str, bytes]) -> None:
        self.records = {name: data for name, data in records.items() if data}  # As the rules last gave them.
        self._number, self._seated = number, seated
        self._changed: dict[str, bytes] = {}
        self._players: dict[Connection, SavedPlayer] = {}  # As they were last taken.
        self._told: dict[Connection, Durability] = {}
        self._untaken: set[Connection] = set()  # Those who wait for the next change set,
        self._taken: set[Connection] = set()  # and for one that has been taken.
        self._is_failing = False

    def greet(self, connection: Connection) -> None:
        """After a Welcome. What it shows may be from a visit that is not saved yet."""
        self._told.pop(connection, None)
        self._untaken.add(connection)
        self._say(connection, Durability.FAILING if self._is_failing else Durability.SAVING)

    def forget(self, connection: Connection) -> None:
        self._players.pop(connection, None)
        self._told.pop(connection, None)
        self._untaken.discard(connection)
        self._taken.discard(connection)

    def tell(self, game: Game) -> None:
        """Call it before clients are shown what the rules have done."""
        if involved := game.seats.involved:
            for seat in involved:
                self._untaken.add(connection := self._seated[seat.slot])
                if not self._is_failing:
                    self._say(connection, Durability.SAVING)
            involved.clear()

    def file(self, game: Game, *, positions: bool) -> None:
        """Brings `records` up to date."""
        self._file(game.save(positions=positions))
        if self._changed or positions:
            self._file(game.save_clock())

    def take(self, game: Game, changes: ChangeSet, *, positions: bool) -> None:
        self.tell(game)
        self.file(game, positions=positions)
        room, seats, count = game.room, game.seats, len(changes.players)
        stale = {seat.slot for seat in seats.take_unsaved()}
        for slot in {*stale, *(each.slot for each in self._untaken), *(room.take_moved() if positions else ())}:
            connection = self._seated[slot]
            last = self._players.get(connection)
            belongings = last.belongings if last and slot not in stale else seats.by_slot[slot].belongings()
            is_due = not last or positions or connection in self._untaken or belongings != last.belongings
            if is_due and (saved := room.saved(slot, belongings)) != last:
                self._players[connection] = changes.players[connection.key] = saved
        if len(changes.players) > count:  # Their state may hold a time.
            self._file(game.save_clock())
        if self._changed:
            changes.rooms.setdefault(self._number, {}).update(self._changed)
        self._taken |= self._untaken
        self._changed, self._untaken = {}, set()

    def confirm(self, game: Game) -> None:
        self.tell(game)
        self._is_failing = False
        for connection in self._taken:
            if connection in self._untaken:
                self._say(connection, Durability.SAVING)
            else:
                self._say(connection, Durability.PARTLY if game.leaves_out(connection.slot) else Durability.SAVED)
        self._taken = set()

    def fail(self) -> None:
        self._is_failing = True
        for connection in self._seated.values():
            self._taken.add(connection)
            self._say(connection, Durability.FAILING)

    def _file(self, records: Mapping[str, bytes]) -> None:
        for name, data in records.items():
            if data != self.records.get(name, b""):
                self._changed[name] = self.records[name] = data
                if not data:
                    del self.records[name]

    def _say(self, connection: Connection, durability: Durability) -> None:
        if self._told.get(connection) is not durability and not connection.is_held:
            self._told[connection] = durability
            connection.outlet.send(_WORDS[durability])
