"""Reads a gamepad of the standard layout on each frame, for as long as one is connected and no longer."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..bindings import PAD
from ..browser import Element, document, listen, window
from ..input import Input
from ..scope import JsException
from .menu import Menu
from .sticks import MenuSteps, Reading, read_standard

STICK, STICK_CLICK = PAD + "stick", "ls"
LONGEST_FRAME_S = 0.1  # The camera does not make up for a stall.


class Gamepad:
    """`used` is called whenever the player presses a button or moves a stick."""

    def __init__(self, controls: Input, menu: Menu, used: Callable[[], None]) -> None:
        self._input, self._menu, self._used = controls, menu, used
        self._reading, self._steps = Reading(), MenuSteps()
        self._stamp: float | None = None
        self._polled_at = 0.0
        self._pressed: frozenset[str] = frozenset()  # In the game, as opposed to in the menu.
        for kind in ("gamepadconnected", "gamepaddisconnected"):
            listen(window, kind, lambda _: self._connections_changed())
        self._connections_changed()

    def _connections_changed(self) -> None:
        frames = self._input.each_frame
        if self._poll in frames:
            frames.remove(self._poll)
        if _pads():
            frames.append(self._poll)
        self._stamp = None
        self._apply(Reading(), self._polled_at)

    def _poll(self, now: float) -> None:
        pads, reading = _pads() if document.hasFocus() else [], Reading()
        if pad := max(pads, key=lambda pad: pad.timestamp, default=None):  # Of several, the last that was touched.
            reading = self._reading
            if pad.timestamp != self._stamp:
                reading = read_standard(list(pad.axes), [button.pressed for button in pad.buttons])
        self._stamp = pad.timestamp if pad else None
        self._apply(reading, now)

    def _apply(self, reading: Reading, now: float) -> None:
        controls, menu, before = self._input, self._menu, self._reading
        elapsed_s, self._polled_at, self._reading = min(now - self._polled_at, LONGEST_FRAME_S), now, reading
        if reading not in (before, Reading()):
            self._used()
        steps, fresh = self._steps.take(reading, now), reading.buttons - before.buttons
        if menu.is_open:
            for step in steps:
                menu.step(step)
            return
        if "start" in fresh and menu.enabled:
            menu.open()
            return
        if self._navigate_rules_buttons(fresh):
            return
        held = reading.buttons
        if any(reading.move) and controls.state.bindings.controls["run"].pad[:1] == (PAD + STICK_CLICK,):
            held |= {STICK_CLICK}  # One click runs until the stick is let go.
        for name in self._pressed - held:
            controls.release(PAD + name)
        for name in fresh:
            controls.press(PAD + name)
        self._pressed = self._pressed & held | fresh
        controls.state.lean(STICK, reading.move)
        if any(reading.look):
            controls.look(*reading.look_pixels(elapsed_s))

    def _navigate_rules_buttons(self, fresh: frozenset[str]) -> bool:
        """B, unless an action has it, goes through the buttons that rules show. Says if A has pressed one."""
        stepping = "b" in fresh and not self._input.state.bindings.control_of(PAD + "b")
        if not (stepping or "a" in fresh):
            return False
        buttons, focused = rules_buttons(), document.activeElement
        at = buttons.index(focused) if focused in buttons else -1
        if at >= 0:
            focused.blur()
        if stepping and at + 1 < len(buttons):
            buttons[at + 1].focus()
        elif not stepping and at >= 0:
            focused.click()
            return True
        return False


def rules_buttons() -> list[Element]:
    return list(document.querySelectorAll("#hud button[data-widget]"))


def _pads() -> list[Any]:
    with suppress(JsException):  # The page around our frame may forbid gamepads.
        return [pad for pad in window.navigator.getGamepads() if pad and pad.mapping == "standard"]
    return []
