"""Gathers a lobby's changes into change sets, and tells its players what becomes of them.

A change set holds all that has changed in every room, as it stands between two handlers, so an item is in one place
in each. Taking one costs in proportion to what the rules have used since the last.
"""

from collections.abc import Mapping

from .connection import Connection
from .hosted_room import HostedRoom
from .saves import ChangeSet


class Ledger:
    def __init__(self, hosted_rooms: Mapping[int, HostedRoom], dozing: Mapping[HostedRoom, int]) -> None:
        """`dozing` has the tick since which a room has not changed. It is taken once more, and then left alone."""
        self.unsaved = ChangeSet()  # Of those who have left, of rooms that have closed, and whatever the lobby adds.
        self._hosted_rooms, self._dozing, self._taken_dozing = hosted_rooms, dozing, dict[HostedRoom, int]()

    def leave(self, hosted: HostedRoom, connection: Connection) -> None:
        self.unsaved.players[connection.key] = hosted.leave(connection)

    def close(self, hosted: HostedRoom) -> None:
        """Afterwards `hosted.ledger.records` are all that the room could open again from."""
        hosted.ledger.take(hosted.game, self.unsaved, positions=True)
        hosted.game.close()

    def take(self, *, positions: bool = True) -> ChangeSet:
        """Without `positions`, it leaves out players and characters who have only moved."""
        for hosted in self._hosted_rooms.values():
            since = self._dozing.get(hosted)
            if since is None or since != self._taken_dozing.get(hosted):
                hosted.ledger.take(hosted.game, self.unsaved, positions=positions or since is not None)
        self._taken_dozing = dict(self._dozing)
        changes, self.unsaved = self.unsaved, ChangeSet()
        return changes

    def confirm(self) -> None:
        """Call it when every change set that has been taken is durable."""
        for hosted in self._hosted_rooms.values():
            hosted.ledger.confirm(hosted.game)

    def fail(self) -> None:
        """Tells everyone that the world is not saving, until the next `confirm`."""
        for hosted in self._hosted_rooms.values():
            hosted.ledger.fail()
