"""The chunks that a place holds just now, by key, and the tree over them. A chunk is a streamed cell or a tile."""

from collections.abc import Hashable, Sequence

import numpy as np

from ..records import Array
from .meshes import Mesh
from .query import CHUNK_SIZE
from .trees import tree_over, z_order


class Chunk:
    """Keeps some still colliders, and their meshes, in a pool."""

    __slots__ = ("__weakref__", "meshes", "row", "size")
    meshes: Sequence[Mesh]
    size: int  # Its bytes in the pool, with those of the meshes that it was the first to need.
    row: bytes  # float64: its box, and then its entry in the kernel's table.


class ChunkIndex:
    """Its own chunks hide those of its parent that have the same keys. None is a chunk with nothing solid."""

    def __init__(self, parent: "ChunkIndex | None" = None) -> None:
        self.chunks: dict[Hashable, Chunk | None] = {}
        self._parent, self._changes = parent, 0
        self._indexed = -1
        self._index: tuple[Array, Array]

    @property
    def changes(self) -> int:
        return self._changes + (self._parent.changes if self._parent else 0)

    def __contains__(self, key: Hashable) -> bool:
        return key in self.chunks or (self._parent is not None and key in self._parent)

    def put(self, key: Hashable, chunk: Chunk | None) -> None:
        self._changes += self.chunks.get(key) is not chunk or self._hides(key)
        self.chunks[key] = chunk

    def drop(self, key: Hashable) -> None:
        self._changes += self.chunks.pop(key, None) is not None or self._hides(key)

    def index(self) -> tuple[Array, Array]:
        """Returns the tree, and i4[leaves, CHUNK_SIZE], which is empty if nothing is held."""
        if self._parent and not self.chunks:
            return self._parent.index()
        if self._indexed != self.changes:
            rows = np.frombuffer(b"".join([chunk.row for chunk in self._all().values() if chunk]), "f8")
            rows = rows.reshape(-1, 6 + CHUNK_SIZE)
            rows = rows[z_order(rows[:, :3] + rows[:, 3:6])]
            tree = tree_over(rows[:, :6].reshape(-1, 2, 3))
            table = np.zeros((len(tree) // 2 if len(rows) else 0, CHUNK_SIZE), "i4")
            table[: len(rows)] = rows[:, 6:]
            self._indexed, self._index = self.changes, (tree, table)
        return self._index

    def _hides(self, key: Hashable) -> bool:
        return self._parent is not None and key in self._parent

    def _all(self) -> dict[Hashable, Chunk | None]:
        return self._parent._all() | self.chunks if self._parent else self.chunks
