"""Writes the examples' models and sounds, the same at every run. A game of your own needs nothing like it."""

import json
import re
import struct
import wave
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wayfare.server.compiler.meshes.shapes import Shape, ball, box, combine, lathe, prism, rod
from wayfare.server.demo.models import nature
from wayfare.server.demo.models.materials import linear

RATE = 11025
STONE, TRIM, WOOD, GOLD = ("#77748f", "#b9b2c4"), "#ddd2c6", ("#6b4436", "#b9824f"), ("#f09a1a", "#ffe27a")
random = np.random.default_rng(1)


class Node(NamedTuple):
    shape: Shape
    glow: str = "#000000"
    strength: float = 1.0
    name: str = ""
    origin: tuple[float, float, float] = (0, 0, 0)


def isle(turf: tuple[str, ...], rock: tuple[str, ...]) -> list[Node]:
    """Its top is level, at y = 0, and 1 in radius."""
    top = lathe([(1.03, -0.05), (1, 0), (0.7, 0), (0.35, 0)], 14)
    shades = random.choice(turf, len(top.corners))
    for shade in turf:
        top = top.paint(shade, shades == shade)
    under = nature.roughen(lathe([(0, -1.2), (0.4, -0.8), (0.8, -0.4), (0.97, -0.07)], 14), 0.04, random)
    return [Node(top + under.fade(rock))]


def wall() -> list[Node]:
    """It fills a cell of 2 m."""
    courses = (box(2 - row % 2 * 0.1, 0.5, 2 - row % 2 * 0.1).at(y=row * 0.5) for row in range(4))
    return [Node(combine(courses).fade(STONE) + lathe([(1.5, 2), (1.5, 2.15), (1.25, 2.3)], 4).paint("#9a93b0"))]


def paving() -> list[Node]:
    slab = lathe([(0.71, -0.3), (0.71, -0.03), (0.65, 0)], 4)
    shades = {(-0.5, -0.5): "#a9a2b8", (0.5, -0.5): "#8f8aa6", (-0.5, 0.5): "#9791ab", (0.5, 0.5): "#b5adbd"}
    return [Node(combine(slab.at(x, 0, z).paint(shade) for (x, z), shade in shades.items()))]


def arch() -> Shape:
    """Its opening is 3 m wide and high."""
    post = lathe([(0.6, 0), (0.6, 0.4), (0.42, 0.55), (0.42, 2.8), (0.6, 3)], 4).at(1.8).fade(STONE)
    return post.paired() + prism([(-2.5, 3), (2.5, 3), (2.5, 3.35), (0, 4.2), (-2.5, 3.35)], 1).paint(TRIM)


def gate() -> list[Node]:
    planks = combine(box(0.34, 2.6 + 0.1 * n, 0.12).at(0.19 + 0.37 * n) for n in range(4)).fade(WOOD)
    leaf = planks + combine(box(1.48, 0.16, 0.18).at(0.75, y) for y in (0.5, 2)).paint("#ffc94d")
    right = Node(leaf, name="right_door", origin=(-1.5, 0, 0))
    return [Node(arch()), right, Node(leaf.at(scale=(-1, 1, 1)), name="left_door", origin=(1.5, 0, 0))]


def key() -> list[Node]:
    bow = combine(box(0.26, 0.09, 0.09).at(y=0.16).at(turn=(0, 0, 60 * n)).at(y=0.75) for n in range(6))
    bit = box(0.09, 0.56, 0.09) + box(0.2, 0.08, 0.07).at(0.14, 0.02) + box(0.15, 0.08, 0.07).at(0.11, 0.18)
    return [Node(bow + bit)]


def ghost() -> list[Node]:
    sheet = lathe([(0.3, 0.35), (0.62, 0), (0.5, 0.6), (0.48, 1.2), (0.33, 1.55), (0, 1.7)], 9)
    arms = ball(0.15, 5, 3).at(0.45, 0.85, 0.35, scale=(1, 1, 2.2)).paired()
    face = ball(0.1, 6, 3).at(0.17, 1.25, 0.41, scale=(1, 1.4, 0.7)).paired() + ball(0.11, 6, 3).at(0, 0.95, 0.44)
    return [Node((sheet + arms).fade(("#4fd0c0", "#ffffff")), "#60e8d0", 0.9), Node(face.paint("#101028"))]


def golem() -> list[Node]:
    limbs = box(0.3, 0.5, 0.35).at(0.25) + lathe([(0.26, 0.3), (0.2, 1.25)], 4).at(0.68)
    body = limbs.paired() + lathe([(0.5, 0.45), (0.72, 1.15), (0.5, 1.35)], 4) + box(0.5, 0.4, 0.5).at(0, 1.3, 0.12)
    eyes = box(0.1, 0.09, 0.04).at(0.12, 1.48, 0.37).paired() + ball(0.13, 4, 2).at(0, 1, 0.47)
    return [Node(body.fade(("#6a6880", "#b9b2c4", "#8fc070"))), Node(eyes, "#40e0ff", 4)]


def flame() -> Node:
    return Node(lathe([(0, 0), (0.2, 0.18), (0.13, 0.4), (0, 0.7)], 5).paint("#ff8020"), "#ff7a10", 1.8)


def brazier() -> Shape:
    return lathe([(0.3, 0), (0.12, 0.2), (0.1, 0.8), (0.38, 1.05), (0.38, 1.15), (0.25, 1.05)], 6).fade(STONE)


def coin() -> list[Node]:
    disc = lathe([(0.24, -0.03), (0.28, -0.06), (0.38, -0.06), (0.38, 0.06), (0.28, 0.06), (0.24, 0.03)], 10)
    return [Node(disc.at(y=0.8, turn=(90, 0, 0)).fade(GOLD), "#ffa010", 0.5)]


def flag() -> list[Node]:
    cloth = prism([(0, 1.9), (1.4, 2.4), (0, 2.9)], 0.05).paint("#3fe08a")
    return [Node(lathe([(0.3, 0), (0.06, 0.25), (0.06, 3)], 6).paint(TRIM)), Node(cloth, "#20c060", 0.6)]


def flowers() -> list[Node]:
    blooms = [nature.lupins().fade(("#2f9f58", shade, shade)) for shade in ("#ffffff", "#ff8fc0", "#ffe060", "#a890ff")]
    return [Node(combine(bloom.at(x, 0, z, scale=0.55) for bloom, (x, z) in zip(blooms, CLUMPS, strict=True)))]


def palm() -> list[Node]:
    """Its trunk goes deep, so that it still stands when the ground is dug from around it."""
    spine = [(0.035 * max(y, 0) ** 2, y, 0) for y in (-3, 0, 1.5, 3, 4.5, 6)]
    trunk = combine(rod(low, high, 0.24 - 0.02 * n) for n, (low, high) in enumerate(pairwise(spine)))
    leaf = lathe([(0, 0), (0.55, 0.9), (0, 1.7)], 4).at(scale=(1, 1, 0.15))
    frond = leaf.at(turn=(65, 0, 0)) + leaf.at(0, 0.6, 1.1, (120, 0, 0), 1.2)
    crown = combine(frond.at(turn=(14 * (n % 2), 0, 0)).at(*spine[-1], (0, 40 * n, 0)) for n in range(9))
    return [Node(trunk.fade(WOOD) + crown.fade(("#9ed24e", "#2f9f58")))]


def chest() -> list[Node]:
    lid = prism([(-0.4, 0.55), (0.4, 0.55), (0.3, 0.8), (0, 0.9), (-0.3, 0.8)], 1.2).at(turn=(0, 90, 0))
    body = box(1.2, 0.55, 0.8) + lid
    bands = body.at(0.4, -0.02, scale=(0.12, 1.06, 1.06)).paired() + box(0.2, 0.24, 0.9).at(y=0.42)
    return [Node(body.fade(WOOD)), Node(bands.fade(GOLD), "#ffa010", 0.8)]


CLUMPS = ((0.6, 0.3), (-0.7, 0.6), (-0.2, -0.6), (1.1, -0.9))
BOLT = prism([(0, 0), (0.3, 0.6), (-0.2, 0.1), (-0.4, -0.1)], 0.12)
MODELS = {
    "arch": [Node(arch())],
    "beach": isle(("#f3dda4", "#f0d79a"), ("#b09060", "#e6c88c")),
    "bolt": [Node((BOLT + BOLT.at(turn=(0, 0, 180))).at(y=1).paint("#60e0ff"), "#20b0ff", 2.5)],
    "brazier": [Node(brazier())],
    "cloud": [Node(nature.cloud(random).fade(("#d8d0f0", "#ffffff")), "#ffe8e8", 0.3)],
    "coin": coin(),
    "flag": flag(),
    "flame": [flame()],
    "flowers": flowers(),
    "gate": gate(),
    "gem": [Node(lathe([(0, 0.4), (0.55, 1.1), (0.3, 1.4)], 6).fade(("#c01070", "#ff90d0")), "#ff2090", 1.2)],
    "ghost": ghost(),
    "golem": golem(),
    "isle": isle(("#6fb850", "#79bf52", "#68b150"), ("#5b5391", "#8a6c9c", "#c08a86", "#b07c54")),
    "key": key(),
    "oak": [Node(nature.broadleaf(nature.OAK, random))],
    "cherry": [Node(nature.broadleaf(nature.CHERRY, random))],
    "paving": paving(),
    "pine": [Node(nature.pine(random))],
    "potion": [Node(lathe([(0.15, 0.4), (0.28, 0.6), (0.08, 0.85), (0.1, 1)], 7).paint("#ff4060"), "#ff2050", 2)],
    "torch": [Node(brazier()), flame()._replace(origin=(0, 1.05, 0))],
    "wall": wall(),
    "chest": chest(),
    "palm": palm(),
}
# Each note is its pitch in hertz at its start and its end, and its seconds.
SOUNDS = {
    "beep": [(660, 660, 0.15)],
    "boing": [(160, 620, 0.25)],
    "chime": [(784, 784, 0.08), (988, 988, 0.08), (1319, 1319, 0.2)],
    "coin": [(988, 988, 0.06), (1319, 1319, 0.18)],
    "dig": [(190, 70, 0.07), (130, 50, 0.12)],
    "fanfare": [(523, 523, 0.1), (659, 659, 0.1), (784, 784, 0.1), (1047, 1047, 0.35)],
    "gust": [(900, 200, 0.22)],
    "ouch": [(300, 90, 0.25)],
    "pat": [(140, 260, 0.09)],
    "rumble": [(110, 80, 0.12), (120, 75, 0.12), (100, 55, 0.25)],
}


def write_model(path: Path, nodes: list[Node]) -> None:
    data = bytearray()
    tables: dict[str, list[Any]] = {name: [] for name in ("bufferViews", "accessors", "materials", "meshes", "nodes")}

    def add(table: str, **row: object) -> int:
        tables[table].append(row)
        return len(tables[table]) - 1

    def accessor(values: Any, kind: str, **more: object) -> int:
        view = add("bufferViews", buffer=0, byteOffset=len(data), byteLength=values.nbytes)
        data.extend(values.tobytes() + bytes(-values.nbytes % 4))
        component = 5126 if values.dtype == np.float32 else 5123
        return add("accessors", bufferView=view, componentType=component, count=len(values), type=kind, **more)

    for shape, glow, strength, name, origin in nodes:
        corners = np.concatenate([shape.corners.round(4), shape.colors.round()], axis=2).reshape(-1, 7)
        vertices, indices = np.unique(corners, axis=0, return_inverse=True)
        points = vertices[:, :3].astype("<f4")
        colors = np.array([(*linear("#" + bytes(map(int, rgb)).hex()), 1) for rgb in vertices[:, 3:6]])
        attributes = {
            "POSITION": accessor(points, "VEC3", min=points.min(axis=0).tolist(), max=points.max(axis=0).tolist()),
            "COLOR_0": accessor((colors * 65535).astype("<u2"), "VEC4", normalized=True),
        }
        material = add(
            "materials",
            pbrMetallicRoughness={"metallicFactor": 0, "roughnessFactor": 0.85},
            emissiveFactor=linear(glow),
            extensions={"KHR_materials_emissive_strength": {"emissiveStrength": strength}},
        )
        triangles = accessor(indices.ravel().astype("<u2"), "SCALAR")
        mesh = add("meshes", primitives=[{"attributes": attributes, "indices": triangles, "material": material}])
        add("nodes", mesh=mesh, name=name or f"{path.stem}_{mesh}", translation=origin)
    document = {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_materials_emissive_strength"],
        "scene": 0,
        "scenes": [{"nodes": list(range(len(nodes)))}],
        "buffers": [{"byteLength": len(data)}],
    }
    text = json.dumps(document | tables, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def write_sound(path: Path, notes: list[tuple[Any, Any, float]]) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for start, end, seconds in notes:
            time = np.linspace(0, 1, round(seconds * RATE))
            phase = np.cumsum(start * (end / start) ** time) * 2 * np.pi / RATE
            loudness = np.minimum(time * 30, 1) * (1 - time) ** 1.5
            file.writeframes((12000 * loudness * (np.sin(phase) + np.sin(3 * phase) / 4)).astype("<i2").tobytes())


if __name__ == "__main__":
    for world in Path(__file__).parent.glob("*/world.toml"):
        for folder, name, suffix in set(re.findall(r'"(models|sounds)/(\w+)\.(\w+)"', world.read_text("utf-8"))):
            path = world.parent / folder / f"{name}.{suffix}"
            path.parent.mkdir(exist_ok=True)
            if folder == "models":
                write_model(path, MODELS[name])
            else:
                write_sound(path, SOUNDS[name])
