"""Positions, directions and colours, as rules write them."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from ...content.space import MAX_COORDINATE, Tint
from ..errors import RulesError, suggest

Triple: TypeAlias = Sequence[float]

COLORS = {
    "white": "#ffffff", "black": "#000000", "grey": "#808080", "gray": "#808080", "red": "#e5483c",
    "orange": "#f48634", "gold": "#ffd65a", "yellow": "#ffe94a", "green": "#4ac266", "cyan": "#4ad6e0",
    "blue": "#3a86de", "purple": "#a662d6", "pink": "#ee74aa", "brown": "#805842",
}  # fmt: skip


class Vec3(tuple[float, float, float]):
    """Three numbers, in metres, with y up. A position remembers its `place`, also when something is added to it."""

    place: str

    def __new__(cls, x: float, y: float, z: float, place: str = "") -> "Vec3":
        vector = super().__new__(cls, (x, y, z))
        vector.place = place
        return vector

    def __getnewargs__(self) -> tuple[float, float, float]:
        return self[0], self[1], self[2]

    @property
    def x(self) -> float:
        return self[0]

    @property
    def y(self) -> float:
        return self[1]

    @property
    def z(self) -> float:
        return self[2]

    @property
    def length(self) -> float:
        return math.hypot(*self)

    @property
    def unit(self) -> "Vec3":
        """The same direction with a length of 1, or nothing if it has none."""
        return Vec3(*self) / (self.length or 1.0)

    def __add__(self, other: Triple) -> "Vec3":  # type: ignore[override]
        x, y, z = other
        return Vec3(self[0] + x, self[1] + y, self[2] + z, self.place or getattr(other, "place", ""))

    def __sub__(self, other: Triple) -> "Vec3":
        x, y, z = other
        return Vec3(self[0] - x, self[1] - y, self[2] - z, "" if getattr(other, "place", "") else self.place)

    def __rsub__(self, other: Triple) -> "Vec3":
        return -self + other

    def __mul__(self, factor: float) -> "Vec3":  # type: ignore[override]
        return Vec3(self[0] * factor, self[1] * factor, self[2] * factor, self.place)

    def __truediv__(self, divisor: float) -> "Vec3":
        return self * (1 / divisor)

    def __neg__(self) -> "Vec3":
        return Vec3(-self[0], -self[1], -self[2])

    __radd__, __rmul__ = __add__, __mul__  # type: ignore[assignment]

    def __repr__(self) -> str:
        return "Vec3({:g}, {:g}, {:g})".format(*self)


def triple(given: Triple) -> tuple[float, float, float]:
    try:
        x, y, z = map(float, given)
    except (TypeError, ValueError):
        raise RulesError(f"{given!r} is not three numbers, such as (0, 1.5, -2)") from None
    if not (abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE and abs(z) <= MAX_COORDINATE):
        raise RulesError(f"{given!r} must be within {MAX_COORDINATE:,.0f} of zero")
    return x, y, z


def direction_of(yaw: float, pitch: float = 0.0) -> Vec3:
    """The angles are in turns."""
    yaw, pitch = yaw * math.tau, pitch * math.tau
    return Vec3(math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch))


def tint_of(color: str) -> Tint:
    try:
        red, green, blue = bytes.fromhex(COLORS.get(color, color).removeprefix("#"))
    except (AttributeError, TypeError, ValueError):
        raise RulesError(f'{color!r} is no "#rrggbb" or name of a colour. {suggest(str(color), COLORS)}') from None
    return red, green, blue, 255


def color_of(tint: Sequence[int]) -> str:
    return "#" + bytes(tint[:3]).hex()
