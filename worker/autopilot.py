"""Walks the player to a spot, for tests. It only holds the stick, and does so at every tick, so it never overshoots."""

from collections.abc import Callable
from math import cos, dist, hypot, inf, sin, sqrt, tau
from typing import Annotated

from msgspec import Meta

from ..shared.client.character import position_of
from ..shared.client.client import Client
from ..shared.commands import Result
from ..shared.content.space import Coordinate
from ..shared.movement.body import AIRTIME, FULL_STICK, FULL_TURN, JUMP, RUN, Command
from ..shared.records import Record, Vec3
from ..shared.settings import TICK_HZ

NEAR = 0.05  # Metres.
BRAKE_S, AIR_BRAKE_S = 0.1, 0.2  # It goes no faster than would cover what is left in this time.
SETTLE_TICKS = 8  # At the spot, so that a correction from the room is walked off too.
LEAP_SHARE = 0.7  # Of the longest jump. It takes off this far from the spot, or sooner at an edge or a wall.
BLOCKED_TICKS = 3
STUCK_TICKS = 3 * TICK_HZ
TELEPORT = 4.0  # Metres in one tick.


class Walk(Record):
    x: Coordinate
    z: Coordinate
    within: Annotated[float, Meta(ge=0, le=1000)] = 0.0
    run: bool = False
    jump: bool = False


class Autopilot:
    """One walk. `ended` gets its outcome."""

    def __init__(self, walk: Walk, ended: Callable[[Result], None]) -> None:
        self._ended, self._is_over = ended, False
        self._walk, self._to_jump = walk, walk.jump
        self._last: tuple[str | None, Vec3] | None = None
        self._least, self._idle_ticks, self._near_ticks = inf, 0, 0

    def steer(self, held: Command, client: Client) -> Command:
        if self._is_over or not (character := client.character):
            return held
        walk, movement, grounded = self._walk, character.member.movement, character.body[AIRTIME] == 0
        last, here = self._last, position_of(character.body)
        self._last = client.session.place, here
        x, z = walk.x - here[0], walk.z - here[2]
        distance = hypot(x, z)
        left = max(distance - walk.within, 0.0)
        self._near_ticks += left <= NEAR
        self._least, self._idle_ticks = (left, 0) if left < self._least - NEAR else (self._least, self._idle_ticks + 1)
        if last and (last[0] != client.session.place or dist(last[1], here) > TELEPORT):
            self._end({"outcome": "moved"})
        elif self._near_ticks >= SETTLE_TICKS and (grounded or not walk.jump):
            self._end({"outcome": "arrived"})
        elif self._idle_ticks > STUCK_TICKS:
            where = f"({here[0]:.2f}, {here[1]:.2f}, {here[2]:.2f}), {distance:.2f} m from x={walk.x:g} z={walk.z:g}"
            stuck = {"error": f"The walk is stuck at {where}. Go around what is in the way, or give `within`."}
            self._end({"outcome": "arrived"} if self._near_ticks else stuck)
        if self._is_over:
            return held
        speed = movement.run_speed if walk.run else movement.walk_speed
        reach = speed * (BRAKE_S if grounded else AIR_BRAKE_S)
        leap = LEAP_SHARE * speed * 2 * sqrt(2 * movement.jump_height / movement.gravity)
        at_edge = character.body[AIRTIME] == 1 or (grounded and self._idle_ticks > BLOCKED_TICKS)
        jumps = self._to_jump and (at_edge or (grounded and left <= leap))
        self._to_jump &= not jumps
        tilt = FULL_STICK * left / max(reach, left) / distance if left else 0.0
        s, c = sin(tau * held.yaw / FULL_TURN), cos(tau * held.yaw / FULL_TURN)
        buttons = held.buttons | RUN * walk.run | JUMP * jumps
        return Command(round(tilt * (z * s - x * c)), round(tilt * (x * s + z * c)), held.yaw, held.pitch, buttons)

    def keep_waiting(self) -> None:
        """What blocks it is about to clear, so this tick does not count towards being stuck."""
        self._idle_ticks = 0

    def _end(self, outcome: Result) -> None:
        self._is_over = True
        self._ended(outcome)
