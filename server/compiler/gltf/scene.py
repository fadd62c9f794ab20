"""A glTF file's default scene as an asset. Nodes keep their names and hierarchy."""

import numpy as np

from ....shared.content.capacity import MAX_LINK
from ....shared.content.model import Clip, Skin
from ....shared.records import Array
from ..folder import Folder
from ..meshes.affine import from_quaternions, to_model_space
from ..meshes.surface import Surface
from ..mistakes import Mistake, blame
from ..models.asset import Animation, Asset
from . import document as gltf
from .accessors import Accessors
from .animations import Rig, bake, stated_duration, together
from .container import Container
from .document import Damaged, Document, Instancing, Node, pick
from .lights import read_lights
from .marks import read_marks
from .materials import Materials
from .meshes import MAX_TRIANGLES, PrimitiveReader

MAX_NODES = 200_000
MAX_INSTANCES = 2_000_000  # With the nodes.
MAX_PARTS = 4_000_000
ENSEMBLE = "all clips"


def import_gltf(folder: Folder, name: str, keeps_uvs: bool = False) -> Asset:
    """Imports the model at `name`. A missing model raises Mistake; a fault inside it, UserError.

    Its pictures and clips may raise UserError later, when they are asked for. With `keeps_uvs`, a mesh has its
    first UVs even if its material has no map.
    """
    data = folder.read(name)
    with blame(folder.root / name):
        container = Container(folder, name, data)
    with container.blamed():
        return _Importer(container, keeps_uvs).run()


class _Importer:
    def __init__(self, container: Container, keeps_uvs: bool) -> None:
        self._container = container
        self._keeps_uvs = keeps_uvs
        self._document = container.document
        self._accessors = Accessors(container)
        self._materials = Materials(container)
        _require_at_most(len(self._document.nodes), MAX_NODES, "nodes")
        self._parent_of = _find_parents(self._document)
        self._matrices = _local_matrices(self._document)
        self._rows: dict[int, int] = {}  # From the file's number for a node to ours.
        self._names: list[str] = []
        self._parents: list[int] = []
        self._local: list[Array] = []
        self._surfaces: list[Surface] = []
        self._parts: list[tuple[int, int]] = []
        self._meshes: dict[tuple[int, bool], range] = {}
        self._weights: dict[int, Array] = {}
        self._holders: dict[int, list[int]] = {}
        self._triangles = 0

    def run(self) -> Asset:
        for root in self._roots():
            self._add_tree(root)
        in_scene = {row: self._document.nodes[index] for index, row in self._rows.items()}
        for row, node in in_scene.items():
            if node.mesh is not None:
                self._show(node, node.mesh, row)
        if not self._parts:
            raise Mistake("its scene has no triangles", "Export it with its meshes")
        skins, node_skins = self._skins(
            {r: n.skin for r, n in in_scene.items() if n.skin is not None and n.mesh is not None}
        )
        parents, local = np.array(self._parents, np.int32), np.array(self._local)
        rig = Rig(self._document.nodes, self._rows, parents, local, self._weights, self._holders)
        rest = to_model_space(rig.local, rig.parents).astype(np.float32)
        if not np.isfinite(rest).all():
            raise Damaged("a node's transform is not finite")
        lit = {row: node.extensions.light.light for row, node in in_scene.items() if node.extensions.light}
        lights, suns = read_lights(self._document, lit)
        ensemble = together(self._document.animations)
        joints = {joint for skin in skins for joint in skin.joints.tolist()}
        marks = read_marks(in_scene, self._parents, joints, self._document.cameras, self._container.warn)
        return Asset(
            self._names,
            rig.parents,
            rest,
            self._surfaces,
            np.array(self._parts, np.uint32),
            self._animations(rig),
            self._materials.pictures,
            lights,
            skins,
            node_skins,
            self._weights,
            suns=suns,
            warnings=tuple(self._container.warnings),
            ensemble=self._animation(rig, ensemble, ENSEMBLE) if ensemble else None,
            marks=marks,
        )

    def _roots(self) -> list[int]:
        if not self._document.scenes:
            return [node for node, parent in enumerate(self._parent_of) if parent < 0]
        roots = list(dict.fromkeys(pick(self._document.scenes, self._document.scene, "scene").nodes))
        for root in roots:
            if pick(self._parent_of, root, "node") >= 0:
                raise Damaged(f"node {root} is both a root of the scene and a child")
        return roots

    def _add_tree(self, root: int) -> None:
        pending = [(root, -1)]
        while pending:
            index, parent = pending.pop()
            node = self._document.nodes[index]
            self._rows[index] = row = self._add_node(node.name, parent, self._matrices[index])
            pending.extend((child, row) for child in reversed(node.children))

    def _add_node(self, name: str, parent: int, matrix: Array) -> int:
        self._names.append(name)
        self._parents.append(parent)
        self._local.append(matrix)
        return len(self._names) - 1

    def _show(self, node: Node, index: int, row: int) -> None:
        mesh = pick(self._document.meshes, index, "mesh")
        is_new = (key := (index, node.skin is not None)) not in self._meshes
        surfaces = self._mesh(mesh, key)
        rows = [row]
        if node.skin is None and node.extensions.instancing:
            rows = [self._add_node("", row, matrix) for matrix in self._instances(node.extensions.instancing)]
        self._triangles += is_new * sum(len(self._surfaces[each].indices) for each in surfaces)
        _require_at_most(self._triangles, MAX_TRIANGLES, "triangles")
        _require_at_most(len(self._parts) + len(rows) * len(surfaces), MAX_PARTS, "parts")
        self._parts.extend((holder, each) for holder in rows for each in surfaces)
        if counts := {len(primitive.targets) for primitive in mesh.primitives} - {0}:
            if len(counts) > 1:
                raise Damaged(f"the primitives of mesh {index} differ in their number of morph targets")
            weights = np.zeros(counts.pop(), np.float32)
            given = (node.weights or mesh.weights)[: len(weights)]
            weights[: len(given)] = given
            self._weights.update(dict.fromkeys(rows, weights))
            if rows:
                self._holders[row] = rows

    def _mesh(self, mesh: gltf.Mesh, key: tuple[int, bool]) -> range:
        if key not in self._meshes:
            first = len(self._surfaces)
            for primitive in mesh.primitives:
                if "POSITION" in primitive.attributes:
                    reader = PrimitiveReader(self._container, self._accessors, primitive)
                    if surface := reader.surface(self._materials, is_skinned=key[1], keeps_uvs=self._keeps_uvs):
                        self._surfaces.append(surface)
            self._meshes[key] = range(first, len(self._surfaces))
        return self._meshes[key]

    def _skins(self, skinned: dict[int, int]) -> tuple[tuple[Skin, ...], dict[int, int]]:
        """The skins that are used, and each skinned node's."""
        used = {index: place for place, index in enumerate(dict.fromkeys(skinned.values()))}
        sources = [pick(self._document.skins, index, "skin") for index in used]
        _require_at_most(sum(len(skin.joints) for skin in sources), MAX_LINK, "joints, over all its skins")
        skins = tuple(map(self._skin, sources))
        node_skins = {row: used[index] for row, index in skinned.items()}
        for row, index in self._parts:
            joints = self._surfaces[index].joints
            if joints is not None and joints.max() >= (count := len(skins[node_skins[row]].joints)):
                raise Damaged(f"a vertex uses joint {joints.max()}, but its skin has only {count}")
        return skins, node_skins

    def _skin(self, skin: gltf.Skin) -> Skin:
        for joint in skin.joints:
            if joint not in self._rows:  # Joints need not be in the scene.
                while (parent := pick(self._parent_of, joint, "node")) >= 0:
                    joint = parent
                self._add_tree(joint)
        binds = np.tile(np.eye(3, 4, dtype=np.float32), (len(skin.joints), 1, 1))
        if skin.inverse_bind_matrices is not None:
            binds = _from_columns(self._accessors.floats(skin.inverse_bind_matrices, "MAT4"))[: len(binds)]
            if len(binds) < len(skin.joints):
                raise Damaged("a skin has fewer inverse bind matrices than joints")
        return Skin(np.array([self._rows[joint] for joint in skin.joints], np.uint32), binds)

    def _animation(self, rig: Rig, source: gltf.Animation, name: str) -> Animation:
        def baked() -> Clip:
            with self._container.blamed():
                return bake(self._accessors, rig, source, name)

        return Animation(name, stated_duration(self._accessors, source), baked)

    def _animations(self, rig: Rig) -> tuple[Animation, ...]:
        animations: dict[str, Animation] = {}
        for number, source in enumerate(self._document.animations, 1):
            name = source.name or f"clip {number}"
            while name in animations:
                name += f" {number}"
            animations[name] = self._animation(rig, source, name)
        return tuple(animations.values())

    def _instances(self, instancing: Instancing) -> Array:
        counts = {pick(self._document.accessors, index, "accessor").count for index in instancing.attributes.values()}
        if len(counts) > 1:
            raise Damaged("a node's instance attributes differ in length")
        count = counts.pop()
        _require_at_most(len(self._names) + count, MAX_INSTANCES, "nodes and instances")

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
    # Each pass doubles how far up a node looks, so only a cycle outlasts them all.
    above = np.array([*parents, -1], np.intp)
    for _ in range(len(parents).bit_length()):
        above = above[above]
    if (above >= 0).any():
        raise Damaged(f"node {above.max()} is its own ancestor: the nodes form a cycle")
    return parents


def _local_matrices(document: Document) -> Array:
    nodes = document.nodes
    matrices = from_quaternions(
        np.reshape([node.translation for node in nodes], (-1, 3)),
        np.reshape([node.rotation for node in nodes], (-1, 4)),
        np.reshape([node.scale for node in nodes], (-1, 3)),
    )
    for index, node in enumerate(nodes):
        if node.matrix:
            matrices[index] = _from_columns(np.array(node.matrix))[0]
    return matrices
