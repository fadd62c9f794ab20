"""Gathers a lobby's changes into change sets, and tells its players what becomes of them.

A change set holds all that has changed in every room, as it stands between two handlers, so an item is in one place
in each. Taking one costs in proportion to what the rules have used since the last.
"""

from collections.abc import Mapping

from .connection import Connection
from .hall import Hall
from .saves import ChangeSet


class Ledger:
    def __init__(self, halls: Mapping[int, Hall], dozing: Mapping[Hall, int]) -> None:
        """`dozing` has the tick since which a hall has not changed. It is taken once more, and then left alone."""
        self.unsaved = ChangeSet()  # Of those who have left, of rooms that have closed, and whatever the lobby adds.
        self._halls, self._dozing, self._taken_dozing = halls, dozing, dict[Hall, int]()

    def leave(self, hall: Hall, connection: Connection) -> None:
        self.unsaved.players[connection.key] = hall.leave(connection)

    def close(self, hall: Hall) -> None:
        """Afterwards `hall.docket.records` are all that the room could open again from."""
        hall.docket.take(hall.game, self.unsaved, positions=True)
        hall.game.close()

    def take(self, *, positions: bool = True) -> ChangeSet:
        """Without `positions`, it leaves out players and characters who have only moved."""
        for hall in self._halls.values():
            since = self._dozing.get(hall)
            if since is None or since != self._taken_dozing.get(hall):
                hall.docket.take(hall.game, self.unsaved, positions=positions or since is not None)
        self._taken_dozing = dict(self._dozing)
        changes, self.unsaved = self.unsaved, ChangeSet()
        return changes

    def confirm(self) -> None:
        """Call it when every change set that has been taken is durable."""
        for hall in self._halls.values():
            hall.docket.confirm(hall.game)

    def fail(self) -> None:
        """Tells everyone that the world is not saving, until the next `confirm`."""
        for hall in self._halls.values():
            hall.docket.fail()
