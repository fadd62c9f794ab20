"""A session with a predicted character and interpolated peers: bytes, input and time in; bytes and poses out."""

from collections.abc import Callable, Mapping

from ..content.things import Thing
from ..movement.body import Command
from ..records import Bytes, FormatError
from ..settings import TICK_S, RoomSettings
from ..wire.messages import Event, Member, Things, Welcome
from ..wire.snapshots import Owner
from .character import OwnCharacter, position_of
from .gate import Gate
from .peers import Peers, PeerView
from .session import Session
from .things import CollidersOf as CollidersOf
from .things import KindShapes, Replica, Replicas

CATCH_UP_TICKS = 12  # A backlog past this was an absence. It is declared, and filled with standing still.
TIMER_SLACK_S = 0.0025  # Timers fire up to a millisecond early, and the schedule eases by about as much in a tick.


class Client:
    def __init__(self, colliders_of: CollidersOf, settings: RoomSettings, send: Callable[[bytes], None]) -> None:
        self.session = Session(send)
        self.peers = Peers(settings.max_extrapolation)
        self.character: OwnCharacter | None = None
        self.gate = Gate()
        self.absences = 0
        self.time = 0.0  # At which the character's latest tick was due.
        self.here: Replica | None = None  # The things of the player's place.
        self.beyond: Replica | None = None  # Those of the watched one, once the room has told of them.
        self._replicas = Replicas(colliders_of)
        self._watched: str | None = None
        self._sorted_at = -1  # The version of the roster.
        self._characters: list[Member] = []  # Those that the rules walk, in the player's place.
        self._welcomed = False  # Since the last snapshot.
        self.session.listeners.append(self._hear)

    def watch(self, portal: int | None, place: str | None) -> None:
        """Shows the peers who are in `place`, beyond this portal, until the next call or travel."""
        self.session.watch(portal)
        if self._watched and self._watched not in (place, self.session.place):
            self._replicas.unload(self._watched)
        self._watched = place
        self._sort_peers()

    def set_kinds(self, kinds: Mapping[str, KindShapes]) -> None:
        """Gives all the kinds that are loaded. A thing of any other is not solid here, though it is in the room."""
        revision = self.character and self.character.colliders.revision
        self._replicas.set_kinds(kinds)
        if self.character and revision != self.character.colliders.revision:
            self.character.reconsider(self.character.authority.tick, self.time)

    def offer(self) -> Thing | None:
        """What interacting would act on now."""
        here, character = self.here, self.character
        if not (here and character and here.prompting):
            return None
        from ..movement.offers import offered  # A world with no prompts does without it.

        own, in_view = character.member, self.peers.tracks.slots
        characters = [
            (member.thing, self.peers.latest(member.slot), member.movement)
            for member in self._characters
            if member.thing in here.prompting and member.slot in in_view
        ]
        return here.things.get(
            offered(here.boxes, here.colliders, character.body, own.movement, character.tick, characters)
        )

    def receive(self, data: Bytes, now: float) -> None:
        session = self.session
        if not session.receive(data, now):
            return
        if session.owner is None or (member := session.members.get(session.slot)) is None:
            raise FormatError("a snapshot came before the welcome")
        character = self.character
        if character is None or self._welcomed or session.place != character.member.place:
            self._begin(member, session.owner)
        elif self._replicas.heard:
            self._take_things(character, member, session.owner)
        elif session.owner is not character.authority:
            character.reconcile(member, session.owner, self.time)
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

    def _hear(self, event: Event) -> None:
        if isinstance(event, Things):
            self._replicas.heard.append(event)
        elif isinstance(event, Welcome):
            self._replicas.clear()
            self._welcomed = True

    def _begin(self, member: Member, owner: Owner) -> None:
        """Starts on a room, a place or a revision that is new to this client."""
        self._replicas.settle(self.session.tick)
        self._replicas.keep_only(member.place)
        self.here, self._watched, self._welcomed, self._sorted_at = self._replicas[member.place], None, False, -1
        if self.character is None:
            self.character = OwnCharacter(self.here.colliders, member, owner, self.gate)
        elif member.place != self.character.member.place:
            self.character.arrive(self.here.colliders, member, owner)
        else:
            self.character.start_afresh(self.here.colliders, member, owner, self.time)

    def _take_things(self, character: OwnCharacter, member: Member, owner: Owner) -> None:
        assert self.here is not None
        revision = character.colliders.revision, len(self.here.edits)
        if self._replicas.settle(self.session.tick):
            self.here, self._sorted_at = self._replicas[member.place], -1
        if self.here.colliders is not character.colliders:
            character.start_afresh(self.here.colliders, member, owner, self.time)
            return
        changed = revision != (character.colliders.revision, len(self.here.edits))
        told = owner is not character.authority
        if changed:
            character.reconsider(owner.tick if told else self.session.tick, self.time)
        if told:
            character.reconcile(member, owner, self.time, foreseeable=not changed)

    def _sort_peers(self) -> None:
        if self.here is None or self.character is None:
            return
        members, place, watched = self.session.members.values(), self.character.member.place, self._watched
        self.beyond = self._replicas[watched] if watched and watched in self._replicas else None
        places = {place: self.here.colliders}
        if watched:
            places.setdefault(watched, self.beyond.colliders if self.beyond else self._replicas.colliders_of(watched))
        self.peers.sort(members, places)
        self._characters = [member for member in members if member.thing and member.place == place]

    def _step(self, character: OwnCharacter, tick: int, command: Command) -> None:
        if not character.may_step(self.time):
            command = Command()
        self.session.command(tick, command)
        character.advance(command)
