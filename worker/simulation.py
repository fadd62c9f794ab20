"""The worker's life: verify the manifest, load the place, play in a room, and come back when the socket is lost."""

import asyncio
from collections.abc import Callable
from functools import partial
from random import random

from ..shared.admission import Admission
from ..shared.client.character import OwnCharacter
from ..shared.client.client import Client
from ..shared.client.latch import Latch
from ..shared.commands import Commands, Series
from ..shared.content.units import IntegrityError
from ..shared.conversation import (
    Answer,
    Appetite,
    Call,
    Company,
    Controls,
    Conversation,
    Progress,
    Reconnecting,
    Seated,
    Start,
    ToWorker,
)
from ..shared.movement.body import FACING
from ..shared.movement.colliders import Colliders
from ..shared.presentation.channel import Link
from ..shared.records import FormatError
from ..shared.settings import RoomSettings
from ..shared.wire.messages import Reason
from .connection import Connection
from .content import Content, LoadedPlace
from .platform import DownloadError, Platform
from .refining import Refiner
from .scene import Scene

FIRST_RETRY_S = 0.25
MAX_RETRY_S = 4.0
MAX_RETRIES = 30  # About a minute and a half.
STEADY_S = 5.0  # A connection that played this long was a success, and retries count from nothing again.
FINAL_REASONS = (Reason.OUTDATED, Reason.FULL, Reason.REPLACED)
REJOIN = "rejoin"


class Simulation:
    def __init__(self, platform: Platform, admission: Admission, scene: Link, page: Link) -> None:
        self.platform, self.admission = platform, admission
        self.commands = Commands()
        self.content = Content(platform, admission.content, lambda fraction: self._page.say(Progress(fraction)))
        self.scene: Scene | None = None
        self.connection: Connection | None = None
        self.next_client: Callable[[Colliders, RoomSettings, Callable[[bytes], None]], Client] = Client
        self.tick_ms, self.error_cm = Series(), Series()
        self.corrections = self.reconnections = 0
        self.refiner: Refiner | None = None
        self._refining: tuple[LoadedPlace, asyncio.Task[None]] | None = None
        self._scene_link = scene
        self._page: Conversation[ToWorker] = Conversation(page, ToWorker, self._hear)
        self._start: asyncio.Future[Start] = asyncio.get_running_loop().create_future()
        self._latch = Latch()
        self._camera_reach = 0.0
        self._appetite: Appetite | None = None
        self._room: int | None = None
        self._character: OwnCharacter | None = None  # The one that the page has been told of.
        self._company = 0
        self._answering: set[asyncio.Task[None]] = set()

    async def run(self) -> tuple[str, str]:
        """Plays for as long as it can. Returns the reason for the failure page, and its detail."""
        try:
            return await self._play()
        except DownloadError as error:
            return "content", str(error)
        except FormatError as error:
            return "integrity", f"{'Refused' if isinstance(error, IntegrityError) else 'Not valid'}: {error}"
        finally:
            if self.connection:
                self.connection.closed("")

    def rejoin(self) -> None:
        if self.connection:
            self.connection.closed(REJOIN)

    async def _play(self) -> tuple[str, str]:
        manifest = await self.content.manifest(self.admission.manifest)
        self.scene = scene = Scene(self._scene_link, manifest)
        if len(manifest.places) == 1:  # No need to ask the room which, or to wait for the page.
            scene.install(await self.content.place(manifest, manifest.start))
        start = await self._start
        self.platform.start_clock_at(start.time_origin_ms)
        self._room, retries = start.room, 0
        while True:
            began, make_client = self.platform.now(), partial(self.next_client, lambda _: scene.colliders, manifest.room)
            connection = Connection(
                self.platform, self.admission.rooms, make_client, self._latch, self._show, self.tick_ms
            )
            self.connection = connection
            if place := await connection.greet(self.admission.manifest, start.credential):
                if place not in manifest.places:
                    raise FormatError(f"the room named a place, {place!r}, that the manifest lacks")
                if scene.place is None or scene.place.name != place:
                    scene.install(await self.content.place(manifest, place))
                connection.client.session.enter(self._room)
            reason = await connection.ended
            if reason in FINAL_REASONS:
                return reason, ""
            if reason == REJOIN:
                continue
            retries = 1 if connection.client.character and self.platform.now() - began > STEADY_S else retries + 1
            if retries > MAX_RETRIES:
                return "disconnected", reason
            self.reconnections += 1
            self._page.say(Reconnecting())
            # Spread out, so that a room's players do not all return in the same instant.
            await asyncio.sleep(min(FIRST_RETRY_S * 2 ** (retries - 1), MAX_RETRY_S) * (0.5 + random() / 2))

    def _show(self) -> None:
        assert self.scene is not None and self.connection is not None
        client = self.connection.client
        session, character = client.session, client.character
        assert character is not None and session.room is not None
        self.scene.camera_reach = self._camera_reach
        self.scene.show(client, character)
        if character is not self._character:
            self._character, self._room = character, session.room
            self._refine(self.scene)
            self._page.say(Seated(session.room, character.body[FACING], self.scene.manifest.view))
        if self._company != len(session.members):
            self._company = len(session.members)
            self._page.say(Company(self._company))
        errors = character.take_errors()
        self.corrections += len(errors)
        self.error_cm.append(100 * max(errors, default=0.0))

    def _refine(self, scene: Scene) -> None:
        """Starts streaming the place's finer units, once it is known from where and on what they are seen."""
        if scene.place is None or self._appetite is None or (self._refining and self._refining[0] is scene.place):
            return
        if self._refining:
            self._refining[1].cancel()
        self.refiner = Refiner(self.content, scene.bridge, self._appetite, scene.place, scene.numbers)
        self._refining = scene.place, asyncio.create_task(self.refiner.run(lambda: scene.head))

    def _hear(self, note: ToWorker) -> None:
        match note:
            case Controls(held, camera_reach):
                self._camera_reach = camera_reach
                self._latch.set(held)
            case Start():
                self._start.set_result(note)
            case Appetite():
                self._appetite = note
                if self.scene:
                    self._refine(self.scene)
            case Call():
                task = asyncio.create_task(self._answer(note))
                self._answering.add(task)
                task.add_done_callback(self._answering.discard)

    async def _answer(self, call: Call) -> None:
        self._page.say(Answer(call.number, await self.commands.run(call.name, call.arguments)))
