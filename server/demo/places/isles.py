"""Where everything is on the isles. A new player looks north (-z) from a terrace, over the village at dusk."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ....shared.content.place import Spawn
from ....shared.content.space import Motion
from ....shared.records import Vec3
from ....shared.settings import Environment
from ...compiler.description.world import Collider, Layout, Object
from ...compiler.meshes.shapes import box, combine, lathe
from ...compiler.spawning.spawns import GOLDEN_ANGLE, MAX_FOUND_SPAWNS
from ..models import gates, landmarks, life, nature, village
from ..models.islands import Island
from ..models.landmarks import TERRACE_HEIGHT, TERRACE_RADIUS, TERRACE_RUN
from ..models.materials import VAPOUR, cobbles, linear
from ..models.palette import AMBER, CORAL, PLASTER, STONE, TEAL
from ..models.props import Part, Prop, join
from .placing import ORIGIN, around, beside, playing, scenery, solid

PLAZA_RADIUS, PAVING_HEIGHT, WATER_LEVEL = 10.0, 0.08, -0.18
TERRACE, LIGHTHOUSE = (5.0, 0.0, 22.5), (-25.0, 0.0, -54.0)
WINDMILL, WINDMILL_YAW, GREAT_TREE = (43.0, 2.2, -45.0), -35.0, (-1.0, 0.6, -58.0)
GATE = gates.doorway("temple", (-4.6, PAVING_HEIGHT, 4.4), 40, gates.SUNLIGHT)
BEACON_YAW, FERRY_YAW = -155.2, 135.0  # From the plaza.
# Each house's place, yaw, storeys, plaster and roof. Only the first one's door opens.
HOUSES = (
    ((17.0, 0.0, -5.0), -55.0, 1, PLASTER, CORAL),
    ((8.5, 0.0, -19.5), -12.0, 2, "#ffe0a8", "#2f9fae"),
    ((-21.0, 0.0, -14.5), 50.0, 2, "#ffd2c8", "#7a62c4"),
    ((-16.0, 0.0, 9.0), 115.0, 1, "#d8ecff", "#f09a38"),
)
COTTAGE, COTTAGE_YAW = HOUSES[0][:2]
PONDS = ((-12.5, -9.5, 6.0, -0.9), (16.0, 6.0, 6.5, -0.9))
ISLANDS = {
    "home": Island(ORIGIN, 30, ((-12, 20, 9, 2.4), (21, 17, 7, 1.6), *PONDS)),
    "garden": Island((2, 0, -54), 13, ((-2, -59, 7, 1.2),)),
    "beacon": Island((-24, 0, -52), 10),
    "summit": Island((19.5, 11, -56), 6.5),
    "orchard": Island((41, 0, -41), 11, ((43, -45, 8, 2.6),)),
    "lookout": Island((-41, 4.4, -30), 7.5),
}
PATHS = ((180.0, 3.2), (BEACON_YAW, 2.2), (FERRY_YAW, 2.6), (-94.0, 2.2))  # From the plaza: yaw and width.
DUSK = Environment(
    sun_direction=(0.85, -0.25, -0.4),
    sun_color=linear("#ffac68"),
    sun_intensity=3.6,
    zenith=linear("#0b3588"),
    horizon=linear("#a3a6de"),
    ground=linear("#6a62a4"),
    ambient=1.4,
    ambient_color=(0.55, 0.8, 1.0),
    exposure=1.1,
    bloom=2.3,
    fog_distance=430.0,
)
TREES = ("pine", "pine", "oak", "maple", "cherry")
LUPIN_TINTS = ("#ff6f7e", "#ffe04f", "#b49cff")


def make_isles(random: np.random.Generator) -> tuple[Layout, dict[str, Prop]]:
    props = _props(random)
    objects = [*_landmarks(), *_village(), *_rides(), *_life(random), *_sky(random)]
    for name, island in ISLANDS.items():
        objects += [Object(model=name), *_growth(island, random)]
    # Each model is a download or two and a few draws, so what is placed only once is joined, near and far apart.
    uses = Counter(item.model for item in objects)
    lone = {
        item.model: item
        for item in objects
        if uses[item.model] == 1 and item.collider is Collider.MESH and not item.motion
    }
    objects = [item for item in objects if item.model not in lone]
    for district, is_far in (("village", False), ("outer isles", True)):
        names = [name for name in props if name in lone and _is_far(lone[name]) == is_far]
        props[district] = join((props.pop(name), lone[name]) for name in names)
        objects.append(solid(district))
    layout = Layout(
        title="Lantern Isles",
        portals=(GATE,),
        objects=tuple(objects),
        spawns=tuple(_spawns()),
        environment=DUSK,
        fall_limit=-25.0,
    )
    return layout, props


def _is_far(item: Object) -> bool:
    centre = ISLANDS[item.model].centre if item.model in ISLANDS else item.position
    return math.hypot(*centre) > ISLANDS["home"].radius


def _props(random: np.random.Generator) -> dict[str, Prop]:
    paths = [box(width, 0.26, 19).at(0, -0.2, 18.5).at(turn=(0, yaw, 0)) for yaw, width in PATHS]
    posts = [(x, village.POST_HEIGHT - 0.7, z) for x, _, z in _lamp_posts()]
    far_pines = nature.pine(random).at(1, 1, 0, scale=0.55) + nature.pine(random).at(-1.4, 0, 1, scale=0.4)
    shapes = {
        "lupins": nature.lupins(),
        "pine": nature.pine(random),
        "oak": nature.broadleaf(nature.OAK, random),
        "maple": nature.broadleaf(nature.MAPLE, random),
        "cherry": nature.broadleaf(nature.CHERRY, random),
        "bush": nature.bush(nature.OAK, random),
        "azalea": nature.bush(nature.CHERRY, random),
        "rock": nature.rock(random),
        "lily": nature.lily(),
        "stepping stone": nature.stepping_stone(random),
        "jetty": landmarks.deck(3, 5),
    }
    return {name: Prop(Part(shape)) for name, shape in shapes.items()} | {
        **{name: Prop(*island.parts(random)) for name, island in ISLANDS.items()},
        "far island": Prop(*Island(ORIGIN, 5, ((1, 0, 4, 1.4),)).parts(random), Part(far_pines)),
        **{f"house {index}": village.house(*house[2:]) for index, house in enumerate(HOUSES)},
        "paving": Prop(
            Part(combine([lathe([(PLAZA_RADIUS, -0.2), (PLAZA_RADIUS, PAVING_HEIGHT)], 24), *paths]), cobbles())
        ),
        "cloud": Prop(Part(nature.cloud(random), VAPOUR)),
        "festoons": village.festoons(list(pairwise(posts))),
        "red stall": village.stall(CORAL),
        "teal stall": village.stall(TEAL),
        "planter": village.planter(random),
        "parlour": village.parlour(),
        "door": village.door(),
        "lamp post": village.lamp_post(),
        "stone lantern": village.stone_lantern(),
        "gate": gates.gate(STONE, TEAL, AMBER),
        "terrace": landmarks.terrace(),
        "fountain": landmarks.fountain(),
        "orrery": landmarks.orrery(),
        "shrine": landmarks.shrine(),
        "great tree": landmarks.lantern_tree(random),
        "lighthouse": landmarks.lighthouse(),
        "beam": landmarks.beam(),
        "windmill": landmarks.windmill(),
        "sails": landmarks.sails(),
        "arch": landmarks.arch(),
        "bridge": landmarks.bridge(16.8),
        "ferry": landmarks.ferry(),
        "lift": landmarks.lift(),
        "sky lantern": life.sky_lantern(),
        "fireflies": life.fireflies(random),
        "bird": life.bird(),
        "whale": life.whale(),
        "balloon": life.balloon(CORAL),
        "pennant": life.pennant(),
        "smoke": life.smoke(),
        "pond": life.pond(5),
        "waterfall": life.waterfall(random),
    }


def _landmarks() -> Iterator[Object]:
    yield solid("terrace", TERRACE, 180)
    for x in (-3.75, 3.75):
        yield solid("stone lantern", beside(TERRACE, 180, (x, TERRACE_HEIGHT, TERRACE_RADIUS - 1.2)), 30, 0.72)
        yield solid("stone lantern", beside(TERRACE, 180, (x, 0, TERRACE_RADIUS + TERRACE_RUN + 0.2)))
        yield scenery("planter", beside(TERRACE, 180, (0.8 * x, TERRACE_HEIGHT, TERRACE_RADIUS - 1.3)), 40 * x)
    yield solid("lighthouse", LIGHTHOUSE, -20)
    yield playing("beam", beside(LIGHTHOUSE, 0, (0, landmarks.BEAM_HEIGHT, 0)))
    yield playing("pennant", beside(LIGHTHOUSE, 0, (0, 20.8, 0)))
    yield solid("windmill", WINDMILL, WINDMILL_YAW, 1.25)
    yield playing("sails", WINDMILL, WINDMILL_YAW, 1.25)
    yield solid("great tree", GREAT_TREE)
    yield solid("bridge", (0, 0, -35.5))
    yield solid("bridge", around(BEACON_YAW, 38.4), BEACON_YAW, (1, 1, 1.3))
    for z in (-14, -20, -26, -46):
        yield solid("arch", (0, 0, z))
    for island in (ISLANDS["summit"], ISLANDS["lookout"]):
        yield solid("shrine", island.centre)
    yield playing("waterfall", (21, 10.7, -50.1), 10)
    yield playing("waterfall", (-35.6, 4.1, -34.6), 125)
    for step in range(8):
        position = (-31.8 - 8 * math.sin(step / 7 * math.pi / 2), 0.25 + 0.53 * step, -2 - 2.75 * step)
        yield solid("stepping stone", position, 50 * step)
    for distance in (29, 47.5):
        yield solid("jetty", around(FERRY_YAW, distance, 0.1), FERRY_YAW)


def _village() -> Iterator[Object]:
    yield from (solid("paving"), solid("fountain"), playing("orrery"), scenery("festoons"))
    yield solid("gate", GATE.position, GATE.yaw)
    yield solid("parlour", COTTAGE, COTTAGE_YAW)
    yield from (solid("lamp post", position) for position in _lamp_posts())
    for model, yaw in (("red stall", 160.0), ("teal stall", -128), ("teal stall", 112)):
        yield solid(model, around(yaw, PLAZA_RADIUS - 1.2), yaw - math.copysign(180, yaw))
    for index, (position, yaw, storeys, _, _) in enumerate(HOUSES):
        yield solid(f"house {index}", position, yaw)
        yield playing("smoke", beside(position, yaw, village.chimney_top(storeys)), phase=0.4 * index)
        hinge = beside(position, yaw, (-village.DOOR_WIDTH / 2, 0, village.HOUSE_DEPTH / 2 - 0.1))
        swing = None if index else Motion(turn=100, travel=1.5, rest=3)
        yield Object(model="door", position=hinge, rotation=(0, yaw, 0), collider=Collider.BOX, motion=swing)
    for x, z, radius, _ in PONDS:
        yield playing("pond", (x, WATER_LEVEL, z))
        for index in range(6):
            spot = around(137 * index, 1.2 + 0.35 * index, 0.02)
            yield scenery("lily", beside((x, WATER_LEVEL, z), 0, spot), 50 * index)
            shore = beside((x, WATER_LEVEL, z), 0, around(137 * index, 0.72 * radius))
            yield scenery("rock", shore, 70 * index, 0.4 + 0.08 * index)


def _rides() -> Iterator[Object]:
    crossing = Motion(move=around(FERRY_YAW, 9.8), travel=5, rest=2.5)
    yield Object(model="ferry", position=around(FERRY_YAW, 33.35, 0.1), rotation=(0, FERRY_YAW, 0), motion=crossing)
    yield Object(model="lift", position=(10.6, 0.2, -54.5), motion=Motion(move=(0, 10.9, 0), travel=5, rest=2.5))


def _life(random: np.random.Generator) -> Iterator[Object]:
    for index in range(48):
        start = (random.uniform(-45, 40), random.uniform(-2, 2), random.uniform(-65, -24) if index % 4 else 34.0)
        yield playing("sky lantern", start, phase=life.SKY_LANTERN_S * (index * 0.382 % 1))
    for x, z in (PONDS[0][:2], PONDS[1][:2], (-6, -19), (-6, 12), (3, -52)):
        yield playing("fireflies", (x, 0, z), 9 * x)
    for index in range(7):
        centre = (-10 + random.uniform(-2, 2), 13 + random.uniform(-1.5, 1.5), -22 + random.uniform(-2, 2))
        yield playing("bird", centre, phase=0.45 * index)
    yield playing("whale", (36, 33, -105), -105, 2.1)
    yield playing("whale", (56, 27, -104), -105, 0.9, phase=2)
    for index, position in enumerate(((-22, 24, -130), (75, 12, -30), (-50, 14, 50), (40, 20, 75))):
        yield playing("balloon", position, phase=5 * index)


def _clearings() -> list[tuple[float, float, float]]:
    """Circles that nothing grows in, as x, z and radius."""
    along_paths = [around(yaw, distance) for yaw, _ in PATHS for distance in (*range(12, 32, 3), 45, 48, 51)]
    return [
        (0, 0, PLAZA_RADIUS + 1),
        (TERRACE[0], TERRACE[2], TERRACE_RADIUS + 1.5),
        (TERRACE[0], 12, 4),
        *((x, z, 2.8) for x, _, z in along_paths),
        *((x, z, 6) for x, _, z in (LIGHTHOUSE, WINDMILL, GREAT_TREE)),
        *((x, z, radius - 1.2) for x, z, radius, _ in PONDS),
        *((*beside(position, yaw, (0, 0, z))[::2], 4.4 - z / 3) for position, yaw, *_ in HOUSES for z in (0, 5)),
        *(
            (6, -50, 4),
            (2, -46, 5),
            (-4, -50, 3),
            (10, -54, 4),
            (19.5, -56, 4),
            (15, -55, 3),
            (-41, -30, 4),
            (-40, -24, 3),
        ),
    ]


def _growth(island: Island, random: np.random.Generator) -> Iterator[Object]:
    taken = np.array(_clearings(), np.float64)
    area = math.pi * island.radius**2
    for models, per_square_metre, spacing, collider in (
        (TREES, 0.05, 1.7, Collider.MESH),
        (("rock",), 0.012, 0.8, Collider.MESH),
        (("bush", "bush", "azalea"), 0.04, 0.5, Collider.NONE),
        (("lupins",), 0.09, 0.0, Collider.NONE),
    ):
        for _ in range(round(area * per_square_metre)):
            angle, distance = random.uniform(0, 2 * math.pi), 0.9 * island.radius * math.sqrt(random.uniform())
            x, z = island.centre[0] + distance * math.sin(angle), island.centre[2] + distance * math.cos(angle)
            if (np.hypot(taken[:, 0] - x, taken[:, 1] - z) < taken[:, 2] + (spacing / 2 or -0.7)).any():
                continue
            if models is TREES and _hides_the_view(x, z):
                continue
            if spacing:
                taken = np.vstack([taken, (x, z, spacing * 1.2)])
            yield Object(
                model=models[random.integers(len(models))],
                position=(x, float(island.height(np.array(x), np.array(z))), z),
                rotation=(0, random.uniform(0, 360), 0),
                scale=random.uniform(0.85, 1.35),
                color="#ffffff" if spacing else LUPIN_TINTS[random.integers(len(LUPIN_TINTS))],
                collider=collider,
            )


def _hides_the_view(x: float, z: float) -> bool:
    """Whether a tree here would stand between the terrace and the village."""
    return -20 < z < TERRACE[2] and abs(x - TERRACE[0]) < 1.1 * (TERRACE[2] - z)


def _sky(random: np.random.Generator) -> Iterator[Object]:
    for model, count, distances, heights, scales in (
        ("cloud", 9, (50, 85), (-26, -16), (7, 11)),
        ("cloud", 14, (110, 190), (-26, -12), (14, 22)),
    ):
        for index in range(count):
            yaw = (index + random.uniform(0, 0.7)) * 360 / count
            position = around(yaw, random.uniform(*distances), random.uniform(*heights))
            yield scenery(model, position, (yaw + random.uniform(-30, 30)) % 360, random.uniform(*scales))
    for yaw, height, scale in (
        (-166, 10, 2),
        (-112, 26, 3),
        (-85, 8, 2),
        (-30, 20, 3),
        (20, 6, 2),
        (75, 18, 3),
        (104, 24, 2.4),
    ):
        yield scenery("far island", around(yaw, 170, height), yaw, scale)


def _spawns() -> list[Spawn]:
    """A sunflower of spots on the terrace, starting on its compass, all looking north."""
    radii = np.sqrt(np.linspace(landmarks.COMPASS**2, 0.3, MAX_FOUND_SPAWNS))
    spots = [
        beside(TERRACE, 180, around(math.degrees(n * GOLDEN_ANGLE), radius, TERRACE_HEIGHT + 0.03))
        for n, radius in enumerate(radii)
    ]
    return [Spawn(spot, 180) for spot in sorted(spots, key=lambda spot: math.dist(spot, spots[0]))]


def _lamp_posts() -> list[Vec3]:
    return [around(yaw, PLAZA_RADIUS + 0.3) for yaw in (62, 108, 146, 193, 238, 282, 335)]
