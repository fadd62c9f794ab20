"""The scene of peers/web/scene.js: 8 meshes in 16 materials on a grid, every tenth object moving."""

import math
from itertools import pairwise

import numpy as np

from wayfare.shared.content.material import Material
from wayfare.shared.content.mesh import Mesh, Quantized
from wayfare.shared.content.model import Geometry, Model
from wayfare.shared.content.place import Scenery
from wayfare.shared.settings import Environment

BOB_S = 2.4
SKY = (0.1, 0.15, 0.3)
ENVIRONMENT = Environment((-0.48, -0.6, -0.64), (1.0, 1.0, 1.0), math.pi, SKY, SKY, ambient=0.0, fog_distance=1e6)


def side_of(count):
    return math.ceil(math.sqrt(count))


def eye_at(time, side):
    """The camera looks from here at the origin."""
    return 0.2 * side * math.sin(time / 2), 0.12 * side, 0.2 * side * math.cos(time / 2)


def model_of(polygons, material):
    corners = np.array([(a, b, c) for a, *rest in polygons for b, c in pairwise(rest)], "f4")
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.zeros((3 * len(corners), 4), "i1")
    normals[:, :3] = np.rint(127 * faces / np.sqrt((faces * faces).sum(1, keepdims=True))).repeat(3, axis=0)
    indices = np.arange(len(normals), dtype="u2").reshape(-1, 3)
    geometry = Geometry(Mesh(Quantized.of(corners.reshape(-1, 3)), normals, indices), material)
    return Model(["mesh"], np.array([-1], "i4"), np.eye(3, 4, dtype="f4")[None], [geometry], np.zeros((1, 2), "u4"))


def polygons_of(mesh):
    sides = range(3 + mesh % 4)

    def at(j, y):
        return 0.6 * math.sin(math.tau * j / len(sides)), y, 0.6 * math.cos(math.tau * j / len(sides))

    if mesh < 4:
        top = [(at(j, 0), at(j + 1, 0), (0, 0.6, 0)) for j in sides]
        return top + [(at(j + 1, 0), at(j, 0), (0, -0.6, 0)) for j in sides]
    walls = [(at(j, -0.6), at(j + 1, -0.6), at(j + 1, 0.6), at(j, 0.6)) for j in sides]
    return [[at(j, 0.6) for j in sides], [at(-j, -0.6) for j in sides], *walls]


def material_of(k):
    color = [0.45 + 0.4 * math.cos(math.tau * (k / 16 + channel / 3)) for channel in range(3)]
    return Material((*color, 1.0), metallic=0.2 * (k // 4), roughness=0.3 + 0.2 * (k % 4))


def kinds_of(count):
    """For each object, 16 times its mesh plus its material."""
    seed, kinds = 1, []
    for _ in range(count):
        mesh = (seed := seed * 48271 % 2147483647) % 8
        kinds.append(16 * mesh + (seed := seed * 48271 % 2147483647) % 16)
    return kinds


class Scene:
    """As in a game, what stands still is a cell's scenery, and what moves is entities."""

    def __init__(self, count, store, bridge):
        side, kinds = side_of(count), kinds_of(count)
        numbers = [bridge.add_model(model_of(polygons_of(kind // 16), material_of(kind % 16))) for kind in range(128)]
        models = np.array(numbers, "u4")[kinds]
        ids = np.arange(count, dtype="i4")
        transforms = np.tile(np.eye(3, 4), (count, 1, 1))
        transforms[:, :, 3].T[:] = 2 * (ids % side) - side + 1, np.full(count, 0.6), 2 * (ids // side) - side + 1
        transforms[:, 0, 0] = transforms[:, 2, 2] = np.cos(ids)
        transforms[:, 0, 2], transforms[:, 2, 0] = np.sin(ids), -np.sin(ids)

        corners = [(-side, 0, -side), (-side, 0, side), (side, 0, side), (side, 0, -side)]
        ground = bridge.add_model(model_of([corners], Material((0.3, 0.3, 0.3, 1.0))))
        still = ids % 10 != 0
        white = np.full((int(still.sum()), 4), 255, "u1")
        bridge.load_cell(0, Scenery.of(models[still], transforms[still], white))
        bridge.load_cell(1, Scenery.of(np.array([ground], "u4"), np.eye(3, 4)[None], white[:1]))
        bridge.set_environment(ENVIRONMENT)

        self.store = store
        self.phases, self.transforms = (ids[~still] % math.tau).astype("f4"), transforms[~still]
        self.movers = store.create(ids[~still], models=models[~still], transforms=self.transforms)

    def sway(self):
        """Leaves the motion to the renderer, as a thing's `spin` and `bob` do. At time 2 it matches `move`."""
        rates, heights = np.full(len(self.phases), 1 / math.tau), np.full(len(self.phases), 2.0)
        sways = np.column_stack((rates, 0 * rates, heights, (self.phases + 4) / math.tau - 2 / BOB_S))
        self.store.commit(self.movers, sways=sways)

    def move(self, time):
        """Takes three sines for each mover, as the peers do, but in the float32 that their matrices end in."""
        phases, transforms = self.phases, self.transforms
        transforms[:, 0, 0] = transforms[:, 2, 2] = np.sin(phases + (time + math.pi / 2))
        transforms[:, 0, 2] = sines = np.sin(phases + time)
        transforms[:, 2, 0] = -sines
        transforms[:, 1, 3] = np.sin(phases + 2 * time) + 1.6
        self.store.commit(self.movers, transforms=transforms)
