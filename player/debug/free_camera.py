"""The free camera: a viewpoint that the player's own controls fly. The room hears only that the player stands still."""

from math import cos, degrees, radians, sin
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...shared.commands import Result
from ...shared.content.place import Viewpoint
from ...shared.content.space import MAX_COORDINATE
from ...shared.movement.body import INTERACT, JUMP, RUN
from ...shared.records import Vec3
from ..camera import EYE, FOV_Y, Camera

if TYPE_CHECKING:
    from ..input import Input
    from .channel import Fly

SPEED = 15.0  # Metres a second.
HURRY = 6.0  # Times that, with the key for running.
LONGEST_FRAME_S = 0.25  # A tab that was hidden does not leap.


class FreeCamera:
    def __init__(self, camera: Camera, controls: "Input") -> None:
        self._camera, self._state = camera, controls.state
        self._speed, self._framed_at = SPEED, 0.0
        controls.each_frame.append(self._frame)

    def take_off(self, order: "Fly", feet: Vec3, height: float) -> Result:
        """Starts where the camera is, except for any coordinate that the order gives."""
        camera = self._camera
        point = camera.viewpoint
        if point is None:
            eyes = feet[0], feet[1] + EYE * height, feet[2]
            point = Viewpoint("", eyes, degrees(camera.yaw), degrees(camera.pitch), degrees(FOV_Y))
            point = moved(point, 0.0, 0.0, -camera.reach * height)
        x, y, z = (at if to is None else to for at, to in zip(point.position, (order.x, order.y, order.z), strict=True))
        camera.viewpoint, camera.flying = replace(point, position=(x, y, z)), True
        self._speed = order.speed or self._speed
        return {"flying": True, "eye": (x, y, z), "speed": self._speed}

    def _frame(self, now: float) -> None:
        elapsed_s, self._framed_at = min(now - self._framed_at, LONGEST_FRAME_S), now
        if self._camera.flying and (point := self._camera.viewpoint):
            right, forward, buttons = self._state.held
            up = bool(buttons & JUMP) - bool(buttons & INTERACT)
            metres = elapsed_s * self._speed * (HURRY if buttons & RUN else 1.0)
            self._camera.viewpoint = moved(point, metres * right, metres * up, metres * forward)


def moved(point: Viewpoint, right: float, up: float, forward: float) -> Viewpoint:
    """Forward is where it looks, and up is the world's."""
    yaw, pitch, (x, y, z) = radians(point.yaw), radians(point.pitch), point.position
    ahead = forward * cos(pitch)
    to = x + ahead * sin(yaw) - right * cos(yaw), y + up + forward * sin(pitch), z + ahead * cos(yaw) + right * sin(yaw)
    x, y, z = (min(max(each, -MAX_COORDINATE), MAX_COORDINATE) for each in to)
    return replace(point, position=(x, y, z))
