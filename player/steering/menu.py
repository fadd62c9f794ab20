"""The menu: a modal dialog for keys, a gamepad or a finger. The game goes on behind it, and gets no input."""

from collections.abc import Callable
from typing import Any

import msgspec

from .. import browser
from ..browser import Element, Event, document, element, listen, window
from ..input import Input
from ..preferences import Preferences
from ..scope import spawn
from .keymap import Keymap
from .labels import Labels

ARROWS = {"ArrowUp": "up", "ArrowDown": "down"}
FOCUSABLE = "button, input, select, a[href]"


class Menu:
    """`change` takes settings by name. `start_again` erases a solo game's save."""

    def __init__(
        self, controls: Input, labels: Labels, change: Callable[..., None], start_again: Callable[[], Any] | None
    ) -> None:
        self.enabled = True
        self._input, self._change = controls, change
        self._dialog = dialog = element("menu")
        self._button, self._fullscreen = element("menu-button"), element("menu-fullscreen")
        self._relock = False
        self.keymap = Keymap(dialog, controls, labels, lambda keys: change(keys=keys))
        element("toolbar").append(self._button)
        listen(self._button, "click", lambda _: self.open())
        listen(window, "keydown", self._key_down)
        listen(dialog, "click", self._click)
        listen(dialog, "close", self._closed)
        for kind in ("input", "change"):
            listen(element("menu-settings"), kind, self._edited)
        # A lock that was asked for just before the menu opened may be granted just after.
        listen(document, "pointerlockchange", lambda _: browser.free_pointer() if self.is_open else None)
        listen(document, "fullscreenchange", lambda _: self.show_settings())
        if start_again:
            element("menu-again").hidden = False
            listen(element("menu-erase"), "click", lambda _: start_again())

    @property
    def is_open(self) -> bool:
        return bool(self._dialog.open)

    def describe(self, title: str, *, enabled: bool, fullscreen: bool) -> None:
        element("menu-title").textContent = title
        self.enabled, self._button.hidden = enabled, not enabled
        self._fullscreen.parentElement.hidden = not (fullscreen and browser.can_fill_screen())
        if not enabled:
            self.close()

    def open(self) -> None:
        self._input.let_go()
        self._relock = browser.is_pointer_locked()
        if self._relock:
            browser.free_pointer()
        self._ask_to_erase(asking=False)
        self._dialog.showModal()
        self.show_settings()

    def close(self) -> None:
        self._dialog.close()

    def show_settings(self) -> None:
        if not self.is_open:
            return
        for name, value in msgspec.structs.asdict(self._input.preferences).items():
            if not (field := self._dialog.querySelector(f"#menu-settings [name={name}]")):
                continue
            if field.type == "checkbox":
                field.checked = value
            else:
                field.value = "" if value is None else str(value).lower()
            if field.type == "range":
                field.previousElementSibling.textContent = f"{value:.0%}"
        self._fullscreen.checked = browser.is_fullscreen()
        self.keymap.show()

    def step(self, step: str) -> None:
        """Takes the name of a gamepad's button."""
        fields = [field for field in self._dialog.querySelectorAll(FOCUSABLE) if field.checkVisibility()]
        field, way = document.activeElement, -1 if step in ("up", "left", "lb") else 1
        kind = getattr(field, "type", "")
        match step:
            case "b" | "start":
                self.close()
            case "lb" | "rb":
                tabs = self._tabs()
                at = next((at for at, tab in enumerate(tabs) if tab.ariaPressed == "true"), 0)
                self._turn_to(tabs[(at + way) % len(tabs)])
            case "left" | "right" | "a" if kind in ("range", "select-one"):
                if kind == "range":
                    field.stepUp(way)
                else:
                    field.selectedIndex = (field.selectedIndex + way) % field.options.length
                self._apply_field(field)
            case "a":
                field.click()
            case "up" | "down" | "left" | "right":
                fields[(fields.index(field) + way) % len(fields) if field in fields else 0].focus()

    def _tabs(self) -> list[Element]:
        return [tab for tab in element("menu-tabs").children if not tab.hidden]

    def _turn_to(self, chosen: Element) -> None:
        for tab in self._tabs():
            tab.ariaPressed = "true" if tab == chosen else "false"
            element(tab.getAttribute("aria-controls")).hidden = tab != chosen
        chosen.focus()

    def _ask_to_erase(self, *, asking: bool) -> None:
        element("menu-ask").hidden, element("menu-confirm").hidden = asking, not asking

    def _key_down(self, event: Event) -> None:
        code, target = getattr(event, "code", ""), event.target
        if event.defaultPrevented:
            return
        if self.is_open:
            if code in ARROWS and getattr(target, "type", "") in ("submit", "button", "checkbox", "range"):
                event.preventDefault()
                self.step(ARROWS[code])
        elif code == "Escape" and self.enabled and not event.repeat:
            busy = browser.is_typing(event) or document.querySelector("dialog[open]")
            if not busy and document.documentElement.dataset.state == "playing":
                event.preventDefault()  # Or this same press would close it.
                self.open()

    def _click(self, event: Event) -> None:
        target = event.target
        if target == self._dialog or target.closest("#menu-resume"):  # The dialog itself is only its backdrop.
            self.close()
        elif target.matches("#menu-tabs button"):
            self._turn_to(target)
        elif target.matches("#menu-ask, #menu-keep"):
            self._ask_to_erase(asking=target.id == "menu-ask")
            element("menu-keep" if target.id == "menu-ask" else "menu-ask").focus()

    def _closed(self, _: Event) -> None:
        self.keymap.stop_asking()
        self._button.blur()
        if self._relock:
            spawn(self._input.lock_pointer())

    def _edited(self, event: Event) -> None:
        if (event.type == "input") == (event.target.type == "range"):  # A slider is heard as it moves.
            self._apply_field(event.target)

    def _apply_field(self, field: Element) -> None:
        if field == self._fullscreen:
            spawn(self._fill_screen(field.checked))
            return
        text = field.checked if field.type == "checkbox" else field.value
        # A list's empty choice is the setting's default.
        edited = msgspec.convert({} if text == "" else {field.name: text}, Preferences, strict=False)
        self._change(**{field.name: getattr(edited, field.name)})

    async def _fill_screen(self, fill: bool) -> None:
        await browser.set_fullscreen(fill)
        self.show_settings()
        if fill and self.is_open:  # What fills the screen is put on top of a dialog that was already open.
            self.close()
