"""The changes that a world can make to a model without editing its file. Each holds while a clip plays, too."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import msgspec
import numpy as np

from ....shared.content.model import Clip, Light, Skin
from ....shared.records import Array
from ..description.world import Lamp
from ..meshes.affine import IDENTITY, compose, invert, placement, pointing
from ..mistakes import MAX_LISTED_NAMES, Mistake, suggest
from ..textures.color import parse_hex, to_linear
from .asset import Animation, Asset, bounds_at_rest
from .lights import MAX_RANGE, light_range

MIN_DRIFT_M = 0.25  # A clip that ends nearer than this to where it starts only ends in another pose.
SPOT_CORE = 0.7  # The part of a lamp's cone that is at full brightness.


def select_parts(asset: Asset, hide: Sequence[str], only: Sequence[str] = ()) -> Asset:
    """Without the parts and lights under `hide`, nor those outside `only` if it is given. Every node stays."""
    if not hide and not only:
        return asset
    shown = ~_with_descendants(asset, matching(asset, hide))
    if only:
        shown &= _with_descendants(asset, matching(asset, only))
    if not shown[asset.parts[:, 0]].any():
        raise Mistake("every part of the model is hidden", "Leave one part visible, or remove the object")
    lights = tuple(light for light in asset.lights if shown[light.node])
    return replace(asset, hidden=tuple(np.flatnonzero(~shown).tolist()), lights=lights)


def move_parts(asset: Asset, pattern: str, matrix: Array) -> Asset:
    """With each matching node, and all under it, changed by `matrix` about that node's origin at rest."""
    matches = matching(asset, [pattern])
    covered = np.append(_with_descendants(asset, matches), False)  # A root's parent, -1, reads the last entry.
    _require_movable(asset, covered)
    tops = np.flatnonzero(matches & ~covered[asset.parents])
    branches = [_with_descendants(asset, np.arange(len(matches)) == node) for node in tops]

    def moved(poses: Array) -> Array:
        result = poses.copy()
        for node, branch in zip(tops, branches, strict=True):
            parent, start = asset.parents[node], asset.rest
            is_carried = parent >= 0 and poses is not asset.rest
            if is_carried and np.linalg.matrix_rank(start[parent, :, :3]) < 3:
                # A parent with no size at rest has no axes there, so its largest pose stands in.
                start = poses[np.abs(np.linalg.det(poses[:, parent, :, :3])).argmax()]
            hinge = start[node, :, 3]
            change = compose(compose(placement(hinge), matrix), placement(-hinge))
            if is_carried:  # The change goes wherever the parent has gone since.
                since = compose(poses[:, [parent]], invert(start[parent]))
                change = compose(compose(since, change), invert(since))
            result[..., branch, :, :] = compose(change, poses[..., branch, :, :])
        return result

    return _with_poses(asset, moved)


def attach(asset: Asset, body: Asset, pattern: str, other: Asset, matrix: Array) -> Asset:
    """With `other`, at its rest pose, placed by `matrix` in the space of each matching node of `body`.

    That is the asset as it was before anything was attached.
    """
    for node in np.flatnonzero(matching(body, [pattern])).tolist():
        asset = _append_nodes(asset, node, other, compose(matrix, other.rest))
    return asset


def with_lamps(asset: Asset, lamps: Sequence[Lamp]) -> Asset:
    """With these lights, placed in the model's space."""
    if not lamps:
        return asset
    lights = tuple(
        Light(
            node,
            tuple(to_linear(parse_hex(lamp.color)).tolist()),
            lamp.intensity,
            light_range(lamp.intensity, lamp.range),
            None if lamp.cone is None else (SPOT_CORE * lamp.cone, lamp.cone),
        )
        for node, lamp in enumerate(lamps)
    )
    rest = np.array([pointing(lamp.position, lamp.direction) for lamp in lamps], np.float32)
    holder = Asset([""] * len(lamps), np.full(len(lamps), -1, np.int32), rest, [], asset.parts[:0], lights=lights)
    return _append_nodes(asset, -1, holder, rest)


def standing(asset: Asset, height: float, yaw: float) -> Array:
    """The matrix that turns the model by `yaw` and scales it to `height`, with its feet on the origin."""
    low, high = bounds_at_rest(asset)
    if not 1e-6 <= high[1] - low[1] < math.inf:
        raise Mistake("the model has no height", "Use a model that stands upright, with y up")
    # An artist's origin under the body is truer than the middle of a box that includes a sword or a tail.
    feet = np.where((low <= 0) & (high >= 0), 0.0, (low + high) / 2)
    feet[1] = low[1]
    return compose(placement(0.0, (0, yaw, 0), height / (high[1] - low[1])), placement(-feet))


def transformed(asset: Asset, matrix: Array) -> Asset:
    factor = float(np.linalg.norm(matrix[:, 0]))
    lights = [msgspec.structs.replace(each, range=min(each.range * factor, MAX_RANGE)) for each in asset.lights]
    return _with_poses(replace(asset, lights=tuple(lights)), lambda poses: compose(matrix, poses))


def in_place(asset: Asset) -> Asset:
    """With clips that stay where they start, even if they were made to walk away."""

    def steadied(clip: Clip) -> Clip:
        paths = clip.frames[:, :, ::2, 3]
        moving = np.ptp(paths, axis=0).any(axis=1)
        drift = np.median(paths[-1, moving] - paths[0, moving], axis=0) if moving.any() else np.zeros(2)
        if np.linalg.norm(drift) < MIN_DRIFT_M:
            return clip
        frames = clip.frames.copy()
        frames[:, :, ::2, 3] -= np.linspace(0, 1, len(frames))[:, None, None] * drift * moving[:, None]
        return msgspec.structs.replace(clip, frames=frames)

    return _with_clips(asset, steadied)


def painted(asset: Asset, color: str, tinted: Sequence[str] | None) -> Asset:
    """Multiplied by `color`. If `tinted` is given, only the parts under it take an instance's tint."""
    nodes = _with_descendants(asset, matching(asset, tinted or ()))
    chosen = set(asset.parts[nodes[asset.parts[:, 0]], 1].tolist())
    factors = np.append(to_linear(parse_hex(color)), 1)
    surfaces = []
    for index, surface in enumerate(asset.surfaces):
        product = tuple((factors * surface.material.color).tolist())
        takes_tint = surface.material.tinted if tinted is None else index in chosen
        material = msgspec.structs.replace(surface.material, color=product, tinted=takes_tint)
        surfaces.append(replace(surface, material=material))
    return replace(asset, surfaces=surfaces)


def _require_movable(asset: Asset, moved: Array) -> None:
    for node, index in asset.shown_parts.tolist():
        if moved[node] and node in asset.node_skins and asset.surfaces[index].joints is not None:
            joints = asset.skins[asset.node_skins[node]].joints
            if not moved[joints].any():
                names = [asset.names[joint] for joint in np.unique(joints) if asset.names[joint]]
                listed = ", ".join(names[:MAX_LISTED_NAMES]) + (" and others" if len(names) > MAX_LISTED_NAMES else "")
                raise Mistake(
                    f"{asset.names[node]!r} is a skinned mesh, which follows its joints and not its own node",
                    f"Move a joint instead: {listed}" if names else "Name its joints, and move one of those",
                )


def _append_nodes(asset: Asset, parent: int, other: Asset, local: Array) -> Asset:
    """With the nodes of `other` fixed at `local` in the space of `parent`, or of the model if that is -1."""
    first = len(asset.names)

    def extended(poses: Array) -> Array:
        holder = poses[..., [parent], :, :] if parent >= 0 else np.broadcast_to(IDENTITY, (*poses.shape[:-3], 1, 3, 4))
        return np.concatenate([poses, compose(holder, local)], axis=-3)

    def extended_clip(clip: Clip) -> Clip:
        holds = None if clip.holds is None else np.hstack([clip.holds, clip.holds[:, [parent] * len(local)]])
        return msgspec.structs.replace(clip, holds=holds)

    return replace(
        _with_clips(_with_poses(asset, extended), extended_clip),
        names=asset.names + other.names,
        parents=np.concatenate([asset.parents, np.where(other.parents < 0, parent, other.parents + first)]),
        surfaces=asset.surfaces + other.surfaces,
        parts=np.concatenate([asset.parts, other.parts + np.array([first, len(asset.surfaces)], np.uint32)]),
        pictures=asset.pictures + other.pictures,
        lights=(*asset.lights, *(msgspec.structs.replace(each, node=each.node + first) for each in other.lights)),
        skins=(*asset.skins, *(Skin(skin.joints + np.uint32(first), skin.inverse_binds) for skin in other.skins)),
        node_skins=asset.node_skins | {n + first: skin + len(asset.skins) for n, skin in other.node_skins.items()},
        weights=asset.weights | {node + first: weights for node, weights in other.weights.items()},
        hidden=(*asset.hidden, *(node + first for node in other.hidden)),
        marks=replace(
            asset.marks,
            colliders=asset.marks.colliders
            | {node + first: collider for node, collider in other.marks.colliders.items()},
            unseen=(*asset.marks.unseen, *(node + first for node in other.marks.unseen)),
        ),
    )


def _with_poses(asset: Asset, change: Callable[[Array], Array]) -> Asset:
    """`change` is given the rest pose, and later the frames of each clip that is baked."""

    def changed(clip: Clip) -> Clip:
        return msgspec.structs.replace(clip, frames=change(clip.frames).astype(np.float32))

    return replace(_with_clips(asset, changed), rest=change(asset.rest).astype(np.float32))


def _with_clips(asset: Asset, change: Callable[[Clip], Clip]) -> Asset:
    def changed(animation: Animation) -> Animation:
        return replace(animation, bake=lambda: change(animation.bake()))

    return replace(asset, animations=tuple(map(changed, asset.animations)))


def is_named(name: str, pattern: str) -> bool:
    return bool(name) and (name == pattern or fnmatchcase(name, pattern))


def matching(asset: Asset, patterns: Sequence[str]) -> Array:
    found = np.zeros(len(asset.names), np.bool_)
    for pattern in patterns:
        matches = [is_named(name, pattern) for name in asset.names]
        if not any(matches):
            raise Mistake(f"no part of the model is named {pattern!r}", suggest(pattern, filter(None, asset.names)))
        found |= matches
    return found


def _with_descendants(asset: Asset, chosen: Array) -> Array:
    marks = chosen.tolist()
    for node, parent in enumerate(asset.parents.tolist()):
        marks[node] = marks[node] or (parent >= 0 and marks[parent])
    return np.array(marks)
