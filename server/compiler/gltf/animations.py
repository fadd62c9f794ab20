"""A glTF animation, sampled evenly into the model's space. Its size is known before any frame is made."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ....shared.content.model import Clip
from ....shared.records import Array
from ..meshes.affine import from_quaternions, mirrors, to_model_space, unit
from ..mistakes import Mistake
from .accessors import Accessors
from .document import Animation, AnimationSampler, Damaged, Node, pick

WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}
FRAME_RATES = (30, 24, 25, 60, 50, 48)  # The first on whose frames all the keys lie is used.
MIN_FRAME_RATE = 7.5
MAX_CLIP_S = 3600
MAX_CLIP_BYTES = 48 * 2**20  # A clip is sampled more coarsely to stay within half of this.
MATRIX_BYTES = 48
POSE_S = 1 / 30  # How long a clip of one key lasts.
KEY_SLACK_S = 1e-4  # Times are stored as 32-bit floats.


@dataclass(frozen=True, slots=True)
class Rig:
    """A model's nodes, as animations need them."""

    nodes: tuple[Node, ...]  # The file's.
    rows: Mapping[int, int]  # From the file's number for a node to the model's.
    parents: Array
    local: Array  # f8[nodes, 3, 4]: each in its parent's space, at rest
    weights: Mapping[int, Array]
    holders: Mapping[int, list[int]]  # For a node with morphs, those that show them: itself, or its GPU instances.


def stated_duration(accessors: Accessors, animation: Animation) -> float:
    return min(max([POSE_S, *(accessors.greatest(each.input) for each in animation.samplers)]), MAX_CLIP_S)


def together(animations: Sequence[Animation]) -> Animation | None:
    """Several as one, unless two move the same node. Blender exports a scene as one for each object."""
    targets = [{channel.target.node for channel in each.channels} for each in animations]
    if len(animations) < 2 or len(set().union(*targets)) < sum(map(len, targets)):
        return None
    pairs = [(channel, each.samplers) for each in animations for channel in each.channels]
    if not all(0 <= channel.sampler < len(samplers) for channel, samplers in pairs):
        return None
    return replace(
        animations[0],
        channels=tuple(replace(channel, sampler=index) for index, (channel, _) in enumerate(pairs)),
        samplers=tuple(samplers[channel.sampler] for channel, samplers in pairs),
    )


def bake(accessors: Accessors, rig: Rig, animation: Animation, name: str) -> Clip:
    channels = {}
    for channel in animation.channels:
        node, path = channel.target.node, channel.target.path
        if node in rig.rows and (path in WIDTHS or (path == "weights" and rig.rows[node] in rig.holders)):
            channels[node, path] = pick(animation.samplers, channel.sampler, "animation sampler")
    keys = {each.input: accessors.floats(each.input, "SCALAR")[:, 0].astype(np.float64) for each in channels.values()}
    if any(not len(times) or (np.diff(times) < 0).any() for times in keys.values()):
        raise Damaged(f"the times of its clip {name!r} do not increase")
    duration = max([POSE_S, *(float(times[-1]) for times in keys.values())])
    frame_bytes = MATRIX_BYTES * len(rig.parents) + sum(weights.nbytes for weights in rig.weights.values())
    times = np.linspace(0, duration, _frame_count(name, duration, list(keys.values()), frame_bytes))

    tracks: dict[int, dict[str, Array]] = {}
    weights: dict[int, Array] = {}
    changes = np.zeros((2, len(times), len(rig.parents)), np.bool_)  # Gradual ones and jumps, after each frame.
    for (node, path), sampler in channels.items():
        row = rig.rows[node]
        width = WIDTHS.get(path) or len(rig.weights[rig.holders[row][0]])
        values = accessors.floats(sampler.output, f"VEC{width}" if path in WIDTHS else "SCALAR")
        samples = _sample(keys[sampler.input], values, width, sampler, times, is_rotation=path == "rotation")
        changes[int(sampler.interpolation == "STEP"), :-1, row] |= (np.abs(np.diff(samples, axis=0)) > 1e-6).any(axis=1)
        if path in WIDTHS:
            tracks.setdefault(node, {})[path] = samples
        else:
            weights |= dict.fromkeys(rig.holders[row], samples.astype(np.float32))

    local = np.repeat(rig.local[None].astype(np.float32), len(times), axis=0)
    for node, paths in tracks.items():
        if rig.nodes[node].matrix:
            local[:, rig.rows[node]] = _over_matrix(rig.local[rig.rows[node]], paths)
            continue
        still = {path: np.tile(getattr(rig.nodes[node], path), (len(times), 1)) for path in WIDTHS}
        local[:, rig.rows[node]] = from_quaternions(*(still | paths).values())
    return Clip(name, duration, to_model_space(local, rig.parents), _holds(changes, rig.parents), weights)


def _over_matrix(matrix: Array, paths: Mapping[str, Array]) -> Array:
    """The specification forbids animating a node that has a matrix, but converters do. It keeps what no path moves."""
    scale = np.linalg.norm(matrix[:, :3], axis=0) * (-1 if mirrors(matrix) else 1, 1, 1)
    turn = matrix[:, :3] / np.where(scale == 0, 1, scale)
    if "rotation" in paths:
        turn = from_quaternions(np.zeros(3), paths["rotation"], np.ones((1, 3)))[:, :, :3]
    frames = np.empty((len(next(iter(paths.values()))), 3, 4))
    frames[:, :, :3] = turn * paths.get("scale", scale)[..., None, :]
    frames[:, :, 3] = paths.get("translation", matrix[:, 3])
    return frames


def _frame_count(name: str, duration: float, keys: list[Array], frame_bytes: int) -> int:
    if duration > MAX_CLIP_S or (size := (duration * MIN_FRAME_RATE + 2) * frame_bytes) > MAX_CLIP_BYTES:
        cause = f"lasts over {MAX_CLIP_S:,} seconds" if duration > MAX_CLIP_S else f"would take {size:,.0f} bytes"
        raise Mistake(
            f"its clip {name!r} {cause}, and a clip may take {MAX_CLIP_BYTES:,} bytes",
            "Shorten it, export what moves as a model of its own, or place the model in a world.toml with no clip",
        )
    every = np.concatenate([[duration], *keys])
    is_dense = any(len(times) > 1 and np.median(np.diff(times)) < 1 / FRAME_RATES[0] for times in keys)
    fitting = (rate for rate in FRAME_RATES if np.abs(every - np.rint(every * rate) / rate).max() < 10 * KEY_SLACK_S)
    rate: float = next(fitting, 60 if is_dense else 30)
    rate = max(min(rate, MAX_CLIP_BYTES / 2 / frame_bytes / duration), MIN_FRAME_RATE)
    return max(math.ceil(duration * rate - 0.1), 1) + 1


def _sample(
    keys: Array, values: Array, width: int, sampler: AnimationSampler, times: Array, is_rotation: bool
) -> Array:
    """`[times, width]`. Before the first key and after the last, the value is theirs."""
    rows = 3 if sampler.interpolation == "CUBICSPLINE" else 1
    if values.size != len(keys) * rows * width:
        raise Damaged(f"accessor {sampler.output} does not have a value for each time of its animation")
    values = values.reshape(len(keys), rows, width)
    before = np.maximum(np.searchsorted(keys, times + KEY_SLACK_S, side="right") - 1, 0)
    after = np.minimum(before + 1, len(keys) - 1)
    start, end = values[before, rows // 2].astype(np.float64), values[after, rows // 2].astype(np.float64)
    span = (keys[after] - keys[before])[:, None]
    t = np.clip((times - keys[before])[:, None] / np.where(span > 0, span, np.inf), 0, 1)
    if sampler.interpolation == "STEP":
        return np.asarray(start)
    if sampler.interpolation == "CUBICSPLINE":
        slopes = span * t * (1 - t) * ((1 - t) * values[before, 2] - t * values[after, 0])
        return np.asarray(start + (end - start) * t * t * (3 - 2 * t) + slopes)
    return _slerp(unit(start), unit(end), t) if is_rotation else np.asarray(start + (end - start) * t)


def _slerp(start: Array, end: Array, t: Array) -> Array:
    cosine = (start * end).sum(axis=1, keepdims=True)
    turn = np.arccos(np.minimum(np.abs(cosine), 1)) / np.pi
    shortest = np.where(cosine < 0, -end, end)
    return unit(start * (1 - t) * np.sinc((1 - t) * turn) + shortest * t * np.sinc(t * turn))


def _holds(changes: Array, parents: Array) -> Array | None:
    """A node waits and then jumps where all that moves it, through its ancestors too, moves in steps."""
    if not changes[1].any():
        return None
    for row, parent in enumerate(parents.tolist()):
        if parent >= 0:
            changes[:, :, row] |= changes[:, :, parent]
    holds = changes[1] & ~changes[0]
    return holds.astype(np.uint8) if holds.any() else None
