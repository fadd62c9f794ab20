"""Terrain as collision: the unedited tiles, which all rooms share, and one room's edited ones, which hide those."""

from collections.abc import Sequence
from math import inf

from ...content.place import CollisionMesh
from ...content.terrain import Edit, Recipe
from ...movement.chunk_index import Chunk
from ...movement.chunks import tile_chunk
from ...movement.meshes import MeshPool, Steps
from ...records import Vec3
from ...terrain.keys import TileKey, keys_in
from ...terrain.samples import fill_of, generate
from ...terrain.terrain import Terrain
from ...terrain.tile import Fill, Tile

MAKING_STEPS = 2  # A tile takes about as long to make as this many steps do.


class Tiles:
    """Makes each unedited tile on the spot. A host may give a kind that has quicker ways."""

    def tile(self, recipe: Recipe, key: TileKey) -> Tile:
        return generate(recipe, key)

    def surface(self, recipe: Recipe, key: TileKey, urgent: bool) -> Steps[CollisionMesh | None] | None:
        """None if it is being made elsewhere, which is never so of one that is `urgent`."""
        return self.making(recipe, key)

    def making(self, recipe: Recipe, key: TileKey) -> Steps[CollisionMesh | None]:
        if fill_of(recipe, key) is not Fill.MIXED:
            return None
        return (yield from _surface_of(self.tile(recipe, key)))


class BaseGround:
    def __init__(self, recipe: Recipe, tiles: Tiles, pool: MeshPool) -> None:
        self.recipe, self.tiles, self.pool = recipe, tiles, pool

    def keys_in(self, low: Vec3, high: Vec3) -> Sequence[TileKey]:
        return keys_in(self.recipe.voxel, low, high)

    def load(self, key: TileKey, urgent: bool) -> Steps[Chunk | None] | None:
        surface = self.tiles.surface(self.recipe, key, urgent)
        return self.chunk_of(key, surface) if surface else None

    def chunk_of(self, key: TileKey, surface: Steps[CollisionMesh | None]) -> Steps[Chunk | None]:
        return (yield from tile_chunk(self.pool, key, key.origin(self.recipe.voxel), (yield from surface)))


class EditedGround:
    def __init__(self, base: BaseGround) -> None:
        self._base = base
        self.terrain = Terrain(base.recipe, base.tiles.tile)
        self._edits: Sequence[Edit] = ()
        self._taken = 0
        self._keys: set[TileKey] = set()  # All that were ever edited: what is held of those must be replaced.

    def follow(self, edits: Sequence[Edit]) -> list[TileKey]:
        """`edits` only grows, until it is another list. Returns the tiles that are now out of date."""
        stale: set[TileKey] = set()
        if edits is not self._edits:
            stale.update(self.terrain.edits)
            self.terrain, self._edits, self._taken = Terrain(self._base.recipe, self._base.tiles.tile), edits, 0
        for edit in edits[self._taken :]:
            stale.update(self.terrain.add(edit))
        self._taken = len(edits)
        self._keys |= stale
        return sorted(stale)

    def floor_over(self, x: float, y: float, z: float, height: float) -> float | None:
        """Where a body that reaches from `y` up by `height` can stand instead, if any of it is in the ground."""
        floor, below = None, inf
        if any(self.terrain.is_solid(x, y + share * height, z) for share in (0.0, 0.5, 1.0)):
            while (found := self.terrain.ground(x, z, below)) is not None and found >= y:
                floor, below = found, found - self._base.recipe.voxel / 8
        return floor

    def keys_in(self, low: Vec3, high: Vec3) -> Sequence[TileKey]:
        return [key for key in self._base.keys_in(low, high) if key in self._keys] if self._keys else []

    def load(self, key: TileKey, urgent: bool) -> Steps[Chunk | None]:
        return (yield from self._base.chunk_of(key, _surface_of(self.terrain.tile(key))))


def _surface_of(tile: Tile) -> Steps[CollisionMesh | None]:
    for _ in range(MAKING_STEPS):
        yield
    return tile.collision()
