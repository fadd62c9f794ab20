"""A sketch is a far-distance version of a model: a few flat triangles that keep its outline and its colours.

It is made by vertex clustering, keeping the outermost vertex of each box of a grid. That works on any mesh, leaves too.
"""

from dataclasses import dataclass, replace

import numpy as np

from ....shared.content.material import Material
from ....shared.content.model import Model, ModelRef
from ....shared.content.texture import Texture
from ....shared.records import Array
from ..context import BuildContext
from ..meshes.affine import unit
from ..meshes.geometry import area_vectors, bounds_of, distinct_rows, groups, place_copies
from ..meshes.surface import Surface
from ..textures.color import to_linear


@dataclass(frozen=True, slots=True)
class Facets:
    corners: Array  # f8[triangles, 3, 3]
    colors: Array  # f8[triangles, 4]: linear, and then 1 if an instance's tint multiplies it


@dataclass(frozen=True, slots=True)
class Sketch:
    """Shaded flat."""

    positions: Array
    normals: Array
    colors: Array  # For each vertex, as those of `Facets`.
    triangles: Array

    @staticmethod
    def of(facets: Facets) -> "Sketch":
        normals = unit(area_vectors(facets.corners))
        columns = np.hstack([facets.corners.reshape(-1, 3), np.hstack([normals, facets.colors]).repeat(3, axis=0)])
        firsts, sets = distinct_rows(columns.round(3))
        positions, normals, colors = np.split(columns[firsts], [3, 6], axis=1)
        return Sketch(positions, normals, colors, sets.reshape(-1, 3))


def sketch_of(context: BuildContext, ref: ModelRef, divisions: int, is_sheet: bool) -> Sketch:
    """The grid has `divisions` boxes along its longest side. A sheet gets a skirt, which hides cracks at its edges."""

    def make() -> Sketch:
        facets = _facets(context, ref)
        if len(facets.corners):
            facets = _merged(facets, divisions, is_sheet)
        if is_sheet and len(facets.corners):
            facets = _skirted(facets, float(np.ptp(ref.bounds, axis=0).max()) / divisions)
        return Sketch.of(facets)

    return context.once(f"sketch {ref.unit.digest} {divisions} {is_sheet}", make)


def _facets(context: BuildContext, ref: ModelRef) -> Facets:
    model = context.load(ref.unit, Model)
    previews = {texture.id: texture.preview for texture in ref.textures}
    corners, colors = [np.zeros((0, 3, 3))], [np.zeros((0, 4))]
    for index, rows in groups(model.parts[:, 1]):
        material = model.geometries[index].material
        surface = Surface.of(model.geometries[index].mesh, material)
        if not surface.triangle_count:
            continue
        texels = context.load(previews[material.color_map.id], Texture).levels[0] if material.color_map else None
        vertices, triangles = place_copies(surface.positions, surface.indices, model.rest[model.parts[rows, 0]])
        own = np.column_stack([_colors(surface, material, texels), np.full(surface.triangle_count, material.tinted)])
        for side in (1, -1)[: 1 + material.double_sided]:
            corners.append(vertices[triangles[:, ::side]])
            colors.append(np.tile(own, (len(rows), 1)))
    return Facets(np.concatenate(corners), np.concatenate(colors))


def _colors(surface: Surface, material: Material, texels: Array | None) -> Array:
    """Of each triangle. One that covers much of its texture takes that texture's mean."""
    colors = np.tile(material.color[:3], (surface.triangle_count, 1))
    if surface.colors is not None:
        colors *= to_linear(surface.colors[:, :3])[surface.indices].mean(axis=1)
    if texels is not None and (use := material.color_map):
        linear, opacity = to_linear(texels[..., :3]), texels[..., 3:] + 1.0
        seen = np.tile((linear * opacity).sum(axis=(0, 1)) / opacity.sum(), (len(colors), 1))
        if (uvs := surface.second_uvs if use.uv_set else surface.uvs) is not None:
            matrix = np.reshape(use.transform, (2, 3))
            corners = uvs[surface.indices] @ matrix[:, :2].T + matrix[:, 2]
            x, y = (np.floor(corners.mean(axis=1) * texels.shape[1::-1]) % texels.shape[1::-1]).astype(np.intp).T
            is_spot = (np.ptp(corners, axis=1).max(axis=1) < 0.5) & (texels[y, x, 3] > 127)
            seen[is_spot] = linear[y, x][is_spot]
        colors *= seen
    return colors


def _merged(facets: Facets, divisions: int, is_sheet: bool) -> Facets:
    firsts, sets = distinct_rows(facets.corners.reshape(-1, 3))
    points, triangles = facets.corners.reshape(-1, 3)[firsts], sets.reshape(-1, 3)
    low, high = bounds_of(points)
    sides = np.maximum(high - low, 1e-9)
    counts = np.maximum(np.ceil(divisions * sides / sides.max()), 1 if is_sheet else 2)
    spots = np.minimum(np.floor((points - low) / sides * counts), counts - 1)
    if not is_sheet and np.count_nonzero(is_tip := points[:, 1] == high[1]) == 1:
        spots[is_tip] = counts  # The tip of a spire or a tree is kept.
    _, boxes = distinct_rows(spots)
    outwards = (points - (low + high) / 2) / sides * (1, not is_sheet, 1)
    means = np.stack([np.bincount(boxes, axis) for axis in outwards.T], axis=1) / np.bincount(boxes)[:, None]
    merit = (outwards * means[boxes]).sum(axis=1)
    order = np.lexsort((-merit, boxes))
    kept = points[order[np.searchsorted(boxes[order], np.arange(len(means)))]]

    # A triangle takes the mean colour of all that faced its way in its corners' boxes.
    areas = area_vectors(facets.corners)
    axes = np.abs(areas).argmax(axis=1)
    ways = 2 * axes + (areas[np.arange(len(axes)), axes] < 0)
    slots, weights = boxes[triangles] * 6 + ways[:, None], np.linalg.norm(areas, axis=1) + 1e-12
    weighted = np.column_stack([facets.colors * weights[:, None], weights]).repeat(3, axis=0)
    sums = np.stack([np.bincount(slots.ravel(), column) for column in weighted.T], axis=1)

    merged = boxes[triangles]
    merged = np.take_along_axis(merged, (merged.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    corners = kept[merged]
    areas = area_vectors(corners)
    is_underside = (corners[:, :, 1].max(axis=1) <= low[1] + 0.01 * sides[1]) & (unit(areas)[:, 1] < -0.9)
    rows = np.flatnonzero(areas.any(axis=1) & ~is_underside)
    rows = rows[np.sort(distinct_rows(merged[rows])[0])]
    totals = sums[slots[rows]].sum(axis=1)
    is_as_it_was = (corners[rows] == facets.corners[rows]).all(axis=(1, 2))[:, None]
    return Facets(corners[rows], np.where(is_as_it_was, facets.colors[rows], totals[:, :4] / totals[:, 4:]))


def _skirted(facets: Facets, depth: float) -> Facets:
    """Each open edge of a triangle that faces up gets a wall below it."""
    starts, ends = facets.corners.reshape(-1, 3), np.roll(facets.corners, -1, axis=1).reshape(-1, 3)
    faces_up = (unit(area_vectors(facets.corners))[:, 1] > 0.3).repeat(3)
    starts, ends, colors = starts[faces_up], ends[faces_up], facets.colors.repeat(3, axis=0)[faces_up]
    _, edges = distinct_rows(starts + ends)
    is_open = np.bincount(edges)[edges] == 1
    a, b, down = starts[is_open], ends[is_open], np.array([0, depth, 0])
    walls = np.concatenate([np.stack([b, a, a - down], axis=1), np.stack([b, a - down, b - down], axis=1)])
    corners = np.concatenate([facets.corners, walls])
    return replace(facets, corners=corners, colors=np.concatenate([facets.colors, *[colors[is_open]] * 2]))
