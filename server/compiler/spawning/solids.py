"""The colliders of a place, for the searches that say where a character can stand."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from ....shared.content.place import CollisionMesh
from ....shared.content.terrain import Recipe
from ....shared.records import Array
from ....shared.settings import Movement
from ..context import BuildContext
from ..meshes.geometry import groups, join_meshes, place_copies
from ..places.cells import Instance
from ..places.terrain import corners_within


class Solids:
    """Keeps the triangles of still colliders, and only the swept bounds of moving ones."""

    def __init__(self, context: BuildContext, instances: Sequence[Instance], terrain: Recipe | None = None) -> None:
        """The `terrain` is endless, so its triangles are added only by `within`."""
        self._context, self._terrain = context, terrain
        self._ground: Sequence[Array] = ()
        instances = [each for each in instances if not each.thing or (each.solid and not each.thing.hidden)]
        self._still = [(each.solid, each.transform) for each in instances if each.solid and not each.motion]
        self._bounds = np.reshape([e.bounds for e in instances if e.solid and not e.motion], (-1, 2, 3))
        self._paths = np.reshape([each.bounds for each in instances if each.motion], (-1, 2, 3))

    @property
    def triangles(self) -> int:
        return sum(solid.triangles for solid, _ in self._still) + sum(map(len, self._ground))

    def within(self, box: Array) -> "Solids":
        """The colliders that may reach into `[lowest, highest]`."""
        near = copy(self)
        rows = np.flatnonzero(_overlap(self._bounds, box))
        near._still, near._bounds = [self._still[row] for row in rows], self._bounds[rows]
        near._paths = self._paths[_overlap(self._paths, box)]
        near._ground = corners_within(self._terrain, box) if self._terrain else ()
        return near

    def identity(self) -> object:
        """A cache key: all that the other methods depend on."""
        return [solid.unit.digest for solid, _ in self._still], self._transforms(), self._paths, *self._ground

    def corners(self) -> Array:
        """`[triangles, 3, 3]`, of which there must be some."""
        if not self._still:
            return np.concatenate(self._ground)
        transforms = self._transforms()
        copies = [
            place_copies(mesh.vertices, mesh.triangles, transforms[rows])
            for _, rows in groups(np.unique([solid.unit.digest for solid, _ in self._still], return_inverse=True)[1])
            for mesh in [self._context.load(self._still[rows[0]][0].unit, CollisionMesh)]
        ]
        vertices, triangles = join_meshes(copies)
        return np.concatenate((vertices[triangles], *self._ground))

    def are_in_a_path(self, feet: Array, movement: Movement) -> Array:
        """Whether something that moves would meet a character who stands at each of these."""
        return are_within(self._paths, feet, movement)

    def _transforms(self) -> Array:
        return np.array([transform for _, transform in self._still])


def are_within(boxes: Array, feet: Array, movement: Movement) -> Array:
    """Whether a character who stands at each of these reaches into any of the boxes."""
    reach = np.array([[-movement.radius, 0, -movement.radius], [movement.radius, movement.height, movement.radius]])
    bodies = feet.reshape(-1, 1, 1, 3) + reach
    low, high = bodies[..., 0, :], bodies[..., 1, :]
    return np.asarray(((high > boxes[:, 0]) & (low < boxes[:, 1])).all(axis=2).any(axis=1))


def _overlap(boxes: Array, box: Array) -> Array:
    return np.asarray(((boxes[:, 1] >= box[0]) & (boxes[:, 0] <= box[1])).all(axis=1))
