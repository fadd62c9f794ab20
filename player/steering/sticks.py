"""What the tilt of a stick means, on a screen or on a gamepad, and how a gamepad's buttons walk a menu."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

from ...shared.content.interface import GAMEPAD_BUTTONS
from ..input_state import Lean

DEAD_ZONE = 0.18  # A worn stick rests up to this far from its middle.
FULL_TILT = 0.85  # Full speed, since a worn stick may not reach its rim.
RUNNING_TILT = 0.97  # Beyond this, the stick on a touch screen runs.
LOOK_PIXELS_PER_S = (1100.0, 700.0)  # As if a mouse moved so fast, across and up.
MENU_TILT = 0.6
FIRST_REPEAT_S, REPEAT_S = 0.4, 0.1
DIRECTIONS = frozenset(("up", "down", "left", "right"))


def lean_of(right: float, down: float, *, runs_at_rim: bool = False) -> Lean:
    """The dead zone is round, so that no direction snaps to an axis, and speed rises from nothing at its edge."""
    tilt = hypot(right, down)
    if tilt <= DEAD_ZONE:
        return Lean()
    scale = min((tilt - DEAD_ZONE) / (FULL_TILT - DEAD_ZONE), 1.0) / tilt
    return Lean(right * scale, -down * scale, runs_at_rim and tilt >= RUNNING_TILT)


class Reading(NamedTuple):
    """Of a gamepad. With no arguments, it is at rest."""

    move: Lean = Lean()
    look: Lean = Lean()
    buttons: frozenset[str] = frozenset()

    def look_pixels(self, elapsed_s: float) -> tuple[float, float]:
        """Right and down. It goes by the square of the tilt, for fine aim near the middle."""
        right, up, _ = self.look
        gain = hypot(right, up) * elapsed_s
        return gain * right * LOOK_PIXELS_PER_S[0], -gain * up * LOOK_PIXELS_PER_S[1]


def read_standard(axes: Sequence[float], pressed: Sequence[bool]) -> Reading:
    x, y, look_x, look_y, *_ = (*axes, 0.0, 0.0, 0.0, 0.0)
    buttons = frozenset(name for name, down in zip(GAMEPAD_BUTTONS, pressed, strict=False) if down)
    return Reading(lean_of(x, y), lean_of(look_x, look_y), buttons)


class MenuSteps:
    """A button counts when it goes down. A direction, from the arrows or the left stick, repeats while it is held."""

    def __init__(self) -> None:
        self._held: frozenset[str] = frozenset()
        self._repeat_at = 0.0

    def take(self, reading: Reading, now: float) -> list[str]:
        right, up, _ = reading.move
        tilt, way = max((up, "up"), (-up, "down"), (-right, "left"), (right, "right"))
        held = reading.buttons | {way} if tilt > MENU_TILT else reading.buttons
        steps, self._held = held - self._held, held
        if steps:
            self._repeat_at = now + FIRST_REPEAT_S
        elif now >= self._repeat_at:
            steps, self._repeat_at = held & DIRECTIONS, now + REPEAT_S
        return sorted(steps)
