"""A place's terrain, as a source for the streamer. The terrain worker decides on tiles, and this installs them."""

from collections.abc import Sequence
from math import dist
from typing import TYPE_CHECKING

from ...shared.commands import Result
from ...shared.content.terrain import Edit
from ...shared.presentation.messages import CELLS_PER_STAGE
from ...shared.records import Vec3
from ...shared.terrain.keys import CELLS
from ...shared.terrain.octree import HORIZON, MIN_DETAIL
from ..scene.staged_place import StagedPlace
from ..streaming.pieces import Focus, Piece
from ..streaming.streamer import Stream
from .collision import TileCollision
from .display import TileDisplay
from .messages import (
    UNKNOWN,
    AddCollision,
    Allow,
    Backlog,
    DropCollision,
    Edited,
    EditsApplied,
    Eye,
    Meshed,
    MeshVersion,
    Open,
    Swap,
    ToSource,
)

if TYPE_CHECKING:
    from ..scene.scene import Scene

AROUND_METRES = 14.0  # Collision is held this far from the body, for its next steps and for the camera,
AHEAD_S, MAX_AHEAD_METRES = 1.5, 48.0  # and this far along its way.
FOGS_TO_HORIZON, MIN_HORIZON = 1.5, 256.0
MODELS_A_TICK, HURRIED_MODELS = 2, 32  # The second is also the most that wait for a renderer whose frames are slow.
FIRST_DETAIL, MOST_DETAIL = 0.5, 1.25  # The first is the lowest tier's, and holds until the tier is known.
BYTES_TO_DETAIL = 128 * 2**20  # Of the tier's budget for finer meshes.
UNCOUNTED_BYTES = 500_000  # By which the budget may be out before it counts the terrain again.
BUDGET_SHARE = 0.5  # Past this, detail falls
COARSER = 0.7  # by this much at a time.


class TerrainSource:
    def __init__(self, staged: StagedPlace, stream: Stream, scene: "Scene") -> None:
        layout, controller, remote = staged.place.layout, scene.streaming, scene.terrain_client
        assert layout.terrain and controller and remote
        self._staged, self._stream, self._scene, self._controller, self._remote = (
            staged,
            stream,
            scene,
            controller,
            remote,
        )
        self._recipe, self._streamer = recipe, streamer = layout.terrain, controller.streamer
        self._horizon = min(max(FOGS_TO_HORIZON * layout.environment.fog_distance, MIN_HORIZON), HORIZON)
        self._display = TileDisplay(recipe, self._horizon, scene.bridge, (staged.stage + 1) * CELLS_PER_STAGE - 1)
        self._collision = TileCollision(recipe.voxel, staged.colliders, streamer.pacer)
        self._number = -1
        self._eye: Eye | None = None
        self._backlog: Backlog | None = None
        self._told: Sequence[Edit] | None = None  # The list that the terrain worker is told of.
        self._limit, self._most_detail = streamer.budget.limit, MOST_DETAIL
        self._models = self._allowed = self._counted = 0
        self._was_ready = False
        self.reopen()

    @property
    def size(self) -> int:
        return self._display.bytes + self._collision.bytes

    @property
    def ready(self) -> bool:
        """First play needs the ground nearby, a portal any ground to the horizon, and a revision all that was seen."""
        voxel, eye, backlog = self._recipe.voxel, self._stream.focus.eye, self._backlog
        if not backlog or dist(backlog.eye, eye) > CELLS * voxel or self._collision.waiting:
            return False
        if self._is_revision:
            return not backlog.tiles
        if not self._streamer.hurried:
            return backlog.covered
        return backlog.covered or any(not key.level and not key.distance(voxel, eye) for key in self._display.shown)

    def survey(self, focus: Focus) -> Sequence[Piece]:
        self._aim()
        self._counted = self.size
        return []

    def covers(self, low: Vec3, high: Vec3) -> bool:
        self._follow_edits()
        return self._collision.covers(low, high)

    def show(self) -> bool:
        return False

    def pieces(self) -> Sequence[Piece]:
        return []

    def close(self) -> None:
        self._unsubscribe()
        self._display.close()

    def tick(self) -> None:
        """Tells the terrain worker what has changed, and how much more the renderer can take."""
        self._follow_edits()
        self._was_ready = self._was_ready or self.ready
        if abs(self.size - self._counted) > UNCOUNTED_BYTES:
            self._streamer.resurvey()
        if self._limit != (limit := self._streamer.budget.limit):
            self._limit, self._most_detail = limit, MOST_DETAIL
        if (done := self._backlog) and not done.tiles and self.size > BUDGET_SHARE * limit:
            self._most_detail = COARSER * done.detail
        if self._eye and self._eye.detail != self._detail():
            self._aim()
        allowed = self._models + (HURRIED_MODELS if self._streamer.hurried or self._is_revision else MODELS_A_TICK)
        # A hidden page takes no model, and must not keep a travel or a revision waiting.
        if allowed > self._allowed and (not self._was_ready or self._scene.bridge.unsent < HURRIED_MODELS):
            self._allowed = allowed
            self._remote.say(Allow(self._number, allowed))

    def reopen(self) -> None:
        self._unsubscribe()
        self._collision.start_over()
        self._number, self._models, self._allowed = self._remote.subscribe(self), 0, 0
        versions = [(key, each.version) for key, each in self._display.shown.items()]
        shown = [
            (key, MeshVersion(version.faces, UNKNOWN) if version.revision else version) for key, version in versions
        ]
        self._remote.say(
            Open(self._number, self._recipe, self._horizon, shown, list(self._collision.revisions.items()))
        )
        self.tick()
        self._aim()

    def hear(self, note: ToSource) -> None:
        match note:
            case AddCollision() | DropCollision() | EditsApplied():
                self._collision.hear(note)
            case Meshed():
                self._display.add(note)
                self._models += note.model is not None
            case Swap():
                self._display.swap(note)
            case Backlog():
                self._backlog = note

    def report(self) -> Result:
        shown, backlog = self._display.shown, self._backlog
        is_current = backlog and self._eye and backlog.detail == self._eye.detail
        return {
            "tiles": self._display.levels(),
            "solid": len(self._collision.revisions),
            "edits": len(self._collision.edits),
            "edited": sum(each.version.revision != 0 for each in shown.values()),
            "bytes": self.size,
            "detail": self._detail(),
            "waiting": (backlog.tiles if backlog and is_current else 1)
            + self._collision.waiting
            + self._display.unshown,
            **self._remote.report(),
        }

    def tiles(self) -> list[Result]:
        """Those that are drawn, for F2."""
        voxel, solid = self._recipe.voxel, self._collision.revisions
        return [
            {
                "origin": key.origin(voxel),
                "size": key.size(voxel),
                "solid": key in solid,
                "edited": bool(version.revision),
            }
            for key, (version, number, _) in self._display.shown.items()
            if number is not None
        ]

    @property
    def _is_revision(self) -> bool:
        here = self._scene.here
        return here is not None and here is not self._staged and here.place.name == self._staged.place.name

    def _detail(self) -> float:
        render_budget = self._controller.render_budget
        wanted = max(render_budget.detail_budget / BYTES_TO_DETAIL if render_budget else 0, FIRST_DETAIL)
        return max(min(wanted, self._most_detail), MIN_DETAIL)

    def _aim(self) -> None:
        focus = self._stream.focus
        lead = [min(max(AHEAD_S * speed, -MAX_AHEAD_METRES), MAX_AHEAD_METRES) for speed in focus.velocity]
        a, b, c = (at + min(way, 0) - AROUND_METRES for at, way in zip(focus.body[0], lead, strict=True))
        x, y, z = (at + max(way, 0) + AROUND_METRES for at, way in zip(focus.body[1], lead, strict=True))
        eye = Eye(self._number, focus.eye, focus.forward, self._detail(), ((a, b, c), (x, y, z)))
        if eye != self._eye:
            self._eye = eye
            self._remote.say(eye)
            self._display.follow(focus.eye)

    def _edits(self) -> Sequence[Edit] | None:
        """The room's, once it has told of them."""
        if not (client := self._scene.client):
            return None
        for replica in (client.here, client.beyond):
            if replica and replica.scenery is self._staged.colliders:
                return replica.edits
        return client.here.edits if client.here and self._is_revision else None

    def _follow_edits(self) -> None:
        edits, sent = self._edits(), self._collision.edits
        if edits is None:
            return
        if edits is not self._told:
            self._told = edits
            if list(edits[: len(sent)]) != sent:  # Another room's.
                self.reopen()
                return
        if fresh := list(edits[len(sent) :]):
            sent += fresh
            self._remote.say(Edited(self._number, fresh))

    def _unsubscribe(self) -> None:
        self._remote.unsubscribe(self._number)
        self._backlog = None
        self._display.discard_unshown()
        self._collision.stop()
