"""Compiles one model. Its `ModelSpec` has all that the world wants of it, and is the key of its cache entry."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from msgspec import Struct, field, structs

from ....shared.content.capacity import Footprint
from ....shared.content.model import ClipRef, ModelRef
from ....shared.content.things import UP, Stances
from ....shared.content.units import UnitRef
from ....shared.records import Array, Record, Vec3
from ..context import BuildContext
from ..description.tables import MIN_SCALE, Material
from ..description.world import Avatar, Collider, Placement, Preset, StanceClips, Variant
from ..meshes.affine import IDENTITY, compose, invert, placement, stretch, to_vec3, unit
from ..meshes.collision import TOLERANCE, make_collision
from ..meshes.geometry import bounds_of, join_meshes
from ..mistakes import Mistake, suggest
from ..textures.pictures import Picture
from .asset import Asset, Mark, Marks, bounds_at_rest, flatten
from .branches import cut, find_branches, hinge_of, inherited, without
from .chunks import ChunkSource, count_triangles, cut_up, is_worth_cutting, require_light, scale_of, split_still
from .colliders import box_mesh, solid_mesh
from .encoding import add_model
from .materials import with_material
from .stances import choose_stances, guess_clip
from .variants import (
    attach,
    in_place,
    is_named,
    matching,
    move_parts,
    painted,
    select_parts,
    standing,
    transformed,
    with_lamps,
)

EMPTY_CUBE = np.array([[-1.0] * 3, [1.0] * 3])  # As Blender draws an empty.


class ModelSpec(Struct):
    model: str
    variant: Variant
    preset: Preset = field(default_factory=Preset)
    part_colliders: dict[str, Collider] = field(default_factory=dict)
    scale: float = 1.0  # The most that an object enlarges it, which decides how fine it must be.
    colliders: list[Collider] = field(default_factory=list)
    clips: list[str] = field(default_factory=list)
    plays_any_clip: bool = False  # Its idle one, or else its ensemble, or else its first.
    height: float = 0.0  # That an avatar or a character is scaled to.
    stances: StanceClips | None = None  # The clips that an avatar or a character moves with.
    material: Material | None = None
    size: Vec3 = (1.0, 1.0, 1.0)  # Of a shape that has a texture.
    parts: list[str] = field(default_factory=list)  # Patterns, for the nodes that swing.
    marked_parts: list[str] | None = None  # As `parts`, within marked things. With None, those are not cut out.
    cell_size: float = 0.0  # If it is huge, it is cut into chunks of this size.
    is_cut_sooner: bool = False  # Its place asks for streaming, so being wide is enough to be cut.
    is_whole: bool = False  # An object needs it whole, so it is never cut.


class RenderCost(Record):
    """What each instance asks of the renderer."""

    draws: int
    triangles: int
    joints: int  # If it plays a clip.
    lights: int
    footprint: Footprint


class Solid(Record, frozen=True):
    """A collision mesh, for the objects that have this `collider`."""

    collider: Collider
    unit: UnitRef
    triangles: int
    corners: tuple[Vec3, ...]  # Of a box around it, if it may reach beyond what is drawn.


class Body(Record):
    """What one instance is drawn with and collides by."""

    bounds: tuple[Vec3, Vec3]  # With its parts.
    ref: ModelRef | None = None
    load: RenderCost | None = None
    solids: tuple[Solid, ...] = ()
    parts: "tuple[Branch, ...]" = ()

    def solid_for(self, collider: Collider) -> Solid | None:
        return next((solid for solid in self.solids if solid.collider == collider), None)


class Chunk(Record):
    """One chunk of a huge model, with where its copies are. `grain` and `is_sheet` are as in `Prototype`."""

    collider: Collider  # Of the objects that it is for.
    body: Body
    transforms: Array  # f8[copies, 3, 4]
    grain: float
    is_sheet: bool


class Branch(Record):
    """A part that swings, whose body is in its owner's space; or a marked thing, whose body is in its node's."""

    name: str
    frame: Array  # f4[3, 4]: its node, in its owner's space
    body: Body
    axis: Vec3 = UP
    mark: Mark | None = None


class Camera(Record):
    name: str
    frame: Array  # f4[3, 4]: it looks along -z
    fov: float


class CompiledModel(Record):
    body: Body
    marked: tuple[Branch, ...]
    cameras: tuple[Camera, ...]
    clips: tuple[ClipRef, ...]  # All that its file has.
    names: tuple[str, ...]  # Of its file's nodes.
    spawns: Array  # f4[spawns, 3, 4]: the nodes that its file marks
    stances: Stances
    sun: tuple[Vec3, Vec3] | None
    chunks: tuple[Chunk, ...] = ()  # With these, its body has only what moves or shines.
    warnings: list[tuple[str, str]] = field(default_factory=list)  # Each with the name of its file.
    files: dict[str, str] = field(default_factory=dict)  # The digest of each that it was made from.

    @property
    def ref(self) -> ModelRef:
        assert self.body.ref is not None
        return self.body.ref

    @property
    def load(self) -> RenderCost:
        assert self.body.load is not None
        return self.body.load


def compile_model(
    context: BuildContext, spec: ModelSpec, asset_named: Callable[[str], Asset], texture: Picture | None
) -> CompiledModel:
    original, variant = asset_named(spec.model), spec.variant
    asset, stances = _with_wanted_clips(original, spec)
    asset = _with_changes(asset, spec, texture)
    body = asset  # Without its attachments.
    for each in variant.attach:
        other = select_parts(asset_named(each.model), each.hide, each.only)
        asset = attach(asset, body, each.to, other, placement(each.position, each.rotation, each.scale))
    if isinstance(variant, Avatar):  # What it holds does not count towards its height.
        asset = in_place(transformed(asset, standing(body, spec.height, variant.yaw)))
        # The traveller's materials say for themselves which take a player's colour.
        asset = painted(asset, variant.color, variant.tint or () if variant.model else variant.tint)
    elif spec.height:
        asset = in_place(transformed(asset, standing(body, spec.height, 0.0)))
    asset = with_lamps(asset, variant.lights)

    by_node = _node_colliders(body, spec)
    spawns = asset.rest[np.setdiff1d(asset.marks.spawns, asset.hidden).astype(np.intp)]
    shown = [node for node in asset.marks.cameras if node not in asset.hidden]
    cameras = tuple(Camera(asset.names[node], asset.rest[node], asset.marks.cameras[node]) for node in shown)
    branches = find_branches(asset, () if spec.marked_parts is None else asset.marks.things, may_nest=True)
    marked = tuple(_marked(context, asset, nodes, by_node, spec) for nodes in branches.values())
    whole, chunks = _cut_if_huge(context, without(asset, branches.values()), by_node, spec)
    clips = tuple(ClipRef(animation.name, animation.duration) for animation in original.animations)
    names = tuple(filter(None, dict.fromkeys(original.names)))
    return CompiledModel(whole, marked, cameras, clips, names, spawns, stances, _sun_of(asset), chunks)


def _sun_of(asset: Asset) -> tuple[Vec3, Vec3] | None:
    """The direction and colour of its strongest directional light that is not hidden."""
    node = next((node for node in asset.suns if node not in asset.hidden), None)
    return None if node is None else (to_vec3(unit(-asset.rest[node, :, 2].astype(float))), asset.suns[node])


def _with_changes(asset: Asset, spec: ModelSpec, texture: Picture | None) -> Asset:
    """Applies the preset's transform, hides and moves parts, and sets the material."""
    preset, variant = spec.preset, spec.variant
    if preset.offset or preset.rotation or preset.scale:
        asset = transformed(asset, placement(preset.offset or 0.0, preset.rotation or (0, 0, 0), preset.scale or 1.0))
    asset = select_parts(asset, variant.hide or _found_in(asset, preset.hide or ()), variant.only)
    swings = [(pattern, Placement(rotation=(0, degrees, 0))) for pattern, degrees in variant.swing.items()]
    for pattern, change in (*swings, *variant.move.items()):
        asset = move_parts(asset, pattern, placement(change.position, change.rotation, change.scale))
    return with_material(asset, spec.material, texture, np.array(spec.size)) if spec.material else asset


def _cut_if_huge(
    context: BuildContext, asset: Asset, by_node: dict[int, Collider], spec: ModelSpec
) -> tuple[Body, tuple[Chunk, ...]]:
    scale, cell_size = spec.scale, spec.cell_size
    if spec.is_whole or not cell_size or not is_worth_cutting(asset, scale, cell_size, spec.is_cut_sooner):
        require_light(asset)
        return _body(context, asset, by_node, spec), ()
    parts, others = split_still(asset)
    jobs = []
    for collider in spec.colliders:
        own = asset.marks.colliders | by_node if collider == Collider.MESH else by_node
        jobs += [(collider, each) for each in cut_up(asset, parts, own, collider, scale, cell_size)]

    def make(job: tuple[Collider, ChunkSource]) -> Chunk:
        collider, source = job
        inputs = collider, source.drawn.surfaces, source.solid, (enlarged := scale_of(source, scale))
        with context.progress.step("Tiles", len(jobs)):
            body = context.remember(Body, inputs, lambda: _chunk_body(context, source, collider, enlarged))
        return Chunk(collider, body, source.transforms, source.grain, source.is_sheet)

    chunks = tuple(each for each in context.map(make, jobs) if each.body.ref or each.body.solids)
    if others is None:
        return Body(_box(np.zeros((2, 3)))), chunks
    require_light(others)
    is_animated = len(others.parts) > 0  # Or else its nodes have other numbers, and nothing to collide by.
    return _body(context, others, by_node if is_animated else {}, spec), chunks


def _chunk_body(context: BuildContext, source: ChunkSource, collider: Collider, scale: float) -> Body:
    mesh = make_collision(*join_meshes(source.solid), TOLERANCE / scale) if source.solid else None
    corners = _box(bounds_of(mesh.vertices) if mesh else np.zeros((2, 3)))
    solids = (Solid(collider, context.add(mesh), len(mesh.triangles), corners),) if mesh else ()
    if not len((drawn := source.drawn).parts):
        return Body(corners, solids=solids)
    ref, footprint = add_model(context, drawn, (), scale)
    return Body(ref.bounds, ref, RenderCost(len(drawn.parts), count_triangles(drawn), 1, 0, footprint), solids)


def _body(
    context: BuildContext, asset: Asset, by_node: dict[int, Collider], spec: ModelSpec, keeps_names: bool = True
) -> Body:
    """Compiles an asset, and apart from it each part that swings. Without names, equal parts share their units."""
    tops = np.flatnonzero(matching(asset, _found_in(asset, spec.parts))).tolist()
    parts, swinging, copies = [], [], Counter[str]()
    for top, nodes in find_branches(asset, set(tops), may_nest=False).items():
        if len((branch := cut(asset, nodes)).shown_parts):
            body = _body(context, branch, inherited(asset, nodes, by_node), structs.replace(spec, parts=[]), False)
            name, frame = asset.names[top], asset.rest[top]
            name += f".{copies[name]:03}" if copies[name] else ""
            copies[asset.names[top]] += 1
            parts.append(Branch(name, frame, body, hinge_of(np.array(body.bounds), frame[:, 3])))
            swinging.append(nodes)
    bounds = bounds_at_rest(asset) if parts else None
    asset = without(asset if keeps_names else replace(asset, names=[""] * len(asset.names)), swinging)
    baked = tuple(animation.bake() for animation in asset.animations)
    ref, footprint = add_model(context, asset, baked, spec.scale)
    solids = [_solid(context, asset, ref, collider, by_node, spec.scale) for collider in spec.colliders]
    load = RenderCost(len(asset.shown_parts), count_triangles(asset), len(asset.names), len(asset.lights), footprint)
    return Body(ref.bounds if bounds is None else _box(bounds), ref, load, tuple(filter(None, solids)), tuple(parts))


def _marked(context: BuildContext, asset: Asset, nodes: Array, by_node: dict[int, Collider], spec: ModelSpec) -> Branch:
    mark, frame, branch = asset.marks.things[int(nodes[0])], asset.rest[nodes[0]], cut(asset, nodes)
    rest = compose(invert(frame), branch.rest).astype(np.float32)
    rest[0] = IDENTITY
    branch = replace(branch, rest=rest)
    if mark.trigger:
        bounds = bounds_at_rest(replace(branch, marks=Marks())) if len(branch.parts) else EMPTY_CUBE
        return Branch(mark.name, frame, Body(_box(bounds)), mark=mark)
    if not len(branch.parts) and not branch.lights:
        return Branch(mark.name, frame, Body(_box(np.zeros((2, 3)))), mark=mark)
    scale = spec.scale * max(float(stretch(frame)), MIN_SCALE)
    colliders = [] if "pickup" in mark.keys else spec.colliders
    own = structs.replace(spec, scale=scale, colliders=colliders, parts=spec.marked_parts)
    return Branch(mark.name, frame, _body(context, branch, inherited(asset, nodes, by_node), own, False), mark=mark)


def _box(bounds: Array) -> tuple[Vec3, Vec3]:
    return to_vec3(bounds[0]), to_vec3(bounds[1])


def require_clip(name: str, names: list[str]) -> None:
    if name not in names:
        raise Mistake(f"the model has no clip named {name!r}", suggest(name, names))


def _with_wanted_clips(asset: Asset, spec: ModelSpec) -> tuple[Asset, Stances]:
    names = [animation.name for animation in asset.animations]
    wanted, by_stance = spec.clips, {}
    if spec.stances:
        chosen = {stance: name for stance, name in structs.asdict(spec.stances).items() if name is not None}
        by_stance = choose_stances(names, chosen)
        wanted = [*wanted, *by_stance.values()]
        for name in by_stance.values():
            require_clip(name, names)
    elif spec.plays_any_clip and names:
        idle = guess_clip("idle", names)
        if asset.ensemble and not idle:
            return replace(asset, animations=(asset.ensemble,)), Stances()
        wanted = [idle or names[0]]
    kept = [name for name in names if name in wanted]
    asset = replace(asset, animations=tuple(asset.animations[names.index(name)] for name in kept))
    return asset, Stances(**{stance: kept.index(name) for stance, name in by_stance.items()})


def _found_in(asset: Asset, patterns: Iterable[str]) -> list[str]:
    """A preset is for many models, and each has only some of the parts that it names."""
    return [pattern for pattern in patterns if any(is_named(name, pattern) for name in asset.names)]


def _node_colliders(asset: Asset, spec: ModelSpec) -> dict[int, Collider]:
    shared = spec.preset.colliders or {}
    rules = [*((pattern, shared[pattern]) for pattern in _found_in(asset, shared)), *spec.part_colliders.items()]
    return {node: kind for pattern, kind in rules for node in np.flatnonzero(matching(asset, [pattern])).tolist()}


def _solid(
    context: BuildContext, asset: Asset, ref: ModelRef, collider: Collider, by_node: dict[int, Collider], scale: float
) -> Solid | None:
    """Made from the unquantized triangles, and true to within the tolerance when it is enlarged by up to `scale`."""
    if collider == Collider.MESH:
        by_node = asset.marks.colliders | by_node
    if by_node:
        vertices, triangles = solid_mesh(asset, by_node, collider)
    elif collider == Collider.NONE or not len(asset.shown_parts):
        return None
    else:
        vertices, triangles = box_mesh(np.array(ref.bounds)) if collider == Collider.BOX else flatten(asset)
    mesh = make_collision(vertices, triangles, TOLERANCE / scale) if len(triangles) else None
    if mesh is None:
        return None
    corners = tuple(map(to_vec3, bounds_of(mesh.vertices))) if by_node else ()
    return Solid(collider, context.add(mesh), len(mesh.triangles), corners)
