"""Who is in a room and where: seats, places, teleports and saves. `Room` adds the tick."""

from heapq import heappop, heappush
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...content.units import digest_of
from ...movement.body import AIRTIME, ANCHOR, FULL_TURN, VX, VZ, X, Z, body_at, tuning_of
from ...movement.character import COYOTE_TICKS, IDLE, MAX_SPEED
from ...records import Array, Vec3
from ...settings import MAX_ROOM_PLAYERS, Movement
from ...wire.messages import Member
from ..kernels.bodies import (
    AIM_PITCH,
    AIM_YAW,
    CUT,
    DISCONTINUITIES,
    DISTURBED,
    FENCED,
    FROZEN,
    HELD,
    PLACE,
    REVISION,
    RIDING,
    STANCE,
    STANDING_IN,
    TICK,
    WATCHED,
)
from ..kernels.columns import Columns
from ..kernels.replication import ASLEEP, WAKING
from ..saves import SavedPlayer
from ..world import LoadedPlace, World
from .place import LivePlace
from .touches import Touches

MAX_CHARACTERS = 256  # In one room.
TINTS = (
    (226, 84, 66), (58, 134, 222), (244, 186, 54), (74, 178, 102), (166, 98, 214), (244, 134, 52),
    (46, 186, 190), (238, 116, 170), (150, 196, 60), (98, 104, 222), (236, 228, 210), (128, 88, 66),
)  # fmt: skip


def player_id(key: str) -> str:
    """The public name of the player with this key. It tells nothing of the key."""
    return digest_of(key.encode())[:16]


class Membership:
    """Facings and aims are in turns."""

    def __init__(self, world: World) -> None:
        self.tick = 0
        self.members: dict[int, Member] = {}
        capacity = min(world.manifest.room.max_players + MAX_CHARACTERS, MAX_ROOM_PLAYERS)
        self._columns = Columns(capacity, world.kernels.flatten)
        self._touches = Touches(self._columns, world.kernels.flatten)
        self._keys: dict[int, str] = {}  # Of players.
        self._free_slots = list(range(capacity))
        self._slots_used = 0
        self._left: list[int] = []
        self._changed: dict[int, Member] = {}
        self._checkpoints: dict[int, tuple[Vec3, float]] = {}
        self._unproven: set[int] = set()  # Those at a saved position whose collision has yet to come.
        self._stored = np.zeros_like(self._columns.footings)
        self._open(world)

    @property
    def full(self) -> bool:
        return not self._free_slots or self.players >= self._settings.max_players

    @property
    def players(self) -> int:
        return len(self._keys)

    def body(self, slot: int) -> Array:
        body: Array = self._columns.states[slot]
        return body

    def aim(self, slot: int) -> tuple[float, float]:
        """The yaw and pitch of the last command that the body obeyed."""
        yaw, pitch = self._columns.status[slot, AIM_YAW : AIM_PITCH + 1].tolist()
        return yaw / FULL_TURN, pitch / FULL_TURN

    def held(self, slot: int) -> int:
        """That command's INTERACT and action bits."""
        return int(self._columns.status[slot, HELD])

    def join(self, key: str, place: LoadedPlace, saved: SavedPlayer | None, **fields: Any) -> int:
        """Seats a player where they left off, if one can still stand there, and else on a spawn. Returns the slot."""
        slot, live, movement = self._free_slots[0], self._places[place.name], self.world.manifest.movement
        member = replace(Member(slot, player_id(key), TINTS[slot % len(TINTS)], movement, place.name), **fields)
        self._keys[slot], self._stored[slot] = key, np.nan
        saved = saved if saved and saved.place == place.name else None
        if saved and not live.surrounds(saved.position, member.movement):
            self._seat(member, saved.position, saved.facing)
            self._unproven.add(slot)
        elif saved and all(live.fit(saved.position, member.movement, self.tick)):
            self._seat(member, saved.position, saved.facing)
        else:
            self._seat(member, *self._spawn_in(live))
        self.wake(slot)
        return slot

    def leave(self, slot: int, belongings: bytes = b"") -> SavedPlayer:
        saved = self.saved(slot, belongings)
        del self._keys[slot]
        self._unseat(slot)
        return saved

    def change_member(self, slot: int, **fields: Any) -> None:
        """The next Roster has the change."""
        if (member := replace(self.members[slot], **fields)) != self.members[slot]:
            self._changed[slot] = self.members[slot] = member

    def sleep(self, slot: int) -> None:
        """Writes no snapshots for this client until it is woken."""
        self._columns.clients[slot] = ASLEEP

    def wake(self, slot: int) -> None:
        self._columns.clients[slot] = WAKING

    def freeze(self, slot: int, on: bool) -> None:
        """A frozen body stays where it is and keeps up with the room's tick, whatever its commands say."""
        status = self._columns.status[slot]
        if on:
            self._columns.states[slot, VX : VZ + 1] = self._columns.states[slot, ANCHOR] = 0
        if on or status[FROZEN]:
            status[FROZEN], status[TICK], status[DISTURBED] = on, self.tick, 1

    def teleport(self, slot: int, position: Vec3, facing: float) -> None:
        """Moves a body at once, and declares it, so that nobody sees it glide."""
        columns, status = self._columns, self._columns.status[slot]
        columns.states[slot] = columns.stand_ins[slot] = body_at(position, facing % 1)
        columns.poses[slot] = columns.footings[slot] = (*position, facing % 1)
        columns.strayed[slot] = status[RIDING] = status[STANDING_IN] = 0
        status[CUT], status[DISTURBED], status[STANCE] = 1, 1, IDLE
        status[DISCONTINUITIES] += 1
        self._touches.cut(slot)
        self._unproven.discard(slot)

    def move(self, slot: int, place: str, position: Vec3 | None, facing: float | None = None) -> None:
        """Teleports a body to any place, or to a spawn there. With no facing, it keeps its own or takes the spawn's."""
        member, live = self.members[slot], self._places[place]
        position, unasked = self._spawn_in(live, slot) if position is None else (position, self._columns.poses[slot, 3])
        if place != member.place:
            self._take_out(slot)
            self.change_member(slot, place=place)
            self._put_in(slot)
        self.teleport(slot, position, float(unasked) if facing is None else facing)

    def respawn(self, slot: int) -> None:
        """Teleports a body to its checkpoint, or else to a spawn."""
        self.teleport(slot, *self._checkpoints.get(slot) or self._spawn_in(self._place_of(slot), slot))

    def set_checkpoint(self, slot: int, checkpoint: tuple[Vec3, float] | None) -> None:
        """It lasts until the body changes place."""
        self._checkpoints.pop(slot, None)
        if checkpoint:
            self._checkpoints[slot] = checkpoint

    def launch(self, slot: int, velocity: Vec3) -> None:
        """Throws a body. However far it takes it, it is motion, and is never snapped."""
        self._columns.states[slot, VX : VZ + 1] = np.nan_to_num(velocity).clip(-MAX_SPEED, MAX_SPEED)
        self._columns.states[slot, AIRTIME] = COYOTE_TICKS + 1
        self._columns.status[slot, DISTURBED] = 1

    def set_movement(self, slot: int, movement: Movement) -> None:
        self._changed[slot] = self.members[slot] = replace(self.members[slot], movement=movement)
        self._columns.tunings[slot] = tuning_of(movement)
        self._columns.status[slot, REVISION] += 1
        self._columns.status[slot, DISTURBED] = 1

    def saved(self, slot: int, belongings: bytes = b"") -> SavedPlayer:
        """Where the player would come back to."""
        x, y, z, facing = self._columns.footings[slot].tolist()
        return SavedPlayer(self._keys[slot], self.members[slot].place, (x, y, z), facing, belongings)

    def take_moved(self) -> list[int]:
        """The slot of every player who has moved since the last call."""
        columns, used = self._columns, self._slots_used
        moved = np.flatnonzero((columns.footings[:used] != self._stored[:used]).any(axis=1)).tolist()
        self._stored[:used] = columns.footings[:used]
        return [slot for slot in moved if slot in self._keys]

    def _open(self, world: World) -> None:
        self.world, self._settings = world, world.manifest.room
        self._places = {name: LivePlace(name, number, world) for number, name in enumerate(world.places, 1)}
        self._crowded: dict[str, LivePlace] = {}  # Those that anybody is in.

    def _prove_saves(self) -> None:
        for slot in list(self._unproven):
            live, where = self._place_of(slot), (self._position(slot), self.members[slot].movement)
            if live.surrounds(*where):
                self._unproven.remove(slot)
                if not all(live.fit(*where, self.tick - 1)):
                    self.move(slot, live.name, None)

    def _place_of(self, slot: int) -> LivePlace:
        return self._places[self.members[slot].place]

    def _position(self, slot: int) -> Vec3:
        x, y, z = self._columns.states[slot, X : Z + 1].tolist()
        return x, y, z

    def _spawn_in(self, live: LivePlace, slot: int = -1) -> tuple[Vec3, float]:
        spawn = live.loaded.emptiest_spawn(self._columns.states[live.slots[live.slots != slot], X : Z + 1])
        return spawn.position, spawn.yaw / 360

    def _seat(self, member: Member, position: Vec3, facing: float) -> None:
        """The member has the lowest free slot, since kernels go through all slots up to the highest."""
        slot, columns = heappop(self._free_slots), self._columns
        self._slots_used, self.members[slot] = max(self._slots_used, slot + 1), member
        columns.status[slot], columns.commands[slot] = 0, 0
        columns.status[slot, TICK], columns.status[slot, AIM_YAW] = self.tick, round(facing * FULL_TURN) % FULL_TURN
        self.set_movement(slot, member.movement)
        self.teleport(slot, position, facing)
        self._put_in(slot)

    def _unseat(self, slot: int) -> None:
        self._take_out(slot)
        del self.members[slot]
        self._changed.pop(slot, None)
        self._left.append(slot)
        heappush(self._free_slots, slot)
        self.sleep(slot)

    def _put_in(self, slot: int) -> None:
        live, thing = self._place_of(slot), self.members[slot].thing
        self._columns.status[slot, PLACE] = self._columns.status[slot, WATCHED] = live.number
        self._columns.status[slot, FENCED] = 0
        live.slots = np.insert(live.slots, live.slots.searchsorted(slot), slot)
        self._crowded[live.name] = live
        if thing:
            live.characters[slot] = thing

    def _take_out(self, slot: int) -> None:
        live = self._place_of(slot)
        self._columns.status[slot, PLACE], live.slots = 0, live.slots[live.slots != slot]
        live.characters.pop(slot, None)
        if self._columns.status[slot, FENCED] and live.residency:
            live.residency.release(slot)
        self._unproven.discard(slot)
        self._checkpoints.pop(slot, None)
        self._touches.forget_body(slot)
        if not len(live.slots):
            del self._crowded[live.name]
