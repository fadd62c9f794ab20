"""The demo's portals, and the frame that each stands in."""

from ....shared.records import Vec3
from ...compiler.description.world import Doorway
from ...compiler.meshes.shapes import box, lathe, prism
from .landmarks import gem, sector
from .materials import BRASS, Finish, masonry
from .props import Part, Prop

WIDTH, HEIGHT = 2.4, 3.4
SUNLIGHT, DUSKLIGHT, GLOWLIGHT = "#ffd66b", "#ff8fb8", "#5fe6ff"  # Each tells of the place that it leads to.


def doorway(to: str, position: Vec3, yaw: float, color: str) -> Doorway:
    return Doorway(to=to, position=position, yaw=yaw, size=(WIDTH, HEIGHT), color=color)


def gate(stone: str, trim: str, light: Finish) -> Prop:
    """Two piers, and a horned lintel that holds a gem in a ring."""
    side = WIDTH / 2
    pier = prism([(side, -0.2), (side + 0.7, -0.2), (side + 0.45, HEIGHT), (side, HEIGHT)], 0.6)
    foot = box(0.85, 0.65, 0.85).at(side + 0.445, -0.2)
    lintel = prism([(0, 0), (side + 0.65, 0), (side + 1, 0.75), (side + 0.35, 0.45), (0, 0.4)], 0.8).at(y=HEIGHT)
    ring = sector(0.52, 0.66, 0, 360, 12, 0.16).at(0, HEIGHT + 0.95, 0.08, (90, 0, 0))
    collar = box(0.56, 0.14, 0.7).at(side + 0.26, HEIGHT - 0.4)
    studs = lathe([(0, 0), (0.1, 0.2), (0, 0.4)], 4).at(side + 0.27, 1.7, scale=(1, 1.3, 5.5))
    return Prop(
        Part(pier.paired().paint(stone), masonry()),
        Part((foot + lintel).paired().paint(trim)),
        Part(ring + collar.paired(), BRASS),
        Part(gem().at(y=HEIGHT + 0.55, scale=0.5) + studs.paired(), light),
    )
