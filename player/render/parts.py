"""One model as the culling pass reads it.

A *part* is anything that the pass places: a geometry on a node, a light, a joint, or twelve morph weights. A *track*
is a run of matrices, node by node and then frame by frame; a model has one for its rest pose and one for each clip.
Morph weights ride in tracks too, twelve to a matrix, as if on further nodes, so they blend and cross-fade as poses do.
"""

import math
from typing import NamedTuple

import numpy as np

from ...shared.content.capacity import MAX_LINK, WEIGHTS_PER_MATRIX, matrices_for
from ...shared.content.material import Alpha, Material
from ...shared.content.mesh import Mesh
from ...shared.content.model import Clip, Light, Model, Skin
from ...shared.records import Array

SKIN_MARGIN = 1.1  # Between frames, and in a cross-fade, a limb swings a little outside the box of all frames.
SKINNED, JOINT, WEIGHTS, SORTED = 1, 2, 4, 8  # The bits of a part's kind.
LIGHTS, NOTHING = -1, -2  # The geometry of a light, and of a joint or weights.
_EXPONENT, _SMALLEST_NORMAL = 0x7F800000, 0x00800000  # As the bits of a float32.

PART = np.dtype(
    [
        *(("centre", "<f4", 3), ("node", "<u4"), ("half", "<f4", 3), ("draw", "<u4")),
        *(("rest", "<u4"), ("kind", "<u4")),
        # A joint's inverse bind, or a light's numbers, among the matrices. For a geometry, how many parts before it
        # its first joint is, and in the upper half its first weights.
        ("links", "<u4"),
        *(("stretch", "<f4"), ("geometry", "<i4"), ("", "<u4", 3)),
    ]
)
TRACK = np.dtype([("first", "<u4"), ("frames", "<u4"), ("duration", "<f4"), ("start", "<f4")])


class SceneError(ValueError):
    """A presentation message cannot be shown. The scene stays as it was."""


class PackedModel(NamedTuple):
    """A model's rows of the GPU's tables. A part's geometry is still the model's own index, and its draw is unset."""

    parts: Array
    tracks: Array
    matrices: Array


def is_sorted(material: Material) -> bool:
    return material.alpha is Alpha.BLEND or material.transmission > 0


def pack_model(model: Model, first_matrix: int) -> PackedModel:
    """For matrices that will lie from `first_matrix` on."""
    runs = [_track(model, clip) for clip in (Clip("", 1.0, model.rest[None]), *model.clips)]
    tracks, end = np.zeros(len(runs), TRACK), first_matrix
    for index, (run, duration) in enumerate(zip(runs, (1.0, *(clip.duration for clip in model.clips)), strict=True)):
        tracks[index] = end, run.shape[1], duration, 0
        end += run.shape[0] * run.shape[1]
    constants = [skin.inverse_binds for skin in model.skins] + [_light_numbers(model, light) for light in model.lights]
    matrices = np.concatenate([run.reshape(-1, 3, 4) for run in (*runs, *constants)])

    joints = np.concatenate([np.zeros(0, np.uint32), *(skin.joints for skin in model.skins)])
    weights = np.arange(len(model.names), len(runs[0]))
    lights = np.array([light.node for light in model.lights], np.uint32)
    parts = np.zeros(len(joints) + len(weights) + len(model.parts) + len(lights), PART)
    parts["stretch"], parts["geometry"] = 1, NOTHING
    first_shown, first_light = len(joints) + len(weights), len(parts) - len(lights)
    parts["node"][:first_shown], parts["node"][first_light:] = np.concatenate([joints, weights]), lights
    parts["kind"][: len(joints)], parts["kind"][len(joints) : first_shown] = JOINT, WEIGHTS
    parts["links"][: len(joints)] = end + np.arange(len(joints))
    parts["links"][first_light:] = end + len(joints) + np.arange(len(lights))
    parts["geometry"][first_light:] = LIGHTS
    parts["half"][first_light:] = matrices[len(matrices) - len(lights) :, 0, 3:]  # A light's box is its range.
    parts["stretch"][first_light:] = 0  # A mirrored light is listed with the others.
    _fill_geometry_parts(model, parts[first_shown:first_light], first_shown)
    parts["rest"] = first_matrix + parts["node"]
    return PackedModel(parts, tracks, matrices)


def _track(model: Model, clip: Clip) -> Array:
    """`f4[nodes, frames, 3, 4]`. The last bit of a matrix's first number says whether it holds until the next frame."""
    frames, runs, owners = len(clip.frames), [clip.frames], list(range(len(model.names)))
    for node, rest in model.weights.items():
        padded = np.zeros((frames, matrices_for(rest) * WEIGHTS_PER_MATRIX), np.float32)
        padded[:, : len(rest)] = clip.weights.get(node, rest)
        runs.append(padded.reshape(frames, -1, 3, 4))
        owners += [node] * matrices_for(rest)
    track = np.ascontiguousarray(np.concatenate(runs, axis=1).transpose(1, 0, 2, 3))
    flags = track.view(np.uint32)[:, :, 0, 0]
    flags &= ~np.uint32(1)
    if clip.holds is not None:
        held = clip.holds[:, owners].T != 0
        flags[held & (flags & _EXPONENT == 0)] = _SMALLEST_NORMAL  # A GPU may flush a subnormal, flag and all, to zero.
        flags |= held
    return track


def _scales(matrices: Array) -> Array:
    return np.asarray(np.sqrt((matrices[..., :3] ** 2).sum(axis=-2)).max(axis=-1))


def _light_numbers(model: Model, light: Light) -> Array:
    """In the units of its node at rest, because the GPU scales it by all of its transform."""
    scale = max(float(_scales(model.rest[light.node])), 1e-9)
    numbers = np.zeros((3, 4), np.float32)
    numbers[0] = *(part * light.intensity / scale**2 for part in light.color), light.range / scale
    numbers[1, 1] = 1
    if light.cone:
        inner, outer = (math.cos(math.radians(angle)) for angle in light.cone)
        slope = 1 / max(inner - outer, 1e-3)
        numbers[1, :2] = slope, -outer * slope
    return numbers


def _box(mesh: Mesh) -> Array:
    """Its centre and half its size, with room for the finer meshes that may follow."""
    grid = mesh.positions
    axes = np.ascontiguousarray(grid.steps.T)
    low, high = axes.min(axis=1) * grid.step, axes.max(axis=1) * grid.step
    return np.array([(low + high) / 2 + grid.origin, (high - low) / 2 + mesh.error])


def _fill_geometry_parts(model: Model, parts: Array, first: int) -> None:
    """Fills in the parts that show geometries, which start at part `first`."""
    nodes, geometries = model.parts.T
    meshes = [geometry.mesh for geometry in model.geometries]
    deforms = np.array([mesh.deforms for mesh in meshes], np.bool_)[geometries]
    order = np.argsort(~deforms, kind="stable")  # Nearest their joints and weights.
    nodes, geometries = nodes[order], geometries[order]
    boxes = np.array([_box(mesh) for mesh in meshes]).reshape(-1, 2, 3)[geometries]
    parts["node"], parts["geometry"], parts["centre"], parts["half"] = nodes, geometries, boxes[:, 0], boxes[:, 1]
    parts["kind"] = np.array([SORTED * is_sorted(each.material) for each in model.geometries], np.uint32)[geometries]
    deformed = int(np.count_nonzero(deforms))
    if not deformed:
        return
    if first + deformed > MAX_LINK:
        raise SceneError(f"a model has more than {MAX_LINK:,} joints and deformed parts")

    starts = np.cumsum([0, *(len(skin.joints) for skin in model.skins), *map(matrices_for, model.weights.values())])
    first_weights = dict(zip(model.weights, starts[len(model.skins) :].tolist(), strict=False))
    palettes = [_palette(model, skin) for skin in model.skins]
    for index in range(deformed):
        part, node, mesh = parts[index], int(nodes[index]), meshes[geometries[index]]
        if mesh.morphs:
            weights = np.vstack([model.weights[node], *(c.weights[node] for c in model.clips if node in c.weights)])
            part["half"] += np.abs(weights).max(axis=0) @ np.abs(mesh.morphs.positions).max(axis=1)
            part["links"] = (first + index - first_weights[node]) << 16
        if mesh.joints is not None and node in model.node_skins:
            part["kind"] |= SKINNED
            part["links"] |= first + index - int(starts[model.node_skins[node]])
            _bound_skinned(part, palettes[model.node_skins[node]])


def _palette(model: Model, skin: Skin) -> Array:
    """`[frames, joints, 3, 4]`: what each joint does to a vertex, at rest and in every frame of every clip."""
    poses = np.concatenate([model.rest[None, skin.joints], *(clip.frames[:, skin.joints] for clip in model.clips)])
    palette: Array = poses[..., :3] @ skin.inverse_binds
    palette[..., 3] += poses[..., 3]
    return palette


def _bound_skinned(part: Array, palette: Array) -> None:
    """A skinned vertex is an average of where its joints would put it, so it stays in the box of all those places."""
    rows = palette.reshape(-1, 4)
    centres = (rows[:, :3] @ part["centre"] + rows[:, 3]).reshape(-1, 3).T
    halves = (np.abs(rows[:, :3]) @ part["half"]).reshape(-1, 3).T
    low, high = (centres - halves).min(axis=1), (centres + halves).max(axis=1)
    part["centre"], part["half"] = (low + high) / 2, (high - low) / 2 * SKIN_MARGIN
    part["stretch"] = math.copysign(float(_scales(palette[0]).max()), np.linalg.det(palette[0, 0, :, :3]))
