"""The menu's list of controls, where a player gives any of them another key or mouse button."""

from collections.abc import Callable

from ..bindings import Chosen, Control
from ..browser import Element, Event, element, listen
from ..input import MOUSE_SOURCES, Input
from .labels import RESERVED, Labels
from .markup import make


class Keymap:
    """`choose` gets all of the player's choices whenever one changes."""

    def __init__(self, dialog: Element, controls: Input, labels: Labels, choose: Callable[[Chosen], None]) -> None:
        self.hidden: set[str] = set()  # Controls that do nothing here.
        self._input, self._labels, self._choose = controls, labels, choose
        self._list, self._notice = element("keymap"), element("keymap-notice")
        self._asking = ""  # The control that waits for its key.
        self._bound_by_mouse = False
        listen(self._list, "click", self._click)
        listen(self._list, "mousedown", self._mouse_down)
        listen(self._list, "contextmenu", lambda event: event.preventDefault())
        listen(dialog, "keydown", self._key_down)
        listen(dialog, "focusout", lambda _: self.stop_asking())
        listen(element("keymap-reset"), "click", self._reset)

    def show(self) -> None:
        """Rows are kept while the controls are the same, and so is the focus."""
        controls = [control for name, control in self._input.state.bindings.controls.items() if name not in self.hidden]
        if [button.value for button in self._buttons()] != [control.name for control in controls]:
            rows = (
                make("label", make("span", dir="auto"), make("small"), make("button", value=control.name))
                for control in controls
            )
            self._list.replaceChildren(*rows)
        for control, row in zip(controls, self._list.children, strict=True):
            title, pad, button = row.children
            title.textContent = control.title
            pad.textContent = " ".join(map(self._labels.of_source, control.pad[:1]))
            button.textContent = self._list.dataset.asking if control.name == self._asking else self._keys_of(control)
            button.ariaLabel = f"{control.title}: {button.textContent}"
            button.ariaPressed = "true" if control.name == self._asking else "false"

    def stop_asking(self) -> None:
        if self._asking:
            self._asking = self._notice.textContent = ""
            self.show()

    def _buttons(self) -> list[Element]:
        return list(self._list.querySelectorAll("button"))

    def _keys_of(self, control: Control) -> str:
        names = [self._labels.of_source(key) for key in control.keys]
        listed = " / ".join(name for name in names if name != "Right Shift" or "Shift" not in names)
        return listed or str(self._list.dataset.none)

    def _click(self, event: Event) -> None:
        if event.target.tagName == "BUTTON" and not (self._bound_by_mouse and event.detail):
            event.target.focus()  # Safari does not.
            self._asking, self._notice.textContent = event.target.value, self._notice.dataset.asking
            self.show()

    def _mouse_down(self, event: Event) -> None:
        on_it = self._asking and getattr(event.target, "value", "") == self._asking
        self._bound_by_mouse = bool(on_it and event.button in MOUSE_SOURCES)
        if self._bound_by_mouse:
            event.preventDefault()
            self._bind(MOUSE_SOURCES[event.button])

    def _key_down(self, event: Event) -> None:
        if not self._asking or event.code == "Tab":
            return
        event.preventDefault()
        event.stopPropagation()
        if event.repeat:
            return
        if event.code == "Escape":
            self.stop_asking()
        elif RESERVED.fullmatch(event.code):
            self._notice.textContent = self._notice.dataset.reserved
        else:
            self._bind(event.code)

    def _bind(self, key: str) -> None:
        bindings, name, self._asking = self._input.state.bindings, self._asking, ""
        loser, self._notice.textContent = bindings.control_of(key), ""
        self._choose(bindings.choosing(name, key))
        if loser and loser.name not in (name, *self.hidden):
            keys = self._keys_of(self._input.state.bindings.controls[loser.name])
            self._notice.textContent = self._notice.dataset.moved.format(control=loser.title, keys=keys)

    def _reset(self, _: Event) -> None:
        self._choose({})
        self._notice.textContent = self._notice.dataset.reset
