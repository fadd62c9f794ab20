"""Hosts the one room of a solo game: it ticks while the page is seen, and hands over a save whenever one changes.

It opens with the place that the player is in, and asks for the others meanwhile. Should the room read one that has
not come, all are awaited and it opens again from the last save. What streams is requested cell by cell, and the
room runs on meanwhile.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ...shared.content.manifest import Manifest, open_manifest
from ...shared.content.place import Place
from ...shared.content.units import digest_of, unseal
from ...shared.conversation import Conversation
from ...shared.presentation.channel import Link
from ...shared.records import Bytes, FormatError
from ...shared.room.connection import Connection
from ...shared.room.hosting import Hosting
from ...shared.room.kernels import Kernels
from ...shared.room.lobby import Lobby
from ...shared.room.metronome import Metronome
from ...shared.room.saves import ChangeSet
from ...shared.room.world import World
from ...shared.rules.script import Script
from ...shared.wire.messages import CREDENTIAL_BYTES, Hello, Reason, decode_request, encode
from ..platform import Platform
from .messages import COMMON, Connect, Disconnect, Packet, ParcelUnits, PlaceRequest, PlaceUnits, Running, ToRoom
from .parcels import Parcels

SAVE_TICKS = 5
CREDENTIAL = bytes(CREDENTIAL_BYTES)  # Whatever a tab calls itself, it is the one player of this save.
PLAYER = digest_of(CREDENTIAL)


class NotYet(BaseException):
    """A unit has not come. It is no Exception, so that it passes through whatever catches the rules' own."""


class Units(dict[str, bytes]):
    missed = False

    def __missing__(self, digest: str) -> bytes:
        self.missed = True  # Rules with a bare `except` can swallow even this.
        raise NotYet


class Game(NamedTuple):
    digest: str
    script: Script
    hosting: Hosting  # The player has its developer's key, if there is one.
    save: Callable[[ChangeSet], None]  # Takes all that there is to keep. `SoloHost.hear_stored` must follow each.


class Outlet(NamedTuple):
    send: Callable[[Bytes], None]
    close: Callable[[Reason], None]

    def backlog(self) -> int:
        return 0


class SoloHost:
    def __init__(self, platform: Platform, link: Link, game: Game, saved: ChangeSet) -> None:
        self._now, self._alarm = platform.now, platform.alarm(self._ring)
        self._game, self._saved = game, saved
        self._writes, self._is_stored = 0, True
        self._say = Conversation[ToRoom](link, ToRoom, partial(self._attempt, self._hear)).say
        self._units, self._loaded = Units(), set[str]()
        self._parcels = Parcels(self._say)
        self._manifest: Manifest | None = None
        self._asked: dict[str, bool] = {}  # Whether each is urgent. The lobby opens once none is.
        self._lobby: Lobby | None = None
        self._connection: Connection | None = None
        self._number = self._ticks = 0
        self._hello: Hello | None = None  # Until there is a lobby for it.
        self._hidden = self._running = self._armed = False
        self._metronome, self._looked_from = Metronome(0.0), ""
        self._ask(COMMON, urgent=True)

    def set_hidden(self, hidden: bool) -> None:
        self._hidden = hidden
        self._attempt(self._start_or_pause)

    def hear_stored(self, is_stored: bool) -> None:
        """How the oldest save that had no answer went."""
        self._writes, self._is_stored = self._writes - 1, is_stored
        self._tell_stored()

    def lose_client(self) -> None:
        """The link now leads to a successor, which has been told nothing."""
        self._attempt(self._disconnect)
        self._say(Running(self._running))
        for place, urgent in self._asked.items():
            self._say(PlaceRequest(place, urgent))
        self._parcels.request_again()

    def _attempt(self, step: Callable[..., None], *arguments: object) -> None:
        """Runs `step`. If that read a unit which has not come, it closes the room until every place is here."""
        with suppress(NotYet):
            step(*arguments)
        if self._units.missed:
            self._units.missed = False
            assert self._manifest
            if self._loaded.issuperset(self._manifest.places):
                raise FormatError("the room needs a unit that no place or kind has")
            if self._connection:
                self._say(Disconnect(self._number, Reason.UNAVAILABLE))
            self._lobby = self._connection = None
            self._start_or_pause()
            for place in self._manifest.places:
                self._ask(place, urgent=True)

    def _hear(self, note: ToRoom) -> None:
        match note:
            case Packet(self._number, data) if self._lobby and self._connection:
                self._lobby.receive(self._connection, data)
            case Packet(self._number, data):
                # A ping that had to wait would mislead the client's clock, so only this is kept.
                if isinstance(hello := decode_request(data), Hello):
                    key = self._game.hosting.developer_key  # A link that names another room must not fork the save.
                    self._hello = replace(hello, credential=CREDENTIAL, key=key, room=None)
                    self._greet()
            case Connect(number):
                self._disconnect()
                self._number = number
            case Disconnect(self._number):
                self._disconnect()
            case PlaceUnits(place, units) if place in self._asked:
                del self._asked[place]
                self._loaded.add(place)
                self._units.update(units)
                self._open_if_ready()
            case ParcelUnits():
                self._parcels.receive(note)

    def _open_if_ready(self) -> None:
        self._manifest = self._manifest or open_manifest(self._game.digest, self._units[self._game.digest])
        self._ask(self._place(), urgent=True)
        if not self._lobby and not any(self._asked.values()):
            game, saved = self._game, self._saved
            world = World(game.digest, self._units, Kernels(), game.script, lazy=True, fetch=self._parcels.fetch)
            self._lobby = Lobby(world, game.hosting, saved)
            self._greet()
            self._start_or_pause()

    def _place(self) -> str:
        assert self._manifest
        player = self._saved.players.get(PLAYER)
        return player.place if player and player.place in self._manifest.places else self._manifest.start

    def _ask(self, place: str, *, urgent: bool) -> None:
        if place not in self._loaded and (place not in self._asked or urgent > self._asked[place]):
            self._asked[place] = urgent
            self._say(PlaceRequest(place, urgent))

    def _look_ahead(self) -> None:
        """Asks for all that lies beyond the portals here. With those come, it asks for one more of the rest."""
        assert self._manifest
        if (place := self._place()) != self._looked_from:
            self._looked_from, ref = place, self._manifest.places[place]
            for portal in unseal(ref, self._units[ref.digest], Place).portals:
                self._ask(portal.to, urgent=False)
        if not self._asked:
            with suppress(StopIteration):
                self._ask(next(name for name in self._manifest.places if name not in self._loaded), urgent=False)

    def _greet(self) -> None:
        if self._lobby and (hello := self._hello):
            number, self._hello = self._number, None
            outlet = Outlet(
                lambda data: self._say(Packet(number, bytes(data))), lambda why: self._say(Disconnect(number, why))
            )
            self._connection = self._lobby.connect(outlet)
            self._lobby.receive(self._connection, encode(hello))

    def _disconnect(self) -> None:
        connection, self._connection, self._hello = self._connection, None, None
        if self._lobby and connection:
            self._lobby.close(connection)
            self._save()

    def _start_or_pause(self) -> None:
        if (running := self._lobby is not None and not self._hidden) == self._running:
            return
        self._running = running
        if self._lobby and running:
            self._lobby.skip(1)  # A gap in the ticks has the client set its clock afresh.
            self._metronome = Metronome(self._now())
            self._tick()
        else:
            self._save()
        self._say(Running(running))

    def _ring(self) -> None:
        self._armed = False
        if self._running:
            self._attempt(self._tick)

    def _tick(self) -> None:
        assert self._lobby
        if skipped := self._metronome.beat(self._now()):
            self._lobby.skip(skipped)
        else:
            self._lobby.tick()
            self._ticks += 1
            if self._ticks % SAVE_TICKS == 0:
                self._save()
                if self._lobby.hosted_rooms:
                    self._look_ahead()
        if not self._armed:
            self._armed = True
            self._alarm.set(self._metronome.deadline - self._now())

    def _save(self) -> None:
        if not self._lobby or self._units.missed:
            return
        if changes := self._lobby.ledger.take():
            self._saved.store(changes)
            self._writes += 1
            self._game.save(self._saved)
        else:
            self._tell_stored()

    def _tell_stored(self) -> None:
        if self._lobby and not self._is_stored:
            self._lobby.ledger.fail()
        elif self._lobby and not self._writes:
            self._lobby.ledger.confirm()
