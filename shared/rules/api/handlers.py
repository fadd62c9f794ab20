"""What a creator's `rules.py` starts from: a decorator for each thing that can happen."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar, overload

from ...settings import TICK_HZ
from ..errors import RulesError, known
from .entity import Entity
from .player import Player
from .room import Room

if TYPE_CHECKING:
    from ..game import Game

Plain = TypeVar("Plain", bound=Callable[[], object])
OfPlayer = TypeVar("OfPlayer", bound=Callable[[Player], object])
OfPlayers = TypeVar("OfPlayers", bound=Callable[[Player, Player], object])
OfEntity = TypeVar("OfEntity", bound=Callable[[Player, Entity], object])
OfEntities = TypeVar("OfEntities", bound=Callable[[Entity, Entity], object])
OfText = TypeVar("OfText", bound=Callable[[Player, str], object])
OfBundle = TypeVar("OfBundle", bound=Callable[[Player, bool], object])
OfWalk = TypeVar("OfWalk", bound=Callable[[Entity, bool], object])
Handler = TypeVar("Handler", bound=Callable[..., object])

loading: ContextVar["Game | None"] = ContextVar("loading", default=None)


class Rules:
    """Each room runs its own instance of the module that makes this. Outside a room, the decorators do nothing."""

    def __init__(self) -> None:
        self._game = loading.get()
        self.room = self._game.view if self._game else Room(None)

    def on_start(self, handler: Plain) -> Plain:
        """The room has opened, or has taken a revision."""
        return self._on("start", "")(handler)

    def on_join(self, handler: OfPlayer) -> OfPlayer:
        """A player has come. After a revision it runs again for everyone."""
        return self._on("join", "player")(handler)

    def on_leave(self, handler: OfPlayer) -> OfPlayer:
        return self._on("leave", "player")(handler)

    @overload
    def on_touch(self, tag: str) -> Callable[[OfEntity], OfEntity]: ...
    @overload
    def on_touch(self, tag: str, *, by: str) -> Callable[[OfEntities], OfEntities]: ...
    def on_touch(self, tag: str, *, by: str = "") -> Any:
        """A player begins to touch an entity with this name, tag or kind. With `by`, a character with that one does."""
        return self._on("touch", "player, entity", self._tag(tag), by and self._tag(by))

    def on_touch_end(self, tag: str) -> Callable[[OfEntity], OfEntity]:
        return self._on("touch_end", "player, entity", self._tag(tag), "")

    def on_touch_player(self, handler: OfPlayers) -> OfPlayers:
        """Two players begin to touch. It runs once for the pair."""
        return self._on("touch_player", "player, other")(handler)

    def on_interact(self, tag: str) -> Callable[[OfEntity], OfEntity]:
        """A player presses E beside it. One that has no prompt gets "Use"."""
        return self._on("interact", "player, entity", self._tag(tag), "")

    def on_action(self, name: str) -> Callable[[OfPlayer], OfPlayer]:
        """A player presses one of the world's `[actions]`. `player.aim` is where they aimed just then."""
        return self._on("action", "player", self._action(name))

    def on_action_end(self, name: str) -> Callable[[OfPlayer], OfPlayer]:
        return self._on("action_end", "player", self._action(name))

    def on_command(self, name: str) -> Callable[[OfText], OfText]:
        """A player types `/name` in the chat. The handler gets the rest of the line."""
        return self._on("command", "player, text", _named(name).removeprefix("/").lower())

    def on_button(self, name: str) -> Callable[[OfPlayer], OfPlayer]:
        """A player presses a button that their HUD shows."""
        return self._on("button", "player", _named(name))

    def on_fall(self, handler: OfPlayer) -> OfPlayer:
        """A player has fallen out of the world, and is back at their checkpoint or a spawn."""
        return self._on("fall", "player")(handler)

    def on_enter(self, place: str) -> Callable[[OfPlayer], OfPlayer]:
        """A player has come into this place from another."""
        if self._game:
            known("place named", _named(place), self._game.manifest.places)
        return self._on("enter", "player", place)

    def on_walk_end(self, tag: str) -> Callable[[OfWalk], OfWalk]:
        """A character's `walk_to` is over. The handler is told whether it got there."""
        return self._on("walk_end", "entity, reached", self._tag(tag), "")

    def on_load_failed(self, handler: OfText) -> OfText:
        """A player could not download a kind that was spawned, and sees its placeholder."""
        return self._on("load_failed", "player, kind")(handler)

    def on_bundle(self, name: str) -> Callable[[OfBundle], OfBundle]:
        """A bundle that rules asked for has come to a player, or could not be had. The handler is told which."""
        return self._on("bundle", "player, loaded", self._game.bundle(_named(name)) if self._game else name)

    def on_tick(self, handler: Plain) -> Plain:
        """Thirty times a second, after everyone has moved."""
        return self.every(1 / TICK_HZ)(handler)

    def every(self, seconds: float) -> Callable[[Plain], Plain]:
        if not isinstance(seconds, int | float) or not seconds > 0:
            raise RulesError("`every` takes a number of seconds, as in @rules.every(5)")
        return self._on("every", "", max(round(seconds * TICK_HZ), 1))

    def _tag(self, tag: str) -> str:
        return known("entity name, tag or kind", _named(tag), self._game.objects.tags) if self._game else tag

    def _action(self, name: str) -> str:
        return known("action named", _named(name), self._game.actions) if self._game else name

    def _on(self, event: str, parameters: str, *subject: object) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            name = getattr(handler, "__name__", "the handler")
            if inspect.iscoroutinefunction(handler) or inspect.isgeneratorfunction(handler):
                raise RulesError(f"{name} must be a plain function, with no async or yield. To wait, use room.after")
            try:
                inspect.signature(handler).bind(*parameters.split())
            except TypeError:
                raise RulesError(f"{name} is called as {name}({parameters}), so define it that way") from None
            if self._game:
                self._game.handlers.setdefault((event, *subject), []).append(handler)
                self._game.handlers_by_tags.clear()
            return handler

        return register


def _named(name: object) -> str:
    if not isinstance(name, str):
        raise RulesError('This decorator takes a name, as in @rules.on_touch("coin")')
    return name
