"""Where the eye is. Every length is in the character's heights, so each view suits any avatar.

The camera is a sphere that holds the whole near plane. It starts inside the character's capsule, where nothing solid
is, and is swept back along the boom, so the near plane never enters a wall.
"""

from math import atan, cos, exp, pi, radians, sin, sqrt, tan
from typing import NamedTuple, TypeAlias

from ..shared.records import Vec3
from ..shared.settings import View as Mode
from .obstacles import Obstacles
from .render import View

FOV_Y = radians(60)
RADIANS_PER_PIXEL = 0.0028
EYE = 0.86
EYE_RANGE = (0.62, 0.9)  # The eye trails the feet up and down, which smooths stairs, but it stays in the capsule.
EYE_TAU_S = 0.07
GUARD = 0.085  # The sphere's radius.
BOOM_TAU_S = 0.25  # For letting the boom out. It comes in at once.
HIDE_WITHIN = 0.35  # A camera this close would be looking through the avatar's head.
ZOOM_RANGE = (0.5, 1.6)
ZOOM_PER_PIXEL = 0.001

Stance: TypeAlias = tuple[Mode, float, float, float]  # All that the player chooses: the view, yaw, pitch and zoom.


class Rig(NamedTuple):
    boom: float
    pitch: float  # At first, in radians; up is positive.
    pitch_range: tuple[float, float]


RIGS = {
    Mode.THIRD_PERSON: Rig(2.5, radians(-14), (radians(-80), radians(60))),
    Mode.FIRST_PERSON: Rig(0.0, 0.0, (radians(-88), radians(88))),
    Mode.OVERHEAD: Rig(6.5, radians(-62), (radians(-88), radians(-40))),
}


class Camera:
    def __init__(self) -> None:
        self.yaw = 0.0  # Radians about +y from +z.
        self.aspect = 1.0
        self._zoom = 1.0
        self._eye_y = self._boom = float("inf")
        self.set_mode(Mode.THIRD_PERSON)

    @property
    def reach(self) -> float:
        return RIGS[self.mode].boom * self._zoom

    @property
    def stance(self) -> Stance:
        return self.mode, self.yaw, self.pitch, self._zoom

    @stance.setter
    def stance(self, stance: Stance) -> None:
        self.mode, self.yaw, self.pitch, self._zoom = stance

    def set_mode(self, mode: Mode) -> None:
        self.mode, self.pitch = mode, RIGS[mode].pitch

    def aim(self, yaw: float, pitch: float) -> None:
        least, most = RIGS[self.mode].pitch_range
        self.yaw, self.pitch = yaw % (2 * pi), min(max(pitch, least), most)

    def look(self, right_pixels: float, down_pixels: float) -> None:
        self.aim(self.yaw - right_pixels * RADIANS_PER_PIXEL, self.pitch - down_pixels * RADIANS_PER_PIXEL)

    def zoom(self, pixels: float) -> None:
        self._zoom = min(max(self._zoom + pixels * ZOOM_PER_PIXEL, ZOOM_RANGE[0]), ZOOM_RANGE[1])

    def view(self, feet: Vec3, height: float, row: int, obstacles: Obstacles, elapsed_s: float) -> View:
        x, y, z = feet
        rest = y + EYE * height
        eye_y = (
            rest + (self._eye_y - rest) * exp(-elapsed_s / EYE_TAU_S)
            if 1e-4 < abs(self._eye_y - rest) < height
            else rest
        )
        self._eye_y = y = min(max(eye_y, y + EYE_RANGE[0] * height), y + EYE_RANGE[1] * height)
        level, rise, guard = cos(self.pitch), sin(self.pitch), GUARD * height
        forward = (sin(self.yaw) * level, rise, cos(self.yaw) * level)
        boom = self.reach * height
        if boom:
            boom = obstacles.clearance((x, y, z), (-forward[0], -rise, -forward[2]), boom, guard)
        if boom > self._boom:
            boom += (self._boom - boom) * exp(-elapsed_s / BOOM_TAU_S)
        self._boom = boom
        # On a tall screen the angle is kept across rather than up, or there would be nothing to see beside the avatar.
        slope = tan(FOV_Y / 2) / min(max(self.aspect, 0.6), 1.0)
        near = 0.95 * guard / sqrt(1 + slope * slope * (1 + self.aspect * self.aspect))
        eye = (x - boom * forward[0], y - boom * rise, z - boom * forward[2])
        return View(eye, forward, 2 * atan(slope), near, row if boom < HIDE_WITHIN * height else -1)
