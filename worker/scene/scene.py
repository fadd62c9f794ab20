"""The live world as entities: the place that the player is in, the one beyond its window, and the characters."""

from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING

import numpy as np

from ...shared.client.character import OwnCharacter, position_of
from ...shared.client.client import Client
from ...shared.client.peers import PeerView
from ...shared.client.things import KindShapes
from ...shared.content.manifest import Manifest
from ...shared.content.things import Thing
from ...shared.entities.store import EntityStore
from ...shared.movement.body import FACING
from ...shared.movement.character import stance_of
from ...shared.movement.colliders import Colliders
from ...shared.movement.poses import pose_at
from ...shared.presentation.channel import Link
from ...shared.presentation.messages import Outlook, Window
from ...shared.records import Array, FormatError, Vec3
from ...shared.wire.cues import Burst
from ...shared.wire.messages import Bundles, Event, LoadFailed, Locked, Member, Welcome
from ..content import LoadedKind, LoadedPlace
from ..presentation.bridge import Bridge, Subject
from ..presentation.gpu_assets import GpuAssets
from .camera_obstacles import CameraObstacles
from .characters import GHOST, Appearance, Characters, appearance_of
from .playback import Moment
from .staged_place import StagedPlace

if TYPE_CHECKING:
    from ..streaming.controller import StreamingController
    from ..terrain.client import TerrainClient

OFFER_TICKS = 3  # How often to look for a thing in reach.


class Scene:
    def __init__(self, link: Link, manifest: Manifest) -> None:
        self.store = EntityStore()
        self.bridge, self.manifest = Bridge(self.store, link), manifest
        self.gpu_assets = GpuAssets(self.bridge)
        self.here: StagedPlace | None = None
        self.beyond: StagedPlace | None = None
        self.window: int | None = None  # The portal of `here` through which `beyond` is seen.
        self.on_change: Callable[[], None] = lambda: None  # Of `here` or `beyond`, or of their kinds.
        self.streaming: StreamingController | None = None  # From the first place that streams.
        self.start_terrain: Callable[[], Awaitable[TerrainClient]] | None = None
        self.terrain_client: TerrainClient | None = None  # From the first place that has terrain.
        self.client: Client | None = None  # The latest, even before it has ticked.
        self.bundles: Collection[str] = ()  # Those that the rules ask for.
        self.eye: Vec3 | None = None  # Of a camera that has left the player.
        self.peers: PeerView | None = None
        self.camera_reach = 0.0  # How far the camera may be from the head, in the player's heights.
        self.head: Vec3 = (0.0, 0.0, 0.0)
        self.ghost_shown = False
        self.prompt = ""  # Of the thing in reach.
        self._locked: dict[str, list[int]] = {}
        self._characters = Characters(self.store, self.bridge)
        self._styled_for: tuple[object, ...] = ()  # All that their appearances depend on.
        self._character_slots: dict[int, int] = {}  # In `here`, by thing.
        self._client: Client | None = None  # The last that has ticked.
        self._kinds: list[dict[str, LoadedKind]] = []  # Of each place, as the client has them.
        self._obstacles: CameraObstacles | None = None
        self._tick = 0
        self.sides: Array = np.zeros(0, "u1")  # Of `peers`, by slot.
        self._shown: tuple[OwnCharacter, int] | None = None  # With its count of teleports.

    @property
    def staged_places(self) -> list[StagedPlace]:
        return [staged for staged in (self.here, self.beyond) if staged]

    def colliders_of(self, place: str) -> Colliders:
        for staged in self.staged_places:
            if staged.place.name == place:
                return staged.colliders
        raise FormatError(f"the room has put the player in {place!r}, which is not loaded")

    def eyes(self) -> list[Vec3]:
        """From where `here`, and then `beyond` if there is one, are seen."""
        eye = self.eye or self.head
        if not (self.here and self.beyond):
            return [eye]
        if self.window is None:
            return [eye, self.beyond.place.layout.spawns[0].position]
        return [eye, self.here.portals[self.window].arrival.position]

    async def equip_for(self, place: LoadedPlace) -> None:
        """Starts the terrain's worker, if `place` needs it. Await it before `set_beyond`."""
        if place.layout.terrain and self.start_terrain:
            self.terrain_client = await self.start_terrain()

    def set_beyond(self, place: LoadedPlace, colliders: Colliders) -> None:
        """Puts `place` on the other stage, which must be clear. Nothing of it is seen until a window or a swap."""
        self.gpu_assets.add_all(place)
        stage = self.here.stage ^ 1 if self.here else 0
        self.beyond = StagedPlace(place, colliders, stage, self.store, self.bridge, self.gpu_assets)
        if place.layout.streaming or place.layout.terrain:
            from ..streaming.controller import StreamingController  # A small place does without it.

            self.streaming = self.streaming or StreamingController(self, place.pool.time_slice)
            self.streaming.attach(self.beyond)
        if self.here and self.here.place.name == place.name:  # Another revision, whose things will be much the same.
            for kind in self.here.looks.kinds:
                self.beyond.looks.load(kind)
        self.on_change()

    def clear_beyond(self) -> None:
        """Also takes back the models of a place that was on its way there."""
        staged, self.beyond = self.beyond, None
        if staged:
            self._characters.hide_stage(staged.stage)
            self._styled_for = ()
            if self.streaming:
                self.streaming.detach(staged)
            staged.close()
        self.set_window(None)
        places = [each for each in self.gpu_assets.owners if isinstance(each, LoadedPlace)]
        self.gpu_assets.remove([each for each in places if not (self.here and each is self.here.place)])
        if staged:
            self.on_change()

    def swap(self) -> StagedPlace:
        """Makes the place beyond the one that is solid and seen. The one that was is now beyond.

        It may be of another revision, whose manifest and avatar are the scene's from then on.
        """
        assert self.beyond is not None
        self.here, self.beyond = self.beyond, self.here
        if self.beyond is None or self.here.place.manifest is not self.manifest:
            self.manifest, self._styled_for = self.here.place.manifest, ()
            digest = self.manifest.avatar.unit.digest
            self._characters.set_avatar(self.manifest, self.gpu_assets.numbers[digest], self.here.place.models[digest])
        self.bridge.set_environment(self.here.place.layout.environment)
        self.set_window(None)
        self.on_change()
        return self.here

    def set_window(self, portal: int | None) -> None:
        here, beyond, window = self.here, self.beyond, None
        self.window = portal
        if here is None:
            return
        doorways = here.doorways(self.locked_in(here))
        if beyond and portal is not None:
            window = Window(portal, here.portals[portal].exit, beyond.place.layout.environment)
            others = beyond.doorways(self.locked_in(beyond))
            doorways += [each for each in others if each.base.position != window.exit.position]
        self.bridge.set_outlook(Outlook(here.stage, tuple(doorways), window))

    def locked_in(self, staged: StagedPlace) -> Collection[int]:
        """Its portals that would refuse the player."""
        return self._locked.get(staged.place.name, ())

    def position_of(self, thing: Thing) -> Vec3:
        """Where a thing of `here` is now. A character that is out of view is where it started."""
        row = self.store.row_of(self._character_slots.get(thing.id, -1))
        x, y, z = (
            float(each[3]) for each in (pose_at(thing, self._tick) if row is None else self.store.transforms[row])
        )
        return x, y, z

    def sounding(self) -> list[tuple[int, str, Vec3]]:
        """The id, sound and position of each thing of `here` that can be heard."""
        things = self.here.things.sounding.values() if self.here else ()
        return [(thing.id, thing.sound, self.position_of(thing)) for thing in things]

    def show(self, client: Client, character: OwnCharacter) -> None:
        """Publishes the tick that `client` has just made."""
        session, time, here = client.session, client.time, self.here
        assert here is not None
        if client is not self._client:
            self._client, self._kinds = client, []
            session.listeners.append(self._hear)
        now, self._tick = Moment(time, character.tick, session.clock.view_tick(time)), character.tick
        jumped, self._shown = self._shown != (character, character.teleports), (character, character.teleports)
        here.show(client.here if client.here and client.here.scenery is here.colliders else None, now, cut=jumped)
        if self.beyond and self.window is not None:
            self.beyond.show(client.beyond, now, cut=jumped)
        if self.manifest.kinds or self._kinds:
            self._share_kinds(client)
        self._update_appearances(client, here, now)
        position = character.drawn_position(time)
        self._show_characters(client, character, position, jumped=jumped)
        if character.tick % OFFER_TICKS == 0 or jumped:
            self.prompt = thing.prompt if (thing := client.offer()) else ""
        subject = self._subject(session.slot, character, position)
        if self.streaming and not self.bridge.delivered:
            with self.streaming.streamer.pacer.counting():
                self.bridge.publish(time, subject)
        else:
            self.bridge.publish(time, subject)

    def follow_rules(self, event: Event) -> None:
        """Which portals are locked, and which bundles are wanted. It must hear all of a session's events."""
        if isinstance(event, Locked) or (isinstance(event, Welcome) and self._locked):
            self._locked = event.portals if isinstance(event, Locked) else {}
            self.set_window(self.window)
        if isinstance(event, Welcome | Bundles):
            self.bundles = event.names if isinstance(event, Bundles) else ()
            if self.streaming:
                self.streaming.bundle_reporter.keep(self.bundles)

    def _show_characters(self, client: Client, character: OwnCharacter, position: Vec3, *, jumped: bool) -> None:
        """The player, and F2's ghost, are shown as more rows of the view of peers."""
        stance = stance_of(character.body, character.tuning)
        own = [(client.session.slot, (*position, character.body[FACING]), stance, jumped)]
        if self.ghost_shown:
            self._characters.show_ghost()
            truth = character.authority.body
            own.append((GHOST, (*position_of(truth), truth[FACING]), stance, True))
        self.peers = client.view()
        columns = [np.array(b, a.dtype) for a, b in zip(self.peers, zip(*own, strict=True), strict=True)]
        if len(self.peers.slots):
            columns = list(map(np.concatenate, zip(self.peers, columns, strict=True)))
        self._characters.show(PeerView(*columns), client.time)

    def _subject(self, slot: int, character: OwnCharacter, position: Vec3) -> Subject:
        height = character.member.movement.height
        self.head = (position[0], position[1] + height, position[2])
        if self._obstacles is None or self._obstacles.colliders is not character.colliders:
            self._obstacles = CameraObstacles(character.colliders)
        obstacles = self._obstacles.update(self.head, height, self.camera_reach, character.tick)
        return Subject(slot, position, height, obstacles)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Burst):
            self.bridge.burst(event)

    def _share_kinds(self, client: Client) -> None:
        """Tells the room which have failed, and the client which have loaded."""
        tables = [staged.looks for staged in self.staged_places]
        for looks in tables:
            while looks.failures:
                client.session.ask(LoadFailed(looks.failures.pop()))
        kinds = [looks.kinds for looks in reversed(tables) if looks.kinds]
        if kinds != self._kinds:
            self._kinds = kinds
            client.set_kinds(
                {name: KindShapes(kind.cell.looks, kind.meshes) for each in kinds for name, kind in each.items()}
            )
            self.on_change()

    def _update_appearances(self, client: Client, here: StagedPlace, now: Moment) -> None:
        session, beyond = client.session, self.beyond
        state = (
            client,
            session.roster_version,
            here,
            here.things.character_version,
            beyond and beyond.things.character_version,
        )
        if self._styled_for != state or now.view_tick >= self._characters.due:
            self._styled_for, members = state, session.members
            client.peers.max_extrapolation_s = self.manifest.room.max_extrapolation  # A revision may change it.
            self._characters.update_appearances(members, session.slot, self._appearance, now)
            self._character_slots = {
                m.thing: slot for slot, m in members.items() if m.thing and m.place == session.place
            }
        if self.sides is not client.peers.sides:
            self.sides = client.peers.sides
            self._characters.set_stages(self.sides, here.stage)

    def _appearance(self, character: Member) -> Appearance:
        staged = next((staged for staged in self.staged_places if staged.place.name == character.place), None)
        if staged and (thing := staged.things.records.get(character.thing)):
            return appearance_of(thing, staged.looks[thing.look], staged.stage)
        return Appearance()
