"""A glTF primitive as a surface. Attributes that nothing would draw are left unread."""

import itertools

import numpy as np

from ....shared.content.material import Alpha
from ....shared.content.mesh import MAX_MORPH_TARGETS, Morphs
from ....shared.records import Array
from ..meshes.surface import Surface, make_surface, pack_directions
from ..mistakes import Mistake
from ..textures.color import to_byte, to_srgb
from .accessors import Accessors
from .container import Container
from .document import Damaged, Draco, Primitive, pick
from .materials import Materials

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, STRIP, FAN = range(7)
MAX_TRIANGLES = 10_000_000  # Of a model, counting each mesh once.
MAX_COORDINATE = 1e18  # Its square fits a float. No node scales a real mesh down from further out.
INFLUENCES = 4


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

    def surface(self, materials: Materials, is_skinned: bool, keeps_uvs: bool) -> Surface | None:
        """None if it has too few vertices to draw anything."""
        indices = self._indices()
        if not len(indices):
            return None
        present = self._primitive.attributes
        material, uv_sets = materials.convert(self._primitive)
        if keeps_uvs and not uv_sets and "TEXCOORD_0" in present:
            uv_sets = ["TEXCOORD_0"]
        normals = self._attribute("NORMAL", "VEC3") if "NORMAL" in present else None
        # Primitives can share accessors, but each gets its own copy; with no normals, one for each corner.
        copies = indices.size if normals is None else self._count
        self._container.reserve(indices.size * 8 + copies * (32 + 24 * len(self._primitive.targets)))
        uvs, second_uvs, *_ = *(self._attribute(name, "VEC2") for name in uv_sets), None, None
        colors = tangents = None
        if "COLOR_0" in present:
            linear = self._attribute("COLOR_0", "VEC3", "VEC4")
            colors = np.full((self._count, 4), 255, np.uint8)
            colors[:, :3] = to_srgb(linear[:, :3])
            if linear.shape[1] == 4 and material.alpha is not Alpha.OPAQUE:
                colors[:, 3] = to_byte(linear[:, 3])
        if material.normal_map and normals is not None and "TANGENT" in present:
            tangents = pack_directions(self._attribute("TANGENT", "VEC4"))
        joints, weights = self._influences() if is_skinned and "JOINTS_0" in present else (None, None)
        others = {"second_uvs": second_uvs, "tangents": tangents, "joints": joints, "weights": weights}
        positions = _within_reach(self._attribute("POSITION", "VEC3"))
        return make_surface(positions, indices, material, normals, uvs, colors, morphs=self._morphs(), **others)

    def _decompress(self, draco: Draco) -> Array:
        from ..codecs.draco import declared_size, decode_draco

        data = bytes(self._container.view(draco.buffer_view))
        try:
            size = declared_size(data)
            if size > 3 * MAX_TRIANGLES:
                raise Mistake(f"its Draco data claims {size:,} faces or points, which is over the limit", "Simplify it")
            for index in self._primitive.attributes.values():
                accessor = pick(self._container.document.accessors, index, "accessor")
                self._container.reserve(max(accessor.count, size) * 16)
            faces, self._decoded = decode_draco(data, draco.attributes)
        except ValueError as error:
            raise Damaged(f"its Draco data cannot be decoded ({error})") from error
        return faces

    def _indices(self) -> Array:
        if self._faces is not None:
            indices = self._faces
        elif self._primitive.indices is None:
            indices = _assemble(np.arange(self._count, dtype=np.uint32), self._primitive.mode)
        else:
            indices = _assemble(self._accessors.indices(self._primitive.indices), self._primitive.mode)
        if len(indices) and indices.max() >= self._count:
            raise Damaged(f"a triangle uses vertex {indices.max()}, but its mesh has only {self._count}")
        return indices

    def _per_vertex(self, name: str, values: Array) -> Array:
        if len(values) != self._count:
            raise Damaged(f"a mesh has {self._count} positions but {len(values)} of {name}")
        return values

    def _attribute(self, name: str, *types: str) -> Array:
        if name not in self._primitive.attributes:
            raise Damaged(f"a skinned mesh lacks {name}")
        index = self._primitive.attributes[name]
        return self._per_vertex(name, self._accessors.floats(index, *types, decoded=self._decoded.get(name)))

    def _morphs(self) -> Morphs | None:
        targets = self._primitive.targets
        if not targets:
            return None
        if len(targets) > MAX_MORPH_TARGETS:
            raise Mistake(f"a mesh has more than the limit of {MAX_MORPH_TARGETS} morph targets", "Remove some")

        def changes(name: str) -> Array:
            stack = np.zeros((len(targets), self._count, 3), np.float32)
            for layer, target in zip(stack, targets, strict=True):
                if name in target:
                    layer[:] = self._per_vertex(name, self._accessors.floats(target[name], "VEC3"))
            return stack

        normals = changes("NORMAL") if any("NORMAL" in each for each in targets) else None
        return Morphs(_within_reach(changes("POSITION")), normals)

    def _influences(self) -> tuple[Array, Array]:
        """The four joints that move each vertex most, of all its sets, and their shares of 255."""
        sets = list(itertools.takewhile(lambda n: f"JOINTS_{n}" in self._primitive.attributes, itertools.count()))
        self._container.reserve(self._count * len(sets) * 64)
        joints, weights = (
            np.hstack([self._attribute(f"{kind}_{n}", "VEC4") for n in sets]) for kind in ("JOINTS", "WEIGHTS")
        )
        strongest = np.argsort(-weights, axis=1, kind="stable")[:, :INFLUENCES]
        joints, weights = np.take_along_axis(joints, strongest, 1), np.take_along_axis(weights, strongest, 1)
        weights = np.maximum(weights, 0).astype(np.float64)
        weights[~weights.any(axis=1), 0] = 1
        shares = np.rint(weights / weights.sum(axis=1, keepdims=True) * 255).astype(np.uint8)
        joints = np.where(shares > 0, joints, 0)
        if joints.min() < 0 or joints.max() >= 2**16:
            raise Damaged("a vertex's joint is not an unsigned 16-bit number")
        return joints.astype(np.uint16), shares


def _within_reach(positions: Array) -> Array:
    if (farthest := max(positions.max(initial=0), -positions.min(initial=0))) > MAX_COORDINATE:
        raise Damaged(f"a vertex lies {farthest:.0e} units from its mesh's origin")
    return positions


def _assemble(indices: Array, mode: int) -> Array:
    """`[n, 3]` for triangles, `[n, 2]` for lines and `[n, 1]` for points."""
    if corners := {POINTS: 1, LINES: 2, TRIANGLES: 3}.get(mode):
        return indices[: len(indices) // corners * corners].reshape(-1, corners)
    if mode in (LINE_LOOP, LINE_STRIP):
        lines = np.stack([indices, np.roll(indices, -1)], axis=1)
        return lines if mode == LINE_LOOP and len(lines) > 1 else lines[:-1]
    first = np.arange(len(indices) - 2)
    if mode == STRIP:
        return indices[np.stack([first, first + 1 + first % 2, first + 2 - first % 2], axis=1)]
    return indices[np.stack([first + 1, first + 2, 0 * first], axis=1)]
