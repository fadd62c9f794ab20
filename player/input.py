"""Listens to keys and mouse, and tells the worker at once: input waits for no frame.

It is all that first play needs. The other devices, in `steering`, come later and feed the same `InputState`.
"""

from collections.abc import Callable

from ..shared.content.interface import MOUSE_BUTTONS, Action
from ..shared.conversation import Controls
from ..shared.movement.body import FACE_AIM, RUN
from . import browser
from .bindings import MOUSE, PAD, TOUCH, Bindings
from .browser import Element, Event, listen
from .camera import Camera
from .input_state import InputState
from .preferences import load_preferences
from .scope import spawn

SHIFTS = ("ShiftLeft", "ShiftRight")
MOUSE_SOURCES = {number: MOUSE + name for number, name in enumerate(MOUSE_BUTTONS)}


class Input:
    def __init__(self, canvas: Element, camera: Camera, send: Callable[[Controls], None]) -> None:
        self.preferences = load_preferences(browser.local_storage)
        self.state = InputState(Bindings((), self.preferences.keys))
        self.each_frame: list[Callable[[float], None]] = []  # Each gets the time in seconds.
        self.on_press: dict[str, Callable[[], None]] = {"view": camera.next_mode}  # By control.
        self.on_let_go: list[Callable[[], None]] = []
        self._canvas, self._camera, self._send = canvas, camera, send
        self._sent: Controls | None = None
        self._lockable: bool | None = None  # Whether this page may lock the pointer. Unknown until the first click.
        self._by_finger = False
        listen(browser.window, "keydown", self._key_down)
        listen(browser.window, "keyup", self._key_up)
        listen(browser.window, "mouseup", lambda event: self.release(MOUSE_SOURCES.get(event.button, "")))
        listen(browser.window, "focusin", lambda _: self._let_go_of_keys())
        listen(browser.window, "contextmenu", self._context_menu)
        for kind in ("blur", "visibilitychange"):
            listen(browser.window, kind, lambda _: self.let_go())
        listen(browser.document, "pointerlockchange", lambda _: self._note_lock(granted=True))
        listen(browser.document, "pointerlockerror", lambda _: self._note_lock(granted=False))
        listen(canvas, "pointerdown", self._pointer_down)
        listen(canvas, "mousedown", self._mouse_down)
        listen(canvas, "click", lambda _: self._by_finger or spawn(self.lock_pointer()))
        listen(canvas, "pointermove", self._pointer_moved)
        listen(canvas, "wheel", self._wheel)

    def bind(self, actions: tuple[Action, ...]) -> None:
        """Takes the world's actions, and the player's keys as they are now."""
        self.state.bindings = Bindings(actions, self.preferences.keys)
        self._camera.armed = bool(actions)

    def frame(self, now: float) -> None:
        for call in self.each_frame:
            call(now)

    def flush(self, tapped: int = 0) -> None:
        """Sends the controls if they have changed. A frame calls it too, because the camera is what aims."""
        held = self.state.command(self._camera, tapped)
        if held.right or held.forward or held.buttons & ~(RUN | FACE_AIM):
            self._camera.viewpoint = None
        eye = None
        if viewpoint := self._camera.viewpoint:
            x, y, z = (float(round(each)) for each in viewpoint.position)  # Or a free camera would send in every frame.
            eye = x, y, z
        else:
            self._camera.flying = False
        if (controls := Controls(held, self._camera.reach, eye)) != self._sent:
            self._sent = controls
            self._send(controls)

    def tap(self, bits: int) -> None:
        """Presses and releases these buttons of a command."""
        self.flush(bits)
        self.flush()

    def press(self, source: str) -> None:
        self.state.press(source)
        if (control := self.state.bindings.control_of(source)) and control.name in self.on_press:
            self.on_press[control.name]()
        self.flush()

    def release(self, source: str) -> None:
        self.state.release(source.__eq__)
        self.flush()

    def let_go(self) -> None:
        """For when releases can no longer reach us."""
        self.state.release(lambda _: True)
        for call in self.on_let_go:
            call()
        self.flush()

    def look(self, right_pixels: float, down_pixels: float) -> None:
        gain = self.preferences.sensitivity
        self._camera.look(gain * right_pixels, (-gain if self.preferences.invert else gain) * down_pixels)

    async def lock_pointer(self) -> None:
        if browser.is_pointer_locked():
            return
        # Where the lock is refused, dragging still looks around.
        if await browser.attempt(lambda: self._canvas.requestPointerLock()) is False:
            self._note_lock(granted=False)

    def _key_down(self, event: Event) -> None:
        target, code = event.target, getattr(event, "code", "")
        if browser.is_typing(event) or event.ctrlKey or event.altKey or browser.document.querySelector("dialog[open]"):
            return
        if code == "Space" and getattr(target, "tagName", "") == "BUTTON" and not target.closest("#hud"):
            return
        if event.metaKey:  # macOS sends no key-up while Command is down.
            self._let_go_of_keys()
        elif control := self.state.bindings.control_of(code):
            event.preventDefault()
            # A key that repeats after we have let go of it moves again, but does not act again.
            if not event.repeat or not (control.name in self.on_press or control.bit > RUN):
                self.press(code)

    def _key_up(self, event: Event) -> None:
        if (code := getattr(event, "code", "")) in SHIFTS and not event.shiftKey:
            self.state.release(SHIFTS.__contains__)  # If both were held, Windows reports only the later release.
        self.release(code)

    def _let_go_of_keys(self) -> None:
        self.state.release(lambda source: not source.startswith((PAD, TOUCH, MOUSE)))
        self.flush()

    def _context_menu(self, event: Event) -> None:
        ours = self._by_finger or self.state.bindings.control_of(MOUSE + "right") or browser.is_pointer_locked()
        if ours and event.target == self._canvas:
            event.preventDefault()
        elif not event.defaultPrevented:
            self.let_go()

    def _note_lock(self, *, granted: bool) -> None:
        """Chromium also refuses for a moment after Escape, which does not make the next click an action."""
        self._lockable = granted or bool(self._lockable)

    def _pointer_down(self, event: Event) -> None:
        self._by_finger = event.pointerType == "touch"

    def _mouse_down(self, event: Event) -> None:
        locking = event.button == 0 and self._lockable is not False and not browser.is_pointer_locked()
        source = MOUSE_SOURCES.get(event.button, "")
        if not (locking or self._by_finger) and self.state.bindings.control_of(source):
            if event.button == 1:
                event.preventDefault()  # Or it would begin to scroll.
            self.press(source)

    def _pointer_moved(self, event: Event) -> None:
        if event.pointerType != "touch" and (event.buttons or browser.is_pointer_locked()):
            self.look(event.movementX, event.movementY)

    def _wheel(self, event: Event) -> None:
        if browser.document.hasFocus():  # Or the page around our frame could not be scrolled past it.
            event.preventDefault()
            self._camera.zoom(event.deltaY)
