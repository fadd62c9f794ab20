"""Which triangles of a model are solid, when its parts have colliders of their own."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ....shared.records import Array
from ..description.world import Collider
from ..meshes.affine import IDENTITY, apply, invert
from ..meshes.geometry import bounds_of, groups, join_meshes
from ..meshes.shapes import box
from .asset import Asset, Marks, flatten


def box_mesh(bounds: Array) -> tuple[Array, Array]:
    low, high = bounds
    corners = box(*(high - low)).at((low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2).corners
    return corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3)


def solid_mesh(asset: Asset, by_node: Mapping[int, Collider], otherwise: Collider) -> tuple[Array, Array]:
    """A node's collider holds for all under it that has none of its own. Its box lies along its own axes."""
    owners: list[int] = []
    for node, parent in enumerate(asset.parents.tolist()):
        owners.append(node if node in by_node else owners[parent] if parent >= 0 else -1)
    asset = replace(asset, marks=Marks())  # So that what is only collision is there too.
    parts = asset.shown_parts
    meshes = [flatten(replace(asset, parts=parts[:0]))]
    for owner, rows in groups(np.array(owners)[parts[:, 0]]):
        collider = by_node.get(owner, otherwise)
        if collider == Collider.NONE:
            continue
        vertices, triangles = flatten(replace(asset, parts=parts[rows], hidden=()))
        if collider == Collider.BOX and len(triangles):
            axes = asset.rest[owner].astype(np.float64) if owner >= 0 else IDENTITY
            vertices, triangles = box_mesh(bounds_of(apply(invert(axes), vertices)))
            vertices = apply(axes, vertices)
        meshes.append((vertices, triangles))
    return join_meshes(meshes)
