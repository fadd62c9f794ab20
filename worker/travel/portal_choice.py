"""Which portal should be the window, and which one the player is heading for. Lengths are in the player's heights."""

from collections.abc import Container, Sequence
from math import cos, hypot, radians, sin, tau

from ...shared.content.place import Portal
from ...shared.portals import distance_to, seen_from
from ...shared.records import Vec3

WINDOW_REACH = 40.0
BEHIND = 3.0  # A portal that is behind the player's aim counts as this much further,
HYSTERESIS = 0.7  # and one to a place that is loaded as this much nearer.
PRELOAD_REACH = 4.0  # At a standstill. To that comes as far as the player gets in
PRELOAD_S = 1.0
LEAST_HEADING = 0.8  # The cosine of the angle between the player's course and the way to the portal.
LEAST_SPEED = 0.2


def best_window(
    portals: Sequence[Portal], locked: Container[int], feet: Vec3, aim: float, height: float, loaded: str | None
) -> int | None:
    """`aim` is in turns. A locked one shows nothing, so it is made ready only if there is no other."""
    choices = []
    for index, portal in enumerate(portals):
        distance = distance_to(portal, feet) * (HYSTERESIS if portal.to == loaded else 1)
        if distance < WINDOW_REACH * height:
            ahead = _heading(portal, feet, sin(tau * aim), cos(tau * aim)) > 0
            choices.append((index in locked, distance * (1 if ahead else BEHIND), index))
    return min(choices)[-1] if choices else None


def approached(portals: Sequence[Portal], feet: Vec3, velocity: Vec3, height: float, last: int | None) -> int | None:
    """Standing still keeps the `last` one."""
    speed = hypot(velocity[0], velocity[2])
    if speed < LEAST_SPEED * height:
        return last
    choices = [
        (distance, index)
        for index, portal in enumerate(portals)
        if (distance := distance_to(portal, feet)) < PRELOAD_REACH * height + PRELOAD_S * speed
        and _heading(portal, feet, velocity[0] / speed, velocity[2] / speed) > LEAST_HEADING
    ]
    return min(choices)[1] if choices else None


def _heading(portal: Portal, feet: Vec3, along_x: float, along_z: float) -> float:
    """Towards its nearest point, since the middle of a wide one may lie far aside."""
    reach, yaw = portal.size[0] / 2, radians(portal.base.yaw)
    aside = max(-reach, min(reach, seen_from(portal, feet)[0]))
    x = portal.base.position[0] + aside * cos(yaw) - feet[0]
    z = portal.base.position[2] - aside * sin(yaw) - feet[2]
    return (x * along_x + z * along_z) / (hypot(x, z) or 1.0)
