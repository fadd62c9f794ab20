"""What can be said to one player, or in the same words to a whole room."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from ...wire.cues import Play
from ...wire.messages import Prefetch
from ...wire.social import MAX_WIDGET_TEXT, Chat, Toast
from ..errors import checked, known, text_of
from .presence import Where
from .values import triple

if TYPE_CHECKING:
    from ..game import Game


class Audience(ABC):
    __slots__ = ()

    @property
    @abstractmethod
    def _game(self) -> "Game": ...

    @property
    @abstractmethod
    def _address(self) -> int | None: ...

    def toast(self, text: object, seconds: float = 3.0) -> None:
        """Shows words in the middle of the screen."""
        self._game.outbox.send(self._address, checked(Toast(text_of(text, MAX_WIDGET_TEXT), seconds)))

    def chat(self, text: object) -> None:
        """Adds a line to the chat."""
        self._game.outbox.send(self._address, Chat(text_of(text, MAX_WIDGET_TEXT)))

    def sound(self, name: str, at: Where | None = None, *, volume: float = 1.0) -> None:
        """Plays one of the world's `[sounds]`. With `at`, it comes from there."""
        game, to = self._game, self._address
        there = None if at is None else game.locate(at)
        cue = checked(Play(known("sound named", name, game.manifest.sounds), triple(there) if there else None, volume))
        game.outbox.send(there.place if there and to is None else to, cue)

    def prefetch(self, place: str, *, within: float | None = None) -> None:
        """Has a place downloaded in idle time, or just in time for so many seconds from now, ahead of a teleport."""
        game = self._game
        game.outbox.send(self._address, checked(Prefetch(known("place named", place, game.manifest.places), within)))

    def load_bundle(self, name: str) -> None:
        """Has a bundle downloaded and shown, however far away it is. The room's are also for those who come later."""
        self._game.seats.want_bundle(self._address, self._game.bundle(name), True)

    def unload_bundle(self, name: str) -> None:
        """Takes that back. It stays for whoever is within its radius, or is asked for it in the other way."""
        self._game.seats.want_bundle(self._address, self._game.bundle(name), False)
