"""What rules put on a screen. Each widget has a name, and showing that name again replaces it."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, get_args

from ...wire.social import MAX_BOARD_ROWS, MAX_WIDGET_TEXT, MAX_WIDGETS, Anchor, AnyWidget, Bar, Board, Button, Text
from ..errors import RulesError, checked, exact, known, text_of
from .values import color_of, tint_of

if TYPE_CHECKING:
    from .player import Player

MAX_OWN_WIDGETS = MAX_WIDGETS // 2  # A screen has a player's own and the room's.
MAX_CELL_TEXT = 80


class Hud:
    """`room.hud` is on every screen, late joiners' too. A widget of `player.hud` hides the room's of the same name."""

    def __init__(self, changed: Callable[[str], None], players: Callable[[], Sequence["Player"]]) -> None:
        self.widgets: dict[str, AnyWidget] = {}
        self.live: dict[str, Callable[[], None]] = {}  # What shows each widget again that keeps itself current.
        self._changed, self._players = changed, players

    def text(
        self,
        name: str,
        text: object,
        *,
        at: Anchor = "top-left",
        size: Literal["small", "normal", "large"] = "normal",
        color: str = "",
    ) -> None:
        known("size", size, ("small", "normal", "large"))
        self._show(name, Text(text_of(text, MAX_WIDGET_TEXT), at, size, _color(color)))

    def bar(
        self, name: str, value: float, of: float = 1.0, *, label: object = "", at: Anchor = "top-left", color: str = ""
    ) -> None:
        fraction = min(1.0, max(0.0, float(value / of))) if of else 0.0
        self._show(name, Bar(text_of(label, MAX_WIDGET_TEXT), at, fraction, _color(color)))

    def button(self, name: str, text: object, *, at: Anchor = "bottom") -> None:
        """Pressing it runs the handlers of `@rules.on_button(name)`."""
        self._show(name, Button(text_of(text, MAX_WIDGET_TEXT), at))

    def leaderboard(
        self,
        name: str,
        scores: Mapping[Any, float] | Callable[["Player"], float],
        *,
        title: object = "",
        rows: int = 10,
        lowest_first: bool = False,
        format: str = "{}",
        at: Anchor = "top-right",
    ) -> None:
        """`scores` is by player or by any name. Given a function of a player, it keeps itself current."""

        def show_leaderboard() -> None:
            now = {player: scores(player) for player in self._players()} if callable(scores) else scores
            ranked = sorted(now.items(), key=itemgetter(1), reverse=not lowest_first)[: min(rows, MAX_BOARD_ROWS)]
            cells = tuple((text_of(who, MAX_CELL_TEXT), text_of(format.format(n), MAX_CELL_TEXT)) for who, n in ranked)
            self._show(name, Board(text_of(title, MAX_WIDGET_TEXT), at, cells))
            if callable(scores):
                self.live[name] = show_leaderboard

        show_leaderboard()

    def remove(self, name: str) -> None:
        """It need not be there."""
        self.live.pop(name, None)
        if self.widgets.pop(name, None):
            self._changed(exact(name))

    def clear(self) -> None:
        for name in list(self.widgets):
            self.remove(name)

    def _show(self, name: str, widget: AnyWidget) -> None:
        if name != text_of(name, MAX_CELL_TEXT):
            raise RulesError(f"A widget's name is text of at most {MAX_CELL_TEXT} characters, not {name!r}")
        self.live.pop(name, None)
        if self.widgets.get(name) != widget:
            known("anchor", widget.at, get_args(Anchor))
            if name not in self.widgets and len(self.widgets) >= MAX_OWN_WIDGETS:
                raise RulesError(f"This HUD already has {MAX_OWN_WIDGETS} widgets. Remove one first")
            self.widgets[exact(name)] = checked(widget)
            self._changed(exact(name))


def _color(color: str) -> str:
    return color_of(tint_of(color)) if color else ""
