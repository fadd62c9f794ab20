"""What keys and buttons are called on the player's own device, and the hints that are made of those names."""

import re
from collections.abc import Callable, Container
from enum import StrEnum
from typing import NamedTuple

from ...shared.content.interface import Switches
from ..bindings import PAD, Bindings

MOVES = ("forward", "left", "back", "right")
# The browser or the page needs these, or their release may never be heard.
RESERVED = re.compile(
    r"|Unidentified|Escape|Tab|(Numpad)?Enter|F\d+|(Control|Alt|Meta)(Left|Right)|CapsLock|ContextMenu"
)
NAMES = {
    **{"ArrowUp": "↑", "ArrowDown": "↓", "ArrowLeft": "←", "ArrowRight": "→"},
    **{"ShiftLeft": "Shift", "ShiftRight": "Right Shift", "Space": "Space"},
    **{"mouse:left": "Click", "mouse:middle": "Middle click", "mouse:right": "Right click"},
    **{"pad:up": "↑", "pad:down": "↓", "pad:left": "←", "pad:right": "→"},
    **{"pad:ls": "L3", "pad:rs": "R3", "pad:back": "Back", "pad:start": "Start"},
}
US_MARKS = {
    **{"Backquote": "`", "Minus": "-", "Equal": "=", "BracketLeft": "[", "BracketRight": "]", "Backslash": "\\"},
    **{"Semicolon": ";", "Quote": "'", "Comma": ",", "Period": ".", "Slash": "/"},
}


class Device(StrEnum):
    KEYBOARD = "keyboard"  # With a mouse.
    TOUCH = "touch"
    GAMEPAD = "gamepad"


class Hint(NamedTuple):
    keys: tuple[str, ...]
    does: str


class Labels:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.letter_on: Callable[[str], str | None] = lambda _: None  # For a key's code, if the browser tells.

    def of_source(self, source: str) -> str:
        if source in NAMES:
            return NAMES[source]
        if source.startswith(PAD):
            return source.removeprefix(PAD).upper()
        if source.startswith("Digit"):  # Whatever else AZERTY has there, the digit is on the key too.
            return source.removeprefix("Digit")
        if letter := self.letter_on(source) or US_MARKS.get(source):
            return letter.upper() if len(letter.upper()) == 1 else letter
        return re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", source.removeprefix("Key"))

    def of_control(self, bindings: Bindings, name: str) -> str:
        """Empty where there is no key to name: on a touch screen, or if it has none."""
        control = bindings.controls[name]
        sources = {Device.KEYBOARD: control.keys, Device.GAMEPAD: control.pad, Device.TOUCH: ()}[self.device]
        return self.of_source(sources[0]) if sources else ""

    def hints(self, bindings: Bindings, ui: Switches, features: Container[str]) -> list[Hint]:
        """`features` says which of "interact", "viewpoint", "buttons" and "chat" have been of any use in this world."""
        if self.device is Device.TOUCH:
            return [Hint(("Drag",), "look"), Hint(("Pinch",), "zoom")]

        def keys(*names: str) -> tuple[str, ...]:
            return tuple(filter(None, (self.of_control(bindings, name) for name in names)))

        keyboard = self.device is Device.KEYBOARD
        hints = [
            Hint(keys(*MOVES) if keyboard else ("Left stick",), "move"),
            Hint(("Mouse" if keyboard else "Right stick",), "look"),
            Hint(keys("run"), "run"),
            Hint(keys("jump"), "jump"),
            Hint(keys("interact") * ("interact" in features), "interact"),
            *(Hint(keys(action.name), action.title) for action in bindings.actions),
            Hint(keys("view"), "view"),
            Hint(keys("viewpoint") * ("viewpoint" in features), "viewpoints"),
            Hint(("B",) * ("buttons" in features and not (keyboard or bindings.control_of(PAD + "b"))), "buttons"),
            Hint(("Enter",) * ("chat" in features and keyboard), "chat"),
            Hint(("Esc" if keyboard else "Start",) * ui.menu, "menu"),
            Hint(("F2",) * (ui.debug and keyboard), "debug"),
        ]
        return [hint for hint in hints if hint.keys]
