"""Joins the streamer to the scene: which places stream around which point, and whether the player must wait."""

import asyncio
from collections.abc import Callable
from math import cos, dist, inf, sin, tau
from typing import TYPE_CHECKING

from ...shared.client.character import OwnCharacter, position_of
from ...shared.client.gate import LEEWAY
from ...shared.content.streaming import MEMORY_BUDGET, Pacing
from ...shared.conversation import Controls, Note, RenderBudget, Streamed, Waiting
from ...shared.movement.body import FULL_TURN, VX, VY, VZ
from ...shared.movement.character import step_bounds
from ...shared.records import Vec3
from ..content import StreamError
from ..content.places import Dependencies
from ..content.time_slice import TimeSlice
from ..scene.staged_place import StagedPlace
from .bundles import BundleReporter
from .cell_pieces import shares_of
from .cells import CellSource
from .display import CellDisplay
from .pieces import AROUND_METRES, Focus, Piece, State
from .policy import HYSTERESIS_METRES
from .streamer import Stream, Streamer

if TYPE_CHECKING:
    from ..scene.scene import Scene

NOTICE_S = 0.5  # Of waiting, before the player is told.
FIRST_PLAY_FAILURES = 3  # Of something that first play needs, before the page says that it has failed.
POLL_S = 0.01
SHOWING_S = 0.5  # For an entrance to be shown at the usual pace. A hidden page takes nothing.


class StreamingController:
    """It is made for the first place that streams, and then lasts."""

    def __init__(self, scene: "Scene", time_slice: TimeSlice) -> None:
        self.streamer = Streamer(time_slice, lambda: scene.bridge.delivered, self._aim)
        self.streamer.hurried = scene.here is None
        self.streams: dict[StagedPlace, Stream] = {}
        self.bundle_reporter = BundleReporter()
        self.render_budget: RenderBudget | None = None  # Once the page has drawn its first frame.
        self.character: OwnCharacter | None = None
        self._scene, self._now = scene, asyncio.get_running_loop().time
        self._controls: Controls | None = None
        self._most_bytes = inf
        self._waiting, self._waiting_since = Waiting(), inf

    def attach(self, staged: StagedPlace) -> None:
        """Before any client has forked its colliders."""
        scene, place = self._scene, staged.place
        core = Piece("core", ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0)), 0)
        core.shared = shares_of(Dependencies(place.cells, place.refs))
        core.shared |= {each.unit.digest: each.unit.size + each.unit.expanded for each in place.layout.cells}
        self.streams[staged] = stream = Stream(place.name, core, _focus_at(place.layout.spawns[0].position))
        if streaming := place.layout.streaming:
            display = CellDisplay(staged.stage, scene.bridge, scene.gpu_assets, lambda: scene.on_change())
            staged.cells = CellSource(streaming, place.pool, staged.colliders, display)
            stream.sources.append(staged.cells)
        if place.layout.terrain:
            from ..terrain.source import TerrainSource  # Only a world with terrain has it.

            staged.terrain = TerrainSource(staged, stream, scene)
            stream.sources.append(staged.terrain)
        staged.colliders.covers = stream.covers
        self.streamer.add(stream)
        self._aim()

    def detach(self, staged: StagedPlace) -> None:
        if stream := self.streams.pop(staged, None):
            self.streamer.remove(stream)

    def close(self) -> None:
        self.streams.clear()
        self.streamer.close()

    async def prepare(self, staged: StagedPlace) -> None:
        """Returns once what is around the place's entrance is shown, or has failed, or has no room."""
        while (stream := self.streams.get(staged)) and _is_coming(stream):
            await asyncio.sleep(POLL_S)
        if stream and staged.cells:
            end = self._now() + SHOWING_S
            while self._now() < end and any(map(staged.cells.display.lacks, stream.around)):
                await asyncio.sleep(POLL_S)
            self.streamer.show_all(stream)

    def follow(
        self,
        character: OwnCharacter,
        controls: Controls,
        render_budget: RenderBudget | None,
        say: Callable[[Note], None],
    ) -> None:
        """Call it in each tick."""
        streamer, now = self.streamer, self._now()
        self.character, self._controls = character, controls
        if render_budget is not self.render_budget:
            self.render_budget = render_budget
            self._aim()
        held_up = character.gate.closed and not streamer.hurried  # Before play, the loading screen tells of the wait.
        self._waiting_since = min(self._waiting_since, now) if held_up else inf
        waiting = Waiting()
        if now - self._waiting_since >= NOTICE_S:
            waiting = Waiting(True, next((str(e.reason) for each, e in streamer.errors.items() if each.urgent), ""))
        if waiting != self._waiting:
            self._waiting = waiting
            say(waiting)
        if (scene := self._scene).client and scene.here and scene.here.cells:
            self.bundle_reporter.tick(scene.bundles, scene.here.cells.bundles, scene.client.session)
        if streamer.events:
            say(Streamed(streamer.events))
            streamer.events = []

    def admits(self) -> bool:
        """Whether play may begin, in which case all that is around the player has been given to the bridge."""
        assert self._scene.here is not None
        if stream := self.streams.get(self._scene.here):
            self._aim()
            (a, b, c), (x, y, z), by = *stream.focus.body, 2 * LEEWAY
            covered = stream.covers((a - by, b - by, c - by), (x + by, y + by, z + by))
            if not covered or _is_coming(stream):
                return False
            self.streamer.show_all(stream)
        self.streamer.hurried = False
        return True

    def failure(self) -> StreamError | None:
        """What keeps first play from beginning, once that has been tried often enough."""
        errors = self.streamer.errors.items()
        return next((error for each, error in errors if each.urgent and each.failures >= FIRST_PLAY_FAILURES), None)

    def limit(self, most_bytes: float) -> None:
        """Lowers the budget, or with 0 restores it."""
        self._most_bytes = most_bytes or inf
        self._aim()

    def _aim(self) -> None:
        scene, streamer = self._scene, self.streamer
        here = scene.here or scene.beyond
        if here is None or not self.streams:
            return
        own = self._own_focus(here)
        for staged, stream in self.streams.items():
            state, stream.played = (stream.played, stream.wide), staged is here
            stream.wide = bool(self.render_budget) and (staged is here or scene.window is not None)
            stream.focus, stream.offset = (
                (own, 0.0) if staged.place.name == here.place.name else _through(scene, staged)
            )
            if staged.terrain:
                staged.terrain.tick()
            asked = scene.bundles
            if state != (stream.played, stream.wide) or (staged.cells and staged.cells.asked != asked):
                streamer.resurvey()
                if staged.cells:
                    staged.cells.asked = asked
        streaming = next(
            (staged.place.layout.streaming for staged in scene.staged_places if staged.place.layout.streaming), None
        )
        streamer.pacing = streaming.pacing if streaming else Pacing()
        tier = self.render_budget and self.render_budget.content_budget
        limit = int(min(streaming.memory_budget if streaming else MEMORY_BUDGET, self._most_bytes, tier or inf))
        if limit != streamer.budget.limit:
            streamer.budget.limit = limit
            streamer.resurvey()

    def _own_focus(self, here: StagedPlace) -> Focus:
        character, controls = self.character, self._controls
        if not (character and controls and character.member.place == here.place.name):
            return _focus_at(here.place.layout.spawns[0].position)
        body, yaw = character.body, tau * controls.held.yaw / FULL_TURN
        box = step_bounds(character.colliders.solids, list(body), character.tuning, character.tick + 1)
        velocity = body[VX], body[VY], body[VZ]
        return Focus(box, controls.eye or position_of(body), velocity, (sin(yaw), 0.0, cos(yaw)))


def _focus_at(point: Vec3) -> Focus:
    return Focus((point, point), point)


def _through(scene: "Scene", beyond: StagedPlace) -> tuple[Focus, float]:
    """The place beyond is streamed from its entrance, and counts as that much further away than the portal."""
    portals = [each for each in (scene.here.portals if scene.here else ()) if each.to == beyond.place.name]
    if scene.here and scene.window is not None:
        portals = [scene.here.portals[scene.window]]
    if not portals:
        return _focus_at(beyond.place.layout.spawns[0].position), AROUND_METRES
    portal = min(portals, key=lambda each: dist(each.base.position, scene.head))
    metres = dist(portal.base.position, scene.head)
    return _focus_at(portal.arrival.position), max(metres, HYSTERESIS_METRES)


def _is_coming(stream: Stream) -> bool:
    coming = any(each.state in (State.ABSENT, State.QUEUED, State.LOADING) for each in stream.around)
    unsure = stream.stale or stream.has_moved(AROUND_METRES)
    return coming or unsure or not all(source.ready for source in stream.sources)
