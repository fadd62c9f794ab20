"""Where everything is in the desert at noon. A traveller looks north (-z), along a pool, to the temple's stair."""

from collections.abc import Iterator

import numpy as np

from ....shared.content.place import Spawn
from ....shared.settings import Environment
from ...compiler.description.world import Layout, Object
from ...compiler.meshes.shapes import box, combine
from ..models import desert, gates, nature
from ..models.desert import LAPIS, LIMESTONE, RAY_S, SANDSTONE, SUNFIRE, TIER_HEIGHT, TIERS, TURQUOISE, dune_height
from ..models.materials import linear, masonry
from ..models.palette import CRYSTAL
from ..models.props import Part, Prop, join
from .placing import around, playing, scenery, solid

ZIGGURAT, POOL, PAVING_HEIGHT = (0.0, 0.0, -24.0), (0.0, 0.0, 12.0), 0.06
SUMMIT_HEIGHT = TIERS * TIER_HEIGHT
LOWER_GATE = gates.doorway("isles", (0.0, PAVING_HEIGHT, 31.0), 180, gates.DUSKLIGHT)
UPPER_GATE = gates.doorway("cavern", (0.0, SUMMIT_HEIGHT, ZIGGURAT[2] + 1), 0, gates.GLOWLIGHT)
GROVES = ((-17.0, 16.0), (18.0, 8.0), (-21.0, -6.0), (23.0, -12.0), (15.0, 27.0), (-14.0, 33.0))
NOON = Environment(
    sun_direction=(0.62, -0.66, -0.42),
    sun_color=linear("#fff0d0"),
    sun_intensity=3.0,
    zenith=linear("#0a6fe0"),
    horizon=linear("#bfeaf0"),
    ground=linear("#d9a070"),
    ambient=0.9,
    ambient_color=(0.9, 0.85, 1.0),
    fog_distance=620.0,
)


def make_temple(random: np.random.Generator) -> tuple[Layout, dict[str, Prop]]:
    shapes = {
        "column": desert.column(),
        "palm": desert.palm(),
        "agave": desert.agave(),
        "mesa": desert.mesa(random),
        "pyramid": desert.pyramid(),
        "boulder": nature.rock(random).fade(("#b5603f", "#f0b67c")),
    }
    props = {name: Prop(Part(shape)) for name, shape in shapes.items()} | {
        "dunes": desert.dunes(),
        "temple": _buildings(),
        "sun": desert.sun(),
        "ripples": desert.ripples(),
        "banner": desert.banner(),
        "ray": desert.ray(),
    }
    objects = (solid("dunes"), solid("temple"), *_avenue(), *_groves(random), *_distance(random))
    spawns = tuple(
        Spawn((x, PAVING_HEIGHT + 0.04, z), 180) for z in (26.0, 24.5, 23.0) for x in (0.0, -1.5, 1.5, -3.0, 3.0)
    )
    portals = LOWER_GATE, UPPER_GATE
    return Layout(title="Temple of Noon", objects=objects, spawns=spawns, portals=portals, environment=NOON), props


def _buildings() -> Prop:
    paving = box(17.5, 0.3, 38).at(0, PAVING_HEIGHT - 0.3, 15).paint("#ffe2b0")
    borders = box(0.5, 0.3, 38).at(5.6, PAVING_HEIGHT - 0.29, 15).paired().paint(TURQUOISE)
    beams = box(1.2, 0.8, 11.4).at(7.5, 6, 9).paired().paint(SANDSTONE)
    statues = desert.guardian().at(5.9, 0, -2.5).paired() + desert.obelisk().at(12, 0, -5, scale=1.35).paired()
    ruins = desert.column().at(-11, 0.55, 25, (0, 35, 88)) + desert.column(3.2).at(12.5, -0.3, 19, (6, 0, -9))
    mosaic = desert.mosaic().at(0, PAVING_HEIGHT, 26.5)
    return join(
        (
            (desert.ziggurat(), solid("ziggurat", ZIGGURAT)),
            (desert.basin(), solid("basin", POOL)),
            (
                Prop(Part(paving + beams, masonry()), Part(combine([borders, statues, ruins, mosaic]))),
                solid("avenue"),
            ),
            (gates.gate(LIMESTONE, LAPIS, SUNFIRE), solid("gate", LOWER_GATE.position, LOWER_GATE.yaw)),
            (gates.gate(LIMESTONE, LAPIS, CRYSTAL), solid("gate", UPPER_GATE.position, UPPER_GATE.yaw)),
        )
    )


def _avenue() -> Iterator[Object]:
    yield playing("sun", (0, SUMMIT_HEIGHT + 11.5, ZIGGURAT[2] - 4))
    yield playing("ripples", POOL)
    for side in (-1, 1):
        yield from (solid("column", (7.5 * side, 0, z)) for z in (4, 9, 14, 19))
        for x, y, z in ((5.2, SUMMIT_HEIGHT, -18.9), (8, 6, -15.5), (4.6, 0, 32)):
            yield playing("banner", (x * side, y, z), phase=0.2 * x + side + 1)
    for index, (centre, scale) in enumerate((((0, 25, -20), 1.5), ((3, 21, -16), 1.0), ((-4, 15, 10), 0.8))):
        yield playing("ray", centre, scale=scale, phase=RAY_S * (0.37 * index + 0.15))


def _groves(random: np.random.Generator) -> Iterator[Object]:
    for x, z in GROVES:
        for place, count, model, reach in ((solid, 4, "palm", 1.6), (solid, 2, "boulder", 3), (scenery, 5, "agave", 2)):
            for index in range(count):
                dx, _, dz = around(random.uniform(0, 360), reach * np.sqrt(index + 0.5))
                spot = x + dx, float(dune_height(np.array(x + dx), np.array(z + dz))), z + dz
                yield place(model, spot, random.uniform(0, 360), random.uniform(0.8, 1.45))


def _distance(random: np.random.Generator) -> Iterator[Object]:
    for yaw, distance, scale in ((-148, 150, 52), (-128, 175, 38), (142, 190, 46), (20, 170, 42)):
        yield solid("pyramid", around(yaw, distance), yaw + 25, scale)
    for yaw in (-100, -75, -52, -20, 55, 80, 98, 120, 160):
        width = random.uniform(16, 30)
        size = width, random.uniform(22, 40), width * random.uniform(0.6, 1)
        yield solid("mesa", around(yaw, random.uniform(130, 210)), random.uniform(0, 360), size)
