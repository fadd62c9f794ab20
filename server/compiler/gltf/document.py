"""The parts of glTF's JSON that the compiler reads, with the specification's names and defaults."""

import math
from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, field

from ....shared.content.material import Wrap
from ..mistakes import Mistake

T = TypeVar("T")
Index: TypeAlias = Annotated[int, Meta(ge=0, lt=2**53)]
Count: TypeAlias = Annotated[int, Meta(ge=1, lt=2**53)]
Number: TypeAlias = Annotated[float, Meta(ge=-3e38, le=3e38)]
Stride: TypeAlias = Annotated[int, Meta(ge=0, le=256)]

# The specification lets 5126 be written as 5126.0, which a `Literal` would refuse. So numbered choices are looked up.
DTYPES = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
INDEX_TYPES = (5121, 5123, 5125)
WRAPS = {33071: Wrap.CLAMP, 33648: Wrap.MIRROR, 10497: Wrap.REPEAT}


class Damaged(Mistake):
    """The file breaks the specification."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Export the model again as glTF 2.0; the Khronos glTF Validator lists its faults")


def pick(items: Sequence[T], index: int, kind: str) -> T:
    if index >= len(items):
        raise Damaged(f"it refers to {kind} {index}, but has only {len(items)}")
    return items[index]


def _require_choice(name: str, value: int, choices: Collection[int]) -> None:
    if value not in choices:
        raise ValueError(f"{name} cannot be {value}")


class Property(msgspec.Struct, rename="camel", frozen=True):
    pass


class Buffer(Property, frozen=True):
    byte_length: Index
    uri: str | None = None


class Span(Property, frozen=True, kw_only=True):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Stride = 0


class Meshopt(Span, frozen=True, kw_only=True):
    count: Count
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Property, frozen=True):
    meshopt: Meshopt | None = field(default=None, name="EXT_meshopt_compression")
    ratified_meshopt: Meshopt | None = field(default=None, name="KHR_meshopt_compression")


class BufferView(Span, frozen=True, kw_only=True):
    extensions: ViewExtensions = ViewExtensions()


class SparseValues(Property, frozen=True, kw_only=True):
    buffer_view: Index
    byte_offset: Index = 0


class SparseIndices(SparseValues, frozen=True, kw_only=True):
    component_type: int

    def __post_init__(self) -> None:
        _require_choice("componentType", self.component_type, INDEX_TYPES)


class Sparse(Property, frozen=True):
    count: Count
    indices: SparseIndices
    values: SparseValues


class Accessor(Property, frozen=True):
    component_type: int
    count: Index
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None
    max: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        _require_choice("componentType", self.component_type, DTYPES)


class Image(Property, frozen=True):
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Property, frozen=True):
    mag_filter: int = 9729
    wrap_s: int = 10497
    wrap_t: int = 10497

    def __post_init__(self) -> None:
        _require_choice("wrapS", self.wrap_s, WRAPS)
        _require_choice("wrapT", self.wrap_t, WRAPS)


class ImageSource(Property, frozen=True):
    source: Index | None = None


class TextureExtensions(Property, frozen=True):
    webp: ImageSource = field(default=ImageSource(), name="EXT_texture_webp")
    basisu: ImageSource = field(default=ImageSource(), name="KHR_texture_basisu")


class Texture(ImageSource, frozen=True):
    sampler: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class TextureTransform(Property, frozen=True):
    offset: tuple[Number, Number] = (0.0, 0.0)
    rotation: Number = 0.0
    scale: tuple[Number, Number] = (1.0, 1.0)
    tex_coord: Index | None = None


class TextureInfoExtensions(Property, frozen=True):
    transform: TextureTransform = field(default=TextureTransform(), name="KHR_texture_transform")


class TextureInfo(Property, frozen=True):
    index: Index
    tex_coord: Index = 0
    extensions: TextureInfoExtensions = TextureInfoExtensions()
    scale: Number = 1.0  # Of a normal map.
    strength: Number = 1.0  # Of an occlusion map.


class Pbr(Property, frozen=True):
    base_color_factor: tuple[Number, Number, Number, Number] = (1.0, 1.0, 1.0, 1.0)
    base_color_texture: TextureInfo | None = None
    metallic_factor: Number = 1.0
    roughness_factor: Number = 1.0
    metallic_roughness_texture: TextureInfo | None = None


class SpecularGlossiness(Property, frozen=True):
    diffuse_factor: tuple[Number, Number, Number, Number] = (1.0, 1.0, 1.0, 1.0)
    diffuse_texture: TextureInfo | None = None
    glossiness_factor: Number = 1.0
    specular_glossiness_texture: TextureInfo | None = None


class EmissiveStrength(Property, frozen=True):
    emissive_strength: Number = 1.0


class Transmission(Property, frozen=True):
    transmission_factor: Number = 0.0
    transmission_texture: TextureInfo | None = None


class MaterialExtensions(Property, frozen=True):
    unlit: Property | None = field(default=None, name="KHR_materials_unlit")
    emissive_strength: EmissiveStrength = field(default=EmissiveStrength(), name="KHR_materials_emissive_strength")
    transmission: Transmission = field(default=Transmission(), name="KHR_materials_transmission")
    specular_glossiness: SpecularGlossiness | None = field(default=None, name="KHR_materials_pbrSpecularGlossiness")


class Material(Property, frozen=True):
    name: str = ""
    pbr_metallic_roughness: Pbr | None = None
    normal_texture: TextureInfo | None = None
    occlusion_texture: TextureInfo | None = None
    emissive_factor: tuple[Number, Number, Number] = (0.0, 0.0, 0.0)
    emissive_texture: TextureInfo | None = None
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: Number = 0.5
    double_sided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()


class Draco(Property, frozen=True):
    buffer_view: Index
    attributes: dict[str, Index]


class PrimitiveExtensions(Property, frozen=True):
    draco: Draco | None = field(default=None, name="KHR_draco_mesh_compression")


class Primitive(Property, frozen=True):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Annotated[int, Meta(ge=0, le=6)] = 4
    targets: tuple[dict[str, Index], ...] = ()
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class Mesh(Property, frozen=True):
    primitives: tuple[Primitive, ...]
    weights: tuple[Number, ...] = ()


class Skin(Property, frozen=True):
    joints: Annotated[tuple[Index, ...], Meta(min_length=1)]
    inverse_bind_matrices: Index | None = None


class Instancing(Property, frozen=True):
    attributes: Annotated[dict[str, Index], Meta(min_length=1)]


class Spot(Property, frozen=True):
    inner_cone_angle: Number = 0.0
    outer_cone_angle: Number = math.pi / 4


class Light(Property, frozen=True):
    type: Literal["directional", "point", "spot"]
    color: tuple[Number, Number, Number] = (1.0, 1.0, 1.0)
    intensity: Number = 1.0
    range: Number = 0.0  # Without end.
    spot: Spot = Spot()


class Lights(Property, frozen=True):
    lights: tuple[Light, ...] = ()


class NodeLight(Property, frozen=True):
    light: Index


class Perspective(Property, frozen=True):
    yfov: Number


class Camera(Property, frozen=True):
    perspective: Perspective | None = None


class NodeExtensions(Property, frozen=True):
    instancing: Instancing | None = field(default=None, name="EXT_mesh_gpu_instancing")
    light: NodeLight | None = field(default=None, name="KHR_lights_punctual")


class Node(Property, frozen=True):
    name: str = ""
    children: tuple[Index, ...] = ()
    mesh: Index | None = None
    skin: Index | None = None
    camera: Index | None = None
    weights: tuple[Number, ...] = ()
    matrix: Annotated[tuple[Number, ...], Meta(min_length=16, max_length=16)] | None = None
    translation: tuple[Number, Number, Number] = (0.0, 0.0, 0.0)
    rotation: tuple[Number, Number, Number, Number] = (0.0, 0.0, 0.0, 1.0)
    scale: tuple[Number, Number, Number] = (1.0, 1.0, 1.0)
    extensions: NodeExtensions = NodeExtensions()
    extras: msgspec.Raw = field(default_factory=msgspec.Raw)

    def custom_properties(self) -> dict[str, Any]:
        """Other programs keep anything in `extras`, so nothing there is a reason to refuse a model."""
        try:
            return msgspec.json.decode(self.extras, type=dict[str, Any]) if len(self.extras) else {}
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return {}


class Scene(Property, frozen=True):
    nodes: tuple[Index, ...] = ()


class AnimationTarget(Property, frozen=True):
    path: str
    node: Index = -1  # An extension may name something else.


class Channel(Property, frozen=True):
    sampler: Index
    target: AnimationTarget


class AnimationSampler(Property, frozen=True):
    input: Index
    output: Index
    interpolation: Literal["LINEAR", "STEP", "CUBICSPLINE"] = "LINEAR"


class Animation(Property, frozen=True):
    name: str = ""
    channels: tuple[Channel, ...] = ()
    samplers: tuple[AnimationSampler, ...] = ()


class DocumentExtensions(Property, frozen=True):
    lights: Lights = field(default=Lights(), name="KHR_lights_punctual")


class Version(Property, frozen=True):
    version: str
    min_version: str = "2.0"
    generator: str = ""


class Header(Property, frozen=True):
    """What says whether the rest can be understood."""

    asset: Version
    extensions_required: tuple[str, ...] = ()


class Document(Property, frozen=True):
    asset: Version
    extensions_used: tuple[str, ...] = ()
    extensions: DocumentExtensions = DocumentExtensions()
    animations: tuple[Animation, ...] = ()
    scene: Index = 0
    scenes: tuple[Scene, ...] = ()
    nodes: tuple[Node, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    skins: tuple[Skin, ...] = ()
    cameras: tuple[Camera, ...] = ()
    materials: tuple[Material, ...] = ()
    textures: tuple[Texture, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    images: tuple[Image, ...] = ()
    accessors: tuple[Accessor, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
    buffers: tuple[Buffer, ...] = ()
