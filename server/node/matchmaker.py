"""Answers a Hello: checks its access, asks the database's directory for a room, and seats or redirects the player."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...shared.room.connection import Phase
from ...shared.settings import MAX_ROOM_PLAYERS
from ...shared.wire.messages import PROTOCOL, Hello, Reason, Redirect, Spare
from ..access.control import AccessControl
from ..access.policy import Caller
from ..errors import UserError
from ..kernels import await_seat
from ..publishing.records import ReleaseRecord
from ..publishing.worlds import Worlds
from ..rooms.sockets import RoomSocket
from ..storage import Elsewhere, Fenced, Join, Refusal, Seat, Unavailable
from .lease_keeper import LeaseKeeper
from .open_release import OpenRelease
from .open_releases import OpenReleases, TooManyReleases

MAX_CONNECTIONS = 4096
ASK_AGAIN_S = 0.2
PATIENCE_S = 8.0  # For another node to let go of a player or a room. A dead one takes five.
HEAD_LAG_S = 1.0  # Another node may have served the page of a head that this one has yet to see.
JOINS_AT_ONCE = 4  # On the lease's thread, so that a crowd holds up no commit or renewal.

_REASONS = {
    Refusal.WAIT: Reason.UNAVAILABLE,
    Refusal.OUTDATED: Reason.OUTDATED,
    Refusal.FULL: Reason.FULL,
    Refusal.UNKNOWN_ROOM: Reason.UNKNOWN_ROOM,
    Refusal.TOO_MANY: Reason.TOO_MANY,
    Refusal.NO_NODE: Reason.NO_NODE,
}

log = logging.getLogger("wayfare.node")

Answer = Seat | Elsewhere | Refusal


class Arrival(NamedTuple):
    socket: RoomSocket
    world: str
    caller: Caller
    region: str


class Matchmaker:
    def __init__(
        self,
        worlds: Worlds,
        access: AccessControl,
        keeper: LeaseKeeper,
        releases: OpenReleases,
        engine: str,
        *,
        revisable: bool,
    ) -> None:
        self.spare: Spare | None = None
        self._worlds, self._access, self._keeper, self._releases = worlds, access, keeper, releases
        self._engine, self._revisable = engine, revisable
        self._turns = asyncio.Semaphore(JOINS_AT_ONCE)
        self._reported_no_node: set[str] = set()  # Worlds. Each is logged once.

    async def place(self, arrival: Arrival, hello: Hello, taken: Callable[[], object]) -> Redirect | Reason | None:
        """Returns None if a lobby here has the socket. It calls `taken` as it hands that over."""
        try:
            return await self._place(arrival, hello, taken)
        except (Unavailable, Fenced):
            return Reason.UNAVAILABLE
        except TooManyReleases:
            return Reason.FULL
        except UserError as error:
            log.error("A release could not be opened", extra={"world": arrival.world, "fault": error})
            return Reason.UNAVAILABLE

    async def _place(self, arrival: Arrival, hello: Hello, taken: Callable[[], object]) -> Redirect | Reason | None:
        head = await self._worlds.head(arrival.world)
        if head is None or head.release is None:
            return Reason.UNKNOWN_WORLD
        if reason := self._access.admit(arrival.caller, arrival.world, head, hello):
            return reason
        record = await self._worlds.release(arrival.world, (not self._revisable and hello.release) or head.release)
        if record is None or not (self._revisable or hello.manifest == record.manifest):
            return Reason.OUTDATED
        if record.engine != self._engine:  # Only a node that can open it knows how many its rooms hold.
            answer = await self._ask_directory(arrival, hello, record, None, None)
        elif hello.protocol != PROTOCOL:
            return Reason.OUTDATED
        else:
            await await_seat()
            async with self._releases.using(record) as opened:
                answer = await self._ask_directory(
                    arrival, hello, record, opened, partial(self._seat, arrival, hello, opened, taken)
                )
        if answer is Refusal.UNKNOWN_ROOM:
            self._access.wrong_guess(arrival.caller)
        if answer is Refusal.NO_NODE and record.id == head.release and record.world not in self._reported_no_node:
            self._reported_no_node.add(record.world)
            about = {"world": record.world, "engine": record.engine}
            log.warning("No node runs the engine of this world. Start one, or run `wayfare republish`", extra=about)
        if isinstance(answer, Elsewhere):
            return Redirect(answer.node, answer.room)
        return None if isinstance(answer, Seat) else _REASONS[answer]

    async def _ask_directory(
        self,
        arrival: Arrival,
        hello: Hello,
        record: ReleaseRecord,
        opened: OpenRelease | None,
        hear: Callable[[Answer], None] | None,
    ) -> Answer:
        """Asks the directory until it has more to say than WAIT."""
        now, connection = asyncio.get_running_loop().time, arrival.socket.connection
        capacity = opened.lobby.world.manifest.room.max_players if opened else MAX_ROOM_PLAYERS
        join = Join(record.world, connection.key, record.id, record.engine, capacity, room=hello.room)
        join, began = replace(join, region=arrival.region, hops=hello.hops), now()
        answer: Answer = Refusal.WAIT
        while connection.phase is not Phase.CLOSED and now() - began < PATIENCE_S:
            if sum(len(each.lobby.connections) for each in self._releases) >= MAX_CONNECTIONS:
                return Refusal.FULL
            head = await self._worlds.head(record.world)
            join = replace(join, is_head=head is not None and head.release == record.id)
            if not self._keeper.saver.is_failing:
                answer = await self._join(arrival, join, hear)
            if answer is Refusal.WAIT and any(each.lobby.displace(join.key) for each in self._releases.of(join.world)):
                await self._keeper.saver.flush()
                continue
            if answer is not Refusal.WAIT and (answer is not Refusal.OUTDATED or now() - began > HEAD_LAG_S):
                break
            await asyncio.sleep(ASK_AGAIN_S)
        return answer

    async def _join(self, arrival: Arrival, join: Join, hear: Callable[[Answer], None] | None) -> Answer:
        async with self._turns:
            if arrival.socket.connection.phase is Phase.CLOSED:  # Its player may be playing elsewhere by now.
                return Refusal.WAIT
            join = replace(join, may_open=self._access.may_open_room(arrival.caller))
            return await self._keeper.call(lambda lease: lease.join(join), hear)

    def _seat(
        self, arrival: Arrival, hello: Hello, opened: OpenRelease, taken: Callable[[], object], seat: Answer
    ) -> None:
        if not isinstance(seat, Seat):
            return
        if seat.records is not None:
            self._access.opened_room(arrival.caller)
        if seat.sanctions is not None:
            opened.lobby.adopt_sanctions(seat.sanctions)
        if taken():
            arrival.socket.hand_to(opened.lobby)
            if self.spare:
                arrival.socket.connection.tell(self.spare)
        opened.admit(arrival.socket.connection, hello, seat)
