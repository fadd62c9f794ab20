"""Finds a way on foot through a place, by trying short walks with the character's own capsule.

There is no map to build or to keep right: a search feels the place as it is, doors and all. It is A* over cells as wide
as the body, where a cell's node is wherever the first walk into it ended, so a way slides through any gap that the
body fits. Each function is a generator that yields after every walk, so that its caller decides how much a tick does.
"""

from collections.abc import Callable, Generator
from heapq import heappop, heappush
from math import ceil, dist, hypot
from typing import TypeAlias, TypeVar

from ...records import Vec3
from ...settings import Movement

MAX_WALKS = 12_000  # In one search. It then gives the way to the nearest point that it found.
GREED = 1.5  # A way may be this much longer than the shortest, and is found far sooner.
STRAY = 0.1  # Of a cell: how far from its line a straight walk may end.
NEIGHBOURS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))

_T = TypeVar("_T")
Work: TypeAlias = Generator[bool, None, _T]  # It yields whether it did any.
Probe: TypeAlias = Callable[[Vec3, float, float], tuple[bool, float, float, float] | None]  # None: ask again later.
Key: TypeAlias = tuple[int, int, int]


def gap_between(feet: Vec3, goal: Vec3, movement: Movement) -> float:
    """The distance, but that a goal from a little below the feet to above the head counts as level with them."""
    above = goal[1] - feet[1]
    return hypot(goal[0] - feet[0], max(above - movement.height, -above - movement.height / 2, 0), goal[2] - feet[2])


def _walk(probe: Probe, start: Vec3, x: float, z: float) -> Work[tuple[bool, float, float, float]]:
    while (outcome := probe(start, x, z)) is None:
        yield False
    yield True
    return outcome


def straight(probe: Probe, start: Vec3, goal: Vec3, movement: Movement) -> Work[Vec3 | None]:
    """Returns where a walk straight to the goal ends, if it meets no wall and no drop."""
    cell, at = 2 * movement.radius, start
    count = ceil(hypot(goal[0] - start[0], goal[2] - start[2]) / (1.5 * cell))
    for index in range(1, count + 1):
        to_x, to_z = (start[axis] + (goal[axis] - start[axis]) * index / count for axis in (0, 2))
        safe, x, y, z = yield from _walk(probe, at, to_x, to_z)
        if not safe or hypot(x - to_x, z - to_z) > STRAY * cell or is_drop(at, (x, y, z), movement):
            return None
        at = x, y, z
    return at if gap_between(at, goal, movement) <= STRAY * cell else None


def is_drop(start: Vec3, end: Vec3, movement: Movement) -> bool:
    return start[1] - end[1] > movement.step_height + hypot(end[0] - start[0], end[2] - start[2])


def search(probe: Probe, start: Vec3, goal: Vec3, within: float, movement: Movement) -> Work[list[Vec3]]:
    """Returns the points of a way from `start` to `within` of the goal, or else to as near as it found."""
    cell, storey = 2 * movement.radius, movement.height / 2

    def key_of(x: float, y: float, z: float) -> Key:
        return round((x - start[0]) / cell), round((z - start[2]) / cell), round((y - start[1]) / storey)

    def way_to(key: Key | None) -> list[Vec3]:
        way = []
        while key is not None:
            point, key, _ = nodes[key]
            way.append(point)
        return way[::-1]

    nodes: dict[Key, tuple[Vec3, Key | None, float]] = {(0, 0, 0): (start, None, 0.0)}  # Point, parent and length.
    untried: list[tuple[float, Key, int, int]] = []  # A walk is tried only when it is the most promising.
    fresh: Key | None = (0, 0, 0)
    nearest, walks = (dist(start, goal), (0, 0, 0)), 0
    while walks < MAX_WALKS:
        if fresh is not None:
            point, _, length = nodes[fresh]
            gap, nearest = gap_between(point, goal, movement), min(nearest, (dist(point, goal), fresh))
            if gap <= within:
                return way_to(fresh)
            if gap <= within + 1.5 * cell:
                share = 1 - 0.9 * within / gap
                edge = point[0] + share * (goal[0] - point[0]), point[1], point[2] + share * (goal[2] - point[2])
                end = yield from straight(probe, point, edge, movement)
                if end and gap_between(end, goal, movement) <= within:
                    return [*way_to(fresh), end]
            for by_x, by_z in NEIGHBOURS:
                i, k = fresh[0] + by_x, fresh[1] + by_z
                if (i, k, fresh[2]) not in nodes:
                    left = dist((start[0] + i * cell, point[1], start[2] + k * cell), goal)
                    heappush(untried, (length + cell * hypot(by_x, by_z) + GREED * left, fresh, i, k))
            fresh = None
        if not untried:
            break
        _, parent, i, k = heappop(untried)
        if (i, k, parent[2]) not in nodes:
            point, _, length = nodes[parent]
            safe, x, y, z = yield from _walk(probe, point, start[0] + i * cell, start[2] + k * cell)
            walks += 1
            if safe and (key := key_of(x, y, z)) not in nodes:
                nodes[key], fresh = ((x, y, z), parent, length + dist(point, (x, y, z))), key
    return way_to(nearest[1])
