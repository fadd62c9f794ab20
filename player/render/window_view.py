"""What the camera sees through a window: where its eye is on the other stage, and how much of the picture that fills.

That eye keeps the camera's field of view, so a pixel of its picture is the same pixel of the screen.
"""

import math
from typing import NamedTuple

from ...shared.content.place import Spawn
from ...shared.presentation.messages import Doorway
from ...shared.records import Vec3
from .views import Basis, Matrix, View, basis_along, perspective

SILL = 0.02  # Metres beyond the exit at which drawing starts, so that a doorway that stands in the exit is left out.
LEAST_SHARE = 0.012  # Of the picture's height. A smaller window is a veil, and one twice as large is wholly open.
BORDER_PIXELS = 2
MIN_AHEAD = 1e-6

Bounds = tuple[float, float, float, float]  # Left, bottom, right and top, from -1 to 1.


class WindowView(NamedTuple):
    eye: Vec3
    clip: Matrix  # Its near plane is the exit's.
    exit: tuple[float, float, float, float]  # The way that it faces, and how far the eye is behind it.
    threshold: Vec3  # The point of the exit that is nearest to the eye.
    distance: float  # To that.
    bounds: Bounds
    clarity: float  # From 0, where it is too small to be worth drawing, to 1.


def _turned(vector: Vec3, sin: float, cos: float) -> Vec3:
    x, y, z = vector
    return x * cos + z * sin, y, z * cos - x * sin


def _turned_basis(basis: Basis, degrees: float) -> Basis:
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    right, up, forward = basis
    return _turned(right, sin, cos), _turned(up, sin, cos), _turned(forward, sin, cos)


def _bounds(clip: Matrix, corners: list[Vec3], border_x: float, border_y: float) -> Bounds | None:
    """Of the part of a polygon that is ahead of the eye, or None if none of it is in the picture."""
    xx, xy, xz, _, yx, yy, yz, *_, wx, wy, wz, _ = clip
    points = [(xx * x + xy * y + xz * z, yx * x + yy * y + yz * z, wx * x + wy * y + wz * z) for x, y, z in corners]
    across, up = [], []
    last_x, last_y, last_w = points[-1]
    for x, y, w in points:
        if w > MIN_AHEAD:
            across.append(x / w)
            up.append(y / w)
        if (w > MIN_AHEAD) != (last_w > MIN_AHEAD):
            share = (MIN_AHEAD - w) / (last_w - w)
            across.append((x + (last_x - x) * share) / MIN_AHEAD)
            up.append((y + (last_y - y) * share) / MIN_AHEAD)
        last_x, last_y, last_w = x, y, w
    if not across:
        return None
    left, right = max(min(across) - border_x, -1.0), min(max(across) + border_x, 1.0)
    bottom, top = max(min(up) - border_y, -1.0), min(max(up) + border_y, 1.0)
    return (left, bottom, right, top) if left < right and bottom < top else None


def _is_outside(axis: Vec3, steepest: float, centre: Vec3, radius: float) -> bool:
    """Whether a sphere surely misses the cone that has its tip at the origin and this slope about its axis."""
    (i, j, k), (x, y, z) = axis, centre
    along = (i * x + j * y + k * z) / math.hypot(i, j, k)
    aside = math.sqrt(max(x * x + y * y + z * z - along * along, 0.0))
    return aside - steepest * along > radius * math.hypot(1, steepest)


def _cut_at(clip: Matrix, facing: Vec3, behind: float, steepest: float) -> Matrix:
    """Moves the near plane to the exit's. Depth is 1 there, and stays above 0 within `steepest` of the view's axis."""
    fall = 1 / math.hypot(1, steepest)
    depth = [ahead - fall * out for ahead, out in zip(clip[12:15], facing, strict=True)]
    return (*clip[:8], *depth, fall * behind, *clip[12:])


def view_through(doorway: Doorway, exit: Spawn, view: View, width: int, height: int) -> WindowView | None:
    """None if the doorway is out of the picture, or too small in it."""
    base, (wide, tall), slope, aspect = doorway.base, doorway.size, math.tan(view.fov_y / 2), width / height
    (eye_x, eye_y, eye_z), (base_x, base_y, base_z) = view.eye, base.position
    steepest = slope * math.hypot(1, aspect)
    to_middle = base_x - eye_x, base_y + tall / 2 - eye_y, base_z - eye_z
    if _is_outside(view.forward, steepest, to_middle, math.hypot(wide, tall) / 2):
        return None
    yaw = math.radians(base.yaw)
    x, y, z = _turned((eye_x - base_x, eye_y - base_y, eye_z - base_z), -math.sin(yaw), math.cos(yaw))
    turn = exit.yaw - base.yaw
    if z > 0:  # From here on the eye is behind a doorway that faces +z, as it will be behind the exit.
        x, z, turn = -x, -z, turn + 180
    nearest = min(max(x, -wide / 2), wide / 2), min(max(y, 0.0), tall), 0.0
    distance = math.dist((x, y, z), nearest)
    clarity = max(wide, tall) / max(2 * slope * distance * LEAST_SHARE, MIN_AHEAD) - 1
    if clarity <= 0:
        return None

    sin, cos = math.sin(math.radians(exit.yaw)), math.cos(math.radians(exit.yaw))
    clip = perspective(_turned_basis(basis_along(view.forward), turn), view.fov_y, aspect, view.near)
    outline = (-wide / 2, 0.0), (wide / 2, 0.0), (wide / 2, tall), (-wide / 2, tall)
    corners = [_turned((across - x, up - y, -z), sin, cos) for across, up in outline]
    if (bounds := _bounds(clip, corners, 2 * BORDER_PIXELS / width, 2 * BORDER_PIXELS / height)) is None:
        return None
    at_x, at_y, at_z = exit.position
    offsets = _turned((x, y, z), sin, cos), _turned(nearest, sin, cos)
    eye, threshold = ((at_x + i, at_y + j, at_z + k) for i, j, k in offsets)
    facing, behind = (sin, 0.0, cos), max(SILL - z, view.near)  # Any nearer, and depth would lose its precision.
    clip = _cut_at(clip, facing, behind, steepest)
    return WindowView(eye, clip, (*facing, behind), threshold, distance, bounds, min(clarity, 1.0))


def scissor_of(bounds: Bounds, width: int, height: int) -> tuple[int, int, int, int]:
    """The left, top, width and height of the pixels that `bounds` touch."""
    left, bottom, right, top = bounds
    x, y = int((1 + left) / 2 * width), int((1 - top) / 2 * height)
    return x, y, math.ceil((1 + right) / 2 * width) - x, math.ceil((1 - bottom) / 2 * height) - y
