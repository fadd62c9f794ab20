"""Decides which of a place's tiles to make next. Each call makes one at most, so what is urgent never waits for long.

Nothing is queued: every choice is made from the latest eye, so a tile that is no longer wanted is simply never made.
"""

from collections import deque
from collections.abc import Callable, Collection
from math import dist
from typing import NamedTuple

from ...shared.content.terrain import Edit
from ...shared.records import Vec3
from ...shared.terrain.keys import CELLS, TileKey, keys_in
from ...shared.terrain.models import tile_model
from ...shared.terrain.octree import MIN_DETAIL, choose, levels_to, seams
from ...shared.terrain.terrain import Terrain
from ...shared.terrain.tile import Tile
from .layout import changes, refinements, remoteness
from .messages import AddCollision, Backlog, DropCollision, EditsApplied, Eye, Meshed, MeshVersion, Open, Swap, ToSource
from .tile_cache import TileCache

STEP_TILES = 16  # A swap is closed once it has this many, so that a frame takes it lightly.
EDITS_AT_ONCE = 128
REPLAN_VOXELS = 4
ABANDON_VOXELS = 2 * CELLS  # How far the eye may stray from a step of fine tiles before that is given up.
SOLID_SLACK_VOXELS = CELLS // 2  # Collision is kept this far past what is asked for.


class Step(NamedTuple):
    """The next swap."""

    needs: dict[TileKey, int]  # With the faces that must have skirts.
    going: list[TileKey]
    made_for: Vec3 | None  # None if it is never given up.


class TileScheduler:
    def __init__(self, opened: Open, tiles: TileCache, say: Callable[[ToSource], None]) -> None:
        self.eye: Eye | None = None
        self.edits = deque[Edit]()  # That have yet to be applied.
        self.allowed = 0  # How many models it may have sent in all.
        self._number, self._horizon, self._voxel = opened.place, opened.horizon, opened.recipe.voxel
        self._terrain = Terrain(opened.recipe, levels=levels_to(self._voxel, opened.horizon))
        self._tiles, self._say = tiles, say
        self._shown, self._meshed, self._solid = dict(opened.shown), dict[TileKey, MeshVersion](), dict(opened.solid)
        self._edited: dict[TileKey, Tile] = {}  # Since the last edits, so that collision and drawing share the work.
        self._applied, self._reported, self._sent = 0, -1, 0
        self._stale: list[TileKey] | None = None  # Drawn tiles that edits have changed. None until it is worked out.
        self._mended: list[TileKey] = []
        self._planned: tuple[Vec3, object] | None = None
        self._coarse: set[TileKey] = set()  # The least that covers the ground.
        self._fine: dict[TileKey, int] = {}  # What the eye needs, with the seams of each.
        self._step: Step | None = None
        self._is_whole = False

    async def update_collision(self) -> bool:
        """Applies edits, or makes collision. Like `update_meshes`, it returns whether there was anything to do."""
        if self.edits and not self._stale:  # Or a stream of edits would keep any from being seen.
            for _ in range(min(len(self.edits), EDITS_AT_ONCE)):
                self._terrain.add(self.edits.popleft())
                self._applied += 1
            self._stale, self._edited = None, {}
            if self.edits:
                return True
        lacking = self._lacking_solids()
        if lacking:
            await self._tiles.read(lacking)
            key, revision = lacking[0], self._revision(lacking[0])
            self._say(AddCollision(self._number, key, revision, (await self._tile(key)).collision()))
            self._solid[key] = revision
        elif self._reported != self._applied:
            self._reported = self._applied
            self._say(EditsApplied(self._number, self._applied))
        return bool(lacking)

    async def update_meshes(self) -> bool:
        """Mends what edits have changed. Once that is all shown, it goes on towards the tiles that the eye needs."""
        if self._stale is None:
            versions = self._shown | self._meshed
            self._stale = [
                key for key in versions if self._is_stale(key, self._meshed) or self._is_stale(key, self._shown)
            ]
        mending = bool(self._stale)
        if mending:
            await self._mesh(self._stale[-1], 0)
            self._mended.append(self._stale.pop())
            if self._stale:
                return True
            self._swap([key for key in self._mended if key in self._shown])
            self._mended, self._edited = [], {}
        return await self._advance() or mending

    async def _advance(self) -> bool:
        if not (eye := self.eye):
            return False
        step = self._step
        if step and step.made_for and dist(step.made_for, eye.position) > ABANDON_VOXELS * self._voxel:
            self._swap([], discarded=list(self._meshed))
            step = self._step = None
        if step is None:
            if not self._plan(eye):
                return False
            step = self._step = self._next_step(eye)
            if step is None:
                return False
            await self._tiles.read(step.needs)
        for key, faces in step.needs.items():
            if (version := self._meshed.get(key) or self._shown.get(key)) is None or faces & ~version.faces:
                if self._sent >= self.allowed:
                    return False
                await self._mesh(key, faces)
                return True
        self._swap(list(self._meshed), step.going)
        self._step = None
        return True

    def _plan(self, eye: Eye) -> bool:
        """Returns whether the tiles that are shown may differ from those that are wanted."""
        terms, planned = (eye.detail, self._terrain.height_range), self._planned
        if planned and planned[1] == terms and dist(planned[0], eye.position) < REPLAN_VOXELS * self._voxel:
            return not self._is_whole
        self._planned = eye.position, terms
        self._coarse = set(choose(self._terrain, eye.position, (), MIN_DETAIL, self._horizon))
        self._fine = seams(choose(self._terrain, eye.position, self._fine, eye.detail, self._horizon))
        return True

    def _next_step(self, eye: Eye) -> Step | None:
        cover, fine = refinements(self._shown, self._coarse), changes(self._shown, self._fine)
        self._is_whole = not fine
        lacking = sum(len(each.coming) or 1 for each in fine.values())
        self._say(Backlog(self._number, lacking, not cover, eye.position, eye.detail))
        chosen, coming, going = cover or fine, list[TileKey](), list[TileKey]()
        for cube in sorted(chosen, key=lambda cube: remoteness(cube, self._voxel, eye.position, eye.forward)):
            coming += chosen[cube].coming
            going += chosen[cube].going
            if len(coming) >= STEP_TILES:
                break
        if not chosen:
            return None
        faces = seams({*self._shown, *coming}.difference(going))
        needs = {key: bits for key, bits in faces.items() if key not in self._shown or bits & ~self._shown[key].faces}
        return Step(needs, going, None if cover else eye.position)

    def _lacking_solids(self) -> list[TileKey]:
        """The nearest first. It lets go of those that are left behind."""
        wanted, kept = list[TileKey](), set[TileKey]()
        if self.eye:
            (low, high), slack = self.eye.body, SOLID_SLACK_VOXELS * self._voxel
            wanted = keys_in(self._voxel, low, high)
            kept.update(keys_in(self._voxel, [at - slack for at in low], [at + slack for at in high]))
            middle = [(a + b) / 2 for a, b in zip(low, high, strict=True)]
            wanted.sort(key=lambda key: key.distance(self._voxel, middle))
        if self.eye and (left := [key for key in self._solid if key not in kept]):
            self._say(DropCollision(self._number, left))
            self._solid = {key: revision for key, revision in self._solid.items() if key in kept}
        stale = [key for key, revision in self._solid.items() if revision != self._revision(key)]
        return stale + [key for key in wanted if key not in self._solid]

    def _revision(self, key: TileKey) -> int:
        return len(self._terrain.edits.get(key, ()))

    def _is_stale(self, key: TileKey, versions: dict[TileKey, MeshVersion]) -> bool:
        return key in versions and versions[key].revision != self._revision(key)

    async def _tile(self, key: TileKey) -> Tile:
        if key not in self._terrain.edits:
            return await self._tiles.tile(key)
        tile = self._edited.get(key) or self._terrain.tile(key)
        if self._stale is None:
            self._edited[key] = tile
        return tile

    async def _mesh(self, key: TileKey, faces: int) -> None:
        """With the skirts that it has and will need too. A spare one is buried, and saves meshing it again."""
        before = self._meshed.get(key) or self._shown.get(key)
        version = MeshVersion(faces | self._fine.get(key, 0) | (before.faces if before else 0), self._revision(key))
        mesh = (await self._tile(key)).mesh(version.faces)
        self._meshed[key] = version
        self._sent += mesh is not None
        self._say(Meshed(self._number, key, version, tile_model(mesh) if mesh else None))

    def _swap(
        self, shown: list[TileKey], hidden: Collection[TileKey] = (), discarded: Collection[TileKey] = ()
    ) -> None:
        for key in hidden:
            del self._shown[key]
        for key in shown:
            self._shown[key] = self._meshed.pop(key)
        for key in discarded:
            del self._meshed[key]
        self._say(Swap(self._number, shown, list(hidden), list(discarded)))
