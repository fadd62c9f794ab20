"""An `Asset` is a model during the build, from a file or from code: unquantized, with lazy clips and pictures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....shared.content.model import Clip, Light, Skin
from ....shared.records import Array, Record, Vec3
from ..description.tables import Collider
from ..meshes.affine import IDENTITY, compose
from ..meshes.geometry import bounds_of, groups, join_meshes, place_copies
from ..meshes.surface import Surface
from ..textures.pictures import Picture


@dataclass(frozen=True, slots=True)
class Animation:
    """A clip that is sampled only if the world plays it."""

    name: str
    duration: float
    bake: Callable[[], Clip]

    @staticmethod
    def of(clip: Clip) -> "Animation":
        return Animation(clip.name, clip.duration, lambda: clip)


class Mark(Record, frozen=True):
    """Makes a node a thing of its own. The fields mean what an object's do."""

    name: str
    tags: tuple[str, ...]
    trigger: bool
    keys: dict[str, Any]  # Others of an object's.


@dataclass(frozen=True, slots=True)
class Marks:
    """What a model's file says of its own nodes."""

    colliders: dict[int, Collider] = field(default_factory=dict)
    unseen: tuple[int, ...] = ()  # Their parts are there only to collide with.
    spawns: tuple[int, ...] = ()
    things: dict[int, Mark] = field(default_factory=dict)
    cameras: dict[int, float] = field(default_factory=dict)  # Degrees, from the top of its view to the bottom.


@dataclass(frozen=True, slots=True)
class Asset:
    """The fields that it shares with `Model` mean the same."""

    names: list[str]
    parents: Array
    rest: Array
    surfaces: list[Surface]
    parts: Array  # u4[parts, 2]: node, surface
    animations: tuple[Animation, ...] = ()
    pictures: tuple[Picture, ...] = ()  # Every one that a material names.
    lights: tuple[Light, ...] = ()
    skins: tuple[Skin, ...] = ()
    node_skins: dict[int, int] = field(default_factory=dict)
    weights: dict[int, Array] = field(default_factory=dict)
    hidden: tuple[int, ...] = ()  # Nodes whose parts are not shown.
    suns: dict[int, Vec3] = field(default_factory=dict)  # Directional lights' colours by node, strongest first.
    warnings: tuple[str, ...] = ()
    ensemble: Animation | None = None  # All of its clips at once, if each moves nodes of its own.
    marks: Marks = field(default_factory=Marks)

    @property
    def shown_parts(self) -> Array:
        return np.asarray(self.parts[~np.isin(self.parts[:, 0], self.hidden + self.marks.unseen)])


def rigid_asset(name: str, *surfaces: Surface, pictures: tuple[Picture, ...] = ()) -> Asset:
    """A model of one node."""
    parts = np.array([(0, index) for index in range(len(surfaces))], np.uint32).reshape(-1, 2)
    rest = IDENTITY[None].astype(np.float32)
    return Asset([name], np.array([-1], np.int32), rest, list(surfaces), parts, pictures=pictures)


def flatten(asset: Asset) -> tuple[Array, Array]:
    """Every triangle that is shown, at rest, as one mesh in the model's space."""
    nothing = np.zeros((0, 3)), np.zeros((0, 3), np.intp)
    return join_meshes([nothing, *(place_copies(*copies) for copies in _posed(asset) if copies[1].shape[1] == 3)])


def bounds_at_rest(asset: Asset) -> Array:
    """Of all that is shown, with lines and points; or of its nodes, if it is only lights."""
    boxes = [
        bounds_of(place_copies(vertices, indices[:0], matrices)[0]) for vertices, indices, matrices in _posed(asset)
    ]
    return bounds_of(np.array(boxes) if boxes else asset.rest[:, :, 3])


def joint_matrices(asset: Asset, node: int) -> Array:
    """At rest, from the space of a skinned node's mesh to the model's."""
    skin = asset.skins[asset.node_skins[node]]
    return compose(asset.rest[skin.joints].astype(np.float64), skin.inverse_binds)


def _posed(asset: Asset) -> Iterator[tuple[Array, Array, Array]]:
    """Vertices, indices, and a matrix for each copy of them."""
    parts = asset.shown_parts
    for index, rows in groups(parts[:, 1]):
        surface, nodes = asset.surfaces[index], parts[rows, 0]
        if surface.morphs is None and surface.joints is None:
            yield surface.positions, surface.indices, asset.rest[nodes]
            continue
        for node in nodes.tolist():
            positions = surface.morphed(asset.weights[node]).positions if surface.morphs else surface.positions
            if surface.joints is None or surface.weights is None or node not in asset.node_skins:
                yield positions, surface.indices, asset.rest[[node]]
                continue
            shares = surface.weights / surface.weights.sum(axis=1, keepdims=True)
            joints = joint_matrices(asset, node)
            blended = np.zeros((len(positions), 3, 4))
            for share, chosen in zip(shares.T, surface.joints.T, strict=True):
                blended += share[:, None, None] * joints[chosen]
            skinned = np.einsum("vrc,vc->vr", blended[:, :, :3], positions) + blended[:, :, 3]
            yield skinned, surface.indices, IDENTITY[None]
