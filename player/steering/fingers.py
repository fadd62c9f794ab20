"""Gives each finger one job, from where it lands until it lifts: the stick, a button, or looking and pinching."""

from collections.abc import Callable
from dataclasses import dataclass
from math import dist, log
from typing import TypeAlias

from ..input_state import Lean
from .sticks import lean_of

STICK_RADIUS = 52.0  # In CSS pixels, as is every length here.
LEASH = 1.4 * STICK_RADIUS  # The stick is dragged after a thumb that goes further, so that turning back stays short.
STICK_SHARE = 0.4  # Of the screen's width, from the left,
STICK_HEIGHT = 300.0  # and from the bottom this or half of the screen, whichever is more.
LOOK_GAIN = 2.0  # Over a mouse's pixels: a thumb has less room.
ZOOM_GAIN = 900.0
LEAST_SPREAD = 20.0  # Fingers that are closer count as this far apart, so that a pinch cannot leap.

Spot: TypeAlias = tuple[float, float]


@dataclass(slots=True)
class Finger:
    at: Spot
    button: str = ""
    base: Spot | None = None  # The middle of the stick, if that is what it holds.


class Fingers:
    """`look` and `zoom` get pixels, as a mouse and its wheel would give them."""

    def __init__(self, look: Callable[[float, float], None], zoom: Callable[[float], None]) -> None:
        self._look, self._zoom = look, zoom
        self._fingers: dict[int, Finger] = {}

    @property
    def buttons(self) -> set[str]:
        return {finger.button for finger in self._fingers.values() if finger.button}

    @property
    def stick(self) -> tuple[Spot, Spot] | None:
        """Its middle, and its knob's offset from there."""
        for finger in self._fingers.values():
            if base := finger.base:
                within = STICK_RADIUS / max(dist(finger.at, base), STICK_RADIUS)
                return base, (within * (finger.at[0] - base[0]), within * (finger.at[1] - base[1]))
        return None

    @property
    def lean(self) -> Lean:
        x, y = stick[1] if (stick := self.stick) else (0.0, 0.0)
        return lean_of(x / STICK_RADIUS, y / STICK_RADIUS, runs_at_rim=True)

    def land(self, number: int, at: Spot, screen: Spot | None, button: str = "") -> None:
        """With no `screen`, which is its width and height, there is no stick."""
        finger = Finger(at, button)
        if screen and not (button or self.stick):
            width, height = screen
            if at[0] < STICK_SHARE * width and height - at[1] < max(STICK_HEIGHT, height / 2):
                finger.base = at
        self._fingers[number] = finger

    def move(self, number: int, to: Spot) -> None:
        if (finger := self._fingers.get(number)) is None:
            return
        was, finger.at = finger.at, to
        free = [other for other in self._fingers.values() if not (other.base or other.button or other is finger)]
        if base := finger.base:
            slack = LEASH / max(dist(to, base), LEASH)
            finger.base = (to[0] + slack * (base[0] - to[0]), to[1] + slack * (base[1] - to[1]))
        elif not free:  # A thumb on a button also aims.
            self._look(LOOK_GAIN * (to[0] - was[0]), LOOK_GAIN * (to[1] - was[1]))
        elif not finger.button:
            before, after = (max(dist(spot, free[0].at), LEAST_SPREAD) for spot in (was, to))
            self._zoom(ZOOM_GAIN * log(before / after))

    def lift(self, number: int) -> None:
        self._fingers.pop(number, None)

    def lift_all(self) -> None:
        self._fingers.clear()
