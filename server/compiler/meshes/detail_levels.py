"""A surface's detail levels, as quantized meshes.

Every level keeps the surface's open borders and UV seams and uses its very vertices, so neighbours meet whichever
levels they are drawn at. A level's error is measured and not just estimated: every vertex of the full surface is within
that distance of the level, and the middle of each of the level's triangles is within it of the full surface.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ....shared.content.material import Alpha
from ....shared.content.mesh import Mesh, Quantized
from ....shared.records import Array
from .geometry import bounds_of, distinct_rows, drop_unused, with_area
from .proximity import Tree
from .surface import Surface

MIN_DETAILED_TRIANGLES = 200
COARSEST_FRACTION = 1 / 24  # Of the surface's longest side.
LEVELS = 3  # Beside full detail.
ERROR_RATIO = 4  # Between one level and the next.
MAX_KEPT_FRACTION = 0.7  # A level with more of the next one's triangles is not worth its bytes.
MAX_OVERSHOOT = 2  # A level that strays this many times further than was asked has lost something.
MAX_ATTEMPTS = 4
NORMAL_WEIGHT = 0.5
MAX_UV_STEP = 1 / 8192
MAX_UV = 2**16  # Further out a float cannot tell texels apart, and one stray would coarsen the grid for all.


def make_levels(surface: Surface, step: float, max_error: float) -> list[Mesh]:
    """Coarse to fine, on a grid of `step`. With no `max_error` there is only the full one."""
    surface = _weld(replace(surface, positions=(np.rint(surface.positions / np.float64(step)) * step).astype("f4")))
    if not max_error or surface.morphs or surface.triangle_count < MIN_DETAILED_TRIANGLES:
        return [_quantize(surface, step)]
    levels = [*_coarser(surface, max_error), (surface.indices, 0.0)]
    return [_quantize(_in_drawing_order(surface, triangles), step, error) for triangles, error in levels]


def _weld(surface: Surface) -> Surface:
    """Joins the equal vertices of a mesh whose triangles share none."""
    if surface.morphs or len(surface.positions) < surface.indices.size:
        return surface
    words = np.hstack([np.ascontiguousarray(column).view(np.uint32) for column in surface.columns.values()])
    firsts, sets = distinct_rows(words)
    return surface.joined_by(firsts[sets][surface.indices])


def _coarser(surface: Surface, max_error: float) -> list[tuple[Array, float]]:
    """Triangles and their error, coarse to fine."""
    coarsest = min(float(np.ptp(bounds_of(surface.positions), axis=0).max()) * COARSEST_FRACTION, max_error)
    reducer = _Reducer(surface)
    levels: list[tuple[Array, float]] = []
    for level in range(LEVELS):
        found = reducer.reduce(coarsest / ERROR_RATIO**level)
        if found is None:
            break
        if not levels or (len(levels[-1][0]) <= MAX_KEPT_FRACTION * len(found[0]) and found[1] < levels[-1][1]):
            levels.append(found)
    return levels


class _Reducer:
    """The simplifier judges by planes, so it may eat a spike. What it loses is pinned, and it tries again."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._points = surface.positions.astype(np.float64)
        self._firsts, self._places = distinct_rows(surface.positions)  # Vertices that differ only in attributes.
        self._attributes, self._seams = _attributes(surface), _uv_seams(surface, self._firsts, self._places)
        self._full = with_area(self._points, surface.indices)

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self._points[self._full])

    def reduce(self, wanted: float) -> tuple[Array, float] | None:
        """Triangles and their error, which is about `wanted`. None if too few can be spared."""
        from ..codecs.simplifier import simplify

        surface, places, limit = self._surface, self._places, MAX_OVERSHOOT * wanted
        pins = np.zeros(len(self._firsts), np.bool_)
        for _ in range(MAX_ATTEMPTS):
            # Triangles with no area are given too: they may be all that joins two others.
            marks = self._seams, pins[places]
            triangles, estimate = simplify(surface.indices, surface.positions, self._attributes, *marks, wanted)
            triangles = with_area(self._points, triangles)
            if not 0 < len(triangles) <= MAX_KEPT_FRACTION * len(self._full):
                break
            removed = np.setdiff1d(places[self._full], places[triangles])
            corners, error = self._points[triangles], max(estimate, wanted / ERROR_RATIO)
            error, lost = _reach(Tree(corners), self._points[self._firsts[removed]], error, limit)
            error, astray = _reach(self._tree, corners.mean(axis=1), error, limit)
            if not len(lost) and not len(astray):
                return triangles, error
            pins[removed[lost]] = True
            is_beside_astray = np.isin(places[self._full], places[triangles[astray]]).any(axis=1)
            pins[places[self._full[is_beside_astray]]] = True
        return None


def _reach(tree: Tree, points: Array, distance: float, limit: float) -> tuple[float, Array]:
    """A distance, from this one up to the limit, within which all of the points are; and those that are not."""
    beyond = np.arange(len(points))
    while len(beyond := beyond[~tree.are_near(points[beyond], distance)]) and distance < limit:
        distance = min(distance * 1.25, limit)
    return distance, beyond


def _attributes(surface: Surface) -> Array:
    """What is shaded or bent from a vertex, and so should not be smeared."""
    columns = [surface.normals[:, :3] * (NORMAL_WEIGHT / 127)]
    columns += [uvs for uvs in (surface.uvs, surface.second_uvs) if uvs is not None]
    if surface.colors is not None:
        columns.append(surface.colors / 255)
    if surface.joints is not None and surface.weights is not None:
        # Each joint is an arbitrary point, so that vertices are alike only if the same joints move them.
        points = np.random.default_rng(0).random((int(surface.joints.max()) + 1, 4))
        columns.append((points[surface.joints] * surface.weights[:, :, None]).sum(axis=1) / 255)
    return np.hstack(columns)


def _uv_seams(surface: Surface, firsts: Array, places: Array) -> Array:
    """Whether each vertex shares its position with one that has other UVs."""
    split = np.zeros(len(firsts), np.bool_)
    for uvs in (surface.uvs, surface.second_uvs):
        if uvs is not None:
            split[places[(uvs != uvs[firsts[places]]).any(axis=1)]] = True
    return np.asarray(split[places])


def _in_drawing_order(surface: Surface, triangles: Array) -> Surface:
    """Ordered for the GPU's vertex cache, unless the artist's order decides what is blended over what."""
    import meshopt  # type: ignore[import-untyped]

    if surface.material.alpha is Alpha.BLEND:
        return surface.joined_by(triangles)
    used, triangles = drop_unused(triangles, len(surface.positions))
    indices, new_places, _ = meshopt.reorder_mesh(triangles.ravel(), True, False)
    return surface.take(used[np.argsort(new_places)], indices.reshape(-1, 3))


def _quantize(surface: Surface, step: float, error: float = 0.0) -> Mesh:
    uvs, second_uvs = (
        None if uvs is None else Quantized.of(uvs.clip(-MAX_UV, MAX_UV), MAX_UV_STEP)
        for uvs in (surface.uvs, surface.second_uvs)
    )
    return Mesh(
        Quantized.of(surface.positions, 2 * step),
        surface.normals,
        surface.indices.astype(np.uint16 if len(surface.positions) <= 2**16 else np.uint32),
        uvs,
        surface.colors,
        second_uvs,
        surface.tangents,
        surface.joints,
        surface.weights,
        surface.morphs,
        error,
    )
