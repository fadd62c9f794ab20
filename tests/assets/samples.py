"""Where the real models are, and a world made from some of them with no file edited."""

import os
import shutil
from pathlib import Path

ASSETS = Path(os.environ.get("WAYFARE_ASSETS") or Path(__file__).parents[3] / "shared" / "assets").resolve()

# The player starts on the origin and faces +z. The doorway is at z = 4, the stairs climb from z = 8 to z = 12, and
# the landing beyond them is at height 4.
DUNGEON = """
title = "The Knight's Climb"

[avatar]
model = "Knight.glb"
hide = ["*_Offhand", "2H_Sword", "Badge_Shield", "Rectangle_Shield", "Spike_Shield"]

[movement]
height = 2.2
radius = 0.45
step_height = 0.6

[places.dungeon]
spawns = [{ position = [0, 0.05, 0] }]
objects = [
    { model = "floor_tile_large.gltf.glb" },
    { model = "floor_tile_large.gltf.glb", position = [0, 0, 4] },
    { model = "floor_tile_large.gltf.glb", position = [0, 0, 8] },
    { model = "wall_doorway.glb", position = [0, 0, 4], DOOR },
    { model = "stairs.gltf.glb", position = [0, 0, 12], rotation = [0, 180, 0] },
    { model = "floor_tile_large.gltf.glb", position = [0, 3.95, 14] },
]
"""
DOORS = {"hidden": 'hide = ["*_door"]', "swung": "swing = { wall_doorway_door = -100 }", "shut": "hide = []"}


def write_dungeon(folder, door="swung"):
    """Makes `folder` a world: the Knight, a KayKit doorway whose door is one of DOORS, and KayKit stairs."""
    shutil.copyfile(ASSETS / "kits" / "kaykit-adventurers" / "Knight.glb", folder / "Knight.glb")
    for name in ("floor_tile_large.gltf.glb", "wall_doorway.glb", "stairs.gltf.glb"):
        shutil.copyfile(ASSETS / "kits" / "kaykit-dungeon" / name, folder / name)
    (folder / "world.toml").write_text(DUNGEON.replace("DOOR", DOORS[door]), encoding="utf-8")
    return folder
