"""Puts shapes, their finishes, their movements and their lamps together into a model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ....shared.content.model import Clip, Light
from ....shared.records import Array, Vec3
from ...compiler.description.world import Object
from ...compiler.meshes.affine import IDENTITY, apply, compose, from_quaternions, placement, unit
from ...compiler.meshes.geometry import area_vectors
from ...compiler.meshes.shapes import Shape, combine
from ...compiler.meshes.surface import Surface
from ...compiler.models.asset import Animation, Asset
from .materials import PAINT, Finish, linear

LOOP = "loop"  # The name of a prop's one clip.


class Part(NamedTuple):
    """One mesh of a prop."""

    shape: Shape
    finish: Finish = PAINT
    tracks: Array | None = None  # f8[frames, 3, 4], or f8[copies, frames, 3, 4]; without any it stands still
    name: str = ""  # For rules to swing it by. Its one frame of tracks is then its hinge.

    def surface(self) -> Surface:
        shape, finish = self.shape, self.finish
        uvs = _laid_flat(shape.corners) / finish.metres if finish.pictures else None
        return shape.geometry(finish.material, finish.smooth, uvs)


class PropLight(NamedTuple):
    position: Vec3
    color: str
    intensity: float
    range: float


class Prop:
    """A model. With `seconds`, it has a clip that long in which each part follows its tracks, all of one length."""

    def __init__(self, *parts: Part, lamps: Sequence[PropLight] = (), seconds: float = 0.0) -> None:
        self.parts, self.lamps, self.seconds = parts, lamps, seconds

    def asset(self) -> Asset:
        nodes, rows, names = [IDENTITY[None]], [], {}
        for index, (_, _, tracks, name) in enumerate(self.parts):
            if tracks is None:
                rows.append((0, index))
            else:
                copies = tracks.reshape(-1, *tracks.shape[-3:])
                names[len(nodes)] = name
                rows += [(len(nodes) + copy, index) for copy in range(len(copies))]
                nodes += list(copies)
        lights = []
        for lamp in self.lamps:
            lights.append(Light(len(nodes), linear(lamp.color), lamp.intensity, lamp.range))
            nodes.append(placement(lamp.position)[None])
        frames = np.stack(np.broadcast_arrays(*nodes), axis=1).astype(np.float32)
        return Asset(
            [names.get(node, "") for node in range(len(nodes))],
            np.full(len(nodes), -1, np.int32),
            frames[len(frames) // 2],  # Some loops begin and end at no size.
            [part.surface() for part in self.parts],
            np.array(rows, np.uint32),
            (Animation.of(Clip(LOOP, self.seconds, frames)),) if self.seconds else (),
            tuple({picture.id: picture for part in self.parts for picture in part.finish.pictures}.values()),
            tuple(lights),
        )


def join(placed: Iterable[tuple[Prop, Object]]) -> Prop:
    """Still props, where their objects put them, as one that has a part for each finish."""
    shapes, lamps = defaultdict(list), []
    for prop, item in placed:
        for shape, finish, *_ in prop.parts:
            shapes[finish].append(shape.at(*item.position, item.rotation, item.scale))
        matrix = placement(item.position, item.rotation, item.scale)
        lamps += [lamp._replace(position=apply(matrix, np.array(lamp.position)).tolist()) for lamp in prop.lamps]
    return Prop(*(Part(combine(alike), finish) for finish, alike in shapes.items()), lamps=lamps)


def loop(steps: int) -> Array:
    """How far through a clip each of its frames is."""
    return np.linspace(0, 1, steps + 1)


def track(
    x: ArrayLike = 0,
    y: ArrayLike = 0,
    z: ArrayLike = 0,
    yaw: ArrayLike = 0,
    pitch: ArrayLike = 0,
    roll: ArrayLike = 0,
    scale: ArrayLike = 1,
) -> Array:
    """As `placement`, with a matrix for each element of the arguments."""
    given = np.stack(np.broadcast_arrays(x, y, z, pitch, yaw, roll, scale), axis=-1).astype(np.float64)
    rows = given.reshape(-1, 7)
    halves = np.radians(rows[:, 3:6]) / 2

    def turn(axis: int, positions: Array, scales: Array) -> Array:
        quaternions = np.zeros((len(rows), 4))
        quaternions[:, axis], quaternions[:, 3] = np.sin(halves[:, axis]), np.cos(halves[:, axis])
        return from_quaternions(positions, quaternions, scales)

    nowhere, whole = np.zeros(3), np.ones((1, 3))
    matrices = compose(compose(turn(1, rows[:, :3], whole), turn(0, nowhere, whole)), turn(2, nowhere, rows[:, 6:]))
    return matrices.reshape(*given.shape[:-1], 3, 4)


def _laid_flat(corners: Array) -> Array:
    """Each corner's metres along its triangle's level direction, and down its slope."""
    normals = unit(area_vectors(corners))
    level = unit(np.where(np.abs(normals[:, 1:2]) > 0.99, (1.0, 0.0, 0.0), np.cross((0, 1, 0), normals)))
    return np.asarray((corners @ np.stack([level, np.cross(level, normals)], axis=2)).reshape(-1, 2), np.float32)
