"""One room: the true state of its players. Commands and ticks go in; events, snapshots and change sets come out."""

from collections.abc import Iterator
from heapq import heappop, heappush

import numpy as np
from msgspec.structs import replace

from ..content.place import Portal
from ..content.units import digest_of
from ..movement.body import AIRTIME, RADIUS, VX, VZ, Command, X, Y, Z, body_at, tuning_of
from ..movement.character import COYOTE_TICKS, MAX_SPEED
from ..portals import touches
from ..records import Array, Vec3
from ..settings import Movement
from ..wire.messages import COMMAND_BYTES, COMMAND_DTYPE, COMMAND_WINDOW, Member, Roster
from .bodies import CUT, DISCONTINUITIES, DISTURBED, PLACE, REVISION, TICK, WATCHED
from .columns import Columns
from .replication import ASLEEP, WAKING
from .saves import ChangeSet, SavedPlayer
from .world import Stage, World

SMALL_ROOM = 64  # In a larger one, a newcomer comes into each view at its next turn rather than at once.
TRAVEL_SLACK = 0.1  # In heights, so that rounding and a small push refuse nobody.
TINTS = (
    (226, 84, 66), (58, 134, 222), (244, 186, 54), (74, 178, 102), (166, 98, 214), (244, 134, 52),
    (46, 186, 190), (238, 116, 170), (150, 196, 60), (98, 104, 222), (236, 228, 210), (128, 88, 66),
)  # fmt: skip


def player_id(key: str) -> str:
    """The public name of the player with this key. It tells nothing of the key."""
    return digest_of(key.encode())[:16]


class Room:
    def __init__(self, world: World) -> None:
        self.tick = 0
        self.members: dict[int, Member] = {}
        self._world, self._settings = world, world.manifest.room
        self._columns = Columns(self._settings.max_players, world.kernels.flatten)
        self._numbers = {name: number for number, name in enumerate(world.stages, 1)}  # For a body's PLACE.
        self._crowds: dict[Stage, Array] = {}  # The slots in each place that has any.
        self._keys: dict[int, str] = {}
        self._free_slots = list(range(self._settings.max_players))
        self._slots_used = 0
        self._senders: list[int] = []
        self._inbox: list[bytes] = []
        self._left: list[int] = []
        self._changed: dict[int, Member] = {}
        self._travels: dict[int, tuple[Portal | None, int]] = {}  # By slot: through which, and by what tick.
        self._refused: list[int] = []
        self._saved = np.zeros_like(self._columns.footings)

    @property
    def full(self) -> bool:
        return not self._free_slots

    def body(self, slot: int) -> Array:
        body: Array = self._columns.states[slot]
        return body

    def join(self, key: str, stage: Stage, saved: SavedPlayer | None) -> int:
        """Seats a player where they left off, if one can still stand there, and else on a spawn. Returns the slot."""
        slot, columns, movement = heappop(self._free_slots), self._columns, self._world.manifest.movement
        self._slots_used = max(self._slots_used, slot + 1)
        self._keys[slot] = key
        self.members[slot] = Member(slot, player_id(key), TINTS[slot % len(TINTS)], movement, stage.name)
        columns.status[slot], columns.commands[slot], self._saved[slot] = 0, 0, np.nan
        columns.status[slot, TICK] = self.tick
        self.set_movement(slot, movement)
        if saved and saved.place == stage.name and stage.can_stand(saved.position, movement, self.tick):
            self.teleport(slot, saved.position, saved.facing)
        else:
            self._respawn(slot, stage)
        self._put_in(slot, stage)
        self.wake(slot)
        return slot

    def leave(self, slot: int) -> SavedPlayer:
        self._file_commands()  # Whoever takes the slot next must not inherit any.
        saved = self._save(slot)
        self._columns.status[slot, PLACE] = 0
        self._regroup(self._world.stages[saved.place])
        del self.members[slot], self._keys[slot]
        self._changed.pop(slot, None)
        self._travels.pop(slot, None)
        self._left.append(slot)
        heappush(self._free_slots, slot)
        self.sleep(slot)
        return saved

    def sleep(self, slot: int) -> None:
        """Writes no snapshots for this client until it is woken."""
        self._columns.clients[slot] = ASLEEP

    def wake(self, slot: int) -> None:
        self._columns.clients[slot] = WAKING

    def teleport(self, slot: int, position: Vec3, facing: float) -> None:
        """Moves a player at once, and declares it, so that nobody sees them glide."""
        columns = self._columns
        columns.states[slot], columns.footings[slot] = body_at(position, facing % 1), (*position, facing % 1)
        columns.status[slot, [CUT, DISTURBED]] = 1
        columns.status[slot, DISCONTINUITIES] += 1

    def launch(self, slot: int, velocity: Vec3) -> None:
        """Throws a player. However far it takes them, it is motion, and is never snapped."""
        self._columns.states[slot, VX : VZ + 1] = np.nan_to_num(velocity).clip(-MAX_SPEED, MAX_SPEED)
        self._columns.states[slot, AIRTIME] = COYOTE_TICKS + 1
        self._columns.status[slot, DISTURBED] = 1

    def set_movement(self, slot: int, movement: Movement) -> None:
        self._changed[slot] = self.members[slot] = replace(self.members[slot], movement=movement)
        self._columns.tunings[slot] = tuning_of(movement)
        self._columns.status[slot, REVISION] += 1
        self._columns.status[slot, DISTURBED] = 1

    def travel(self, slot: int, portal: int, tick: int) -> None:
        """Once a player's body has reached `tick`, takes them through the portal if they touch it, and else refuses."""
        self._travels[slot] = self._portal(slot, portal), min(tick, self.tick + COMMAND_WINDOW)

    def watch(self, slot: int, portal: int | None) -> None:
        status, through = self._columns.status, self._portal(slot, portal)
        status[slot, WATCHED] = self._numbers[through.to] if through else status[slot, PLACE]
        if through:
            self._columns.lookouts[slot] = through.exit.position

    def take_refusals(self) -> list[int]:
        """The slots whose travels the last tick refused."""
        refused, self._refused = self._refused, []
        return refused

    def submit(self, slot: int, commands: bytes) -> None:
        """Takes encoded commands. One for a tick that is past, or too far ahead, is ignored."""
        self._senders += (slot,) * (len(commands) // COMMAND_BYTES)
        self._inbox.append(commands)

    def skip(self, ticks: int) -> None:
        """Lets time pass unsimulated. Bodies catch up on their commands, unless they are too far behind to have any."""
        self.tick += ticks
        status = self._columns.status[: self._slots_used]
        lost = status[:, TICK] < self.tick - COMMAND_WINDOW // 2
        status[lost, TICK], status[lost, DISTURBED] = self.tick, 1

    def advance(self, most_peers: int) -> Roster | None:
        """Runs one tick. Returns an event that every client must get before its snapshot, if there is one."""
        self.tick += 1
        self._file_commands()
        if self._travels:  # Before the step, which gives peers each traveller's pose in the new place.
            self._settle_travels()
        columns, kernels = self._columns, self._world.kernels
        for stage, slots in self._crowds.items():
            if self._settings.pushing:
                by_x = slots[columns.states[slots, X].argsort()]
                kernels.push_apart(columns.bodies, kernels.flatten(by_x), float(columns.tunings[slots, RADIUS].max()))
            kernels.advance(stage.colliders.solids, columns.bodies, kernels.flatten(slots), self.tick)
        roster = Roster(self._left, list(self._changed.values())) if self._left or self._changed else None
        review = bool(self._changed) and len(self.members) <= SMALL_ROOM
        radius = float(self._settings.interest_radius)
        kernels.write_snapshots(
            columns.bodies, columns.replicas, self._slots_used, self.tick, radius, most_peers, review
        )
        self._left, self._changed = [], {}
        for stage, slots in self._crowds.items():
            for slot in slots[columns.states[slots, Y] < stage.fall_limit].tolist():
                self._respawn(slot, stage)
        return roster

    def snapshots(self) -> Iterator[tuple[int, memoryview]]:
        """Each waking or awake client's slot and snapshot of this tick. The bytes last until the next one."""
        out, start = self._columns.out.data, 0
        for slot, end in enumerate(self._columns.ends[: self._slots_used].tolist()):
            if end > start:
                yield slot, out[start:end]
                start = end

    def take_changes(self) -> ChangeSet:
        """Returns everyone who has moved since the last call."""
        columns, used = self._columns, self._slots_used
        moved = (columns.footings[:used] != self._saved[:used]).any(axis=1) & (columns.status[:used, PLACE] != 0)
        self._saved[:used] = columns.footings[:used]
        return ChangeSet({self._keys[slot]: self._save(slot) for slot in np.flatnonzero(moved).tolist()})

    def _save(self, slot: int) -> SavedPlayer:
        x, y, z, facing = self._columns.footings[slot].tolist()
        return SavedPlayer(self._keys[slot], self.members[slot].place, (x, y, z), facing)

    def _portal(self, slot: int, index: int | None) -> Portal | None:
        portals = self._world.stages[self.members[slot].place].portals
        return portals[index] if index is not None and index < len(portals) else None

    def _settle_travels(self) -> None:
        columns = self._columns
        for slot, (portal, tick) in list(self._travels.items()):
            if columns.status[slot, TICK] < tick:
                continue
            del self._travels[slot]
            member, (x, y, z) = self.members[slot], columns.states[slot, X : Z + 1].tolist()
            if portal and touches(portal, (x, y, z), member.movement, TRAVEL_SLACK):
                self._changed[slot] = self.members[slot] = replace(member, place=portal.to)
                self.teleport(slot, portal.arrival.position, portal.arrival.yaw / 360)
                self._put_in(slot, self._world.stages[portal.to])
                self._regroup(self._world.stages[member.place])
            else:
                self._refused.append(slot)

    def _put_in(self, slot: int, stage: Stage) -> None:
        self._columns.status[slot, [PLACE, WATCHED]] = self._numbers[stage.name]
        self._regroup(stage)

    def _respawn(self, slot: int, stage: Stage) -> None:
        spawn = stage.emptiest_spawn(self._columns.states[self._crowds.get(stage, []), X : Z + 1])
        self.teleport(slot, spawn.position, spawn.yaw / 360)

    def _regroup(self, stage: Stage) -> None:
        slots = np.flatnonzero(self._columns.status[: self._slots_used, PLACE] == self._numbers[stage.name])
        self._crowds[stage] = slots.astype("i4")
        if not len(slots):
            del self._crowds[stage]

    def _file_commands(self) -> None:
        if not self._inbox:
            return
        commands, slots = np.frombuffer(b"".join(self._inbox), COMMAND_DTYPE), np.array(self._senders, "i4")
        self._inbox, self._senders = [], []
        body_ticks = self._columns.status[slots, TICK]
        timely = (commands["tick"] > body_ticks) & (commands["tick"] <= body_ticks + COMMAND_WINDOW)
        rows = np.stack([commands[field] for field in ("tick", *Command._fields)], axis=1)
        self._columns.commands[slots[timely], commands["tick"][timely] % COMMAND_WINDOW] = rows[timely]
