"""Where everything is. A new player looks north (-z) across the plaza, with the low sun over their left shoulder."""

import math
from collections.abc import Iterator

import numpy as np

from ...shared.content.model import Material
from ...shared.content.place import Motion, Spawn
from ...shared.settings import Environment
from ..compiler.affine import apply, placement
from ..compiler.asset import Asset
from ..compiler.shapes import box, combine, lathe, rigid_model
from ..compiler.spawns import GOLDEN_ANGLE, MAX_FOUND_SPAWNS
from ..compiler.world import Collider, Layout, Object, World
from . import buildings, nature
from .buildings import painted
from .islands import Island

SEED = 7
PLAZA_RADIUS, PAVING_HEIGHT = 11.0, 0.08
LIGHTHOUSE, COTTAGE, COTTAGE_YAW = (-25.0, 0.0, -54.0), (13.5, 0.0, -13.0), -40.0
BEACON_YAW = -155.2  # From the plaza towards the lighthouse.
ISLANDS = {
    "home": Island((0, 0, 0), 30, ((-20, 11, 10, 2.6), (18, 15, 11, 3.2), (-2, 24, 7, 1.2))),
    "garden": Island((2, 0, -54), 13, ((-4, -59, 7, 1.8),)),
    "beacon": Island((-24, 0, -52), 10),
    "summit": Island((19.5, 11, -56), 6.5),
    "orchard": Island((58, 0, -3), 11, ((61, -5, 7, 1.8),)),
    "lookout": Island((-41, 4.4, -30), 7.5),
}
# Circles that nothing grows in, as x, z and radius.
CLEARINGS = (
    (0, 0, PLAZA_RADIUS + 1.5),
    (0, 14, 5),
    (9, -22, 5),
    (12, -45, 4),
    (LIGHTHOUSE[0], LIGHTHOUSE[2], 6.5),
    *((-0.42 * distance, -0.91 * distance, 3.2) for distance in (*range(12, 32, 3), 48, 51)),
    (COTTAGE[0], COTTAGE[2], 5.5),
    (9.5, -8.5, 3),
    *((0, z, 3.8) for z in range(-48, -10, 3)),
    *((x, 0, 3.2) for x in (*range(12, 32, 3), 48, 51)),
    *((-x, -2, 3) for x in range(12, 32, 3)),
    (6, -50, 4),
    (10, -54, 4),
    (19.5, -56, 4),
    (15, -55, 3),
    (-41, -30, 4),
    (-40, -24, 3),
)
GOLDEN_HOUR = Environment(
    sun_direction=(0.68, -0.46, -0.57),
    sun_color=(1.0, 0.8, 0.56),
    sun_intensity=3.3,
    zenith=(0.14, 0.33, 0.78),
    horizon=(0.98, 0.72, 0.52),
    ground=(0.5, 0.4, 0.4),
    ambient=1.25,
    fog_distance=520.0,
)
CLOUD = Material(color=(0.62, 0.6, 0.6, 1.0), emissive=(0.6, 0.5, 0.5))
TREES = ("pine", "pine", "oak", "oak", "maple", "cherry")
FLOWERS = {"poppies": "#f0503c", "daisies": "#fff6e0", "buttercups": "#ffd23f", "violets": "#a678e8"}


def make_demo() -> tuple[World, dict[str, Asset]]:
    """The demo's description, and the models that it names."""
    random = np.random.default_rng(SEED)
    assets = _assets(random)
    objects = [*(Object(model=name) for name in ISLANDS), *_landmarks(), *_rides(), *_sky(random)]
    for island in ISLANDS.values():
        objects += _growth(island, random)
    layout = Layout(objects=tuple(objects), spawns=tuple(_spawns()), environment=GOLDEN_HOUR, fall_limit=-25.0)
    return World(title="Lantern Isles", places={"isles": layout}), assets


def _assets(random: np.random.Generator) -> dict[str, Asset]:
    plaza = lathe([(PLAZA_RADIUS, -0.2), (PLAZA_RADIUS, PAVING_HEIGHT)], 24)
    paths = [
        box(3.2, 0.26, 18).at(0, -0.2, -19),
        box(2.2, 0.26, 18).at(0, -0.2, 19).at(turn=(0, BEACON_YAW, 0)),
        box(17, 0.26, 2.6).at(18.5, -0.2),
        box(17, 0.26, 2.2).at(-18.5, -0.2, -2),
    ]
    shapes = {
        **{name: island.shape(random) for name, island in ISLANDS.items()},
        **{name: nature.flowers(petals) for name, petals in FLOWERS.items()},
        "far island": Island((0, 0, 0), 7, ((1, 0, 6, 2),)).shape(random)
        + nature.pine(random).at(1, 1.5, 0, scale=0.7),
        "pine": nature.pine(random),
        "oak": nature.broadleaf("#6fb544", random),
        "maple": nature.broadleaf("#f29a38", random),
        "cherry": nature.broadleaf("#f7a8bd", random),
        "bush": nature.bush(random),
        "rock": nature.rock(random),
        "grass": nature.grass(),
        "stepping stone": nature.stepping_stone(random),
        "jetty": buildings.deck(3, 5),
    }
    return {name: painted(name, shape) for name, shape in shapes.items()} | {
        "paving": buildings.paving(combine([plaza, *paths]), random),
        "cloud": Asset(rigid_model("cloud", nature.cloud(random).geometry(CLOUD))),
        "fountain": buildings.fountain(),
        "shrine": buildings.shrine(),
        "lighthouse": buildings.lighthouse(),
        "cottage": buildings.cottage(),
        "door": buildings.door(),
        "arch": buildings.arch(),
        "bridge": buildings.bridge(16.8),
        "ferry": buildings.ferry(),
        "lift": buildings.lift(),
        "lantern": buildings.lantern(),
    }


def _landmarks() -> Iterator[Object]:
    yield Object(model="paving")
    yield Object(model="fountain", position=(0, PAVING_HEIGHT, 0))
    yield Object(model="lighthouse", position=LIGHTHOUSE, rotation=(0, -20, 0))
    yield Object(model="cottage", position=COTTAGE, rotation=(0, COTTAGE_YAW, 0))
    yield Object(model="bridge", position=(0, 0, -35.5))
    yield Object(model="bridge", position=_around(BEACON_YAW, 38.4, 0), rotation=(0, BEACON_YAW, 0), scale=(1, 1, 1.3))
    for z in (-13, -19.5, -26, -46):
        yield Object(model="arch", position=(0, 0, z))
    for island in (ISLANDS["summit"], ISLANDS["lookout"]):
        yield Object(model="shrine", position=island.centre)
    for yaw in (-140, -115, -60, 60, 105, 160):
        yield Object(model="lantern", position=_around(yaw, PLAZA_RADIUS + 0.4, 0))
    for step in range(8):
        position = (-31.8 - 8 * math.sin(step / 7 * math.pi / 2), 0.25 + 0.53 * step, -2 - 2.75 * step)
        yield Object(model="stepping stone", position=position, rotation=(0, 50 * step, 0))
    for x in (29, 47.5):
        yield Object(model="jetty", position=(x, 0.1, 0), rotation=(0, 90, 0))


def _rides() -> Iterator[Object]:
    hinge = np.array([-buildings.DOOR_WIDTH / 2, 0, buildings.COTTAGE_DEPTH / 2])
    x, y, z = apply(placement(COTTAGE, (0, COTTAGE_YAW, 0)), hinge).tolist()
    swing = Motion(turn=100, travel=1.5, rest=3)
    yield Object(model="door", position=(x, y, z), rotation=(0, COTTAGE_YAW, 0), collider=Collider.BOX, motion=swing)
    yield Object(model="ferry", position=(33.35, 0.1, 0), motion=Motion(move=(9.8, 0, 0), travel=5, rest=2.5))
    yield Object(model="lift", position=(10.6, 0.2, -54.5), motion=Motion(move=(0, 10.9, 0), travel=5, rest=2.5))


def _growth(island: Island, random: np.random.Generator) -> Iterator[Object]:
    taken = np.array(CLEARINGS, np.float64)
    area = math.pi * island.radius**2
    for models, per_square_metre, spacing, collider in (
        (TREES, 0.035, 1.9, Collider.MESH),
        (("rock",), 0.008, 1.0, Collider.MESH),
        (("bush",), 0.014, 0.7, Collider.NONE),
        ((*FLOWERS, "grass", "grass"), 0.11, 0.0, Collider.NONE),
    ):
        for _ in range(round(area * per_square_metre)):
            angle, distance = random.uniform(0, 2 * math.pi), 0.88 * island.radius * math.sqrt(random.uniform())
            x, z = island.centre[0] + distance * math.sin(angle), island.centre[2] + distance * math.cos(angle)
            if (np.hypot(taken[:, 0] - x, taken[:, 1] - z) < taken[:, 2] + (spacing / 2 or -1.2)).any():
                continue
            if spacing:
                taken = np.vstack([taken, (x, z, spacing * 1.3)])
            yield Object(
                model=models[random.integers(len(models))],
                position=(x, float(island.height(np.array(x), np.array(z))), z),
                rotation=(0, random.uniform(0, 360), 0),
                scale=random.uniform(0.85, 1.35),
                collider=collider,
            )


def _sky(random: np.random.Generator) -> Iterator[Object]:
    for model, count, distances, heights, scales in (
        ("cloud", 16, (55, 120), (-34, -12), (4, 9)),
        ("cloud", 14, (110, 190), (14, 50), (5, 10)),
        ("far island", 7, (105, 160), (-4, 22), (1.2, 2.2)),
    ):
        for index in range(count):
            yaw = (index + random.uniform(0, 0.7)) * 360 / count
            yield Object(
                model=model,
                position=_around(yaw, random.uniform(*distances), random.uniform(*heights)),
                rotation=(0, (yaw + random.uniform(-30, 30)) % 360, 0),
                scale=random.uniform(*scales),
                collider=Collider.NONE,
            )


def _spawns() -> list[Spawn]:
    """A sunflower of spots on the plaza, starting from its south side, all looking north."""
    outer, inner = PLAZA_RADIUS - 1, 3.6
    radii = np.sqrt(np.linspace(outer**2, inner**2, MAX_FOUND_SPAWNS))
    spots = [_around(12 + math.degrees(n * GOLDEN_ANGLE), radius, PAVING_HEIGHT) for n, radius in enumerate(radii)]
    return [Spawn(spot, 180) for spot in sorted(spots, key=lambda spot: math.dist(spot, spots[0]))]


def _around(yaw: float, distance: float, height: float) -> tuple[float, float, float]:
    angle = math.radians(yaw)
    return round(float(distance) * math.sin(angle), 3), height, round(float(distance) * math.cos(angle), 3)
