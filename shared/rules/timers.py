"""A timer is a function's name and plain data, so it outlives a revision and a restart."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from heapq import heapify, heappop, heappush
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from ..settings import TICK_HZ
from .api.entity import Entity
from .api.player import Player
from .api.room import Room
from .errors import RulesError

if TYPE_CHECKING:
    from .game import Game

MAX_TIMERS = 10_000
MAX_DELAY_S = 366 * 86_400
RECORD = " timer "  # The name of one's record, before its order.
OWNERS = {"Entity": Entity, "Player": Player, "Room": Room}  # Whose methods can be timers too.


class Timer(NamedTuple):
    due: int  # In the game's ticks.
    order: int
    name: str
    arguments: bytes
    place: str  # That of the event that set it.
    is_saved: bool
    subject: Hashable


def ticks_of(seconds: float) -> int:
    if not 0 <= seconds <= MAX_DELAY_S:
        raise RulesError(f"A delay is from 0 seconds to a year, not {seconds!r}")
    return max(round(seconds * TICK_HZ), 1)


class Timers:
    def __init__(self, game: "Game", records: Mapping[str, bytes]) -> None:
        self._game = game
        self._heap: list[Timer] = []  # With some that have been cancelled.
        self._live: dict[str, dict[Hashable, set[Timer]]] = {}  # By name and subject.
        self._count = 0
        self._firing: Timer | None = None
        self._unsaved: set[Timer] = set()  # Set or ended since the last save, but not both.
        for record, data in records.items():
            if record.startswith(RECORD):
                due, name, arguments, place = msgspec.msgpack.decode(data)
                place = place if place in game.manifest.places else game.manifest.start
                subject = _subject(game.codec.decode(arguments))
                self._set(Timer(due, int(record.removeprefix(RECORD)), name, arguments, place, True, subject))
        self._order = count(max((timer.order + 1 for timer in self._heap), default=0))

    def add(self, seconds: float, function: Callable[..., object], arguments: tuple[Any, ...]) -> None:
        game = self._game
        if self._count >= MAX_TIMERS:
            raise RulesError(f"The room already has {MAX_TIMERS:,} timers")
        # One that on_start set going, however long ago, will be set going again.
        is_saved = not game.starting and (self._firing is None or self._firing.is_saved)
        name, arguments = self._describe(function, arguments)
        what = name, game.codec.encode(arguments), game.place
        self._set(
            timer := Timer(game.tick + ticks_of(seconds), next(self._order), *what, is_saved, _subject(arguments))
        )
        self._note(timer)

    def find(self, function: Callable[..., object], arguments: tuple[Any, ...]) -> list[Timer]:
        """Those whose own arguments start with these."""
        name, arguments = self._describe(function, arguments)
        named, decode = self._live.get(name, {}), self._game.codec.decode
        if not arguments:
            return [timer for timers in named.values() for timer in timers]
        timers = named.get(_subject(arguments), ())
        return [timer for timer in timers if decode(timer.arguments)[: len(arguments)] == arguments]

    def cancel(self, timers: list[Timer]) -> None:
        for timer in timers:
            named = self._live[timer.name]
            named[timer.subject].remove(timer)
            if not named[timer.subject]:
                del named[timer.subject]
            self._note(timer)
        self._count -= len(timers)
        if len(self._heap) > 2 * self._count:
            self._heap = list(set(filter(self._is_live, self._heap)))
            heapify(self._heap)

    def fire(self) -> None:
        game = self._game
        while self._heap and self._heap[0].due <= game.tick:
            timer = self._firing = heappop(self._heap)
            if not self._is_live(timer):
                continue
            self.cancel([timer])
            arguments = game.codec.decode(timer.arguments)
            if not callable(function := self._find(timer.name)):
                game.caller.complain(timer.name, f"A timer was set for {timer.name}, which the rules no longer have.")
            elif all(getattr(each, "present", True) for each in arguments):
                game.run(function, *arguments, place=timer.place)
        self._firing = None

    def save(self) -> dict[str, bytes]:
        """The records of those that were set, and an empty one for each that has ended."""
        unsaved, self._unsaved, encode = self._unsaved, set(), msgspec.msgpack.encode
        return {
            f"{RECORD}{each.order}": encode((each.due, each.name, each.arguments, each.place)) * self._is_live(each)
            for each in unsaved
        }

    def _note(self, timer: Timer) -> None:
        """Call it when one has been set or has ended."""
        if timer.is_saved:
            self._unsaved ^= {timer}
        if (journal := self._game.journal).wants(timer):
            journal.undos[timer] = partial(self._put_back, timer, not self._is_live(timer))

    def _put_back(self, timer: Timer, was_live: bool) -> None:
        if self._is_live(timer) and not was_live:
            self.cancel([timer])
        elif was_live:
            self._set(timer)
            self._note(timer)

    def _set(self, timer: Timer) -> None:
        heappush(self._heap, timer)
        self._live.setdefault(timer.name, {}).setdefault(timer.subject, set()).add(timer)
        self._count += 1

    def _is_live(self, timer: Timer) -> bool:
        return timer in self._live[timer.name].get(timer.subject, ())

    def _find(self, name: str) -> object:
        if ":" in name:
            return self._game.modules.find(name)
        owner, _, method = name.partition(".")
        return getattr(self._game.view if owner == "Room" else OWNERS[owner], method, None)

    def _describe(self, function: Callable[..., object], arguments: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
        """The name and arguments to save. A player or an entity is its own method's first argument."""
        owner = getattr(function, "__self__", None)
        if type(owner) in OWNERS.values():
            name = f"{type(owner).__name__}.{function.__name__}"
            return name, arguments if isinstance(owner, Room) else (owner, *arguments)
        if found := self._game.modules.name_of(function):
            return found, arguments
        raise RulesError(
            "A timer is saved by its function's name, which needs a `def` at the top level of the rules, "
            "or a method of a player, an entity or the room. "
            "Give it what it needs as arguments: room.after(5, close, door)"
        )


def _subject(arguments: tuple[Any, ...]) -> Hashable:
    """Each player and entity finds its own timers without looking through everyone's."""
    first = arguments[0] if arguments else None
    return first if isinstance(first, Player | Entity) else None
