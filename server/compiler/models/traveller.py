"""The default avatar: a traveller in a brimmed hat and a scarf, made of rigid parts, with its five looping clips.

It is 1.7 m tall, stands on the origin and faces +z. Each part is modelled about the joint that it turns on.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from ....shared.content.material import Material
from ....shared.content.model import Clip
from ....shared.records import Array, Vec3
from ..meshes.affine import apply, compose, placement
from ..meshes.shapes import Shape, ball, box, combine, lathe, prism
from .asset import Animation, Asset

CLOTHING = Material(roughness=0.85)
UNTINTED = Material(roughness=0.8, tinted=False)
SKIN, HAIR, LEATHER, DARK_LEATHER = "#f5c39a", "#6b3f24", "#a8683a", "#5e3a22"
TROUSERS, SCARF, CREAM, GOLD = "#3f4a66", "#f6b93b", "#f4ead2", "#ffd76a"
FRAMES = 24  # Of each loop.

# Each joint's parent, and its place on that parent.
JOINTS: dict[str, tuple[str | None, Vec3]] = {
    "body": (None, (0, 0.66, 0)),
    "head": ("body", (0, 0.47, 0)),
    "scarf": ("body", (0.13, 0.47, -0.11)),
    "arm.left": ("body", (0.205, 0.39, 0)),
    "arm.right": ("body", (-0.205, 0.39, 0)),
    "thigh.left": ("body", (0.095, 0, 0)),
    "thigh.right": ("body", (-0.095, 0, 0)),
    "shin.left": ("thigh.left", (0, -0.31, 0)),
    "shin.right": ("thigh.right", (0, -0.31, 0)),
}


@dataclass(frozen=True, slots=True)
class Pose:
    """Degrees; a pair is (left, right). Limbs swing forwards, knees bend backwards."""

    thighs: tuple[float, float] = (0, 0)
    knees: tuple[float, float] = (0, 0)
    arms: tuple[float, float] = (0, 0)
    spread: float = 10
    lean: float = 0
    twist: float = 0
    glance: float = 0
    scarf: float = 25
    lift: float = 0  # Metres between the lower boot and the ground.


def _idle(phase: float) -> Pose:
    breath = math.sin(2 * phase)
    return Pose(
        arms=(2 * breath, 2 * breath),
        knees=(5 + 4 * breath, 5 + 4 * breath),
        thighs=(3 + 2 * breath, 3 + 2 * breath),
        spread=11 + 1.5 * breath,
        glance=14 * math.sin(phase),
        scarf=28 + 5 * math.sin(3 * phase),
    )


def _stride(phase: float, swing: float, knee: float, lean: float, flight: float) -> Pose:
    reach, passing = math.sin(phase), math.cos(phase + 0.45)
    return Pose(
        thighs=(lean * 0.6 + swing * reach, lean * 0.6 - swing * reach),
        knees=(12 + knee * max(passing, 0), 12 + knee * max(-passing, 0)),
        arms=(8 - swing * reach, 8 + swing * reach),
        spread=15,
        lean=lean,
        twist=swing / 6 * reach,
        glance=-swing / 7 * reach,
        scarf=50 + 2 * lean + 9 * math.sin(2 * phase),
        lift=flight * reach**2,
    )


def _jump(phase: float) -> Pose:
    sway = 3 * math.sin(phase)
    return Pose((62 + sway, -14), (85, 30 + sway), (-35, 140 + sway), spread=22, lean=5, scarf=20, lift=0.02)


def _fall(phase: float) -> Pose:
    flail = 10 * math.sin(phase)
    return Pose((26 + flail, 8 - flail), (36, 34), (flail, -flail), spread=112, scarf=135 + flail, lift=0.02)


# Seconds for a loop, and the pose at each phase of it. A loop of two steps covers 2.1 m at 4 m/s and 3.2 m at 7 m/s.
CLIPS: dict[str, tuple[float, Callable[[float], Pose]]] = {
    "idle": (5.0, _idle),
    "walk": (0.52, lambda phase: _stride(phase, swing=40, knee=62, lean=6, flight=0.1)),
    "run": (0.46, lambda phase: _stride(phase, swing=56, knee=95, lean=15, flight=0.24)),
    "jump": (0.8, _jump),
    "fall": (0.5, _fall),
}


@cache
def make_traveller() -> Asset:
    shin = _shin()
    shapes = [
        (_tunic(), CLOTHING, ["body"]),
        (_kit(), UNTINTED, ["body"]),
        (_face(), UNTINTED, ["head"]),
        (_hat(), CLOTHING, ["head"]),
        (_scarf_tail(), UNTINTED, ["scarf"]),
        (_arm(), CLOTHING, ["arm.left", "arm.right"]),
        (
            lathe([(0.05, -0.35), (0.07, -0.29), (0.088, 0.03)], 6).paint(TROUSERS),
            UNTINTED,
            ["thigh.left", "thigh.right"],
        ),
        (shin, UNTINTED, ["shin.left", "shin.right"]),
    ]
    names = list(JOINTS)
    parts = [(names.index(joint), index) for index, (_, _, joints) in enumerate(shapes) for joint in joints]
    phases = np.arange(FRAMES + 1) % FRAMES * 2 * math.pi / FRAMES
    return Asset(
        names,
        np.array([names.index(parent) if parent else -1 for parent, _ in JOINTS.values()], np.int32),
        _matrices(Pose(), shin),
        [shape.geometry(material) for shape, material, _ in shapes],
        np.array(parts, np.uint32),
        tuple(
            Animation.of(Clip(name, seconds, np.array([_matrices(pose_at(phase), shin) for phase in phases])))
            for name, (seconds, pose_at) in CLIPS.items()
        ),
    )


def _matrices(pose: Pose, shin: Shape) -> Array:
    turns = {
        "body": (pose.lean, pose.twist, 0),
        "head": (-pose.lean * 0.7, pose.glance, 0),
        "scarf": (pose.scarf, -35, 0),
        "arm.left": (-pose.arms[0], 0, pose.spread),
        "arm.right": (-pose.arms[1], 0, -pose.spread),
        "thigh.left": (-pose.thighs[0] - pose.lean, -pose.twist, 0),
        "thigh.right": (-pose.thighs[1] - pose.lean, -pose.twist, 0),
        "shin.left": (pose.knees[0], 0, 0),
        "shin.right": (pose.knees[1], 0, 0),
    }
    matrices: dict[str, Array] = {}
    for joint, (parent, offset) in JOINTS.items():
        local = placement(offset, turns[joint])
        matrices[joint] = compose(matrices[parent], local) if parent else local
    sole = min(apply(matrices[joint], shin.corners)[..., 1].min() for joint in ("shin.left", "shin.right"))
    return compose(placement((0, pose.lift - sole, 0)), np.array(list(matrices.values()))).astype(np.float32)


def _tunic() -> Shape:
    hem = lathe([(0.245, -0.1), (0.235, -0.05)], 8).paint("#c8c8c8")
    coat = lathe([(0.235, -0.05), (0.185, 0.11), (0.205, 0.34), (0.17, 0.43), (0.08, 0.47)], 8)
    return (hem + coat).at(scale=(1, 1, 0.8))


def _kit() -> Shape:
    belt = lathe([(0.205, 0.075), (0.197, 0.135)], 8).at(scale=(1, 1, 0.82)).paint(DARK_LEATHER)
    buckle = box(0.07, 0.075, 0.02).at(0, 0.068, 0.157).paint(GOLD)
    straps = box(0.04, 0.25, 0.02).at(0.085, 0.13, 0.138, turn=(3, 18, -3)).paint(LEATHER).paired()
    collar = lathe([(0.13, 0.4), (0.175, 0.45), (0.14, 0.52)], 8).at(turn=(2, 0, 0)).paint(SCARF)
    pack = lathe([(0.16, 0.04), (0.195, 0.1), (0.185, 0.3), (0.15, 0.35)], 4).at(z=-0.22, scale=(1.1, 1, 0.65))
    flap = prism([(-0.06, 0.19), (0.06, 0.19), (0.135, 0.24), (0.125, 0.34), (-0.125, 0.34), (-0.135, 0.24)], 0.03)
    clasp = box(0.04, 0.05, 0.02).at(0, 0.175, -0.322).paint(GOLD)
    bedroll = lathe([(0.06, -0.2), (0.06, 0.2)], 6).at(0, -0.01, -0.23, turn=(0, 0, 90)).paint(CREAM)
    return combine(
        [belt, buckle, straps, collar, pack.paint(LEATHER), flap.at(z=-0.305).paint(DARK_LEATHER), clasp, bedroll]
    )


def _face() -> Shape:
    head = ball(0.205, 10, 6).at(y=0.19, scale=(1.05, 0.95, 1)).paint(SKIN)
    hair = ball(0.215, 8, 4).at(0, 0.215, -0.04, scale=(1.1, 0.9, 1)).paint(HAIR)
    eye = ball(0.024, 6, 3).at(0.078, 0.195, 0.184, turn=(0, 20, 0), scale=(1, 1.6, 0.6)).paint("#2a2030")
    glint = ball(0.009, 4, 2).at(0.086, 0.21, 0.196).paint("#ffffff")
    cheek = ball(0.032, 5, 2).at(0.125, 0.135, 0.142, turn=(15, 36, 0), scale=(1, 0.7, 0.4)).paint("#f09a88")
    nose = ball(0.026, 4, 2).at(0, 0.15, 0.192).paint("#eeae86")
    band = lathe([(0.2, 0.012), (0.178, 0.07)], 10).paint(DARK_LEATHER)
    feather = prism([(0, 0), (0.04, 0.11), (0.012, 0.23), (-0.03, 0.13)], 0.012).paint(CREAM)
    trim = _on_head(band + feather.at(0.185, 0.03, 0, turn=(-20, 75, -22)))
    return combine([head, hair, (eye + glint + cheek).paired(), nose, trim])


def _hat() -> Shape:
    return _on_head(lathe([(0.19, 0), (0.325, -0.025), (0.33, -0.008), (0.19, 0.025), (0.14, 0.15), (0.04, 0.255)], 10))


def _on_head(shape: Shape) -> Shape:
    return shape.at(0, 0.3145, -0.02, turn=(-11, 0, 0))


def _scarf_tail() -> Shape:
    tail = prism([(-0.055, -0.3), (0.055, -0.3), (0.035, 0), (-0.035, 0)], 0.022).paint(SCARF)
    return tail + box(0.112, 0.05, 0.024).at(y=-0.35).paint("#e2553d")


def _arm() -> Shape:
    sleeve = lathe([(0.052, -0.22), (0.068, -0.02), (0.04, 0.04)], 6)
    forearm = lathe([(0.062, -0.13), (0.052, 0.02)], 6).paint("#c8c8c8")
    mitten = ball(0.058, 6, 3).at(y=-0.17).paint("#8c7f78")
    return sleeve + (forearm + mitten).at(y=-0.21, turn=(-32, 0, 0))


def _shin() -> Shape:
    leg = lathe([(0.06, -0.1), (0.066, 0.01)], 6).paint(TROUSERS)
    boot = lathe([(0.066, -0.3), (0.068, -0.15)], 6).paint(LEATHER)
    cuff = lathe([(0.078, -0.155), (0.086, -0.09)], 6).paint(CREAM)
    foot = prism([(-0.07, -0.325), (0.145, -0.325), (0.135, -0.27), (0.05, -0.235), (-0.07, -0.235)], 0.125)
    sole = box(0.135, 0.025, 0.23).at(0, -0.35, 0.038).paint(DARK_LEATHER)
    return combine([leg, boot, cuff, foot.at(turn=(0, -90, 0)).paint(LEATHER), sole])
