"""A release that a node has open: its lobby, and the Hello that each of its players was admitted with.

Every seat that the directory gives is released exactly once, in the change set that has its player's last save.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...shared.room.connection import Connection, Phase
from ...shared.room.hosting import Hosting
from ...shared.room.lobby import Lobby
from ...shared.room.world import World
from ...shared.room_codes import is_private
from ...shared.wire.messages import Hello, Reason
from ..publishing.records import ReleaseRecord
from ..rooms.ticker import Ticker
from ..storage import Seat
from .lease_keeper import LeaseKeeper

log = logging.getLogger("wayfare.rooms")


class OpenRelease:
    def __init__(
        self, record: ReleaseRecord, world: World, hosting: Hosting, keeper: LeaseKeeper, ticker: Ticker
    ) -> None:
        self.record = record
        self.hellos: dict[Connection, Hello] = {}
        self._keeper = keeper
        self._hosting = replace(hosting, stir=lambda: ticker.stir(self.lobby), left=self._left)
        self._begin(world)

    @property
    def is_unused(self) -> bool:
        return self._keeper.saver.is_settled(self.lobby)

    def admit(self, connection: Connection, hello: Hello, seat: Seat) -> None:
        """The connection may have closed while its seat was being found."""
        lobby = self.lobby
        if seat.records is not None:
            lobby.records[seat.room] = seat.records
            log.info("Room resumed" if seat.records else "Room opened", extra=self._log_fields(seat.room))
        self._keeper.saver.wake()
        if connection.phase is Phase.CLOSED:
            self._left(connection)
        else:
            self.hellos[connection] = hello
            lobby.admit(connection, hello, seat.room, seat.saved)

    def eject(self, why: Callable[[Hello], Reason | None]) -> None:
        for connection, hello in list(self.hellos.items()):
            if reason := why(hello):
                self.lobby.close(connection, reason)

    def start_afresh(self) -> None:
        """Its rooms may be another node's by now. Nothing of them is kept, and their players are sent to find them."""
        self.lobby.send_away(Reason.UNAVAILABLE)
        self._begin(self.lobby.world)

    def close(self) -> None:
        self._keeper.saver.remove(self.lobby)

    def _begin(self, world: World) -> None:
        self.lobby = Lobby(world, self._hosting)
        self._keeper.saver.add(self.lobby, partial(self._keeper.commit, self.record.world), self._forget_rooms)

    def _forget_rooms(self, rooms: set[int]) -> None:
        for room in rooms:
            del self.lobby.records[room]
            log.info("Room closed", extra=self._log_fields(room))

    def _left(self, connection: Connection) -> None:
        self.hellos.pop(connection, None)
        self.lobby.ledger.unsaved.released.add(connection.key)
        self._keeper.saver.hurry()

    def _log_fields(self, room: int) -> dict[str, object]:
        """A private room's number is its code."""
        return {"world": self.record.world, "release": self.record.id, "room": "private" if is_private(room) else room}
