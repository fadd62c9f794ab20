"""Adds up the keys, buttons and sticks that are held on every device, and makes a movement command of them."""

from collections.abc import Callable
from math import atan2, hypot, tau
from typing import NamedTuple

from ..shared.movement.body import FACE_AIM, FIRST_ACTION, FULL_STICK, FULL_TURN, RUN, Command
from ..shared.settings import View as Mode
from .bindings import Bindings
from .camera import Camera


class Lean(NamedTuple):
    """How far a stick is pushed, within the unit circle."""

    right: float = 0.0
    forward: float = 0.0
    running: bool = False


class InputState:
    def __init__(self, bindings: Bindings) -> None:
        self._bindings = bindings
        self._down: set[str] = set()
        self._leans: dict[str, Lean] = {}
        self._right = self._forward = 0.0
        self._buttons = 0
        self._bearing = 0.0  # Of the last step, in radians to the right of where the camera looks.

    @property
    def bindings(self) -> Bindings:
        return self._bindings

    @bindings.setter
    def bindings(self, bindings: Bindings) -> None:
        """What is held stays held only if it means the same, or a revision could fire another action."""
        before, self._bindings = self._bindings, bindings
        self.release(lambda source: before.control_of(source) != bindings.control_of(source))

    @property
    def held(self) -> tuple[float, float, int]:
        """To the right, forward, and the buttons."""
        return self._right, self._forward, self._buttons

    def press(self, source: str) -> None:
        self._down.add(source)
        self._add_up()

    def lean(self, stick: str, lean: Lean) -> None:
        if self._leans.get(stick, Lean()) != lean:
            self._leans[stick] = lean
            self._add_up()

    def release(self, which: Callable[[str], bool]) -> None:
        """Lets go of these sources and sticks."""
        self._down = {source for source in self._down if not which(source)}
        self._leans = {stick: lean for stick, lean in self._leans.items() if not which(stick)}
        self._add_up()

    def command(self, camera: Camera, tapped: int = 0) -> Command:
        if camera.flying and camera.viewpoint:  # What is in view streams first.
            return Command(yaw=round(camera.viewpoint.yaw / 360 * FULL_TURN) % FULL_TURN)
        right, forward, buttons = self._right, self._forward, self._buttons | tapped
        yaw, pitch = camera.yaw, camera.aimed_pitch
        if camera.mode is Mode.OVERHEAD:  # Nobody means to aim at their own feet: it goes the way they last walked.
            if right or forward:
                self._bearing = atan2(right, forward)
            right, forward, yaw, pitch = 0.0, min(hypot(right, forward), 1.0), yaw - self._bearing, 0.0
        if camera.mode is Mode.FIRST_PERSON or buttons >= FIRST_ACTION:
            buttons |= FACE_AIM
        return Command(
            round(FULL_STICK * right),
            round(FULL_STICK * forward),
            round(yaw / tau * FULL_TURN) % FULL_TURN,
            round(pitch / tau * FULL_TURN),
            buttons,
        )

    def _add_up(self) -> None:
        held = {control.name: control.bit for control in map(self._bindings.control_of, self._down) if control}
        leans = self._leans.values()
        right = ("right" in held) - ("left" in held) + sum(lean.right for lean in leans)
        forward = ("forward" in held) - ("back" in held) + sum(lean.forward for lean in leans)
        self._right, self._forward = min(max(right, -1.0), 1.0), min(max(forward, -1.0), 1.0)
        self._buttons = sum(held.values()) | RUN * any(lean.running for lean in leans)
