"""A model with its textures, and the changes that a world can make to one without editing its file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import numpy as np
from msgspec.structs import replace

from ...shared.content.model import Model
from ...shared.content.units import UnitRef
from ...shared.records import Array
from .affine import compose, placement
from .geometry import bounds_of, flatten
from .mistakes import Mistake, suggest


@dataclass(frozen=True, slots=True)
class Asset:
    model: Model
    textures: Mapping[str, tuple[UnitRef, bytes]] = field(default_factory=dict)  # Sealed, by digest.
    warnings: tuple[str, ...] = ()


def select_parts(model: Model, hide: Sequence[str], only: Sequence[str] = ()) -> Model:
    """The model without the parts under `hide`, nor those outside `only` if it is given. Every node stays."""
    if not hide and not only:
        return model
    shown = ~_with_descendants(model, _matching(model, hide))
    if only:
        shown &= _with_descendants(model, _matching(model, only))
    parts = model.parts[shown[model.parts[:, 0]]]
    if not len(parts):
        raise Mistake("every part of the model is hidden", "Leave one part visible, or remove the object")
    kept, parts[:, 1] = np.unique(parts[:, 1], return_inverse=True)
    return replace(model, parts=parts, geometries=[model.geometries[index] for index in kept])


def swing_parts(model: Model, degrees_by_pattern: Iterable[tuple[str, float]]) -> Model:
    """The model with each matching node, and all under it, turned about the vertical through that node's origin."""
    rest = model.rest.astype(np.float64)
    for pattern, degrees in degrees_by_pattern:
        matches = _matching(model, [pattern])
        covered = np.append(_with_descendants(model, matches), False)  # A root's parent, -1, reads the last entry.
        for node in np.flatnonzero(matches & ~covered[model.parents]):
            hinge = rest[node, :, 3].copy()
            branch = _with_descendants(model, np.arange(len(rest)) == node)
            rest[branch] = compose(compose(placement(hinge, (0, degrees, 0)), placement(-hinge)), rest[branch])
    return replace(model, rest=rest.astype(np.float32))


def stand(model: Model, height: float, yaw: float = 0.0) -> Model:
    """The model turned by `yaw` and scaled to `height`, with its feet on the origin."""
    low, high = bounds_of(flatten(model)[0])
    if high[1] - low[1] < 1e-6:
        raise Mistake("the model has no height", "Use a model that stands upright, with y up")
    # An artist's origin under the body is truer than the middle of a box that includes a sword or a tail.
    feet = np.where((low <= 0) & (high >= 0), 0.0, (low + high) / 2)
    feet[1] = low[1]
    matrix = compose(placement(0.0, (0, yaw, 0), height / (high[1] - low[1])), placement(-feet))
    clips = tuple(replace(clip, frames=compose(matrix, clip.frames).astype(np.float32)) for clip in model.clips)
    return replace(model, rest=compose(matrix, model.rest).astype(np.float32), clips=clips)


def untinted(model: Model) -> Model:
    """The model in its own colours, whatever tint an instance has."""
    geometries = [replace(each, material=replace(each.material, tinted=False)) for each in model.geometries]
    return replace(model, geometries=geometries)


def _matching(model: Model, patterns: Sequence[str]) -> Array:
    found = np.zeros(len(model.names), np.bool_)
    for pattern in patterns:
        matches = [bool(name) and (name == pattern or fnmatchcase(name, pattern)) for name in model.names]
        if not any(matches):
            raise Mistake(f"no part of the model is named {pattern!r}", suggest(pattern, filter(None, model.names)))
        found |= matches
    return found


def _with_descendants(model: Model, chosen: Array) -> Array:
    marks = chosen.tolist()
    for node, parent in enumerate(model.parents.tolist()):
        marks[node] = marks[node] or (parent >= 0 and marks[parent])
    return np.array(marks)
