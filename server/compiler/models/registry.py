"""Collects what objects ask of their models, so that those that ask the same share one compiled model."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import msgspec
import numpy as np
from msgspec import structs

from ....shared.records import FormatError
from ...errors import UserError
from ..context import BuildContext
from ..description.kinds import movement_of
from ..description.rules_source import RulesSource
from ..description.tables import Primitive, Streaming
from ..description.world import MAX_STEPS, Avatar, Collider, Lamp, Layout, Object, Variant, World
from ..meshes.affine import to_vec3
from ..mistakes import Mistake, Mistakes, Where
from ..places.arrangement import Placed, place
from ..places.scatter import Copies
from ..release import Listing
from .compiled import Branch, CompiledModel, ModelSpec, compile_model
from .loader import BUILT_IN, LAMPS, TRAVELLER, ModelLoader
from .names import wrong_names
from .presets import Presets
from .variants import is_named

USUAL_RISER = 0.2
STREAMING = Streaming()


@dataclass(slots=True)
class ModelRequest:
    """Each object that shares it adds its scale, collider and clips to `spec`. `made` is the result, once compiled."""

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
    copies: Copies | None = None  # If it is scattered. `placed` is then relative to each copy.


class ModelRegistry:
    """Objects `request` their models, and then `compile_all` compiles each distinct request."""

    def __init__(
        self, context: BuildContext, loader: ModelLoader, world: World, root: Where, code: RulesSource
    ) -> None:
        self.loader = loader
        self._context = context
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
        """Adds the parts that the world or its rules swing, and a character's size. Returns the clips they play."""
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
        if is_mentioned and (names := self.loader.names(spec.model)):
            swung = self._context.once(f"swung {spec.model}", lambda: _found(code.swung, names.nodes))
            if names.has_things and spec.marked_parts is not None:
                spec.marked_parts = swung
            if placed.is_thing:
                spec.parts = [] if item.character else sorted({*swung, *patterns})
                clips |= {c for c in names.clips if c in code.words or any(is_named(c, p) for p in item.clips)}
        return clips

    def request_and_compile(self, placed: Placed) -> Entry:
        """For an object that is added after `compile_all`. It changes no other request."""
        registry = ModelRegistry(
            self._context, self.loader, structs.replace(self._world, materials={}), self._root, self._code
        )
        entry = registry.request(placed)
        mistakes = Mistakes()
        registry.compile_all(mistakes)
        mistakes.refuse_any()
        return entry

    def request_avatar(self, avatar: Avatar, height: float, label: Where) -> ModelRequest:
        name = avatar.model or TRAVELLER
        names = self.loader.names(name) if self._code.words and avatar.model else None
        clips = sorted(self._code.words.intersection(names.clips)) if names else []
        spec = ModelSpec(name, avatar, self._presets.of(avatar), clips=clips, height=height, stances=avatar.clips)
        return self._request(spec, label)

    def request_lamps(self, lamps: tuple[Lamp, ...], label: Where) -> Entry:
        """A place's own lights are one model on the origin."""
        request = self._request(ModelSpec(LAMPS, Variant(lights=lamps)), label)
        return Entry(place(Object(model=LAMPS), label), request, Collider.NONE)

    def compile_all(self, mistakes: Mistakes) -> None:
        """Adds to `mistakes` why any request could not be compiled."""
        unreadable = []
        for name, material in self._world.materials.items():
            try:
                self.loader.texture(material)
            except Mistake as mistake:
                unreadable.append(material)
                mistakes.add(self._root.at("materials", name, "texture"), mistake)

        def compile_one(request: ModelRequest) -> Mistake | UserError | None:
            try:
                with self._context.progress.step("Models", len(self._requests)), _within_formats():
                    request.made = self._compile(request.spec)
            except (Mistake, UserError) as failure:
                return failure
            return None

        requests = [request for request in self._requests.values() if request.spec.material not in unreadable]
        for request, failure in zip(requests, self._context.map(compile_one, requests), strict=True):
            if failure:
                self._report(request, failure, mistakes)

    def listings(self) -> tuple[Listing, ...]:
        """Every model, and then all that was cut out of them."""
        models = [(request.name, request.compiled) for request in self._requests.values()]
        whole = (Listing(name, model.ref, model.clips) for name, model in models if model.body.ref)
        cut = (each for name, model in models for each in _listed(name, (*model.body.parts, *model.marked)))
        return (*whole, *cut)

    def warnings(self) -> list[str]:
        """Each is given once, however many files of a kit it is true of."""
        files: dict[str, dict[str, None]] = {}
        for request in self._requests.values():
            for name, warning in request.compiled.warnings:
                files.setdefault(warning, {})[name] = None
        of_files = [
            f"{self.loader.root / first}{f' (and {len(others)} more)' if others else ''}: {warning}."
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
            wrong = list(wrong_names(request.spec, lambda name: self.loader.load(name).asset))
            for key, mistake in wrong:
                line = others[0].at(*key).line if others else 0
                note = f" The same goes for {len(others)} more, the next at line {line}." if line else ""
                mistakes.add(first.at(*key), mistake, note)
            if not wrong:
                mistakes.add(first, failure)

    def _compile(self, spec: ModelSpec) -> CompiledModel:
        names, material = [spec.model, *(each.model for each in spec.variant.attach)], spec.material
        textures = [material.texture] if material and material.texture else []

        def make() -> CompiledModel:
            loaded = {name: self.loader.load(name, keeps_uvs=bool(textures) and name == spec.model) for name in names}
            texture = self.loader.texture(material) if material else None
            compiled = compile_model(self._context, spec, lambda name: loaded[name].asset, texture)
            for name, (asset, digests) in loaded.items():
                compiled.warnings += [(name, warning) for warning in asset.warnings]
                compiled.files |= digests
            return compiled

        def is_current(compiled: CompiledModel) -> bool:
            try:
                return all(self.loader.digest(name) == digest for name, digest in compiled.files.items())
            except Mistake:
                return False

        digests = [self.loader.digest(name) for name in (*names, *textures)]
        return self._context.remember(CompiledModel, (spec, digests), make, is_current)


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


@contextmanager
def _within_formats() -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise Mistake(str(error), "Check the model's scale, and export it again") from error
