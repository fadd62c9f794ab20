"""Gives a room's characters their commands. All their searching shares one fixed allowance a tick, taken in turns."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ...movement.body import AIRTIME, TUNING_SIZE, X, Z
from ...movement.flat import interpreted
from ...movement.probe import probed_box
from ...records import Vec3
from ...wire.messages import COMMAND_WINDOW, Member
from ..kernels.bodies import DISCONTINUITIES, FOR_TICK, TICK
from ..kernels.columns import Columns
from ..simulation.place import LivePlace
from .walker import Walker


class Allowance(NamedTuple):
    """In triangles that trial walks feel, since those are what takes the time."""

    tick: int
    walk: int  # What one costs besides its triangles.


COMPILED, INTERPRETED = Allowance(8192, 48), Allowance(256, 8)
LOAD_COST = 4096  # Of a chunk that a search has to load.


class Errand(NamedTuple):
    walker: Walker
    leader: int | None  # The slot that it follows.
    cuts: int  # Its body's discontinuities when it set out.


class Walkers:
    def __init__(self, columns: Columns, members: Mapping[int, Member], place_of: Callable[[int], LivePlace]) -> None:
        self._columns, self._members, self._place_of = columns, members, place_of
        self._slots = np.zeros(0, "i4")
        self._errands: dict[int, Errand] = {}
        self._arrivals: list[tuple[int, bool]] = []
        self._tick = self._spent = self._turns = 0

    def add(self, slot: int) -> None:
        self._slots = np.append(self._slots, np.int32(slot))

    def forget(self, slot: int) -> None:
        """The slot has left. Whoever followed it gives up."""
        self._slots = self._slots[self._slots != slot]
        self.steer(slot, None, False, 0.0)
        for follower in [each for each, errand in self._errands.items() if errand.leader == slot]:
            self._end(follower, False)

    def steer(self, slot: int, goal: Vec3 | int | None, run: bool, within: float) -> None:
        """Asking again for the same goal, as rules may on every tick, costs nothing; a new point keeps the old plan."""
        self._arrivals = [arrival for arrival in self._arrivals if arrival[0] != slot]
        errand, leader = self._errands.get(slot), goal if isinstance(goal, int) else None
        if goal is None or not errand or errand.leader != leader:
            self._errands.pop(slot, None)
        if goal is not None:
            walker = (self._errands.get(slot) or self._set_out(slot, leader)).walker
            walker.run, walker.within = run, within
            if not isinstance(goal, int):
                walker.head_for((float(goal[0]), float(goal[1]), float(goal[2])))

    def take_arrivals(self) -> list[tuple[int, bool]]:
        arrivals, self._arrivals = self._arrivals, []
        return arrivals

    def command(self, tick: int) -> None:
        if not len(self._slots):
            return
        self._tick, commands = tick, self._columns.commands[:, tick % COMMAND_WINDOW]
        self._columns.status[self._slots, TICK], commands[self._slots] = tick - 1, 0
        commands[self._slots, FOR_TICK] = tick
        walking = {slot: walker for slot in list(self._errands) if (walker := self._brief(slot))}
        if walking:
            flatten = self._place_of(next(iter(walking))).kernels.flatten
            self._think(deque(walking.values()), INTERPRETED if flatten is interpreted else COMPILED)
        for slot, walker in walking.items():
            forward, yaw, buttons = walker.command()
            commands[slot] = tick, 0, forward, yaw, 0, buttons

    def _think(self, turns: deque[Walker], allowance: Allowance) -> None:
        turns.rotate(-self._turns)
        self._spent = 0
        while turns and self._spent < allowance.tick:
            self._turns += 1
            if next(turns[0].thoughts):
                self._spent += allowance.walk
                turns.rotate(-1)
            else:
                turns.popleft()

    def _set_out(self, slot: int, leader: int | None) -> Errand:
        live, feet = self._place_of(slot), self._feet(slot)
        tuning = self._columns.bodies.tunings[slot * TUNING_SIZE : (slot + 1) * TUNING_SIZE]

        def probe(start: Vec3, x: float, z: float) -> tuple[bool, float, float, float] | None:
            if residency := live.residency:
                turnover, (at_x, y, at_z, wide, tall, _) = live.colliders.turnover, probed_box(tuning, start, x, z)
                if not residency.provide((at_x - wide, y - tall, at_z - wide), (at_x + wide, y + tall, at_z + wide)):
                    return None
                self._spent += LOAD_COST * (live.colliders.turnover - turnover)
            safe, x, y, z, felt = live.kernels.probe(live.colliders.solids, tuning, float(self._tick), start, x, z)
            self._spent += felt
            return safe, x, y, z

        walker = Walker(probe, feet, feet, self._members[slot].movement, follows=leader is not None)
        self._errands[slot] = Errand(walker, leader, int(self._columns.status[slot, DISCONTINUITIES]))
        return self._errands[slot]

    def _brief(self, slot: int) -> Walker | None:
        """Tells a walker how things stand. Returns it if it has anywhere to go."""
        (walker, leader, cuts), member = self._errands[slot], self._members[slot]
        if cuts != self._columns.status[slot, DISCONTINUITIES]:
            before, walker = walker, self._set_out(slot, leader).walker
            walker.goal, walker.run, walker.within = before.goal, before.run, before.within
        if leader is not None:
            if self._members[leader].place != member.place:
                return None
            walker.goal = self._feet(leader)
        walker.feet, walker.grounded = self._feet(slot), not self._columns.states[slot, AIRTIME]
        walker.movement, walker.revision, walker.tick = (
            member.movement,
            self._place_of(slot).colliders.revision,
            self._tick,
        )
        there = walker.there
        if leader is None and (there or walker.gave_up):
            self._end(slot, there)
        elif there and not walker.caught_up:
            self._arrivals.append((slot, True))
            walker.lose_way()
        walker.caught_up = there
        return None if there or walker.gave_up else walker

    def _end(self, slot: int, reached: bool) -> None:
        del self._errands[slot]
        self._arrivals.append((slot, reached))

    def _feet(self, slot: int) -> Vec3:
        x, y, z = self._columns.states[slot, X : Z + 1].tolist()
        return x, y, z
