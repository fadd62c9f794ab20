"""The changing set of collider instances in a place, over one tree for each mesh."""

from collections.abc import Callable, Hashable, Mapping
from copy import copy
from itertools import accumulate

import numpy as np

from ..content.place import Cell
from ..content.things import Thing
from ..records import Array, Vec3
from .chunk_index import Chunk, ChunkIndex
from .flat import Floats
from .instances import Instances, tables_of
from .meshes import Mesh, MeshPool, pooled
from .nearby import chunk_rows, triangles_around
from .paths import AXIS_Y, PATH_ID, PATH_SIZE, path_row, shift_at
from .poses import PathTable, composed, extent_of, path_of, swung
from .query import FOUND_SIZE, FRAME_ID, INVERSE, MAX_NEAR, MOVES, Layer, Solids
from .trees import leaves_touching, placed_boxes
from .triangles import TRIANGLE_SIZE

SHIFTS_KEPT = 32  # A client draws platforms at a tick, and then places riders at the same tick a round trip later.

# A solid thing's row. Its path is zeros if it has none.
_ID, _LINK, _MATRIX, _BOX, _PATH, _ROW_SIZE = 0, 1, 6, 18, 24, 24 + PATH_SIZE
_NO_PATH = (0.0,) * PATH_SIZE


class Colliders:
    """Holds cells, chunks and things, and gives the kernel `solids`. Contacts depend only on which are in reach."""

    def __init__(self, pool: MeshPool) -> None:
        self.pool = pool
        self.revision = 0  # Counts the changes to what is solid. That a chunk comes or goes is none.
        self.cells: dict[int, Cell] = {}  # The core.
        # Of a client's, in a place that streams: whether all within a box is held. A fork starts with its parent's.
        self.covers: Callable[[Vec3, Vec3], bool] | None = None
        self._chunks = ChunkIndex()
        self._viewed = -1  # The version of the pool that `solids` is of.
        self._rows: dict[int, tuple[bytes, Mesh]] = {}  # By thing.
        scratch = np.zeros(MAX_NEAR * TRIANGLE_SIZE, "f8"), np.zeros(FOUND_SIZE, "i4")
        self._scratch = tuple(map(pool.flatten, scratch))
        self._lay_out_things()
        self.update({})

    @property
    def solids(self) -> Solids:
        """Good until anything in the pool changes."""
        if self._viewed != (pool := self.pool).version:
            chunks = Layer(*map(pool.flatten, (*self._chunks.index(), *pool.streamed.columns)))
            flat = map(pool.flatten, (self._paths, pool.trees.rows, pool.corners.rows, pool.vertices.rows))
            self._solids = Solids(self._scenery.layer, self._things.layer, chunks, *flat, *self._scratch)
            self._viewed = pool.version
        return self._solids

    @property
    def turnover(self) -> int:
        """Counts the chunks that have come and gone."""
        return self._chunks.changes

    def fork(self) -> "Colliders":
        """Returns colliders that start as these and change apart from them, but go on seeing these ones' chunks."""
        fork = copy(self)
        fork._rows, fork._chunks = dict(self._rows), ChunkIndex(self._chunks)
        return fork

    def take(self, key: Hashable, chunk: Chunk | None) -> None:
        """Holds a chunk of this pool, or None for nothing solid, in place of any that it or its parent has by `key`."""
        self._chunks.put(key, chunk)
        self.pool.version += 1

    def drop(self, key: Hashable) -> None:
        self._chunks.drop(key)
        self.pool.version += 1

    def holds(self, key: Hashable) -> bool:
        return key in self._chunks

    def update(self, cells: Mapping[int, Cell | None]) -> None:
        """Adds cells to the core, whose meshes are in the pool, or removes those given as None. It is laid out anew."""
        self.cells = {key: cell for key, cell in {**self.cells, **cells}.items() if cell is not None}
        self._lay_out_scenery()
        self._join()

    def set_things(self, things: Mapping[int, tuple[Thing, str | None] | None]) -> None:
        """Takes things by id, each with the digest of its mesh, or removes those given as None.

        One that is hidden, not solid or a character, or whose mesh the pool lacks, is no collider.
        """
        changed = False
        for number, entry in things.items():
            row = self._row_of(*entry) if entry else None
            changed |= row != self._rows.pop(number, None)
            if row:
                self._rows[number] = row
        if changed:
            self._lay_out_things()
            self._join()

    def shifts_at(self, tick: float) -> Array:
        """Returns f8[n, 3, 4]: what takes each of `platform_ids` from the start of its path to its pose at `tick`."""
        if tick not in self._shifts:
            if len(self._shifts) == SHIFTS_KEPT:
                del self._shifts[next(iter(self._shifts))]
            self._shifts[tick] = self._path_table.each(_shift_matrix_at, tick).reshape(-1, 3, 4)
        return self._shifts[tick]

    def triangles_near(self, centre: Vec3, reach: float, tick: float, *, moving: bool) -> Array | None:
        """Returns f8[3 corners, 3 axes, n]: at least the still, or the moving, triangles within `reach`.

        None means that no such collider is near, nor ever comes near in this revision and turnover.
        """
        pool, point, found = self.pool, np.array(centre, "f8"), list[Array]()
        near = [
            (each.frames, each.links, each.leaves[leaves_touching(each.top, point, reach)])
            for each in (self._scenery, self._things)
            if len(each.frames)
        ]
        if not moving and len((index := self._chunks.index())[1]):
            near.append((pool.streamed.rows, pool.streamed.columns[1], chunk_rows(pool, index, point, reach)))
        for all_frames, links, rows in near:
            rows = rows[links[rows, MOVES] == moving]
            frames, points = all_frames[rows], np.tile(point, (len(rows), 1))
            matrices = frames[:, :INVERSE].reshape(-1, 3, 4)
            if moving:
                shifts = self.shifts_at(tick)[self.platform_ids.searchsorted(frames[:, FRAME_ID])]
                matrices = composed(shifts, matrices)
                points = ((points - shifts[:, :, 3])[:, None] @ shifts[:, :, :3])[:, 0]
            found += triangles_around(pool, frames, links[rows], matrices, points, reach)
        return np.concatenate(found, axis=2) if found else None

    def _row_of(self, thing: Thing, digest: str | None) -> tuple[bytes, Mesh] | None:
        mesh = self.pool.meshes.get(digest or "")
        if mesh is None or thing.hidden or thing.character or not thing.solid:
            return None
        matrix, path = thing.transform, path_of(thing)
        if path and path[AXIS_Y] != 1:
            matrix, path = swung(matrix, path, 1.0), None
        extent = extent_of(mesh.box.tolist(), matrix, path)
        row = thing.id, *mesh.link, bool(path), *matrix[0], *matrix[1], *matrix[2], *extent, *(path or _NO_PATH)
        return np.array(row, "f8").tobytes(), mesh

    def _lay_out_things(self) -> None:
        rows = np.frombuffer(b"".join([row for row, _ in self._rows.values()]), "f8").reshape(-1, _ROW_SIZE)
        ids, links = rows[:, _ID].astype("u4"), rows[:, _LINK:_MATRIX].astype("i4")
        matrices, boxes = rows[:, _MATRIX:_BOX].reshape(-1, 3, 4), rows[:, _BOX:_PATH].reshape(-1, 2, 3)
        self._things = Instances(self.pool.flatten, ids, links, matrices, boxes)
        self._thing_paths = rows[links[:, MOVES] != 0, _PATH:]

    def _lay_out_scenery(self) -> None:
        cells = self.cells.values()
        self._meshes = [self.pool.meshes[ref.digest] for cell in cells for ref in cell.meshes]
        firsts = list(zip(cells, accumulate((len(cell.meshes) for cell in cells), initial=0), strict=False))
        platforms = [(each, first + each.mesh) for cell, first in firsts for each in cell.platforms]
        ids = pooled([np.array([each.id for each, _ in platforms], "u4"), *(c.colliders.ids for c in cells)], "u4")
        mesh_runs = (cell.colliders.meshes + first for cell, first in firsts)
        meshes = pooled([np.array([mesh for _, mesh in platforms], "u4"), *mesh_runs], "u4")
        matrix_runs = [*(each.transform for each, _ in platforms), *(cell.colliders.transforms for cell in cells)]
        matrices, (mesh_links, mesh_boxes) = pooled(matrix_runs, "f8").reshape(-1, 3, 4), tables_of(self._meshes)
        boxes, paths = placed_boxes(mesh_boxes[meshes], matrices), [path_row(p.id, p.motion) for p, _ in platforms]
        for index, (platform, mesh) in enumerate(platforms):
            boxes[index].flat = extent_of(mesh_boxes[mesh].tolist(), platform.transform.tolist(), paths[index])
        links = mesh_links[meshes]
        links[: len(platforms), MOVES] = 1
        self._scenery = Instances(self.pool.flatten, ids, links, matrices, boxes)
        self._platform_paths = np.array(paths, "f8").reshape(-1, PATH_SIZE)

    def _join(self) -> None:
        paths = np.concatenate((self._platform_paths, self._thing_paths))
        paths = paths[paths[:, PATH_ID].argsort()]
        self.platform_ids = paths[:, PATH_ID].astype("i4")  # Platforms, and the things that carry as they do.
        self._path_table = PathTable(paths)
        self._shifts: dict[float, Array] = {}
        self._paths, self._viewed = paths, -1
        self.revision += 1


def _shift_matrix_at(paths: Floats, row: int, tick: float) -> tuple[float, ...]:
    c, s, x, y, z = shift_at(paths, row, tick)
    zero = c - c  # One for each path.
    return c, zero, s, x, zero, zero + 1, zero, y, -s, zero, c, z
