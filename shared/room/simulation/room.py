"""One room: the true state of its bodies and things. Commands and ticks go in; events and snapshots come out.

A tick is `step`, then whatever rules do about it, then `publish`. Each `take_` gives what has happened since it was
last called, and names no slot that has left.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...content.place import Portal
from ...content.terrain import Edit
from ...content.things import Thing
from ...movement.body import FULL_TURN, RADIUS, X, Y
from ...movement.offers import offered
from ...portals import touches
from ...records import Vec3
from ...settings import Movement
from ...wire.messages import COMMAND_WINDOW, Member, Roster
from ..kernels.bodies import DISTURBED, PLACE, TICK, WATCHED
from ..navigation.walkers import Walkers
from ..world import World
from . import queries
from .membership import MAX_CHARACTERS, Membership
from .place import LivePlace
from .queries import Hit
from .touches import Touch

SMALL_ROOM = 64  # In a larger one, a newcomer comes into each view at its next turn rather than at once.
TRAVEL_SLACK = 0.1  # In heights, so that rounding and a small push refuse nobody.
UNTINTED = (255, 255, 255)

_SENDER = struct.Struct("<HH").pack


class ButtonChange(NamedTuple):
    slot: int
    pressed: int  # INTERACT and action bits.
    released: int
    yaw: float  # In turns.
    pitch: float


class Room(Membership):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.may_pass: Callable[[int, int], str] = lambda slot, portal: ""  # Any text refuses, and says why.
        self._walkers = Walkers(self._columns, self.members, self._place_of)
        self._inbox = bytearray()
        self._travels: dict[int, tuple[int, int]] = {}  # By slot: through which portal, and by what tick.
        self._travelled: list[tuple[int, str]] = []
        self._refused: list[tuple[int, str]] = []
        self._touched: list[Touch] = []
        self._presses: list[ButtonChange] = []
        self._falls: list[int] = []
        self._unsettled: dict[int, bool] = {}  # By slot, after a revision: whether one collider enclosed it before.

    def adopt(self, world: World) -> None:
        """Takes a revision. Players keep their slots and bodies; things and characters must be set anew."""
        for slot in self.members.keys() - self._keys.keys():
            self.remove_character(slot)
        for slot, member in self.members.items():
            enclosed = self._place_of(slot).encloses(self._position(slot), member.movement, self.tick)
            self._unsettled.setdefault(slot, enclosed)
        self._open(world)
        self._travels, self._touched = {}, []
        for slot, member in self.members.items():
            self.set_movement(slot, world.manifest.movement)
            self.change_member(slot, playing=None)  # The avatar's clips may be numbered anew.
            if gone := member.place not in world.places:
                self._travelled.append((slot, member.place))
                self.change_member(slot, place=world.manifest.start)
                self.set_checkpoint(slot, None)
            self._put_in(slot)
            if gone:
                self.respawn(slot)

    def set_thing(self, place: str, thing: Thing) -> None:
        live = self._places[place]
        live.set(thing)
        if thing.hidden:
            self._touches.forget_thing(live, thing.id)

    def remove_thing(self, place: str, thing: int) -> None:
        """It is no longer sensed either."""
        self._places[place].remove(thing)
        self._touches.forget_thing(self._places[place], thing)

    def sense(self, place: str, thing: int, on: bool) -> None:
        """Says whether a thing's touches are wanted."""
        self._places[place].sense(thing, on)
        if not on:
            self._touches.forget_thing(self._places[place], thing)

    def sense_players(self, on: bool) -> None:
        """Says whether touches between bodies are wanted."""
        self._touches.between_bodies = on

    def raycast(
        self, place: str, origin: Vec3, direction: Vec3, distance: float, ignore_slot: int = -1, ignore_thing: int = 0
    ) -> Hit | None:
        line = origin, direction, distance
        return queries.raycast(self._places[place], self._columns, self.tick, line, ignore_slot, ignore_thing)

    def near(self, place: str, point: Vec3, radius: float) -> tuple[list[int], list[int]]:
        """Returns slots and things, each nearest first."""
        return queries.near(self._places[place], self._columns, self.tick, point, radius)

    def slots_near(self, place: str, point: Vec3, radius: float) -> list[int]:
        return queries.slots_near(self._places[place], self._columns, point, radius)

    def has_terrain(self, place: str) -> bool:
        return self._places[place].loaded.has_terrain

    def set_edits(self, place: str, edits: Sequence[Edit]) -> None:
        """To its terrain. The list only grows, until it is another."""
        self._places[place].set_edits(edits)

    def ground_height(self, place: str, x: float, z: float, below: float) -> float | None:
        live = self._places[place]
        return live.ground.terrain.ground(x, z, below) if live.residency and live.ground else None

    def unearth(self, place: str, low: Vec3, high: Vec3) -> None:
        """Lifts whoever is now inside the terrain, in this box, onto it."""
        live = self._places[place]
        for slot in live.slots.tolist():
            (x, y, z), movement = self._position(slot), self.members[slot].movement
            near = low[0] <= x <= high[0] and low[1] - movement.height <= y <= high[1] and low[2] <= z <= high[2]
            if near and live.residency and live.ground:
                floor = live.ground.floor_over(x, y + movement.step_height, z, movement.height - movement.step_height)
                if floor is not None:
                    self.move(slot, place, (x, floor + movement.step_height / 2, z), None)

    def offered(self, slot: int) -> int:
        """The thing that this body would interact with, or 0."""
        live, tick = self._place_of(slot), int(self._columns.status[slot, TICK])
        characters = [
            (number, self._position(own), self.members[own].movement)
            for own, number in live.characters.items()
            if (thing := live.things.get(number)) and thing.prompt and not thing.hidden and own != slot
        ]
        body, movement = self.body(slot), self.members[slot].movement
        return offered(live.boxes, live.colliders, body, movement, tick, characters, live.kernels.cast)

    def add_character(self, place: str, position: Vec3, facing: float, movement: Movement, thing: int) -> int | None:
        """Returns its slot, or None if the room has no more. Where it starts is its checkpoint."""
        if not self._free_slots or len(self.members) - self.players >= MAX_CHARACTERS:
            return None
        slot = self._free_slots[0]
        self._seat(Member(slot, f"{place}/{thing}", UNTINTED, movement, place, thing=thing), position, facing)
        self.set_checkpoint(slot, (position, facing))
        self._walkers.add(slot)
        return slot

    def remove_character(self, slot: int) -> None:
        self._unseat(slot)

    def steer(self, slot: int, goal: Vec3 | int | None, run: bool = False, within: float = 0.0) -> None:
        """Has a character walk to a point, follow another slot, or stop. It is there once `within` of its goal."""
        self._walkers.steer(slot, goal, run, within)

    def travel(self, slot: int, portal: int, tick: int) -> None:
        """Once a player's body has reached `tick`, takes them through the portal if they touch it, and else refuses."""
        self._travels[slot] = portal, min(tick, self.tick + COMMAND_WINDOW)

    def watch(self, slot: int, portal: int | None) -> None:
        status, through = self._columns.status, self._portal(slot, portal)
        status[slot, WATCHED] = self._places[through.to].number if through else status[slot, PLACE]
        if through:
            self._columns.portal_eyes[slot] = through.exit.position

    def watched(self, slot: int) -> str:
        """The place that the player sees through a portal, or else their own."""
        return list(self._places)[int(self._columns.status[slot, WATCHED]) - 1]

    def submit(self, slot: int, commands: bytes) -> None:
        """Takes encoded commands. One for a tick that is past, or too far ahead, is ignored."""
        self._inbox += _SENDER(slot, len(commands)) + commands

    def skip(self, ticks: int) -> None:
        """Lets time pass unsimulated. Bodies catch up on their commands, unless they are too far behind to have any."""
        self.tick += ticks
        status = self._columns.status[: self._slots_used]
        lost = status[:, TICK] < self.tick - COMMAND_WINDOW // 2
        status[lost, TICK], status[lost, DISTURBED] = self.tick, 1

    def step(self) -> None:
        """Moves every body on by a tick, and notes what they did."""
        self.tick += 1
        self._file_commands()
        if self._unsettled:
            self._free_the_buried()
        if self._unproven:
            self._prove_saves()
        if self._travels:
            self._settle_travels()
        self._walkers.command(self.tick)
        columns, kernels, places = self._columns, self.world.kernels, self._running()
        senses_touches = self._touches.prepare(places)
        for live in places:
            slots = live.slots
            if self._settings.pushing:
                by_x = slots[columns.states[slots, X].argsort()]
                kernels.push_apart(columns.bodies, kernels.flatten(by_x), float(columns.tunings[slots, RADIUS].max()))
            if live.residency:
                kernels.bound_next_steps(live.colliders.solids, columns.bodies, kernels.flatten(slots))
                live.residency.fence(columns, slots)
            if count := kernels.advance(live.colliders.solids, columns.bodies, kernels.flatten(slots), self.tick):
                for slot, pressed, released, yaw, pitch in columns.presses[:count].tolist():
                    self._presses.append(ButtonChange(slot, pressed, released, yaw / FULL_TURN, pitch / FULL_TURN))
        if senses_touches:
            self._touched += self._touches.find(places, self.tick)
        lowest = min(columns.heights[: self._slots_used], default=0.0)  # In a small room, far cheaper than numpy.
        for live in places:
            if lowest < live.loaded.fall_limit:
                for slot in live.slots[columns.states[live.slots, Y] < live.loaded.fall_limit].tolist():
                    self.respawn(slot)
                    self._falls.append(slot)

    def publish(self, most_peers: int) -> Roster | None:
        """Writes the tick's snapshots. Returns an event that every client must get before its own, if there is one."""
        columns, kernels = self._columns, self.world.kernels
        for live in self._running():
            if (colliders := live.colliders).revision != live.told_revision:
                live.told_revision, columns.status[live.slots, DISTURBED] = colliders.revision, 1
                kernels.rewrite_poses(colliders.solids.paths, columns.bodies, kernels.flatten(live.slots), self.tick)
        roster = Roster(self._left, list(self._changed.values())) if self._left or self._changed else None
        review = bool(self._changed) and self.players <= SMALL_ROOM
        radius = float(self._settings.interest_radius)
        kernels.write_snapshots(
            columns.bodies, columns.replicas, self._slots_used, self.tick, radius, most_peers, review
        )
        self._left, self._changed = [], {}
        return roster

    def snapshots(self) -> Iterator[tuple[int, bytes]]:
        """Each waking or awake client's slot and snapshot of this tick."""
        ends = self._columns.ends[: self._slots_used].tolist()
        out, start = self._columns.out[: ends[-1] if ends else 0].tobytes(), 0
        for slot, end in enumerate(ends):
            if end > start:
                yield slot, out[start:end]
                start = end

    def take_travels(self) -> list[tuple[int, str]]:
        """Who went through a portal, or lost their place to a revision, and the place that they left."""
        travelled, self._travelled = self._travelled, []
        return travelled

    def take_refusals(self) -> list[tuple[int, str]]:
        """Whose travels were refused, and what `may_pass` said, if it was that."""
        refused, self._refused = self._refused, []
        return refused

    def take_touches(self) -> list[Touch]:
        touched, self._touched = self._touched, []
        return touched

    def take_presses(self) -> list[ButtonChange]:
        presses, self._presses = self._presses, []
        return presses

    def take_falls(self) -> list[int]:
        """Who fell below their place's limit, characters too. They have been respawned."""
        falls, self._falls = self._falls, []
        return falls

    def take_arrivals(self) -> list[tuple[int, bool]]:
        """Characters that came to their goal, or gave it up. A follower is listed each time that it catches up."""
        return self._walkers.take_arrivals()

    def _running(self) -> list[LivePlace]:
        """Characters alone do not make a lazy world read their place. They wait until something else has."""
        is_read = self.world.places.is_read
        return [each for each in self._crowded.values() if is_read(each.name) or len(each.slots) > len(each.characters)]

    def _unseat(self, slot: int) -> None:
        self._file_commands()  # Whoever takes the slot next must not inherit any.
        super()._unseat(slot)
        self._walkers.forget(slot)
        self._travels.pop(slot, None)
        self._unsettled.pop(slot, None)
        self._travelled = [travel for travel in self._travelled if travel[0] != slot]
        self._refused = [refusal for refusal in self._refused if refusal[0] != slot]
        self._touched = [(one, thing, other, on) for one, thing, other, on in self._touched if slot not in (one, other)]
        self._presses = [press for press in self._presses if press.slot != slot]
        self._falls = [fallen for fallen in self._falls if fallen != slot]

    def _portal(self, slot: int, index: int | None) -> Portal | None:
        portals = self._place_of(slot).loaded.portals
        return portals[index] if index is not None and index < len(portals) else None

    def _settle_travels(self) -> None:
        for slot, (index, tick) in list(self._travels.items()):
            if slot not in self._travels or self._columns.status[slot, TICK] < tick:
                continue
            del self._travels[slot]
            portal = self._portal(slot, index)
            if not portal or not touches(portal, self._position(slot), self.members[slot].movement, TRAVEL_SLACK):
                self._refused.append((slot, ""))
            elif why := self.may_pass(slot, index):
                self._refused.append((slot, why))
            else:
                self._travelled.append((slot, self.members[slot].place))
                self.move(slot, portal.to, portal.arrival.position, portal.arrival.yaw / 360)

    def _free_the_buried(self) -> None:
        for slot, was_enclosed in list(self._unsettled.items()):
            live, where = self._place_of(slot), (self._position(slot), self.members[slot].movement, self.tick - 1)
            if not live.surrounds(*where[:2]):
                continue
            del self._unsettled[slot]
            if not live.fit(*where)[0] or (not was_enclosed and live.encloses(*where)):
                self.move(slot, live.name, None)

    def _file_commands(self) -> None:
        if self._inbox:
            kernels, bodies = self.world.kernels, self._columns.bodies
            kernels.file_commands(bodies.status, bodies.commands, kernels.flatten(np.frombuffer(self._inbox, "u1")))
            self._inbox = bytearray()
