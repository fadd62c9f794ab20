"""A dungeon of 5,000 KayKit pieces in 200 rooms, and 200 knights who circle the rooms that the camera sees."""

import math
import random
from itertools import product

COLUMNS, ROWS, ROOM_METRES, TILE_METRES = 20, 10, 12, 4
FLOORS = ("floor_tile_large", "floor_tile_large", "floor_dirt_large", "floor_wood_large", "floor_tile_big_grate")
WALLS = ("wall", "wall", "wall_arched", "wall_window_open", "wall_gated", "wall_broken", "wall_pillar")
FURNITURE = ("barrel_large", "barrel_small", "box_large", "box_small", "chair", "keg", "table_medium", "stool")
TREASURE = ("coin_stack_small", "coin_stack_medium", "candle_triple", "bottle_A_green", "column")
HIDDEN = ("1H_Sword_Offhand", "2H_Sword", "Badge_Shield", "Rectangle_Shield", "Spike_Shield")
CLIPS = ("Walking_A", "Walking_B", "Running_A", "Running_B")
KNIGHTS_IN_A_ROOM = 5


def make_plan(share=1.0):
    """Returns the scene as plain data, from which both engines build it. Yaws are degrees and angles radians.

    `share` keeps only that much of the pieces and of the knights, those nearest the middle.
    """
    dice = random.Random(1)
    rooms = [
        ((column - COLUMNS / 2 + 0.5) * ROOM_METRES, (row - ROWS / 2 + 0.5) * ROOM_METRES)
        for column, row in product(range(COLUMNS), range(ROWS))
    ]
    rooms.sort(key=lambda room: math.hypot(*room))
    pieces = [
        {"model": f"{model}.gltf.glb", "x": x + dx, "y": y, "z": z + dz, "yaw": yaw}
        for x, z in rooms
        for model, dx, y, dz, yaw in _room(dice)
    ]
    knights = [
        {
            "x": x,
            "z": z,
            "angle": math.tau * n / KNIGHTS_IN_A_ROOM,
            "clip": dice.choice(CLIPS),
            "phase": dice.random() / 2,
        }
        for x, z in rooms
        if abs(x) < 4 * ROOM_METRES and -3 * ROOM_METRES < z < 2 * ROOM_METRES
        for n in range(KNIGHTS_IN_A_ROOM)
    ]
    pieces, knights = (every[: round(share * len(every))] for every in (pieces, knights))
    circling = {"orbit": 3.0, "pace": 0.8, "floor": 0.1}  # Metres, radians a second, and the height of their feet.
    return {
        "pieces": pieces,
        "knights": knights,
        "hidden": HIDDEN,
        **circling,
        "eye": (0, 72, 55),
        "target": (0, 0, -4),
    }


def _room(dice):
    """Yields 25 pieces. A room has its north and west walls, and borrows the others from its neighbours."""
    steps, edge, floor = (-TILE_METRES, 0, TILE_METRES), -ROOM_METRES / 2, dice.choice(FLOORS)
    for x, z in product(steps, steps):
        yield floor, x, 0, z, 90 * dice.randrange(4)
        if x or z:
            yield dice.choice(FURNITURE), 1.12 * x, 0.05, 1.12 * z, dice.uniform(0, 360)
    for along in steps:
        yield dice.choice(WALLS), along, 0, edge, 0
        yield dice.choice(WALLS), edge, 0, along, 90
    yield "pillar", edge, 0, edge, 0
    yield dice.choice(TREASURE), 0, 0.05, 0, dice.uniform(0, 360)
