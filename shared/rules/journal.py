"""Undoes all that a handler changed before it failed, and knows which states may have changed since the last save.

Inventories, entities, timers and terrain each file an undo before their first change. A `state` is a plain dict, so a
change to it is not seen. Instead every list, dict and set in it is copied before a handler can reach it, and refilled
in place if the handler fails. A handler reaches a state by asking for it, or through a variable that holds some part of
it, which reference counts reveal. So a handler costs in proportion to the states that it asks for and those so held.
"""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from gc import get_referents
from sys import getrefcount
from typing import Any, Protocol

UNSHARED = 3  # The references to what no variable holds: its owner's, our list's, and the one being counted.
MANY = 16  # More states than this are first checked all at once, since it is rare for any to be held.
UNMADE: dict[Any, Any] = {}  # Stands for a state that is as it was written, and that nobody has asked for.

_CONTAINERS = frozenset((dict, list, set, tuple, bytearray, Counter, OrderedDict, defaultdict, deque))


class Owner(Hashable, Protocol):
    """The game, a seat or a game object."""

    state: dict[Any, Any]


class _Held:
    """Owns, as one state, all those of which a variable holds some part. Any handler may change them."""

    def __init__(self) -> None:
        self.state: dict[Owner, dict[Any, Any]] = {}


class Journal:
    def __init__(self) -> None:
        self.undos: dict[Hashable, Callable[[], None]] = {}  # By what each puts back, in the order of first changes.
        self._is_open = False  # A handler is running.
        self._held = _Held()
        self._lent: set[Owner] = set()  # Since the last save.
        self._unchecked: set[Owner] = set()  # Lent since it was last checked for being held.
        self._containers: dict[Owner, list[Any]] = {}  # As that check found them.
        self._copies: dict[Owner, tuple[list[Any], list[Any]]] = {}  # For this handler: containers, and a copy of each.

    def lend(self, owner: Owner) -> dict[Any, Any]:
        """The only way by which rules get a state."""
        if owner not in self._copies:
            self._lent.add(owner)
            if self._held.state.get(owner) is not owner.state:
                self._unchecked.add(owner)
                if self._is_open:
                    self._copy(owner)
        return owner.state

    def wants(self, subject: Hashable) -> bool:
        """Whether a handler is about to make its first change to this. If so, file its undo in `undos`."""
        return self._is_open and subject not in self.undos

    def begin(self) -> None:
        self._find_held()
        self._is_open = True
        if self._held.state:
            self._copy(self._held)

    def commit(self) -> list[Hashable]:
        """Keeps what the handler did. Returns what it changed, or may have."""
        changed = list(self.undos)
        for owner, (containers, copies) in self._copies.items():
            if _differ(containers, copies):
                changed += self._held.state if owner is self._held else (owner,)
        self._close()
        return changed

    def roll_back(self) -> None:
        self._is_open = False
        for undo in reversed(self.undos.values()):
            undo()
        for containers, copies in reversed(self._copies.values()):
            for container, copy in zip(containers, copies, strict=True):
                if container is not copy:  # A tuple is its own copy.
                    container.clear()
                    (container.update if isinstance(container, dict | set) else container.extend)(copy)
        self._close()

    def take_lent(self) -> set[Owner]:
        """Those whose state may have changed since the last call."""
        self._find_held()
        self._unchecked.update(self._held.state)
        self._held.state.clear()
        self._find_held()
        self._containers.clear()
        lent, self._lent = self._lent, set(self._held.state)
        return lent

    def _copy(self, owner: Owner) -> None:
        containers = self._containers.pop(owner, None)
        if not containers or containers[0] is not owner.state:
            containers = _containers_in(owner.state)
        self._copies[owner] = containers, [each if type(each) is tuple else each.copy() for each in containers]

    def _close(self) -> None:
        self._is_open = False
        self.undos.clear()
        self._copies.clear()

    def _find_held(self) -> None:
        if len(self._unchecked) > MANY:
            self._containers.clear()
            if not _is_shared(_containers_in_all(owner.state for owner in self._unchecked)):
                self._unchecked.clear()
        while self._unchecked:
            owner = self._unchecked.pop()
            self._containers[owner] = containers = _containers_in(owner.state)
            if _is_shared(containers) and owner.state is not UNMADE:
                self._held.state[owner] = self._containers.pop(owner)[0]


def _containers_in(state: dict[Any, Any]) -> list[Any]:
    return [state] if _CONTAINERS.isdisjoint(map(type, state.values())) else _containers_in_all([state])


def _containers_in_all(states: Iterable[dict[Any, Any]]) -> list[Any]:
    """The states, and then each container in them once. It goes a level at a time, to pass over plain values in C."""
    found = {id(state): state for state in states}
    level = list(found.values())
    while not _CONTAINERS.isdisjoint(map(type, inside := get_referents(*level))):
        level = [found.setdefault(id(it), it) for it in inside if type(it) in _CONTAINERS and id(it) not in found]
    return list(found.values())


def _is_shared(containers: list[Any]) -> bool:
    """Whether something else refers to one of them, other than to a tuple in which nothing can change."""
    try:
        for index, count in enumerate(map(getrefcount, containers)):  # Through `map`, every Python counts alike.
            if count > UNSHARED:
                hash(containers[index])
    except Exception:  # A list, a dict or a set has no hash, and nor has a tuple that holds one.
        return True
    return False


def _differ(containers: list[Any], copies: list[Any]) -> bool:
    try:
        return containers != copies
    except Exception:  # A value can be anything, and an array is neither equal nor unequal.
        return True
