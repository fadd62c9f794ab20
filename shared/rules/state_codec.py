"""State as bytes. What comes back equals what went in, and what could not is refused by name."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgpack
import numpy as np

from .api.entity import Entity
from .api.player import Player
from .api.values import Vec3
from .errors import RulesError

if TYPE_CHECKING:
    from .game import Game

MAX_STATE_BYTES = 2**20  # Of the room, of a player or of an entity.
MAX_DEPTH = 32
FIRST_BUFFER_BYTES = 1024

# Saves hold these numbers.
TUPLE, SET, FROZENSET, VECTOR, PLAYER, ENTITY, LONG, COUNTER, ORDERED_DICT, DEFAULT_DICT, DEQUE = range(11)
_CODES: dict[type, int] = {tuple: TUPLE, set: SET, frozenset: FROZENSET, Counter: COUNTER, OrderedDict: ORDERED_DICT}
_TYPES = {code: kind for kind, code in _CODES.items()}
_DEFAULTS = {kind.__name__: kind for kind in (int, float, bool, str, list, set, dict, Counter, deque)}
_DIVISIBLE = (dict, list, defaultdict, deque, *_CODES)
_LOST = object()


class StateCodec:
    def __init__(self, game: "Game") -> None:
        self._game = game
        self.lossy: set[Hashable] = set()  # The owners of states that were last kept only in part.
        self._depth = 0
        self._packers: list[msgpack.Packer] = []  # One for each depth. To make one costs more than to use it.

    def encode(self, value: object) -> bytes:
        self._depth += 1
        try:
            if self._depth > MAX_DEPTH:
                raise ValueError("it is nested too deeply")
            if self._depth > len(self._packers):
                packer = msgpack.Packer(default=self._extend, strict_types=True, buf_size=FIRST_BUFFER_BYTES)
                self._packers.append(packer)
            data: bytes = self._packers[self._depth - 1].pack(value)
        except (TypeError, ValueError) as error:
            raise RulesError(f"it cannot be saved: {error}") from None
        finally:
            self._depth -= 1
        return data

    def decode(self, data: bytes) -> Any:
        return msgpack.unpackb(data, ext_hook=self._revive, strict_map_key=False)

    def keep(self, owner: Hashable, what: str, state: dict[Any, Any]) -> bytes:
        """What cannot be saved is left out and takes nothing with it. Nothing older stands in for it, since that
        might hold an item which is now elsewhere."""
        self.lossy.discard(owner)
        try:
            if len(data := self.encode(state) if state else b"") <= MAX_STATE_BYTES:
                return data
        except RulesError:
            pass
        self.lossy.add(owner)
        kept = {}
        for key, value in state.items():
            try:
                kept[key] = value, len(self.encode({key: value}))
            except RulesError as error:
                self._game.caller.complain(what, f"{what}[{key!r}] is not being saved: {error}.")
                rest = self._salvage({key: value}, ())
                if key in rest and self._can_encode(rest):
                    kept[key] = rest[key], len(self.encode(rest))
        space = MAX_STATE_BYTES
        for key, (value, size) in sorted(kept.items(), key=lambda entry: entry[1][1]):
            if size > space:
                why = f"with all of it the state would be over {MAX_STATE_BYTES:,} bytes"
                self._game.caller.complain(what, f"{what}[{key!r}] is not being saved: {why}.")
            while size > space and type(value) in _DIVISIBLE and value:
                parts = value.items() if isinstance(value, dict) else value
                value = _like(value, islice(parts, len(value) * space // size))
                kept[key] = value, (size := len(self.encode({key: value})))
            if size > space:
                del kept[key]
            else:
                space -= size
        return self.encode({key: value for key, (value, _) in kept.items()})

    def restore(self, kept: bytes) -> dict[Any, Any]:
        state: dict[Any, Any] = self.decode(kept) if kept else {}
        return state

    def _can_encode(self, value: object) -> bool:
        try:
            self.encode(value)
        except RulesError:
            return False
        return True

    def _salvage(self, value: Any, within: tuple[int, ...]) -> Any:
        """The value without the parts that cannot be saved. `within` are the ids of the containers around it."""
        if self._can_encode(value):
            return value
        if type(value) not in _DIVISIBLE or id(value) in within or len(within) >= MAX_DEPTH:
            return _LOST
        within += (id(value),)
        if not self._can_encode(_like(value, ())):
            return _LOST
        if isinstance(value, dict):
            entries = ((key, self._salvage(each, within)) for key, each in value.items() if self._can_encode(key))
            return _like(value, ((key, each) for key, each in entries if each is not _LOST))
        return _like(value, (part for each in value if (part := self._salvage(each, within)) is not _LOST))

    def _extend(self, value: Any) -> Any:
        if (code := _CODES.get(type(value))) is not None:
            return msgpack.ExtType(code, self.encode(dict(value) if isinstance(value, dict) else list(value)))
        if type(value) is deque:
            return msgpack.ExtType(DEQUE, self.encode([list(value), value.maxlen]))
        if type(value) is defaultdict:
            default: Any = value.default_factory
            if default not in _DEFAULTS.values():
                raise RulesError(f"a defaultdict's default must be one of {', '.join(_DEFAULTS)}")
            return msgpack.ExtType(DEFAULT_DICT, self.encode([default.__name__, dict(value)]))
        if isinstance(value, Vec3):
            return msgpack.ExtType(VECTOR, self.encode([*value, value.place]))
        if isinstance(value, Player):
            return msgpack.ExtType(PLAYER, self.encode([value.id, value.name]))
        if isinstance(value, Entity):
            return msgpack.ExtType(ENTITY, self.encode([value._object.blueprint.key]))
        if type(value) is int:
            return msgpack.ExtType(LONG, self.encode([hex(value)]))
        if isinstance(value, np.generic):
            return value.item()
        raise RulesError(
            f"a {type(value).__name__} is not plain data. Use numbers, text, lists, tuples, sets, dicts, positions, "
            "players and entities"
        )

    def _revive(self, code: int, data: bytes) -> Any:
        game, parts = self._game, self.decode(data)
        if code == VECTOR:
            return Vec3(*parts)
        if code == PLAYER:
            return Player(game, *parts)
        if code == ENTITY:
            return game.objects.stand_in_for(*parts).entity
        if code == DEQUE:
            return deque(*parts)
        if code == DEFAULT_DICT:
            return defaultdict(_DEFAULTS[parts[0]], parts[1])
        return int(parts[0], 16) if code == LONG else _TYPES[code](parts)


def _like(container: Any, parts: Iterable[Any]) -> Any:
    """One of the same kind that holds these values, or for a dict these items."""
    if type(container) is deque:
        return deque(parts, container.maxlen)
    if type(container) is defaultdict:
        return defaultdict(container.default_factory, parts)
    return type(container)(dict(parts) if isinstance(container, dict) else parts)
