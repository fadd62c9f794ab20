"""The worker's life: verify the manifest, load the place, play in a room, and come back when the socket is lost."""

import asyncio
import gc
from collections.abc import Awaitable, Callable
from functools import partial
from random import random
from typing import TYPE_CHECKING, NoReturn

from msgspec.structs import replace

from ..shared.admission import Admission
from ..shared.client.character import OwnCharacter
from ..shared.client.client import Client, CollidersOf
from ..shared.client.latch import Latch
from ..shared.client.route import Route
from ..shared.commands import Commands, Series
from ..shared.conversation import (
    Answer,
    Call,
    Checkpoint,
    Controls,
    Conversation,
    Hidden,
    Offer,
    Prepared,
    Reconnecting,
    Relayed,
    RenderBudget,
    Revising,
    Seated,
    Setting,
    Start,
    ToWorker,
    Turned,
)
from ..shared.movement.body import FACING, FULL_TURN, Command
from ..shared.presentation.channel import Link
from ..shared.records import FormatError
from ..shared.settings import RoomSettings
from ..shared.tasks import tended
from ..shared.wire.messages import PROTOCOL, Event, Hello, Reason
from ..shared.wire.social import Asked, Rename
from .autopilot import Autopilot
from .checkpoint import WorkerState, read_checkpoint, write_checkpoint
from .connection import REJOIN, Connection
from .content import Content, StreamError
from .content.client import Revision
from .detail.refiner import Refiner
from .platform import Platform
from .scene.scene import Scene
from .scene.staged_place import StagedPlace
from .travel.entrance import Entrance, may_fail_unseen
from .travel.gpu_waiter import GpuWaiter
from .travel.revisions import Reviser
from .travel.travel import Travel

if TYPE_CHECKING:
    from .sounds import Sounds
    from .terrain.client import TerrainClient

STEADY_S = 5.0  # A connection that played this long was a success, and retries count from nothing again.
CHECKPOINT_S = 1.0
FINAL_REASONS = (
    *(Reason.OUTDATED, Reason.FULL, Reason.REPLACED, Reason.KICKED, Reason.BANNED, Reason.CLOSED),
    *(Reason.NO_INVITATION, Reason.EXPIRED, Reason.REVOKED, Reason.UNKNOWN_WORLD, Reason.UNKNOWN_ROOM),
    Reason.NOT_SAVING,
)
FINAL_AT_FIRST = (Reason.TOO_MANY, Reason.NO_NODE)  # These may pass, so a player who has played keeps trying.


def _no_colliders(place: str) -> NoReturn:
    raise FormatError(f"the room has put the player in {place!r} unasked")


class Simulation:
    def __init__(self, platform: Platform, content: Content, admission: Admission, scene: Link, page: Link) -> None:
        self.platform, self.content, self.admission = platform, content, admission
        self.commands = Commands()
        self.scene: Scene | None = None
        self.travel: Travel | None = None
        self.refiner: Refiner | None = None
        self.connection: Connection | None = None
        self.next_client: Callable[[CollidersOf, RoomSettings, Callable[[bytes], None]], Client] = Client
        self.tick_ms, self.error_cm = Series(), Series()
        self.corrections = self.reconnections = self.refused_checkpoints = 0
        self._scene_link = scene
        self._page: Conversation[ToWorker] = Conversation(page, ToWorker, self._hear)
        self._start: asyncio.Future[Start] = asyncio.get_running_loop().create_future()
        self.autopilot: Autopilot | None = None
        self.start_terrain: Callable[[], Awaitable[TerrainClient]] | None = None
        self._latch = Latch()
        self._controls = Controls(Command(), 0.0)
        self.render_budget: RenderBudget | None = None
        self._new_budget: RenderBudget | None = None  # Until a refiner has been made for it.
        self._route = Route(admission.rooms)
        self._seated: OwnCharacter | None = None  # The one that the page has been told of.
        self._prompt: str | None = None  # As the page has it.
        self._checkpoint = b""
        self._restored = WorkerState(admission.manifest)  # From an earlier worker's checkpoint.
        self._described: tuple[OwnCharacter, StagedPlace] | None = None  # What the last Setting was for.
        self._sounds: Sounds | None = None
        self._gpu = GpuWaiter(self._page.say)

    async def run(self) -> tuple[str, str]:
        """Plays for as long as it can. Returns the reason for the failure page, and its detail."""
        try:
            return await self._play()
        except StreamError as error:
            return error.page_reason, str(error)
        except FormatError as error:
            return "integrity", f"Not valid: {error}"
        finally:
            if self.connection:
                self.connection.closed("")
            if self.scene and self.scene.streaming:
                self.scene.streaming.close()
            self.content.close()

    def rejoin(self) -> None:
        if self.connection:
            self.connection.closed(REJOIN)

    async def _play(self) -> tuple[str, str]:
        revision = await self._first_revision()
        self.content.adopt(revision)
        self.scene = scene = Scene(self._scene_link, revision.manifest)
        scene.start_terrain = self.start_terrain
        self.travel = travel = Travel(self.content, scene, self._page.say, self._gpu)
        scene.on_change = self._follow_scene
        entrance = Entrance(self.content, travel, self._page.say, revision)
        if len(revision.manifest.places) == 1:  # No room can name another, so a damaged one need take no seat.
            try:
                await entrance.guess
            except StreamError as error:
                await self._successor_of(revision.digest, error)
        await self._start
        travel.shown_place, travel.count, scene.ghost_shown = (
            self._restored.place,
            self._restored.travels,
            self._restored.ghost,
        )
        while True:
            began = self.platform.now()
            reason, played = await self._play_on_one_socket(scene, travel, entrance)
            if reason in FINAL_REASONS or (reason in FINAL_AT_FIRST and not self._seated):
                return reason, ""
            if reason == REJOIN:
                continue
            wait_s = self._route.fail(reason, was_steady=played and self.platform.now() - began > STEADY_S)
            if self._route.is_hopeless:
                return "disconnected", reason
            self.reconnections += 1
            self._page.say(Reconnecting())
            # Spread out, so that a room's players do not all return in the same instant.
            await asyncio.sleep(wait_s * (0.5 + random() / 2))

    async def _first_revision(self) -> Revision:
        """The checkpoint's, or else admission's."""
        admitted = asyncio.create_task(self.content.revision(self.admission.manifest))
        may_fail_unseen(admitted)
        await asyncio.wait((admitted, self._start), return_when=asyncio.FIRST_COMPLETED)
        try:
            if self._restored.manifest == self.admission.manifest:
                return await admitted
            admitted.cancel()
            return await self.content.revision(self._restored.manifest)
        except StreamError as error:
            return await self.content.revision(await self._successor_of(self._restored.manifest, error))

    async def _successor_of(self, manifest: str, error: StreamError) -> str:
        """Raises `error`, unless the host has only let go of an old revision, and the room names a newer one."""
        if error.reason == "http":
            await self._start
            connection = self._connect(partial(Client, _no_colliders, RoomSettings()))
            destination = await connection.greet(self._hello(manifest))
            connection.closed("")
            if destination and destination.manifest:
                return destination.manifest
        raise error

    def _hello(self, manifest: str) -> Hello:
        start, admission = self._start.result(), self.admission
        return Hello(
            PROTOCOL, manifest, start.credential, start.name, start.key, admission.release, admission.invitation
        )

    def _connect(self, make_client: Callable[[Callable[[bytes], None]], Client]) -> Connection:
        self.connection = Connection(self.platform, self._route, make_client, self._sample, self._show, self.tick_ms)
        return self.connection

    async def _play_on_one_socket(self, scene: Scene, travel: Travel, entrance: Entrance) -> tuple[str, bool]:
        """Returns why the socket closed, and whether the player had played on it."""
        connection = self._connect(partial(self.next_client, scene.colliders_of, scene.manifest.room))
        scene.client = connection.client
        session, reviser = connection.client.session, Reviser(self.content, travel, connection, self._page.say)
        session.listeners += (self._relay, scene.follow_rules, travel.hear, reviser.hear)
        if self._seated:
            gc.collect()  # The last client and its places. A heap never shrinks, and no tick is waiting now.
        if destination := await connection.greet(self._hello(self.content.digest)):
            try:
                await entrance.load(destination)
            except StreamError as error:
                if not destination.manifest:
                    raise
                self._page.say(Revising("failed", str(error)))
                connection.closed(str(error))  # By the next try there may be a newer one.
            else:
                self._latch.drop_presses()
                session.enter()
                if destination.manifest:
                    self._page.say(Revising("done", destination.manifest if self._seated else ""))
        reason = await connection.ended
        reviser.close()
        if not self._seated and scene.streaming and (failure := scene.streaming.failure()):
            raise failure
        return reason, connection.client.character is not None

    def _begin(self, start: Start) -> None:
        self.platform.start_clock_at(start.time_origin_ms)
        try:
            self._restored = state = read_checkpoint(start.checkpoint) if start.checkpoint else self._restored
        except FormatError:
            self._restored = state = replace(self._restored, refused_checkpoints=1)
        self._route.room, self.refused_checkpoints = state.room or start.room, state.refused_checkpoints
        self.corrections, self.reconnections = state.corrections, state.reconnections
        self._start.set_result(start)
        tended(asyncio.create_task(self._leave_checkpoints(start.checkpoint)))

    async def _leave_checkpoints(self, checkpoint: bytes) -> None:
        """Until this worker has played, the one that it was given still stands."""
        self._checkpoint = checkpoint
        while True:
            self._leave_checkpoint()
            await asyncio.sleep(CHECKPOINT_S)

    def _leave_checkpoint(self) -> None:
        if self._seated and self.scene and self.travel:
            counts = self.corrections, self.reconnections, self.travel.count, self.refused_checkpoints
            state = WorkerState(
                self.content.digest, self._route.room, self.travel.shown_place, self.scene.ghost_shown, *counts
            )
            self._checkpoint = write_checkpoint(state)
        self._page.say(Checkpoint(self._checkpoint))

    def _sample(self) -> Command:
        command = self._latch.sample()
        held = self.connection and self.connection.client.session.held
        if held or (self.travel and self.travel.committed):
            return Command()
        if self.autopilot and self.travel and self.travel.waiting:
            self.autopilot.keep_waiting()
        return self.autopilot.steer(command, self.connection.client) if self.autopilot and self.connection else command

    def _show(self) -> None:
        """All that follows a tick of the client."""
        assert self.scene is not None and self.travel is not None and self.connection is not None
        scene, client = self.scene, self.connection.client
        session, character = client.session, client.character
        assert character is not None and session.room is not None
        self.travel.update(client, character, self._controls.held.yaw / FULL_TURN)
        scene.camera_reach, scene.eye = self._controls.camera_reach, self._controls.eye
        playable = True
        if streaming := scene.streaming:
            streaming.follow(character, self._controls, self.render_budget if self._seated else None, self._page.say)
            playable = character is self._seated or streaming.admits()
            if not self._seated and streaming.failure():
                self.rejoin()
        scene.show(client, character)
        self._tell_page(scene, character, session.room, playable=playable)
        if self._new_budget and playable:  # Only now is it known both from where and on what the place is seen.
            self._start_background_loading(scene, self.travel, self._new_budget)
        if self._sounds:
            self._sounds.update(self.platform.now())
        errors = character.take_errors()
        self.corrections += len(errors)
        self.error_cm.append(100 * max(errors, default=0.0))

    def _tell_page(self, scene: Scene, character: OwnCharacter, room: int, *, playable: bool) -> None:
        """Of a new prompt, place or seat."""
        if scene.prompt != self._prompt:
            self._prompt = scene.prompt
            self._page.say(Offer(scene.prompt))
        assert scene.here is not None
        manifest, here = scene.manifest, scene.here.place
        if moved := self._described != (character, scene.here):
            self._described = character, scene.here
            viewpoints = here.layout.viewpoints
            self._page.say(Setting(manifest.interface, here.name, viewpoints, manifest.title, manifest.view))
        if playable and character is not self._seated:
            self._seated = character
            self._page.say(Seated(room, character.body[FACING], manifest.view))
        if moved:
            self._leave_checkpoint()

    def _start_background_loading(self, scene: Scene, travel: Travel, render_budget: RenderBudget) -> None:
        """Sounds, finer detail and the places beyond portals, none of which may delay the first frame."""
        from .sounds import Sounds

        self._sounds = self._sounds or Sounds(self.content, scene, self._page.say)
        if self.refiner:
            self.refiner.close()
        self.refiner = Refiner(self.content, scene.bridge, render_budget, scene.eyes)
        self._new_budget, travel.speculating = None, True
        self._follow_scene()

    def _relay(self, event: Event) -> None:
        if isinstance(event, Relayed):
            self._page.say(event)
        elif self._sounds:
            self._sounds.hear(event)

    def _follow_scene(self) -> None:
        if self.refiner and (scene := self.scene):
            self.refiner.follow(scene.staged_places, scene.gpu_assets.numbers)

    def _hear(self, note: ToWorker) -> None:
        match note:
            case Controls():
                self._controls = note
                self._latch.set(note.held)
            case Start():
                self._begin(note)
            case RenderBudget():
                self.render_budget = self._new_budget = note
            case Prepared() | Hidden():
                self._gpu.hear(note)
            case Turned() if self.travel:
                self.travel.turning = False
            case Call():
                tended(asyncio.create_task(self._answer(note)))
            case _ if isinstance(note, Asked):
                self._ask(note)

    def _ask(self, request: Asked) -> None:
        if isinstance(request, Rename):
            self._start.result().name = request.name  # For the next Hello.
        if self.connection and self.connection.client.character:
            self.connection.client.session.ask(request)

    async def _answer(self, call: Call) -> None:
        self._page.say(Answer(call.number, await self.commands.run(call.name, call.arguments)))
