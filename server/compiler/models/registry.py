"""Collects what objects ask of their models, so that those that ask the same share one compiled model."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np
from msgspec import structs

from ....shared.records import FormatError, Record
from ...errors import UserError
from ..context import BuildContext, fingerprint
from ..description.kinds import movement_of
from ..description.rules_source import RulesSource
from ..description.tables import Material, Streaming
from ..description.world import MAX_STEPS, Avatar, Collider, Lamp, Layout, Object, Variant, World
from ..folder import Folder
from ..meshes.affine import to_vec3
from ..mistakes import Mistake, Mistakes, Where, suggest
from ..places.arrangement import Placed, place
from ..places.scatter import Copies
from ..release import Listing
from ..textures.pictures import Picture, Role
from .asset import Asset, rigid_asset
from .compiled import Branch, CompiledModel, ModelSpec, compile_model
from .names import wrong_names
from .presets import Presets
from .primitives import Primitive, primitive_asset
from .variants import is_named

USUAL_RISER = 0.2
STREAMING = Streaming()
BUILT_IN = "\0"  # Starts the names of shapes and the like, so that no file can have one.
TRAVELLER, LAMPS = f"{BUILT_IN}traveller", f"{BUILT_IN}lights"


@dataclass(slots=True)
class ModelRequest:
    """A spec, which grows with each object that asks for it, and then the compiled model that it gave."""

    spec: ModelSpec
    labels: dict[Where, None] = field(default_factory=dict)  # Of the objects that asked, in order.
    made: CompiledModel | None = None

    @property
    def compiled(self) -> CompiledModel:
        assert self.made is not None
        return self.made

    @property
    def name(self) -> str:
        return self.spec.model.removeprefix(BUILT_IN)


@dataclass(frozen=True, slots=True)
class Entry:
    """An object, and what was requested for it."""

    placed: Placed
    request: ModelRequest | None  # A trigger or a marker needs none.
    collider: Collider
    copies: Copies | None = None  # Of one that is scattered. It is placed from each.


class ModelNames(Record):
    """The names in a model, which are known without compiling it."""

    nodes: tuple[str, ...]
    clips: tuple[str, ...]
    has_things: bool


class ModelRegistry:
    def __init__(
        self,
        context: BuildContext,
        folder: Folder | None,
        assets: Mapping[str, Asset],
        world: World,
        root: Where,
        code: RulesSource,
    ) -> None:
        self._context = context
        self._folder = folder
        self._assets = assets
        self._world = world
        self._root = root
        self._code = code
        self._presets = Presets(world.models, root.at("models"))
        self._requests: dict[bytes, ModelRequest] = {}

    def request(
        self, placed: Placed, plays_any_clip: bool = False, layout: Layout | None = None, copies: Copies | None = None
    ) -> Entry:
        """With the `layout` that it is in, a huge model may be cut up."""
        item = placed.item
        if not item.is_drawn:
            return Entry(placed, None, Collider.NONE)
        name = item.model or (f"{BUILT_IN}{item.shape}" if item.shape else TRAVELLER)
        if item.shape == Primitive.STAIRS:
            steps = item.steps or min(math.ceil((item.size[1] if item.size else 1) / USUAL_RISER - 1e-9), MAX_STEPS)
            name += f" {steps}"
        variant = Variant(**{key: getattr(item, key) for key in Variant.__struct_fields__})
        variant = structs.replace(variant, hide=item.hide or ())
        preset = self._presets.of(item)
        collider = item.collider or preset.collider or Collider.MESH
        preset = structs.replace(preset, collider=None)  # One compiled model serves objects with different colliders.
        spec = ModelSpec(name, variant, preset, item.colliders, scale=0.0, plays_any_clip=plays_any_clip)
        if item.pickup or item.character:
            collider, spec.preset, spec.part_colliders = Collider.NONE, structs.replace(preset, colliders=None), {}
        if item.material is not None:
            spec.material = self._world.materials[item.material]
            if spec.material.texture and item.shape:
                spec.size = to_vec3(np.abs(item.factors))
        clips = self._add_names(spec, placed)
        if copies:
            spec.marked_parts = None
        request = self._request(spec, placed.label)
        spec = request.spec
        spec.scale = max(spec.scale, 1.0 if spec.height else placed.scale * (copies.scale if copies else 1))
        _allow_cutting(spec, placed, None if copies else layout)
        if collider not in spec.colliders:
            spec.colliders = sorted([*spec.colliders, collider])
        if not clips.issubset(spec.clips):
            spec.clips = sorted(clips.union(spec.clips))
        return Entry(placed, request, collider, copies)

    def _add_names(self, spec: ModelSpec, placed: Placed) -> set[str]:
        """Tells the spec what to cut out of its model and how it stands. Returns the clips that may be played."""
        item, code = placed.item, self._code
        reactions = item.reactions.values() if placed.is_thing else ()
        clips = {clip for clip in (item.clip, *(reaction.play for reaction in reactions)) if clip is not None}
        if item.character and not item.shape:
            spec.stances = item.stances
            with suppress(Mistake):  # It is reported with the object.
                spec.height = movement_of(item, self._world.movement).height
        if item.kind is None and not item.character:
            spec.marked_parts = []
        patterns = {*item.parts, *(pattern for reaction in reactions for pattern in reaction.swing)}
        is_mentioned = code.swung or (placed.is_thing and (code.words or patterns or item.clips))
        if is_mentioned and (outline := self.outline(spec.model)):
            swung = self._context.once(f"swung {spec.model}", lambda: _found(code.swung, outline.nodes))
            if outline.has_things and spec.marked_parts is not None:
                spec.marked_parts = swung
            if placed.is_thing:
                spec.parts = [] if item.character else sorted({*swung, *patterns})
                clips |= {c for c in outline.clips if c in code.words or any(is_named(c, p) for p in item.clips)}
        return clips

    def request_and_compile(self, placed: Placed) -> Entry:
        """Requests and makes a compiled model after the others, without changing them."""
        registry = ModelRegistry(
            self._context,
            self._folder,
            self._assets,
            structs.replace(self._world, materials={}),
            self._root,
            self._code,
        )
        entry = registry.request(placed)
        mistakes = Mistakes()
        registry.make(mistakes)
        mistakes.refuse_any()
        return entry

    def request_avatar(self, avatar: Avatar, height: float, label: Where) -> ModelRequest:
        name = avatar.model or TRAVELLER
        outline = self.outline(name) if self._code.words and avatar.model else None
        clips = sorted(self._code.words.intersection(outline.clips)) if outline else []
        spec = ModelSpec(name, avatar, self._presets.of(avatar), clips=clips, height=height, stances=avatar.clips)
        return self._request(spec, label)

    def request_lamps(self, lamps: tuple[Lamp, ...], label: Where) -> Entry:
        """A place's own lights are one model on the origin."""
        request = self._request(ModelSpec(LAMPS, Variant(lights=lamps)), label)
        return Entry(place(Object(model=LAMPS), label), request, Collider.NONE)

    def make(self, mistakes: Mistakes) -> None:
        """Makes every compiled model that has been requested, and adds why any could not be made."""

        unreadable = []
        for name, material in self._world.materials.items():
            try:
                self._texture(material)
            except Mistake as mistake:
                unreadable.append(material)
                mistakes.add(self._root.at("materials", name, "texture"), mistake)

        def make_one(request: ModelRequest) -> Mistake | UserError | None:
            try:
                with self._context.progress.step("Models", len(self._requests)), _within_formats():
                    request.made = self._compile(request.spec)
            except (Mistake, UserError) as failure:
                return failure
            return None

        requests = [request for request in self._requests.values() if request.spec.material not in unreadable]
        for request, failure in zip(requests, self._context.map(make_one, requests), strict=True):
            if failure:
                self._report(request, failure, mistakes)

    def outline(self, model: str) -> ModelNames | None:
        """None if the model cannot be read, which making its compiled model reports."""

        def read() -> ModelNames:
            asset = self._open(model)[0]
            nodes = tuple(filter(None, dict.fromkeys(asset.names)))
            return ModelNames(nodes, tuple(each.name for each in asset.animations), bool(asset.marks.things))

        def recall() -> ModelNames | None:
            with suppress(Mistake, UserError):
                return self._context.remember(ModelNames, self._identity(model), read)
            return None

        return self._context.once(f"outline {model}", recall)

    def _texture(self, material: Material) -> Picture | None:
        if (name := material.texture) is None:
            return None
        from ..gltf.images import count_pixels, decode_image

        folder = self._folder_for(name)
        data = folder.read(name)
        count_pixels(repr(name), data)
        role = Role.COLOR if material.opacity is None or material.opacity == 1 else Role.TRANSLUCENT
        return Picture(folder.digests[name], lambda: decode_image(repr(name), data), role, 0.0, material.pixelated)

    def listings(self) -> tuple[Listing, ...]:
        """Every model, and then all that was cut out of them."""
        requests = self._requests.values()
        cut = (
            each
            for request in requests
            for each in _listed(request.name, (*request.compiled.body.parts, *request.compiled.marked))
        )
        whole = (
            Listing(request.name, request.compiled.ref, request.compiled.clips)
            for request in requests
            if request.compiled.body.ref
        )
        return (*whole, *cut)

    def warnings(self) -> list[str]:
        """Each is given once, however many files of a kit it is true of."""
        files: dict[str, dict[str, None]] = {}
        for request in self._requests.values():
            for name, warning in request.compiled.warnings:
                files.setdefault(warning, {})[name] = None
        root = self._folder.root if self._folder else Path()
        of_files = [
            f"{root / first}{f' (and {len(others)} more)' if others else ''}: {warning}."
            for warning, (first, *others) in files.items()
        ]
        parts = {request.spec.model: request.compiled.names for request in self._requests.values()}
        return [*of_files, *self._presets.warnings(parts)]

    def _request(self, spec: ModelSpec, label: Where) -> ModelRequest:
        request = self._requests.setdefault(msgspec.msgpack.encode(spec), ModelRequest(spec))
        request.labels[label] = None
        return request

    def _report(self, request: ModelRequest, failure: Mistake | UserError, mistakes: Mistakes) -> None:
        first, *others = request.labels
        with mistakes.gather(first):
            wrong = list(wrong_names(request.spec, lambda name: self._open(name)[0]))
            for key, mistake in wrong:
                line = others[0].at(*key).line if others else 0
                note = f" The same goes for {len(others)} more, the next at line {line}." if line else ""
                mistakes.add(first.at(*key), mistake, note)
            if not wrong:
                mistakes.add(first, failure)

    def _compile(self, spec: ModelSpec) -> CompiledModel:
        names = [spec.model, *(each.model for each in spec.variant.attach)]

        material = spec.material
        textures = [material.texture] if material and material.texture else []

        def make() -> CompiledModel:
            texture = self._texture(material) if material else None
            compiled = compile_model(self._context, spec, lambda name: self._open(name)[0], texture)
            for name in names:
                asset, files = self._open(name)
                compiled.warnings += [(name, warning) for warning in asset.warnings]
                compiled.files |= files
            return compiled

        def is_current(compiled: CompiledModel) -> bool:
            try:
                return all(self._identity(name) == digest for name, digest in compiled.files.items())
            except Mistake:
                return False

        identities = [self._identity(name) for name in (*names, *textures)]
        return self._context.remember(CompiledModel, (spec, identities), make, is_current)

    def _identity(self, name: str) -> str:
        def find() -> str:
            if asset := self._assets.get(name):
                clips, pictures = [each.bake() for each in asset.animations], [each.id for each in asset.pictures]
                return fingerprint((replace(asset, animations=(), pictures=()), clips, pictures))
            if name.startswith(BUILT_IN):
                return name
            folder = self._folder_for(name)
            folder.read(name)
            return folder.digests[name]

        return self._context.once(f"identity {name}", find)

    def _open(self, name: str) -> tuple[Asset, dict[str, str]]:
        """A model, with the digest of every file that has been read for it."""

        def load() -> tuple[Asset, dict[str, str]]:
            if name in self._assets:
                return self._assets[name], {}
            if name.startswith(BUILT_IN):
                return _built_in(name), {}
            from ..gltf import import_gltf

            folder = self._folder_for(name)
            return import_gltf(folder, name), folder.digests

        return self._context.once(f"model {name}", load)

    def _folder_for(self, name: str) -> Folder:
        if self._folder is None:
            raise Mistake(f"there is no model named {name!r}", suggest(name, self._assets))
        return Folder(self._folder.root, self._folder.seen)


def _allow_cutting(spec: ModelSpec, placed: Placed, layout: Layout | None) -> None:
    item, settings = placed.item, (layout and layout.streaming) or STREAMING
    if not layout or not settings.enabled or placed.is_thing or placed.motion or item.pinned or item.bundle:
        spec.is_whole = True
    elif item.model:
        spec.cell_size = min(spec.cell_size or math.inf, settings.cell_size)
        spec.is_cut_sooner |= layout.streaming is not None


def _listed(owner: str, branches: Iterable[Branch]) -> Iterator[Listing]:
    for branch in branches:
        name = f"{owner}#{branch.name}"
        if branch.body.ref:
            yield Listing(name, branch.body.ref, ())
        yield from _listed(name, branch.body.parts)


def _found(patterns: Iterable[str], names: Sequence[str]) -> list[str]:
    return sorted(pattern for pattern in patterns if any(is_named(name, pattern) for name in names))


def _built_in(name: str) -> Asset:
    if name == TRAVELLER:
        from .traveller import make_traveller

        return make_traveller()
    if name == LAMPS:
        return rigid_asset("")
    shape, _, steps = name.removeprefix(BUILT_IN).partition(" ")
    return primitive_asset(Primitive(shape), int(steps or 0))


@contextmanager
def _within_formats() -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise Mistake(str(error), "Check the model's scale, and export it again") from error
