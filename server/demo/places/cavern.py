"""Where everything is in the cavern. A traveller looks north (-z), over a lake, to the crystal at its heart."""

from collections.abc import Iterator

import numpy as np

from ....shared.content.place import Spawn
from ....shared.records import Vec3
from ....shared.settings import Environment
from ...compiler.description.world import Collider, Lamp, Layout, Object
from ...compiler.meshes.shapes import combine, lathe
from ..models import gates, grotto, life
from ..models.desert import SUNFIRE
from ..models.grotto import (
    AQUA,
    CAVE_HEIGHT,
    CAVE_RADIUS,
    EMBER,
    JELLYFISH_S,
    LAKE_RADIUS,
    ROSE,
    WATER_LEVEL,
    floor_height,
)
from ..models.materials import linear
from ..models.props import Part, Prop, join
from .placing import around, playing, scenery, solid

GATE = gates.doorway("temple", (0.0, 0.0, 27.0), 180, gates.SUNLIGHT)
HUES = {"aqua": AQUA, "rose": ROSE, "ember": EMBER}
# What lights the shore: each one's model, hue, yaw and distance from the middle, and scale.
BEACONS = (
    ("crystals", "rose", 146, 27, 6.0),
    ("crystals", "aqua", -152, 28, 6.8),
    ("crystals", "rose", -72, 28, 4.6),
    ("crystals", "aqua", 78, 28, 5.0),
    ("crystals", "rose", -22, 19, 1.7),
    ("mushroom", "ember", -116, 23, 2.7),
    ("mushroom", "ember", 30, 20.5, 1.25),
    ("mushroom", "ember", 112, 24, 2.2),
    ("mushroom", "aqua", -48, 22, 1.7),
)
GLOOM = Environment(
    sun_direction=(0.03, -1.0, 0.05),
    sun_color=linear("#9fe0ff"),
    sun_intensity=1.2,
    zenith=linear("#5a6cc0"),
    horizon=linear("#2c2060"),
    ground=linear("#54488c"),
    ambient=1.9,
    exposure=1.3,
    bloom=3.0,
    fog_distance=210.0,
)


def make_cavern(random: np.random.Generator) -> tuple[Layout, dict[str, Prop]]:
    slab = lathe([(1.0, -1.2), (1.15, -0.1), (1.0, 0.05)], 6).fade(("#2c2a66", "#8f8ad0"))
    causeway = combine(slab.at(0.7 * np.sin(z / 2.2), 0, z, (0, 23 * z, 0)) for z in np.arange(6, 20, 1.6))
    dais = lathe([(4.6, -0.6), (4.4, 0.25), (3.2, 0.25), (3.1, 0.5)], 9).fade(("#4a4690", "#8f8ad0"))
    parts = (
        (grotto.cave(random), solid("cave")),
        (Prop(Part(causeway + dais)), solid("causeway")),
        (gates.gate("#d8d0ff", "#f0a060", SUNFIRE), solid("gate", GATE.position, GATE.yaw)),
    )
    props = {
        "cavern": join(parts),
        "spire": Prop(Part(grotto.spire(random))),
        "heart": grotto.heart(),
        "glow worms": grotto.glow_worms(random),
        "lake": life.pond(LAKE_RADIUS + 1.5),
        **{f"{hue} crystals": grotto.crystals(HUES[hue], random) for hue in ("aqua", "rose")},
        **{f"{hue} mushroom": grotto.mushroom(HUES[hue]) for hue in ("aqua", "ember")},
        **{f"{hue} jellyfish": grotto.jellyfish(HUES[hue]) for hue in ("aqua", "rose")},
    }
    fixtures = solid("cavern"), scenery("glow worms"), playing("heart"), playing("lake", (0, WATER_LEVEL, 0))
    lights = tuple(
        Lamp(
            position=around(yaw, distance - scale, 1.8 * scale),
            color=HUES[hue][2],
            intensity=30 * scale,
            range=7 + 3 * scale,
        )
        for _, hue, yaw, distance, scale in BEACONS
    )
    return Layout(
        title="Glimmer Deep",
        objects=(*fixtures, *_growth(random), *_spires(random), *_swarm(random)),
        spawns=tuple(Spawn((x, 0.02, z), 180) for z in (23.0, 24.5) for x in (0.0, -1.5, 1.5, -3.0, 3.0)),
        portals=(GATE,),
        lights=(*lights, Lamp(position=(0, 4, 23), color="#ffd9a0", intensity=26, range=11)),
        environment=GLOOM,
    ), props


def _growth(random: np.random.Generator) -> Iterator[Object]:
    for model, hue, yaw, distance, scale in BEACONS:
        yield solid(f"{hue} {model}", _on_floor(yaw, distance), 3 * yaw % 360, scale)
        for aside, size in ((-11, 0.45), (9, 0.3)):
            yield solid(f"{hue} {model}", _on_floor(yaw + aside, distance - size), 0, size * scale)
    small = ("aqua crystals", "aqua mushroom", "rose crystals", "ember mushroom")
    for index in range(36):
        spot = _on_floor(random.uniform(9, 351), random.uniform(LAKE_RADIUS, 31))
        scale = random.uniform(0.5, 1) * (0.3 if index % 2 else 0.9)
        yield scenery(small[index % 4], spot, random.uniform(0, 360), scale)
    for index in range(5):
        yield solid(small[index % 2 * 2], _on_floor(60 * index + 60, 4.9), 70 * index, 0.9 + index % 3 / 3)


def _spires(random: np.random.Generator) -> Iterator[Object]:
    for index in range(22):
        yaw = (index + random.uniform(0.2, 0.8)) * 360 / 22
        yield solid("spire", _on_floor(yaw, random.uniform(32, 35)), yaw, random.uniform(7, 17))
    for index in range(44):
        out = random.uniform(0.28, 0.86)
        spot = around(137.5 * index, CAVE_RADIUS * out, CAVE_HEIGHT * np.sqrt(1 - out**2))
        model, scale = ("spire", random.uniform(7, 14)) if index % 5 else ("rose crystals", random.uniform(2.2, 3.4))
        yield Object(model=model, position=spot, rotation=(180, 8 * index, 0), scale=scale, collider=Collider.NONE)


def _swarm(random: np.random.Generator) -> Iterator[Object]:
    for index in range(12):
        spot = around(137.5 * index + 40, random.uniform(9, 19), random.uniform(4, 13))
        model = ("rose jellyfish", "aqua jellyfish")[index % 2]
        yield playing(model, spot, scale=random.uniform(0.7, 1.5), phase=random.uniform(0, JELLYFISH_S))
    yield from (playing("fireflies", around(yaw, 20), yaw) for yaw in (-110, -45, -12, 25, 110))


def _on_floor(yaw: float, distance: float) -> Vec3:
    x, _, z = around(yaw, distance)
    return x, float(floor_height(np.array(x), np.array(z))), z
