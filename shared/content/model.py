"""Drawable content. A matrix is affine and has three rows of four: `position' = matrix @ (x, y, z, 1)`."""

from typing import Annotated, Self, TypeAlias

import numpy as np
from msgspec import Meta, field

from ..records import Array, FormatError, Record, Vec3, require_array, require_indices
from ..settings import Color
from .material import Material
from .mesh import Mesh
from .texture import ByteCount, TextureRef
from .units import UnitRef

MAX_DETAILS = 4
NO_CLIP = -1

Duration: TypeAlias = Annotated[float, Meta(gt=0, le=3600)]
ClipIndex: TypeAlias = Annotated[int, Meta(ge=NO_CLIP)]  # Into a model's clips.
ConeAngle: TypeAlias = Annotated[float, Meta(ge=0, le=90)]


class Geometry(Record):
    mesh: Mesh  # At its coarsest.
    material: Material


class Skin(Record):
    """A vertex goes to the weighted sum of `joint's node @ inverse_bind @ vertex`. Its own node plays no part."""

    joints: Array  # u4[joints]: nodes
    inverse_binds: Array  # f4[joints, 3, 4]

    def __post_init__(self) -> None:
        require_array("a skin's joints", self.joints, "u4", None)
        require_array("inverse binds", self.inverse_binds, "f4", len(self.joints), 3, 4)
        if not len(self.joints):
            raise FormatError("a skin needs a joint")


class Light(Record, frozen=True):
    """At a node's origin; a spot shines along the node's -z. It casts no shadow, and scales with its instance."""

    node: Annotated[int, Meta(ge=0)]
    color: Color
    intensity: Annotated[float, Meta(ge=0, le=1e9)]  # At one unit away it is as bright as this `sun_intensity`.
    range: Annotated[float, Meta(gt=0, le=1e6)]  # In the model's units. It has faded to nothing there.
    cone: tuple[ConeAngle, ConeAngle] | None = None  # Degrees off the axis: where a spot starts to fade, and ends.


class Clip(Record):
    """An animation, sampled evenly. The first frame is at time 0 and the last at `duration`."""

    name: str
    duration: Duration
    frames: Array  # f4[frames, nodes, 3, 4]: each node in the model's space
    holds: Array | None = None  # u1[frames, nodes]: 1 where a node and its weights wait, then jump to the next frame
    weights: dict[int, Array] = field(default_factory=dict)  # By node, f4[frames, targets]; else the model's.


class Model(Record):
    """Named nodes, and the parts that put a geometry on a node. A geometry that no part shows costs no GPU memory."""

    names: list[str]
    parents: Array  # i4[nodes]: -1 for a root; a parent comes before its children
    rest: Array  # f4[nodes, 3, 4]: each node in the model's space, with no clip playing
    geometries: list[Geometry]
    parts: Array  # u4[parts, 2]: node, geometry
    clips: tuple[Clip, ...] = ()
    skins: tuple[Skin, ...] = ()
    node_skins: dict[int, int] = field(default_factory=dict)  # By node: the skin of its meshes that have joints.
    weights: dict[int, Array] = field(default_factory=dict)  # By node, f4[targets]: of its morphs, at rest.
    lights: tuple[Light, ...] = ()

    def __post_init__(self) -> None:
        nodes = len(self.names)
        require_array("parents", self.parents, "i4", nodes)
        require_array("rest", self.rest, "f4", nodes, 3, 4)
        require_array("parts", self.parts, "u4", None, 2)
        require_indices("a part's node", self.parts[:, 0], nodes)
        require_indices("a part's geometry", self.parts[:, 1], len(self.geometries))
        if not all(-1 <= parent < node for node, parent in enumerate(self.parents.tolist())):
            raise FormatError("a node's parent must come before it")
        if not all(0 <= node < nodes for node in (*self.node_skins, *self.weights, *(at.node for at in self.lights))):
            raise FormatError("a skin, a morph or a light is on a node that the model lacks")
        self._require_deformers()
        for clip in self.clips:
            self._require_clip(clip)

    @classmethod
    def of(cls, mesh: Mesh, material: Material) -> Self:
        """One mesh on one node."""
        rest = np.eye(3, 4, dtype="f4")[None]
        return cls([""], np.array([-1], "i4"), rest, [Geometry(mesh, material)], np.zeros((1, 2), "u4"))

    @property
    def gpu_bytes(self) -> int:
        """Of its meshes and clips, without textures."""
        meshes = sum(self.geometries[index].mesh.gpu_bytes for index in set(self.parts[:, 1].tolist()))
        return meshes + self.rest.nbytes + sum(clip.frames.nbytes for clip in self.clips)

    def _require_deformers(self) -> None:
        if not all(0 <= skin < len(self.skins) for skin in self.node_skins.values()):
            raise FormatError("a node has a skin that the model lacks")
        for skin in self.skins:
            require_indices("a joint", skin.joints, len(self.names))
        for weights in self.weights.values():
            require_array("morph weights", weights, "f4", None)
        for node, index in self.parts.tolist():
            mesh = self.geometries[index].mesh
            if mesh.joints is not None and node in self.node_skins:
                require_indices("a vertex's joint", mesh.joints, len(self.skins[self.node_skins[node]].joints))
            if mesh.morphs and len(self.weights.get(node, ())) != len(mesh.morphs.positions):
                raise FormatError("a node needs a weight for each morph target of its mesh")

    def _require_clip(self, clip: Clip) -> None:
        require_array("a clip's frames", clip.frames, "f4", None, len(self.names), 3, 4)
        if len(clip.frames) < 2:
            raise FormatError("a clip needs two frames")
        if clip.holds is not None:
            require_array("a clip's holds", clip.holds, "u1", *clip.frames.shape[:2])
        for node, weights in clip.weights.items():
            if node not in self.weights:
                raise FormatError("a clip morphs a node that has no morph weights")
            require_array("a clip's weights", weights, "f4", len(clip.frames), len(self.weights[node]))


class Detail(Record):
    """Finer meshes for a model's geometries, in their order. Variants that keep that order share it.

    None, or a list that ends early, leaves a geometry as fine as it was. A finer mesh has a smaller `error` and the
    same kind of indices and joints as the coarser one. A mesh that has morphs has only the model's own level.
    """

    level: Annotated[int, Meta(ge=1, le=MAX_DETAILS)]  # The model's own meshes are level 0.
    meshes: list[Mesh | None]

    def __post_init__(self) -> None:
        if any(mesh.morphs for mesh in self.meshes if mesh):
            raise FormatError("a detail level cannot have morphs")

    @property
    def gpu_bytes(self) -> int:
        return sum(mesh.gpu_bytes for mesh in self.meshes if mesh)


class DetailRef(Record, frozen=True):
    unit: UnitRef
    mends: Annotated[float, Meta(ge=0)]  # The model's largest error until this level comes, in the model's units.
    gpu_bytes: ByteCount  # `Detail.gpu_bytes`: coarser levels stay, and this adds to them.


class ClipRef(Record, frozen=True):
    name: str
    duration: Duration


class ModelRef(Record, frozen=True):
    """All that can be known of a model without downloading it. It is drawn once `unit` and the previews are there."""

    unit: UnitRef
    bounds: tuple[Vec3, Vec3]  # Lowest and highest, at rest.
    gpu_bytes: ByteCount  # `Model.gpu_bytes`.
    textures: tuple[TextureRef, ...] = ()  # Every one that its geometries' materials name.
    details: Annotated[tuple[DetailRef, ...], Meta(max_length=MAX_DETAILS)] = ()  # Levels 1, 2...; the last is full.
    clips: tuple[ClipRef, ...] = ()  # In the model's order.
