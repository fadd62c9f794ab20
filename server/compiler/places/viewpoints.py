"""The views that a player can choose in a place: those that it lists, and then the cameras in its models."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ....shared.content.place import MAX_VIEWPOINTS, Viewpoint
from ....shared.content.space import MAX_COORDINATE
from ....shared.records import Array
from ..description import tables
from ..meshes.affine import compose, to_vec3
from ..models.compiled import CompiledModel


def find_viewpoints(
    listed: Sequence[tables.Viewpoint], models: Sequence[tuple[Array, CompiledModel]]
) -> tuple[Viewpoint, ...]:
    """`models` are the place's, each with its transform."""
    return tuple(itertools.islice(itertools.chain(map(_listed, listed), _cameras(models)), MAX_VIEWPOINTS))


def _listed(view: tables.Viewpoint) -> Viewpoint:
    eye = np.array(view.position, float)
    yaw, pitch = (view.yaw, view.pitch) if view.look_at is None else _angles(view.look_at - eye)
    return Viewpoint(view.name, to_vec3(eye), float(yaw), float(pitch), float(view.fov))


def _cameras(models: Sequence[tuple[Array, CompiledModel]]) -> Iterator[Viewpoint]:
    cameras = (
        (compose(transform, camera.frame), camera) for transform, compiled in models for camera in compiled.cameras
    )
    for number, (frame, camera) in enumerate(cameras, 1):
        if np.abs(frame[:, 3]).max() <= MAX_COORDINATE:
            name = camera.name[: tables.MAX_NAME] or f"View {number}"
            yield Viewpoint(name, to_vec3(frame[:, 3]), *_angles(-frame[:, 2]), min(max(camera.fov, 1.0), 170.0))


def _angles(direction: Array) -> tuple[float, float]:
    x, y, z = direction.tolist()
    return math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z)))
