"""Builds small worlds, and opens releases as a player would."""

import numpy as np

from wayfare.server.compiler import Layout, Object, Primitive, World, compile_description, compile_world
from wayfare.server.compiler.meshes.geometry import place_copies
from wayfare.server.compiler.models.asset import flatten
from wayfare.server.compiler.report.measures import open_model
from wayfare.shared.content.place import Cell, CollisionMesh, Place
from wayfare.shared.content.units import unseal

YARD = '[[places.yard.objects]]\nshape = "box"\nsize = [20, 1, 20]\nposition = [0, -1, 0]\n'


def block(size, position=(0, 0, 0), **fields):
    return Object(**{"shape": Primitive.BOX, "size": size, "position": position} | fields)


def build(*objects, assets=None, **layout):
    return compile_description(World(places={"main": Layout(objects=objects, **layout)}), assets)


def corners_of(model):
    vertices, triangles = flatten(model)
    return vertices[triangles]


class Opened:
    """One place of a release: by default, its start."""

    def __init__(self, release, name=None):
        self.release = release
        self.place = self.load(release.manifest.places[name or release.manifest.start], Place)
        self.cells = [self.load(ref.unit, Cell) for ref in self.place.cells]
        self.avatar = open_model(release, release.manifest.avatar)
        self.feet = np.array([spawn.position for spawn in self.place.spawns])

    def load(self, ref, kind):
        return unseal(ref, self.release.units[ref.digest], kind)

    def model(self, index=-1):
        """One of the first cell's, at full detail."""
        return open_model(self.release, self.cells[0].models[index])

    def solid_corners(self):
        """Every still collision triangle, in the place."""
        found = []
        for cell in self.cells:
            for index, transform in zip(cell.colliders.meshes, cell.colliders.transforms, strict=True):
                mesh = self.load(cell.meshes[index], CollisionMesh)
                vertices, triangles = place_copies(mesh.vertices, mesh.triangles, transform[None])
                found.append(vertices[triangles])
        return np.concatenate(found)


def surfaces_at(corners, x, z):
    """The heights at which the vertical through (x, z) crosses triangles, lowest first."""
    flat = corners[:, :, ::2] - (x, z)
    after, last = np.roll(flat, -1, axis=1), np.roll(flat, -2, axis=1)
    weights = after[..., 0] * last[..., 1] - after[..., 1] * last[..., 0]
    total = weights.sum(axis=1)
    crossed = (np.abs(total) > 1e-9) & (weights * total[:, None] >= 0).all(axis=1)
    return np.sort((weights * corners[:, :, 1]).sum(axis=1)[crossed] / total[crossed])


def assert_safe(opened, max_drop=0.25):
    """Every spawn has a floor just under it, headroom, and clear ground for the whole width of the capsule."""
    corners, movement = opened.solid_corners(), opened.release.manifest.movement
    low, high = corners.min(axis=1), corners.max(axis=1)
    for feet in opened.feet:
        x, y, z = feet
        near = corners[((low < feet + 3) & (high > feet - 3)).all(axis=1)]
        heights = surfaces_at(near, x, z) - y
        assert ((heights <= 1e-3) & (heights > -max_drop)).any(), f"no floor under {feet}"
        assert not ((heights > 1e-3) & (heights < movement.height)).any(), f"no headroom at {feet}"
        for dx, dz in movement.radius * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]):
            heights = surfaces_at(near, x + dx, z + dz) - y
            assert (np.abs(heights) < 0.5).any(), f"an edge beside {feet}"
            assert not ((heights > 0.5) & (heights < movement.height - 0.5)).any(), f"an obstacle beside {feet}"


def write_world(folder, text, **models):
    """Each model becomes `NAME.glb`."""
    for name, file in models.items():
        (folder / f"{name}.glb").write_bytes(file.glb())
    (folder / "world.toml").write_text(text, encoding="utf-8")
    return folder


def open_alone(folder, file):
    (folder / "model.glb").write_bytes(file.glb())
    return Opened(compile_world(folder / "model.glb"))
