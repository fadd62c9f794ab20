"""Cuts one huge model into chunks that can stream: a model for each mesh that repeats, and tiles of all the rest.

No triangle is split, and every tile's vertices are on one grid, so tiles meet exactly. A triangle that is wider than
a tile goes into a chunk of such triangles, which is then too wide to stream, and stays in the core.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ....shared.records import Array
from ..description.tables import Collider
from ..meshes.affine import IDENTITY, apply, invert, mirrors, placement, stretch
from ..meshes.geometry import bounds_of, boxes_of, distinct_rows, groups
from ..meshes.surface import Surface, pack_directions
from ..mistakes import Mistake
from .asset import Asset, rigid_asset
from .branches import cut
from .colliders import box_mesh
from .encoding import MAX_STEP_M

BIG_WIDTH = 512.0  # A place or a model streams unasked if it is wider than this, and exceeds either of the next two.
BIG_INSTANCES = 5000
BIG_TRIANGLES = 200_000
MAX_WHOLE_INSTANCES = 100_000  # With more, it streams however narrow it is.
SIZE_CLASSES = (4.0, 1.0)  # Metres. They divide what is large, small and tiny.
MAX_WHOLE_PARTS = 200_000
MAX_WHOLE_TRIANGLES = 10_000_000  # Counted for every node that shows them.
MIN_REPEATS = 4
KINDS = tuple(Collider)
SHEET, WIDE = -1, -2  # Beside the size classes: the tiles of a mesh that was cut, and triangles that were too wide.


class ChunkSource(NamedTuple):
    """What one chunk is made from, in its own space."""

    drawn: Asset
    solid: list[tuple[Array, Array]]
    transforms: Array  # f8[copies, 3, 4]
    grain: float = 0.0
    is_sheet: bool = False


@dataclass(slots=True)
class _Tile:
    surfaces: list[Surface] = field(default_factory=list)
    solid: list[tuple[Array, Array]] = field(default_factory=list)
    largest: float = 0.0


def is_worth_cutting(asset: Asset, scale: float, cell_size: float, is_asked: bool) -> bool:
    parts = asset.shown_parts
    if len(parts) > MAX_WHOLE_INSTANCES or count_triangles(asset) > MAX_WHOLE_TRIANGLES:
        return True
    is_heavy = len(parts) > BIG_INSTANCES or count_triangles(asset) > BIG_TRIANGLES
    if not len(parts) or not (is_heavy or is_asked):
        return False
    own = np.array([bounds_of(surface.positions) for surface in asset.surfaces])[parts[:, 1]]
    width = float(np.ptp(bounds_of(boxes_of(own, asset.rest[parts[:, 0]])), axis=0)[::2].max()) * scale
    return width > (2 * cell_size if is_asked else BIG_WIDTH)


def require_light(asset: Asset) -> None:
    """Refuses a model that is too heavy to stay in one piece."""
    counts = {"parts": len(asset.shown_parts), "triangles": count_triangles(asset)}
    for (what, count), limit in zip(counts.items(), (MAX_WHOLE_PARTS, MAX_WHOLE_TRIANGLES), strict=True):
        if count > limit:
            raise Mistake(
                f"it has more than the limit of {limit:,} {what} for a model that is not cut into cells",
                "Simplify it, or place it as plain scenery in a place that streams",
            )


def count_triangles(asset: Asset) -> int:
    return int(np.array([each.triangle_count for each in asset.surfaces], np.int64)[asset.shown_parts[:, 1]].sum())


def split_still(asset: Asset) -> tuple[Array, Asset | None]:
    """The parts that never move; and a model of the others and of the lights, if it has any of either."""
    moves = np.zeros(len(asset.names), np.bool_)
    moves[[*asset.node_skins, *asset.weights]] = True
    for clip in (animation.bake() for animation in asset.animations):
        moves |= (np.abs(clip.frames - asset.rest) > 1e-5 * (1 + np.abs(asset.rest))).any(axis=(0, 2, 3))
    parts = asset.parts[~np.isin(asset.parts[:, 0], asset.hidden)]
    is_moving = moves[parts[:, 0]]
    rest = replace(asset, parts=parts[is_moving])
    if is_moving.any():
        return parts[~is_moving], rest
    return parts, cut(rest, np.unique([light.node for light in asset.lights])) if asset.lights else None


def cut_up(
    asset: Asset, parts: Array, by_node: Mapping[int, Collider], otherwise: Collider, scale: float, cell_size: float
) -> Iterator[ChunkSource]:
    """A node's collider holds for all under it that has none of its own. A box is one for each node that has a mesh."""
    kinds: list[int] = []
    for node, parent in enumerate(asset.parents.tolist()):
        own = by_node.get(node, otherwise if parent < 0 else None)
        kinds.append(kinds[parent] if own is None else KINDS.index(own))
    parts = parts[np.lexsort(parts.T[::-1])]
    nodes, starts, counts = np.unique(parts[:, 0], return_index=True, return_counts=True)
    is_seen = ~np.isin(nodes, asset.marks.unseen)
    sums = np.add.reduceat(parts[:, 1].astype(np.int64), starts) if len(parts) else counts
    _, alike = distinct_rows(np.column_stack([parts[starts, 1], counts, sums, np.array(kinds)[nodes], is_seen]))
    tiler = _Tiler(asset, scale, cell_size)
    for _, rows in groups(alike):
        first = rows[0]
        surfaces = [asset.surfaces[index] for index in parts[starts[first] : starts[first] + counts[first], 1]]
        drawn, solid = surfaces if is_seen[first] else [], _solid(surfaces, KINDS[kinds[nodes[first]]])
        transforms = asset.rest[nodes[rows]].astype(np.float64)
        if len(rows) >= MIN_REPEATS and (drawn or solid):
            yield ChunkSource(rigid_asset("", *drawn, pictures=asset.pictures), solid, transforms)
        elif drawn or solid:
            for transform in transforms:
                tiler.add(drawn, solid, transform)
    yield from tiler.sources()


class _Tiler:
    def __init__(self, asset: Asset, scale: float, cell_size: float) -> None:
        self._pictures = asset.pictures
        self._scale = scale
        self._side = cell_size / scale
        self._step = 2.0 ** round(math.log2(MAX_STEP_M / scale))
        self._tiles: dict[tuple[int, int, int], _Tile] = defaultdict(_Tile)

    def add(self, drawn: Sequence[Surface], solid: Sequence[tuple[Array, Array]], transform: Array) -> None:
        surfaces = [_turned(surface, transform) for surface in drawn]
        meshes = [(self._snapped(transform, vertices), triangles) for vertices, triangles in solid]
        surfaces = [replace(each, positions=self._snapped(transform, each.positions)) for each in surfaces]
        bounds = bounds_of(np.concatenate([*(each.positions for each in surfaces), *(each for each, _ in meshes)]))
        size = float(np.ptp(bounds, axis=0).max())
        whole = None
        if np.ptp(bounds, axis=0)[::2].max() <= self._side:
            x, z = np.floor(bounds.mean(axis=0)[::2] / self._side).tolist()
            whole = int(x), int(z), int(np.digitize(size * self._scale, SIZE_CLASSES))
            self._tiles[whole].largest = max(self._tiles[whole].largest, size)
        for surface in surfaces:
            for key, used, indices in self._shares(surface.positions, surface.indices, whole):
                self._tiles[key].surfaces.append(surface.take(used, indices))
        for vertices, triangles in meshes:
            for key, used, indices in self._shares(vertices, triangles, whole):
                self._tiles[key].solid.append((vertices[used], indices))

    def sources(self) -> Iterator[ChunkSource]:
        for (x, z, kind), tile in sorted(self._tiles.items()):
            origin = np.rint(np.array([x, 0, z]) * self._side / self._step) * self._step
            solid = [(vertices - origin, triangles) for vertices, triangles in tile.solid]
            surfaces = [
                replace(each, positions=(each.positions - origin).astype("f4")) for each in _joined(tile.surfaces)
            ]
            points = np.concatenate([*(each.positions for each in surfaces), *(each for each, _ in solid)])
            grain = tile.largest / max(float(np.ptp(bounds_of(points), axis=0).max()), 1e-9)
            drawn = rigid_asset("", *surfaces, pictures=self._pictures)
            yield ChunkSource(drawn, solid, placement(origin)[None], grain, kind == SHEET)

    def _snapped(self, transform: Array, points: Array) -> Array:
        return np.asarray(np.rint(apply(transform, points) / self._step) * self._step)

    def _shares(
        self, points: Array, indices: Array, whole: tuple[int, int, int] | None
    ) -> Iterator[tuple[tuple[int, int, int], Array, Array]]:
        """Each tile that gets some of a mesh, with the vertices that it gets and the indices into those."""
        if whole:
            yield whole, np.arange(len(points)), indices
            return
        corners = points[:, ::2][indices]
        keys = np.column_stack([np.floor(corners.mean(axis=1) / self._side), np.full(len(indices), SHEET)])
        keys[np.ptp(corners, axis=1).max(axis=1) > self._side] = 0, 0, WIDE
        firsts, sets = distinct_rows(keys)
        for number, rows in groups(sets):
            x, z, kind = map(int, keys[firsts[number]])
            used, renumbered = np.unique(indices[rows], return_inverse=True)
            yield (x, z, kind), used, renumbered.reshape(len(rows), -1)


def scale_of(source: ChunkSource, scale: float) -> float:
    return max(scale * float(stretch(source.transforms).max()), 1e-6)


def _solid(surfaces: Sequence[Surface], collider: Collider) -> list[tuple[Array, Array]]:
    meshes = [(each.positions, each.indices) for each in surfaces if each.triangle_count and collider != Collider.NONE]
    if meshes and collider == Collider.BOX:
        return [box_mesh(bounds_of(np.concatenate([vertices for vertices, _ in meshes])))]
    return meshes


def _turned(surface: Surface, transform: Array) -> Surface:
    """Its directions and winding, as they are under `transform`. Its positions are as they were."""
    if (transform[:, :3] == IDENTITY[:, :3]).all():
        return surface
    is_mirrored, tangents = bool(mirrors(transform)), surface.tangents
    if tangents is not None:
        signs = tangents[:, 3] * (-1 if is_mirrored else 1)
        tangents = pack_directions(np.column_stack([tangents[:, :3] @ transform[:, :3].T, signs]))
    normals = pack_directions(surface.normals[:, :3] @ invert(transform)[:, :3])
    return replace(surface, normals=normals, tangents=tangents, indices=surface.indices[:, :: -1 if is_mirrored else 1])


def _joined(surfaces: Sequence[Surface]) -> Iterator[Surface]:
    """One for each material."""
    alike = defaultdict(list)
    for surface in surfaces:
        alike[surface.material, tuple(surface.columns), surface.indices.shape[1]].append(surface)
    for run in alike.values():
        starts = np.cumsum([0, *(len(each.positions) for each in run[:-1])])
        indices = np.concatenate([each.indices + start for each, start in zip(run, starts, strict=True)])
        columns: dict[str, Any] = {name: np.concatenate([e.columns[name] for e in run]) for name in run[0].columns}
        yield replace(run[0], indices=indices.astype(np.uint32), **columns)
