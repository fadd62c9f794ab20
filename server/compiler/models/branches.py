"""Cuts a node, with all under it, out of a model: a door that swings, or a thing that was marked in Blender."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np
from msgspec import structs

from ....shared.content.things import UP
from ....shared.records import Array, Vec3
from ..description.tables import Collider
from ..meshes.affine import to_vec3
from ..meshes.geometry import groups
from .asset import Asset, Marks

LID_FLATNESS = 0.9  # A part that is lower than this much of both its width and its depth is a lid.


def find_branches(asset: Asset, tops: Collection[int], may_nest: bool) -> dict[int, Array]:
    """The nodes of each, in order. One under another is cut from that if they may nest, and else stays in it.

    Skins cannot be cut, so a branch with a joint or a skinned mesh is left out, as is one that is hidden.
    """
    owners: list[int] = []
    for node, parent in enumerate(asset.parents.tolist() if tops else ()):
        above = owners[parent] if parent >= 0 else -1
        owners.append(node if node in tops and (may_nest or above < 0) else above)
    bound = {*asset.node_skins, *(joint for skin in asset.skins for joint in skin.joints.tolist())}
    hidden = set(asset.hidden)
    return {
        top: nodes
        for top, nodes in (groups(np.array(owners)) if owners else ())
        if top >= 0 and bound.isdisjoint(nodes.tolist()) and not hidden.issuperset(nodes.tolist())
    }


def cut(asset: Asset, nodes: Array) -> Asset:
    """A model of only these nodes, which are where they were, and do not move."""
    rows = {node: row for row, node in enumerate(nodes.tolist())}
    parts = asset.parts[np.isin(asset.parts[:, 0], nodes)]
    used, surfaces = np.unique(parts[:, 1], return_inverse=True)

    def kept(chosen: Iterable[int]) -> tuple[int, ...]:
        return tuple(rows[node] for node in chosen if node in rows)

    return Asset(
        [asset.names[node] for node in rows],
        np.array([rows.get(parent, -1) for parent in asset.parents[nodes].tolist()], np.int32),
        asset.rest[nodes],
        [asset.surfaces[index] for index in used],
        np.stack([np.searchsorted(nodes, parts[:, 0]), surfaces], axis=1).astype(np.uint32),
        pictures=asset.pictures,
        lights=tuple(structs.replace(each, node=rows[each.node]) for each in asset.lights if each.node in rows),
        weights={rows[node]: weights for node, weights in asset.weights.items() if node in rows},
        hidden=kept(asset.hidden),
        marks=Marks(inherited(asset, nodes, asset.marks.colliders), kept(asset.marks.unseen)),
    )


def inherited(asset: Asset, nodes: Array, colliders: Mapping[int, Collider]) -> dict[int, Collider]:
    """The colliders of a branch by its own numbers, with the one that its top has from above."""
    above = int(nodes[0])
    while above >= 0 and above not in colliders:
        above = int(asset.parents[above])
    own = {row: colliders[node] for row, node in enumerate(nodes.tolist()) if node in colliders}
    return {0: colliders[above]} | own if above >= 0 else own


def without(asset: Asset, branches: Iterable[Array]) -> Asset:
    gone = {node for nodes in branches for node in nodes.tolist()}
    lights = tuple(light for light in asset.lights if light.node not in gone)
    return replace(asset, hidden=(*asset.hidden, *sorted(gone)), lights=lights)


def hinge_of(bounds: Array, pivot: Array) -> Vec3:
    """The axis that a part of this shape swings about. A lid's lies along the edge nearest its origin, and lifts it."""
    width, height, depth = size = bounds[1] - bounds[0]
    if not height < LID_FLATNESS * min(width, depth):
        return UP
    across, _, along = (bounds.mean(axis=0) - pivot) / np.maximum(size, 1e-9)
    if max(abs(across), abs(along)) < 0.25:  # It turns about its middle, as a wheel that lies flat does.
        return UP
    return to_vec3(np.array([0, 0, np.sign(across)] if abs(across) > abs(along) else [-np.sign(along), 0, 0], float))
