"""An asset becomes units: the model at its coarsest, its finer levels, and its textures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ....shared.content.capacity import MAX_LINK, Footprint, footprint_of
from ....shared.content.material import Material
from ....shared.content.mesh import Mesh
from ....shared.content.model import Clip, ClipRef, Detail, DetailRef, Geometry, Model, ModelRef
from ....shared.content.texture import TextureRef
from ....shared.records import Array
from ..context import BuildContext, fingerprint
from ..meshes.affine import compose, stretch, to_vec3
from ..meshes.detail_levels import make_levels
from ..meshes.geometry import bounds_of
from ..meshes.proximity import tree_order
from ..meshes.surface import Surface
from ..mistakes import Mistake
from ..textures.pictures import Picture
from .asset import Asset, bounds_at_rest

MIN_MODEL_TRIANGLES = 2000  # A lighter model has one level: more would cost more in requests and draws.
MAX_COARSE_FRACTION = 0.75  # So has one that keeps more of its triangles than this at its coarsest.
MAX_STEP_M = 2**-10
MAX_ERROR_M = 2**-3  # What is drawn while finer levels download stays this near to what is walked on.
PATCH_TRIANGLES = 2**13
MIN_SPLIT_M = 16
MAX_WHOLE_TRIANGLES = 2**19
MAX_PATCHES = 64
MIN_SHARING_FRACTION = 0.5  # A variant that shows less of its model's geometry leaves the rest out.


def add_model(context: BuildContext, asset: Asset, clips: tuple[Clip, ...], scale: float) -> tuple[ModelRef, Footprint]:
    """`clips` are its animations, baked. `scale` is the most that an instance is enlarged."""
    asset = _without_most_hidden(_with_morphs_fixed(asset, clips))
    scale = _power_of_two(scale)  # So that variants of about one size share their details.
    by_node = _node_stretches(asset, clips)
    asset = _split(asset, _stretches(asset, by_node) * scale)
    stretches = _stretches(asset, by_node)
    is_detailed = sum(surface.triangle_count for surface in asset.surfaces) >= MIN_MODEL_TRIANGLES

    def levels_of(job: tuple[Surface, float, float]) -> list[Mesh]:
        surface, step, enlargement = job
        max_error = _power_of_two(MAX_ERROR_M / (scale * enlargement)) if is_detailed else 0.0
        bare = replace(surface, material=Material(alpha=surface.material.alpha))
        return context.once(fingerprint((bare, step, max_error)), partial(make_levels, bare, step, max_error))

    named = {use.id for surface in asset.surfaces for use in surface.material.maps if use}
    pictures = {picture.id: picture for picture in asset.pictures if picture.id in named}
    textures = context.map(partial(_texture, context), [pictures[name] for name in sorted(named)])
    steps = _steps(asset, stretches * scale)
    chains = context.map(levels_of, zip(asset.surfaces, steps.tolist(), stretches.tolist(), strict=True))

    coarse, full = (sum(len(chain[level].indices) for chain in chains) for level in (0, -1))
    if coarse > MAX_COARSE_FRACTION * full:
        chains = [chain[-1:] for chain in chains]

    geometries = [Geometry(chain[0], surface.material) for chain, surface in zip(chains, asset.surfaces, strict=True)]
    deformers = asset.skins, asset.node_skins, asset.weights
    model = Model(
        asset.names, asset.parents, asset.rest, geometries, asset.shown_parts, clips, *deformers, asset.lights
    )
    footprint = footprint_of(model)
    if footprint.links > MAX_LINK:
        raise Mistake(
            f"it has {footprint.links:,} joints, morphs and deformed parts, and a model may have {MAX_LINK:,}",
            "Let its meshes share a skin, or split it into several models",
        )
    details = context.map(partial(_add_detail, context, chains, stretches), range(1, max(map(len, chains), default=1)))
    low, high = bounds_at_rest(asset)
    clip_refs = tuple(ClipRef(clip.name, clip.duration) for clip in clips)
    bounds = to_vec3(low), to_vec3(high)
    return ModelRef(context.add(model), bounds, model.gpu_bytes, tuple(textures), tuple(details), clip_refs), footprint


def _texture(context: BuildContext, picture: Picture) -> TextureRef:
    def make() -> TextureRef:
        from ..textures.encoding import add_texture

        with context.progress.step("Textures"):
            return add_texture(context, picture)

    return context.remember(TextureRef, picture.id, make)


def _add_detail(context: BuildContext, chains: Sequence[list[Mesh]], stretches: Array, level: int) -> DetailRef:
    meshes = [chain[level] if level < len(chain) else None for chain in chains]
    mends = max(c[level - 1].error * by for c, by in zip(chains, stretches.tolist(), strict=True) if level < len(c))
    while meshes[-1] is None:
        meshes.pop()
    detail = Detail(level, meshes)
    return DetailRef(context.add(detail), mends, detail.gpu_bytes)


def _with_morphs_fixed(asset: Asset, clips: Sequence[Clip]) -> Asset:
    """Morph targets that no clip moves become plain geometry, which is lighter and can have detail levels."""
    if not asset.weights:
        return asset
    moving = {node for clip in clips for node in clip.weights}
    surfaces: dict[tuple[int, bytes], tuple[int, Surface]] = {}
    parts = asset.parts.copy()
    for row, (node, index) in enumerate(asset.parts.tolist()):
        surface = asset.surfaces[index]
        is_fixed = surface.morphs is not None and node not in moving
        if (key := (index, asset.weights[node].tobytes() if is_fixed else b"")) not in surfaces:
            surfaces[key] = len(surfaces), surface.morphed(asset.weights[node]) if is_fixed else surface
        parts[row, 1] = surfaces[key][0]
    weights = {node: weights for node, weights in asset.weights.items() if node in moving}
    return replace(asset, surfaces=[surface for _, surface in surfaces.values()], parts=parts, weights=weights)


def _without_most_hidden(asset: Asset) -> Asset:
    """Variants that keep every surface share their detail units; but one piece of a kit should not carry the rest."""
    parts = asset.shown_parts
    shown, renumbered = np.unique(parts[:, 1], return_inverse=True)
    sizes = np.array([surface.indices.size for surface in asset.surfaces])
    if sizes[shown].sum() >= MIN_SHARING_FRACTION * sizes.sum():
        return asset
    parts[:, 1] = renumbered
    return replace(asset, surfaces=[asset.surfaces[index] for index in shown], parts=parts)


def _split(asset: Asset, enlargements: Array) -> Asset:
    """A level's one great mesh becomes patches, each culled and given its detail by itself."""
    surfaces: list[Surface] = []
    starts = [0]
    for surface, enlargement in zip(asset.surfaces, enlargements, strict=True):
        count = surface.triangle_count
        is_wide = count > 2 * PATCH_TRIANGLES and _extent(surface) * enlargement > MIN_SPLIT_M
        if is_wide or count > MAX_WHOLE_TRIANGLES:
            ordered = surface.indices[tree_order(surface.positions[surface.indices].mean(axis=1), PATCH_TRIANGLES)]
            run = max(PATCH_TRIANGLES, 1 << (count // MAX_PATCHES).bit_length())
            surfaces += [surface.joined_by(patch) for patch in np.split(ordered, range(run, count, run))]
        else:
            surfaces.append(surface)
        starts.append(len(surfaces))
    if len(surfaces) == len(asset.surfaces):
        return asset
    parts = [(node, patch) for node, index in asset.parts.tolist() for patch in range(*starts[index : index + 2])]
    return replace(asset, surfaces=surfaces, parts=np.array(parts, np.uint32))


def _node_stretches(asset: Asset, clips: Sequence[Clip]) -> Array:
    """For each node, the most that it or its skin enlarges a mesh, at rest or in any frame."""
    runs = [asset.rest[None], *(clip.frames for clip in clips)]
    by_node: Array = np.max([stretch(run).max(axis=0) for run in runs], axis=0)
    by_skin = [
        max(stretch(compose(run[:, skin.joints], skin.inverse_binds)).max() for run in runs) for skin in asset.skins
    ]
    for node, skin in asset.node_skins.items():
        by_node[node] = by_skin[skin]
    return by_node


def _stretches(asset: Asset, by_node: Array) -> Array:
    """For each surface, the most that a node enlarges it."""
    stretches = np.zeros(len(asset.surfaces))
    np.maximum.at(stretches, asset.parts[:, 1], by_node[asset.parts[:, 0]])
    return np.where(stretches > 0, stretches, 1.0)


def _steps(asset: Asset, enlargements: Array) -> Array:
    """Each surface's grid. Those of one node have the same, so the vertices that they share stay together."""
    extents = np.array([_extent(surface) for surface in asset.surfaces])
    # Only a mesh that needs it takes more than 16 bits, and none takes more than a float holds.
    wanted = np.maximum(np.minimum(extents / (2**16 - 4), MAX_STEP_M / enlargements), extents / 2**23)
    nodes, surfaces = asset.parts.T
    by_node = np.zeros(len(asset.names))
    np.maximum.at(by_node, nodes, wanted[surfaces])
    np.maximum.at(wanted, surfaces, by_node[nodes])
    return np.asarray(2.0 ** np.ceil(np.log2(np.maximum(wanted, 2.0**-60))))


def _extent(surface: Surface) -> float:
    return float(np.ptp(bounds_of(surface.positions), axis=0).max())


def _power_of_two(value: float) -> float:
    return float(2.0 ** np.rint(np.log2(value)))
