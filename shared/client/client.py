"""A session with a predicted character and interpolated peers: bytes, input and time in; bytes and poses out."""

from collections.abc import Callable
from typing import TypeAlias

from ..movement.body import Command
from ..movement.colliders import Colliders
from ..records import Bytes, FormatError
from ..settings import TICK_S, RoomSettings
from .character import OwnCharacter, position_of
from .peers import Peers, PeerView
from .session import Session

CATCH_UP_TICKS = 12  # A backlog past this was an absence. It is declared, and filled with standing still.
TIMER_SLACK_S = 0.0025  # Timers fire up to a millisecond early, and the schedule eases by about as much in a tick.

CollidersOf: TypeAlias = Callable[[str], Colliders]  # By place. It raises FormatError for one that is not loaded.


class Client:
    def __init__(self, colliders_of: CollidersOf, settings: RoomSettings, send: Callable[[bytes], None]) -> None:
        self.session = Session(send)
        self.peers = Peers(settings.max_extrapolation)
        self.character: OwnCharacter | None = None
        self.absences = 0
        self.time = 0.0  # At which the character's latest tick was due.
        self._colliders_of = colliders_of
        self._watched: str | None = None
        self._sorted_at = -1  # The version of the roster.

    def watch(self, portal: int | None, place: str | None) -> None:
        """Shows the peers who are in `place`, beyond this portal, until the next call or travel."""
        self.session.watch(portal)
        self._watched = place
        self._sort_peers()

    def receive(self, data: Bytes, now: float) -> None:
        session = self.session
        if not session.receive(data, now):
            return
        if session.owner is None or (member := session.members.get(session.slot)) is None:
            raise FormatError("a snapshot came before the welcome")
        if self.character is None:
            self.character = OwnCharacter(self._colliders_of(member.place), member, session.owner)
        elif session.place != self.character.member.place:
            self._watched = None
            self.character.arrive(self._colliders_of(member.place), member, session.owner)
        elif session.owner is not self.character.authority:
            self.character.reconcile(member, session.owner, self.time)
        if self._sorted_at != session.roster_version:
            self._sorted_at = session.roster_version
            self._sort_peers()
        self.peers.read(data, session.tick)

    def update(self, now: float, sample: Callable[[], Command]) -> bool:
        """Commands and predicts every tick that is due. Returns whether there was any."""
        ticks = self.session.due_ticks(now)
        if not ticks or self.character is None:
            return False
        if len(ticks) > CATCH_UP_TICKS:
            before = position_of(self.character.body)
            self.absences += self.session.commanded > 0
            for tick in ticks[:-1]:
                self._step(self.character, tick, Command())
            self.character.moved_from(before, now, declared=True)
            ticks = ticks[-1:]
        for tick in ticks:
            self._step(self.character, tick, sample())
        self.time = self.session.clock.time_of(ticks[-1])
        return True

    def next_update(self, now: float) -> float:
        """When to call `update` next: just as the next tick falls due, and within a tick's time in any case."""
        due = self.session.clock.time_of(self.session.commanded + 1) + TIMER_SLACK_S
        return due if now < due < now + 1.5 * TICK_S else now + TICK_S / 2

    def view(self) -> PeerView:
        """The peers as they should be drawn at `time`. Call it once after each update that ticked."""
        return self.peers.view(self.session.clock.view_tick(self.time), self.session.commanded)

    def _sort_peers(self) -> None:
        places = [place for place in (self.session.place, self._watched) if place]
        self.peers.sort(self.session.members.values(), {place: self._colliders_of(place) for place in places})

    def _step(self, character: OwnCharacter, tick: int, command: Command) -> None:
        self.session.command(tick, command)
        character.advance(command)
