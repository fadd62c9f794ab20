"""Makes chunks of streamed cells and terrain tiles, in short steps, at a cost in proportion to the cell or tile."""

from collections.abc import Callable, Sequence

import numpy as np

from ..content.place import Cell, CollisionMesh
from ..content.units import UnitRef
from ..records import Array, Vec3
from .chunk_index import Chunk
from .instances import frames_of, tables_of
from .meshes import Mesh, MeshPool, Steps
from .poses import extent_of
from .trees import placed_boxes, tree_over, z_order

COLLIDERS_AT_ONCE = 1024
FIRST_TILE_ID = 2**27  # Tiles have the ids from here to twice this.


def cell_chunk(pool: MeshPool, cell: Cell, mesh_of: Callable[[UnitRef], CollisionMesh]) -> Steps[Chunk | None]:
    """`mesh_of` is asked only for those that the pool lacks."""
    meshes, colliders, size = list[Mesh](), cell.colliders, 0
    for ref in cell.meshes:
        if (mesh := pool.meshes.get(ref.digest)) is None:
            mesh = pool.meshes.setdefault(ref.digest, (yield from pool.taking(mesh_of(ref))))
            size += mesh.size
            yield
        meshes.append(mesh)
    (mesh_links, mesh_boxes), runs = tables_of(meshes), []
    for start in range(0, len(colliders.ids), COLLIDERS_AT_ONCE):
        run = slice(start, start + COLLIDERS_AT_ONCE)
        frames, solid = frames_of(colliders.ids[run], colliders.transforms[run])
        used = colliders.meshes[run][solid]
        runs.append((frames, mesh_links[used], placed_boxes(mesh_boxes[used], colliders.transforms[run][solid])))
        yield
    if not any(len(frames) for frames, _, _ in runs):
        return None
    frames, links, boxes = map(np.concatenate, zip(*runs, strict=True))
    order = z_order(boxes[:, 0] + boxes[:, 1])
    tree = tree_over(boxes[order])
    if len(runs) > 1:
        yield
    return _chunk(pool, meshes, size, frames[order], links[order], tree)


def tile_chunk(pool: MeshPool, key: Sequence[int], origin: Vec3, surface: CollisionMesh | None) -> Steps[Chunk | None]:
    """`key` ends in the tile's coordinates. Ids only order contacts, so tiles that are far apart may share one."""
    if surface is None:
        return None
    mesh = yield from pool.taking(surface)
    (x, y, z), (*_, i, j, k) = origin, key
    rows = (1.0, 0.0, 0.0, x), (0.0, 1.0, 0.0, y), (0.0, 0.0, 1.0, z)
    number = FIRST_TILE_ID + (i % 512 << 18 | j % 512 << 9 | k % 512)
    frame = *rows[0], *rows[1], *rows[2], 1, 0, 0, -x, 0, 1, 0, -y, 0, 0, 1, -z, number
    tree = tree_over(np.reshape(extent_of(mesh.box.tolist(), rows, None), (1, 2, 3)))
    return _chunk(pool, [mesh], mesh.size, np.array([frame], "f8"), tables_of([mesh])[0], tree)


def _chunk(pool: MeshPool, meshes: Sequence[Mesh], size: int, frames: Array, links: Array, tree: Array) -> Chunk:
    chunk = Chunk()
    first = pool.streamed.lend(chunk, len(frames))
    for column, rows in zip(pool.streamed.columns, (frames, links), strict=True):
        column[first : first + len(rows)] = rows
    entry = pool.plant(chunk, tree), len(tree) // 2, first
    chunk.meshes, chunk.row = meshes, np.array((*tree[1].flat, *entry), "f8").tobytes()
    chunk.size = size + frames.nbytes + links.nbytes + tree.nbytes
    return chunk
