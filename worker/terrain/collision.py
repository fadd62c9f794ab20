"""The tiles that are solid. They are installed in order, in short steps, within the streamer's allowance of time."""

import asyncio
from collections import deque
from collections.abc import Sequence
from math import inf

from ...shared.content.terrain import Edit
from ...shared.movement.chunks import tile_chunk
from ...shared.movement.colliders import Colliders
from ...shared.movement.meshes import Steps
from ...shared.records import Vec3
from ...shared.tasks import tended
from ...shared.terrain.keys import TileKey, keys_in
from ..streaming.pacing import Pacer
from ..streaming.pieces import Piece, pause, stepwise
from .messages import UNKNOWN, AddCollision, DropCollision, EditsApplied

MAX_WEIGHED_EDITS = 64  # With more on their way, no step is taken anywhere.
EDIT_MARGIN_VOXELS = 3  # Around its shape, within which an edit may move the surface.

_FIRST = Piece("terrain", ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0)), 0)  # Puts this work first in the queue for time.
_FIRST.order = -inf


class TileCollision:
    def __init__(self, voxel: float, colliders: Colliders, pacer: Pacer) -> None:
        self.revisions: dict[TileKey, int] = {}
        self.bytes = 0
        self.edits: list[Edit] = []  # All that the terrain worker has been told of.
        self._applied: int | None = None  # How many of them every tile has had.
        self._voxel, self._colliders, self._pacer = voxel, colliders, pacer
        self._sizes: dict[TileKey, int] = {}
        self._notes = deque[AddCollision | DropCollision | EditsApplied]()
        self._task: asyncio.Task[None] | None = None

    @property
    def waiting(self) -> int:
        return len(self._notes) + (self._applied != len(self.edits))

    def covers(self, low: Sequence[float], high: Sequence[float]) -> bool:
        """Whether the box is as solid here as in the room. A tile that awaits an edit still holds away from it."""
        if len(self.edits) - (applied := self._applied or 0) > MAX_WEIGHED_EDITS:
            return False
        if any(self._overlaps(edit.bounds, low, high) for edit in self.edits[applied:]):
            return False
        return all(self.revisions.get(key, UNKNOWN) != UNKNOWN for key in keys_in(self._voxel, low, high))

    def hear(self, note: AddCollision | DropCollision | EditsApplied) -> None:
        self._notes.append(note)
        self._task = self._task or tended(asyncio.create_task(self._run()))

    def stop(self) -> None:
        """Forgets what is not installed yet."""
        if self._task:
            self._task.cancel()
        self._task = None
        self._notes.clear()

    def start_over(self) -> None:
        """For another list of edits. What the last one changed is not to be stood on."""
        self.edits, self._applied = [], None
        self.revisions = {key: UNKNOWN if revision else 0 for key, revision in self.revisions.items()}

    def _overlaps(self, bounds: tuple[Vec3, Vec3], low: Sequence[float], high: Sequence[float]) -> bool:
        margin = EDIT_MARGIN_VOXELS * self._voxel
        return all(a - margin <= d and c <= b + margin for a, b, c, d in zip(*bounds, low, high, strict=True))

    async def _run(self) -> None:
        await self._pacer.run(self._install_all(), _FIRST)
        self._task = None

    async def _install_all(self) -> None:
        while self._notes:
            await stepwise(self._install(self._notes[0]))
            self._notes.popleft()
            await pause()

    def _install(self, note: AddCollision | DropCollision | EditsApplied) -> Steps[None]:
        match note:
            case AddCollision(_, key, revision, surface):
                chunk = yield from tile_chunk(self._colliders.pool, key, key.origin(self._voxel), surface)
                self._colliders.take(key, chunk)
                size = chunk.size if chunk else 0
                self.bytes += size - self._sizes.get(key, 0)
                self.revisions[key], self._sizes[key] = revision, size
            case DropCollision(_, keys):
                for key in keys:
                    self._colliders.drop(key)
                    self.bytes -= self._sizes.pop(key)
                    del self.revisions[key]
            case EditsApplied(_, edits):
                self._applied = edits
