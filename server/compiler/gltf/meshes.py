"""A glTF primitive as a geometry, with its default morph weights and its skin's stored pose baked in."""

import DracoPy  # type: ignore[import-not-found]
import numpy as np

from ....shared.content.model import Geometry
from ....shared.records import Array
from ..color import to_byte, to_srgb
from ..geometry import make_geometry
from .accessors import Accessors
from .container import Container
from .document import Damaged, Draco, Primitive, pick
from .materials import Materials

TRIANGLES, STRIP, FAN = 4, 5, 6


def has_triangles(primitive: Primitive) -> bool:
    return primitive.mode >= TRIANGLES and "POSITION" in primitive.attributes


class PrimitiveReader:
    """Every attribute that it returns has one row for each vertex."""

    def __init__(self, container: Container, accessors: Accessors, primitive: Primitive) -> None:
        self._container = container
        self._accessors = accessors
        self._primitive = primitive
        self._decoded: dict[str, Array] = {}
        self._faces = self._decompress(primitive.extensions.draco) if primitive.extensions.draco else None
        position = primitive.attributes["POSITION"]
        self._count = len(accessors.floats(position, "VEC3", decoded=self._decoded.get("POSITION")))

    def geometry(self, materials: Materials, weights: tuple[float, ...], joints: Array | None) -> Geometry | None:
        """`joints` are a skin's matrices, from the mesh's space to the model's. None if there is no triangle."""
        triangles = self._triangles()
        if not len(triangles):
            return None
        present = self._primitive.attributes
        positions = self._morphed("POSITION", weights, "VEC3")
        normals = self._morphed("NORMAL", weights, "VEC3") if "NORMAL" in present else None
        if joints is not None:
            positions, normals = _skin(self._blend(joints), positions, normals)
        material, mapping = materials.convert(self._primitive)
        uvs = mapping.apply(self._morphed(mapping.attribute, weights, "VEC2")) if mapping else None
        colors = None
        if "COLOR_0" in present:
            linear = self._attribute("COLOR_0", "VEC3", "VEC4")
            colors = np.full((self._count, 4), 255, np.uint8)
            colors[:, :3] = to_srgb(linear[:, :3])
            if linear.shape[1] == 4 and material.alpha_cutoff:
                colors[:, 3] = to_byte(linear[:, 3])
        self._container.reserve(triangles.size * 16)  # Primitives can share accessors, but each gets its own copy.
        return make_geometry(positions, triangles, material, normals, uvs, colors)

    def _decompress(self, draco: Draco) -> Array:
        for index in self._primitive.attributes.values():
            self._container.reserve(pick(self._container.document.accessors, index, "accessor").count * 16)
        data = bytes(self._container.view(draco.buffer_view))
        try:
            mesh = DracoPy.decode(data)
            for name, unique_id in draco.attributes.items():
                self._decoded[name] = np.asarray(mesh.get_attribute_by_unique_id(unique_id)["data"])
            return np.asarray(mesh.faces, np.uint32).reshape(-1, 3)
        except Exception as error:  # DracoPy's errors share no narrower base.
            raise Damaged(f"its Draco data cannot be decoded ({error})") from error

    def _triangles(self) -> Array:
        if self._faces is not None:
            triangles = self._faces
        elif self._primitive.indices is None:
            triangles = _assemble(np.arange(self._count, dtype=np.uint32), self._primitive.mode)
        else:
            triangles = _assemble(self._accessors.indices(self._primitive.indices), self._primitive.mode)
        if len(triangles) and triangles.max() >= self._count:
            raise Damaged(f"a triangle uses vertex {triangles.max()}, but its mesh has only {self._count}")
        return triangles

    def _per_vertex(self, name: str, values: Array) -> Array:
        if len(values) != self._count:
            raise Damaged(f"a mesh has {self._count} positions but {len(values)} of {name}")
        return values

    def _attribute(self, name: str, *types: str) -> Array:
        if name not in self._primitive.attributes:
            raise Damaged(f"a skinned mesh lacks {name}")
        index = self._primitive.attributes[name]
        return self._per_vertex(name, self._accessors.floats(index, *types, decoded=self._decoded.get(name)))

    def _morphed(self, name: str, weights: tuple[float, ...], kind: str) -> Array:
        values = self._attribute(name, kind)
        for weight, target in zip(weights, self._primitive.targets, strict=False):
            if weight and name in target:
                self._container.reserve(values.nbytes)
                values = values + weight * self._per_vertex(name, self._accessors.floats(target[name], kind))
        return values

    def _blend(self, joints: Array) -> Array:
        """Each vertex's matrix: the weighted mean of its joints'."""
        self._container.reserve(self._count * 96)
        blended, total = np.zeros((self._count, 3, 4)), np.zeros(self._count)
        group = 0
        while f"JOINTS_{group}" in self._primitive.attributes:
            weights = self._attribute(f"WEIGHTS_{group}", "VEC4")
            chosen = np.where(weights > 0, self._attribute(f"JOINTS_{group}", "VEC4"), 0)
            if chosen.min() < 0 or chosen.max() >= len(joints):
                raise Damaged(f"a vertex uses joint {chosen.max():.0f}, but its skin has only {len(joints)}")
            blended += np.einsum("vj,vjrc->vrc", weights, joints[chosen.astype(np.intp)])
            total += weights.sum(axis=1)
            group += 1
        blended[total == 0], total[total == 0] = joints[0], 1
        return np.asarray(blended / total[:, None, None])


def _assemble(indices: Array, mode: int) -> Array:
    if mode == TRIANGLES or len(indices) < 3:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    first = np.arange(len(indices) - 2)
    if mode == STRIP:
        return indices[np.stack([first, first + 1 + first % 2, first + 2 - first % 2], axis=1)]
    return indices[np.stack([first + 1, first + 2, 0 * first], axis=1)]


def _skin(matrices: Array, positions: Array, normals: Array | None) -> tuple[Array, Array | None]:
    linear = matrices[:, :, :3]
    if normals is not None:
        # The cofactors are the inverse transpose up to scale, and exist for a flattened joint too.
        cofactors = np.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])
        normals = np.einsum("vrc,vc->vr", cofactors, normals)
    return np.einsum("vrc,vc->vr", linear, positions) + matrices[:, :, 3], normals
