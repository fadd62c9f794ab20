"""Listens to keys and pointer, and tells the worker at once: input waits for no frame."""

from collections.abc import Callable

from ..shared.conversation import Controls
from ..shared.settings import View as Mode
from . import browser
from .browser import Element, Event, listen
from .camera import Camera
from .controls import Keys
from .scope import spawn

NEXT_VIEW_KEY = "KeyV"
TEXT_FIELDS = ("INPUT", "TEXTAREA", "SELECT")


class Input:
    def __init__(self, canvas: Element, camera: Camera, send: Callable[[Controls], None]) -> None:
        self._canvas, self._camera, self._send = canvas, camera, send
        self._keys = Keys()
        self._sent: Controls | None = None
        listen(browser.window, "keydown", self._key_down)
        listen(browser.window, "keyup", self._key_up)
        for kind in ("blur", "focusin", "contextmenu", "visibilitychange"):
            listen(browser.window, kind, self._let_go)
        listen(canvas, "click", lambda _: spawn(self._lock_pointer()))
        listen(canvas, "pointermove", self._pointer_moved)
        listen(canvas, "wheel", self._wheel)

    def flush(self) -> None:
        """Sends the controls if they have changed. A frame calls it too, because the camera is what aims."""
        camera = self._camera
        held = self._keys.command(camera.yaw, camera.pitch, face_aim=camera.mode is Mode.FIRST_PERSON)
        if (controls := Controls(held, camera.reach)) != self._sent:
            self._sent = controls
            self._send(controls)

    def _key_down(self, event: Event) -> None:
        target = getattr(event.target, "tagName", "")
        if target in TEXT_FIELDS or (target, event.code) == ("BUTTON", "Space") or event.ctrlKey or event.altKey:
            return
        if event.metaKey:  # macOS sends no key-up while Command is down.
            self._keys.release_all()
        elif self._keys.press(event.code):
            event.preventDefault()
        elif event.code == NEXT_VIEW_KEY and not event.repeat:
            modes = list(Mode)
            self._camera.set_mode(modes[(modes.index(self._camera.mode) + 1) % len(modes)])
        self.flush()

    def _key_up(self, event: Event) -> None:
        self._keys.release(getattr(event, "code", ""))
        self.flush()

    def _let_go(self, _: Event) -> None:
        self._keys.release_all()
        self.flush()

    async def _lock_pointer(self) -> None:
        # Where the lock is refused, dragging still looks around.
        await browser.attempt(lambda: self._canvas.requestPointerLock())

    def _pointer_moved(self, event: Event) -> None:
        if event.buttons or browser.document.pointerLockElement:
            self._camera.look(event.movementX, event.movementY)

    def _wheel(self, event: Event) -> None:
        if browser.document.hasFocus():  # Or the page around our frame could not be scrolled past it.
            event.preventDefault()
            self._camera.zoom(event.deltaY)
