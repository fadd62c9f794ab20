"""The camera and the sun's cascades as clip matrices over camera-relative positions.

The eye is subtracted in float64 here and in integers on the GPU, so nothing shakes far from the origin. This runs on
every frame, and is scalar because numpy's fixed cost would exceed the arithmetic.
"""

import math
from typing import TypeAlias

from msgspec import Struct

from ...shared.records import Vec3
from .quality import Quality

Basis: TypeAlias = tuple[Vec3, Vec3, Vec3]  # Right, up, forward.
Matrix: TypeAlias = tuple[float, ...]  # Four rows of four.
# A square of the sun's view, where `clip = scale * (position along the sun's right and up) + offset`.
Cascade: TypeAlias = tuple[float, float, float, float]  # Offset x and y, scale, and a texel's side in metres.

CASCADE_RATIO = 3.2  # How much wider each cascade is than the one before.
CASCADE_LEAD = 0.7  # How far ahead of the eye a cascade's centre lies, in radii.
SHADOW_REACH = 1000.0  # Metres along the light, either way from the eye, within which things cast shadows.
DEPTH_PER_METRE = 0.5 / SHADOW_REACH
KEPT_DRIFT = 0.15  # How far kept cascades may lag behind the view, in radii of the finest.


class View(Struct, frozen=True):
    eye: Vec3
    forward: Vec3  # Any length but zero.
    fov_y: float  # Radians.
    near: float
    hidden_row: int = -1  # An entity that is not seen but still casts its shadow.


def basis_along(direction: Vec3) -> Basis:
    """Unit axes that look along `direction` without roll."""
    x, y, z = direction
    length = math.hypot(x, y, z)
    x, y, z = x / length, y / length, z / length
    level = math.hypot(x, z)
    right_x, right_z = (-z / level, x / level) if level else (1.0, 0.0)
    return (right_x, 0.0, right_z), (-right_z * y, level, right_x * y), (x, y, z)


def perspective(basis: Basis, fov_y: float, aspect: float, near: float) -> Matrix:
    """Depth is 1 at `near` and 0 at infinity, which spreads float32 evenly and needs no far plane."""
    (rx, ry, rz), (ux, uy, uz), (fx, fy, fz) = basis
    tall = 1.0 / math.tan(fov_y / 2)
    wide = tall / aspect
    return (
        rx * wide, ry * wide, rz * wide, 0.0,
        ux * tall, uy * tall, uz * tall, 0.0,
        0.0, 0.0, 0.0, near,
        fx, fy, fz, 0.0,
    )  # fmt: skip


class Cascades:
    """The squares of the sun's view that shadows are drawn in, finest first.

    Each keeps its size and moves by whole texels, so the edges of shadows never crawl.
    """

    def __init__(self, quality: Quality) -> None:
        widest = quality.shadow_distance / (1 + CASCADE_LEAD)
        radii = [widest / CASCADE_RATIO**step for step in reversed(range(quality.cascades))]
        self._sizes = [(radius, 2 * radius / quality.shadow_size) for radius in radii]  # Each one's radius and texel.

    def fit(self, sun: Basis, eye: Vec3, start: Vec3, forward: Vec3) -> tuple[list[Cascade], float]:
        """Returns those that reach `forward` from `start`, as seen from `eye`, and its depth in them."""
        (rx, ry, rz), (ux, uy, uz), _ = sun
        x, y, z = eye
        eye_x, eye_y = rx * x + ry * y + rz * z, ux * x + uy * y + uz * z
        x, y, z = start
        start_x, start_y = rx * x + ry * y + rz * z, ux * x + uy * y + uz * z
        x, y, z = forward
        lead_x, lead_y = CASCADE_LEAD * (rx * x + ry * y + rz * z), CASCADE_LEAD * (ux * x + uy * y + uz * z)
        cascades = []
        for radius, texel in self._sizes:
            centre_x = (start_x + lead_x * radius) // texel * texel
            centre_y = (start_y + lead_y * radius) // texel * texel
            cascades.append(((eye_x - centre_x) / radius, (eye_y - centre_y) / radius, 1 / radius, texel))
        return cascades, 0.5


class KeptCascades(Cascades):
    """Cascades that stay where they are in the world until the view has moved on, so their shadows can be kept."""

    def __init__(self, quality: Quality) -> None:
        super().__init__(quality)
        self.stale = True  # Whether their shadows must be drawn again. They are then fitted anew.
        self._cascades: list[Cascade] = []
        self._eye = self._centre = (0.0, 0.0, 0.0)
        self._closer = 0.0  # Detail is chosen from the eye, so they are drawn again once it is this near their start.

    def fit(self, sun: Basis, eye: Vec3, start: Vec3, forward: Vec3) -> tuple[list[Cascade], float]:
        radius, _ = self._sizes[0]
        (x, y, z), (i, j, k), lead = start, forward, CASCADE_LEAD * radius
        centre, away = (x + lead * i, y + lead * j, z + lead * k), math.dist(eye, start)
        if self.stale or away < self._closer or math.dist(centre, self._centre) > KEPT_DRIFT * radius:
            self.stale, self._eye, self._centre, self._closer = True, eye, centre, away / 2 - 1
            self._cascades, _ = super().fit(sun, eye, start, forward)
        x, y, z = eye[0] - self._eye[0], eye[1] - self._eye[1], eye[2] - self._eye[2]
        right, up, along = [i * x + j * y + k * z for i, j, k in sun]
        moved = [(x + right * scale, y + up * scale, scale, texel) for x, y, scale, texel in self._cascades]
        return moved, 0.5 + along * DEPTH_PER_METRE


def orthographic(sun: Basis, cascade: Cascade, eye_depth: float) -> Matrix:
    """Depth grows along the light."""
    (rx, ry, rz), (ux, uy, uz), (fx, fy, fz) = sun
    offset_x, offset_y, scale, _ = cascade
    deep = DEPTH_PER_METRE
    return (
        rx * scale, ry * scale, rz * scale, offset_x,
        ux * scale, uy * scale, uz * scale, offset_y,
        fx * deep, fy * deep, fz * deep, eye_depth,
        0.0, 0.0, 0.0, 1.0,
    )  # fmt: skip
