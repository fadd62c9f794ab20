"""A glTF file's default scene as a model. Nodes keep their names and hierarchy."""

import numpy as np

from ....shared.content.model import Geometry, Model
from ....shared.records import Array, FormatError
from ..affine import IDENTITY, compose, from_quaternions
from ..asset import Asset
from ..folder import Folder
from ..mistakes import Mistake, blame
from .accessors import Accessors
from .container import Container
from .document import Damaged, Document, Instancing, Node, pick
from .materials import Materials, TextureCache
from .meshes import PrimitiveReader, has_triangles

MAX_NODES = 200_000  # Each GPU instance counts as one.
MAX_PARTS = 200_000
MAX_TRIANGLES = 10_000_000  # Counted for every node that shows them.


def import_gltf(folder: Folder, name: str, cache: TextureCache) -> Asset:
    """Imports the model at `name`. A missing model raises Mistake; a fault inside it, UserError."""
    data = folder.read(name)
    # Overflow gives numbers that are not finite, and the records refuse those.
    with blame(folder.root / name), np.errstate(all="ignore"):
        try:
            return _Importer(Container(folder, name, data), cache).run()
        except FormatError as error:
            raise Damaged(str(error)) from error


class _Importer:
    def __init__(self, container: Container, cache: TextureCache) -> None:
        self._container = container
        self._document = container.document
        self._accessors = Accessors(container)
        self._materials = Materials(container, cache)
        _require_at_most(len(self._document.nodes), MAX_NODES, "nodes")
        self._parent_of = _find_parents(self._document)
        self._matrices = _model_matrices(self._document, self._parent_of)
        self._names: list[str] = []
        self._parents: list[int] = []
        self._rest: list[Array] = []
        self._geometries: list[Geometry] = []
        self._parts: list[tuple[int, int]] = []
        self._meshes: dict[tuple[int, tuple[float, ...], int | None], range] = {}
        self._triangles = 0
        self._warnings: dict[str, None] = {}

    def run(self) -> Asset:
        roots = [node for node, parent in enumerate(self._parent_of) if parent < 0]
        if self._document.scenes:
            roots = list(dict.fromkeys(pick(self._document.scenes, self._document.scene, "scene").nodes))
        for root in roots:
            if pick(self._parent_of, root, "node") >= 0:
                raise Damaged(f"node {root} is both a root of the scene and a child")
        pending = [(root, -1) for root in reversed(roots)]
        while pending:
            index, parent = pending.pop()
            node = self._document.nodes[index]
            row = self._add_node(node.name, parent, self._matrices[index])
            if node.mesh is not None:
                self._show(node, node.mesh, row)
            pending.extend((child, row) for child in reversed(node.children))
        if not self._parts:
            raise Mistake("its scene has no triangles", "Export it with its meshes; points and lines are not drawn")
        model = Model(
            self._names,
            np.array(self._parents, np.int32),
            np.array(self._rest, np.float32),
            self._geometries,
            np.array(self._parts, np.uint32),
        )
        return Asset(model, self._materials.textures, tuple(self._warnings))

    def _add_node(self, name: str, parent: int, matrix: Array) -> int:
        self._names.append(name)
        self._parents.append(parent)
        self._rest.append(matrix)
        return len(self._names) - 1

    def _show(self, node: Node, mesh: int, row: int) -> None:
        geometries = self._mesh(node, mesh)
        rows = [row]
        if node.skin is not None:  # A skinned mesh follows its joints and ignores its own node.
            rows = [self._add_node("", row, IDENTITY)]
        elif node.extensions.instancing:
            instances = compose(self._rest[row], self._instances(node.extensions.instancing))
            rows = [self._add_node("", row, matrix) for matrix in instances]
        self._triangles += len(rows) * sum(len(self._geometries[index].triangles) for index in geometries)
        _require_at_most(self._triangles, MAX_TRIANGLES, "triangles")
        _require_at_most(len(self._parts) + len(rows) * len(geometries), MAX_PARTS, "parts")
        self._parts.extend((holder, geometry) for holder in rows for geometry in geometries)

    def _mesh(self, node: Node, index: int) -> range:
        mesh = pick(self._document.meshes, index, "mesh")
        weights = node.weights or mesh.weights
        if (key := (index, weights, node.skin)) not in self._meshes:
            joints = None if node.skin is None else self._joints(node.skin)
            first = len(self._geometries)
            for primitive in mesh.primitives:
                if not has_triangles(primitive):
                    self._warnings["its points and lines are not drawn"] = None
                    continue
                reader = PrimitiveReader(self._container, self._accessors, primitive)
                if geometry := reader.geometry(self._materials, weights, joints):
                    self._geometries.append(geometry)
                if (
                    primitive.material is not None
                    and self._document.materials[primitive.material].alpha_mode == "BLEND"
                ):
                    self._warnings["its translucent surfaces are drawn either solid or not at all"] = None
            self._meshes[key] = range(first, len(self._geometries))
        return self._meshes[key]

    def _joints(self, index: int) -> Array:
        skin = pick(self._document.skins, index, "skin")
        pick(self._document.nodes, max(skin.joints), "node")
        joints: Array = self._matrices[list(skin.joints)]
        if skin.inverse_bind_matrices is None:
            return joints
        columns = self._accessors.floats(skin.inverse_bind_matrices, "MAT4")
        if len(columns) < len(joints):
            raise Damaged(f"skin {index} has fewer inverse bind matrices than joints")
        return compose(joints, _from_columns(columns[: len(joints)]))

    def _instances(self, instancing: Instancing) -> Array:
        counts = {pick(self._document.accessors, index, "accessor").count for index in instancing.attributes.values()}
        if len(counts) > 1:
            raise Damaged("a node's instance attributes differ in length")
        count = counts.pop()
        _require_at_most(len(self._names) + count, MAX_NODES, "nodes and instances")

        def column(name: str, *default: float) -> Array:
            if name in instancing.attributes:
                return self._accessors.floats(instancing.attributes[name], f"VEC{len(default)}")
            return np.tile(default, (count, 1))

        return from_quaternions(
            column("TRANSLATION", 0, 0, 0), column("ROTATION", 0, 0, 0, 1), column("SCALE", 1, 1, 1)
        )


def _require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Mistake(f"it has more than the limit of {limit:,} {what}", "Simplify it, or split it into several models")


def _from_columns(numbers: Array) -> Array:
    return numbers.reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]


def _find_parents(document: Document) -> list[int]:
    parents = [-1] * len(document.nodes)
    for index, node in enumerate(document.nodes):
        for child in node.children:
            if pick(parents, child, "node") >= 0:
                raise Damaged(f"node {child} has two parents, or is part of a cycle")
            parents[child] = index
    return parents


def _model_matrices(document: Document, parents: list[int]) -> Array:
    """Every node in the model's space; joints need not be in the scene."""
    nodes = document.nodes
    matrices = from_quaternions(
        np.reshape([node.translation for node in nodes], (-1, 3)),
        np.reshape([node.rotation for node in nodes], (-1, 4)),
        np.reshape([node.scale for node in nodes], (-1, 3)),
    )
    for index, node in enumerate(nodes):
        if node.matrix:
            matrices[index] = _from_columns(np.array(node.matrix))[0]
    # Each pass doubles the number of ancestors that a matrix includes, so only a cycle outlasts them all.
    above = np.array(parents, np.intp)
    for _ in range(len(nodes).bit_length()):
        rows = np.flatnonzero(above >= 0)
        matrices[rows] = compose(matrices[above[rows]], matrices[rows])
        above[rows] = above[above[rows]]
    if (above >= 0).any():
        raise Damaged(f"node {above.max()} is its own ancestor: the nodes form a cycle")
    return matrices
