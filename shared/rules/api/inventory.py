"""What a player holds: a count of each item, never below zero."""

from collections.abc import Callable, Iterator, Mapping
from operator import index

from ...content.interface import MAX_ITEMS
from ..errors import RulesError, exact, text_of

MAX_COUNT = 10**15  # A page shows it exactly.
MAX_ITEM_NAME = 80


class Inventory(Mapping[str, int]):
    """An item that the player lacks counts 0, and is not `in` it."""

    def __init__(self, counts: dict[str, int], may_change: Callable[[], bool]) -> None:
        self._counts, self._may_change = counts, may_change

    def add(self, item: str, count: int = 1) -> None:
        self[item] += _whole(count)

    def take(self, item: str, count: int = 1) -> bool:
        """Takes that many if the player has them, and says whether they had."""
        if enough := self[item] >= _whole(count):
            self[item] -= count
        return enough

    def clear(self) -> None:
        for item in list(self):
            self[item] = 0

    def __setitem__(self, item: str, count: int) -> None:
        count = _whole(count)
        if item != text_of(item, MAX_ITEM_NAME):
            raise RulesError(f"An item's name is text of at most {MAX_ITEM_NAME} characters, not {item!r}")
        if count and item not in self._counts and len(self._counts) >= MAX_ITEMS:
            raise RulesError(f"An inventory holds at most {MAX_ITEMS:,} different items")
        if count != self[item] and self._may_change():
            self._counts[exact(item)] = count
            if not count:
                del self._counts[item]

    def __getitem__(self, item: str) -> int:
        return self._counts.get(item, 0)

    def __contains__(self, item: object) -> bool:
        return item in self._counts

    def __iter__(self) -> Iterator[str]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    def __repr__(self) -> str:
        return f"Inventory({self._counts})"


def _whole(count: int) -> int:
    if not hasattr(count, "__index__") or not 0 <= count <= MAX_COUNT:
        raise RulesError(f"A count of items is a whole number from 0 to {MAX_COUNT:,}, not {count!r}")
    return index(count)
