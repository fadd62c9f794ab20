"""A lobby and any number of real clients in one process, on a manual clock, over links as bad as you ask for.

stepper = Stepper(compile_world(path))
ada = stepper.join(Faults(round_trip_s=0.2))
ada.hold(forward=1)
stepper.run(ticks=60)
"""

import heapq
from collections.abc import Callable
from functools import partial
from itertools import count

from ..shared.client.character import OwnCharacter, position_of
from ..shared.client.client import Client
from ..shared.client.latch import Latch
from ..shared.client.peers import PeerView
from ..shared.movement.body import FULL_STICK, FULL_TURN, JUMP, RUN, Command
from ..shared.movement.colliders import Colliders
from ..shared.portals import touches
from ..shared.records import Bytes, Vec3
from ..shared.room.hosting import Hosting
from ..shared.room.kernels import Kernels
from ..shared.room.lobby import Lobby
from ..shared.room.saves import ChangeSet
from ..shared.room.simulation.room import Room
from ..shared.room.world import World
from ..shared.settings import TICK_HZ, TICK_S
from ..shared.wire.conditioner import Conditioner, Faults
from ..shared.wire.messages import (
    CREDENTIAL_BYTES,
    PROTOCOL,
    Destination,
    Event,
    Hello,
    Proposal,
    Ready,
    Reason,
    Revised,
    Summons,
)
from .compiler import Release
from .headless_content import CollisionLoader, HeadlessContent
from .kernels import compiled_kernels

MAX_JOIN_TICKS = 10 * TICK_HZ
TRAVEL_AGAIN_S = 0.5
CLEAN = Faults()


class Stepper:
    def __init__(self, release: Release, kernels: Kernels | None = None, hosting: Hosting | None = None) -> None:
        self.now = 0.0
        self.saves = ChangeSet()
        self._kernels, self._hosting = kernels or compiled_kernels(), hosting or Hosting()
        self._agenda: list[tuple[float, int, Callable[[], None]]] = []
        self._numbers = count()
        self._ticks = 0
        self._copies: dict[str, HeadlessContent] = {}
        self._open(release)

    @property
    def world(self) -> World:
        return self.lobby.world

    def join(
        self,
        faults: Faults = CLEAN,
        credential: bytes | None = None,
        room: int | None = None,
        kind: type[Client] = Client,
        name: str = "",
        key: str = "",
        hear: Callable[[Event], None] | None = None,
    ) -> "Player":
        """Connects a player, by default to the first room with a seat, and runs until they play or are refused."""
        seed, full = next(self._numbers), {number for number, each in self.lobby.rooms.items() if each.full}
        room = room or next(number for number in count(1) if number not in full)
        player = Player(self, faults, seed, credential or seed.to_bytes(CREDENTIAL_BYTES, "little"), kind)
        player.client.session.listeners += [hear] if hear else []
        player.client.session.hello(
            Hello(PROTOCOL, self.world.digest, player.credential, name, key, room=room), self.now
        )
        player.update()
        for _ in range(MAX_JOIN_TICKS):
            if player.view is None and player.closed is None:
                self.run(1)
        return player

    def propose(self, release: Release) -> None:
        self.lobby.propose(self._load(release))

    def restart(self, release: Release) -> None:
        """Sends everyone away, and starts again from the saves."""
        self.lobby.send_away(Reason.UNAVAILABLE)
        self.save()
        self._open(release)

    def save(self) -> ChangeSet:
        """Returns what has changed since the last time. It happens by itself once a second."""
        self.saves.store(changes := self.lobby.ledger.take())
        self.lobby.ledger.confirm()
        return changes

    def _open(self, release: Release) -> None:
        self.lobby = Lobby(self._load(release), self._hosting, self.saves)

    def _load(self, release: Release) -> World:
        self.release = release
        self._copies[release.digest] = HeadlessContent(release)
        return World(release.digest, release.units, self._kernels, release.script)

    def run(self, ticks: int) -> None:
        for _ in range(ticks):
            self._wait_a_tick()
            self.lobby.tick()
            if self._ticks % TICK_HZ == 0:
                self.save()

    def pause(self, ticks: int) -> None:
        """Lets the clients run while the server is held up."""
        for _ in range(ticks):
            self._wait_a_tick()
        self.lobby.skip(ticks)

    def _wait_a_tick(self) -> None:
        self._ticks += 1
        while self._agenda and self._agenda[0][0] <= self._ticks * TICK_S:
            self.now, _, action = heapq.heappop(self._agenda)
            action()
        self.now = self._ticks * TICK_S

    def at(self, time: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._agenda, (max(time, self.now), next(self._numbers), action))

    def copy_of(self, digest: str) -> HeadlessContent:
        return self._copies[digest]

    def colliders_of(self, place: str) -> Colliders:
        return self._copies[self.world.digest].places[place][1]


class Player:
    """A client with hands on the controls. It is also the lobby's outlet to that client."""

    def __init__(self, stepper: Stepper, faults: Faults, seed: int, credential: bytes, kind: type[Client]) -> None:
        self.credential = credential
        self.closed: Reason | None = None
        self.view: PeerView | None = None
        self.frozen = False  # As a hidden tab can be: nothing runs, and messages wait.
        self.prepares = True  # Whether it answers a Proposal.
        self.travels = False  # Whether it goes through a portal that it touches.
        self._stepper = stepper
        self._up, self._down = Conditioner(faults, 2 * seed), Conditioner(faults, 2 * seed + 1)
        self._latch, self._travel_at = Latch(), 0.0
        self.sample = self._latch.sample  # Replace it to give the controls to something else, such as a Wanderer.
        self._unread: list[bytes] = []
        self._lobby = stepper.lobby
        self.connection = stepper.lobby.connect(self)
        self.loader = CollisionLoader(stepper.copy_of(stepper.world.digest))
        self.client = kind(self.loader.colliders_of, stepper.world.manifest.room, self.send_to_room)
        self.loader.serve(self.client)
        self.client.set_kinds(self.loader.content.kinds)
        self.client.session.listeners.insert(0, self._answer)

    @property
    def character(self) -> OwnCharacter:
        if self.client.character is None:
            raise RuntimeError(f"this player is not in a room ({self.closed})")
        return self.client.character

    @property
    def room(self) -> Room:
        return self._stepper.lobby.rooms[self.connection.number]

    @property
    def position(self) -> Vec3:
        """As predicted."""
        return position_of(self.character.body)

    @property
    def true_position(self) -> Vec3:
        return position_of(tuple(self.room.body(self.connection.slot).tolist()))

    def hold(self, forward: float = 0, right: float = 0, yaw: float = 0, run: bool = False, jump: bool = False) -> None:
        """Sets the controls until the next call. `yaw` is in degrees: 0 faces +z and 90 faces +x."""
        stick = round(right * FULL_STICK), round(forward * FULL_STICK)
        self.set_controls(Command(*stick, round(yaw / 360 * FULL_TURN) % FULL_TURN, 0, RUN * run | JUMP * jump))

    def set_controls(self, held: Command) -> None:
        self._latch.set(held)

    def leave(self) -> None:
        self.frozen = True
        self._lobby.close(self.connection)

    def send_to_room(self, data: bytes) -> None:
        stepper = self._stepper
        stepper.at(self._up.arrival(stepper.now), partial(self._lobby.receive, self.connection, data))

    def send(self, data: Bytes) -> None:
        self._stepper.at(self._down.arrival(self._stepper.now), partial(self._arrive, bytes(data)))

    def backlog(self) -> int:
        return sum(map(len, self._unread))

    def close(self, reason: Reason) -> None:
        self.closed = reason

    def _arrive(self, data: bytes) -> None:
        self._unread.append(data)
        self._read()

    def _read(self) -> None:
        while self._unread and not self.frozen:
            self.client.receive(self._unread.pop(0), self._stepper.now)

    def _answer(self, event: Event) -> None:
        """It has every revision and every place already."""
        session = self.client.session
        match event:
            case Destination(_, digest) | Revised(digest):
                self.loader.content = self._stepper.copy_of(digest) if digest else self.loader.content
                self.client.set_kinds(self.loader.content.kinds)
                if isinstance(event, Destination):
                    session.enter()
            case Proposal(digest, place) if self.prepares:
                session.ask(Ready(digest, place))
            case Summons(place):
                session.travel(place)

    def update(self) -> None:
        now = self._stepper.now
        self._read()
        if not self.frozen and self.client.update(now, self.sample):
            self.view = self.client.view()
            if self.travels and not self.client.session.travelling:
                self._travel()
        if self.connection in self._lobby.connections:
            self._stepper.at(self.client.next_update(now), self.update)

    def _travel(self) -> None:
        member = self.character.member
        portals = self.loader.content.places[member.place][0].portals
        touched = (index for index, portal in enumerate(portals) if touches(portal, self.position, member.movement))
        if (index := next(touched, None)) is not None and self._stepper.now >= self._travel_at:
            self._travel_at = self._stepper.now + TRAVEL_AGAIN_S
            self.client.session.travel(index)
