"""The rules' text, bars, buttons and leaderboards, each at one of nine anchors."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...shared.wire.social import AnyWidget, Bar, Board, Button, Press, Text
from ..browser import Element, Event, element, free_pointer, listen
from .rows import Rows, from_template

BUTTON_KEYS = tuple(f"Digit{number}" for number in range(1, 10))


class Placed(NamedTuple):
    widget: AnyWidget
    element: Element
    rows: Rows[tuple[str, str, bool]] | None


class WidgetLayer:
    """The first nine buttons each have a number key, which works while the pointer is locked."""

    def __init__(self, ask: Callable[[Press], None]) -> None:
        self._ask = ask
        self._placed: dict[str, Placed] = {}
        self._buttons: dict[str, str] = {}  # By their keys.
        self._taken: set[str] = set()
        self._own_name = ""
        listen(element("hud"), "click", self._clicked)

    def show(self, changed: Mapping[str, AnyWidget | None]) -> None:
        for name, widget in changed.items():
            old = self._placed.get(name)
            if old and (type(widget) is not type(old.widget) or (widget and widget.at != old.widget.at)):
                self._placed.pop(name).element.remove()
            if widget:
                placed = self._placed[name] = (self._placed.get(name) or _place(name, widget))._replace(widget=widget)
                self._fill(placed)
        self._number_buttons()

    def clear(self) -> None:
        self.show(dict.fromkeys(self._placed))

    def reserve_keys(self, codes: set[str]) -> None:
        """The world's actions use these, so no button gets one."""
        self._taken = codes
        self._number_buttons()

    def mark_name(self, name: str) -> None:
        """The player's own row stands out in a leaderboard."""
        if name != self._own_name:
            self._own_name = name
            for placed in self._placed.values():
                self._fill(placed)

    def press_key(self, code: str) -> bool:
        if code in self._buttons:
            self._ask(Press(self._buttons[code]))
        return code in self._buttons

    def _clicked(self, event: Event) -> None:
        if button := event.target.closest("button[data-widget]"):
            self._ask(Press(button.dataset.widget))

    def _number_buttons(self) -> None:
        """A button keeps its key for as long as it is shown."""
        names = [name for name, placed in self._placed.items() if isinstance(placed.widget, Button)]
        keys = {name: code for code, name in self._buttons.items() if name in names and code not in self._taken}
        free = (code for code in BUTTON_KEYS if code not in self._taken and code not in keys.values())
        for name in names:
            keys[name] = keys.get(name) or next(free, "")
            button, digit = self._placed[name].element, keys[name][-1:]
            if button.ariaKeyShortcuts != digit:
                button.ariaKeyShortcuts = button.firstElementChild.textContent = digit
        self._buttons = {code: name for name, code in keys.items() if code}

    def _fill(self, placed: Placed) -> None:
        widget, shown, rows = placed
        shown.querySelector(".words").textContent = widget.text
        if isinstance(widget, Text | Bar):
            shown.style.color = widget.color
        match widget:
            case Text():
                shown.dataset.size = widget.size
            case Bar():
                shown.querySelector("progress").value = min(widget.fraction, 1.0) if widget.fraction > 0 else 0.0
            case Board() if rows:
                rows.show({str(rank): (*row, row[0] == self._own_name) for rank, row in enumerate(widget.rows)})


def _place(name: str, widget: AnyWidget) -> Placed:
    shown = element(f"at-{widget.at}").appendChild(from_template(f"widget-{type(widget).__name__.lower()}"))
    shown.dataset.widget = name
    if isinstance(widget, Button) and widget.at == "center":  # It is a question, and so the pointer is needed.
        free_pointer()
    rows = Rows(shown.querySelector("ol"), "board-row", _fill_row) if isinstance(widget, Board) else None
    return Placed(widget, shown, rows)


def _fill_row(row: Element, _: str, cells: tuple[str, str, bool]) -> None:
    row.firstElementChild.textContent, row.lastElementChild.textContent, own = cells
    row.classList.toggle("own", own)
