"""A stand-in is one mesh with vertex colours, of a bounded number of triangles, that looks like many instances.

The largest are sketched, until the triangles are spent. Where the rest lie thick, as a forest or a tiled floor does,
blocks of their mean colour take their place.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ....shared.content.material import Material
from ....shared.content.mesh import Mesh, Quantized
from ....shared.content.model import Geometry, Model, ModelRef
from ....shared.content.streaming import StandIn
from ....shared.records import Array
from ..context import BuildContext
from ..meshes.affine import IDENTITY, mirrors, to_vec3
from ..meshes.geometry import area_vectors, bounds_of, distinct_rows, groups, join_meshes, place_copies
from ..meshes.shapes import box
from ..meshes.surface import pack_directions
from ..models.chunks import SIZE_CLASSES
from ..textures.color import to_linear, to_srgb
from .instance_table import InstanceTable
from .sketches import Facets, Sketch, sketch_of

NEAR_TRIANGLES = 2400  # For a square of USUAL_SQUARE metres.
USUAL_SQUARE = 128
SKYLINE_TRIANGLES = 3 * 2**17  # For all of a place's regions.
FAR_TRIANGLES = 1024, 32_768  # The least and the most for one.
DIVISIONS = np.array([2, 4, 8, 16, 32, 64])
BLOCKS = 12  # Along a stand-in's side, at most.
MIN_COVER = 0.6  # Of a block's ground.
MAX_PLACEHOLDERS = 4096
PLACEHOLDER_COLOR = (0.6, 0.62, 0.66)
MATERIAL = Material(roughness=0.9, tinted=False)
_CUBE = box(1, 1, 1).corners
_BLOCK = Sketch.of(Facets(sides := _CUBE[area_vectors(_CUBE)[:, 1] >= 0], np.ones((len(sides), 4))))


class Grade(NamedTuple):
    triangles: int
    error: float  # In metres.


def near_grade(cell_size: float, splits: int) -> Grade:
    """The cells of a square that is split share its triangles."""
    return Grade(round(NEAR_TRIANGLES * (min(max(cell_size / USUAL_SQUARE, 0.25), 4) / splits) ** 2), 4.0)


def far_grade(regions: int) -> Grade:
    """It changes only when the number of regions doubles."""
    least, most = FAR_TRIANGLES
    return Grade(min(max(SKYLINE_TRIANGLES >> (regions - 1).bit_length(), least), most), 12.0)


def add_stand_in(context: BuildContext, table: InstanceTable, grade: Grade) -> StandIn | None:
    """None if nothing of it would be seen from far away."""
    drawn = table.column((prototype.ref is not None for prototype in table.prototypes), bool)
    _, width, length = np.sort(table.sides, axis=1).T
    rows = np.flatnonzero(drawn & (table.sizes >= SIZE_CLASSES[0]))
    # Equals are thinned evenly, by a number that depends only on where each is.
    chance = (table.transforms[rows, :, 3] @ (12.9898, 37.719, 78.233) * 43.7585) % 1
    rows = rows[np.argsort(-(width * length)[rows] * (1 + 0.01 * chance), kind="stable")]
    for error in grade.error * 2.0 ** np.arange(4):  # It grows coarser only to fit in a few large things.
        levels = np.searchsorted(DIVISIONS, length[rows] / error, "right").clip(1) - 1
        kinds, costs, sketches = table.which[rows] * len(DIVISIONS) + levels, np.zeros(len(rows), np.int64), {}
        for kind, own in groups(kinds):
            prototype = table.prototypes[kind // len(DIVISIONS)]
            assert prototype.ref is not None
            sketches[kind] = sketch_of(
                context, prototype.ref, int(DIVISIONS[kind % len(DIVISIONS)]), prototype.is_sheet
            )
            costs[own] = len(sketches[kind].triangles)
        if costs[levels > 0].sum() <= grade.triangles * (1 if levels.all() else 0.6):
            break
    count = max(int(np.searchsorted(np.cumsum(costs), grade.triangles, "right")), 1)
    parts = [
        _copies(sketches[kind], table.transforms[chosen], to_linear(table.tints[chosen, :3]))
        for kind, own in groups(kinds[:count])
        for chosen in [np.sort(rows[own])]
    ]
    drawn[rows[:count]] = False
    return _add(context, [*parts, *_blocks(context, table, np.flatnonzero(drawn))])


def add_placeholders(context: BuildContext, table: InstanceTable) -> StandIn | None:
    """A pale box for each of the largest."""
    rows = np.argsort(-table.sizes, kind="stable")[:MAX_PLACEHOLDERS]
    own = _filling(np.array([prototype.bounds for prototype in table.prototypes])[table.which[rows]])
    transforms = table.transforms[rows, :, :3] @ own
    transforms[:, :, 3] += table.transforms[rows, :, 3]
    return _add(context, [_copies(_BLOCK, transforms, np.tile(PLACEHOLDER_COLOR, (len(rows), 1)))])


def _blocks(context: BuildContext, table: InstanceTable, rows: Array) -> Iterator[Sketch]:
    if not len(rows):
        return
    bounds = table.bounds[rows]
    side = max(float(np.ptp(bounds_of(bounds), axis=0)[::2].max()) / BLOCKS, 2 * SIZE_CLASSES[0])
    _, blocks = distinct_rows(np.floor(bounds.mean(axis=1)[:, ::2] / side))
    footprints = table.sides[rows, 0] * table.sides[rows, 2]
    covered = np.bincount(blocks, footprints)
    if not (is_thick := covered >= MIN_COVER * side**2).any():
        return
    sketches = [
        sketch_of(context, prototype.ref, 2, False).colors if prototype.ref else () for prototype in table.prototypes
    ]
    own = table.column((np.mean(each, axis=0) if len(each) else np.zeros(4) for each in sketches), np.float64)[rows]
    values = np.column_stack([_tinted(own, to_linear(table.tints[rows, :3])), bounds[:, 1, 1]])
    means = np.stack([np.bincount(blocks, each * footprints)[is_thick] / covered[is_thick] for each in values.T], 1)
    boxes = np.tile(np.array([[np.inf], [-np.inf]]), (len(covered), 1, 3))
    np.minimum.at(boxes[:, 0], blocks, bounds[:, 0])
    np.maximum.at(boxes[:, 1], blocks, bounds[:, 1])
    boxes = boxes[is_thick]
    boxes[:, 1, 1] = means[:, 3]
    yield _copies(_BLOCK, _filling(boxes), means[:, :3])


def _filling(boxes: Array) -> Array:
    """The transforms that make a unit cube on the origin fill each `[lowest, highest]`."""
    transforms = IDENTITY * np.column_stack([np.maximum(np.ptp(boxes, axis=1), 1e-3), np.zeros(len(boxes))])[:, None]
    transforms[:, :, 3] = boxes.mean(axis=1)
    transforms[:, 1, 3] = boxes[:, 0, 1]
    return np.asarray(transforms)


def _tinted(colors: Array, tints: Array) -> Array:
    return np.asarray(colors[..., :3] * (1 + colors[..., 3:] * (tints - 1)))


def _copies(sketch: Sketch, transforms: Array, tints: Array) -> Sketch:
    """Its colours have taken their tints."""
    positions, triangles = place_copies(sketch.positions, sketch.triangles, transforms)
    axes = transforms[:, :, :3].transpose(0, 2, 1)
    turned = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]]) * np.where(mirrors(transforms), -1, 1)[:, None, None]
    colors = _tinted(sketch.colors, tints[:, None])
    return Sketch(positions, (sketch.normals @ turned).reshape(-1, 3), colors.reshape(-1, 3), triangles)


def _add(context: BuildContext, parts: Sequence[Sketch]) -> StandIn | None:
    if not any(len(part.triangles) for part in parts):
        return None
    positions, triangles = join_meshes([(part.positions, part.triangles) for part in parts])
    origin = np.floor(bounds_of(positions)[0])
    points = Quantized.of(positions - origin)
    colors = np.full((len(positions), 4), 255, np.uint8)
    colors[:, :3] = to_srgb(np.concatenate([part.colors for part in parts]))
    normals = pack_directions(np.concatenate([part.normals for part in parts]))
    mesh = Mesh(points, normals, triangles.astype(np.uint16 if len(positions) <= 2**16 else np.uint32), colors=colors)
    nodes = [""], np.array([-1], np.int32), IDENTITY[None].astype(np.float32)
    model = Model(*nodes, [Geometry(mesh, MATERIAL)], np.zeros((1, 2), np.uint32))
    low, high = bounds_of(points.decode())
    return StandIn(ModelRef(context.add(model), (to_vec3(low), to_vec3(high)), model.gpu_bytes), to_vec3(origin))
