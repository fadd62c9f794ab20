"""Knows which states may have changed since the last save, and undoes what a handler changed before it failed.

A state is a plain dict, so a change to it is not seen. But it can only be changed by code that has asked for it since
the last save, or that has kept hold of some part of it, and reference counts tell the second.
"""

from collections.abc import Callable, Collection, Hashable
from operator import attrgetter
from sys import getrefcount
from typing import Any, Protocol, TypeAlias

MAX_COPIED_VALUES = 4096  # Of one state, before a handler uses it. A larger one cannot be put back.
CONTAINER_VALUES = 16  # What a list or a dict counts as, beside its own.
MAX_COPIED_STATES = 1024  # For one handler.
MAX_COPIED_HELD = 32  # These are copied for every handler, since any may change them.
UNSHARED = 2  # The references to what only its container holds: that, and the one that is being counted.

Undo: TypeAlias = Callable[[bool], None]
"""Told whether everything is being undone. If not, it takes away what was gained and gives nothing back."""

UNMADE: dict[Any, Any] = {}  # Stands for a state that is as it was written, and that nobody has asked for.

_NESTED = frozenset((dict, list, set, tuple, bytearray))
_Copy: TypeAlias = tuple[list[Any], list[Any]]  # A state's containers, and a copy of each.
_UNCOPIED: _Copy = [], [None]  # The two differ, so it counts as changed.


class Holder(Hashable, Protocol):
    state: dict[Any, Any]


class Journal:
    def __init__(self) -> None:
        self.undos: dict[Hashable, Undo] = {}  # By what each puts back, in the order of their first changes.
        self._lent: set[Holder] = set()
        self._held: list[Holder] = []  # Those of whose state the rules keep some part in a variable.
        self._large: set[Holder] = set()
        self._copies: dict[Holder, _Copy] = {}
        self._is_open = False
        self._is_whole = True

    def lend(self, holder: Holder) -> dict[Any, Any]:
        self._lent.add(holder)
        if self._is_open and holder not in self._copies:
            self._copy(holder)
        return holder.state

    def wants(self, subject: Hashable) -> bool:
        """Whether a handler is about to make its first change to this. If so, put its Undo in `undos`."""
        return self._is_open and subject not in self.undos

    def begin(self) -> None:
        self._is_open = self._is_whole = True
        if self._held:
            self._is_whole = len(self._held) <= MAX_COPIED_HELD
            for holder in self._held if self._is_whole else ():
                self._copy(holder)

    def end(self) -> list[Hashable]:
        """Keeps what the handler did. Returns what it changed, or may have."""
        changed: list[Hashable] = []
        self._is_open = False
        if self.undos:
            changed += self.undos
            self.undos.clear()
        if self._copies:
            for holder, (containers, copies) in self._copies.items():
                try:
                    if containers != copies:
                        changed.append(holder)
                except Exception:  # A value can be anything, and an array is neither equal nor unequal.
                    changed.append(holder)
            self._copies.clear()
        return changed

    def undo(self) -> None:
        """Where a state cannot be put back, an item may have gone into it, so none is given back."""
        undos, copies, self.undos, self._copies, self._is_open = self.undos, self._copies, {}, {}, False
        for undo in reversed(undos.values()):
            undo(self._is_whole)
        for containers, contents in copies.values() if self._is_whole else ():
            for container, content in zip(containers, contents, strict=True):
                container.clear()
                (container.update if isinstance(container, dict | set) else container.extend)(content)

    def note_held(self) -> None:
        holders = [each for each in self._lent if each.state is not UNMADE]
        counts = map(getrefcount, map(attrgetter("state"), holders))
        self._held = [each for each, n in zip(holders, counts, strict=True) if n > UNSHARED or _is_shared(each.state)]

    def take_lent(self) -> set[Holder]:
        """Those whose state may have changed since the last call."""
        self.note_held()
        lent, self._lent, self._large = self._lent, set(self._held), set()
        return lent

    def _copy(self, holder: Holder) -> None:
        state, copies = holder.state, self._copies
        if len(copies) >= MAX_COPIED_STATES or holder in self._large:
            copies[holder], self._is_whole = _UNCOPIED, False
        elif len(state) < MAX_COPIED_VALUES and _NESTED.isdisjoint(map(type, state.values())):
            copies[holder] = [state], [state.copy()]
        elif containers := _containers_of(state):
            copies[holder] = containers, [container.copy() for container in containers]
        else:
            self._large.add(holder)
            copies[holder], self._is_whole = _UNCOPIED, False


def _inside(container: Any) -> Collection[Any]:
    """What in it could be changed in turn. A set holds nothing that could."""
    return container.values() if type(container) is dict else container if type(container) in (list, tuple) else ()


def _containers_of(state: dict[Any, Any]) -> list[Any] | None:
    """Those that can be changed, itself included. None if it is too large."""
    containers, waiting, size = [], [state], 0
    while waiting:
        container = waiting.pop()
        if (size := size + CONTAINER_VALUES + len(container)) > MAX_COPIED_VALUES:
            return None
        if not isinstance(container, tuple):
            containers.append(container)
        if not _NESTED.isdisjoint(map(type, inside := _inside(container))):
            waiting += [value for value in inside if type(value) in _NESTED]
    return containers


def _is_shared(state: dict[Any, Any]) -> bool:
    """Whether anything that can be changed in it is also held from elsewhere. A cycle is, so the walk ends."""
    waiting = [state]
    while waiting:
        if _NESTED.isdisjoint(map(type, inside := _inside(waiting.pop()))):
            continue
        for count, value in zip(list(map(getrefcount, inside)), inside, strict=True):
            if type(value) in _NESTED and (type(value) is not tuple or not _NESTED.isdisjoint(map(type, value))):
                if count > UNSHARED:
                    return True
                waiting.append(value)
    return False
