"""The scene that the peers draw, as a world that a creator could have written."""

import math
from itertools import pairwise

import numpy as np
from compiler.gltf_files import GltfFile
from in_browser.peers_scene import kinds_of, material_of, polygons_of, side_of

MOTION = "{ move = [0, 2, 0], turn = 90, travel = 1.5, rest = 0 }"


def write_peers_world(folder, count):
    """Only its ground is solid, because the peers' scene has no collision at all."""
    for mesh in range(8):
        corners = [(a, b, c) for a, *rest in polygons_of(mesh) for b, c in pairwise(rest)]
        (folder / f"{mesh}.glb").write_bytes(GltfFile().show(np.array(corners, "f4").reshape(-1, 3)).glb())
    side, lines = side_of(count), []
    for number, look in enumerate(map(material_of, range(16))):
        color = bytes(round(255 * channel ** (1 / 2.2)) for channel in look.color[:3]).hex()
        settings = f"color = '#{color}', metallic = {look.metallic}, roughness = {look.roughness}"
        lines.append(f"materials.m{number} = {{ {settings} }}")
    lines += ["[places.field]", "spawns = [{ position = [0, 0, 0] }]", "objects = ["]
    lines.append(f'{{ shape = "plane", size = [{2 * side}, 1, {2 * side}], color = "#959595" }},')
    for index, kind in enumerate(kinds_of(count)):
        position = [2 * (index % side) - side + 1, 0.6, 2 * (index // side) - side + 1]
        pose = f"position = {position}, rotation = [0, {math.degrees(index) % 360}, 0]"
        if index % 10 == 0:
            pose += f', name = "mover{index}", motion = {MOTION}'
        lines.append(f'{{ model = "{kind // 16}.glb", material = "m{kind % 16}", collider = "none", {pose} }},')
    (folder / "world.toml").write_text("\n".join([*lines, "]"]))
    return folder
