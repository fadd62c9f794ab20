"""Everything that the room moves is shown a little in the past, between two snapshots. None of it is predicted."""

from collections.abc import Iterable, Mapping
from math import floor
from typing import NamedTuple

import numpy as np

from ..movement.colliders import Colliders
from ..records import Array, Bytes, Vec3
from ..settings import MAX_ROOM_PLAYERS, TICK_HZ
from ..wire.messages import Member
from ..wire.snapshots import Tracks

HERE, BEYOND, ELSEWHERE = range(3)  # The side of the watched portal that a peer is on.

HISTORY_TICKS = 32
CATCH_UP_PACE = 1.5  # After a stall, peers hurry to the present instead of jumping there.
HANDOVER_FADE = 0.8  # Each tick, of the jump between a platform's time and the view's when a peer steps on or off.


class PeerView(NamedTuple):
    slots: Array  # i4[n], in order
    poses: Array  # f8[n, 4]: x, y, z, and facing in turns
    stances: Array  # u1[n]
    cut: Array  # bool[n]: jumped here since the last view


_NOBODY = PeerView(np.zeros(0, "i4"), np.zeros((0, 4), "f8"), np.zeros(0, "u1"), np.zeros(0, "?"))


class Peers:
    def __init__(self, max_extrapolation_s: float) -> None:
        self.tracks = Tracks()
        self.shown_tick = 0.0
        self.max_extrapolation_s = max_extrapolation_s
        self.sides = np.zeros(MAX_ROOM_PLAYERS, "u1")  # By slot. It is replaced when it changes.
        self._any_elsewhere = False
        self._places: list[Colliders] = []  # By side.
        self._carried = False  # Whether anyone has been seen to ride.
        self._newest = self._viewed_at = 0
        self._history = np.zeros((HISTORY_TICKS, MAX_ROOM_PLAYERS, 4), "f8")
        self._cut = np.zeros(MAX_ROOM_PLAYERS, "?")
        # By slot, for riders: the platform at the last view, how far it put them ahead, and what is left to fade.
        self._ridden = np.zeros(MAX_ROOM_PLAYERS, "i4")
        self._ahead = np.zeros((MAX_ROOM_PLAYERS, 3), "f8")
        self._fading = np.zeros((MAX_ROOM_PLAYERS, 3), "f8")

    def sort(self, members: Iterable[Member], places: Mapping[str, Colliders]) -> None:
        """Notes who is where. `places` holds the player's own, and then the watched one if there is any."""
        side_of = {place: side for side, place in enumerate(places)}
        sides = {member.slot: side_of.get(member.place, ELSEWHERE) for member in members}
        self.sides = np.zeros_like(self.sides)
        self.sides[list(sides)] = list(sides.values())
        self._any_elsewhere = ELSEWHERE in sides.values()
        self._places = list(places.values())

    def read(self, snapshot: Bytes, tick: int) -> None:
        tracks = self.tracks
        tracks.read(snapshot)
        self._carried = self._carried or bool(np.count_nonzero(tracks.anchors))
        poses = self._placed(tracks.poses(), tick) if self._carried else tracks.poses()
        first = max(self._newest + 1, tick - HISTORY_TICKS + 1)  # The room may have skipped some ticks.
        for heard in range(first, tick + 1):
            self._history[heard % HISTORY_TICKS, tracks.slots] = poses
        self._newest = tick
        if len(tracks.cut):
            self._history[:, tracks.cut] = self._history[tick % HISTORY_TICKS, tracks.cut]
            self._cut[tracks.cut] = True

    def latest(self, slot: int) -> Vec3:
        """Where a peer who is in view was at the last snapshot."""
        x, y, z, _ = self._history[self._newest % HISTORY_TICKS, slot].tolist()
        return x, y, z

    def view(self, view_tick: float, own_tick: int) -> PeerView:
        """Returns the peers at `view_tick`, with riders on their platforms as those stand at `own_tick`."""
        paced = self.shown_tick + CATCH_UP_PACE * (own_tick - self._viewed_at)
        if paced > self._newest - HISTORY_TICKS + 2:
            view_tick = min(view_tick, paced)
        self.shown_tick = shown = max(
            min(view_tick, self._newest + self.max_extrapolation_s * TICK_HZ), self._newest - HISTORY_TICKS + 1
        )
        self._viewed_at = own_tick
        slots, earlier = self.tracks.slots, min(floor(shown), self._newest - 1)
        if not len(slots):
            return _NOBODY
        poses = self._history[earlier % HISTORY_TICKS].take(slots, 0)
        change = self._history[(earlier + 1) % HISTORY_TICKS].take(slots, 0) - poses
        change[:, 3] -= change[:, 3].round()  # The short way round.
        poses += change * (shown - earlier)
        cut = self._cut[slots]
        self._cut[:] = False
        if self._carried:
            poses[:, :3] += self._rider_offsets(slots, cut, own_tick)
        view = PeerView(slots, poses, self.tracks.stances[slots], cut)
        # The room goes on sending those beyond a portal until it hears that the portal is no longer watched.
        if self._any_elsewhere and not (shown_here := self.sides[slots] != ELSEWHERE).all():
            return PeerView(*(column[shown_here] for column in view))
        return view

    def _rider_offsets(self, slots: Array, cut: Array, own_tick: int) -> Array:
        anchors, ahead = self.tracks.anchors[slots], np.zeros((len(slots), 3), "f8")
        if anchors.any():
            now, then = (self._placed(self.tracks.poses(), tick) for tick in (own_tick, self.shown_tick))
            ahead = now[:, :3] - then[:, :3]
        fading = self._fading[slots] * HANDOVER_FADE
        handed_over = anchors != self._ridden[slots]
        fading[handed_over] += (self._ahead[slots] - ahead)[handed_over]
        fading[cut] = 0
        self._ridden[slots], self._ahead[slots], self._fading[slots] = anchors, ahead, fading
        offsets: Array = ahead + fading
        return offsets

    def _placed(self, poses: Array, tick: float) -> Array:
        """Moves each rider's pose to where its platform is at `tick`."""
        slots = self.tracks.slots
        for side, colliders in enumerate(self._places):
            if not len(ids := colliders.platform_ids):
                continue
            anchors = self.tracks.anchors[slots]
            if len(riders := anchors.nonzero()[0]):
                platforms = np.minimum(ids.searchsorted(anchors[riders]), len(ids) - 1)
                # A thing is no platform here until its kind has loaded.
                known = (self.sides[slots[riders]] == side) & (ids[platforms] == anchors[riders])
                riders, shifts = riders[known], colliders.shifts_at(tick)[platforms[known]]
                poses[riders, :3] = (shifts[:, :, :3] @ poses[riders, :3, None])[:, :, 0] + shifts[:, :, 3]
        return poses
