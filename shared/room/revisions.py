"""When a lobby takes a proposed revision: once everyone has prepared it, but never later than one slow player makes it.

Whoever is not ready by then is held where they stand, and catches up alone.
"""

from ..settings import TICK_HZ
from ..wire.messages import Held, Proposal, Revised
from .connection import Connection
from .world import World

PATIENCE_TICKS = 2 * TICK_HZ  # For each player, however many proposals come meanwhile.


class Revisions:
    def __init__(self) -> None:
        self.is_busy = False  # A revision is proposed, or somebody is held.
        self._proposed: World | None = None

    def propose(self, world: World) -> None:
        self.is_busy, self._proposed = True, world

    def advance(self, current: World, seated: list[Connection]) -> World | None:
        """Call it each tick. Returns the proposed world when it is time to take it."""
        for connection in seated:
            _offer(connection, self._proposed or current)
            connection.unready_ticks = 0 if connection.is_ready else connection.unready_ticks + 1
        if any(0 < each.unready_ticks < PATIENCE_TICKS and not (each.is_held or each.asleep) for each in seated):
            return None
        proposed, self._proposed = self._proposed, None
        return proposed

    def settle(self, world: World, seated: list[Connection], *, is_new: bool) -> None:
        """Brings into `world` whoever is ready for it, and holds the rest."""
        if self._proposed:
            return
        for connection in seated:
            hosted = connection.hosted
            assert hosted is not None
            if connection.is_ready and (is_new or connection.is_held):
                if connection.is_held or connection.manifest != world.digest:
                    connection.tell(Revised(world.digest))
                connection.manifest = world.digest
                hosted.welcome(connection)
            elif is_new and not connection.is_held:
                connection.tell(Held())
                hosted.hold(connection)
            if not connection.is_held:
                connection.proposal, connection.is_ready, connection.unready_ticks = None, False, 0
        self.is_busy = any(connection.is_held for connection in seated)


def _offer(connection: Connection, world: World) -> None:
    assert connection.room is not None
    place = connection.room.members[connection.slot].place
    proposal = Proposal(world.digest, place if place in world.manifest.places else world.manifest.start)
    has_it = connection.manifest == world.digest
    if proposal != connection.proposal:
        if connection.proposal or not has_it:  # For the revision that it has, it withdraws the last.
            connection.tell(proposal)
        connection.proposal, connection.is_ready = proposal, has_it
