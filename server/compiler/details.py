"""A surface's detail levels, as quantized meshes.

Every level keeps the surface's open borders and UV seams and uses its very vertices, so neighbours meet whichever
levels they are drawn at. A level's error is measured and not just estimated: every vertex of the full surface is within
that distance of the level, and the middle of each of the level's triangles is within it of the full surface.
"""

import math
from dataclasses import replace

import numpy as np

from ...shared.content.material import Alpha
from ...shared.content.mesh import Mesh, Quantized
from ...shared.records import Array
from .geometry import bounds_of, distinct_rows, drop_unused, with_area
from .proximity import Tree
from .surface import Surface

MIN_DETAILED_TRIANGLES = 200
COARSEST_FRACTION = 1 / 24  # Of the surface's longest side.
LEVELS = 3  # Beside full detail.
ERROR_RATIO = 4  # Between one level and the next.
MAX_KEPT_FRACTION = 0.6  # A level with more of the next one's triangles is not worth its bytes.
MAX_OVERSHOOT = 3  # A level that strays this many times further than was asked has lost something.
NORMAL_WEIGHT = 0.5
MAX_UV_STEP = 1 / 8192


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
    from .codecs.simplifier import simplify

    points = surface.positions.astype(np.float64)
    coarsest = min(float(np.ptp(bounds_of(points), axis=0).max()) * COARSEST_FRACTION, max_error)
    # Triangles with no area are given to the simplifier too: they may be all that joins two others.
    firsts, places = distinct_rows(surface.positions)
    attributes, seams = _attributes(surface), _uv_seams(surface, firsts, places)
    boldest = simplify(surface.indices, surface.positions, attributes, seams, coarsest)
    if len(boldest[0]) > MAX_KEPT_FRACTION * len(surface.indices) or not len(
        full := with_area(points, surface.indices)
    ):
        return []
    tree, finer = Tree(points[full]), full
    levels: list[tuple[Array, float]] = []
    for level in reversed(range(LEVELS)):
        wanted = coarsest / ERROR_RATIO**level
        triangles, estimate = (
            simplify(surface.indices, surface.positions, attributes, seams, wanted) if level else boldest
        )
        triangles = with_area(points, triangles)
        if not 0 < len(triangles) <= MAX_KEPT_FRACTION * len(finer):
            continue
        removed = np.zeros(len(firsts), np.bool_)
        removed[places[full]] = True
        removed[places[triangles]] = False
        error = max(estimate, wanted / ERROR_RATIO, levels[0][1] * 1.01 if levels else 0)
        for others, samples in ((Tree(points[triangles]), points[firsts[removed]]), (tree, points[triangles].mean(1))):
            error = _reach(others, samples, error, MAX_OVERSHOOT * wanted)
        if error < math.inf:
            levels.insert(0, (triangles, error))
            finer = triangles
    return levels


def _reach(tree: Tree, points: Array, distance: float, limit: float) -> float:
    """A distance, from this one up, within which all of the points are; infinity if it is over the limit."""
    while distance <= limit:
        if not len(points := points[~tree.are_near(points, distance)]):
            return distance
        distance *= 1.2
    return math.inf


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
        None if uvs is None else Quantized.of(uvs, MAX_UV_STEP) for uvs in (surface.uvs, surface.second_uvs)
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
