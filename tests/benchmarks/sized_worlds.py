"""One game at any size: terrain that can be dug, with textured rocks and coins on it, all from a seed."""

import numpy as np
from compiler.gltf_files import encode_image, hill_file

SIZES = {"small": 1, "ten times": 10}
MODELS, ROCKS, COINS = 4, 100, 20  # At size 1.
WORLD = """
[actions]
dig = { key = "F" }

[kinds.coin]
shape = "sphere"
size = [0.4, 0.4, 0.4]
collider = "none"

[places.land]
terrain = { seed = 31, height = 4, flats = [{ position = [0, 2, 0], radius = 14 }] }
environment = { fog_distance = 150 }  # Or a software GPU would draw little but far terrain.
spawns = [{ position = [0, 2, 0] }]
"""
RULES = """
from wayfare import Rules

rules = Rules()
HOLES = [(8, 2, 8), (-8, 2, 8), (8, 2, -8), (-8, 2, -8)]  # Each is in a tile of its own.


@rules.on_action("dig")
def dig(player):
    rules.room.dig(HOLES[player.inventory["earth"]], 1.5)
    player.inventory.add("earth")


@rules.on_touch("coin")
def collect(player, coin):
    coin.remove(respawn_after=30)
"""


def write_sized_world(folder, size):
    random = np.random.default_rng(size)
    folder.mkdir()
    for number in range(MODELS * size):
        picture = encode_image(random.integers(0, 256, (16, 16, 3)).repeat(8, 0).repeat(8, 1))
        (folder / f"{number}.glb").write_bytes(hill_file(12, picture, width=2.0, seed=number).glb())
    objects = [f'model = "{number % (MODELS * size)}.glb"' for number in range(ROCKS * size)]
    objects += ['kind = "coin"'] * COINS * size
    spots = random.uniform(15, 60, (len(objects), 2)) * random.choice((-1, 1), (len(objects), 2))
    placed = (
        f"[[places.land.objects]]\n{what}\nposition = [{x:.1f}, 0, {z:.1f}]\non_ground = true\n"
        for what, (x, z) in zip(objects, spots, strict=True)
    )
    (folder / "world.toml").write_text(WORLD + "".join(placed))
    (folder / "rules.py").write_text(RULES)
    return folder
