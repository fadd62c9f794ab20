"""The things, items and sounds of the demo's game, and where they stand. None blocks a path or a portal."""

import numpy as np

from ...shared.records import Vec3
from ..chimes import chime
from ..compiler.description.tables import Item, Pace
from ..compiler.description.world import Collider, Object, StanceClips
from ..compiler.meshes.shapes import Shape, ball, box, lathe, prism
from .models.desert import LAPIS, SUNFIRE
from .models.landmarks import GALLERY_HEIGHT, gem
from .models.materials import Finish, glow
from .models.palette import AMBER, CORAL, DARK_WOOD, GOLD, IRON, STONE
from .models.props import LOOP, Part, Prop, loop, track
from .places.isles import ISLANDS, LIGHTHOUSE, TERRACE
from .places.placing import around, beside
from .places.temple import SUMMIT_HEIGHT

CHEST, ALTAR = (3.7, SUMMIT_HEIGHT, -21.2), (0.0, 0.5, -2.0)
HOVERING = StanceClips(idle=LOOP, walk=LOOP)
# Each sound's notes, the seconds between them, and the seconds for which each rings.
TUNES = {
    "spark": ((14, 19), 0.06, 0.3),
    "hello": ((3, 7, 5), 0.08, 0.15),
    "treasure": ((3, 7, 10, 15), 0.09, 0.6),
    "bump": ((-5, -11, -17), 0.05, 0.25),
    "fanfare": ((3, 7, 10, 15, 10, 15, 19), 0.13, 0.8),
}
ITEMS = {"spark": Item(icon="✦"), "key": Item(icon="🗝️"), "sunstone": Item(icon="◆")}
KINDS = {
    "spark": Object(model="spark", collider=Collider.NONE, spin=120, bob=0.12, data={"worth": 1}),
    "shade": Object(
        model="shade", character=True, stances=HOVERING, movement=Pace(height=1.3, walk_speed=2.5), label="Shade"
    ),
}


def make_sounds() -> dict[str, bytes]:
    return {name: chime(*tune) for name, tune in TUNES.items()}


def make_props() -> dict[str, Prop]:
    return {
        "spark": Prop(Part(_sparkle().at(y=0.9), glow("#ffb81f", 1.9))),
        "wick": _spirit(AMBER, CORAL, IRON),
        "shade": _spirit(glow("#8a3cff", 1.6), IRON, "#ffffff"),
        "chest": _chest(),
        "altar": Prop(Part(lathe([(0.6, 0), (0.3, 0.3), (0.25, 0.8), (0.55, 1.05)], 6).fade((STONE, GOLD)))),
        "sunstone": Prop(Part(gem(), SUNFIRE)),
    }


def make_things() -> dict[str, list[Object]]:
    """By place."""
    stair = [(TERRACE[0], 0.625 * (z - 7.7), z) for z in (13.5, 11.5, 9.5, 7.7)]
    plaza = [around(yaw, 5.4, 0.1) for yaw in (-10, 25, 60, 95, 130, 165, 200, 235)]
    arches = [(0.0, 0.1, z) for z in (-11.0, -17.0, -23.0)]
    far = [
        beside(LIGHTHOUSE, 0, around(100, 3.8, GALLERY_HEIGHT)),
        beside(ISLANDS["summit"].centre, 0, (-3.4, 0, 0.5)),
        beside(ISLANDS["lookout"].centre, 0, (0.6, 0, 3.6)),
        (36.0, 0.0, -36.0),
    ]
    avenue = [(x, 0.1, z) for x in (-4.0, 4.0) for z in (21.0, 15.0, 9.0, 3.0)]
    steps = [(0.0, SUMMIT_HEIGHT * (-2 - z) / 16, z) for z in (-5.0, -9.0, -13.0, -17.0)]
    wick = Object(
        name="wick",
        model="wick",
        position=(8.2, 0.1, 2.5),
        character=True,
        stances=HOVERING,
        movement=Pace(height=1.6, walk_speed=1.4),
        label="Wick",
        prompt="Talk to Wick",
    )
    return {
        "isles": [
            *_sparks(*stair, *plaza, *arches),
            *(Object(kind="spark", position=spot, scale=1.8, data={"worth": 5}) for spot in far),
            wick,
            *(Object(tags=("haunt",), position=(x, 0.1, z)) for x, z in ((8.2, 2.5), (7.4, 5.0), (7.6, -1.0))),
        ],
        "temple": [
            *_sparks(*avenue, *steps),
            Object(name="chest", model="chest", position=CHEST, rotation=(0, -35, 0), prompt="Open the chest"),
        ],
        "cavern": [
            *_sparks(*((0.0, 0.05, z) for z in (19.0, 16.0, 13.0, 10.0, 7.0))),
            *(Object(kind="shade", position=(x, 0.5, 1.0)) for x in (-2.2, 2.2)),
            Object(name="altar", model="altar", position=ALTAR, label="Altar", prompt="Offer a sunstone"),
            Object(
                name="offering",
                model="sunstone",
                position=beside(ALTAR, 0, (0, 1.15, 0)),
                collider=Collider.NONE,
                spin=90,
                hidden=True,
            ),
        ],
    }


def _sparks(*spots: Vec3) -> list[Object]:
    return [Object(kind="spark", position=spot) for spot in spots]


def _sparkle() -> Shape:
    """A star of four points about the origin, which is thickest in its middle."""
    angles, radii = np.radians(np.arange(0, 360, 45)), np.tile((0.5, 0.19), 4)
    rim = np.stack([radii * np.cos(angles), radii * np.sin(angles), np.zeros(8)], axis=1)
    face = Shape.of(np.stack([rim, np.roll(rim, -1, axis=0), np.tile((0, 0, 0.12), (8, 1))], axis=1))
    return face + face.at(turn=(0, 180, 0))


def _spirit(light: Finish, hat: str, eyes: str) -> Prop:
    """A paper lantern with a face, which hovers."""
    turn = 2 * np.pi * loop(16)
    hover = track(y=0.08 * np.sin(turn), roll=5 * np.cos(turn))
    body = lathe([(0, 0), (0.2, 0.3), (0.42, 0.6), (0.42, 0.9), (0.25, 1.15)], 6)
    cap = lathe([(0.55, 1.08), (0.2, 1.28), (0, 1.6)], 6).paint(hat)
    face = ball(0.06, 4, 2).at(0.11, 0.8, 0.37, scale=(1, 1.8, 0.6)).paired().paint(eyes)
    return Prop(Part(body, light, hover), Part(cap + face, tracks=hover), seconds=1.6)


def _chest() -> Prop:
    """Its lid is hinged on its back edge."""
    dome = prism([(0, 0), (0.9, 0), (0.78, 0.26), (0.45, 0.36), (0.12, 0.26)], 1.0).at(turn=(0, -90, 0))
    straps = dome.at(0.42, 0, -0.02, scale=(0.16, 1.08, 1.045)).paired() + box(0.2, 0.26, 0.06).at(0, -0.1, 0.92)
    bands = box(0.16, 0.69, 0.94).at(0.42).paired()
    return Prop(
        Part(box(1.3, 0.7, 0.9).paint(LAPIS) + bands.paint(GOLD) + box(1.15, 0.71, 0.75).paint(DARK_WOOD)),
        Part(box(0.9, 0.73, 0.5), SUNFIRE),
        Part(dome.at(scale=(1.3, 1, 1)).paint(LAPIS) + straps.paint(GOLD), tracks=track([0], 0.7, -0.45), name="lid"),
    )
