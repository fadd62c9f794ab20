"""What the compiler needs of a place's terrain: where things stand on it, and where players start."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ....shared.content.place import Spawn
from ....shared.content.space import Point
from ....shared.content.terrain import Recipe
from ....shared.records import Array
from ....shared.settings import Movement
from ....shared.terrain.field import height_range, heights
from ....shared.terrain.keys import keys_in
from ....shared.terrain.samples import fill_of, generate
from ....shared.terrain.terrain import Terrain
from ....shared.terrain.tile import Fill
from ..description.world import Layout
from ..mistakes import Mistake, Mistakes, Where
from ..spawning.spawns import GOLDEN_ANGLE

SHORE_M = 0.5  # Above the sea. Nothing is scattered, and nobody starts, below it.
GENTLE = 0.3  # A rise in each metre.
SPAWNS = 8
CANDIDATES = 4096  # On a spiral from the origin, which is tried at each of these spacings.
SPACINGS_M = (2.0, 16.0, 128.0)
START_BOX = np.array([[-128.0, -np.inf, -128.0], [128.0, np.inf, 128.0]])  # What the first spacing covers.
FOG_M, ISLAND_FOG_M = 2400.0, 1500.0
DIGGABLE_M = 200.0  # Below the lowest ground, before a digger counts as having fallen.
CLEARANCE_M = 0.25  # A mesh may lie this much above the heights that it was sampled from.


def dry_heights(recipe: Recipe, x: Array, z: Array) -> Array:
    """NaN at the void, a cave's mouth and the sea."""
    found = heights(recipe, x, z)
    return found if recipe.sea is None else np.where(found > recipe.sea + SHORE_M, found, np.nan)


def ground_height(recipe: Recipe | None, x: float, z: float) -> float:
    """The ground's height under something that is `on_ground`."""
    if recipe is None:
        raise Mistake("this place has no terrain to stand on", "Remove it, or add a terrain table", ("on_ground",))
    height = float(heights(recipe, np.array([x]), np.array([z]))[0])
    found = Terrain(recipe).ground(x, z) if math.isnan(height) else height
    if found is None:
        raise Mistake(f"there is no ground at x = {x:g}, z = {z:g}", "Move it onto the land", ("on_ground",))
    return found


def grounded(layout: Layout, where: Where, mistakes: Mistakes) -> Layout:
    """With its portals where they stand, and no spawn inside the ground."""
    portals, spawns = list(layout.portals), list(layout.spawns)
    for index, portal in enumerate(portals):
        with mistakes.gather(where.at("portals", index + 1)):
            if portal.on_ground:
                portals[index] = replace(portal, position=_raised(portal.position, layout.terrain))
    for index, spawn in enumerate(spawns):
        x, y, z = spawn.position
        if layout.terrain and Terrain(layout.terrain).is_solid(x, y + CLEARANCE_M, z):
            with mistakes.gather(where.at("spawns", index + 1)):
                spawns[index] = replace(spawn, position=_raised((x, CLEARANCE_M, z), layout.terrain))
    return replace(layout, portals=tuple(portals), spawns=tuple(spawns))


def find_spawns_on(recipe: Recipe, obstacles: Array, movement: Movement) -> list[Spawn]:
    """On dry and gentle ground near the origin, and outside these boxes. They face the middle of the land."""
    turns = np.arange(CANDIDATES)
    for spacing in SPACINGS_M:
        x, z = (np.round(spacing * np.sqrt(turns) * wave(turns * GOLDEN_ANGLE)) for wave in (np.sin, np.cos))
        y, *around = (dry_heights(recipe, x + a, z + b) for a, b in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)))
        spawns: list[Spawn] = []
        for feet in np.column_stack((x, y, z))[(np.abs(around - y) < GENTLE).all(axis=0)]:
            low, high = feet - (1.0, -CLEARANCE_M, 1.0), feet + np.array((1.0, movement.height, 1.0))
            is_apart = all(math.dist(feet, each.position) > 2 * movement.height for each in spawns)
            if is_apart and not ((obstacles[:, 1] > low) & (obstacles[:, 0] < high)).all(axis=1).any():
                a, b, c = feet.tolist()
                spawns.append(
                    Spawn((a, round(b + CLEARANCE_M, 3), c), round(math.degrees(math.atan2(-a, -c))) if a or c else 0)
                )
                if len(spawns) == SPAWNS:
                    break
        if spawns:
            return spawns
    raise Mistake(
        "its terrain has no dry and gentle ground to start on", "List its spawns, add a flat, or lower the sea"
    )


def extent_of(recipe: Recipe) -> Array:
    """`[lowest, highest]`, as far as it is seen."""
    (low, high), reach = height_range(recipe), (ISLAND_FOG_M if recipe.island else FOG_M) / 4 / math.sqrt(8)
    return np.array(
        [[-reach, low - DIGGABLE_M * (not recipe.island or recipe.sea is not None), -reach], [reach, high, reach]]
    )


def corners_within(recipe: Recipe, box: Array) -> Sequence[Array]:
    """The triangles of the tiles that touch a box, each `[triangles, 3, 3]`."""
    tiles = (generate(recipe, key) for key in keys_in(recipe.voxel, *box) if fill_of(recipe, key) is Fill.MIXED)
    return [mesh.vertices[mesh.triangles] + np.array(tile.origin) for tile in tiles if (mesh := tile.collision())]


def _raised(position: Point, recipe: Recipe | None) -> Point:
    x, y, z = position
    return x, round(y + ground_height(recipe, x, z), 3), z
