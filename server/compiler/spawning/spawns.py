"""Finds where players arrive: roomy spots in the main area that can be walked, never a roof, a ledge or a pit.

Floors join into areas wherever a character can step between them. The main area is the one with the most room,
counting a floor for more when things stand around it and for less when it covers another, which is what
tells an arena from its roof.
"""

import math

import numpy as np

from ....shared.content.place import Spawn
from ....shared.records import Array, Record, Vec3
from ....shared.settings import Movement
from ..meshes.affine import unit
from ..meshes.geometry import bounds_of
from .floors import Floors, Grid, fit_grid

MAX_FOUND_SPAWNS = 64
BASE_PAIRS = 600_000  # With PAIRS_PER_TRIANGLE, bounds the work of cutting triangles into columns.
PAIRS_PER_TRIANGLE = 4
CLOSE_UP_CELLS = 384  # The side of the fine grid that is laid over the best part of a very large place.
CANDIDATES = 1024
DIRECTIONS = 16
SIGHT_CELLS = 80
AMPLE_ROOM_CELLS = 6
MIN_AREA_CELLS = 130  # Of floor with room around it; about a 5 m square. Less than that is a prop.
CAMERA_CELLS = 14  # The clear distance that the camera wants behind a new player.
SHADE_FACTOR = 0.4  # What a spot in the shade is worth beside one in the sun.
EVEN_SLOPE = 0.2  # Rise over run; anything more, to any side, is a step or a ramp.
ASIDE_DEGREES = 25  # A player who faced a prop squarely would hide it from the camera.
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Survey(Record):
    spawns: tuple[Spawn, ...] = ()
    covered: float = 0.0  # How much of the main area has something over it.


def find_spawns(corners: Array, movement: Movement, light: Vec3, may_be_prop: bool) -> Survey:
    """Spawns among `[triangles, 3, 3]`, the best first and then outwards from it.

    `light` is the way that sunlight travels. There are none if nothing can be stood on, or if `may_be_prop` and
    this is a thing to look at rather than a place.
    """
    max_pairs = BASE_PAIRS + PAIRS_PER_TRIANGLE * len(corners)
    grid = fit_grid(corners, movement.radius, max_pairs)
    survey = _search(corners, grid, movement, light, may_be_prop)
    if grid.cell <= 1.5 * movement.radius or not survey.spawns:
        return survey
    # Coarse columns close doors and blur slopes, so they only say where to look.
    centre = np.array(survey.spawns[0].position)
    reach = np.array([1, np.inf, 1]) * movement.radius * CLOSE_UP_CELLS / 2
    while True:
        close_up = Grid(np.maximum(centre - reach, grid.low), np.minimum(centre + reach, grid.high), movement.radius)
        if close_up.footprints(corners)[1].prod(axis=1).sum() <= 4 * max_pairs:
            finer = _search(corners, close_up, movement, light, may_be_prop=False)
            return finer if finer.spawns else survey
        reach /= 2


def find_spawns_within(corners: Array, box: Array, movement: Movement, light: Vec3) -> Survey:
    """Only over `[lowest, highest]`. `corners` has all that reaches into it, and may reach far beyond."""
    low, high = bounds_of(corners)
    low, high = np.maximum(low, box[0]), np.minimum(high, box[1])
    if (low > high).any():
        return Survey()
    grid = Grid(low, high, movement.radius)
    corners = corners[grid.footprints(corners)[1].all(axis=1)]
    return _search(corners, grid, movement, light, may_be_prop=False) if len(corners) else Survey()


def spawns_around(centre: Array, distance: float, movement: Movement) -> list[Spawn]:
    """Spawns on level ground, at least `distance` from `centre` and facing it. The first sees its +z side."""
    spawns = []
    for index in range(MAX_FOUND_SPAWNS):
        angle, away = index * GOLDEN_ANGLE, math.hypot(distance, movement.height * math.sqrt(index))
        x, y, z = (centre + np.array([math.sin(angle), 0, math.cos(angle)]) * away).tolist()
        spawns.append(Spawn((round(x, 3), y, round(z, 3)), round((math.degrees(angle) + ASIDE_DEGREES) % 360 - 180, 1)))
    return spawns


def _main_area(floors: Floors, neighbours: Array, room: Array, movement: Movement, may_be_prop: bool) -> Array:
    """The roomy floors of the main area, or none."""
    roomy = np.flatnonzero((room >= 1) & (floors.faces_up | ~floors.under_backface))
    if not len(roomy):
        return roomy
    areas = _areas(neighbours)
    sample = _sample(roomy)
    enclosure = (_sight(floors, sample, movement) < SIGHT_CELLS).mean(axis=1)
    worth = 0.03 + enclosure**3
    for doubtful, factor in ((floors.is_roof, 0.25), (floors.under_backface, 0.25), (~floors.faces_up, 0.1)):
        worth[doubtful[sample]] *= factor
    main = np.bincount(areas[sample], worth).argmax()
    rows = roomy[areas[roomy] == main]
    # The top of a statue or a crate is higher than it is wide, and little stands around it.
    elevation = np.median(floors.height[rows]) - floors.grid.low[1]
    is_high = elevation > math.sqrt(len(rows)) * floors.grid.cell / 2
    is_perch = is_high and enclosure[areas[sample] == main].mean() < 0.5
    return rows[:0] if may_be_prop and (is_perch or len(rows) < MIN_AREA_CELLS) else np.asarray(rows)


def _search(corners: Array, grid: Grid, movement: Movement, light: Vec3, may_be_prop: bool) -> Survey:
    floors = Floors(corners, grid, movement)
    neighbours = floors.neighbours()
    room = floors.room(neighbours, AMPLE_ROOM_CELLS)
    rows = _main_area(floors, neighbours, room, movement, may_be_prop)
    if not len(rows):
        return Survey()
    covered = float(np.isfinite(floors.headroom[rows]).mean())
    spacing = max(3 * movement.radius, 0.6 * grid.cell * math.sqrt(len(rows) / MAX_FOUND_SPAWNS))
    is_even = (np.abs(floors.height[neighbours] - floors.height) < EVEN_SLOPE * grid.cell).all(axis=0)
    for preferred in (room >= 2, is_even):
        if np.count_nonzero(preferred[rows]) >= len(rows) / 4:
            rows = rows[preferred[rows]]
    rows = _sample(rows)
    views = _rate_views(_sight(floors, rows, movement))
    quality = (
        views.max(axis=1)
        * (1 + room[rows] / AMPLE_ROOM_CELLS)
        * np.where(_is_sunlit(floors, rows, movement, light), 1, SHADE_FACTOR)
    )
    positions = floors.positions(rows)
    spawns = [
        Spawn(
            (round(x, 3), math.ceil(y * 1000 - 0.01) / 1000, round(z, 3)), int(views[row].argmax()) * 360 / DIRECTIONS
        )
        for row in _spread(positions, quality, spacing)
        for x, y, z in [positions[row].tolist()]
    ]
    return Survey(tuple(spawns), covered)


def _sample(rows: Array) -> Array:
    """At most CANDIDATES of them, evenly but with no period that could line up with the grid's."""
    if len(rows) <= CANDIDATES:
        return rows
    steps = np.arange(CANDIDATES)
    return np.asarray(rows[((steps + steps * GOLDEN_ANGLE % 1) * len(rows) / CANDIDATES).astype(np.intp)])


def _areas(neighbours: Array) -> Array:
    """For each floor, the lowest row that it can walk to."""
    labels = np.arange(neighbours.shape[1])
    side, here = np.nonzero(neighbours[:2] >= 0)
    there = neighbours[side, here]
    while len(here):
        np.minimum.at(labels, np.maximum(here, there), np.minimum(here, there))
        while not np.array_equal(labels, jumped := labels[labels]):
            labels = jumped
        apart = labels[here] != labels[there]
        here, there = labels[here[apart]], labels[there[apart]]
    return labels


def _sight(floors: Floors, rows: Array, movement: Movement) -> Array:
    """`[rows, DIRECTIONS]`: how many cells an eye sees before something is in the way, up to SIGHT_CELLS."""
    angles = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    sight = np.full(len(rows) * DIRECTIONS, SIGHT_CELLS)
    rays = np.arange(len(sight))
    x, z, eye = (each[rows].repeat(DIRECTIONS) for each in (floors.x, floors.z, floors.height + 0.9 * movement.height))
    for distance in range(1, SIGHT_CELLS):
        steps = np.rint(np.array([np.sin(angles), np.cos(angles)]) * distance).astype(np.int64)
        dx, dz = steps.take(rays % DIRECTIONS, axis=1)
        if (blocked := floors.solid(x + dx, z + dz, eye)).any():
            sight[rays[blocked]] = distance
            rays, x, z, eye = (each[~blocked] for each in (rays, x, z, eye))
    return sight.reshape(-1, DIRECTIONS)


def _is_sunlit(floors: Floors, rows: Array, movement: Movement, light: Vec3) -> Array:
    stride = min(floors.grid.cell, 0.4)
    x, y, z = -unit(np.array(light))[:, None] * np.arange(1, 2 * SIGHT_CELLS) * stride
    dx, dz = np.rint(np.array([x, z]) / floors.grid.cell).astype(np.int64)
    waist = floors.height[rows, None] + movement.height / 2
    shaded = floors.solid(floors.x[rows, None] + dx, floors.z[rows, None] + dz, waist + y, within=stride / 2)
    return np.asarray(~shaded.any(axis=1))


def _rate_views(sight: Array) -> Array:
    """A good view is deep and wide, ends at something rather than nothing, and leaves the camera room behind."""
    depth = np.where(sight < SIGHT_CELLS, sight / SIGHT_CELLS, 0.4)
    ahead = sum(
        np.roll(depth, turn, axis=1) * weight for turn, weight in zip(range(-2, 3), (1, 2, 3, 2, 1), strict=True)
    )
    behind = np.minimum(np.roll(sight, DIRECTIONS // 2, axis=1) / CAMERA_CELLS, 1)
    return np.asarray(ahead * behind**2)


def _spread(positions: Array, quality: Array, spacing: float) -> list[int]:
    """The best rows that are `spacing` apart, nearest to the very best first, so that friends arrive together."""
    remaining = np.argsort(-quality.round(9), kind="stable")
    chosen: list[int] = []
    while len(remaining) and len(chosen) < MAX_FOUND_SPAWNS:
        chosen.append(int(remaining[0]))
        remaining = remaining[np.linalg.norm(positions[remaining] - positions[remaining[0]], axis=1) >= spacing]
    return sorted(chosen, key=lambda row: math.dist(positions[row], positions[chosen[0]]))
