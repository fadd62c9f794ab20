"""One character on its way to a point, or after another body: what it plans, and the command that it gives a tick."""

from math import atan2, dist, hypot, inf, sqrt, tau

from ...movement.body import FULL_STICK, FULL_TURN, RUN
from ...movement.character import GROUND_GRIP
from ...records import Vec3
from ...settings import TICK_HZ, TICK_S, Movement
from .pathfinding import Probe, Work, gap_between, is_drop, search, straight

LEAST_WITHIN = 0.25  # Of the radius.
LEASH = 1.5  # Of the radius: how much further a leader goes before one who has caught up sets off again.
REPLAN_TICKS = 4  # The least between two plans.
RETHINK_TICKS = TICK_HZ  # The least between two plans for a place that has changed, or for a goal out of reach.
RETRY_TICKS = 5 * TICK_HZ  # A follower that cannot reach tries again after this, though nothing seems changed.
STUCK_TICKS = TICK_HZ // 2
MAX_FAILURES = 3  # Plans that brought it no nearer.
DRIFT = 0.2  # Of its distance: how far a goal moves before the plan is made anew.
IN_SIGHT_CELLS = 24  # A nearer goal is tried in a straight line first.
SHORTCUTS = (12, 5, 2)  # How many points ahead a straight line is tried to.
CREEP = 3.5  # In radii a second: the pace round a sharp corner or over an edge.
STILL = (0, 0, 0)


class Walker:
    """Its owner keeps `feet`, `goal`, `movement`, `revision` and `tick` current, and runs its `thoughts`."""

    def __init__(self, probe: Probe, feet: Vec3, goal: Vec3, movement: Movement, follows: bool) -> None:
        self.feet, self.goal, self.movement, self.follows = feet, goal, movement, follows
        self.run, self.within, self.grounded = False, 0.0, True
        self.revision = self.tick = 0  # Of the place's colliders, and of the room.
        self.gave_up = self.caught_up = False
        self.thoughts = self._think()
        self._probe, self._goal_before = probe, goal
        self._way: list[Vec3] = []
        self._next = 0  # Into the way.
        self._planned_at, self._planned_for, self._planned_in, self._reaches = -inf, goal, 0, True
        self._least_left, self._progress_at = inf, 0
        self._least_gap, self._failures = inf, 0

    @property
    def there(self) -> bool:
        slack = (LEASH if self.caught_up else LEAST_WITHIN / 2) * self.movement.radius
        return gap_between(self.feet, self.goal, self.movement) <= self._within + slack

    def head_for(self, goal: Vec3) -> None:
        if dist(goal, self.goal) > self.movement.radius:
            self._least_gap, self._failures, self.gave_up, self._reaches = inf, 0, False, True
        self.goal = goal

    def lose_way(self) -> None:
        self._way, self._next, self._reaches = [], 0, True

    def command(self) -> tuple[int, int, int]:
        """Returns forward, yaw and buttons."""
        (x, y, z), way, movement = self.feet, self._way, self.movement
        top = movement.run_speed if self.run else movement.walk_speed
        goal_before, self._goal_before = self._goal_before, self.goal
        while self._next < len(way):
            to_x, to_y, to_z = way[self._next]
            left, last = hypot(to_x - x, to_z - z), self._next == len(way) - 1
            if left > movement.radius * (0.05 if last else 0.2) or abs(to_y - y) > movement.height / 2:
                break
            self._next, self._least_left = self._next + 1, inf
        else:
            return STILL
        if left < self._least_left - 0.1 * min(top * TICK_S, movement.radius):
            self._least_left, self._progress_at = left, self.tick
        elif self.tick - self._progress_at > STUCK_TICKS and self.grounded:
            self.lose_way()
            return STILL
        if not top:
            return STILL
        pace = self._pace_at_next(top)
        grip = GROUND_GRIP * max(movement.run_speed, movement.walk_speed, 1.0)
        speed = min(top, sqrt(pace * pace + grip * left))
        if self.goal == goal_before:  # It brakes so as not to coast into whoever stands there, but not in a chase.
            speed = min(speed, sqrt(grip * max(gap_between(self.feet, self.goal, movement) - self._within, 0)))
        if is_drop(self.feet, way[self._next], movement):
            speed = min(speed, CREEP * movement.radius)
        if speed * TICK_S > left:
            if pace * TICK_S > left and self.grounded:  # It can go on without slowing.
                self._next, self._least_left = self._next + 1, inf
                return self.command()
            speed = left * TICK_HZ
        yaw = round(atan2(to_x - x, to_z - z) / tau * FULL_TURN) % FULL_TURN
        return max(1, round(FULL_STICK * speed / top)), yaw, RUN * self.run

    @property
    def _within(self) -> float:
        return max(self.within, LEAST_WITHIN * self.movement.radius)

    def _pace_at_next(self, top: float) -> float:
        if self._next == len(self._way) - 1:
            return 0.0
        (x, _, z), corner, after = self.feet, *self._way[self._next : self._next + 2]
        in_x, in_z, out_x, out_z = corner[0] - x, corner[2] - z, after[0] - corner[0], after[2] - corner[2]
        ahead = (in_x * out_x + in_z * out_z) / (hypot(in_x, in_z) * hypot(out_x, out_z) or 1)
        ahead = 0 if is_drop(corner, after, self.movement) else max(ahead, 0)
        return min(top, max(top * ahead**3, CREEP * self.movement.radius))

    def _think(self) -> Work[None]:
        pulled: Vec3 | None = None  # The point from which the way was last straightened.
        while True:
            if self._wants_plan():
                yield from self._plan()
                pulled = yield from self._pull(0)
            elif self._next < len(self._way) and self._way[self._next] is not pulled:
                pulled = yield from self._pull(self._next)
            else:
                yield False

    def _wants_plan(self) -> bool:
        age, ended = self.tick - self._planned_at, self._next >= len(self._way)
        if age < REPLAN_TICKS or self.there or self.gave_up or not self.grounded:
            return False
        drift = dist(self.goal, self._planned_for)
        moved = drift > max(self.movement.radius, DRIFT * dist(self.feet, self.goal))
        changed = self.revision != self._planned_in
        if self._reaches:
            return ended or moved or (changed and age >= RETHINK_TICKS)
        if not self.follows:
            return ended or (changed and age >= RETHINK_TICKS)
        return age >= (RETHINK_TICKS if moved or changed else RETRY_TICKS)

    def _plan(self) -> Work[None]:
        start, goal, movement, cell = self.feet, self.goal, self.movement, 2 * self.movement.radius
        standing, revision = self._next >= len(self._way), self.revision
        end = yield from self._in_sight()
        way = [start, end] if end else (yield from self._search(start, goal))
        if not way:
            self.lose_way()
            return
        reaches = gap_between(way[-1], goal, movement) <= self._within + 0.2 * movement.radius
        self._planned_at, self._planned_for, self._planned_in = self.tick, goal, revision
        if standing and not self.follows and goal == self.goal:
            gap = dist(start, goal)
            self._failures = 0 if gap < self._least_gap - cell else self._failures + 1
            self._least_gap = min(self._least_gap, gap)
            self.gave_up = self._failures >= MAX_FAILURES or (not reaches and dist(way[-1], goal) > gap - cell)
        if (feet := self.feet) != start and dist(feet, start) > 0.1 * cell:  # It walked on while it thought.
            join = min(1 + min(range(len(way)), key=lambda index: dist(way[index], feet)), len(way) - 1)
            if not (yield from straight(self._probe, feet, way[join], movement)):
                self.lose_way()
                return
            way = [feet, *way[join:]]
        self._way, self._next, self._reaches, self._least_left = way, min(1, len(way)), reaches, inf

    def _in_sight(self) -> Work[Vec3 | None]:
        if dist(self.feet, self.goal) >= IN_SIGHT_CELLS * 2 * self.movement.radius:
            return None
        return (yield from straight(self._probe, self.feet, self.goal, self.movement))

    def _search(self, start: Vec3, goal: Vec3) -> Work[list[Vec3]]:
        """A long one is dropped, and gives no way, once the goal has come into the open."""
        work = search(self._probe, start, goal, self._within, self.movement)
        looked_at, seen = self.tick, (goal, self.revision)
        while True:
            try:
                yield next(work)
            except StopIteration as done:
                return list(done.value)
            if self.tick - looked_at >= RETHINK_TICKS and seen != (now := (self.goal, self.revision)):
                if (yield from self._in_sight()):
                    return []
                looked_at, seen = self.tick, now

    def _pull(self, index: int) -> Work[Vec3 | None]:
        """Straightens the way from one of its points. Returns that point."""
        way = self._way
        if index >= len(way):
            return None
        for ahead in sorted({min(index + each, len(way) - 1) for each in SHORTCUTS}, reverse=True):
            end = (
                (yield from straight(self._probe, way[index], way[ahead], self.movement)) if ahead > index + 1 else None
            )
            if end and abs(end[1] - way[ahead][1]) < self.movement.radius:
                if self._next <= index or (self._next == index + 1 and self.feet == way[index]):
                    del way[index + 1 : ahead]
                    self._least_left = inf
                break
        return way[index]
