"""Animated scenery: birds, smoke, water and the like. Each is one loop, which its copies play from different starts."""

import numpy as np

from ....shared.records import Array
from ...compiler.meshes.affine import compose
from ...compiler.meshes.shapes import Shape, ball, box, combine, lathe, prism, rod
from .landmarks import envelope
from .materials import HAZE, SOFT, WATER_METRES, glow, water
from .palette import CORAL, CRYSTAL, GOLD, PLASTER, WOOD
from .props import Part, Prop, loop, track

SKY_LANTERN_S, BIRD_S = 60.0, 16.0


def sky_lantern() -> Prop:
    """Swells, rises on the wind, and dwindles."""
    age = loop(40)
    size = np.minimum(np.minimum(age * 20, (1 - age) * 6), 1)
    path = track(9 * age**2 + 0.6 * np.sin(14 * age), 24 * age, -6 * age, roll=6 * np.cos(14 * age), scale=size)
    return Prop(Part(lathe([(0.24, 0), (0.4, 0.65), (0, 0.95)], 5), glow("#ff8f2e", 4.5), path), seconds=SKY_LANTERN_S)


def fireflies(random: np.random.Generator) -> Prop:
    turn, (x, y, z, phase) = 2 * np.pi * loop(24), random.uniform(-1, 1, (4, 5, 1)) * 3
    blink = 0.6 + 0.4 * np.sin(2 * turn + 3 * phase)
    paths = track(x + np.sin(turn + phase), 1.3 + y / 5 + np.sin(2 * turn + x) / 4, z + np.cos(turn + y), scale=blink)
    return Prop(Part(ball(0.06, 3, 2), glow("#e4ff7a", 7), paths), seconds=9)


def bird() -> Prop:
    """Circles the origin, and glides between bouts of flapping."""
    age = loop(128)
    flight = compose(track(yaw=360 * age), track(y=np.sin(4 * np.pi * age), z=13, yaw=90, roll=-14))
    flap = 10 + 38 * np.sin(2 * np.pi * 24 * age) * np.clip(1 + 2 * np.sin(4 * np.pi * age), 0, 1)
    body = lathe([(0, -0.5), (0.13, 0.05), (0, 0.45)], 4).at(turn=(90, 0, 0))
    wing = prism([(0, -0.16), (0.55, -0.08), (1.05, -0.25), (0.55, 0.24), (0, 0.18)], 0.02).at(turn=(90, 0, 0))
    return Prop(
        Part(body.paint(PLASTER), tracks=flight),
        Part(wing.paint(PLASTER), tracks=compose(flight, track(roll=flap))),
        Part(wing.at(scale=(-1, 1, 1)).paint(PLASTER), tracks=compose(flight, track(roll=-flap))),
        seconds=BIRD_S,
    )


def whale() -> Prop:
    """Swims on the spot, towards +z."""
    stroke = 2 * np.pi * loop(24)
    skin = ("#f6dccf", "#f6dccf", "#7fb0e8", "#4f7fd0", "#4f7fd0")

    def trunk(profile: list[tuple[float, float]]) -> Shape:
        return lathe(profile, 10).at(turn=(90, 0, 0), scale=(1, 1, 0.85)).fade(skin, -2.4, 2.4)

    def fin(length: float) -> Shape:
        return ball(1, 5, 4).at(length * 0.8, 0, -length * 0.4, (0, 30, 90), (0.16, length, length / 2.6))

    body = track(y=0.4 * np.sin(stroke), pitch=2 * np.cos(stroke))
    tail = compose(body, track(z=-2, pitch=7 + 7 * np.sin(stroke)))
    flukes = compose(tail, track(z=-6, pitch=10 + 20 * np.sin(stroke - 1)))
    eyes = ball(0.17, 5, 3).at(2.2, -0.35, 4.6).paired().paint("#141430")
    spots = combine(ball(0.13, 3, 2).at(2.42 - 0.07 * abs(z - 1.8), 0.3, z) for z in np.linspace(-1.2, 3.4, 6))
    head = trunk([(1.7, -2.9), (2.2, -1.5), (2.5, 1.5), (2.35, 4.2), (1.7, 6), (0.7, 6.9)])
    return Prop(
        Part(head + eyes, SOFT, body),
        Part(spots.paired(), CRYSTAL, body),
        Part(trunk([(0.4, -6.3), (1.2, -3.2), (2.05, 0), (1.6, 0.9)]), SOFT, tail),
        Part(fin(1.9).paired().paint(skin[2]), SOFT, flukes),
        *(
            Part(
                fin(2.4).at(scale=(side, 1, 1)).paint(skin[2]),
                SOFT,
                compose(body, track(2 * side, -0.9, 2.6, roll=side * (14 * np.sin(stroke + 1) - 25))),
            )
            for side in (-1, 1)
        ),
        seconds=7,
    )


def balloon(stripes: str) -> Prop:
    turn = 2 * np.pi * loop(16)
    basket = box(1, 0.8, 1).at(y=-1.9).paint(WOOD) + rod((0.45, -1.2, 0), (0.85, 0, 0), 0.05).paired().paint(WOOD)
    return Prop(Part(envelope(stripes) + basket, tracks=track(np.cos(turn), 1.2 * np.sin(turn))), seconds=22)


def pennant() -> Prop:
    """Three lengths of cloth, hinged on each other, through which a wave runs."""
    gust, hinge, parts = 2 * np.pi * loop(12), track(), []
    for index, color in enumerate((CORAL, GOLD, CORAL)):
        near, far = 0.45 - 0.15 * index, 0.3 - 0.15 * index
        hinge = compose(hinge, track(0.8 * (index > 0), yaw=(10 + 13 * index) * np.sin(gust - 1.3 * index)))
        cloth = prism([(0, -near), (0.8, -far), (0.8, far), (0, near)], 0.02)
        parts.append(Part(cloth.paint(color), tracks=hinge))
    return Prop(*parts, seconds=1.3)


def smoke() -> Prop:
    """Each puff ends where the next began."""
    age = (loop(6) + np.arange(5)[:, None]) / 5
    paths = track(2.2 * age**2, 4 * age, yaw=200 * age, scale=np.sin(np.pi * age**0.8) * (0.4 + 0.6 * age))
    return Prop(Part(ball(0.9, 6, 3).paint("#ffe6e638"), HAZE, paths), seconds=1.8)


def pond(radius: float) -> Prop:
    """Its ripples slide by one repeat of their picture, and the banks hide its rim."""
    sheet = lathe([(radius + WATER_METRES / 2, 0), (0, 0.001)], 8)
    return Prop(Part(sheet, water(), track(WATER_METRES * (loop(1) - 0.5))), seconds=14)


def waterfall(random: np.random.Generator) -> Prop:
    """Pours over an edge at the origin, towards +z, and thins into mist."""
    drop = np.linspace(0, 1, 7) ** 2

    def course(fallen: Array) -> tuple[Array, Array]:
        return -24 * fallen, 3.2 * np.sqrt(fallen)

    left = np.stack([-0.9 - 1.1 * drop, *course(drop)], axis=1)
    right = left * (-1, 1, 1)
    sheet = Shape.of(np.stack([left[:-1], left[1:], right[1:], left[:-1], right[1:], right[:-1]], axis=1))
    sheet = sheet.fade(("#ffffff00", "#d8f2ffa0", "#9fe2f5d0", "#6fcbe8e8"))
    fallen = ((loop(4) + np.arange(6)[:, None]) / 6) ** 2
    streaks = combine(
        ball(0.14, 3, 2).at(x, random.uniform(-1.6, 0), 0.12, scale=(0.6, 4, 0.5)) for x in np.linspace(-0.7, 0.7, 4)
    )
    paths = track(0, *course(fallen), scale=np.minimum(1 + 1.5 * fallen, np.minimum(12 * fallen, 9 * (1 - fallen))))
    return Prop(Part(sheet, HAZE), Part(streaks.paint("#ffffffc0"), HAZE, paths), seconds=0.5)
