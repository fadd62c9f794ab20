"""Listens to keys and mouse, and tells the worker at once: input waits for no frame.

It is all that first play needs. The other devices, in `steering`, come later and work the same hands.
"""

from collections.abc import Callable

from ..shared.content.interface import MOUSE_BUTTONS, Action
from ..shared.conversation import Controls
from ..shared.movement.body import FACE_AIM, RUN
from . import browser
from .bindings import MOUSE, PAD, TOUCH, Bindings
from .browser import Element, Event, listen
from .camera import Camera
from .controls import Hands
from .preferences import load_preferences
from .scope import spawn

TEXT_FIELDS = ("INPUT", "TEXTAREA", "SELECT")
MOUSE_SOURCES = {number: MOUSE + name for number, name in enumerate(MOUSE_BUTTONS)}


class Input:
    def __init__(self, canvas: Element, camera: Camera, send: Callable[[Controls], None]) -> None:
        self.preferences = load_preferences(browser.Shelf("localStorage"))
        self.hands = Hands(Bindings((), self.preferences.keys))
        self.each_frame: list[Callable[[float], None]] = []  # Each gets the time in seconds.
        self.on_press: dict[str, Callable[[], None]] = {"view": camera.next_mode}  # By control.
        self.on_letting_go: list[Callable[[], None]] = []
        self._canvas, self._camera, self._send = canvas, camera, send
        self._sent: Controls | None = None
        self._lockable: bool | None = None  # Unknown until the first click.
        self._by_finger = False
        listen(browser.window, "keydown", self._key_down)
        listen(browser.window, "keyup", lambda event: self.release(getattr(event, "code", "")))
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
        self.hands.bindings = Bindings(actions, self.preferences.keys)
        self._camera.armed = bool(actions)

    def frame(self, now: float) -> None:
        for call in self.each_frame:
            call(now)

    def flush(self, tapped: int = 0) -> None:
        """Sends the controls if they have changed. A frame calls it too, because the camera is what aims."""
        held = self.hands.command(self._camera, tapped)
        if held.right or held.forward or held.buttons & ~(RUN | FACE_AIM):
            self._camera.viewpoint = None
        eye = None
        if viewpoint := self._camera.viewpoint:
            x, y, z = (float(round(each)) for each in viewpoint.position)  # Or a flight would be told in every frame.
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
        self.hands.press(source)
        if (control := self.hands.bindings.worked_by(source)) and control.name in self.on_press:
            self.on_press[control.name]()
        self.flush()

    def release(self, source: str) -> None:
        self.hands.release(source.__eq__)
        self.flush()

    def let_go(self) -> None:
        """For when releases can no longer reach us."""
        self.hands.release(lambda _: True)
        for call in self.on_letting_go:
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
        tag, worked_by = getattr(target, "tagName", ""), self.hands.bindings.worked_by
        if tag in TEXT_FIELDS or event.ctrlKey or event.altKey or browser.document.querySelector("dialog[open]"):
            return
        if (tag, code) == ("BUTTON", "Space") and not target.closest("#hud"):
            return
        if event.metaKey:  # macOS sends no key-up while Command is down.
            self._let_go_of_keys()
        elif control := worked_by(code):
            event.preventDefault()
            # A key that repeats after we have let go of it moves again, but does not act again.
            if not event.repeat or not (control.name in self.on_press or control.bit > RUN):
                self.press(code)

    def _let_go_of_keys(self) -> None:
        self.hands.release(lambda source: not source.startswith((PAD, TOUCH, MOUSE)))
        self.flush()

    def _context_menu(self, event: Event) -> None:
        ours = self._by_finger or self.hands.bindings.worked_by(MOUSE + "right") or browser.is_pointer_locked()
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
        if not (locking or self._by_finger) and self.hands.bindings.worked_by(source):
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
