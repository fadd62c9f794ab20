"""The stick and buttons on a touch screen. What is held is worked out anew from the fingers, so nothing can stick."""

from ..bindings import TOUCH
from ..browser import Element, Event, element, listen, window
from ..camera import Camera
from ..input import Input
from .fingers import Fingers
from .markup import make

STICK = TOUCH + "stick"


class Touch:
    def __init__(self, canvas: Element, camera: Camera, controls: Input) -> None:
        self.enabled = True  # Without stick and buttons, fingers still look and zoom.
        self._input, self._fingers = controls, Fingers(controls.look, camera.zoom)
        self._layer, self._stick = element("touch"), element("stick")
        self._pressed: set[str] = set()
        self._drawn: object = None
        for target in (canvas, self._layer):
            listen(target, "pointerdown", self._land)
            listen(target, "pointermove", self._move)
        for kind in ("pointerup", "pointercancel"):
            listen(window, kind, self._lift)
        for kind in ("touchstart", "contextmenu"):  # No magnifier, callout or click after a long press.
            listen(self._layer, kind, lambda event: event.cancelable and event.preventDefault())
        controls.on_let_go.append(self._lift_all)

    def show_actions(self) -> None:
        actions = (action for action in self._input.state.bindings.actions if action.touch)
        buttons = (
            make("button", _caption(action.title), data_control=action.name, tabindex="-1", dir="auto")
            for action in actions
        )
        element("touch-actions").replaceChildren(*buttons)

    def offer(self, prompt: str) -> None:
        element("touch-interact").toggleAttribute("data-offered", bool(prompt))

    def _land(self, event: Event) -> None:
        if event.pointerType == "touch":
            button = event.target.closest("[data-control]")
            screen = (window.innerWidth, window.innerHeight) if self.enabled else None
            self._fingers.land(
                event.pointerId, (event.clientX, event.clientY), screen, button.dataset.control if button else ""
            )
            self._apply()

    def _move(self, event: Event) -> None:
        if event.pointerType == "touch":
            self._fingers.move(event.pointerId, (event.clientX, event.clientY))
            self._apply()

    def _lift(self, event: Event) -> None:
        self._fingers.lift(event.pointerId)
        self._apply()

    def _lift_all(self) -> None:
        self._fingers.lift_all()
        self._apply()

    def _apply(self) -> None:
        controls, pressed, lean = self._input, self._fingers.buttons, self._fingers.lean
        if pressed != self._pressed:
            for name in self._pressed - pressed:
                controls.release(TOUCH + name)
            for name in pressed - self._pressed:
                controls.press(TOUCH + name)
            for button in self._layer.querySelectorAll("[data-control]"):
                button.toggleAttribute("data-down", button.dataset.control in pressed)
            self._pressed = pressed
        if (stick := self._fingers.stick) != self._drawn:
            self._drawn = stick
            controls.state.lean(STICK, lean)
            controls.flush()
            self._stick.className = ("running" if lean.running else "held") if stick else ""
            self._stick.style.cssText = (
                "left:{}px;top:{}px;--knob:{}px {}px".format(*stick[0], *stick[1]) if stick else ""
            )


def _caption(title: str) -> Element:
    caption = make("span", title)
    caption.style.setProperty("--letters", str(max(map(len, title.split()), default=1)))
    return caption
