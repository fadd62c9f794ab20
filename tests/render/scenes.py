"""Small generated models and messages."""

import numpy as np

from wayfare.shared.content.material import Material
from wayfare.shared.content.mesh import Mesh, Quantized
from wayfare.shared.content.model import Geometry, Model
from wayfare.shared.content.place import Scenery
from wayfare.shared.content.texture import Texture
from wayfare.shared.presentation.messages import NO_CLIP, Looks, Poses

WHITE = (255, 255, 255, 255)


def at(x=0.0, y=0.0, z=0.0, scale=1.0, yaw=0.0):
    sin, cos = np.sin(yaw), np.cos(yaw)
    turn = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    return np.column_stack([turn * scale, (x, y, z)])


def quads(corners, material):
    """Flat faces, each given by four counter-clockwise corners from its bottom left."""
    corners = np.array(corners, "f4")
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 3] - corners[:, 0])
    normals = np.rint(127 * normals / np.linalg.norm(normals, axis=1, keepdims=True))
    mesh = Mesh(
        positions=Quantized.of(corners.reshape(-1, 3)),
        normals=np.pad(normals, ((0, 0), (0, 1))).repeat(4, axis=0).astype("i1"),
        indices=(4 * np.arange(len(corners))[:, None, None] + [[0, 1, 2], [0, 2, 3]]).reshape(-1, 3).astype("u2"),
        uvs=Quantized.of(np.tile([[0, 1], [1, 1], [1, 0], [0, 0]], (len(corners), 1))),
    )
    return Geometry(mesh, material)


def card(**material):
    """A square of 2 m that faces +z."""
    return quads([[(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]], Material(**material))


def tile(**material):
    """A square of 2 m that faces up."""
    return quads([[(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)]], Material(**material))


def cube(**material):
    """Of 2 m."""
    front = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)])
    faces = [np.roll(face, axis, axis=1) for face in (front, -front[::-1]) for axis in range(3)]
    return quads(faces, Material(**material))


def model(*geometries, nodes=None, **rest):
    """Geometry i on node i. Any further nodes are empty."""
    count = len(nodes or geometries)
    return Model(
        names=[f"node {index}" for index in range(count)],
        parents=np.full(count, -1, "i4"),
        rest=np.array(nodes or [at()] * count, "f4"),
        geometries=list(geometries),
        parts=np.arange(len(geometries), dtype="u4").repeat(2).reshape(-1, 2),
        **rest,
    )


def texture(texels, srgb=True):
    levels = [np.array(texels, "u1")]
    while (side := len(levels[-1]) // 2) > 0:
        levels.append(levels[-1].reshape(side, 2, side, 2, 4).mean(axis=(1, 3)).astype("u1"))
    return Texture(levels, srgb)


def _each(value, count, dtype, *shape):
    return np.broadcast_to(np.array(value, dtype), (count, *shape)).copy()


def scenery(models, transforms, tints=WHITE):
    count = len(transforms)
    return Scenery.of(_each(models, count, "u4"), np.array(transforms, "f8"), _each(tints, count, "u1", 4))


def poses(by_row):
    return Poses(np.array(list(by_row), "u4"), np.array(list(by_row.values()), "f4"))


def looks(models_by_row, tints=WHITE, clips=NO_CLIP, clip_starts=0.0, stages=None, sways=0.0):
    count = len(models_by_row)
    return Looks(
        np.array(list(models_by_row), "u4"),
        np.array(list(models_by_row.values()), "i4"),
        _each(tints, count, "u1", 4),
        _each(clips, count, "i4"),
        _each(clip_starts, count, "f4"),
        None if stages is None else _each(stages, count, "u1"),
        sways=_each(sways, count, "f4", 4),
    )
