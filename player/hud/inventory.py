"""What the player holds."""

from collections.abc import Iterable, Mapping

from ...shared.content.interface import Item, title_of
from ..browser import Element, element
from .rows import Rows

MAX_SHOWN = 12  # The rest are only counted.


class Inventory:
    def __init__(self) -> None:
        self._rows: Rows[tuple[Item, int, bool]] = Rows(element("inventory"), "item", _fill)
        self._items: dict[str, Item] = {}
        self._counts: Mapping[str, int] = {}

    def declare(self, items: Iterable[Item]) -> None:
        self._items = {item.name: item for item in items}
        self.show(self._counts)

    def show(self, counts: Mapping[str, int]) -> None:
        self._counts = counts
        items = [self._items.get(name) or Item(name, title_of(name)) for name, count in counts.items() if count]
        wanted = [item.name for item in items if item.shown]
        shown = set(wanted[:MAX_SHOWN])
        self._rows.show({item.name: (item, counts[item.name], item.name in shown) for item in items})
        element("inventory").dataset.more = f"+{len(wanted) - MAX_SHOWN}" if len(wanted) > MAX_SHOWN else ""


def _fill(row: Element, name: str, held: tuple[Item, int, bool]) -> None:
    item, count, shown = held
    row.dataset.item, row.dataset.count, row.hidden = name, str(count), not shown
    for cell, text in zip(row.children, (item.icon, item.title, f"{count:,}"), strict=True):
        cell.textContent = text
    for animation in row.getAnimations():
        animation.currentTime = 0
