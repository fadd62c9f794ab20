"""Keeps an entity for each body in view: the player's own, peers, the rules' characters, and the ghost of F2."""

from collections.abc import Callable, Mapping
from math import hypot, inf, tau
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple, replace

from ...shared.client.peers import BEYOND, PeerView
from ...shared.content.manifest import Manifest
from ...shared.content.material import Material
from ...shared.content.model import NO_CLIP, Geometry, Model, ModelRef
from ...shared.content.space import Tint
from ...shared.content.things import Playback, Stances, Thing
from ...shared.entities.handles import Entities
from ...shared.entities.store import EntityStore
from ...shared.presentation.messages import NO_MODEL, Label
from ...shared.records import Array
from ...shared.settings import MAX_ROOM_PLAYERS
from ...shared.wire.messages import Member
from ..presentation.bridge import Bridge
from .looks import ResolvedLook
from .playback import Moment, clip_state_of

GHOST = MAX_ROOM_PLAYERS  # An entity's id is its slot, and this is one that no player has.
GHOST_SCALE = 0.96  # Hidden inside the player while the two agree.
GHOST_MATERIAL = Material(color=(0.1, 0.3, 0.4, 1.0), emissive=(0.25, 0.8, 1.0), tinted=False)
RESTYLE = -1  # In place of a stance: all of its appearance must be committed again.


class Appearance(NamedTuple):
    number: int = NO_MODEL
    model: ModelRef | None = None
    tint: Tint = (255, 255, 255, 255)
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)
    stances: Stances = Stances()
    playing: Playback | None = None
    label: Label | None = None
    stage: int | None = None  # Of the place that a character's look belongs to.


def appearance_of(thing: Thing, resolved: ResolvedLook, stage: int) -> Appearance:
    """Of one of the rules' characters."""
    if thing.hidden:
        return Appearance()
    look, scale, label = resolved.look, tuple(map(hypot, *thing.transform))[:3], resolved.label(thing.label)
    return Appearance(resolved.number, look.model, thing.tint, scale, look.stances, thing.playing, label, stage)


def ghost_of(avatar: Model) -> Model:
    geometries = [Geometry(replace(each.mesh, colors=None), GHOST_MATERIAL) for each in avatar.geometries]
    return replace(avatar, geometries=geometries, lights=())


class Characters:
    def __init__(self, store: EntityStore, bridge: Bridge) -> None:
        self.due = inf  # The view tick at which a clip ends, and appearances must be updated.
        self._store, self._bridge = store, bridge
        self._slots = np.zeros(0, "i4")
        self._entities = store.find(self._slots)
        self._scaled: tuple[Array, ...] | None = None  # Their transforms and scales, while those stay the same.
        self._ghost = NO_MODEL  # The number of its model, once it has been shown.
        # By slot:
        self._members: dict[int, Member] = {}
        self._appearances: dict[int, Appearance] = {}
        self._ends: dict[int, float] = {}
        self._models = np.full(GHOST + 1, NO_MODEL, "i4")
        self._tints = np.full((GHOST + 1, 4), 255, "u1")
        self._scales = np.ones((GHOST + 1, 3), "f8")
        self._clips = np.full((GHOST + 1, len(Stances.__struct_fields__)), NO_CLIP, "i4")  # For each stance.
        self._starts = np.full(GHOST + 1, np.nan, "f8")  # Of a clip that is played in place of those.
        self._holds = np.zeros(GHOST + 1, "u1")
        self._stances = np.full(GHOST + 1, RESTYLE, "i4")  # As last shown.
        self._stages = np.zeros(GHOST + 1, "u1")

    def set_avatar(self, manifest: Manifest, number: int, avatar: Model) -> None:
        """`number` is the bridge's for it. The last one's model may be dropped at once."""
        self._manifest, self._number, self._avatar = manifest, number, avatar
        self._reset([*(slot for slot, member in self._members.items() if not member.thing), GHOST], number)
        if self._ghost != NO_MODEL:
            self._bridge.drop([self._ghost])
            self._ghost = NO_MODEL

    def hide_stage(self, stage: int) -> None:
        """Hides the characters whose looks are of the place on this stage, so that its models can be dropped."""
        self._reset([slot for slot, appearance in self._appearances.items() if appearance.stage == stage], NO_MODEL)

    def update_appearances(
        self, members: Mapping[int, Member], own_slot: int, character: Callable[[Member], Appearance], now: Moment
    ) -> None:
        """`character` gives the appearance of a member that is no player."""
        if left := self._members.keys() - members.keys():
            self._reset(list(left), NO_MODEL)
        for slot, member in members.items():
            ended = now.view_tick >= self._ends.get(slot, inf)
            if ended or member.thing or member is not self._members.get(slot):
                self._members[slot] = member
                appearance = character(member) if member.thing else self._player(member, slot != own_slot)
                if ended or appearance != self._appearances.get(slot):
                    self._set_appearance(slot, appearance, now)
        self._scales[GHOST] = GHOST_SCALE * self._scales[own_slot]
        self.due, self._scaled = min(self._ends.values(), default=inf), None

    def show_ghost(self) -> None:
        if self._ghost == NO_MODEL:
            self._ghost = self._bridge.add_model(ghost_of(self._avatar))
        self._models[GHOST], self._clips[GHOST] = self._ghost, astuple(self._manifest.stances)

    def set_stages(self, sides: Array, stage: int) -> None:
        """Puts those who are beyond the window on the other stage than the player's."""
        stages = np.append(sides == BEYOND, False).astype("u1") ^ np.uint8(stage)
        self._stances[stages != self._stages], self._stages = RESTYLE, stages

    def show(self, view: PeerView, time: float) -> None:
        store, slots = self._store, view.slots
        if slots.tobytes() != self._slots.tobytes():
            self._set_slots(slots)
        if self._scaled is None:
            x, y, z = self._scales[slots].T
            self._scaled = np.zeros((len(slots), 3, 4), "f8"), x, -x, z
            self._scaled[0][:, 1, 1] = y
        (transforms, x, minus_x, z), angles = self._scaled, view.poses[:, 3] * tau
        cosines, sines = np.cos(angles), np.sin(angles)
        transforms[:, 0, 0], transforms[:, 0, 2], transforms[:, :, 3] = cosines * x, sines * z, view.poses[:, :3]
        transforms[:, 2, 0], transforms[:, 2, 2] = sines * minus_x, cosines * z
        store.commit(self._entities, transforms=transforms)
        if np.count_nonzero(changed := view.cut | (view.stances != self._stances[slots])):
            if np.count_nonzero(view.cut):
                store.commit(self._entities[view.cut], cut=True)
            self._restyle(self._entities[changed], slots[changed], view.stances[changed], time)

    def _restyle(self, entities: Entities, slots: Array, stances: Array, time: float) -> None:
        """In a crowd some stance changes on every tick, and that alone needs only another clip."""
        if np.count_nonzero(self._stances[slots] == RESTYLE):
            models, tints, holds = self._models[slots], self._tints[slots], self._holds[slots]
            self._store.commit(entities, models=models, tints=tints, clip_holds=holds, stages=self._stages[slots])
        self._stances[slots], starts = stances, self._starts[slots]
        clips = self._clips[slots, np.minimum(stances, self._clips.shape[1] - 1)]
        self._store.commit(entities, clips=clips, clip_starts=np.where(np.isnan(starts), time, starts))

    def _player(self, member: Member, other: bool) -> Appearance:
        manifest = self._manifest
        height, tagged = manifest.movement.height, other and member.name and manifest.interface.ui.name_tags
        tag = Label(member.name, (0.0, height, 0.0)) if tagged else None
        scale = (member.movement.height / height,) * 3
        return Appearance(
            self._number, manifest.avatar, (*member.tint, 255), scale, manifest.stances, member.playing, tag
        )

    def _set_appearance(self, slot: int, appearance: Appearance, now: Moment) -> None:
        state = clip_state_of(appearance.playing, appearance.model, now)
        playing = state.clip != NO_CLIP
        self._appearances[slot], self._ends[slot], self._stances[slot] = appearance, state.ends, RESTYLE
        self._models[slot], self._tints[slot], self._scales[slot] = appearance.number, appearance.tint, appearance.scale
        self._clips[slot] = state.clip if playing else astuple(appearance.stances)
        self._starts[slot], self._holds[slot] = state.start if playing else np.nan, state.holds
        self._bridge.set_label(slot, appearance.label)

    def _reset(self, slots: list[int], number: int) -> None:
        """They show this model until their appearances are updated."""
        self._models[slots], self._clips[slots], self._stances[slots] = number, NO_CLIP, RESTYLE
        self._store.commit(
            self._store.find(list({*self._slots.tolist()}.intersection(slots))), models=number, clips=NO_CLIP
        )
        for slot in self._members.keys() & slots:
            del self._members[slot], self._appearances[slot], self._ends[slot]
            self._bridge.set_label(slot, None)

    def _set_slots(self, slots: Array) -> None:
        """Creates and removes entities, so that there is one for each of these."""
        change = np.zeros(GHOST + 1, "i1")
        change[slots] = 1
        change[self._slots] -= 1
        self._store.remove(self._store.find((change < 0).nonzero()[0]))
        self._store.create((change > 0).nonzero()[0])
        self._stances[change > 0] = RESTYLE
        self._slots, self._entities, self._scaled = slots, self._store.find(slots), None
