"""Where the eye is. Every length is in the character's heights, so each view suits any avatar.

The camera is a sphere that holds the whole near plane. It starts inside the character's capsule, where nothing solid
is, and is swept back along the boom, so the near plane never enters a wall.

The crosshair is at the middle of the picture, and a room aims from the character's eyes. Those are one line, unless
the camera is lifted to see over the head. Then the two meet on the floor, or at CONVERGE if that is nearer.
"""

from math import asin, atan, atan2, cos, degrees, exp, pi, radians, remainder, sin, sqrt, tan
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from ..shared.content.place import Viewpoint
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
LIFT = 0.3  # Of the crosshair's line above the eyes, in third person where there is something to aim.
CONVERGE = 8.0
CEILING_GAP = 0.002  # In metres: the boom must start clear of what stopped the lift.
GLIDE_S = 0.9  # To a viewpoint, and back.
STEEPEST_DEGREES = 89.0


class CameraState(Struct, frozen=True, array_like=True):
    """All that the page decides of the camera."""

    mode: Mode
    yaw: float
    pitch: float
    zoom: float
    armed: bool  # The world has actions to aim.
    calm: bool  # Reduced motion.
    viewpoint: Viewpoint | None
    flying: bool


class Shot(Struct, frozen=True):
    """Where the camera is in one frame."""

    x: float
    y: float
    z: float
    yaw: float
    pitch: float
    fov_y: float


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
        self.armed = self.calm = False
        self.viewpoint: Viewpoint | None = None  # With one, the camera has left the player for it.
        self.flying = False  # The controls move the viewpoint, and not the player.
        self._zoom = 1.0
        self._shot: Shot | None = None  # Of the last frame.
        self._glide_start: Shot | None = None  # Where a glide began.
        self._glide_goal: Vec3 | None = None
        self._glided = 0.0
        self._eye_y = self._boom = float("inf")
        self.set_mode(Mode.THIRD_PERSON)

    @property
    def reach(self) -> float:
        """How far from the eyes it may be."""
        return RIGS[self.mode].boom * self._zoom + self.lift

    @property
    def state(self) -> CameraState:
        return CameraState(
            self.mode, self.yaw, self.pitch, self._zoom, self.armed, self.calm, self.viewpoint, self.flying
        )

    @state.setter
    def state(self, state: CameraState) -> None:
        self.mode, self.yaw, self.pitch, self._zoom = state.mode, state.yaw, state.pitch, state.zoom
        self.armed, self.calm, self.viewpoint, self.flying = state.armed, state.calm, state.viewpoint, state.flying

    @property
    def aiming(self) -> bool:
        """Whether the middle of the picture is what the player aims at."""
        return self.viewpoint is None and (self.mode is Mode.FIRST_PERSON or self.lift > 0)

    @property
    def aimed_pitch(self) -> float:
        """From the eyes to what is under the crosshair."""
        if not (lift := self.lift):
            return self.pitch
        rise = sin(self.pitch)
        far = min(CONVERGE, (EYE + lift) / -rise) if rise < 0 else CONVERGE
        return atan2(lift + far * rise, far * cos(self.pitch))

    @property
    def lift(self) -> float:
        return LIFT if self.armed and self.mode is Mode.THIRD_PERSON else 0.0

    def set_mode(self, mode: Mode) -> None:
        self.mode, self.pitch, self.viewpoint = mode, RIGS[mode].pitch, None

    def next_mode(self) -> None:
        modes = list(Mode)
        self.set_mode(modes[(modes.index(self.mode) + 1) % len(modes)])

    def aim(self, yaw: float, pitch: float) -> None:
        least, most = RIGS[self.mode].pitch_range
        self.yaw, self.pitch = yaw % (2 * pi), min(max(pitch, least), most)

    def aim_from_eyes(self, yaw: float, pitch: float) -> None:
        """Turns so that `aimed_pitch` is this."""
        lift = self.lift
        on_floor = atan2((EYE + lift) * sin(pitch), EYE * cos(pitch))
        self.aim(yaw, min(on_floor, pitch - asin(lift * cos(pitch) / CONVERGE)))

    def look(self, right_pixels: float, down_pixels: float) -> None:
        right, down = right_pixels * RADIANS_PER_PIXEL, down_pixels * RADIANS_PER_PIXEL
        if point := self.viewpoint:
            pitch = min(max(point.pitch - degrees(down), -STEEPEST_DEGREES), STEEPEST_DEGREES)
            self.viewpoint = replace(point, yaw=(point.yaw - degrees(right)) % 360, pitch=pitch)
        else:
            self.aim(self.yaw - right, self.pitch - down)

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
        if lift := self.lift * height:
            y += obstacles.clearance((x, y, z), (0.0, 1.0, 0.0), lift + CEILING_GAP, guard) - CEILING_GAP
        forward = (sin(self.yaw) * level, rise, cos(self.yaw) * level)
        boom = RIGS[self.mode].boom * self._zoom * height
        if boom:
            boom = obstacles.clearance((x, y, z), (-forward[0], -rise, -forward[2]), boom, guard)
        if boom > self._boom and not self.calm:
            boom += (self._boom - boom) * exp(-elapsed_s / BOOM_TAU_S)
        self._boom = boom
        shot = Shot(x - boom * forward[0], y - boom * rise, z - boom * forward[2], self.yaw, self.pitch, FOV_Y)
        if point := self.viewpoint:
            shot = Shot(*point.position, radians(point.yaw), radians(point.pitch), radians(point.fov))
        shot = self._shot = self._glide(shot, elapsed_s)
        # On a tall screen the angle is kept across rather than up, or there would be nothing to see beside the avatar.
        slope = tan(shot.fov_y / 2) / min(max(self.aspect, 0.6), 1.0)
        near = 0.95 * guard / sqrt(1 + slope * slope * (1 + self.aspect * self.aspect))
        level = cos(shot.pitch)
        forward = (sin(shot.yaw) * level, sin(shot.pitch), cos(shot.yaw) * level)
        hidden = not self.flying and (point is not None or boom < HIDE_WITHIN * height)
        return View((shot.x, shot.y, shot.z), forward, 2 * atan(slope), near, row if hidden else -1)

    def _glide(self, goal: Shot, elapsed_s: float) -> Shot:
        if (glide_goal := self.viewpoint.position if self.viewpoint else None) != self._glide_goal:
            self._glide_goal, self._glide_start, self._glided = glide_goal, self._shot, 0.0
        if (start := self._glide_start) is None:
            return goal
        self._glided = part = self._glided + elapsed_s / GLIDE_S
        if part >= 1 or self.calm or self.flying:
            self._glide_start = None
            return goal
        eased = part * part * (3 - 2 * part)
        start = replace(start, yaw=goal.yaw + remainder(start.yaw - goal.yaw, 2 * pi))
        return Shot(*(a + (b - a) * eased for a, b in zip(astuple(start), astuple(goal), strict=True)))
