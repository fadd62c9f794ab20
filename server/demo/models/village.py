"""Houses, stalls and street furniture. Each stands on the origin and faces +z."""

import numpy as np

from ...compiler.meshes.shapes import Shape, ball, box, combine, lathe, panel, prism, rod
from .materials import BRASS, glow, masonry, shingles
from .palette import AMBER, CORAL, DARK_WOOD, FLAME, GOLD, IRON, LAMPLIGHT, PLASTER, STONE, TEAL, WOOD
from .props import Part, Prop, PropLight

DOOR_WIDTH, DOOR_HEIGHT, HOUSE_WIDTH, HOUSE_DEPTH = 1.5, 2.4, 6.0, 5.0
STOREY, GABLE, PLINTH = 2.9, 3.2, 0.8
PAPER = ("#ff7a1f", "#ff3d62", "#ffb52e")  # Of lanterns.
POST_HEIGHT = 5.2


def house(storeys: int, plaster: str, tiles: str) -> Prop:
    """Half-timbered, with one room and an empty doorway."""
    side, front, eaves = HOUSE_WIDTH / 2, HOUSE_DEPTH / 2, storeys * STOREY

    def walls(height: float, thickness: float) -> Shape:
        flank = side - DOOR_WIDTH / 2
        front_and_side = box(flank, height, thickness).at(side - flank / 2, 0, front - 0.15)
        front_and_side += box(thickness, height, HOUSE_DEPTH + thickness - 0.32).at(side - 0.15)
        return front_and_side.paired() + box(HOUSE_WIDTH - 0.1, height, thickness).at(z=0.15 - front)

    lintel = box(DOOR_WIDTH, eaves - DOOR_HEIGHT, 0.3).at(0, DOOR_HEIGHT, front - 0.15)
    gable = prism([(-side, eaves), (side, eaves), (0, eaves + GABLE)], HOUSE_DEPTH)
    slope = [(0, GABLE), (side + 0.7, -0.75), (side + 0.8, -0.5), (0, GABLE + 0.38)]
    roof = prism(slope, HOUSE_DEPTH + 1.1).paired().at(y=eaves)
    timber = [box(0.3, eaves, 0.3).at(side - 0.08, 0, z) for z in (front - 0.08, 0.08 - front)]
    timber += [box(side + 0.1, 0.24, HOUSE_DEPTH + 0.2).at(side / 2, STOREY * (n + 1) - 0.2) for n in range(storeys)]
    timber += [prism(slope, 0.16).at(0, eaves - 0.1, z * (front + 0.6)) for z in (-1, 1)]
    timber += [rod((0.9, eaves, front), (1.7, eaves + 1.4, front), 0.1), box(0.2, 2.5, 0.4).at(0.85, 0, front - 0.1)]

    spots = [(0.0, eaves + 0.7, front, 0.0), (0.0, eaves + 0.7, -front, 180.0)]
    for y in np.arange(storeys) * STOREY + 1.15:
        spots += [(x, y, front, 0) for x in (-1.9, 1.9)] + [(0, y, -front, 180)]
        spots += [(x * side, y, z, x * 90) for x in (-1, 1) for z in (-1.1, 1.1)]
    frames, panes = (combine(part.at(x, y, z, (0, yaw, 0)) for x, y, z, yaw in spots) for part in _window())
    chimney = box(0.8, 3.4, 0.8).at(1.5, eaves + 0.4, -1) + box(1, 0.25, 1).at(1.5, eaves + 3.7, -1)
    table = lathe([(0.4, 0), (0.1, 0.15), (0.1, 0.75), (0.7, 0.8), (0.7, 0.88)], 6).at(1.5, 0, -1.1)
    rug = lathe([(1.2, 0.08), (0, 0.09)], 8).paint(CORAL)
    furniture = (box(HOUSE_WIDTH - 0.4, 0.06, HOUSE_DEPTH) + table).paint(WOOD) + rug
    shell = combine([walls(eaves, 0.3), lintel, gable]).paint(plaster)
    return Prop(
        Part(combine([shell, combine(timber).paired().paint(DARK_WOOD), frames, furniture])),
        Part((walls(PLINTH, 0.44) + chimney).paint(STONE), masonry()),
        Part(roof.paint(tiles), shingles()),
        Part(panes + paper_lantern().at(1.5, 1.35, -1.1) + paper_lantern().at(0, 3.05, front + 0.4), AMBER),
        lamps=[PropLight((0, 2.3, front + 1.8), LAMPLIGHT, 13, 8)],
    )


def parlour() -> Prop:
    """What is in the one house that can be entered."""
    wall = 0.4 - HOUSE_DEPTH / 2
    hearth = (
        box(0.35, 1.2, 0.6).at(0.65).paired() + box(1.8, 0.3, 0.7).at(y=1.2) + box(1.2, 1.2, 0.45).at(y=1.5)
    ).paint(STONE)
    flames = combine(lathe([(0.17, 0.1), (0, height)], 3).at(x) for x, height in ((-0.2, 0.55), (0, 0.8), (0.22, 0.5)))
    soot = panel(1, 1.2).at(z=-0.1).paint(IRON)
    bed = box(1.1, 0.35, 2.1).paint(DARK_WOOD) + box(1.14, 0.2, 1.5).at(0, 0.35, 0.3).paint(TEAL)
    bed += box(0.8, 0.2, 0.45).at(0, 0.35, -0.75).paint(PLASTER)
    books = combine(
        box(0.13, 0.3 + 0.05 * (n % 3), 0.2).at(0.15 * n - 0.4, 0.06).paint((CORAL, GOLD, TEAL, IRON)[n % 4])
        for n in range(6)
    )
    shelf = (box(1.3, 0.06, 0.3).paint(DARK_WOOD) + books).at(1.7, 1.6, wall)
    return Prop(
        Part(hearth.at(z=wall + 0.15), masonry()),
        Part(combine([soot.at(z=wall + 0.15), bed.at(-2, 0, -0.9), shelf])),
        Part(flames.at(z=wall + 0.3), FLAME),
        lamps=[PropLight((0, 0.9, -0.9), LAMPLIGHT, 7, 4.5)],
    )


def chimney_top(storeys: int) -> tuple[float, float, float]:
    return 1.5, storeys * STOREY + 3.9, -1.0


def door() -> Prop:
    """Hinged on the origin."""
    leaf = box(DOOR_WIDTH - 0.04, DOOR_HEIGHT - 0.1, 0.1).at(DOOR_WIDTH / 2, 0.08).paint(TEAL)
    return Prop(Part(leaf + ball(0.07, 6, 3).at(DOOR_WIDTH - 0.2, 1.1, scale=(1, 1, 2)).paint(GOLD)))


def stall(canvas: str) -> Prop:
    stripe = prism([(-1.15, 2.0), (-1.1, 2.25), (0, 2.8), (1.1, 2.25), (1.15, 2.0)][::-1], 0.4).at(turn=(0, 90, 0))
    awning = combine(stripe.at(0.4 * index).paint((canvas, PLASTER)[index % 2]) for index in range(-3, 4))
    poles = combine(rod((1.25, 0, z), (1.25, 2.1, z), 0.06) for z in (-0.9, 0.9)).paired().paint(DARK_WOOD)
    fruit = combine(
        ball(0.3, 5, 3).at(0.62 * index - 0.93, 0.95, 0.6, scale=(1, 0.7, 1)).paint(color)
        for index, color in enumerate(("#e8402f", GOLD, "#8cbf4a", "#ff8a2b"))
    )
    return Prop(Part(combine([awning, poles, fruit, box(2.6, 0.9, 0.8).at(z=0.6).paint(WOOD)])))


def planter(random: np.random.Generator) -> Prop:
    pot = lathe([(0.24, 0), (0.36, 0.34), (0.4, 0.36), (0.4, 0.44)], 8).paint("#d9744a")
    leaves = ball(0.42, 7, 4).at(y=0.55).fade(("#1f6b55", "#58a847"))
    blossom = lathe([(0.1, 0.44), (0, 0.42)], 5).fade(("#ffe27a", "#ff7fb0"))
    blossoms = (blossom.at(y=0.55, turn=(20 + 4.2 * n, 137 * n + random.uniform(0, 20), 0)) for n in range(18))
    return Prop(Part(combine([pot, leaves, *blossoms])))


def paper_lantern() -> Shape:
    """Hangs from the origin."""
    return lathe([(0, -0.44), (0.18, -0.36), (0.18, -0.08), (0, 0)], 5)


def lamp_post() -> Prop:
    post = lathe([(0.2, 0), (0.08, 0.5), (0.05, POST_HEIGHT - 0.75), (0.2, POST_HEIGHT - 0.68)], 4)
    cap = lathe([(0.42, POST_HEIGHT - 0.15), (0, POST_HEIGHT + 0.25)], 4)
    flame = lathe([(0.18, POST_HEIGHT - 0.68), (0.3, POST_HEIGHT - 0.15)], 4)
    lamp = PropLight((0, POST_HEIGHT - 0.9, 0), LAMPLIGHT, 62, 10)
    return Prop(Part((post + cap).paint(IRON)), Part(flame, AMBER), lamps=[lamp])


def stone_lantern() -> Prop:
    pillar = box(0.62, 1.05, 0.62) + box(0.8, 0.14, 0.8).at(y=1.05)
    bars = combine(rod((0.23, 1.19, z), (0.23, 1.75, z), 0.04) for z in (-0.23, 0.23)).paired()
    cap = lathe([(0.56, 1.72), (0.16, 1.95), (0, 2.2)], 4)
    return Prop(
        Part(pillar.paint(STONE), masonry()),
        Part(bars + cap, BRASS),
        Part(ball(0.19, 6, 4).at(y=1.45, scale=(1, 1.25, 1)), FLAME),
        lamps=[PropLight((0, 1.6, 0), LAMPLIGHT, 11, 9)],
    )


def festoons(spans: list[tuple[tuple[float, float, float], tuple[float, float, float]]]) -> Prop:
    """Cords that sag between the ends of each span, hung with paper lanterns."""
    cords: list[Shape] = []
    knots = []
    for start, end in spans:
        length = np.linalg.norm(np.subtract(end, start))
        along = np.linspace(0, 1, round(length / 1.25) + 1)
        points = np.linspace(start, end, len(along))
        points[:, 1] -= 0.34 * length * along * (1 - along)
        cords += map(rod, points[:-1], points[1:], [0.018] * len(points))
        knots += list(points[1:-1])
    lantern = paper_lantern()
    return Prop(
        Part(combine(cords).paint(IRON)),
        *(
            Part(combine(lantern.at(*knot) for knot in knots[index :: len(PAPER)]), glow(color, 2.8))
            for index, color in enumerate(PAPER)
        ),
    )


def _window() -> tuple[Shape, Shape]:
    """A frame with its shutters and flowers, and its panes."""
    frame = panel(1.0, 1.2).at(z=0.03).paint(DARK_WOOD) + panel(0.3, 1.1).at(0.67, 0.05, 0.04).paired().paint(TEAL)
    flowers = prism([(0, -0.25), (0.28, 0.05), (0, 0.1)], 1.1).at(turn=(0, -90, 0)).fade(("#2f7f58", "#ff5f8a"))
    return frame + flowers, combine(panel(0.37, 0.45).at(0.22, y, 0.05) for y in (0.13, 0.65)).paired()
