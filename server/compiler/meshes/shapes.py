"""Low-poly modelling in code: coloured triangles that can be placed, painted and added together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ....shared.content.material import Material
from ....shared.records import Array
from ..textures.color import parse_hex
from .affine import apply, mirrors, placement, unit
from .geometry import area_vectors, distinct_rows
from .surface import Surface, make_surface

MATTE = Material(roughness=0.9)
CREASE_COSINE = 0.8  # Faces that meet at a sharper angle keep their edge when a shape is shaded smooth.


@dataclass(frozen=True, slots=True)
class Shape:
    corners: Array  # f8[triangles, 3, 3], counter-clockwise from outside
    colors: Array  # f8[triangles, 3, 4]: of each corner, sRGB and alpha from 0 to 255

    @staticmethod
    def of(corners: ArrayLike) -> "Shape":
        """White triangles, without those that have no area."""
        triangles = np.asarray(corners, np.float64).reshape(-1, 3, 3)
        triangles = triangles[np.linalg.norm(area_vectors(triangles), axis=1) > 1e-12]
        return Shape(triangles, np.full((len(triangles), 3, 4), 255.0))

    def __add__(self, other: "Shape") -> "Shape":
        return combine([self, other])

    def at(
        self, x: float = 0, y: float = 0, z: float = 0, turn: ArrayLike = (0, 0, 0), scale: ArrayLike = 1.0
    ) -> "Shape":
        matrix = placement((x, y, z), turn, scale)
        corners = apply(matrix, self.corners)
        return Shape(corners[:, ::-1], self.colors[:, ::-1]) if mirrors(matrix) else Shape(corners, self.colors)

    def paint(self, color: str, where: Array | None = None) -> "Shape":
        """All of it in `#rrggbb` or `#rrggbbaa`, or only the triangles that `where` marks."""
        colors = self.colors.copy()
        colors[slice(None) if where is None else where] = _rgba(color)
        return Shape(self.corners, colors)

    def fade(self, colors: Sequence[str], low: float | None = None, high: float | None = None) -> "Shape":
        """Painted with `colors` in turn from the height `low` to `high`, which are by default its own."""
        heights = self.corners[..., 1]
        low, high = heights.min() if low is None else low, heights.max() if high is None else high
        return Shape(self.corners, gradient(colors, (heights - low) / (high - low)))

    def only(self, where: Array) -> "Shape":
        return Shape(self.corners[where], self.colors[where])

    def paired(self) -> "Shape":
        """The shape with its mirror image across x = 0."""
        return self + self.at(scale=(-1, 1, 1))

    def geometry(self, material: Material = MATTE, smooth: bool = False, uvs: Array | None = None) -> Surface:
        positions = self.corners.reshape(-1, 3)
        colors = self.colors.reshape(-1, 4).round().astype(np.uint8)
        normals = _smooth_normals(self.corners) if smooth else None
        triangles = np.arange(len(positions)).reshape(-1, 3)
        return make_surface(positions, triangles, material, normals, uvs, None if colors.min() == 255 else colors)


def combine(shapes: Iterable[Shape]) -> Shape:
    every = list(shapes)
    return Shape(np.concatenate([s.corners for s in every]), np.concatenate([s.colors for s in every]))


def gradient(colors: Sequence[str], fractions: Array) -> Array:
    """The colour at each fraction of the way through `colors`."""
    stops = np.array([_rgba(color) for color in colors])
    return np.stack([np.interp(fractions, np.linspace(0, 1, len(stops)), channel) for channel in stops.T], axis=-1)


def loft(rings: Array) -> Shape:
    """The skin over `[rings, points, 3]`. Seen from the last ring, each runs counter-clockwise."""
    ahead = np.roll(rings, -1, axis=1)
    return Shape.of(np.stack([rings[:-1], ahead[:-1], ahead[1:], rings[:-1], ahead[1:], rings[1:]], axis=2))


def lathe(profile: Sequence[tuple[float, float]], sides: int) -> Shape:
    """A closed solid from (radius, height) pairs, bottom first, spun about y. A face looks towards +z."""
    radii, heights = np.array([(0, profile[0][1]), *profile, (0, profile[-1][1])]).T[:, :, None]
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return loft(np.stack(np.broadcast_arrays(radii * np.sin(angles), heights, radii * np.cos(angles)), axis=-1))


def ball(radius: float, sides: int, bands: int) -> Shape:
    """A sphere about the origin."""
    angles = np.linspace(0, np.pi, bands + 1)
    return lathe(list(zip(radius * np.sin(angles).round(15), -radius * np.cos(angles), strict=True)), sides)


def prism(outline: Sequence[tuple[float, float]], depth: float) -> Shape:
    """A counter-clockwise (x, y) outline, thickened about z = 0. Its first point must see all the others."""
    rings = np.array([[(x, y, z) for x, y in outline] for z in (-depth / 2, depth / 2)], np.float64)
    hubs = np.broadcast_to(rings[:, :1], rings.shape)
    return loft(np.stack([hubs[0], rings[0], rings[1], hubs[1]]))


def box(width: float, height: float, depth: float) -> Shape:
    """A box that stands on the origin."""
    return prism([(-width / 2, 0), (width / 2, 0), (width / 2, height), (-width / 2, height)], depth)


def panel(width: float, height: float) -> Shape:
    """A rectangle that stands on the origin, and is seen only from +z."""
    a, b, c, d = (-width / 2, 0, 0), (width / 2, 0, 0), (width / 2, height, 0), (-width / 2, height, 0)
    return Shape.of([a, b, c, a, c, d])


def rod(start: ArrayLike, end: ArrayLike, radius: float) -> Shape:
    """A three-sided bar with open ends."""
    ends = np.array([start, end], np.float64)
    along = unit(ends[1] - ends[0])
    across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin()]))
    angles = np.arange(3)[:, None] * 2 * np.pi / 3
    return loft(ends[:, None] + radius * (np.cos(angles) * across + np.sin(angles) * np.cross(along, across)))


def stairs(steps: int) -> Shape:
    """Equal steps that fill a unit cube standing on the origin, and rise towards +z."""
    outline = [(0.5, 0.0), (0.5, 1.0)]
    for step in reversed(range(steps)):
        outline += [(step / steps - 0.5, (step + 1) / steps), (step / steps - 0.5, step / steps)]
    return prism(outline, 1).at(turn=(0, -90, 0))


def _rgba(color: str) -> Array:
    return parse_hex(color.ljust(len("#rrggbbaa"), "f"))


def _smooth_normals(corners: Array) -> Array:
    faces = np.repeat(unit(area_vectors(corners)), 3, axis=0)
    points = distinct_rows(corners.reshape(-1, 3).round(9))[1]
    ahead, behind = unit(np.roll(corners, -1, axis=1) - corners), unit(np.roll(corners, 1, axis=1) - corners)
    angles = np.arccos(np.clip((ahead * behind).sum(axis=-1), -1, 1)).ravel()
    # Each corner is paired with every corner that is at the same point.
    sizes = np.bincount(points)
    own = np.repeat(np.arange(len(points)), sizes[points])
    turn = np.arange(len(own)) - np.searchsorted(own, own)
    other = np.argsort(points, kind="stable")[(np.cumsum(sizes) - sizes)[points[own]] + turn]
    weights = angles[other] * ((faces[own] * faces[other]).sum(axis=1) > CREASE_COSINE)
    normals = np.zeros_like(faces)
    np.add.at(normals, own, faces[other] * weights[:, None])
    return normals
