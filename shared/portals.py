"""Where a character is in relation to a portal. None of this is predicted, so its bits may differ between runtimes."""

from math import cos, hypot, radians, sin

from .content.place import PORTAL_THICKNESS, Portal
from .records import Vec3
from .settings import Movement

TOUCH = 0.02  # In heights, from the capsule to the face. So little that nobody touches a portal through a wall.


def seen_from(portal: Portal, position: Vec3) -> Vec3:
    """Returns how far `position` is along the portal, above its base, and out from its front."""
    x, y, z = (mine - base for mine, base in zip(position, portal.base.position, strict=True))
    sine, cosine = sin(radians(portal.base.yaw)), cos(radians(portal.base.yaw))
    return x * cosine - z * sine, y, x * sine + z * cosine


def distance_to(portal: Portal, position: Vec3) -> float:
    (along, up, out), (width, height) = seen_from(portal, position), portal.size
    return hypot(max(abs(along) - width / 2, 0), max(-up, up - height, 0), out)


def touches(portal: Portal, feet: Vec3, movement: Movement, slack: float = 0.0) -> bool:
    """Whether a character's middle is before either face, and against it. `slack` is in heights."""
    (along, up, out), (width, height) = seen_from(portal, feet), portal.size
    more = slack * movement.height
    return (
        abs(out) <= PORTAL_THICKNESS / 2 + movement.radius + TOUCH * movement.height + more
        and abs(along) <= width / 2 + more
        and -more <= up + movement.height / 2 <= height + more
    )


def turn_through(portal: Portal, position: Vec3) -> float:
    """In turns: what going in from the side of `position` adds to a direction."""
    inward = portal.base.yaw + (180 if seen_from(portal, position)[2] >= 0 else 0)
    return (portal.exit.yaw - inward) / 360 % 1
